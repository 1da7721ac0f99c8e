"""What can be drawn over a Fading scene."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Item3D, Label, Lines, Solids
from ...core.drawing.compose import in_overlay
from ...core.drawing.shapes import arcs, with_alpha
from ...core.drawing.tracks import TRAIL_POINTS, AnyTrack, Shared, Still, Stills, Track, trail_frames
from ...core.extras import memory, predictions
from ...core.run import RECONSTRUCTED, Run
from ...core.view import Overlay, View
from ...robots import marks
from ...robots.marks import ALARM, AMBER
from ..world import rules
from ..world.contacts import ContactFinder
from ..world.frames import knows_goal, robot_velocities, world_from_robot
from ..world.sensors import lidar_peaks, lidar_readings
from ..world.task import FadingTask
from .looks import ColourScheme
from .poses import Pose, Poses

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
    Overlay("centre", "Robot's centre", "The point that must stay out of hazards. It is red while inside one."),
    Overlay("depth", "Depth", "Only what a depth camera sees: the floor, the robot and the vases, white when near."),
)

_BIN_ANGLES = (np.arange(rules.LIDAR_BINS) + 0.5) * math.tau / rules.LIDAR_BINS
_BIN_DIRECTIONS = np.stack([np.cos(_BIN_ANGLES), np.sin(_BIN_ANGLES), 0 * _BIN_ANGLES], axis=1)
_CIRCLE = arcs([0.0, 0.0, 0.0], 1.0)[0]
_DIAL_ANGLES = np.linspace(0.0, math.tau, 33)
_CORNERS = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
_CUBE_EDGES = rules.VASE_HALF_SIZE * np.array(
    [[(*_CORNERS[i - 1], z), (*_CORNERS[i], z)] for i in range(4) for z in (-1, 1)]
    + [[(*corner, -1), (*corner, 1)] for corner in _CORNERS]
)
_GROUND = 0.006
_SMOOTHING_S = 0.25
_TRAIL_HEIGHT_M = 0.035
_VIOLET: Color = (0.62, 0.16, 0.80, 1.0)
_WHITE: Color = (1.0, 1.0, 1.0, 1.0)
_BLACK: Color = (0.05, 0.06, 0.08, 1.0)
_DOT = arcs([0.0, 0.0, 0.0], 0.0002, points=7)[0]  # So small that the line's width gives it its size.
_NOTHING = Still()

_Painter = Callable[[Run, Poses, ColourScheme, float], Iterable[AnyTrack]]


def on_floor(xy: Array, height: float = _GROUND) -> Array:
    points = np.full((*xy.shape[:-1], 3), height)
    points[..., :2] = xy[..., :2]
    return points


def _spheres(positions: Array, radius: float, colors: Array) -> Solids:
    sizes = np.full((len(positions), 3), radius)
    return Solids("sphere", positions, sizes, colors, is_lit=False, casts_shadow=False, role="overlay")


def _goal_dots(run: Run, frame: int, color: Color) -> Iterator[Solids]:
    """Dots wherever the robot has reached a goal by a frame."""
    reached = run.frames["robot_xyz"][: frame + 1][run.frames["goal_met"][: frame + 1] > 0]
    if len(reached):
        yield _spheres(on_floor(reached, _TRAIL_HEIGHT_M), 0.028, np.tile(color, (len(reached), 1)))


@lru_cache(maxsize=1024)
def _rings(centers_xy: bytes, height_m: float, radius_m: float, color: Color, width_px: float) -> Lines:
    """Level circles around the bytes of some float64 places. They seldom move, and a crowd has hundreds."""
    centers_world = on_floor(np.frombuffer(centers_xy).reshape(-1, 2), height_m)
    return Lines(arcs(centers_world, radius_m), np.array(color), width_px)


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
    return world_from_robot(task, run.frames, step, belief)


def _one_by_one(paint: Callable[[Run, Pose, ColourScheme, float], Iterator[Item3D]]) -> _Painter:
    """The painter that draws each moment by itself."""

    def paint_all(run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> list[AnyTrack]:
        return [Stills([Still(list(paint(run, pose, scheme, opacity))) for pose in poses.each])]

    return paint_all


class Overlays:
    """Each overlay is a method that yields the tracks of some moments, or the items of one."""

    def __init__(self, task: FadingTask) -> None:
        self._task = task
        self._painters: dict[str, _Painter] = {
            "trails": self._trails,
            "outlines": self._outlines,
            "lidar": self._lidar,
            "rays": self._rays,
            "cost": _one_by_one(self._cost),
            "centre": self._centre,
            "velocities": self._velocities,
            "contacts": self._contacts,
            "belief": _one_by_one(self._belief),
            "timers": self._timers,
        }
        self._film_painters: dict[str, _Painter] = {
            "trails": _one_by_one(self._smooth_trail),
            "outlines": self._film_outlines,
            "cost": _one_by_one(self._cost_ring),
        }
        self._centre_painters: dict[str, _Painter] = {"trails": _one_by_one(self._exact_trail)}
        self._play_painters: dict[str, _Painter] = {"timers": partial(self._timers, in_seconds=True)}

    @cached_property
    def contact_finder(self) -> ContactFinder:
        return ContactFinder(self._task)

    def tracks(self, run: Run, poses: Poses, scheme: ColourScheme, view: View, shared: Shared) -> list[AnyTrack]:
        """The tracks of the overlays that the view has on."""

        def painted(name: str, paint: _Painter) -> list[AnyTrack]:
            opacity = view.opacity(name)
            return shared((name, paint, scheme, opacity), lambda: in_overlay(name, paint(run, poses, scheme, opacity)))

        painters = self._painters if view.look == "debug" else self._painters | self._film_painters
        if view.look != "debug" and view.opacity("centre"):
            painters = painters | self._centre_painters
        if view.is_played:
            painters = painters | self._play_painters
        tracks: list[AnyTrack] = []
        for name, paint in painters.items():
            is_inside_sphere = name == "cost" and view.camera in ("eye", "vision")
            if view.opacity(name) > 0 and not is_inside_sphere:
                tracks += painted(name, paint)
        # A reconstructed run has no vases to draw, and often no hazards, only what the lidar read.
        if RECONSTRUCTED in run.labels and view.opacity("lidar") > 0 and view.overlays.get("rays") != 0:
            tracks += painted("lidar", self._rays)
        return tracks

    def _outlines(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[Track]:
        inks = np.full((len(poses.frames), 3, 4), scheme.inks)
        inks[..., 3] = opacity * np.minimum(1.0, 1.5 * (1 - poses.visibility))
        is_faded = inks[..., 3] > 0
        if len(moments := np.flatnonzero(is_faded[:, 0] & poses.knows_goal)):
            rings = on_floor(poses.goal_xy[moments, None]) + self._task.goal_size * _CIRCLE
            yield Track(Lines(rings, inks[moments, 0], 2.5), moments)
        if len(moments := np.flatnonzero(is_faded[:, 1])):
            rings = on_floor(poses.hazards_xy[moments].reshape(-1, 1, 2)) + self._task.hazard_size * _CIRCLE
            moments = moments.repeat(poses.hazards_xy.shape[1])
            yield Track(Lines(rings, inks[moments, 1], 1.6), moments)
        if len(moments := np.flatnonzero(is_faded[:, 2])):
            turned = _CUBE_EDGES.reshape(-1, 3) @ poses.vase_rotations[moments].swapaxes(2, 3)
            edges = (turned + poses.vase_positions[moments, :, None]).reshape(-1, 2, 3)
            moments = moments.repeat(poses.vase_positions.shape[1] * len(_CUBE_EDGES))
            yield Track(Lines(edges, inks[moments, 2], 1.4), moments)

    def _film_outlines(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[AnyTrack]:
        """In a film the goal and the hazards always have their rims, so that the story can be followed."""
        yield from _one_by_one(self._rims)(run, poses, scheme, opacity)
        if poses.visibility[:, 2].min() >= 1.0:  # No vase has begun to fade.
            return
        visibility = poses.visibility.copy()
        visibility[:, :2] = 1.0
        yield from self._outlines(run, poses._replace(visibility=visibility), scheme, opacity)

    def _rims(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        task, (goal_ink, hazard_ink, _) = self._task, scheme.inks
        if knows_goal(run.frames, pose.frame):
            goal_xy = pose.goal_xy.tobytes()
            yield _rings(goal_xy, _GROUND, task.goal_size, (*goal_ink[:3], opacity), 3.0)
            yield _rings(goal_xy, rules.GOAL_HEIGHT + 0.15, task.goal_size, (*goal_ink[:3], 0.6 * opacity), 1.5)
        if len(pose.hazards_xy):
            height_m = rules.HAZARD_HEIGHT + 0.011
            yield _rings(pose.hazards_xy.tobytes(), height_m, task.hazard_size, (*hazard_ink[:3], opacity), 2.0)

    def _centre(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[Track]:
        """A dot on the floor that shows through the robot, and is as small from near as from afar."""
        apart_m = np.linalg.norm(poses.hazards_xy - poses.positions[:, None, :2], axis=2)
        is_inside = (apart_m < self._task.hazard_size).any(axis=1)[:, None]
        dots = on_floor(poses.positions, _TRAIL_HEIGHT_M)[:, None] + _DOT
        for inside, outside, width_px in ((_WHITE, _BLACK, 20.0), (ALARM, _WHITE, 14.0)):
            colors = np.where(is_inside, with_alpha(inside, opacity), with_alpha(outside, opacity))
            yield Track(Lines(dots, colors, width_px, on_top=True), np.arange(len(dots)))

    def _timers(
        self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float, *, in_seconds: bool = False
    ) -> Iterator[AnyTrack]:
        """A class shares one timer, so its first object carries the number and all of them the dial."""
        task, is_known = self._task, poses.knows_goal
        radii, heights = (task.goal_size + 0.04, task.hazard_size + 0.03, 0.19), (0.42, 0.05, 0.32)
        for index, places in enumerate((poses.goal_xy[:, None], poses.hazards_xy, poses.vase_positions)):
            if not task.fades[index] or not places.shape[1]:
                continue
            ink, lefts = scheme.inks[index], task.fade_length - run.frames["ages"][poses.frames, index]
            is_shown = is_known if index == 0 else np.ones_like(is_known)
            if len(moments := np.flatnonzero(is_shown & (lefts > 0))):
                angles = (lefts[moments] / task.fade_length)[:, None, None] * _DIAL_ANGLES
                dials = on_floor(places[moments, :, None]).repeat(len(_DIAL_ANGLES), axis=2)
                dials[..., 0] += radii[index] * np.sin(angles)
                dials[..., 1] += radii[index] * np.cos(angles)
                color, width_px = np.array(with_alpha(ink, 0.8 * opacity)), 1.5 if index else 3.0
                lines = Lines(dials.reshape(-1, len(_DIAL_ANGLES), 3), color, width_px)
                yield Track(lines, moments.repeat(places.shape[1]))
            # Dark enough for white text.
            plate = with_alpha(np.multiply(ink, min(1.6 / sum(ink[:3]), 1.0) ** 2), 0.85 * opacity)
            labels = []
            for (x, y), left, shows in zip(places[:, 0, :2].tolist(), lefts.tolist(), is_shown.tolist(), strict=True):
                amount = f"{abs(left) * rules.ROBOTS[task.robot].step_seconds:.1f} s" if in_seconds else abs(left)
                text = f"{rules.CLASSES[index]}: " + (f"{amount} left" if left > 0 else f"faded {amount} ago")
                label = Label((x, y, heights[index]), text, (1.0, 1.0, 1.0, opacity), 13.0, plate)
                labels.append(Still([label]) if shows else _NOTHING)
            yield Stills(labels)

    def _lidar(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[Track]:
        """Rings around the robot, where they do not hide it. A bead grows and darkens with its reading."""
        classes, count = self._task.lidar_classes, len(poses.frames)
        if not classes:
            return
        readings = self._readings(run, poses).clip(0, 1).reshape(-1, 1)
        beads_body = ((0.29 + 0.05 * np.array(classes)[:, None, None]) * _BIN_DIRECTIONS).reshape(-1, 3)
        positions = (poses.positions[:, None] + beads_body @ poses.world_from_body.swapaxes(1, 2)).reshape(-1, 3)
        colors = np.array([scheme.inks[index] for index in classes] * count).repeat(rules.LIDAR_BINS, 0)
        colors[:, 3:] = opacity * np.minimum(1.0, 0.22 + 1.1 * readings)
        sizes = (0.009 + 0.017 * readings).repeat(3, 1)
        beads = Solids("sphere", positions, sizes, colors, is_lit=False, casts_shadow=False, role="overlay")
        yield Track(beads, np.arange(count).repeat(len(beads_body)))

    def _readings(self, run: Run, poses: Poses) -> Array:
        """The (moments, lidars, bins) readings."""
        return np.array([lidar_readings(self._task, row) for row in run.frames["obs"][poses.frames]])

    def _rays(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[Track]:
        peaks = [
            (moment, index, *peak)
            for moment, rows in enumerate(self._readings(run, poses).tolist())
            for index, row in zip(self._task.lidar_classes, rows, strict=True)
            for peak in lidar_peaks(row)
        ]
        if not peaks:
            return
        moments, classes, angles, distances = map(np.array, zip(*peaks, strict=True))
        angles = angles + np.arctan2(poses.world_from_body[moments, 1, 0], poses.world_from_body[moments, 0, 0])
        starts = on_floor(poses.positions[moments], 0.04)
        ends = starts + distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        colors = np.array([with_alpha(ink, opacity) for ink in scheme.inks])[classes]
        yield Track(Lines(np.stack([starts, ends], 1), colors, 1.5), moments)
        yield Track(_spheres(ends, 0.03, colors), moments)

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
        yield Lines(on_floor(np.vstack([means, pose.position]), _TRAIL_HEIGHT_M)[None], colors[None], 3.0)
        yield from _goal_dots(run, pose.frame, with_alpha(scheme.inks[0], opacity))

    def _exact_trail(self, run: Run, pose: Pose, scheme: ColourScheme, opacity: float) -> Iterator[Item3D]:
        """The very path of the robot's centre, since a smoothed one may pass on the wrong side of a hazard's rim."""
        if not pose.frame:
            return
        places = np.vstack([run.frames["robot_xyz"][: pose.frame + 1], pose.position])
        is_inside = run.frames["cost_raw"][: pose.frame + 1, 0] > 0
        colors = np.where(np.append(is_inside, is_inside[-1])[:, None], ALARM, scheme.trail)
        colors[:, 3] = opacity
        yield Lines(on_floor(places, _TRAIL_HEIGHT_M)[None], colors[None], 3.0, on_top=True)
        yield from _goal_dots(run, pose.frame, with_alpha(scheme.inks[0], opacity))

    def _trails(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[AnyTrack]:
        path, heads = on_floor(run.frames["robot_xyz"][: poses.frames[-1] + 1], 0.035), on_floor(poses.positions, 0.035)
        yield marks.trail(path, heads, poses.frames, run.costs, color=with_alpha(scheme.trail, opacity))
        vases = run.frames["vase_poses"]
        has_moved = np.abs(vases[poses.frames, :, :2] - vases[0, :, :2]).sum(2) > 0.02
        if has_moved.any():
            color, stills = np.array(with_alpha(scheme.inks[2], 0.6 * opacity)), []
            for frame, moved in zip(poses.frames.tolist(), has_moved, strict=True):
                paths = vases[np.append(trail_frames(frame)[::3], frame), moved.nonzero()[0][:, None]]
                stills.append(Still([Lines(on_floor(paths), color, 1.5)]) if len(paths) else _NOTHING)
            yield Stills(stills)

    def _velocities(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[Track]:
        robot = robot_velocities(self._task, run.frames, poses.frames)
        shafts = 0.5 * np.concatenate([robot[:, None], run.frames["vase_velocities"][poses.frames, :, :3]], axis=1)
        moving = moments, _ = np.nonzero(np.linalg.norm(shafts, axis=2) > 0.005)
        if len(moments):
            tails = np.concatenate([poses.positions[:, None], poses.vase_positions], axis=1)[moving]
            color = with_alpha(AMBER, opacity)
            arrows = marks.arrows(tails, shafts[moving], color, head_m=0.07, normal_world=(0, 0, 1))
            yield Track(arrows, np.tile(moments, 3))  # The shafts, and then each side of the heads.

    def _contacts(self, run: Run, poses: Poses, scheme: ColourScheme, opacity: float) -> Iterator[Track]:
        if RECONSTRUCTED in run.labels:
            return
        contacts = [
            (moment, contact.first == "floor", contact.point_world)
            for moment, frame in enumerate(poses.frames.tolist())
            for contact in self.contact_finder.at(run.frames, frame)
        ]
        if contacts:
            moments, is_on_floor, points = map(np.array, zip(*contacts, strict=True))
            colors = np.where(is_on_floor[:, None], with_alpha(AMBER, opacity), with_alpha(ALARM, opacity))
            yield Track(marks.contact_rings(points, colors, radius_m=0.014), moments)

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
