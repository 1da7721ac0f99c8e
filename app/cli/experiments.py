"""`playhead whatif`, `hunt`, `keep` and `check`. Each imports its operation only when it runs."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.core.runner import MAX_SEED
from ...sim.core.system.desktop import shell_word
from ...sim.debug.hunting import MAX_TRIES, TRIES
from ...sim.recordings.file.summary import RunSummary
from .learn import Scheduler
from .output import JsonFlag, print_json, print_note, print_table, print_text, run_quick, run_work
from .play import AGENT_HELP, Timeout, TrustFlag
from .recordings import File, ForceFlag, SceneOption

if TYPE_CHECKING:
    from ..operations.debug import answering, cases

RunNumber = Annotated[int, typer.Option("--run", metavar="R", help="The run, counted from 0.")]
Agent = Annotated[str, typer.Option(metavar="A", help=AGENT_HELP)]
Expect = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help='What should hold, as in "return>1000". A run that breaks it has failed.'),
]


def register(app: typer.Typer) -> None:
    for command in (whatif, hunt, keep, check):
        app.command()(command)


def _output(text: str) -> Any:
    return typer.Option("-o", "--output", metavar="FILE", help=text)


def whatif(
    file: File,
    run: RunNumber = 0,
    at: Annotated[
        int | None,
        typer.Option(
            metavar="FRAME", help="Only the failure there. With --expect, any frame from which that should hold."
        ),
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="A", help=f"Plays on after each change. {AGENT_HELP}")] = None,
    expect: Expect = None,
    output: Annotated[Path | None, _output("Write the runs and the new branches here instead.")] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    scene: SceneOption = "",
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Finds by experiment when each failure of a run became certain, its smallest fix and its causes."""
    from ..operations.debug import answering

    request = answering.WhatifRequest(
        file=file,
        run=run,
        frame=at,
        agent=agent,
        expect=expect,
        output=output,
        force=force,
        timeout_s=timeout,
        scene=scene,
    )
    result = run_work("Experimenting", answering.whatif(request))
    for answer in result.answers:
        if as_json:
            print_json(answer)
        else:
            _print_answer(answer)
    if not result.answers:
        stretch = "" if at is None else f" from frame {at} on"
        met = f': it meets "{expect}"{stretch}' if expect else ""
        print_note(f"Run {run} has no failure to look into{met}.")


def _print_answer(answer: "answering.SavedAnswer") -> None:
    print_text(f"Run {answer.run}, frame {answer.frame}: {answer.text}")
    if answer.rescue:
        _print_claim(answer.rescue_title, answer.rescue, answer.rescue_run)
    _print_claim("Smallest fix", answer.fix, answer.fix_run)
    for cause in answer.causes:
        _print_claim("Cause", cause.text, cause.run)
    if not answer.causes:
        _print_claim("Cause", answer.no_causes, None)
    print_text(f"  {answer.tries} tries. {answer.plays_on}")


def _print_claim(title: str, text: str, evidence_run: int | None) -> None:
    evidence = "" if evidence_run is None else f" (run {evidence_run})"
    print_text(f"  {title:<13} {text}{evidence}")


def hunt(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="A scene, as in `playhead list`, or its file.")],
    agent: Agent,
    output: Annotated[Path, _output("The recording, for the worst runs and their shrunk forms.")],
    tries: Annotated[int, typer.Option(min=1, max=MAX_TRIES, metavar="N", help="The episodes of the search.")] = TRIES,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, metavar="N", help="The search's seed.")] = 0,
    expect: Expect = None,
    scheduler: Scheduler = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    as_json: JsonFlag = False,
) -> None:
    """Searches for the seeds, layouts or variants on which an agent does worst, and for what breaks a good run."""
    from ..operations.debug import hunting

    request = hunting.HuntRequest(
        address=address,
        agent=agent,
        output=output,
        tries=tries,
        seed=seed,
        expect=expect,
        scheduler=scheduler,
        force=force,
        timeout_s=timeout,
    )
    result = run_work("Hunting", hunting.hunt(request), lambda saved: _print_finds(saved.runs, as_json=as_json))
    for line in result.report:
        if as_json:
            print_note(line)
        else:
            print_text(line)
    print_note(f"To see them: playhead {shell_word(str(output))}")


def _print_finds(runs: Sequence[RunSummary], *, as_json: bool) -> None:
    if as_json:
        for run in runs:
            print_json(run)
    elif runs:
        rows = [
            (run.number, run.name or "Found", run.seed, run.steps, run.total_reward, run.total_cost, run.failure_text)
            for run in runs
        ]
        print_table(("Run", "What", "Seed", "Steps", "Return", "Cost", "Failure"), rows)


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
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    trust: TrustFlag = False,
) -> None:
    """Saves a situation from a run as a case for `playhead check`."""
    from ..operations.debug import cases

    request = cases.KeepRequest(
        file=file, run=run, frame=at, expect=expect, steps=steps, output=output, force=force, scene=scene
    )
    result = run_quick(cases.keep(request))
    if result.frame != at:
        print_note(f"Frame {at} lies inside a step, so the case starts at frame {result.frame}.")
    if result.stricter is not None:
        print_note(f'An agent that stands still may pass this. To ask for progress too: --expect "{result.stricter}"')
    print_note(f"Wrote {output}. To try an agent on it: playhead check {shell_word(str(output))} --agent A")


def check(
    path: Annotated[Path, typer.Argument(metavar="FILE|FOLDER", help="Cases that `playhead keep` saved.")],
    agent: Agent,
    junit_path: Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML.")] = None,
    output: Annotated[Path | None, _output("For the runs that fail; else they go in your data folder.")] = None,
    scheduler: Scheduler = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Plays saved cases with an agent, and exits with 1 if any fails."""
    from ..operations.debug import cases

    request = cases.CheckRequest(
        path=path, agent=agent, junit=junit_path, output=output, scheduler=scheduler, force=force, timeout_s=timeout
    )
    result = run_work("Checking", cases.check(request), print_json if as_json else _print_checked)
    if not as_json:
        print_text(f"Passed: {result.passed}. Failed: {result.failed}.")
    if result.failed:
        raise typer.Exit(1)


def _print_checked(checked: "cases.CheckedCase") -> None:
    labels = f" ({'; '.join(checked.labels)})" if checked.labels else ""
    print_text(f"{'passed' if checked.passed else 'FAILED'}  {checked.name}: {checked.text}{labels}")


def withdraw_report(words: Sequence[str], reason: str) -> None:
    """Withdraws the earlier report that `--junit` names, in a command line of `check` that cannot be parsed."""
    from ..operations.debug import cases

    for word, following in itertools.pairwise([*words, ""]):
        flag, _, value = word.partition("=")
        if flag == "--junit":
            cases.withdraw_report(Path(value or following), reason)
