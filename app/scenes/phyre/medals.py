"""A reason to play a solved puzzle again: medals for the smallest ball and for the quickest solve."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.errors import PlayheadError
from ....sim.core.run import Run
from ....sim.jobs import Job
from ....sim.phyre.puzzles import medal_marks
from ....sim.phyre.specs import task_of
from ....sim.phyre.world.actions import Ball
from ....sim.phyre.world.task import Task
from ...plugin import Context
from ...state import course
from ...state.course import GOLD, QUICKEST, SILVER, SMALLEST
from ...state.scores import GameResult, Scores
from ...ui import widgets

_UNITS = {SMALLEST: "{:.0f} px", QUICKEST: "{:.1f} s"}
_RANK_NAMES = {GOLD: "Gold", SILVER: "Silver"}
_CLAIM_PREFIX = "Awaits marks: "


class _Claim(NamedTuple):
    """A solve that came before its puzzle had marks. It is kept among the results, so the search can start again."""

    address: str
    task_key: str
    balls: tuple[Ball, ...]

    @property
    def challenge(self) -> str:
        return _CLAIM_PREFIX + json.dumps(self)


class Medals:
    """Keeps a puzzle's marks and the player's values among the results, under the key of its geometry.

    So a puzzle that has been edited gets new marks, and no other is searched twice.
    """

    def __init__(self, ctx: Context, task: Task, address: str) -> None:
        self._ctx, self._scores, self._task, self._address = ctx, ctx.bench.scores, task, address

    @property
    def is_barred(self) -> bool:
        """Whether the player has ever been shown an answer to this puzzle. Medals won before that stay."""
        return bool(self._scores.results(self._barring_key))

    def bar(self) -> None:
        if not self.is_barred:
            self._scores.add(GameResult(self._barring_key, 0.0, is_assisted=True))

    def marks(self, title: str) -> dict[int, float]:
        """The most that earns each medal, by rank. Empty until the puzzle has been searched."""
        found = {rank: self._scores.results(_mark_key(rank, title, self._task.key)) for rank in _RANK_NAMES}
        return {rank: results[0].score for rank, results in found.items()} if all(found.values()) else {}

    def best(self, title: str, *, without_uid: str = "") -> float | None:
        results = self._scores.results(self._key("Own", title))
        return min((result.score for result in results if result.run_uid != without_uid), default=None)

    def rank(self, title: str, value: float | None) -> int:
        """`GOLD`, `SILVER` or 0."""
        return max((rank for rank, most in self.marks(title).items() if value is not None and value <= most), default=0)

    def note_solution(self, run: Run, balls: Sequence[Ball], *, counts: bool) -> None:
        """Keeps what a solving attempt reached if it `counts`, and has the puzzle searched if it has no marks yet."""
        if counts and not self.is_barred:
            for title, value in _values(run, balls).items():
                self._scores.add(GameResult(self._key("Own", title), value, run_uid=run.uid))
        has_values = self.best(SMALLEST) is not None
        if has_values and not _has_marks(self._scores, self._task.key) and self._claim is None:
            placed = tuple(Ball(*map(float, ball)) for ball in balls)
            self._scores.add(GameResult(_Claim(self._address, self._task.key, placed).challenge, 0.0))
        self.settle()

    def settle(self) -> None:
        """Awards the medals that are due. If a solve still awaits its marks, the search for those comes first."""
        if _has_marks(self._scores, self._task.key):
            self._award()
        elif (claim := self._claim) is not None and not self._is_searching:
            job = Job("Setting the medals' marks", medal_marks.find_marks, self._task, claim.balls)
            self._ctx.bench.jobs.start(job, on_result=self._take_marks, is_listed=False, owner=self._owner(claim))

    def attempt_text(self, run: Run, balls: Sequence[Ball]) -> str:
        size, time = (_UNITS[title].format(value) for title, value in _values(run, balls).items())
        text = f"A radius of {size}, in {time}." if len(balls) == 1 else f"Radii of {size} together, in {time}."
        is_kept = any(result.run_uid == run.uid for result in self._scores.results(self._key("Own", SMALLEST)))
        return text if is_kept or self.is_barred else f"{text} No medal with this help."

    def ui(self, *, hidden_uid: str) -> None:
        """Shows the medals and their marks, but no result of `hidden_uid`, an attempt that is still playing."""
        for title, unit in _UNITS.items():
            best, marks = self.best(title, without_uid=hidden_uid), self.marks(title)
            if self.is_barred and best is None:
                continue
            rank = self.rank(title, best)
            imgui.text_colored(widgets.medal_color(rank), widgets.icon("medal"))
            imgui.same_line()
            imgui.begin_group()
            text = title.capitalize() if best is None else f"Your {title}: {unit.format(best)}"
            widgets.paragraph(f"{text}, {_RANK_NAMES[rank].lower()}" if rank else text)
            if not self.is_barred:
                with widgets.font(13.0):
                    widgets.faint(self._marks_text(marks, unit))
            imgui.end_group()
        if self.is_barred:
            widgets.faint("You were shown an answer, so this puzzle gives no new medal.")

    @property
    def _barring_key(self) -> str:
        return f"Answer seen: {self._task.key}"

    @property
    def _claim(self) -> _Claim | None:
        return next(_claims(self._scores, self._task.key), None)

    @property
    def _is_searching(self) -> bool:
        claim = self._claim
        return claim is not None and self._ctx.bench.jobs.is_running(self._owner(claim))

    def _owner(self, claim: _Claim) -> GameResult:
        """The search belongs to the claim's stored result, so it goes on after the player has left the puzzle."""
        return self._scores.results(claim.challenge)[0]

    def _marks_text(self, marks: dict[int, float], unit: str) -> str:
        if not marks:
            return "Searching for the marks…" if self._is_searching else "Solve it again to set the marks."
        gold = f"Gold for {unit.format(marks[GOLD])} or less"
        return f"{gold}, silver for {unit.format(marks[SILVER])}" if marks[SILVER] > marks[GOLD] else gold

    def _key(self, what: str, title: str) -> str:
        return f"{what}, {title}: {self._task.key}"

    def _take_marks(self, found: medal_marks.MedalMarks) -> None:
        for title, mark in ((SMALLEST, found.size), (QUICKEST, found.time)):
            if not self.marks(title):  # Another window may have been quicker.
                self._scores.add(GameResult(_mark_key(GOLD, title, self._task.key), mark.gold))
                self._scores.add(GameResult(_mark_key(SILVER, title, self._task.key), mark.silver))
        self._award()

    def _award(self) -> None:
        for title, held in course.medals(self._scores, self._address).items():
            if (rank := self.rank(title, self.best(title))) > held:
                self._scores.add(GameResult(course.medal_challenge(title, self._address), rank))


def settle_claims(ctx: Context) -> None:
    """Starts again each search for marks that the end of an earlier window cut short."""
    scores = ctx.bench.scores
    for claim in _claims(scores):
        if _has_marks(scores, claim.task_key):
            continue
        with contextlib.suppress(PlayheadError):  # A puzzle whose file has moved is settled when it is next opened.
            task = task_of(registry.resolve(claim.address))
            if task.key == claim.task_key:
                Medals(ctx, task, claim.address).settle()


def _claims(scores: Scores, task_key: str = "") -> Iterator[_Claim]:
    """The stored claims on one puzzle, or on all."""
    for challenge in scores.challenges():
        if challenge.startswith(_CLAIM_PREFIX) and task_key in challenge:
            with contextlib.suppress(ValueError):  # The next solve replaces a damaged one.
                claim = msgspec.convert(json.loads(challenge.removeprefix(_CLAIM_PREFIX)), _Claim)
                if claim.challenge == challenge:
                    yield claim


def _mark_key(rank: int, title: str, task_key: str) -> str:
    return f"{_RANK_NAMES[rank]} mark, {title}: {task_key}"


def _has_marks(scores: Scores, task_key: str) -> bool:
    return all(scores.results(_mark_key(rank, title, task_key)) for rank in _RANK_NAMES for title in _UNITS)


def _values(run: Run, balls: Sequence[Ball]) -> dict[str, float]:
    return {SMALLEST: medal_marks.size_px(balls), QUICKEST: medal_marks.time_s(run.last_frame)}
