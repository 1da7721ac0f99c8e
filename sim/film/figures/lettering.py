"""A figure's type. It has the same size on paper in any panel, and a text that is too long takes more lines."""

import dataclasses
import math
import string
from collections.abc import Callable
from typing import NamedTuple

from ...core.drawing import Color, Label, Lines
from ...core.drawing.projection import REFERENCE_HEIGHT_PX
from ..page import Page, Text, Theme
from ..subtitles import Wrap

# The width of (line, size_px, is_bold). Only a renderer knows how wide its letters are.
Measure = Callable[[str, float, bool], float]

SMALL_PT, LABEL_PT, TITLE_PT = 7, 8, 9
NO_LETTERS = "none"
_THINNEST_PT = 0.3  # Printers lose thinner lines.


class Type(NamedTuple):
    """Sets text in points, on a page that has `px_per_pt`."""

    px_per_pt: float
    theme: Theme
    wrap: Wrap
    measure: Measure

    def px(self, length_pt: float) -> int:
        """A length in whole pixels, rounded up so that no text is smaller than it should be."""
        return math.ceil(length_pt * self.px_per_pt - 1e-6)

    def text(self, words: str, size_pt: float, room_px: float, color: Color, *, is_bold: bool = False) -> Text:
        """All of some words, on as many lines as they need. It hangs from the middle of its top."""
        size_px = self.px(size_pt)
        lines = self.wrap(words, size_px, room_px, is_bold)
        # The narrowest room that takes no more lines evens them out, so that no word is left alone on the last.
        longest_word_px = max((self.measure(word, size_px, is_bold) for word in words.split()), default=0.0)
        while len(lines) > 1 and (room_px := room_px - size_px) > longest_word_px + 2:
            if len(narrower := self.wrap(words, size_px, room_px, is_bold)) > len(lines):
                break
            lines = narrower
        return Text("\n".join(lines), (0, 0), size_px, color, pivot=(0.5, 0.0), is_bold=is_bold)

    def width_px(self, text: Text) -> int:
        """Of a text and its padding."""
        widths = (self.measure(line, text.font_px, text.is_bold) for line in text.text.split("\n"))
        return math.ceil(max(widths)) + 2 + 2 * text.padding_px[0]

    def reset(self, page: Page) -> Page:
        """Gives a scene's labels and notes the figure's small type, and its lines a width that prints."""
        width, height = page.box[2:]
        ground, per_px = page.ground, REFERENCE_HEIGHT_PX / height  # A drawing's sizes scale with its picture.
        if not isinstance(ground, tuple):
            drawn = []
            for item in ground.items:
                if isinstance(item, Label):
                    text = self.text(item.text, SMALL_PT, width - self.px(SMALL_PT + 2), item.color)
                    drawn.append(dataclasses.replace(item, text=text.text, size_px=text.size_px * per_px))
                elif isinstance(item, Lines):
                    least_px = _THINNEST_PT * self.px_per_pt * per_px
                    drawn.append(dataclasses.replace(item, width_px=max(item.width_px, least_px)))
                else:
                    drawn.append(item)
            ground = dataclasses.replace(ground, items=tuple(drawn))
        items = (self._inside(item, width, height) if isinstance(item, Text) else item for item in page.items)
        return dataclasses.replace(page, ground=ground, items=tuple(items))

    def _inside(self, text: Text, width: int, height: int) -> Text:
        """A note in small type, moved as little as it takes to lie within a picture."""
        room_px = width - self.px(SMALL_PT + 2)
        small = self.text(" ".join(text.text.split()), SMALL_PT, room_px, text.color, is_bold=text.is_bold)
        text = text._replace(text=small.text, size_px=small.size_px, room_px=math.inf)
        own_width, own_height = self.width_px(text), text.height_px
        x = max(min(text.at[0] - text.pivot[0] * own_width, width - own_width), 0)
        y = max(min(text.at[1] - text.pivot[1] * own_height, height - own_height), 0)
        return text._replace(at=(x, y), pivot=(0.0, 0.0))


def panel_letters(first: str, count: int) -> list[str]:
    """Gives "(a)", "(b)" and so on from the letter `first`, and after "(z)", "(aa)".

    With no letter given, one panel has none, and neither have more than the alphabet can name.
    """
    if first == NO_LETTERS or (not first and not 1 < count <= len(string.ascii_lowercase)):
        return [""] * count
    alphabet = string.ascii_uppercase if first.isupper() else string.ascii_lowercase
    start = alphabet.index(first or "a")
    places = (divmod(index, len(alphabet)) for index in range(start, start + count))
    return [f"({alphabet[letter] * (rounds + 1)})" for rounds, letter in places]
