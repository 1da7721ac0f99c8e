"""Opening the window at a moment, in a process of its own that outlives the caller."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ...sim.core.errors import MissingError
from ...sim.core.progress import Progress, Work
from ...sim.core.system import confinement
from ...sim.core.system.variables import READY_MARK, TRUSTED
from ...sim.debug.moments.reading import checked_frame
from .calling import InputPath, operation
from .opening import load_run, open_runs

_PATIENCE_S = 60.0
_POLL_S = 0.1


@dataclass(frozen=True, kw_only=True)
class ShowRequest:
    """Which moment to show.

    Attributes:
        file: Holds the run.
        run: Its number, from 0.
        frame: Where the playhead stands. -1 is the last.
    """

    file: InputPath
    run: int = 0
    frame: int = 0


@dataclass(frozen=True, kw_only=True)
class Shown:
    """The moment that the window shows.

    Attributes:
        is_open: False if the window was still starting when the wait for it ended.
        process: The id of the window's process.
    """

    run: int
    frame: int
    is_open: bool
    process: int


@operation
def show(request: ShowRequest) -> Work[Shown]:
    """Opens the window at a frame of a run, and waits until it is there."""
    with (yield from open_runs(request.file)) as recording:
        frame = checked_frame(load_run(recording, request.run), request.frame)
    words = [str(request.file.absolute()), "--run", str(request.run), "--frame", str(frame)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, tempfile.TemporaryFile() as errors:
        mark = Path(folder, "ready")
        window = subprocess.Popen(
            [sys.executable, "-P", "-m", "playhead.app", *words],
            env=_persons_environment() | {READY_MARK: str(mark)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        deadline_s = time.monotonic() + _PATIENCE_S
        while not mark.exists() and window.poll() is None and time.monotonic() < deadline_s:
            yield Progress(text="opening the window")
            time.sleep(_POLL_S)
        if not mark.exists() and window.poll() is not None:
            errors.seek(0)
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise MissingError(f"The window did not open. {last_line.removeprefix('playhead: ')}")
        return Shown(run=request.run, frame=frame, is_open=mark.exists(), process=window.pid)


def _persons_environment() -> dict[str, str]:
    """Gives the window's variables. It is the person's, so it is not confined, and asks for trust itself."""
    dropped = {TRUSTED}
    if (terms := confinement.current()) is not None:
        dropped.update(terms.variables())
    return {name: value for name, value in os.environ.items() if name not in dropped}
