"""A picture of the lidar readings, for an agent that observes no image."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing2D, Item2D, Lines, Polygons
from ...core.drawing.shapes import arcs, with_alpha
from ...core.extras.questioning import tint_colors
from ...core.view import View
from ..world import rules
from ..world.sensors import lidar_readings
from ..world.task import FadingTask
from .looks import scheme_of

_HUB = 0.16  # The radius at which a reading is 0. At 1 it reaches the outer ring.
_RING_PITCH = 0.17
_ROBOT = np.array([[(0.0, 0.12), (-0.08, -0.09), (0.08, -0.09)]])
_DARK: Color = (0.09, 0.105, 0.15, 1.0)
_LIGHT: Color = (0.975, 0.98, 0.99, 1.0)


def draw_lidar(task: FadingTask, observation: Array, view: View) -> Drawing2D:
    """The robot faces up. Each bin has a bar for each kind of object, which is longer the nearer that is."""
    scheme = scheme_of(View(backdrop=view.backdrop, colour_blind=view.colour_blind, look="studio"))
    rings = arcs(np.zeros((3, 2)), np.linspace(_HUB, 1.0, 3), points=97)
    items: list[Item2D] = [Lines(rings, np.array(with_alpha(scheme.trail, 0.25)), 4.0, role="scenery")]
    classes, bin_rad = task.lidar_classes, math.tau / rules.LIDAR_BINS
    starts = _bin_starts_rad(task)
    for slot, (index, readings) in enumerate(zip(classes, lidar_readings(task, observation), strict=True)):
        is_lit = readings > 0
        angles = starts[is_lit, None] + bin_rad * (0.08 + 0.84 * (slot + np.array((0, 0, 1, 1))) / len(classes))
        radii = _HUB + (1 - _HUB) * np.outer(readings[is_lit].clip(0, 1), (0, 1, 1, 0))
        bars = radii[..., None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        items.append(Polygons(bars, np.tile(scheme.inks[index], (len(bars), 1)), role="overlay"))
    items.append(Polygons(_ROBOT, np.array([scheme.trail]), role="scenery"))
    ground, legend = _DARK if view.is_dark else _LIGHT, tuple((scheme.inks[i], rules.CLASSES[i]) for i in classes)
    caption = "Lidar, with the robot facing up. A longer bar is a nearer object."
    return Drawing2D(tuple(items), (-1.08, -1.08, 1.08, 1.08), ground, ground, caption, legend)


def draw_tinted_lidar(task: FadingTask, observation: Array, view: View, levels: Mapping[str, Array]) -> Drawing2D:
    """The lidar's picture inside a ring of tinted bins for each kind of object, edged in that kind's colour."""
    drawing = draw_lidar(task, observation, view)
    items = list(drawing.items)
    angles = _bin_starts_rad(task)[:, None] + math.tau / rules.LIDAR_BINS * np.array((0.03, 0.03, 0.97, 0.97))
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    for slot, (ink, name) in enumerate(drawing.legend):
        inner = 1.08 + slot * _RING_PITCH
        cells = (inner + _RING_PITCH * np.array((0, 0.78, 0.78, 0)))[:, None] * directions
        items.append(Polygons(cells, np.tile((0.5, 0.5, 0.55, 0.16), (len(cells), 1)), role="overlay"))
        items.append(Polygons(cells, tint_colors(levels[f"{name}_lidar"]), role="overlay"))
        items.append(Lines(cells[:, [0, 3]], np.array(ink), 5.0))
    reach = 1.1 + len(drawing.legend) * _RING_PITCH
    caption = "Lidar, with the robot facing up. Around it, a ring of tints for each kind of object."
    return replace(drawing, items=tuple(items), bounds_world=(-reach, -reach, reach, reach), caption=caption)


def _bin_starts_rad(task: FadingTask) -> Array:
    """The angle in the picture at which each bin starts."""
    return (
        np.linspace(0, math.tau, rules.LIDAR_BINS, endpoint=False) - rules.ROBOTS[task.robot].forward_yaw + math.pi / 2
    )
