"""A page to an SVG or a PDF file."""

import math
from pathlib import Path
from typing import assert_never

import numpy as np
from PIL import Image

from ...sim.core.drawing import Color, Discs, Drawing, Drawing2D, Floor, Label, Lines, Picture, Polygons, Solids
from ...sim.core.drawing.kinds import misplaced
from ...sim.core.drawing.print_sizes import SCREEN_PX_PER_IN
from ...sim.core.drawing.projection import Projection
from ...sim.core.system.files import replacing
from ...sim.core.system.stamps import stamp
from ...sim.film.page import LINE_SPACING, Bitmap, Box, FilledPolygon, Page, Plate, Text
from ..labels import place_labels
from ..page_text import covered_by, halo_mask, set_text, visible_part
from ..relief import flattened
from ..text import BASELINE
from .pen import Pen
from .solids import draw_3d
from .strokes import as_color, polylines, stroke

_SEAM_PX = 0.3  # Viewers show a hairline between polygons that only touch.
_PRINT_DENSITY = 3.0  # Pixels for each of the page's.
_LEAST_IMAGE_PX = 512  # Viewers blur an image that they enlarge.


def write_figure(page: Page, path: Path, px_per_in: int = SCREEN_PX_PER_IN) -> None:
    """Writes a page as SVG or PDF, by the path's suffix."""
    pen = _pen_for(path, page.box, px_per_in)
    _draw_page(pen, page)
    with replacing(path) as scratch:
        pen.save(scratch)
        stamp(scratch)


def _pen_for(path: Path, box: Box, px_per_in: int) -> Pen:
    """The pen for a path's kind of file. Each needs a library that is slow to import."""
    if path.suffix.lower() == ".svg":
        from .svg import SvgPen

        return SvgPen(box.width, box.height, px_per_in)
    from .pdf import PdfPen

    return PdfPen(box.width, box.height, px_per_in)


def _draw_page(pen: Pen, page: Page) -> None:
    """Draws a page's ground and then its items, which may be pages themselves."""
    with pen.window(page.box):
        if isinstance(page.ground, tuple):
            _fill(pen, page.box, page.ground)
        else:
            _draw_scene(pen, page.ground, page)
        for item in page.items:
            match item:
                case Plate():
                    pen.plate(*item)
                case FilledPolygon():
                    pen.polygon(np.array(item.points), item.color)
                case Text():
                    _draw_text(pen, item)
                case Bitmap():
                    _draw_bitmap(pen, item, page.box)
                case Page():
                    _draw_page(pen, item)
                case _:
                    assert_never(item)


def _fill(pen: Pen, box: Box, color: Color) -> None:
    """Fills the whole of a window with a colour, unless that is transparent."""
    if color[3]:
        pen.plate(box._replace(x=0, y=0), (*color[:3], 1.0))


def _draw_bitmap(pen: Pen, bitmap: Bitmap, page: Box) -> None:
    """Embeds what shows of a bitmap, with no more pixels than it has or than print needs."""
    density = min(max(bitmap.pixels.image.width / bitmap.box.width, 1.0), _PRINT_DENSITY)
    image, box = visible_part(bitmap.pixels, bitmap.box, page[2:], density)
    if bitmap.opacity < 1:
        image = image.convert("RGBA")
        image.putalpha(image.getchannel("A").point([round(level * bitmap.opacity) for level in range(256)]))
    if box.width and box.height:
        pen.image(image, *box)


def _draw_halo(pen: Pen, text: Text, shown: str, box: Box, color: Color) -> None:
    """Embeds a text's halo as a bitmap, since a PDF cannot blur. The text over it stays text."""
    mask, reach_px = halo_mask(shown, round(text.font_px), text.is_bold)
    image = Image.new("RGB", mask.shape[::-1], tuple(round(255 * channel) for channel in color[:3]))
    image.putalpha(Image.fromarray(np.round(mask * color[3]).astype(np.uint8)))
    pen.image(image, left=box.x - reach_px, top=box.y - reach_px, width=image.width, height=image.height)


def _draw_text(pen: Pen, text: Text) -> None:
    """Draws a page's text, on its plate if it has one."""
    shown, box = set_text(text)
    if text.halo:
        _draw_halo(pen, text, shown, box, text.halo)
    if text.plate:
        pen.plate(box, text.plate, round(0.35 * text.font_px))
    # With another font than ours, bare text still starts or ends where it should.
    pivot = 0.5 if "\n" in shown or text.halo or (text.plate and shown == shown.strip()) else text.pivot[0]
    _write(pen, shown, box, text.padding_px, round(text.font_px), text.color, pivot, text.is_bold)


def _write(
    pen: Pen, text: str, box: Box, padding_px: tuple[int, int], font_px: int, color: Color, pivot: float, is_bold: bool
) -> None:
    """Sets the lines of a text inside a box's padding."""
    x = box.x + padding_px[0] + pivot * (box.width - 2 * padding_px[0])
    for index, line in enumerate(text.split("\n")):
        y = box.y + padding_px[1] + index * math.ceil(LINE_SPACING * font_px) + BASELINE * font_px
        pen.text(line, (x, y), pivot, font_px, color, is_bold)


def _draw_scene(pen: Pen, drawing: Drawing, page: Page) -> None:
    """Draws the drawing that is a page's ground, with its labels."""
    projection = Projection(drawing, page.box[2:], page.orbit)
    if isinstance(drawing, Drawing2D) and drawing.board:
        plain = flattened(drawing, drawing.board, projection)
        _fill(pen, page.box, plain.background)
        _draw_flat(pen, plain, projection)
    elif isinstance(drawing, Drawing2D):
        _fill(pen, page.box, drawing.surround)
        left, bottom, right, top = drawing.bounds_world
        with pen.clipped([projection.to_pixel([(left, bottom), (right, bottom), (right, top), (left, top)])]):
            _fill(pen, page.box, drawing.background)
            _draw_flat(pen, drawing, projection)
    else:
        _fill(pen, page.box, drawing.background)
        draw_3d(pen, drawing, projection, page.orbit)
    for label, text, font_px, box, padding_px in place_labels(projection, covered_by(page)):
        if label.backdrop:
            pen.plate(box, label.backdrop, padding_px[0])
        _write(pen, text, box, padding_px, font_px, label.color, 0.5, False)


def _draw_flat(pen: Pen, drawing: Drawing2D, projection: Projection) -> None:
    """Draws all items of a 2D drawing but its labels, in their order."""
    for item in drawing.items:
        match item:
            case Discs():
                _draw_discs(pen, item, projection)
            case Polygons():
                _draw_polygons(pen, item, projection)
            case Lines():
                for points, colors in polylines(item):
                    stroke(pen, projection, points, colors, item.width_px)
            case Picture():
                _draw_picture(pen, item, projection)
            case Label():
                pass  # They go over everything, and `_draw_scene` places them together.
            case Solids() | Floor():
                raise misplaced(item)
            case _:
                assert_never(item)


def _draw_discs(pen: Pen, discs: Discs, projection: Projection) -> None:
    count = len(discs.centers_world)
    if not count:
        return
    radii_px = np.broadcast_to(discs.radii_world, count) / projection.world_per_px
    centers, colors = projection.to_pixel(discs.centers_world), np.broadcast_to(discs.colors, (count, 4))
    for (x, y), radius_px, color in zip(centers.tolist(), radii_px.tolist(), colors, strict=True):
        pen.disc(x, y, radius_px, as_color(color))


def _draw_polygons(pen: Pen, polygons: Polygons, projection: Projection) -> None:
    count = len(polygons.vertices_world)
    if not count:
        return
    colors = map(as_color, np.broadcast_to(polygons.colors, (count, 4)))
    for points, color in zip(projection.to_pixel(polygons.vertices_world), colors, strict=True):
        pen.polygon(
            points,
            fill=color,
            edge=color if color[3] == 1 else None,
            edge_px=_SEAM_PX * pen.px_per_in / SCREEN_PX_PER_IN,
        )


def _draw_picture(pen: Pen, picture: Picture, projection: Projection) -> None:
    """Embeds a picture. One that is not smooth is enlarged first, so that its cells stay sharp."""
    rgba = (picture.rgba[::-1] * (1, 1, 1, picture.opacity)).round().astype(np.uint8)
    times = 1 if picture.is_smooth else math.ceil(_LEAST_IMAGE_PX / max(rgba.shape[:2]))
    (left, bottom), (right, top) = projection.to_pixel(np.reshape(picture.rect_world, (2, 2))).tolist()
    image = Image.fromarray(rgba.repeat(times, axis=0).repeat(times, axis=1))
    pen.image(image, left=left, top=top, width=right - left, height=bottom - top)
