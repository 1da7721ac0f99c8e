"""One part of a drawing through time, from parts that come a moment at a time or from a scene's tracks."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Lines
from ...sim.core.drawing.tracks import TRAIL_POINTS, Grids, Track, Trails, trail_stride
from .blocks import Blocks
from .parts import DrawingPart, Style, item_part, style_of
from .pictures import ImagePatches, PixelFlips

SlotKey = tuple[Style, int]  # The n-th part of one style.

_FLOAT_BYTES = 4


class Cells(NamedTuple):
    """One field of a slot: the numbers of all its states, row after row, and how long each state's rows are."""

    values: Array
    widths: Array


class TrailPaths(NamedTuple):
    """What the viewer needs besides their heads to draw `Trails`, whose fields these are."""

    paths_world: Array
    is_alarmed: Array
    last_frames: Array
    fading_frames: Array


@dataclass(frozen=True, eq=False)
class Slot:
    """A part through time, as the states that it takes.

    Attributes:
        moments: The moment at which each state comes on show.
        counts: The number of shapes in each state, which is never 0.
        fields: For each of the style's.
        is_hidden: For each moment, whether the part is absent, or None if only its layer's scripts say so.
    """

    style: Style
    moments: Array
    counts: Array
    texts: Sequence[str]
    fields: tuple[Cells, ...]
    is_hidden: Array | None = None
    pictures: ImagePatches | PixelFlips | None = None
    trails: TrailPaths | None = None

    @functools.cached_property
    def identity(self) -> int:
        """A hash that is equal for slots that look the same. One with pictures or trails equals only itself."""
        if self.pictures is not None or self.trails is not None:
            return id(self)
        arrays = [self.moments, self.counts, *(array for field in self.fields for array in field)]
        if self.is_hidden is not None:
            arrays.append(self.is_hidden)
        return hash((self.style, *self.texts, *(array.tobytes() for array in arrays)))


class SlotRecorder:
    """Follows a part from moment to moment. Only the moments at which it differs from before are kept."""

    def __init__(self, style: Style, blocks: Blocks) -> None:
        self._style = style
        self._moments: list[int] = []
        self._states: list[tuple[int, str, tuple[bytes, ...]]] = []
        self._pictures: ImagePatches | PixelFlips | None = None
        if style.entries["kind"] == "picture":
            self._pictures = ImagePatches(blocks) if style.entries["isSmooth"] else PixelFlips()

    def append(self, moment: int, part: DrawingPart) -> None:
        """Notes what the part is at a moment."""
        state = part.count, part.text, part.arrays
        if self._pictures is not None and part.rgba is not None:
            self._pictures.append(part.rgba)
        elif self._states and state == self._states[-1]:
            return
        self._moments.append(moment)
        self._states.append(state)

    def slot(self, is_hidden: Array | None = None) -> Slot:
        """The slot so far."""
        counts, texts, arrays = zip(*self._states, strict=True)
        counts = np.array(counts)
        fields = tuple(
            Cells(np.frombuffer(b"".join(field), np.float32), np.array([*map(len, field)]) // (_FLOAT_BYTES * counts))
            for field in zip(*arrays, strict=True)
        )
        return Slot(self._style, np.array(self._moments), counts, texts, fields, is_hidden, self._pictures)


def keyed(parts: Iterable[DrawingPart]) -> list[SlotKey]:
    """The slot that each of a moment's parts belongs in."""
    counts: dict[Style, int] = {}
    keys = []
    for part in parts:
        counts[part.style] = count = counts.get(part.style, 0) + 1
        keys.append((part.style, count))
    return keys


def slots_of_parts(parts_by_moment: Sequence[Sequence[DrawingPart]], blocks: Blocks) -> list[Slot]:
    """The slots for each moment's parts, in the order of painting. A list that is repeated is read once."""
    starts = [at for at, parts in enumerate(parts_by_moment) if not at or parts is not parts_by_moment[at - 1]]
    order: list[SlotKey] = []
    recorders: dict[SlotKey, tuple[SlotRecorder, Array]] = {}
    for start, stop in zip(starts, [*starts[1:], len(parts_by_moment)], strict=True):
        keys = keyed(parts_by_moment[start])
        for at, (key, part) in enumerate(zip(keys, parts_by_moment[start], strict=True)):
            if key not in recorders:
                order.insert(order.index(keys[at - 1]) + 1 if at else 0, key)
                recorders[key] = SlotRecorder(part.style, blocks), np.ones(len(parts_by_moment), bool)
            recorder, is_hidden = recorders[key]
            recorder.append(start, part)
            is_hidden[start:stop] = False
    return [recorder.slot(is_hidden) for recorder, is_hidden in map(recorders.__getitem__, order)]


def slots_of_track(track: Track, moment_count: int, *, is_3d: bool) -> list[Slot]:
    """The slot for a track, or none if it has no shapes."""
    part = item_part(track.batch, is_3d=is_3d)
    return [] if part is None else [_slot_of_rows(part, track.moments, moment_count)]


def slots_of_grids(grids: Grids) -> list[Slot]:
    """The slot for some grids."""
    part = item_part(grids.picture(0), is_3d=False)
    if part is None:
        return []
    count = len(grids.classes)
    each_moment = DrawingPart(part.style, count, tuple(array * count for array in part.arrays))
    slot = _slot_of_rows(each_moment, np.arange(count), count)
    return [dataclasses.replace(slot, pictures=PixelFlips.of_classes(grids.classes, grids.palette_rgba))]


def slots_of_trails(trails: Trails) -> list[Slot]:
    """The slot for some trails, or none if they never show. Its points are their heads."""
    moments, things = np.nonzero(np.arange(len(trails.colors)) < trails.counts[:, None])
    heads = Lines(trails.heads_world[moments, things, None], trails.colors[things], trails.width_px)
    part = item_part(heads, is_3d=False)
    if part is None:
        return []
    entries = {"isShaded": True, "faintest": trails.faintest, "alarm": trails.alarm_color, "mostPoints": TRAIL_POINTS}
    part.style = style_of(fields=part.style.fields, **part.style.entries | entries)

    # A frame that no trail passes through repeats the one before, which costs nothing.
    stop = int(trails.last_frames.max()) + 1
    used = np.zeros(stop, int)
    for stride, frame in {trail_stride(frame): frame for frame in np.unique(trails.last_frames).tolist()}.items():
        used[: frame + 1 : stride] = np.arange(0, frame + 1, stride)
    paths = TrailPaths(
        paths_world=trails.paths_world[np.maximum.accumulate(used), : trails.counts.max()],
        is_alarmed=trails.is_alarmed[:stop],
        last_frames=trails.last_frames,
        fading_frames=trails.fading_frames,
    )
    return [dataclasses.replace(_slot_of_rows(part, moments, len(trails.counts)), trails=paths)]


def _slot_of_rows(part: DrawingPart, moments: Array, moment_count: int) -> Slot:
    """The slot for a part that holds the shapes of all moments, given the moment of each."""
    counts = np.bincount(moments, minlength=moment_count)
    shown = np.flatnonzero(counts)
    order = np.argsort(moments, kind="stable") if (moments[1:] < moments[:-1]).any() else slice(None)
    tables = [np.frombuffer(array, np.float32).reshape(part.count, -1)[order] for array in part.arrays]
    fields = tuple(Cells(table.ravel(), np.full(len(shown), table.shape[1])) for table in tables)
    return Slot(part.style, shown, counts[shown], [""] * len(shown), fields, is_hidden=counts == 0)
