"""`playhead whatif`, `hunt`, `keep` and `check`."""

import contextlib
import itertools
import shlex
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ...sim import registry
from ...sim.core.errors import InputError, at_place
from ...sim.core.experiments import CaseTerms
from ...sim.core.run import Run
from ...sim.core.runner import MAX_SEED
from ...sim.core.system.folders import data_dir
from ...sim.core.system.inputs import is_same_file
from ...sim.core.system.interrupts import deferred_interrupts
from ...sim.debug import cases, hunting, junit
from ...sim.debug.branching import check_branchable
from ...sim.debug.comparing import first_difference
from ...sim.debug.whatif import Answer, answering
from ...sim.policies.contract import AgentError
from ...sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec
from ...sim.recordings.draft import Draft
from ...sim.recordings.file.summary import RunSummary
from ...sim.recordings.recording import Recording
from ...sim.recordings.writer import write_recording
from ..operations.opening import load_run
from ..operations.outputs import check_recording_path, check_report_path
from .learn import Scheduler
from .output import JsonFlag, print_json, print_note, print_table, print_text, run_work
from .play import AGENT_HELP, Timeout, mark_agent_error
from .recordings import File, ForceFlag, SceneOption, check_branch_path, open_runs

RunNumber = Annotated[int, typer.Option("--run", metavar="R", help="The run, counted from 0.")]
Agent = Annotated[str, typer.Option(metavar="A", help=AGENT_HELP)]


def register(app: typer.Typer) -> None:
    for command in (whatif, hunt, keep, check):
        app.command()(command)


def _output(text: str) -> Any:
    return typer.Option("-o", "--output", metavar="FILE", help=text)


def whatif(
    file: File,
    run: RunNumber = 0,
    at: Annotated[int | None, typer.Option(metavar="FRAME", help="Only the failure at this frame.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="A", help=f"Plays on after each change. {AGENT_HELP}")] = None,
    output: Annotated[Path | None, _output("Write the runs and the new branches here instead.")] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Finds by experiment when each failure of a run became certain, its smallest fix and its causes."""
    with open_runs(file, scene) as recording:
        parent, answers = load_run(recording, run), dict[int, Answer]()
        with at_place(file, f"run {run}"):
            check_branchable(parent)
        check_branch_path(recording, file, output, force=force)
        work = answering(parent, at, None if agent is None else PolicySpec(agent, timeout), folder=file.parent)
        try:
            with at_place(file, f"run {run}"):
                run_work("Experimenting", work, lambda answer: answers.update({id(answer): answer}))
        finally:  # What was found before Ctrl+C, or before the agent failed, is kept.
            with deferred_interrupts():
                if recording.refresh() and answers:  # A hunt may have moved the run meanwhile, or dropped it.
                    run = recording.add(parent)
                for branch in (branch for answer in answers.values() for branch in answer.evidence):
                    _add_once(recording, branch)
                if recording.is_dirty or (output is not None and answers):
                    recording.save(output)
        for warning in dict.fromkeys(answer.warning for answer in answers.values() if answer.warning):
            print_note(warning)
        for answer in answers.values():
            (_print_answer_json if as_json else _print_answer)(recording, run, answer)
    if not answers:
        print_note(f"Run {run} has no failure to look into.")


def _add_once(recording: Recording, branch: Run) -> None:
    """A question that was asked before finds the same branch again. Its number is then the earlier one's."""
    for each in recording.family(branch.parent_uid or ""):
        if (each.parent_uid, each.name, each.note) == (branch.parent_uid, branch.name, branch.note):
            earlier = recording.load(each.number)
            if earlier.spec == branch.spec and first_difference(earlier, branch) is None:
                branch.uid = earlier.uid
                return
    recording.add(branch)


def _print_answer_json(recording: Recording, run: int, answer: Answer) -> None:
    causes = [
        {
            "kind": each.kind,
            "object": each.subject,
            "strength": each.strength,
            "text": each.text,
            "run": _number(recording, each.run),
        }
        for each in answer.causes
    ]
    texts = {
        key: getattr(answer, key)
        for key in ("frame", "kind", "text", "plays_on", "last_avoidable", "rescue", "tries", "fix")
    }
    runs = {key: _number(recording, getattr(answer, key)) for key in ("rescue_run", "fix_run")}
    print_json({"run": run, **texts, **runs, "causes": causes})


def _print_answer(recording: Recording, run: int, answer: Answer) -> None:
    print_text(f"Run {run}, frame {answer.frame}: {answer.text}")
    lines = [(answer.rescue_title, answer.rescue, answer.rescue_run), ("Smallest fix", answer.fix, answer.fix_run)]
    lines += [("Cause", cause.text, cause.run) for cause in answer.causes] or [
        ("Cause", f"None found in {answer.tries} tries.", None)
    ]
    for title, text, branch in lines:
        print_text(f"  {title:<13} {text}" + ("" if branch is None else f" (run {_number(recording, branch)})"))
    print_text(f"  {answer.tries} tries. {answer.plays_on}")


def _number(recording: Recording, run: Run | None) -> int | None:
    return None if run is None else recording.index_of(run.uid)


def hunt(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="A scene, as in `playhead list`, or its file.")],
    agent: Agent,
    output: Annotated[Path, _output("The recording, for the worst runs and their shrunk forms.")],
    tries: Annotated[
        int, typer.Option(min=1, max=hunting.MAX_TRIES, metavar="N", help="The episodes of the search.")
    ] = hunting.TRIES,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, metavar="N", help="The search's seed.")] = 0,
    scheduler: Scheduler = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    as_json: JsonFlag = False,
) -> None:
    """Searches for the layouts, orders of blocks or variants on which an agent does worst, and shrinks them."""
    check_recording_path(output, force=force)
    draft, saved = Draft(output, force=force), dict[int, Run]()

    def save(runs: list[Run]) -> None:
        with deferred_interrupts():
            numbers = draft.write(runs)
            saved.clear()
            saved.update(zip(numbers, runs, strict=True))

    work = hunting.hunting(registry.resolve(address), PolicySpec(agent, timeout), tries, seed, scheduler)
    try:
        found = run_work("Hunting", work, lambda found: save(found.runs))
    except AgentError as error:
        if error.run is not None:  # A scene that breaks the agent is a find too.
            save([*saved.values(), mark_agent_error(error.run, error)])
        raise
    finally:
        summaries = [RunSummary.of(run, number) for number, run in saved.items()]
        for summary in summaries if as_json else ():
            print_json(summary.to_json())
        if summaries and not as_json:
            rows = (
                (r.number, r.name or "Found", r.seed, r.steps, r.total_reward, r.total_cost, r.failure_text)
                for r in summaries
            )
            print_table(("Run", "What", "Seed", "Steps", "Return", "Cost", "Failure"), rows)
    if found.warning:
        print_note(found.warning)
    for line in found.report:
        (print_note if as_json else print_text)(line)
    print_note(f"To see them: playhead {shlex.quote(str(output))}")


def keep(
    file: File,
    at: Annotated[int, typer.Option(metavar="FRAME", help="The situation. An agent will play on from here.")],
    expect: Annotated[
        str, typer.Option(metavar="TEXT", help='What should hold over the steps that follow: "cost<=0".')
    ],
    output: Annotated[Path, _output("The case, a recording.")],
    run: RunNumber = 0,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many follow; else all to the end.")] = None,
    force: ForceFlag = False,
    scene: SceneOption = "",
) -> None:
    """Saves a situation from a run as a case for `playhead check`."""
    check_recording_path(output, force=force)
    with open_runs(file, scene) as recording:
        parent = load_run(recording, run)
        with at_place(file, f"run {run}"):
            case = cases.keep(parent, at, expect, steps)
            stricter = cases.offered(registry.build(parent.spec), parent, CaseTerms(at, expect, steps)).expect
    write_recording(output, [case], force=force)
    if case.last_frame != at:
        print_note(f"Frame {at} lies inside a step, so the case starts at frame {case.last_frame}.")
    if stricter != expect:
        print_note(f'An agent that stands still may pass this. To ask for progress too: --expect "{stricter}"')
    print_note(f"Wrote {output}. To try an agent on it: playhead check {shlex.quote(str(output))} --agent A")


def check(
    path: Annotated[Path, typer.Argument(metavar="FILE|FOLDER", help="Cases that `playhead keep` saved.")],
    agent: Agent,
    junit_path: Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML.")] = None,
    output: Annotated[Path | None, _output("For the runs that fail; else they go in your data folder.")] = None,
    scheduler: Scheduler = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    as_json: JsonFlag = False,
) -> None:
    """Plays saved cases with an agent, and exits with 1 if any fails."""
    report = None if junit_path is None else _start_report(junit_path, agent, output, force=force)
    results: list[cases.Checked] = []

    def show(result: cases.Checked) -> None:
        results.append(result)
        if report is not None:
            report.add(result)
        if as_json:
            print_json({"case": result.name, "ok": result.passed, "text": result.text, "labels": list(result.labels)})
        else:
            labels = f" ({'; '.join(result.labels)})" if result.labels else ""
            print_text(f"{'passed' if result.passed else 'FAILED'}  {result.name}: {result.text}{labels}")

    reason = ""
    try:
        if output is not None:
            check_recording_path(output, force=force)
        found = cases.find_cases(path)
        if report is not None:
            report.expect(found)
        run_work("Checking", cases.playing(found, PolicySpec(agent, timeout), scheduler), show)
    except Exception as error:
        reason = str(error)
        raise
    finally:
        with deferred_interrupts():
            if report is not None:
                report.write(reason)
            if failed := [result.run for result in results if not result.passed]:
                _save_failed(failed, output, force=force)
    if not as_json:
        print_text(f"Passed: {len(results) - len(failed)}. Failed: {len(failed)}.")
    if failed:
        raise typer.Exit(1)


def _start_report(path: Path, agent: str, output: Path | None, *, force: bool) -> junit.JUnitReport:
    """Comes before all that can fail, so that no earlier report is left standing."""
    if output is not None and is_same_file(path, output):
        reason = f"{path} is named for two outputs, and one would be lost. Give each its own name."
        _withdraw(path, reason)
        raise InputError(reason)
    check_report_path(path, junit.is_own_junit, force=force)
    return junit.JUnitReport(path, agent)


def withdraw_report(words: Sequence[str], reason: str) -> None:
    """For a command line of `check` that cannot be parsed: an earlier report must not pass for its result."""
    for word, following in itertools.pairwise([*words, ""]):
        flag, _, value = word.partition("=")
        if flag == "--junit":
            _withdraw(Path(value or following), reason)


def _withdraw(path: Path, reason: str) -> None:
    with contextlib.suppress(OSError, InputError):  # The command's own fault is the one to tell.
        if path.is_file() and junit.is_own_junit(path):
            junit.JUnitReport(path, "").write(reason)


def _save_failed(runs: list[Run], output: Path | None, *, force: bool) -> None:
    if output is None:
        output = data_dir() / "checks" / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}.playhead"
    write_recording(output, runs, force=force)
    print_note(f"Saved the runs that failed. To see them: playhead {shlex.quote(str(output))}")
