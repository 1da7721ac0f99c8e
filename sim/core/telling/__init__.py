"""A failure as a viewer is told it: a few words for each moment, and what to look at. A story films this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from ..run import Run

MOST_WORDS = 12
WHY, THE_FIX = "Why", "The fix"
_FRAME_NUMBER = re.compile(r",? (?:at|from|to|by|until) frame \d+")
_CLAUSE_END = re.compile(r"[.;:,](?: |$)")


class TestedCause(Protocol):
    """A cause that has beaten its placebo, with the branch that shows it."""

    @property
    def kind(self) -> str: ...
    @property
    def subject(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def pick_id(self) -> int | None: ...
    @property
    def is_about_policy(self) -> bool: ...
    @property
    def run(self) -> Run: ...


class Evidence(NamedTuple):
    """What the experiments on a failure found. A story claims nothing else."""

    fix: Run | None
    rescue: Run | None
    last_avoidable: int | None
    causes: Sequence[TestedCause]

    @property
    def remedies(self) -> list[Run]:
        """The branches that avoid the failure, the smallest change first."""
        return [run for run in (self.fix, self.rescue) if run is not None]


class Pointer(NamedTuple):
    """An arrow with a word or two. It points at a place, or else at an object, or with neither at whatever moves.

    Attributes:
        pick_id: The object, which is lit up unless the tone is neutral.
        reveals: Whether all other objects turn translucent, so that this one stands out and nothing hides it.
    """

    text: str
    pick_id: int | None = None
    point_world: ArrayLike | None = None
    tone: str = "bad"
    reveals: bool = False


@dataclass(frozen=True)
class Beat:
    """One moment with one thing to say.

    Attributes:
        subject_world: (n, 2 or 3) points for the camera to close in on. With None, it holds the whole scene.
        title: For a beat between the failure and the comparison.
        pointers_after: With any, the comparison's run is shown beside the failed one, and has these.
    """

    caption: str
    frame: int
    pointers: tuple[Pointer, ...] = ()
    subject_world: ArrayLike | None = None
    title: str = WHY
    pointers_after: tuple[Pointer, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """The failed run beside a better one, which differs only in what the story has blamed.

    Attributes:
        caption: What is changed. It is said while the runs play, so it must not claim how they end.
        outcome: What comes of the change. It is said once both runs have got there.
        ends, results: For the failed run and then the better one: the last frame to show, and an arrow there.
        close_ups: For each, points for its camera to close in on as it ends, if the difference is too small from afar.
    """

    caption: str
    outcome: str
    run: Run
    start: int
    ends: tuple[int, int]
    results: tuple[Pointer, Pointer]
    subject_world: ArrayLike | None = None
    title: str = THE_FIX
    close_ups: tuple[ArrayLike, ArrayLike] | None = None


@dataclass(frozen=True)
class Telling:
    """The beats of a failure's story. With no `goal`, the scene's own is told. `overlays` are added to the usual."""

    failure: Beat
    goal: Beat | None = None
    reasons: tuple[Beat, ...] = ()
    comparison: Comparison | None = None
    overlays: tuple[str, ...] = ()


def brief(text: str, otherwise: str) -> str:
    """Shortens a debugger's sentence to a caption: no frame numbers, and only as many clauses as fit.

    Returns `otherwise` if even the first clause is too long.
    """
    text = _FRAME_NUMBER.sub("", text)
    if len(text.split()) <= MOST_WORDS:
        return text or otherwise
    openings = (text[: end.start()] for end in reversed(list(_CLAUSE_END.finditer(text))))
    return next((f"{each}." for each in openings if 2 < len(each.split()) <= MOST_WORDS), otherwise)


def last_chance(evidence: Evidence, pointers: tuple[Pointer, ...] = (), subject_world: ArrayLike | None = None) -> Beat:
    """Makes the beat at the last frame from which anything avoided the failure. There must be such a frame."""
    assert evidence.last_avoidable is not None
    caption = "Up to here, acting differently could still save it."
    return Beat(caption, evidence.last_avoidable, pointers, subject_world, title="The last chance")
