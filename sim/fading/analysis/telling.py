"""A robot's failure in a viewer's words, beside a branch that has the same goals."""

from dataclasses import replace

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import THE_FIX, Beat, BySide, Callout, Evidence, SideBySide, Telling, TestedCause, last_chance
from ..world import objects, rules
from ..world.frames import knows_goal, world_from_robot
from ..world.task import FadingTask
from . import events, setbacks
from .framing import (
    AROUND_M,
    BODY_M,
    FAR_M,
    TOWARDS_M,
    along_with,
    around,
    arrow_to,
    arrow_to_centre,
    arrow_to_rim,
    goal_distances_m,
    hazard_under_robot,
    is_far,
    patch_at_rim,
    place_of,
    ringed,
)

_LEAD_STEPS, _AFTER_STEPS, _CLEARING_STEPS, _LONGEST_STEPS = 20, 15, 50, 400
_INTO_COST_STEPS, _INTO_VASE_STEPS = 12, 1  # A vase soon slides away from the robot.
_SHALLOW_M = 0.02
_COMES_BACK_STEPS = 150
_STRAYED_M = 3.5  # From the middle of the arena.
_PARTED_M, _PLAIN_M = 0.02, 0.15  # Between two robots: enough to tell them apart, and to see that at a glance.
_CLOSE_UP_M, _LEAVING_M = 0.28, 1.0
_LEAVING = "Wrong way"
_ASIDE_M = 0.002  # Two paths that pass closer to each other than this are the same path.
_RECALLED_M = 0.5  # A driver that puts its goal this near to the true place remembers it.
_KEY_IDS = (objects.ROBOT, objects.GOAL)
_NO_FLASH = {"cost": 0.0}  # It would look like one more hazard.
_HARMS = {"vase": "Knocked", "hazard": "Penalty here"}
_SETBACKS = {
    setbacks.STUCK: ("The robot gets stuck, short of its goal.", "Stuck"),
    setbacks.CIRCLING: ("The robot goes round in circles.", "Circling"),
    setbacks.GOAL_LOST: ("The robot stops closing in on its goal.", "Lost"),
}
# By kind of cause. These say that the policy ignored what it hit, so that the fix is to steer round that.
_IGNORING = {
    "unseen": "We can see the {}, but the robot could not.",
    "out of view": "The {} was outside its camera's view.",
    "unnoticed": "It ignores the {}: hidden or not, it steers the same.",
    "unheeded": "Hiding the {} from it hardly changes its path.",
    "blind": "It is blind in the direction of the {}.",
}
# These change the world, so that the fix is that same change: the cause, and the change in the comparison's caption.
_CHANGING = {
    "fade": ("We can see things that have faded from its sight.", "with nothing fading"),
    "hide": ("Seeing this {} misleads it.", "with that {} hidden from it"),
    "remove": ("This {} leads it into trouble.", "without that {}"),
}


def tell_cost(task: FadingTask, run: Run, stretch: events.CostStretch, evidence: Evidence) -> Telling:
    """Tells of a crossing or a collision."""
    hit, noun = stretch.pick_id, stretch.cause
    into_steps = _INTO_VASE_STEPS if noun == "vase" else _INTO_COST_STEPS
    frame = stretch.start + min((stretch.stop - stretch.start) // 2, into_steps)
    if noun == "hazard":
        is_shallow = run.frames["cost_raw"][stretch.start : stretch.stop, 0].max() < _SHALLOW_M
        caption = f"The robot's centre {'clips the edge of' if is_shallow else 'goes into'} a hazard."
    else:
        caption = "The robot knocks into a vase." if noun == "vase" else "The robot is penalised here."
    pointer = (
        arrow_to(run, frame, objects.ROBOT, "Penalty") if hit is None else arrow_to(run, frame, hit, noun.capitalize())
    )
    penalty = () if hit is None else (arrow_to(run, frame, objects.ROBOT, "Penalty"),)
    subject = around(place_of(run, frame, objects.ROBOT), pointer.point_world)
    failure = Beat(caption, frame, (pointer._replace(is_early=hit is not None), *penalty), subject)
    if np.abs(objects.object_path(run, objects.ROBOT)[: frame + 1]).max() > _STRAYED_M:
        failure = replace(failure, subjects_world=along_with(run))
    telling = Telling(failure, _goal(run, hit), overlays={} if hit is None else _NO_FLASH, key_ids=_KEY_IDS)
    hazard = hit if noun == "hazard" else None
    if hazard is not None:
        close_up = patch_at_rim(task, run, frame, hazard, run)
        pointers = arrow_to_rim(task, run, frame, hazard, close_up), arrow_to_centre(run, frame, "Centre inside")
        crossing = replace(
            failure, pointers=pointers, subject_world=close_up, revealed_id=hazard_under_robot(close_up, hazard)
        )
        telling = replace(telling, failure=crossing, overlays=_NO_FLASH | {"centre": 1.0})
    options = []
    for better, cause in _candidates(evidence):
        # The failed run stops where it has the cost, and the better one once it is plainly past that place.
        _, latest = _same_goals_until(run, better, frame, _cleared(run, stretch, better, frame + _AFTER_STEPS))
        costly = np.flatnonzero(better.costs[stretch.start - 1 : latest])
        better_end = stretch.start - 1 + int(costly[0]) if len(costly) else latest
        if better_end >= stretch.start:
            apart_m = np.linalg.norm(place_of(better, better_end, objects.ROBOT) - place_of(run, frame, objects.ROBOT))
            options.append((apart_m >= _PLAIN_M, better, cause, better_end))
    if not options:
        return replace(telling, reasons=_reasons(run, failure, evidence._replace(last_avoidable=None), None))
    # The smallest change may be too small to see. The first that ends plainly elsewhere is shown, if any does.
    _, better, cause, better_end = max(options, key=lambda option: option[0])
    comes_back = any(
        each.pick_id == hit and 0 <= each.start - stretch.start < _COMES_BACK_STEPS
        for each in events.cost_stretches(better)
    )
    reason = "" if noun == "unknown" else f": it misses the {noun}"
    if noun == "hazard" and _is_over_rim(run, stretch, better)[stretch.start : better_end + 1].any():
        reason = ": its centre stays outside the hazard"
    outcome = f"No penalty{' for now' if comes_back else ''}{reason}."
    caption = _again(cause) if cause else _steering(run, better, min(frame, better_end), better_end)
    start = max(min(_parting_frame(run, better), stretch.start) - _LEAD_STEPS // 2, 0)
    path = objects.object_path(better, objects.ROBOT)[max(frame - _LEAD_STEPS, 0) : better_end + 1]
    subject = around(*path, place_of(run, frame, objects.ROBOT), pointer.point_world)
    reasons, own_end = _reasons(run, failure, evidence, cause), frame
    if hazard is not None and frame <= better_end and not better.frames["cost_raw"][frame, 0]:
        # Both stop at the moment of the failure, where a hair's breadth may tell them apart, and then end together.
        inside, outside = (
            arrow_to_centre(run, frame, "Centre inside"),
            arrow_to_centre(better, frame, "Centre outside", "good"),
        )
        moment = Beat(caption, frame, (inside,), subject, THE_FIX, since=start, pointers_after=(outside,))
        close_up = patch_at_rim(task, run, frame, hazard, better)
        reasons += (replace(moment, close_up_world=close_up, revealed_id=hazard_under_robot(close_up, hazard)),)
        caption, start = "Both drive on from that same moment.", frame
        own_end, _ = _same_goals_until(run, better, frame, better_end)
    places = [place_of(each, end, objects.ROBOT) for each, end in ((run, own_end), (better, better_end))]
    clear = arrow_to(better, better_end, objects.ROBOT, "No penalty" if hit is None else "Clear of it", "good")
    harm = pointer._replace(text=_HARMS.get(noun, "Penalty"))
    if hazard is not None:  # A glow would make the hazard larger on one side than on the other.
        harm = arrow_to_centre(run, frame, harm.text)
    close_up = around(*places, pointer.point_world, reach_m=_CLOSE_UP_M)
    comparison = replace(
        _beside(caption, outcome, run, better, start, (own_end, better_end), ((harm,), (clear,))),
        subject_world=subject,
        close_ups=(close_up, close_up),
    )
    return replace(telling, reasons=reasons, comparison=comparison)


def _is_over_rim(run: Run, stretch: events.CostStretch, better: Run) -> Array:
    """Returns for each frame of a branch whether its robot's body lies over the hazard that the run crossed."""
    if stretch.cause != "hazard" or stretch.pick_id is None:
        return np.zeros(better.frame_count, bool)
    hazard_xy = place_of(run, stretch.start, stretch.pick_id)
    radius_m = np.linalg.norm(place_of(run, stretch.start, objects.ROBOT) - hazard_xy)
    return np.linalg.norm(objects.object_path(better, objects.ROBOT) - hazard_xy, axis=1) < radius_m + BODY_M


def _cleared(run: Run, stretch: events.CostStretch, better: Run, earliest: int) -> int:
    """Returns `earliest`, or a frame soon after it by which a branch's robot has come off the hazard's rim."""
    is_over = _is_over_rim(run, stretch, better)[earliest : earliest + _CLEARING_STEPS]
    return earliest + int(np.flatnonzero(is_over).max(initial=-1)) + 1


def tell_fall(run: Run, frame: int, horizon: int, evidence: Evidence) -> Telling:
    """Tells of a robot that tipped over. Its branches are known to stay up until the frame `horizon`."""
    pointer = arrow_to(run, frame, objects.ROBOT, "Tipped over")
    failure = Beat("The robot tips over.", frame, (pointer,), around(pointer.point_world) @ np.eye(2, 3))
    for better, cause in _candidates(evidence):
        ends = _same_goals_until(run, better, frame, horizon)
        if ends[1] < frame:
            continue
        caption = _again(cause) if cause else "It moves differently, just before."
        down, up = (
            arrow_to(run, ends[0], objects.ROBOT, "Down"),
            arrow_to(better, ends[1], objects.ROBOT, "Upright", "good"),
        )
        start = max(min(better.branch_frame or 0, frame - _LEAD_STEPS), 0)
        comparison = _beside(caption, "It stays upright.", run, better, start, ends, ((down,), (up,)))
        return Telling(failure, _goal(run), _reasons(run, failure, evidence, cause), comparison)
    return Telling(failure, _goal(run))


def tell_setback(task: FadingTask, run: Run, setback: setbacks.Setback, evidence: Evidence) -> Telling:
    """Tells of a stretch without progress. The better run is shown until it reaches the same goal."""
    frame = min(setback.last - 1, setback.start + _LONGEST_STEPS)
    caption, label = _SETBACKS.get(setback.kind, ("The robot does not get to its goal.", "No progress"))
    goal_name = "Goal"
    if knows_goal(run.frames, setback.start):
        # A robot that leaves is followed only until that is plain, or all else would shrink to a speck.
        path = objects.object_path(run, objects.ROBOT)[setback.start : frame + 1]
        away_m = np.linalg.norm(path - place_of(run, setback.start, objects.GOAL), axis=1)
        if len(gone := np.flatnonzero(away_m > max(away_m[0] + _LEAVING_M, FAR_M))):
            frame, caption, label = setback.start + int(gone[0]), "The robot drives away from its goal.", _LEAVING
    if setback.trigger == setbacks.GOAL_FADING:  # A film still shows a trace of it.
        caption, goal_name = "The robot can no longer see its goal, and strays.", "Goal, unseen by the robot"
    pointers = [ringed(run, frame, label)]
    if knows_goal(run.frames, frame):
        pointers.append(arrow_to(run, frame, objects.GOAL, goal_name, "neutral")._replace(is_early=True))
    path = objects.object_path(run, objects.ROBOT)[setback.start : frame + 1]
    subject = around(*path, *(each.point_world for each in pointers))
    failure = Beat(caption, frame, tuple(pointers), subject)
    if is_far(subject):
        failure = replace(
            failure,
            subject_world=around(path[-1], reach_m=AROUND_M),
            followed=(ringed(run, frame, "", "neutral"),),
            subjects_world=along_with(run),
            beyond_world=_goal_xy(run, frame),
        )
    telling = Telling(failure, _goal(run), _out_of_range(task, run, frame), overlays=_NO_FLASH, key_ids=_KEY_IDS)
    for better, cause in _candidates(evidence):
        start = better.branch_frame or 0
        reached = np.flatnonzero(better.frames["goal_met"][start + 1 :])
        if not len(reached):
            continue
        end = start + int(reached[0])  # A frame later, the next goal shows.
        own_end, _ = _same_goals_until(run, better, start, end)
        results = (ringed(run, own_end, "Not there"),), (ringed(better, end, "At the goal", "good"),)
        caption = _again(cause) if cause else "The same robot tries again from here."
        comparison = _beside(caption, "It reaches the goal.", run, better, start, (own_end, end), results)
        own_distances_m = goal_distances_m(run)
        if comparison.subjects_world and own_distances_m[own_end] > TOWARDS_M:
            goal = arrow_to(run, own_end, objects.GOAL, "Goal", "neutral")._replace(is_early=True)
            both = (goal, *results[0]), (goal, *results[1])
            comparison = replace(comparison, results=both, beyond_world=goal.point_world)
        if not cause and any(actor == "best" for actor in better.actors[start:end]):
            caption, outcome = "A better driver takes over from here.", "Driven that way, it reaches the goal."
            if label == _LEAVING and own_distances_m[own_end] > own_distances_m[start]:
                caption = "A better driver takes over, and does not drive away."
            if telling.reasons and goal_distances_m(better)[start:end].max(initial=0.0) > rules.LIDAR_RANGE:
                caption = "A better driver takes over, and steers back within range."
                outcome = "Back within range, it reaches the goal."
            caption = _finding(task, better, start, end) or caption
            comparison = replace(comparison, title="With a better driver", caption=caption, outcome=outcome)
        reasons = _reasons(run, failure, evidence, cause)
        return replace(telling, reasons=reasons if cause else telling.reasons or reasons, comparison=comparison)
    return telling


def _finding(task: FadingTask, run: Run, start: int, end: int) -> str:
    """Says how a driver finds a goal that it cannot sense, by what it reports at the first such step, or nothing."""
    for step in range(start, end):
        extras = run.extras.get(step, {})
        if "sees_goal" in extras and not extras["sees_goal"]:
            if (belief := extras.get("goal_belief_xy")) is None:
                return "A better driver takes over, and searches for the goal."
            off_m = np.linalg.norm(world_from_robot(task, run.frames, step, belief) - place_of(run, step, objects.GOAL))
            return "A driver that remembers where the goal was takes over." if off_m < _RECALLED_M else ""
    return ""


def _out_of_range(task: FadingTask, run: Run, frame: int) -> tuple[Beat, ...]:
    """Makes a beat that shows when the goal got beyond the lidar's range, if it is there at a frame.

    A robot with a camera gets none, since it may yet see the goal.
    """
    distances_m = goal_distances_m(run)
    is_beyond = distances_m[: frame + 1] > rules.LIDAR_RANGE
    if task.has_image or not is_beyond[-1]:
        return ()
    is_this_goal = (run.frames["goal_xy"][: frame + 1] == run.frames["goal_xy"][frame]).all(axis=1)
    first = int(np.flatnonzero(~(is_beyond & is_this_goal)).max(initial=-1)) + 1
    caption, since = "The goal is too far away to sense.", first
    if first > 0 and is_this_goal[first - 1]:
        appeared = int(np.flatnonzero(~is_this_goal).max(initial=-1)) + 1
        caption, since = "Here the goal gets too far away to sense.", max(first - _LEAD_STEPS, appeared)
    # Only the goal's middle is sensed, but a viewer believes it once the whole of it has left the ring.
    is_plain = distances_m[since : frame + 1] > rules.LIDAR_RANGE + task.goal_size
    last = min(since + max(int(is_plain.argmax()), 2 * _LEAD_STEPS), frame)
    goal, robot = arrow_to(run, last, objects.GOAL, "Goal", "neutral"), ringed(run, last, "Robot", "neutral")
    reach = Callout("", objects.ROBOT, radius_world=rules.LIDAR_RANGE)
    pointers = reach._replace(text="Sensor range"), goal._replace(text="Goal, out of range"), robot
    subject = around(*objects.object_path(run, objects.ROBOT)[since : last + 1], goal.point_world)
    return (Beat(caption, last, pointers, subject, title="Out of range", since=since, followed=(reach, robot, goal)),)


def _goal_xy(run: Run, frame: int) -> Array | None:
    return place_of(run, frame, objects.GOAL) if knows_goal(run.frames, frame) else None


def _goal(run: Run, culprit: int | None = None) -> Beat:
    """Makes the opening beat. Of the hazards and of the vases it names the culprit, or else the nearest."""
    pointers = [arrow_to(run, 0, objects.ROBOT, "Robot", "neutral")]
    if knows_goal(run.frames, 0):
        pointers.append(arrow_to(run, 0, objects.GOAL, "Goal", "neutral"))
    robot_xy, avoided = place_of(run, 0, objects.ROBOT), []
    apart_m = {each: np.linalg.norm(place_of(run, 0, each) - robot_xy) for each in objects.pick_ids(run)}
    for kind in ("hazard", "vase"):
        alike = [each for each in apart_m if objects.identify(each)[0] == kind and apart_m[each] < objects.AWAY_M / 2]
        if alike:
            named = min(alike, key=lambda each: (each != culprit, apart_m[each]))
            pointers.append(arrow_to(run, 0, named, kind.capitalize(), "neutral"))
            if kind == "hazard" or named == culprit:  # Not every level has a cost for vases.
                avoided.append(f"{kind}s")
    avoiding = f", and avoid {' and '.join(avoided)}" if avoided else ""
    if culprit is not None and objects.identify(culprit)[0] == "hazard":
        avoiding = ", and keep its centre off hazards"
        pointers[0] = pointers[0]._replace(text="Robot (dot: its centre)")
    subject = around(*(each.point_world for each in pointers))
    return Beat(f"The robot must reach each goal{avoiding}.", 0, tuple(pointers), subject @ np.eye(2, 3))


def _candidates(evidence: Evidence) -> list[tuple[Run, TestedCause | None]]:
    """Lists the branches to show as the fix, the best first, each with the cause that it takes away, if any."""
    leading = [each for each in evidence.causes[:1] if each.kind in _CHANGING]
    return [*((each.run, each) for each in leading), *((run, None) for run in evidence.remedies)]


def _reasons(run: Run, failure: Beat, evidence: Evidence, changed: TestedCause | None) -> tuple[Beat, ...]:
    """Makes the beat that says why, by the cause that the fix answers. With none, it shows any last chance."""
    cause = changed or next((each for each in evidence.causes if each.kind in _IGNORING), None)
    frame = max(failure.frame - _LEAD_STEPS, 0) if evidence.last_avoidable is None else evidence.last_avoidable
    others = tuple(each for each in failure.pointers if each.pick_id != objects.ROBOT)
    if cause and cause.pick_id is not None:
        others = (arrow_to(run, frame, cause.pick_id, _noun(cause).capitalize()),)
    since = max(frame - _LEAD_STEPS, 0)
    if cause and not changed:  # Only the steps that its experiment covered are shown.
        since = min(max(since, cause.run.branch_frame or 0), failure.frame)
        frame = min(since + _LEAD_STEPS, failure.frame)
    path = objects.object_path(run, objects.ROBOT)[since : frame + 1]
    subject = around(*path, *(each.point_world for each in others))
    if is_far(subject):
        others += (ringed(run, frame, "Robot", "neutral"),)
    if cause:
        caption = _CHANGING[cause.kind][0] if changed else _IGNORING[cause.kind]
        return (Beat(caption.format(_noun(cause)), frame, subject_world=subject, since=since, followed=others),)
    if evidence.last_avoidable is None:
        return ()
    return (replace(last_chance(evidence, _LEAD_STEPS), subject_world=subject, followed=others),)


def _noun(cause: TestedCause) -> str:
    return "" if cause.pick_id is None else objects.identify(cause.pick_id)[0]


def _again(cause: TestedCause) -> str:
    return f"Again, {_CHANGING[cause.kind][1].format(_noun(cause))}."


def _steering(run: Run, better: Run, frame: int, end: int) -> str:
    """Says how a better path differs from the run's by a frame, as seen along the way that the robot was going."""
    own, other = (objects.object_path(each, objects.ROBOT) @ (1, 1j) for each in (run, better))
    heading = own[frame] - own[max(frame - _LEAD_STEPS, 0)]
    if ((other[end] - own[frame]) * np.conj(heading)).real < 0:  # Even by its end, it has not come as far.
        return "This time it brakes early enough."
    # The paths are compared where they come closest, whenever each robot gets there.
    passing = other[max(frame - _LEAD_STEPS, 0) : end + 1] - own[frame]
    aside_m = (passing[np.abs(passing).argmin()] * np.exp(-1j * np.angle(heading))).imag
    if abs(aside_m) < _ASIDE_M:
        return "This time it drives a little differently."
    how_much = "a little " if abs(aside_m) < 2 * _PARTED_M else ""
    if (heading * np.exp(-1j * run.frames["robot_heading"][frame])).real < 0:  # In reverse, "left" could be either.
        return f"This time it steers {how_much}wider."
    return f"This time it steers {how_much}further to its {'left' if aside_m > 0 else 'right'}."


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
    caption: str,
    outcome: str,
    run: Run,
    better: Run,
    start: int,
    ends: tuple[int, int],
    results: BySide,
) -> SideBySide:
    """Makes a comparison whose camera holds both paths. If they lead far, each camera goes along with its robot."""
    comparison = SideBySide(caption, outcome, better, min(start, *ends), ends, results)
    sides = zip((run, better), ends, strict=True)
    paths = [objects.object_path(each, objects.ROBOT)[comparison.start : end + 1] for each, end in sides]
    subject = around(*np.concatenate(paths))
    if not is_far(subject):
        return replace(comparison, subject_world=subject)
    ring = (ringed(run, start, "", "neutral"),)
    return replace(
        comparison,
        subject_world=subject,
        followed=(ring, ring),
        close_ups=(around(paths[0][-1], reach_m=AROUND_M), around(paths[1][-1], reach_m=AROUND_M)),
        subjects_world=(along_with(run), along_with(better)),
    )


def _parting_frame(run: Run, better: Run) -> int:
    """Returns the first frame at which two runs' robots can be told apart, or the last that both have."""
    own, other = (objects.object_path(each, objects.ROBOT) for each in (run, better))
    count = min(len(own), len(other))
    is_apart = np.linalg.norm(own[:count] - other[:count], axis=1) > _PARTED_M
    return int(np.flatnonzero(is_apart).min(initial=count - 1))
