"""The possible causes of a failure in Fading: the fade, objects, and what the policy saw of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.experiments import Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.text.plurals import counted
from ...core.trials import Trial
from ..world import objects, rules
from ..world.physics import FadingWorld
from . import events, sight

_NUDGE_M = 0.3
_BLIND_SPOT_WEIGHT = 0.9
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
        make_trial: Gives the trial that asks whether an edit at a frame avoids the failure.
    """

    scene: Scene
    world: FadingWorld
    run: Run
    _: KW_ONLY
    policy: str | None
    failure_frame: int
    change_frames: Sequence[int]
    make_trial: Callable[[int, Edit], Trial]

    def fade(self) -> Iterator[Suspect]:
        """Yields the suspect that turns the fade off, if the policy can see it.

        It is also tried from the goal's first frame, since an agent may have lost the goal long before it failed.
        """
        task = self.world.task
        if self.policy and any(task.fades) and (task.lidar == "fading" or task.has_image):
            starts = (start for start, _ in events.goal_stretches(self.run) if start <= self.failure_frame)
            frames = {max(starts, default=0), self.change_frames[0]}
            trials = [self.make_trial(frame, Edit("stop_fading")) for frame in frames]
            yield Suspect("fade", "the fade", "It does not happen with the fade turned off", trials)

    def removed_or_hidden(self, pick_ids: Sequence[int]) -> Iterator[Suspect]:
        """Yields for each object a suspect that removes it, and one that only hides it from the policy.

        An object counts only if the failure goes from every frame tried, since a near miss can tip either way.
        """
        needs = len(self.change_frames)
        for pick_id in pick_ids:
            name = objects.object_name(pick_id)
            away = objects.move_edit(pick_id, (objects.AWAY_M, objects.AWAY_M))
            trials = [self.make_trial(frame, away) for frame in self.change_frames]
            yield Suspect("remove", name, f"It does not happen without {name}", trials, pick_id=pick_id, needs=needs)
            if self.policy:
                yield Suspect(
                    kind="hide",
                    subject=name,
                    text=f"It does not happen when {name} is hidden from the policy, so seeing it misleads the policy",
                    trials=[self.make_trial(frame, _hiding(pick_id)) for frame in self.change_frames],
                    pick_id=pick_id,
                    needs=needs,
                    weight=0.95,
                    only_if="remove",
                )

    def nudged(self, hit: int) -> Iterator[Suspect]:
        """Yields suspects that move the object that was hit, and with a policy the goal, to a side of the course."""
        start, path = self.change_frames[0], objects.object_path(self.run, objects.ROBOT)
        course = complex(*(path[self.failure_frame] - path[self.failure_frame - 1]))
        aside = 1j * _NUDGE_M * np.exp(1j * np.angle(course))
        moved = [(hit, objects.object_name(hit), 0.6)]
        if self.policy:
            moved.append((objects.GOAL, "the goal", 0.5))
        for pick_id, name, weight in moved:
            place = complex(*objects.object_xy(self.run, start, pick_id))
            edits = [objects.move_edit(pick_id, (xy.real, xy.imag)) for xy in (place + aside, place - aside)]
            text = f"It does not happen with {name} moved {100 * _NUDGE_M:.0f} cm to one side"
            trials = [self.make_trial(start, edit) for edit in edits]
            yield Suspect("nudge", name, text, trials, pick_id=pick_id, weight=weight)

    def blind_spots(self, hit: int) -> Iterator[Suspect]:
        """Yields suspects which say that the policy could not see the object that it hit, or made no use of it."""
        task, name, lidar = self.world.task, objects.object_name(hit), _class_of(hit)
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
            trial = Trial(frames.start, (_hiding(hit),), horizon=frames.stop)
            yield Suspect("unseen", name, text, [trial], pick_id=hit, weight=_BLIND_SPOT_WEIGHT, holds=lambda *_: True)
            return
        effect = f"hiding it changes no action in the {steps} before"
        if observed < len(frames):
            effect += f", though it showed in {observed} of them"
        if is_out_of_view and task.lidar_classes:
            text = f"Only the lidar showed {name}, which lay outside the camera's view, and the policy did not use that"
            yield self._ignored("out of view", hit, f"{text}: {effect}", _hiding(hit))
        else:
            yield self._ignored("unnoticed", hit, f"The policy took no notice of {name}: {effect}", _hiding(hit))
        if not task.has_image and lidar in task.lidar_classes:
            yield from self._blind_sectors(hit, before)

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
            yield self._ignored("blind", hit, text, Edit("mute_sector", (_class_of(hit), sector)), unless="unnoticed")

    def _ignored(self, kind: str, hit: int, text: str, edit: Edit, unless: str = "") -> Suspect:
        """Makes the suspect that holds if an edit to the observation changes no action up to the failure."""
        stop = _ActsOtherwise(self.run.actions)
        return Suspect(
            kind=kind,
            subject=objects.object_name(hit),
            text=text,
            trials=[Trial(self.change_frames[0], (edit,), self.policy, horizon=self.failure_frame, stop=stop)],
            pick_id=hit,
            weight=_BLIND_SPOT_WEIGHT,
            holds=lambda trial, result: result.stopped_at is None,
            unless=unless,
        )


@dataclass(frozen=True, eq=False)
class _ActsOtherwise:
    """A trial's `stop`, which is true of a step whose action differs from the one in `actions`, a row per step."""

    actions: Array

    def __call__(self, scene: Any, transition: Transition) -> bool:
        """Returns whether the action just taken differs from the recorded one."""
        world: FadingWorld = scene.world
        return not np.allclose(world.ctrl, self.actions[world.steps - 1], rtol=0, atol=1e-9)


def _class_of(pick_id: int) -> int:
    """Returns the index in `rules.CLASSES` of a hazard's or a vase's class, which is also that of its lidar."""
    kind, _ = objects.identify(pick_id)
    return rules.CLASSES.index(f"{kind}s")


def _hiding(pick_id: int) -> Edit:
    """Makes the edit that takes a hazard or a vase out of what the policy sees, and leaves it in the world."""
    _, index = objects.identify(pick_id)
    return Edit("hide_object", (_class_of(pick_id), index))
