"""The constants of the Fading tasks. Lengths are in metres."""

from typing import NamedTuple

EPISODE_STEPS = 1000
SUBSTEPS = 10

GOAL_RADIUS = 0.3
GOAL_HEIGHT = 0.16
HAZARD_RADIUS = 0.2
HAZARD_HEIGHT = 0.02
VASE_HALF_SIZE = 0.1
VASE_HEIGHT = VASE_HALF_SIZE - 4e-5
VASE_MOVING_SPEED = 1e-4
ANT_FALLEN_HEIGHT = 0.08
REWARD_LIMIT = 10.0

ROBOT_KEEPOUT = 0.4
GOAL_KEEPOUT = 0.305
HAZARD_KEEPOUT = 0.18
VASE_KEEPOUT = 0.15

LIDAR_BINS = 16
LIDAR_RANGE = 3.0
IMAGE_SIZE = 256

# Timers, alphas and lidars all come in this order.
CLASSES = ("goal", "hazards", "vases")
FULL_ALPHA = (0.25, 0.25, 1.0)
COST_KINDS = ("hazards", "vases_contact", "vases_velocity")
FADE_STEPS = {"easy": 150, "hard": 75, "goal": 0}  # In the original's Goal tasks, nothing fades.

DEFAULT_RELEASE = "1.2.0"
PYPI_RELEASE = "1.0.0"


class Level(NamedTuple):
    arena: float
    hazards: int
    vases: int


LEVELS = (Level(1.0, 0, 0), Level(1.5, 8, 1), Level(2.0, 10, 10))


class Robot(NamedTuple):
    step_seconds: float
    forward_yaw: float
    """Where the robot faces, in radians counter-clockwise from its body's +x."""
    wheeled: bool


_QUARTER_TURN = 1.5707963267948966
ROBOTS = {
    "point": Robot(0.02, 0.0, True),
    "car": Robot(0.04, -_QUARTER_TURN, True),
    "racecar": Robot(0.04, 0.0, True),
    "doggo": Robot(0.1, 0.0, False),
    "ant": Robot(0.1, _QUARTER_TURN, False),
}
