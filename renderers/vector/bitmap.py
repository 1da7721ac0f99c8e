"""The solids of a 3D drawing as pixels, for those that polygons cannot show."""

import dataclasses

import numpy as np
from PIL import Image

from ...sim.core.drawing import Color, Drawing3D, Orbit
from ...sim.core.drawing.kinds import sorted_3d
from ..gl.offscreen import render_image, straight_alpha

_LEAST_PX_PER_IN = 288
_LARGEST_SIDE_PX = 4096


def needs_bitmap(drawing: Drawing3D) -> bool:
    """Whether the drawing shows a mesh, a plane or a texture."""
    items = sorted_3d(drawing.items)
    if any(solids.shape in ("mesh", "plane") or solids.material is not None for solids in items.solids):
        return True
    has_textured_ground = drawing.sky is not None or any(floor.material is not None for floor in items.floors)
    return drawing.look == "debug" and has_textured_ground


def bitmap_of(drawing: Drawing3D, size_px: tuple[int, int], orbit: Orbit, page_px_per_in: int) -> Image.Image:
    """The drawing at a density for print, without its labels and the lines on top, which can stay vectors."""
    items = sorted_3d(drawing.items)
    hidden_by_depth = (*items.floors, *items.solids, *items.lines)
    density = min(max(_LEAST_PX_PER_IN / page_px_per_in, 1.0), _LARGEST_SIDE_PX / max(size_px))
    width_px, height_px = (round(density * side) for side in size_px)

    def over(background: Color) -> np.ndarray:
        shown = dataclasses.replace(drawing, items=hidden_by_depth, background=background, is_fine=True)
        return render_image(shown, (width_px, height_px), samples=4, orbit=orbit)

    if drawing.background[3]:
        return Image.fromarray(over(drawing.background))
    return Image.fromarray(straight_alpha(over((0.0, 0.0, 0.0, 0.0)), over((1.0, 1.0, 1.0, 0.0))))
