"""A shot with its runs: the page at any time."""

import bisect
import dataclasses
import functools

from ..core.drawing.print_sizes import SCREEN_PX_PER_IN
from ..core.errors import InputError
from .clip import ClipTimeline
from .page import Box, Page
from .shot import Shot
from .subtitles import Wrap
from .tile import Cast


class Timeline:
    """Each clip lasts a whole number of pictures at `fps`.

    A still is the film at the shot's `time`. With none, it is the first clip at its end, or a filmstrip.

    Attributes:
        size_px: Of the pages. It may be changed at any time.
        clip_starts, clip_ends: The number of each clip's first picture, and of the one after its last.
        px_per_in: How many of the pages' pixels make an inch of a file that has a size on paper.
    """

    px_per_in = SCREEN_PX_PER_IN

    def __init__(
        self,
        shot: Shot,
        cast: Cast,
        wrap: Wrap,
        fps: float,
        *,
        is_still: bool = False,
        earlier: "Timeline | None" = None,
    ) -> None:
        """`earlier` is that of the shot before an edit of some clips. The others are not worked out again."""
        kept = {id(each.clip): each for each in earlier.clips} if earlier else {}
        self._still_s = shot.time if is_still else None
        is_at_rest = is_still and shot.time is None
        self.clips = [
            kept.pop(id(clip), None) or ClipTimeline(clip, shot, cast, wrap, is_at_rest) for clip in shot.clips
        ]
        self.size_px = shot.size_px or self.clips[0].natural_size_px()
        self.clip_starts: list[int] = []
        self.clip_ends: list[int] = []
        end = before = 0
        for clip in self.clips:
            count = 1 if is_at_rest else clip.frame_count(fps)
            # A fade takes at most half of either clip, so that no three overlap.
            self.clip_starts.append(start := end - min(round(clip.clip.fade * fps), before // 2, count // 2))
            self.clip_ends.append(end := start + count)
            before = count
        if (self._still_s or 0) > end / fps:
            raise InputError(f"The film has no time {shot.time:g} s. Choose one from 0 to {(end - 1) / fps:.2f}.")
        self.fps, self.frame_count = fps, end if self._still_s is None else 1
        self.duration_s = self.frame_count / fps
        # Only the clips being shown keep pages, so a long sequence needs no more memory than a short one.
        self._pages_of = functools.lru_cache(maxsize=2)(ClipTimeline.pages)

    def at(self, time_s: float) -> Page:
        number, clip_s = self.locate(time_s if self._still_s is None else self._still_s)
        page = self.clip_page(number, clip_s)
        overlap = self.clip_ends[number - 1] - self.clip_starts[number] if number else 0
        if (opacity := (clip_s * self.fps + 1) / (overlap + 1)) >= 1 - 1e-9:
            return page
        under = self.clip_page(
            number - 1, clip_s + (self.clip_starts[number] - self.clip_starts[number - 1]) / self.fps
        )
        if self._still_s is not None:  # A figure cannot fade.
            return page if opacity >= 0.5 else under
        ground = under.ground if isinstance(under.ground, tuple) else under.ground.background
        return Page(page.box, ground, (under, dataclasses.replace(page, opacity=opacity)))

    def clip_page(self, number: int, clip_s: float) -> Page:
        return self._pages_of(self.clips[number], self.size_px)(clip_s)

    def scenes_at(self, time_s: float) -> list[tuple[Box, Page]]:
        """Each tile's scene without its bands, and where that lies on the page."""
        number, clip_s = self.locate(time_s)
        page, count = self.clip_page(number, clip_s), len(self.clips[number].pictured)
        parts = [item for item in page.items if isinstance(item, Page)]
        is_grid = bool(parts) and isinstance(page.ground, tuple) and isinstance(parts[0].ground, tuple)
        tiles = parts[1 : count + 1] if is_grid else [page][:count]  # A grid's lettering comes first.
        scenes = [tile.items[0] if isinstance(tile.ground, tuple) else tile for tile in tiles]
        return [
            (Box(*tile.box[:2], *scene.box[2:]), scene)
            for tile, scene in zip(tiles, scenes, strict=True)
            if isinstance(scene, Page)
        ]

    def locate(self, time_s: float) -> tuple[int, float]:
        """The number of the latest clip to have begun, and the time within it."""
        position = round(max(time_s, 0.0) * self.fps, 6)  # Rounding keeps a cut from falling a picture late.
        number = bisect.bisect_right(self.clip_starts, position) - 1
        return number, (position - self.clip_starts[number]) / self.fps

    def cut_after(self, number: int) -> int:
        """The first picture of the next clip, or the film's end."""
        return self.clip_starts[number + 1] if number + 1 < len(self.clips) else self.clip_ends[-1]

    def span_s(self, number: int) -> tuple[float, float]:
        return self.clip_starts[number] / self.fps, self.clip_ends[number] / self.fps
