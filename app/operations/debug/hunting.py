"""Hunting for the scenes on which an agent does worst, and saving the finds as they come."""

from dataclasses import dataclass

from ....sim import registry
from ....sim.core.address import SceneSpec
from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.core.system.interrupts import deferred_interrupts
from ....sim.debug.hunting import TRIES, Hunt, hunting
from ....sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec
from ....sim.recordings.draft import DraftRecording
from ....sim.recordings.file.summary import RunSummary
from ..agents import keeping_broken_run
from ..calling import Address, AgentName, OutputPath, ending_with, note, operation, relaying
from ..outputs import check_recording_path


@dataclass(frozen=True, kw_only=True)
class HuntRequest:
    """Where to hunt, and for how long.

    Attributes:
        address: The scene whose layouts, orders of blocks or variants are searched, or its file.
        agent: Who plays them.
        output: The recording, for the worst runs and their shrunk forms.
        tries: The episodes of the search. Shrinking the finds takes some more.
        seed: The search's.
        expect: What should hold in each episode, or None for the scene's own test of failure.
        scheduler: The address of a Dask cluster to simulate on, or None for this machine.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
    """

    address: Address
    agent: AgentName
    output: OutputPath
    tries: int = TRIES
    seed: int = 0
    expect: str | None = None
    scheduler: str | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S


@dataclass(frozen=True, kw_only=True)
class HuntResult:
    """What a hunt has saved.

    Attributes:
        runs: Each find followed by its shrunk form, and then any good run followed by its broken branches.
        report: A paragraph for each kind of failure, the worst first.
    """

    runs: tuple[RunSummary, ...]
    report: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Finds:
    """A hunt's runs so far, with its report and any warning about the agent."""

    runs: tuple[Run, ...] = ()
    report: tuple[str, ...] = ()
    warning: str = ""


@operation
def hunt(request: HuntRequest) -> Work[HuntResult]:
    """Searches for the versions of a scene on which an agent does worst, and shrinks them.

    The recording always holds the finds so far. However the hunt ends, they come as an early `HuntResult`.
    """
    check_recording_path(request.output, force=request.force)
    draft = DraftRecording(request.output, force=request.force)
    saved = HuntResult(runs=(), report=())

    def save(finds: Finds) -> None:
        nonlocal saved
        with deferred_interrupts():
            numbers = draft.write(finds.runs)
            summaries = tuple(RunSummary.of(run, number) for run, number in zip(finds.runs, numbers, strict=True))
            saved = HuntResult(runs=summaries, report=finds.report)

    search = finding(
        registry.resolve(request.address),
        PolicySpec(request.agent, request.timeout_s),
        tries=request.tries,
        seed=request.seed,
        expect=request.expect,
        scheduler=request.scheduler,
    )
    finds = yield from ending_with(relaying(search, save), lambda: [Progress(1, 1, partial=saved)])
    if finds.warning:
        yield note(finds.warning)
    return HuntResult(runs=saved.runs, report=finds.report)


def finding(
    spec: SceneSpec,
    policy: PolicySpec,
    *,
    tries: int,
    seed: int,
    scheduler: str | None = None,
    limit: int | None = None,
    expect: str | None = None,
) -> Work[Finds]:
    """Hunts without saving. Each early result is the `Finds` so far. A run that breaks the agent joins them.

    Args:
        limit: The most steps of each try.
    """
    search = hunting(spec, policy, tries=tries, seed=seed, scheduler=scheduler, limit=limit, expect=expect)
    latest = Finds()

    def take(found: Hunt) -> Finds:
        nonlocal latest
        latest = Finds(runs=tuple(found.runs), report=tuple(found.report), warning=found.warning)
        return latest

    def with_broken(run: Run) -> Finds:
        return Finds(runs=(*latest.runs, run), report=latest.report, warning=latest.warning)

    return take((yield from keeping_broken_run(relaying(search, take), with_broken)))
