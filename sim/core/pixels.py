"""The one door from simulators to the renderer, for `render()` and image observations."""

from typing import Protocol

from .columns import Array
from .drawing import Drawing, Drawing3D


class PlainWindow(Protocol):
    """A plain window, for an environment's `human` render mode."""

    def show(self, drawing: Drawing, duration_s: float) -> None:
        """Shows a drawing, once the one before has had its time."""
        ...

    def close(self) -> None:
        """Closes the window."""
        ...


def render_pixels(drawing: Drawing, width_px: int, height_px: int, *, samples: int = 1) -> Array:
    """Renders a drawing as a fresh (height, width, 3) uint8 image, row 0 at the top. It needs no display."""
    from ...renderers.gl.offscreen import render_image

    return render_image(drawing, (width_px, height_px), samples=samples)


def render_depth(drawing: Drawing3D, width_px: int, height_px: int) -> Array:
    """Renders (height, width) float32 metres along the camera's axis to the nearest opaque thing, or infinity."""
    from ...renderers.gl.offscreen import render_distances

    return render_distances(drawing, (width_px, height_px))


def open_viewer(title: str, width_px: int, height_px: int) -> PlainWindow:
    """Opens a window of this size that shows drawings."""
    from ...renderers.gl import viewer

    return viewer.GlWindow(title, (width_px, height_px))
