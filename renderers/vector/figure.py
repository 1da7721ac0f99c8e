"""A page to an SVG or a PDF file."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from ...sim.core.drawing import Color, Discs, Drawing, Drawing2D, Lines, Picture, Polygons
from ...sim.core.drawing.projection import Projection
from ...sim.core.system.files import replacing
from ...sim.core.system.stamps import stamp
from ...sim.film.page import LINE_SPACING, Box, Page, Plate, Shape, Text
from ..labels import place_labels
from ..page_text import covered_by, set_text
from ..text import BASELINE
from .pen import Pen
from .solids import draw_solid
from .strokes import as_color, polylines, stroke

_SEAM_PX = 0.3  # Viewers show a hairline between polygons that only touch.
_LEAST_IMAGE_PX = 512  # Viewers blur an image that they enlarge.


def write_figure(page: Page, path: Path) -> None:
    pen = _pen_for(path, page.box)
    _draw_page(pen, page)
    with replacing(path) as scratch:
        pen.save(scratch)
        stamp(scratch)


def _pen_for(path: Path, box: Box) -> Pen:
    """Each needs a library that is slow to import."""
    if path.suffix.lower() == ".svg":
        from .svg import SvgPen

        return SvgPen(box.width, box.height)
    from .pdf import PdfPen

    return PdfPen(box.width, box.height)


def _draw_page(pen: Pen, page: Page) -> None:
    with pen.window(page.box):
        if isinstance(page.ground, tuple):
            _fill(pen, page.box, page.ground)
        else:
            _draw_scene(pen, page.ground, page)
        for item in page.items:
            if isinstance(item, Plate):
                pen.plate(*item)
            elif isinstance(item, Shape):
                pen.polygon(np.array(item.points), item.color)
            elif isinstance(item, Text):
                _draw_text(pen, item)
            else:
                _draw_page(pen, item)


def _fill(pen: Pen, box: Box, color: Color) -> None:
    if color[3]:
        pen.plate(box._replace(x=0, y=0), (*color[:3], 1.0))


def _draw_text(pen: Pen, text: Text) -> None:
    shown, box = set_text(text)
    if text.plate:
        pen.plate(box, text.plate, round(0.35 * text.font_px))
    # With another font than ours, bare text still starts or ends where it should.
    pivot = 0.5 if "\n" in shown or (text.plate and shown == shown.strip()) else text.pivot[0]
    _write(pen, shown, box, text.padding_px, round(text.font_px), text.color, pivot, text.is_bold)


def _write(
    pen: Pen, text: str, box: Box, padding_px: tuple[int, int], font_px: int, color: Color, pivot: float, is_bold: bool
) -> None:
    x = box.x + padding_px[0] + pivot * (box.width - 2 * padding_px[0])
    for index, line in enumerate(text.split("\n")):
        y = box.y + padding_px[1] + index * math.ceil(LINE_SPACING * font_px) + BASELINE * font_px
        pen.text(line, (x, y), pivot, font_px, color, is_bold)


def _draw_scene(pen: Pen, drawing: Drawing, page: Page) -> None:
    projection = Projection(drawing, page.box[2:], page.orbit)
    if isinstance(drawing, Drawing2D):
        _fill(pen, page.box, drawing.surround)
        left, bottom, right, top = drawing.bounds_world
        with pen.clipped([projection.to_pixel([(left, bottom), (right, bottom), (right, top), (left, top)])]):
            _fill(pen, page.box, drawing.background)
            _draw_flat(pen, drawing, projection)
    else:
        _fill(pen, page.box, drawing.background)
        draw_solid(pen, drawing, projection)
    for label, text, font_px, box, padding_px in place_labels(projection, covered_by(page)):
        if label.backdrop:
            pen.plate(box, label.backdrop, padding_px[0])
        _write(pen, text, box, padding_px, font_px, label.color, 0.5, False)


def _draw_flat(pen: Pen, drawing: Drawing2D, projection: Projection) -> None:
    for item in drawing.items:
        if isinstance(item, Discs) and (count := len(item.centers_world)):
            radii_px = np.broadcast_to(item.radii_world, count) / projection.world_per_px
            centers, colors = projection.to_pixel(item.centers_world), np.broadcast_to(item.colors, (count, 4))
            for (x, y), radius_px, color in zip(centers.tolist(), radii_px.tolist(), colors, strict=True):
                pen.disc(x, y, radius_px, as_color(color))
        elif isinstance(item, Polygons) and (count := len(item.vertices_world)):
            colors = map(as_color, np.broadcast_to(item.colors, (count, 4)))
            for points, color in zip(projection.to_pixel(item.vertices_world), colors, strict=True):
                pen.polygon(points, color, color if color[3] == 1 else None, _SEAM_PX)
        elif isinstance(item, Lines):
            for points, colors in polylines(item):
                stroke(pen, projection, points, colors, item.width_px)
        elif isinstance(item, Picture):
            rgba = (item.rgba[::-1] * (1, 1, 1, item.opacity)).round().astype(np.uint8)
            times = math.ceil(_LEAST_IMAGE_PX / max(rgba.shape[:2]))
            (left, bottom), (right, top) = projection.to_pixel(np.reshape(item.rect_world, (2, 2))).tolist()
            pen.image(Image.fromarray(rgba.repeat(times, 0).repeat(times, 1)), left, top, right - left, bottom - top)
