"""The possible causes of a failure in Fading: the fade, objects, and what the policy saw of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.columns import Array
from ...core.experiments import PlaceboTest, Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.text.plurals import counted
from ...core.trials import ActionOverride, Change, HiddenInputs, StepReader, Trial
from ...debug.incidents.searches import against_placebos
from ..world import objects, rules
from ..world.physics import FadingWorld
from . import sight

_BLIND_SPOT_WEIGHT = 0.9
_SAME_PATH_M = 0.05  # A quarter of a hazard's radius.
_IGNORING_TRIES = 12
_DIRECTIONS = (
    "ahead",
    "ahead and left",
    "left",
    "behind and left",
    "behind",
    "behind and right",
    "right",
    "ahead and right",
)


@dataclass(frozen=True)
class Lineup:
    """Makes the suspects of one failure.

    Attributes:
        policy: Who plays on, or None if the run's actions repeat. Changes to what is seen need a policy.
        change_frames: The frames from which to try changes, the latest first.
        placebos: The trials with only a meaningless disturbance.
        make_trial: Gives the trial that asks whether an edit at a frame avoids the failure.
    """

    scene: Scene
    world: FadingWorld
    run: Run
    _: KW_ONLY
    policy: str | None
    failure_frame: int
    change_frames: Sequence[int]
    placebos: tuple[Trial, ...]
    make_trial: Callable[[int, Edit], Trial]

    def fade(self) -> Iterator[Suspect]:
        """Yields the suspect that turns the fade off, if the policy can see the fade."""
        task = self.world.task
        if self.policy and any(task.fades) and (task.lidar == "fading" or task.has_image):
            text = "It does not happen with the fade turned off"
            yield self._avoids("fade", "the fade", text, Edit("stop_fading"), is_about_policy=True)

    def hidden(self, pick_ids: Sequence[int]) -> Iterator[Suspect]:
        """Yields for each object the suspect that hides it from the policy, and leaves it in the world."""
        if not self.policy:
            return
        for pick_id in pick_ids:
            name = objects.object_name(pick_id)
            text = f"It does not happen when {name} is hidden from the policy, so seeing it misleads the policy"
            yield self._avoids("hide", name, text, objects.hide_edit(pick_id), pick_id=pick_id, is_about_policy=True)

    def removed(self, pick_ids: Sequence[int]) -> Iterator[Suspect]:
        """Yields for each object the suspect that takes it out of the world, unless hiding it has done as much."""
        for pick_id in pick_ids:
            name, away = objects.object_name(pick_id), objects.move_edit(pick_id, (objects.AWAY_M, objects.AWAY_M))
            yield self._avoids(
                "remove", name, f"It does not happen without {name}", away, pick_id=pick_id, unless=("hide",)
            )

    def _avoids(self, kind: str, subject: str, text: str, edit: Edit, **details: Any) -> Suspect:
        """Makes the suspect that holds if an edit avoids the failure, and does so more often than the placebos."""
        return Suspect(
            kind=kind,
            subject=subject,
            text=text,
            trial=self.make_trial(self.change_frames[-1], edit),
            placebo_test=against_placebos(self.placebos, edit),
            **details,
        )

    def blind_spots(self, hit: int) -> Iterator[Suspect]:
        """Yields suspects which say that the policy could not see the object that it hit, or made no use of it."""
        task, name, lidar = self.world.task, objects.object_name(hit), objects.class_of(hit)
        frames = range(self.change_frames[0], self.failure_frame)
        before, steps = slice(frames.start, frames.stop), counted(len(frames), "step")
        if not self.policy:
            return
        if task.lidar != "full" and not self.run.frames["alpha"][before, lidar].any():
            return  # There was nothing to see, which the fade's own trial shows.
        is_out_of_view = task.has_image and not sight.in_camera_view(task, self.run, hit, before).any()
        observed = sight.observed_steps(self.scene, self.world, self.run, hit, frames)
        if not observed:
            text = f"The policy could not see {name}: hiding it changes nothing that was observed in the {steps} before"
            if is_out_of_view:
                text += ", since it lay outside the camera's view"
            yield self._ignored("unseen", hit, text, objects.hide_edit(hit))
            return
        effect = f"hiding it changes no action in the {steps} before"
        if observed < len(frames):
            effect += f", though it showed in {observed} of them"
        if is_out_of_view and task.lidar_classes:
            text = f"Only the lidar showed {name}, which lay outside the camera's view, and the policy did not use that"
            yield self._ignored("out of view", hit, f"{text}: {effect}", objects.hide_edit(hit))
        else:
            yield self._ignored(
                "unnoticed", hit, f"The policy took no notice of {name}: {effect}", objects.hide_edit(hit)
            )
        if not task.has_image and lidar in task.lidar_classes:
            yield from self._blind_sectors(hit, before)

    def unheeded(self, hit: int) -> Iterator[Suspect]:
        """Yields the suspect which says that the robot takes much the same path with the object that it hit hidden.

        A network's actions move a little with every input, even with one that it has never learnt to use.
        """
        task, name = self.world.task, objects.object_name(hit)
        before = slice(self.change_frames[0], self.failure_frame)
        if not self.policy or (
            task.lidar != "full" and not self.run.frames["alpha"][before, objects.class_of(hit)].any()
        ):
            return
        text = (
            f"The policy hardly reacts to {name}: with that hidden from it, the robot keeps within "
            f"{100 * _SAME_PATH_M:.0f} cm of this path for the {counted(before.stop - before.start, 'step')} before"
        )
        space = self.scene.describe().action_space
        assert isinstance(space, spaces.Box)
        forced = ActionOverride(np.tile(space.low, (before.stop - before.start, 1)))
        yield self._ignored(
            "unheeded",
            hit,
            text,
            objects.hide_edit(hit),
            stop=_LeavesPath(objects.object_path(self.run, objects.ROBOT)),
            control=(forced, "other actions forced instead"),
            unless=("unseen", "out of view", "unnoticed", "blind", "hide"),
        )

    def _blind_sectors(self, hit: int, before: slice) -> Iterator[Suspect]:
        """Yields a suspect that zeroes each lidar sector in which an object lay for a quarter of some frames."""
        run, forward_yaw = self.run, rules.ROBOTS[self.world.task.robot].forward_yaw
        offsets = (objects.object_path(run, hit) - objects.object_path(run, objects.ROBOT))[before]
        bearings = np.arctan2(offsets[:, 1], offsets[:, 0]) - run.frames["robot_heading"][before] + forward_yaw
        sectors = (bearings / math.tau % 1 * rules.LIDAR_BINS).astype(int) % rules.LIDAR_BINS
        counts = np.bincount(sectors, minlength=rules.LIDAR_BINS)
        for sector in np.flatnonzero(counts >= max(len(offsets) / 4, 1)).tolist():
            way = _DIRECTIONS[round(8 * ((sector + 0.5) / rules.LIDAR_BINS - forward_yaw / math.tau)) % 8]
            text = (
                f"The policy is blind to lidar sector {sector} ({way}), where {objects.object_name(hit)} lay in "
                f"{counts[sector]} of the {counted(len(offsets), 'step')} before: zeroing that sector changes no action"
            )
            muting = Edit("mute_sector", (objects.class_of(hit), sector))
            yield self._ignored("blind", hit, text, muting, unless=("unnoticed",))

    def _ignored(
        self,
        kind: str,
        hit: int,
        text: str,
        edit: Edit,
        *,
        stop: StepReader | None = None,
        control: tuple[Change, str] | None = None,
        unless: tuple[str, ...] = (),
    ) -> Suspect:
        """Makes the suspect that holds if an edit to the observation makes no difference up to the failure.

        That says something only where another change would have made one, so the placebos have such a change.

        Args:
            stop: Is true of a step that differs. By default, that is one with another action.
            control: That other change, with its words. By default, all of the policy's inputs are hidden.
        """
        stop = stop or _ActsOtherwise(self.run.actions)
        first, last = self.change_frames[0], (self.change_frames[0] + self.failure_frame) // 2
        frames = np.unique(np.linspace(first, last, _IGNORING_TRIES).astype(int)).tolist()
        blindfold = HiddenInputs(0, (0.0,) * spaces.flatdim(self.scene.describe().observation_space))
        other_change, words = control or (blindfold, "all of its inputs hidden")

        def tries_with(change: Change) -> tuple[Trial, ...]:
            """Makes a trial with the change from each of the frames."""
            return tuple(Trial(frame, (change,), self.policy, self.failure_frame, stop=stop) for frame in frames)

        test = PlaceboTest(tries_with(edit), tries_with(other_change), words)
        return Suspect(
            kind=kind,
            subject=objects.object_name(hit),
            text=text,
            trial=test.with_change[0],
            placebo_test=test,
            is_about_policy=True,
            pick_id=hit,
            weight=_BLIND_SPOT_WEIGHT,
            holds=lambda trial, result: result.stopped_at is None,
            unless=unless,
        )


@dataclass(frozen=True, eq=False)
class _LeavesPath:
    """A trial's `stop`, which is true once the robot has strayed from `path_xy`, which has a row per frame."""

    path_xy: Array

    def __call__(self, scene: Any, transition: Transition) -> bool:
        """Returns whether the robot is more than a few centimetres from where it was at this frame."""
        world: FadingWorld = scene.world
        return math.dist(world.position[:2], self.path_xy[world.steps]) > _SAME_PATH_M


@dataclass(frozen=True, eq=False)
class _ActsOtherwise:
    """A trial's `stop`, which is true of a step whose action differs from the one in `actions`, a row per step."""

    actions: Array

    def __call__(self, scene: Any, transition: Transition) -> bool:
        """Returns whether the action just taken differs from the recorded one."""
        world: FadingWorld = scene.world
        return not np.allclose(world.ctrl, self.actions[world.steps - 1], rtol=0, atol=1e-9)
