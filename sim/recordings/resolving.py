"""Working out what lists show but files may lack: the verdicts of imported attempts, and kinds of failure."""

import dataclasses
import itertools
import time
from typing import NamedTuple

from .. import registry
from ..core.abilities import Explains, ListsFailures
from ..core.columns import Columns
from ..core.errors import PlayheadError
from ..core.progress import Progress, Work
from ..core.run import Outcome, Run, has_all_failures
from ..core.runner import fill_frames, judge, note_failure
from ..core.scene import Scene
from .file.store import Store
from .file.summary import Row
from .selection import Selection

_REPORT_EVERY_S = 0.2
_JUDGING = "Judging attempts"
_SORTING = "Sorting failures"


class Resolution(NamedTuple):
    """What was found out about one run. `steps` comes with a new verdict: it holds the rewards and end frames."""

    uid: str
    step_count: int
    outcome: Outcome | None
    failure: str | None
    steps: Columns | None = None
    error: str = ""

    def apply_to_row(self, row: Row) -> Row:
        """A run's row with the verdict and the kinds of failure that it lacked."""
        if row.outcome is None and self.steps is not None:
            totals = {name: float(self.steps[name].sum()) if len(self.steps) else 0.0 for name in ("reward", "cost")}
            frames = int(self.steps["end_frame"].max()) + 1 if len(self.steps) else 1
            row = dataclasses.replace(row, outcome=self.outcome, steps=len(self.steps), frames=frames)
            row.total_reward, row.total_cost = totals["reward"], totals["cost"]
        is_news = self._adds_to(row.failure) and (row.steps, row.outcome) == (self.step_count, self.outcome)
        return dataclasses.replace(row, failure=self.failure) if is_news else row

    def apply_to_run(self, run: Run) -> None:
        """Gives a run the verdict and the kinds of failure that it lacks."""
        if run.outcome is None and self.steps is not None:
            run.adopt_steps(self.outcome, self.steps)
        if self._adds_to(run.failure_text) and (len(run.steps), run.outcome) == (self.step_count, self.outcome):
            run.failure_text = self.failure

    def _adds_to(self, failure_text: str | None) -> bool:
        """Whether this knows kinds of failure where `failure_text` does not list them all."""
        return self.failure is not None and not has_all_failures(failure_text)


def complete_attempt(run: Run) -> None:
    """Gives a run that was stored with no frames its verdict and length, and frames that are made when first read."""
    if run.outcome is None or (run.outcome != "invalid" and not run.last_frame):
        judged = dataclasses.replace(run, steps=Columns(run.steps.arrays()), outcome=None)
        with registry.borrow_scene(run.spec) as scene:
            judge(scene, judged)
        run.adopt_steps(judged.outcome, judged.steps)
    run.defer_frames(_fill_frames)


def _fill_frames(run: Run) -> None:
    """Simulates a run that holds only its actions, in a scene that nobody else is playing."""
    with registry.borrow_scene(run.spec) as scene:
        fill_frames(scene, run)


def resolve_runs(unresolved: Selection, with_failures: bool = True) -> Work[None]:
    """Judges all the runs, then finds their failures. Give each `Progress.partial` to `Recording.apply`."""
    stages = [_JUDGING, _SORTING] if with_failures else [_JUDGING]
    total, found, reported_at = len(stages) * len(unresolved), [], time.monotonic()
    with unresolved.open() as store:
        for done, (stage, item) in enumerate(itertools.product(stages, unresolved.runs), 1):
            if resolution := _resolve(stage, item, store):
                found.append(resolution)
            if time.monotonic() - reported_at > _REPORT_EVERY_S or done == total:
                yield Progress(done, total, stage, found)
                found, reported_at = [], time.monotonic()


def _resolve(stage: str, item: Run | int, store: Store) -> Resolution | None:
    """What a stage finds out about a run or the id of one. None if that is known already, or it cannot be read."""
    try:
        if isinstance(item, Run):  # A copy, so that the caller's run stays as it is.
            run = dataclasses.replace(item, steps=Columns(item.steps.arrays()))
        elif stage == _SORTING or store.row(item).outcome is None:
            run = store.load(item)
        else:
            return None
    except PlayheadError:
        return None
    try:
        if stage == _JUDGING and run.outcome is None:
            with registry.borrow_scene(run.spec) as scene:
                return _judge(scene, run)
        if stage == _SORTING and not has_all_failures(run.failure_text):
            with registry.borrow_scene(run.spec) as scene:
                return _find_failure(scene, run)
    except PlayheadError as error:
        return Resolution(run.uid, len(run.steps), run.outcome, failure=run.failure_text or "", error=str(error))
    return None


def judge_all(unresolved: Selection) -> list[Resolution]:
    """The verdicts of all the runs that lack one, worked out in this process."""
    return [resolution for progress in resolve_runs(unresolved, with_failures=False) for resolution in progress.partial]


def _judge(scene: Scene, run: Run) -> Resolution:
    """Works out a run's verdict."""
    judge(scene, run)
    return Resolution(run.uid, len(run.steps), run.outcome, failure=None, steps=run.steps)


def _find_failure(scene: Scene, run: Run) -> Resolution:
    """Works out a run's kinds of failure, simulating it if it has no frames."""
    judge(scene, run)
    if run.failure and not isinstance(scene, ListsFailures):  # The kind that its file stores is the only one.
        run.set_failures([run.failure])
        return Resolution(run.uid, len(run.steps), run.outcome, run.failure_text)
    if not isinstance(scene, Explains) or run.outcome == "solved":
        return Resolution(run.uid, len(run.steps), run.outcome, "")
    fill_frames(scene, run)
    note_failure(scene, run, even_unfinished=True)
    return Resolution(run.uid, len(run.steps), run.outcome, run.failure_text)
