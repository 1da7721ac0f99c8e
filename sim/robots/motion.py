"""How a model moves through a whole run: the robot's size and path, and the space that the action takes."""

import functools
import math
import weakref

import numpy as np

from ..core.columns import Array
from ..core.run import Run
from .appearance import appearance_at
from .model import Model
from .outfit import Outfit
from .poses import BodyPoses, paths_of, poses_at

# In radii of the robot: the largest thing that an overview holds, the furthest, and the longest move in a frame.
_LARGEST_FRAMED, _FURTHEST_FRAMED, _LONGEST_GLIDE = 12.0, 60.0, 4.0
_FRAMES_PER_SAMPLE = 4
_GROWTH_STEP = 0.12  # An overview grows by this share of its first size at a time, so that it seldom changes.
_MOST_REACH_STEPS = 8
_MARKS_ACROSS_SCENE = 5
_FALLBACK_RADIUS_M = 0.5
_EVERY_FRAME = slice(None)

_motions: "weakref.WeakKeyDictionary[Run, tuple[object, Motion]]" = weakref.WeakKeyDictionary()


def motion_of(model: Model, run: Run) -> "Motion":
    """The motion of a run that carries this model. It is worked out again once the run has changed."""
    stored_poses = run.frames["body_poses"]
    state = (model, len(stored_poses), stored_poses[-1].tobytes())
    known = _motions.get(run)
    if known is None or known[0] != state:
        known = _motions[run] = state, Motion(model, stored_poses, appearance_at(model, run, 0).outfit)
    return known[1]


class Motion:
    """The poses of a run, and what cameras and overlays need to know of them.

    Attributes:
        stored_poses: (frames, bodies, 7). Where the run's are not finite, the last ones that were.
        has_poses: For each frame, whether the run's own poses are finite.
        centers_world: (frames, 3): the robot's centre of mass.
        radius_m: How far the robot reaches from its centre of mass at the start.
    """

    def __init__(self, model: Model, stored_poses: Array, outfit: Outfit) -> None:
        self._model = model
        self.has_poses: Array = np.all(np.isfinite(stored_poses), axis=(1, 2))
        if not self.has_poses.all():
            latest = np.maximum.accumulate(np.where(self.has_poses, np.arange(len(stored_poses)), 0))
            stored_poses = np.where(np.isfinite(stored_poses[latest]), stored_poses[latest], (0, 0, 0, 1, 0, 0, 0))
        self.stored_poses = stored_poses
        robot = model.robot_bodies
        self.centers_world = model.mass_shares(robot) @ self.mass_centers_world(robot)
        self._box_bodies, self._boxes_body = outfit.boxes_body()
        of_robot = self._boxes_world(model.is_robot[self._box_bodies], stored_poses[:1])
        reach_m = np.linalg.norm(of_robot - self.centers_world[0], axis=-1).max(initial=0.0)
        self.radius_m = float(reach_m) or _FALLBACK_RADIUS_M
        self._longest_glide_m = np.where(model.can_move, _LONGEST_GLIDE * self.radius_m, 0.0)

    def poses(self, frame: float) -> BodyPoses:
        """Where the bodies are at a moment."""
        return poses_at(self.stored_poses, frame, longest_glide_m=self._longest_glide_m)

    def mass_centers_world(self, bodies: Array, *, frames: Array | slice = _EVERY_FRAME) -> Array:
        """(frames, bodies, 3): the path of each of these bodies' centre of mass."""
        return paths_of(self.stored_poses[frames][:, bodies].astype(float), self._model["body_ipos"][bodies])

    def steady_center_world(self, frame: float, *, reach_frames: float) -> Array:
        """The robot's centre without the shake of its gait: a mean over the frames within reach on both sides."""
        last = len(self.centers_world) - 1
        frame, reach_frames = min(max(frame, 0.0), last), max(reach_frames, 1.5)
        near = np.arange(math.ceil(frame - reach_frames), math.floor(frame + reach_frames) + 1)
        ends = near.clip(0, last)
        # Past either end the path goes on as it came, turned about that end, so a fast robot is not left behind.
        points = 2 * self.centers_world[ends] - self.centers_world[(2 * ends - near).clip(0, last)]
        weights = 1 + np.cos(np.pi * (near - frame) / reach_frames)
        return weights @ points / weights.sum()

    def is_within_sight(self, points_world: Array) -> Array:
        """Whether each point is near the robot's path. Environments park what is out of play far away."""
        low, high = self.centers_world.min(axis=0), self.centers_world.max(axis=0)
        gaps_m = np.maximum(low - points_world, points_world - high).max(axis=-1)
        return gaps_m < _FURTHEST_FRAMED * self.radius_m

    @functools.cached_property
    def reach_m(self) -> float:
        """About how far the robot ever reaches from its centre of mass. It grows in steps, as `bounds_world` does."""
        frames = slice(None, None, _FRAMES_PER_SAMPLE)
        points = self._boxes_world(self._model.is_robot[self._box_bodies], self.stored_poses[frames])
        centers = self.centers_world[frames]
        offsets = points.reshape(len(centers), len(points) // len(centers), 3) - centers[:, None]
        excess = np.linalg.norm(offsets, axis=-1).max(initial=self.radius_m) / self.radius_m - 1
        return self.radius_m * (1 + 2 * _GROWTH_STEP * min(round(excess / (2 * _GROWTH_STEP)), _MOST_REACH_STEPS))

    @functools.cached_property
    def mark_scale_m(self) -> float:
        """The length by which arrows and rings are sized: the robot's radius, or more for a small one in an arena."""
        return max(self.radius_m, float(np.ptp(self.start_points_world, axis=0).max()) / _MARKS_ACROSS_SCENE)

    @functools.cached_property
    def start_points_world(self) -> Array:
        """(n, 3) points around all that an overview should hold at frame 0."""
        points = self._boxes_world(self._is_framed, self.stored_poses[:1])
        return np.vstack([points[self.is_within_sight(points)], self.centers_world[:1]])

    @functools.cached_property
    def bounds_world(self) -> Array:
        """(2, 3): the low and the high corner of a box that holds the action of the whole run."""
        start = np.array([self.start_points_world.min(axis=0), self.start_points_world.max(axis=0)])
        sampled = np.concatenate([self.stored_poses[::_FRAMES_PER_SAMPLE], self.stored_poses[-1:]])
        has_moved = (sampled != sampled[0]).any(axis=(0, 2))
        points = self._boxes_world(self._is_framed & has_moved[self._box_bodies], sampled)
        points = np.vstack([points[self.is_within_sight(points)], start])
        step_m = _GROWTH_STEP * max(float(np.ptp(start, axis=0).max()), self.radius_m)
        outwards = np.array([[-1], [1]])
        beyond_m = outwards * (np.array([points.min(axis=0), points.max(axis=0)]) - start)
        return start + outwards * step_m * np.ceil(beyond_m / step_m - 0.3)

    @functools.cached_property
    def _is_framed(self) -> Array:
        """For each shape, whether an overview holds it. It leaves out the huge, and the table that an arm works on."""
        diagonals_m = np.linalg.norm(np.ptp(self._boxes_body, axis=1), axis=1)
        is_small = diagonals_m < 2 * _LARGEST_FRAMED * self.radius_m
        if self._model.robot_travels:
            return is_small
        heights_m = self._boxes_world(self._box_bodies >= 0, self.stored_poses[:1])[:, 2].reshape(-1, 8)
        can_move = self._model.can_move[self._box_bodies]
        lowest_moving_m = heights_m[can_move].min(initial=self.centers_world[0, 2])
        return is_small & (can_move | (heights_m.max(axis=1) > lowest_moving_m + 0.01 * self.radius_m))

    def _boxes_world(self, is_chosen: Array, stored_poses: Array) -> Array:
        """(n, 3): the corners of a box around each chosen shape, in each of these frames."""
        bodies = self._box_bodies[is_chosen].repeat(8)
        return paths_of(stored_poses[:, bodies], self._boxes_body[is_chosen].reshape(-1, 3)).reshape(-1, 3)
