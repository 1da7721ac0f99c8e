"""A Fading task behind the scene interface."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from ..core import pixels
from ..core.abilities import (
    ChecksStates,
    Contact,
    Difference,
    DrawsManyFrames,
    Editable,
    Explains,
    Finding,
    Inspectable,
    ListsContacts,
    ListsFailures,
    LocatesFailure,
    Marks,
    ObjectHistory,
    ShowsObservation,
    Tabulates,
)
from ..core.address import SceneSpec, check_number
from ..core.columns import Array, Arrays
from ..core.drawing import Drawing, Drawing3D
from ..core.drawing.tracks import Flipbook
from ..core.errors import InputError, unknown
from ..core.experiments import HasTraits, Incident, Proposes, Traits, Variants, Varies
from ..core.extras.memory import HasTarget, HiddenTarget
from ..core.extras.predictions import ChecksPredictions, Prediction
from ..core.extras.questioning import HeldPolicy, MapsPolicy, PolicyMap, TintsObservation
from ..core.progress import Work
from ..core.run import RECONSTRUCTED, Edit, Marker, Outcome, Run, Transition
from ..core.scene import Field, Scene, SceneInfo
from ..core.trials import Advances, EditForm, EditsByName
from ..core.view import View
from ..robots.contacts import contact_events
from .analysis import edits, events, findings, history, incidents, setbacks
from .analysis.target import goal_target
from .analysis.variants import LayoutVariants
from .setups import spec_of
from .view import policy_map, predictions
from .view.cameras import WINDOW_CAMERAS
from .view.drawing import FadingArtist
from .view.overlays import OVERLAYS
from .view.radar import draw_lidar, draw_tinted_lidar
from .world import recorded, rules
from .world.frames import present_frame
from .world.layout import check_new_pose
from .world.objects import AWAY_M, VEILS
from .world.physics import HIDE_OBJECT, STOP_FADING, FadingWorld, StepResult
from .world.task import FadingTask

_MOVES = ("move_robot", "move_goal", "move_hazard", "move_vase")
_PUSHES = ("push_robot", "push_vase")
_MAX_PUSH_M_S = 20
SET_STATE = "set_state"


def outcome_of(result: StepResult) -> Outcome:
    if result.terminated:
        return "terminated"
    return "truncated" if result.truncated else "unfinished"


class FadingScene(
    Scene,
    DrawsManyFrames,
    Editable,
    EditsByName,
    Marks,
    LocatesFailure,
    ListsContacts,
    Explains,
    ListsFailures,
    Inspectable,
    ShowsObservation,
    ChecksStates,
    Tabulates,
    Proposes,
    Varies,
    HasTraits,
    Advances,
    ChecksPredictions,
    HasTarget,
    MapsPolicy,
    TintsObservation,
):
    """Each step yields one frame, so frame n is the state after n steps."""

    def __init__(self, task: FadingTask, spec: SceneSpec | None = None) -> None:
        self.task = task
        self.spec = spec or spec_of(task)
        self.world = FadingWorld(task)
        self._outcome: Outcome = "unfinished"

    @cached_property
    def artist(self) -> FadingArtist:
        return FadingArtist(self.task)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "artist"}

    def describe(self) -> SceneInfo:
        return self._info

    @cached_property
    def _info(self) -> SceneInfo:
        task, world = self.task, self.world
        return SceneInfo(
            spec=self.spec,
            title=task.title,
            goal=task.description,
            frame_s=rules.ROBOTS[task.robot].step_seconds,
            action_space=spaces.Box(world.action_low, world.action_high, dtype=np.float64),
            observation_space=self._observation_space(),
            action_names=tuple(world.model.actuator(index).name for index in range(world.model.nu)),
            observation_fields=tuple(Field(name, span.start, span.stop) for name, span in world.slices.items()),
            cameras=WINDOW_CAMERAS,
            overlays=OVERLAYS,
            labels=task.departures(),
            has_cost=task.level > 0 or task.hazard_count > 0,
            observation_meaning=_lidar_meaning(task),
        )

    def _observation_space(self) -> spaces.Space[Any]:
        parts = self.observation_parts()
        return parts if self.task.has_image else spaces.flatten_space(parts)

    def observation_parts(self) -> spaces.Dict:
        keys: dict[str, Any] = {}
        for name, span in self.world.slices.items():
            low, high = (0.0, 1.0) if name.endswith("_lidar") else (-math.inf, math.inf)
            keys[name] = spaces.Box(low, high, _key_shape(span), np.float64)
        if self.task.has_image:
            keys["vision"] = spaces.Box(0, 255, (rules.IMAGE_SIZE, rules.IMAGE_SIZE, 3), np.uint8)
        return spaces.Dict(list(keys.items()))

    def reset(self, seed: int) -> Arrays:
        self.world.reset(seed)
        self._outcome = "unfinished"
        return {name: column[0, ...] for name, column in present_frame(self.world).items()}

    def act(self, action: Array) -> Transition:
        transition = self.advance(action)
        return transition._replace(frames=present_frame(self.world))

    def advance(self, action: Array) -> Transition:
        result = self.world.step(action)
        self._outcome = outcome_of(result)
        return Transition({}, result.reward, result.cost, self._outcome)

    def checkpoint(self) -> Arrays:
        return self.world.checkpoint()

    def restore(self, run: Run, frame: int) -> None:
        if RECONSTRUCTED in run.labels:
            raise InputError("This run was rebuilt from observations and has no states to go on from. Record states.")
        if any(at <= frame for at in run.checkpoints):
            start, checkpoint = run.checkpoint_before(frame)
            self.world.restore(checkpoint)
            for action in run.actions[start:frame]:
                self.world.step(action)
        else:
            recorded.restore_state(self.world, run, frame)
        self._outcome = (run.outcome if frame == run.last_frame else None) or "unfinished"

    def observe(self) -> Any:
        return self.with_image(self.world.observe())

    def recall(self, run: Run, frame: int) -> Any:
        return self.with_image(run.frames["obs"][frame].astype(np.float64), run.frames, frame)

    def with_image(self, flat: Array, frames: Any = None, frame: int = 0) -> Any:
        """The observation as agents get it: for a task with an image, a dict. Without `frames`, of the live state."""
        if not self.task.has_image:
            return flat
        drawing = self.artist.draw_plain(self._visible_frame() if frames is None else frames, frame)
        observation = {name: flat[span].reshape(_key_shape(span)) for name, span in self.world.slices.items()}
        return observation | {"vision": pixels.render_pixels(drawing, rules.IMAGE_SIZE, rules.IMAGE_SIZE)}

    def _visible_frame(self) -> Arrays:
        frame = present_frame(self.world)
        for veil, kind, index in self.world.veils:
            if veil == HIDE_OBJECT:
                (frame["goal_xy"][:, None], frame["hazards_xy"], frame["vase_poses"])[kind][0, index, :2] = AWAY_M
        return frame

    def draw(self, run: Run, frame: float, view: View) -> Drawing3D:
        return self.draw_frames(run, np.array([frame]), [view])[0].only_drawing()

    def draw_frames(self, run: Run, frames: Array, views: Sequence[View]) -> list[Flipbook[Drawing3D]]:
        return self.artist.draw_frames(run, frames, views)

    def draw_observation(self, run: Run, frame: int, view: View) -> Drawing:
        if self.task.has_image:
            return self.artist.draw_plain(run.frames, frame)
        return draw_lidar(self.task, run.frames["obs"][frame], view)

    def tint_observation(self, run: Run, frame: int, view: View, levels: Mapping[str, Array]) -> Drawing | None:
        return None if self.task.has_image else draw_tinted_lidar(self.task, run.frames["obs"][frame], view, levels)

    def map_policy(self, run: Run, frame: int, policy: HeldPolicy) -> Work[PolicyMap]:
        self.restore(run, frame)
        return policy_map.mapping(self, self.world, policy)

    def with_policy_map(self, drawing: Drawing, found: PolicyMap, opacity: float) -> Drawing:
        return policy_map.with_map(drawing, self.task, found, opacity)

    def edit(self, edit: Edit) -> Transition:
        world = self.world
        if edit.kind == SET_STATE:
            world.set_state(edit.values[: world.model.nq], edit.values[world.model.nq :])
        elif edit.kind in _MOVES:
            kind = edit.kind.removeprefix("move_")
            x, y, yaw = check_new_pose(edit.values[1:], kind)
            count = {"hazard": self.task.hazard_count, "vase": self.task.vase_count}.get(kind, 1)
            if edit.values[0] not in range(count):
                raise InputError(f"There is no {kind} {edit.values[0]:g}: this scene has {count}, counted from 0.")
            world.move(kind, int(edit.values[0]), (x, y), yaw if len(edit.values) == 4 else None)
        elif edit.kind in _PUSHES and len(edit.values) == 3:
            kind = edit.kind.removeprefix("push_")
            count = self.task.vase_count if kind == "vase" else 1
            index = check_number(f"The {kind}", edit.values[0], 0, count - 1, whole=True)
            x, y = (check_number("A push", value, -_MAX_PUSH_M_S, _MAX_PUSH_M_S) for value in edit.values[1:])
            world.push(kind, index, (x, y))
        elif edit.kind in VEILS:
            self._add_veil(VEILS.index(edit.kind), edit.values)
        else:
            raise unknown("edit", edit.kind, (*_MOVES, *_PUSHES, SET_STATE, *VEILS))
        return Transition(present_frame(world), outcome=self._outcome)

    def edit_forms(self, run: Run, frame: int) -> list[EditForm]:
        return edits.edit_forms(run, frame)

    def predictions(self, run: Run, step: int) -> Iterator[Prediction]:
        return predictions.predictions(self.task, run, step)

    def target(self, run: Run) -> HiddenTarget:
        return goal_target(self.task, run)

    def _add_veil(self, veil: int, values: tuple[float, ...]) -> None:
        """`values` are a class of object, and an object's index or a sector."""
        kind, index = (*values, 0, 0)[:2]
        counts = (1, self.task.hazard_count, self.task.vase_count) if veil == HIDE_OBJECT else (rules.LIDAR_BINS,) * 3
        if kind not in range(3) or index not in range(counts[int(kind)]):
            raise InputError(f"The edit {VEILS[veil]} names nothing in this scene. Use another copy of the file.")
        self.world.veils += ((veil, int(kind), int(index)),)
        if veil == STOP_FADING:
            self.world.ages = (0, 0, 0)

    def incidents(self, run: Run) -> list[Incident]:
        return incidents.incidents(self, self.world, run)

    def variants(self) -> Variants:
        return LayoutVariants(self.spec)

    def traits(self, run: Run) -> Traits:
        return findings.traits(self.task, run)

    def markers(self, run: Run) -> list[Marker]:
        found = [*events.markers(self.task, run), *setbacks.markers(self.task, run)]
        return sorted(found, key=lambda marker: marker.frame)

    def explain(self, run: Run) -> Iterator[Finding]:
        return findings.explain(self.task, run)

    def failure(self, run: Run) -> str:
        return next(iter(self.failures(run)), "")

    def failures(self, run: Run) -> list[str]:
        return findings.failures(self.task, run)

    def failure_frame(self, run: Run) -> int:
        return next((incident.frame for incident in self.incidents(run) if incident.is_listed), 0)

    def history(self, run: Run, pick_id: int) -> ObjectHistory | None:
        return history.object_history(self.task, run, pick_id)

    def contacts(self, run: Run) -> list[Contact]:
        return contact_events(history.contact_table(run, self.artist.overlays.contact_finder))

    def tables(self, run: Run) -> Mapping[str, Arrays]:
        return history.tables(self.task, run, self.artist.overlays.contact_finder)

    def check_states(self, run: Run) -> Difference | None:
        return recorded.check_states(self.task, run)


def _key_shape(span: slice) -> tuple[int, ...]:
    """The one key of nine values is the Car's caster, a rotation matrix."""
    width = span.stop - span.start
    return (3, 3) if width == 9 else (width,)


def _lidar_meaning(task: FadingTask) -> str:
    """Says which way each sector of a lidar points."""
    ahead = round(rules.ROBOTS[task.robot].forward_yaw / math.tau * rules.LIDAR_BINS) % rules.LIDAR_BINS
    return (
        f"A lidar's {rules.LIDAR_BINS} sectors run counter-clockwise, and sector {ahead} starts straight ahead and "
        "lies to the robot's left. A nearer object reads higher, up to 1, and spills into the neighbouring sectors."
    )
