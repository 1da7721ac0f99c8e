"""What the commands that read or write files of runs share."""

from pathlib import Path
from typing import Annotated

import typer

from ...sim.core.address import short_scene_name

_LONGEST_ADDRESS_WITH_JSON = 70

File = Annotated[Path, typer.Argument(metavar="FILE", help="A recording, a trajectory file, a data set or a folder.")]
SceneOption = Annotated[str, typer.Option("--scene", metavar="ADDRESS", help="The scene, for files that name none.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def shown_scene(address: str) -> str:
    """A run's address as it is printed for people: whole, unless it holds long JSON, such as a hunt's layout."""
    holds_json = "={" in address or "=[" in address
    return short_scene_name(address) if holds_json and len(address) > _LONGEST_ADDRESS_WITH_JSON else address
