"""What holds for every command's arguments.

The addresses among them are trusted, since the user typed them. An operation cannot know that of its request. `--trust`
and `--timeout` apply to whatever scene the command comes to play.
"""

import re
from typing import Any

from ...sim import registry
from ...sim.core.system import trust
from ...sim.core.system.collector import resume_collecting
from ...sim.core.system.variables import limit_scenes
from .questions import asking


def apply_arguments(command: Any) -> None:
    """Makes a click command, or each one of a group, run with the trust and the time limit that its arguments give."""
    if hasattr(command, "commands"):
        for each in command.commands.values():
            apply_arguments(each)
        return
    callback = command.callback

    def with_arguments(**values: Any) -> None:
        resume_collecting()  # The start is over, and the work may make garbage.
        if values.get("timeout") is not None:
            limit_scenes(values["timeout"])
        if values.get("trust"):
            trust.grant_everything()
        for parameter in command.params:
            given = values.get(parameter.name)
            if given and _takes_address(parameter.metavar or ""):
                for value in given if isinstance(given, list | tuple) else [given]:
                    registry.trust_typed(str(value))
        asking(lambda: callback(**values))

    command.callback = with_arguments


def _takes_address(metavar: str) -> bool:
    """Whether an argument may be an address, going by the word that stands for it in the help."""
    return not {"ADDRESS", "SETUP", "TARGET"}.isdisjoint(re.findall("[A-Z]+", metavar))
