"""The field of a flat scene: each run on a board of its own, in rows on one wall."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import assert_never

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Discs, Drawing, Drawing2D, Floor, Item2D, Label, Lines, Picture, Polygons, Solids
from ...core.drawing.compose import changed
from ...core.drawing.kinds import misplaced
from ...core.drawing.projection import Projection
from ...core.errors import InputError
from ..cameras.moves import Reach
from .base import LABEL_PLATE, MIXED_KINDS, Crowd
from .batches import merged
from .member import Member

_PITCH = 1.12  # From one board to the next, in their sides.
_USUAL_ASPECT = 16 / 9
_LONG_LINE = 64  # A line with more points is worth thinning.
_SOLVED: Color = (0.2, 0.85, 0.48, 1.0)
_FAINT_EDGE: Color = (0.5, 0.52, 0.56, 0.6)


class Wall(Crowd):
    """Run 1 is at the top left, and keeps its own coordinates. Rows go from left to right."""

    def __init__(self, members: Sequence[Member], groups: Sequence[str], columns: int) -> None:
        drawings = [drawing for member in members if isinstance(drawing := member.draw(0), Drawing2D)]
        if len(drawings) < len(members) or len({drawing.board is None for drawing in drawings}) > 1:
            raise InputError(MIXED_KINDS)
        super().__init__(members, groups)
        self._backgrounds = np.array([drawing.background for drawing in drawings])
        rects = [drawing.board.rects_world[0] if drawing.board else drawing.bounds_world for drawing in drawings]
        own_world = np.reshape(rects, (-1, 2, 2))
        self._pitch = _PITCH * np.ptp(own_world, axis=1).max(axis=0)
        count = len(members)
        rows = max(round(math.sqrt(count * self._pitch[0] / self._pitch[1] / _USUAL_ASPECT)), 1)
        self._columns = min(columns or math.ceil(count / rows), count)
        self.spread = float(math.ceil(count / self._columns))
        places = np.column_stack(np.divmod(np.arange(count), self._columns)[::-1]) * self._pitch * (1, -1)
        self.offsets_world = (places + own_world[0, 0] - own_world[:, 0]) @ np.eye(2, 3)
        self._rects_world = own_world + self.offsets_world[:, None, :2]

    def staged(self, drawing: Drawing, time_s: float, aspect: float) -> Drawing:
        assert isinstance(drawing, Drawing2D)
        margin = (_PITCH - 1) * self._pitch
        low, high = self._rects_world[:, 0].min(axis=0) - margin, self._rects_world[:, 1].max(axis=0) + margin
        stage = dataclasses.replace(drawing, items=(), bounds_world=(*low.tolist(), *high.tolist()))
        if drawing.board is None:
            return dataclasses.replace(stage, background=drawing.surround)
        rects = tuple((left, bottom, right, top) for (left, bottom), (right, top) in self._rects_world.tolist())
        return dataclasses.replace(stage, board=dataclasses.replace(drawing.board, rects_world=rects))

    def filled(self, stage: Drawing, time_s: float, projection: Projection) -> Drawing:
        assert isinstance(stage, Drawing2D)
        px_per_unit = 1 / projection.world_per_px
        scale = min(float(self._pitch[1]) * px_per_unit / projection.size_px[1], 1.0)
        half_world = np.divide(projection.size_px, 2 * px_per_unit)
        gaps = np.abs(self._rects_world.mean(axis=1) - projection.eye_world[:2]) - half_world
        (left, bottom), (right, top) = self._rects_world.transpose(1, 2, 0)
        rings = np.transpose([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)], (2, 0, 1))
        items: list[Item2D] = [] if stage.board else [Polygons(rings[:, :4], self._backgrounds, role="scenery")]
        for index in np.flatnonzero((gaps < self._pitch).all(axis=1)).tolist():
            items += self._placed(index, time_s, scale, px_per_unit)
        if self.colors[0] or not stage.board:
            edges = np.array([color or _FAINT_EDGE for color in self.colors])
            items.append(Lines(rings, edges, 3.0 if self.colors[0] else 1.0))
        if solved := self._solved_by(time_s):
            centers = self._rects_world.mean(axis=1, keepdims=True)
            items.append(Lines((centers + 1.04 * (rings - centers))[solved], np.array(_SOLVED), max(14 * scale, 2.0)))
        return dataclasses.replace(stage, items=(*stage.items, *items))

    def legend_at(self, time_s: float) -> tuple[tuple[Color, str], ...]:
        legend = super().legend_at(time_s)
        return ((_SOLVED, "Solved"), *legend) if self._solved_by(time_s) else legend

    def _solved_by(self, time_s: float) -> list[int]:
        members = enumerate(self.members)
        return [index for index, member in members if member.run.outcome == "solved" and member.has_ended(time_s)]

    def reach(self, time_s: float) -> Reach:
        middle = len(self.members) // self._columns // 2 * self._columns + self._columns // 2
        center_world = self._rects_world[min(middle, len(self.members) - 1)].mean(axis=0)
        side = float(self._pitch[1])
        return Reach(np.append(center_world, 0.0), side, 2.2 * side, (self._columns - 1) * float(self._pitch[0]))

    def _placed(self, index: int, time_s: float, scale: float, px_per_unit: float) -> Iterator[Item2D]:
        """A member's items on its board. Lines and words shrink by `scale`, as they would in a grid."""
        member, offset = self.members[index], self.offsets_world[index, :2]
        for item in self._colored(index, member.items_at(time_s), time_s, shows_group=False):
            if isinstance(item, Floor | Solids):
                raise misplaced(item)
            moved = _moved(item, offset, scale)
            if isinstance(moved, Discs | Polygons) and index:
                moved = changed(moved, pick_ids=None)
            if isinstance(moved, Lines) and np.shape(moved.points_world)[1] > _LONG_LINE:
                thinned = merged([(0, [moved])], np.zeros((1, 3)), np.array([px_per_unit]))
                yield from (each for each in thinned if isinstance(each, Lines))
            else:
                yield moved
        if member.label:
            (left, _), (right, top) = self._rects_world[index].tolist()
            yield Label(((left + right) / 2, top), member.label, size_px=18.0, backdrop=LABEL_PLATE)


def _moved(item: Item2D, offset_world: Array, scale: float) -> Item2D:
    match item:
        case Discs():
            return changed(item, centers_world=item.centers_world + offset_world)
        case Polygons():
            return changed(item, vertices_world=item.vertices_world + offset_world)
        case Lines():
            return changed(item, points_world=item.points_world + offset_world, width_px=item.width_px * scale)
        case Picture():
            return changed(item, rect_world=tuple((item.rect_world + np.tile(offset_world, 2)).tolist()))
        case Label():
            position_world = tuple((item.position_world[:2] + offset_world).tolist())
            return changed(item, position_world=position_world, size_px=item.size_px * math.sqrt(scale))
        case _:
            assert_never(item)
