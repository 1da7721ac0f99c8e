"""`playhead exec`: a script that was written for `phyre` or `safety_gymnasium`, run on Playhead's stand-ins."""

import enum
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from .output import run_quick


class _When(enum.StrEnum):
    FAILURES = "failures"


def register(app: typer.Typer) -> None:
    settings = {"allow_interspersed_args": False, "help_option_names": ["-h", "--help"]}
    app.command("exec", context_settings=settings)(_exec)


def _exec(
    script: Annotated[str, typer.Argument(metavar="SCRIPT", help="A Python file, or with -m a module.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARGS...]", help="The script's own.")] = None,
    is_module: Annotated[bool, typer.Option("-m", help="Run a module, as `python -m` does. Give it last.")] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add every episode and attempt to this .playhead file.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Record only every N-th of each process.")] = 1,
    when: Annotated[_When | None, typer.Option(help="Record only these.")] = None,
) -> None:
    """Runs a script with `phyre` and `safety_gymnasium` provided by Playhead."""
    from ..operations.scripts import ScriptRequest, prepare_script

    request = ScriptRequest(
        script=script,
        arguments=tuple(arguments or ()),
        is_module=is_module,
        record=record,
        every=every,
        when=when.value if when else None,
    )
    command = run_quick(prepare_script(request)).command
    if os.name == "nt":  # There, exec would return to the shell at once. The console gives Ctrl+C to both processes.
        signal.signal(signal.SIGINT, lambda *_: None)
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)
