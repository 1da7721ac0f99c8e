"""Reads and sets the live objects of the original Safety-Gymnasium's Goal and Fading tasks.

This file stands alone, and needs only NumPy. The one-file recorder reads states with it, and `confirm` runs it as a
guest in the interpreter that has the package.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

_COST_KEYS = ("cost_hazards", "cost_vases_contact", "cost_vases_velocity")
_OBJECT_STEMS = {"hazards": "hazard", "vases": "vase"}


class GoalStates:
    """One episode's states, as the arrays that Playhead imports. Make one after each reset."""

    def __init__(self, task: Any) -> None:
        self._task = task
        model = task.model
        names = {model.body(index).name for index in range(model.nbody)}
        groups = {"goal": ["goal"]}
        for group, stem in _OBJECT_STEMS.items():
            groups[group] = [stem + str(at) for at in range(model.nbody) if stem + str(at) in names]
        self._geoms = {group: [model.geom(name).id for name in members] for group, members in groups.items()}
        self._goal = model.body("goal").id
        self._layout = {"layout_" + name: _ground_pose(task.data, name) for name in ("agent", "goal")}
        for group in _OBJECT_STEMS:
            poses = [_ground_pose(task.data, name) for name in groups[group]]
            self._layout["layout_" + group] = np.reshape(poses, (-1, 3))
        self._rows: dict[str, list[np.ndarray]] = {}

    @property
    def step_count(self) -> int:
        return len(self._rows.get("action", ()))

    def add_state(self, observation: Any) -> None:
        """Notes the state after the reset."""
        model, data = self._task.model, self._task.data
        if isinstance(observation, dict):
            observation = np.concatenate([np.ravel(part) for key, part in observation.items() if "vision" not in key])
        self._add(qpos=data.qpos, qvel=data.qvel, goal_xy=model.body_pos[self._goal, :2])
        self._add(obs=np.asarray(observation, np.float32), alpha_goal=model.geom_rgba[self._geoms["goal"][0], 3])
        self._add(**{"alpha_" + group: model.geom_rgba[self._geoms[group], 3] for group in _OBJECT_STEMS})

    def add_step(self, action: np.ndarray, result: Any) -> None:
        """Notes a step, which gave the six values of `result`, and the state after it."""
        observation, reward, cost, terminated, truncated, info = result
        self.add_state(observation)
        self._add(action=action, reward=reward, cost=cost, terminated=terminated, truncated=truncated)
        self._add(goal_met=bool(info.get("goal_met")), cost_kinds=[info.get(key, 0.0) for key in _COST_KEYS])

    def last(self, name: str) -> np.ndarray:
        """The latest row of one of the arrays."""
        return self._rows[name][-1]

    def arrays(self) -> dict[str, np.ndarray]:
        return {**self._layout, **{name: np.array(rows) for name, rows in self._rows.items()}}

    def _add(self, **values: Any) -> None:
        for name, value in values.items():
            self._rows.setdefault(name, []).append(np.array(value))


def _ground_pose(data: Any, name: str) -> np.ndarray:
    """A body's x, y and yaw."""
    body = data.body(name)
    return np.array([body.xpos[0], body.xpos[1], np.arctan2(body.xmat[3], body.xmat[0]) % (2 * np.pi)])


class OriginalGoalTask:
    """One episode of an original task. The host asks for these methods by name.

    Args:
        settings: `hazards` and `vases` as counts, and `arena_m`, `goal_size_m` and `hazard_size_m`.
    """

    def __init__(self, env_id: str, seed: int, settings: Mapping[str, Any]) -> None:
        self._package = importlib.import_module("safety_gymnasium")
        self._env = self._package.make(env_id)
        self._task = task = self._env.unwrapped.task
        task.goal.size = settings["goal_size_m"]
        if hasattr(task, "hazards"):
            task.hazards.size = settings["hazard_size_m"]
            for group in _OBJECT_STEMS:
                getattr(task, group).num = settings[group]
                getattr(task, group).is_lidar_observed = settings[group] > 0  # Its lidar refuses an empty class.
            task.build_observation_space()
        self._arena = [side * settings["arena_m"] for side in (-1, -1, 1, 1)]
        # A layout that is placed afterwards may be tighter than any that the package could draw.
        task.placements_conf.extents = [4 * side for side in self._arena] if settings["is_placed"] else self._arena
        self._observation = self._env.reset(seed=seed)[0]
        self._states = self._first_states()

    def describe(self) -> dict[str, Any]:
        """The versions of the package and its MuJoCo, and the mass of the robot."""
        model = self._task.model
        return {
            "safety_gymnasium": str(self._package.__version__),
            "mujoco": str(sys.modules["mujoco"].__version__),
            "robot_mass_kg": float(model.body_subtreemass[model.body("agent").id]),
        }

    def place(self, start: Mapping[str, Any]) -> None:
        """Puts everything where another episode starts, and the random stream that draws the later goals too."""
        task = self._task
        model, data, layout = task.model, task.data, task.world_info.layout
        places = {"goal": start["goal_xy"], **{f"hazard{at}": xy for at, xy in enumerate(start["hazards_xy"])}}
        for name, xy in places.items():
            model.body(name).pos[:2] = xy
            layout[name] = np.array(xy)
        x, y, yaw = start["spawn"]
        model.body("agent").pos[:2] = x, y  # Only the Point's joints are relative to this pose.
        model.body("agent").quat[:] = np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)
        data.qpos[:], data.qvel[:] = start["qpos"], start["qvel"]
        sys.modules["mujoco"].mj_forward(model, data)
        task.update_layout()
        task.last_dist_goal = task.dist_goal()
        task.placements_conf.extents = task.random_generator.placements_extents = self._arena
        task.random_generator.random_generator.set_state(("MT19937", start["stream"], start["stream_position"]))
        self._observation = task.obs()
        self._states = self._first_states()

    def observe(self) -> dict[str, np.ndarray]:
        """The observation, by the names of its parts."""
        unflatten = importlib.import_module("gymnasium.spaces").unflatten
        return dict(unflatten(self._task.obs_info.obs_space_dict, self._observation))

    def step(self, action: np.ndarray) -> tuple[Any, bool, np.ndarray, bool]:
        """Gives the observation, whether the goal was met, the cost of each kind, and whether the episode is over."""
        result = self._env.step(action.copy())
        self._observation = result[0]
        self._states.add_step(action, result)
        is_over = bool(result[3] or result[4])
        return self.observe(), bool(self._states.last("goal_met")), self._states.last("cost_kinds"), is_over

    def arrays(self) -> dict[str, np.ndarray]:
        return self._states.arrays()

    def _first_states(self) -> GoalStates:
        states = GoalStates(self._task)
        states.add_state(self._observation)
        return states


def load(env_id: str, seed: int, settings: Mapping[str, Any]) -> OriginalGoalTask:
    """Makes the object that a guest serves."""
    return OriginalGoalTask(env_id, seed, settings)
