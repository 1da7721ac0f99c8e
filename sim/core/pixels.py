"""The one door from simulators to the renderer, for `render()` and image observations."""

from typing import Protocol

from .columns import Array
from .drawing import Drawing, Drawing3D


class Viewer(Protocol):
    def show(self, drawing: Drawing, duration_s: float) -> None: ...

    def close(self) -> None: ...


def render_pixels(drawing: Drawing, width_px: int, height_px: int, *, samples: int = 1) -> Array:
    """A fresh (height, width, 3) uint8 image, row 0 at the top. It needs no display."""
    from ...renderers.gl.offscreen import render_image

    return render_image(drawing, (width_px, height_px), samples=samples)


def render_depth(drawing: Drawing3D, width_px: int, height_px: int) -> Array:
    """(height, width) float32 metres along the camera's axis to the nearest opaque thing, or infinity."""
    from ...renderers.gl.offscreen import render_distances

    return render_distances(drawing, (width_px, height_px))


def open_viewer(title: str, width_px: int, height_px: int) -> Viewer:
    from ...renderers.gl import viewer

    return viewer.Viewer(title, (width_px, height_px))
