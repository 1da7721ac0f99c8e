"""The marks on a shot's fields that say where else their keys are taken: as a flag, by a story, or by a replay."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError, object_of
from .checks import as_number


class Use(enum.Enum):
    """Marks a key that something other than a shot file and a film has a use for."""

    CHOICE = "`playhead render` sets it for each tile, from the flags that choose runs"
    STORY = "a story takes it, since it says how things look and not how they are cut"
    REPLAY = "an HTML replay follows it, or always has what it asks for"


@dataclass(frozen=True)
class Flag:
    """Marks a key that is an option of `playhead render`, and of `render` in Python.

    Attributes:
        kind: The type of its value on the command line. `bool` is a switch, and `list[str]` may be repeated.
        placeholder: The word that stands for its value in the help.
        read: Turns its value into the key's, where the two are spelled differently.
        name: Its name, where that is not the key's.
    """

    kind: Any
    placeholder: str
    help: str
    read: Callable[[Any], Any] | None = None
    name: str = ""

    def spelling(self, key: str) -> str:
        """Spells the flag as it is typed, as in --colour-blind."""
        return "--" + (self.name or key).replace("_", "-")

    def key_value(self, key: str, given: Any) -> Any:
        """Turns what the command line or a program gave into the value that a shot file would have for `key`."""
        if self.read is not None:
            return self.read(given)
        value = one_value(key, given)
        if self.kind is bool:
            return value
        return str(value) if self.kind is str else as_number(str(value))


def switch_flag(text: str) -> Flag:
    """Makes a flag that takes no value."""
    return Flag(bool, "", text)


def all_values(given: Any) -> list[Any]:
    """Lists the values of an option that may be repeated. A mapping gives NAME=VALUE for each of its entries."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, value in given.items()]
    return list(given) if isinstance(given, list | tuple | range) else [given]


def one_value(name: str, given: Any) -> Any:
    """Gives the value of an option that may not be repeated, and refuses several."""
    values = all_values(given)
    if len(values) != 1:
        raise InputError(f"{name} is {given!r:.60}. Give one value.")
    return values[0]


def read_size(given: Any) -> str:
    """Reads "1280x720" or (1280, 720)."""
    return "x".join(map(str, all_values(given)))


def read_orbit(given: Any) -> list[Any]:
    """Reads "30,10,1.5" or (30, 10, 1.5)."""
    return [as_number(part) for part in _between_commas(given)]


def read_place(given: Any) -> Any:
    """Reads "top-left", "0.5,0.2" or (0.5, 0.2)."""
    parts = _between_commas(given)
    return parts[0] if len(parts) == 1 else [as_number(part) for part in parts]


def read_overlays(given: Any) -> list[str]:
    """Reads "grid=0.5,paths", a list of such texts, or a mapping of names to opacities."""
    return _between_commas(given)


def read_settings(given: Any) -> dict[str, Any]:
    """Reads "layer=3", a list of such texts, or a mapping of names to numbers."""
    entries = [str(entry).partition("=") for entry in all_values(given)]
    return object_of([(name, as_number(value)) for name, _, value in entries])


def _between_commas(given: Any) -> list[str]:
    return [part for entry in all_values(given) for part in str(entry).split(",")]
