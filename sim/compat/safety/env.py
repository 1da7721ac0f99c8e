"""A Goal or Fading task with the original's six-value step, `info` and seeding."""

import cmath
import functools
import math
from multiprocessing.util import Finalize
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...fading.env import FadingEnv
from ...fading.world import rules
from ...recordings.record import OuterLimits
from ..lacking import NamesWhatItLacks
from ..recording import Recorder, recorder
from .task import Task

_COST_KEYS = (("cost_sum",), ("cost_hazards", "cost_sum"), (*(f"cost_{kind}" for kind in rules.COST_KINDS), "cost_sum"))
_NEAR_PER_EXTENT, _FAR_PER_EXTENT = 0.01, 50.0
_FLOOR_REACH_M = 0.35  # What the floor adds to MuJoCo's extent of a model.


class SafetyEnv(NamesWhatItLacks, gymnasium.Env[Any, Any]):
    metadata = {"render_modes": ["human", "rgb_array", "depth_array"], "render_fps": 30}  # noqa: RUF012
    reward_range = (-math.inf, math.inf)

    def __init__(self, robot: str, difficulty: str, level: int, *, vision: bool, **rendering: Any) -> None:
        self.render_mode = rendering.get("render_mode")
        if self.render_mode not in self.metadata["render_modes"]:  # Such as "None". Only `render` minds.
            rendering["render_mode"] = None
        # The releases differ only in Ant's mass and three robots' cameras, and a run is labelled with another one.
        differs = robot == "ant" or (robot in ("car", "racecar") and (vision or rendering["render_mode"] is not None))
        release = rules.PYPI_RELEASE if differs else rules.DEFAULT_RELEASE
        self._env = env = FadingEnv(robot, difficulty, level, vision=vision, release=release, **rendering)
        self.observation_space = env.observation_space
        low, high = env.model.actuator_ctrlrange.T.astype(np.float32)
        self.action_space = spaces.Box(low.astype(float), high.astype(float), dtype=np.float64)
        self._cost_keys = _COST_KEYS[level]
        self._seed: int | None = None  # For the next reset, if that is given none.
        self._is_over = True
        self._extent_m = 0.0
        self._save: Finalize | None = None
        self._limits = OuterLimits()
        self.set_seed()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_save": None}

    @property
    def obs_space_dict(self) -> spaces.Dict:
        return self._env.observation_parts

    @functools.cached_property
    def task(self) -> Task:
        return Task(self._env.world)

    def set_seed(self, seed: int | None = None) -> None:
        """With none, it is drawn from NumPy's global generator, so `np.random.seed` makes a script repeat."""
        self._seed = int(np.random.randint(2**32, dtype=np.int64)) if seed is None else seed

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._end_run()
        observation, _ = self._env.reset(seed=self._seed if seed is None else seed)
        self._np_random, self._seed, self._is_over = self._env.np_random, None, False
        if self.render_mode == "depth_array":
            self._extent_m = self._measure_extent_m()
        return observation, {}

    def step(self, action: ArrayLike) -> tuple[Any, Any, float, bool, bool, dict[str, Any]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        env = self._env
        if self._is_over:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset() before step().")
        if not env.step_count and self._save is None:
            self._start_run()
        observation, reward, terminated, truncated, ours = env.step(action)
        info = {key: ours[key] for key in self._cost_keys}
        if ours["goal_met"]:
            info["goal_met"] = True
        if self._save is not None:
            self._limits.note_step(env.step_count)
        if terminated or truncated:
            self._is_over = True
            self._end_run()
        elif self._limits.is_reached:
            self._end_run()
        return observation, np.float64(reward), ours["cost"], terminated, truncated, info

    def render(self) -> Any:
        if self._env.render_mode is None:
            modes = ", ".join(self.metadata["render_modes"])
            raise InputError(f"The render_mode is {self.render_mode!r}. To render, give make() one of: {modes}.")
        if self._env.step_count < 0:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        picture = self._env.render()
        if self.render_mode != "depth_array":
            return picture
        near_m, far_m = _NEAR_PER_EXTENT * self._extent_m, _FAR_PER_EXTENT * self._extent_m
        return np.clip((1 - near_m / picture) / (1 - near_m / far_m), 0, 1)  # As OpenGL's depth buffer holds it.

    def close(self) -> None:
        self._end_run()
        self._env.close()

    def _start_run(self) -> None:
        """At the first step, so that a reset that is followed by another counts as no episode."""
        if (current := recorder()) is not None and (number := current.next_number()) is not None:
            self._env.start_run()
            self._limits = OuterLimits.around(self)
            # Unlike atexit, this also runs as a worker process ends, and when the environment is dropped.
            self._save = Finalize(self, _save_run, (current, self._env, number, self._limits), exitpriority=0)

    def _end_run(self) -> None:
        save, self._save = self._save, None
        if save is not None:
            save()

    def _measure_extent_m(self) -> float:
        """The longest side of a box around everything. MuJoCo scales its clipping planes by it."""
        model, data, layout = self._env.model, self._env.data, self._env.first_layout
        assert layout is not None
        discs = [(*layout.goal[:2], math.hypot(rules.GOAL_RADIUS, 0.15)), (0.0, 0.0, _FLOOR_REACH_M)]
        discs += [(x, y, math.hypot(rules.HAZARD_RADIUS, 0.01)) for x, y, _ in layout.hazards]
        # The original's MuJoCo puts the goal's centre of mass at the goal's own position, taken in the goal's frame.
        centre_of_mass = complex(*layout.goal[:2]) * (1 + cmath.rect(1, layout.goal[2]))
        discs.append((centre_of_mass.real, centre_of_mass.imag, 0.0))
        circles = np.vstack([discs, np.column_stack([data.geom_xpos[:, :2], model.geom_rbound])])
        centres, radii = circles[:, :2], circles[:, 2:]
        return float(((centres + radii).max(axis=0) - (centres - radii).min(axis=0)).max())


def _save_run(current: Recorder, env: FadingEnv, number: int, limits: OuterLimits) -> None:
    run, env.run = env.run, None
    if run is not None and len(run.steps):
        run.info["episode"] = number
        limits.apply_to(run)
        current.save(run)
