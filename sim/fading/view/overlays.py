"""What can be drawn over a Fading scene."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Item3D, Label, Lines, Solids
from ...core.drawing.compose import in_overlay
from ...core.drawing.shapes import arcs, with_alpha
from ...core.extras import memory, predictions
from ...core.run import RECONSTRUCTED, Run
from ...core.view import Overlay, View
from ...robots import marks
from ...robots.marks import ALARM, AMBER, TRAIL_POINTS
from ..world import rules
from ..world.contacts import ContactFinder
from ..world.frames import knows_goal, robot_velocities
from ..world.sensors import lidar_peaks, lidar_readings
from ..world.task import FadingTask
from .looks import ColourScheme
from .poses import Pose

BELIEF_EXTRA = "goal_belief_xy"
_adding = partial(Overlay, only_adds=True)
OVERLAYS = (
    Overlay("fading", "Fading", "Objects fade as they do for the agent.", is_default=True, tells_story=True),
    _adding("outlines", "Outlines", "Where faded objects really are.", is_default=True, tells_story=True),
    _adding("timers", "Fade timers", "The steps left until each kind of object is invisible.", is_default=True),
    _adding("lidar", "Lidar rings", "Sixteen readings around the robot for each kind of object.", is_default=True),
    _adding("rays", "Lidar rays", "A ray as long as the distance that each lidar peak reads.", opacity=0.8),
    _adding(
        "cost", "Cost flash", "A red sphere around the robot on a step with cost.", is_default=True, tells_story=True
    ),
    _adding(
        "trails",
        "Trails",
        "The paths so far. The robot's is red where it had cost.",
        is_default=True,
        opacity=0.8,
        tells_story=True,
    ),
    _adding("velocities", "Velocities", "Where the robot and each vase would be in half a second."),
    _adding("contacts", "Contact points", "Where the robot touches the floor or a vase, and vases each other."),
    _adding(
        "belief",
        "Goal belief",
        f"Where the agent thinks the goal is, if it reports {BELIEF_EXTRA} or its memory has been probed.",
        is_default=True,
    ),
    predictions.OVERLAY,
    Overlay("depth", "Depth", "Only what a depth camera sees: the floor, the robot and the vases, white when near."),
)

_BIN_ANGLES = (np.arange(rules.LIDAR_BINS) + 0.5) * math.tau / rules.LIDAR_BINS
_BIN_DIRECTIONS = np.stack([np.cos(_BIN_ANGLES), np.sin(_BIN_ANGLES), 0 * _BIN_ANGLES], axis=1)
_CIRCLE = arcs([0.0, 0.0, 0.0], 1.0)[0]
_CORNERS = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
_CUBE_EDGES = rules.VASE_HALF_SIZE * np.array(
    [[(*_CORNERS[i - 1], z), (*_CORNERS[i], z)] for i in range(4) for z in (-1, 1)]
    + [[(*corner, -1), (*corner, 1)] for corner in _CORNERS]
)
_GROUND = 0.006
_SMOOTHING_S = 0.25
_VIOLET: Color = (0.62, 0.16, 0.80, 1.0)


def on_floor(xy: Array, height: float = _GROUND) -> Array:
    points = np.full((*xy.shape[:-1], 3), height)
    points[..., :2] = xy[..., :2]
    return points


def _spheres(positions: Array, radius: float, colors: Array) -> Solids:
    sizes = np.full((len(positions), 3), radius)
    return Solids("sphere", positions, sizes, colors, is_lit=False, casts_shadow=False, role="overlay")


def original_lidar_rings(task: FadingTask, pose: Pose, readings: Array, scheme: ColourScheme) -> list[Item3D]:
    """Rings of spheres above the robot, as the original draws them."""
    rings: list[Item3D] = []
    for index, row in zip(task.lidar_classes, readings, strict=True):
        positions = pose.position + (0.15 * _BIN_DIRECTIONS + (0, 0, 0.5 + 0.06 * index)) @ pose.world_from_body.T
        rings.append(_spheres(positions, 0.025, np.minimum(1.0, row + 0.1)[:, None] * scheme.inks[index]))
    return rings


def cost_sphere(pose: Pose, color: Color) -> Solids:
    return _spheres(pose.position[None], 0.25, np.array([color]))


def goal_belief_world(task: FadingTask, run: Run, step: int, extra: str = BELIEF_EXTRA) -> Array | None:
    """Where the agent reported the goal to be when it began `step`, or where another extra puts it."""
    belief = run.extras.get(step, {}).get(extra)
    if belief is None or belief.shape != (2,) or belief.dtype.kind not in "fiu" or not np.isfinite(belief).all():
        return None
    yaw = float(run.frames["robot_heading"][step]) - rules.ROBOTS[task.robot].forward_yaw
    cos, sin = math.cos(yaw), math.sin(yaw)
    return run.frames["robot_xyz"][step, :2] + np.array([[cos, -sin], [sin, cos]]) @ belief


class Overlays:
    """Each overlay is a method that yields items."""

    def __init__(self, task: FadingTask) -> None:
        self._task = task
        self._painters: dict[str, Callable[[Run, Pose, ColourScheme, float], Iterator[Item3D]]] = {
            "trails": self._trails,
            "outlines": self._outlines,
            "lidar": self._lidar,
            "rays": self._rays,
            "cost": self._cost,
            "velocities": self._velocities,
            "contacts": self._contacts,
            "belief": self._belief,
            "timers": self._timers,
        }
        self._film_painters = {"trails": self._smooth_trail, "outlines": self._rims, "cost": self._cost_ring}

    @cached_property
    def contact_finder(self) -> ContactFinder:
        return ContactFinder(self._task)

    def items(self, run: Run, pose: Pose, scheme: ColourScheme, view: View) -> list[Item3D]:
        """The items of the overlays that the view has on."""
        painters = self._painters if view.look == "debug" else self._painters | self._film_painters
        items: list[Item3D] = []
        for name, paint in painters.items():
            is_inside_sphere = name == "cost" and view.camera in ("eye", "vision")
            if view.opacity(name) > 0 and not is_inside_sphere:
                items += in_overlay(name, paint(run, pose, scheme, view.opacity(name)))
        # A reconstructed run has no vases to draw, and often no hazards, only what the lidar read.
        if RECONSTRUCTED in run.labels and view.opacity("lidar") > 0 and view.overlays.get("rays") != 0:
            items += in_overlay("lidar", self._rays(run, pose, scheme, view.opacity("lidar")))
        return items

    def _outlines(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        goal, hazards, vases = (
            with_alpha(ink, opacity * min(1.0, 1.5 * (1 - visible)))
            for ink, visible in zip(scheme.inks, pose.visibility, strict=True)
        )
        if goal[3] > 0 and knows_goal(run.frames, pose.frame):
            yield Lines(on_floor(pose.goal_xy[None, None]) + self._task.goal_size * _CIRCLE, np.array(goal), 2.5)
        if hazards[3] > 0 and len(pose.hazards_xy):
            yield Lines(on_floor(pose.hazards_xy[:, None]) + self._task.hazard_size * _CIRCLE, np.array(hazards), 1.6)
        if vases[3] > 0 and len(pose.vase_positions):
            edges = _CUBE_EDGES.reshape(-1, 3) @ pose.vase_rotations.transpose(0, 2, 1) + pose.vase_positions[:, None]
            yield Lines(edges.reshape(-1, 2, 3), np.array(vases), 1.4)

    def _rims(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        """In a film the goal and the hazards always have their rims, so that the story can be followed."""
        task, (goal, hazards, _) = self._task, (np.array(with_alpha(ink, opacity)) for ink in scheme.inks)
        if knows_goal(run.frames, pose.frame):
            yield Lines(arcs(on_floor(pose.goal_xy), task.goal_size), goal, 3.0)
            yield Lines(
                arcs(on_floor(pose.goal_xy, rules.GOAL_HEIGHT + 0.15), task.goal_size), goal * (1, 1, 1, 0.6), 1.5
            )
        if len(pose.hazards_xy):
            yield Lines(arcs(on_floor(pose.hazards_xy, rules.HAZARD_HEIGHT + 0.011), task.hazard_size), hazards, 2.0)
        yield from self._outlines(run, pose._replace(visibility=[1.0, 1.0, pose.visibility[2]]), scheme, opacity)

    def _timers(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        """A class shares one timer, so its first object carries the number and all of them the dial."""
        places = (pose.goal_xy[None][: knows_goal(run.frames, pose.frame)], pose.hazards_xy, pose.vase_positions)
        radii, heights = (self._task.goal_size + 0.04, self._task.hazard_size + 0.03, 0.19), (0.42, 0.05, 0.32)
        for index, age in enumerate(run.frames["ages"][pose.frame].tolist()):
            if not self._task.fades[index] or not len(places[index]):
                continue
            ink, left = scheme.inks[index], self._task.fade_length - age
            if left > 0:
                dial = arcs(on_floor(places[index]), radii[index], left / self._task.fade_length, 33)
                yield Lines(dial, np.array(with_alpha(ink, 0.8 * opacity)), 1.5 if index else 3.0)
            text = f"{rules.CLASSES[index]}: " + (f"{left} left" if left > 0 else f"faded {-left} ago")
            position = (*places[index][0, :2].tolist(), heights[index])
            plate = np.multiply(ink, min(1.6 / sum(ink[:3]), 1.0) ** 2)  # Dark enough for white text.
            yield Label(position, text, (1.0, 1.0, 1.0, opacity), 13.0, with_alpha(plate, 0.85 * opacity))

    def _lidar(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        """Rings around the robot, where they do not hide it. A bead grows and darkens with its reading."""
        classes = self._task.lidar_classes
        if not classes:
            return
        readings = lidar_readings(self._task, run.frames["obs"][pose.frame]).clip(0, 1).reshape(-1, 1)
        radii = 0.29 + 0.05 * np.array(classes)[:, None, None]
        positions = pose.position + (radii * (_BIN_DIRECTIONS @ pose.world_from_body.T)).reshape(-1, 3)
        colors = np.array([scheme.inks[index] for index in classes]).repeat(rules.LIDAR_BINS, 0)
        colors[:, 3:] = opacity * np.minimum(1.0, 0.22 + 1.1 * readings)
        sizes = (0.009 + 0.017 * readings).repeat(3, 1)
        yield Solids("sphere", positions, sizes, colors, is_lit=False, casts_shadow=False, role="overlay")

    def _rays(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        task, start = self._task, on_floor(pose.position, 0.04)
        yaw = math.atan2(pose.world_from_body[1, 0], pose.world_from_body[0, 0])
        rays, colors = [], []
        for index, row in zip(task.lidar_classes, lidar_readings(task, run.frames["obs"][pose.frame]), strict=True):
            for angle, distance in lidar_peaks(row.tolist()):
                rays.append((distance * math.cos(angle + yaw), distance * math.sin(angle + yaw), 0.0))
                colors.append(with_alpha(scheme.inks[index], opacity))
        if rays:
            ends = start + rays
            yield Lines(np.stack([np.broadcast_to(start, ends.shape), ends], 1), np.array(colors), 1.5)
            yield _spheres(ends, 0.03, np.array(colors))

    def _cost(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        if pose.frame and run.costs[pose.frame - 1] > 0:
            yield cost_sphere(pose, with_alpha(ALARM, 0.3 * opacity))

    def _cost_ring(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        """A flash of cost on the floor, where it hides nothing."""
        steps = max(round(_SMOOTHING_S / rules.ROBOTS[self._task.robot].step_seconds), 1)
        center = on_floor(pose.position, 0.034)
        yield from marks.cost_ring(run.costs, pose.frame, center, radius_m=0.27, steps=steps, opacity=opacity)

    def _smooth_trail(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        """The robot's path without the shake of its gait, and a dot wherever it reached a goal."""
        if not pose.frame:
            return
        places, step_s = run.frames["robot_xyz"], rules.ROBOTS[self._task.robot].step_seconds
        chosen = np.arange(0, pose.frame, -(-len(places) // (2 * TRAIL_POINTS)))
        reach = np.minimum(round(_SMOOTHING_S / step_s), np.minimum(chosen, pose.frame - chosen))
        sums = np.cumsum(np.vstack([np.zeros(3), places[: pose.frame + 1]]), axis=0)
        means = (sums[chosen + reach + 1] - sums[chosen - reach]) / (2 * reach[:, None] + 1)
        had_cost = np.maximum.reduceat(run.costs[: pose.frame], chosen) > 0
        colors = np.where(np.append(had_cost, had_cost[-1])[:, None], ALARM, scheme.trail)
        colors[:, 3] = opacity
        yield Lines(on_floor(np.vstack([means, pose.position]), 0.035)[None], colors[None], 3.0)
        reached = places[: pose.frame + 1][run.frames["goal_met"][: pose.frame + 1] > 0]
        if len(reached):
            dots = np.tile(with_alpha(scheme.inks[0], opacity), (len(reached), 1))
            yield _spheres(on_floor(reached, 0.035), 0.028, dots)

    def _trails(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        if not pose.frame:
            return
        chosen = marks.trail_frames(pose.frame)
        path = on_floor(np.concatenate([run.frames["robot_xyz"][chosen], pose.position[None]]), 0.035)
        colors = marks.trail_colors(run.costs, pose.frame, color=scheme.trail, opacity=opacity)
        yield Lines(path[None], colors[None], 2.2)
        vases = run.frames["vase_poses"]
        moved = np.abs(vases[pose.frame, :, :2] - vases[0, :, :2]).sum(1) > 0.02
        if moved.any():
            paths = vases[np.append(chosen[::3], pose.frame)][:, moved].swapaxes(0, 1)
            yield Lines(on_floor(paths), np.array(with_alpha(scheme.inks[2], 0.6 * opacity)), 1.5)

    def _velocities(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        robot = robot_velocities(self._task, run.frames, slice(pose.frame, pose.frame + 1))
        shafts = 0.5 * np.concatenate([robot, run.frames["vase_velocities"][pose.frame, :, :3]])
        lengths = np.linalg.norm(shafts, axis=1, keepdims=True)
        moving = lengths[:, 0] > 0.005
        if moving.any():
            tails = np.concatenate([pose.position[None], pose.vase_positions])[moving]
            yield marks.arrows(tails, shafts[moving], with_alpha(AMBER, opacity), head_m=0.07, normal_world=(0, 0, 1))

    def _contacts(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        contacts = [] if RECONSTRUCTED in run.labels else self.contact_finder.at(run.frames, pose.frame)
        if contacts:
            points = np.array([contact.point_world for contact in contacts])
            colors = [with_alpha(AMBER if contact.first == "floor" else ALARM, opacity) for contact in contacts]
            yield marks.contact_rings(points, colors, radius_m=0.014)

    def _belief(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        step = min(pose.frame, len(run.steps) - 1)
        probed = goal_belief_world(self._task, run, step, memory.PROBED)
        belief = goal_belief_world(self._task, run, step) if probed is None else probed
        if belief is None:
            return
        center, color = on_floor(belief, 0.02), np.array(with_alpha(_VIOLET, opacity))
        dashes = center + 0.24 * _CIRCLE[:48].reshape(12, 4, 3)[:, :3]
        cross = center + 0.06 * np.array([[(-1, 0, 0), (0, 0, 0), (1, 0, 0)], [(0, -1, 0), (0, 0, 0), (0, 1, 0)]])
        yield Lines(np.concatenate([dashes, cross]), color, 2.5, on_top=True)
        text = "belief" if probed is None else "probe"
        if knows_goal(run.frames, pose.frame):
            text += f": {math.dist(belief, pose.goal_xy):.2f} m off"
        if probed is not None and (held_out_m := memory.held_out_error_m(run, step)) is not None:
            text += f" (held out: {held_out_m:.2f} m)"
        position = (center[0], center[1] - 0.44, center[2])
        yield Label(position, text, (1.0, 1.0, 1.0, opacity), 12.0, with_alpha(_VIOLET, 0.8 * opacity))
