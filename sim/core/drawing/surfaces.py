"""Meshes and textures: immutable values, which renderers and files tell apart by their digest."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..assets import Asset
from ..columns import Array
from ..errors import InputError

_LEAST_HALF_SIZE_M = 1e-6  # A flat mesh still needs a size to be divided by.
_CREASE_COSINE = 0.85  # A face that leans further than this from its corner's mean normal keeps a sharp edge there.


class _Stored:
    """A value whose arrays are an `Asset`. Two are equal if their arrays are."""

    asset: Asset

    @property
    def digest(self) -> str:
        """The hash of the content."""
        return self.asset.digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)


class UnitMesh(NamedTuple):
    """A mesh scaled to fit from -1 to 1 along each axis, with a normal and texture coordinates for each vertex."""

    vertices: Array  # (n, 3)
    normals: Array  # (n, 3): those of the mesh at its own size
    uvs: Array  # (n, 2): zeros if the mesh has none
    triangles: Array  # (m, 3)


class Mesh(_Stored):
    """A surface of triangles, in its own frame. Making one hashes it, so make it once and keep it.

    Args:
        vertices_m: (n, 3).
        triangles: (m, 3) indices of vertices, anticlockwise as seen from outside.
        normals: (n, 3). Without them, gentle bends are shaded smoothly and sharp ones keep their edge.
        uvs: (n, 2) places in a flat texture. Without them, it is projected along z.
    """

    def __init__(
        self,
        vertices_m: ArrayLike,
        triangles: ArrayLike,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
    ) -> None:
        arrays = {"vertices_m": _rows_of(vertices_m, "vertices", width=3)}
        vertex_count = len(arrays["vertices_m"])
        arrays["triangles"] = _checked_triangles(triangles, vertex_count)
        for name, values, width in (("normals", normals, 3), ("uvs", uvs, 2)):
            if values is None:
                continue
            arrays[name] = _rows_of(values, name, width=width)
            if len(arrays[name]) != vertex_count:
                raise InputError(
                    f"A mesh has {vertex_count} vertices and {len(arrays[name])} {name}. Give one for each vertex."
                )
        self.asset = Asset(arrays)

    @property
    def vertices_m(self) -> Array:
        """(n, 3), read-only."""
        return self.asset["vertices_m"]

    @property
    def triangles(self) -> Array:
        """(m, 3) indices of vertices, read-only."""
        return self.asset["triangles"]

    @property
    def has_uvs(self) -> bool:
        """Whether the mesh says where each vertex lies in a flat texture."""
        return "uvs" in self.asset.arrays

    @functools.cached_property
    def half_size_m(self) -> Array:
        """How far the mesh reaches from its origin along each axis. As `half_sizes_m`, it keeps the mesh's size."""
        return np.maximum(np.abs(self.vertices_m).max(axis=0), _LEAST_HALF_SIZE_M)

    @functools.cached_property
    def unit(self) -> UnitMesh:
        """The mesh as renderers draw it."""
        arrays = self.asset.arrays
        vertices = self.vertices_m / self.half_size_m
        uvs = arrays["uvs"] if self.has_uvs else np.zeros((len(vertices), 2), np.float32)
        if "normals" in arrays:
            return UnitMesh(vertices, _unit_length(arrays["normals"]), uvs, self.triangles)
        sources, normals, triangles = _creased(self.vertices_m, self.triangles)
        return UnitMesh(vertices[sources], normals, uvs[sources], triangles)


class Texture(_Stored):
    """A picture to lay on solids, or around the scene as its sky. Making one hashes it, so make it once and keep it.

    Args:
        pixels: sRGB bytes. A flat texture is (height, width, 3), with row 0 at v = 0. A cube is (6, side, side, 3),
            with the faces +x, -x, +y, -y, +z and -z as OpenGL lays them out.
    """

    def __init__(self, pixels: ArrayLike) -> None:
        array = np.asarray(pixels)
        is_flat = array.ndim == 3
        is_cube = array.ndim == 4 and len(array) == 6 and array.shape[1] == array.shape[2]
        if array.dtype != np.uint8 or not (is_flat or is_cube) or array.shape[-1] != 3 or not array.size:
            raise InputError(
                f"A texture has {array.dtype} pixels of shape {array.shape}. "
                "Give uint8 of shape (height, width, 3), or (6, side, side, 3) for a cube."
            )
        self.asset = Asset({"pixels": array})

    @property
    def pixels(self) -> Array:
        """The bytes as they were given, read-only."""
        return self.asset["pixels"]

    @property
    def is_cube(self) -> bool:
        """Whether it has six faces, and is looked up by direction."""
        return self.pixels.ndim == 4

    @functools.cached_property
    def mean_color(self) -> Array:
        """The red, green and blue, in 0..1, that it has from far away."""
        return self.pixels.reshape(-1, 3).mean(axis=0) / 255


@dataclass(frozen=True)
class Material:
    """A texture and how it lies on a solid, as in MuJoCo. It multiplies the solid's colour.

    A cube is projected outwards from the solid's centre. A flat texture is wrapped around a round
    solid, and covers each face of a box. On a mesh it follows the `uvs`, or without any is projected along local z.

    Attributes:
        repeats: How often a flat texture is repeated, along its u and v.
        is_uniform: The texture is not stretched with the solid: `repeats` are times its half sizes in x and y.
    """

    texture: Texture
    repeats: tuple[float, float] = (1.0, 1.0)
    is_uniform: bool = False


def _rows_of(values: ArrayLike, name: str, *, width: int) -> Array:
    """A mesh's `name` as finite float32 rows of this width. Anything else is an `InputError`."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or array.ndim != 2 or array.shape[1] != width or not len(array):
        raise InputError(f"A mesh's {name} are {array.dtype} of shape {array.shape}. Give rows of {width} numbers.")
    if not np.isfinite(array).all():
        raise InputError(f"A mesh's {name} hold NaN or infinity. Give finite numbers.")
    return array.astype(np.float32)


def _checked_triangles(triangles: ArrayLike, vertex_count: int) -> Array:
    """The triangles as uint32. An index that names no vertex is an `InputError`: a driver might crash on it."""
    array = np.asarray(triangles)
    if array.dtype.kind not in "iu" or array.ndim != 2 or array.shape[1] != 3 or not len(array):
        raise InputError(f"A mesh's triangles are {array.dtype} of shape {array.shape}. Give rows of 3 whole numbers.")
    if array.min() < 0 or array.max() >= vertex_count:
        raise InputError(
            f"A mesh's triangles name the vertices {array.min()} to {array.max()}, and it has {vertex_count}. "
            "Count them from 0."
        )
    return array.astype(np.uint32)


def _unit_length(vectors: Array) -> Array:
    """The rows scaled to length 1. A row of zeros becomes +z."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.maximum(lengths, 1e-30), (0.0, 0.0, 1.0)).astype(np.float32)


def _creased(vertices: Array, triangles: Array) -> tuple[Array, Array, Array]:
    """Works out normals, and splits the vertices on sharp edges.

    Returns the old vertex that each new one copies, the new ones' normals, and the triangles in new indices.
    """
    first, second, third = vertices[triangles.T].astype(float)
    weighted_by_area = np.cross(second - first, third - first)
    corners = triangles.ravel().astype(np.int64)
    sums = np.zeros(vertices.shape)
    np.add.at(sums, corners, weighted_by_area.repeat(3, axis=0))
    smooth, of_faces = _unit_length(sums)[corners], _unit_length(weighted_by_area).repeat(3, axis=0)
    is_sharp = (smooth * of_faces).sum(axis=1) < _CREASE_COSINE
    normals = np.where(is_sharp[:, None], of_faces, smooth)
    # Corners share a new vertex if they share the old one, and their normals agree to a byte each.
    normal_codes = np.rint(normals * 127 + 127).astype(np.int64) @ (1, 1 << 8, 1 << 16)
    _, kept, new_indices = np.unique(corners << 24 | normal_codes, return_index=True, return_inverse=True)
    return corners[kept], normals[kept], new_indices.reshape(-1, 3).astype(np.uint32)
