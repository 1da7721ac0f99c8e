"""Asking why a run of a file failed, and saving the branches that are the evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

from ....sim.core.errors import at_place
from ....sim.core.progress import Work
from ....sim.core.run import SAVED_ANSWER, Run
from ....sim.core.system.interrupts import deferred_interrupts
from ....sim.debug.branching import check_branchable
from ....sim.debug.comparing import first_difference
from ....sim.debug.whatif import Answer, answering
from ....sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec
from ....sim.recordings.editable import EditableRecording
from ..calling import Address, AgentName, InputPath, OutputPath, note, operation, relaying
from ..encoding import Key, Mark
from ..opening import load_run, open_runs_to_edit
from .branching import check_branch_path, save_findings


@dataclass(frozen=True, kw_only=True)
class WhatifRequest:
    """Which failures to ask about.

    Attributes:
        file: Holds the run, and takes the new branches unless there is an `output`.
        run: Its number, from 0.
        frame: A frame of the only failure to ask about, or None for all. With `expect`, it may be any frame.
        agent: Who plays on after each change. With None, the run's own agent does unless it is the user's code.
        expect: What should have held, such as "return>5" or "cost<=0", or None for the scene's own failures. Unless
            the run breaks it at `frame` itself, it is about the run from `frame` on.
        output: Another recording, for the file's runs and the new branches.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    run: int = 0
    frame: int | None = None
    agent: AgentName | None = None
    expect: str | None = None
    output: OutputPath | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class SavedCause:
    """Something without which the failure does not happen.

    Attributes:
        kind: The experiment, such as "remove", "nudge" or "hide".
        subject: What was changed.
        strength: From 0 to 1.
        run: The number of the branch that shows it.
        tries, share: How often the change was tried, and the share of those tries that bore it out.
        placebo_share: The share of as many tries with a placebo that did so.
        is_about_policy: Whether it blames the policy, and not the scene.
    """

    kind: str
    subject: Annotated[str, Key("object")]
    strength: float
    text: str
    run: int | None
    tries: int
    share: float
    placebo_share: float
    is_about_policy: bool


@dataclass(frozen=True, kw_only=True)
class SavedAnswer:
    """What was found about one failure, with its evidence named by run numbers in the recording.

    Attributes:
        run, frame, kind, text: The run that failed, the failure's first frame, its kind, and what happened.
        plays_on: Who acts after each change, in words.
        last_avoidable: The last frame from which something avoided it. None if nothing did, or if it is never too late.
        rescue: What avoided it, or that nothing did, under the heading `rescue_title`. It is "" if the last chance
            was only the failed move itself.
        tries: All the trials played for this answer.
        fix: The smallest change found, in words, or that none was found.
        causes: Those about the policy first. If there are none, `no_causes` says why, and otherwise it is "".
        is_graze: Whether a meaningless disturbance often avoids it. It then has no causes.
    """

    run: int
    frame: int
    kind: str
    text: str
    plays_on: str
    last_avoidable: int | None
    rescue: str
    rescue_title: Annotated[str, Mark.HIDDEN]
    tries: int
    fix: str
    rescue_run: int | None
    fix_run: int | None
    causes: tuple[SavedCause, ...]
    no_causes: str
    is_graze: bool


@dataclass(frozen=True, kw_only=True)
class WhatifResult:
    """An answer for each failure that was asked about. There is none if the run did not fail, or met `expect`."""

    answers: tuple[SavedAnswer, ...]


@operation
def whatif(request: WhatifRequest) -> Work[WhatifResult]:
    """Finds by experiment when each failure of a run became certain, its smallest fix and its causes.

    What has been found is saved even if the work is stopped, or the agent fails.
    """
    policy = None if request.agent is None else PolicySpec(request.agent, request.timeout_s)
    number, place = request.run, f"run {request.run}"
    answers: dict[int, Answer] = {}

    def take(answer: Answer) -> None:
        answers[id(answer)] = answer  # Each comes again whenever it has grown.

    with (yield from open_runs_to_edit(request.file, request.scene)) as recording:
        parent = load_run(recording, number)
        with at_place(request.file, place):
            check_branchable(parent)
        check_branch_path(recording, request.file, request.output, force=request.force)
        try:
            with at_place(request.file, place):
                yield from relaying(
                    answering(parent, request.frame, policy, expect=request.expect, folder=request.file.parent), take
                )
        finally:
            with deferred_interrupts():
                if recording.refresh() and answers:  # A hunt may have moved the run meanwhile, or dropped it.
                    number = recording.add(parent)
                for answer in answers.values():
                    for branch in answer.evidence:
                        add_evidence(recording, branch)
                if recording.is_dirty or (request.output is not None and answers):
                    save_findings(recording, request.output, _sentences(answers.values()))
        saved = tuple(_describe(answer, recording, number) for answer in answers.values())
    for warning in dict.fromkeys(answer.warning for answer in answers.values() if answer.warning):
        yield note(warning)
    if request.frame is not None and saved and saved[0].frame < request.frame:
        yield note(f"Frame {request.frame} belongs to a failure that began at frame {saved[0].frame}.")
    return WhatifResult(answers=saved)


def _sentences(answers: Iterable[Answer]) -> Iterator[str]:
    for answer in answers:
        yield from (answer.text, answer.rescue, answer.fix, *(cause.text for cause in answer.causes))


def add_evidence(recording: EditableRecording, branch: Run) -> bool:
    """Adds an answer's branch to a recording that does not hold it yet, and returns whether it did.

    A question that was asked before finds the same branch again. `branch` then takes the earlier one's `uid`, and the
    earlier one takes what `branch` stores of its answer. It may have been added before that answer was whole.
    """
    earlier = _earlier_copy(recording, branch)
    if earlier is None:
        recording.add(branch)
        return True
    branch.uid = earlier.uid
    if SAVED_ANSWER in branch.info:
        earlier.info = earlier.info | {SAVED_ANSWER: branch.info[SAVED_ANSWER]}
    recording.update(earlier)
    return False


def _earlier_copy(recording: EditableRecording, branch: Run) -> Run | None:
    """Finds the run of a recording that is this branch, or has the same name, note and course."""
    if (number := recording.index_of(branch.uid)) is not None:
        return recording.load(number)
    for relative in recording.family(branch.parent_uid or ""):
        if (relative.parent_uid, relative.name, relative.note) == (branch.parent_uid, branch.name, branch.note):
            earlier = recording.load(relative.number)
            if earlier.spec == branch.spec and first_difference(earlier, branch) is None:
                return earlier
    return None


def _describe(answer: Answer, recording: EditableRecording, parent_number: int) -> SavedAnswer:
    def number_of(run: Run | None) -> int | None:
        return None if run is None else recording.index_of(run.uid)

    causes = tuple(
        SavedCause(
            kind=each.kind,
            subject=each.subject,
            strength=each.strength,
            text=each.text,
            run=number_of(each.run),
            tries=each.tries,
            share=each.share,
            placebo_share=each.placebo_share,
            is_about_policy=each.is_about_policy,
        )
        for each in answer.causes
    )
    return SavedAnswer(
        run=parent_number,
        frame=answer.frame,
        kind=answer.kind,
        text=answer.text,
        plays_on=answer.plays_on,
        last_avoidable=answer.last_avoidable,
        rescue=answer.rescue,
        rescue_title=answer.rescue_title,
        tries=answer.tries,
        fix=answer.fix,
        rescue_run=number_of(answer.rescue_run),
        fix_run=number_of(answer.fix_run),
        causes=causes,
        no_causes=answer.no_causes,
        is_graze=answer.is_graze,
    )
