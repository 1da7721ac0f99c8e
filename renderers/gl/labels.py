"""Labels, set at the size shown and on whole pixels, so that they stay crisp."""

from collections.abc import Sequence

import numpy as np

from ...sim.core.drawing.projection import Box, Projection
from .resources import Device, Shader, gl

_ATLAS_PX = 2048
_LABEL_SHADER = Shader(("label",))


class LabelPainter:
    """Draws labels. It keeps the texts it has set in one texture, on shelves, and starts afresh when that is full."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._atlas = 0
        self._places: dict[tuple[str, int], tuple[int, int, int, int]] = {}
        self._x = self._y = self._shelf_px = 0
        self._rows: list[tuple[float, ...]] = []

    def draw(self, projection: Projection, covered: Sequence[Box]) -> None:
        """Draws the labels of the projection's drawing, clear of the `covered` boxes."""
        from ..labels import place_labels  # Image observations have no text, and need not wait for Pillow.

        if not self._atlas:
            self._atlas = self._device.pool.texture(gl.GL_NEAREST)
            size = (_ATLAS_PX, _ATLAS_PX)
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_R8, *size, 0, gl.GL_RED, gl.GL_UNSIGNED_BYTE, None)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._atlas)
        self._rows = []
        for label, text, size_px, box, (pad_x, pad_y) in place_labels(projection, covered):
            u, v, width, height = self._place(text, size_px)
            corner = box.x + pad_x, box.y + pad_y
            backdrop = label.backdrop or (*label.color[:3], 0.0)
            self._rows.append((*corner, width, height, u, v, size_px, 0, *label.color, *backdrop))
        self._flush()

    def _flush(self) -> None:
        """Draws the labels gathered so far."""
        self._device.draw(_LABEL_SHADER, np.array(self._rows, np.float32), 6 * len(self._rows))
        self._rows = []

    def _place(self, text: str, size_px: int) -> tuple[int, int, int, int]:
        """The box of a text in the atlas, where it is set on first use."""
        if place := self._places.get((text, size_px)):
            return place
        from ..text import text_mask

        mask = np.ascontiguousarray(text_mask(text, size_px)[:_ATLAS_PX, :_ATLAS_PX])
        height, width = mask.shape
        if self._x + width > _ATLAS_PX:
            self._x, self._y, self._shelf_px = 0, self._y + self._shelf_px, 0
        if self._y + height > _ATLAS_PX:
            self._flush()
            self._places.clear()
            self._x = self._y = self._shelf_px = 0
        place = self._places[text, size_px] = self._x, self._y, width, height
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, *place, gl.GL_RED, gl.GL_UNSIGNED_BYTE, mask.ctypes.data)
        self._x, self._shelf_px = self._x + width, max(self._shelf_px, height)
        return place
