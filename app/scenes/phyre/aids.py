"""Help with a puzzle: hints, the solution map, and marks where earlier attempts began."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ....sim.core.drawing import Color, Item2D, Lines
from ....sim.core.drawing.shapes import arcs, with_alpha
from ....sim.jobs import Job, ThreadJob
from ....sim.phyre.analysis import maps
from ....sim.phyre.puzzles import hinting
from ....sim.phyre.view.drawing import ghost_balls
from ....sim.phyre.world.actions import Ball, to_pixels
from ....sim.phyre.world.engines import physics_of
from ....sim.phyre.world.task import Task
from ...state.viewer import Viewer
from ...state.workbench import Workbench

_HINT: Color = (0.17, 0.44, 0.88, 1.0)
_MAX_ATTEMPTS = 100


class Hints:
    """`shown` is the latest step. `texts` has every step so far, or word of the search."""

    def __init__(self, bench: Workbench, task: Task) -> None:
        self._bench, self._task = bench, task
        self._steps: Sequence[hinting.Hint] = ()
        self.shown: hinting.Hint | None = None
        self.texts: list[str] = []

    @property
    def taken(self) -> int:
        return 0 if self.shown is None else self._steps.index(self.shown) + 1

    def advance(self) -> None:
        self._steps = self._steps or hinting.known_hints(self._task)
        if self._steps:
            steps = self._steps[: self.taken + 1]
            self.shown, self.texts = steps[-1], [f"{number}. {step.text}" for number, step in enumerate(steps, 1)]
        elif not self._bench.jobs.is_running(self):
            self.texts = ["Searching for a solution…"]
            self._bench.jobs.start(Job("Finding a hint", hinting.hints, self._task), on_result=self._found, owner=self)

    def items(self) -> list[Item2D]:
        if self.shown is None:
            return []
        boxes = [[(a, b), (c, b), (c, d), (a, d), (a, b)] for a, b, c, d in self.shown.regions_px]
        items = ghost_balls(self.shown.balls, with_alpha(_HINT, 0.2), _HINT)
        return [*items, Lines(np.array(boxes, float), np.array(_HINT), 2.5)] if boxes else items

    def _found(self, steps: Sequence[hinting.Hint]) -> None:
        self._steps, self.texts = steps, [f"No solution was found in {hinting.HINT_TRIES:,} tries."]
        if steps:
            self.advance()


class LiveMap:
    """The solution map for the ball in hand. It sharpens in a job."""

    def __init__(self, bench: Workbench, task: Task) -> None:
        self._bench, self._task = bench, task
        self._key: Hashable = None
        self.picture: maps.SolutionMap | None = None
        self.items: list[Item2D] = []

    @property
    def is_quick(self) -> bool:
        """Whether it can work in threads. It then starts at once, and follows the ball's size during a drag."""
        return physics_of(self._task).releases_interpreter

    def ask(self, radius_px: int, held: Ball | None, held_first: bool) -> None:
        if (key := (radius_px, held, held_first)) != self._key:
            self.cancel()
            self._key = key
            kind, resolution = (ThreadJob, 256) if self.is_quick else (Job, 128)
            options = {"held": held, "held_first": held_first, "resolution": resolution}
            job = kind("Solution map", maps.mapping, self._task, radius_px, **options)
            self._bench.jobs.start(job, on_partial=self._show, owner=self)

    def cancel(self) -> None:
        self._bench.jobs.cancel(self)
        self._key = self.picture = None
        self.items = []

    def _show(self, picture: maps.SolutionMap) -> None:
        self.picture, self.items = picture, picture.items(0.85, self._bench.settings.colour_blind)[:1]


class PastAttempt(NamedTuple):
    balls_px: np.ndarray  # (balls, 3)
    is_solved: bool


def attempts_on_task(viewer: Viewer) -> list[PastAttempt]:
    """The recording's latest attempts on the open task, by anyone."""
    recording, found = viewer.recording, []
    for number in recording.query(scene=viewer.run.spec.address)[-_MAX_ATTEMPTS:]:
        run = recording.load(number)
        if len(run.steps) and not run.edits and np.isfinite(run.actions).all() and run.spec == viewer.run.spec:
            found.append(PastAttempt(to_pixels(run.actions)[0], run.outcome == "solved"))
    return found


def faint_marks(attempts: Sequence[PastAttempt]) -> list[Item2D]:
    if not attempts:
        return []
    balls = np.concatenate([attempt.balls_px for attempt in attempts]).clip(-512, 512)
    tones = [(0.1, 0.6, 0.35, 0.5) if each.is_solved else (0.9, 0.3, 0.27, 0.3) for each in attempts]
    colors = np.repeat(tones, len(attempts[0].balls_px), axis=0)
    return [Lines(arcs(balls[:, :2], balls[:, 2], points=33), colors, 1.5)]


def map_marks(attempts: Sequence[PastAttempt], ball: int) -> list[Item2D]:
    return maps.attempt_marks([each.balls_px[ball] for each in attempts], [each.is_solved for each in attempts])
