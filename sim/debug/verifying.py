"""Checking that a run still replays."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from .. import registry
from ..core.abilities import ChecksStates, Difference
from ..core.columns import Columns
from ..core.errors import InputError, NotReplayableError
from ..core.run import (
    APPROXIMATE,
    IMPORTED_STATES,
    MISMATCH,
    RECONSTRUCTED,
    REPLAY_DIFFERS,
    Marker,
    Run,
    library_versions,
)
from ..core.runner import Runner, engine_change, judge
from ..core.scene import Scene
from ..core.system.trust import trusting
from .comparing import OPENING, describe_difference, differences, first_unequal_row

_NO_STATES = "it has no states that can be simulated."


@dataclass(frozen=True)
class Verification:
    """What `verify` found.

    Attributes:
        difference: Where the replay first parts from the run, or None.
        method: "exact" for a replay compared bit for bit, "states" for imported states checked a step at a time within
            a tolerance, or "none" for a run that cannot be checked.
        detail: What an imported run's file said instead, or which other engine made the run.
    """

    difference: Difference | None
    method: str
    recorded_versions: Mapping[str, str]
    current_versions: Mapping[str, str]
    detail: str = ""

    @property
    def matches(self) -> bool:
        """Whether no difference was found."""
        return self.difference is None

    @property
    def text(self) -> str:
        """The result in a sentence or two."""
        if self.difference is None:
            return {
                "exact": "Replays exactly.",
                "states": "Every step from a recorded state is within tolerance.",
                "none": f"Not checked: {self.detail or _NO_STATES}",
            }[self.method]
        recorded, current = (_list_versions(versions) for versions in (self.recorded_versions, self.current_versions))
        detail = f" {self.detail.rstrip('.')}." if self.detail else ""
        return f"{describe_difference(self.difference)}{detail} Recorded with {recorded}; replayed with {current}."

    @property
    def marker(self) -> Marker | None:
        """A marker for the frame at which the replay parts from the run, or None if it does not."""
        return None if self.difference is None else Marker(self.difference.frame, MISMATCH, self.text, "bad")


def verify(run: Run, *, scene: Scene | None = None, trust: bool = False) -> Verification:
    """Simulates a run again from its seed and actions, and compares that with what it stores.

    Args:
        trust: Whether to run the code that the run's environment needs, if that is not one of Gymnasium's own.
    """
    with trusting(trust):
        try:
            return _verification(run, scene or registry.build(run.spec))
        except NotReplayableError as error:
            versions = dict(run.versions), dict(library_versions())
            if error.frame is None:
                return Verification(None, "none", *versions, detail=str(error))
            return Verification(Difference(error.frame, "the replay", np.nan), "exact", *versions, detail=str(error))


def _verification(run: Run, scene: Scene) -> Verification:
    """Checks a run as its labels allow: bit for bit, a step at a time within a tolerance, or not at all."""
    if REPLAY_DIFFERS in run.labels:
        differs_from_file = _check_source(scene, run)[0] is not None
        method, found = "exact", [] if differs_from_file else [_check_replay(scene, run, None)]
    elif RECONSTRUCTED in run.labels:
        method, found = "none", []
    elif IMPORTED_STATES in run.labels and isinstance(scene, ChecksStates):
        method, found = "states", [scene.check_states(run)]
    elif IMPORTED_STATES in run.labels:
        method, found = "none", []
    elif APPROXIMATE in run.labels:
        method, found = "states", _check_approximate(scene, run)
    elif run.has_frames:
        method, found = "exact", [_check_replay(scene, run, None if run.seed is not None else 0)]
    else:
        method, found = "exact", [_check_verdict(scene, run)]
    difference, detail = min(filter(None, found), key=lambda each: each.frame, default=None), ""
    if difference is None and method == "exact":
        difference, detail = _check_source(scene, run)
    elif difference is not None and method == "states":
        detail = _check_source(scene, run)[1]
    if difference is not None and (change := engine_change(scene, run)) not in detail:
        detail = f"{detail} {change}".strip()
    return Verification(difference, method, dict(run.versions), dict(library_versions()), detail)


def _check_approximate(scene: Scene, run: Run) -> list[Difference | None]:
    """Checks a branch of imported states: those up to our first checkpoint, and our own exact steps from there."""
    start = min(run.checkpoints, default=run.branch_frame or 0)
    found = [_check_replay(scene, run, start)]
    if isinstance(scene, ChecksStates) and start > 1:
        past = run.branch(start - 1, run.agent)  # The frame of the branch itself may have been edited.
        found.append(scene.check_states(dataclasses.replace(past, labels=(IMPORTED_STATES,))))
    return found


def _check_replay(scene: Scene, run: Run, from_frame: int | None) -> Difference | None:
    """Repeats a run's actions from a frame, or with None from its seed. Returns the first difference, if any."""
    runner = Runner.start(scene, run.seed or 0) if from_frame is None else Runner.branch(scene, run, from_frame)
    replay, refusal = runner.run, None
    try:
        for _ in runner.repeat(run):
            pass
    except InputError:
        refusal = Difference(min(replay.last_frame + 1, run.last_frame), "action", np.nan)
    due_end = max([run.start_frame(len(run.steps)), *(edit.end_frame for edit in run.edits)])
    if not run.is_finished and run.last_frame < min(due_end, replay.last_frame):
        replay = replay.branch(run.last_frame, run.agent)  # The run stops inside a step or an edit.
    found = [*filter(None, [refusal]), *differences(run, replay), *_checkpoint_differences(run, replay)]
    return min(found, key=lambda difference: difference.frame, default=None)


def _check_verdict(scene: Scene, run: Run) -> Difference | None:
    """Judges again a bulk attempt, which stores only its actions and verdict. Returns how that differs, if it does."""
    if run.outcome is None:
        return None
    replay = _judged(scene, run)
    end = min(run.last_frame, replay.last_frame)
    if run.outcome != replay.outcome:
        return Difference(end, f"outcome ({run.outcome}, now {replay.outcome})", np.nan)
    if run.total_reward != replay.total_reward:
        return Difference(end, "reward", abs(run.total_reward - replay.total_reward))
    if run.last_frame not in (0, replay.last_frame):  # 0 stands for a length that was not measured.
        return Difference(end + 1, "length", abs(run.last_frame - replay.last_frame))
    return None


def _check_source(scene: Scene, run: Run) -> tuple[Difference | None, str]:
    """Finds where the file that a run was imported from says otherwise than our replay, and in what words."""
    for marker in sorted(run.markers, key=lambda marker: marker.frame):
        # A marker from an earlier `verify`, perhaps on another machine, says nothing about the file.
        if marker.kind == MISMATCH and not marker.text.startswith(OPENING):
            return Difference(marker.frame, "the imported file", np.nan), marker.text
    recorded = run.info.get("recorded_outcome")
    ours = _judged(scene, run) if recorded is not None and run.outcome is None else run
    if recorded in (None, ours.outcome):
        return None, ""
    return Difference(ours.last_frame, "outcome", np.nan), f"It is {recorded} in its file, and {ours.outcome} here"


def _judged(scene: Scene, run: Run) -> Run:
    """Returns a copy of a run with the outcome that the scene gives its actions now."""
    copy = dataclasses.replace(run, steps=Columns(run.steps.arrays()), frames=Columns(), outcome=None)
    judge(scene, copy)
    return copy


def _checkpoint_differences(run: Run, replay: Run) -> Iterator[Difference]:
    """Yields a difference for each array of a checkpoint that a run and its replay both have, and that differs."""
    for frame in run.checkpoints.keys() & replay.checkpoints.keys():
        stored, made = run.checkpoints[frame], replay.checkpoints[frame]
        for name in stored.keys() & made.keys():
            if (found := first_unequal_row(np.asarray(stored[name])[None], np.asarray(made[name])[None])) is not None:
                yield Difference(frame, f"checkpoint {name}", found[1])


def _list_versions(versions: Mapping[str, str]) -> str:
    """Writes versions as a list in words, such as "python 3.12, numpy 2.1"."""
    return ", ".join(f"{name} {version}" for name, version in versions.items()) or "unknown versions"
