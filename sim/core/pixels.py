"""The one door from simulators to the renderer, for `render()` and image observations."""

from .columns import Array
from .drawing import Drawing


def render_pixels(drawing: Drawing, width_px: int, height_px: int, *, samples: int = 1) -> Array:
    """A fresh (height, width, 3) uint8 image, row 0 at the top. It needs no display."""
    from ...renderers.gl.offscreen import render_image

    return render_image(drawing, (width_px, height_px), samples=samples)
