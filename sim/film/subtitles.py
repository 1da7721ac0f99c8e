"""An agent's words, in a band below its run."""

from collections.abc import Callable
from functools import lru_cache

from ..core.errors import unknown
from ..core.extras.words import Transcript
from ..core.run import Run
from ..core.sharing.cleaner import Cleaner
from .page import LINE_SPACING, Box, Page, Text, Theme
from .shot import ALL_WORDS

# Breaks (text, size_px, room_px, is_bold) into lines. Only a renderer knows how wide its letters are.
Wrap = Callable[[str, float, float, bool], list[str]]

_LINES = 3
_MOST_CHARACTERS = 1000  # More than the lines hold.


def unwrapped(text: str, size_px: float, room_px: float, is_bold: bool) -> list[str]:
    return [text]


class Speech:
    """What an agent said through a run, as a film may show it: with no folders and no secrets."""

    def __init__(self, run: Run) -> None:
        self.transcript, cleaner = Transcript(run), Cleaner.of([run])
        # A text is cleaned before it is cut, which could leave half a secret. It then stays for many frames.
        self._shown = lru_cache(maxsize=64)(lambda text, name: cleaner.said(name, text)[:_MOST_CHARACTERS])

    def at(self, name: str, frame: int) -> str:
        """On one line."""
        said = (each for each in self.transcript.at(frame) if name in (each.name, ALL_WORDS))
        return " ".join(" · ".join(self._shown(each.text, each.name) for each in said).split())


class Subtitles:
    def __init__(self, run: Run, name: str, theme: Theme, wrap: Wrap) -> None:
        """A run with no text has an empty band, so that it can be filmed beside one that speaks."""
        self._speech, self._name, self._theme = Speech(run), name, theme
        self._wrap = lru_cache(maxsize=1)(wrap)  # A text stays for many frames.
        sayings = self._speech.transcript.sayings
        names = (*sayings, ALL_WORDS)
        if sayings and name not in names:
            raise unknown("text extra", name, names)

    @staticmethod
    def height_px(width: float, height: float) -> int:
        return round(min((_LINES + 0.8) * LINE_SPACING * max(0.03 * min(width, height), 11.0), height / 3))

    def page(self, frame: int, box: Box) -> Page:
        text = self._speech.at(self._name, frame)
        size_px = box.height / ((_LINES + 0.8) * LINE_SPACING)
        room_px = box.width - 2 * size_px
        lines = self._wrap(text, size_px, room_px, False)
        if len(lines) > _LINES:
            lines = [*lines[: _LINES - 1], f"{lines[_LINES - 1][:-2]}…"]
        middle = box.width / 2, box.height / 2
        words = Text("\n".join(lines), middle, size_px, self._theme.ink, pivot=(0.5, 0.5), room_px=room_px)
        return Page(box, self._theme.panel, (words,) if text else ())
