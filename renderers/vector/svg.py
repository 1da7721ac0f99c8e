"""A pen that writes SVG.

Browsers draw its text in fonts that the file embeds. Most other programs ignore those, and would use whatever is
installed. So each line is also there as outlines, which they draw in place of the text.
"""

import base64
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from ...sim.core.columns import Array
from ...sim.core.drawing import Color
from ...sim.core.drawing.print_sizes import SCREEN_PX_PER_IN
from ...sim.core.drawing.projection import Box
from .letters import EM, Letter, Letters

_FONTS = "Roboto, Helvetica, Arial, 'Liberation Sans', sans-serif"
# The programs that load embedded fonts are those that know this rule.
_SHOW_TEXT = "@supports (font-kerning:none){.playhead-text{opacity:1}.playhead-outlines{display:none}}"
_ANCHORS = "start", "middle", "end"
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

Attributes = dict[str, str | float]


class SvgPen:
    def __init__(self, width_px: int, height_px: int, px_per_in: int) -> None:
        self.px_per_in = px_per_in
        width, height = (
            str(side_px) if px_per_in == SCREEN_PX_PER_IN else f"{side_px / px_per_in:.6g}in"
            for side_px in (width_px, height_px)
        )
        self._root = self._group = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "xmlns:xlink": "http://www.w3.org/1999/xlink",
                "width": width,
                "height": height,
                "viewBox": f"0 0 {width_px} {height_px}",
                "font-family": _FONTS,
                "stroke-linejoin": "round",
                "text-rendering": "geometricPrecision",
            },
        )
        self._clip_ids = (f"clip{number}" for number in itertools.count())
        self._letters, self._definitions, self._defined = Letters(), self._add("defs", {}), set[str]()

    @contextmanager
    def window(self, box: Box) -> Iterator[None]:
        with (
            self._inside("g", {"transform": f"translate({box.x} {box.y})"}),
            self._clip(f"M0 0H{box.width}V{box.height}H0Z"),
        ):
            yield

    @contextmanager
    def clipped(self, rings: Sequence[Array]) -> Iterator[None]:
        with self._clip("".join(f"M{_points(ring)}Z" for ring in rings)):
            yield

    def polygon(self, points: Array, fill: Color, edge: Color | None = None, edge_px: float = 0.0) -> None:
        stroke = _paint("stroke", edge) | {"stroke-width": edge_px} if edge else {}
        self._add("polygon", {"points": _points(points)} | _paint("fill", fill) | stroke)

    def line(self, points: Array, color: Color, width_px: float, *, has_caps: bool = True) -> None:
        style = {"fill": "none", "stroke-width": width_px, "stroke-linecap": "round" if has_caps else "butt"}
        self._add("polyline", {"points": _points(points)} | style | _paint("stroke", color))

    def disc(self, x: float, y: float, radius_px: float, fill: Color) -> None:
        self._add("circle", {"cx": x, "cy": y, "r": radius_px} | _paint("fill", fill))

    def plate(self, box: Box, fill: Color, radius_px: float = 0.0) -> None:
        self._add("rect", box._asdict() | {"rx": radius_px} | _paint("fill", fill))

    def text(self, line: str, at: tuple[float, float], pivot: float, size_px: int, color: Color, is_bold: bool) -> None:
        line = _NOT_XML.sub("\ufffd", line)
        place = {"x": at[0], "y": at[1], "text-anchor": _ANCHORS[round(2 * pivot)], "xml:space": "preserve"}
        font: Attributes = {"font-size": size_px, "font-weight": "bold" if is_bold else "normal"}
        if (own := self._letters.set_line(line, size_px, is_bold)) is not None:
            self._outlines(own.letters, at, pivot, size_px / EM, color)
            font |= {"font-family": ", ".join([*own.families, _FONTS]), "class": "playhead-text", "opacity": 0}
        self._add("text", place | font | _paint("fill", color)).text = line

    def _outlines(
        self, letters: Sequence[Letter], at: tuple[float, float], pivot: float, scale: float, color: Color
    ) -> None:
        x = -pivot * sum(letter.advance for letter in letters)
        transform = f"translate({at[0]:.2f} {at[1]:.2f}) scale({scale:.6g})"
        with self._inside("g", {"class": "playhead-outlines", "transform": transform} | _paint("fill", color)):
            for letter in letters:
                if letter.outline:
                    self._add("use", {"xlink:href": f"#{letter.name}", "x": round(x)})
                if letter.outline and letter.name not in self._defined:
                    self._defined.add(letter.name)
                    ElementTree.SubElement(self._definitions, "path", id=letter.name, d=letter.outline)
                x += letter.advance

    def image(self, image: Image.Image, left: float, top: float, width: float, height: float) -> None:
        image.save(png := io.BytesIO(), "PNG")
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        place = {"x": left, "y": top, "width": width, "height": height, "preserveAspectRatio": "none"}
        self._add("image", place | {"xlink:href": source})

    def save(self, path: Path) -> None:
        if rules := self._letters.font_rules():
            ElementTree.SubElement(self._definitions, "style").text = f"{rules}\n{_SHOW_TEXT}"
        ElementTree.indent(self._root, "")
        ElementTree.ElementTree(self._root).write(path, encoding="utf-8", xml_declaration=True)

    def _add(self, tag: str, attributes: Attributes) -> ElementTree.Element:
        texts = {key: value if isinstance(value, str) else f"{round(value, 2):g}" for key, value in attributes.items()}
        return ElementTree.SubElement(self._group, tag, texts)

    @contextmanager
    def _inside(self, tag: str, attributes: Attributes) -> Iterator[None]:
        outer, self._group = self._group, self._add(tag, attributes)
        yield
        self._group = outer

    @contextmanager
    def _clip(self, outline: str) -> Iterator[None]:
        name = next(self._clip_ids)
        with self._inside("clipPath", {"id": name}):
            self._add("path", {"d": outline, "clip-rule": "evenodd"})
        with self._inside("g", {"clip-path": f"url(#{name})"}):
            yield


def _points(points: Array) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points.round(2).tolist())


def _paint(kind: str, color: Color) -> Attributes:
    code = "#" + bytes(round(255 * channel) for channel in color[:3]).hex()
    return {kind: code} if color[3] >= 1 else {kind: code, f"{kind}-opacity": color[3]}
