"""Marks that any robot's overlays are made of: trails, arrows, contact rings and the flash of a cost."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.columns import Array
from ..core.drawing import Color, Item3D, Lines, Solids
from ..core.drawing.shapes import arcs, with_alpha
from ..core.drawing.tracks import Trails

ALARM: Color = (0.92, 0.12, 0.10, 1.0)
AMBER: Color = (0.95, 0.50, 0.0, 1.0)

_OCTAGON = arcs([0.0, 0.0, 0.0], 1.0)[0, ::6]
_TRAIL_FADING_FRAMES = 400


def trail(path_world: Array, heads_world: Array, frames: Array, costs: Array, *, color: Color) -> Trails:
    """A robot's path up to each of some rising frames and on to its head: fainter with age, and red after cost."""
    return Trails(
        paths_world=path_world[:, None],
        colors=np.array([color]),
        heads_world=heads_world[:, None],
        last_frames=frames,
        counts=np.minimum(frames, 1),
        fading_frames=np.full(len(frames), _TRAIL_FADING_FRAMES),
        faintest=0.25,
        width_px=2.2,
        is_alarmed=np.append(0.0, costs[: frames[-1]]) > 0,
        alarm_color=ALARM,
    )


def arrows(
    tails_world: Array, shafts_world: Array, color: ArrayLike, *, head_m: float, normal_world: ArrayLike
) -> Lines:
    """Arrows that show through solids. Their heads lie across `normal_world`, such as the direction of the view."""
    tips = tails_world + shafts_world
    lengths_m = np.linalg.norm(shafts_world, axis=1, keepdims=True)
    back = shafts_world * np.minimum(0.4, head_m / np.maximum(lengths_m, 1e-12))
    aside = 0.5 * np.cross(np.asarray(normal_world, float), back)
    ends = np.concatenate([tails_world, tips - back + aside, tips - back - aside])
    return Lines(np.stack([np.tile(tips, (3, 1)), ends], axis=1), np.array(color), 3.0, on_top=True)


def contact_rings(points_world: Array, colors: ArrayLike, *, radius_m: float) -> Lines:
    """A small level ring around each point, which shows through solids."""
    return Lines(points_world[:, None] + radius_m * _OCTAGON, np.array(colors), 3.5, on_top=True)


def cost_ring(
    costs: Array, frame: int, center_world: Array, *, radius_m: float, steps: int, opacity: float
) -> list[Item3D]:
    """A red disc after a step with cost. It dies away over `steps`, so that fitful costs do not flicker."""
    ages = np.flatnonzero(costs[max(frame - steps, 0) : frame][::-1] > 0)
    if not len(ages):
        return []
    strength = opacity * (1 - ages[0] / steps)
    disc = Solids(
        "cylinder",
        positions_world=center_world[None],
        half_sizes_m=np.array([(radius_m, radius_m, 0.001)]),
        colors=np.array([with_alpha(ALARM, 0.35 * strength)]),
        is_lit=False,
        casts_shadow=False,
        role="overlay",
    )
    return [disc, Lines(arcs(center_world, radius_m), np.array(with_alpha(ALARM, strength)), 3.5)]
