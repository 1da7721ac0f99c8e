"""`playhead.sim.render`: the command itself, so that the two cannot differ in their options."""

import dataclasses
import os
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from ...sim.core.errors import InputError, unknown
from ...sim.core.run import Run
from ...sim.core.system.inputs import guarding_inputs, note_input
from ...sim.recordings.recording import Recording
from ...sim.recordings.writer import write_recording
from . import full_app
from .arguments import guard_inputs

_JOINERS = {"size": "x", "orbit": ","}  # Options whose several numbers make one word.


def render(subject: Any, output: Path, options: Mapping[str, Any]) -> Path:
    options = {name: value for name, value in options.items() if value is not None and value is not False}
    command: Any = typer.main.get_command(full_app(["render"]))
    command = command.commands["render"]
    guard_inputs(command)
    with guarding_inputs(), tempfile.TemporaryDirectory(prefix="playhead-render-") as folder:
        if isinstance(subject, Recording) and (path := subject.path or subject.source):
            note_input(path)
            if not subject.is_dirty:
                options, subject = ({"scene": subject.address} if subject.address else {}) | options, path
        if not isinstance(subject, str | os.PathLike):
            subject, options = _saved(subject, Path(folder, "runs.playhead"), options)
        words = [*_flags(options, command.params), f"--output={output}", "--", os.fspath(subject)]
        try:
            context = command.make_context("playhead render", words)
        except Exception as error:  # typer's usage errors have no public base class in every version that we support.
            if not hasattr(error, "format_message"):
                raise
            raise InputError(getattr(error, "format_message")()) from None  # noqa: B009
        with context:
            command.invoke(context)
    return output


def _saved(subject: Any, path: Path, options: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Writes runs where the command can read them, and adds the options that name them."""
    runs = list(subject) if isinstance(subject, list | tuple | Recording) else [subject]
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise InputError(
            f"{subject!r:.60} is not a run. Give a Run, a list of them, a recording, a file or an address."
        )
    named = {} if isinstance(subject, Recording) else {"run": f"0-{len(runs) - 1}"}
    if isinstance(ghost := options.get("ghost"), Run):
        runs, options = [*runs, ghost], options | {"ghost": len(runs)}
    firsts = {run.uid: number for number, run in reversed(list(enumerate(runs)))}
    # A recording holds a run once, and a grid may show it twice.
    copies = (
        run if firsts[run.uid] == at else dataclasses.replace(run, uid=uuid.uuid4().hex) for at, run in enumerate(runs)
    )
    write_recording(path, copies)
    return path, named | options


def _flags(options: Mapping[str, Any], parameters: Any) -> Iterator[str]:
    by_name = {
        flag[2:].replace("-", "_"): (flag, each) for each in parameters for flag in each.opts if flag.startswith("--")
    }
    by_name |= {each.name: by_name.get(each.name, (flag, each)) for flag, each in by_name.values()}
    del by_name["output"]
    for name, value in options.items():
        if name.removesuffix("_") not in by_name:
            raise unknown("option", name, by_name)
        flag, parameter = by_name[name.removesuffix("_")]
        if isinstance(value, Mapping):
            value = [f"{key}={each}" for key, each in value.items()]
        values = list(value) if isinstance(value, list | tuple | range) else [value]
        if value is True and parameter.is_flag:
            yield flag
        elif name in _JOINERS:
            yield f"{flag}={_JOINERS[name].join(map(str, values))}"
        elif len(values) > 1 and not parameter.multiple:
            raise InputError(f"{name} is {value!r:.60}. Give one value.")
        else:
            yield from (f"{flag}={each}" for each in values)
