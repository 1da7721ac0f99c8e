"""A picture that the renderer draws into."""

import numpy as np

from ..sim.core.columns import Array
from ..sim.core.errors import InputError, MissingError
from .resources import Pool, get_integer, gl


class Target:
    """An offscreen framebuffer in the current context.

    `samples` smooths the edges of 3D solids; everything else is smooth anyway. Changing it costs nothing.

    Attributes:
        texture_id: The finished picture. Row 0 is the top, so ImGui's default texture coordinates show it upright.
    """

    def __init__(self, width_px: int, height_px: int, samples: int = 1) -> None:
        self._pool = Pool()
        self.texture_id = self._pool.texture(gl.GL_LINEAR)
        self._plain, self._multisampled = self._pool.make("Framebuffers"), self._pool.make("Framebuffers")
        self._depth, self._sample_colors, self._sample_depth = (self._pool.make("Renderbuffers") for _ in range(3))
        self._allocated_samples = 0
        self._largest_px = min(get_integer(gl.GL_MAX_TEXTURE_SIZE), get_integer(gl.GL_MAX_RENDERBUFFER_SIZE))
        self._most_samples = get_integer(gl.GL_MAX_SAMPLES)
        self.size_px = (0, 0)
        self.samples = samples
        try:
            self.resize(width_px, height_px)
        except Exception:
            self.delete()
            raise

    def resize(self, width_px: int, height_px: int, samples: int | None = None) -> None:
        """Does nothing if nothing changes. `texture_id` stays the same."""
        self.samples = self.samples if samples is None else samples
        size_px = max(int(width_px), 1), max(int(height_px), 1)
        if size_px == self.size_px:
            return
        if max(size_px) > self._largest_px:
            raise InputError(f"This GL driver draws at most {self._largest_px} pixels a side. Choose a smaller size.")
        self.size_px, self._allocated_samples = size_px, 0
        before = get_integer(gl.GL_DRAW_FRAMEBUFFER_BINDING)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.texture_id)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size_px, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._plain)
        gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, self.texture_id, 0)
        self._attach(self._depth, gl.GL_DEPTH_ATTACHMENT, gl.GL_DEPTH_COMPONENT24, 0)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, before)

    def bind(self, *, multisampled: bool) -> None:
        samples = min(self.samples, self._most_samples) if multisampled else 1
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._multisampled if samples > 1 else self._plain)
        if samples > 1 and samples != self._allocated_samples:
            self._attach(self._sample_colors, gl.GL_COLOR_ATTACHMENT0, gl.GL_RGBA8, samples)
            self._attach(self._sample_depth, gl.GL_DEPTH_ATTACHMENT, gl.GL_DEPTH_COMPONENT24, samples)
            self._allocated_samples = samples
        gl.glViewport(0, 0, *self.size_px)

    def resolve(self) -> None:
        """Averages the samples just drawn into the texture, and leaves that bound."""
        if min(self.samples, self._most_samples) > 1:
            box = (0, 0, *self.size_px)
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._plain)
            gl.glBlitFramebuffer(*box, *box, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._plain)

    def read(self, channels: int = 3) -> Array:
        """A fresh (height, width, 3 or 4) uint8 image, top row first."""
        return read_pixels(self._plain, self.size_px, channels)

    def delete(self) -> None:
        self._pool.delete()

    def _attach(self, buffer: int, attachment: int, storage: int, samples: int) -> None:
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer)
        gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, samples, storage, *self.size_px)
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, buffer)
        is_last = attachment == gl.GL_DEPTH_ATTACHMENT
        if is_last and gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
            raise MissingError("The GL driver has no room for a picture this large. Choose a smaller size.")


def read_pixels(framebuffer: int, size_px: tuple[int, int], channels: int) -> Array:
    """A framebuffer's rows in GL's order. A window's is number 0, and has its bottom row first."""
    pixels = np.empty((size_px[1], size_px[0], channels), np.uint8)
    before = get_integer(gl.GL_READ_FRAMEBUFFER_BINDING)
    gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, framebuffer)
    gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 1)
    layout = gl.GL_RGBA if channels == 4 else gl.GL_RGB
    gl.glReadPixels(0, 0, *size_px, layout, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, before)
    return pixels
