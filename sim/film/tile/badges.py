"""What a tile lays over its scene: the inset, the status line, the agent's caveats, the legend and the verdict."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

from ...core.drawing import Color, Drawing, Label, Lines
from ...core.drawing.projection import REFERENCE_HEIGHT_PX
from ..page import WHITE, Box, Page, Plate, Text
from ..subtitles import Wrap

_PLATE: Color = (0.07, 0.08, 0.10, 0.82)
_CAVEAT: Color = (0.55, 0.3, 0.0, 0.92)
_RIM: Color = (0.45, 0.48, 0.54, 1.0)
_SMALLEST_LABEL_PX = 4.5
INSET_SHARE = 0.32  # Of the picture's shorter side.
_VERDICTS = {"solved": (0.05, 0.5, 0.3, 0.95), "unsolved": (0.3, 0.32, 0.36, 0.92), "invalid": (0.7, 0.3, 0.05, 0.95)}


class Badges:
    """Places the badges of one picture. Each takes its room from those that are placed after it."""

    def __init__(self, width_px: int, height_px: int, look: str) -> None:
        self._width_px, self._height_px = width_px, height_px
        self._text_px = max((0.026 if look == "debug" else 0.032) * min(width_px, height_px), 11.0)
        self._margin_px = round(0.6 * self._text_px)
        self._top_room_px = width_px - 2 * self._margin_px
        self._bottom_px = height_px - self._margin_px

    def inset(self, draw: Callable[[], Drawing], samples: int) -> Iterator[Page | Text]:
        """The agent's view at the top right. It is drawn only if it fits."""
        text_px, margin = self._text_px, self._margin_px
        side = max(round(INSET_SHARE * min(self._width_px, self._height_px)), 1)
        edge = max(round(text_px / 10), 1)
        left, below = self._width_px - margin - side, margin + side + edge
        self._top_room_px -= side + margin
        if left >= edge and below <= self._height_px:
            inset = Page(Box(edge, edge, side, side), draw(), samples=samples)
            yield Page(Box(left - edge, margin - edge, side + 2 * edge, side + 2 * edge), _RIM, (inset,))
            if side > 8 * text_px:
                at = left + side / 2, below + 2 * edge
                yield Text("Agent's view", at, 0.8 * text_px, WHITE, pivot=(0.5, 0.0), plate=_PLATE)

    def status(self, words: str) -> Text:
        """A line at the top left."""
        at = self._margin_px, self._margin_px
        return Text(words, at, self._text_px, WHITE, room_px=self._top_room_px, plate=_PLATE)

    def caveats(self, words: str, wrap: Wrap) -> Text:
        """A warning at the bottom left, on as many lines as it needs."""
        text_px, room_px = self._text_px, self._width_px - 2 * self._margin_px
        lines = "\n".join(wrap(words, 0.9 * text_px, room_px - text_px, False))
        text = Text(lines, (self._margin_px, self._bottom_px), 0.9 * text_px, WHITE, (0, 1), room_px, plate=_CAVEAT)
        self._bottom_px -= text.height_px + round(0.3 * text_px)
        return text

    def legend(self, entries: Sequence[tuple[Color, str]]) -> Iterator[Text | Plate]:
        """Named colours at the bottom left, one above another."""
        text_px, margin = self._text_px, self._margin_px
        for color, name in reversed(entries):
            text = Text(f"     {name}", (margin, self._bottom_px), 0.9 * text_px, WHITE, pivot=(0, 1), plate=_PLATE)
            yield text
            side, top = round(0.8 * text_px), self._bottom_px - text.height_px
            x, y = margin + round(0.45 * text_px), top + (text.height_px - side) // 2
            yield Plate(Box(x - 1, y - 1, side + 2, side + 2), (1.0, 1.0, 1.0, 0.5), side // 4)
            yield Plate(Box(x, y, side, side), (*color[:3], 1.0), side // 5)
            self._bottom_px = top - round(0.15 * text_px)

    def verdict(self, outcome: str, drawing: Drawing, *, is_under_status: bool) -> Iterator[Text]:
        """A puzzle's outcome at the top left, unless the drawing says it already."""
        plate, verdict = _VERDICTS.get(outcome), outcome.capitalize()
        is_said = any(isinstance(item, Label) and item.text == verdict for item in drawing.items)
        if plate and not is_said:
            at = self._margin_px, self._margin_px + (2.1 * self._text_px if is_under_status else 0)
            yield Text(verdict, at, self._text_px, WHITE, is_bold=True, plate=plate)


def lettered(drawing: Drawing, width_px: int, height_px: int) -> Drawing:
    """Text and lines scale with a picture's height, so they shrink in a tall one. A small tile has no labels."""
    factor, items = min(width_px / height_px, 1.0), []
    for item in drawing.items:
        if isinstance(item, Lines) and factor < 1:
            items.append(dataclasses.replace(item, width_px=item.width_px * factor))
        elif not isinstance(item, Label):
            items.append(item)
        elif item.size_px * factor * height_px / REFERENCE_HEIGHT_PX >= _SMALLEST_LABEL_PX:
            items.append(dataclasses.replace(item, size_px=item.size_px * factor))
    return dataclasses.replace(drawing, items=tuple(items))
