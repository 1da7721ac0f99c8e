"""PHYRE as a Gymnasium environment: one step per episode."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from ..core.address import check_number, check_option_names, split_options
from ..core.columns import Array
from ..core.drawing import Drawing
from ..core.env import CASE_OPTION, SceneEnv, case_among, check_picture_size, other_scene_error, plain_seed
from ..core.errors import InputError
from ..core.run import AGENT_CAVEAT, Run
from ..core.runner import Runner
from ..core.view import View
from .scene import PhyreScene, action_space, observation_space
from .specs import ENV_IDS, NAME, TIER_TAGS, check_engine, find_task, spec_of, task_of
from .tasks import archive
from .view.palette import FLAT
from .world import raster
from .world.actions import as_action, place
from .world.bodies import SCENE_PX
from .world.judge import ending, is_stable
from .world.physics import STEPS_PER_S
from .world.simulation import INVALID, MAX_STEPS, NOT_SOLVED, SOLVED, STABLY_SOLVED, UNSTABLY_SOLVED, roll_out
from .world.task import Task, ball_count

TaskName = str | Path | Task
_RENDER_PX = 512
_VIEW = View(overlays={FLAT: 1.0})


class _Source(NamedTuple):
    """A task on its own engine. One that a hunt has changed comes with `labels` that say so."""

    task: Task
    address: str | None
    labels: tuple[str, ...] = ()


class PhyreEnv(SceneEnv):
    """Each `step` is one attempt at the task that `reset` chose. The reward is 1 if it solves.

    Args:
        tier: "ball" or "two_balls".
        engine: "box2d" or "pymunk"; by default each task's own.
        tasks: What `reset` draws from when `options` names no `task` or `case`: ids, puzzle files or `Task`s. By
            default the tier's official tasks, or its built-in puzzles if those are not installed.
        stride: Puts PHYRE's intermediate grids in `info["frames"]`.
        pad_frames: Gives `info["frames"]` one length, by repeating the last grid, as vector environments need.
        stability: Makes the status of a solution 2 (unstable) or 3 (stable).
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": STEPS_PER_S}  # noqa: RUF012

    def __init__(
        self,
        tier: str = "ball",
        *,
        engine: str | None = None,
        tasks: Sequence[TaskName] | TaskName | None = None,
        stride: int | None = None,
        pad_frames: bool = False,
        stability: bool = False,
        render_mode: str | None = None,
        width: int = _RENDER_PX,
        height: int = _RENDER_PX,
    ) -> None:
        self.set_render_mode(render_mode)
        self.size_px = check_picture_size(width, height)
        self.action_space = action_space(ball_count(tier))
        self.observation_space = observation_space()
        self.task: Task | None = None
        self._tier, self._engine = tier, check_engine(engine)
        if isinstance(tasks, TaskName):
            tasks = [tasks]
        self._tasks = None if tasks is None else list(tasks)
        if self._tasks == []:
            raise InputError("`tasks` is empty. Name at least one task, or leave it out.")
        self._stride = None if stride is None else check_number("stride", stride, 1, MAX_STEPS, whole=True)
        self._pads_frames, self._checks_stability = pad_frames, stability
        self._source: _Source | None = None
        self._seed: int | None = None
        self._action: Array | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        check_option_names(options or {}, ("task", CASE_OPTION))
        case, named = case_among(options), (options or {}).get("task")
        source = None if named is None else self._find(named)
        seed = plain_seed(seed)
        super().reset(seed=seed)
        start = None
        if case is not None:
            from ..debug.retraining.starts import start_for  # Plain training need not load the debugger.

            start = start_for(self, case)
        if start is not None:
            labels = tuple(label for label in start.run.labels if not label.startswith(AGENT_CAVEAT))
            source = _Source(task_of(start.run.spec), split_options(start.run.spec.address)[0], labels)
        if source is None:
            self._tasks = self._tasks or _default_tasks(self._tier)
            source = self._find(self._tasks[self.np_random.integers(len(self._tasks))])
        is_kept = self._end_episode()
        self.task = replace(source.task, engine=self._engine or source.task.engine)
        self._source, self._seed, self._action, self.step_count = source, seed, None, 0
        self.run = self._runner().run if is_kept else None
        if self.render_mode == "human":
            self._show_attempt()
        grid = raster.observe(self.task)
        info = self._info(self.task, INVALID, 0, grid, None)
        if start is not None:
            info[CASE_OPTION] = start.name
        return grid, info

    def check_start(self, run: Run) -> None:
        """A case may be of any task of the tier."""
        if run.spec.simulator != NAME or task_of(run.spec).tier != self._tier:
            raise other_scene_error(run, f"PHYRE's tier {self._tier!r}")
        if run.edits:
            raise InputError("Its run was edited, and an attempt starts from the task alone. Keep one with no edit.")

    def start_run(self) -> None:
        self.run = self._runner().run

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        task = self._current_task()
        exact_action = as_action(action, task.balls)
        placement = place(task, exact_action)
        status, steps, frames = INVALID, 0, None
        if placement.valid:
            if self._stride:
                rollout = roll_out(task, placement.balls)
                solved, steps, poses = rollout.solved, rollout.steps, rollout.poses[-1]
                frames = raster.frames(rollout, self._stride)
            else:
                solved, steps, poses = ending(task, placement.balls)
            status = SOLVED if solved else NOT_SOLVED
            if solved and self._checks_stability:
                status = STABLY_SOLVED if is_stable(task, placement.balls) else UNSTABLY_SOLVED
            grid = raster.observe(task, placement.balls, poses)
        else:
            grid = raster.observe(task)
        if self.step_count:  # A further attempt with no reset is an episode of its own.
            self.run = self._runner().run if self._end_episode() else None
        self._action, self.step_count = exact_action, 1
        if self.run is not None:
            self._runner(self.run).act(exact_action)
        if self.render_mode == "human":
            self._show_attempt()
        return grid, float(status > 0), True, False, self._info(task, status, steps, grid, frames)

    def draw(self) -> Drawing:
        """The task, or after a step the attempt's last frame."""
        runner = self._played()
        return runner.scene.draw(runner.run, runner.run.last_frame, _VIEW)

    def _show_attempt(self) -> None:
        runner = self._played()
        for frame in range(runner.run.frame_count):
            self.show(runner.scene.draw(runner.run, frame, _VIEW), 1 / STEPS_PER_S)

    def _played(self) -> Runner:
        runner = self._runner()
        if self._action is not None:
            runner.act(self._action)
        return runner

    def _current_task(self) -> Task:
        if self.task is None:
            raise ResetNeeded("Call reset() first.")
        return self.task

    def _runner(self, run: Run | None = None) -> Runner:
        if self._source is None:
            raise ResetNeeded("Call reset() first.")
        scene = PhyreScene(spec_of(self._source.task, self._source.address, engine=self._engine))
        if run is not None:
            return Runner.resume(scene, run)
        runner = Runner.start(scene)
        runner.run.seed = self._seed
        for label in self._source.labels:
            runner.run.add_label(label)
        return runner

    def _find(self, name: TaskName) -> _Source:
        task, address = (name, None) if isinstance(name, Task) else find_task(name)
        if task.tier != self._tier:
            remedy = ENV_IDS[task.tier]
            raise InputError(f"The task {task.id} is of the tier {task.tier!r}, not {self._tier!r}. Use {remedy}.")
        return _Source(task, address)

    def _info(self, task: Task, status: int, steps: int, grid: Array, frames: Array | None) -> dict[str, Any]:
        info: dict[str, Any] = {"task": task.id, "status": status, "steps": steps}
        if self._stride:
            frames = np.empty((0, SCENE_PX, SCENE_PX), np.uint8) if frames is None else frames
            if self._pads_frames:
                missing = len(range(0, MAX_STEPS, self._stride)) - len(frames)
                frames = np.concatenate(
                    [frames, np.repeat(frames[-1:] if len(frames) else grid[None], missing, axis=0)]
                )
            info["frames"] = frames
        return info


def _default_tasks(tier: str) -> list[TaskName]:
    if archive.is_installed():
        return list(archive.task_ids(tier))
    from .puzzles.collection import entries

    return [entry.address for entry in entries() if TIER_TAGS[tier] in entry.tags]
