"""Making sense of single values in other people's files, for the simulators' importers."""

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..core.errors import InputError, MissingError
from ..core.run import MISMATCH, Marker, Run

IMPORTED_AGENT = "imported"

_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_BLANKS = ("", "nan", "na", "n/a", "null", "none", "<na>")


@contextlib.contextmanager
def at_place(name: str, place: str) -> Iterator[None]:
    """Puts the file and the place in front of any error in the block."""
    try:
        yield
    except (InputError, MissingError) as error:
        raise type(error)(f"{name}, {place}: {error}" if place else f"{name}: {error}") from error


def first_of(values: Mapping[str, Any], *keys: str) -> Any:
    """The value under the first of `keys` that has one, or None."""
    return next((values[key] for key in keys if not is_blank(values.get(key))), None)


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or (isinstance(value, float) and value != value)


def as_number(what: str, value: Any) -> float:
    """A number, or text that spells one with a decimal point or a decimal comma."""
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", value).strip().replace("\u2212", "-")
        if len(text) < 100 and _NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
    elif isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            return float(value)
    shown = "empty" if value is None or (isinstance(value, str) and not value.strip()) else f"{value!r:.40}"
    raise InputError(f"{what} is {shown}. It must be a plain number.")


def as_whole(what: str, value: Any, low: int, high: int) -> int:
    """Exact for integers of any size, and for text that spells one."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,30}", value.strip()):
        value = int(value)
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        number = as_number(what, value)
        value = int(number) if number.is_integer() and abs(number) < 2**53 else number
    if isinstance(value, float) or not low <= value <= high:
        raise InputError(f"{what} is {value!r:.40}. It must be a whole number from {low} to {high}.")
    return int(value)


def as_list(what: str, value: Any) -> list[Any]:
    """A list, or a list as Python, NumPy or JSON prints it into one cell."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str):
        text = value.strip().replace("(", "[").replace(")", "]")
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(text)
        if isinstance(value, str) and (inner := text.removeprefix("[").removesuffix("]").strip()):
            parts = inner.split(";") if ";" in inner else inner.replace(",", " ").split()
            value = parts if len(parts) > 1 else value
    if not isinstance(value, list | tuple):
        raise InputError(f"{what} is {value!r:.40}. It must be a list.")
    return list(value)


def describe_run(run: Run, values: Mapping[str, Any]) -> None:
    """Takes over what a file says about who played a run."""
    agent, name, note = (first_of(values, key) for key in ("agent", "name", "note"))
    run.agent = (
        IMPORTED_AGENT if agent is None else unicodedata.normalize("NFC", str(agent)).replace("\xa0", " ").strip()
    )
    run.name, run.note = (text if isinstance(text, str) else "" for text in (name, note))
    if isinstance(versions := values.get("versions"), dict):
        run.versions |= {f"recorded {name}": str(version) for name, version in versions.items()}


def mark_mismatch(run: Run, frame: int, text: str) -> None:
    """Marks the first frame at which our replay and the file disagree."""
    run.markers.append(Marker(frame, MISMATCH, text, "bad"))
    run.info["first_mismatch"] = frame
