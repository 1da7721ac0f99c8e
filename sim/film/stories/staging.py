"""What all stories share: their pace and their captions."""

import textwrap
from collections.abc import Sequence

from msgspec.structs import replace

from ...core.run import Run, return_text
from ..checks import LONGEST_TEXT
from ..shot import DEFAULT_SIZE_PX, SPEED_LIMITS, Clip, Note, Shot

FADE_S = 0.4
SLOW = 0.35
_EASING_S = 0.5  # Of the film, at the faster speed.
_WIDE_ASPECT = 1.7
_TITLE_SHARE, _CAPTION_SHARE = 0.048, 0.042  # Of a wide picture's height.


def caption(text: str, start_s: float = 0.0, end_s: float | None = None, tone: str = "neutral") -> Note:
    return Note("caption", short(text), round(start_s, 2), end_s and round(end_s, 2), tone=tone)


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


def slowing(windows: Sequence[tuple[int, int]], span: tuple[int, int], frame_s: float, fast: float) -> dict[int, float]:
    """Ramps for slow motion within each window, and `fast` between. The windows are in order, and apart."""
    ramps = {frame: SLOW for window in windows for frame in window}
    edges = [span[0], *(frame for window in windows for frame in window), span[1]]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        easing = min(round(_EASING_S * min(fast, 2.0) / frame_s), (last - first) // 3)
        for frame, is_eased in ((first, first in ramps), (last, last in ramps)):
            if is_eased and last - first > 1:
                ramps.setdefault(frame + max(easing, 1) * (1 if frame == first else -1), fast)
    return ramps or {span[0]: fast}
