"""Any scene's failure in a viewer's words, from what its experiments found."""

import dataclasses
from collections.abc import Sequence

from ...core.run import Run
from ...core.telling import (
    THE_FIX,
    WHY,
    Beat,
    Callout,
    Evidence,
    ShowsFailures,
    SideBySide,
    Telling,
    brief,
    last_chance,
)
from .causes import Alteration

_LEAD_SHARE = 0.5  # Of the frames for which a comparison goes on past the failure, it starts this much before.
_LONGEST_REPRIEVE = 3  # A failure that is put off for longer than this many such stretches is not waited for.
_BEFORE_FAILURE_SHARE = 0.75  # Of the time from a change to the failure. What differs later is the failure itself.

_OTHERWISE = "This time it acts differently."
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
    alterations: Sequence[Alteration],
    ends_badly: Sequence[Run],
    guide: ShowsFailures | None = None,
    kind: str = "",
) -> Telling:
    """Tells a failure by what the policy could have done: without a misleading input, or with other actions.

    A change of the model is told only if there is neither, and as a what-if, since no agent can make it.

    Args:
        after_frames: For how long past the failure the better run is shown.
        ends_badly: Those of the evidence's branches that end in the same failure, only later.
        guide: The scene, if it can show what its robot does otherwise.
        kind: Of the failure, as the guide knows it.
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
    start = min(better.branch_frame or 0, lead_frame)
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
        caption = "A better player takes over from there." if _is_taken_over(run, better) else _OTHERWISE
        title = "The best change found" if is_put_off else THE_FIX
        if evidence.last_avoidable and not pushed:
            beat = last_chance(evidence, round(_LEAD_SHARE * after_frames))
            if is_put_off:
                beat = dataclasses.replace(beat, caption="Up to here, acting differently still helps.")
            reasons = (beat,)
        parting = better.branch_frame or 0
        last = parting + round(_BEFORE_FAILURE_SHARE * (min(failure.frame, better.last_frame) - parting))
        if guide and last > parting and (shown := guide.change_beat(run, better, (parting, last))):
            reasons += (dataclasses.replace(shown, title=title),)
            caption, start = "Both runs play on from that moment.", shown.frame
    end = failure.frame + after_frames
    outcome, tone = "Now it gets past that moment, and keeps going.", "good"
    results = (Callout("Still going", tone="good"),)
    if is_put_off:
        outcome, tone = f"It lasts {_how_long(better.last_frame / max(failure.frame, 1))}, but still fails.", "neutral"
        if better.last_frame <= failure.frame + _LONGEST_REPRIEVE * after_frames:
            end, results = better.last_frame, (Callout("Fails later", tone="neutral"),)
            if guide and (later := guide.failure_beat(better, kind, end)):
                results = later.pointers
    elif better.is_finished and better.last_frame <= end:
        outcome, results = "Now it lasts to the end, without failing.", (Callout("Made it", tone="good"),)
    ends = min(end, run.last_frame), min(end, better.last_frame)
    if guide:  # Both sides are measured against the same lines.
        missing = {each.text for each in failure.pointers} - {each.text for each in results}
        results = (*(each for each in guide.limit_pointers(better, ends[1]) if each.text in missing), *results)
    comparison = SideBySide(
        caption,
        outcome,
        better,
        min(start, ends[1]),
        ends,
        (failure.pointers, results),
        title=title,
        followed=((), tuple(each._replace(tone="good") for each in followed)),
        tone=tone,
    )
    return Telling(failure, None, (*pushed, *reasons), comparison)


def _how_long(ratio: float) -> str:
    """Says how long one run lasts against another. It gives no seconds, since many scenes have no clock."""
    if ratio >= 2:
        return f"{round(ratio, 1):g} times as long"
    percent = round(100 * (ratio - 1))
    return f"{percent}% longer" if percent > 0 else "hardly any longer"


def _push_before(run: Run, failed_frame: int, within_frames: int) -> tuple[Beat, ...]:
    """Makes a beat for the last push shortly before a failure, if there was one. No experiment has blamed it."""
    frames = [edit.frame for edit in run.edits if edit.kind == _PUSH and 0 < failed_frame - edit.frame <= within_frames]
    if not frames:
        return ()
    since = max(frames) + 1
    frame = min(since + within_frames // 8, failed_frame)
    return (Beat("Shortly before, it was pushed.", frame, title="The push", since=since),)


def _is_taken_over(run: Run, better: Run) -> bool:
    """Whether the scene's best agent plays a branch from its start, and played none of the run."""
    first = run.step_at(better.branch_frame or 0)
    return first < len(better.steps) and better.actors[first] == "best" and "best" not in run.actors


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("the body ", "the ")
