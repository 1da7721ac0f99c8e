"""Working out what lists show but files may lack: the verdicts of imported attempts, and kinds of failure."""

import dataclasses
import functools
import time
from typing import NamedTuple

from .. import registry
from ..core.abilities import Explains, ListsFailures
from ..core.columns import Columns, LateColumns
from ..core.errors import PlayheadError
from ..core.progress import Progress, Work
from ..core.run import Outcome, Run, has_all_failures
from ..core.runner import fill_frames, judge, note_failure
from ..core.scene import Scene
from .file.summary import Row
from .selection import Selection

_REPORT_EVERY_S = 0.2

_build = functools.lru_cache(maxsize=8)(registry.build)


class Resolution(NamedTuple):
    """What was found out about one run. `steps` comes with a new verdict: it holds the rewards and end frames."""

    uid: str
    step_count: int
    outcome: Outcome | None
    failure: str | None
    steps: Columns | None = None
    error: str = ""

    def apply_to_row(self, row: Row) -> Row:
        if row.outcome is None and self.steps is not None:
            totals = {name: float(self.steps[name].sum()) if len(self.steps) else 0.0 for name in ("reward", "cost")}
            frames = int(self.steps["end_frame"].max()) + 1 if len(self.steps) else 1
            row = dataclasses.replace(row, outcome=self.outcome, steps=len(self.steps), frames=frames)
            row.total_reward, row.total_cost = totals["reward"], totals["cost"]
        is_news = self._adds_to(row.failure) and (row.steps, row.outcome) == (self.step_count, self.outcome)
        return dataclasses.replace(row, failure=self.failure) if is_news else row

    def apply_to_run(self, run: Run) -> None:
        if run.outcome is None and self.steps is not None:
            run.outcome, run.steps = self.outcome, Columns(self.steps.arrays())
        if self._adds_to(run.failure_text) and (len(run.steps), run.outcome) == (self.step_count, self.outcome):
            run.failure_text = self.failure

    def _adds_to(self, failure_text: str | None) -> bool:
        return self.failure is not None and not has_all_failures(failure_text)


def complete_attempt(run: Run) -> None:
    """Gives a run that was stored with no frames its verdict and length, and frames that are made when first read."""
    if run.outcome is None or (run.outcome != "invalid" and not run.last_frame):
        judged = dataclasses.replace(run, steps=Columns(run.steps.arrays()), outcome=None)
        judge(_build(run.spec), judged)
        if run.outcome is None:
            run.outcome, run.steps = judged.outcome, judged.steps
        else:  # The verdict that was stored stands.
            run.end_frames[:] = judged.end_frames
    run.frames = LateColumns(functools.partial(_frames_of, dataclasses.replace(run, frames=Columns())))


def _frames_of(run: Run) -> Columns:
    checkpoints = run.checkpoints  # Shared with the run that the frames are for.
    fill_frames(_build(run.spec), run)
    checkpoints.update(run.checkpoints)
    return run.frames


def resolve_runs(unresolved: Selection, with_failures: bool = True) -> Work[None]:
    """Judges all the runs, then finds their failures. Give each `Progress.partial` to `Recording.apply`."""
    stages = ["Judging attempts", "Sorting failures"][: 1 + with_failures]
    total, found, reported_at = len(stages) * len(unresolved), [], time.monotonic()
    with unresolved.open() as store:
        for done in range(total):
            stage, index = divmod(done, len(unresolved))
            item, run = unresolved.runs[index], None
            try:
                if isinstance(item, Run):  # A copy, so that the caller's run stays as it is.
                    run = dataclasses.replace(item, steps=Columns(item.steps.arrays()))
                elif stage or store.row(item).outcome is None:
                    run = store.load(item)
                if run is not None and (not has_all_failures(run.failure_text) if stage else run.outcome is None):
                    found.append((_find_failure if stage else _judge)(_build(run.spec), run))
            except PlayheadError as error:
                if run is not None:
                    found.append(
                        Resolution(run.uid, len(run.steps), run.outcome, run.failure_text or "", error=str(error))
                    )
            if time.monotonic() - reported_at > _REPORT_EVERY_S or done + 1 == total:
                yield Progress(done + 1, total, stages[stage], found)
                found, reported_at = [], time.monotonic()


def judge_all(unresolved: Selection) -> list[Resolution]:
    return [resolution for progress in resolve_runs(unresolved, False) for resolution in progress.partial]


def _judge(scene: Scene, run: Run) -> Resolution:
    judge(scene, run)
    return Resolution(run.uid, len(run.steps), run.outcome, None, run.steps)


def _find_failure(scene: Scene, run: Run) -> Resolution:
    judge(scene, run)
    if run.failure and not isinstance(scene, ListsFailures):  # The kind that its file stores is the only one.
        run.other_failures = ()
        return Resolution(run.uid, len(run.steps), run.outcome, run.failure_text)
    if not isinstance(scene, Explains) or run.outcome == "solved":
        return Resolution(run.uid, len(run.steps), run.outcome, "")
    fill_frames(scene, run)
    note_failure(scene, run, even_unfinished=True)
    return Resolution(run.uid, len(run.steps), run.outcome, run.failure_text)
