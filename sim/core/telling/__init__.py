"""A failure as a viewer is told it: a few words for each moment, and what to look at. A story films this."""

import abc
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from ..columns import Array
from ..run import Run

MOST_WORDS = 12
WHY, THE_FIX, LAST_CHANCE = "Why", "The fix", "The last chance"
_FRAME_NUMBER = re.compile(r",? (?:at|from|to|by|until) frame \d+")
_EPISODE = re.compile(r"(?<=[Tt]he )episode")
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


class Callout(NamedTuple):
    """An arrow with a word or two. It points at an object, or else at a place, or with neither at whatever moves.

    Attributes:
        pick_id: The object. If that is not drawn, as when it has faded, `point_world` stands in.
        must_show: Whether all other objects turn pale, and the story is filmed from a side where this one shows.
            If it shows from none, they turn translucent too.
        glows: Whether the object takes on the tone's colour.
        radius_world: Of a dashed ring around the target. With no text, there is only this ring.
        line_to_world: The other end of a dashed line from `point_world`. The arrow points at its middle.
        is_early: Whether it only names something, and so may come while the run still plays up to its beat.
    """

    text: str
    pick_id: int | None = None
    point_world: ArrayLike | None = None
    tone: str = "bad"
    must_show: bool = False
    glows: bool = False
    radius_world: float = 0.0
    line_to_world: ArrayLike | None = None
    is_early: bool = False


BySide = tuple[tuple[Callout, ...], tuple[Callout, ...]]  # For the failed run, and then for the better one.


@dataclass(frozen=True)
class Beat:
    """One moment with one thing to say.

    Attributes:
        subject_world: (n, 2 or 3) points for the camera to close in on. With None, it holds the whole scene.
            In a 3D scene, points of two numbers are a patch of floor, which is seen from above.
        title: For a beat between the failure and the comparison.
        since: For such a beat, an earlier frame from which it plays up to its own.
        followed: Pointers that go along with their objects while it plays.
        is_of_better: Whether it shows the comparison's run, and not the failed one.
        pointers_after: With any, the comparison's run is shown beside the failed one, and has these.
        subjects_world: For the failure, (frames, n, 2 or 3) points at each frame, for the camera to go along with.
        beyond_world: For the failure, a far place on the floor, which is seen behind the subject from low down.
        close_up_world: For a beat that plays, points for the camera to close in on as it ends.
        revealed_id: An object that shows through all others, which turn pale as the camera closes in.
    """

    caption: str
    frame: int
    pointers: tuple[Callout, ...] = ()
    subject_world: ArrayLike | None = None
    title: str = WHY
    since: int | None = None
    followed: tuple[Callout, ...] = ()
    is_of_better: bool = False
    pointers_after: tuple[Callout, ...] = ()
    subjects_world: Array | None = None
    beyond_world: ArrayLike | None = None
    close_up_world: ArrayLike | None = None
    revealed_id: int | None = None


@dataclass(frozen=True)
class SideBySide:
    """The failed run beside a better one, which differs only in what the story has blamed.

    Attributes:
        caption: What is changed. It is said while the runs play, so it must not claim how they end.
        outcome: What comes of the change. It is said as the runs slow down into their ends.
        ends, results: For the failed run and then the better one: the last frame to show, and the arrows there.
        title: Stands over the better run.
        followed: For each, pointers that go along with their objects until it ends.
        close_ups: For each, points for its camera to close in on as it ends, if the difference is too small from afar.
        tone: Of the outcome.
        deciding_frame: Up to which they play slowly at first, if what decides the outcome happens early.
        outcome_frame: From which the outcome is plain, if that is well before the end.
        subjects_world: For each, points at each frame for its camera to go along with, as a `Beat` has them.
        beyond_world: A far place that both cameras face all the while, as they go along.
    """

    caption: str
    outcome: str
    run: Run
    start: int
    ends: tuple[int, int]
    results: BySide
    subject_world: ArrayLike | None = None
    title: str = THE_FIX
    followed: BySide = ((), ())
    close_ups: tuple[ArrayLike, ArrayLike] | None = None
    tone: str = "good"
    deciding_frame: int | None = None
    outcome_frame: int | None = None
    subjects_world: tuple[Array, Array] | None = None
    beyond_world: ArrayLike | None = None


@dataclass(frozen=True)
class Telling:
    """The beats of a failure's story. With no `goal` or `title`, the scene's own are told.

    Attributes:
        overlays: Opacities that change the usual ones, by name.
        key_ids: The objects that the story is about, which no arrow's words may cover.
    """

    failure: Beat
    goal: Beat | None = None
    reasons: tuple[Beat, ...] = ()
    comparison: SideBySide | None = None
    overlays: Mapping[str, float] = field(default_factory=dict)
    key_ids: tuple[int, ...] = ()
    title: str = ""


@runtime_checkable
class ShowsFailures(Protocol):
    """A scene with the general experiments, which can yet point out where on its robot things happen."""

    @abc.abstractmethod
    def failure_beat(self, run: Run, kind: str, frame: int) -> Beat | None:
        """Makes the beat that shows what a kind of failure was at a frame, or returns None if it cannot tell."""
        ...

    @abc.abstractmethod
    def limit_pointers(self, run: Run, frame: int) -> tuple[Callout, ...]:
        """Makes every line that a failure's beat may measure the robot against, for where that is at a frame."""
        ...

    @abc.abstractmethod
    def change_beat(self, run: Run, better: Run, span: tuple[int, int]) -> Beat | None:
        """Makes the beat that shows what a branch's robot does otherwise within some frames, if that can be seen."""
        ...


def brief(text: str, otherwise: str) -> str:
    """Shortens a debugger's sentence to a caption: no frame numbers or jargon, and only as many clauses as fit.

    Returns `otherwise` if even the first clause is too long.
    """
    text = _EPISODE.sub("run", _FRAME_NUMBER.sub("", text))
    if len(text.split()) <= MOST_WORDS:
        return text or otherwise
    openings = (text[: end.start()] for end in reversed(list(_CLAUSE_END.finditer(text))))
    return next((f"{each}." for each in openings if 2 < len(each.split()) <= MOST_WORDS), otherwise)


def last_chance(evidence: Evidence, lead_frames: int) -> Beat:
    """Makes the beat that plays up to the last frame from which anything avoided the failure. There must be one."""
    frame = evidence.last_avoidable
    assert frame is not None
    caption = "Up to here, acting differently could still save it."
    return Beat(caption, frame, title=LAST_CHANCE, since=max(frame - lead_frames, 0))
