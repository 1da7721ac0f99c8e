"""Preparing to run a script that was written for `phyre` or `safety_gymnasium` on Playhead's stand-ins."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...sim.compat.installing import prepare_children
from ...sim.core.errors import InputError
from ...sim.core.progress import Work
from .calling import OutputPath, operation


@dataclass(frozen=True, kw_only=True)
class ScriptRequest:
    """A script to run, and what to record of it.

    Attributes:
        script: A Python file, "-" for standard input, or with `is_module` a module's name.
        arguments: The script's own.
        record: The recording that its episodes and attempts are added to.
        every: Only every N-th of each process is recorded.
        when: Only these are recorded.
    """

    script: str
    arguments: tuple[str, ...] = ()
    is_module: bool = False
    record: OutputPath | None = None
    every: int = 1
    when: Literal["failures"] | None = None


@dataclass(frozen=True, kw_only=True)
class PreparedScript:
    """The command line that runs the script. It must inherit this process's environment variables."""

    command: tuple[str, ...]


@operation
def prepare_script(request: ScriptRequest) -> Work[PreparedScript]:
    """Sets this process's environment so that a Python started from it finds the stand-ins, and records."""
    yield from ()  # It is too quick to report progress.
    script = request.script
    if request.record is None and (request.every != 1 or request.when):
        raise InputError("--every and --when choose what to record. Add --record FILE.")
    if not request.is_module and script != "-" and not Path(script).exists():
        raise InputError(f"There is no script {script}. Check the path, or put -m before a module's name.")
    agent = script if request.is_module else Path(script).name
    prepare_children(request.record, every=request.every, when=request.when, agent=agent)
    return PreparedScript(command=(sys.executable, "-m" if request.is_module else "--", script, *request.arguments))
