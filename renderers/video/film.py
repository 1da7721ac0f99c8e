"""A shot with its runs: any of its pictures, by number."""

import bisect
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Color
from ...sim.film.shot import SIDE_LIMITS_PX, Clip, Origin, Shot
from .paint import SMALLEST_TEXT_PX, THEMES, Box, blank, wrapped, write
from .take import Played, Take

DEFAULT_SIZE_PX = (1280, 720)
_STILL_HEIGHT_PX = 400
_STILLS_PER_ROW = 8
_MOST_LINES = 3


class Film:
    """A still is one picture of the first clip at its end, or a filmstrip."""

    def __init__(self, shot: Shot, cast: Mapping[Origin, Played], fps: float, *, is_still: bool = False) -> None:
        self.fps = fps
        self._reels = [_Reel(clip, shot, cast, is_still) for clip in shot.clips]
        self.size_px = shot.size or self._reels[0].natural_size_px()
        counts = [1 if is_still else reel.frame_count(fps) for reel in self._reels]
        self.clip_starts = [0, *itertools.accumulate(counts)]
        self.frame_count = self.clip_starts.pop()
        self._is_still = is_still
        self._shown = self._reels[0]

    def picture(self, index: int) -> Array:
        """(height, width, 4) uint8, opaque. It is never changed afterwards, and the caller must not change it."""
        number = bisect.bisect_right(self.clip_starts, index) - 1
        reel = self._reels[number]
        if reel is not self._shown:
            self._shown.rest()
            self._shown = reel
        return reel.picture(
            reel.duration_s if self._is_still else (index - self.clip_starts[number]) / self.fps, self.size_px
        )

    def index_at(self, frame: float) -> int:
        """The picture in which the first tile is nearest to a frame of its run."""
        return min(max(round(self._reels[0].takes[0].time_s(frame) * self.fps), 0), self.frame_count - 1)


class _Cell(NamedTuple):
    take: Take
    label: str
    frame: float | None  # Fixed, in a filmstrip.


class _Reel:
    """One clip."""

    def __init__(self, clip: Clip, shot: Shot, cast: Mapping[Origin, Played], is_still: bool) -> None:
        self._clip, self._theme = clip, THEMES[shot.theme]
        longest = max(cast[tile.origin].run.last_frame for tile in clip.tiles)
        self.takes = [
            Take(tile, shot, cast[tile.origin], tile.ghost and cast[tile.ghost], longest) for tile in clip.tiles
        ]
        self.duration_s = max(take.duration_s for take in self.takes)
        self._cells: list[_Cell] = []
        for take, label in zip(self.takes, _labels(self.takes), strict=True):
            if not clip.filmstrip:
                self._cells.append(_Cell(take, label, take.span[1] if is_still else None))
                continue
            for index, frame in enumerate(np.linspace(*take.span, clip.filmstrip).round().tolist()):
                time = f"{frame * take.info.frame_s:.1f} s"
                self._cells.append(_Cell(take, f"{label} · {time}" if label and not index else time, frame))
        self._aspect = sum(take.aspect for take in self.takes) / len(self.takes)
        self._page: tuple[Array, list[Box]] | None = None

    def frame_count(self, fps: float) -> int:
        """From the first frame to the last, both included, and then the hold."""
        return math.ceil(self.duration_s * fps - 1e-6) + 1 + round(self._clip.hold * fps)

    def natural_size_px(self) -> tuple[int, int]:
        clip = self._clip
        if not clip.filmstrip:
            return DEFAULT_SIZE_PX
        columns = clip.columns or math.ceil(clip.filmstrip / math.ceil(clip.filmstrip / _STILLS_PER_ROW))
        rows = math.ceil(len(self._cells) / columns) * 1.1 + 0.2 * (bool(clip.title) + bool(clip.caption))
        still_px = min(_STILL_HEIGHT_PX, SIDE_LIMITS_PX[1] / max(columns * self._aspect, rows))
        return int(columns * self._aspect * still_px), int(rows * still_px)

    def picture(self, time_s: float, size_px: tuple[int, int]) -> Array:
        if self._page is None or self._page[0].shape[1::-1] != size_px:
            self._page = self._lay_out(*size_px)
        page, boxes = self._page
        picture = None
        for cell, box in zip(self._cells, boxes, strict=True):
            frame = cell.take.frame_at(time_s) if cell.frame is None else cell.frame
            moment_s = cell.take.time_s(frame) if self._clip.filmstrip else time_s
            tile = cell.take.picture(frame, moment_s, box[2:], with_verdict=len(self.takes) > 1)
            if box[2:] == size_px and len(boxes) == 1:
                return tile
            picture = page.copy() if picture is None else picture
            place = box.of(picture)
            place[:] = tile[: place.shape[0], : place.shape[1]]
        return page if picture is None else picture

    def rest(self) -> None:
        """Frees its pictures, so that a long sequence needs no more memory than a short one."""
        self._page = None
        for take in self.takes:
            take.rest()

    def _lay_out(self, width: int, height: int) -> tuple[Array, list[Box]]:
        """What stays the same in every picture, and where the tiles go."""
        theme, page = self._theme, blank(width, height, self._theme.backdrop)
        unit = math.sqrt(width * height / math.prod(DEFAULT_SIZE_PX))
        top = _band(page, self._clip.title, 32 * unit, theme.ink, is_top=True)
        bottom = _band(page, self._clip.caption, 22 * unit, theme.ink, is_top=False)
        room_px, count = max(height - top - bottom, 1), len(self._cells)
        gap = max(round(8 * unit), 2) if count > 1 else 0

        def measure(columns: int) -> tuple[float, float, float]:
            """A tile's width and height, and its label's height."""
            cell_width = (width - gap) / columns - gap
            cell_height = (room_px - gap) / math.ceil(count / columns) - gap
            text_px = max(min(0.06 * cell_height, 0.06 * cell_width, 22 * unit), SMALLEST_TEXT_PX + 2)
            label_px = 1.6 * text_px if cell_height > 4 * text_px and any(cell.label for cell in self._cells) else 0
            return max(cell_width, 1), max(cell_height - label_px, 1), label_px

        def merit(columns: int) -> float:
            """The subject's size, with a bonus for a grid that has no empty cell."""
            tile_width, tile_height, _ = measure(columns)
            return min(tile_width / self._aspect, tile_height) * (1.0 if count % columns else 1.35)

        by_run = self._clip.filmstrip if len(self.takes) > 1 else 0
        columns = min(self._clip.columns or by_run or max(range(1, count + 1), key=merit), count)
        tile_width, tile_height, label_px = measure(columns)
        if count > 1 and all(take.is_flat and not take.tile.inset for take in self.takes):
            # Flat scenes have edges, so they are drawn together instead of floating in their cells.
            strip_px = max(take.strip_height(tile_width, tile_height) for take in self.takes)
            tile_width = min(tile_width, (tile_height - strip_px) * self._aspect)
            tile_height = min(tile_height, tile_width / self._aspect + strip_px)
        tile_width, tile_height, label_px = max(int(tile_width), 1), max(int(tile_height), 1), int(label_px)
        step_x, step_y = tile_width + gap, tile_height + label_px + gap
        left = max(width - columns * step_x + gap, 0) // 2
        top += max(room_px - math.ceil(count / columns) * step_y + gap, 0) // 2
        boxes = []
        for index, cell in enumerate(self._cells):
            row, column = divmod(index, columns)
            box = Box(left + column * step_x, top + row * step_y + label_px, tile_width, tile_height)
            boxes.append(box)
            if cell.label and label_px:
                at, text = (box.x + box.width / 2, box.y - label_px / 2), " ".join(cell.label.split())
                write(page, text, at, label_px / 1.6, theme.ink, pivot=(0.5, 0.5), room_px=box.width)
        return page, boxes


def _band(page: Array, text: str, size_px: float, color: Color, *, is_top: bool) -> int:
    """Writes a title or a caption, smaller if it is long, and returns the height that it takes."""
    if not text:
        return 0
    height, width = page.shape[:2]
    size_px = max(size_px, SMALLEST_TEXT_PX + (5 if is_top else 2))
    while len(lines := wrapped(text, size_px, 0.94 * width, is_top)) > _MOST_LINES and size_px > SMALLEST_TEXT_PX:
        size_px *= 0.9
    margin = round(0.4 * size_px)
    at, pivot = ((width / 2, margin), (0.5, 0.0)) if is_top else ((width / 2, height - margin), (0.5, 1.0))
    box = write(page, "\n".join(lines), at, size_px, color, pivot=pivot, is_bold=is_top)
    return min(box.height + 2 * margin, height // 3)


def _labels(takes: Sequence[Take]) -> list[str]:
    """Where a tile of a grid has no label, it is named by what sets it apart from the others."""
    aspects = [
        [take.info.title for take in takes],
        [take.run.name or Path(take.run.agent).name for take in takes],
        [take.tile.camera or "".join(take.info.cameras[:1]) for take in takes],
        [f"seed {take.run.seed}" if take.run.seed is not None else "" for take in takes],
        [f"run {take.tile.origin.run or 0}" for take in takes],
    ]
    names: list[tuple[str, ...]] = [() for _ in takes]
    for texts in aspects:
        longer = [(*name, text) for name, text in zip(names, texts, strict=True)]
        names = longer if len(set(longer)) > len(set(names)) else names
    return [
        " · ".join(filter(None, name)) if take.tile.label is None else take.tile.label
        for take, name in zip(takes, names, strict=True)
    ]
