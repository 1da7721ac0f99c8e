"""Meshes and textures in the driver's memory, kept by their digest and within a bound."""

import math
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.surfaces import Mesh, Texture
from . import meshes
from .resources import SKIN_UNIT, Pool, get_integer, gl

MOST_BYTES = 256 * 2**20
MOST_UPLOADS = 2048
_BYTES_PER_TEXEL = 6  # Four channels, and a third more for the smaller copies.


class Geometry(NamedTuple):
    """A vertex array with its triangles' indices, ready to draw."""

    vertex_array: int
    index_count: int


class _Upload(NamedTuple):
    """The GL objects of one mesh or texture. `name` is that of its vertex array or its texture."""

    pool: Pool
    name: int
    size_bytes: int


class Uploads:
    """Uploads each mesh and texture when it is first drawn, and drops those unused for longest to stay in bounds."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, _Upload] = OrderedDict()  # The one used last comes last.
        self._in_use: set[str] = set()
        self.size_bytes = 0

    def geometry(self, mesh: Mesh) -> Geometry:
        """The mesh, ready to draw."""
        if mesh.digest not in self._kept:
            pool, vertices = Pool(), meshes.vertices_of(mesh)
            geometry = upload_geometry(pool, vertices, mesh.unit.triangles)
            self._keep(mesh.digest, _Upload(pool, geometry.vertex_array, vertices.nbytes + mesh.triangles.nbytes))
        return Geometry(self._use(mesh.digest), mesh.triangles.size)

    def bind(self, texture: Texture, *, as_faces: bool = False) -> str:
        """Makes this the texture that shaders know as `skin`. Returns the define that tells them its kind.

        With `as_faces`, a cube becomes six layers.
        """
        if not texture.is_cube:
            kind, define = gl.GL_TEXTURE_2D, "FLAT_TEXTURE"
        elif as_faces:
            kind, define = gl.GL_TEXTURE_2D_ARRAY, "FACES_TEXTURE"
        else:
            kind, define = gl.GL_TEXTURE_CUBE_MAP, "CUBE_TEXTURE"
        digest = texture.digest + define
        gl.glActiveTexture(gl.GL_TEXTURE0 + SKIN_UNIT)
        if digest not in self._kept:
            self._keep(digest, _upload_texture(texture, kind))
        gl.glBindTexture(kind, self._use(digest))
        gl.glActiveTexture(gl.GL_TEXTURE0)
        return define

    def end_drawing(self) -> None:
        """Drops what is beyond the bounds. What the last drawing used stays, or each frame would upload it again."""
        while self.size_bytes > MOST_BYTES or len(self._kept) > MOST_UPLOADS:
            oldest = next(iter(self._kept))
            if oldest in self._in_use:
                break
            self._drop(oldest)
        self._in_use.clear()

    def delete(self) -> None:
        """Drops everything."""
        for digest in list(self._kept):
            self._drop(digest)

    def _keep(self, digest: str, upload: _Upload) -> None:
        self._kept[digest] = upload
        self.size_bytes += upload.size_bytes

    def _use(self, digest: str) -> int:
        """Notes that this drawing uses an upload, and returns its GL name."""
        self._kept.move_to_end(digest)
        self._in_use.add(digest)
        return self._kept[digest].name

    def _drop(self, digest: str) -> None:
        upload = self._kept.pop(digest)
        upload.pool.delete()
        self.size_bytes -= upload.size_bytes


def upload_geometry(pool: Pool, vertices: Array, indices: Array) -> Geometry:
    """Uploads vertices as `meshes` lays them out, and the indices of their triangles."""
    vertex_array = pool.make("VertexArrays")
    gl.glBindVertexArray(vertex_array)
    vertices, indices = np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(indices, np.uint32)
    for kind, values in ((gl.GL_ARRAY_BUFFER, vertices), (gl.GL_ELEMENT_ARRAY_BUFFER, indices)):
        gl.glBindBuffer(kind, pool.make("Buffers"))
        gl.glBufferData(kind, values.nbytes, values.ctypes.data, gl.GL_STATIC_DRAW)
    for location, columns in enumerate((meshes.PLACE, meshes.NORMAL, meshes.UV)):
        gl.glEnableVertexAttribArray(location)
        size, offset = columns.stop - columns.start, columns.start * vertices.itemsize
        gl.glVertexAttribPointer(location, size, gl.GL_FLOAT, False, vertices.strides[0], offset)
    return Geometry(vertex_array, indices.size)


def _upload_texture(texture: Texture, kind: int) -> _Upload:
    """Uploads a texture with its smaller copies. One that is too large for the driver is thinned out."""
    if texture.is_cube:
        faces, first_face, wrap = texture.pixels, gl.GL_TEXTURE_CUBE_MAP_POSITIVE_X, gl.GL_CLAMP_TO_EDGE
        largest_px = get_integer(gl.GL_MAX_CUBE_MAP_TEXTURE_SIZE)
    else:
        faces, first_face, wrap = texture.pixels[None], gl.GL_TEXTURE_2D, gl.GL_REPEAT
        largest_px = get_integer(gl.GL_MAX_TEXTURE_SIZE)
    stride = math.ceil(max(faces.shape[1:3]) / largest_px)
    faces = np.ascontiguousarray(faces[:, ::stride, ::stride])
    count, height, width, _ = faces.shape
    pool = Pool()
    name = pool.make("Textures")
    gl.glBindTexture(kind, name)
    gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
    layout = gl.GL_RGB, gl.GL_UNSIGNED_BYTE
    if kind == gl.GL_TEXTURE_2D_ARRAY:
        gl.glTexImage3D(kind, 0, gl.GL_RGBA8, width, height, count, 0, *layout, faces.ctypes.data)
    else:
        for index, face in enumerate(faces):
            gl.glTexImage2D(first_face + index, 0, gl.GL_RGBA8, width, height, 0, *layout, face.ctypes.data)
    gl.glGenerateMipmap(kind)
    # Blending two of the copies doubles a software renderer's work. It shows only on floors, and those are flat.
    shrinking = gl.GL_LINEAR_MIPMAP_NEAREST if texture.is_cube else gl.GL_LINEAR_MIPMAP_LINEAR
    gl.glTexParameteri(kind, gl.GL_TEXTURE_MIN_FILTER, shrinking)
    for axis in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(kind, axis, wrap)
    return _Upload(pool, name, _BYTES_PER_TEXEL * count * height * width)
