"""Pages to (height, width, 4) uint8 pictures."""

import dataclasses
import functools
import weakref

import numpy as np
from PIL import Image, ImageDraw

from ...sim.core.columns import Array
from ...sim.core.drawing import Color, Drawing, Drawing2D, Label
from ...sim.core.drawing.projection import Projection
from ...sim.film.page import Bitmap, FilledPolygon, Page, Plate, Text
from ..gl.offscreen import render_image, straight_alpha
from ..labels import place_labels
from ..page_text import covered_by, halo_mask, set_text, visible_part
from ..text import text_mask

_FINE = 4  # Samples along a pixel's side, for a shape's edges.
_pictures: weakref.WeakKeyDictionary[Page, Array] = weakref.WeakKeyDictionary()
_mask = functools.lru_cache(maxsize=128)(text_mask)


def paint(page: Page) -> Array:
    """Paints a page as an opaque picture. The caller must not change it: the same page gives the same array again."""
    if page in _pictures:
        return _pictures[page]
    if isinstance(page.ground, tuple):
        picture = blank(page.box.width, page.box.height, page.ground)
    elif isinstance(page.ground, Drawing2D) and _is_bare(page.ground):
        picture = blank(page.box.width, page.box.height, page.ground.surround)
    elif page.detail < 1:
        picture = _coarse_ground(page, page.ground)
    else:
        size_px, covered = page.box[2:], covered_by(page)
        passing = [(each.ground, each.orbit) for each in page.passing if not isinstance(each.ground, tuple)]
        picture = render_image(
            page.ground, size_px, samples=page.samples, orbit=page.orbit, channels=4, covered=covered, passing=passing
        )
    for item in page.items:
        if isinstance(item, Text):
            _write(picture, item)
        elif isinstance(item, FilledPolygon):
            _fill(picture, item)
        elif isinstance(item, Bitmap):
            _paste(picture, item)
        elif isinstance(item, Plate):
            stamp(picture, rounded(*item.box[2:], item.radius_px), *item.box[:2], item.color)
        else:
            x, y, width, height = item.box
            place = picture[y : y + height, x : x + width]
            over = paint(item)[: place.shape[0], : place.shape[1]]
            is_opaque = item.opacity == 1
            place[:] = over if is_opaque else Image.blend(Image.fromarray(place), Image.fromarray(over), item.opacity)
    _pictures[page] = picture
    return picture


def _is_bare(drawing: Drawing2D) -> bool:
    """Whether a drawing is one colour all over, as the frame around a video is."""
    return not drawing.items and drawing.background == drawing.surround


def _coarse_ground(page: Page, drawing: Drawing) -> Array:
    """Paints a page's drawing with few pixels. Its labels are set afterwards, so that they keep their sizes."""
    size_px = page.box.width, page.box.height
    coarse_px = max(round(size_px[0] * page.detail), 1), max(round(size_px[1] * page.detail), 1)
    bare = dataclasses.replace(drawing, items=tuple(item for item in drawing.items if not isinstance(item, Label)))
    coarse = render_image(bare, coarse_px, samples=page.samples, orbit=page.orbit, channels=4)
    picture = stretched(coarse, size_px)
    for label, text, font_px, box, (pad_x, pad_y) in place_labels(
        Projection(drawing, size_px, page.orbit), covered_by(page)
    ):
        if label.backdrop:
            stamp(picture, rounded(box.width, box.height, pad_x), box.x, box.y, label.backdrop)
        stamp(picture, _mask(text, font_px, False), box.x + pad_x, box.y + pad_y, label.color)
    return picture


def stretched(picture: Array, size_px: tuple[int, int]) -> Array:
    """Resizes a picture by repeating or dropping pixels. This is several times as fast as Pillow."""
    width, height = size_px
    pixels = np.ascontiguousarray(picture).view(np.uint32)
    columns = ((np.arange(width) + 0.5) * pixels.shape[1] / width).astype(int)
    rows = ((np.arange(height) + 0.5) * pixels.shape[0] / height).astype(int)
    return pixels.take(columns, axis=1).take(rows, axis=0).view(np.uint8)


def reduced(picture: Array, size_px: tuple[int, int]) -> Array:
    """Averages squares of an opaque picture's pixels, until it is less than twice `size_px`.

    GL's linear filter can then do the rest without skipping a pixel, which would drop strokes of its text.
    """
    factor = min(picture.shape[1] // size_px[0], picture.shape[0] // size_px[1])
    if factor < 2:
        return picture
    # As RGBX it takes less than half the time, since Pillow weighs no colour by its alpha.
    image = Image.frombuffer("RGBX", picture.shape[1::-1], np.ascontiguousarray(picture), "raw", "RGBX", 0, 1)
    return np.asarray(image.reduce(factor))


def paint_transparent(page: Page) -> Array:
    """Paints a page with straight alpha, so that it is transparent wherever its backdrop is."""
    return straight_alpha(paint(_over(page, (0.0, 0.0, 0.0, 0.0))), paint(_over(page, (1.0, 1.0, 1.0, 0.0))))


def _over(page: Page, backdrop: Color) -> Page:
    """The page with this backdrop wherever its own is transparent."""

    def shown(color: Color) -> Color:
        return color if color[3] else backdrop

    ground = page.ground
    if isinstance(ground, tuple):
        ground = shown(ground)
    elif isinstance(ground, Drawing2D):
        ground = dataclasses.replace(ground, background=shown(ground.background), surround=shown(ground.surround))
    else:
        ground = dataclasses.replace(ground, background=shown(ground.background))
    items = tuple(_over(item, backdrop) if isinstance(item, Page) else item for item in page.items)
    passing = tuple(_over(moment, backdrop) for moment in page.passing)
    return dataclasses.replace(page, ground=ground, items=items, passing=passing)


def blank(width: int, height: int, color: Color) -> Array:
    """An opaque picture of one colour."""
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
    """Paints a text, on its plate if it has one."""
    shown, (x, y, width, height) = set_text(text)
    mask, (pad_x, pad_y) = _mask(shown, round(text.font_px), text.is_bold), text.padding_px
    if text.halo:
        halo, reach_px = halo_mask(shown, round(text.font_px), text.is_bold)
        stamp(picture, halo, x + pad_x - reach_px, y + pad_y - reach_px, text.halo)
    if text.plate:
        stamp(picture, rounded(width, height, round(0.35 * text.font_px)), x, y, text.plate)
    stamp(picture, mask, x + pad_x, y + pad_y, text.color)


def _paste(picture: Array, bitmap: Bitmap) -> None:
    """Paints a bitmap, through its transparency if it has any."""
    image, (x, y, width, height) = visible_part(bitmap.pixels, bitmap.box, (picture.shape[1], picture.shape[0]))
    if not width or not height:
        return
    region, over = picture[y : y + height, x : x + width], np.asarray(image.convert("RGBA"))
    if image.mode == "RGB" and bitmap.opacity == 1:
        region[...] = over
        return
    share, under = over[..., 3:] * np.float32(bitmap.opacity / 255), region[..., :3]
    under[...] = under + (over[..., :3].astype(np.float32) - under) * share + np.float32(0.5)


def _fill(picture: Array, shape: FilledPolygon) -> None:
    """Paints a polygon with smooth edges."""
    points = np.array(shape.points)
    corner = np.floor(points.min(axis=0)).astype(int)
    width, height = (np.ceil(points.max(axis=0) - corner).astype(int) + 1) * _FINE
    mask = Image.new("L", (int(width), int(height)))
    ImageDraw.Draw(mask).polygon(((points - corner) * _FINE).ravel().tolist(), 255)
    stamp(picture, np.asarray(mask.reduce(_FINE)), int(corner[0]), int(corner[1]), shape.color)


@functools.lru_cache(maxsize=64)
def rounded(width: int, height: int, radius: int) -> Array:
    """The mask of a rectangle with round corners."""
    x, y = (np.maximum(np.abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius, 0) for side in (width, height))
    return np.round(255 * np.clip(max(radius, 0.5) + 0.5 - np.hypot(x, y[:, None]), 0, 1)).astype(np.uint8)


def _bytes(color: Color) -> Array:
    """A colour as four bytes."""
    return np.array([round(255 * channel) for channel in color], np.uint8)
