"""High dynamic range and wide colour, as phones film them, in sRGB. Shown as stored, they would look washed out.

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
_SRGB_FROM_P3 = np.array([(1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0982)])
_TABLE_SIDE = 65

WIDE_PRIMARIES = {9: _SRGB_FROM_2020, 12: _SRGB_FROM_P3}  # By FFmpeg's numbers.


@functools.cache
def tone_mapping(curve: int) -> "ImageFilter.Color3DLUT":
    """The filter that turns RGB with one of the two curves into sRGB."""
    stored = _table_inputs()
    nits = _pq_nits(stored) if curve == PQ else _hlg_nits(stored)
    light = np.maximum(nits @ _SRGB_FROM_2020.T / _WHITE_NITS, 0)
    return _table_of(np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))))


@functools.cache
def gamut_mapping(primaries: int) -> "ImageFilter.Color3DLUT":
    """The filter that turns RGB of the ordinary range, with one of `WIDE_PRIMARIES`, into sRGB."""
    stored = _table_inputs()
    light = np.where(stored < 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    return _table_of((light @ WIDE_PRIMARIES[primaries].T).clip(0, 1))


def _table_inputs() -> Array:
    """The stored colour of each entry of a table. Red changes fastest."""
    return np.indices((_TABLE_SIDE,) * 3).reshape(3, -1).T[:, ::-1] / (_TABLE_SIDE - 1)


def _table_of(light: Array) -> "ImageFilter.Color3DLUT":
    """The filter that gives this linear light, in sRGB, for `_table_inputs`."""
    from PIL import ImageFilter

    levels = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, levels.ravel().tolist())


def _pq_nits(stored: Array) -> Array:
    power = stored ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg_nits(stored: Array) -> Array:
    """On a display of 1,000 nits."""
    scene = np.where(stored <= 0.5, stored**2 / 3, (np.exp((stored - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * (scene @ (0.2627, 0.678, 0.0593))[:, None] ** 0.2 * scene
