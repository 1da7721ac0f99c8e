"""Reading JSON that people or other programs wrote. A mistake is named with its line and column."""

import json
import re
from typing import Any

import numpy as np

from .. import limits
from ..errors import InputError, object_of

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s\ufeff\x1e]*+")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def parse_object(name: object, text: str) -> dict[str, Any]:
    """Reads the one JSON object of a file that a person may have edited. A key given twice is refused."""
    start = _skip_space(text, 0)
    if not text.startswith(("{", "["), start) and '":' not in text:
        raise InputError(f"{name} is {_kind_of(text[start:])}, where JSON is needed. Check that it is the right file.")
    _check_nesting(name, text)
    document, end = _value_at(name, text, start, json.JSONDecoder(object_pairs_hook=object_of), place=str(name))
    if not isinstance(document, dict):
        raise InputError(f"{name} holds no JSON object. Check that it is the right file.")
    if (rest := _skip_space(text, end)) < len(text):
        raise _mistake(name, json.JSONDecodeError("more follows the closing brace", text, rest))
    return document


def parse_values(name: str, text: str) -> list[tuple[str, Any]]:
    """Reads every top-level value, with its place: one for a JSON file, one a line for JSON Lines.

    Programs wrote these, so a key may be repeated with the same value.
    """
    _check_nesting(name, text)
    decoder = json.JSONDecoder(object_pairs_hook=object_without_conflicts)
    values, position, line, counted = [], 0, 1, 0
    while (position := _skip_space(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        limits.check_count(name, "records", len(values) + 1, limits.MAX_RUNS)
        place = f"line {line}"
        value, position = _value_at(name, text, position, decoder, place=f"{name}, {place}")
        values.append((place, value))
    return values


def object_without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Makes an object of its keys and values, and refuses a key that has two different values."""
    values = dict(pairs)
    if len(values) < len(pairs):
        for key, value in pairs:
            if values[key] is not value and values[key] != value:
                raise InputError(f"the key {key!r:.40} has two different values. Remove one.")
    return values


def without_strings(text: str) -> str:
    """JSON with its strings taken out, so that its brackets can be counted."""
    return _STRING.sub("", text)


def _value_at(name: object, text: str, position: int, decoder: json.JSONDecoder, *, place: str) -> tuple[Any, int]:
    """Reads the value that starts at a position, and finds its end. `place` leads an error that has no column."""
    try:
        return decoder.raw_decode(text, position)
    except json.JSONDecodeError as error:
        raise _mistake(name, error) from error
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except ValueError as error:
        raise InputError(f"{place}: a number has far too many digits. Correct it.") from error


def _kind_of(text: str) -> str:
    """Says what a text is that is no JSON."""
    if not text:
        return "empty"
    return "XML, such as a MuJoCo model" if text.startswith("<") else "not JSON"


def _skip_space(text: str, position: int) -> int:
    """The position of the next character that is no white space or separator between values."""
    match = _BETWEEN_VALUES.match(text, position)
    return match.end() if match else position


def _check_nesting(name: object, text: str) -> None:
    """Refuses brackets so deep that reading them, or walking through the result, would overflow the stack."""
    brackets = np.frombuffer(without_strings(text).encode(errors="replace").translate(None, _NOT_BRACKETS), np.uint8)
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depths = np.cumsum(opens.view(np.int8) * np.int8(2) - np.int8(1), dtype=np.int32)
    if depths.max(initial=0) > limits.MAX_NESTING:
        raise InputError(f"{name} nests deeper than the limit of {limits.MAX_NESTING} levels. Check its brackets.")


def _mistake(name: object, error: json.JSONDecodeError) -> InputError:
    """The error for a file's faulty JSON, with its line, its column and the likely slip."""
    return InputError(f"{name}, line {error.lineno}, column {error.colno}: {_cause_of(error)}. Correct the JSON there.")


def _cause_of(error: json.JSONDecodeError) -> str:
    """Names the slip that a person is likely to have made where reading stopped."""
    rest, before = error.doc[error.pos :].lstrip()[:5], error.doc[: error.pos].rstrip()[-1:]
    if not rest:
        return "the file ends in the middle of a value, so it was cut short"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith(("'", "“", "‘", "„")):
        return "JSON needs plain double quotes"
    if rest.startswith(("True", "False", "None")):
        return "JSON spells these true, false and null"
    if rest.startswith(",") or (before == "," and rest[0] in "]}"):
        return "there is a comma too many"
    return error.msg.removesuffix(" at").removesuffix(" starting")
