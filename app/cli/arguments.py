"""What holds for every command's arguments.

The addresses among them are trusted, since the user typed them. An operation cannot know that of its request. `--trust`
and `--timeout` apply to whatever scene the command comes to play.
"""

import re
from typing import Any

from ...sim import registry
from ...sim.core import trust
from ...sim.policies.host import DEFAULT_TIMEOUT_S, limiting_scenes


def apply_arguments(command: Any) -> None:
    """Makes a click command, or each one of a group, run with the trust and the time limit that its arguments give."""
    if hasattr(command, "commands"):
        for each in command.commands.values():
            apply_arguments(each)
        return
    callback = command.callback

    def with_arguments(**values: Any) -> Any:
        with limiting_scenes(_timeout_of(values)):
            if values.get("trust"):
                trust.grant_everything()
            for parameter in command.params:
                given = values.get(parameter.name)
                if given and _takes_address(parameter.metavar or ""):
                    for value in given if isinstance(given, list | tuple) else [given]:
                        registry.trust_typed(str(value))
            return callback(**values)

    command.callback = with_arguments


def _timeout_of(values: dict[str, Any]) -> float:
    given = values.get("timeout")
    return DEFAULT_TIMEOUT_S if given is None else given


def _takes_address(metavar: str) -> bool:
    """Whether an argument may be an address, going by the word that stands for it in the help."""
    return not {"ADDRESS", "SETUP", "TARGET"}.isdisjoint(re.findall("[A-Z]+", metavar))
