"""Saying why the runs of a file went as they did, and what their failures have in common."""

from dataclasses import dataclass
from typing import Annotated

from ....sim import debug, registry
from ....sim.core.abilities import Finding
from ....sim.core.errors import InputError
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.debug.patterns import finding_patterns
from ....sim.recordings.file.summary import RunSummary
from ..calling import Address, InputPath, operation
from ..encoding import Mark
from ..opening import open_runs
from .each_run import chosen_numbers, examining


@dataclass(frozen=True, kw_only=True)
class ExplainRequest:
    """Which runs to explain.

    Attributes:
        file: Holds them.
        run: The number of the only one, from 0, or None for all.
        only_common: Whether to say only what the runs' failures have in common.
        adds_common: Whether to say that too, after explaining several runs.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    run: int | None = None
    only_common: bool = False
    adds_common: bool = True
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class RunFinding:
    """One sentence on what happened at a frame.

    Attributes:
        better_action: An action that is worth trying there, if there is one.
    """

    kind: str
    frame: int
    text: str
    better_action: Annotated[tuple[float, ...] | None, Mark.OPTIONAL] = None


@dataclass(frozen=True, kw_only=True)
class ExplainedRun:
    """A run's number, its scene's address, who played it, and its findings."""

    run: int
    scene: str
    agent: Annotated[str, Mark.HIDDEN]
    findings: tuple[RunFinding, ...]


@dataclass(frozen=True, kw_only=True)
class CommonFailure:
    """Something that holds of `count` out of `total` of one agent's failures or runs.

    Attributes:
        runs: The numbers of the runs that show it.
        overall: For a condition, the share of all moments at which it holds.
    """

    text: str
    count: int
    total: int
    runs: tuple[int, ...]
    overall: float | None
    agent: str


@dataclass(frozen=True, kw_only=True)
class ExplainResult:
    """The findings of each run, and what the failures have in common, which is None if it was not looked for."""

    runs: tuple[ExplainedRun, ...]
    common: tuple[CommonFailure, ...] | None


@operation
def explain(request: ExplainRequest) -> Work[ExplainResult]:
    """Says why runs went as they did, and what their failures have in common. Early results are `ExplainedRun`s."""
    if request.only_common and request.run is not None:
        raise InputError("--common looks at all the runs of a file. Leave out --run.")
    with (yield from open_runs(request.file, request.scene)) as recording:
        numbers = () if request.only_common else chosen_numbers(recording, request.run)
        runs = yield from examining(
            recording, numbers, _explain_run, lambda number, found: _describe(recording.summary(number), found)
        )
        if not request.only_common and not (request.adds_common and len(runs) > 1):
            return ExplainResult(runs=runs, common=None)
        patterns = yield from finding_patterns(recording, len(recording))
    common = tuple(
        CommonFailure(
            text=each.text,
            count=each.count,
            total=each.total,
            runs=tuple(each.runs),
            overall=each.overall,
            agent=each.agent,
        )
        for each in patterns
    )
    return ExplainResult(runs=runs, common=common)


def _explain_run(run: Run) -> list[Finding]:
    with registry.borrow_scene(run.spec) as scene:
        return debug.explain(run, scene=scene)


def _describe(summary: RunSummary, found: list[Finding]) -> ExplainedRun:
    findings = tuple(
        RunFinding(kind=each.kind, frame=each.frame, text=each.text, better_action=each.better_action) for each in found
    )
    return ExplainedRun(run=summary.number, scene=summary.scene, agent=summary.short_agent, findings=findings)
