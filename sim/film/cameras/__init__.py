"""Camera moves. Each is an orbit, as a pure function of the frame and the time."""

import bisect
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.abilities import Inspectable
from ...core.columns import Array
from ...core.drawing import Discs, Drawing, Drawing2D, Polygons, Solids
from ...core.drawing.framing import corners_of
from ...core.drawing.picking import pick_ids_in, pickable_items
from ...core.drawing.projection import Projection
from ...core.drawing.shapes import arcs
from ...core.errors import unknown
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import Orbit

FOLLOWING_ZOOM = 2.0
_KNOT_S = 0.2
_ACTION_SAMPLES = 32
_ACTION_MARGIN = 0.06
_DIRECTIONS = np.array(list(itertools.product(range(-4, 5), repeat=3)), float)


def eased(keyframes: Mapping[int, Orbit], frame: float) -> Orbit:
    """The camera sets off gently from each keyframe and comes to rest at the next."""
    frames = sorted(keyframes)
    index = bisect.bisect_right(frames, frame)
    if index in (0, len(frames)):
        return keyframes[frames[max(index - 1, 0)]]
    before, after = frames[index - 1], frames[index]
    linear = (frame - before) / (after - before)
    share = linear * linear * (3 - 2 * linear)
    first, second = _channels(keyframes[before]), _channels(keyframes[after])
    return _orbit_of(first + share * (second - first))


def along(path: Mapping[float, Orbit], time_s: float) -> Orbit:
    """A cubic spline that passes through each keyframe without stopping, and never swings beyond one."""
    times = sorted(path)
    index = bisect.bisect_right(times, time_s)
    if index in (0, len(times)):
        return path[times[max(index - 1, 0)]]

    def chord(after: int) -> Array:
        return (_channels(path[times[after]]) - _channels(path[times[after - 1]])) / (times[after] - times[after - 1])

    def rate(key: int) -> Array | float:
        """The harmonic mean of the chords on either side. It is 0 at the ends, and where the camera turns back."""
        if key in (0, len(times) - 1):
            return 0.0
        before, after = chord(key), chord(key + 1)
        return np.divide(2 * before * after, before + after, out=np.zeros(6), where=before * after > 0)

    length_s = times[index] - times[index - 1]
    u = (time_s - times[index - 1]) / length_s
    moved = u * u * (3 - 2 * u) * chord(index) + u * (1 - u) ** 2 * rate(index - 1) - u * u * (1 - u) * rate(index)
    return _orbit_of(_channels(path[times[index - 1]]) + length_s * moved)


def _channels(orbit: Orbit) -> Array:
    return np.array([orbit.yaw_deg, orbit.pitch_deg, math.log(orbit.zoom), *orbit.pan_world])


def _orbit_of(channels: Array) -> Orbit:
    yaw_deg, pitch_deg, log_zoom, x, y, z = channels.tolist()
    return Orbit(yaw_deg, pitch_deg, math.exp(log_zoom), (x, y, z))


def rounded(orbit: Orbit) -> Orbit:
    """With few enough digits to read in a command or a shot file."""
    x, y, z = (round(part, 3) for part in orbit.pan_world)
    return Orbit(round(orbit.yaw_deg, 1), round(orbit.pitch_deg, 1), round(orbit.zoom, 3), (x, y, z))


def action_points(draw: Callable[[float], Drawing], span: tuple[int, int]) -> Array:
    """(n, 3) points around all the bodies in a span of frames. A flat scene's scenery counts too, at z = 0."""
    parts = [np.empty((0, 3))]
    for frame in np.unique(np.linspace(*span, _ACTION_SAMPLES).round()).tolist():
        items = draw(frame).items
        if bodies := [corners_of(item) for item in items if isinstance(item, Solids) and item.role == "body"]:
            parts.append(outermost(np.concatenate(bodies).reshape(-1, 3)))
        for item in items:
            if isinstance(item, Polygons) and item.role != "overlay":
                parts.append(np.reshape(item.vertices_world, (-1, 2)) @ np.eye(2, 3))
            elif isinstance(item, Discs) and item.role != "overlay":
                radii = np.reshape(item.radii_world, (-1, 1))
                parts += [(item.centers_world + side * radii) @ np.eye(2, 3) for side in (-1, 1)]
    return outermost(np.unique(np.concatenate(parts), axis=0))


def outermost(points: Array) -> Array:
    """The few of the points that lie farthest out in some direction."""
    return points[np.unique((_DIRECTIONS @ points.T).argmax(axis=1))] if len(points) else points


def all_round(points: Array) -> Array:
    """What a camera must hold if it is to circle the points."""
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    centers = np.column_stack([np.broadcast_to(middle[:2], (len(points), 2)), points[:, 2]])
    return outermost(arcs(centers, np.hypot(*(points - middle)[:, :2].T), points=17).reshape(-1, 3))


def cropped(drawing: Drawing2D, action_world: ArrayLike, aspect: float) -> Drawing2D:
    """Cuts empty space off two sides, until the scene has the picture's shape or only the action is left."""
    low, high = np.reshape(drawing.bounds_world, (2, 2))
    whole = high - low
    action = np.array([np.min(action_world, axis=0), np.max(action_world, axis=0)])[:, :2]
    needed_low, needed_high = np.clip(action + np.outer((-1, 1), _ACTION_MARGIN * whole), low, high)
    size = np.clip((whole[1] * aspect, whole[0] / aspect), needed_high - needed_low, whole)
    corner = np.clip((needed_low + needed_high - size) / 2, low, high - size)
    return dataclasses.replace(drawing, bounds_world=(*corner.tolist(), *(corner + size).tolist()))


def moved_left(orbit: Orbit, shift_px: float, drawing: Drawing, size_px: tuple[int, int]) -> Orbit:
    """The orbit that shows the subject further to the left."""
    if not shift_px:
        return orbit
    projection = Projection(drawing, size_px, orbit)
    x, y, z = (orbit.pan_world + projection.view_from_world[0] * shift_px * projection.world_per_px).tolist()
    return dataclasses.replace(orbit, pan_world=(x, y, z))


def on_spline(knot: Callable[[int], Any], position: float) -> Array:
    """The value at a position of a smooth curve that passes close by a knot at each whole number."""
    index = round(position)
    offset = position - index
    weights = np.array([(0.5 - offset) ** 2 / 2, 0.75 - offset**2, (0.5 + offset) ** 2 / 2])
    return np.tensordot(weights, np.array([knot(index + step) for step in (-1, 0, 1)]), 1)


class Follower:
    """Keeps one object in the middle. It follows a spline through the object's places, so bounces do not jolt it."""

    def __init__(self, scene: Scene, run: Run, name: str, draw: Callable[[float], Drawing]) -> None:
        last = draw(run.last_frame)
        pick_id = find_object(scene, run, name, pick_ids_in(last), "object to follow")
        self._frames_per_knot = max(_KNOT_S / scene.describe().frame_s, 1.0)
        final_world = center_of(last, pick_id)

        @functools.lru_cache(maxsize=8)
        def knot(index: int) -> Array | None:
            center_world = center_of(draw(min(max(index * self._frames_per_knot, 0), run.last_frame)), pick_id)
            return final_world if center_world is None else center_world  # It has yet to appear.

        self._knot = knot

    def pan_world(self, frame: float, drawing: Drawing, zoom: float, size_px: tuple[int, int]) -> Array:
        center_world = on_spline(self._knot, frame / self._frames_per_knot)
        if not isinstance(drawing, Drawing2D):
            return center_world - drawing.camera.target_world
        low, high = np.reshape(drawing.bounds_world, (2, 2))
        seen_world = np.multiply(size_px, Projection(drawing, size_px, Orbit(zoom=zoom)).world_per_px)
        room = np.maximum(high - low - seen_world, 0) / 2  # The view stops at the scene's edges.
        return np.append(np.clip(center_world - (low + high) / 2, -room, room), 0.0)


def find_object(scene: Scene, run: Run, name: str, pick_ids: Sequence[int], noun: str) -> int:
    """The pick id of the object with this name in the inspector, or with this number."""
    if name in map(str, pick_ids):
        return int(name)
    names: dict[str, int] = {}
    for pick_id in pick_ids:
        history = scene.history(run, pick_id) if isinstance(scene, Inspectable) else None
        names.setdefault(history.name.lower() if history else str(pick_id), pick_id)
    matches = [name.lower()] if name.lower() in names else [each for each in names if name.lower() in each]
    if not matches:
        raise unknown(noun, name, names)
    return names[matches[0]]


def center_of(drawing: Drawing, pick_id: int) -> Array | None:
    places = []
    for item in pickable_items(drawing):
        if isinstance(item, Polygons):
            centers = np.mean(item.vertices_world, axis=1)
        else:
            centers = item.centers_world if isinstance(item, Discs) else item.positions_world
        places.extend(centers[np.asarray(item.pick_ids) == pick_id])
    return np.mean(places, axis=0) if places else None
