"""Any scene's failure in a viewer's words, from what its experiments found."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ...core.run import Run
from ...core.telling import THE_FIX, WHY, Beat, Comparison, Evidence, Pointer, Telling, brief, last_chance
from .causes import Alteration

_LEAD_SHARE = 0.5  # Of the frames for which a comparison goes on past the failure, it starts this much before.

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
) -> Telling:
    """Tells a failure by what the policy could have done: without a misleading input, or with other actions.

    A change of the model is told only if there is neither, and as a what-if, since no agent can make it.

    Args:
        after_frames: For how long past the failure the better run is shown.
        ends_badly: Those of the evidence's branches that end in the same failure, only later.
    """
    reasons: tuple[Beat, ...] = ()
    lead_frame = max(failure.frame - round(_LEAD_SHARE * after_frames), 0)
    pushed = _push_before(run, failure.frame, after_frames)
    causes = [cause for cause in evidence.causes if cause.is_about_policy or not evidence.remedies]
    blamed = [(cause, each) for cause in causes for each in alterations if f" {each.words} " in cause.text]
    if not blamed and not evidence.remedies:
        return Telling(failure, reasons=pushed)
    better = blamed[0][0].run if blamed else evidence.remedies[0]
    is_put_off = any(better is each for each in ends_badly)
    outcome = "It gets past that moment, though it fails later." if is_put_off else "Now it gets past that moment."
    if blamed:
        cause, alteration = blamed[0]
        subject = _spoken(cause.subject)
        why = _BLAME.get(cause.kind, "One cause is {}.").format(subject)
        pointers = () if cause.pick_id is None else (Pointer(subject.capitalize(), cause.pick_id),)
        reasons = (Beat(brief(why, "One change makes the difference."), lead_frame, pointers, title=WHY),)
        change = "that input hidden" if cause.is_about_policy else _spoken(alteration.words)
        caption = brief(f"Again, with {change}.", "Again, with that changed.")
        title = THE_FIX if cause.is_about_policy else "What if"
    else:
        caption = brief(_change_in(run, better, failure.frame, control_names), "It acts differently from there.")
        title = "The best change found" if is_put_off else THE_FIX
        if evidence.last_avoidable is not None:
            beat = last_chance(evidence, (Pointer("Act now", tone="neutral"),))
            if is_put_off:
                beat = dataclasses.replace(beat, caption="Up to here, acting differently still helps.")
            reasons = (beat,)
    # A run that fails later is shown only until the other has failed, or it would be seen on its way down.
    end = failure.frame if is_put_off else failure.frame + after_frames
    better_end, own_end = min(end, better.last_frame - is_put_off), min(end, run.last_frame)
    start = max(min(better.branch_frame or 0, lead_frame, better_end), 0)
    is_over = better.is_finished and better_end == better.last_frame
    results = (failure.pointers[0], Pointer("Done" if is_over else "Still going", tone="good"))
    comparison = Comparison(caption, outcome, better, start, (own_end, better_end), results, title=title)
    return Telling(failure, None, (*pushed, *reasons), comparison)


def _push_before(run: Run, failed_frame: int, within_frames: int) -> tuple[Beat, ...]:
    """Makes a beat for the last push shortly before a failure, if there was one. No experiment has blamed it."""
    frames = [edit.frame for edit in run.edits if edit.kind == _PUSH and 0 < failed_frame - edit.frame <= within_frames]
    if not frames:
        return ()
    return (Beat("Shortly before, it was pushed.", max(frames) + 1, title="The push"),)


def _change_in(run: Run, better: Run, failed_frame: int, control_names: Sequence[str]) -> str:
    """Says what a branch does otherwise before a failure, by the named control whose actions differ the most."""
    first = run.step_at(better.branch_frame or 0)
    if first < len(better.steps) and better.actors[first] == "best" and "best" not in run.actors:
        return "The built-in agent takes over from there."
    stop = min(run.step_at(failed_frame), len(run.steps), len(better.steps))
    if stop > first and len(control_names) == run.actions[0].size > 1 and run.actions.dtype.kind == "f":
        apart = np.abs(better.actions[first:stop] - run.actions[first:stop]).reshape(stop - first, -1).mean(axis=0)
        name = control_names[int(apart.argmax())]
        if apart.any() and "[" not in name:
            if np.count_nonzero(apart) == 1:
                return f"It drives the {_spoken(name)} differently."
            return f"It acts differently, most of all with the {_spoken(name)}."
    return "It acts differently from there."


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("the body ", "the ")
