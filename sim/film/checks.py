"""Checks that turn the value of a key, in a shot file or a flag, into a field's own."""

import functools
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from msgspec import Struct, structs

from ..core.address import check_number
from ..core.errors import InputError, unknown
from ..core.view import Orbit

Check = Callable[[str, Any], Any]
S = TypeVar("S", bound=Struct)

SIDE_LIMITS_PX = (16, 4096)
LONGEST_S = 10**6
LONGEST_TEXT = 300
MOST_ENTRIES = 10_000


def number(low: float, high: float, *, whole: bool = False) -> Check:
    return lambda name, value: check_number(name, value, low, high, whole=whole)


def _of_type(kind: type, description: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, kind):
            raise InputError(f"{name} is {value!r:.60}. It must be {description}.")
        return value

    return check


def choice(choices: Collection[str]) -> Check:
    def check(name: str, value: Any) -> str:
        if word(name, value) not in choices:
            raise unknown(name, value, choices)
        return value

    return check


word, switch = _of_type(str, "text"), _of_type(bool, "true or false")
as_list, as_table = _of_type(list, "a list"), _of_type(dict, "a table")
frame, count = number(-(10**9), 10**9, whole=True), number(0, 10**9, whole=True)
time = number(-LONGEST_S, LONGEST_S)  # A trimmed clip keeps the part of a camera move that lies before its start.


def text(name: str, value: Any) -> str:
    if len(word(name, value)) > LONGEST_TEXT:
        raise InputError(f"The {name} has {len(value)} characters. Shorten it to {LONGEST_TEXT}.")
    return value


def object_name(name: str, value: Any) -> str:
    return str(value) if type(value) is int else word(name, value)


def short_list(name: str, value: Any) -> list[Any]:
    if len(as_list(name, value)) > MOST_ENTRIES:
        raise InputError(f"{name} has {len(value):,} entries. Shorten it to {MOST_ENTRIES:,}.")
    return value


def numbers(name: str, value: Any) -> tuple[float, ...]:
    return tuple(check_number(name, each, -1e300, 1e300) for each in short_list(name, value))


def pair(low: float, high: float) -> Check:
    def check(name: str, value: Any) -> tuple[float, ...]:
        if not isinstance(value, list) or len(value) != 2:
            raise InputError(f"{name} is {value!r:.60}. Give two numbers, across and down, as in [0.5, 0.25].")
        return tuple(check_number(name, each, low, high) for each in value)

    return check


def size(name: str, value: Any) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", value) if isinstance(value, str) else None
    if not match:
        raise InputError(f"{name} is {value!r:.60}. Give a width and a height in pixels, such as 1280x720.")
    side = number(*SIDE_LIMITS_PX, whole=True)
    return side("The width", int(match[1])), side("The height", int(match[2]))


def orbit(name: str, value: Any) -> Orbit:
    if not isinstance(value, list) or not 1 <= len(value) <= 6:
        raise InputError(f"{name} is {value!r:.60}. Give up to six numbers: yaw, pitch, zoom, and a pan in x, y and z.")
    yaw, pitch, zoom, *pan = (*value, *(0, 0, 1, 0, 0, 0)[len(value) :])
    x, y, z = (check_number("The pan", part, -1e6, 1e6) for part in pan)
    angles = check_number("The yaw", yaw, -36000, 36000), check_number("The pitch", pitch, -180, 180)
    return Orbit(*angles, check_number("The zoom", zoom, 0.05, 100), (x, y, z))


def keyed(key: str, check_key: Check, field: str, check_field: Check, default: object = None) -> Check:
    """For a list such as [{ frame = 0, speed = 2 }], which becomes {0: 2}."""

    def check(name: str, value: Any) -> dict[Any, Any]:
        found = {}
        for entry in short_list(name, value):
            entry = checked(as_table(f"An entry of {name}", entry), {key: check_key, field: check_field})
            if key not in entry or entry[key] in found or entry.get(field, default) is None:
                raise InputError(f"Each entry of {name} needs a {key} of its own, as in {{ {key} = 0, {field} = … }}.")
            found[entry[key]] = entry.get(field, default)
        return found

    return check


def overlays(name: str, value: Any) -> dict[str, float | None]:
    shown: dict[str, float | None] = {}
    for entry in as_list(name, value):
        overlay, has_opacity, opacity = word("An overlay", entry).partition("=")
        shown[overlay] = check_number(f"The opacity of {overlay}", as_number(opacity), 0, 1) if has_opacity else None
    return shown


def settings(name: str, value: Any) -> dict[str, int]:
    return {key: frame(key, each) for key, each in as_table(name, value).items()}


def as_number(text: str) -> Any:
    """The number that a text spells, or else the text, for the check that follows to refuse."""
    try:
        return int(text) if re.fullmatch(r"\s*-?\d+\s*", text) else float(text)
    except ValueError:
        return text


def checked(table: Mapping[str, Any], checks: Mapping[str, Check], outer_keys: Collection[str] = ()) -> dict[str, Any]:
    for key in table:
        if key not in checks:
            raise unknown("key", key, checks, hint="It belongs further up." if key in outer_keys else "")
    return {key: checks[key](key, value) for key, value in table.items()}


@functools.cache
def fields_of(kind: type[Struct]) -> dict[str, structs.FieldInfo]:
    """The fields that have a check, by their keys."""
    return {each.encode_name: each for each in structs.fields(kind) if hasattr(each.type, "__metadata__")}


def checks_of(kind: type[Struct]) -> dict[str, Check]:
    return {key: each.type.__metadata__[0] for key, each in fields_of(kind).items()}


def struct(kind: type[S], name: str, value: Any) -> S:
    return kind(**checked(as_table(name, value), checks_of(kind)))
