"""Any scene's failure in a viewer's words, from what its experiments found."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from ...core.run import Run
from ...core.telling import THE_FIX, WHY, Beat, Callout, Evidence, SideBySide, Telling, brief, last_chance
from .causes import Alteration

_LEAD_SHARE = 0.5  # Of the frames for which a comparison goes on past the failure, it starts this much before.
_LONGEST_REPRIEVE = 3  # A failure that is put off for longer than this many such stretches is not waited for.

_PUSH = "push"  # The kind of edit.
_BLAME = {  # By kind of cause.
    "hide": "The input {} misleads it.",
    "mass": "One cause is the weight of {}.",
    "actuator": "One cause is the strength of {}.",
}


def tell(
    failure: Beat,
    evidence: Evidence,
    *,
    run: Run,
    after_frames: int,
    control_names: Sequence[str],
    alterations: Sequence[Alteration],
    ends_badly: Sequence[Run],
    driven_part: Callable[[str], Callout | None] = lambda name: None,
) -> Telling:
    """Tells a failure by what the policy could have done: without a misleading input, or with other actions.

    A change of the model is told only if there is neither, and as a what-if, since no agent can make it.

    Args:
        after_frames: For how long past the failure the better run is shown.
        ends_badly: Those of the evidence's branches that end in the same failure, only later.
        driven_part: Points at what a named control moves, if the scene can.
    """
    reasons: tuple[Beat, ...] = ()
    followed: tuple[Callout, ...] = ()
    lead_frame = max(failure.frame - round(_LEAD_SHARE * after_frames), 0)
    pushed = _push_before(run, failure.frame, 2 * after_frames)
    causes = [cause for cause in evidence.causes if cause.is_about_policy or not evidence.remedies]
    blamed = [(cause, each) for cause in causes for each in alterations if f" {each.words} " in cause.text]
    if not blamed and not evidence.remedies:
        return Telling(failure, reasons=pushed)
    better = blamed[0][0].run if blamed else evidence.remedies[0]
    is_put_off = any(better is each for each in ends_badly)
    if blamed:
        cause, alteration = blamed[0]
        subject = _spoken(cause.subject)
        why = _BLAME.get(cause.kind, "One cause is {}.").format(subject)
        if cause.pick_id is not None:
            followed = (Callout(subject.capitalize(), cause.pick_id, glows=True),)
        why = brief(why, "One change makes the difference.")
        reasons = (Beat(why, failure.frame, title=WHY, since=lead_frame, followed=followed),)
        change = "that input hidden" if cause.is_about_policy else _spoken(alteration.words)
        caption = brief(f"Again, with {change}.", "Again, with that changed.")
        title = THE_FIX if cause.is_about_policy else "What if"
    else:
        caption, followed = _change_in(run, better, failure.frame, control_names, driven_part)
        title = "The best change found" if is_put_off else THE_FIX
        if evidence.last_avoidable and not pushed:
            beat = last_chance(evidence, round(_LEAD_SHARE * after_frames))
            if is_put_off:
                beat = dataclasses.replace(beat, caption="Up to here, acting differently still helps.")
            reasons = (beat,)
    end = failure.frame + after_frames
    outcome, tone = "Now it gets past that moment, and keeps going.", "good"
    results = (Callout("Still going", tone="good"),)
    if is_put_off:
        outcome, tone = "It lasts longer, but fails in the end too.", "neutral"
        if better.last_frame <= failure.frame + _LONGEST_REPRIEVE * after_frames:
            end, results = better.last_frame, (Callout("Fails later", tone="neutral"),)
    elif better.is_finished and better.last_frame <= end:
        outcome, results = "Now it lasts to the end, without failing.", (Callout("Made it", tone="good"),)
    ends = min(end, run.last_frame), min(end, better.last_frame)
    start = max(min(better.branch_frame or 0, lead_frame, ends[1]), 0)
    comparison = SideBySide(
        caption,
        outcome,
        better,
        start,
        ends,
        (failure.pointers, results),
        title=title,
        followed=((), tuple(each._replace(tone="good") for each in followed)),
        tone=tone,
    )
    return Telling(failure, None, (*pushed, *reasons), comparison)


def _push_before(run: Run, failed_frame: int, within_frames: int) -> tuple[Beat, ...]:
    """Makes a beat for the last push shortly before a failure, if there was one. No experiment has blamed it."""
    frames = [edit.frame for edit in run.edits if edit.kind == _PUSH and 0 < failed_frame - edit.frame <= within_frames]
    if not frames:
        return ()
    since = max(frames) + 1
    frame = min(since + within_frames // 8, failed_frame)
    return (Beat("Shortly before, it was pushed.", frame, title="The push", since=since),)


def _change_in(
    run: Run,
    better: Run,
    failed_frame: int,
    control_names: Sequence[str],
    driven_part: Callable[[str], Callout | None],
) -> tuple[str, tuple[Callout, ...]]:
    """Says what a branch does otherwise before a failure, with an arrow to the part whose actions differ the most.

    A part that cannot be pointed out is not named.
    """
    first = run.step_at(better.branch_frame or 0)
    if first < len(better.steps) and better.actors[first] == "best" and "best" not in run.actors:
        return "A better player takes over from there.", ()
    plain = "This time it acts differently."
    stop = min(run.step_at(failed_frame), len(run.steps), len(better.steps))
    if stop > first and len(control_names) == run.actions[0].size > 1 and run.actions.dtype.kind == "f":
        apart = np.abs(better.actions[first:stop] - run.actions[first:stop]).reshape(stop - first, -1).mean(axis=0)
        if apart.any() and (part := driven_part(control_names[int(apart.argmax())])):
            caption = f"This time it moves differently, above all its {part.text.lower()}."
            if np.count_nonzero(apart) == 1:
                caption = f"This time it moves its {part.text.lower()} differently."
            return brief(caption, plain), (part,)
    return plain, ()


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("the body ", "the ")
