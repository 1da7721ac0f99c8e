"""MuJoCo models: a robot, the floor and the vases. Goals and hazards collide with nothing, so they are not in it."""

import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

import mujoco as _mujoco

from .... import assets
from .rules import PYPI_RELEASE, VASE_HALF_SIZE, VASE_HEIGHT
from .task import FadingTask

# Its compiled bindings carry no type information.
mujoco: Any = _mujoco

ROOT_BODY = 1
FLOOR_GEOM = 0
_VASE_DENSITY = 0.001
_PYPI_ANT_FOOT_DENSITY = 5.0
# Bit 1 is for ordinary geoms; bit 2 for the Racecar's hull, which must miss its own wheels.
_COLLIDES_WITH_ALL = 3


def new_model(task: FadingTask) -> Any:
    """A model of the caller's own. Geoms come in the order floor, robot, vases; bodies and joints likewise."""
    return copy.copy(_compiled(task.robot, task.vase_count, task.robot == "ant" and task.release == PYPI_RELEASE))


@lru_cache(maxsize=32)
def _compiled(robot: str, vases: int, light_feet: bool) -> Any:
    spec = mujoco.MjSpec.from_string((Path(assets.__file__).parent / "robots" / f"{robot}.xml").read_text("utf-8"))
    if light_feet:
        for leg in range(1, 5):
            spec.geom(f"foot_{leg}").density = _PYPI_ANT_FOOT_DENSITY
    solid = {"condim": 6, "conaffinity": _COLLIDES_WITH_ALL}
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[3.5, 3.5, 0.1], **solid)
    for index in range(vases):
        name = f"vase_{index}"
        body = spec.worldbody.add_body(name=name, pos=[1 + index % 10 / 2, index // 10 / 2, VASE_HEIGHT])
        body.add_freejoint(name=name)
        body.add_geom(
            name=name,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=[VASE_HALF_SIZE] * 3,
            density=_VASE_DENSITY,
            rgba=[0, 1, 1, 1],
            **solid,
        )
    return spec.compile()
