"""Text as masks of coverage. The face is the window's Roboto, or DejaVu Sans for text that Roboto does not cover."""

import functools
import importlib.util
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .. import assets
from ..sim.core.columns import Array

_NO_SUCH_CHARACTER = "\U0010ffff"


@functools.cache
def _faces(is_bold: bool) -> tuple[Path, ...]:
    bundle = importlib.util.find_spec("imgui_bundle")  # Importing it would take a fifth of a second.
    folder = Path(bundle.origin).parent if bundle and bundle.origin else Path()
    roboto = folder / "assets" / "fonts" / "Roboto" / f"Roboto-{'Bold' if is_bold else 'Regular'}.ttf"
    return tuple(path for path in (roboto, Path(assets.__file__).parent / "fonts" / "DejaVuSans.ttf") if path.is_file())


@functools.lru_cache(maxsize=32)
def _font(face: Path, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face, size_px)


@functools.lru_cache(maxsize=4096)
def _covers(face: Path, character: str) -> bool:
    return character.isspace() or _glyph(face, character) != _glyph(face, _NO_SUCH_CHARACTER)


def _glyph(face: Path, character: str) -> bytes:
    image = Image.new("L", (32, 32))
    ImageDraw.Draw(image).text((8, 8), character, 255, _font(face, 16))
    return image.tobytes()


def uncovered(text: str) -> str:
    """The characters that no bundled face has."""
    return "".join(each for each in dict.fromkeys(text) if not any(_covers(face, each) for face in _faces(False)))


def font_for(text: str, size_px: float, is_bold: bool = False) -> ImageFont.FreeTypeFont:
    faces = _faces(is_bold)
    face = faces[0] if text.isascii() else max(faces, key=lambda face: sum(_covers(face, each) for each in text))
    return _font(face, max(round(size_px), 1))


def text_mask(text: str, size_px: float, is_bold: bool = False) -> Array:
    """Centred lines as a (height, width) uint8 array. Its height depends only on the size and the number of lines."""
    font, lines = font_for(text, size_px, is_bold), text.split("\n")
    line_px = math.ceil(1.25 * font.size)
    widths = [math.ceil(font.getlength(line)) for line in lines]
    image = Image.new("L", (max(widths) + 2, line_px * len(lines)))
    pen = ImageDraw.Draw(image)
    for index, (line, width) in enumerate(zip(lines, widths, strict=True)):
        baseline = index * line_px + round(0.97 * font.size)
        pen.text(((image.width - width) // 2, baseline), line, 255, font, anchor="ls")
    return np.asarray(image)
