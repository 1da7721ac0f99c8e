"""A run: one episode or attempt, as plain data."""

import functools
import importlib.metadata
import platform
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import notebook
from .address import SceneSpec, shared_address, shared_agent_name
from .assets import Asset, RunAssets
from .columns import Array, Arrays, Columns
from .privacy.paths import without_folders
from .privacy.secrets import without_secrets
from .text.plurals import counted

Outcome = Literal["solved", "unsolved", "invalid", "terminated", "truncated", "unfinished"]

HUMAN = "human"
EXPERIMENT = "experiment"  # Acts where a trial forces an action that no agent chose.
UNKNOWN_ACTOR = "unknown"
FAILURES_JOINED_BY = " + "
ACTORS = "actors"  # The key of a run's info that holds its turns.
INFO_PREFIX = "info/"  # Starts the name of an extra that the scene reported, and not the agent.
FLOAT32_ACTION = "float32_action"  # A column of frames: whether the action that led to each was given in float32.
MISMATCH = "mismatch"  # The kind of marker that says where a replay stops matching.

# Labels that shared code reads. Scenes add their own for departures from an original.
APPROXIMATE = "approximate"  # Continues from a state that another simulator recorded.
IMPORTED_STATES = "imported states"  # Shows states that another simulator recorded.
RECONSTRUCTED = "reconstructed"  # Rebuilt from observations. It has no states of its own.
REPLAY_DIFFERS = "replay differs"  # Shows its file's rewards and costs, which our replay of its actions does not earn.
NO_REWARDS = "no rewards recorded"  # With the above: its rewards are NaN from where the replay differs.
OTHER_RULES = "other rules"  # Starts the label of a run that was recorded under rules which we lack.
EDITED = "edited"
ASSISTED = "assisted"
AGENT_CAVEAT = "agent: "  # Starts a label that says how the agent played otherwise than it was trained.


class Transition(NamedTuple):
    """What one action or edit did. Each array in `frames` has one row per frame; there may be none.

    An edit's `caveat`, such as "outside the benchmark's rules", joins the run's labels. A step's `info` holds further
    numbers about it, which join the run's extras under `INFO_PREFIX`.
    """

    frames: Arrays
    reward: float = 0.0
    cost: float = 0.0
    outcome: Outcome = "unfinished"
    caveat: str = ""
    info: Arrays | None = None


class Step(NamedTuple):
    """One action and all that a run keeps of it. `checkpoint` is the state after it, where one is due.

    `actor` is who chose the action, if that was not the run's own agent. `assets` are those that the step changed.
    """

    action: Array
    transition: Transition
    extras: Arrays | None = None
    checkpoint: Arrays | None = None
    actor: str | None = None
    assets: Mapping[str, Asset] | None = None


class Turn(NamedTuple):
    """`agent` takes the steps that start from `frame` on, up to the next turn."""

    frame: int
    agent: str


def has_all_failures(failure_text: str | None) -> bool:
    """Whether a `Run.failure_text` lists every kind of failure that the run has."""
    return failure_text is not None and (not failure_text or FAILURES_JOINED_BY in failure_text)


def turns_in(info: Mapping[str, Any]) -> list[Turn]:
    """The turns that a run's info lists. A file can hold any info, so a list of another shape counts as none."""
    try:
        return [Turn(int(each["frame"]), str(each["agent"])) for each in info.get(ACTORS, ())]
    except (KeyError, TypeError, ValueError, OverflowError):
        return []


def stored_turns(turns: Iterable[Turn]) -> list[dict[str, Any]]:
    return [turn._asdict() for turn in turns]


class StepBatch(NamedTuple):
    """Many steps, a row each. Each makes one frame, unless `end_frames` says otherwise.

    `frames` is left out where the run has them already, or is a bulk attempt that keeps none.
    """

    actions: Array
    rewards: ArrayLike
    costs: ArrayLike
    outcome: Outcome | None
    frames: Arrays | None = None
    end_frames: ArrayLike | None = None


@dataclass(frozen=True)
class Edit:
    """A change to the world that is not an action, such as dragging the goal.

    It rewrites its frame. If the world then moves on by itself, the edit yields those frames too, up to `end_frame`.
    `frame` and `end_frame` are filled in when the edit joins a run.
    """

    kind: str
    values: tuple[float, ...] = ()
    frame: int = 0
    end_frame: int = 0


@dataclass(frozen=True)
class Marker:
    """A point on the timeline. Runs store kinds such as `bookmark` and `mismatch`; scenes compute the others."""

    frame: int
    kind: str
    text: str
    tone: Literal["good", "bad", "neutral"] = "neutral"


@dataclass(frozen=True, kw_only=True)
class Span(Marker):
    """An event that lasts from `frame` to `last_frame`. Scenes compute these; runs store only points."""

    last_frame: int


OWN_BOX2D = "own solver 1"  # The engine is ours, so no package has its version. Raise it if a trajectory changes.


@functools.cache
def library_versions() -> Mapping[str, str]:
    """The versions that decide whether a run replays exactly."""
    versions = {"python": platform.python_version(), "machine": platform.machine(), "box2d": OWN_BOX2D}
    for name in ("playhead", "numpy", "mujoco", "pymunk"):
        try:
            versions[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return versions


@dataclass(eq=False, repr=False)
class Run:
    """One episode or attempt. A branch holds its whole past too, so every run stands alone.

    Attributes:
        agent: Who plays it, or plays on in a branch. `actors` says who took each step.
        frames: The scene's own arrays, a row per frame. A bulk attempt stores none: see `has_frames`.
        steps: The columns `action`, `reward`, `cost` and `end_frame`, a row per step.
        extras: What the agent reported with its action, by step. Steps with no extras are absent.
        checkpoints: Full simulator states, by frame.
        assets: What its scene needs to draw it besides the frames, such as a model, meshes or pictures.
        outcome: None only inside an import, for an attempt that `Recording.load` has yet to judge.
        labels: Departures from the original's rules, and how far the frames can be trusted.
        failure: The gravest kind of failure, "" for none, or None until the scene has been asked.
        other_failures: Its further kinds of failure. None where its file stores only the gravest.
        info: Further facts as JSON values, such as `recorded_outcome`. They appear in a run's JSON line.
    """

    spec: SceneSpec
    seed: int | None = None
    agent: str = HUMAN
    frames: Columns = field(default_factory=Columns)
    steps: Columns = field(default_factory=Columns)
    extras: dict[int, dict[str, Array]] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    checkpoints: dict[int, Arrays] = field(default_factory=dict)
    outcome: Outcome | None = "unfinished"
    labels: tuple[str, ...] = ()
    failure: str | None = None
    name: str = ""
    note: str = ""
    markers: list[Marker] = field(default_factory=list)
    info: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=lambda: dict(library_versions()))
    uid: str = field(default_factory=lambda: uuid.uuid4().hex)
    parent_uid: str | None = None
    branch_frame: int | None = None
    other_failures: tuple[str, ...] | None = ()
    assets: RunAssets = field(default_factory=RunAssets)

    def __repr__(self) -> str:
        """A notebook stores this, so it names no folder and no secret."""
        address = shared_address(self.spec.address, self.spec.simulator)
        about = [address, f"seed {self.seed}" * (self.seed is not None), shared_agent_name(self.agent)]
        name = without_folders(without_secrets(self.name))
        steps = counted(len(self.steps), "step")
        totals = f"{steps}, return {self.total_reward:.4g}, cost {self.total_cost:.4g}"
        parts = (" ".join(text[:60].split()) + "…" * (len(text) > 60) for text in (name, *about) if text)
        return f"<Run {', '.join(parts)}: {self.outcome or 'not judged'}, {totals}>"

    def _repr_html_(self) -> str:
        return notebook.run_html(self)

    def to_dataframe(self) -> Any:
        """A pandas table with a row per step: its frames, the action's parts, reward, cost and the agent's extras."""
        return notebook.run_table(self)

    @property
    def actions(self) -> Array:
        return self._step_column("action", np.float64)

    @property
    def rewards(self) -> Array:
        return self._step_column("reward", np.float64)

    @property
    def costs(self) -> Array:
        return self._step_column("cost", np.float64)

    @property
    def end_frames(self) -> Array:
        """The frame at which each step ends, which is where the next one starts."""
        return self._step_column("end_frame", np.int64)

    @property
    def has_frames(self) -> bool:
        """False for a bulk attempt that has not been simulated yet."""
        return self.frames.is_ready and len(self.frames) > 0

    @property
    def frame_count(self) -> int:
        """Counts frame 0, and frames that a bulk attempt has not computed yet."""
        return len(self.frames) if self.has_frames else int(self.end_frames.max(initial=0)) + 1

    @property
    def last_frame(self) -> int:
        return self.frame_count - 1

    @property
    def total_reward(self) -> float:
        return float(self.rewards.sum())

    @property
    def total_cost(self) -> float:
        return float(self.costs.sum())

    @property
    def is_finished(self) -> bool:
        return self.outcome != "unfinished"

    @property
    def failures(self) -> tuple[str, ...]:
        """Every kind of failure, the gravest first."""
        return (self.failure, *(self.other_failures or ())) if self.failure else ()

    @property
    def failure_text(self) -> str | None:
        """`failures` as lists store them: "stuck + hazard cost". None until the scene has been asked.

        A kind that is known to be the only one is stored as "stuck + ", to tell it from the gravest of unknown many.
        """
        if not self.failure or self.other_failures is None:
            return self.failure
        return self.failure + FAILURES_JOINED_BY + FAILURES_JOINED_BY.join(self.other_failures)

    @failure_text.setter
    def failure_text(self, text: str | None) -> None:
        first, *others = (text or "").split(FAILURES_JOINED_BY)
        self.failure = None if text is None else first
        self.other_failures = None if first and not others else tuple(filter(None, others))

    @property
    def turns(self) -> list[Turn]:
        """Who acted from which frame on, through every take-over and back through every parent."""
        return turns_in(self.info) or [Turn(0, self.agent)]

    @property
    def actors(self) -> list[str]:
        """Who took each step."""
        frames, agents = zip(*self.turns, strict=True)
        starts = np.append(0, self.end_frames)[: len(self.steps)]
        return [agents[at] for at in np.searchsorted(frames[1:], starts, side="right").tolist()]

    def start_frame(self, step: int) -> int:
        return int(self.end_frames[step - 1]) if step > 0 else 0

    def action_at(self, step: int) -> Array:
        """A step's action in the precision in which it was given, which an exact repeat of the step needs."""
        action = self.actions[step]
        if FLOAT32_ACTION in self.frames and self.frames[FLOAT32_ACTION][self.end_frames[step]]:
            return action.astype(np.float32)
        return action

    def step_at(self, frame: int) -> int:
        """The step that starts at `frame` or is under way there. At the end of a run it is `len(steps)`."""
        return int(np.searchsorted(self.end_frames, frame, side="right")) if frame > 0 else 0

    def decision_frame(self, frame: int) -> int:
        """The latest frame, up to `frame`, at which an action can be taken."""
        return self.start_frame(self.step_at(frame))

    def add_label(self, label: str) -> None:
        if label not in self.labels:
            self.labels = (*self.labels, label)

    def append(self, step: Step) -> None:
        """With `extend`, the only way in which steps join a run."""
        frames, reward, cost, self.outcome, _, info = step.transition
        self._note_actor(step.actor or self.agent)
        extras = dict(step.extras or {})
        if info:
            extras |= {INFO_PREFIX + name: value for name, value in info.items()}
        if extras:
            self.extras[len(self.steps)] = extras
        self.frames.extend(frames)
        end_frame = max(len(self.frames) - 1, 0)
        action = np.asarray(step.action)
        if action.dtype == np.float32:
            action = action.astype(np.float64)
        self.steps.append({"action": action, "reward": float(reward), "cost": float(cost), "end_frame": end_frame})
        if step.checkpoint is not None:
            self.checkpoints[end_frame] = step.checkpoint
        if step.assets:
            self.assets.add(end_frame, step.assets)
        self.failure = None

    def extend(self, batch: StepBatch) -> None:
        if batch.frames is not None:
            self.frames.extend(batch.frames)
        if count := len(batch.actions):
            self._note_actor(self.agent)
            start = self.start_frame(len(self.steps))
            ends = np.arange(start + 1, start + count + 1) if batch.end_frames is None else batch.end_frames
            columns = {"action": batch.actions, "reward": batch.rewards, "cost": batch.costs}
            self.steps.extend({**columns, "end_frame": np.asarray(ends, np.int64)})
        self.outcome, self.failure = batch.outcome, None

    def checkpoint_before(self, frame: int) -> tuple[int, Arrays]:
        """The latest checkpoint up to `frame`, with its frame."""
        start = max(at for at in self.checkpoints if at <= frame)
        return start, self.checkpoints[start]

    def branch(self, frame: int, agent: str) -> "Run":
        """A new run that shares this one's past up to `frame`, including a step that is under way there."""
        step_count = self.step_at(frame)
        if frame > self.start_frame(step_count):
            step_count = min(step_count + 1, len(self.steps))
        edits = [edit for edit in self.edits if edit.frame < frame or edit.end_frame == edit.frame == frame]
        labels = [label for label in self.labels if edits or not label.startswith(EDITED)]
        if step_count == 0 and agent != self.agent:  # Nothing that the parent's agent did is left.
            labels = [label for label in labels if not label.startswith(AGENT_CAVEAT)]
        branch = Run(
            self.spec,
            self.seed,
            agent,
            frames=Columns(self.frames.arrays(stop=frame + 1)),
            steps=Columns(self.steps.arrays(stop=step_count) if step_count else None),
            extras={step: extras for step, extras in self.extras.items() if step < step_count},
            edits=edits,
            checkpoints={at: state for at, state in self.checkpoints.items() if at <= frame},
            assets=self.assets.up_to(frame),
            outcome=self.outcome if 0 < frame == self.last_frame else "unfinished",
            labels=tuple(label for label in labels if not label.startswith((IMPORTED_STATES, ASSISTED, OTHER_RULES))),
            parent_uid=self.uid,
            branch_frame=frame,
        )
        if step_count:
            last_start = self.start_frame(step_count - 1)
            branch.info[ACTORS] = stored_turns(turn for turn in self.turns if turn.frame <= last_start)
        if IMPORTED_STATES in self.labels:
            branch.add_label(APPROXIMATE)
        return branch

    def _note_actor(self, actor: str) -> None:
        """Starts a turn, if the next step is another's than the last. A run with one actor lists none."""
        listed = self.info.get(ACTORS)
        # Every step comes here, so only the last of the turns is read.
        last = listed[-1] if listed and isinstance(listed, list) else None
        if actor != (last.get("agent") if isinstance(last, dict) else self.agent):
            frame = self.start_frame(len(self.steps))
            turns = [*(turn for turn in self.turns if turn.frame < frame), Turn(frame, actor)]
            self.info = self.info | {ACTORS: stored_turns(turns)}

    def _step_column(self, name: str, empty_type: type) -> Array:
        return self.steps[name] if name in self.steps else np.empty(0, empty_type)
