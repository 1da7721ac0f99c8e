"""The blocks of a replay: its reels, and each mesh and image once. viewer/blocks.js reads them."""

import hashlib
import io
import json
import struct
import zlib
from typing import Any

import numpy as np
from PIL import Image

from ...sim.core.columns import Array
from ...sim.core.drawing.surfaces import Mesh, Texture

# A mesh is stored in whole steps: this many from its centre to its edge, along a normal, and across a texture.
_MESH_STEPS = {"vertices": 8191, "normals": 63, "uvs": 4096}
_LARGEST_UV = 2.0**17  # With its steps and a difference of two, it fills 32 bits.
_LARGEST_FLAT_PX, _LARGEST_CUBE_PX = 1024, 512
_MOST_EXACT_COLORS = 2048  # An image with more is taken for a photograph, and stored as near as the eye can tell.
_PHOTO_QUALITY = 85
_LARGEST_WEBP_PX = 16383


class Blocks:
    """Numbers the blocks from 0, as they are added."""

    def __init__(self) -> None:
        self.contents: list[bytes] = []
        self.size_bytes = 0
        self._numbers: dict[Mesh | Texture | bytes, int] = {}

    def add(self, content: bytes) -> int:
        """Adds a block, and returns its number."""
        self.contents.append(content)
        self.size_bytes += len(content)
        return len(self.contents) - 1

    def number_of(self, surface: Mesh | Texture) -> int:
        """The number of the block that holds a mesh or a texture, which is added if it is new."""
        if surface not in self._numbers:
            self._numbers[surface] = self.add(_mesh_block(surface) if isinstance(surface, Mesh) else _strip(surface))
        return self._numbers[surface]

    def number_of_image(self, rgba: Array) -> int:
        """The number of the block that holds (height, width, 4) pixels as an image, which is added if it is new."""
        pixels = np.ascontiguousarray(rgba)
        digest = hashlib.sha256(pixels.data).digest() + repr(pixels.shape).encode()
        if digest not in self._numbers:
            self._numbers[digest] = self.add(_image_file(Image.fromarray(pixels), effort=0))
        return self._numbers[digest]


def pack(head: dict[str, Any], streams: dict[str, Array]) -> bytes:
    """A block with the length of a JSON head, the head, and streams of 32-bit integers, deflated.

    A stream is zigzag-coded, with all its lowest bytes first, so that small numbers leave long runs of zeros.
    """
    lengths = {name: len(values) for name, values in streams.items()}
    text = json.dumps(head | {"streams": lengths}, separators=(",", ":"), allow_nan=False, default=np.generic.item)
    deflater = zlib.compressobj(7)
    chunks = [deflater.compress(struct.pack("<I", len(text)) + text.encode())]
    for values in streams.values():
        signed = np.asarray(values, np.int32)
        for plane in ((signed << 1) ^ (signed >> 31)).astype("<i4").view(np.uint8).reshape(-1, 4).T:
            chunks += [deflater.flush(zlib.Z_BLOCK), deflater.compress(plane.tobytes())]  # Each gets its own codes.
    return b"".join([*chunks, deflater.flush()])


def _mesh_block(mesh: Mesh) -> bytes:
    """A mesh's unit form, with each stream as the differences between its rows."""
    unit = mesh.unit
    # With the vertices in the order of their first use, neighbours in the streams are neighbours in space.
    used, first_uses, ranks = np.unique(unit.triangles.ravel(), return_index=True, return_inverse=True)
    order = np.argsort(first_uses)
    rows = {"vertices": unit.vertices, "normals": unit.normals, "uvs": unit.uvs.clip(-_LARGEST_UV, _LARGEST_UV)}
    streams = {
        name: np.diff(np.rint(values[used[order]] * _MESH_STEPS[name]).astype(int), axis=0, prepend=0).T.ravel()
        for name, values in rows.items()
    }
    streams["indices"] = np.diff(np.argsort(order)[ranks], prepend=0)
    return pack({"steps": _MESH_STEPS, "halfSize": mesh.half_size_m.tolist()}, streams)


def _strip(texture: Texture) -> bytes:
    """A texture as an image file, shrunk if it is large. A cube's faces lie below each other, or once if all alike."""
    faces, largest_px = texture.pixels[None], _LARGEST_FLAT_PX
    if texture.is_cube:
        faces, largest_px = texture.pixels, _LARGEST_CUBE_PX
        if (faces == faces[0]).all():
            faces = faces[:1]
    size_px = min(faces.shape[2], largest_px), min(faces.shape[1], largest_px)
    shrunk = [np.asarray(Image.fromarray(face).resize(size_px, Image.Resampling.BOX)) for face in faces]
    return _image_file(Image.fromarray(np.concatenate(shrunk)), effort=3)


def _image_file(image: Image.Image, *, effort: int) -> bytes:
    """The bytes of a file that any browser opens. More `effort`, from 0 to 6, makes it smaller and takes longer."""
    file = io.BytesIO()
    if max(image.size) > _LARGEST_WEBP_PX:
        image.save(file, "PNG")
    elif image.getcolors(_MOST_EXACT_COLORS) is None:
        image.save(file, "WEBP", quality=_PHOTO_QUALITY, method=effort)
    else:
        image.save(file, "WEBP", lossless=True, quality=25, method=max(effort, 1))
    return file.getvalue()
