"""The command line. Each module adds its commands with `register(app)`, and is imported only when one is asked for."""

import _thread
import contextlib
import enum
import importlib
import importlib.metadata
import os
import re
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Annotated, Any, NoReturn

import typer

from ...sim.core.errors import InputError, PlayheadError, unknown
from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.core.system.collector import pause_collecting, resume_collecting
from ...sim.core.system.files import remedy_for
from ...sim.core.system.interrupts import postpone_if_loading
from ...sim.core.system.trust import grant_everything
from ...sim.core.system.variables import limit_scenes, temporary_terms

_COMMANDS_BY_MODULE = {
    "play": ("list", "run"),
    "files": ("inspect", "import", "export", "export-recorder"),
    "debug": ("verify", "branch", "diff", "explain", "confirm"),
    "diagnosis": ("diagnose",),
    "experiments": ("whatif", "hunt", "keep", "check"),
    "memory": ("probe",),
    "render": ("render",),
    "phyre": ("map", "tasks"),
    "learn": ("train", "eval"),
    "study": ("study",),
    "scripts": ("exec",),
    "serving": ("mcp",),
    "doctor": ("doctor",),
}

_HELP = """A playground and visual debugger for PHYRE, Stacky-Block and the Fading tasks.

With no command, it opens the window: playhead [ADDRESS|FILE ...] [--run R] [--frame N] [--seed N] [--agent A]
[--follow] [--workspace W]

Exit status: 0 done, 1 a check failed, 2 bad input."""

CHECK_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


class _Workspace(enum.StrEnum):
    PLAY = "play"
    DEBUG = "debug"
    FILM = "film"


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs `playhead` and exits."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # pyright: ignore[reportAttributeAccessIssue]
    with contextlib.suppress(ValueError):  # Only the main thread may set a handler.
        signal.signal(signal.SIGTERM, _interrupt)  # So that `kill` cleans up as Ctrl+C does.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A shell's background job ignores it.
            signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _repeat_swallowed_interrupt
    pause_collecting()
    try:
        sys.exit(run_command(sys.argv[1:] if arguments is None else arguments))
    finally:
        resume_collecting()


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not postpone_if_loading(number, frame):
        raise KeyboardInterrupt


def _repeat_swallowed_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops any exception in a destructor or a weak reference's callback, and Ctrl+C can land there."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def run_command(arguments: Sequence[str]) -> int:
    """Runs one command line, and returns its exit status."""
    is_script = list(arguments[:1]) == ["exec"]  # A script's own arguments stay as they are.
    words = ["--help" if word == "-h" and not is_script else word for word in arguments]
    try:
        if words == ["--version"]:
            print(f"playhead {importlib.metadata.version('playhead')}")
            return 0
        with temporary_terms():
            limit_scenes(DEFAULT_TIMEOUT_S)
            _invoke(_app_for(words), words)
        sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return CLOSED_PIPE
    except PlayheadError as error:
        from ...sim.policies.contract import AgentError

        if isinstance(error, AgentError):
            print(error.traceback, end="", file=sys.stderr)
            return _refuse(str(error), CHECK_FAILED)
        return _refuse(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _refuse(f"{place}{error.strerror or error}. {remedy_for(error)} or choose another place.")
    except MemoryError:
        return _refuse("There is not enough memory. Close some programs, or work on a smaller file.")
    except Exception as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):  # A library wrapped it.
            return INTERRUPTED
        # typer's usage errors have no public base class in every version that we support.
        if not hasattr(error, "format_message"):
            raise
        path = getattr(getattr(error, "ctx", None), "command_path", "playhead")
        message = f"{getattr(error, 'format_message')().rstrip('.')}. See `{path} --help`."  # noqa: B009
        if words[:1] == ["check"]:
            from .experiments import withdraw_report

            withdraw_report(words, message)
        return _refuse(message)
    return 0


def _invoke(app: typer.Typer, words: list[str]) -> None:
    """Parses the words for a command or for the window, and runs it."""
    is_window = app.registered_callback is None
    if is_window and (options := _plain_window_options(words)) is not None:
        _window(**options)  # Loading typer's checks would be a tenth of the window's start.
        return
    command = typer.main.get_command(app)
    if not is_window:  # The window asks for trust itself.
        from .arguments import apply_arguments

        apply_arguments(command)
    with command.make_context("playhead", words) as context:
        command.invoke(context)


def _plain_window_options(words: list[str]) -> dict[str, Any] | None:
    """Gives the arguments of `_window`, or None if any word needs the parser, which then also words the errors."""
    options: dict[str, Any] = {"targets": []}
    rest = iter(words)
    for word in rest:
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("-"):
            options["targets"].append(word)
        elif word in ("--follow", "--trust"):
            options[name] = True
        elif not equals and (value := next(rest, None)) is None:
            return None
        elif name in ("agent", "scene"):
            options[name] = value
        elif re.fullmatch("(seed=|run=|frame=-?)[0-9]{1,9}", f"{name}={value}"):
            options[name] = int(value)
        elif name == "workspace" and value in tuple(_Workspace):
            options[name] = _Workspace(value)
        else:
            return None
    return options


def full_app(modules: Sequence[str] = tuple(_COMMANDS_BY_MODULE)) -> typer.Typer:
    app = _new_app()
    app.callback(help=_HELP)(lambda: None)
    for name in modules:
        importlib.import_module(f".{name}", __package__).register(app)
    return app


def _new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _app_for(words: list[str]) -> typer.Typer:
    first = words[0] if words else ""
    # These commands need more words, and have neither flag.
    is_for_the_window = len(words) < 2 or words[1].partition("=")[0] in ("--follow", "--workspace")
    is_folder = first in ("run", "train", "eval") and is_for_the_window and Path(first).is_dir()
    if first == "--help":
        return full_app()
    for module, commands in _COMMANDS_BY_MODULE.items():
        if first in commands and not is_folder:
            return full_app([module])
    if first.replace("-", "").isalpha() and not first.startswith("-") and not Path(first).exists():
        names = [name for commands in _COMMANDS_BY_MODULE.values() for name in commands]
        raise unknown("command or file", first, names, hint="`playhead list` shows the addresses.")
    app = _new_app()
    app.command()(_window)
    return app


def _window(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[ADDRESS|FILE ...]", help="Scenes to play, or files to open.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The first run's seed.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="A", help="Let this agent play.")] = None,
    run: Annotated[int | None, typer.Option(metavar="R", help="Show this run of the file, counted from 0.")] = None,
    frame: Annotated[int | None, typer.Option(metavar="N", help="Start at this frame. -1 is the last.")] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Show episodes and checkpoints as they arrive.")] = False,
    workspace: Annotated[
        _Workspace | None,
        typer.Option(help="Where to start. An address opens in play, and a file or an agent in debug."),
    ] = None,
    scene: Annotated[
        str, typer.Option(metavar="ADDRESS", help="What a training folder was trained on. It is remembered.")
    ] = "",
    trust: Annotated[bool, typer.Option("--trust", help="Run the code that files name, without asking.")] = False,
) -> None:
    """Opens the window."""
    from ..shell.launch import open_window

    if trust:
        grant_everything()
    if scene:
        _state_scene(targets or [], scene)
    open_window(
        targets or [],
        seed=seed,
        agent=agent,
        run=run,
        frame=frame,
        follow=follow,
        workspace=workspace and workspace.value,
    )


def _state_scene(targets: list[str], address: str) -> None:
    from ...sim.exchange.training.folder import read_training
    from ..operations.trained_scenes import stating_scene
    from .output import run_quick
    from .questions import asking

    if len(targets) != 1 or not os.path.isdir(folder := targets[0]):  # noqa: PTH112 (it never raises)
        raise InputError("--scene says what one training folder was trained on. Give that folder alone.")
    asking(lambda: run_quick(stating_scene(folder, read_training(Path(folder)), address)))


def _refuse(message: str, status: int = BAD_INPUT) -> int:
    line = "".join(char if char.isprintable() else " " for char in message)
    print(f"playhead: {line}", file=sys.stderr)
    return status
