"""Addresses, such as `fading/point-easy1,lidar=fading`, and the specs that they resolve to."""

import contextlib
import functools
import itertools
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from .errors import InputError, object_of, unknown
from .privacy.fields import is_path, shared_keyword
from .privacy.paths import is_rooted, last_name, without_folders
from .privacy.secrets import HIDDEN, is_secret_keyword, without_secrets

_OPTION_START = re.compile(r",\s*(?=[A-Za-z_]\w*\s*=)")
_FILE = re.compile(r"(.*?\.[A-Za-z_]+)(:[\w.]+)?")
_SIMULATORS_SCENE = re.compile(r"\w+/[\w:-]+")
_SCENE_IN_PYTHON_FILE = re.compile(r"(\w+/)(.+\.py)(:[\w./-]+)")
COMMON_STEMS = ("agent", "policy", "model", "best_model", "final_model", "actor")
_FEW_NUMBERS = re.compile(r"\[[\d.,\s-]{0,16}\]")
_MOST_DIFFERENCES = 3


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
        """A spec whose set-up is stored as JSON with sorted keys, so that equal set-ups give equal specs."""
        return cls(simulator, address, json.dumps(setup, sort_keys=True, separators=(",", ":")))

    @property
    def setup(self) -> dict[str, Any]:
        """The simulator's description of the task, parsed. Raises `InputError` if a file has damaged it."""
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
            options[key] = json.loads(text.lower() if text in ("True", "False") else text, object_pairs_hook=object_of)
        except InputError as error:
            raise InputError(f"In the option {key!r}: {error}") from None
        except (ValueError, RecursionError):
            options[key] = text
    return name, options


def join_options(name: str, options: Mapping[str, Any]) -> str:
    """An address made of a name and options, as `name,key=value`. It is the inverse of `split_options`."""
    parts = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in options.items()
    ]
    return ",".join([name, *parts])


@functools.lru_cache(maxsize=1024)
def short_agent_name(name: str) -> str:
    """An agent's name as this machine's tables show it, with few folders, no secret and no interpreter."""
    target, options = _split_as_typed(name)
    shown = (_short_option(key, text) for key, text in options if key != "python")
    return ",".join([_short_path(target), *shown])


def distinct_agent_name(name: str, others: Iterable[str]) -> str:
    """An agent's short name, after the folders that tell it from any others of the same short name."""
    short = short_agent_name(name)
    rivals = [other for other in others if other != name and short_agent_name(other) == short]
    if not rivals:
        return short
    folders, levels = _folders_upwards(name), set[int]()
    for rival in rivals:
        pairs = enumerate(itertools.zip_longest(folders, _folders_upwards(rival)))
        level = next((level for level, (own, other) in pairs if own != other), len(folders))
        if level < len(folders):
            levels.add(level)
    next_level = _split_as_typed(short)[0].count("/")
    for level in sorted(levels):
        short = f"{folders[level]}/{short}" if level == next_level else f"{folders[level]}/…/{short}"
        next_level = level + 1
    return short


def _folders_upwards(name: str) -> tuple[str, ...]:
    """The folders in an agent's name, from the one that holds its file."""
    return PureWindowsPath(_split_as_typed(name)[0]).parent.parts[::-1]


def short_scene_name(address: str, others: Collection[str] = ()) -> str:
    """A scene's address as the window shows it: with no JSON, few folders, no secret and no interpreter.

    Of an option that holds JSON, only the values in which one of the `others` differs are given, as in `config.lr=0.1`.
    """
    name, options = _split_as_typed(address)
    in_python = _SCENE_IN_PYTHON_FILE.fullmatch(name)
    parts = [in_python[1] + last_name(in_python[2]) + in_python[3] if in_python else _short_path(name)]
    for key, text in options:
        if text.startswith(("{", "[")) and not _FEW_NUMBERS.fullmatch(text):
            rivals = [dict(own).get(key, text) for other, own in map(_split_as_typed, others) if other == name]
            parts += _differences(key, text, rivals) or [f"{key}=…"]
        elif key != "python":
            parts.append(_short_option(key, text))
    return ",".join(parts)


def _differences(key: str, text: str, rival_texts: Iterable[str]) -> list[str]:
    """The first value in which an option's JSON differs from that of each rival, as options of their own."""
    own, telling = _values_in(key, text), set[str | None]()
    for rival in (_values_in(key, rival_text) for rival_text in rival_texts):
        telling.add(next((path for path, value in own.items() if rival.get(path) != value), None))
    return [_short_option(path, value) for path, value in own.items() if path in telling][:_MOST_DIFFERENCES]


@functools.lru_cache(maxsize=256)
def _values_in(key: str, text: str) -> dict[str, str]:
    """The numbers and texts in an option's JSON, by their paths. Text that is no JSON has none."""

    def walk(path: str, value: Any) -> Iterator[tuple[str, str]]:
        """Each value within another, with its path."""
        if isinstance(value, dict | list):
            for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(f"{path}.{step}", inner)
        else:
            yield path, str(value)

    try:
        return dict(walk(key, json.loads(text)))
    except (ValueError, RecursionError):
        return {}


def _short_option(key: str, text: str) -> str:
    """An option with few folders and no secret."""
    return f"{key}={HIDDEN if is_secret_keyword(key, text) else _short_path(without_secrets(text))}"


def shared_agent_name(name: str, removed: dict[str, str] | None = None) -> str:
    """An agent's name as others may see it: with no folder, secret or interpreter.

    `removed` gains each private text that was taken out, and what stands for it.
    """
    removed = {} if removed is None else removed
    target, options = _split_as_typed(name)
    match = _FILE.fullmatch(target)
    if match and match[2]:
        shared = last_name(match[1]).removesuffix(".py") + match[2]
        if is_path("file", match[1]):
            removed[match[1]] = last_name(match[1])
    elif is_path("", target):
        shared = removed[target] = last_name(target)
        removed.setdefault(_short_path(target), shared)  # Captions and titles spell it so.
    else:
        shared = without_folders(without_secrets(target))
    keywords = [(key, shared_keyword(key, text, removed)) for key, text in options]
    return ",".join([shared, *(f"{key}={text}" for key, text in keywords if key != "python")])


def shared_address(address: str, simulator: str = "", removed: dict[str, str] | None = None) -> str:
    """A scene's address as others may see it: with no folder and no secret.

    If `simulator` is given, an address that does not start with it is taken for a scene file. `removed` gains each
    private text that was taken out, and what stands for it.
    """
    removed = {} if removed is None else removed
    name, options = _split_as_typed(address)
    if simulator:
        is_file = not name.startswith(f"{simulator}/") or name.lower().endswith(".json")
    else:
        is_file = is_path("", name) and not _SIMULATORS_SCENE.fullmatch(name)
    if match := _SCENE_IN_PYTHON_FILE.fullmatch(name):
        prefix, file, attribute = match.groups()
        if is_path("file", file):
            name = prefix + removed.setdefault(file, last_name(file)) + attribute
    elif is_file and is_path("file", name):
        name = removed.setdefault(name, last_name(name))
    return ",".join([name, *(f"{key}={shared_keyword(key, text, removed)}" for key, text in options)])


def _split_as_typed(name: str) -> tuple[str, list[tuple[str, str]]]:
    """Splits a name from any machine into its target and its options, whose values stay text.

    A folder such as `lr=0.1,bs=32` stays in its path.
    """
    parts = _OPTION_START.split(name)
    count = 1
    if not _FILE.fullmatch(parts[0]) and ("=" in parts[0] or is_rooted(parts[0])):
        count = next((at + 1 for at, part in enumerate(parts) if _FILE.fullmatch(part)), 1)
    pairs = (part.split("=", 1) for part in parts[count:])
    return ",".join(parts[:count]), [(key.strip(), text.strip()) for key, text in pairs]


def _short_path(text: str) -> str:
    """A file's path cut down to its name, with its folder if the name is common.

    `org/model-7b` is no file, and stays.
    """
    if not (match := _FILE.fullmatch(text)):
        return text
    path = PureWindowsPath(match[1])  # It takes both kinds of slash, and recordings travel.
    if match[2]:
        return path.name.removesuffix(".py") + match[2]
    return f"{path.parent.name}/{path.name}" if path.stem in COMMON_STEMS and path.parent.name else path.name


def check_option_names(options: Mapping[str, Any], valid: Collection[str]) -> None:
    """Raises `InputError` for an option that is not among the `valid` ones."""
    for key in options:
        if key not in valid:
            raise unknown("option", key, valid)


def check_number(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> Any:
    """Returns `value` as an int or a float if it is a number from `low` to `high`, and else raises `InputError`."""
    if _is_number(value) and low <= value <= high and math.isfinite(value) and (not whole or value == int(value)):
        return int(value) if whole else float(value)
    kind = "a whole number" if whole else "a number"
    raise InputError(f"{name} is {value!r}. It must be {kind} from {low:.10g} to {high:.10g}.")


def _is_number(value: object) -> bool:
    """Whether a value is one number, of Python's or NumPy's. True and False are not."""
    return not isinstance(value, bool | str) and hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0
