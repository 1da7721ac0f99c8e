"""What holds for every command's arguments.

The files that they name are its inputs, which no output may replace. The addresses among them are trusted, since the
user typed them. `--trust` and `--timeout` apply to whatever scene the command comes to play.
"""

import re
from pathlib import Path
from typing import Any

from ...sim import registry
from ...sim.core import trust
from ...sim.core.system.inputs import guarding_inputs, note_input
from ...sim.core.system.named_files import note_address, note_agent
from ...sim.policies.host import DEFAULT_TIMEOUT_S, limiting_scenes

_OUTPUT_FLAGS = {"--output", "--junit", "--record"}


def guard_inputs(command: Any) -> None:
    """Makes a click command, or each one of a group, run with its inputs protected."""
    for each in getattr(command, "commands", {}).values():
        guard_inputs(each)
    if hasattr(command, "commands"):
        return
    callback = command.callback

    def guarded(**values: Any) -> Any:
        with guarding_inputs(), limiting_scenes(_timeout_of(values)):
            if values.get("trust"):
                trust.grant_everything()
            for parameter in command.params:
                given = values.get(parameter.name)
                if given and _OUTPUT_FLAGS.isdisjoint(parameter.opts):
                    for value in given if isinstance(given, list | tuple) else [given]:
                        _note(parameter.metavar or "", str(value))
            return callback(**values)

    command.callback = guarded


def _timeout_of(values: dict[str, Any]) -> float:
    given = values.get("timeout")
    return DEFAULT_TIMEOUT_S if given is None else given


def _note(metavar: str, value: str) -> None:
    """An argument's kind is the word that stands for it in the help, so a new command is protected as it is."""
    kinds = set(re.findall("[A-Z]+", metavar))
    if kinds & {"FILE", "FOLDER", "STUDY", "WHEEL"}:
        note_input(Path(value))
    if kinds & {"ADDRESS", "SETUP", "TARGET"}:
        note_address(value)
        registry.trust_typed(value)
    if "VALUE" in kinds:
        note_address(f",{value}")
    if kinds & {"A", "SETUP"}:  # A training folder in place of a setup is an agent too.
        note_agent(value)
