"""A shot: clips one after another, each a grid of tiles, each of which shows a run.

A field's annotation holds the check that turns the value of its key, in a shot file or a flag, into the field's own.
"""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

from msgspec import Struct, field
from msgspec.structs import replace

from ..core.address import check_number
from ..core.drawing import LOOKS
from ..core.errors import InputError, unknown
from ..core.runner import MAX_SEED
from ..core.view import Orbit
from .page import STUDIO_NIGHT, THEMES, Theme

Check = Callable[[str, Any], Any]

DEFAULT_SIZE_PX = (1280, 720)
SIDE_LIMITS_PX = (16, 4096)
MOST_TILES = 100
MOST_CLIPS = 1000
QUALITIES = ("draft", "good", "best")
NO_OVERLAYS = "none"
ALL_WORDS = "all"
_LONGEST_TEXT = 300


def _number(low: float, high: float, *, whole: bool = False) -> Check:
    return lambda name, value: check_number(name, value, low, high, whole=whole)


def _of_type(kind: type, description: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, kind):
            raise InputError(f"{name} is {value!r:.60}. It must be {description}.")
        return value

    return check


def _choice(choices: Collection[str]) -> Check:
    def check(name: str, value: Any) -> str:
        if _word(name, value) not in choices:
            raise unknown(name, value, choices)
        return value

    return check


_word, _switch = _of_type(str, "text"), _of_type(bool, "true or false")
as_list, as_table = _of_type(list, "a list"), _of_type(dict, "a table")
_frame, _count = _number(-(10**9), 10**9, whole=True), _number(0, 10**9, whole=True)


def _text(name: str, value: Any) -> str:
    if len(_word(name, value)) > _LONGEST_TEXT:
        raise InputError(f"The {name} has {len(value)} characters. Shorten it to {_LONGEST_TEXT}.")
    return value


def _size(name: str, value: Any) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", value) if isinstance(value, str) else None
    if not match:
        raise InputError(f"{name} is {value!r:.60}. Give a width and a height in pixels, such as 1280x720.")
    side = _number(*SIDE_LIMITS_PX, whole=True)
    return side("The width", int(match[1])), side("The height", int(match[2]))


def _orbit(name: str, value: Any) -> Orbit:
    if not isinstance(value, list) or not 1 <= len(value) <= 6:
        raise InputError(f"{name} is {value!r:.60}. Give up to six numbers: yaw, pitch, zoom, and a pan in x, y and z.")
    yaw, pitch, zoom, *pan = (*value, *(0, 0, 1, 0, 0, 0)[len(value) :])
    x, y, z = (check_number("The pan", part, -1e6, 1e6) for part in pan)
    angles = check_number("The yaw", yaw, -36000, 36000), check_number("The pitch", pitch, -180, 180)
    return Orbit(*angles, check_number("The zoom", zoom, 0.05, 100), (x, y, z))


def _keyframes(name: str, value: Any) -> dict[int, Orbit]:
    orbits: dict[int, Orbit] = {}
    for entry in as_list(name, value):
        keyframe = checked(as_table("A keyframe", entry), {"frame": _count, "orbit": _orbit})
        if "frame" not in keyframe or keyframe["frame"] in orbits:
            raise InputError("Each keyframe needs a frame of its own, as in { frame = 0, orbit = [30, 10, 1.5] }.")
        orbits[keyframe["frame"]] = keyframe.get("orbit", Orbit())
    return orbits


def _overlays(name: str, value: Any) -> dict[str, float | None]:
    overlays: dict[str, float | None] = {}
    for entry in as_list(name, value):
        overlay, has_opacity, opacity = _word("An overlay", entry).partition("=")
        overlays[overlay] = check_number(f"The opacity of {overlay}", as_number(opacity), 0, 1) if has_opacity else None
    return overlays


def _settings(name: str, value: Any) -> dict[str, int]:
    return {key: _frame(key, number) for key, number in as_table(name, value).items()}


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


class Origin(Struct, frozen=True):
    """Where a run comes from: a file and a run's number, or an address that an agent plays from a seed."""

    source: Annotated[str, _word] = ""
    run: Annotated[int | None, _count] = None
    agent: Annotated[str | None, _word] = None
    seed: Annotated[int | None, _number(0, MAX_SEED, whole=True)] = None
    scene: Annotated[str, _word] = ""  # The address of a file that names none.


class Tile(Struct, frozen=True):
    """Frames below 0 count from the end. `overlays` change the scene's defaults; None is the usual opacity."""

    origin: Origin = Origin()
    ghost: Origin | None = None
    label: Annotated[str | None, _text] = None
    start: Annotated[int, _frame] = field(default=0, name="from")
    end: Annotated[int | None, _frame] = field(default=None, name="to")
    frame: Annotated[int | None, _frame] = None
    speed: Annotated[float, _number(0.001, 1000)] = 1.0
    camera: Annotated[str, _word] = ""
    orbit: Annotated[Orbit | None, _orbit] = None
    spin: Annotated[float, _number(-720, 720)] = 0.0
    follow: Annotated[str, lambda name, value: str(value) if type(value) is int else _word(name, value)] = ""
    keyframes: Annotated[Mapping[int, Orbit], _keyframes] = {}
    overlays: Annotated[Mapping[str, float | None], _overlays] = {}
    settings: Annotated[Mapping[str, int], _settings] = {}
    inset: Annotated[bool, _switch] = False
    strip: Annotated[bool, _switch] = False
    status: Annotated[bool, _switch] = False
    legend: Annotated[bool, _switch] = False
    words: Annotated[str, _word] = ""  # The name of the text extra to show below the scene, or `ALL_WORDS`.
    exposure: Annotated[int, _number(2, 100, whole=True)] = 0


class Clip(Struct, frozen=True):
    tiles: tuple[Tile, ...] = (Tile(),)
    columns: Annotated[int, _number(1, MOST_TILES, whole=True)] = 0
    title: Annotated[str, _text] = ""
    caption: Annotated[str, _text] = ""
    hold: Annotated[float, _number(0, 600)] = 0.0
    filmstrip: Annotated[int, _number(2, MOST_TILES, whole=True)] = 0


class Shot(Struct, frozen=True):
    """`size` and `fps` are None where the file's format, or the layout, is to choose."""

    clips: tuple[Clip, ...] = (Clip(),)
    size: Annotated[tuple[int, int] | None, _size] = None
    fps: Annotated[float | None, _number(1, 240)] = None
    samples: Annotated[int, _number(1, 16, whole=True)] = 4
    quality: Annotated[str, _choice(QUALITIES)] = "good"
    theme: Annotated[str, _choice(THEMES)] = "dark"
    colour_blind: Annotated[bool, _switch] = False
    look: Annotated[str, _choice(LOOKS)] = "debug"
    transparent: Annotated[bool, _switch] = False

    @property
    def colors(self) -> Theme:
        """Paper is white in any theme. A transparent backdrop keeps its colour, which decides that of the text."""
        theme = THEMES["light" if self.look == "paper" else self.theme]
        theme = STUDIO_NIGHT if (self.look, self.theme) == ("studio", "dark") else theme
        return dataclasses.replace(theme, backdrop=(*theme.backdrop[:3], 0.0)) if self.transparent else theme

    @property
    def tiles(self) -> list[Tile]:
        return [tile for clip in self.clips for tile in clip.tiles]

    @property
    def origins(self) -> list[Origin]:
        return list(dict.fromkeys(origin for tile in self.tiles for origin in (tile.origin, tile.ghost) if origin))

    def changed(self, **changes: Any) -> "Shot":
        """A copy with each field set where it belongs: in the shot, in every clip or in every tile."""

        def apply(part: Any, **inner: Any) -> Any:
            return replace(part, **inner | {name: changes[name] for name in changes if name in part.__struct_fields__})

        return apply(self, clips=tuple(apply(clip, tiles=tuple(map(apply, clip.tiles))) for clip in self.clips))


def run_numbers(text: str, count: int, source: str) -> list[int]:
    """The runs that a text such as "1,4-6" or "all" names, in a file of `count`."""
    numbers: list[int] = []
    for part in text.replace(" ", "").split(","):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", f"0-{count - 1}" if part == "all" else part)
        if not match or (first := int(match[1])) > (last := int(match[2] or match[1])):
            raise InputError(
                f"{part!r:.40} names no runs. Give a number, a range such as 0-24, a list such as 1,4, or all."
            )
        if last >= count:
            raise InputError(f"{source} has no run {last}. Choose from 0 to {count - 1}.")
        if len(numbers) + last - first >= MOST_CLIPS:
            raise InputError(f"{text!r:.40} names over {MOST_CLIPS} runs. Choose a range, such as 0-24.")
        numbers += range(first, last + 1)
    return numbers
