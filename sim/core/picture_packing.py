"""Compressing a picture without loss. This file needs only Python 3.8 and NumPy, so that recorders can use it."""

from __future__ import annotations

import zlib

import numpy as np

_PICTURE_LEVEL = 4  # zlib's lower levels pack drawn pictures about three times worse, and higher ones no better.


def packed_picture(pixels: np.ndarray) -> dict[str, np.ndarray]:
    """The arrays of a picture's asset: its shape, and each row's change from the one above, compressed."""
    changes = np.array(pixels, order="C")
    changes[1:] -= pixels[:-1]
    packed = np.frombuffer(zlib.compress(changes.data, _PICTURE_LEVEL), np.uint8)
    return {"shape": np.array(pixels.shape, np.int64), "row_changes": packed}
