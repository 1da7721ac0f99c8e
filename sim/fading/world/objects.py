"""The objects of a run as the window knows them: pick ids, names, places, and the edits that move them."""

from collections.abc import Sequence

from ...core.columns import Array
from ...core.errors import InputError
from ...core.run import Edit, Run
from . import rules

ROBOT = 0
GOAL = 1
FIRST_HAZARD = 100
FIRST_VASE = 200
AWAY_M = 60.0  # An object that is removed is parked this far off, beyond every sense.
VEILS = ("hide_object", "mute_sector", "stop_fading")  # Edits, in the order of the veils in `physics`.


def identify(pick_id: int) -> tuple[str, int]:
    """An object's kind (`robot`, `goal`, `hazard` or `vase`) and its index among that kind."""
    if pick_id >= FIRST_HAZARD:
        return ("vase", pick_id - FIRST_VASE) if pick_id >= FIRST_VASE else ("hazard", pick_id - FIRST_HAZARD)
    if pick_id not in (ROBOT, GOAL):
        raise InputError(f"No object has the pick id {pick_id}. Pick the robot, the goal, a hazard or a vase.")
    return "robot" if pick_id == ROBOT else "goal", 0


def object_name(pick_id: int) -> str:
    kind, index = identify(pick_id)
    return f"{kind} {index}" if pick_id >= FIRST_HAZARD else kind


def pick_ids(run: Run) -> list[int]:
    hazards, vases = run.frames["hazards_xy"].shape[1], run.frames["vase_poses"].shape[1]
    return [ROBOT, GOAL, *range(FIRST_HAZARD, FIRST_HAZARD + hazards), *range(FIRST_VASE, FIRST_VASE + vases)]


def object_path(run: Run, pick_id: int) -> Array:
    """An object's x and y in the world at every frame."""
    kind, index = identify(pick_id)
    if kind == "vase":
        return run.frames["vase_poses"][:, index, :2]
    if kind == "hazard":
        return run.frames["hazards_xy"][:, index]
    return run.frames["robot_xyz"][:, :2] if kind == "robot" else run.frames["goal_xy"]


def object_xy(run: Run, frame: int, pick_id: int) -> tuple[float, float]:
    x, y = object_path(run, pick_id)[frame].tolist()
    return x, y


def class_of(pick_id: int) -> int:
    """The index in `rules.CLASSES` of the goal's, a hazard's or a vase's class, which is also that of its lidar."""
    kind, _ = identify(pick_id)
    return 0 if kind == "goal" else rules.CLASSES.index(f"{kind}s")


def hide_edit(pick_id: int) -> Edit:
    """The edit that takes the goal, a hazard or a vase out of what the policy senses, and leaves it in the world."""
    return Edit("hide_object", (class_of(pick_id), identify(pick_id)[1]))


def move_edit(pick_id: int, xy_world: Sequence[float], yaw: float | None = None) -> Edit:
    """The edit that puts an object somewhere else. `yaw` also turns the body of the robot or a vase."""
    kind, index = identify(pick_id)
    turn = () if yaw is None else (float(yaw),)
    return Edit(f"move_{kind}", (float(index), float(xy_world[0]), float(xy_world[1]), *turn))
