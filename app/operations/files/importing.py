"""Saving other people's files as a recording."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from ....sim.core.errors import InputError
from ....sim.core.progress import Progress, Work
from ....sim.recordings.recording import Recording
from ....sim.recordings.resolving import judge_all
from ..calling import Address, InputPath, OutputPath, operation
from ..opening import open_any_to_edit
from ..outputs import check_recording_path

_ATTEMPTS_PER_BATCH = 100


@dataclass(frozen=True, kw_only=True)
class ImportRequest:
    """What to save as a recording.

    Attributes:
        file: A recording, a trajectory file, a data set or a folder.
        output: The recording to write.
        scene: The address of a file that names none.
        force: Whether to replace an output that exists.
    """

    file: InputPath
    output: OutputPath
    scene: Address = ""
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The recording that was written, and how much it holds."""

    output: Path
    run_count: int
    curve_count: int


@operation
def import_file(request: ImportRequest) -> Work[Imported]:
    """Saves any file that opens as a recording, with a verdict for each attempt."""
    check_recording_path(request.output, force=request.force)
    with (yield from open_any_to_edit(request.file, request.scene)) as recording:
        recording.check()
        yield from judging_attempts(recording)
        recording.save(request.output)
        return Imported(output=request.output, run_count=len(recording), curve_count=len(recording.curves))


def judging_attempts(recording: Recording) -> Work[None]:
    """Gives every imported attempt our verdict, on all cores."""
    unresolved = recording.unresolved(with_failures=False)
    if not unresolved:
        return
    from ....sim.jobs import parallel_map

    done = 0
    with contextlib.closing(parallel_map(judge_all, unresolved.split(_ATTEMPTS_PER_BATCH), ordered=False)) as batches:
        for resolutions in batches:
            for each in resolutions:
                if each.error:
                    raise InputError(f"{recording.title}, run {recording.index_of(each.uid)}: {each.error}")
            recording.apply(resolutions)
            done += len(resolutions)
            yield Progress(done, len(unresolved), "judging attempts")
