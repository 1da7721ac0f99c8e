"""A failed attempt in a viewer's words: what missed what, and how the ball should have been placed."""

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import THE_FIX, Beat, Callout, Evidence, SideBySide, Telling, brief
from ..world.attempt import body_track, motion_of, placement_of, script_of
from ..world.bodies import WALLS, Body, Circle
from ..world.geometry import gaps, to_scene
from ..world.task import Task
from .events import failure_frame, first_hits, goal_gaps, touches
from .findings import start_pixels
from .misses import miss_of

_NEAR_MISS_PX = 8.0
_NOTICEABLE_PX = 5.0
_LEAST_REACH_PX = 11.0  # A close-up shows at least this much on each side of a gap.
_SLIGHT_PX, _FAR_PX = 12, 60
_PLAIN_PX = 20  # A change of a ball by this much can be seen without a close-up.
_LEAD_FRAMES, _AFTER_HIT_FRAMES = 60, 15
_NAMED_SHARE = 0.2  # Of a move along one axis. A smaller one along the other is not worth a word.
_OUTLINE_POINTS = 256  # For each circle and each edge.
_GAP_POINTS = 257  # Along a gap, so that none is much more than a pixel from the next.
_BLOCKING_SHARE = 0.25  # Of a narrow gap. A body that fills less only brushes it.
_WAYS = (("left", "right"), ("down", "up"))  # For a ball's x and y, made less and made more.


def tell(task: Task, run: Run, evidence: Evidence) -> Telling:
    """Tells a failed attempt. A fault of the ball is shown with the very change that proved it.

    Causes in the puzzle itself are left out, since the fix changes only the ball.
    """
    fault = next((each for each in evidence.causes if each.is_about_policy and each.run.outcome == "solved"), None)
    better = fault.run if fault else next(iter(evidence.remedies), None)
    goal, failure = _goal(task, run), _failure(task, run, better)
    key_ids = (*task.goal, *_balls(task, run))
    if better is None:
        return Telling(failure, goal, key_ids=key_ids)
    moved = _moved_balls(task, run, better)
    change = moved or _push(task, better)
    last = better.last_frame
    end = min(max(last, failure.frame), run.last_frame)
    mover = min(task.goal, key=lambda body: np.ptp(_outline(task, better, body, last), axis=0).max())
    results = (Callout("Failed", mover),), ()  # The scene itself marks a solved goal.
    places = np.concatenate([_outline(task, run, mover, end), _outline(task, better, mover, last)])
    close_up = _around(*places, reach_px=3 * _LEAST_REACH_PX)
    caption = "The same puzzle again, with that push."
    if moved:
        caption = f"The same puzzle again, with the new {'ball' if len(moved.pointers) == 2 else 'balls'}."
    outcome = _sentence(task, "Now the {} touches the {}, and stays.", *task.goal, otherwise="Now they stay together.")
    start = min(better.branch_frame or 0, end)
    motion = motion_of(task, better)
    comparison = SideBySide(
        caption,
        outcome,
        better,
        start,
        (end, last),
        results,
        close_ups=(close_up, close_up),
        deciding_frame=next(
            (max(hit.frame + _AFTER_HIT_FRAMES, _LEAD_FRAMES) for hit in first_hits(task, motion)), None
        ),
        outcome_frame=max((touch.first for touch in touches(motion)), default=None),
    )
    return Telling(failure, goal, (change,) if change else (), comparison, key_ids=key_ids)


def _balls(task: Task, run: Run) -> list[int]:
    return [len(task.bodies) + index for index in range(len(script_of(task, run).balls))]


def _sentence(task: Task, form: str, *bodies: int, otherwise: str) -> str:
    """Fills in the names of some bodies, without the numbers that tell like ones apart, since arrows do that."""
    return brief(form.format(*(_name(task, body) for body in bodies)), otherwise)


def _name(task: Task, body: int) -> str:
    return task.name(body).rstrip("0123456789 ")


def _goal(task: Task, run: Run) -> Beat:
    """Makes the opening beat, which points out the goal bodies and the player's balls."""
    pointers = [Callout(_name(task, body).capitalize(), body, tone="neutral") for body in task.goal]
    pointers += [Callout("Player's ball", ball, tone="neutral") for ball in _balls(task, run)]
    form = "The {} must touch the {} for 3 seconds."
    caption = _sentence(task, form, *task.goal, otherwise="These two must touch for 3 seconds.")
    return Beat(caption, 0, tuple(pointers))


def _failure(task: Task, run: Run, better: Run | None) -> Beat:
    """Makes the beat that shows best how the attempt failed."""
    if (placement := placement_of(task, run)) and not placement.valid and not run.edits:
        x, y, _ = start_pixels(run)[0]
        return Beat("The player's ball is not allowed there.", 0, (Callout("Not allowed", point_world=(x, y)),))
    frames, frame = motion_of(task, run), failure_frame(task, run)
    if every := touches(frames):
        if max(every, key=lambda touch: touch.steps).last == run.last_frame:
            return _at_gap(task, run, "They touch, but time runs out.", "Too late", *task.goal, frame)
        return _at_gap(task, run, "They touch, but come apart too soon.", "Apart again", *task.goal, frame)
    apart_px = goal_gaps(task, frames)
    has_closed_in = apart_px.min() < apart_px[0] - _NOTICEABLE_PX
    if apart_px.min() < _NEAR_MISS_PX and has_closed_in:
        if (between := _body_between(task, run, *task.goal, frame, least_share=_BLOCKING_SHARE)) is not None:
            form = "The {} keeps the {} from the {}."
            caption = _sentence(task, form, between, *task.goal, otherwise="Something is in between.")
            return _at_gap(task, run, caption, "In the way", *task.goal, frame)
        caption = _sentence(task, "The {} just misses the {}.", *task.goal, otherwise="They just miss each other.")
        return _at_gap(task, run, caption, "A near miss", *task.goal, frame)
    needed = first_hits(task, motion_of(task, better)) if better else []
    if needed and not first_hits(task, frames):
        ball, body = needed[0].ball, needed[0].body
        own, other = body_track(task, frames, ball), body_track(task, frames, body)
        if own and other:
            return _missed(task, run, ball, body, int(gaps(*own, *other).argmin()))
    caption = _sentence(task, "The {} never reaches the {}.", *task.goal, otherwise="They never touch.")
    frame = frame if has_closed_in else miss_of(task, run).frame
    if _body_between(task, run, *task.goal, frame) is None:
        return _at_gap(task, run, caption, "Gets no closer", *task.goal, frame)
    first, second = task.goal
    pointers = Callout("Gets no closer", first), Callout("Never reached", second, tone="neutral")
    return Beat(caption, frame, pointers, _around_bodies(task, run, first, second, frame))


def _missed(task: Task, run: Run, ball: int, body: int, frame: int) -> Beat:
    """Makes the beat of a ball at its nearest to a body that it should have hit. One of several alike is marked."""
    has_twin = sum(_name(task, each) == _name(task, body) for each in range(len(task.bodies))) > 1
    which = "the marked" if has_twin else "the"
    form = f"The {{}} misses {which} {{}}." if len(start_pixels(run)) == 1 else f"Neither {{}} hits {which} {{}}."
    caption = _sentence(task, form, ball, body, otherwise="The red ball misses.")
    if not has_twin and _body_between(task, run, ball, body, frame) is None:
        return _at_gap(task, run, caption, "No hit", ball, body, frame)
    pointers = Callout("Should be hit", body, glows=True, is_early=True), Callout("Gets no closer", ball)
    return Beat(caption, frame, pointers, _around_bodies(task, run, ball, body, frame))


def _body_between(task: Task, run: Run, first: int, second: int, frame: int, *, least_share: float = 0.0) -> int | None:
    """Returns the body that fills the most of the gap between two others, if it fills more than some share."""
    points = np.linspace(*_meeting(task, run, first, second, frame), _GAP_POINTS)[1:-1]
    specks = Body("ball", 0.0, 0.0, 0.0, False, (Circle(0.0),), 0.0), points @ np.eye(2, 3)
    counts = {}
    for index in range(len(WALLS), len(task.bodies)):
        track = body_track(task, motion_of(task, run), index)
        if index not in (first, second) and track:
            body, poses = track
            pose = poses[min(frame, len(poses) - 1)]
            count = np.count_nonzero(gaps(*specks, body, np.tile(pose, (len(points), 1))) == 0)
            if count > least_share * len(points):
                counts[index] = count
    return max(counts, key=counts.__getitem__, default=None)


def _around_bodies(task: Task, run: Run, first: int, second: int, frame: int) -> Array:
    outlines = np.concatenate([_outline(task, run, body, frame) for body in (first, second)])
    return _around(*outlines, reach_px=2 * _LEAST_REACH_PX)


def _at_gap(task: Task, run: Run, caption: str, label: str, first: int, second: int, frame: int) -> Beat:
    """Makes a close-up of the gap between two bodies. The narrower that is, the closer the camera comes."""
    one, other = _meeting(task, run, first, second, frame)
    reach_px = float(np.clip(3 * np.linalg.norm(one - other), _LEAST_REACH_PX, 4 * _LEAST_REACH_PX))
    pointer = Callout(label, point_world=one, line_to_world=other)
    return Beat(caption, frame, (pointer,), _around(one, other, reach_px=reach_px))


def _around(*points: Array, reach_px: float) -> Array:
    return np.array([np.min(points, axis=0) - reach_px, np.max(points, axis=0) + reach_px])


def _meeting(task: Task, run: Run, first: int, second: int, frame: int) -> tuple[Array, Array]:
    """Returns the points of two bodies' outlines that are nearest to each other at a frame."""
    one, other = (_outline(task, run, body, frame) for body in (first, second))
    near, far = np.unravel_index(np.abs((one @ (1, 1j))[:, None] - other @ (1, 1j)).argmin(), (len(one), len(other)))
    return one[near], other[far]


def _outline(task: Task, run: Run, index: int, frame: int) -> Array:
    """Returns (n, 2) points all round a body at a frame."""
    track = body_track(task, motion_of(task, run), index)
    assert track is not None
    (body, poses), parts = track, []
    for shape in body.shapes:
        if isinstance(shape, Circle):
            angles = np.linspace(0, 2 * np.pi, _OUTLINE_POINTS)
            parts.append(shape.radius * np.column_stack([np.cos(angles), np.sin(angles)]))
        else:
            corners = np.array(shape.vertices)
            parts.append(np.linspace(corners, np.roll(corners, 1, axis=0), _OUTLINE_POINTS).reshape(-1, 2))
    return to_scene(poses[min(frame, len(poses) - 1)][None], np.concatenate(parts))[0]


def _moved_balls(task: Task, run: Run, better: Run) -> Beat | None:
    """Makes the beat that shows each better ball with an outline of the old one, or None if they are the same."""
    old, new = start_pixels(run).astype(float), start_pixels(better).astype(float)
    moved = np.flatnonzero((old != new).any(axis=1)).tolist()
    if not moved:
        return None
    shifts = (new - old)[moved]
    caption = _advice_on_both(shifts) if len(moved) > 1 else _advice(shifts[0], len(old) > 1)
    pointers = []
    for ball in moved:
        pointers.append(Callout("Old ball", point_world=old[ball, :2], tone="neutral", radius_world=old[ball, 2]))
        pointers.append(Callout("New ball", len(task.bodies) + ball, tone="good"))
    balls = np.concatenate([old[moved], new[moved]])
    subject = _around(*(balls[:, :2] - balls[:, 2:]), *(balls[:, :2] + balls[:, 2:]), reach_px=_LEAST_REACH_PX)
    is_plain = np.abs(shifts).max() > _PLAIN_PX
    return Beat(caption, 0, tuple(pointers), None if is_plain else subject, THE_FIX, is_of_better=True)


def _advice(shift_px: Array, is_one_of_two: bool) -> str:
    """Says how to change a ball by a shift of its x, y and radius."""
    ball = "this red ball" if is_one_of_two else "the red ball"
    largest_px = np.abs(shift_px[:2]).max()
    size = "larger" if shift_px[2] > 0 else "smaller"
    if not largest_px:
        return f"Make {ball} {'a little ' if abs(shift_px[2]) <= _NOTICEABLE_PX else ''}{size}."
    axes = (axis for axis in (1, 0) if abs(shift_px[axis]) >= _NAMED_SHARE * largest_px)
    ways = " and ".join(_WAYS[axis][int(shift_px[axis] > 0)] for axis in axes)
    where = f"further {ways}"
    if not _SLIGHT_PX < largest_px <= _FAR_PX:
        where = f"{'much' if largest_px > _FAR_PX else 'a little'} {where}"
    return f"Use a {size} red ball, {where}." if shift_px[2] else f"Start {ball} {where}."


def _advice_on_both(shifts_px: Array) -> str:
    """Says how to change two balls, by a shift of x, y and radius for each."""
    growths_px, where = shifts_px[:, 2], ", in other places" if shifts_px[:, :2].any() else ""
    if not growths_px.any():
        return "Start both red balls in other places."
    if (growths_px > 0).all() or (growths_px < 0).all():
        return f"Use two {'larger' if growths_px[0] > 0 else 'smaller'} red balls{where}."
    return f"Use red balls of other sizes{where}."


def _push(task: Task, better: Run) -> Beat | None:
    """Makes the beat for a rescue by a push, where no other placement was found."""
    if not better.edits:
        return None
    edit = better.edits[-1]
    body = int(edit.values[0])
    caption = _sentence(task, "A small push on the {} is enough.", body, otherwise="A small push is enough.")
    pointer = Callout("Push this", body, tone="good", glows=True)
    return Beat(caption, edit.frame, (pointer,), title=THE_FIX, since=max(edit.frame - _LEAD_FRAMES, 0))
