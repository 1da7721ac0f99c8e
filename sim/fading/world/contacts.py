"""Contact points, worked out again from a run's poses so that frames need not store them."""

from typing import Any, NamedTuple

import numpy as np

from .model import FLOOR_GEOM, ROOT_BODY, mujoco
from .physics import FadingWorld
from .task import FadingTask


class ContactPoint(NamedTuple):
    """Between `floor`, `robot` and `vase N`."""

    first: str
    second: str
    point_world: tuple[float, float, float]


class ContactFinder:
    def __init__(self, task: FadingTask) -> None:
        self._world = FadingWorld(task)
        model = self._world.model
        self._first_vase = model.ngeom - task.vase_count
        self._names = ["floor"] + ["robot"] * (self._first_vase - ROOT_BODY)
        self._names += [f"vase {index}" for index in range(task.vase_count)]

    def at(self, frames: Any, frame: int) -> list[ContactPoint]:
        """Every contact but those of vases with the floor, and of the robot with itself."""
        world = self._world
        if frames["vase_poses"].shape[1] != world.task.vase_count:
            return []  # A path rebuilt from observations has no states.
        world.set_spawn(tuple(frames["spawn"][frame].tolist()))
        world.qpos[: world.robot_nq], world.vase_qpos[:] = frames["qpos"][frame], frames["vase_poses"][frame]
        mujoco.mj_kinematics(world.model, world.data)
        mujoco.mj_collision(world.model, world.data)
        geoms = np.sort(world.data.contact.geom, axis=1)
        wanted = (geoms[:, 0] == FLOOR_GEOM) != (geoms[:, 1] >= self._first_vase)
        return [
            ContactPoint(self._names[first], self._names[second], tuple(point))
            for (first, second), point in zip(
                geoms[wanted].tolist(), world.data.contact.pos[wanted].tolist(), strict=True
            )
        ]
