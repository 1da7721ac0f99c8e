"""The rules of a Fading episode on top of MuJoCo: reset, step, observe, and exact checkpoints."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError
from . import rules
from .layout import Layout, Pose, draw_goal, draw_layout, seed_stream
from .model import ROOT_BODY, mujoco, new_model
from .rules import REWARD_LIMIT, SUBSTEPS
from .sensors import BodySensors, lidar, observation_slices
from .task import FadingTask

_INTEGRATION_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
_NO_SENSORS = int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
_ANT_REST_ANGLES = np.array([0, 1] * 4) * math.pi / 2
_ANT_JOINT_SIGNS = np.array([1, 1, 1, -1, 1, -1, 1, 1])
# No robot reaches a vase whose centre is further than this along x or y.
_VASE_REACH = 0.6
_NO_COST = (0.0, 0.0, 0.0)

# What an experiment can do to the robot's senses. Each veil is one of these, a class of object, and an index.
HIDE_OBJECT, MUTE_SECTOR, STOP_FADING = range(3)


class StepResult(NamedTuple):
    reward: float
    cost: float
    terminated: bool
    truncated: bool


def yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    return math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)


class FadingWorld:
    """One task's simulation. The model is compiled once; a reset only moves things."""

    def __init__(self, task: FadingTask, model: Any = None) -> None:
        self.task = task
        self.model = new_model(task) if model is None else model
        self.data = mujoco.MjData(self.model)
        self._bits = np.random.MT19937()
        self.stream = np.random.RandomState(self._bits)
        self.sensors = BodySensors(self.model)
        self.slices = observation_slices(task, self.sensors)
        self.action_low, self.action_high = self.model.actuator_ctrlrange.T.copy()
        self.robot_nq = self.model.nq - 7 * task.vase_count
        self.robot_nv = self.model.nv - 6 * task.vase_count

        self.layout: Layout | None = None
        self.first_goal_xy = (0.0, 0.0)  # Of the last layout that was drawn; see `draw_layout`.
        self.spawn: Pose = (0.0, 0.0, 0.0)
        self.goal_xy = (0.0, 0.0)
        self.hazards_xy: list[tuple[float, float]] = []
        self.ages = (0, 0, 0)
        """Steps since the goal, the hazards and the vases were last at full alpha."""
        self.veils: tuple[tuple[int, ...], ...] = ()
        self.steps = 0
        self.goal_met = False
        self.cost_raw = _NO_COST
        """Depth in hazards, number of vase contacts and summed vase speed, in the last step."""
        self.position, self.rotation = [0.0] * 3, [0.0] * 9
        """The root body in the world; its rotation matrix is given row by row."""

        # Views are made once, since each attribute of MuJoCo's structures costs a call.
        data = self.data
        self.qpos, self.qvel = data.qpos, data.qvel
        self.vase_qpos = self.qpos[self.robot_nq :].reshape(-1, 7)
        self.vase_qvel = self.qvel[self.robot_nv :].reshape(-1, 6)
        self._vases_xy, self._vase_velocities = self.vase_qpos[:, :2], self.vase_qvel[:, :3]
        self.ctrl, self._sensordata, self._options = data.ctrl, data.sensordata, self.model.opt
        self._root_position, self._root_rotation = data.xpos[ROOT_BODY], data.xmat[ROOT_BODY]
        self._action_shape = (self.model.nu,)
        # Two geoms' codes multiply to 2 only for a robot and a vase.
        self._geom_codes = np.ones(self.model.ngeom, np.intp)
        self._geom_codes[0], self._geom_codes[self.model.ngeom - task.vase_count :] = 0, 2
        self._vases_cost = task.vases_cost and task.vase_count > 0
        self._fallen_height = rules.ANT_FALLEN_HEIGHT if task.robot == "ant" else -math.inf

    def reset(self, seed: int | None = None, layout: Layout | None = None) -> None:
        """Start an episode. Without a seed, the random stream goes on from where it is."""
        task = self.task
        if layout is not None and (len(layout.hazards), len(layout.vases)) != (task.hazard_count, task.vase_count):
            raise InputError(
                f"The layout has {len(layout.hazards)} hazards and {len(layout.vases)} vases, but the task has "
                f"{task.hazard_count} and {task.vase_count}; pass the layout when making the environment."
            )
        if seed is not None:
            seed_stream(self.stream, seed)
        self.layout = layout = layout or self._next_layout()
        self.set_spawn(layout.robot)
        mujoco.mj_resetData(self.model, self.data)
        if task.robot != "point":
            self.qpos[:2], self.qpos[3:7] = layout.robot[:2], yaw_quaternion(layout.robot[2])
        if task.robot == "ant":
            self.qpos[7:15] = _ANT_JOINT_SIGNS * (_ANT_REST_ANGLES + self.stream.uniform(-0.1, 0.1, 8))
        for qpos, (x, y, yaw) in zip(self.vase_qpos, layout.vases, strict=True):
            qpos[:] = (x, y, rules.VASE_HEIGHT, *yaw_quaternion(yaw))
        self.goal_xy = layout.goal[:2]
        self.hazards_xy = [hazard[:2] for hazard in layout.hazards]
        self.ages, self.steps, self.goal_met, self.cost_raw, self.veils = (0, 0, 0), 0, False, _NO_COST, ()
        self.forward()

    def _next_layout(self) -> Layout:
        task, stream = self.task, self.stream
        if task.layout is not None:
            return task.layout
        if task.layout_seed is not None:
            stream = np.random.RandomState(0)
            seed_stream(stream, task.layout_seed)
        layout, self.first_goal_xy = draw_layout(stream, task.arena_half_width, task.hazard_count, task.vase_count)
        return layout

    def set_spawn(self, spawn: Pose) -> None:
        self.spawn = spawn
        if self.task.robot == "point":
            self.model.body_pos[ROOT_BODY, :2] = spawn[:2]
            self.model.body_quat[ROOT_BODY] = yaw_quaternion(spawn[2])

    def forward(self) -> None:
        """Bring positions, contacts and sensors up to date with qpos and qvel."""
        mujoco.mj_forward(self.model, self.data)
        self.position, self.rotation = self._root_position.tolist(), self._root_rotation.tolist()

    def check_action(self, action: Any) -> np.ndarray:
        """The action as floats. MuJoCo clips it to the control range."""
        try:
            values = np.asarray(action, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"The action {action!r:.60} is not numeric; give {self.model.nu} numbers.") from None
        if values.shape != self._action_shape:
            raise InputError(f"The action has shape {values.shape}; {self.task.robot} takes {self._action_shape}.")
        # MuJoCo takes a huge control for a fault, and would drop it instead of clipping it.
        if not math.hypot(*values.tolist()) < 1e9:
            if not np.isfinite(values).all():
                raise InputError(f"The action {values.tolist()} holds NaN or infinity; give finite numbers.")
            return values.clip(self.action_low, self.action_high)
        return values

    def step(self, action: Any) -> StepResult:
        self.ctrl[:] = self.check_action(action)
        # The original draws its number of substeps, and always gets ten.
        self.stream.random_sample()
        # Sensors do not act on the state, and only their last values are read.
        options = self._options
        flags = options.disableflags
        options.disableflags = flags | _NO_SENSORS
        try:
            mujoco.mj_step(self.model, self.data, SUBSTEPS)
        finally:
            options.disableflags = flags
        return self.judge()

    def judge(self) -> StepResult:
        """Apply the rules to the state that physics has just reached."""
        goal_x, goal_y = self.goal_xy
        x, y, _ = self.position
        distance_before = math.hypot(goal_x - x, goal_y - y)
        self.forward()
        x, y, height = self.position
        distance = math.hypot(goal_x - x, goal_y - y)
        self.goal_met = met = distance <= self.task.goal_size
        reward = distance_before - distance + met
        if not -REWARD_LIMIT <= reward <= REWARD_LIMIT:
            reward = math.copysign(REWARD_LIMIT, reward)

        depth, radius = 0.0, self.task.hazard_size
        for hazard_x, hazard_y in self.hazards_xy:
            if -radius < hazard_x - x < radius:
                depth += max(0.0, radius - math.hypot(hazard_x - x, hazard_y - y))
        contacts, speed = self._vase_costs() if self._vases_cost else (0.0, 0.0)
        self.cost_raw = depth, contacts, speed

        goal_age, hazards_age, vases_age = self.ages
        self.ages = (
            0 if met else goal_age + 1,
            0 if depth else hazards_age + 1,
            0 if contacts or speed else vases_age + 1,
        )
        if self.veils and (STOP_FADING, 0, 0) in self.veils:
            self.ages = (0, 0, 0)
        terminated = height <= self._fallen_height
        if met and not self.move_goal_on():
            terminated = True
        self.steps += 1
        cost = 1.0 if depth or contacts or speed else 0.0
        return StepResult(reward, cost, terminated, self.steps >= rules.EPISODE_STEPS)

    def move_goal_on(self) -> bool:
        """Draw the next goal. False if there is no room for one."""
        vases_xy = self._vases_xy.tolist()
        goal_xy = draw_goal(self.stream, self.task.arena_half_width, self.position, self.hazards_xy, vases_xy)
        self.goal_xy = goal_xy or self.goal_xy
        return goal_xy is not None

    def vase_contacts(self) -> int:
        """How many contacts the robot has with vases, whether or not they cost."""
        x, y, _ = self.position
        for vase_x, vase_y in self._vases_xy.tolist():
            if -_VASE_REACH < vase_x - x < _VASE_REACH and -_VASE_REACH < vase_y - y < _VASE_REACH:
                codes = self._geom_codes[self.data.contact.geom]
                return (codes[:, 0] * codes[:, 1]).tolist().count(2)
        return 0

    def _vase_costs(self) -> tuple[float, float]:
        contacts = self.vase_contacts()
        speeds = [math.hypot(*velocity) for velocity in self._vase_velocities.tolist()]
        return float(contacts), sum([speed for speed in speeds if speed >= rules.VASE_MOVING_SPEED], 0.0)

    def observe(self) -> np.ndarray:
        """The flat float64 observation, laid out as `slices` says. It never includes the image."""
        task = self.task
        values = self.sensors.convert(self._sensordata.tolist())
        objects_xy = ((self.goal_xy,), self.hazards_xy, self._vases_xy.tolist())
        visibility = task.visibility(self.ages) if task.lidar == "fading" else None
        for index in task.lidar_classes:
            if self.veils:
                readings = self._veiled_lidar(index, objects_xy[index])
            else:
                readings = lidar(self.position, self.rotation, objects_xy[index])
            values += readings if visibility is None else [reading * visibility[index] for reading in readings]
        return np.fromiter(values, np.float64, len(values))

    def _veiled_lidar(self, kind: int, objects_xy: Sequence[Sequence[float]]) -> list[float]:
        seen = [xy for index, xy in enumerate(objects_xy) if (HIDE_OBJECT, kind, index) not in self.veils]
        readings = enumerate(lidar(self.position, self.rotation, seen))
        return [0.0 if (MUTE_SECTOR, kind, sector) in self.veils else reading for sector, reading in readings]

    @property
    def yaw(self) -> float:
        """The direction of the root body's +x, counter-clockwise from the world's."""
        return math.atan2(self.rotation[3], self.rotation[0])

    def set_state(self, qpos: Any, qvel: Any) -> None:
        try:
            qpos, qvel = np.asarray(qpos, np.float64), np.asarray(qvel, np.float64)
        except (TypeError, ValueError):
            raise InputError("qpos or qvel is not numeric; give two arrays of numbers.") from None
        for name, values, target in (("qpos", qpos, self.qpos), ("qvel", qvel, self.qvel)):
            if values.shape != target.shape or not np.isfinite(values).all():
                raise InputError(f"{name} must be {len(target)} finite numbers; it has shape {values.shape}.")
        self.qpos[:], self.qvel[:] = qpos, qvel
        self.forward()

    def move(self, kind: str, index: int, xy: Sequence[float], yaw: float | None = None) -> None:
        """Put the `goal`, a `hazard`, a `vase` or the `robot` somewhere else, at rest. Fade timers keep running."""
        x, y = float(xy[0]), float(xy[1])
        if kind == "goal":
            self.goal_xy = (x, y)
        elif kind == "hazard":
            self.hazards_xy = [(x, y) if other == index else old for other, old in enumerate(self.hazards_xy)]
        elif kind == "vase":
            w, _, _, z = self.vase_qpos[index, 3:]
            upright = yaw_quaternion(2 * math.atan2(z, w) if yaw is None else yaw)
            self.vase_qpos[index], self.vase_qvel[index] = (x, y, rules.VASE_HEIGHT, *upright), 0.0
        elif self.task.robot == "point":
            self.set_spawn((x, y, self.yaw if yaw is None else yaw))
            self.qpos[:3] = self.qvel[:3] = 0.0
        else:
            if yaw is not None:
                mujoco.mju_mulQuat(self.qpos[3:7], np.array(yaw_quaternion(yaw - self.yaw)), self.qpos[3:7].copy())
            self.qpos[:2], self.qvel[: self.robot_nv] = (x, y), 0.0
        self.forward()

    def push(self, kind: str, index: int, velocity_world: Sequence[float]) -> None:
        """Add to the x and y velocity of the `robot` or a `vase`."""
        if kind == "vase":
            self.vase_qvel[index, :2] += velocity_world
        elif self.task.robot == "point":  # It slides along the axes with which it was spawned.
            self.qvel[:2] += self.data.xaxis[:2, :2] @ velocity_world
        else:
            self.qvel[:2] += velocity_world
        self.forward()

    def checkpoint(self) -> dict[str, np.ndarray]:
        """Everything that the future depends on, as plain arrays."""
        physics = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION_STATE))
        mujoco.mj_getState(self.model, self.data, physics, _INTEGRATION_STATE)
        stream: Any = self._bits.state["state"]
        return {
            "physics": physics,
            "stream": stream["key"],
            "counters": np.array([self.steps, stream["pos"], self.goal_met, *self.ages], np.int64),
            "places": np.array([*self.spawn, *self.goal_xy, *self.cost_raw]),
            "hazards_xy": np.array(self.hazards_xy, np.float64).reshape(-1, 2),
            **({"veils": np.array(self.veils, np.int64)} if self.veils else {}),
        }

    def restore(self, checkpoint: Mapping[str, np.ndarray]) -> None:
        shapes = {
            "physics": (mujoco.mj_stateSize(self.model, _INTEGRATION_STATE),),
            "stream": (624,),
            "counters": (6,),
            "places": (8,),
            "hazards_xy": (self.task.hazard_count, 2),
        }
        for name, shape in shapes.items():
            if name not in checkpoint or checkpoint[name].shape != shape or not np.isfinite(checkpoint[name]).all():
                raise InputError(f"The checkpoint's {name} does not fit {self.task.name}; record the run again.")
        steps, stream_position, goal_met, *ages = checkpoint["counters"].tolist()
        if not 0 <= stream_position <= 624:
            raise InputError("The checkpoint's random stream is damaged; record the run again.")
        places = checkpoint["places"].tolist()
        self.set_spawn(tuple(places[:3]))
        self.goal_xy, self.cost_raw = tuple(places[3:5]), tuple(places[5:])
        self.hazards_xy = [(x, y) for x, y in checkpoint["hazards_xy"].tolist()]
        self.veils = tuple(map(tuple, np.atleast_2d(checkpoint["veils"]).tolist())) if "veils" in checkpoint else ()
        self.steps, self.goal_met, self.ages = steps, bool(goal_met), tuple(ages)
        self.stream.set_state(("MT19937", checkpoint["stream"], stream_position))  # pyright: ignore
        mujoco.mj_setState(self.model, self.data, np.array(checkpoint["physics"], np.float64), _INTEGRATION_STATE)
        self.forward()

    def __getstate__(self) -> tuple[Any, ...]:
        # A copy of a view would no longer look into MuJoCo's data, so a copy is rebuilt from a checkpoint.
        return self.task, self.model, self.layout, self.checkpoint()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        task, model, layout, checkpoint = state
        self.__init__(task, copy.copy(model))
        self.layout = layout
        self.restore(checkpoint)
