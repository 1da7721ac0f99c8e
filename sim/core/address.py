"""Addresses, such as `fading/point-easy1,lidar=fading`, and the specs that they resolve to."""

import contextlib
import json
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from .errors import InputError, unknown

_OPTION_START = re.compile(r",\s*(?=[A-Za-z_]\w*\s*=)")
_FILE = re.compile(r"(.*?\.[A-Za-z_]+)(:[\w.]+)?")
_COMMON_STEMS = ("agent", "policy", "model", "best_model", "final_model", "actor")


@dataclass(frozen=True)
class SceneSpec:
    """All that is needed to build a scene again, on any machine, with no other file.

    Attributes:
        simulator: The simulator's name in the registry.
        address: The address as shown to people, with its options.
        setup_json: The simulator's own description of the task and options. It is stored with each run.
    """

    simulator: str
    address: str
    setup_json: str = "{}"

    @classmethod
    def of(cls, simulator: str, address: str, setup: Mapping[str, Any]) -> "SceneSpec":
        return cls(simulator, address, json.dumps(setup, sort_keys=True, separators=(",", ":")))

    @property
    def setup(self) -> dict[str, Any]:
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(setup := json.loads(self.setup_json), dict):
                return setup
        raise InputError(f"The stored scene {self.address} is damaged. Use another copy of the file.")


def split_options(address: str) -> tuple[str, dict[str, Any]]:
    """Splits an address into its name and its options. Values are read as JSON where they can be, else as text."""
    name, *pairs = _OPTION_START.split(address.strip())
    options: dict[str, Any] = {}
    for pair in pairs:
        key, text = (part.strip() for part in pair.split("=", 1))
        if key in options:
            raise InputError(f"The option {key!r} is given twice in {address!r}. Give it once.")
        try:
            options[key] = json.loads(text.lower() if text in ("True", "False") else text)
        except (ValueError, RecursionError):
            options[key] = text
    return name, options


def join_options(name: str, options: Mapping[str, Any]) -> str:
    """The inverse of `split_options`."""
    parts = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in options.items()
    ]
    return ",".join([name, *parts])


def short_agent_name(name: str) -> str:
    """An agent as tables show it, with no folders and no interpreter: `mine:Policy,depth=2`."""
    target, *pairs = _OPTION_START.split(name)
    options = (map(str.strip, pair.split("=", 1)) for pair in pairs)
    return ",".join([_short_path(target), *(f"{key}={_short_path(text)}" for key, text in options if key != "python")])


def _short_path(text: str) -> str:
    """A file with a common name keeps its folder, to tell it from others. A name like `org/model-7b` is no file."""
    if not (match := _FILE.fullmatch(text)):
        return text
    path = PureWindowsPath(match[1])  # It takes both kinds of slash, and recordings travel.
    if match[2]:
        return path.name.removesuffix(".py") + match[2]
    return f"{path.parent.name}/{path.name}" if path.stem in _COMMON_STEMS and path.parent.name else path.name


def check_option_names(options: Mapping[str, Any], valid: Collection[str]) -> None:
    for key in options:
        if key not in valid:
            raise unknown("option", key, valid)


def check_number(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> Any:
    """Returns `value` as an int or a float, if it is a number from `low` to `high`."""
    if _is_number(value) and low <= value <= high and math.isfinite(value) and (not whole or value == int(value)):
        return int(value) if whole else float(value)
    kind = "a whole number" if whole else "a number"
    raise InputError(f"{name} is {value!r}. It must be {kind} from {low:.10g} to {high:.10g}.")


def _is_number(value: object) -> bool:
    return not isinstance(value, bool | str) and hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0
