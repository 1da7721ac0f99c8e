"""What a policy would do if the robot were set down elsewhere on the floor."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing, Item3D, Lines, Solids
from ...core.drawing.compose import with_items
from ...core.drawing.shapes import with_alpha
from ...core.extras.questioning import NO_VALUE, HeldPolicy, PolicyMap, value_colors, value_in
from ...core.progress import Progress, Work
from ...core.scene import Scene
from ..world import rules
from ..world.physics import FadingWorld
from ..world.task import FadingTask
from .overlays import on_floor

_PLACES_ACROSS = 13
_PLACES_ACROSS_WITH_IMAGE = 7  # Each of its observations has to be rendered.
_VASE_CLEARANCE_M = 0.25
_LONGEST_S = 1.0
_LONGEST_TILES = 0.7
_PATH_POINTS = 7
_PATH_HEIGHT_M = 0.035
# Dusk to sand, on which the green goal and the blue hazards still stand out.
_VALUE_SCALE = np.array([(0.40, 0.33, 0.38), (0.84, 0.58, 0.46), (1.0, 0.96, 0.76)])
_INK: Color = (0.07, 0.08, 0.12, 1.0)
_HALO: Color = (1.0, 1.0, 1.0, 1.0)
_NOTE = "The robot is set down at rest on each tile, facing as it does now. An arrow follows it for up to a second."


class _Start(NamedTuple):
    """What the policy did from one place."""

    place_world: tuple[float, float, float]
    action: Array
    value: float
    path_xy: Array


def mapping(scene: Scene, world: FadingWorld, policy: HeldPolicy) -> Work[PolicyMap]:
    """Sets the robot down on each free tile of the arena, in the scene's live state, and lets the policy drive off."""
    task, state, names = world.task, world.checkpoint(), scene.describe().action_names
    across, tile_m = _tiles_of(task)
    ticks_m = (np.arange(across) - (across - 1) / 2) * tile_m
    vases_xy = world.vase_qpos[:, :2].copy()
    rows: list[_Start] = []
    for count, (y, x) in enumerate(itertools.product(ticks_m[::-1], ticks_m), 1):
        if (np.hypot(*(vases_xy - (x, y)).T) > _VASE_CLEARANCE_M).all():
            world.restore(state)
            world.move("robot", 0, (x, y))
            policy.rewind()
            action, extras = policy.choose(scene.observe())
            path_xy = _drive_off(scene, world, policy, action, reach_m=_LONGEST_TILES * tile_m)
            rows.append(_Start((x, y, 0.0), action, value_in(extras), path_xy))
        so_far = _map_of(rows, names) if rows and count % across == 0 else None
        yield Progress(count, across**2, partial=so_far)
    return _map_of(rows, names)


def with_map(drawing: Drawing, task: FadingTask, found: PolicyMap, opacity: float) -> Drawing:
    """Adds a tile in the colour of each place's value, and an arrow along the robot's way from there."""
    assert found.paths_world is not None
    tile_m, has_value = _tiles_of(task)[1], np.isfinite(found.values)
    items: list[Item3D] = []
    legend = drawing.legend
    if has_value.any():
        colors, scale = value_colors(found.values[has_value], "Value", _VALUE_SCALE)
        colors[:, 3] = opacity
        centers = on_floor(found.places_world[has_value], 0.002)
        sizes = np.tile((0.485 * tile_m, 0.485 * tile_m, 0.001), (len(centers), 1))
        items.append(Solids("box", centers, sizes, colors, is_lit=False, casts_shadow=False, role="overlay"))
        legend += scale
    strokes = [found.paths_world, _arrow_heads(found.paths_world, 0.2 * tile_m)]
    for color, width_px in ((with_alpha(_HALO, 0.55 * opacity), 4.0), (with_alpha(_INK, opacity), 1.8)):
        items += [Lines(points, np.array(color), width_px, on_top=True) for points in strokes]
    return replace(with_items(drawing, items), legend=(*legend, (_INK, "Where it would drive")))


def _tiles_of(task: FadingTask) -> tuple[int, float]:
    """How many tiles lie across the arena, and the side of one in metres."""
    across = _PLACES_ACROSS_WITH_IMAGE if task.has_image else _PLACES_ACROSS
    return across, 2 * task.arena_half_width / across


def _drive_off(scene: Scene, world: FadingWorld, policy: HeldPolicy, action: Array, *, reach_m: float) -> Array:
    """Plays on from a first action until the robot has gone `reach_m`. Returns evenly timed points of its way."""
    path_xy = [world.position[:2]]
    for _ in range(round(_LONGEST_S / rules.ROBOTS[world.task.robot].step_seconds)):
        has_fallen = world.step(action).terminated
        path_xy.append(world.position[:2])
        if has_fallen or math.dist(path_xy[0], path_xy[-1]) >= reach_m:
            break
        action = policy.choose(scene.observe())[0]
    return np.array(path_xy)[np.linspace(0, len(path_xy) - 1, _PATH_POINTS).round().astype(int)]


def _map_of(rows: list[_Start], action_names: tuple[str, ...]) -> PolicyMap:
    """The map of the places that have been tried."""
    places, actions, values, paths = map(np.array, zip(*rows, strict=True))
    texts = []
    for (x, y, _), action, value in zip(places, actions, values, strict=True):
        numbers = [f"value {value:.4g}"] if np.isfinite(value) else []
        numbers += [f"{name} {number:.2f}" for name, number in zip(action_names, action, strict=True)]
        texts.append(f"Set down at ({x:.2f}, {y:.2f}): {', '.join(numbers)}")
    return PolicyMap(
        places_world=places,
        actions=actions,
        values=values,
        paths_world=on_floor(paths, _PATH_HEIGHT_M),
        texts=tuple(texts),
        note=_NOTE if np.isfinite(values).any() else f"{_NOTE} {NO_VALUE}",
    )


def _arrow_heads(paths_world: Array, size_m: float) -> Array:
    """Three points for the head of each path. A robot that stays where it is gets a speck."""
    tips, last_legs = paths_world[:, -1], paths_world[:, -1] - paths_world[:, -2]
    sizes_m = np.linalg.norm(tips - paths_world[:, 0], axis=1, keepdims=True).clip(0.15 * size_m, size_m)
    headings = np.arctan2(last_legs[:, 1], last_legs[:, 0])
    barb_angles = headings + np.array([[-0.5], [0.5]])
    left, right = tips - sizes_m * on_floor(np.stack([np.cos(barb_angles), np.sin(barb_angles)], axis=-1), 0.0)
    return np.stack([left, tips, right], axis=1)
