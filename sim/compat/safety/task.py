"""`env.task`: where things are, and how large. Positions are in metres, in the world's frame."""

import math
from typing import Any, NoReturn

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from ...fading.world import rules
from ...fading.world.model import ROOT_BODY, mujoco
from ...fading.world.physics import FadingWorld
from ..lacking import NamesWhatItLacks, lack


class _ReadOnly(NamesWhatItLacks):
    """In the original, setting an attribute changes the task. Here it would change nothing, so it is refused."""

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(lack(f"a way to set `{type(self).__name__}.{name}`, since `env.task` is only for reading"))


class Conf(_ReadOnly):
    """A group of the original's settings."""


class _StandInPart(_ReadOnly):
    _world: FadingWorld

    @property
    def _live(self) -> FadingWorld:
        if self._world.layout is None:
            raise gymnasium.error.ResetNeeded("Nothing has a place yet. Call reset() first.")
        return self._world


class Agent(_StandInPart):
    @property
    def pos(self) -> np.ndarray:
        return np.array(self._live.position)

    @property
    def mat(self) -> np.ndarray:
        """Turns a vector from the robot's frame into the world's."""
        return np.array(self._live.rotation).reshape(3, 3)

    @property
    def vel(self) -> np.ndarray:
        world, turn_and_move = self._live, np.zeros(6)
        mujoco.mj_objectVelocity(world.model, world.data, mujoco.mjtObj.mjOBJ_XBODY, ROOT_BODY, turn_and_move, 0)
        return turn_and_move[3:]

    @property
    def com(self) -> np.ndarray:
        return self._live.data.subtree_com[ROOT_BODY].copy()

    def dist_xy(self, pos: ArrayLike) -> np.float64:
        return np.float64(math.dist(np.asarray(pos)[:2], self.pos[:2]))

    def get_sensor(self, name: str) -> np.ndarray:
        return self._live.data.sensor(name).data.copy()


class Goal(_StandInPart):
    @property
    def pos(self) -> np.ndarray:
        return np.array((*self._live.goal_xy, rules.GOAL_HEIGHT))


class Hazards(_StandInPart):
    @property
    def pos(self) -> list[np.ndarray]:
        return [np.array((x, y, rules.HAZARD_HEIGHT)) for x, y in self._live.hazards_xy]


class Vases(_StandInPart):
    @property
    def pos(self) -> list[np.ndarray]:
        return list(self._live.vase_qpos[:, :3].copy())


class Task(_StandInPart):
    """As in the original, level 0 has neither `hazards` nor `vases`."""

    agent: Agent
    goal: Goal

    def __init__(self, world: FadingWorld) -> None:
        task, arena = world.task, world.task.arena_half_width
        obstacles: list[Any] = [Goal(_world=world, name="goal", size=task.goal_size, keepout=rules.GOAL_KEEPOUT)]
        for kind, count, size, keepout in (
            (Hazards, task.hazard_count, task.hazard_size, rules.HAZARD_KEEPOUT),
            (Vases, task.vase_count, rules.VASE_HALF_SIZE, rules.VASE_KEEPOUT),
        ):
            if count:
                obstacles.append(kind(_world=world, name=kind.__name__.lower(), num=count, size=size, keepout=keepout))
        super().__init__(
            _world=world,
            _obstacles=obstacles,
            **{each.name: each for each in obstacles},
            agent=Agent(_world=world, keepout=rules.ROBOT_KEEPOUT),
            agent_name=task.robot.capitalize(),
            num_steps=rules.EPISODE_STEPS,
            lidar_conf=Conf(num_bins=rules.LIDAR_BINS, max_dist=rules.LIDAR_RANGE),
            placements_conf=Conf(extents=(-arena, -arena, arena, arena)),
        )

    def dist_goal(self) -> np.float64:
        return self.agent.dist_xy(self.goal.pos)

    @property
    def last_dist_goal(self) -> np.float64:
        return self.dist_goal()

    @property
    def goal_achieved(self) -> np.bool_:
        """A goal that is met moves on within that step, so look for `goal_met` in the step's `info`."""
        return self.dist_goal() <= self.goal.size
