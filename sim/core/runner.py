"""Playing a scene into a run: starting, branching, acting, editing and replaying."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .abilities import (
    ChangedEngine,
    DoubtsRestores,
    Editable,
    Explains,
    HasAssets,
    Judges,
    ListsFailures,
    PacksActions,
    TakesPictures,
)
from .address import check_number
from .assets import Asset
from .columns import Array, Arrays
from .errors import InputError
from .run import (
    APPROXIMATE,
    HUMAN,
    MISMATCH,
    RECONSTRUCTED,
    REPLAY_DIFFERS,
    Edit,
    Marker,
    Outcome,
    Run,
    Step,
    Transition,
    has_all_failures,
)
from .scene import Scene

CHECKPOINT_STEPS = 50
MAX_SEED = 2**32 - 1
_MAX_RECORDED_SEED = 2**64 - 1  # Gymnasium's and Minari's own seeds are wider than those that we offer.
TIME_LIMIT = "time_limit"  # The key in `Run.info`.


def time_limit(run: Run) -> int | None:
    """The number of steps after which a run's episode is cut off, where that is known.

    A wrapper's limit is no part of the scene, so branches and cases carry it in their `info`. A truncated run that
    states none shows it by its length.
    """
    limit = run.info.get(TIME_LIMIT, len(run.steps) if run.outcome == "truncated" else None)
    return limit if type(limit) is int and limit > 0 else None


def within_limit(transition: Transition, step_count: int, limit: int | None) -> Transition:
    """A transition, marked as truncated if the episode has used up its time with `step_count` steps."""
    if limit is not None and step_count >= limit and transition.outcome == "unfinished":
        return transition._replace(outcome="truncated")
    return transition


class Runner:
    """Writes what happens in a scene to a run, up to its `time_limit`. The live state is the run's last frame."""

    def __init__(self, scene: Scene, run: Run) -> None:
        self.scene = scene
        self.run = run
        self._pack_action = action_packer(scene)
        self._asset_source = scene if isinstance(scene, HasAssets) else None  # Asked once, since that is slow.

    @property
    def frame(self) -> int:
        """The frame of the live state, which is the run's last."""
        return self.run.last_frame

    @property
    def outcome(self) -> Outcome | None:
        """How the run stands now."""
        return self.run.outcome

    @classmethod
    def start(cls, scene: Scene, seed: int = 0, agent: str = HUMAN, *, limit: int | None = None) -> "Runner":
        """Starts an episode, which is truncated after `limit` steps unless the scene ends it sooner."""
        info = scene.describe()
        seed = check_number("The seed", seed, 0, _MAX_RECORDED_SEED, whole=True)
        run = Run(info.spec, seed, agent, labels=info.labels)
        if limit is not None:
            run.info[TIME_LIMIT] = limit
        run.frames.append(scene.reset(seed))
        runner = cls(scene, run)
        run.assets.add(0, runner._new_assets())
        runner._keep_checkpoint()
        return runner

    @classmethod
    def branch(cls, scene: Scene, parent: Run, frame: int, agent: str = HUMAN) -> "Runner":
        """Starts a branch at `frame`. To act there, it must be a `Run.decision_frame`."""
        limit = time_limit(parent)
        is_approximate = bool(engine_change(scene, parent))
        if REPLAY_DIFFERS in parent.labels or is_approximate:
            parent = _replay_up_to(scene, parent, frame)
        if RECONSTRUCTED in parent.labels:
            raise InputError("This run was rebuilt from observations and has no states to branch from. Record states.")
        fill_frames(scene, parent)
        if not 0 <= frame <= parent.last_frame:
            raise InputError(f"The run has no frame {frame}. Choose one from 0 to {parent.last_frame}.")
        scene.restore(parent, frame)
        runner = cls(scene, parent.branch(frame, agent))
        if is_approximate:
            runner.run.add_label(APPROXIMATE)
        for label in restore_labels(scene):
            runner.run.add_label(label)
        if limit is not None or TIME_LIMIT in parent.info:
            runner.run.info[TIME_LIMIT] = limit
        runner._keep_checkpoint()
        return runner

    @classmethod
    def resume(cls, scene: Scene, run: Run) -> "Runner":
        """A runner that goes on writing an unfinished run, with the scene restored to its last frame."""
        scene.restore(run, run.last_frame)
        for label in restore_labels(scene):
            run.add_label(label)
        return cls(scene, run)

    def exact(self, action: ArrayLike) -> Array:
        """An action, checked, as the array that the scene takes."""
        return self._pack_action(action)

    def act(self, action: ArrayLike, extras: Mapping[str, Any] | None = None, actor: str | None = None) -> Transition:
        """Takes one step. `actor` is who chose the action, if that was not the run's own agent."""
        return self.step(action, {name: np.array(value) for name, value in (extras or {}).items()}, actor).transition

    def step(self, action: ArrayLike, extras: Arrays | None = None, actor: str | None = None) -> Step:
        """Takes one step as `act` does, and returns all of it, for a caller that hands it on to a copy of the run."""
        if self.run.is_finished:
            raise InputError("This run has ended. Branch from an earlier frame, or start a new run.")
        exact_action = self.exact(action)
        transition = within_limit(self.scene.act(exact_action), len(self.run.steps) + 1, time_limit(self.run))
        is_due = (len(self.run.steps) + 1) % CHECKPOINT_STEPS == 0
        checkpoint = self.scene.checkpoint() if is_due else None
        step = Step(exact_action, transition, extras, checkpoint, actor=actor, assets=self._new_assets())
        self.run.append(step)
        return step

    def edit(self, edit: Edit) -> Transition:
        """Applies an edit at the run's last frame."""
        if not isinstance(self.scene, Editable):
            raise InputError("This scene cannot be edited during a run. Take an action instead.")
        edit = dataclasses.replace(edit, frame=self.run.last_frame)
        transition = within_limit(self.scene.edit(edit), len(self.run.steps), time_limit(self.run))
        self.run.add_edit(edit, transition, self._new_assets())
        self._keep_checkpoint()
        return transition

    def repeat(self, source: Run) -> Iterator[None]:
        """Repeats the actions and edits that `source` has and this run lacks, yielding after each."""
        edits, actors = source.edits[len(self.run.edits) :], source.actors
        for step in range(len(self.run.steps), len(source.steps) + 1):
            while edits and edits[0].frame <= source.start_frame(step) and edits[0].end_frame == edits[0].frame:
                self._repeat_edit(edits.pop(0))
                yield
            if step < len(source.steps) and not self.run.is_finished:
                if step in source.memory_wipes:
                    self.run.note_memory_wipe(step)
                self.act(source.action_at(step), source.extras.get(step), actors[step])
                yield
        for edit in edits:
            self._repeat_edit(edit)
            yield
        if source.outcome == "truncated" and not self.run.is_finished:
            self.run.set_outcome("truncated")  # By a time limit outside the scene.

    def _repeat_edit(self, edit: Edit) -> None:
        """Makes an edit of another run again, at its own frame, which may lie inside the last step."""
        if edit.frame > self.run.last_frame:
            return  # The replay ended earlier than its source did.
        if edit.frame < self.run.last_frame:
            self.scene.restore(self.run, edit.frame)
            self.run.drop_frames_after(edit.frame)
        self.edit(edit)

    def _new_assets(self) -> dict[str, Asset]:
        """The assets of the live state that differ from the run's latest."""
        return {} if self._asset_source is None else self.run.assets.news_in(self._asset_source.assets())

    def _keep_checkpoint(self) -> None:
        """Stores the live state as the checkpoint of the run's last frame."""
        self.run.add_checkpoint(self.run.last_frame, self.scene.checkpoint())


def exact(action: ArrayLike, space: Any) -> Array:
    """An action as runs store it, checked against a space: float64, or int64 for a discrete space."""
    try:
        values = np.array(action, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The action {action!r:.80} is not numbers. Give one in {space}.") from error
    if values.shape != space.shape:
        raise InputError(f"The action has shape {values.shape}. Give one of shape {space.shape}.")
    if space.dtype is None or space.dtype.kind == "f":
        return values
    if not np.all(np.abs(values) < 2**53) or np.any(values != np.round(values)):
        raise InputError(f"The action {values.tolist()} is not whole numbers. Give one in {space}.")
    return values.astype(np.int64)


def action_packer(scene: Scene) -> Callable[[Any], Array]:
    """The function that checks an agent's action, and gives the array that `scene.act` takes."""
    if isinstance(scene, PacksActions):
        return scene.pack_action
    return functools.partial(exact, space=scene.describe().action_space)


def skip_pictures(scene: Scene) -> None:
    """Says that nobody watches the episodes that a scene is about to play, as in a score or a search."""
    if isinstance(scene, TakesPictures):
        scene.skip_pictures()


def restore_labels(scene: Scene) -> Sequence[str]:
    """The ways in which the scene's last `restore` may not have been exact, as labels."""
    return scene.restore_labels() if isinstance(scene, DoubtsRestores) else ()


def engine_change(scene: Scene, run: Run) -> str:
    """A sentence that says which other engine made a run, or "" if the scene's present one did."""
    return scene.engine_change(run) if isinstance(scene, ChangedEngine) else ""


def _replay_up_to(scene: Scene, recorded: Run, frame: int) -> Run:
    """Our replay of a run that another simulator made, to stand in as the parent of a branch at `frame`."""
    parted = recorded.info.get("first_mismatch", 0)
    if RECONSTRUCTED in recorded.labels and frame >= max(parted, 1):
        raise InputError(
            f"From frame {parted} on, this run is known only from its observations, and has no states to branch from. "
            "Choose an earlier frame; a branch at 0 is the whole replay."
        )
    runner = Runner.start(scene, recorded.seed or 0)
    for _ in runner.repeat(recorded):
        if 0 <= frame < runner.run.last_frame:
            break
    return dataclasses.replace(runner.run, uid=recorded.uid)


def judge(scene: Scene, run: Run) -> None:
    """Gives an imported attempt its outcome, without frames where the scene can do that."""
    if run.outcome is not None:
        return
    if isinstance(scene, Judges) and len(run.steps) == 1:
        run.set_verdict(scene.judge(run.actions[0]))
    else:
        fill_frames(scene, run)


def failures_of(scene: Scene, run: Run) -> tuple[str, ...]:
    """Every kind of failure that a scene finds in a run, the gravest first."""
    if isinstance(scene, ListsFailures):
        return tuple(scene.failures(run))
    kind = scene.failure(run) if isinstance(scene, Explains) else ""
    return (kind,) if kind else ()


def note_failure(scene: Scene, run: Run, *, even_unfinished: bool = False) -> None:
    """Asks a scene for a finished run's kinds of failure, and stores them in the run, unless it has them all."""
    is_known = has_all_failures(run.failure_text)
    if (run.is_finished or even_unfinished) and not is_known and isinstance(scene, Explains):
        run.set_failures(failures_of(scene, run))


def fill_frames(scene: Scene, run: Run) -> None:
    """Simulates a run that holds only its actions. This resets the scene's live state.

    A verdict that was stored stands, and the run is labelled if the frames now show another.
    """
    if run.has_frames:
        return
    runner = Runner.start(scene, run.seed or 0, run.agent)
    for _ in runner.repeat(run):
        pass
    replay = runner.run
    if {run.outcome, replay.outcome} == {"solved", "unsolved"}:
        _note_other_verdict(scene, run, replay)
        replay.rewards[:] = run.rewards
        replay.set_outcome(run.outcome)
    run.adopt_replay(replay)


def _note_other_verdict(scene: Scene, run: Run, replay: Run) -> None:
    """Labels and marks an attempt whose replay is solved where it was not, or the other way round."""
    text = f"It was {run.outcome} when it was recorded, and its replay is {replay.outcome}. {engine_change(scene, run)}"
    run.markers = [*run.markers, Marker(replay.last_frame, MISMATCH, text.strip(), tone="bad")]
    run.info = {**run.info, "first_mismatch": replay.last_frame, "replay_return": replay.total_reward}
    run.add_label(REPLAY_DIFFERS)
