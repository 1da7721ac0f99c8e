"""Text and plates on (height, width, 4) uint8 pictures."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Color
from ...sim.core.view import DARK_BACKDROP
from ..text import line_width_px, text_mask

WHITE: Color = (1.0, 1.0, 1.0, 1.0)
PLATE: Color = (0.07, 0.08, 0.10, 0.82)
SMALLEST_TEXT_PX = 9.0


class Box(NamedTuple):
    """A rectangle of pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int

    def of(self, picture: Array) -> Array:
        return picture[self.y : self.y + self.height, self.x : self.x + self.width]


@dataclass(frozen=True)
class Theme:
    backdrop: Color
    panel: Color
    ink: Color
    faint: Color
    score: Color
    cost: Color


THEMES = {
    "dark": Theme(
        DARK_BACKDROP,
        panel=(0.14, 0.155, 0.185, 1.0),
        ink=(0.94, 0.95, 0.97, 1.0),
        faint=(0.63, 0.66, 0.72, 1.0),
        score=(0.35, 0.7, 1.0, 1.0),
        cost=(1.0, 0.55, 0.25, 1.0),
    ),
    "light": Theme(  # For paper, so the backdrop is white.
        WHITE,
        panel=(0.93, 0.94, 0.96, 1.0),
        ink=(0.1, 0.11, 0.13, 1.0),
        faint=(0.38, 0.41, 0.46, 1.0),
        score=(0.0, 0.42, 0.75, 1.0),
        cost=(0.82, 0.35, 0.0, 1.0),
    ),
}


def blank(width: int, height: int, color: Color) -> Array:
    return (
        np.full((height, width), _bytes((*color[:3], 1.0)).view(np.uint32)[0]).view(np.uint8).reshape(height, width, 4)
    )


def stamp(picture: Array, mask: Array, x: int, y: int, color: Color) -> None:
    """Paints a colour through a mask whose top left is at (x, y). What lies outside the picture is left out."""
    region = picture[max(y, 0) : max(y + mask.shape[0], 0), max(x, 0) : max(x + mask.shape[1], 0)]
    coverage = mask[max(-y, 0) :, max(-x, 0) :][: region.shape[0], : region.shape[1], None]
    share = coverage * np.float32(color[3] / 255)
    region[...] = region + (_bytes((*color[:3], 1.0)).astype(np.float32) - region) * share + np.float32(0.5)


def write(
    picture: Array,
    text: str,
    at: tuple[float, float],
    size_px: float,
    color: Color,
    *,
    pivot: tuple[float, float] = (0.0, 0.0),
    room_px: float = math.inf,
    is_bold: bool = False,
    plate: Color | None = None,
) -> Box:
    """Writes text, cut to fit `room_px`, with the point `pivot` (0..1) of its box at `at`. Returns that box."""
    size_px = max(size_px, SMALLEST_TEXT_PX)
    pad_x, pad_y = (round(0.55 * size_px), round(0.25 * size_px)) if plate else (0, 0)
    mask = _mask(text, round(size_px), is_bold, room_px - 2 * pad_x)
    width, height = mask.shape[1] + 2 * pad_x, mask.shape[0] + 2 * pad_y
    box = Box(round(at[0] - pivot[0] * width), round(at[1] - pivot[1] * height), width, height)
    if plate:
        stamp(picture, rounded(width, height, round(0.35 * size_px)), box.x, box.y, plate)
    stamp(picture, mask, box.x + pad_x, box.y + pad_y, color)
    return box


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


@functools.lru_cache(maxsize=64)
def rounded(width: int, height: int, radius: int) -> Array:
    x, y = (np.maximum(np.abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius, 0) for side in (width, height))
    return np.round(255 * np.clip(max(radius, 0.5) + 0.5 - np.hypot(x, y[:, None]), 0, 1)).astype(np.uint8)


@functools.lru_cache(maxsize=128)
def _mask(text: str, size_px: int, is_bold: bool, room_px: float) -> Array:
    mask = text_mask(text, size_px, is_bold)
    while mask.shape[1] > room_px and len(text) > 1:
        text = text[: max(min(len(text) - 1, int(len(text) * room_px / mask.shape[1])), 1)]
        mask = text_mask(f"{text.rstrip()}…", size_px, is_bold)
    return mask


def _bytes(color: Color) -> Array:
    return np.array([round(255 * channel) for channel in color], np.uint8)
