"""The solids of a drawing as one table, whose rows the shaders read. It needs no GL."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Solids, SolidShape
from ...sim.core.drawing.projection import Projection
from ...sim.core.drawing.surfaces import Material, Mesh

# A row, as place.glsl and shadow.glsl read it. Its second half is the three axes, each followed by a flag.
POSITION, HEIGHT, SHAPE = slice(0, 3), 2, 3
HALF_SIZES, HALF_X, HALF_Y, HALF_Z, KEY = slice(4, 7), 4, 5, 6, 7
COLOR, ALPHA = slice(8, 12), 11
_HAS_EDGES, _CASTS_SHADOW, _ROW_LENGTH = 19, 23, 24

# What the shaders know each shape by. To them a plane is a box with no height.
SHAPE_CODES: dict[SolidShape, int] = {"box": 0, "plane": 0, "cylinder": 1, "sphere": 2, "capsule": 3, "mesh": 4}

# A row's KEY is its geometry + GEOMETRY_COUNT * the index of its surface. Rows with one key are drawn in one call.
BOX, EDGED_BOX, PLANE, OWN_MESH, FIRST_CYLINDER, FIRST_BALL, GEOMETRY_COUNT = 0, 1, 2, 3, 6, 12, 18
# A round solid gets more sides as it grows on screen, so that its outline is never half a pixel off.
SIDES = (6, 8, 12, 20, 32, 64)
_RADII_PX = np.array([-1.0, 3.0, 9.0, 28.0, 80.0])
# Among this many solids, as in a field of robots, triangles are what a picture costs. They get fewer.
MANY_SOLIDS = 300
_RADII_AMONG_MANY_PX = np.array([2.0, 6.0, 14.0, 36.0, 90.0])

_OPAQUE = 0.998
_PATCH_PX = 8
_UPRIGHT = np.eye(3, dtype=np.float32)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)), np.float32)


class Surface(NamedTuple):
    """What a batch of solids has beside its numbers."""

    mesh: Mesh | None = None
    material: Material | None = None
    is_plane: bool = False


class SolidTable(NamedTuple):
    """A row for each solid, and the surfaces that their keys refer to."""

    rows: Array
    surfaces: tuple[Surface, ...]

    def only(self, selection: Array) -> Self:
        """A table with a copy of the rows that a mask or a list of indices selects."""
        return type(self)(self.rows[selection], self.surfaces)

    def opaque(self) -> Self:
        """The solids that hide what is behind them."""
        return self.only(self.rows[:, ALPHA] >= _OPAQUE)

    def translucent(self) -> Self:
        """The solids that are not `opaque`."""
        return self.only(self.rows[:, ALPHA] < _OPAQUE)

    def casters(self) -> Self:
        """The solids that cast a shadow."""
        return self.only((self.rows[:, ALPHA] >= _OPAQUE) & (self.rows[:, _CASTS_SHADOW] > 0))

    def is_mesh(self) -> Array:
        """Whether each solid is a mesh."""
        return self.rows[:, SHAPE] == SHAPE_CODES["mesh"]

    def axes_world(self) -> Array:
        """(n, 3, 3): each solid's x, y and z axes, as rows."""
        return self.rows.reshape(-1, 6, 4)[:, 3:, :3]

    def reaches_m(self) -> Array:
        """(n, 3): how far each solid reaches from its centre along its own axes, a capsule's caps included."""
        reaches_m = self.rows[:, HALF_SIZES].copy()
        is_capsule = self.rows[:, SHAPE] == SHAPE_CODES["capsule"]
        reaches_m[is_capsule, 2] += reaches_m[is_capsule, 0]
        return reaches_m

    def corners_world(self) -> Array:
        """(n, 8, 3): the corners of a box around each solid."""
        return self.rows[:, None, POSITION] + (_CORNERS * self.reaches_m()[:, None]) @ self.axes_world()

    def distances_m(self, projection: Projection) -> Array:
        """From the eye to each solid's centre."""
        offsets = self.rows[:, POSITION] - projection.eye_world
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


def solid_table(batches: Sequence[Solids], projection: Projection) -> SolidTable:
    """The table of all solids that are not invisible."""
    rows = np.zeros((sum(len(solids.positions_world) for solids in batches), _ROW_LENGTH), np.float32)
    surfaces, start = {Surface(): 0}, 0
    for solids in batches:
        part = rows[start : start + len(solids.positions_world)]
        start += len(part)
        if not len(part):
            continue
        part[:, POSITION], part[:, HALF_SIZES] = solids.positions_world, solids.half_sizes_m
        part[:, SHAPE], part[:, COLOR] = SHAPE_CODES[solids.shape], solids.colors
        axes = part.reshape(-1, 6, 4)[:, 3:]
        axes[..., :3] = _UPRIGHT if solids.world_from_local is None else np.swapaxes(solids.world_from_local, -1, -2)
        axes[..., 3] = solids.is_lit, solids.has_edges, solids.casts_shadow
        if solids.material is None and solids.shape not in ("mesh", "plane"):
            continue  # Its surface is the first.
        surface = Surface(solids.mesh, solids.material, is_plane=solids.shape == "plane")
        part[:, KEY] = GEOMETRY_COUNT * surfaces.setdefault(surface, len(surfaces))
        if surface.is_plane:
            part[:, HALF_Z], part[:, _HAS_EDGES] = 0.0, False
            part[:, KEY] += PLANE
    table = SolidTable(rows, tuple(surfaces))
    radii_px = (
        np.maximum(rows[:, HALF_X], rows[:, HALF_Y]) * projection.focal_px / (table.distances_m(projection) + 1e-6)
    )
    limits_px = _RADII_AMONG_MANY_PX if len(rows) > MANY_SOLIDS else _RADII_PX
    round_geometries = len(SIDES) * np.minimum(rows[:, SHAPE], 2) + limits_px.searchsorted(radii_px)
    if len(surfaces) > 1:
        round_geometries[table.is_mesh()] = OWN_MESH
    rows[:, KEY] += np.where(rows[:, SHAPE] == SHAPE_CODES["box"], rows[:, _HAS_EDGES], round_geometries)
    return table.only(rows[:, ALPHA] > 1 - _OPAQUE)


def material_row(material: Material, mesh: Mesh | None = None) -> tuple[float, float, float, float]:
    """The row that material.glsl reads. MuJoCo never stretches a cube with a mesh."""
    is_uniform = material.is_uniform or (mesh is not None and material.texture.is_cube)
    return *material.repeats, float(is_uniform), float(mesh is None or mesh.has_uvs)


def covered_px(corners_world: Array, projection: Projection) -> Array:
    """Rectangles (left, top, right, bottom) that do not overlap, and together cover each row of corners."""
    # With the corners first, each least and greatest is a few passes over long rows.
    corners = projection.to_pixel(np.swapaxes(corners_world, 0, 1).reshape(-1, 3)) / _PATCH_PX
    corners = corners.reshape(corners_world.shape[1], -1, 2)
    corners = corners[:, ~np.isnan(corners[..., 0]).all(axis=0)]
    counts = np.ceil(np.divide(projection.size_px, _PATCH_PX)).astype(int)
    # A solid that reaches behind the camera could show anywhere.
    lows = np.clip(np.nan_to_num(corners.min(axis=0) - 0.1, nan=0), 0, counts).astype(int)
    highs = np.clip(np.nan_to_num(corners.max(axis=0) + 1.1, nan=counts.max()), 0, counts).astype(int)
    grid = np.zeros((counts[1], counts[0] + 2), np.int8)
    rectangles = np.column_stack([lows, highs])
    if len(rectangles) > MANY_SOLIDS:  # Small neighbours mostly have the same one.
        rectangles = rectangles[np.unique(rectangles @ (1 << 16 * np.arange(4)), return_index=True)[1]]
    for left, top, right, bottom in rectangles.tolist():
        grid[top:bottom, left + 1 : right + 1] = 1
    y, x = np.nonzero(np.diff(grid))
    return np.column_stack([x[::2], y[::2], x[1::2], y[1::2] + 1]) * _PATCH_PX
