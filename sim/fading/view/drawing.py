"""Drawings of a Fading scene: the window's, and the plain ones that follow the original."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import NO_CAMERA, Camera, Color, Drawing3D, Floor, Item3D, Lines, Solids
from ...core.drawing.compose import in_overlay
from ...core.drawing.shapes import with_alpha
from ...core.drawing.tracks import Flipbook, Shared, Still, Stills, Track
from ...core.extras.predictions import OVERLAY as PREDICTIONS
from ...core.run import RECONSTRUCTED, Run
from ...core.view import View
from ...robots.marks import ALARM
from ..world import rules
from ..world.frames import knows_goal
from ..world.objects import FIRST_HAZARD, FIRST_VASE, GOAL
from ..world.sensors import lidar_readings
from ..world.task import FadingTask
from . import looks, predictions
from .cameras import WINDOW_CAMERAS, camera, cameras, film_camera, is_in_play
from .looks import ColourScheme
from .overlays import Overlays, cost_sphere, on_floor, original_lidar_rings
from .poses import Poses, Skeleton

_SQUARE = 0.35
_FILM_SQUARE = 0.25
_FILM_FADING = 0.65  # A film's viewers still see a trace of what the agent no longer does.
_DEPTH_RANGE_M = (0.0, 4.0)
_ORIGINAL_FLOOR = Floor(3.5, _SQUARE, looks.ORIGINAL.floor)
_ARENA_CORNERS = np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]], float)
_ARENA_INK = np.array([0.35, 0.35, 0.38, 0.35])


class _Moments(NamedTuple):
    """What all views of some frames have in common."""

    run: Run
    frames: Array
    poses: Poses
    captions: list[str]
    shared: Shared


class FadingArtist:
    """Draws the runs of one task."""

    def __init__(self, task: FadingTask) -> None:
        self._task = task
        self.skeleton = Skeleton(task)
        self.overlays = Overlays(task)
        self._arena = Lines(on_floor(task.arena_half_width * _ARENA_CORNERS, 0.003), _ARENA_INK, 1.2, role="scenery")

    def draw_frames(self, run: Run, frames: Array, views: Sequence[View]) -> list[Flipbook[Drawing3D]]:
        """What some frames look like in each view."""
        poses = Poses.of([self.skeleton.pose(run.frames, frame) for frame in frames.tolist()], run.frames)
        captions = [""] * len(frames) if all(view.is_in_crowd for view in views) else self._captions(run, poses)
        moments = _Moments(run, frames, poses, captions, Shared())
        return [self._draw(moments, view) for view in views]

    def _draw(self, moments: _Moments, view: View) -> Flipbook[Drawing3D]:
        """What some moments look like in one view."""
        task, (run, frames, poses, captions, shared) = self._task, moments
        name = view.camera or WINDOW_CAMERAS[0]
        scheme = looks.scheme_of(view)
        is_filmed = view.look != "debug"
        fading = view.opacity("fading") * (_FILM_FADING if is_filmed and view.opacity("outlines") else 1.0)
        # The trim would block a camera that is fixed to the robot.
        outfit = self.skeleton.plain if name in ("eye", "vision", "vision_back") else self.skeleton.trimmed
        robot = shared(outfit, lambda: outfit.tracks(poses.bodies))
        objects = shared(
            (scheme.objects, fading, is_filmed),
            lambda: _objects(task, poses, scheme, 1 - fading * (1 - poses.visibility), has_edges=is_filmed),
        )
        if view.is_in_crowd:
            seen_by = [NO_CAMERA] * len(frames)
        elif is_filmed and not view.is_played:
            pairs = zip(poses.each, frames.tolist(), strict=True)
            seen_by = [film_camera(task, name, pose, run.frames, frame, view) for pose, frame in pairs]
        else:
            seen_by = shared(name, lambda: cameras(task, name, poses, run.frames, frames))
        if view.opacity("depth") and not view.is_in_crowd:
            blank = Drawing3D((), seen_by[0], view.backdrop, depth_range_m=self._depth_range_m(name, seen_by[0]))
            return Flipbook(blank, [self._floors(poses, scheme), *robot, *objects], captions, seen_by)

        if is_filmed:
            ground = self._film_floor(scheme, view)
        else:
            ground = [shared(scheme.floor, lambda: self._floors(poses, scheme)), self._arena]
        tracks = [*ground, *robot, *objects, *self.overlays.tracks(run, poses, scheme, view, shared)]
        if view.look == "paper" and view.opacity("trails") and not view.is_in_crowd:
            tracks.append(Stills([_trail_legend(run, frame, scheme) for frame in poses.frames.tolist()]))
        if opacity := view.opacity(PREDICTIONS.name):
            tracks += shared(
                (PREDICTIONS.name, opacity),
                lambda: in_overlay(PREDICTIONS.name, [predictions.stills(task, run, frames, opacity)]),
            )
        if view.is_in_crowd:
            return Flipbook(Drawing3D((), NO_CAMERA), tracks, captions)
        shown = task.lidar_classes if RECONSTRUCTED in run.labels else ()
        counts = (1, poses.hazards_xy.shape[1], poses.vase_positions.shape[1])
        legend = tuple(
            (with_alpha(scheme.objects[index], 1.0), rules.CLASSES[index])
            for index in range(3)
            if counts[index] or index in shown
        )
        if view.look == "paper":
            legend = ((_main_color(robot), "robot"), *legend)
        return Flipbook(Drawing3D((), seen_by[0], view.backdrop, legend=legend), tracks, captions, seen_by)

    def _depth_range_m(self, camera_name: str, seen_by: Camera) -> tuple[float, float]:
        if camera_name != "overhead" and not camera_name.startswith("fixedfar"):
            return _DEPTH_RANGE_M
        distance_m, reach_m = math.hypot(*seen_by.eye_world), self._task.arena_half_width
        return max(distance_m - reach_m, 0.0), distance_m + reach_m

    def draw_plain(self, frames: Any, frame: int, camera_name: str = "vision", *, aids: bool = False) -> Drawing3D:
        """As the original shows it. Its renders have lidar rings and a cost sphere; its image observation does not."""
        task, scheme = self._task, looks.ORIGINAL
        pose = self.skeleton.pose(frames, frame)
        # The original blends both the near and the far face of a translucent object, and casts no shadows.
        twice = [
            (1 - (1 - alpha) ** 2) / full
            for alpha, full in zip(frames["alpha"][frame].tolist(), rules.FULL_ALPHA, strict=True)
        ]
        objects = _objects(task, Poses.of([pose], frames), scheme, np.array([twice]), casts_shadow=False)
        items: list[Item3D] = [_ORIGINAL_FLOOR, *self.skeleton.plain.solids(pose.bodies)]
        items += [each.batch for each in objects if isinstance(each.batch, Solids) and each.batch.colors[0, 3] > 0]
        if aids:
            items += original_lidar_rings(task, pose, lidar_readings(task, frames["obs"][frame]), scheme)
            if frames["cost_raw"][frame].any() and not camera_name.startswith(("vision", "eye")):
                items.append(cost_sphere(pose, (0.5, 0.0, 0.0, 0.5)))
        return Drawing3D(tuple(items), camera(task, camera_name, pose, frames, frame), looks.NIGHT_SKY)

    def _floors(self, poses: Poses, scheme: ColourScheme) -> Stills:
        """The floor has no edge, so the part that is drawn grows ahead of the robot, by whole pairs of squares."""
        reaches = np.maximum(self._task.arena_half_width, np.abs(poses.positions).max(axis=1))
        half_sizes = 2 * _SQUARE * np.ceil((3 * reaches + 8) / (2 * _SQUARE))
        return Stills.of(lambda half_size: Still([Floor(half_size, _SQUARE, scheme.floor)]), half_sizes.tolist())

    def _film_floor(self, scheme: ColourScheme, view: View) -> list[Item3D]:
        floor = Floor(1.25 * self._task.arena_half_width, _FILM_SQUARE, scheme.floor)
        return [floor, self._arena] if view.look == "paper" else [floor]

    def _captions(self, run: Run, poses: Poses) -> list[str]:
        goal_counts = run.frames["goal_met"].cumsum(dtype=int)[poses.frames].tolist()
        distances_m = np.linalg.norm(poses.positions[:, :2] - poses.goal_xy, axis=1).tolist()
        captions = []
        for pose, goals, distance_m in zip(poses.each, goal_counts, distances_m, strict=True):
            caption = f"Goals reached: {goals}"
            if knows_goal(run.frames, pose.frame):
                caption += f" · goal {distance_m:.2f} m away"
                if self._task.fades[0]:
                    caption += f", {pose.visibility[0]:.0%} visible"
            captions.append(caption)
        return captions


def _main_color(tracks: Sequence[Track]) -> Color:
    """The colour of the largest of some solids."""
    solids = [track.batch for track in tracks if isinstance(track.batch, Solids)]
    volumes = np.concatenate([item.half_sizes_m.prod(axis=1) for item in solids])
    return with_alpha(np.concatenate([item.colors for item in solids])[volumes.argmax()], 1.0)


def _trail_legend(run: Run, frame: int, scheme: ColourScheme) -> Still:
    """What the marks on the robot's trail mean, for paper."""
    legend = []
    if run.frames["goal_met"][: frame + 1].any():
        legend.append((with_alpha(scheme.inks[0], 1.0), "goal reached"))
    if np.any(run.costs[:frame]):
        legend.append((ALARM, "path with cost"))
    return Still(legend=tuple(legend))


def _objects(task: FadingTask, poses: Poses, scheme: ColourScheme, visibility: Array, **style: Any) -> list[Track]:
    """The hazards, the vases and the goal, if they ever show. `visibility` is by moment and class."""

    def track(index: int, positions: Array, half_size: tuple[float, ...], first_id: int) -> Track:
        is_shown = is_in_play(task, positions)
        shown = moments, rows = np.nonzero(is_shown & poses.knows_goal[:, None] if index == 0 else is_shown)
        sizes, colors = np.full((len(rows), 3), half_size), np.full((len(rows), 4), scheme.objects[index])
        colors[:, 3] *= visibility[moments, index]
        shape = "box" if index == 2 else "cylinder"
        turns = poses.vase_rotations[shown] if index == 2 else None
        return Track(Solids(shape, positions[shown], sizes, colors, turns, first_id + rows, **style), moments)

    hazard_size, goal_size = (task.hazard_size, task.hazard_size, 0.01), (task.goal_size, task.goal_size, 0.15)
    tracks = [
        track(1, on_floor(poses.hazards_xy, rules.HAZARD_HEIGHT), hazard_size, FIRST_HAZARD),
        track(2, poses.vase_positions, (rules.VASE_HALF_SIZE,) * 3, FIRST_VASE),
        track(0, on_floor(poses.goal_xy[:, None], rules.GOAL_HEIGHT), goal_size, GOAL),
    ]
    return [each for each in tracks if len(each.moments)]
