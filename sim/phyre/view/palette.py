"""Colours for drawings. Observations always keep PHYRE's own."""

import functools

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color
from ...core.drawing.shapes import with_alpha
from ..world.bodies import SCENE_PX
from ..world.raster import PALETTE
from ..world.task import BLACK, GREY

BOUNDS = (0.0, 0.0, float(SCENE_PX), float(SCENE_PX))
FLAT = "flat"  # The overlay that puts PHYRE's look in place of ours.
PAPER: Color = (0.98, 0.97, 0.94, 1.0)
INK: Color = (0.13, 0.15, 0.19, 0.9)
CLASS_NAMES = (
    "background",
    "player's ball",
    "first goal body",
    "second goal body, dynamic",
    "second goal body, static",
    "other dynamic body",
    "other static body",
)
# The same classes, for a reader who does not know PHYRE.
PRINT_NAMES = (
    "background",
    "player's ball",
    "goal body",
    "its target",
    "its target, fixed",
    "loose body",
    "fixed body",
)
# The same colour names, spread in lightness as well as in hue.
_COLOUR_BLIND = (
    (255, 255, 255),
    (213, 94, 0),
    (0, 138, 100),
    (86, 180, 233),
    (94, 46, 180),
    (200, 200, 200),
    (0, 0, 0),
)


_OWN = (
    (250, 247, 240),
    (240, 84, 74),
    (52, 199, 110),
    (48, 140, 245),
    (150, 88, 228),
    (200, 203, 210),
    (78, 85, 102),
)


@functools.cache
def palette(colour_blind: bool = False, *, is_flat: bool = False) -> Array:
    """The RGBA colour, in 0..1, of each of the seven classes. The array is shared, and read-only."""
    colours = PALETTE if is_flat else _OWN
    if colour_blind:
        colours = _COLOUR_BLIND
    rgba = np.column_stack([np.array(colours) / 255, np.ones(len(PALETTE))])
    rgba.flags.writeable = False
    return rgba


@functools.cache
def lit_palette(colour_blind: bool, *, is_dark: bool) -> Array:
    """As `palette`, for the studio look. Grey stands out from its wall, and black is light enough to take shade."""
    rgba = palette(colour_blind).copy()
    rgba[GREY, :3] = (0.83, 0.82, 0.8) if is_dark else (0.62, 0.63, 0.67)
    rgba[BLACK, :3] = (0.15, 0.175, 0.255)
    rgba.flags.writeable = False
    return rgba


LEGEND = tuple(
    (with_alpha(colour, 1.0), f"{index} {name}")
    for index, (colour, name) in enumerate(zip(palette(is_flat=True), CLASS_NAMES, strict=True))
)
