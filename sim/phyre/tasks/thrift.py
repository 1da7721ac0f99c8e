"""Just enough of Thrift's binary protocol to read PHYRE's task archive."""

from collections.abc import Iterator
from struct import Struct
from typing import Any

_DOUBLE, _INT, _STRING, _STRUCT, _LIST = 4, 8, 11, 12, 15
_LIST_LENGTH_AT = 4  # After the field's type and id, and the type of its items.
_double, _int = Struct(">d").unpack_from, Struct(">i").unpack_from


def read_listed_structs(data: bytes) -> Iterator[dict[int, Any]]:
    """Yields the structs that a bare struct lists in its first field, each as a dict from field id to value.

    Holding them all would make the garbage collector take as long as the reading.
    """
    count, at = _int(data, _LIST_LENGTH_AT)[0], _LIST_LENGTH_AT + 4
    for _ in range(count):
        fields, at = _read(data, at, _STRUCT)
        yield fields


def _read(data: bytes, at: int, kind: int) -> tuple[Any, int]:
    if kind == _DOUBLE:
        return _double(data, at)[0], at + 8
    if kind == _INT:
        return _int(data, at)[0], at + 4
    if kind == _STRUCT:
        fields = {}
        while field_kind := data[at]:
            field_id = data[at + 1] << 8 | data[at + 2]
            fields[field_id], at = _read(data, at + 3, field_kind)
        return fields, at + 1
    if kind == _LIST:
        item_kind, count, items = data[at], _int(data, at + 1)[0], []
        at += 5
        for _ in range(count):
            item, at = _read(data, at, item_kind)
            items.append(item)
        return items, at
    if kind == _STRING:
        end = at + 4 + _int(data, at)[0]
        return data[at + 4 : end].decode(), end
    raise ValueError(f"unknown Thrift type {kind} at byte {at}")
