"""The arguments that the commands which read or write files of runs share."""

from pathlib import Path
from typing import Annotated

import typer

File = Annotated[Path, typer.Argument(metavar="FILE", help="A recording, a trajectory file, a data set or a folder.")]
SceneOption = Annotated[str, typer.Option("--scene", metavar="ADDRESS", help="The scene, for files that name none.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
