"""Fills a reel with the layers of layers.py, for a scene that draws all its frames at once.

Whole slots are compared where layers.py compares the parts of each moment, so a layer has one script throughout.
"""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

import numpy as np

from ...sim.core.abilities import DrawsManyFrames
from ...sim.core.drawing import Color, Drawing, Drawing3D
from ...sim.core.drawing.tracks import AnyTrack, Flipbook, Grids, Still, Stills, Track, Trails
from .blocks import Blocks
from .parts import DrawingPart, camera_part, caption_part, ground_parts, item_part, legend_part
from .patches import OWN, Patch, Placed, difference, placed_plainly, placed_with
from .reel import Layer, Reel
from .slots import Slot, slots_of_grids, slots_of_parts, slots_of_track, slots_of_trails
from .subject import Subject, Take

T = TypeVar("T")


def recording(
    scene: DrawsManyFrames, subject: Subject, frames: Sequence[float], reel: Reel
) -> Generator[float, None, None]:
    """Fills the reel, and yields the share that is done."""
    choices = [(), *((name,) for name in subject.overlays)]
    takes = [Take(view, overlays) for view in subject.views for overlays in choices]
    books = scene.draw_frames(subject.run, np.array(frames), [subject.view_of(take) for take in takes])
    converter = _Converter(len(frames), reel.blocks)
    layers: dict[int, Layer] = {}
    plain: list[Placed] = []
    bare: list[Placed] = []
    for index, (take, book) in enumerate(zip(takes, books, strict=True)):
        slots = converter.slots(book, subject.views[take.view].backdrop)
        if not index:
            plain = placed_plainly(slots)
            reel.plain.fill(Patch(list(enumerate(slots))), len(frames))
        patch, _ = difference(bare if take.overlays else plain, slots, is_3d=isinstance(book.blank, Drawing3D))
        if not take.overlays:
            bare = placed_with(plain, patch)
        if patch.digest not in layers:
            layers[patch.digest] = reel.new_layer()
            layers[patch.digest].fill(patch, len(frames))
        reel.views.setdefault(take.view, {})[take.overlays[0] if take.overlays else OWN] = layers[patch.digest]
        yield index / len(takes)


class _Converter:
    """Turns flipbooks into slots. What they share is converted once, so they must outlive it."""

    def __init__(self, moment_count: int, blocks: Blocks) -> None:
        self._count, self._blocks = moment_count, blocks
        self._by_id: dict[int, list[Slot]] = {}
        self._by_identity: dict[int, list[Slot]] = {}

    def slots(self, book: Flipbook[Drawing], backdrop: Color) -> list[Slot]:
        """A flipbook's slots, in the order of painting."""
        is_3d = isinstance(book.blank, Drawing3D)
        slots = self._steady(ground_parts(book.blank, backdrop, has_camera=not book.cameras))
        if book.cameras:
            slots += self._once(book.cameras, lambda: self._each(book.cameras, lambda each: [camera_part(each)]))
        slots += self._once(book.captions, lambda: self._each(book.captions, lambda each: [caption_part(each)]))
        slots += self._steady([legend_part(*line) for line in book.blank.legend])
        for track in book.tracks:
            slots += self._once(track, lambda track=track: self._of_track(track, is_3d=is_3d))
        return slots

    def _of_track(self, track: AnyTrack, *, is_3d: bool) -> list[Slot]:
        match track:
            case Track():
                return slots_of_track(track, self._count, is_3d=is_3d)
            case Stills():
                return self._each(track.stills, lambda still: _still_parts(still, is_3d=is_3d))
            case Grids():
                return slots_of_grids(track)
            case Trails():
                return slots_of_trails(track)
            case _:
                return self._steady(_still_parts(Still([track]), is_3d=is_3d))

    def _once(self, source: object, convert: Callable[[], list[Slot]]) -> list[Slot]:
        if id(source) not in self._by_id:
            self._by_id[id(source)] = convert()
        return self._by_id[id(source)]

    def _steady(self, parts: Sequence[DrawingPart]) -> list[Slot]:
        """The slots of parts that never change."""
        slots = []
        for part in parts:
            if part.identity not in self._by_identity:
                self._by_identity[part.identity] = slots_of_parts([[part]] * self._count, self._blocks)
            slots += self._by_identity[part.identity]
        return slots

    def _each(self, states: Sequence[T], parts_of: Callable[[T], list[DrawingPart]]) -> list[Slot]:
        """The slots for a state at each moment."""
        parts_by_moment: list[list[DrawingPart]] = []
        for at, state in enumerate(states):
            parts_by_moment.append(parts_by_moment[-1] if at and state is states[at - 1] else parts_of(state))
        return slots_of_parts(parts_by_moment, self._blocks)


def _still_parts(still: Still, *, is_3d: bool) -> list[DrawingPart]:
    """The parts for a still's items and its lines of the legend."""
    parts = (item_part(item, is_3d=is_3d) for item in still.items)
    return [*filter(None, parts), *(legend_part(*line) for line in still.legend)]
