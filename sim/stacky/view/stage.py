"""Where things stand in a drawing. The world's x is the grid's x, its y the grid's z, and a cell is one metre."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.columns import Array
from ...core.drawing import Camera, Color, Drawing3D, Lines, Orbit, Solids
from ...core.drawing.framing import camera_axes, framed
from ...core.drawing.projection import Projection
from ...core.view import View
from ..world.rules import Rules

# Azimuth from -y and elevation, in degrees.
CAMERAS = {"corner": (28.0, 33.0), "top": (0.0, 88.0), "front": (0.0, 8.0)}
FOVY_DEG = 30.0
_CORNER_BY_LOOK = {"studio": (33.0, 25.0), "paper": (45.0, 35.264)}  # The second is isometric.
_HEADROOM = 3  # Empty layers under the ceiling, up to which a film keeps it in view.
_LEAST_SIDE_SHARE = 0.6  # Of the room beside the grid, what is kept however wide the turned grid looks.
_SPARE_MARGIN_M = 0.7  # Of the grid's margin, what may be given up to keep that room in the picture.

DANGER: Color = (0.96, 0.33, 0.30, 1.0)
TARGET: Color = (0.25, 0.78, 0.92, 1.0)
PLATE: Color = (0.07, 0.08, 0.10, 0.78)
# Okabe and Ito's palette, continued with some of Paul Tol's.
_OKABE_ITO = ("#e69f00", "#d55e00", "#56b4e9", "#cc79a7", "#009e73", "#f0e442", "#0072b2")
_COLOUR_BLIND = (*_OKABE_ITO, "#dddddd", "#882255", "#999933", "#332288", "#44aa99")

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = np.array([pair for pair in itertools.combinations(_CORNERS, 2) if np.abs(pair[0] - pair[1]).sum() == 1])


@dataclass(frozen=True, eq=False)
class Stage:
    """A camera, and a plane that faces it through the middle of the grid, for what stands beside the stack.

    Attributes:
        axes: Columns are the camera's right, up and backward directions.
        half_width_m: How far the grid reaches to either side in that plane.
        side_m: The room kept on each side of it.
    """

    camera: Camera
    axes: Array
    half_width_m: float
    side_m: float

    def beside(self, right_m: ArrayLike, up_m: ArrayLike) -> Array:
        along = np.multiply.outer(right_m, self.axes[:, 0]) + np.multiply.outer(up_m, self.axes[:, 1])
        return along + self.camera.target_world


@functools.lru_cache(maxsize=64)
def stage_of(rules: Rules, camera: str, has_panel: bool) -> Stage:
    axes = camera_axes(*CAMERAS.get(camera, CAMERAS["corner"]))
    size = np.array(rules.grid, float)
    points = (_grid_corners(rules) - size / 2) @ axes
    slope = np.tan(np.radians(FOVY_DEG / 2)) * 0.95
    # The distance and the vertical shift at which the highest and the lowest point both just fit.
    above, below = (np.max(sign * points[:, 1] + slope * points[:, 2]) for sign in (1, -1))
    distance = (above + below) / (2 * slope)
    target = size / 2 + axes[:, 1] * (above - below) / 2
    half_width = _half_width_m(points, distance)
    side = distance * slope * (0.72 if has_panel else 0.5)
    aspect = (half_width + side) / (distance * slope)
    eye = target + axes[:, 2] * distance
    view = Camera(tuple(eye.tolist()), tuple(target.tolist()), fovy_deg=FOVY_DEG, min_aspect=float(aspect))
    return Stage(view, axes, half_width, float(side))


def turned_stage(rules: Rules, stage: Stage, orbit: Orbit) -> Stage:
    """The stage with its plane facing the camera as the user has turned it, so that the stack hides nothing on it."""
    if not orbit.yaw_deg and not orbit.pitch_deg:
        return stage
    turn = Orbit(yaw_deg=orbit.yaw_deg, pitch_deg=orbit.pitch_deg)
    right, up, forward = Projection(Drawing3D((), stage.camera, PLATE), (1, 1), turn).view_from_world
    axes, target = np.column_stack([right, up, -forward]), stage.camera.target_world
    half_width = _half_width_m((_grid_corners(rules) - target) @ axes, math.dist(stage.camera.eye_world, target))
    room = stage.half_width_m + stage.side_m - half_width  # Up to the edge of the narrowest picture.
    side = min(max(room, _LEAST_SIDE_SHARE * stage.side_m), stage.side_m)
    shortfall = max(side - room, 0.0)
    return Stage(stage.camera, axes, half_width - min(shortfall, _SPARE_MARGIN_M), side)


def _grid_corners(rules: Rules) -> Array:
    """The corners of the grid with its margin."""
    return _CORNERS * np.add(rules.grid, (1.0, 1.0, 0.5)) - (0.5, 0.5, 0.0)


def _half_width_m(points_view: Array, distance_m: float) -> float:
    """How far some points seem to reach to either side, in a plane at this distance from the camera."""
    return float(np.max(np.abs(points_view[:, 0]) * distance_m / (distance_m - points_view[:, 2]))) + 0.3


def shows_ceiling(rules: Rules, view: View) -> bool:
    """A film of a low stack closes in on it, unless the overlay of cells fills the grid."""
    top_m = max((z for _, _, z in view.subject_world), default=rules.layers)
    return top_m >= rules.layers - _HEADROOM - 0.5 or view.opacity("cells") > 0


def film_camera(rules: Rules, view: View) -> Camera:
    """Holds the board, any envelope, and all the blocks of the clip."""
    height = rules.layers + 0.3 if shows_ceiling(rules, view) else np.max(rules.envelope or 0)
    board = _CORNERS * (rules.width + 0.5, rules.depth + 0.5, height) - (0.25, 0.25, 0.0)
    angles = CAMERAS[view.camera] if view.camera in ("top", "front") else _CORNER_BY_LOOK[view.look]
    points = np.concatenate([board, np.reshape(view.subject_world, (-1, 3))])
    return framed(points, camera_axes(*angles), view.aspect, is_orthographic=view.look == "paper")


def block_colors(rules: Rules, colour_blind: bool = False) -> Array:
    codes = _COLOUR_BLIND[: len(rules.block_set)] if colour_blind else [block.color for block in rules.block_set]
    return np.array([[*bytes.fromhex(code[1:]), 255] for code in codes]) / 255


def ink(view: View, alpha: float = 1.0) -> Color:
    """A colour that stands out against the backdrop."""
    return (0.92, 0.94, 0.98, alpha) if view.is_dark else (0.12, 0.14, 0.18, alpha)


def boxes(corners: ArrayLike, sizes: ArrayLike, colors: ArrayLike, inset_m: float = 0.0, **style: Any) -> Solids:
    low = np.reshape(corners, (-1, 3)).astype(float)
    half = np.broadcast_to(np.asarray(sizes, float) / 2, low.shape)
    return Solids("box", low + half, half - inset_m, np.array(np.broadcast_to(colors, (len(low), 4))), **style)


def outline(corners: ArrayLike, sizes: ArrayLike, color: Color, width_px: float = 2.0, **style: Any) -> Lines:
    points = np.reshape(corners, (-1, 1, 1, 3)) + _EDGES * np.reshape(sizes, (-1, 1, 1, 3))
    return Lines(points.reshape(-1, 2, 3).astype(float), np.array(color), width_px, **style)


def lattice(rules: Rules, height_m: float) -> Array:
    """The grid's lines at one height, as segments."""
    along_z = [((x, 0, height_m), (x, rules.depth, height_m)) for x in range(rules.width + 1)]
    along_x = [((0, z, height_m), (rules.width, z, height_m)) for z in range(rules.depth + 1)]
    return np.array(along_z + along_x, float)


def point(position_world: ArrayLike) -> tuple[float, ...]:
    return tuple(np.asarray(position_world, float).tolist())


def column_on_ray(heights: Array, origin_world: Array, direction_world: Array) -> tuple[int, int] | None:
    """The first column that a ray meets, for heights of shape (width, depth). The floor just outside counts too."""
    corners = np.indices(heights.shape).reshape(2, -1).T
    low, high = (
        np.column_stack([corners, np.full(len(corners), -0.01)]),
        np.column_stack([corners + 1, heights.ravel()]),
    )
    direction = np.where(direction_world == 0, 1e-12, direction_world)
    crossings = (np.array([low, high]) - origin_world) / direction
    enters, leaves = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
    distances = np.where((enters <= leaves) & (leaves > 0), enters, np.inf)
    if np.isfinite(distances).any():
        return divmod(int(distances.argmin()), heights.shape[1])
    on_floor = (origin_world - direction * origin_world[2] / direction[2])[:2]
    nearest = on_floor.clip(0, np.subtract(heights.shape, 1e-6))
    return (int(nearest[0]), int(nearest[1])) if direction[2] < 0 and np.abs(on_floor - nearest).max() < 0.6 else None
