"""Flat drawings as PNG files."""

from pathlib import Path

from PIL import Image

from ....sim.core.drawing import Drawing2D
from ....sim.core.pixels import render_pixels
from ....sim.core.system.stamps import stamp

_PIXELS_PER_UNIT = 3


def write_png(drawing: Drawing2D, path: Path) -> None:
    """Draws the whole of a flat drawing into a PNG file, and marks that as Playhead's."""
    left, bottom, right, top = drawing.bounds_world
    width_px, height_px = (int(side) * _PIXELS_PER_UNIT for side in (right - left, top - bottom))
    Image.fromarray(render_pixels(drawing, width_px, height_px, samples=4)).save(path, "PNG")
    stamp(path)
