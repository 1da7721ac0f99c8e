"""JSON schemas of the operations' requests and results, and reading a request from arguments.

msgspec's own schemas know nothing of the marks in `encoding.py`, so records are described here.
"""

import dataclasses
import enum
import inspect
import re
import types
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ...sim.core.errors import InputError
from ...sim.core.system.documents import describe_unknown_key, shown
from ..operations.encoding import Key, KnownKeys, Mark

Schema = dict[str, Any]

_SIMPLE_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", Path: "string", type(None): "null"}
_TYPE_WORDS = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "string": "text in quotes",
    "object": "an {object}",
}


def request_schema(request_type: Any, defaults: Mapping[str, Any]) -> Schema:
    """Describes the arguments that make a request. `defaults` replace its own."""
    texts, properties = _attribute_texts(request_type), {}
    for field in _shown_fields(request_type):
        schema = properties[field.name] = _schema_of(field.type, is_result=False)
        if field.name in texts:
            schema["description"] = re.sub(r"\bNone\b", "null", texts[field.name])
        default = defaults.get(field.name, field.default)
        if isinstance(default, str | int | float) and default != "":
            schema["default"] = default
    required = [field.name for field in _shown_fields(request_type) if _is_required(field)]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def result_schema(result_type: Any) -> Schema:
    """Describes a result as `encode` gives it. No key is required, since an answer may be a part of one."""
    return _schema_of(result_type, is_result=True)


def read_request(request_type: Any, arguments: Mapping[str, Any]) -> Any:
    """Makes a request from JSON values, or says which one is wrong and what would do."""
    fields, values = {field.name: field for field in _shown_fields(request_type)}, {}
    for name, value in arguments.items():
        if name not in fields:
            raise InputError(f"Bad argument: {describe_unknown_key(name, fields)}")
        try:
            values[name] = msgspec.convert(value, fields[name].type, dec_hook=_as_path)
        except msgspec.ValidationError:
            raise InputError(f'"{name}" is {shown(value)}. Give {_wanted(fields[name])}.') from None
    for name, field in fields.items():
        if name not in values and _is_required(field):
            raise InputError(f'"{name}" is missing. Give {_wanted(field)}.')
    return request_type(**values)


def _as_path(kind: type, value: Any) -> Path:
    """Converts the one type of field that msgspec does not know."""
    if kind is not Path or not isinstance(value, str) or not value:
        raise TypeError(kind)
    return Path(value)


def _shown_fields(record_type: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(record_type) if Mark.HIDDEN not in _marks_of(field.type)]


def _marks_of(annotation: Any) -> tuple[Any, ...]:
    return getattr(annotation, "__metadata__", ())


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _attribute_texts(record_type: Any) -> dict[str, str]:
    """Reads what a class's docstring says of each attribute. Several may share an entry."""
    section = (inspect.getdoc(record_type) or "").partition("Attributes:\n")[2]
    entries = re.findall(r"^    (\w+(?:, \w+)*): (.*(?:\n {5,}.*)*)", section, re.MULTILINE)
    return {name: " ".join(text.split()) for names, text in entries for name in names.split(", ")}


def _schema_of(annotation: Any, *, is_result: bool) -> Schema:
    """Describes a type. One that it does not know may be anything."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        known = next((mark for mark in parts if isinstance(mark, KnownKeys)), None)
        return _schema_of(parts[0], is_result=is_result) if known is None else _known_keys_schema(known)
    if origin in (typing.Union, types.UnionType):
        return _either([_schema_of(part, is_result=is_result) for part in parts])
    if origin is Literal:
        return {"enum": list(parts)}
    if origin in (Mapping, dict):
        return {"type": "object"}
    if origin in (Sequence, list, tuple):
        item_types = [part for part in parts if part is not Ellipsis]
        return {"type": "array", "items": _either([_schema_of(part, is_result=is_result) for part in item_types])}
    if annotation is float and is_result:  # A number that is not finite becomes null.
        return {"type": ["number", "null"]}
    if annotation in _SIMPLE_TYPES:
        return {"type": _SIMPLE_TYPES[annotation]}
    if isinstance(annotation, enum.EnumType):
        return {"enum": [member.value for member in annotation]}  # pyright: ignore[reportAttributeAccessIssue]
    if hasattr(annotation, "to_json"):
        return {"type": "object"}
    return _record_schema(annotation, is_result=is_result) if dataclasses.is_dataclass(annotation) else {}


def _either(choices: Sequence[Schema]) -> Schema:
    """Describes a value that fits any of some schemas, as simply as it can."""
    distinct = [choice for index, choice in enumerate(choices) if choice not in choices[:index]]
    if len(distinct) == 1:
        return distinct[0]
    if not distinct or {} in distinct:
        return {}
    if all(list(choice) == ["type"] for choice in distinct):
        return {"type": list(dict.fromkeys(kind for choice in distinct for kind in _types_in(choice)))}
    return {"anyOf": distinct}


def _types_in(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def _record_schema(record_type: Any, *, is_result: bool) -> Schema:
    """Describes a dataclass by the keys that its marks give it."""
    texts, properties = _attribute_texts(record_type), {}
    for field in _shown_fields(record_type):
        marks, schema = _marks_of(field.type), _schema_of(field.type, is_result=is_result)
        if Mark.INLINE in marks:
            for choice in schema.get("anyOf", [schema]):
                properties |= choice.get("properties", {})
            continue
        if Mark.QUOTED in marks:
            schema = {}
        if field.name in texts:
            schema = schema | {"description": texts[field.name]}
        properties[next((mark.name for mark in marks if isinstance(mark, Key)), field.name)] = schema
    return {"type": "object", "properties": properties}


def _known_keys_schema(known: KnownKeys) -> Schema:
    """Describes a mapping of options, each as its flag is."""
    properties = {}
    for key, flag in known.flags.items():
        form = f" As {flag.placeholder}." if flag.kind not in (bool, int, float) else ""
        properties[key] = _schema_of(flag.kind, is_result=False) | {"description": flag.help + form}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _wanted(field: dataclasses.Field[Any]) -> str:
    """Says in words what to give for a field."""
    return _in_words(_schema_of(field.type, is_result=False))


def _in_words(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(filter(None, map(_in_words, schema["anyOf"])))
    if "enum" in schema:
        return " or ".join(map(shown, schema["enum"]))
    if schema.get("type") == "array":
        return f"a [list], with each item {_in_words(schema['items']) or 'a value'}"
    return " or ".join(_TYPE_WORDS[kind] for kind in _types_in(schema) if kind in _TYPE_WORDS)
