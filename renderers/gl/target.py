"""A picture that the renderer draws into."""

import contextlib
import ctypes
from collections.abc import Iterator

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.errors import InputError, MissingError
from .cells import Cover, rectangles_px
from .resources import Device, Pool, Shader, get_integer, gl

_PATCH_SHADER = Shader(("patch",))
_WORTH_CLEARING = 0.12  # Copying this share of the picture takes as long as clearing all of its depths.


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
        self._depths, self._sample_colors = self._pool.texture(gl.GL_NEAREST), self._pool.make("Textures")
        self._sample_depths = self._pool.make("Renderbuffers")
        self._allocated_samples = 0
        self._largest_px = min(get_integer(gl.GL_MAX_TEXTURE_SIZE), get_integer(gl.GL_MAX_RENDERBUFFER_SIZE))
        self._most_samples = min(get_integer(gl.GL_MAX_SAMPLES), get_integer(gl.GL_MAX_COLOR_TEXTURE_SAMPLES))
        self.size_px = (0, 0)
        self.samples = samples
        try:
            self.resize(width_px, height_px)
        except Exception:
            self.delete()
            raise

    def resize(self, width_px: int, height_px: int, samples: int | None = None) -> None:
        """Sets the size, and the samples if given. It costs nothing if nothing changes. `texture_id` stays the same."""
        self.samples = self.samples if samples is None else samples
        size_px = max(int(width_px), 1), max(int(height_px), 1)
        if size_px == self.size_px:
            return
        if max(size_px) > self._largest_px:
            raise InputError(f"This GL driver draws at most {self._largest_px} pixels a side. Choose a smaller size.")
        self.size_px, self._allocated_samples = size_px, 0
        before = get_integer(gl.GL_DRAW_FRAMEBUFFER_BINDING)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._plain)
        for texture, attachment, storage, layout, kind in (
            (self._depths, gl.GL_DEPTH_ATTACHMENT, gl.GL_DEPTH_COMPONENT24, gl.GL_DEPTH_COMPONENT, gl.GL_UNSIGNED_INT),
            (self.texture_id, gl.GL_COLOR_ATTACHMENT0, gl.GL_RGBA8, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE),
        ):
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, storage, *size_px, 0, layout, kind, None)
            gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, attachment, gl.GL_TEXTURE_2D, texture, 0)
        try:
            _check_complete()
        finally:
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, before)

    @property
    def is_multisampled(self) -> bool:
        """Whether the edges of solids are to be smoothed, and the driver can."""
        return min(self.samples, self._most_samples) > 1

    def bind(self) -> None:
        """Makes this the picture that GL draws into."""
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._plain)
        gl.glViewport(0, 0, *self.size_px)

    @contextlib.contextmanager
    def multisampling(self, device: Device, cells: Array, cover: Cover | None = None) -> Iterator[None]:
        """Smooths what is drawn inside it, in these cells only: a software renderer pays for each pixel.

        With a `cover`, what is drawn must be its sights, since the picture is not copied where their blocks will be.
        Nor are its depths: it is all taken to lie behind them.
        """
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._multisampled)
        samples = self._allocate_samples()
        patches_px = copied_px = rectangles_px(cells)
        gl.glDepthMask(True)
        if cover and (~cover.open_cells & ~cover.first_cells).mean() > _WORTH_CLEARING:
            copied_px = rectangles_px(cells & cover.open_cells)
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        elif cover and cover.first_cells.any():
            copied_px = rectangles_px(cells & ~cover.first_cells)
        gl.glActiveTexture(gl.GL_TEXTURE2)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._depths)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.texture_id)
        gl.glDisable(gl.GL_BLEND)
        gl.glDepthFunc(gl.GL_ALWAYS)
        copying = _PATCH_SHADER.defining("COPY")
        device.draw(copying.defining("FAR") if cover else copying, copied_px, 6 * len(copied_px))
        gl.glDepthFunc(gl.GL_LEQUAL)
        yield
        gl.glDisable(gl.GL_DEPTH_TEST)
        self._average_samples(device, _PATCH_SHADER.defining(f"SAMPLES {samples}"), patches_px)

    @contextlib.contextmanager
    def multisampling_layer(self, device: Device) -> Iterator[None]:
        """Replaces the picture with what is drawn inside it, smoothed, on a transparent ground.

        Its colours are then times their alpha, and its depth is 0 where it is opaque and 1 elsewhere.
        """
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._multisampled)
        samples = self._allocate_samples()
        gl.glClearColor(0.0, 0.0, 0.0, 0.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        yield
        gl.glDepthMask(True)
        gl.glDepthFunc(gl.GL_ALWAYS)
        shader = _PATCH_SHADER.defining(f"SAMPLES {samples}").defining("LAYER")
        self._average_samples(device, shader, np.array([(0, 0, *self.size_px)]))
        gl.glDepthFunc(gl.GL_LEQUAL)

    def _average_samples(self, device: Device, shader: Shader, patches_px: Array) -> None:
        """Writes the mean of each pixel's samples, in these rectangles, to the plain picture."""
        self.bind()
        gl.glDisable(gl.GL_BLEND)
        gl.glBindTexture(gl.GL_TEXTURE_2D_MULTISAMPLE, self._sample_colors)
        device.draw(shader, patches_px, 6 * len(patches_px))

    def read(self, channels: int = 3) -> Array:
        """A fresh (height, width, 3 or 4) uint8 image, top row first."""
        return read_pixels(self._plain, self.size_px, channels)

    def read_depths(self) -> Array:
        """The depth buffer, (height, width) from 0 to 1, top row first."""
        depths = np.empty(self.size_px[::-1], np.uint32)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._depths)
        gl.glGetTexImage(gl.GL_TEXTURE_2D, 0, gl.GL_DEPTH_COMPONENT, gl.GL_UNSIGNED_INT, depths.ctypes.data)
        return depths / np.iinfo(np.uint32).max

    def write(self, picture: Array) -> None:
        """Takes the size and the pixels of a (height, width, 4) uint8 image."""
        self.resize(picture.shape[1], picture.shape[0])
        pixels = np.ascontiguousarray(picture)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.texture_id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, 0, 0, *self.size_px, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def copy_from(self, other: "Target") -> None:
        """Takes the colours of a picture of the same size, and becomes the one that GL draws into."""
        self.bind()
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, other._plain)
        gl.glBlitFramebuffer(0, 0, *self.size_px, 0, 0, *self.size_px, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        self.bind()

    def copy_to_window(self, left_px: int, top_px: int, size_px: tuple[int, int] | None = None) -> None:
        """Copies the picture onto the bound framebuffer, whose y points up. With a size, it is stretched."""
        width, height = size_px or self.size_px
        smoothing = gl.GL_NEAREST if (width, height) == self.size_px else gl.GL_LINEAR
        before = get_integer(gl.GL_READ_FRAMEBUFFER_BINDING)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._plain)
        place = left_px, top_px, left_px + width, top_px - height
        gl.glBlitFramebuffer(0, 0, *self.size_px, *place, gl.GL_COLOR_BUFFER_BIT, smoothing)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, before)

    def delete(self) -> None:
        """Frees its GL objects."""
        self._pool.delete()

    def _allocate_samples(self) -> int:
        """Makes room for the samples. Returns how many the driver gave, which can be more than was asked for."""
        samples, kind, given = min(self.samples, self._most_samples), gl.GL_TEXTURE_2D_MULTISAMPLE, ctypes.c_int()
        gl.glBindTexture(kind, self._sample_colors)
        if samples != self._allocated_samples:
            gl.glTexImage2DMultisample(kind, samples, gl.GL_RGBA8, *self.size_px, True)
            gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, kind, self._sample_colors, 0)
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self._sample_depths)
            gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, samples, gl.GL_DEPTH_COMPONENT24, *self.size_px)
            gl.glFramebufferRenderbuffer(
                gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, gl.GL_RENDERBUFFER, self._sample_depths
            )
            _check_complete()
            self._allocated_samples = samples
        gl.glGetTexLevelParameteriv(kind, 0, gl.GL_TEXTURE_SAMPLES, given)
        gl.glBindTexture(kind, 0)
        return given.value


def start_drawing() -> None:
    """Has the driver begin on all that was drawn so far. Software GL would wait for the next picture to be drawn on."""
    gl.glFlush()


def _check_complete() -> None:
    """Raises a `MissingError` if the driver could not make the bound framebuffer."""
    if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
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
