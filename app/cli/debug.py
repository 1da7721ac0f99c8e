"""`playhead verify`, `branch`, `diff` and `explain`."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from ...sim import debug, registry
from ...sim.core.abilities import Difference, Finding
from ...sim.core.errors import InputError
from ...sim.core.progress import Progress
from ...sim.core.run import Run
from ...sim.core.runner import note_failure
from ...sim.debug.patterns import NO_FAILURES, Pattern, finding_patterns
from ...sim.jobs import parallel_map
from ...sim.policies.contract import AgentError
from ...sim.policies.host import DEFAULT_TIMEOUT_S
from ...sim.recordings.recording import Recording
from ..operations.opening import load_run
from .output import JsonFlag, guarded_stdout, print_json, print_note, print_text, progress_bar, run_work
from .play import AGENT_HELP, Timeout, mark_agent_error, open_agent, print_runs
from .recordings import File, ForceFlag, SceneOption, check_branch_path, open_runs

T = TypeVar("T")

OneRun = Annotated[int | None, typer.Option("--run", metavar="R", help="Only this run, counted from 0.")]
_FEW_RUNS = 12  # Up to here, every run gets a line, and starting workers does not pay.

_scene_for = functools.lru_cache(maxsize=4)(registry.build)


def register(app: typer.Typer) -> None:
    for command in (verify, branch, diff, explain):
        app.command()(command)


def verify(file: File, run: OneRun = None, scene: SceneOption = "", as_json: JsonFlag = False) -> None:
    """Simulates runs again, and names the first frame that differs."""
    matching = differing = unchecked = 0
    with open_runs(file, scene) as recording:
        for number, result in _for_each_run(recording, run, "Verifying", _verified):
            unchecked += result.method == "none"
            matching += result.matches and result.method != "none"
            differing += not result.matches
            if as_json:
                versions = {"recorded_versions": result.recorded_versions, "current_versions": result.current_versions}
                is_ok = None if result.method == "none" else result.matches
                facts = {"run": number, "ok": is_ok, "method": result.method, "text": result.text}
                print_json(facts | _difference_facts(result.difference) | versions)
            elif not result.matches or run is not None or len(recording) <= _FEW_RUNS:
                print_text(f"Run {number}: {result.text}")
    if not as_json:
        print_text(f"Matching: {matching}. Differing: {differing}." + f" Not checked: {unchecked}." * bool(unchecked))
    if differing:
        raise typer.Exit(1)


def branch(
    file: File,
    at: Annotated[int, typer.Option(metavar="FRAME", help="The last frame that the branch shares with its parent.")],
    run: Annotated[int, typer.Option(metavar="R", help="The parent, counted from 0.")] = 0,
    agent: Annotated[
        str | None, typer.Option(metavar="A", help=f"{AGENT_HELP} With none, the parent's actions are repeated.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the runs and the branch here instead.")
    ] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Adds a branch to a recording. Its parent stays as it is."""
    with open_runs(file, scene) as recording:
        check_branch_path(recording, file, output, force=force)
        parent, failure = load_run(recording, run), None
        try:
            with guarded_stdout():
                new = _branched(parent, at, agent, timeout)
        except AgentError as error:
            if error.run is None:
                raise
            new, failure = mark_agent_error(error.run, error), error
        except InputError as error:
            raise InputError(f"{file}, run {run}: {error}") from error
        note_failure(_scene_for(new.spec), new)
        recording.add(new)
        recording.save(output)
        summary = recording.summary(recording.index_of(new.uid) or 0)
    if new.branch_frame != at:
        print_note(f"Frame {at} lies inside a step, so the agent took over at frame {new.branch_frame}.")
    if as_json:
        print_json(summary.to_json())
    else:
        print_runs([summary])
    if failure is not None:
        raise failure


def _branched(parent: Run, frame: int, agent: str | None, timeout_s: float) -> Run:
    scene = _scene_for(parent.spec)
    if agent is None:
        return debug.branch(parent, frame, scene=scene)
    with open_agent(agent, timeout_s, scene) as player:
        return debug.branch(parent, frame, player, scene=scene)


def diff(
    file: File,
    first: Annotated[int, typer.Argument(metavar="R1", help="A run, counted from 0.")],
    second: Annotated[int, typer.Argument(metavar="R2", help="Another run.")],
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Finds the first frame at which two runs differ."""
    with open_runs(file, scene) as recording:
        a, b = load_run(recording, first), load_run(recording, second)
    difference = debug.first_difference(a, b)
    totals = {
        "runs": [first, second],
        "frames": [a.frame_count, b.frame_count],
        "return": [a.total_reward, b.total_reward],
        "cost": [a.total_cost, b.total_cost],
        "outcome": [a.outcome, b.outcome],
    }
    if as_json:
        print_json(_difference_facts(difference) | totals)
        return
    print_text(debug.describe_difference(difference) if difference else f"Runs {first} and {second} are identical.")
    for number, each in ((first, a), (second, b)):
        score = f"return {each.total_reward:.2f}, cost {each.total_cost:.2f}"
        print_text(f"Run {number}: {each.frame_count} frames, {score}, {each.outcome}")


def explain(
    file: File,
    run: OneRun = None,
    common: Annotated[bool, typer.Option("--common", help="Say only what the runs' failures have in common.")] = False,
    scene: SceneOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Says why runs went as they did, and what their failures have in common."""
    if common and run is not None:
        raise InputError("--common looks at all the runs of a file. Leave out --run.")
    with open_runs(file, scene) as recording:
        for number, findings in () if common else _for_each_run(recording, run, "Explaining", _explained):
            summary = recording.summary(number)
            if as_json:
                print_json({"run": number, "scene": summary.scene, "findings": list(map(_finding_facts, findings))})
                continue
            print_text(f"Run {number}: {summary.scene}, {summary.short_agent}" + ("" if findings else ": no findings"))
            for finding in findings:
                print_text(f"  frame {finding.frame:>4}  {finding.text}")
        if common or (run is None and len(recording) > 1 and not as_json):
            _print_patterns(run_work("Comparing", finding_patterns(recording, len(recording))), as_json)


def _print_patterns(patterns: list[Pattern], as_json: bool) -> None:
    if not as_json:
        print_text("What the failures have in common:" if patterns else NO_FAILURES)
    for pattern in patterns:
        if as_json:
            print_json(pattern._asdict())
        else:
            more = f" and {len(pattern.runs) - _FEW_RUNS:,} more" if len(pattern.runs) > _FEW_RUNS else ""
            print_text(f"  {pattern.text} Runs {', '.join(map(str, pattern.runs[:_FEW_RUNS]))}{more}.")


def _verified(run: Run) -> debug.Verification:
    return debug.verify(run, scene=_scene_for(run.spec))


def _explained(run: Run) -> list[Finding]:
    return debug.explain(run, scene=_scene_for(run.spec))


def _difference_facts(difference: Difference | None) -> dict[str, Any]:
    return dict(zip(("first_difference", "quantity", "size"), difference or (None,) * 3, strict=True))


def _finding_facts(finding: Finding) -> dict[str, Any]:
    better = {} if finding.better_action is None else {"better_action": finding.better_action}
    return {"kind": finding.kind, "frame": finding.frame, "text": finding.text, **better}


def _for_each_run(
    recording: Recording, only: int | None, title: str, function: Callable[[Run], T]
) -> Iterator[tuple[int, T]]:
    numbers = range(len(recording)) if only is None else [only]
    runs = (load_run(recording, number) for number in numbers)
    results = parallel_map(function, runs, workers=1 if len(numbers) <= _FEW_RUNS else None)
    with progress_bar(title) as show, contextlib.closing(results):
        for done, (number, result) in enumerate(zip(numbers, results, strict=True), 1):
            show(Progress(done, len(numbers)))
            yield number, result
