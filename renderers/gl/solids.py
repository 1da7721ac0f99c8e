"""Solids, and the debug look's floor with the shadows on it."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Color, Floor, Solids
from ...sim.core.drawing.projection import Projection
from . import meshes
from .resources import Device, gl

# A solid's row, as solid.glsl and shadow.glsl read it. Each axis is followed by a flag.
_POSITION, _SHAPE, _HALF_SIZES, _MESH, _COLOR, _ALPHA = slice(0, 3), 3, slice(4, 7), 7, slice(8, 12), 11
_IS_LIT, _HAS_EDGES, _CASTS_SHADOW, _ROW = 15, 19, 23, 24
_SHAPES = {"box": 0, "cylinder": 1, "sphere": 2, "capsule": 3}
_UPRIGHT = np.eye(3, dtype=np.float32)

# A round solid gets more sides as it grows on screen, so that its outline is never half a pixel off.
_SIDES = (8, 12, 20, 32, 64)
_RADII_PX = np.array([3.0, 9.0, 28.0, 80.0])
_OPAQUE = 0.998
_PATCH_PX = 8
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)), np.float32)

Shader = tuple[str, str]  # A program's name and its defines.
PLAIN_SHADER = "solid", "PLAIN"


class SolidPainter:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._meshes: dict[int, tuple[int, int]] = {}

    def draw_opaque(self, rows: Array, projection: Projection, shader: Shader) -> None:
        rows = rows[rows[:, _ALPHA] >= _OPAQUE]
        rows[:, _ALPHA] = 1.0
        # Front to back within a mesh, so that hidden pixels are never shaded.
        self._draw(rows[np.lexsort((_distances(rows, projection), rows[:, _MESH]))], shader)

    def draw_translucent(self, rows: Array, projection: Projection, shader: Shader) -> None:
        rows = rows[rows[:, _ALPHA] < _OPAQUE]
        if not len(rows):
            return
        # Markings on the floor lie under everything else, wherever their centres are.
        is_standing = rows[:, 2] + rows[:, 6] > 0.25 * rows[:, 4]
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(-0.5, -4.0)  # A ghost wins against a face that it shares with a solid.
        self._draw(rows[np.lexsort((-_distances(rows, projection), is_standing))], (shader[0], f"{shader[1]},GLASS"))
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)

    def draw_floor(self, floor: Floor, background: Color, rows: Array) -> None:
        casters = casters_of(rows)
        square = (*floor.center_world, floor.half_size_m, floor.square_m)
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1.0, 4.0)
        self._device.draw("floor", np.array([square, *floor.colors, background], np.float32), 6)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        if not len(casters):
            return
        # Shadows that overlap must not darken twice. So the first pass keeps the least light in the alpha channel;
        # the second multiplies the colour by it and sets it back to 1.
        casters[:, _COLOR] = square
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendEquation(gl.GL_MIN)
        self._device.draw("shadow", casters, 6 * len(casters), "MEASURE")
        gl.glBlendEquation(gl.GL_FUNC_ADD)
        gl.glBlendFuncSeparate(gl.GL_ZERO, gl.GL_DST_ALPHA, gl.GL_ONE, gl.GL_ZERO)
        self._device.draw("shadow", casters, 6 * len(casters))
        gl.glDisable(gl.GL_BLEND)
        gl.glEnable(gl.GL_DEPTH_TEST)

    def _draw(self, rows: Array, shader: Shader) -> None:
        """One call for each stretch of rows that share a mesh."""
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glCullFace(gl.GL_FRONT)  # Clip y points down, which mirrors the winding.
        start, (name, defines) = 0, shader
        for key, stretch in itertools.groupby(rows[:, _MESH].astype(int).tolist()):
            count = len(list(stretch))
            vertex_array, index_count = self._meshes.get(key) or self._make_mesh(key)
            self._device.load(name, rows[start : start + count], f"{defines},EDGES" if key == 1 else defines)
            gl.glBindVertexArray(vertex_array)
            gl.glDrawElementsInstanced(gl.GL_TRIANGLES, index_count, gl.GL_UNSIGNED_SHORT, None, count)
            start += count
        gl.glDisable(gl.GL_CULL_FACE)

    def _make_mesh(self, key: int) -> tuple[int, int]:
        family, level = divmod(key, len(_SIDES))
        vertices, indices = (meshes.cylinder, meshes.ball)[family - 1](_SIDES[level]) if family else meshes.box()
        vertex_array = self._device.pool.make("VertexArrays")
        gl.glBindVertexArray(vertex_array)
        for kind, values in ((gl.GL_ARRAY_BUFFER, vertices), (gl.GL_ELEMENT_ARRAY_BUFFER, indices)):
            gl.glBindBuffer(kind, self._device.pool.make("Buffers"))
            gl.glBufferData(kind, values.nbytes, values.ctypes.data, gl.GL_STATIC_DRAW)
        for location, size, offset in ((0, 4, 0), (1, 3, 16)):
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, size, gl.GL_FLOAT, False, vertices.strides[0], offset)
        self._meshes[key] = vertex_array, len(indices)
        return self._meshes[key]


def solid_rows(batches: Sequence[Solids], projection: Projection) -> Array:
    """A row for each solid that is not invisible."""
    rows = np.empty((sum(len(solids.positions_world) for solids in batches), _ROW), np.float32)
    start = 0
    for solids in batches:
        part = rows[start : start + len(solids.positions_world)]
        start += len(part)
        if not len(part):
            continue
        part[:, _POSITION], part[:, _HALF_SIZES] = solids.positions_world, solids.half_sizes_m
        part[:, _SHAPE], part[:, _COLOR] = _SHAPES[solids.shape], solids.colors
        axes = part.reshape(-1, 6, 4)[:, 3:]
        axes[..., :3] = _UPRIGHT if solids.world_from_local is None else np.swapaxes(solids.world_from_local, -1, -2)
        axes[..., 3] = solids.is_lit, solids.has_edges, solids.casts_shadow
    radii_px = np.maximum(rows[:, 4], rows[:, 5]) * projection.focal_px / (_distances(rows, projection) + 1e-6)
    round_meshes = len(_SIDES) * np.minimum(rows[:, _SHAPE], 2) + _RADII_PX.searchsorted(radii_px)
    rows[:, _MESH] = np.where(rows[:, _SHAPE] > 0, round_meshes, rows[:, _HAS_EDGES])
    return rows[rows[:, _ALPHA] > 1 - _OPAQUE]


def casters_of(rows: Array) -> Array:
    return rows[(rows[:, _ALPHA] >= _OPAQUE) & (rows[:, _CASTS_SHADOW] > 0)]


def corners_world_of(rows: Array) -> Array:
    """(n, 8, 3): a box around each solid."""
    half_sizes = rows[:, _HALF_SIZES].copy()
    half_sizes[:, 2] += (rows[:, _SHAPE] == _SHAPES["capsule"]) * half_sizes[:, 0]
    return rows[:, None, _POSITION] + (_CORNERS * half_sizes[:, None]) @ rows.reshape(-1, 6, 4)[:, 3:, :3]


def covered_px(corners_world: Array, projection: Projection) -> Array:
    """Rectangles (left, top, right, bottom) that do not overlap, and together cover each row of corners."""
    corners = projection.to_pixel(corners_world) / _PATCH_PX
    corners = corners[~np.isnan(corners).all(axis=(1, 2))]
    counts = np.ceil(np.divide(projection.size_px, _PATCH_PX)).astype(int)
    # A solid that reaches behind the camera could show anywhere.
    lows = np.clip(np.nan_to_num(corners.min(axis=1) - 0.1, nan=0), 0, counts).astype(int)
    highs = np.clip(np.nan_to_num(corners.max(axis=1) + 1.1, nan=counts.max()), 0, counts).astype(int)
    grid = np.zeros((counts[1], counts[0] + 2), np.int8)
    for left, top, right, bottom in np.column_stack([lows, highs]).tolist():
        grid[top:bottom, left + 1 : right + 1] = 1
    y, x = np.nonzero(np.diff(grid))
    return np.column_stack([x[::2], y[::2], x[1::2], y[1::2] + 1]) * _PATCH_PX


def _distances(rows: Array, projection: Projection) -> Array:
    offsets = rows[:, _POSITION] - projection.eye_world
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
