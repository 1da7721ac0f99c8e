"""High dynamic range, as phones film it, in the ordinary range. Shown as it is stored, it would look washed out.

The curves are those of ITU-R BT.2100. FFmpeg's own conversion takes seconds to start.
"""

import functools
from typing import TYPE_CHECKING

import numpy as np

from ...core.columns import Array

if TYPE_CHECKING:
    from PIL import ImageFilter

PQ, HLG = 16, 18  # FFmpeg's numbers for the two curves.

_WHITE_NITS = 203.0  # Of a white page, in either.
_KNEE = 0.6  # Light up to this share of white is kept as it is. Brighter light is squeezed in above.
_SRGB_FROM_2020 = np.array([(1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)])
_TABLE_SIDE = 65


@functools.cache
def tone_mapping(curve: int) -> "ImageFilter.Color3DLUT":
    """The filter that turns RGB with one of the two curves into sRGB."""
    from PIL import ImageFilter

    stored = np.indices((_TABLE_SIDE,) * 3).reshape(3, -1).T[:, ::-1] / (_TABLE_SIDE - 1)  # Red changes fastest.
    nits = _pq_nits(stored) if curve == PQ else _hlg_nits(stored)
    light = np.maximum(nits @ _SRGB_FROM_2020.T / _WHITE_NITS, 0)
    light = np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
    levels = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, levels.ravel().tolist())


def _pq_nits(stored: Array) -> Array:
    power = stored ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg_nits(stored: Array) -> Array:
    """On a display of 1,000 nits."""
    scene = np.where(stored <= 0.5, stored**2 / 3, (np.exp((stored - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * (scene @ (0.2627, 0.678, 0.0593))[:, None] ** 0.2 * scene
