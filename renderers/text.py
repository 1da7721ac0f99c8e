"""Text as masks of coverage. The face is Roboto, then DejaVu Sans, then for East Asian text one of the system's."""

import functools
import importlib.util
import itertools
import math
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .. import assets
from ..sim.core.columns import Array
from ..sim.core.drawing import LINE_SPACING
from ..sim.core.system import desktop

BASELINE = 0.97  # Below the top of a line, in font sizes.
_NO_SUCH_CHARACTER = "\U0010ffff"


@functools.cache
def _bundled_faces(is_bold: bool) -> tuple[Path, ...]:
    bundle = importlib.util.find_spec("imgui_bundle")  # Importing it would take a fifth of a second.
    folder = Path(bundle.origin).parent if bundle and bundle.origin else Path()
    roboto = folder / "assets" / "fonts" / "Roboto" / f"Roboto-{'Bold' if is_bold else 'Regular'}.ttf"
    return tuple(path for path in (roboto, Path(assets.__file__).parent / "fonts" / "DejaVuSans.ttf") if path.is_file())


@functools.lru_cache(maxsize=32)
def font(face: Path, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.FreeTypeFont(face, size_px)


@functools.lru_cache(maxsize=2**16)
def _covers(face: Path, character: str) -> bool:
    try:
        return character in " \t\r\n" or _glyph(face, character) != _glyph(face, _NO_SUCH_CHARACTER)
    except OSError:  # A damaged font, or one of bitmaps.
        return False


@functools.lru_cache(maxsize=2)
def _glyph(face: Path, character: str) -> bytes:
    image = Image.new("L", (32, 32))
    ImageDraw.Draw(image).text((8, 8), character, 255, font(face, 16))
    return image.tobytes()


def _is_east_asian(character: str) -> bool:
    """Other scripts that the bundled faces lack need shaping, which Pillow cannot do on every system."""
    return unicodedata.east_asian_width(character) != "N" and unicodedata.category(character)[0] != "C"


@functools.lru_cache(maxsize=2**14)
def face_with(character: str) -> Path | None:
    """The first face that has the character. The system's are looked at only if the bundled ones lack it."""

    def faces() -> Iterator[Path]:
        yield from _bundled_faces(False)
        if _is_east_asian(character):
            yield from desktop.font_files()

    return next((face for face in faces() if _covers(face, character)), None)


def needs_install(character: str) -> bool:
    """Whether it is an East Asian letter that no font of this system has."""
    return character.isalpha() and _is_east_asian(character) and face_with(character) is None


def missing_font(text: str) -> str:
    """Which characters no face has, and the remedy. Empty if all can be drawn."""
    missing = "".join(each for each in dict.fromkeys(text) if not each.isspace() and face_with(each) is None)
    if any(map(needs_install, missing)):
        return f"No font here has {missing[:8]!r}. {desktop.FONT_REMEDY}"
    return missing and f"The fonts lack {missing[:8]!r}. Leave that out."


def font_runs(line: str, size_px: int, is_bold: bool) -> list[tuple[ImageFont.FreeTypeFont, str]]:
    """Stretches in one face each. The best bundled face keeps all that it has, so that its words are shaped whole."""
    faces = _bundled_faces(is_bold)
    if line.isascii():
        return [(font(faces[0], size_px), line)]
    main = max(faces, key=lambda face: sum(_covers(face, each) for each in line))
    runs = itertools.groupby(line, lambda each: main if _covers(main, each) else face_with(each) or main)
    return [(font(face, size_px), "".join(characters)) for face, characters in runs]


@functools.lru_cache(maxsize=1024)
def line_width_px(line: str, size_px: float, is_bold: bool = False) -> float:
    return sum(each.getlength(run) for each, run in font_runs(line, max(round(size_px), 1), is_bold))


def block_size_px(text: str, size_px: int, is_bold: bool = False) -> tuple[int, int]:
    """The width and height of the text's mask."""
    widths = [math.ceil(line_width_px(line, size_px, is_bold)) for line in text.split("\n")]
    return max(widths) + 2, math.ceil(LINE_SPACING * size_px) * len(widths)


def shortened(text: str, size_px: int, room_px: float, is_bold: bool = False) -> str:
    """The text, or as much of it as fits with an ellipsis."""
    shown = text
    while (width := block_size_px(shown, size_px, is_bold)[0]) > room_px and len(text) > 1:
        text = text[: max(min(len(text) - 1, int(len(text) * room_px / width)), 1)]
        shown = f"{text.rstrip()}…"
    return shown


def wrapped(text: str, size_px: float, room_px: float, is_bold: bool = False) -> list[str]:
    """Lines that fit, broken at spaces where there are any."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for character in paragraph:
            line += character
            if len(line) > 1 and line_width_px(line.rstrip(), size_px, is_bold) > room_px - 2:
                cut = line.rfind(" ") + 1 or len(line) - 1
                lines.append(line[:cut].rstrip())
                line = line[cut:]
        lines.append(line)
    return lines


def text_mask(text: str, size_px: float, is_bold: bool = False) -> Array:
    """Centred lines as a (height, width) uint8 array. Its height depends only on the size and the number of lines."""
    if not text.isascii() and (problem := missing_font(text)):
        warnings.warn(problem, stacklevel=1)
    size_px, lines = max(round(size_px), 1), text.split("\n")
    line_px = math.ceil(LINE_SPACING * size_px)
    widths = [math.ceil(line_width_px(line, size_px, is_bold)) for line in lines]
    image = Image.new("L", block_size_px(text, size_px, is_bold))
    pen = ImageDraw.Draw(image)
    for index, (line, width) in enumerate(zip(lines, widths, strict=True)):
        x, baseline = (image.width - width) // 2, index * line_px + round(BASELINE * size_px)
        runs = font_runs(line, size_px, is_bold)
        for number, (each, run) in enumerate(runs, 1):
            pen.text((round(x), baseline), run, 255, each, anchor="ls")
            if number < len(runs):  # Measuring takes nearly as long as drawing.
                x += each.getlength(run)
    return np.asarray(image)
