"""Cutting an answer short, and giving the rest when it is asked for.

A cursor names the part that was cut and where it goes on, as in "/runs@20". The part is a JSON pointer.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...sim.core.errors import InputError
from ..operations.encoding import QUOTED_KEY

MORE = "more"
PAGE = "page"
MOST_CHARACTERS = 8000
_LIST_LENGTHS = (64, 32, 20, 12, 8, 5, 3, 1)  # The first with which an answer is short enough is used.
_LEAST_NUMBERS = 32  # A row of numbers is short, and of little use in pieces.
_LEAST_KEYS = 40
_LEAST_TEXT = 600
_MOST_IN_A_TABLE = 256
_MOST_CURSORS = 8
_DIGITS = 6


def as_text(answer: Mapping[str, Any]) -> str:
    """Writes an answer as compact JSON."""
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def shortened(answer: Mapping[str, Any], cursor: str = "") -> dict[str, Any]:
    """Gives as much of an answer as is short enough, or of the part of it that a cursor names."""
    pointer, start, part = _part_at(answer, cursor) if cursor else ("", 0, answer)
    short: dict[str, Any] = {}
    for length in _LIST_LENGTHS:
        cutter = _Cutter(length, asked_for=pointer)
        short = cutter.cut(part, pointer, start)
        if cursor:
            short = {PAGE: {QUOTED_KEY: short} if QUOTED_KEY in pointer.split("/") else short}
        if cutter.left_out:  # The outermost first, since a cursor into one row shows how to reach the others.
            short[MORE] = dict(sorted(cutter.left_out, key=lambda each: each[0].count("/"))[:_MOST_CURSORS])
        if (unlisted := len(cutter.left_out) - _MOST_CURSORS) > 0:
            short[MORE]["…"] = f"{unlisted} more parts were cut, and are asked for in the same way"
        if len(as_text(short)) <= MOST_CHARACTERS:
            break
    return short


def _part_at(answer: Any, cursor: str) -> tuple[str, int, Any]:
    """Reads a cursor: its pointer, the place from which to go on, and the part that it points to."""
    refusal = InputError(
        f'"{MORE}" is {cursor!r:.80}, which this answer lacks. Give one of the keys under its "{MORE}".'
    )
    found = re.fullmatch(r"((?:/[^/]*)*)@(\d{1,9})", cursor)
    if found is None:
        raise refusal
    part = answer
    try:
        for step in found[1].split("/")[1:]:
            part = part[int(step) if isinstance(part, list) else step.replace("~1", "/").replace("~0", "~")]
        if int(found[2]) >= len(part):
            raise refusal
    except (LookupError, TypeError, ValueError):
        raise refusal from None
    return found[1], int(found[2]), part


def _describe_rest(value: str | list[Any] | dict[str, Any], stop: int) -> str:
    """Says how much of a value lies from `stop` on. Of a curve, the end matters most."""
    count = len(value) - stop
    if isinstance(value, list) and isinstance(value[-1], float):
        return f"{count} more, ending at {value[-1]:.{_DIGITS}g}"
    return f"{count} more characters" if isinstance(value, str) else f"{count} more"


def _table_shape(value: Any) -> list[int]:
    """Gives the lengths of nested lists of numbers, or none for any other value."""
    shape = []
    while isinstance(value, list) and value:
        shape.append(len(value))
        value = value[0]
    return shape if len(shape) > 1 and not isinstance(value, str | dict) else []


class _Cutter:
    """Cuts every list, mapping and text in a value.

    Attributes:
        left_out: For each cut, its cursor and how much it left out.
    """

    def __init__(self, length: int, asked_for: str) -> None:
        self.left_out: list[tuple[str, str]] = []
        self._length, self._asked_for = length, asked_for

    def cut(self, value: Any, pointer: str, start: int = 0) -> Any:
        """Gives a short copy of a value, from its item or character `start` on. Numbers are rounded."""
        if isinstance(value, float):
            return value if value.is_integer() else float(f"{value:.{_DIGITS}g}")
        if not isinstance(value, str | list | dict):
            return value
        if pointer != self._asked_for and math.prod(shape := _table_shape(value)) > _MOST_IN_A_TABLE:
            self.left_out.append((f"{pointer}@0", f"{' x '.join(map(str, shape))} numbers"))
            return []  # A corner of a picture says nothing.
        stop = start + self._room_for(value)
        if stop < len(value):
            self.left_out.append((f"{pointer}@{stop}", _describe_rest(value, stop)))
        if isinstance(value, str):
            return value[start:stop].encode(errors="replace").decode()  # A file's name may hold lone surrogates.
        if isinstance(value, list):
            return [self.cut(each, f"{pointer}/{index}") for index, each in enumerate(value[start:stop], start)]
        return dict(self._cut_entries(list(value.items())[start:stop], pointer))

    def _room_for(self, value: str | list[Any] | dict[str, Any]) -> int:
        if isinstance(value, str):
            return max(_LEAST_TEXT, 64 * self._length)
        if isinstance(value, dict):
            return max(_LEAST_KEYS, 2 * self._length)
        is_numbers = bool(value) and not isinstance(value[0], str | list | dict)
        return max(_LEAST_NUMBERS, 4 * self._length) if is_numbers else self._length

    def _cut_entries(self, entries: list[tuple[str, Any]], pointer: str) -> Iterator[tuple[str, Any]]:
        for key, value in entries:
            step = key.replace("~", "~0").replace("/", "~1")
            yield key[:_LEAST_TEXT].encode(errors="replace").decode(), self.cut(value, f"{pointer}/{step}")
