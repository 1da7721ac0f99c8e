"""Where a page's text and bitmaps go, for pixels and vectors alike."""

import functools
import math

import numpy as np
from PIL import Image, ImageFilter

from ..sim.core.columns import Array
from ..sim.core.drawing.projection import Box
from ..sim.film.page import FilledPolygon, Page, Pixels, Text
from .text import block_size_px, shortened, text_mask

_SHADOW_REACH = 0.6  # In font sizes.


def set_text(text: Text) -> tuple[str, Box]:
    """A page's text, cut to its room, and the box of it and its padding."""
    font_px, pad_x = round(text.font_px), text.padding_px[0]
    shown = shortened(text.text, font_px, text.room_px - 2 * pad_x, text.is_bold)
    width, height = block_size_px(shown, font_px, text.is_bold)[0] + 2 * pad_x, text.height_px
    x, y = round(text.at[0] - text.pivot[0] * width), round(text.at[1] - text.pivot[1] * height)
    return shown, Box(x, y, width, height)


def covered_by(page: Page) -> list[Box]:
    """Where the page's items hide its drawing."""
    solid = (item for item in page.items if not isinstance(item, FilledPolygon))
    return [set_text(item)[1] if isinstance(item, Text) else item.box for item in solid]


@functools.lru_cache(maxsize=16)
def halo_mask(text: str, font_px: int, is_bold: bool) -> tuple[Array, int]:
    """The mask of a rim and a soft shadow around a text, and how far it reaches beyond the text's box."""
    reach_px = math.ceil(_SHADOW_REACH * font_px)
    letters = Image.fromarray(np.pad(text_mask(text, font_px, is_bold), reach_px))

    def spread(radius_px: float, gain: float) -> Array:
        return np.minimum(gain * np.asarray(letters.filter(ImageFilter.GaussianBlur(radius_px)), np.float32) / 255, 1)

    rim, shadow = spread(max(0.025 * font_px, 0.8), 5.0), 0.55 * spread(reach_px / 3, 2.2)
    return np.round(255 * (1 - (1 - 0.85 * rim) * (1 - shadow))).astype(np.uint8), reach_px


@functools.lru_cache(maxsize=8)
def visible_part(pixels: Pixels, box: Box, page_px: tuple[int, int], density: float = 1) -> tuple[Image.Image, Box]:
    """The part of a bitmap that lies on its page, with `density` pixels along each of the page's, and its place."""
    left, top = min(max(box.x, 0), page_px[0]), min(max(box.y, 0), page_px[1])
    right, bottom = max(min(box.x + box.width, page_px[0]), left), max(min(box.y + box.height, page_px[1]), top)
    place, image = Box(left, top, right - left, bottom - top), pixels.image
    if not place.width or not place.height:
        return Image.new("RGB", (0, 0)), place
    crop = (
        (left - box.x) * image.width / box.width,
        (top - box.y) * image.height / box.height,
        (right - box.x) * image.width / box.width,
        (bottom - box.y) * image.height / box.height,
    )
    size_px = round(place.width * density), round(place.height * density)
    return image.resize(size_px, Image.Resampling.BICUBIC, crop, reducing_gap=2.0), place
