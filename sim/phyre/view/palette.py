"""Colours for drawings. Observations always keep PHYRE's own."""

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color
from ...core.drawing.shapes import with_alpha
from ..world.bodies import SCENE_PX
from ..world.raster import PALETTE

BOUNDS = (0.0, 0.0, float(SCENE_PX), float(SCENE_PX))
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


def palette(colour_blind: bool = False) -> Array:
    """RGBA in 0..1 for each of the seven classes."""
    return np.column_stack([np.array(_COLOUR_BLIND if colour_blind else PALETTE) / 255, np.ones(len(PALETTE))])


LEGEND = tuple(
    (with_alpha(colour, 1.0), f"{index} {name}")
    for index, (colour, name) in enumerate(zip(palette(), CLASS_NAMES, strict=True))
)
