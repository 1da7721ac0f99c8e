"""A shot: clips one after another, each a grid of tiles, each of which shows a run.

Flags, shot files and the export panel all describe one as a document, a plain dictionary. `shot_from` checks that.
"""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.address import check_number
from ..core.errors import InputError, unknown
from ..core.runner import MAX_SEED
from ..core.view import Orbit

Document = Mapping[str, Any]

SIDE_LIMITS_PX = (16, 4096)
MOST_TILES = 100
MOST_CLIPS = 1000
QUALITIES = ("draft", "good", "best")
THEMES = ("dark", "light")
NO_OVERLAYS = "none"
_MOST_FRAMES = 10**9
_LONGEST_TEXT = 300


@dataclass(frozen=True)
class Origin:
    """Where a run comes from: a file and a run's number, or an address that an agent plays from a seed."""

    source: str
    run: int | None = None
    agent: str | None = None
    seed: int | None = None
    scene: str = ""  # The address of a file that names none.


@dataclass(frozen=True)
class Keyframe:
    frame: int
    orbit: Orbit


@dataclass(frozen=True)
class Tile:
    """Frames below 0 count from the end. `overlays` change the scene's defaults; None is the usual opacity."""

    origin: Origin
    ghost: Origin | None = None
    label: str | None = None
    start: int = 0
    end: int | None = None
    frame: int | None = None
    speed: float = 1.0
    camera: str = ""
    orbit: Orbit | None = None
    spin: float = 0.0
    follow: str = ""
    keyframes: tuple[Keyframe, ...] = ()
    overlays: Mapping[str, float | None] = field(default_factory=dict)
    settings: Mapping[str, int] = field(default_factory=dict)
    inset: bool = False
    strip: bool = False
    status: bool = False
    legend: bool = False
    exposure: int = 0


@dataclass(frozen=True)
class Clip:
    tiles: tuple[Tile, ...]
    columns: int = 0
    title: str = ""
    caption: str = ""
    hold: float = 0.0
    filmstrip: int = 0


@dataclass(frozen=True)
class Shot:
    """`size` and `fps` are None where the file's format, or the layout, is to choose."""

    clips: tuple[Clip, ...]
    size: tuple[int, int] | None = None
    fps: float | None = None
    samples: int = 4
    quality: str = "good"
    theme: str = "dark"
    colour_blind: bool = False


Check = Callable[[str, Any], Any]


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
_list, _table = _of_type(list, "a list"), _of_type(dict, "a table")
_frame = _number(-_MOST_FRAMES, _MOST_FRAMES, whole=True)


def _text(name: str, value: Any) -> str:
    from ...renderers.text import missing_font  # The window starts without Pillow.

    if len(_word(name, value)) > _LONGEST_TEXT:
        raise InputError(f"The {name} has {len(value)} characters. Shorten it to {_LONGEST_TEXT}.")
    if problem := missing_font(value):
        raise InputError(f"The {name} cannot be drawn. {problem}")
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


def _keyframes(name: str, value: Any) -> tuple[Keyframe, ...]:
    orbits: dict[int, Orbit] = {}
    for entry in _list(name, value):
        checked = _checked(
            _table("A keyframe", entry), {"frame": _number(0, _MOST_FRAMES, whole=True), "orbit": _orbit}
        )
        if "frame" not in checked or checked["frame"] in orbits:
            raise InputError("Each keyframe needs a frame of its own, as in { frame = 0, orbit = [30, 10, 1.5] }.")
        orbits[checked["frame"]] = checked.get("orbit", Orbit())
    return tuple(Keyframe(frame, orbits[frame]) for frame in sorted(orbits))


def _overlays(name: str, value: Any) -> dict[str, float | None]:
    overlays: dict[str, float | None] = {}
    for entry in _list(name, value):
        overlay, has_opacity, opacity = _word("An overlay", entry).partition("=")
        overlays[overlay] = check_number(f"The opacity of {overlay}", as_number(opacity), 0, 1) if has_opacity else None
    return overlays


def _settings(name: str, value: Any) -> dict[str, int]:
    return {key: _frame(key, number) for key, number in _table(name, value).items()}


def as_number(text: str) -> Any:
    """The number that a text spells, or else the text, for the check that follows to refuse."""
    try:
        return int(text) if re.fullmatch(r"\s*-?\d+\s*", text) else float(text)
    except ValueError:
        return text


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


_ORIGIN_KEYS: dict[str, Check] = {
    "source": _word,
    "run": _number(0, _MOST_FRAMES, whole=True),
    "agent": _word,
    "seed": _number(0, MAX_SEED, whole=True),
    "scene": _word,
}
_TILE_KEYS: dict[str, Check] = _ORIGIN_KEYS | {
    "ghost": lambda name, value: _checked(_table(name, value), _ORIGIN_KEYS),
    "label": _text,
    "from": _frame,
    "to": _frame,
    "frame": _frame,
    "speed": _number(0.001, 1000),
    "camera": _word,
    "orbit": _orbit,
    "spin": _number(-720, 720),
    "follow": lambda name, value: str(value) if type(value) is int else _word(name, value),
    "keyframes": _keyframes,
    "overlays": _overlays,
    "settings": _settings,
    "exposure": _number(2, 100, whole=True),
    **dict.fromkeys(("inset", "strip", "status", "legend"), _switch),
}
_CLIP_KEYS: dict[str, Check] = _TILE_KEYS | {
    "tile": _list,
    "columns": _number(1, MOST_TILES, whole=True),
    "title": _text,
    "caption": _text,
    "hold": _number(0, 600),
    "filmstrip": _number(2, MOST_TILES, whole=True),
}
_SHOT_KEYS: dict[str, Check] = _CLIP_KEYS | {
    "clip": _list,
    "size": _size,
    "fps": _number(1, 240),
    "samples": _number(1, 16, whole=True),
    "quality": _choice(QUALITIES),
    "theme": _choice(THEMES),
    "colour_blind": _switch,
}
_FIELD_NAMES = {"from": "start", "to": "end"}


def shot_from(document: Document) -> Shot:
    """A key that a tile lacks comes from its clip, and one that a clip lacks from the top of the document."""
    top = _checked(document, _SHOT_KEYS)
    clips = tuple(_clip(top | each) for each in _parts(top, "clip", _CLIP_KEYS, MOST_CLIPS))
    return Shot(clips, **_fields(Shot, top))


def _clip(values: dict[str, Any]) -> Clip:
    tiles = tuple(_tile(values | each) for each in _parts(values, "tile", _TILE_KEYS, MOST_TILES))
    if len(tiles) * values.get("filmstrip", 1) > MOST_TILES:
        raise InputError(f"A picture holds up to {MOST_TILES} stills. Choose a shorter filmstrip or fewer runs.")
    if "filmstrip" in values and any(tile.exposure or tile.frame is not None for tile in tiles):
        raise InputError("A filmstrip chooses its own frames, between from and to. Leave out frame and exposure.")
    return Clip(tiles, **_fields(Clip, values))


def _tile(values: dict[str, Any]) -> Tile:
    if not values.get("source"):
        raise InputError('A tile has no source. Name a file or an address, as in source = "stacky/original".')
    if "frame" in values and values.keys() & {"from", "to", "exposure"}:
        raise InputError("frame chooses one frame, and from, to and exposure use a range. Give one or the other.")
    origin, ghost = Origin(**_fields(Origin, values)), values.get("ghost")
    if ghost is not None:
        ghost = Origin(**ghost) if "source" in ghost else dataclasses.replace(origin, **ghost)
    return Tile(origin, **_fields(Tile, values | {"ghost": ghost}))


def _parts(values: dict[str, Any], name: str, keys: Mapping[str, Check], most: int) -> list[dict[str, Any]]:
    entries = values.get(name) or [{}]
    if len(entries) > most:
        raise InputError(f"There are {len(entries)} {name}s, and {most} is the most. Choose fewer runs.")
    parts = []
    for number, entry in enumerate(entries, 1):
        try:
            parts.append(_checked(_table(name, entry), keys))
        except InputError as error:
            raise InputError(f"In {name} {number}: {error}") from error
    return parts


def _checked(table: Document, keys: Mapping[str, Check]) -> dict[str, Any]:
    for key in table:
        if key not in keys:
            raise unknown("key", key, keys, hint="It belongs further up." if key in _SHOT_KEYS else "")
    return {key: keys[key](key, value) for key, value in table.items()}


def _fields(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    names = {each.name for each in dataclasses.fields(kind)}
    return {name: value for key, value in values.items() if (name := _FIELD_NAMES.get(key, key)) in names}
