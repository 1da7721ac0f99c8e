"""Titles, captions and pictures that lie over the whole of a page."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ...core.drawing import Color
from ..checks import PLACES, rgb_of
from ..notes import opacity_at
from ..page import SMALLEST_TEXT_PX, Bitmap, Box, Text, Theme
from ..shot import Clip, Note
from ..subtitles import Wrap
from .pictures import open_picture

USUAL_SIZES = {"title": 0.09, "caption": 0.04, "picture": 0.12}  # Shares of the page's height.
USUAL_PLACES = {"title": "centre", "caption": "bottom", "picture": "top-right"}
CLIP_PARTS = {"title": "title", "caption": "caption", "logo": "picture"}  # A clip's own keys, and their kinds of note.

_MARGIN_SHARE = 0.045  # Of the page's shorter side.
_MOST_LINES = 3
_LEAST_CONTRAST = 4.5  # WCAG's, for small text.

# Which of a clip's things it is: the index of a note, or one of `CLIP_PARTS`.
Key = int | str


class _Placed(NamedTuple):
    key: Key
    note: Note
    item: Text | Bitmap


def as_note(clip: Clip, part: str) -> Note:
    """A clip's own title, caption or logo, as a note that lasts all through it."""
    content = {"file" if part == "logo" else "text": getattr(clip, part)}
    style = {name: getattr(clip, f"{part}_{name}", getattr(Note(), name)) for name in ("place", "size", "colour")}
    return Note(CLIP_PARTS[part], **content, **style)


def ink_of(note: Note, theme: Theme, usual: Color | None = None) -> Color:
    """The colour of a text: its own, or else its tone's."""
    if note.colour:
        return (*rgb_of(note.colour), 1.0)
    return {"good": theme.score, "bad": theme.cost}.get(note.tone, usual or theme.ink)


class Titles:
    """What lies over a clip's pages, laid out for one size. Things that share a named place and a time are stacked."""

    def __init__(self, notes: dict[Key, Note], size_px: tuple[int, int], theme: Theme, wrap: Wrap) -> None:
        self._size_px, self._theme, self._wrap = size_px, theme, wrap
        self._margin_px = round(_MARGIN_SHARE * min(size_px))
        by_place: dict[object, list[_Placed]] = {}
        for key, note in notes.items():
            item = self._bitmap(note) if note.kind == "picture" else self._text(note)
            place = note.place or USUAL_PLACES[note.kind]
            by_place.setdefault(place if isinstance(place, str) else (key,), []).append(_Placed(key, note, item))
        stacks = (stack for group in by_place.values() for stack in _at_the_same_time(group))
        placed = [each for stack in stacks for each in self._stacked(stack)]
        self._placed = sorted(placed, key=lambda each: isinstance(each.item, Text))  # No picture hides a text.

    def at(self, time_s: float) -> dict[Key, Text | Bitmap]:
        """Those on show at a time, from the back to the front."""
        shown = ((each, opacity_at(each.note, time_s)) for each in self._placed)
        return {each.key: _faded(each.item, opacity) for each, opacity in shown if opacity}

    def _room_px(self, note: Note) -> tuple[int, int]:
        """A named place keeps a margin, but not around a picture that is to fill the page."""
        has_margin = not isinstance(note.place, tuple) and (note.size or 0) < 1
        width, height = (max(side - 2 * self._margin_px * has_margin, 1) for side in self._size_px)
        return width, height

    def _bitmap(self, note: Note) -> Bitmap:
        pixels, (room_width, room_height) = open_picture(note.file), self._room_px(note)
        width, height = pixels.image.size
        wanted_px = (note.size or USUAL_SIZES["picture"]) * self._size_px[1]
        scale = min(wanted_px / height, room_width / width, room_height / height)
        return Bitmap(pixels, Box(0, 0, max(round(width * scale), 1), max(round(height * scale), 1)))

    def _text(self, note: Note) -> Text:
        """A title has a halo, and a caption a plate. A long one shrinks until it fits."""
        is_title, ink = note.kind == "title", ink_of(note, self._theme)
        size_px = note.size * self._size_px[1] if note.size else USUAL_SIZES[note.kind] * min(self._size_px)
        backing = backing_for(ink)
        text = Text("", (0, 0), size_px, ink, is_bold=is_title)
        text = text._replace(halo=(*backing[:3], 1.0)) if is_title else text._replace(plate=backing)
        room_px, most_lines = self._size_px[0] - 2 * self._margin_px, max(_MOST_LINES, note.text.count("\n") + 1)
        while True:
            lines = self._wrap(note.text, text.font_px, room_px - 2 * text.padding_px[0], is_title)
            text = text._replace(text="\n".join(lines))
            splits_a_word = len(text.text.split()) > len(note.text.split()) and note.text.isascii()
            fits = len(lines) <= most_lines and text.height_px <= self._room_px(note)[1] and not splits_a_word
            if fits or text.size_px <= SMALLEST_TEXT_PX:
                break
            text = text._replace(size_px=0.92 * text.size_px)
        for share in (0.9, 0.8, 0.7, 0.6) if len(lines) > note.text.count("\n") + 1 else ():  # Evens the lines out.
            narrower = "\n".join(
                self._wrap(note.text, text.font_px, share * room_px - 2 * text.padding_px[0], is_title)
            )
            if narrower.count("\n") < len(lines) and len(narrower.split()) <= len(text.text.split()):
                text = text._replace(text=narrower)
        return text

    def _stacked(self, stack: Sequence[_Placed]) -> list[_Placed]:
        """Puts things at their one place, each in the first row that is free when it starts."""
        rows: list[list[_Placed]] = []
        for each in stack:
            row = next((row for row in rows if _end_s(row[-1].note) <= each.note.start), None)
            if row is None:
                rows.append([each])
            else:
                row.append(each)
        rows.sort(key=lambda row: ("picture", "title", "caption").index(row[0].note.kind))
        note, gap_px = stack[0].note, self._margin_px // 3
        place = note.place or USUAL_PLACES[note.kind]
        across, down = PLACES[place] if isinstance(place, str) else place
        heights = [max(_height_px(each.item) for each in row) for row in rows]
        total_px = sum(heights) + gap_px * (len(rows) - 1)
        (width, height), (room_width, room_height) = self._size_px, self._room_px(note)
        x = (width - room_width) / 2 + across * room_width
        first_top = max((height - room_height) / 2 + down * (room_height - total_px), 0)
        tops = itertools.accumulate((row_px + gap_px for row_px in heights), initial=first_top)
        return [
            each._replace(item=_moved(each.item, (x, top + down * row_px), (across, down)))
            for row, row_px, top in zip(rows, heights, tops, strict=False)
            for each in row
        ]


def backing_for(ink: Color) -> Color:
    """Black or white, as see-through as it can be while the ink stands out from it over any backdrop."""
    shade = 0.0 if _contrast(ink, 0.0) >= _contrast(ink, 1.0) else 1.0
    for opacity in (0.72, 0.8, 0.88, 0.94):
        over_opposite = opacity * shade + (1 - opacity) * (1 - shade)
        if _contrast(ink, over_opposite) >= _LEAST_CONTRAST:
            return shade, shade, shade, opacity
    return shade, shade, shade, 1.0


def _contrast(ink: Color, grey: float) -> float:
    """WCAG's ratio between a colour and a grey."""

    def linear(level: float) -> float:
        return level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4

    lights = 0.2126 * linear(ink[0]) + 0.7152 * linear(ink[1]) + 0.0722 * linear(ink[2]), linear(grey)
    return (max(lights) + 0.05) / (min(lights) + 0.05)


def _at_the_same_time(group: Sequence[_Placed]) -> list[list[_Placed]]:
    """Splits things into sets, of which no two are ever on show together. Each is in order of time."""
    sets: list[list[_Placed]] = []
    busy_until_s = -math.inf
    for each in sorted(group, key=lambda each: each.note.start):
        if each.note.start >= busy_until_s:
            sets.append([])
        sets[-1].append(each)
        busy_until_s = max(busy_until_s, _end_s(each.note))
    return sets


def _end_s(note: Note) -> float:
    return math.inf if note.end is None else note.end


def _height_px(item: Text | Bitmap) -> int:
    return item.height_px if isinstance(item, Text) else item.box.height


def _moved(item: Text | Bitmap, at: tuple[float, float], pivot: tuple[float, float]) -> Text | Bitmap:
    """The item with the point `pivot` (0..1) of its box at a place."""
    if isinstance(item, Text):
        return item._replace(at=at, pivot=pivot)
    x, y = round(at[0] - pivot[0] * item.box.width), round(at[1] - pivot[1] * item.box.height)
    return item._replace(box=item.box._replace(x=x, y=y))


def _faded(item: Text | Bitmap, opacity: float) -> Text | Bitmap:
    def fade(color: Color | None) -> Color | None:
        return color and (*color[:3], color[3] * opacity)

    if isinstance(item, Bitmap):
        return item._replace(opacity=opacity)
    return item._replace(color=(*item.color[:3], opacity), plate=fade(item.plate), halo=fade(item.halo))
