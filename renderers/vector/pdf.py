"""A pen that writes PDF through ReportLab, with the letters that it uses embedded."""

import functools
import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from reportlab.pdfgen.canvas import Canvas

from ...sim.core.columns import Array
from ...sim.core.drawing import Color
from ...sim.core.drawing.print_sizes import POINTS_PER_IN
from ...sim.core.drawing.projection import Box
from ...sim.core.errors import InputError
from ..text import font_runs

_ROUND, _EVEN_ODD = 1, 0  # PDF codes, as ReportLab takes them.


class PdfPen:
    def __init__(self, width_px: int, height_px: int, px_per_in: int) -> None:
        self.px_per_in, pt_per_px = px_per_in, POINTS_PER_IN / px_per_in
        size_pt = width_px * pt_per_px, height_px * pt_per_px
        # ReportLab's own first font would be named but not embedded, which publishers refuse.
        first_font: Any = _runs("a", 10, False)[0][0]
        self._canvas: Any = Canvas(io.BytesIO(), size_pt, invariant=True, initialFontName=first_font)  # pyright: ignore
        self._canvas.setCreator("Playhead")
        self._canvas.transform(pt_per_px, 0, 0, -pt_per_px, 0, size_pt[1])
        self._canvas.setLineJoin(_ROUND)

    @contextmanager
    def window(self, box: Box) -> Iterator[None]:
        with self.clipped([np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:] + box[:2]]):
            self._canvas.translate(box.x, box.y)
            yield

    @contextmanager
    def clipped(self, rings: Sequence[Array]) -> Iterator[None]:
        with self._saved():
            self._canvas.clipPath(self._path(rings, is_closed=True), stroke=0, fillMode=_EVEN_ODD)
            yield

    def polygon(self, points: Array, fill: Color, edge: Color | None = None, edge_px: float = 0.0) -> None:
        self._canvas.setFillColorRGB(*fill)
        if edge:
            self._canvas.setStrokeColorRGB(*edge)
            self._canvas.setLineWidth(edge_px)
        self._canvas.drawPath(self._path([points], is_closed=True), stroke=bool(edge), fill=1)

    def line(self, points: Array, color: Color, width_px: float, *, has_caps: bool = True) -> None:
        self._canvas.setStrokeColorRGB(*color)
        self._canvas.setLineWidth(width_px)
        self._canvas.setLineCap(_ROUND if has_caps else 0)
        self._canvas.drawPath(self._path([points], is_closed=False))

    def disc(self, x: float, y: float, radius_px: float, fill: Color) -> None:
        self._canvas.setFillColorRGB(*fill)
        self._canvas.circle(x, y, radius_px, stroke=0, fill=1)

    def plate(self, box: Box, fill: Color, radius_px: float = 0.0) -> None:
        self._canvas.setFillColorRGB(*fill)
        if radius_px:
            self._canvas.roundRect(*box, radius_px, stroke=0, fill=1)
        else:  # PDFium draws a hairline around a rectangle whose corners are empty curves.
            self._canvas.rect(*box, stroke=0, fill=1)

    def text(self, line: str, at: tuple[float, float], pivot: float, size_px: int, color: Color, is_bold: bool) -> None:
        runs = _runs(line, size_px, is_bold)
        width_px = sum(pdfmetrics.stringWidth(run, font, size_px) for font, run in runs)
        self._canvas.setFillColorRGB(*color)
        text = self._canvas.beginText()
        text.setTextTransform(1, 0, 0, -1, at[0] - pivot * width_px, at[1])
        for font, run in runs:
            text.setFont(font, size_px)
            text.textOut(run)
        self._canvas.drawText(text)

    def image(self, image: Image.Image, left: float, top: float, width: float, height: float) -> None:
        with self._saved():
            self._canvas.setFillAlpha(1.0)
            self._canvas.transform(1, 0, 0, -1, left, top + height)
            self._canvas.drawImage(ImageReader(image), 0, 0, width, height, mask="auto")

    def save(self, path: Path) -> None:
        path.write_bytes(self._canvas.getpdfdata())

    @contextmanager
    def _saved(self) -> Iterator[None]:
        self._canvas.saveState()
        yield
        self._canvas.restoreState()

    def _path(self, rings: Sequence[Array], *, is_closed: bool) -> Any:
        path = self._canvas.beginPath()
        for first, *rest in (ring.round(2).tolist() for ring in rings):
            path.moveTo(*first)
            for point in rest:
                path.lineTo(*point)
            if is_closed:
                path.close()
        return path


def _runs(line: str, size_px: int, is_bold: bool) -> list[tuple[str, str]]:
    """Stretches of the line, each after the name of its font."""
    remedy = "Write an SVG, which keeps any text, and convert that."
    if any(unicodedata.bidirectional(character) in ("R", "AL") for character in line):
        raise InputError(f"A PDF figure cannot set the right-to-left text {line[:40]!r}. {remedy}")
    try:
        return [(_registered(Path(str(font.path))), run) for font, run in font_runs(line, size_px, is_bold)]
    except TTFError as error:
        raise InputError(f"The font that has {line[:40]!r} cannot be embedded in a PDF. {remedy}") from error


@functools.cache
def _registered(face: Path) -> str:
    pdfmetrics.registerFont(TTFont(face.stem, face))
    return face.stem
