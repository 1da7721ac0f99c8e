"""Flat drawings as PNG files."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...sim.core.drawing import Drawing2D

_PIXELS_PER_UNIT = 3


def write_png(drawing: "Drawing2D", path: Path) -> None:
    from PIL import Image

    from ...sim.core.pixels import render_pixels
    from ...sim.core.system.stamps import stamp

    left, bottom, right, top = drawing.bounds_world
    size_px = (int(side) * _PIXELS_PER_UNIT for side in (right - left, top - bottom))
    Image.fromarray(render_pixels(drawing, *size_px, samples=4)).save(path, "PNG")
    stamp(path)
