"""From stored frames to poses in the world: interpolation, and the kinematics of a robot's shapes."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import Solids
from ...core.drawing.shapes import split_frame
from ..world.model import ROOT_BODY, mujoco, new_model
from ..world.objects import ROBOT
from ..world.physics import yaw_quaternion
from ..world.rules import FULL_ALPHA
from ..world.task import Task
from .looks import COVERED_GEOMS, HULL, TRIM, Part

_SHAPES = {
    int(mujoco.mjtGeom.mjGEOM_BOX): "box",
    int(mujoco.mjtGeom.mjGEOM_SPHERE): "sphere",
    int(mujoco.mjtGeom.mjGEOM_CYLINDER): "cylinder",
    int(mujoco.mjtGeom.mjGEOM_CAPSULE): "capsule",
}
# No robot covers this much in a step, so a longer move is an edit and is shown as a jump.
_JUMP = 0.5


def _quaternion_products() -> Array:
    """The 16 x 9 matrix that takes the products of a unit quaternion's parts to its rotation matrix."""
    (ww, wx, wy, wz), (_, xx, xy, xz), (_, _, yy, yz), (_, _, _, zz) = np.eye(16).reshape(4, 4, 16)
    rotation = (
        (ww + xx - yy - zz, 2 * (xy - wz), 2 * (xz + wy)),
        (2 * (xy + wz), ww - xx + yy - zz, 2 * (yz - wx)),
        (2 * (xz - wy), 2 * (yz + wx), ww - xx - yy + zz),
    )
    return np.reshape(rotation, (9, 16)).T.copy()


_PRODUCTS = _quaternion_products()


def rotations(quaternions: Array) -> Array:
    """(n, 3, 3) rotation matrices from (n, 4) quaternions of any length, w first."""
    products = (quaternions[:, :, None] * quaternions[:, None, :]).reshape(-1, 16)
    return (products @ _PRODUCTS / products[:, ::5].sum(1, keepdims=True)).reshape(-1, 3, 3)


class Pose(NamedTuple):
    """A moment of a run, between `frame` and the next. Whatever jumps, such as the goal, is as at `frame`."""

    frame: int
    body_positions: Array
    body_rotations: Array
    vase_positions: Array
    vase_rotations: Array
    goal_xy: Array
    hazards_xy: Array
    visibility: list[float]

    @property
    def position(self) -> Array:
        return self.body_positions[ROOT_BODY]

    @property
    def world_from_body(self) -> Array:
        return self.body_rotations[ROOT_BODY]


class Skeleton:
    """A robot alone, to be posed for drawing. It shares nothing with the live simulation."""

    def __init__(self, task: Task) -> None:
        self._robot = task.robot
        self.model = new_model(Task(task.robot))
        self._data = mujoco.MjData(self.model)
        self.plain = _Outfit(self.model, task.robot, trimmed=False)
        self.trimmed = _Outfit(self.model, task.robot, trimmed=True)

    def pose(self, frames: Any, frame: float) -> Pose:
        qpos, vases, spawn = frames["qpos"], frames["vase_poses"], frames["spawn"]
        before, after, share = split_frame(frame, len(qpos) - 1)
        joints, vase_poses = qpos[before], vases[before]
        if share:
            # MuJoCo's quaternions keep their sign from step to step, and are normalised below.
            moved = frames["robot_xyz"][after] - frames["robot_xyz"][before]
            if np.abs(moved).max() < _JUMP and (spawn[before] == spawn[after]).all():
                joints = joints + share * (qpos[after] - joints)
            change = vases[after] - vase_poses
            vase_poses = vase_poses + share * change * (np.abs(change[:, :2]).max(1, keepdims=True) < _JUMP)
        if self._robot == "point":
            x, y, yaw = spawn[before].tolist()
            self.model.body_pos[ROOT_BODY, :2], self.model.body_quat[ROOT_BODY] = (x, y), yaw_quaternion(yaw)
        self._data.qpos[:] = joints
        mujoco.mj_kinematics(self.model, self._data)
        return Pose(
            before,
            self._data.xpos.copy(),
            self._data.xmat.reshape(-1, 3, 3).copy(),
            vase_poses[:, :3].astype(float),
            rotations(vase_poses[:, 3:]),
            frames["goal_xy"][before].astype(float),
            frames["hazards_xy"][before].astype(float),
            [alpha / full for alpha, full in zip(frames["alpha"][before].tolist(), FULL_ALPHA, strict=True)],
        )


class _Outfit:
    """A robot's shapes in their bodies' frames, sorted into a batch per kind."""

    def __init__(self, model: Any, robot: str, trimmed: bool) -> None:
        rows = []
        covered = COVERED_GEOMS.get(robot, ()) if trimmed else ()
        for geom in (model.geom(index) for index in range(model.ngeom)):
            shape = _SHAPES.get(int(geom.type[0]))
            if shape is not None and geom.name not in covered:
                size = {"box": geom.size, "sphere": geom.size[[0, 0, 0]]}.get(shape, geom.size[[0, 0, 1]])
                rows.append((shape, int(geom.bodyid[0]), size, geom.pos, geom.quat, geom.rgba))
        parts: list[Part] = [*(HULL if robot == "racecar" else ()), *(TRIM[robot] if trimmed else ())]
        for part in parts:
            quaternion = np.empty(4)
            mujoco.mju_quatZ2Vec(quaternion, np.array(part.axis, float))
            rows.append((part.shape, model.body(part.body).id, part.half_size, part.position, quaternion, part.color))
        rows.sort(key=lambda row: row[0])
        shapes, self._bodies, sizes, positions, quaternions, colors = map(np.array, zip(*rows, strict=True))
        self._positions, self._rotations = positions[:, :, None], rotations(quaternions)
        self._batches = []
        for shape in dict.fromkeys(shapes.tolist()):
            chosen = np.flatnonzero(shapes == shape)
            span = slice(chosen[0], chosen[-1] + 1)
            batch = Solids(
                shape,
                positions[span],
                sizes[span],
                colors[span],
                pick_ids=np.full(len(chosen), ROBOT),
                casts_shadow=trimmed,
            )
            self._batches.append((span, batch))

    def solids(self, pose: Pose) -> list[Solids]:
        world_from_bodies = pose.body_rotations[self._bodies]
        positions = pose.body_positions[self._bodies] + (world_from_bodies @ self._positions)[:, :, 0]
        world_from_local = world_from_bodies @ self._rotations
        return [
            dataclasses.replace(batch, positions_world=positions[span], world_from_local=world_from_local[span])
            for span, batch in self._batches
        ]
