"""Where the words of a story's arrows stand: near their targets, and over as little as can be."""

import itertools
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from ...core.columns import Array
from ...core.drawing import NO_PICK, Discs, Label, Lines, Polygons, Solids
from ...core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from ..notes import DIRECTIONS, Target, outlines_world, target_of, usual_text_px
from ..shot import Clip, Note, Shot
from ..tile import Cast
from .camera_work import timeline_of

# In sizes of the text.
_LETTER_WIDTH, _PLATE_HEIGHT, _CELL = 0.56, 1.9, 0.5
_SHAFTS = (1.9, 3.2, 5.0, 7.5)
# What it costs to cover one cell of the picture.
_COSTS_BY_ROLE = {"scenery": 0.15, "body": 1.0, "overlay": 3.0}
_KEY, _WORDS = 12.0, 40.0
_LINE = 0.15  # For a line one pixel wide.
_SHAFT_COST = 3.0  # For each size of the text.
_TITLE_CORNER = (0.3, 0.14)  # Shares of the tile, across and down.
_SETTLING_S = 0.3
_MOST_LINES = 30
_FARTHEST = 5.0  # From a target to its words, in heights of the tile.


def with_words_placed(shot: Shot, clip: Clip, cast: Cast, key_ids: Collection[int]) -> Clip:
    """Gives each arrow of a clip the offset at which it hides the least, both as it comes and as it goes.

    Args:
        key_ids: Objects that matter as much as those at which the arrows point.
    """
    timeline, notes = timeline_of(shot, clip, cast), list(clip.notes)
    last_s = timeline.duration_s - 0.05
    arrows = [index for index, note in enumerate(notes) if note.is_pointer and note.text]
    key_ids = {*key_ids, *(int(note.object) for note in notes if note.object)}

    def group_of(index: int) -> tuple[int, float]:
        """Arrows that leave one tile together are on show together."""
        return notes[index].tile, notes[index].end or last_s

    for (tile, end_s), indices in itertools.groupby(sorted(arrows, key=group_of), group_of):
        group = {index: notes[index] for index in indices}
        start_s = min(max(note.start for note in group.values()) + _SETTLING_S, end_s)
        pages = [timeline.scenes_at(time_s)[tile - 1][1] for time_s in (start_s, end_s)]
        projections = [
            Projection(page.ground, page.box[2:], page.orbit) for page in pages if not isinstance(page.ground, tuple)
        ]
        pictures = [_Picture(each, group.values(), key_ids, has_title=bool(clip.title_place)) for each in projections]
        for index, note in group.items():
            notes[index] = _placed(note, pictures)
    return replace(clip, notes=tuple(notes))


class _Picture:
    """One moment of a tile as a grid of cells, each with the cost of covering it."""

    def __init__(
        self, projection: Projection, notes: Collection[Note], key_ids: Collection[int], *, has_title: bool
    ) -> None:
        self.size_px, self.text_px = np.array(projection.size_px), usual_text_px(projection.size_px)
        across, down = (np.arange(0, side, _CELL * self.text_px) for side in projection.size_px)
        self._cells_px = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
        self._costs = np.zeros(len(self._cells_px))
        self._cover_drawing(projection, key_ids)
        if has_title:
            self._costs[(self._cells_px < self.size_px * _TITLE_CORNER).all(axis=1)] = _WORDS
        self.targets: dict[Note, Target] = {}
        for note in notes:
            target = target_of(note, int(note.object) if note.object else None, projection)
            if target is not None and np.isfinite(target.at_px).all():
                self.targets[note] = target
                self._costs[self._along(target.at_px, target.at_px)] += _KEY
                for first, last in itertools.pairwise(target.dashed_px[:: 8 if note.radius else 1]):
                    self._costs[self._along(first, last)] += _KEY

    def _cover_drawing(self, projection: Projection, key_ids: Collection[int]) -> None:
        reaches_px = self._cells_px @ DIRECTIONS[::2].T
        for item in projection.drawing.items:
            if isinstance(item, Label):
                size_px = item.size_px * self.size_px[1] / REFERENCE_HEIGHT_PX
                half_px = _half_plate_px(item.text, size_px)
                self._costs[self._under(projection.to_pixel(item.position_world), half_px)] = _WORDS
            elif isinstance(item, Lines) and item.role == "scenery":
                for line_px in projection.to_pixel(item.points_world[:_MOST_LINES]):
                    for first, last in itertools.pairwise(line_px):
                        self._costs[self._along(first, last)] += _LINE * item.width_px**2
            elif isinstance(item, Discs | Polygons | Solids):
                outlines_px = projection.to_pixel(outlines_world(item))
                pick_ids = np.full(len(outlines_px), NO_PICK) if item.pick_ids is None else item.pick_ids
                for outline_px, pick_id in zip(outlines_px, pick_ids.tolist(), strict=True):
                    limits_px = (outline_px @ DIRECTIONS[::2].T).max(axis=0) + _CELL * self.text_px / 2
                    is_inside = (reaches_px <= limits_px).all(axis=1)
                    cost = _KEY if pick_id in key_ids else _COSTS_BY_ROLE[item.role]
                    self._costs[is_inside] = np.maximum(self._costs[is_inside], cost)

    def cost_of(self, note: Note, offset_px: Array) -> float:
        """Returns what a note's words and arrow would cover at an offset. What is cut off counts as words."""
        if note not in self.targets:
            return 0.0
        middle_px, half_px = self.targets[note].at_px + offset_px, _half_plate_px(note.text, self.text_px)
        beyond_px = np.maximum(np.abs(middle_px - self.size_px / 2) + half_px + self.text_px / 2 - self.size_px / 2, 0)
        return float(self._costs[self._covered(note, offset_px)].sum() + 10 * _WORDS * beyond_px.sum() / self.text_px)

    def take(self, note: Note, offset_px: Array) -> None:
        """Keeps other notes off the place of this one."""
        if note in self.targets:
            self._costs[self._covered(note, offset_px)] = _WORDS

    def _covered(self, note: Note, offset_px: Array) -> Array:
        target, way = self.targets[note], offset_px / np.linalg.norm(offset_px)
        middle_px, tip_px = target.at_px + offset_px, target.at_px + way * (target.reach_px(way) + self.text_px)
        return self._under(middle_px, _half_plate_px(note.text, self.text_px)) | self._along(tip_px, middle_px)

    def _under(self, middle_px: Array, half_px: Array) -> Array:
        return (np.abs(self._cells_px - middle_px) - half_px).max(axis=1) <= _CELL * self.text_px / 2

    def _along(self, first_px: Array, last_px: Array) -> Array:
        offsets_px, line_px = self._cells_px - first_px, last_px - first_px
        shares = np.clip(offsets_px @ line_px / max(line_px @ line_px, 1e-9), 0, 1)
        return np.hypot(*(offsets_px - shares[:, None] * line_px).T) <= _CELL * self.text_px


def _placed(note: Note, pictures: list[_Picture]) -> Note:
    """Gives a note the cheapest of some offsets all round its target, and marks that place as taken."""
    targets = [picture.targets[note] for picture in pictures if note in picture.targets]
    if not targets:
        return note
    text_px, options = pictures[0].text_px, []
    for way, shaft in itertools.product(DIRECTIONS, _SHAFTS):
        plate_px = (_half_plate_px(note.text, text_px) / np.maximum(np.abs(way), 1e-6)).min()
        offset_px = way * (max(target.reach_px(way) for target in targets) + shaft * text_px + plate_px)
        # Among equals, words above their target and to one side look best.
        cost = _SHAFT_COST * shaft + way[1] - abs(way[0])
        options.append((cost + sum(picture.cost_of(note, offset_px) for picture in pictures), offset_px))
    _, offset_px = min(options, key=lambda option: option[0])
    for picture in pictures:
        picture.take(note, offset_px)
    # A ring that is seen from inside reaches far beyond the picture.
    x, y = np.clip(offset_px / pictures[0].size_px[1], -_FARTHEST, _FARTHEST).round(3).tolist()
    return replace(note, offset=(x, y))


def _half_plate_px(text: str, text_px: float) -> Array:
    """Estimates half the width and height of the plate behind some words."""
    return np.array([_LETTER_WIDTH * len(text) + 1.1, _PLATE_HEIGHT]) * text_px / 2
