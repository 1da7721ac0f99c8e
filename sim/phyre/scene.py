"""A PHYRE task behind the scene interface. A run is one step: place the balls, and watch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from ..core.abilities import (
    ChangedEngine,
    Contact,
    DrawsManyFrames,
    Editable,
    Explains,
    Finding,
    HoldsStill,
    Inspectable,
    Judges,
    ListsContacts,
    LocatesFailure,
    MapsAttempts,
    Marks,
    ObjectHistory,
    OffersAttempts,
    ReusesSolutions,
    ShowsObservation,
    Tabulates,
    Verdict,
)
from ..core.address import SceneSpec
from ..core.columns import Array, Arrays
from ..core.drawing import Drawing, Drawing2D
from ..core.drawing.compose import with_items
from ..core.drawing.tracks import Flipbook
from ..core.errors import InputError, unknown
from ..core.experiments import HasTraits, Incident, Proposes, Traits, Variants, Varies
from ..core.extras.predictions import ChecksPredictions, Prediction
from ..core.extras.questioning import HeldPolicy, MapsPolicy, PolicyMap, TintsObservation, tint_picture
from ..core.learning.puzzles import AttemptAxis, ComparesAttempts
from ..core.progress import Work
from ..core.run import OWN_BOX2D, Edit, Marker, Run, Transition
from ..core.scene import Field, Scene, SceneInfo
from ..core.trials import EditForm, EditsByName, Result, Shortcuts, Trial
from ..core.view import View
from .analysis import edits, events, findings, incidents, regions
from .analysis.variants import TaskVariants
from .specs import is_official, task_of
from .view import overlays, policy_map, predictions
from .view.drawing import Painter
from .view.palette import BOUNDS, LEGEND
from .view.preview import obstacle_in
from .world import raster
from .world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX, default_actions, place
from .world.attempt import (
    ADD_BALL,
    MAX_ADDED_BALLS,
    NO_BALL,
    OUTSIDE_RULES,
    PUSH,
    Script,
    added_ball,
    push_of,
    script_of,
    to_frames,
)
from .world.bodies import SCENE_PX
from .world.judge import ending
from .world.physics import STEPS_PER_S
from .world.raster import PALETTE, observe
from .world.simulation import MAX_STEPS, simulate

_CANDIDATES = 10_000
_ACTION_MEANING = (
    f"Each number runs from 0 to 1. A ball's centre is {SCENE_PX - 1} times x and y, in pixels from the bottom left, "
    f"and its radius is {MIN_RADIUS_PX} + {MAX_RADIUS_PX - MIN_RADIUS_PX} r pixels. It must overlap nothing."
)


def action_space(balls: int) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(0.0, 1.0, (3 * balls,), np.float64)


def observation_space() -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(0, len(PALETTE) - 1, (SCENE_PX, SCENE_PX), np.uint8)


_shared_observation_space = cache(observation_space)  # Its bounds take 256 kB, and a file can hold 5,000 scenes.


class PhyreScene(
    Scene,
    DrawsManyFrames,
    HoldsStill,
    Editable,
    EditsByName,
    Marks,
    LocatesFailure,
    ListsContacts,
    Explains,
    ReusesSolutions,
    Inspectable,
    ShowsObservation,
    Judges,
    OffersAttempts,
    MapsAttempts,
    ComparesAttempts,
    ChangedEngine,
    Tabulates,
    Proposes,
    Varies,
    HasTraits,
    Shortcuts,
    ChecksPredictions,
    MapsPolicy,
    TintsObservation,
):
    """The live state is only what the player has done and a frame number, since replaying takes milliseconds."""

    def __init__(self, spec: SceneSpec) -> None:
        task = task_of(spec)
        own_engine = spec.setup.get("own_engine", task.engine)
        self.task = task
        self._info = SceneInfo(
            spec,
            title=task.title or (f"PHYRE {task.id}" if is_official(task.id) else task.id),
            goal=task.description,
            frame_s=1 / STEPS_PER_S,
            action_space=action_space(task.balls),
            observation_space=_shared_observation_space(),
            action_names=("x", "y", "r", "x2", "y2", "r2")[: 3 * task.balls],
            observation_fields=(Field("grid", 0, SCENE_PX * SCENE_PX),),
            overlays=overlays.OVERLAYS,
            labels=() if task.engine == own_engine else (f"{task.engine} engine",),
            is_puzzle=True,
            action_meaning=_ACTION_MEANING,
        )
        self._script = Script()
        self._frame = 0

    @cached_property
    def painter(self) -> Painter:
        return Painter(self.task)

    def describe(self) -> SceneInfo:
        return self._info

    def reset(self, seed: int) -> Arrays:
        self._script, self._frame = Script(), 0
        return self._live_row()

    def act(self, action: Array) -> Transition:
        placement = place(self.task, action)
        if self._frame:
            raise InputError("Balls are placed before the attempt starts. Go back to frame 0.")
        if not placement.valid:
            return Transition({name: row[None][:0] for name, row in self._live_row().items()}, outcome="invalid")
        return self._play(Script(placement.balls), 1)

    def edit(self, edit: Edit) -> Transition:
        if edit.kind == NO_BALL:
            if self._frame:
                raise InputError("A run with no ball starts at frame 0. Go back there.")
            return self._play(Script(), 0)._replace(caveat=OUTSIDE_RULES)
        if edit.kind == PUSH:
            pushes = (*self._script.pushes, push_of(self.task, edit, len(self._script.balls)))
            return self._play(self._script._replace(pushes=pushes), self._frame)._replace(caveat=OUTSIDE_RULES)
        if edit.kind != ADD_BALL:
            raise unknown("edit", edit.kind, (ADD_BALL, NO_BALL, PUSH))
        extra = added_ball(edit)
        if len(self._script.added) >= MAX_ADDED_BALLS:
            raise InputError(f"A run takes at most {MAX_ADDED_BALLS} added balls. Branch from an earlier frame.")
        if self._frame >= MAX_STEPS:
            raise InputError("The attempt's time is up at this frame. Add the ball earlier.")
        if reason := obstacle_in(self.task, self._live_row(), extra):
            raise InputError(f"{reason} Choose a free place.")
        return self._play(self._script.plus(self._frame, extra), self._frame)._replace(caveat=OUTSIDE_RULES)

    def edit_forms(self, run: Run, frame: int) -> list[EditForm]:
        return edits.edit_forms(self.task, run)

    def _play(self, script: Script, first_frame: int) -> Transition:
        rollout = script.play(self.task)
        self._script, self._frame = script, rollout.steps
        frames = {name: column[first_frame:] for name, column in to_frames(rollout).items()}
        return Transition(frames, float(rollout.solved), outcome="solved" if rollout.solved else "unsolved")

    def _live_row(self) -> dict[str, Array]:
        frames = to_frames(self._script.play(self.task, steps=self._frame))
        return {name: np.array(column[-1]) for name, column in frames.items()}

    def restore(self, run: Run, frame: int) -> None:
        self._script, self._frame = script_of(self.task, run, frame), frame

    def observe(self) -> Array:
        if not self._frame:
            return observe(self.task)
        rollout = self._script.play(self.task, steps=self._frame)
        return observe(self.task, rollout.balls, rollout.poses[-1])

    def recall(self, run: Run, frame: int) -> Array:
        return overlays.observation(self.task, run, frame)

    def draw(self, run: Run, frame: float, view: View) -> Drawing2D:
        return self.draw_frames(run, np.array([frame]), [view])[0].only_drawing()

    def draw_frames(self, run: Run, frames: Array, views: Sequence[View]) -> list[Flipbook[Drawing2D]]:
        return self.painter.draw_frames(run, frames, views)

    def still_frames(self, run: Run) -> Array:
        # Predictions move on, whether the bodies do or not.
        return self.painter.still_frames(run) & (not predictions.has_predictions(run))

    def draw_observation(self, run: Run, frame: int, view: View) -> Drawing2D:
        return Drawing2D((overlays.grid(self.recall(run, frame)),), BOUNDS, surround=view.backdrop, legend=LEGEND)

    def tint_observation(self, run: Run, frame: int, view: View, levels: Mapping[str, Array]) -> Drawing2D:
        (regions,) = levels.values()
        return with_items(self.draw_observation(run, frame, view), [tint_picture(regions, BOUNDS)])

    def map_policy(self, run: Run, frame: int, policy: HeldPolicy) -> Work[PolicyMap]:
        return policy_map.mapping(self.task, self.candidates(), policy)

    def with_policy_map(self, drawing: Drawing, found: PolicyMap, opacity: float) -> Drawing:
        return policy_map.with_map(drawing, found, opacity)

    def judge(self, action: Array) -> Verdict:
        placement = place(self.task, action)
        if not placement.valid:
            return Verdict("invalid", 0.0, 0)
        solved, steps, _ = ending(self.task, placement.balls)
        return Verdict("solved" if solved else "unsolved", float(solved), steps)

    def engine_change(self, run: Run) -> str:
        version = run.versions.get("box2d")
        if self.task.engine != "box2d" or version == OWN_BOX2D:
            return ""
        binding = f"the binding box2d {version}" if version else "a binding of Box2D"
        return f"The engine has changed from {binding} to Playhead's own solver, which matches PHYRE."

    def results(self, run: Run, trials: Sequence[Trial]) -> list[Result] | None:
        return incidents.verdicts_of(self.task, run, trials)

    def incidents(self, run: Run) -> list[Incident]:
        return incidents.incidents(self.task, run)

    def variants(self) -> Variants:
        return TaskVariants(self._info.spec)

    def traits(self, run: Run) -> Traits:
        return findings.traits(self.task, run)

    def map_attempts(self, runs: Iterable[Run]) -> Drawing2D:
        from .analysis.map_pictures import attempts_drawing  # It loads the workers, which playing does not need.

        return attempts_drawing(self.task, runs)

    def attempt_axes(self, actions: Array) -> list[AttemptAxis]:
        return regions.attempt_axes(self.task, actions)

    def find_solutions(self, failed: Array) -> Array:
        return regions.find_solutions(self.task, failed)

    def attempt_gaps(self, first: Array, second: Array) -> Array:
        return regions.attempt_gaps(first, second)

    def candidates(self) -> Array:
        return default_actions(self.task.tier, _CANDIDATES)

    def accepts(self, action: Array) -> bool:
        return place(self.task, action).valid

    def feedback(self, run: Run) -> tuple[int, Array]:
        """PHYRE's status, and its intermediate grids at the default stride."""
        rollout = simulate(self.task, run.actions[0] if len(run.steps) else None)
        return rollout.status, raster.frames(rollout)

    def predictions(self, run: Run, step: int) -> Iterator[Prediction]:
        return predictions.predictions(self.task, run)

    def markers(self, run: Run) -> list[Marker]:
        return events.markers(self.task, run)

    def explain(self, run: Run) -> Iterator[Finding]:
        return findings.explain(self, self.task, run)

    def explain_with(self, run: Run, known_actions: Sequence[ArrayLike]) -> Iterator[Finding]:
        return findings.explain(self, self.task, run, known_actions)

    def failure(self, run: Run) -> str:
        return events.failure(self.task, run)

    def failure_frame(self, run: Run) -> int:
        return events.failure_frame(self.task, run)

    def history(self, run: Run, pick_id: int) -> ObjectHistory | None:
        return events.history(self.task, run, pick_id)

    def contacts(self, run: Run) -> list[Contact]:
        table = events.contact_table(self.task, run)
        firsts, seconds = (map(self.task.name, table[column].tolist()) for column in ("body_a", "body_b"))
        return list(map(Contact, table["frame"].tolist(), firsts, seconds, (table["event"] == "begin").tolist()))

    def tables(self, run: Run) -> Mapping[str, Arrays]:
        return {"poses": events.pose_table(self.task, run), "contacts": events.contact_table(self.task, run)}
