"""What can be drawn over an attempt."""

import numpy as np

from ...core.columns import Array
from ...core.drawing import Discs, Item2D, Label, Lines, Picture
from ...core.drawing.shapes import arcs, heat_colors, with_alpha
from ...core.drawing.tracks import TRAIL_POINTS, Grids, Track, Trails, spread
from ...core.extras import predictions
from ...core.run import Run
from ...core.view import Overlay, Setting, View
from ..world.actions import Ball, to_pixels
from ..world.attempt import contacts_of, frames_of
from ..world.raster import PALETTE, observe, paint_frames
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
_PALETTE_RGBA = np.column_stack([PALETTE, np.full(len(PALETTE), 255, np.uint8)])
_TRAIL_SHADE, _TRAIL_PX, _FAINTEST_TRAIL = 0.85, 2.5, 0.45
_ARROW_S = 0.25
_NUMBERED_RANKS = 5


def observation(task: Task, run: Run, frame: int) -> Array:
    """The grid at a frame. At frame 0 it is what the agent was shown, so it has none of the action's balls."""
    return observations(task, run, np.array([frame]))[0]


def observations(task: Task, run: Run, shown_frames: Array) -> Array:
    """The grid at each of some rising frames."""
    is_first = (shown_frames == 0) & (not run.edits)
    if is_first.all():
        return observe(task)[None].repeat(len(shown_frames), axis=0)
    # The first grid is put in afterwards, which spares most runs a copy of all the others.
    frames, painted_frames, stretches = frames_of(task, run), shown_frames + is_first, []
    radii = frames["ball_radii"][painted_frames]
    for stretch in np.split(painted_frames, np.flatnonzero((radii[1:] != radii[:-1]).any(axis=1)) + 1):
        balls = [Ball(0.0, 0.0, radius) for radius in frames["ball_radii"][stretch[0]].tolist() if radius > 0]
        stretches.append(paint_frames(task, balls, frames["poses"][stretch, : len(task.moving) + len(balls)]))
    classes = stretches[0] if len(stretches) == 1 else np.concatenate(stretches)
    classes[is_first] = observe(task)
    return classes


def grids(classes: Array, opacity: float = 1.0) -> Grids:
    """The pictures of some grids of classes, in PHYRE's colours."""
    return Grids(classes, _PALETTE_RGBA, BOUNDS, CLASS_NAMES, opacity)


def grid(values: Array) -> Picture:
    """The picture of a grid of classes."""
    return grids(values[None]).picture(0)


def whole_paths(paths: Array, colours: Array, opacity: float) -> Lines:
    """Lines through (frames, bodies, 2) points. A body is NaN until it appears."""
    kept = np.linspace(0, len(paths) - 1, min(max(len(paths), 2), TRAIL_POINTS)).round().astype(int)
    return Lines(_from_first_seen(paths)[kept].transpose(1, 0, 2), _trail_colours(colours, opacity), _TRAIL_PX)


def trails(paths: Array, colours: Array, opacity: float, *, heads: Array, last_frames: Array, counts: Array) -> Trails:
    """Trails along (frames, bodies, 2) points that are faintest where they start. A body is NaN until it appears."""
    return Trails(
        paths_world=_from_first_seen(paths),
        colors=_trail_colours(colours, opacity),
        heads_world=heads,
        last_frames=last_frames,
        counts=counts,
        fading_frames=np.rint(np.maximum(last_frames, 1) / (1 - _FAINTEST_TRAIL)),
        faintest=_FAINTEST_TRAIL,
        width_px=_TRAIL_PX,
        is_alarmed=np.zeros(len(paths), bool),
    )


def _from_first_seen(paths: Array) -> Array:
    """The paths with each body where it first appears, in place of NaN."""
    is_seen = np.isfinite(paths)
    return np.where(is_seen, paths, paths[is_seen[..., 0].argmax(axis=0), np.arange(paths.shape[1])])


def _trail_colours(colours: Array, opacity: float) -> Array:
    return colours * (_TRAIL_SHADE, _TRAIL_SHADE, _TRAIL_SHADE, opacity)


def velocities(centres: Array, velocities_px_s: Array, opacity: float) -> list[Track]:
    """An arrow from each of (moments, bodies, 2) centres, as far as its body would go in a quarter of a second."""
    shafts = velocities_px_s.astype(float) * _ARROW_S
    lengths = np.linalg.norm(shafts, axis=2, keepdims=True)
    shown = moments, _ = np.nonzero(lengths[..., 0] > 0.5)
    tails, tips = centres[shown], centres[shown] + shafts[shown]
    back = shafts[shown] * np.minimum(3.0 / lengths[shown], 0.5)
    across = back[:, ::-1] * (0.55, -0.55)
    colour = np.array(with_alpha((0.62, 0.10, 0.52), opacity))
    return [
        Track(Lines(np.stack([tails, tips], axis=1), colour, 2.5), moments),
        Track(Lines(np.stack([tips - back + across, tips, tips - back - across], axis=1), colour, 2.5), moments),
    ]


def contacts(task: Task, run: Run, shown_frames: Array, opacity: float) -> list[Track]:
    """A dot with a dark rim wherever two bodies touch."""
    rows = contacts_of(task, run)
    frames = np.ascontiguousarray(rows[:, 0])
    moments, indices = spread(frames.searchsorted(shown_frames), frames.searchsorted(shown_frames, "right"))
    tracks = []
    for radius, colour in ((1.9, INK), (1.3, (1.0, 0.84, 0.1))):
        colours = np.full((len(indices), 4), with_alpha(colour, opacity))
        tracks.append(Track(Discs(rows[indices, 3:], np.full(len(indices), radius), colours, role="overlay"), moments))
    return tracks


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
