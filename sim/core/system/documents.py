"""JSON documents that people edit: checking their types with msgspec, and writing them to be read."""

import difflib
import json
import re
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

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


class Schema(msgspec.Struct, forbid_unknown_fields=True):
    """A JSON object with no other keys than its fields. A field's `Meta(description=...)` says what to give."""


def checked(value: Any, schema: type[T]) -> T:
    """`value` as a `schema`. The error for a mistake names its place, what stands there and what should."""
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), value, schema)) from None


def shown(value: Any) -> str:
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


def _explain(message: str, value: Any, schema: Any) -> str:
    """msgspec's message ends in a path, such as `$.shapes[0].radius`, which leads to the value and to its type."""
    from msgspec import inspect

    found = re.search(r" - at `\$([\w.\[\]]+)`$", message)
    place = found[1].lstrip(".") if found else ""
    kind: Any = inspect.type_info(schema)
    for step in re.findall(r"\w+", place):
        kind = _undescribed(kind)
        if not step.isdigit():
            value, kind = value[step], next(field.type for field in kind.fields if field.name == step)
        else:
            value, kind = value[int(step)], kind.item_type
    if not (isinstance(value, dict) and isinstance(struct := _undescribed(kind), inspect.StructType)):
        subject = f'"{place}"' if place.isidentifier() else place or "it"
        return f"{subject} is {shown(value)}; give {_wanted(kind)}"
    fields, prefix = {field.name: field for field in struct.fields}, f"{place}: " if place else ""
    for key in value if struct.forbid_unknown_fields else ():
        if key not in fields:
            close = difflib.get_close_matches(str(key), fields, n=1)
            remedy = f'did you mean "{close[0]}"?' if close else f"use {', '.join(fields)}"
            return f"{prefix}unknown key {shown(key)}; {remedy}"
    missing = next(field for key, field in fields.items() if field.required and key not in value)
    return f'{prefix}"{missing.name}" is missing; give {_wanted(missing.type)}'


def _undescribed(kind: Any) -> Any:
    """`msgspec.inspect` wraps a type that has a description."""
    return getattr(kind, "type", kind)


def _wanted(kind: Any) -> str:
    if described := getattr(kind, "extra_json_schema", None):
        return described["description"]
    if choices := getattr(kind, "values", None):
        return f"one of {', '.join(choices)}"
    limits = f" from {kind.ge:g} to {kind.le:g}" if getattr(kind, "ge", None) is not None else ""
    return _TYPE_WORDS.get(type(kind).__name__, "an {object}") + limits
