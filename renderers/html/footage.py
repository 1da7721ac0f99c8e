"""A run's drawings as reels. A branch shows its parent's reels until they part."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...sim.core.abilities import DrawsManyFrames, HoldsStill
from ...sim.core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from ...sim.core.progress import Progress, Work
from . import flipbooks, layers
from .blocks import Blocks
from .reel import MOST_MOMENTS, Reel
from .subject import Subject

_SMOOTH_HZ = 8  # The viewer fills in between moments, along straight lines.
_MOST_SMOOTH_MOMENTS = 300  # Moments between frames are a luxury, which a long run does without.
_TOLERANCE_PX = 0.5  # In a picture 720 high, through the nearest camera.


class Cut(NamedTuple):
    """A stretch of moments, from `start` up to `stop`, and the block of the reel that begins with them."""

    reel: int
    start: int
    stop: int


@dataclass
class Footage:
    """A run's cuts. Moment m shows frame m / `per_frame`. `overlays` are those that change anything in it."""

    subject: Subject
    per_frame: int
    cuts: list[Cut] = field(default_factory=list)
    overlays: set[str] = field(default_factory=set)


def filming(subject: Subject, span: tuple[int, int], parent: Footage | None, blocks: Blocks) -> Work[Footage]:
    """Adds the frames of a span to `blocks`. A slow scene also gets moments between frames, so that things fall."""
    first, last = span
    smooth = round(subject.scene.describe().frame_s * _SMOOTH_HZ)
    per_frame = max(min(smooth, _MOST_SMOOTH_MOMENTS // max(last - first, 1)), 1)
    footage, start, stop = Footage(subject, per_frame), first * per_frame, last * per_frame + 1
    if parent is not None and parent.per_frame == per_frame and parent.cuts[0].start == start:
        parting = min((subject.run.branch_frame or 0) * per_frame, parent.cuts[-1].stop, stop)
        shared_frames = (np.arange(start, parting) / per_frame).tolist()
        if shared_frames and layers.look_alike(subject, parent.subject, shared_frames):
            footage.cuts = [cut._replace(stop=min(cut.stop, parting)) for cut in parent.cuts if cut.start < parting]
            footage.overlays, start = set(parent.overlays), parting
    tolerance_world = _tolerance_world(subject, first)
    still_moments = _still_moments(subject, per_frame)
    for begin in range(start, stop, MOST_MOMENTS):
        end, reel = min(begin + MOST_MOMENTS, stop), Reel(blocks)
        moments = [begin, *(moment for moment in range(begin + 1, end) if moment not in still_moments)]
        frames = [moment / per_frame if moment % per_frame else moment // per_frame for moment in moments]
        if isinstance(subject.scene, DrawsManyFrames):
            recording = flipbooks.recording(subject.scene, subject, frames, reel)
        else:
            recording = layers.recording(subject, frames, reel)
        for share in recording:
            yield Progress(begin - start + share * (end - begin), stop - start)
        packed = reel.packed(tolerance_world, holds=np.diff([*moments, end]))
        footage.cuts.append(Cut(blocks.add(packed), begin, end))
        footage.overlays |= reel.overlays_shown
    return footage


def _still_moments(subject: Subject, per_frame: int) -> set[int]:
    """The moments that look just like the one before, and so need not be drawn."""
    if not isinstance(subject.scene, HoldsStill):
        return set()
    frames = np.flatnonzero(subject.scene.still_frames(subject.run)).tolist()
    return {frame * per_frame - earlier for frame in frames for earlier in range(per_frame)}


def _tolerance_world(subject: Subject, frame: int) -> float:
    """How far a point may be off, in the world's units, before any of the views would show it."""
    drawings = (subject.scene.draw(subject.run, frame, view) for view in subject.views.values())
    size_px = (2 * REFERENCE_HEIGHT_PX, REFERENCE_HEIGHT_PX)
    return _TOLERANCE_PX * min(Projection(drawing, size_px).world_per_px for drawing in drawings)
