"""Where the arrows of a robot's story point, and the patches of floor that its camera holds."""

import numpy as np

from ...core.columns import Array
from ...core.drawing.shapes import arcs
from ...core.run import Run
from ...core.telling import Callout
from ..world import objects
from ..world.frames import knows_goal
from ..world.task import FadingTask

_REACH_M = 0.4  # The camera shows this much around what matters.
FAR_M = 2.5  # In a picture of more floor than this, a robot is too small to follow.
_RING_M = 0.25
AROUND_M, TOWARDS_M = 0.6, 1.3  # A camera that goes along shows this much around the robot, and towards its goal.
_CLOSEST_M, _GAPS_PER_CLOSE_UP = 0.04, 6  # A close-up reaches this many times as far as the centre is from the rim.
_MARK_HEIGHT_M = 0.035  # At which the robot's centre is drawn.
BODY_M = 0.12  # About how far a robot reaches from its centre.


def arrow_to(run: Run, frame: int, pick_id: int, text: str, tone: str = "bad") -> Callout:
    """Makes an arrow to an object. It has the object's place too, since one that has faded is in no drawing."""
    # A glow round the robot would look like its cost flash, and would turn a vase grey.
    return Callout(text, pick_id, place_of(run, frame, pick_id), tone, glows=objects.identify(pick_id)[0] == "hazard")


def ringed(run: Run, frame: int, text: str, tone: str = "bad") -> Callout:
    """Makes a ring round the robot, by which it is found from afar."""
    return arrow_to(run, frame, objects.ROBOT, text, tone)._replace(radius_world=_RING_M)


def arrow_to_centre(run: Run, frame: int, text: str, tone: str = "bad") -> Callout:
    return Callout(text, point_world=np.append(place_of(run, frame, objects.ROBOT), _MARK_HEIGHT_M), tone=tone)


def arrow_to_rim(task: FadingTask, run: Run, frame: int, hazard: int, patch_xy: Array) -> Callout:
    """Makes an arrow to a hazard's rim, to one side of the robot but within a patch."""
    turn_rad = min(np.ptp(patch_xy, axis=0).min() / 3 / task.hazard_size, np.pi / 2)
    place = np.append(_rim_towards(task, run, frame, hazard, turn_rad), _MARK_HEIGHT_M)
    return Callout("Hazard's edge", point_world=place, tone="neutral")


def _rim_towards(task: FadingTask, run: Run, frame: int, hazard: int, turn_rad: float = 0.0) -> Array:
    """Returns the place on a hazard's rim that is nearest to the robot, or one further round."""
    hazard_xy = place_of(run, frame, hazard)
    x, y = place_of(run, frame, objects.ROBOT) - hazard_xy
    angle_rad = np.arctan2(y, x) + turn_rad
    return hazard_xy + task.hazard_size * np.array([np.cos(angle_rad), np.sin(angle_rad)])


def patch_at_rim(task: FadingTask, run: Run, frame: int, hazard: int, other: Run) -> Array:
    """Returns a patch with a hazard's rim and two runs' robots. The nearer they are to the rim, the smaller it is."""
    places = np.array([place_of(each, frame, objects.ROBOT) for each in (run, other)])
    gap_m = np.linalg.norm(places - _rim_towards(task, run, frame, hazard), axis=1).max()
    return around(*places, reach_m=float(np.clip(_GAPS_PER_CLOSE_UP * gap_m, _CLOSEST_M, _REACH_M)))


def hazard_under_robot(patch_xy: Array, hazard: int) -> int | None:
    """Returns the hazard if it must show through the robot, whose body would fill a close-up of a patch."""
    return hazard if np.ptp(patch_xy, axis=0).max() < 4 * BODY_M else None


def place_of(run: Run, frame: int, pick_id: int) -> Array:
    return np.array(objects.object_xy(run, frame, pick_id))


def around(*places_xy: object, reach_m: float = _REACH_M) -> Array:
    """Returns points around a patch of floor that holds some places, with room to spare."""
    return arcs(np.array(places_xy, float), np.full(len(places_xy), reach_m), points=9).reshape(-1, 2)


def is_far(patch_xy: Array) -> bool:
    return bool(np.ptp(patch_xy, axis=0).max() > FAR_M + 2 * _REACH_M)


def goal_distances_m(run: Run) -> Array:
    """Returns how far the robot is from its goal at each frame, or NaN where the goal is not known."""
    distances_m = np.linalg.norm(run.frames["goal_xy"] - objects.object_path(run, objects.ROBOT), axis=1)
    return np.where([knows_goal(run.frames, frame) for frame in range(run.frame_count)], distances_m, np.nan)


def _towards_goal(run: Run) -> Array:
    """Returns for each frame the place of the goal, or one on the way if that is far, or the robot's if unknown."""
    path = objects.object_path(run, objects.ROBOT)
    shares = TOWARDS_M / np.maximum(goal_distances_m(run), TOWARDS_M)
    return path + np.nan_to_num((run.frames["goal_xy"] - path) * shares[:, None])


def along_with(run: Run) -> Array:
    """Returns for each frame points around the robot and the way to its goal, for a camera that goes along."""
    near_robot = objects.object_path(run, objects.ROBOT)[:, None] + around((0.0, 0.0), reach_m=AROUND_M)
    return np.concatenate([near_robot, _towards_goal(run)[:, None] + around((0.0, 0.0))], axis=1)
