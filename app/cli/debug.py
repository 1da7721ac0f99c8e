"""`playhead verify`, `branch`, `diff`, `explain` and `confirm`. Each imports its operation only when it runs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np
import typer

from ...sim.core.errors import InputError
from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.recordings.file.summary import RunSummary
from .output import JsonFlag, guarded_stdout, print_json, print_note, print_text, run_quick, run_work
from .play import AGENT_HELP, Timeout, TrustFlag, print_runs
from .recordings import File, ForceFlag, SceneOption, shown_scene

if TYPE_CHECKING:
    from ..operations.debug import explaining, verifying

OneRun = Annotated[int | None, typer.Option("--run", metavar="R", help="Only this run, counted from 0.")]
_MOST_RUNS_LISTED = 12
_NO_AGENT_HELP = (
    "With none, the parent's actions are repeated. After --action or --edit, its own built-in agent or checkpoint "
    "plays on."
)
_EDIT_HELP = (
    'Change something by name: "move goal to 1,0.5", "remove hazard 2", "push torso by 50,0,0" or "hide vase 0". '
    "Repeat it for more. `inspect --at` lists a scene's edits."
)


def register(app: typer.Typer) -> None:
    for command in (verify, branch, diff, explain, confirm):
        app.command()(command)


def verify(
    file: File,
    run: OneRun = None,
    scene: SceneOption = "",
    as_json: JsonFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    trust: TrustFlag = False,
) -> None:
    """Simulates runs again, and names the first frame that differs."""
    from ..operations.debug import verifying

    request = verifying.VerifyRequest(file=file, run=run, scene=scene)
    result = run_work("Verifying", verifying.verify(request), print_json if as_json else _print_verified)
    if not as_json:
        unchecked = f" Not checked: {result.unchecked}." if result.unchecked else ""
        print_text(f"Matching: {result.matching}. Differing: {result.differing}.{unchecked}")
    if result.differing:
        raise typer.Exit(1)


def _print_verified(verified: "verifying.VerifiedRun") -> None:
    if verified.differs or verified.out_of <= _MOST_RUNS_LISTED:
        print_text(f"Run {verified.run}: {verified.text}")


def branch(
    file: File,
    at: Annotated[int, typer.Option(metavar="FRAME", help="The last frame that the branch shares with its parent.")],
    run: Annotated[int, typer.Option(metavar="R", help="The parent, counted from 0.")] = 0,
    agent: Annotated[str | None, typer.Option(metavar="A", help=f"{AGENT_HELP} {_NO_AGENT_HELP}")] = None,
    action: Annotated[
        str | None, typer.Option(metavar="JSON", help="Force this action, as in [1,0]. A null is left to the agent.")
    ] = None,
    steps: Annotated[int, typer.Option(metavar="N", help="For how many steps the action is forced.")] = 1,
    edit: Annotated[list[str] | None, typer.Option(metavar="TEXT", help=_EDIT_HELP)] = None,
    until: Annotated[int | None, typer.Option(metavar="FRAME", help="Stop at this frame.")] = None,
    wipe_memory: Annotated[
        bool, typer.Option("--wipe-memory", help="The agent goes on with no memory of the past.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the runs and the branch here instead.")
    ] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    scene: SceneOption = "",
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Adds a branch to a recording. Its parent stays as it is."""
    from ..operations.debug import branching

    request = branching.BranchRequest(
        file=file,
        run=run,
        frame=at,
        agent=agent,
        action=None if action is None else _read_action(action),
        steps=steps,
        edits=tuple(edit or ()),
        until=until,
        wipe_memory=wipe_memory,
        output=output,
        force=force,
        timeout_s=timeout,
        scene=scene,
    )

    def show(summary: RunSummary) -> None:
        if summary.branch_frame != at and at >= 0:
            print_note(f"Frame {at} lies inside a step, so the agent took over at frame {summary.branch_frame}.")
        if as_json:
            print_json(summary)
        else:
            print_runs([summary])

    with guarded_stdout():
        show(run_quick(branching.branch(request), show))


def _read_action(text: str) -> tuple[float | None, ...]:
    """Reads a JSON list of numbers, which may be nested, or one number."""
    try:
        numbers = np.array(json.loads(text), object).ravel().tolist()
        return msgspec.convert(numbers, tuple[float | None, ...])
    except (ValueError, RecursionError):
        raise InputError(f'--action is {text!r:.80}. Give a JSON list of numbers, as in --action "[1,0]".') from None


def diff(
    file: File,
    first: Annotated[int, typer.Argument(metavar="R1", help="A run, counted from 0.")],
    second: Annotated[int, typer.Argument(metavar="R2", help="Another run.")],
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Finds the first frame at which two runs differ."""
    from ..operations.debug import comparing

    result = run_quick(comparing.diff(comparing.DiffRequest(file=file, first=first, second=second, scene=scene)))
    if as_json:
        print_json(result)
        return
    print_text(result.text)
    for side, number in enumerate(result.runs):
        score = f"return {result.returns[side]:.2f}, cost {result.costs[side]:.2f}"
        print_text(f"Run {number}: {result.frames[side]} frames, {score}, {result.outcomes[side]}")


def explain(
    file: File,
    run: OneRun = None,
    common: Annotated[bool, typer.Option("--common", help="Say only what the runs' failures have in common.")] = False,
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Says why runs went as they did, and what their failures have in common."""
    from ..operations.debug import explaining

    request = explaining.ExplainRequest(file=file, run=run, only_common=common, adds_common=not as_json, scene=scene)
    result = run_work("Explaining", explaining.explain(request), print_json if as_json else _print_explained)
    if result.common is None:
        return
    if as_json:
        for pattern in result.common:
            print_json(pattern)
    else:
        _print_common(result.common)


def confirm(
    file: File,
    run: Annotated[int, typer.Option(metavar="R", help="The run, counted from 0.")] = 0,
    python: Annotated[
        str, typer.Option(metavar="PATH", help="A Python that has the original package. It is remembered.")
    ] = "",
    agent: Annotated[str | None, typer.Option(metavar="A", help=f"{AGENT_HELP} With none, the run's own.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the runs and the new one here instead.")
    ] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Plays a Goal or Fading run again in the real Safety-Gymnasium, and says whether it fails there too."""
    from ..operations.debug import confirming

    request = confirming.ConfirmRequest(
        file=file, run=run, python=python, agent=agent, output=output, force=force, timeout_s=timeout, scene=scene
    )
    with guarded_stdout():
        result = run_work("Confirming", confirming.confirm(request))
        if as_json:
            print_json(result)
            return
        for sentence in result.sentences:
            print_text(sentence)
        print_text(f"The original's run is run {result.runs[1]} of {output or file}.")


def _print_explained(explained: "explaining.ExplainedRun") -> None:
    ending = "" if explained.findings else ": no findings"
    print_text(f"Run {explained.run}: {shown_scene(explained.scene)}, {explained.agent}{ending}")
    for finding in explained.findings:
        print_text(f"  frame {finding.frame:>4}  {finding.text}")


def _print_common(patterns: "Sequence[explaining.CommonFailure]") -> None:
    from ...sim.debug.patterns import NO_FAILURES

    print_text("What the failures have in common:" if patterns else NO_FAILURES)
    for pattern in patterns:
        listed = ", ".join(map(str, pattern.runs[:_MOST_RUNS_LISTED]))
        unlisted = len(pattern.runs) - _MOST_RUNS_LISTED
        more = f" and {unlisted:,} more" if unlisted > 0 else ""
        print_text(f"  {pattern.text} Runs {listed}{more}.")
