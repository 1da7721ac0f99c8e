"""The type of each key of a shot file or flag, and the conversion of its value into a field's own.

`documents.checked` does the checking and words the errors, as it does for puzzles, layouts and studies.
"""

import functools
import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct, structs

from ..core.drawing.print_sizes import PrintSize, print_size
from ..core.errors import InputError
from ..core.system.documents import as_plain_data, checked, describe_unknown_key, shown
from ..core.view import Orbit

Check = Callable[[str, Any], Any]
S = TypeVar("S", bound=Struct)

SIDE_LIMITS_PX = (16, 4096)
LONGEST_S = 10**6
LONGEST_TEXT = 300
MOST_ENTRIES = 10_000
# In shares of the picture, across and down.
PLACES = {
    "top-left": (0.0, 0.0),
    "top": (0.5, 0.0),
    "top-right": (1.0, 0.0),
    "left": (0.0, 0.5),
    "centre": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottom-left": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottom-right": (1.0, 1.0),
}

_SIZE = r"\s*\d{1,9}\s*[xX×]\s*\d{1,9}\s*"


def _of_type(kind: Any, description: str | None = None, **limits: Any) -> Check:
    """Makes the check for a type, with the limits of `msgspec.Meta`. The description says what to give."""
    schema: Any = Annotated[kind, Meta(description=description, **limits)]
    return lambda name, value: checked(value, schema, name)


def number(low: float, high: float, *, whole: bool = False) -> Check:
    """Makes the check for a number from `low` to `high`. A whole one may be written as 3.0."""
    check_type = _of_type(int if whole else float, ge=low, le=high)

    def check(name: str, value: Any) -> float:
        value = as_plain_data(value)
        if whole and isinstance(value, float) and value.is_integer():
            value = int(value)
        return check_type(name, value)

    return check


def choice(choices: Collection[str]) -> Check:
    """Makes the check for one of some words."""
    return _of_type(str, f"one of {', '.join(choices)}", pattern=rf"^({'|'.join(map(re.escape, choices))})\Z")


def pair(low: float, high: float) -> Check:
    """Makes the check for two numbers, each from `low` to `high`."""
    description = "two numbers, across and down, as in [0.5, 0.25]"
    return _of_type(tuple[Annotated[float, Meta(ge=low, le=high)], ...], description, min_length=2, max_length=2)


word, switch = _of_type(str), _of_type(bool)
text = _of_type(str, f"text of up to {LONGEST_TEXT} characters", max_length=LONGEST_TEXT)
as_list, as_table = _of_type(list), _of_type(dict, "a table")
short_list = _of_type(list, f"a list of up to {MOST_ENTRIES:,} entries", max_length=MOST_ENTRIES)
frame, count = number(-(10**9), 10**9, whole=True), number(0, 10**9, whole=True)
time = number(-LONGEST_S, LONGEST_S)  # A trimmed clip keeps the part of a camera move that lies before its start.
finite = number(-1e300, 1e300)

_size_text = _of_type(
    str,
    "a width and a height in pixels, such as 1280x720, or for print one-column, two-column, 5.5in or 85x60mm",
    pattern=rf"^{_SIZE}\Z",
)
letters = _of_type(str, "the first panel's letter, such as a or C, or none", pattern=r"^([a-zA-Z]|none)\Z")
_side = number(*SIDE_LIMITS_PX, whole=True)
_orbit_list = _of_type(list, "up to six numbers: yaw, pitch, zoom, and a pan in x, y and z", min_length=1, max_length=6)
_yaw, _pitch, _zoom, _pan = number(-36000, 36000), number(-180, 180), number(0.05, 100), number(-1e6, 1e6)
_opacity, _shares = number(0, 1), pair(0, 1)
_place_name = _of_type(str, f"one of {', '.join(PLACES)}, or two numbers", pattern=rf"^({'|'.join(PLACES)})\Z")
share = _of_type(float, "a share of the picture's height from 0.01 to 1, such as 0.1", ge=0.01, le=1)


def place(name: str, value: Any) -> str | tuple[float, float]:
    """Checks a place in the picture: one of `PLACES`, or shares across and down."""
    if isinstance(value, list | tuple):
        return _shares(name, value)
    return _place_name(name, "centre" if value == "center" else value)


def colour(name: str, value: Any) -> str:
    """Checks a colour, as CSS spells it."""
    try:
        rgb_of(word(name, value))
    except ValueError:
        raise InputError(f"{shown(name)} is {shown(value)}; give a colour, such as white, gold or #ffcc00") from None
    return value


def rgb_of(colour: str) -> tuple[float, float, float]:
    """The red, green and blue of a colour's name or code, from 0 to 1."""
    from PIL import ImageColor  # Pillow is slow to import.

    red, green, blue = (min(level / 255, 1.0) for level in ImageColor.getrgb(colour)[:3])
    return red, green, blue


def object_name(name: str, value: Any) -> str:
    """Checks the name of an object of a scene, which may be a number."""
    return str(value) if type(value) is int else word(name, value)


def numbers(name: str, value: Any) -> tuple[float, ...]:
    """Checks a list of finite numbers."""
    return tuple(finite(name, each) for each in short_list(name, value))


def size(name: str, value: Any) -> tuple[int, int] | PrintSize:
    """Turns a text such as "1280x720" into a width and a height, or one such as "5.5in" into a size on paper."""
    if isinstance(value, str) and (on_paper := print_size(value)):
        return on_paper
    width, height = map(int, re.findall(r"\d+", _size_text(name, value)))
    return _side("The width", width), _side("The height", height)


def orbit(name: str, value: Any) -> Orbit:
    """Turns a list of up to six numbers into an orbit. Those left out leave the camera as it is."""
    given = _orbit_list(name, value)
    yaw, pitch, zoom, *pan = (*given, *(0, 0, 1, 0, 0, 0)[len(given) :])
    x, y, z = (_pan("The pan", part) for part in pan)
    return Orbit(_yaw("The yaw", yaw), _pitch("The pitch", pitch), _zoom("The zoom", zoom), (x, y, z))


def keyed(key: str, check_key: Check, field: str, check_field: Check, default: object = None) -> Check:
    """Makes the check for a list such as [{ frame = 0, speed = 2 }], which becomes {0: 2}."""

    def check(name: str, value: Any) -> dict[Any, Any]:
        found = {}
        for entry in short_list(name, value):
            entry = checked_keys(as_table(f"An entry of {name}", entry), {key: check_key, field: check_field})
            if key not in entry or entry[key] in found or entry.get(field, default) is None:
                raise InputError(f"Each entry of {name} needs a {key} of its own, as in {{ {key} = 0, {field} = … }}.")
            found[entry[key]] = entry.get(field, default)
        return found

    return check


def overlays(name: str, value: Any) -> dict[str, float | None]:
    """Turns a list such as ["grid=0.5", "paths"] into opacities by name. None is an overlay's usual one."""
    opacities: dict[str, float | None] = {}
    for entry in as_list(name, value):
        overlay, has_opacity, opacity = word("An overlay", entry).partition("=")
        opacities[overlay] = _opacity(f"The opacity of {overlay}", as_number(opacity)) if has_opacity else None
    return opacities


def settings(name: str, value: Any) -> dict[str, int]:
    """Checks a table of whole numbers, which tune overlays."""
    return {key: frame(key, each) for key, each in as_table(name, value).items()}


def as_number(text: str) -> Any:
    """The number that a text spells, or else the text, for the check that follows to refuse."""
    try:
        return int(text) if re.fullmatch(r"\s*-?\d+\s*", text) else float(text)
    except ValueError:
        return text


def checked_keys(
    table: Mapping[str, Any], checks: Mapping[str, Check], outer_keys: Collection[str] = ()
) -> dict[str, Any]:
    """Passes each value of a table through its key's check. `outer_keys` are those of the tables around it."""
    for key in table:
        if key not in checks and key in outer_keys:
            raise InputError(f"{shown(key)} belongs further up; move it there")
        if key not in checks:
            raise InputError(describe_unknown_key(key, checks))
    return {key: checks[key](key, value) for key, value in table.items()}


@functools.cache
def fields_of(kind: type[Struct]) -> dict[str, structs.FieldInfo]:
    """The fields that have a check, by their keys."""
    return {each.encode_name: each for each in structs.fields(kind) if hasattr(each.type, "__metadata__")}


def checks_of(kind: type[Struct]) -> dict[str, Check]:
    """The checks of a struct's fields, by their keys."""
    return {key: each.type.__metadata__[0] for key, each in fields_of(kind).items()}


def struct(kind: type[S], name: str, value: Any) -> S:
    """Turns a table into a struct whose fields have checks."""
    return kind(**checked_keys(as_table(name, value), checks_of(kind)))
