"""What can be drawn over an attempt."""

import numpy as np

from ...core.columns import Array
from ...core.drawing import Discs, Item2D, Label, Lines, Picture
from ...core.drawing.shapes import arcs, heat_colors, with_alpha
from ...core.extras import predictions
from ...core.run import Run
from ...core.view import Overlay, Setting, View
from ..world.actions import Ball, to_pixels
from ..world.attempt import contacts_of, frames_of
from ..world.raster import PALETTE, observe
from ..world.task import Task
from .palette import BOUNDS, CLASS_NAMES, FLAT, INK

_RANKED_COUNT = Setting("ranked_count", "Actions shown", 1, 200, 20)
OVERLAYS = (
    Overlay("grid", "Observation grid", "The 256 x 256 grid of seven colours that an agent sees.", only_adds=True),
    Overlay(FLAT, "Flat colours", "PHYRE's own seven colours, with no outlines or rings."),
    Overlay("trails", "Trails", "Where each moving body has been.", opacity=0.8, tells_story=True, only_adds=True),
    Overlay("velocities", "Velocities", "Arrows as long as a quarter of a second's travel.", only_adds=True),
    Overlay("contacts", "Contacts", "The points where bodies touch.", only_adds=True),
    Overlay(
        "ranked_actions",
        "Ranked actions",
        "The balls that the agent ranked highest, from yellow for the best to violet.",
        settings=(_RANKED_COUNT,),
        only_adds=True,
    ),
    predictions.OVERLAY,
)
# Each colour as one number, which is ten times as quick to look up as four bytes.
_PACKED_RGBA = np.column_stack([PALETTE, np.full(len(PALETTE), 255, np.uint8)]).view(np.uint32).ravel()
_TRAIL_POINTS = 250
_ARROW_S = 0.25
_NUMBERED_RANKS = 5


def observation(task: Task, run: Run, frame: int) -> Array:
    """The grid at a frame. At frame 0 it is what the agent was shown, so it has none of the action's balls."""
    if frame == 0 and not run.edits:
        return observe(task)
    frames = frames_of(task, run)
    radii = frames["ball_radii"][frame]
    balls = [Ball(0.0, 0.0, radius) for radius in radii[radii > 0].tolist()]
    return observe(task, balls, frames["poses"][frame, : len(task.moving) + len(balls)])


def grid(values: Array, opacity: float = 1.0) -> Picture:
    """The picture of a grid of classes, in PHYRE's colours."""
    rgba = _PACKED_RGBA.take(values).view(np.uint8).reshape(*values.shape, 4)
    return Picture(rgba, BOUNDS, opacity=opacity, values=values, value_names=CLASS_NAMES)


def trails(paths: Array, colours: Array, opacity: float, *, fades: bool = True) -> Lines:
    """Lines through (frames, bodies, 2) points. A body is NaN until it appears."""
    first_seen = paths[np.isfinite(paths[..., 0]).argmax(axis=0), np.arange(paths.shape[1])]
    kept = np.linspace(0, len(paths) - 1, min(max(len(paths), 2), _TRAIL_POINTS)).round().astype(int)
    points = np.where(np.isfinite(paths[kept]), paths[kept], first_seen).transpose(1, 0, 2)
    shades = np.repeat(colours[:, None] * (0.85, 0.85, 0.85, opacity), len(kept), axis=1)
    if fades:
        shades[..., 3] *= np.linspace(0.45, 1.0, len(kept))
    return Lines(points, shades, 2.5)


def velocities(centres: Array, velocities_px_s: Array, opacity: float) -> list[Item2D]:
    """An arrow from each centre, as far as its body would go in a quarter of a second."""
    shafts = velocities_px_s.astype(float) * _ARROW_S
    lengths = np.linalg.norm(shafts, axis=1, keepdims=True)
    shown = lengths[:, 0] > 0.5
    if not shown.any():
        return []
    tails, tips = centres[shown], centres[shown] + shafts[shown]
    back = shafts[shown] * np.minimum(3.0 / lengths[shown], 0.5)
    across = back[:, ::-1] * (0.55, -0.55)
    colour = np.array(with_alpha((0.62, 0.10, 0.52), opacity))
    return [
        Lines(np.stack([tails, tips], axis=1), colour, 2.5),
        Lines(np.stack([tips - back + across, tips, tips - back - across], axis=1), colour, 2.5),
    ]


def contacts(task: Task, run: Run, frame: int, opacity: float) -> list[Item2D]:
    """A dot with a dark rim wherever two bodies touch at a frame."""
    rows = contacts_of(task, run)
    points = rows[rows[:, 0] == frame, 3:]
    return [
        Discs(
            points,
            np.full(len(points), radius),
            np.tile(with_alpha(colour, opacity), (len(points), 1)),
            role="overlay",
        )
        for radius, colour in ((1.9, INK), (1.3, (1.0, 0.84, 0.1)))
        if len(points)
    ]


def ranked_actions(task: Task, run: Run, view: View, opacity: float) -> list[Item2D]:
    """The balls of the best of the extra `ranked_actions`, by `ranked_scores`, or by their order if it has none."""
    extras = run.extras.get(0, {})
    actions = np.asarray(extras.get("ranked_actions", ()))
    if actions.ndim != 2 or actions.shape[1] != 3 * task.balls or actions.dtype.kind not in "fiu":
        return []
    scores = np.asarray(extras.get("ranked_scores", ()))
    if scores.shape != (len(actions),) or scores.dtype.kind not in "fiub":
        scores = -np.arange(len(actions))
    usable = np.flatnonzero(((actions >= 0) & (actions <= 1)).all(axis=1) & np.isfinite(scores))
    count = view.settings.get(_RANKED_COUNT.name, _RANKED_COUNT.default)
    best = usable[np.argsort(-scores[usable].astype(float), kind="stable")[:count]]
    if not len(best):
        return []
    pixels, shown = to_pixels(actions[best].astype(float)), scores[best].astype(float)
    levels = (shown - shown[-1]) / (shown[0] - shown[-1]) if shown[0] > shown[-1] else np.ones(len(best))
    # The best are painted last. All are darkened, since pale yellow is lost on white.
    balls, colours = pixels[::-1].reshape(-1, 3), np.repeat(heat_colors(levels[::-1], opacity), task.balls, axis=0)
    colours[:, :3] *= 0.9
    return [
        Discs(balls[:, :2], balls[:, 2], colours * (1, 1, 1, 0.03), role="overlay"),
        Lines(arcs(balls[:, :2], balls[:, 2]), colours, 2.0),
        *(
            Label((x, y), str(rank + 1), (1.0, 1.0, 1.0, opacity), 12.0, with_alpha(INK, 0.8 * opacity))
            for rank in reversed(range(min(_NUMBERED_RANKS, len(best))))
            for x, y, _ in pixels[rank].tolist()
        ),
    ]
