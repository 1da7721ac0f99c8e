"""A run: one episode or attempt, as plain data."""

import dataclasses
import functools
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import notebook
from ..address import SceneSpec, shared_address, shared_agent_name
from ..assets import Asset, RunAssets
from ..columns import Array, Arrays, Columns, LateColumns
from ..privacy.paths import without_folders
from ..privacy.secrets import without_secrets
from ..text.plurals import counted
from .cursor import track_before
from .names import (
    ACTORS,
    AGENT_CAVEAT,
    APPROXIMATE,
    ASSISTED,
    EDITED,
    FAILURES_JOINED_BY,
    FLOAT32_ACTION,
    HUMAN,
    IMPORTED_STATES,
    INFO_PREFIX,
    MEMORY_WIPED,
    MEMORY_WIPES,
    OTHER_RULES,
)
from .parts import Edit, Marker, Outcome, Step, StepBatch, Transition, Turn, Verdict, stored_turns, turns_in
from .totals import return_text
from .versions import library_versions


def has_all_failures(failure_text: str | None) -> bool:
    """Whether a `Run.failure_text` lists every kind of failure that the run has."""
    return failure_text is not None and (not failure_text or FAILURES_JOINED_BY in failure_text)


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
        cursor: What a person's mouse did while they played, if that was recorded: see cursor.py.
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
    cursor: Array | None = None

    @classmethod
    def starting(
        cls, spec: SceneSpec, seed: int | None, first_frame: Arrays, checkpoint: Arrays | None, **fields: Any
    ) -> "Run":
        """A run with no steps yet, from frame 0 as one row and the scene's state there."""
        run = cls(spec, seed, **fields)
        run.frames.append(first_frame)
        run.add_checkpoint(0, checkpoint)
        return run

    def __repr__(self) -> str:
        """Its scene, agent and totals in a line. A notebook stores this, so it names no folder and no secret."""
        address = shared_address(self.spec.address, self.spec.simulator)
        seed = "" if self.seed is None else f"seed {self.seed}"
        name = without_folders(without_secrets(self.name))
        steps = counted(len(self.steps), "step")
        totals = f"{steps}, return {return_text(self.total_reward, self.labels)}, cost {self.total_cost:.4g}"
        parts = (_one_short_line(text) for text in (name, address, seed, shared_agent_name(self.agent)) if text)
        return f"<Run {', '.join(parts)}: {self.outcome or 'not judged'}, {totals}>"

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        return notebook.run_html(self)

    def to_dataframe(self) -> Any:
        """A pandas table with a row per step: its frames, the action's parts, reward, cost and the agent's extras."""
        return notebook.run_table(self)

    @property
    def actions(self) -> Array:
        """The action of each step, a row each."""
        return self._step_column("action", np.float64)

    @property
    def rewards(self) -> Array:
        """The reward of each step."""
        return self._step_column("reward", np.float64)

    @property
    def costs(self) -> Array:
        """The cost of each step."""
        return self._step_column("cost", np.float64)

    @property
    def end_frames(self) -> Array:
        """The frame at which each step ends, which is where the next one starts."""
        return self._step_column("end_frame", np.int64)

    @property
    def has_frames(self) -> bool:
        """Whether its frames are at hand. A bulk attempt's are not until it has been simulated."""
        return self.frames.is_ready and len(self.frames) > 0

    @property
    def frame_count(self) -> int:
        """The number of frames, with frame 0 and those that a bulk attempt has not computed yet."""
        return len(self.frames) if self.has_frames else int(self.end_frames.max(initial=0)) + 1

    @property
    def last_frame(self) -> int:
        """The number of its final frame."""
        return self.frame_count - 1

    @property
    def total_reward(self) -> float:
        """The return: the sum of its rewards."""
        return float(self.rewards.sum())

    @property
    def total_cost(self) -> float:
        """The sum of its costs."""
        return float(self.costs.sum())

    @property
    def is_finished(self) -> bool:
        """Whether it has ended, so that no step can follow."""
        return self.outcome != "unfinished"

    @property
    def failures(self) -> tuple[str, ...]:
        """Every kind of failure, the gravest first."""
        return (self.failure, *(self.other_failures or ())) if self.failure else ()

    @property
    def failure_text(self) -> str | None:
        """Its kinds of failure as the text that lists store: "stuck + hazard cost".

        None until the scene has been asked.

        A kind that is known to be the only one is stored as "stuck + ", to tell it from the gravest of unknown many.
        """
        if not self.failure or self.other_failures is None:
            return self.failure
        return self.failure + FAILURES_JOINED_BY + FAILURES_JOINED_BY.join(self.other_failures)

    @failure_text.setter
    def failure_text(self, text: str | None) -> None:
        """Sets its kinds of failure from the text that lists store."""
        first, *others = (text or "").split(FAILURES_JOINED_BY)
        self.failure = None if text is None else first
        is_gravest_of_unknown_many = bool(first) and not others
        self.other_failures = None if is_gravest_of_unknown_many else tuple(filter(None, others))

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

    @property
    def memory_wipes(self) -> list[int]:
        """The steps before which its agent's memory was wiped. Whoever rebuilds that memory must reset it there too."""
        listed = self.info.get(MEMORY_WIPES)
        return [step for step in listed if type(step) is int] if isinstance(listed, list) else []

    def note_memory_wipe(self, step: int) -> None:
        """Has the agent reset before a step, and labels and marks that."""
        if step not in self.memory_wipes:
            self.info = self.info | {MEMORY_WIPES: sorted([*self.memory_wipes, step])}
            self.markers = [*self.markers, Marker(self.start_frame(step), "wipe", "The agent's memory is wiped.")]
            self.add_label(MEMORY_WIPED)

    def start_frame(self, step: int) -> int:
        """The frame at which a step starts."""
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
        """Adds a label, unless it has that one."""
        if label not in self.labels:
            self.labels = (*self.labels, label)

    def append(self, step: Step) -> None:
        """Adds one step, with its frames, extras, checkpoint and assets."""
        frames, reward, cost, self.outcome, caveat, info = step.transition
        if caveat:
            self.add_label(caveat)
        self._note_actor(step.actor or self.agent)
        if step.extras or info:
            reported = {INFO_PREFIX + name: value for name, value in (info or {}).items()}
            self.extras[len(self.steps)] = {**(step.extras or {}), **reported}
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
        """Adds many steps at once, all taken by its own agent."""
        if batch.frames is not None:
            self.frames.extend(batch.frames)
        if count := len(batch.actions):
            self._note_actor(self.agent)
            start = self.start_frame(len(self.steps))
            ends = np.arange(start + 1, start + count + 1) if batch.end_frames is None else batch.end_frames
            columns = {"action": batch.actions, "reward": batch.rewards, "cost": batch.costs}
            self.steps.extend({**columns, "end_frame": np.asarray(ends, np.int64)})
        self.outcome, self.failure = batch.outcome, None

    def add_edit(self, edit: Edit, transition: Transition, assets: Mapping[str, Asset]) -> None:
        """Adds an edit that was made at the last frame. The first of its frames replaces that one."""
        frame = self.last_frame
        self.frames.truncate(frame)
        self.frames.extend(transition.frames)
        self.assets.add(frame, assets)
        self.edits.append(dataclasses.replace(edit, frame=frame, end_frame=self.last_frame))
        if len(self.steps) and (self.last_frame > frame or self.end_frames[-1] > frame):
            # The edit took over the rest of a step that was under way.
            self.rewards[-1], self.costs[-1], self.end_frames[-1] = transition.reward, transition.cost, self.last_frame
        self.outcome, self.failure = transition.outcome, None
        self.add_label(f"{EDITED}, {transition.caveat}" if transition.caveat else EDITED)

    def add_checkpoint(self, frame: int, state: Arrays | None) -> None:
        """Keeps the scene's state at a frame. A scene that needs none gives None."""
        if state is not None:
            self.checkpoints[frame] = state

    def drop_frames_after(self, frame: int) -> None:
        """Forgets the later frames of a step that is under way at `frame`, so that an edit can take over there."""
        self.frames.truncate(frame + 1)
        self.assets = self.assets.up_to(frame)

    def set_outcome(self, outcome: Outcome | None) -> None:
        """Gives it an outcome that no step gave, such as the truncation by a wrapper's time limit."""
        self.outcome = outcome

    def set_verdict(self, verdict: Verdict) -> None:
        """Gives an attempt of one step its outcome, reward and length."""
        self.outcome, self.rewards[0], self.end_frames[0] = verdict

    def set_failures(self, kinds: Sequence[str]) -> None:
        """Stores every kind of failure that the run has, the gravest first. With none, it is known not to fail."""
        self.failure, self.other_failures = kinds[0] if kinds else "", tuple(kinds[1:])

    def adopt_steps(self, outcome: Outcome | None, steps: Columns) -> None:
        """Takes what judging its actions gave: the steps with their rewards and end frames, and the outcome.

        An outcome that the run already has stands, with its rewards. It then takes only the end frames.
        """
        if self.outcome is None:
            self.outcome, self.steps = outcome, Columns(steps.arrays())
        else:
            self.end_frames[:] = steps["end_frame"]

    def adopt_replay(self, replay: "Run") -> None:
        """Takes all that playing its actions gave: frames, steps, checkpoints, assets and the outcome."""
        self.frames, self.steps = replay.frames, Columns(replay.steps.arrays())
        self.checkpoints, self.assets, self.outcome = replay.checkpoints, replay.assets, replay.outcome

    def adopt_filled_copy(self, filled: "Run") -> None:
        """Takes the frames that a copy of it was given elsewhere, with any mismatch that was noted on the way."""
        self.adopt_replay(filled)
        self.labels, self.markers, self.info = filled.labels, filled.markers, filled.info

    def defer_frames(self, fill: Callable[["Run"], None]) -> None:
        """Has `fill` simulate a copy of this run, which holds only its actions, when its frames are first read."""
        self.frames = LateColumns(functools.partial(_filled_frames, fill, dataclasses.replace(self, frames=Columns())))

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
        labels = [label for label in labels if label != MEMORY_WIPED]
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
            cursor=track_before(self.cursor, frame),
        )
        if step_count:
            last_start = self.start_frame(step_count - 1)
            branch.info[ACTORS] = stored_turns(turn for turn in self.turns if turn.frame <= last_start)
        if IMPORTED_STATES in self.labels:
            branch.add_label(APPROXIMATE)
        for step in self.memory_wipes:
            if 0 < step < step_count or (step == step_count and agent == self.agent):
                branch.note_memory_wipe(step)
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
        """A column of its steps, or an empty array of `empty_type` if it has no steps."""
        return self.steps[name] if name in self.steps else np.empty(0, empty_type)


def _filled_frames(fill: Callable[[Run], None], copy: Run) -> Columns:
    """The frames that `fill` gives a copy of a run. The original gets the checkpoints and assets, which they share."""
    checkpoints, assets = copy.checkpoints, copy.assets
    fill(copy)
    checkpoints.update(copy.checkpoints)
    for use in copy.assets:
        assets.add(use.frame, {use.name: use.asset})
    return copy.frames


def _one_short_line(text: str) -> str:
    """A text's first 60 characters on one line, with an ellipsis if there are more."""
    line = " ".join(text[:60].split())
    return f"{line}…" if len(text) > 60 else line
