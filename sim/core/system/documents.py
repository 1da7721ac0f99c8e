"""Checking what people give, in a file, a flag or a keyword, against msgspec types. Also writing JSON to be read."""

import difflib
import json
import numbers
import re
import reprlib
from collections.abc import Collection, Container, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, overload

import msgspec
import numpy as np

from ..errors import InputError
from .files import write_text

T = TypeVar("T")

Number = Annotated[float, msgspec.Meta(gt=-1e300, lt=1e300)]  # Neither NaN nor infinite.

_TYPE_WORDS = {
    "IntType": "a whole number",
    "FloatType": "a number",
    "StrType": "text in quotes",
    "BoolType": "true or false",
    "ListType": "a [list]",
}
_DEEPEST_GIVEN = 8


class Schema(msgspec.Struct, forbid_unknown_fields=True):
    """A JSON object with no other keys than its fields. A field's `Meta(description=...)` says what to give."""


@overload
def checked(value: Any, schema: type[T], name: str = "") -> T: ...
@overload
def checked(value: Any, schema: Any, name: str = "") -> Any: ...
def checked(value: Any, schema: Any, name: str = "") -> Any:
    """Converts plain data to a type, or raises an error that names the place, what stands there and what should.

    Args:
        schema: A type that msgspec knows. A `Meta(description=...)` on it, or on a part, says what to give.
        name: What the user calls the value as a whole.
    """
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), value, schema, name)) from None


def as_plain_data(value: Any, depth: int = 0) -> Any:
    """Turns what a program gave into the types that JSON has, for `checked`. Anything else becomes its `repr`."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, numbers.Real):
        return float(value)
    if depth < _DEEPEST_GIVEN and isinstance(value, Mapping):
        return {str(key): as_plain_data(each, depth + 1) for key, each in value.items()}
    if depth < _DEEPEST_GIVEN and isinstance(value, list | tuple):
        return [as_plain_data(each, depth + 1) for each in value]
    return reprlib.repr(value)


def describe_unknown_key(key: object, known: Collection[str]) -> str:
    """Says that a key is unknown, and suggests the nearest known one, or else lists them."""
    close = difflib.get_close_matches(str(key), known, n=1)
    remedy = f'did you mean "{close[0]}"?' if close else f"use {', '.join(known)}"
    return f"unknown key {shown(key)}; {remedy}"


def shown(value: Any) -> str:
    """A value as an error quotes it: as JSON, and cut short."""
    text = json.dumps(value, default=repr)
    return text if len(text) <= 40 else text[:37] + "..."


def write_document(path: Path, document: Mapping[str, Any], *, tables: Container[str]) -> None:
    """Writes a line for each key, and for each row of the lists under the keys in `tables`."""
    lines = []
    for key, value in document.items():
        text = json.dumps(value, ensure_ascii=False)
        if key in tables and value:
            text = "[\n" + ",\n".join(f"    {json.dumps(row, ensure_ascii=False)}" for row in value) + "\n  ]"
        lines.append(f'  "{key}": {text}')
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def _explain(message: str, value: Any, schema: Any, name: str) -> str:
    """Rewrites msgspec's message. It ends in a path, such as `$.shapes[0].radius`, to the value and to its type."""
    from msgspec import inspect

    found = re.search(r" - at `\$([\w.\[\]]+)`$", message)
    path = found[1] if found else ""
    place = (name + path).lstrip(".")
    kind: Any = inspect.type_info(schema)
    for step in re.findall(r"\w+", path):
        kind = _undescribed(kind)
        if not step.isdigit():
            value, kind = value[step], next(field.type for field in kind.fields if field.name == step)
        else:
            value, kind = value[int(step)], kind.item_type
    if not (isinstance(value, dict) and isinstance(struct := _undescribed(kind), inspect.StructType)):
        subject = f'"{place}"' if place.isidentifier() else place or "it"
        return f"{subject} is {shown(value)}; give {_wanted(kind)}"
    fields, prefix = {field.name: field for field in struct.fields}, f"{place}: " if place else ""
    unknown_keys = [key for key in value if key not in fields]
    if unknown_keys and struct.forbid_unknown_fields:
        return prefix + describe_unknown_key(unknown_keys[0], fields)
    missing = next(field for key, field in fields.items() if field.required and key not in value)
    return f'{prefix}"{missing.name}" is missing; give {_wanted(missing.type)}'


def _undescribed(kind: Any) -> Any:
    """A type without the wrapper that `msgspec.inspect` gives one that has a description."""
    return getattr(kind, "type", kind)


def _wanted(kind: Any) -> str:
    """What to give for a type, in words."""
    if described := getattr(kind, "extra_json_schema", None):
        return described["description"]
    if choices := getattr(kind, "values", None):
        return f"one of {', '.join(choices)}"
    limits = f" from {kind.ge:.10g} to {kind.le:.10g}" if getattr(kind, "ge", None) is not None else ""
    return _TYPE_WORDS.get(type(kind).__name__, "an {object}") + limits
