"""What the commands that read or write files of runs share."""

from pathlib import Path
from typing import Annotated

import typer

from ...sim.recordings.recording import Recording
from ..operations import opening
from .output import run_quick

File = Annotated[Path, typer.Argument(metavar="FILE", help="A recording, a trajectory file, a data set or a folder.")]
SceneOption = Annotated[str, typer.Option("--scene", metavar="ADDRESS", help="The scene, for files that name none.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def open_any(file: Path | str, address: str = "") -> Recording:
    """Says what a folder had to leave out."""
    return run_quick(opening.open_any(file, address))


def open_runs(file: Path | str, address: str = "") -> Recording:
    """`open_any`, for a command that needs at least one run."""
    return run_quick(opening.open_runs(file, address))
