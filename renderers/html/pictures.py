"""Pictures through time, stored as their changes. viewer/pictures.js reads them."""

import itertools

import numpy as np

from ...sim.core.columns import Array
from .blocks import Blocks

NO_PATCH = -1
_LARGEST_PATCH = 0.5  # As a share of the picture. A frame that differs in more becomes the next key.


class PixelFlips:
    """For a grid of a few colours: the bits that flip from each picture to the next.

    Attributes:
        changes: For each picture, the places at which it differs from the one before, and the bits that flip there.
    """

    def __init__(self) -> None:
        self.changes: list[tuple[Array, Array]] = []
        self._latest: Array | None = None

    @classmethod
    def of_classes(cls, classes: Array, palette_rgba: Array) -> "PixelFlips":
        """The flips for (pictures, height, width) indices into a palette, without making each picture."""
        flips, colors, grids = cls(), palette_rgba.view("<u4").ravel(), classes.reshape(len(classes), -1)
        flips.append(palette_rgba[classes[0]])
        for before, after in itertools.pairwise(grids):
            (places,) = (before != after).nonzero()
            flips.changes.append((places, colors[before[places]] ^ colors[after[places]]))
        return flips

    def append(self, rgba: Array) -> None:
        """Adds the next picture."""
        pixels = rgba.view("<u4").flatten()
        before = np.zeros_like(pixels) if self._latest is None else self._latest
        places = np.flatnonzero(pixels != before)
        self.changes.append((places, pixels[places] ^ before[places]))
        self._latest = pixels


def flip_streams(changes: list[tuple[Array, Array]]) -> tuple[list[int], dict[str, Array]]:
    """Each pattern of bits that ever flips in the changes, and the streams that say which flips where."""
    none = np.empty(0, int)
    counts = np.array([len(places) for places, _ in changes], int)
    places = np.concatenate([none, *(places for places, _ in changes)])
    flips = np.concatenate([none, *(flips for _, flips in changes)])
    gaps, firsts = np.diff(places, prepend=0), (counts.cumsum() - counts)[counts > 0]
    gaps[firsts] = places[firsts]
    patterns = np.unique(flips)
    return patterns.tolist(), {"pixelCounts": counts, "pixelGaps": gaps, "pixelFlips": patterns.searchsorted(flips)}


class ImagePatches:
    """For an environment's own frames: a key image now and then, and the rectangle in which a frame differs from it.

    Attributes:
        rows: For each picture, the blocks of its key and its patch, and the patch's first column and row.
    """

    def __init__(self, blocks: Blocks) -> None:
        self.rows: list[tuple[int, int, int, int]] = []
        self._blocks = blocks
        self._key: Array | None = None
        self._key_block = 0

    def append(self, rgba: Array) -> None:
        """Adds the next picture."""
        if self._key is not None:
            differs = (rgba.view("<u4") != self._key.view("<u4"))[..., 0]
            rows, columns = np.flatnonzero(differs.any(axis=1)), np.flatnonzero(differs.any(axis=0))
            if not len(rows):
                self.rows.append((self._key_block, NO_PATCH, 0, 0))
                return
            patch = rgba[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            if patch.size <= _LARGEST_PATCH * rgba.size:
                self.rows.append((self._key_block, self._blocks.number_of_image(patch), int(columns[0]), int(rows[0])))
                return
        self._key, self._key_block = rgba.copy(), self._blocks.number_of_image(rgba)
        self.rows.append((self._key_block, NO_PATCH, 0, 0))
