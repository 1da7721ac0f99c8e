"""`ActionSimulator`, and the statuses that it gives."""

import enum
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.address import SceneSpec, check_number
from ...core.errors import InputError
from ...core.run import Run, StepBatch
from ...phyre.specs import spec_of
from ...phyre.tasks import archive
from ...phyre.world import judge
from ...phyre.world.actions import Ball, as_action, exact_default_actions, fits_scene, playable_balls
from ...phyre.world.bodies import SCENE_PX
from ...phyre.world.features import features_at
from ...phyre.world.raster import observe, paint_frames
from ...phyre.world.simulation import MAX_STEPS
from ...phyre.world.task import KEPT_TASKS, TIERS, Task, ball_count
from ..lacking import NamesWhatItLacks, lack_error
from ..recording import recorder
from .objects import FeaturizedObjects, Simulation

ACTION_TIERS = TIERS


class SimulationStatus(enum.IntEnum):
    NOT_SOLVED = -1
    INVALID_INPUT = 0
    SOLVED = 1
    UNSTABLY_SOLVED = 2
    STABLY_SOLVED = 3

    # As an IntEnum printed before Python 3.11.
    __str__ = enum.Enum.__str__

    def __format__(self, format_spec: str) -> str:
        return format(self.value, format_spec)

    def is_solved(self) -> bool:
        return self > 0

    def is_stably_solved(self) -> bool:
        return self is SimulationStatus.STABLY_SOLVED

    def is_not_solved(self) -> bool:
        return self is SimulationStatus.NOT_SOLVED

    def is_invalid(self) -> bool:
        return self is SimulationStatus.INVALID_INPUT


def check_tier(tier: str) -> int:
    """Returns the number of balls."""
    if tier == "ramp":
        raise lack_error("the action tier 'ramp'")
    return ball_count(tier)


def check_task_ids(task_ids: Iterable[str], tier: str | None = None) -> tuple[str, ...]:
    if isinstance(task_ids, str):
        raise InputError(f"The task ids are one string. Give a list, such as [{task_ids!r}].")
    given, official = tuple(task_ids), set(archive.task_ids(tier))
    for task_id in given:
        if not isinstance(task_id, str) or task_id not in official:
            among = f"official tasks of the tier {tier!r}" if tier else "5,000 official tasks"
            raise lack_error(f"the task {task_id!r:.40}, only the {among}")
    return tuple(map(str, given))  # They may be NumPy's strings.


@lru_cache(maxsize=KEPT_TASKS)
def load_task(task_id: str, tier: Any) -> Task:
    """As in the original, any task can be played with one ball or with two."""
    return replace(archive.load_official(task_id), tier=tier)


def initialize_simulator(task_ids: Iterable[str], action_tier: str) -> "ActionSimulator":
    return ActionSimulator(task_ids, action_tier)


class ActionSimulator(NamesWhatItLacks):
    """A task is loaded when it is first used, so a simulator is quick to make, and small to pickle."""

    def __init__(self, task_ids: Iterable[str], action_tier: str) -> None:
        self.action_space_dim = 3 * check_tier(action_tier)
        self.task_ids, self.tier = check_task_ids(task_ids), action_tier
        if not self.task_ids:
            raise InputError("The list of task ids is empty. Name at least one task.")

    @cached_property
    def initial_scenes(self) -> np.ndarray:
        scenes = np.empty((len(self.task_ids), SCENE_PX, SCENE_PX), np.int64)
        for scene, task_id in zip(scenes, self.task_ids, strict=True):
            scene[:] = observe(load_task(task_id, self.tier))
        return scenes

    @cached_property
    def initial_featurized_objects(self) -> list[FeaturizedObjects]:
        return [FeaturizedObjects(features_at(load_task(task_id, self.tier), (), None)) for task_id in self.task_ids]

    def sample(self, valid_only: bool = True, rng: Any = None) -> np.ndarray:
        """A valid action fits the scene, but may overlap a task's bodies. With no `rng`, no seed has any effect."""
        rng = np.random.default_rng() if rng is None else rng
        while True:
            action = rng.uniform(size=self.action_space_dim)
            if not valid_only or fits_scene(action.tolist()):
                return action

    def build_discrete_action_space(self, max_actions: int, seed: int = 1) -> list[np.ndarray]:
        return list(exact_default_actions(self.tier, max_actions, seed))

    def simulate_action(
        self,
        task_index: int,
        action: ArrayLike,
        *,
        need_images: bool = True,
        need_featurized_objects: bool = False,
        stride: int = 60,
        stable: bool = False,
    ) -> Simulation:
        task = load_task(self.task_ids[task_index], self.tier)
        balls = playable_balls(task, action)
        images = features = None
        if balls is None:
            _record(task, action, None, False)
            return Simulation(status=SimulationStatus.INVALID_INPUT)
        if need_images or need_featurized_objects:
            is_solved, poses = judge.glimpses(task, balls, check_number("stride", stride, 1, 2**31, whole=True))
            images = paint_frames(task, balls, poses) if need_images else None
            features = features_at(task, balls, poses) if need_featurized_objects else None
        else:
            is_solved = judge.solves(task, balls)
        status = SimulationStatus.SOLVED if is_solved else SimulationStatus.NOT_SOLVED
        if is_solved and stable:
            is_stable = judge.is_stable(task, balls)
            status = SimulationStatus.STABLY_SOLVED if is_stable else SimulationStatus.UNSTABLY_SOLVED
        _record(task, action, balls, is_solved)
        return Simulation(status=status, images=images, featurized_objects=features)

    def simulate_single(
        self, task_index: int, action: ArrayLike, need_images: bool = True, stride: int = 60, stable: bool = False
    ) -> tuple[SimulationStatus, np.ndarray | None]:
        simulation = self.simulate_action(task_index, action, need_images=need_images, stride=stride, stable=stable)
        return simulation.status, simulation.images


@lru_cache(maxsize=KEPT_TASKS)
def _spec(task_id: str, tier: str) -> SceneSpec:
    return spec_of(load_task(task_id, tier))


def _record(task: Task, action: ArrayLike, balls: tuple[Ball, ...] | None, is_solved: bool) -> None:
    """As a bulk attempt, whose frames are simulated when it is looked at."""
    if (current := recorder()) is None or (number := current.next_number()) is None:
        return
    if balls is None:
        outcome, steps = "invalid", 0
    elif is_solved:
        outcome, steps = "solved", judge.ending(task, balls).steps
    else:
        outcome, steps = "unsolved", MAX_STEPS
    run = Run(_spec(task.id, task.tier), info={"episode": number})
    run.extend(StepBatch(as_action(action, task.balls)[None], [float(is_solved)], [0.0], outcome, end_frames=[steps]))
    current.save(run)
