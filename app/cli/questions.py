"""Asking on a terminal for what a command cannot go on without. Elsewhere the error says what to add."""

import sys
from collections.abc import Callable
from pathlib import Path

from ...sim.core.errors import InputError, PlayheadError
from .output import print_note


def asking(command: Callable[[], object]) -> None:
    """Runs a command, and again after each question that it raises and the user answers."""
    while True:
        try:
            command()
        except PlayheadError as error:
            if not _has_terminal() or not _ask_about(error):
                raise
        else:
            return


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _ask_about(error: PlayheadError) -> bool:
    """Puts the question that an error stands for, if any. Returns whether it was answered."""
    from ...sim.exchange.training.asking import SceneNeededError
    from ...sim.exchange.training.folder import read_training
    from ...sim.policies.interpreters import InterpreterNeededError, remember_interpreter
    from ..operations.trained_scenes import state_folders_scene

    if isinstance(error, InterpreterNeededError):
        print_note(error.reason)
        return _ask("The path of a Python that has it", lambda given: remember_interpreter(error.package, given))
    if not isinstance(error, SceneNeededError):
        return False
    folder = Path(error.folder)
    choices = {str(number): address for number, address in enumerate(error.task.choices, 1)}
    print_note(f"{error.reason} Which scene was it trained on?")
    for number, address in choices.items():
        print_note(f"  {number}  {address}")
    prompt = "A number, or another address" if choices else f"Its address, such as {error.example}"

    def state(given: str) -> None:
        asking(lambda: state_folders_scene(folder, read_training(folder), choices.get(given, given)))

    return _ask(prompt, state)


def _ask(prompt: str, accept: Callable[[str], object]) -> bool:
    """Asks until `accept` takes an answer. Returns False if the user gives none."""
    while True:
        print(f"{prompt} (it is remembered; Enter to stop): ", end="", file=sys.stderr, flush=True)
        if not (given := sys.stdin.readline().strip()):
            return False
        try:
            accept(given)
        except InputError as error:
            print_note(str(error))
        else:
            return True
