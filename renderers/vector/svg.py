"""A pen that writes SVG."""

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
from ...sim.film.page import Box

_FONTS = "Roboto, Helvetica, Arial, 'Liberation Sans', sans-serif"
_ANCHORS = "start", "middle", "end"
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

Attributes = dict[str, str | float]


class SvgPen:
    def __init__(self, width_px: int, height_px: int) -> None:
        self._root = self._group = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "xmlns:xlink": "http://www.w3.org/1999/xlink",
                "width": str(width_px),
                "height": str(height_px),
                "viewBox": f"0 0 {width_px} {height_px}",
                "font-family": _FONTS,
                "stroke-linejoin": "round",
            },
        )
        self._clip_ids = (f"clip{number}" for number in itertools.count())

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
        place = {"x": at[0], "y": at[1], "text-anchor": _ANCHORS[round(2 * pivot)], "xml:space": "preserve"}
        font = {"font-size": size_px, "font-weight": "bold" if is_bold else "normal"}
        self._add("text", place | font | _paint("fill", color)).text = _NOT_XML.sub("\ufffd", line)

    def image(self, image: Image.Image, left: float, top: float, width: float, height: float) -> None:
        image.save(png := io.BytesIO(), "PNG")
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        place = {"x": left, "y": top, "width": width, "height": height, "preserveAspectRatio": "none"}
        self._add("image", place | {"xlink:href": source})

    def save(self, path: Path) -> None:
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
