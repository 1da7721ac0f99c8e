"""Where things stand at the start of an episode: drawn from a random stream, or typed by hand."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field

from ...core.errors import InputError, at_place
from ...core.system.documents import Schema, as_plain_data, checked
from .rules import GOAL_KEEPOUT, HAZARD_KEEPOUT, ROBOT_KEEPOUT, VASE_KEEPOUT

Pose = tuple[float, float, float]
"""x and y in metres, and yaw in radians, in the world frame."""
Disc = tuple[float, float, float]
"""x, y and keepout radius."""

MAX_OBJECTS = 100
MAX_COORDINATE = 100.0
_DRAWS_PER_OBJECT = 100
_DRAWS_PER_GOAL = 10_000
# The original tries 10,000 rounds, which takes minutes when nothing can fit. Its own levels need one or two.
_ROUNDS = 300

_Coordinate = Annotated[
    float,
    Meta(
        ge=-MAX_COORDINATE, le=MAX_COORDINATE, description=f"a number within ±{MAX_COORDINATE:g} (metres and radians)"
    ),
]
_GivenPose = Annotated[list[_Coordinate], Meta(min_length=2, max_length=3, description="[x, y] or [x, y, yaw]")]
_GivenPoses = Annotated[
    list[_GivenPose],
    Meta(
        max_length=MAX_OBJECTS, description=f"a list of up to {MAX_OBJECTS} [x, y] pairs, such as [[0.5, 0], [1, -1]]"
    ),
]


class _Poses(Schema):
    """A layout as people write it."""

    robot: _GivenPose
    goal: _GivenPose
    hazards: _GivenPoses = field(default_factory=list)
    vases: _GivenPoses = field(default_factory=list)


_GivenLayout = Annotated[_Poses, Meta(description='a mapping such as {"robot": [0, 0, 0], "goal": [1, 1]}')]


@dataclass(frozen=True)
class Layout:
    """The starting poses, each (x, y, yaw) in metres and radians."""

    robot: Pose
    goal: Pose
    hazards: tuple[Pose, ...] = ()
    vases: tuple[Pose, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "robot": list(self.robot),
            "goal": list(self.goal),
            "hazards": [list(pose) for pose in self.hazards],
            "vases": [list(pose) for pose in self.vases],
        }

    @classmethod
    def from_dict(cls, typed: Any, place: str = "layout") -> Layout:
        """Checks a layout that a user gave. Yaws may be left out, and the robot may be `agent`, as in the original."""
        given = as_plain_data(typed)
        if isinstance(given, dict):
            given = {"robot" if key == "agent" else key: value for key, value in given.items()}
        with at_place(place):
            poses = checked(given, _GivenLayout)
        return cls(
            robot=_with_yaw(poses.robot),
            goal=_with_yaw(poses.goal),
            hazards=tuple(map(_with_yaw, poses.hazards)),
            vases=tuple(map(_with_yaw, poses.vases)),
        )


def check_new_pose(typed: Any, kind: str) -> Pose:
    """Checks the [x, y] or [x, y, yaw] to which a user moves an object, and gives it a yaw of 0 if it has none."""
    given = as_plain_data(typed)
    for axis, value in zip(("x", "y", "yaw"), given, strict=False):
        checked(value, _Coordinate, f"The {kind}'s new {axis}")
    return _with_yaw(checked(given, _GivenPose, f"The {kind}'s new place"))


def _with_yaw(values: Sequence[float]) -> Pose:
    x, y, *yaw = values
    return x, y, yaw[0] if yaw else 0.0


def check_seed(seed: Any, name: str = "The seed") -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) < 2**64:
        raise InputError(f"{name} is {seed!r:.40}; give a whole number from 0 to 2^64 - 1.")
    return int(seed)


def seed_stream(stream: np.random.RandomState, seed: int) -> None:
    """Seed as the original does. Seeds past its 32 bits, such as Minari's, are split into words."""
    seed = check_seed(seed)
    stream.seed(seed if seed < 2**32 else [seed & 0xFFFFFFFF, seed >> 32])


def draw_layout(
    stream: np.random.RandomState, arena: float, hazards: int, vases: int
) -> tuple[Layout, tuple[float, float]]:
    """Place everything, using up the stream exactly as the original does.

    Also returns the goal's first place, which the original builds its model with and then draws again.
    """
    uniform = stream.random_sample
    keepouts = [ROBOT_KEEPOUT, GOAL_KEEPOUT] + [HAZARD_KEEPOUT] * hazards + [VASE_KEEPOUT] * vases
    for _ in range(_ROUNDS):
        placed: list[Disc] = []
        for keepout in keepouts:
            point = _free_point(uniform, arena, keepout, placed, _DRAWS_PER_OBJECT)
            if point is None:
                break
            placed.append((*point, keepout))
        else:
            poses = [(x, y, 2 * math.pi * uniform()) for x, y, _ in placed]
            robot, hazard_poses, vase_poses = poses[0], tuple(poses[2 : 2 + hazards]), tuple(poses[2 + hazards :])
            goal_xy = draw_goal(stream, arena, robot, hazard_poses, vase_poses) or poses[1][:2]
            return Layout(robot, (*goal_xy, poses[1][2]), hazard_poses, vase_poses), poses[1][:2]
    raise InputError(
        f"A robot, a goal, {hazards} hazards and {vases} vases do not fit in an arena of ±{arena:g} m; "
        "raise arena or use fewer objects."
    )


def draw_goal(
    stream: np.random.RandomState,
    arena: float,
    robot: Sequence[float],
    hazards: Sequence[Sequence[float]],
    vases: Sequence[Sequence[float]],
) -> tuple[float, float] | None:
    """A goal clear of the given positions, or None if there is no room for one."""
    placed = [(robot[0], robot[1], ROBOT_KEEPOUT)]
    placed += [(hazard[0], hazard[1], HAZARD_KEEPOUT) for hazard in hazards]
    placed += [(vase[0], vase[1], VASE_KEEPOUT) for vase in vases]
    return _free_point(stream.random_sample, arena, GOAL_KEEPOUT, placed, _DRAWS_PER_GOAL)


def _free_point(
    uniform: Callable[[], float], arena: float, keepout: float, placed: list[Disc], draws: int
) -> tuple[float, float] | None:
    low = keepout - arena
    width = -2 * low
    for _ in range(draws):
        x, y = low + width * uniform(), low + width * uniform()
        for other_x, other_y, other_keepout in placed:
            if math.hypot(x - other_x, y - other_y) < keepout + other_keepout:
                break
        else:
            return x, y
    return None
