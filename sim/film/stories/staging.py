"""What all stories share: their pace and their captions."""

import textwrap

from msgspec.structs import replace

from ...core.run import Run, return_text
from ..checks import LONGEST_TEXT
from ..shot import DEFAULT_SIZE_PX, SPEED_LIMITS, Clip, Note, Shot

FADE_S = 0.4
SLOW = 0.35
GLANCE_S = 0.9  # The longest for which a story stands still, after the last thing that it has shown.
_LETTERS_PER_S, _LEAST_READING_S = 20.0, 1.8
_WIDE_ASPECT = 1.7
_TITLE_SHARE, _CAPTION_SHARE = 0.048, 0.042  # Of a wide picture's height.


def caption(text: str, start_s: float = 0.0, end_s: float | None = None, tone: str = "neutral") -> Note:
    return Note("caption", short(text), round(start_s, 2), end_s and round(end_s, 2), tone=tone)


def reading_s(text: str) -> float:
    """Returns the least time for which a caption must stay, to be read."""
    return max(len(text) / _LETTERS_PER_S, _LEAST_READING_S)


def lettered(shot: Shot, clip: Clip) -> Clip:
    """Gives a wide film large captions, and lays its title over a corner, so that the scene gets that band's room."""
    width, height = shot.size_px or DEFAULT_SIZE_PX
    if width < _WIDE_ASPECT * height:
        return clip
    notes = tuple(replace(note, size=_CAPTION_SHARE) if note.kind == "caption" else note for note in clip.notes)
    if not clip.title or clip.tiles[0].status:  # The status line has that corner.
        return replace(clip, notes=notes)
    return replace(clip, notes=notes, title_place="top-left", title_size=_TITLE_SHARE)


def short(text: str) -> str:
    return textwrap.shorten(text, LONGEST_TEXT, placeholder="…")


def totals_text(run: Run, *, has_cost: bool) -> str:
    """Spells a run's totals, as in "return 12.3, cost 4"."""
    text = f"return {return_text(run.total_reward, run.labels, digits=3)}"
    return f"{text}, cost {run.total_cost:g}" if has_cost else text


def speed_for(scene_s: float, film_s: float) -> float:
    """Returns a stretch's speed: real time, unless that would take longer than `film_s`."""
    return round(min(max(scene_s / film_s, 1.0), SPEED_LIMITS[1]), 2)
