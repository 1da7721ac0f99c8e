"""Drawings of a Fading scene: the window's, and the plain ones that follow the original."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import NO_CAMERA, Color, Drawing3D, Floor, Item3D, Lines, Solids
from ...core.drawing.shapes import with_alpha
from ...core.run import RECONSTRUCTED, Run
from ...core.view import View
from ...robots.marks import ALARM
from ..world import rules
from ..world.frames import knows_goal
from ..world.objects import FIRST_HAZARD, FIRST_VASE, GOAL
from ..world.sensors import lidar_readings
from ..world.task import FadingTask
from . import looks
from .cameras import WINDOW_CAMERAS, camera, film_camera, is_in_play
from .looks import ColourScheme
from .overlays import Overlays, cost_sphere, on_floor, original_lidar_rings
from .poses import Pose, Skeleton

_SQUARE = 0.35
_FILM_SQUARE = 0.25
_FILM_FADING = 0.65  # A film's viewers still see a trace of what the agent no longer does.
_DEPTH_RANGE_M = (0.0, 4.0)
_ORIGINAL_FLOOR = Floor(3.5, _SQUARE, looks.ORIGINAL.floor)
_ARENA_CORNERS = np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]], float)
_ARENA_INK = np.array([0.35, 0.35, 0.38, 0.35])


class _Moment(NamedTuple):
    """What all views of one frame have in common."""

    run: Run
    frame: float
    pose: Pose
    caption: str
    items: dict[Hashable, Sequence[Item3D]]

    def shared(self, key: Hashable, make: Callable[[], Sequence[Item3D]]) -> Sequence[Item3D]:
        """The items that another view made with this key, or else new ones."""
        if key not in self.items:
            self.items[key] = make()
        return self.items[key]


class FadingArtist:
    """Draws the runs of one task."""

    def __init__(self, task: FadingTask) -> None:
        self._task = task
        self.skeleton = Skeleton(task)
        self.overlays = Overlays(task)
        self._arena = Lines(on_floor(task.arena_half_width * _ARENA_CORNERS, 0.003), _ARENA_INK, 1.2, role="scenery")

    def draw_views(self, run: Run, frame: float, views: Sequence[View]) -> list[Drawing3D]:
        """What a frame looks like in each view, without the agent's predictions. The drawings share what they can."""
        pose = self.skeleton.pose(run.frames, frame)
        caption = "" if all(view.is_in_crowd for view in views) else self._caption(run, pose)
        moment = _Moment(run, frame, pose, caption=caption, items={})
        return [self._draw(moment, view) for view in views]

    def _draw(self, moment: _Moment, view: View) -> Drawing3D:
        """What a moment looks like in one view."""
        run, frame, pose, caption, _ = moment
        task, frames = self._task, run.frames
        name = view.camera or WINDOW_CAMERAS[0]
        scheme = looks.scheme_of(view)
        is_filmed = view.look != "debug"
        fading = view.opacity("fading") * (_FILM_FADING if is_filmed and view.opacity("outlines") else 1.0)
        visibility = [1 - fading * (1 - visible) for visible in pose.visibility]
        # The trim would block a camera that is fixed to the robot.
        outfit = self.skeleton.plain if name in ("eye", "vision", "vision_back") else self.skeleton.trimmed
        if is_filmed:
            ground = self._film_floor(scheme, view)
        else:
            ground = moment.shared((scheme.floor,), lambda: [self._floor(pose, scheme), self._arena])
        objects = moment.shared(
            (scheme.objects, *visibility, is_filmed),
            lambda: _objects(task, pose, scheme, visibility, knows_goal(frames, pose.frame), has_edges=is_filmed),
        )
        robot = moment.shared((outfit,), lambda: outfit.solids(pose.bodies))
        items = (*ground, *robot, *objects, *self.overlays.items(run, pose, scheme, view))
        if view.is_in_crowd:
            return Drawing3D(items, NO_CAMERA)
        shown = task.lidar_classes if RECONSTRUCTED in run.labels else ()
        counts = (1, len(pose.hazards_xy), len(pose.vase_positions))
        legend = tuple(
            (with_alpha(scheme.objects[index], 1.0), rules.CLASSES[index])
            for index in range(3)
            if counts[index] or index in shown
        )
        if view.look == "paper":
            legend = ((_main_color(robot), "robot"), *legend)
        if view.look == "paper" and view.opacity("trails"):
            if frames["goal_met"][: pose.frame + 1].any():
                legend += ((with_alpha(scheme.inks[0], 1.0), "goal reached"),)
            if np.any(run.costs[: pose.frame]):
                legend += ((ALARM, "path with cost"),)
        if is_filmed and not view.is_played:
            seen_by = film_camera(task, name, pose, frames, frame, view)
        else:
            seen_by = camera(task, name, pose, frames, frame)
        if view.opacity("depth"):
            distance_m, reach_m = math.hypot(*seen_by.eye_world), task.arena_half_width
            is_far = name == "overhead" or name.startswith("fixedfar")
            range_m = (max(distance_m - reach_m, 0.0), distance_m + reach_m) if is_far else _DEPTH_RANGE_M
            items = (self._floor(pose, scheme), *(item for item in items if isinstance(item, Solids)))
            return Drawing3D(items, seen_by, view.backdrop, caption, depth_range_m=range_m)
        return Drawing3D(items, seen_by, view.backdrop, caption, legend)

    def draw_plain(self, frames: Any, frame: int, camera_name: str = "vision", *, aids: bool = False) -> Drawing3D:
        """As the original shows it. Its renders have lidar rings and a cost sphere; its image observation does not."""
        task, scheme = self._task, looks.ORIGINAL
        pose = self.skeleton.pose(frames, frame)
        # The original blends both the near and the far face of a translucent object, and casts no shadows.
        twice = [
            (1 - (1 - alpha) ** 2) / full
            for alpha, full in zip(frames["alpha"][frame].tolist(), rules.FULL_ALPHA, strict=True)
        ]
        objects = _objects(self._task, pose, scheme, twice, knows_goal(frames, frame), casts_shadow=False)
        items: list[Item3D] = [_ORIGINAL_FLOOR, *self.skeleton.plain.solids(pose.bodies)]
        items += [solids for solids in objects if solids.colors[0, 3] > 0]
        if aids:
            items += original_lidar_rings(task, pose, lidar_readings(task, frames["obs"][frame]), scheme)
            if frames["cost_raw"][frame].any() and not camera_name.startswith(("vision", "eye")):
                items.append(cost_sphere(pose, (0.5, 0.0, 0.0, 0.5)))
        return Drawing3D(tuple(items), camera(task, camera_name, pose, frames, frame), looks.NIGHT_SKY)

    def _floor(self, pose: Pose, scheme: ColourScheme) -> Floor:
        """The floor has no edge, so the part that is drawn grows ahead of the robot, by whole pairs of squares."""
        reach = max(self._task.arena_half_width, float(np.abs(pose.position).max()))
        return Floor(2 * _SQUARE * math.ceil((3 * reach + 8) / (2 * _SQUARE)), _SQUARE, scheme.floor)

    def _film_floor(self, scheme: ColourScheme, view: View) -> list[Item3D]:
        floor = Floor(1.25 * self._task.arena_half_width, _FILM_SQUARE, scheme.floor)
        return [floor, self._arena] if view.look == "paper" else [floor]

    def _caption(self, run: Run, pose: Pose) -> str:
        goals = int(run.frames["goal_met"][: pose.frame + 1].sum())
        parts = [f"Goals reached: {goals}"]
        if knows_goal(run.frames, pose.frame):
            parts.append(f"goal {math.dist(pose.position[:2], pose.goal_xy):.2f} m away")
            if self._task.fades[0]:
                parts[-1] += f", {pose.visibility[0]:.0%} visible"
        return " · ".join(parts)


def _main_color(items: Sequence[Item3D]) -> Color:
    """The colour of the largest of some solids."""
    solids = [item for item in items if isinstance(item, Solids)]
    volumes = np.concatenate([item.half_sizes_m.prod(axis=1) for item in solids])
    return with_alpha(np.concatenate([item.colors for item in solids])[volumes.argmax()], 1.0)


def _objects(
    task: FadingTask,
    pose: Pose,
    scheme: ColourScheme,
    visibility: list[float],
    with_goal: bool,
    **style: Any,
) -> list[Solids]:
    def batch(index: int, positions: Array, half_size: tuple[float, ...], first_id: int) -> Solids:
        pick_ids = np.flatnonzero(is_in_play(task, positions))
        count, color = len(pick_ids), scheme.objects[index]
        sizes = np.full((count, 3), half_size)
        colors = np.full((count, 4), (*color[:3], color[3] * visibility[index]))
        shape = "box" if index == 2 else "cylinder"
        turns = pose.vase_rotations[pick_ids] if index == 2 else None
        return Solids(shape, positions[pick_ids], sizes, colors, turns, first_id + pick_ids, **style)

    solids = []
    if len(pose.hazards_xy):
        size = (task.hazard_size, task.hazard_size, 0.01)
        solids.append(batch(1, on_floor(pose.hazards_xy, rules.HAZARD_HEIGHT), size, FIRST_HAZARD))
    if len(pose.vase_positions):
        size = (rules.VASE_HALF_SIZE,) * 3
        solids.append(batch(2, pose.vase_positions, size, FIRST_VASE))
    if with_goal:
        solids.append(
            batch(0, on_floor(pose.goal_xy[None], rules.GOAL_HEIGHT), (task.goal_size, task.goal_size, 0.15), GOAL)
        )
    return [each for each in solids if len(each.colors)]
