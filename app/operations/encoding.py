"""The JSON form of results, which is what `--json` prints.

A dataclass becomes an object with a key for each field, in order. A mark in a field's `Annotated` type changes that.
"""

import dataclasses
import enum
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeAlias

# It is not recursive, since msgspec can make no schema of such an alias.
JsonValue: TypeAlias = bool | int | float | str | Sequence[Any] | Mapping[str, Any] | None

QUOTED_KEY = "quoted_data"


@dataclass(frozen=True)
class Key:
    """Marks a field whose key in JSON is not its name, as in `Annotated[float, Key("return")]`."""

    name: str


@dataclass(frozen=True, eq=False)
class KnownKeys:
    """Marks a mapping that takes only some keys. Each has a flag with its `kind`, `placeholder` and `help`."""

    flags: Mapping[str, Any]


class Mark(enum.Enum):
    """Marks a field that is not simply a key and its value."""

    OPTIONAL = "left out when it is None or an empty text or collection"
    INLINE = "a record or a mapping whose own keys stand in its place"
    HIDDEN = "left out always, since it is for callers in this process"
    QUOTED = "holds text that a file or an agent wrote, which an assistant is given as quoted data"


def to_json_line(result: object) -> str:
    """Encodes a result as one line of strict JSON."""
    return json.dumps(encode(result), allow_nan=False)


def encode(value: Any, *, quotes: bool = False) -> Any:
    """Turns a result into plain JSON values. NumPy values become Python's, paths text, and NaN and infinity None.

    A record that files store too, such as a `RunSummary`, gives its form through its own `to_json`.

    Args:
        quotes: Whether to set apart what a file or an agent wrote, as an object with the one key `QUOTED_KEY`.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): encode(item, quotes=quotes) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item, quotes=quotes) for item in value]
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(value, "to_json"):
        line = encode(value.to_json())
        quoted_keys = getattr(value, "quoted_keys", ()) if quotes else ()
        return {key: _quoted(item) if key in quoted_keys else item for key, item in line.items()}
    if dataclasses.is_dataclass(value):
        return _encode_fields(value, quotes=quotes)
    return value


def _encode_fields(record: Any, *, quotes: bool) -> dict[str, Any]:
    encoded: dict[str, Any] = {}
    for field in dataclasses.fields(record):
        marks = getattr(field.type, "__metadata__", ())
        if Mark.HIDDEN in marks:
            continue
        value = encode(getattr(record, field.name), quotes=quotes)
        if Mark.OPTIONAL in marks and value in (None, "", [], {}):
            continue
        if quotes and Mark.QUOTED in marks:
            value = _quoted(value)
        if Mark.INLINE in marks:
            encoded.update(value)
        else:
            key = next((mark.name for mark in marks if isinstance(mark, Key)), field.name)
            encoded[key] = value
    return encoded


def _quoted(value: Any) -> Any:
    """Sets a JSON value apart as quoted, if it can hold any text."""
    return {QUOTED_KEY: value} if value and isinstance(value, str | list | dict) else value
