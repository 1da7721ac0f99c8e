"""The camera moves that a tile can name. Each lasts as long as its clip, and adds to the tile's own orbit."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import HOME, Drawing, Drawing2D, Orbit
from ...core.drawing.changes import moved_ids
from ...core.drawing.framing import box_around
from ...core.drawing.projection import Projection
from . import on_spline

TURNING_MOVES = ("orbit", "rise")  # The others also suit a flat scene.
_KNOT_S = 0.5
_LOW_DEG = 12.5  # How far above the horizon a camera stands that is close to its subject.
CLOSE_RADII = 7.0  # A close view is this many of its subject's radii high.


class Reach(NamedTuple):
    """What a move has to cover. Lengths are in the scene's units.

    Attributes:
        subject_world: The point that it closes in on.
        close_m, passing_m: The height of the view when it is close, and while it passes over.
        width_m: Of the ground that it may pass over.
        front_world: The middle of a field's front row, along which it passes. None to pass through the middle.
    """

    subject_world: Array
    close_m: float
    passing_m: float
    width_m: float
    front_world: Array | None = None


class Subject:
    """The bodies that move as a span of a run begins, such as its robot."""

    def __init__(self, draw: Callable[[float], Drawing], span: tuple[int, int], frame_s: float) -> None:
        self._frames_per_knot = max(_KNOT_S / frame_s, 1.0)
        # Two moments must agree, since a goal may jump or a vase be nudged at one.
        step = min(self._frames_per_knot, (span[1] - span[0]) / 3)
        first, second = (moved_ids(draw(int(at)), draw(int(at) + 1)) for at in (span[0] + step, span[0] + 2 * step))
        pick_ids = first & second

        @functools.lru_cache(maxsize=8)
        def box(index: int) -> Array:
            return box_around(draw(min(max(index * self._frames_per_knot, 0), span[1])).items, pick_ids)

        self._box = box
        self.radius_m = float(np.linalg.norm(np.ptp(box(round(span[0] / self._frames_per_knot) + 1), axis=0))) / 2

    def center_world(self, frame: float) -> Array | None:
        """Where they are, without the shake of a gait. None if there are none."""
        center_world = on_spline(self._box, frame / self._frames_per_knot).mean(axis=0)
        return center_world if np.isfinite([*center_world, self.radius_m]).all() else None

    def reach(self, frame: float, drawing: Drawing, size_px: tuple[int, int]) -> Reach:
        """What a move has to cover in a picture of this run alone."""
        target_world, whole_m, _ = _home(drawing, size_px)
        center_world = self.center_world(frame)
        if center_world is None:
            return Reach(target_world, whole_m / 1.6, whole_m / 1.4, whole_m / 2)
        close_m = min(max(CLOSE_RADII * self.radius_m, whole_m / 4), whole_m / 1.6)
        return Reach(center_world, close_m, whole_m / 1.4, whole_m / 2)


def moved(orbit: Orbit, move: str, share: float, reach: Reach, drawing: Drawing, size_px: tuple[int, int]) -> Orbit:
    """The orbit with one of `shot.MOVES` added, as it stands when this share of it is done."""
    target_world, whole_m, elevation_deg = _home(drawing, size_px)
    linear = min(max(share, 0.0), 1.0)
    eased = linear * linear * (3 - 2 * linear)
    lowering_deg = max(elevation_deg - _LOW_DEG, 0.0) if elevation_deg < 75 else 0.0  # A map stays a map.
    to_subject_world = reach.subject_world - target_world
    yaw_deg, pitch_deg, zoom, pan_world = 0.0, 0.0, 1.0, np.zeros(3)
    if move == "orbit":
        yaw_deg = 70.0 * (eased - 0.5)
    elif move == "rise":
        pitch_deg = (1 - eased) * -lowering_deg + eased * max(60.0 - elevation_deg, 0.0)
        zoom = max(whole_m / reach.passing_m, 1.0) ** (0.7 * (1 - eased)) * 0.7**eased
        yaw_deg = -20.0 * eased
    elif move == "fly-over":
        zoom, pitch_deg, yaw_deg = max(whole_m / reach.passing_m, 1.0), -0.85 * lowering_deg, -16.0 * linear
        # It does not ease, so that it can be cut into at any moment.
        pan_world = np.array([min(0.5 * reach.width_m, 2.5 * reach.passing_m) * (linear - 0.5), 0.0, 0.0])
        if reach.front_world is not None:  # Looking this far behind it puts that row at the foot of the picture.
            _, front_y_m, front_z_m = reach.front_world - target_world
            pan_world[1:] = min(front_y_m + 0.65 * reach.passing_m, 0.0), front_z_m
    else:
        nearness = eased if move == "push-in" else 1 - eased
        closest = max(whole_m / reach.close_m, 1.001)
        zoom, yaw_deg = closest**nearness, -30.0 * nearness
        pitch_deg = -lowering_deg * (1 - (1 - nearness) ** 2)  # It keeps the horizon in view for long.
        # The target moves about in step with the distance, so the subject never leaves the picture.
        pan_world = to_subject_world * (1 - zoom**-0.55) / (1 - closest**-0.55)
    x, y, z = (orbit.pan_world + pan_world).tolist()
    return Orbit(orbit.yaw_deg + yaw_deg, orbit.pitch_deg + pitch_deg, orbit.zoom * zoom, (x, y, z))


def _home(drawing: Drawing, size_px: tuple[int, int]) -> tuple[Array, float, float]:
    """Of the drawing's own camera: what it looks at, the height of its view there, and its elevation in degrees."""
    projection = Projection(drawing, size_px, HOME)
    whole_m = projection.world_per_px * min(projection.size_px)
    if isinstance(drawing, Drawing2D):
        return projection.eye_world * (1, 1, 0), whole_m, 90.0
    rise = min(max(-float(projection.view_from_world[2, 2]), -1.0), 1.0)
    return np.array(drawing.camera.target_world), whole_m, math.degrees(math.asin(rise))
