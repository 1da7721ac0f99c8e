"""What a frame of an attempt looks like."""

import functools
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array, Arrays
from ...core.drawing import Color, Discs, Drawing2D, Item2D, Label, Lines, Polygons, Role
from ...core.drawing.compose import in_overlay
from ...core.drawing.shapes import arcs, split_frame, with_alpha
from ...core.run import Run
from ...core.view import View
from ..world.actions import Ball, Placement
from ..world.attempt import OUTSIDE_RULES, contacts_of, motion_of, pick_ids, placement_of
from ..world.bodies import WALLS, Body, Circle
from ..world.geometry import to_scene
from ..world.nouns import pin_of
from ..world.physics import STEPS_PER_S
from ..world.simulation import TOUCH_STEPS
from ..world.task import RED, WHITE, Task
from . import lit, look, overlays
from .palette import BOUNDS, FLAT, INK, LEGEND, PAPER, PRINT_NAMES, palette

_WAITING: Color = (0.96, 0.65, 0.14, 1.0)
_DONE: Color = (0.10, 0.62, 0.36, 1.0)
_FAULT: Color = (0.80, 0.10, 0.12, 1.0)
_MARK_OFFSET, _MARK_SIZE = 0.6, 0.17  # In the flat look, the dot that shows a ball's spin; in radii.
_GLOW_PX = ((22.0, 0.14), (11.0, 0.28))  # Widths and opacities.
_RING_GAP_PX = 4.0
_SMALL_RING_PX = 11.0


class Painter:
    """Draws one task. It holds the task's shapes as arrays, and no state."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._ids = np.array(pick_ids(task))
        slots = len(self._ids) - len(task.moving)
        self._start = np.array([(b.x, b.y, b.angle) for b in task.bodies] + [(0.0, 0.0, 0.0)] * slots)
        self._colours = np.array(task.colours + (RED,) * slots)
        self._dynamic = np.array([b.dynamic for b in task.bodies] + [True] * slots)
        self._radii = np.array([b.size if b.kind == "ball" else 0.0 for b in task.bodies])
        parts = [
            (index, shape.vertices)
            for index, body in enumerate(task.bodies)
            for shape in body.shapes
            if index >= len(WALLS) and not isinstance(shape, Circle)
        ]
        corners = max((len(vertices) for _, vertices in parts), default=4)
        self._owners = np.array([index for index, _ in parts], int)
        self._vertices = np.array([v + v[-1:] * (corners - len(v)) for _, v in parts]).reshape(-1, corners, 2)
        self._centres_of_mass = np.array([task.bodies[i].centre_of_mass for i in task.moving] + [(0.0, 0.0)] * slots)
        rims = {index: look.rim(task.bodies[index]) for index in {*task.moving, *task.goal}}
        self._rims = np.concatenate(list(rims.values()))
        self._rim_owners = np.repeat(list(rims), [len(rim) for rim in rims.values()])
        self._pivots = np.array([(pin.x, pin.y) for body in task.bodies if (pin := pin_of(body, task.bodies))])

    def draw(self, run: Run, frame: float, view: View) -> Drawing2D:
        """What a frame of a run looks like, without the agent's predictions."""
        task, frames = self.task, motion_of(self.task, run)
        before, after, fraction = split_frame(frame, len(frames["poses"]) - 1)
        if any(edit.frame == after for edit in run.edits):
            fraction = 0.0  # A body that was put elsewhere jumps there.
        poses = frames["poses"][before] * (1 - fraction) + frames["poses"][after] * fraction
        radii, placement = frames["ball_radii"][before], placement_of(task, run)
        is_flat = bool(view.opacity(FLAT))
        is_lit = lit.is_lit(view)
        colours = palette(view.colour_blind, is_flat=is_flat)
        present = np.concatenate([np.ones(len(task.moving), bool), radii > 0])
        centres = self.centres(poses[None])[0]

        items: list[Item2D] = []
        if opacity := view.opacity("trails"):
            # Trails end where all came to rest, so that they no longer change from then on.
            is_elsewhere = (frames["poses"][:before] != frames["poses"][before]).any(axis=(1, 2))
            stop = int(np.flatnonzero(is_elsewhere).max(initial=-1)) + 2
            paths = self.centres(frames["poses"][:stop])
            paths[:, len(task.moving) :][frames["ball_radii"][:stop] == 0] = np.nan
            paths = np.concatenate([paths, centres[None]])[:, present]
            inks = lit.inks(colours, view) if is_lit else colours
            trails = overlays.trails(paths, inks[self._colours[self._ids[present]]], opacity)
            items += in_overlay("trails", [trails])
        if is_lit:
            items += self._lit_bodies.items(poses, radii, view)
        else:
            items += self.bodies(poses, radii, view.colour_blind, is_flat=is_flat)
        if not is_flat:
            radii_px = np.concatenate([self._radii[list(task.moving)], radii])
            items += look.impact_rings(frames, radii_px, before + fraction)
        if opacity := view.opacity("grid"):
            items += in_overlay("grid", [overlays.grid(overlays.observation(task, run, before), opacity)])
        if opacity := view.opacity("ranked_actions"):
            items += in_overlay("ranked_actions", overlays.ranked_actions(task, run, view, opacity))
        if opacity := view.opacity("velocities"):
            arrows = overlays.velocities(centres[present], frames["velocities"][before, present, :2], opacity)
            items += in_overlay("velocities", arrows)
        if opacity := view.opacity("contacts"):
            items += in_overlay("contacts", overlays.contacts(task, run, before, opacity))
        if streak := int(frames["touch_steps"][before]):
            items += self._ring(centres[task.moving.index(task.goal[0])], streak)
        if placement and not placement.valid and not run.edits:
            items += invalid_balls(task, placement, view)
        caption = _caption(task, run, frames, before, placement)
        if is_lit:
            return lit.on_board(items, caption, view)
        legend = LEGEND if view.opacity("grid") else ()
        if view.look == "paper" and not legend:
            classes = {*task.colours[len(WALLS) :], *(task.colours[body] for body in task.goal), RED}
            legend = tuple((with_alpha(colours[each], 1.0), PRINT_NAMES[each]) for each in sorted(classes))
        background = with_alpha(colours[WHITE], 1.0) if is_flat else PAPER
        return Drawing2D(tuple(items), BOUNDS, background, view.backdrop, caption, legend)

    @functools.cached_property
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

    def bodies(
        self,
        poses: Array | None = None,
        ball_radii: Array | None = None,
        colour_blind: bool = False,
        *,
        is_flat: bool = False,
    ) -> list[Item2D]:
        """The bodies alone, at one frame's poses or at the start. Pick ids are body indices."""
        every = self._start.copy()
        radii = np.zeros(len(every))
        radii[: len(self._radii)] = self._radii
        if poses is not None and ball_radii is not None:
            every[self._ids], radii[len(self._radii) :] = poses, ball_radii
        colours = palette(colour_blind, is_flat=is_flat)[self._colours]
        corners = _placed(self._vertices, every[self._owners])
        items: list[Item2D] = [] if is_flat else self._glow(every, radii, colours)
        for dynamic in (False, True):
            role: Role = "body" if dynamic else "scenery"
            parts = np.flatnonzero(self._dynamic[self._owners] == dynamic)
            if len(parts):
                items.append(Polygons(corners[parts], colours[self._owners[parts]], self._owners[parts], role))
            balls = np.flatnonzero((radii > 0) & (self._dynamic == dynamic))
            if len(balls) and dynamic:
                items += loose_balls(every[balls], radii[balls], colours[balls], balls, is_flat=is_flat)
            elif len(balls):
                items.append(Discs(every[balls, :2], radii[balls], colours[balls], balls, role))
        if not is_flat:
            owners = self._rim_owners
            items.append(Lines(_placed(self._rims, every[owners]), look.darker(colours[owners]), look.OUTLINE_PX))
            if len(self._pivots):
                items.append(look.bolts(self._pivots))
        return items

    def _glow(self, poses: Array, radii: Array, colours: Array) -> list[Item2D]:
        """A glow around the two goal bodies, to paint behind everything."""
        items: list[Item2D] = []
        for width_px, opacity in _GLOW_PX:
            for index in self.task.goal:
                # Opaque, so that it is no darker where two segments overlap.
                colour = colours[index] * opacity + np.multiply(PAPER, 1 - opacity)
                if radii[index]:
                    items.append(Lines(arcs(poses[index, :2], radii[index], points=33), colour, width_px))
                else:
                    items.append(
                        Lines(_placed(self._rims[self._rim_owners == index], poses[[index]]), colour, width_px)
                    )
        return items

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
) -> list[Item2D]:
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


def _placed(vertices: Array, poses: Array) -> Array:
    """(n, k, 2) corners, each row at its own pose."""
    turned = (vertices[..., 0] + 1j * vertices[..., 1]) * np.exp(1j * poses[:, 2:])
    return np.stack([turned.real, turned.imag], axis=-1) + poses[:, None, :2]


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
