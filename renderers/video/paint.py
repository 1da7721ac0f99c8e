"""Pages to (height, width, 4) uint8 pictures."""

import functools
import weakref

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Color
from ...sim.film.page import Page, Plate, Text
from ..gl.offscreen import render_image
from ..text import text_mask

_pictures: weakref.WeakKeyDictionary[Page, Array] = weakref.WeakKeyDictionary()


def paint(page: Page) -> Array:
    """An opaque picture. The caller must not change it: the same page gives the same array again."""
    if page in _pictures:
        return _pictures[page]
    if isinstance(page.ground, tuple):
        picture = blank(page.box.width, page.box.height, page.ground)
    else:
        picture = render_image(page.ground, page.box[2:], samples=page.samples, orbit=page.orbit, channels=4)
    for item in page.items:
        if isinstance(item, Text):
            _write(picture, item)
            continue
        x, y, width, height = item.box
        if isinstance(item, Plate):
            stamp(picture, rounded(width, height, item.radius_px), x, y, item.color)
        else:
            place = picture[y : y + height, x : x + width]
            place[:] = paint(item)[: place.shape[0], : place.shape[1]]
    _pictures[page] = picture
    return picture


def blank(width: int, height: int, color: Color) -> Array:
    return (
        np.full((height, width), _bytes((*color[:3], 1.0)).view(np.uint32)[0]).view(np.uint8).reshape(height, width, 4)
    )


def stamp(picture: Array, mask: Array, x: int, y: int, color: Color) -> None:
    """Paints a colour through a mask whose top left is at (x, y). What lies outside the picture is left out."""
    region = picture[max(y, 0) : max(y + mask.shape[0], 0), max(x, 0) : max(x + mask.shape[1], 0)]
    coverage = mask[max(-y, 0) :, max(-x, 0) :][: region.shape[0], : region.shape[1], None]
    share = coverage * np.float32(color[3] / 255)
    region[...] = region + (_bytes((*color[:3], 1.0)).astype(np.float32) - region) * share + np.float32(0.5)


def _write(picture: Array, text: Text) -> None:
    pad_x, pad_y = text.padding_px
    mask = _mask(text.text, round(text.font_px), text.is_bold, text.room_px - 2 * pad_x)
    width, height = mask.shape[1] + 2 * pad_x, text.height_px
    x, y = round(text.at[0] - text.pivot[0] * width), round(text.at[1] - text.pivot[1] * height)
    if text.plate:
        stamp(picture, rounded(width, height, round(0.35 * text.font_px)), x, y, text.plate)
    stamp(picture, mask, x + pad_x, y + pad_y, text.color)


@functools.lru_cache(maxsize=64)
def rounded(width: int, height: int, radius: int) -> Array:
    x, y = (np.maximum(np.abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius, 0) for side in (width, height))
    return np.round(255 * np.clip(max(radius, 0.5) + 0.5 - np.hypot(x, y[:, None]), 0, 1)).astype(np.uint8)


@functools.lru_cache(maxsize=128)
def _mask(text: str, size_px: int, is_bold: bool, room_px: float) -> Array:
    mask = text_mask(text, size_px, is_bold)
    while mask.shape[1] > room_px and len(text) > 1:
        text = text[: max(min(len(text) - 1, int(len(text) * room_px / mask.shape[1])), 1)]
        mask = text_mask(f"{text.rstrip()}…", size_px, is_bold)
    return mask


def _bytes(color: Color) -> Array:
    return np.array([round(255 * channel) for channel in color], np.uint8)
