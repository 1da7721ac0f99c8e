"""A person's mouse over the film of their run."""

import copy
import dataclasses
import functools
from collections.abc import Mapping, Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing.projection import Projection
from ...core.run.cursor import FRAME, IS_DOWN, PLACE, TIME_S
from ..notes import Pointing
from ..pace import Pace
from ..page import Box, FilledPolygon, Page
from ..tile import TileTimeline

NO_CURSOR = "One is kept when a person plays by mouse in the window, outside a study. Older versions kept none."

_ARROW = ((0, 0), (0, 17), (4, 13.2), (7, 20), (10, 18.7), (7.1, 12.2), (12.4, 12.2))  # From its tip, in its own units.
_RIM = ((-1.3, -3.1), (-1.3, 20), (3.6, 15.4), (6.3, 21.7), (11.7, 19.4), (9.1, 13.5), (15.6, 13.5))
_UNITS_PER_HEIGHT = 440
_SHORTEST_WAIT_S = 0.15  # A slow window stands still for less, and nobody waited then.
_REST_S = 0.2  # Places further apart in time than this were a rest and a move, and no slow glide.
_CLICK_S = 0.35
_LINGER_S, _FADE_S = 0.5, 0.3
_PRESS = (1.0, 0.8, 0.1)


class CursorTile(TileTimeline):
    """A tile of a run that has a cursor."""

    _waits: Mapping[int, float] = {}  # In the film's seconds, by frame.

    def wait_while_they_aim(self) -> None:
        """People aim while the scene stands still, so this makes the tile stand still for as long, where they did."""
        frames, waited_s = self._samples_shown[:, FRAME].tolist(), self._waited_s.tolist()
        self._waits = {
            int(frame): seconds / self.tile.speed
            for frame, seconds in zip(frames, waited_s, strict=True)
            if frame.is_integer() and frame < self.span[1] and seconds >= _SHORTEST_WAIT_S
        }
        self.pace = Pace(self.tile, self.span, self.info.frame_s, self._waits)

    def camera_time_s(self, time_s: float) -> float:
        gone_s = self._times_s.max(initial=0.0) + _LINGER_S + _FADE_S
        return time_s if time_s < gone_s else max(super().camera_time_s(time_s), gone_s)

    def page(self, frame: float, time_s: float, box: Box, pointings: Sequence[Pointing] = (), **options: bool) -> Page:
        tile = self
        if self.info.is_puzzle and 0 in self._waits and time_s < self._times_s[self._samples_shown[:, FRAME] == 0][-1]:
            tile = self._before_the_move
        return self._with_cursor(TileTimeline.page(tile, frame, time_s, box, pointings, **options), time_s)

    @functools.cached_property
    def _samples_shown(self) -> Array:
        track = self.run.cursor
        assert track is not None
        return track[(track[:, FRAME] >= self.span[0]) & (track[:, FRAME] <= self.span[1])].astype(float)

    @functools.cached_property
    def _waited_s(self) -> Array:
        """For each sample, the person's time since the first at its frame."""
        frames, clock_s = self._samples_shown[:, FRAME], self._samples_shown[:, TIME_S]
        return clock_s - clock_s[np.searchsorted(frames, frames)]

    @functools.cached_property
    def _times_s(self) -> Array:
        """When the film shows each sample."""
        frames = self._samples_shown[:, FRAME]
        starts_s = [self.pace.time_s(frame) + self.tile.freezes.get(frame, 0.0) for frame in frames.tolist()]
        return starts_s + self._waited_s / self.tile.speed * np.isin(frames, list(self._waits))

    @functools.cached_property
    def _before_the_move(self) -> "CursorTile":
        """An attempt's first frame holds its move already, which must not show while they are still making it."""
        _ = self.drawings.framed_view  # The copy is to frame the whole attempt too.
        tile = copy.copy(self)
        tile.drawings = copy.copy(self.drawings)
        tile.run = tile.drawings.run = self.run.branch(0, self.run.agent)
        return tile

    def _with_cursor(self, page: Page, time_s: float) -> Page:
        if isinstance(page.ground, tuple):  # The scene comes first, and then its bands.
            scene, *bands = page.items
            assert isinstance(scene, Page)
            return dataclasses.replace(page, items=(self._with_cursor(scene, time_s), *bands))
        shapes = self._shapes(time_s, Projection(page.ground, page.box[2:], page.orbit), page.box[2:])
        return dataclasses.replace(page, items=(*page.items, *shapes))

    def _shapes(self, time_s: float, projection: Projection, size_px: tuple[int, int]) -> list[FilledPolygon]:
        """The arrow, with a mark while the button is down. Nothing while the mouse is outside the scene."""
        index = int(np.searchsorted(self._times_s, time_s + 1e-6)) - 1
        if index < 0:
            return []
        is_last = index + 1 == len(self._samples_shown)
        opacity = min((_LINGER_S + _FADE_S - (time_s - self._times_s[index])) / _FADE_S, 1.0) if is_last else 1.0
        unit_px = max(min(size_px) / _UNITS_PER_HEIGHT, 0.7)
        tip_px = projection.to_pixel(self._place_world(index, time_s))
        if opacity <= 0 or not _is_inside(tip_px, size_px):
            return []
        shapes = []
        if len(earlier := np.flatnonzero(np.diff(self._samples_shown[: index + 1, IS_DOWN], prepend=0) > 0)):
            press, is_down = int(earlier[-1]), bool(self._samples_shown[index, IS_DOWN])
            strength = 1.0 if is_down else 1 - (time_s - self._times_s[index if is_last else press]) / _CLICK_S
            press_px = projection.to_pixel(self._samples_shown[press, PLACE])
            if is_down and _is_inside(press_px, size_px) and np.hypot(*(tip_px - press_px)) > 1:
                shapes.append((_band(press_px, tip_px, 1.2 * unit_px), (*_PRESS, 0.9)))
            if strength > 0:
                turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
                disc = tip_px + 13 * unit_px * np.column_stack([np.cos(turns), np.sin(turns)])
                shapes.append((disc, (*_PRESS, 0.55 * float(strength))))
        shapes.append((tip_px + unit_px * np.array(_RIM), (0.0, 0.0, 0.0, float(opacity))))
        shapes.append((tip_px + unit_px * np.array(_ARROW), (1.0, 1.0, 1.0, float(opacity))))
        return [FilledPolygon(tuple((x, y) for x, y in points.tolist()), color) for points, color in shapes]

    def _place_world(self, index: int, time_s: float) -> Array:
        """Between a sample and the next, where the mouse was on its way there."""
        now, after = self._samples_shown[index], self._samples_shown[min(index + 1, len(self._samples_shown) - 1)]
        if not 0 < after[TIME_S] - now[TIME_S] <= _REST_S or np.isnan(after[PLACE]).any():
            return now[PLACE]
        share = np.interp(time_s, self._times_s[index : index + 2], (0, 1))
        return now[PLACE] + share * (after[PLACE] - now[PLACE])


def _is_inside(point_px: Array, size_px: tuple[int, int]) -> bool:
    return bool(np.all((point_px >= 0) & (point_px <= size_px)))


def _band(start_px: Array, end_px: Array, half_width_px: float) -> Array:
    """The corners of a thick line."""
    along = (end_px - start_px) / np.hypot(*(end_px - start_px))
    aside = half_width_px * np.array([-along[1], along[0]])
    return np.array([start_px + aside, end_px + aside, end_px - aside, start_px - aside])
