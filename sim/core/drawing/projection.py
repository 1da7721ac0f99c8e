"""Between the world and a picture's pixels, whose origin is top left. It needs no GL."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import HOME, Camera, Drawing, Drawing2D, Orbit
from .picking import pick_flat, pick_solid

REFERENCE_HEIGHT_PX = 720
PICK_REACH_PX = 4.0
_LOWEST_ELEVATION_DEG = 2.0
_NEAR_PER_DISTANCE = 0.02
_ORTHOGRAPHIC_DEPTH = 50  # How far such a camera sees, in distances to its target.


class Box(NamedTuple):
    """A rectangle of whole pixels. (x, y) is its top left corner."""

    x: int
    y: int
    width: int
    height: int


class Projection:
    """How a drawing lies in a picture of a given size.

    Attributes:
        clip_from_world: A 4 x 4 matrix. Clip y points down, so that row 0 of a framebuffer is the picture's top.
        world_per_px: The size of a pixel: everywhere in 2D, and at the camera's target in 3D.
        eye_world: Where the camera is, after the orbit.
        view_from_world: Rows are the camera's right, up and forward directions.
    """

    def __init__(self, drawing: Drawing, size_px: Sequence[float], orbit: Orbit = HOME) -> None:
        self.drawing = drawing
        self.size_px = max(size_px[0], 1), max(size_px[1], 1)
        self.clip_from_world = np.zeros((4, 4))
        if isinstance(drawing, Drawing2D):
            self._fit_bounds(drawing.bounds_world, orbit)
        else:
            self._look_through(drawing.camera, orbit if drawing.camera.can_orbit else HOME)

    def _fit_bounds(self, bounds_world: tuple[float, float, float, float], orbit: Orbit) -> None:
        """Sets the attributes for a 2D drawing, whose bounds just fit the picture before the orbit zooms and pans."""
        width, height = self.size_px
        left, bottom, right, top = bounds_world
        self.world_per_px = max((right - left) / width, (top - bottom) / height) / orbit.zoom
        x, y = (left + right) / 2 + orbit.pan_world[0], (bottom + top) / 2 + orbit.pan_world[1]
        self.eye_world = np.array([x, y, 1.0])
        self.view_from_world = np.diag([1.0, 1.0, -1.0])
        scale_x, scale_y = 2 / (width * self.world_per_px), -2 / (height * self.world_per_px)
        self.clip_from_world[:2] = (scale_x, 0, 0, -x * scale_x), (0, scale_y, 0, -y * scale_y)
        self.clip_from_world[3, 3] = 1.0

    def _look_through(self, camera: Camera, orbit: Orbit) -> None:
        """Works out the eye, the matrices and the scales of a 3D camera, as the user's orbit has moved it."""
        width, height = self.size_px
        self.eye_world, self.view_from_world, distance = _place(camera, orbit)
        aspect = width / height
        tangent = math.tan(math.radians(camera.fovy_deg) / 2) * max(1.0, camera.min_aspect / aspect)
        self.focal_px = height / (2 * tangent)
        self.world_per_px = distance / self.focal_px
        rows = self.clip_from_world
        rows[:3, :3], rows[:3, 3] = self.view_from_world, -self.view_from_world @ self.eye_world
        rows[3] = rows[2]
        rows[0] /= tangent * aspect
        rows[1] /= -tangent
        self.near_m = _NEAR_PER_DISTANCE * distance
        rows[2, 3] -= 2 * self.near_m  # The far plane is at infinity.
        if camera.is_orthographic:
            rows[2], rows[3] = rows[3] / _ORTHOGRAPHIC_DEPTH, (0, 0, 0, distance)

    def to_pixel(self, points_world: ArrayLike) -> Array:
        """Pixels, shape (..., 2), of points of shape (..., 2 or 3). A point behind the camera gives NaN."""
        points = np.asarray(points_world, float)
        clip = points @ self.clip_from_world[:, : points.shape[-1]].T + self.clip_from_world[:, 3]
        depth = np.where(clip[..., 3:] > 1e-9, clip[..., 3:], np.nan)
        return (clip[..., :2] / depth + 1) * self.size_px / 2

    def ray(self, pixel: Sequence[float]) -> tuple[Array, Array]:
        """The origin and unit direction of the ray through a pixel. In 2D it looks down from z = 1."""
        right, up = pixel[0] - self.size_px[0] / 2, self.size_px[1] / 2 - pixel[1]
        if isinstance(self.drawing, Drawing2D):
            return self.eye_world + np.array([right, up, 0.0]) * self.world_per_px, np.array([0.0, 0.0, -1.0])
        if self.drawing.camera.is_orthographic:
            offset_world = np.array([right, up]) @ self.view_from_world[:2] * self.world_per_px
            return self.eye_world + offset_world, self.view_from_world[2].copy()
        direction = np.array([right, up, self.focal_px]) @ self.view_from_world
        return self.eye_world.copy(), direction / np.linalg.norm(direction)

    def to_world(self, pixel: Sequence[float], height_m: float = 0.0) -> Array | None:
        """The point under a pixel: (x, y) in 2D, and in 3D where its ray meets a level plane, or None if it misses."""
        origin, direction = self.ray(pixel)
        if isinstance(self.drawing, Drawing2D):
            return origin[:2]
        rise = height_m - origin[2]
        return origin + direction * rise / direction[2] if rise * direction[2] > 1e-9 else None

    def pick(self, pixel: Sequence[float]) -> int | None:
        """The pick id of the front shape under a pixel, among those that have one."""
        found = self._find(pixel)
        return found[0] if found else None

    def hit(self, pixel: Sequence[float]) -> Array | None:
        """The point of the world at which a pixel shows the front shape that has a pick id."""
        found = self._find(pixel)
        return found[1] if found else None

    def _find(self, pixel: Sequence[float]) -> tuple[int, Array] | None:
        """The pick id of the front shape under a pixel, and the point of the world at which it shows there."""
        origin, direction = self.ray(pixel)
        if not isinstance(self.drawing, Drawing2D):
            return pick_solid(self.drawing, origin, direction)
        for reach_px in (0.0, PICK_REACH_PX):  # Thin bars are hard to hit, so a near miss counts too.
            pick_id = pick_flat(self.drawing, origin[:2], reach_px * self.world_per_px)
            if pick_id is not None:
                return pick_id, origin[:2]
        return None


def _place(camera: Camera, orbit: Orbit) -> tuple[Array, Array, float]:
    """Moves a camera by an orbit. Returns its eye, its rows right, up and forward, and its distance to the target."""
    x, y, z = (target - eye for target, eye in zip(camera.target_world, camera.eye_world, strict=True))
    distance = math.hypot(x, y, z) or 1.0
    forward = (x / distance, y / distance, z / distance)
    right = _cross(forward, camera.up_world)
    if math.hypot(*right) < 1e-6:  # It looks along its own up direction.
        right = _cross(forward, (0.0, 1.0, 0.0))
    length = math.hypot(*right) or 1.0
    right = (right[0] / length, right[1] / length, right[2] / length)
    axes = np.array([right, _cross(right, forward), forward])
    if orbit.pitch_deg:
        elevation_deg = math.degrees(math.asin(max(-1.0, min(1.0, -forward[2]))))
        lowest_deg = min(_LOWEST_ELEVATION_DEG, elevation_deg)
        pitch = math.radians(max(lowest_deg, min(90.0, elevation_deg + orbit.pitch_deg)) - elevation_deg)
        cos, sin = math.cos(pitch), math.sin(pitch)
        axes = np.array([(1, 0, 0), (0, cos, sin), (0, -sin, cos)]) @ axes
    if orbit.yaw_deg:
        cos, sin = math.cos(math.radians(orbit.yaw_deg)), math.sin(math.radians(orbit.yaw_deg))
        axes = axes @ np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])
    distance /= orbit.zoom
    return np.add(camera.target_world, orbit.pan_world) - axes[2] * distance, axes, distance


def _cross(a: Sequence[float], b: Sequence[float]) -> tuple[float, float, float]:
    """The cross product of two vectors. `np.cross` takes thirty times as long."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
