"""Writing runs in other people's formats or as a small recording, and writing the one-file recorder."""

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ....sim.core.errors import InputError
from ....sim.core.progress import Progress, Work
from ....sim.core.system.files import check_own, write_text
from ....sim.debug.retraining.corrections import CorrectionFinder
from ....sim.exchange.exporting import Export
from ....sim.exchange.one_file import recorder_source
from ....sim.exchange.sharing import with_branches
from ....sim.policies.host import PolicySpec
from ....sim.recordings.recording import Recording
from ..calling import Address, AgentName, InputPath, OutputPath, note, operation
from ..encoding import Mark
from ..opening import open_any
from ..outputs import check_not_code
from .formats import ExportFormat

_RELEASED_RECORDERS = ("e94860aacf23c8bc", "d1cf7b44034f5982")  # The `_digest` of each earlier release's recorder.


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    """Which runs to write, and as what.

    Attributes:
        file: A recording, a trajectory file, a data set or a folder. None only with `at_hand`.
        output: The file or folder to write.
        runs: The numbers of the runs. With none, all runs and curves are written.
        has_branches: Whether, in a recording, the branches of those runs come too.
        corrections: Whether to write only the steps at which a person or a fix took over from a policy.
        agent: That policy, which is asked what it would have done. None is for a built-in one or a checkpoint.
        scene: The address of a file that names none.
        force: Whether to replace any file that is in the way.
        is_confirmed: Whether to replace `output` itself, but none of the tables that go beside it.
        at_hand: In place of `file` and `runs`, those of a recording that is open already, from `choose_runs`.
        report: Is told of progress. The formats' libraries pull the runs, so the operation cannot yield meanwhile.
    """

    file: InputPath | None
    to: ExportFormat
    output: OutputPath
    runs: tuple[int, ...] = ()
    has_branches: bool = True
    corrections: bool = False
    agent: AgentName | None = None
    scene: Address = ""
    force: bool = False
    is_confirmed: bool = False
    at_hand: Annotated[Export | None, Mark.HIDDEN] = None
    report: Annotated[Callable[[Progress], object] | None, Mark.HIDDEN] = None


@dataclass(frozen=True, kw_only=True)
class RecorderRequest:
    """Where to write the one-file recorder.

    Attributes:
        force: Whether to replace a file that is not a release's recorder, unchanged.
    """

    output: OutputPath
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class Exported:
    """The files and folders that were written."""

    paths: tuple[Path, ...]


@operation
def export_runs(request: ExportRequest) -> Work[Exported]:
    """Writes runs as a Minari data set, an NPZ file, CSV tables or a recording, with no folders and no secrets."""
    if request.at_hand is not None:
        return (yield from _writing(request.at_hand, request))
    if request.file is None:
        raise InputError("There is nothing to export. Give a file of runs.")
    if request.agent is not None and not request.corrections:
        raise InputError("--agent names the policy that was corrected. Add --corrections, or leave it out.")
    with (yield from open_any(request.file, request.scene)) as recording:
        numbers = request.runs
        if request.corrections:
            return (yield from _writing(choose_corrections(recording, numbers, request.agent), request))
        if request.to is ExportFormat.PLAYHEAD:
            numbers = runs_to_share(recording, numbers, has_branches=request.has_branches)
        return (yield from _writing(choose_runs(recording, numbers), request))


def runs_to_share(recording: Recording, numbers: Sequence[int], *, has_branches: bool) -> list[int]:
    """Lists each of the runs once, and with `has_branches` its branches after it."""
    return with_branches(recording, numbers) if has_branches else list(dict.fromkeys(numbers))


def choose_runs(recording: Recording, numbers: Sequence[int]) -> Export:
    """Takes runs out of an open recording in a form that a job can have. With no numbers, all runs and curves."""
    if recording.is_arriving:
        raise InputError(f"{recording.title} is still being read. Export it when all its runs have arrived.")
    return Export.of(recording, numbers or None)


def choose_corrections(recording: Recording, numbers: Sequence[int], agent: str | None = None) -> Export:
    """Does as `choose_runs` does, for the steps at which a person or a fix took over from `agent`."""
    finder = CorrectionFinder(recording, numbers, None if agent is None else PolicySpec(agent))
    return dataclasses.replace(choose_runs(recording, finder.numbers), find_corrections=finder)


def _writing(chosen: Export, request: ExportRequest) -> Work[Exported]:
    def may_replace(path: Path) -> bool:
        return request.force or (request.is_confirmed and path == request.output)

    check_not_code(request.output)
    paths = chosen.write(request.to.value, request.output, may_replace, request.report or (lambda progress: None))
    if request.to is ExportFormat.MINARI and len(paths) > 1:
        yield note(f"A Minari data set has one pair of spaces, so these runs make {len(paths)} data sets.")
    return Exported(paths=tuple(paths))


@operation
def export_recorder(request: RecorderRequest) -> Work[Exported]:
    """Writes the module that records runs in a Python that has no Playhead."""
    yield from ()  # It is too quick to report progress.
    source = recorder_source()
    if not request.force:
        own_digests = (_digest(source.encode()), *_RELEASED_RECORDERS)
        check_own(request.output, lambda path: _digest(path.read_bytes()) in own_digests)
    write_text(request.output, source)
    return Exported(paths=(request.output,))


def _digest(source: bytes) -> str:
    """Hashes source code, whatever its line endings."""
    return hashlib.sha256(b"\n".join(source.splitlines())).hexdigest()[:16]
