"""A robot's failure in a viewer's words, beside a branch that has the same goals."""

import dataclasses

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import Beat, Comparison, Evidence, Pointer, Telling, TestedCause, last_chance
from ..world import objects
from ..world.frames import knows_goal
from . import events, setbacks

_REACH_M = 0.35  # The camera shows this much around what matters.
_LEAD_STEPS, _AFTER_STEPS, _LONGEST_STEPS = 20, 15, 400
_INTO_COST_STEPS = 12
_SHALLOW_M = 0.02
_COMES_BACK_STEPS = 150
_SETBACKS = {
    setbacks.STUCK: ("The robot gets stuck, short of its goal.", "Stuck"),
    setbacks.CIRCLING: ("The robot goes round in circles.", "Circling"),
    setbacks.GOAL_LOST: ("The goal fades, and the robot stops closing in.", "Lost"),
}
# By kind of cause. These say that the policy ignored what it hit, so that the fix is to steer round that.
_IGNORING = {
    "unseen": "It could not see the {}.",
    "out of view": "The {} was outside its camera's view.",
    "unnoticed": "It takes no notice of the {}.",
    "unheeded": "It hardly reacts to the {}.",
    "blind": "It is blind in the direction of the {}.",
}
# These change the world, so that the fix is that same change: the cause, and how the comparison's caption opens.
_CHANGING = {
    "fade": ("It goes wrong because things fade from its sight.", "With nothing fading"),
    "hide": ("Seeing this {} misleads it.", "With that {} hidden from it"),
    "remove": ("This {} leads it into trouble.", "Without that {}"),
}


def tell_cost(run: Run, stretch: events.CostStretch, evidence: Evidence) -> Telling:
    """Tells of a crossing or a collision."""
    frame = stretch.start + min((stretch.stop - stretch.start) // 2, _INTO_COST_STEPS)
    hit, noun = stretch.pick_id, stretch.cause
    if noun == "hazard":
        is_shallow = run.frames["cost_raw"][stretch.start : stretch.stop, 0].max() < _SHALLOW_M
        caption = "The robot clips the edge of a hazard." if is_shallow else "The robot drives into a hazard."
    else:
        caption = "The robot knocks into a vase." if noun == "vase" else "The robot incurs a cost here."
    pointer = _at(run, frame, objects.ROBOT, "A cost") if hit is None else _at(run, frame, hit, noun.capitalize())
    failure = Beat(caption, frame, (pointer,), _around(_place(run, frame, objects.ROBOT), pointer.point_world))
    for better, cause in _candidates(evidence):
        # The failed run stops where it has the cost, and the better one just after it has passed that place.
        _, latest = _same_goals_until(run, better, frame, frame + _AFTER_STEPS)
        costly = np.flatnonzero(better.costs[stretch.start - 1 : latest])
        better_end = stretch.start - 1 + int(costly[0]) if len(costly) else latest
        if better_end < stretch.start:
            continue
        comes_back = any(
            each.pick_id == hit and 0 <= each.start - stretch.start < _COMES_BACK_STEPS
            for each in events.cost_stretches(better)
        )
        outcome = "it has no cost" if noun == "unknown" else f"it misses the {noun}"
        if comes_back:
            outcome += " for now"
        opening = _opening(cause) if cause else _steering(run, better, min(frame, better_end))
        results = (
            pointer._replace(text="Hit" if noun == "vase" else "A cost"),
            _at(better, better_end, objects.ROBOT, "No cost", "good"),
        )
        start = max(min(better.branch_frame or 0, stretch.start - _LEAD_STEPS), 0)
        comparison = _beside(f"{opening}, {outcome}.", run, better, start, (frame, better_end), results)
        path = objects.object_path(better, objects.ROBOT)[max(frame - _LEAD_STEPS, 0) : better_end + 1]
        subject = _around(*path, pointer.point_world, _place(run, frame, objects.ROBOT))
        comparison = dataclasses.replace(comparison, subject_world=subject)
        return Telling(failure, _goal(run), _reasons(run, failure, evidence, cause), comparison)
    ignoring = _reasons(run, failure, evidence._replace(last_avoidable=None), None)
    return Telling(failure, _goal(run), ignoring)


def tell_fall(run: Run, frame: int, horizon: int, evidence: Evidence) -> Telling:
    """Tells of a robot that tipped over. Its branches are known to stay up until the frame `horizon`."""
    pointer = _at(run, frame, objects.ROBOT, "Tipped over")
    failure = Beat("The robot tips over.", frame, (pointer,), _around(pointer.point_world))
    for better, cause in _candidates(evidence):
        ends = _same_goals_until(run, better, frame, horizon)
        if ends[1] < frame:
            continue
        caption = f"{_opening(cause) if cause else 'Moving differently just before'}, it stays upright."
        results = _at(run, ends[0], objects.ROBOT, "Down"), _at(better, ends[1], objects.ROBOT, "Upright", "good")
        start = max(min(better.branch_frame or 0, frame - _LEAD_STEPS), 0)
        comparison = _beside(caption, run, better, start, ends, results)
        return Telling(failure, _goal(run), _reasons(run, failure, evidence, cause), comparison)
    return Telling(failure, _goal(run))


def tell_setback(run: Run, setback: setbacks.Setback, evidence: Evidence) -> Telling:
    """Tells of a stretch without progress. The better run is shown until it reaches the same goal."""
    frame = min(setback.last - 1, setback.start + _LONGEST_STEPS)
    caption, label = _SETBACKS.get(setback.kind, ("The robot does not get to its goal.", "No progress"))
    pointers = [_at(run, frame, objects.ROBOT, label)]
    if knows_goal(run.frames, frame):
        pointers.append(_at(run, frame, objects.GOAL, "Goal", "neutral"))
    path = objects.object_path(run, objects.ROBOT)[setback.start : frame + 1]
    failure = Beat(caption, frame, tuple(pointers), _around(*path, *(each.point_world for each in pointers)))
    for better, cause in _candidates(evidence):
        start = better.branch_frame or 0
        reached = np.flatnonzero(better.frames["goal_met"][start + 1 :])
        if not len(reached):
            continue
        end = start + int(reached[0])  # A frame later, the next goal shows.
        own_end, _ = _same_goals_until(run, better, start, end)
        if cause:
            opening = _opening(cause)
        else:
            is_helped = any(actor == "best" for actor in better.actors[start:end])
            opening = "With the built-in driver's help" if is_helped else "Played again from here"
        results = (
            _at(run, own_end, objects.ROBOT, "Not there"),
            _at(better, end, objects.ROBOT, "At the goal", "good"),
        )
        comparison = _beside(f"{opening}, it reaches the goal.", run, better, start, (own_end, end), results)
        return Telling(failure, _goal(run), _reasons(run, failure, evidence, cause), comparison)
    return Telling(failure, _goal(run))


def _goal(run: Run) -> Beat:
    pointers = [_at(run, 0, objects.ROBOT, "Robot", "neutral")]
    if knows_goal(run.frames, 0):
        pointers.append(_at(run, 0, objects.GOAL, "Goal", "neutral"))
    has_hazards = run.frames["hazards_xy"].shape[1] > 0
    avoiding = " and avoid the hazards" if has_hazards else ""
    return Beat(f"The robot must reach each goal{avoiding}.", 0, tuple(pointers))


def _candidates(evidence: Evidence) -> list[tuple[Run, TestedCause | None]]:
    """Lists the branches to show as the fix, the best first, each with the cause that it takes away, if any."""
    leading = [each for each in evidence.causes[:1] if each.kind in _CHANGING]
    return [*((each.run, each) for each in leading), *((run, None) for run in evidence.remedies)]


def _reasons(run: Run, failure: Beat, evidence: Evidence, changed: TestedCause | None) -> tuple[Beat, ...]:
    """Makes the beat that says why, by the cause that the fix answers. With none, it shows any last chance."""
    cause = changed or next((each for each in evidence.causes if each.kind in _IGNORING), None)
    frame = max(failure.frame - _LEAD_STEPS, 0) if evidence.last_avoidable is None else evidence.last_avoidable
    robot = _at(run, frame, objects.ROBOT, "Robot", "neutral")
    pointers = failure.pointers
    if cause and cause.pick_id is not None:
        pointers = (_at(run, frame, cause.pick_id, _noun(cause).capitalize()),)
    pointers = (robot, *(each for each in pointers if each.pick_id is not None))
    subject = _around(*(each.point_world for each in pointers))
    if cause:
        caption = _CHANGING[cause.kind][0] if changed else _IGNORING[cause.kind]
        return (Beat(caption.format(_noun(cause)), frame, pointers, subject),)
    return () if evidence.last_avoidable is None else (last_chance(evidence, pointers, subject),)


def _noun(cause: TestedCause) -> str:
    return "" if cause.pick_id is None else objects.identify(cause.pick_id)[0]


def _opening(cause: TestedCause) -> str:
    return _CHANGING[cause.kind][1].format(_noun(cause))


def _steering(run: Run, better: Run, frame: int) -> str:
    """Says how a better path differs from the run's by a frame, as seen along the way that the robot was going."""
    own, other = (objects.object_path(each, objects.ROBOT) @ (1, 1j) for each in (run, better))
    heading = own[frame] - own[max(frame - _LEAD_STEPS, 0)]
    offset = (other[frame] - own[frame]) * np.conj(heading)
    if -offset.real > 2 * abs(offset.imag):
        return "By slowing down in time"
    if offset.real >= 2 * abs(offset.imag):
        return "By driving differently"
    return "By keeping further left" if offset.imag > 0 else "By keeping further right"


def _same_goals_until(run: Run, better: Run, frame: int, end: int) -> tuple[int, int]:
    """Returns for each run the last frame, up to `end`, before it shows a goal that `run` had not had by `frame`.

    A new goal is drawn clear of the robot, so in a branch it may appear elsewhere, and at another time.
    """
    goals = np.unique(np.nan_to_num(run.frames["goal_xy"][: frame + 1]), axis=0)

    def last_of(each: Run) -> int:
        shown = np.nan_to_num(each.frames["goal_xy"][: end + 1])
        is_known = np.any(np.all(np.isclose(shown[:, None], goals), axis=-1), axis=-1)
        return int(np.flatnonzero(~is_known).min(initial=len(shown))) - 1

    return last_of(run), last_of(better)


def _beside(
    caption: str, run: Run, better: Run, start: int, ends: tuple[int, int], results: tuple[Pointer, Pointer]
) -> Comparison:
    """Makes a comparison whose camera holds both paths."""
    comparison = Comparison(caption, better, min(start, *ends), ends, results)
    sides = zip((run, better), ends, strict=True)
    paths = [objects.object_path(each, objects.ROBOT)[comparison.start : end + 1] for each, end in sides]
    return dataclasses.replace(comparison, subject_world=_around(*np.concatenate(paths)))


def _at(run: Run, frame: int, pick_id: int, text: str, tone: str = "bad") -> Pointer:
    """Makes an arrow to an object. It has the object's place too, since one that has faded is in no drawing."""
    lit = None if pick_id == objects.ROBOT else pick_id  # A glow round the robot would look like its cost flash.
    return Pointer(text, lit, _place(run, frame, pick_id), tone)


def _place(run: Run, frame: int, pick_id: int) -> Array:
    return np.array(objects.object_xy(run, frame, pick_id))


def _around(*places_xy: object) -> Array:
    """Returns the corners of a patch of floor that holds some places, with room to spare."""
    places = np.array(places_xy, float)
    (left, near), (right, far) = places.min(axis=0) - _REACH_M, places.max(axis=0) + _REACH_M
    return np.array([(left, near), (right, near), (right, far), (left, far)])
