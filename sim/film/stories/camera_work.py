"""Where a story's camera goes: close on what matters, and never quite at rest."""

import dataclasses
import itertools
import math

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from ...core.columns import Array
from ...core.drawing import HOME, Camera, Drawing, Drawing2D
from ...core.drawing.projection import Projection
from ...core.view import Orbit
from ..cameras import rounded
from ..pace import Pace
from ..shot import DEFAULT_SIZE_PX, Clip, Shot
from ..subtitles import unwrapped
from ..tile import Cast
from ..timeline import Timeline

_FPS = 30
_CLOSEST_ZOOM, _CLOSEST_SOLID_ZOOM = 9.0, 40.0  # A 3D scene is as large as its robot's path.
_HORIZON_SHARE = 0.38  # Of the view's height, by which the horizon lies above its middle when a far place is shown.
_RAISE_SHARE = 0.15  # Of the subject's size. The camera then aims this far above it, to leave that place clear.
_TURNING_S = (3.0, 0.8)  # Between these times before its end, a camera that goes along turns to its last orbit.
_ALONG_S = 0.3  # Between the keys of a camera that goes along. Each holds what happens this long before and after.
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

    def __init__(self, shot: Shot, clip: Clip, cast: Cast, side: Orbit = HOME) -> None:
        """`side` has the yaw and the pitch from which a 3D scene is seen."""
        self._side = side
        timeline = timeline_of(shot, clip, cast)
        self.duration_s = timeline.duration_s
        self.is_flat = timeline.clips[0].tiles[0].is_flat
        self.can_move = self.is_flat or timeline.clips[0].tiles[0].can_turn
        (box, first), (_, last) = (timeline.scenes_at(time_s)[0] for time_s in (0.0, self.duration_s))
        assert not isinstance(first.ground, tuple) and not isinstance(last.ground, tuple)
        self._size_px, self._drawing = np.array(box[2:]), last.ground
        self._is_following = not np.allclose(_target_world(first.ground), _target_world(last.ground))

    def on(self, subject_world: ArrayLike | None, beyond_world: ArrayLike | None = None) -> Orbit:
        """Returns the orbit that fills the picture with some points. A camera that follows only zooms.

        A long patch of floor is turned to lie along the picture. A place `beyond_world` is seen behind the points.
        """
        if subject_world is None:
            return dataclasses.replace(self._side, zoom=1.0 if self.is_flat else _WHOLE_ZOOM)
        points = np.asarray(subject_world, float)
        is_floor = points.shape[1] == 2 and not self.is_flat
        points = points @ np.eye(points.shape[1], 3)
        if self._is_following:
            zoom = self._fitted(points, Orbit()).zoom
            return Orbit(zoom=float(np.clip(zoom, _WHOLE_ZOOM, _CLOSEST_FOLLOWING_ZOOM)))
        pan = (points.min(axis=0) + points.max(axis=0)) / 2 - _target_world(self._drawing)
        if beyond_world is not None and not isinstance(self._drawing, Drawing2D):
            way = np.asarray(beyond_world)[:2] - points.mean(axis=0)[:2]
            pan[2] += _RAISE_SHARE * np.ptp(points, axis=0).max()
            return self._fitted(points, _facing(self._drawing.camera, way, pan))
        orbit = _orbit(1.0, pan, _FROM_ABOVE_DEG if is_floor else self._side.pitch_deg)
        orbit = self._fitted(points, dataclasses.replace(orbit, yaw_deg=self._side.yaw_deg))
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
        closest = _CLOSEST_ZOOM if self.is_flat else _CLOSEST_SOLID_ZOOM
        for _ in range(4):  # In perspective, sizes do not grow in step with the zoom.
            pixels = Projection(self._drawing, self._size_px.tolist(), orbit).to_pixel(points_world)
            reach = np.nan_to_num(np.abs(2 * pixels / self._size_px - 1), nan=2.0).max()
            zoom = np.clip(orbit.zoom * _SUBJECT_SHARE / max(reach, 1e-6), 1 / _CLOSEST_ZOOM, closest)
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

    def along(self, subjects_world: Array, pace: Pace, span_s: tuple[float, float], near: Orbit) -> dict[float, Orbit]:
        """Returns a path that goes along with some points by frame for a while, and then drifts to an orbit."""
        arrival = self.before(near)
        path = {span_s[1]: arrival, self.duration_s: near}
        if self._is_following:
            return path
        for time_s in np.arange(span_s[0], span_s[1] - 1.5 * _ALONG_S, _ALONG_S).tolist():
            first, last = (round(pace.frame_at(time_s + side * _ALONG_S)) for side in (-1, 1))
            points = np.concatenate(subjects_world[first : last + 1]) @ np.eye(subjects_world.shape[2], 3)
            pan = (points.min(axis=0) + points.max(axis=0)) / 2 - _target_world(self._drawing)
            share = float(np.interp(time_s, span_s[1] - np.array(_TURNING_S), (0.0, 1.0)))
            orbit = dataclasses.replace(_orbit(1.0, pan, share * arrival.pitch_deg), yaw_deg=share * arrival.yaw_deg)
            path[time_s] = self._fitted(points, orbit)
        return path

    def facing(
        self, subjects_world: Array, pace: Pace, end_s: float, last_world: ArrayLike, beyond_world: ArrayLike
    ) -> dict[float, Orbit]:
        """Returns a path that goes along with some points by frame, up to the last, and keeps a place behind them."""
        path = {}
        for time_s in np.arange(0.0, end_s - 1.5 * _ALONG_S, _ALONG_S).tolist():
            first, last = (round(pace.frame_at(time_s + side * _ALONG_S)) for side in (-1, 1))
            path[time_s] = self.on(np.concatenate(subjects_world[first : last + 1]), beyond_world)
        near = self.on(last_world, beyond_world)
        path |= {end_s: self.before(near), self.duration_s: near}
        yaws_deg = np.unwrap([orbit.yaw_deg for orbit in path.values()], period=360).tolist()
        turned = (dataclasses.replace(orbit, yaw_deg=yaw) for orbit, yaw in zip(path.values(), yaws_deg, strict=True))
        return dict(zip(path, map(rounded, turned), strict=True))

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


def _facing(camera: Camera, way_xy: Array, pan_world: Array) -> Orbit:
    """Returns the orbit that looks along a level way, from so low that the horizon is in the picture."""
    x, y, z = np.subtract(camera.target_world, camera.eye_world).tolist()
    elevation_deg = math.degrees(math.atan2(-z, math.hypot(x, y)))
    yaw_deg = math.degrees(np.angle(complex(*way_xy) * complex(x, -y)))
    orbit = _orbit(1.0, pan_world, _HORIZON_SHARE * camera.fovy_deg - elevation_deg)
    return dataclasses.replace(orbit, yaw_deg=yaw_deg + _DRIFT_DEG / 2)  # The drift then passes through that way.


def _orbit(zoom: float, pan_world: Array, pitch_deg: float) -> Orbit:
    x, y, z = pan_world.tolist()
    return rounded(Orbit(pitch_deg=pitch_deg, zoom=zoom, pan_world=(x, y, z)))


def _target_world(drawing: Drawing) -> Array:
    """Returns the point in the middle of a drawing's picture, before any orbit."""
    if isinstance(drawing, Drawing2D):
        return np.append(np.reshape(drawing.bounds_world, (2, 2)).mean(axis=0), 0.0)
    return np.array(drawing.camera.target_world)
