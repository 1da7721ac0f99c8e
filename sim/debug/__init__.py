"""The debugger from Python: branch a run, compare two, explain one, and check that one still replays."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import registry
from ..core.abilities import ChecksStates, Difference, Explains, Finding
from ..core.columns import Array, Columns
from ..core.errors import InputError
from ..core.progress import Progress, Work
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
from ..core.runner import Runner, fill_frames, judge
from ..core.scene import Scene
from ..policies.loading import load_agent
from ..policies.playing import play_on

_OPENING = "First difference at frame"


@dataclass(frozen=True)
class Verification:
    """What `verify` found.

    Attributes:
        difference: Where the replay first parts from the run, or None.
        method: "exact" for a replay compared bit for bit, "states" for imported states checked a step at a time within
            a tolerance, or "none" for a run that cannot be checked.
        detail: For an imported run, what its file said instead.
    """

    difference: Difference | None
    method: str
    recorded_versions: Mapping[str, str]
    current_versions: Mapping[str, str]
    detail: str = ""

    @property
    def matches(self) -> bool:
        return self.difference is None

    @property
    def text(self) -> str:
        """The result in a sentence or two."""
        if self.difference is None:
            return {
                "exact": "Replays exactly.",
                "states": "Every step from a recorded state is within tolerance.",
                "none": "Not checked: it has no states that can be simulated.",
            }[self.method]
        recorded, current = (_listed(versions) for versions in (self.recorded_versions, self.current_versions))
        detail = f" {self.detail.rstrip('.')}." if self.detail else ""
        return f"{describe_difference(self.difference)}{detail} Recorded with {recorded}; replayed with {current}."

    @property
    def marker(self) -> Marker | None:
        return None if self.difference is None else Marker(self.difference.frame, MISMATCH, self.text, "bad")


def branch(run: Run, frame: int, agent: Any = None, *, scene: Scene | None = None) -> Run:
    """A new run that shares `run`'s past up to `frame`, played to its end.

    Args:
        agent: Who plays on: a name as `--agent` takes it, a callable or a class. Inside a step, such as an attempt,
            it takes over where that step began. With None, the run's own actions and edits are repeated.
        scene: The run's scene, if you have built it. Its live state is changed.
    """
    scene = scene or registry.build(run.spec)
    if agent is not None:
        player = load_agent(agent, scene)
        new = start_branch(run, frame, player.name, scene).run
        return new if new.is_finished else play_on(scene, new, player)
    runner = start_branch(run, frame, run.agent, scene)
    for _ in runner.repeat(run):
        pass
    runner.run.branch_frame = frame
    return runner.run


def start_branch(run: Run, frame: int, agent_name: str, scene: Scene) -> Runner:
    """A branch at the latest frame, up to `frame`, at which an action can be taken."""
    if RECONSTRUCTED not in run.labels:
        fill_frames(scene, run)
    is_inside = 0 <= frame <= run.last_frame
    return Runner.branch(scene, run, run.decision_frame(frame) if is_inside else frame, agent_name)


def first_difference(a: Run, b: Run) -> Difference | None:
    """The first frame at which two runs differ in any bit, or None. An action counts at the first frame it makes."""
    for run in (a, b):
        if not run.has_frames:
            fill_frames(registry.build(run.spec), run)
    return min(_differences(a, b), key=lambda difference: difference.frame, default=None)


def describe_difference(difference: Difference) -> str:
    frame, quantity, size = difference
    amount = f" by {size:.3g}" if np.isfinite(size) and size else ""
    return f"{_OPENING} {frame}: {quantity} differs{amount}."


def explain(run: Run, *, scene: Scene | None = None) -> list[Finding]:
    """Findings on why a run went as it did, each one sentence with a frame."""
    return [progress.partial for progress in explaining(run, scene)]


def explaining(run: Run, scene: Scene | None = None) -> Work[None]:
    """`explain` for a job: each `Progress.partial` is a finding, the quick ones first."""
    scene = scene or registry.build(run.spec)
    if isinstance(scene, Explains):
        fill_frames(scene, run)
        for finding in scene.explain(run):
            yield Progress(partial=finding)


def verify(run: Run, *, scene: Scene | None = None) -> Verification:
    """Simulates a run again from its seed and actions, and compares that with what it stores."""
    scene = scene or registry.build(run.spec)
    if REPLAY_DIFFERS in run.labels:
        method, found = "exact", [_check_replay(scene, run, None)] if not _check_source(scene, run)[0] else []
    elif RECONSTRUCTED in run.labels:
        method, found = "none", []
    elif IMPORTED_STATES in run.labels:
        method, found = ("states", [scene.check_states(run)]) if isinstance(scene, ChecksStates) else ("none", [])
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
    return Verification(difference, method, dict(run.versions), dict(library_versions()), detail)


def _check_approximate(scene: Scene, run: Run) -> list[Difference | None]:
    """Imported states up to the first checkpoint of our own, and our own exact steps from there."""
    start = min(run.checkpoints, default=run.branch_frame or 0)
    found = [_check_replay(scene, run, start)]
    if isinstance(scene, ChecksStates) and start > 1:
        past = run.branch(start - 1, run.agent)  # The frame of the branch itself may have been edited.
        found.append(scene.check_states(dataclasses.replace(past, labels=(IMPORTED_STATES,))))
    return found


def _check_replay(scene: Scene, run: Run, from_frame: int | None) -> Difference | None:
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
    found = [*filter(None, [refusal]), *_differences(run, replay), *_checkpoint_differences(run, replay)]
    return min(found, key=lambda difference: difference.frame, default=None)


def _check_verdict(scene: Scene, run: Run) -> Difference | None:
    """For a bulk attempt, which stores its actions and verdict only."""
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
    """For a run that was simulated from someone else's file: where that file said otherwise, and in what words."""
    for marker in sorted(run.markers, key=lambda marker: marker.frame):
        # A marker from an earlier `verify`, perhaps on another machine, says nothing about the file.
        if marker.kind == MISMATCH and not marker.text.startswith(_OPENING):
            return Difference(marker.frame, "the imported file", np.nan), marker.text
    recorded = run.info.get("recorded_outcome")
    ours = _judged(scene, run) if recorded is not None and run.outcome is None else run
    if recorded in (None, ours.outcome):
        return None, ""
    return Difference(ours.last_frame, "outcome", np.nan), f"It is {recorded} in its file, and {ours.outcome} here"


def _judged(scene: Scene, run: Run) -> Run:
    copy = dataclasses.replace(run, steps=Columns(run.steps.arrays()), frames=Columns(), outcome=None)
    judge(scene, copy)
    return copy


def _differences(a: Run, b: Run) -> Iterator[Difference]:
    """The first difference in each quantity, causes before effects."""
    if set(a.frames) != set(b.frames):
        yield Difference(0, "scene", np.nan)
        return
    last = min(a.last_frame, b.last_frame)
    if (found := _first_unequal_row(a.actions, b.actions)) is not None:
        yield Difference(min(a.start_frame(found[0]) + 1, max(a.last_frame, b.last_frame)), "action", found[1])
    for name in a.frames:
        if (found := _first_unequal_row(a.frames[name], b.frames[name])) is not None:
            yield Difference(found[0], name, found[1])
    for name, (first, second) in {"reward": (a.rewards, b.rewards), "cost": (a.costs, b.costs)}.items():
        if (found := _first_unequal_row(first, second)) is not None:
            yield Difference(int(min(a.end_frames[found[0]], b.end_frames[found[0]], last + 1)), name, found[1])
    if a.last_frame != b.last_frame:
        yield Difference(last + 1, "length", abs(a.last_frame - b.last_frame))
    elif a.outcome != b.outcome:
        yield Difference(last, f"outcome ({a.outcome}, {b.outcome})", np.nan)


def _checkpoint_differences(run: Run, replay: Run) -> Iterator[Difference]:
    for frame in run.checkpoints.keys() & replay.checkpoints.keys():
        stored, made = run.checkpoints[frame], replay.checkpoints[frame]
        for name in stored.keys() & made.keys():
            if (found := _first_unequal_row(np.asarray(stored[name])[None], np.asarray(made[name])[None])) is not None:
                yield Difference(frame, f"checkpoint {name}", found[1])


def _first_unequal_row(a: Array, b: Array) -> tuple[int, float] | None:
    """Among the rows that both have: the first that differs, and by how much at most. NaN equals NaN."""
    count = min(len(a), len(b))
    if not count:
        return None
    if a.shape[1:] != b.shape[1:]:
        return 0, np.nan
    a, b = a[:count], b[:count]
    is_unequal = (a != b) & ((a == a) | (b == b))
    rows = np.flatnonzero(is_unequal.any(axis=tuple(range(1, a.ndim))))
    if not len(rows):
        return None
    row = int(rows[0])
    if a.dtype.kind not in "biuf" or b.dtype.kind not in "biuf":
        return row, np.nan
    where = is_unequal[row : row + 1]
    return row, float(np.abs(a[row : row + 1][where].astype(float) - b[row : row + 1][where]).max())


def _listed(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items()) or "unknown versions"
