"""`playhead mcp`."""

import importlib.util
from pathlib import Path
from typing import Annotated

import typer

from ...sim.core.errors import MissingError
from ...sim.core.system.packages import extra_advice


def register(app: typer.Typer) -> None:
    app.command("mcp")(_serve)


def _serve(
    folder: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="The only folder that it reads and writes.")
    ] = Path(),
    trust: Annotated[
        bool, typer.Option("--trust", help="Let it run Python code: agents, environments and other interpreters.")
    ] = False,
) -> None:
    """Serves Playhead's tools to a coding assistant, over standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        raise MissingError(f"This needs the Model Context Protocol's SDK. {extra_advice('mcp')}")
    from ..mcp.server import serve

    serve(folder, may_run_code=trust)
