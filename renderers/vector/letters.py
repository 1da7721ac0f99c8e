"""The letters that an SVG uses, as outlines and as small fonts, so that it needs none of the viewer's."""

import base64
import functools
import hashlib
import io
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from fontTools import subset
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont

from ..text import face_with, font_runs

EM = 2048  # Outlines and advances are in this many units to the font's size.


class Letter(NamedTuple):
    """`name` is the same in every file for one outline. `outline` is a path's data, with y pointing down."""

    name: str
    outline: str
    advance: float


class Line(NamedTuple):
    """A line's letters, and the CSS families that hold them, in order of preference."""

    letters: list[Letter]
    families: list[str]


class Letters:
    """Sets lines in the faces that a PNG would use, and remembers which letters it took from each."""

    def __init__(self) -> None:
        self._used: dict[Path, set[str]] = defaultdict(set)

    def set_line(self, line: str, size_px: int, is_bold: bool) -> Line | None:
        """None for a line that only a viewer can set: one that runs from right to left, or that no face here has."""
        line = line.replace("\t", " ")
        if any(unicodedata.bidirectional(each) in ("R", "AL") or face_with(each) is None for each in line):
            return None
        letters, counts = [], Counter[Path]()
        for font, run in font_runs(line, size_px, is_bold):
            face = Path(str(font.path))
            counts[face] += len(run)
            self._used[face].update(run)
            letters += [_letter(face, character) for character in run]
        return Line(letters, [_family(face) for face, _ in counts.most_common()])

    def font_rules(self) -> str:
        """CSS that embeds each face, cut down to the letters used."""
        rules = []
        for face, characters in self._used.items():
            source = f"url(data:font/otf;base64,{base64.b64encode(_cut_down(face, characters)).decode()})"
            # With its range, a face joins that of another figure on the same web page, and does not replace it.
            codes = ",".join(f"U+{ord(character):X}" for character in sorted(characters))
            rules.append(
                f"@font-face{{font-family:{_family(face)};font-weight:1 999;unicode-range:{codes};src:{source}}}"
            )
        return "\n".join(rules)


def _family(face: Path) -> str:
    return f"playhead-{hashlib.sha256(face.name.encode(errors='replace')).hexdigest()[:6]}"


def _open(face: Path) -> Any:
    """The first of a collection, as Pillow takes it. Its date stays, so that a figure is the same each time."""
    return TTFont(io.BytesIO(face.read_bytes()), fontNumber=0, recalcTimestamp=False)


@functools.lru_cache(maxsize=8)
def _glyphs(face: Path) -> tuple[Any, dict[int, str], float]:
    """A face's glyphs, their names by character, and what scales them to `EM`."""
    font = _open(face)
    return font.getGlyphSet(), font.getBestCmap(), EM / font["head"].unitsPerEm


@functools.lru_cache(maxsize=4096)
def _letter(face: Path, character: str) -> Letter:
    glyphs, names, scale = _glyphs(face)
    glyph, pen = glyphs[names.get(ord(character), ".notdef")], SVGPathPen(glyphs, ntos=lambda value: f"{value:.0f}")
    glyph.draw(TransformPen(pen, (scale, 0, 0, -scale, 0, 0)))
    return Letter(f"{_family(face)}-{ord(character):x}", pen.getCommands(), glyph.width * scale)


def _cut_down(face: Path, characters: set[str]) -> bytes:
    """Without kerning, ligatures or hints, so that a browser sets it just as the outlines lie."""
    font, options = _open(face), subset.Options(layout_features=[], hinting=False)
    options.drop_tables = [*options.drop_tables, "kern", "FFTM", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(characters))
    subsetter.subset(font)
    font.save(data := io.BytesIO())
    return data.getvalue()
