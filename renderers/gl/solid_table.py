"""The solids of a drawing as one table, whose rows the shaders read. It needs no GL."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing3D, Solids, SolidShape
from ...sim.core.drawing.projection import Projection
from ...sim.core.drawing.surfaces import Material, Mesh
from .meshes import simplified

# A row, as place.glsl and shadow.glsl read it. Its second half is the three axes, each followed by a flag.
POSITION, HEIGHT, SHAPE = slice(0, 3), 2, 3
HALF_SIZES, HALF_X, HALF_Y, HALF_Z, KEY = slice(4, 7), 4, 5, 6, 7
COLOR, ALPHA = slice(8, 12), 11
_HAS_EDGES, _CASTS_SHADOW, _ROW_LENGTH = 19, 23, 24

# What the shaders know each shape by. To them a plane is a box with no height.
SHAPE_CODES: dict[SolidShape, int] = {"box": 0, "plane": 0, "cylinder": 1, "sphere": 2, "capsule": 3, "mesh": 4}

# A row's KEY is its geometry + GEOMETRY_COUNT * the index of its surface. Rows with one key are drawn in one call.
BOX, EDGED_BOX, PLANE, OWN_MESH, FIRST_CYLINDER, FIRST_BALL, FIRST_DISC, GEOMETRY_COUNT = 0, 1, 2, 3, 6, 12, 18, 24
# A round solid gets more sides as it grows on screen, so that its outline is never half a pixel off.
SIDES = (6, 8, 12, 20, 32, 64)
_RADII_PX = np.array([-1.0, 3.0, 9.0, 28.0, 80.0])
# Among this many solids, as in a field of robots, triangles are what a picture costs. They get fewer.
MANY_SOLIDS = 300
_RADII_AMONG_MANY_PX = np.array([2.0, 6.0, 14.0, 36.0, 90.0])
_FLAT_PX = 0.5  # Among many, a cylinder that is lower than this is only its two ends.
_RADII_BESIDE_MESHES_PX = np.array([-1.0, 4.0, 14.0, 50.0, 130.0])
_MESH_CELL_PX = 4.24  # The vertices within a cell of at most this size may become one.

_OPAQUE = 0.998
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

    def is_block(self) -> Array:
        """Whether each solid is an opaque box, which hides all within its outline."""
        is_box = (self.rows[:, SHAPE] == SHAPE_CODES["box"]) & (self.rows[:, HALF_SIZES] > 0).all(axis=1)
        return is_box & (self.rows[:, ALPHA] >= _OPAQUE)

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


def solid_table(batches: Sequence[Solids], projection: Projection, *, may_simplify: bool = False) -> SolidTable:
    """The table of all solids that are not invisible.

    With `may_simplify`, a scene with meshes or many solids gets fewer triangles, and loses detail of a pixel or two.
    """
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
    px_per_m = projection.focal_px / (table.distances_m(projection) + 1e-6)
    radii_px = np.maximum(rows[:, HALF_X], rows[:, HALF_Y]) * px_per_m
    limits_px = _RADII_AMONG_MANY_PX if len(rows) > MANY_SOLIDS else _RADII_PX
    if may_simplify and table.is_mesh().any():
        table, limits_px = _simplified(table, projection), np.maximum(limits_px, _RADII_BESIDE_MESHES_PX)
    round_geometries = len(SIDES) * np.minimum(rows[:, SHAPE], 2) + limits_px.searchsorted(radii_px)
    if len(rows) > MANY_SOLIDS and may_simplify:
        is_plain_cylinder = (rows[:, SHAPE] == SHAPE_CODES["cylinder"]) & (rows[:, KEY] == 0)
        round_geometries[is_plain_cylinder & (2 * rows[:, HALF_Z] * px_per_m < _FLAT_PX)] += FIRST_DISC - FIRST_CYLINDER
    if len(surfaces) > 1:
        round_geometries[table.is_mesh()] = OWN_MESH
    rows[:, KEY] += np.where(rows[:, SHAPE] == SHAPE_CODES["box"], rows[:, _HAS_EDGES], round_geometries)
    return table.only(rows[:, ALPHA] > 1 - _OPAQUE)


def _simplified(table: SolidTable, projection: Projection) -> SolidTable:
    """The table with each mesh as coarse as the largest picture of it allows. One with a texture of its own is kept."""
    rows, indices = table.rows, table.rows[:, KEY].astype(int) // GEOMETRY_COUNT
    depths_m = (rows[:, POSITION] - projection.eye_world) @ projection.view_from_world[2]
    nearest_m = np.maximum(depths_m - np.linalg.norm(rows[:, HALF_SIZES], axis=1), 1e-9)
    is_orthographic = isinstance(projection.drawing, Drawing3D) and projection.drawing.camera.is_orthographic
    px_m = projection.world_per_px if is_orthographic else nearest_m / projection.focal_px
    half_sizes_px = np.zeros((len(table.surfaces), 3))
    np.maximum.at(half_sizes_px, indices, rows[:, HALF_SIZES] / np.reshape(px_m, (-1, 1)))
    surfaces = list(table.surfaces)
    for index, (mesh, material, _) in enumerate(table.surfaces):
        if mesh is not None and not (material and mesh.has_uvs):
            px_per_m = max((half_sizes_px[index] / mesh.half_size_m).max(), 1e-9)
            surfaces[index] = Surface(simplified(mesh, _MESH_CELL_PX / px_per_m), material)
    return SolidTable(rows, tuple(surfaces))


def material_row(material: Material, mesh: Mesh | None = None) -> tuple[float, float, float, float]:
    """The row that material.glsl reads. MuJoCo never stretches a cube with a mesh."""
    is_uniform = material.is_uniform or (mesh is not None and material.texture.is_cube)
    return *material.repeats, float(is_uniform), float(mesh is None or mesh.has_uvs)
