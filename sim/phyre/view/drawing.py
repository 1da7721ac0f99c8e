"""What a frame of an attempt looks like."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...core.columns import Array, Arrays
from ...core.drawing import Color, Discs, Drawing2D, Item2D, Label, Lines, Polygons
from ...core.drawing.compose import in_overlay
from ...core.drawing.shapes import arcs, with_alpha
from ...core.drawing.tracks import AnyTrack, Flipbook, Shared, Still, Stills, Track, Trails, split_frames
from ...core.extras.predictions import OVERLAY as PREDICTIONS
from ...core.run import Run
from ...core.view import View
from ..world.actions import Ball, Placement
from ..world.attempt import OUTSIDE_RULES, contacts_of, motion_of, placement_of
from ..world.bodies import WALLS, Body, Circle
from ..world.geometry import to_scene
from ..world.nouns import pin_of
from ..world.physics import STEPS_PER_S
from ..world.simulation import TOUCH_STEPS
from ..world.task import RED, WHITE, Task
from . import lit, look, overlays, predictions
from .lit import body_columns
from .palette import BOUNDS, FLAT, INK, LEGEND, PAPER, PRINT_NAMES, palette

_WAITING: Color = (0.96, 0.65, 0.14, 1.0)
_DONE: Color = (0.10, 0.62, 0.36, 1.0)
_FAULT: Color = (0.80, 0.10, 0.12, 1.0)
_MARK_OFFSET, _MARK_SIZE = 0.6, 0.17  # In the flat look, the dot that shows a ball's spin; in radii.
_GLOW_PX = ((22.0, 0.14), (11.0, 0.28))  # Widths and opacities.
_RING_GAP_PX = 4.0
_SMALL_RING_PX = 11.0


class _Moments(NamedTuple):
    """What all views of some moments have in common. All but `run` and `frames` have a row for each moment.

    Attributes:
        whole: The whole frame at or before each moment.
        shown: The same, and how far the bodies are on their way to the next.
    """

    run: Run
    frames: Arrays
    whole: Array
    shown: Array
    poses: Array
    ball_radii: Array
    centres: Array


class Painter:
    """Draws one task. It holds the task's shapes as arrays, and no state."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._ids, self._start, self._colours, self._dynamic, self._radii = body_columns(task)
        parts = [
            (index, shape.vertices)
            for index, body in enumerate(task.bodies)
            for shape in body.shapes
            if index >= len(WALLS) and not isinstance(shape, Circle)
        ]
        corners = max((len(vertices) for _, vertices in parts), default=4)
        self._owners = np.array([index for index, _ in parts], int)
        self._vertices = np.array([v + v[-1:] * (corners - len(v)) for _, v in parts]).reshape(-1, corners, 2)
        slots = len(self._ids) - len(task.moving)
        self._centres_of_mass = np.array([task.bodies[i].centre_of_mass for i in task.moving] + [(0.0, 0.0)] * slots)
        rims = {index: look.rim(task.bodies[index]) for index in {*task.moving, *task.goal}}
        self._rims = np.concatenate(list(rims.values()))
        self._rim_owners = np.repeat(list(rims), [len(rim) for rim in rims.values()])
        self._pivots = np.array([(pin.x, pin.y) for body in task.bodies if (pin := pin_of(body, task.bodies))])

    def draw_frames(self, run: Run, shown_frames: Array, views: Sequence[View]) -> list[Flipbook[Drawing2D]]:
        """What some frames of a run look like in each view."""
        frames, placement = motion_of(self.task, run), placement_of(self.task, run)
        before, after, fractions = split_frames(shown_frames, len(frames["poses"]) - 1)
        for edit in run.edits:
            fractions[after == edit.frame] = 0  # A body that was put elsewhere jumps there.
        shares = fractions[:, None, None].astype(np.float32)
        poses = frames["poses"][before] * (1 - shares) + frames["poses"][after] * shares
        radii = frames["ball_radii"][before]
        moments = _Moments(run, frames, before, before + fractions, poses, radii, self.centres(poses))
        captions = [_caption(self.task, run, frames, frame, placement) for frame in before.tolist()]
        shared, books = Shared(), []
        for view in views:
            tracks = self._tracks(moments, view, shared)
            if placement and not placement.valid and not run.edits:
                tracks += invalid_balls(self.task, placement, view)
            if (opacity := view.opacity(PREDICTIONS.name)) and predictions.has_predictions(run):
                tracks += self._predictions(moments, opacity, shared)
            books.append(Flipbook(self._blank(view), tracks, captions))
        return books

    def _blank(self, view: View) -> Drawing2D:
        """A view's drawing with nothing in it."""
        if lit.is_lit(view):
            return lit.on_board((), "", view)
        is_flat = bool(view.opacity(FLAT))
        colours = palette(view.colour_blind, is_flat=is_flat)
        legend = LEGEND if view.opacity("grid") else ()
        if view.look == "paper" and not legend:
            task = self.task
            classes = {*task.colours[len(WALLS) :], *(task.colours[body] for body in task.goal), RED}
            legend = tuple((with_alpha(colours[each], 1.0), PRINT_NAMES[each]) for each in sorted(classes))
        background = with_alpha(colours[WHITE], 1.0) if is_flat else PAPER
        return Drawing2D((), BOUNDS, background, view.backdrop, legend=legend)

    def _tracks(self, moments: _Moments, view: View, shared: Shared) -> list[AnyTrack]:
        """The bodies and the overlays of a view, in the order of painting."""
        task, (run, frames, whole, shown, poses, radii, centres) = self.task, moments
        is_flat = bool(view.opacity(FLAT))
        is_lit = lit.is_lit(view)
        colouring = view.colour_blind, is_flat, is_lit, is_lit and view.is_dark
        colours = palette(view.colour_blind, is_flat=is_flat)
        inks = lit.inks(colours, view) if is_lit else colours

        def overlay(name: str, paint: Callable[[float], Iterable[AnyTrack]], *depends_on: Hashable) -> list[AnyTrack]:
            opacity = view.opacity(name)
            return shared((name, opacity, *depends_on), lambda: in_overlay(name, paint(opacity))) if opacity else []

        def bodies() -> list[AnyTrack]:
            if not is_lit:
                return self._body_tracks(poses, radii, colours, is_flat=is_flat)
            return [Stills([Still(self._lit_bodies.items(*state, view)) for state in zip(poses, radii, strict=True)])]

        def rings() -> Track:
            radii_px = np.hstack([np.tile(self._radii[list(task.moving)], (len(radii), 1)), radii])
            return look.impact_rings(frames, radii_px, shown)

        return [
            *overlay("trails", lambda opacity: [self._trails(moments, inks, opacity)], colouring),
            *shared(colouring, bodies),
            *([] if is_flat else [shared("rings", rings)]),
            *overlay("grid", lambda opacity: [overlays.grids(overlays.observations(task, run, whole), opacity)]),
            *overlay("ranked_actions", partial(overlays.ranked_actions, task, run, view), *view.settings.items()),
            *overlay("velocities", partial(overlays.velocities, centres, frames["velocities"][whole, :, :2])),
            *overlay("contacts", partial(overlays.contacts, task, run, whole)),
            shared("touch", lambda: self._touch_rings(moments)),
        ]

    def _predictions(self, moments: _Moments, opacity: float, shared: Shared) -> list[Stills]:
        def draw() -> list[Stills]:
            stills = [predictions.still(self.task, moments.run, frame, opacity) for frame in moments.shown.tolist()]
            return [Stills(stills, PREDICTIONS.name)]

        return shared((PREDICTIONS.name, opacity), draw)

    def _trails(self, moments: _Moments, colours: Array, opacity: float) -> Trails:
        """The trails of all that moves. They end where all came to rest, so that they no longer change from then on."""
        stop, moving = moments.whole[-1] + 1, len(self.task.moving)
        poses = moments.frames["poses"][:stop]
        has_moved = np.append(False, (poses[1:] != poses[:-1]).any(axis=(1, 2)))
        paths = self.centres(poses)
        paths[:, moving:][moments.frames["ball_radii"][:stop] == 0] = np.nan
        return overlays.trails(
            paths,
            colours[self._colours[self._ids]],
            opacity,
            heads=moments.centres,
            last_frames=np.maximum.accumulate(np.arange(stop) * has_moved)[moments.whole],
            counts=moving + (moments.ball_radii > 0).sum(axis=1),
        )

    def _touch_rings(self, moments: _Moments) -> Stills:
        """The ring that counts the time of touch, at each moment that has one."""
        centres = moments.centres[:, self.task.moving.index(self.task.goal[0])]
        streaks, stills = moments.frames["touch_steps"][moments.whole], [Still()] * len(centres)
        for at in np.flatnonzero(streaks).tolist():
            stills[at] = Still(self._ring(centres[at], int(streaks[at])))
        return Stills(stills)

    @cached_property
    def _lit_bodies(self) -> lit.LitBodies:
        return lit.LitBodies(self.task)

    def still_frames(self, run: Run) -> Array:
        """For each frame, whether `draw` gives just what it gives for the frame before."""
        frames = motion_of(self.task, run)
        count = len(frames["poses"])
        has_changed = np.zeros(count, bool)
        has_changed[:2] = True  # The first grid has no balls, and the second is the first that the engine placed.
        for name in ("poses", "velocities", "ball_radii", "touch_steps"):
            rows = frames[name].reshape(count, -1)
            has_changed[1:] |= (rows[1:] != rows[:-1]).any(axis=1)
        # The ring of an impact goes on spreading after its ball has stopped.
        is_still = np.convolve(has_changed, np.ones(look.RING_FRAMES + 2))[:count] == 0
        is_still[-1] = False  # Its caption gives the verdict.
        contacts = contacts_of(self.task, run)
        points = np.split(contacts[:, 3:], np.searchsorted(contacts[:, 0], np.arange(1, count + 1)))
        for frame in np.flatnonzero(is_still).tolist():
            is_still[frame] = points[frame].tobytes() == points[frame - 1].tobytes()
        return is_still

    def centres(self, poses: Array) -> Array:
        """The centres of mass, (frames, bodies, 2), for (frames, bodies, 3) poses."""
        centres = poses[..., :2].astype(float)
        for row in np.flatnonzero(self._centres_of_mass[: poses.shape[1]].any(axis=1)):
            centres[:, row] = to_scene(poses[:, row], self._centres_of_mass[row, None])[:, 0]
        return centres

    def bodies(self, colour_blind: bool = False) -> list[Item2D]:
        """The bodies alone, at the start. Pick ids are body indices."""
        no_balls = np.zeros((1, len(self._start) - len(self._radii)))
        tracks = self._body_tracks(self._start[None, self._ids], no_balls, palette(colour_blind), is_flat=False)
        return list(Flipbook(Drawing2D((), BOUNDS), tracks, [""]).only_drawing().items)

    def _body_tracks(self, poses: Array, ball_radii: Array, class_colours: Array, *, is_flat: bool) -> list[AnyTrack]:
        """The bodies at each moment's poses."""
        every = self._start[None].repeat(len(poses), axis=0)
        radii = np.empty(every.shape[:2])
        every[:, self._ids], radii[:, : len(self._radii)], radii[:, len(self._radii) :] = poses, self._radii, ball_radii
        colours = class_colours[self._colours]
        tracks: list[AnyTrack] = [] if is_flat else self._glow(every, colours)
        is_moving = self._dynamic[self._owners]
        if not is_moving.all():
            corners, owners, _ = _placed(self._vertices[~is_moving], self._owners[~is_moving], every[:1])
            tracks.append(Polygons(corners, colours[owners], owners, "scenery"))
        if len(balls := np.flatnonzero((radii[0] > 0) & ~self._dynamic)):
            tracks.append(Discs(self._start[balls, :2], self._radii[balls], colours[balls], balls, "scenery"))
        if is_moving.any():
            corners, owners, moments = _placed(self._vertices[is_moving], self._owners[is_moving], every)
            tracks.append(Track(Polygons(corners, colours[owners], owners), moments))
        shown = moments, balls = np.nonzero((radii > 0) & self._dynamic)
        batches = loose_balls(every[shown], radii[shown], colours[balls], balls, is_flat=is_flat)
        tracks += [Track(batch, moments) for batch in batches]
        if not is_flat:
            segments, owners, moments = _placed(self._rims, self._rim_owners, every)
            tracks.append(Track(Lines(segments, look.darker(colours)[owners], look.OUTLINE_PX), moments))
            if len(self._pivots):
                tracks.append(look.bolts(self._pivots))
        return tracks

    def _glow(self, poses: Array, colours: Array) -> list[AnyTrack]:
        """A glow around the two goal bodies, to paint behind everything."""
        outlines = []
        for index in self.task.goal:
            own_poses = poses if self._dynamic[index] else poses[:1]
            if self._radii[index]:
                points, moments = arcs(own_poses[:, index, :2], self._radii[index], points=33), np.arange(len(poses))
            else:
                is_own = self._rim_owners == index
                points, _, moments = _placed(self._rims[is_own], self._rim_owners[is_own], own_poses)
            outlines.append((index, points, moments))
        tracks: list[AnyTrack] = []
        for width_px, opacity in _GLOW_PX:
            for index, points, moments in outlines:
                # Opaque, so that it is no darker where two segments overlap.
                lines = Lines(points, colours[index] * opacity + np.multiply(PAPER, 1 - opacity), width_px)
                tracks.append(Track(lines, moments) if self._dynamic[index] else lines)
        return tracks

    def _ring(self, centre: Array, streak: int) -> list[Item2D]:
        """A ring around the first goal body that closes as the three seconds of touch pass, with their count."""
        green = self.task.bodies[self.task.goal[0]]
        radius = green.size + _RING_GAP_PX if green.kind == "ball" else _SMALL_RING_PX
        solved = streak >= TOUCH_STEPS
        if green.kind == "ball":
            track, track_px, done = with_alpha(INK, 0.15), 6.0, _DONE
        else:  # The ring lies on the body, where green would not show.
            track, track_px, done = INK, 10.0, PAPER
        colour = done if solved else _WAITING
        x, y = centre
        label_at = (min(max(x, 16.0), 240.0), y + radius + 8 if y + radius < 240 else y - radius - 8)
        return [
            Lines(arcs(centre, radius), np.array(track), track_px),
            Lines(arcs(centre, radius, streak / TOUCH_STEPS), np.array(colour), 6.0),
            Label(
                label_at, "Solved" if solved else touch_time(streak) + " s", backdrop=_DONE if colour == _DONE else INK
            ),
        ]


def loose_balls(
    poses: Array, radii: Array, colours: Array, pick_ids: Array | None = None, *, is_flat: bool = False
) -> Sequence[Discs | Polygons | Lines]:
    """Balls at (n, 3) poses, each with a mark that shows its spin."""
    centres = poses[:, :2]
    if is_flat:
        marks = centres + _MARK_OFFSET * radii[:, None] * np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
        return [
            Discs(centres, radii, colours, pick_ids),
            Discs(marks, _MARK_SIZE * radii, colours * 0.4 + 0.6, pick_ids),
        ]
    return [
        Discs(centres, radii, colours, pick_ids),
        look.spin_marks(poses, radii, colours, pick_ids),
        Lines(arcs(centres, radii), look.darker(colours), look.OUTLINE_PX),
    ]


def touch_time(steps: int) -> str:
    """The time of so many steps as text, in seconds, rounded down so that only a full three seconds read 3.0."""
    if steps * 10 < STEPS_PER_S:
        return f"{steps / STEPS_PER_S:.2f}"
    return f"{steps * 10 // STEPS_PER_S / 10:.1f}"


def _placed(vertices: Array, owners: Array, poses: Array) -> tuple[Array, Array, Array]:
    """(n, k, 2) corners at their owners' (moments, bodies, 3) poses, with each row's owner and moment."""
    own = poses[:, owners]
    turned = (vertices[..., 0] + 1j * vertices[..., 1]) * np.exp(1j * own[..., 2:])
    points = np.ascontiguousarray(turned)[..., None].view(float) + own[:, :, None, :2]
    moments = np.arange(len(poses)).repeat(len(owners))
    return points.reshape(-1, *vertices.shape[1:]), owners[None].repeat(len(poses), axis=0).ravel(), moments


def outline(body: Body, colour: Color, width_px: float = 2.5) -> list[Item2D]:
    """Lines around a body at its own pose."""
    rings = [
        arcs((body.x, body.y), s.radius) if isinstance(s, Circle) else [body.to_scene(s.vertices + s.vertices[:1])]
        for s in body.shapes
    ]
    return [Lines(np.array(ring), np.array(colour), width_px) for ring in rings]


def ghost_balls(balls: Sequence[Ball], fill: Color, edge: Color) -> list[Item2D]:
    """Translucent balls with an outline, which are not in the world."""
    if not balls:
        return []
    rows = np.array(balls, float)
    radii = np.clip(rows[:, 2], 1.0, 256.0)
    return [
        Discs(rows[:, :2], radii, np.tile(fill, (len(rows), 1)), role="overlay"),
        Lines(arcs(rows[:, :2], radii), np.array(edge), 2.5),
    ]


def invalid_balls(task: Task, placement: Placement, view: View) -> list[Item2D]:
    """The balls of an invalid action, what they overlap, and the reason."""
    items = ghost_balls(placement.balls, with_alpha(palette(view.colour_blind)[RED], 0.3), _FAULT)
    if placement.blocker is not None:
        items += outline(task.bodies[placement.blocker], _FAULT)
    _, y, radius = placement.balls[0] if placement.balls else (0.0, 128.0, 0.0)
    label_y = min(max(y + radius + 12 if y < 128 else y - radius - 12, 12.0), 244.0)
    return [*items, Label((128.0, label_y), placement.text, size_px=17.0, backdrop=_FAULT)]


def _caption(task: Task, run: Run, frames: Arrays, frame: int, placement: Placement | None) -> str:
    """The line under the picture: the goal, the time of touch, or the verdict."""
    streak, last = int(frames["touch_steps"][frame]), len(frames["touch_steps"]) - 1
    if placement and not placement.valid and not run.edits:
        return f"Invalid: {placement.text}"
    if streak >= TOUCH_STEPS:
        text = f"Solved at {frame / STEPS_PER_S:.1f} s."
    elif 0 < frame == last and run.is_finished:
        text = "Not solved."
    elif streak:
        text = f"Touching for {touch_time(streak)} of 3 s."
    else:
        text = task.description
    return f"{text} This run is {OUTSIDE_RULES}." if run.edits else text
