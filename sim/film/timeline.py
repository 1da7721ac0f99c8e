"""A shot with its runs: the page at any time."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.address import short_agent_name
from .page import SMALLEST_TEXT_PX, Box, Page, Text
from .shot import DEFAULT_SIZE_PX, SIDE_LIMITS_PX, Clip, Shot
from .subtitles import Wrap
from .tile import Cast, TileTimeline

_STILL_HEIGHT_PX = 400
_STILLS_PER_ROW = 8
_MOST_LINES = 3


class Timeline:
    """Each clip lasts a whole number of pictures at `fps`. A still is the first clip at its end, or a filmstrip.

    Attributes:
        size_px: Of the pages. It may be changed at any time.
        clip_starts: The number of each clip's first picture.
    """

    def __init__(self, shot: Shot, cast: Cast, wrap: Wrap, fps: float, *, is_still: bool = False) -> None:
        self._clips = [_ClipTimeline(clip, shot, cast, wrap, is_still) for clip in shot.clips]
        self.size_px = shot.size or self._clips[0].natural_size_px()
        self.clip_starts = [0, *itertools.accumulate(1 if is_still else clip.frame_count(fps) for clip in self._clips)]
        self.fps, self.frame_count = fps, self.clip_starts.pop()
        self.duration_s = self.frame_count / fps
        # Only the clip being shown keeps pages, so a long sequence needs no more memory than a short one.
        self._pages_of = functools.lru_cache(maxsize=1)(_ClipTimeline.pages)

    def at(self, time_s: float) -> Page:
        position = round(max(time_s, 0.0) * self.fps, 6)  # Rounding keeps a cut from falling a picture late.
        number = bisect.bisect_right(self.clip_starts, position) - 1
        return self._pages_of(self._clips[number], self.size_px)((position - self.clip_starts[number]) / self.fps)

    def time_of(self, frame: float) -> float:
        """The time of the picture in which the first tile is nearest to a frame of its run."""
        return min(max(round(self._clips[0].tiles[0].time_s(frame) * self.fps), 0), self.frame_count - 1) / self.fps


class _Cell(NamedTuple):
    tile: TileTimeline
    label: str
    still: tuple[float, float] | None  # Its fixed frame and time.


class _ClipTimeline:
    def __init__(self, clip: Clip, shot: Shot, cast: Cast, wrap: Wrap, is_still: bool) -> None:
        self._clip, self._theme, self._wrap = clip, shot.colors, wrap
        longest = max(cast[tile.origin][1].last_frame for tile in clip.tiles)
        self.tiles = [TileTimeline(tile, shot, cast, longest, wrap) for tile in clip.tiles]
        TileTimeline.compare(self.tiles)
        self._is_figure = is_still and shot.look == "paper"
        self._duration_s = max(tile.time_s(tile.span[1]) for tile in self.tiles)
        self._cells: list[_Cell] = []
        for tile, label in zip(self.tiles, _labels(self.tiles), strict=True):
            if not clip.filmstrip:
                self._cells.append(_Cell(tile, label, (tile.span[1], self._duration_s) if is_still else None))
            for index, (frame, event) in enumerate(tile.moments(clip.filmstrip)):
                text = " · ".join(filter(None, ("" if index else label, f"{frame * tile.info.frame_s:.1f} s", event)))
                self._cells.append(_Cell(tile, text, (frame, tile.time_s(frame))))
        self._aspect = sum(tile.aspect for tile in self.tiles) / len(self.tiles)

    def frame_count(self, fps: float) -> int:
        """From the first frame to the last, both included, and then the hold."""
        return math.ceil(self._duration_s * fps - 1e-6) + 1 + round(self._clip.hold * fps)

    def natural_size_px(self) -> tuple[int, int]:
        clip = self._clip
        if not clip.filmstrip:
            if not self._is_figure or len(self.tiles) > 1 or self.tiles[0].tile.inset:
                return DEFAULT_SIZE_PX
            height_px = DEFAULT_SIZE_PX[1]  # A figure for print has the shape of its subject, and no idle margins.
            extra = 0.08 * (bool(clip.title) + bool(clip.caption)) + 0.11 * self.tiles[0].tile.strip
            return round(height_px * min(max(self._aspect, 0.75), 3.0)), round(height_px * (1 + extra))
        columns = clip.columns or math.ceil(clip.filmstrip / math.ceil(clip.filmstrip / _STILLS_PER_ROW))
        rows = math.ceil(len(self._cells) / columns) * 1.1 + 0.2 * (bool(clip.title) + bool(clip.caption))
        still_px = min(_STILL_HEIGHT_PX, SIDE_LIMITS_PX[1] / max(columns * self._aspect, rows))
        return int(columns * self._aspect * still_px), int(rows * still_px)

    def pages(self, size_px: tuple[int, int]) -> Callable[[float], Page]:
        """Lays the clip out, and returns its page as a function of the time since its start."""
        whole, backdrop = Box(0, 0, *size_px), self._theme.backdrop
        texts, boxes = self._lay_out(*size_px)
        lettering = Page(whole, backdrop, tuple(texts))

        @functools.lru_cache(maxsize=len(boxes))  # A tile that has stopped gives the same page again.
        def tile_page(index: int, frame: float, spin_s: float) -> Page:
            return self._cells[index].tile.page(frame, spin_s, boxes[index], with_verdict=len(self.tiles) > 1)

        def at(time_s: float) -> Page:
            parts = []
            for index, (tile, _, still) in enumerate(self._cells):
                frame, moment_s = still or (tile.frame_at(time_s), time_s)
                parts.append(tile_page(index, frame, moment_s if tile.tile.spin else 0.0))
            return parts[0] if boxes == [whole] else Page(whole, backdrop, (lettering, *parts))

        return at

    def _lay_out(self, width: int, height: int) -> tuple[list[Text], list[Box]]:
        """The title, caption and labels, and where the tiles go."""
        unit = math.sqrt(width * height / math.prod(DEFAULT_SIZE_PX))
        title, top = self._band(self._clip.title, 32 * unit, width, height, is_top=True)
        caption, bottom = self._band(self._clip.caption, 22 * unit, width, height, is_top=False)
        room_px, count = max(height - top - bottom, 1), len(self._cells)
        gap = max(round(8 * unit), 2) if count > 1 else 0
        share, largest_px = (
            (0.075, math.inf) if self._clip.filmstrip else (0.06, 26 * unit)
        )  # A strip is printed small.

        def measure(columns: int) -> tuple[float, float, float]:
            """A tile's width and height, and its label's height."""
            cell_width = (width - gap) / columns - gap
            cell_height = (room_px - gap) / math.ceil(count / columns) - gap
            text_px = max(min(share * cell_height, share * cell_width, largest_px), SMALLEST_TEXT_PX + 2)
            label_px = 1.6 * text_px if cell_height > 4 * text_px and any(cell.label for cell in self._cells) else 0
            return max(cell_width, 1), max(cell_height - label_px, 1), label_px

        def merit(columns: int) -> float:
            """The subject's size, with a bonus for a grid that has no empty cell."""
            tile_width, tile_height, _ = measure(columns)
            return min(tile_width / self._aspect, tile_height) * (1.0 if count % columns else 1.35)

        by_run = self._clip.filmstrip if len(self.tiles) > 1 else 0
        columns = min(self._clip.columns or by_run or max(range(1, count + 1), key=merit), count)
        tile_width, tile_height, label_px = measure(columns)
        if count > 1 and all(each.is_flat and not each.tile.inset for each in self.tiles):
            # Flat scenes have edges, so they are drawn together instead of floating in their cells.
            strip_px = max(each.bands_height(tile_width, tile_height) for each in self.tiles)
            tile_width = min(tile_width, (tile_height - strip_px) * self._aspect)
            tile_height = min(tile_height, tile_width / self._aspect + strip_px)
        tile_width, tile_height, label_px = max(int(tile_width), 1), max(int(tile_height), 1), int(label_px)
        step_x, step_y = tile_width + gap, tile_height + label_px + gap
        left = max(width - columns * step_x + gap, 0) // 2
        top += max(room_px - math.ceil(count / columns) * step_y + gap, 0) // 2
        texts, boxes = title + caption, []
        for index, cell in enumerate(self._cells):
            row, column = divmod(index, columns)
            box = Box(left + column * step_x, top + row * step_y + label_px, tile_width, tile_height)
            boxes.append(box)
            if cell.label and label_px:
                at, text = (box.x + box.width / 2, box.y - label_px / 2), " ".join(cell.label.split())
                texts.append(Text(text, at, label_px / 1.6, self._theme.ink, pivot=(0.5, 0.5), room_px=box.width))
        return texts, boxes

    def _band(self, text: str, size_px: float, width: int, height: int, *, is_top: bool) -> tuple[list[Text], int]:
        """A title or a caption, smaller if it is long, and the height that it takes."""
        if not text:
            return [], 0
        size_px, room_px = max(size_px, SMALLEST_TEXT_PX + (5 if is_top else 2)), 0.94 * width
        while len(lines := self._wrap(text, size_px, room_px, is_top)) > _MOST_LINES and size_px > SMALLEST_TEXT_PX:
            size_px *= 0.9
        margin = round(0.4 * size_px)
        at, pivot = ((width / 2, margin), (0.5, 0.0)) if is_top else ((width / 2, height - margin), (0.5, 1.0))
        band = Text("\n".join(lines), at, size_px, self._theme.ink, pivot, is_bold=is_top)
        return [band], min(band.height_px + 2 * margin, height // 3)


def _labels(tiles: Sequence[TileTimeline]) -> list[str]:
    """Where a tile of a grid has no label, it is named by what sets it apart from the others."""
    aspects = [
        [each.info.title for each in tiles],
        [each.run.name or short_agent_name(each.run.agent) for each in tiles],
        [each.tile.camera or "".join(each.info.cameras[:1]) for each in tiles],
        [f"seed {each.run.seed}" if each.run.seed is not None else "" for each in tiles],
        [f"run {each.tile.origin.run or 0}" for each in tiles],
    ]
    names: list[tuple[str, ...]] = [() for _ in tiles]
    for texts in aspects:
        longer = [(*name, text) for name, text in zip(names, texts, strict=True)]
        names = longer if len(set(longer)) > len(set(names)) else names
    return [
        " · ".join(filter(None, name)) if each.tile.label is None else each.tile.label
        for each, name in zip(tiles, names, strict=True)
    ]
