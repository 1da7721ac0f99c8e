"""One palette for a whole GIF, so that nothing flickers and flat colours stay exact."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from ...sim.core.columns import Array

_COLORS = 255  # The last entry is transparent, for pixels that have not changed.
_EXACT_COLORS = 96
_RGB = 0xFFFFFF


class GifColors:
    """Attributes: `argb`, the 256 entries as FFmpeg takes them."""

    def __init__(self, pictures: Iterable[Array]) -> None:
        tallies, flat_tallies = [], []
        for picture in pictures:
            codes = _codes(picture)
            inner = codes[:-1, :-1]
            is_flat = (inner == codes[1:, :-1]) & (inner == codes[:-1, 1:]) & (inner == codes[1:, 1:])
            tallies.append(np.unique(codes, return_counts=True))
            flat_tallies.append(np.unique(inner[is_flat], return_counts=True))
        exact = _commonest_first(flat_tallies)[0][:_EXACT_COLORS]
        codes, counts = _commonest_first(tallies)
        is_left = ~np.isin(codes, exact)
        self._rgb = np.concatenate([_channels(exact), _reduced(codes[is_left], counts[is_left], _COLORS - len(exact))])
        self.argb = np.zeros((256, 4), np.uint8)
        self.argb[:_COLORS, 0], self.argb[: len(self._rgb), 1:] = 255, self._rgb
        self._entries = np.zeros(_RGB + 1, np.uint8)  # For each colour met so far, its entry plus 1.

    def indices(self, picture: Array) -> Array:
        """The nearest entry for each pixel. Pillow's own search is only good to a few levels."""
        codes = _codes(picture)
        entries = self._entries[codes]
        if not entries.all():
            fresh, palette = np.unique(codes[entries == 0]), self._rgb.astype(np.float32)
            for part in np.array_split(fresh, len(fresh) // 8192 + 1):
                gaps = (palette**2).sum(axis=1) - 2 * _channels(part).astype(np.float32) @ palette.T
                self._entries[part] = gaps.argmin(axis=1) + 1
            entries = self._entries[codes]
        return entries - 1


def _codes(picture: Array) -> Array:
    return np.ascontiguousarray(picture).view("<u4")[..., 0] & _RGB


def _channels(codes: Array) -> Array:
    return codes.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]


def _commonest_first(tallies: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    codes, places = np.unique(np.concatenate([codes for codes, _ in tallies]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([counts for _, counts in tallies]))
    order = np.argsort(-counts, kind="stable")
    return codes[order], counts[order]


def _reduced(codes: Array, counts: Array, size: int) -> Array:
    """Weighted by the root of each count, so that a small object keeps its shades beside a large floor."""
    if len(codes) <= size:
        return _channels(codes)
    pixels = np.repeat(_channels(codes), np.ceil(np.sqrt(counts)).astype(int), axis=0)
    reduced = Image.fromarray(pixels[None]).quantize(size, Image.Quantize.MAXCOVERAGE, kmeans=3)
    return np.array(reduced.getpalette(), np.uint8).reshape(-1, 3)[:size]
