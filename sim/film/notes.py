"""Labels and arrows over a tile."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.columns import Array
from ..core.drawing import Color
from .checks import rgb_of
from .page import WHITE, FilledPolygon, Text
from .shot import Note
from .subtitles import Wrap

_FADE_S = 0.2
_MARKS = {"neutral": (1.0, 0.72, 0.15), "good": (0.15, 0.8, 0.45), "bad": (1.0, 0.33, 0.28)}
_PLATE = (0.07, 0.08, 0.10)
_TEXT_SHARE = 0.04  # Of the tile's shorter side.
_MOST_LINES = 4


class Pointing(NamedTuple):
    note: Note
    opacity: float


def opacity_at(note: Note, time_s: float) -> float:
    """It fades in and out, except at the ends of its clip."""
    since_s = time_s - note.start if note.start > 0 else _FADE_S
    left_s = _FADE_S if note.end is None else note.end - time_s
    return round(min(max(min(since_s, left_s) / _FADE_S, 0.0), 1.0), 3)


def color_of(note: Note, opacity: float) -> Color:
    return (*(rgb_of(note.colour) if note.colour else _MARKS[note.tone]), opacity)


def text_place_px(note: Note, target_px: Array, size_px: tuple[int, int]) -> Array:
    """With no offset, the text stands above what it names, and towards the middle."""
    x, y = target_px / size_px
    offset = note.offset or (0.5 * (0.5 - x) - 0.1, -0.27 if y > 0.36 else 0.27)
    return target_px + np.multiply(offset, size_px[1])


def pointer_items(
    note: Note, opacity: float, target_px: Array, size_px: tuple[int, int], wrap: Wrap
) -> Iterator[FilledPolygon | Text]:
    """Nothing, while the target is out of sight."""
    if not np.all((target_px >= 0) & (target_px <= size_px)):
        return
    text_px, color = max(_TEXT_SHARE * min(size_px), 11.0), color_of(note, opacity)
    if note.size:
        text_px = min(note.size * size_px[1], size_px[0] / 6)
    room_px = min(max(0.45 * size_px[0], 14 * text_px), size_px[0] - 2 * text_px)
    lines = wrap(note.text, text_px, room_px - 1.1 * text_px, True)[:_MOST_LINES]
    ink, plate = (*WHITE[:3], opacity), (*_PLATE, 0.88 * opacity)
    text = Text("\n".join(lines), (0, 0), text_px, ink, room_px=room_px, is_bold=True, plate=plate)
    margin_px = np.minimum((text_px, (text.height_px + text_px) / 2), np.divide(size_px, 2))
    tail_px = np.clip(text_place_px(note, target_px, size_px), margin_px, size_px - margin_px)
    if (length_px := float(np.hypot(*(target_px - tail_px)))) > 2 * text_px:
        ahead = (target_px - tail_px) / length_px
        if note.kind == "arrow":
            tip = length_px / text_px - (0.7 if note.object else 0.0)  # It stops short, and leaves the object in sight.
            half = [(0.0, 0.13), (tip - 0.95, 0.13), (tip - 1.05, 0.5), (tip, 0.0)]
        else:
            tip = length_px / text_px
            half = [(0.0, 0.045), *((tip - 0.2 * np.cos(a), 0.2 * np.sin(a)) for a in np.linspace(0.23, np.pi, 8))]
        outline = np.array([*half, *((along, -aside) for along, aside in reversed(half))]) * text_px
        points = tail_px + outline @ np.array([ahead, (-ahead[1], ahead[0])])
        yield FilledPolygon(tuple((x, y) for x, y in points.tolist()), color)
    if note.text:
        # Near an edge, the text turns about a point nearer to that end, and so stays inside whatever its width.
        x, y = tail_px.tolist()
        inside = (x - margin_px[0] / 2) / room_px, 1 - (size_px[0] - margin_px[0] / 2 - x) / room_px
        yield text._replace(at=(x, y), pivot=(float(max(min(0.5, inside[0]), inside[1])), 0.5))
