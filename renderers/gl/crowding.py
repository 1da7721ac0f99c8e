"""Contact shading: how much of the space around each point solids fill. It needs no GL."""

import functools
import weakref
from typing import NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from ...sim.core.drawing.surfaces import Mesh
from .solid_table import GEOMETRY_COUNT, KEY, POSITION, SolidTable

_MOST_VOXELS = 96
_VOXELS_PER_REACH, _COARSE_VOXELS_PER_REACH = 2.5, 1.6
_MESH_CELLS = 12  # Along each side of the grid that says where a mesh is solid.
_CUTS = np.array([1, 2, 3, 4, 6])  # The numbers of pieces along a side. Each divides `_MESH_CELLS`.
_MOST_PIECES = 1500
_LOOSE_FIT = 1.5  # An upright box with this many times a solid's volume no longer stands for it.
_LEAST_FILL = 0.05
_USUAL_MESH_FILL = 0.4
_FADING_REACH_PX = (7.0, 14.0)
_fills_by_mesh: weakref.WeakKeyDictionary[Mesh, dict[tuple[int, ...], Array]] = weakref.WeakKeyDictionary()


class Volume(NamedTuple):
    """Voxels (z, y, x), each with the share, in 0..255, of the space around it that solids fill."""

    voxels: Array
    low_world: Array
    size_m: Array


class _Boxes(NamedTuple):
    """Upright boxes, each partly filled."""

    centers_world: Array
    half_sizes_m: Array
    fills: Array


def crowding_volume(
    table: SolidTable, reach_m: float, region_world: tuple[Array, Array] | None = None, *, is_coarse: bool = False
) -> Volume:
    """Blurs the solids by `reach_m`. A region, as its low and high corner, keeps the voxels small in a wide scene.

    Solids count as upright boxes. A blurred box is a product of three curves, so their sum is quick.
    """
    voxels_per_reach = _COARSE_VOXELS_PER_REACH if is_coarse else _VOXELS_PER_REACH
    return _blurred(_upright_boxes(table, reach_m), reach_m, region_world, voxels_per_reach)


def crowding_among_many(
    table: SolidTable, reach_m: float, region_world: tuple[Array, Array] | None, projection: Projection
) -> Volume:
    """As `crowding_volume`, for a great many solids. The shading fades out where it would be too small to see."""
    scale = REFERENCE_HEIGHT_PX / projection.size_px[1]
    reaches_px = reach_m * projection.focal_px * scale / (table.distances_m(projection) + 1e-6)
    strengths = np.interp(reaches_px, _FADING_REACH_PX, (0.0, 1.0))
    if region_world is not None:
        positions_world, margins_m = table.rows[:, POSITION], table.reaches_m().max(axis=1, keepdims=True) + reach_m
        beyond_m = np.maximum(region_world[0] - positions_world, positions_world - region_world[1])
        strengths[(beyond_m > margins_m).any(axis=1)] = 0.0
    near, strengths = table.only(strengths > 0), strengths[strengths > 0]
    if not len(strengths):
        return crowding_volume(near, reach_m)
    # Solids are not cut into pieces here, so the upright box around a tilted one is less full.
    reaches_m = near.reaches_m()
    halves = np.sqrt(((reaches_m[:, :, None] * near.axes_world()) ** 2).sum(axis=1))
    fills = strengths * reaches_m.prod(axis=1) / np.maximum(halves.prod(axis=1), 1e-30)
    fills[near.is_mesh()] *= _USUAL_MESH_FILL
    return _blurred(_Boxes(near.rows[:, POSITION], halves, fills.astype(np.float32)), reach_m, region_world)


def _blurred(
    boxes: _Boxes, reach_m: float, region_world: tuple[Array, Array] | None, voxels_per_reach: float = _VOXELS_PER_REACH
) -> Volume:
    centers, halves, fills = boxes
    low, high = (centers - halves).min(axis=0) - reach_m, (centers + halves).max(axis=0) + reach_m
    if region_world is not None:
        low, high = np.clip(low, *region_world), np.clip(high, *region_world) + reach_m
    finest_m = reach_m / voxels_per_reach
    voxel_m = finest_m * np.ceil((high - low) / finest_m / _MOST_VOXELS)
    low = (np.floor(low / voxel_m) - 1) * voxel_m
    counts = np.ceil((high - low) / voxel_m).astype(int) + 1
    curves = []
    for axis, count in enumerate(counts):
        offsets = low[axis] + (np.arange(count) + 0.5) * voxel_m[axis] - centers[:, axis, None]
        ends = np.clip((offsets + np.multiply.outer((1, -1), halves[:, axis, None])) / reach_m, -1, 1)
        curve = np.subtract(*np.sin(ends * (np.pi / 2), dtype=np.float32)) / 2
        curve[:, [0, -1]] = 0.0  # The outer voxels are empty, and stand for all beyond.
        curves.append(curve)
    x, y, z = curves
    filled = (z[:, :, None] * y[:, None]).reshape(len(x), -1).T @ (255 * x * fills[:, None])
    return Volume(np.minimum(filled, 255, out=filled).astype(np.uint8).reshape(counts[::-1]), low, counts * voxel_m)


def _upright_boxes(table: SolidTable, reach_m: float) -> _Boxes:
    """Boxes that stand for the solids: one for each that is small or upright, and pieces of the others."""
    if not len(table.rows):
        return _Boxes(np.zeros((1, 3)), np.zeros((1, 3)), np.zeros(1, np.float32))
    corners, reaches_m, is_mesh = table.corners_world(), table.reaches_m(), table.is_mesh()
    centers, halves = corners.mean(axis=1), corners.std(axis=1)
    is_loose = halves.prod(axis=1) > _LOOSE_FIT * reaches_m.prod(axis=1)
    is_cut = is_mesh | (is_loose & (reaches_m.max(axis=1) > reach_m))
    whole = _Boxes(centers[~is_cut], halves[~is_cut], np.ones(np.count_nonzero(~is_cut), np.float32))
    if not is_cut.any():
        return whole
    # Pieces much larger than the reach would shade thin air, as over a terrain. Such a solid only takes shade.
    is_cut &= reaches_m.max(axis=1) <= 2 * _CUTS[-1] * reach_m
    pieces = _pieces(table.only(is_cut), reach_m)
    placeholder = _Boxes(centers[:1], np.zeros((1, 3)), np.zeros(1, np.float32))  # In case nothing else is left.
    return _Boxes(*map(np.concatenate, zip(whole, placeholder, pieces, strict=True)))


def _pieces(table: SolidTable, reach_m: float) -> _Boxes:
    """Each solid cut along its own axes into cells about as wide as the reach, with an upright box for each cell."""
    reaches_m, piece_m = table.reaches_m(), reach_m
    while True:
        cuts = _CUTS[_CUTS[:-1].searchsorted(2 * reaches_m / piece_m)]
        if cuts.prod(axis=1).sum() <= max(_MOST_PIECES, len(cuts)):
            break
        piece_m *= 1.5
    spans_world = reaches_m[:, :, None] * table.axes_world()
    halves = np.sqrt(((spans_world / cuts[:, :, None]) ** 2).sum(axis=1))
    # The upright box around a tilted cell is larger than the cell, so it is less full.
    shares = (reaches_m / cuts).prod(axis=1) / np.maximum(halves.prod(axis=1), 1e-30)
    meshes = [table.surfaces[key // GEOMETRY_COUNT].mesh for key in table.rows[:, KEY].astype(int).tolist()]
    cells, fills = [np.empty((0, 3))], [np.empty(0)]
    for mesh, counts in zip(meshes, map(tuple, cuts.tolist()), strict=True):
        cells.append(_cell_centers(counts))
        fills.append(np.ones(len(cells[-1])) if mesh is None else _mesh_fills(mesh, counts))
    is_kept = np.concatenate(fills) >= _LEAST_FILL
    owners = np.arange(len(cuts)).repeat(cuts.prod(axis=1))[is_kept]
    offsets_world = (np.concatenate(cells)[is_kept, None] @ spans_world[owners])[:, 0]
    kept_fills = (shares[owners] * np.concatenate(fills)[is_kept]).astype(np.float32)
    return _Boxes(table.rows[owners, POSITION] + offsets_world, halves[owners], kept_fills)


@functools.cache
def _cell_centers(counts: tuple[int, ...]) -> Array:
    """The centres of a grid with these counts along x, y and z, in a cube from -1 to 1."""
    return (2 * np.indices(counts).reshape(3, -1).T + 1) / counts - 1


def _mesh_fills(mesh: Mesh, counts: tuple[int, ...]) -> Array:
    """The share of each of `_cell_centers`' cells that a mesh fills."""
    known, finest = _fills_by_mesh.setdefault(mesh, {}), (_MESH_CELLS,) * 3
    if finest not in known:
        known[finest] = _voxelized(mesh)
    if counts not in known:
        blocks = [side for count in counts for side in (count, _MESH_CELLS // count)]
        known[counts] = known[finest].reshape(blocks).mean(axis=(1, 3, 5)).ravel()
    return known[counts]


def _voxelized(mesh: Mesh) -> Array:
    """The share of each cell (x, y, z) of the finest grid that lies inside a closed mesh.

    Going up a column, a face that looks down starts the inside, and one that looks up ends it. Points spread over each
    face carry its area to the cells that it crosses.
    """
    corners = (mesh.vertices_m[mesh.triangles] / mesh.half_size_m + 1) * (_MESH_CELLS / 2)
    edges = corners[:, 1:] - corners[:, :1]
    areas_below = (edges[:, 0, 1] * edges[:, 1, 0] - edges[:, 0, 0] * edges[:, 1, 1]) / 2
    counts = np.ceil(16 * np.abs(areas_below)).astype(int)
    faces = np.repeat(np.arange(len(counts)), counts)
    shares = np.arange(1, len(faces) + 1)[:, None] * (0.7548776662, 0.5698402910) % 1  # Evenly spread over a square.
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    points = corners[faces, 0] + np.einsum("ni,nij->nj", shares, edges[faces])
    changes = np.zeros((_MESH_CELLS,) * 3)
    cells = np.floor(points + (0, 0, 0.5)).astype(int)  # noqa: RUF005 - A face past a cell's middle counts for the next.
    is_within = cells[:, 2] < _MESH_CELLS
    weights = areas_below[faces] / counts[faces]
    np.add.at(changes, tuple(cells[is_within].clip(0, _MESH_CELLS - 1).T), weights[is_within])
    return changes.cumsum(axis=2).clip(0, 1).ravel()
