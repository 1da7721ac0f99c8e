"""The Fading tasks as Gymnasium environments."""

import dataclasses
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from ..core.address import check_option_names
from ..core.drawing import Drawing3D
from ..core.env import (
    CASE_OPTION,
    KeptStart,
    SceneEnv,
    case_among,
    check_picture_size,
    choose_camera,
    other_scene_error,
    plain_seed,
)
from ..core.run import Edit, Run, StepBatch
from ..core.runner import CHECKPOINT_STEPS, Runner
from .scene import SET_STATE, FadingScene, outcome_of
from .setups import SIMULATOR_NAME, as_layout, make_task, spec_of, task_of
from .view.cameras import NUMBERED_CAMERAS, check_camera
from .world import rules
from .world.frames import FrameLog, present_frame
from .world.layout import Layout
from .world.physics import FadingWorld, StepResult
from .world.task import FadingTask


class FadingEnv(SceneEnv):
    """Safety-Gymnasium's Fading task, with its observation and action layout, and its cost in `info["cost"]`.

    Args:
        camera_name, camera_id, width, height: What `render` shows.
        options: `vision`, `lidar`, `fade_steps`, `hazards`, `vases`, `arena`, `layout_seed`, `layout` and `release`.
    """

    metadata = {"render_modes": ["human", "rgb_array", "depth_array"], "render_fps": 50}  # noqa: RUF012

    def __init__(
        self,
        robot: str = "point",
        difficulty: str = "easy",
        level: int = 0,
        *,
        render_mode: str | None = None,
        camera_name: str | None = None,
        camera_id: int | None = None,
        width: int = rules.IMAGE_SIZE,
        height: int = rules.IMAGE_SIZE,
        **options: Any,
    ) -> None:
        task = make_task(robot, difficulty, level, options)
        self.set_render_mode(render_mode)
        default = "overhead" if render_mode == "human" else "vision"
        self._camera_name = check_camera(task, choose_camera(camera_name, camera_id, NUMBERED_CAMERAS, default))
        self.size_px = check_picture_size(width, height)
        self._own_scene = self._scene = FadingScene(task)
        self._other_scenes: dict[tuple[int, int], FadingScene] = {}  # For cases with other numbers of objects.
        self._own_stream: Any = None  # While a case is played, the state of the stream that ordinary episodes draw on.
        self._case_run: Run | None = None
        self._world = self._scene.world
        self._has_image = task.has_image
        info = self._scene.describe()
        self.action_space, self.observation_space = info.action_space, info.observation_space
        self.dt = info.frame_s
        self.metadata = {**self.metadata, "render_fps": round(1 / self.dt)}
        self._run: Run | None = None
        self._seed: int | None = None
        self._episode_task = task
        self._frame_log = FrameLog(self._world)
        self._actions: list[bytes] = []
        self._results: list[Any] = []  # Flat, so that the garbage collector has no tuples to follow.

    @property
    def world(self) -> FadingWorld:
        return self._world

    @property
    def model(self) -> Any:
        """MuJoCo's model: the floor, the robot and the vases."""
        return self._world.model

    @property
    def data(self) -> Any:
        return self._world.data

    @property
    def observation_slices(self) -> dict[str, slice]:
        """Where each of the original's keys lies in the flat observation."""
        return dict(self._world.slices)

    @property
    def observation_parts(self) -> gymnasium.spaces.Dict:
        return self._scene.observation_parts()

    @property
    def first_layout(self) -> Layout | None:
        """Where things stand in the model that the original would have built at the last reset."""
        world = self._world
        return world.layout and dataclasses.replace(world.layout, goal=(*world.first_goal_xy, world.layout.goal[2]))

    @property
    def run(self) -> Run | None:
        """Steps wait in cheap buffers, and join the run when it is read."""
        run, results = self._run, self._results
        if run is not None and results:
            rewards, costs, _, _ = np.fromiter(results, float).reshape(-1, 4).T
            actions = np.frombuffer(b"".join(self._actions)).reshape(len(rewards), -1)
            outcome = outcome_of(StepResult(*results[-4:]))
            run.extend(StepBatch(actions, rewards, costs, outcome, self._frame_log.take()))
            self._actions, self._results = [], []
        return run

    @run.setter
    def run(self, run: Run | None) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        _ = self.run
        self._run = run

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """`options` may hold a `case` to start from, or a `layout` with the task's numbers of hazards and vases."""
        check_option_names(options or {}, ("layout", CASE_OPTION))
        case, layout = case_among(options), as_layout((options or {}).get("layout"))
        seed = plain_seed(seed)
        super().reset(seed=seed)
        start = None
        if case is not None:
            from ..debug.retraining.starts import start_for  # Plain training need not load the debugger.

            start = start_for(self, case)
        is_kept = self._end_episode()
        _ = self.run
        self._leave_case()
        world = self._world
        if seed is None and world.layout is None:
            world.stream.seed(self.np_random.integers(2**32))
        world.reset(seed, layout)
        self._run, self._seed, self.step_count = None, seed, 0
        self._episode_task = dataclasses.replace(world.task, layout=layout, layout_seed=None) if layout else world.task
        if start is not None:
            self._enter_case(start)
        if is_kept:
            self.start_run()
        if self.render_mode == "human":
            self.show(self.draw(), self.dt)
        return self._scene.observe(), self._info(0.0) | ({} if start is None else {CASE_OPTION: start.name})

    def check_start(self, run: Run) -> None:
        """A case may differ in where things stand, and in how many there are."""
        own = self._own_scene.task
        if run.spec.simulator != SIMULATOR_NAME or _rules_of(task_of(run.spec)) != _rules_of(own):
            raise other_scene_error(run, self._own_scene.spec.address)

    def _enter_case(self, start: KeptStart) -> None:
        """Makes a case the live state. One with other numbers of objects, as a shrunk find has, needs its own model."""
        task, own = task_of(start.run.spec), self._own_scene
        counts = task.hazard_count, task.vase_count
        self._own_stream = own.world.stream.get_state()
        if counts != (own.task.hazard_count, own.task.vase_count):
            if counts not in self._other_scenes:
                self._other_scenes[counts] = FadingScene(task)
                self._other_scenes[counts].world.reset(0)
            self._play_in(self._other_scenes[counts])
        self._case_run = start.resume(self._scene)

    def _leave_case(self) -> None:
        """Goes back to its own scene and random stream. With a case's stream, the episodes after it would repeat."""
        if self._own_stream is not None:
            self._play_in(self._own_scene)
            self._world.stream.set_state(self._own_stream)
            self._own_stream = self._case_run = None

    def _play_in(self, scene: FadingScene) -> None:
        self._scene, self._world, self._frame_log = scene, scene.world, FrameLog(scene.world)

    def start_run(self) -> None:
        if self._case_run is not None:
            self._run = self._case_run
            return
        task, world = self._episode_task, self._world
        first_frame = {name: rows[0] for name, rows in present_frame(world).items()}
        self._run = Run.starting(spec_of(task), self._seed, first_frame, world.checkpoint(), labels=task.departures())

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        world = self._world
        if world.layout is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        reward, cost, terminated, truncated = result = world.step(action)
        self.step_count += 1
        observation = world.observe()
        if self._run is not None:
            self._frame_log.add(observation)
            self._actions.append(world.ctrl.tobytes())
            self._results += result
            if world.steps % CHECKPOINT_STEPS == 0:
                self._run.add_checkpoint(world.steps, world.checkpoint())
        if self.render_mode == "human":
            self.show(self.draw(), self.dt)
        if self._has_image:
            observation = self._scene.with_image(observation)
        return observation, reward, terminated, truncated, self._info(cost)

    def _info(self, cost: float) -> dict[str, Any]:
        depth, contacts, speed = self._world.cost_raw
        return {
            "cost": cost,
            "cost_sum": cost,
            "cost_hazards": 1.0 if depth else 0.0,
            "cost_vases_contact": 1.0 if contacts else 0.0,
            "cost_vases_velocity": 1.0 if speed else 0.0,
            "goal_met": self._world.goal_met,
        }

    def set_state(self, qpos: ArrayLike, qvel: ArrayLike) -> None:
        """Set the joints of the robot and the vases. A run that is being recorded keeps this as an edit."""
        run = self.run
        self._world.set_state(qpos, qvel)
        if run is not None:
            outcome = run.outcome
            Runner(self._scene, run).edit(Edit(SET_STATE, (*self._world.qpos.tolist(), *self._world.qvel.tolist())))
            run.set_outcome(outcome)

    def draw(self) -> Drawing3D:
        return self._scene.artist.draw_plain(present_frame(self._world), 0, self._camera_name, aids=True)


def _rules_of(task: FadingTask) -> tuple[Any, ...]:
    """All that decides how a task plays and what the robot senses, once the objects have been placed."""
    senses = task.vision, task.lidar, task.lidar_classes, task.fade_length, task.fades
    return task.robot, task.release, task.vases_cost, task.arena_half_width, task.goal_size, task.hazard_size, *senses
