"""Where a story's camera goes: close on what matters, and never quite at rest."""

import dataclasses
import itertools
import math

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from ...core.columns import Array
from ...core.drawing import Drawing, Drawing2D
from ...core.drawing.projection import Projection
from ...core.view import Orbit
from ..cameras import rounded
from ..shot import DEFAULT_SIZE_PX, Clip, Shot
from ..subtitles import unwrapped
from ..tile import Cast
from ..timeline import Timeline

_FPS = 30
_CLOSEST_ZOOM = 9.0
_SUBJECT_SHARE = 0.8  # Of the picture, for the subject to fill.
_PAST_EDGE_SHARE = 0.15  # Of the picture, which may show what lies beyond a flat scene's edge.
_DRIFT_ZOOM, _DRIFT_DEG = 0.88, 16.0
_FROM_ABOVE_DEG = 40.0  # A patch of floor is seen from above, so that what stands on it hides no gap.
_TURNS_DEG = (-30.0, 30.0, -60.0, 60.0, 90.0)
_WORTH_A_TURN = 1.35  # A turn loses the viewer's bearings, so it must show the subject this much larger.
_LONG_M = 3.0
_CLOSEST_FOLLOWING_ZOOM = 1.5
CLOSING_IN_S = 1.6
_WHOLE_ZOOM = 0.97  # A scene frames itself tightly, and a turn must not cut a corner off.


class Viewfinder:
    """Finds orbits for the first tile of a clip, in the room that its title and captions leave."""

    def __init__(self, shot: Shot, clip: Clip, cast: Cast) -> None:
        timeline = timeline_of(shot, clip, cast)
        self.duration_s = timeline.duration_s
        self.is_flat = timeline.clips[0].tiles[0].is_flat
        self.can_move = self.is_flat or timeline.clips[0].tiles[0].can_turn
        (box, first), (_, last) = (timeline.scenes_at(time_s)[0] for time_s in (0.0, self.duration_s))
        assert not isinstance(first.ground, tuple) and not isinstance(last.ground, tuple)
        self._size_px, self._drawing = np.array(box[2:]), last.ground
        self._is_following = not np.allclose(_target_world(first.ground), _target_world(last.ground))

    def on(self, subject_world: ArrayLike | None) -> Orbit:
        """Returns the orbit that fills the picture with some points. A camera that follows only zooms.

        A long patch of floor is turned to lie along the picture.
        """
        if subject_world is None:
            return Orbit(zoom=1.0 if self.is_flat else _WHOLE_ZOOM)
        points = np.asarray(subject_world, float)
        is_floor = points.shape[1] == 2 and not self.is_flat
        points = points @ np.eye(points.shape[1], 3)
        if self._is_following:
            zoom = self._fitted(points, Orbit()).zoom
            return Orbit(zoom=float(np.clip(zoom, _WHOLE_ZOOM, _CLOSEST_FOLLOWING_ZOOM)))
        pan = (points.min(axis=0) + points.max(axis=0)) / 2 - _target_world(self._drawing)
        orbit = self._fitted(points, _orbit(1.0, pan, _FROM_ABOVE_DEG if is_floor else 0.0))
        if is_floor and np.ptp(points, axis=0).max() > _LONG_M:
            turned = (self._fitted(points, dataclasses.replace(orbit, yaw_deg=each)) for each in _TURNS_DEG)
            best = max(turned, key=lambda each: each.zoom)
            return best if best.zoom > _WORTH_A_TURN * orbit.zoom else orbit
        if not isinstance(self._drawing, Drawing2D):
            return orbit
        zoom = max(orbit.zoom, 1.0)
        low, high = np.reshape(self._drawing.bounds_world, (2, 2))
        seen = self._size_px * Projection(self._drawing, self._size_px.tolist(), Orbit(zoom=zoom)).world_per_px
        room = np.maximum((high - low - seen) / 2 + _PAST_EDGE_SHARE * seen * min(zoom - 1, 1), 0)
        pan[:2] = np.clip(pan[:2], -room, room)
        return _orbit(zoom, pan, 0.0)

    def _fitted(self, points_world: Array, orbit: Orbit) -> Orbit:
        """Returns an orbit with the zoom at which some points just fill the picture."""
        for _ in range(4):  # In perspective, sizes do not grow in step with the zoom.
            pixels = Projection(self._drawing, self._size_px.tolist(), orbit).to_pixel(points_world)
            reach = np.nan_to_num(np.abs(2 * pixels / self._size_px - 1), nan=2.0).max()
            zoom = np.clip(orbit.zoom * _SUBJECT_SHARE / max(reach, 1e-6), 1 / _CLOSEST_ZOOM, _CLOSEST_ZOOM)
            orbit = dataclasses.replace(orbit, zoom=float(zoom))
        return rounded(orbit)

    def before(self, orbit: Orbit) -> Orbit:
        """Returns where a slow drift that ends at an orbit sets off. It is further out, so it crops no more."""
        turn_deg = 0.0 if self.is_flat else _DRIFT_DEG
        return rounded(dataclasses.replace(orbit, yaw_deg=orbit.yaw_deg - turn_deg, zoom=orbit.zoom * _DRIFT_ZOOM))

    def closing_in(self, far: Orbit, near: Orbit, start_s: float) -> dict[float, Orbit]:
        """Returns a path that drifts to one orbit, moves in to another from a time on, and drifts there to the end."""
        path = {0.0: self.before(far), self.duration_s: near}
        if near != far:
            arrival = self.before(near)
            path |= {start_s: far, start_s + CLOSING_IN_S / 2: _halfway(far, arrival), start_s + CLOSING_IN_S: arrival}
        return path

    def moving(self, clip: Clip, *paths: dict[float, Orbit]) -> Clip:
        """Gives a clip's tiles a camera path each, or all the same one, if their camera can move."""
        if not self.can_move:
            return clip
        tiles = (
            replace(tile, camera_path={round(time_s, 2): path[time_s] for time_s in sorted(path)})
            for tile, path in zip(clip.tiles, itertools.cycle(paths))
        )
        return replace(clip, tiles=tuple(tiles))


def timeline_of(shot: Shot, clip: Clip, cast: Cast) -> Timeline:
    """Lays one clip out by itself, at the film's size."""
    return Timeline(replace(shot, clips=(clip,), size=shot.size_px or DEFAULT_SIZE_PX), cast, unwrapped, _FPS)


def drifting(shot: Shot, clip: Clip, cast: Cast) -> Clip:
    """Has the camera drift towards the whole scene, for as long as a clip lasts."""
    finder = Viewfinder(shot, clip, cast)
    orbit = finder.on(None)
    return finder.moving(clip, {0.0: finder.before(orbit), finder.duration_s: orbit})


def _halfway(far: Orbit, near: Orbit) -> Orbit:
    """Returns the middle of a move in. The pan is ahead of the zoom there, or the subject would leave the picture."""
    ratio = math.sqrt(max(near.zoom / far.zoom, 1.0))
    pan = np.add(far.pan_world, np.subtract(near.pan_world, far.pan_world) * ratio / (ratio + 1))
    orbit = _orbit(math.sqrt(far.zoom * near.zoom), pan, (far.pitch_deg + near.pitch_deg) / 2)
    return dataclasses.replace(orbit, yaw_deg=(far.yaw_deg + near.yaw_deg) / 2)


def _orbit(zoom: float, pan_world: Array, pitch_deg: float) -> Orbit:
    x, y, z = pan_world.tolist()
    return rounded(Orbit(pitch_deg=pitch_deg, zoom=zoom, pan_world=(x, y, z)))


def _target_world(drawing: Drawing) -> Array:
    """Returns the point in the middle of a drawing's picture, before any orbit."""
    if isinstance(drawing, Drawing2D):
        return np.append(np.reshape(drawing.bounds_world, (2, 2)).mean(axis=0), 0.0)
    return np.array(drawing.camera.target_world)
