"""Any scene's failure in a viewer's words, from what its experiments found."""

from collections.abc import Sequence

from ...core.run import Run
from ...core.telling import THE_FIX, WHY, Beat, Comparison, Evidence, Pointer, Telling, brief, last_chance
from .causes import Alteration

_LEAD_SHARE = 0.5  # Of the frames for which a comparison goes on past the failure, it starts this much before.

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
    """Tells a failure with the change that proved its first cause, or else with a change of actions.

    Args:
        after_frames: For how long past the failure the better run is shown.
        ends_badly: Those of the evidence's branches that end in the same failure, only later.
    """
    reasons: tuple[Beat, ...] = ()
    blamed = [(cause, each) for cause in evidence.causes for each in alterations if f" {each.words} " in cause.text]
    if blamed:
        cause, alteration = blamed[0]
        better, subject = cause.run, _spoken(cause.subject)
        why = _BLAME.get(cause.kind, "One cause is {}.").format(subject)
        pointers = () if cause.pick_id is None else (Pointer(subject.capitalize(), cause.pick_id),)
        frame = max(failure.frame - round(_LEAD_SHARE * after_frames), 0)
        reasons = (Beat(brief(why, "One change makes the difference."), frame, pointers, title=WHY),)
        change = "that input hidden" if cause.is_about_policy else _spoken(alteration.words)
        caption, title = brief(f"With {change}, it gets past that moment.", "Changed, it gets past."), THE_FIX
    elif evidence.remedies:
        better = evidence.remedies[0]
        is_put_off = any(better is each for each in ends_badly)
        outcome = "only delays it" if is_put_off else "avoids it"
        caption = brief(f"{_change_in(run, better, control_names)} {outcome}.", f"Acting differently {outcome}.")
        title = "The best change found" if is_put_off else THE_FIX
        if evidence.last_avoidable is not None and not is_put_off:
            reasons = (last_chance(evidence),)
    else:
        return Telling(failure)
    end = failure.frame + after_frames
    better_end = min(end, better.last_frame - any(better is each for each in ends_badly))
    own_end = min(end, run.last_frame)
    start = max(min(better.branch_frame or 0, failure.frame - round(_LEAD_SHARE * after_frames), better_end), 0)
    is_over = better.is_finished and better_end == better.last_frame
    results = (
        Pointer("Failed"),
        Pointer("Done" if is_over else "Still going", tone="good"),
    )
    comparison = Comparison(caption, better, start, (own_end, better_end), results, title=title)
    return Telling(failure, None, reasons, comparison)


def _change_in(run: Run, better: Run, control_names: Sequence[str]) -> str:
    """Names what a branch does otherwise, as a sentence's subject. Its claim names the controls that it holds."""
    held = [name for name in control_names if f" {name} at " in better.note and "[" not in name]
    if 0 < len(held) <= 2:
        return f"Driving the {' and '.join(map(_spoken, held))} differently"
    step = run.step_at(better.branch_frame or 0)
    if step < len(better.steps) and better.actors[step] == "best" and "best" not in run.actors:
        return "Letting the built-in agent take over"
    return "Acting differently beforehand"


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("the body ", "the ")
