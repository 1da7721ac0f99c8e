"""Shots to and from tables of keys, which is how shot files and flags spell them."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w
from msgspec import Struct

from ..core.address import split_options
from ..core.errors import InputError
from ..core.system.files import check_format, read_toml
from ..registry import is_file, is_scene_file
from .checks import Check, as_list, as_table, checked_keys, checks_of, fields_of, number
from .layers.files import is_url, is_video
from .shot import FOR_ONE_RUN, MOST_CLIPS, MOST_TILES, MOST_TOGETHER, Clip, Note, Origin, Plot, Shot, Tile

Table = dict[str, Any]

FORMAT = "playhead-shot"
VERSION = 3
SUFFIX = ".toml"
CARD_S = 2.5
# The keys of a tile that a video has a use for. It passes over the others, which may be meant for the runs around it.
VIDEO_KEYS = {
    "source",
    "label",
    "from",
    "to",
    "frame",
    "speed",
    "ramps",
    "freezes",
    "orbit",
    "keyframes",
    "camera_path",
    "move",
}

_TILE_KEYS = checks_of(Origin) | checks_of(Tile) | {"episodes": number(1, MOST_TOGETHER, whole=True)}
_TILE_KEYS["ghost"] = lambda name, value: checked_keys(as_table(name, value), checks_of(Origin), _SHOT_KEYS)
_CLIP_KEYS = _TILE_KEYS | checks_of(Clip) | {"tile": as_list}
_SHOT_KEYS = _CLIP_KEYS | checks_of(Shot) | {"clip": as_list}


def shot_from(table: Mapping[str, Any]) -> Shot:
    """A key that a tile lacks comes from its clip, and one that a clip lacks from the top."""
    top = checked_keys(table, _SHOT_KEYS)
    return _made(Shot, top, clips=tuple(map(_clip, _parts(top, "clip", _CLIP_KEYS, MOST_CLIPS))))


def _clip(values: Table) -> Clip:
    if values.get("card"):
        return _made(Clip, {"hold": CARD_S} | values | {"filmstrip": 0}, tiles=())
    is_crowd = "together" in values
    most = MOST_TOGETHER if is_crowd else MOST_TILES
    parts = list(_parts(values, "tile", _TILE_KEYS, most))
    _check_count(sum(part.get("episodes", 1) for part in parts), "tile", most)
    tiles = tuple(_tile(episode) for part in parts for episode in _episodes(part))
    if (named := max((note.tile for note in values.get("notes", ())), default=1)) > len(tiles):
        raise InputError(f"A note names tile {named}, and its clip has {len(tiles)}. Count them from 1.")
    if is_crowd:
        _check_crowd(tiles, values.get("notes", ()))
    elif len(tiles) * values.get("filmstrip", 1) > MOST_TILES:
        raise InputError(f"A picture holds up to {MOST_TILES} stills. Choose a shorter filmstrip or fewer runs.")
    if "filmstrip" in values and any(tile.exposure or tile.frame is not None for tile in tiles):
        raise InputError("A filmstrip chooses its own frames, between from and to. Leave out frame and exposure.")
    return _made(Clip, values, tiles=tiles)


def _episodes(values: Table) -> list[Table]:
    """The tiles that one stands for: one for each of its `episodes`, from its seed on."""
    if values.get("episodes", 1) == 1:
        return [values]
    source = values.get("source", "")
    if os.path.exists(source) and not is_scene_file(Path(source)):  # noqa: PTH110 (it never raises)
        raise InputError("episodes plays a scene, and a file has its runs already. Give each run a tile.")
    return [values | {"seed": values.get("seed", 0) + index} for index in range(values["episodes"])]


def _check_count(count: int, name: str, most: int) -> None:
    if count > most:
        other_way = f", or show up to {MOST_TOGETHER:,} together, as a field" if most == MOST_TILES else ""
        raise InputError(f"There are {count} {name}s, and {most} is the most. Choose fewer runs{other_way}.")


def _check_crowd(tiles: Sequence[Tile], notes: Sequence[Note]) -> None:
    """Refuses what tells of one run alone, since a viewer would take it to be about them all."""
    for key in FOR_ONE_RUN:
        if any(getattr(tile, key) for tile in tiles):
            raise InputError(f"{key} is for one run, and together shows many in one picture. Leave out either.")
    if any(note.is_pointer and note.tile > 1 for note in notes):
        raise InputError("With together, a note points into tile 1. To name another run, give its tile a label.")


def _tile(values: Table) -> Tile:
    if not values.get("source"):
        raise InputError('A tile has no source. Name a file or an address, as in source = "stacky/original".')
    if is_video(values["source"]):
        if "exposure" in values:
            raise InputError("A multiple exposure needs a run's objects, and a video has none. Choose a filmstrip.")
        values = {key: value for key, value in values.items() if key in VIDEO_KEYS}
    if "frame" in values and values.keys() & {"from", "to", "exposure"}:
        raise InputError("frame chooses one frame, and from, to and exposure use a range. Give one or the other.")
    if values.get("keyframes") and values.get("camera_path"):
        raise InputError("keyframes and camera_path both move the camera. Give one or the other.")
    if (ghost := values.get("ghost")) is not None:
        ghost = _made(Origin, ghost if "source" in ghost else values | ghost)
    return _made(Tile, values, origin=_made(Origin, values), ghost=ghost)


def _parts(values: Table, name: str, checks: Mapping[str, Check], most: int) -> Iterator[Table]:
    entries = values.get(name) or [{}]
    _check_count(len(entries), name, most)
    for place, entry in enumerate(entries, 1):
        try:
            yield values | checked_keys(as_table(name, entry), checks, _SHOT_KEYS)
        except InputError as error:
            raise InputError(f"In {name} {place}: {error}") from error


def _made(kind: type[Struct], values: Table, **parts: Any) -> Any:
    return kind(**{each.name: values[key] for key, each in fields_of(kind).items() if key in values}, **parts)


_SPELLINGS: dict[str, Callable[[Any], Any]] = {
    "size": lambda size: "{}x{}".format(*size) if isinstance(size, tuple) else str(size),
    "orbit": lambda orbit: [*dataclasses.astuple(orbit)[:3], *(orbit.pan_world if any(orbit.pan_world) else ())],
    "keyframes": lambda orbits: [{"frame": at, "orbit": _SPELLINGS["orbit"](orbits[at])} for at in sorted(orbits)],
    "camera_path": lambda orbits: [{"time": at, "orbit": _SPELLINGS["orbit"](orbits[at])} for at in sorted(orbits)],
    "ramps": lambda speeds: [{"frame": at, "speed": speeds[at]} for at in sorted(speeds)],
    "freezes": lambda seconds: [{"frame": at, "seconds": seconds[at]} for at in sorted(seconds)],
    "notes": lambda notes: [table_of(note) for note in notes],
    "plot": lambda plot: table_of(plot),
    **dict.fromkeys(("at", "offset", "x", "y"), list),
    "overlays": lambda shown: [name if opacity is None else f"{name}={opacity}" for name, opacity in shown.items()],
    "settings": dict,
}


def table_of(part: Shot | Clip | Tile | Origin | Note | Plot) -> Table:
    """The inverse of `shot_from`. Defaults are left out, and a key that all parts share is written once, above them."""
    default, table = type(part)(), {}
    for key, each in fields_of(type(part)).items():
        if (value := getattr(part, each.name)) != getattr(default, each.name):
            is_plain = key not in _SPELLINGS or isinstance(value, float)  # A note's size is one number.
            table[key] = value if is_plain else _SPELLINGS[key](value)
    if isinstance(part, Origin | Note | Plot):
        return table
    if isinstance(part, Clip) and part.card:
        return table | {"hold": part.hold}
    if isinstance(part, Tile):
        return table_of(part.origin) | table | ({"ghost": table_of(part.ghost)} if part.ghost else {})
    name, parts = ("clip", part.clips) if isinstance(part, Shot) else ("tile", part.tiles)
    inner = [table_of(each) for each in parts]
    shared = {key: value for key, value in inner[0].items() if all(each.get(key) == value for each in inner)}
    rest = [{key: value for key, value in each.items() if key not in shared} for each in inner]
    return shared | table | ({name: rest} if len(rest) > 1 else {})


def read_shot(path: Path, flags: Mapping[str, Any] | None = None) -> Shot:
    """`flags` replace keys at the top. Paths in the file start from its own folder."""
    top = read_toml(path)
    check_format(top, FORMAT, VERSION, path)
    del top["format"], top["version"]
    for table in _tables(top):
        keys = {*_media_keys(table), *_path_keys(table, path.parent)}
        table |= {key: str(path.parent / table[key]) for key in keys}
        agent = table.get("agent")
        if isinstance(agent, str) and ":" in agent and not is_file(split_options(agent)[0]):
            raise InputError(f"{path} names the code {agent!r}, and a file may not run code. Pass it as --agent.")
    try:
        return shot_from({**top, **(flags or {})})
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def shot_text(shot: Shot, folder: Path) -> str:
    """For a file in `folder`. Files at or under it are named from there, so that they can be moved together."""
    top, folder = table_of(shot), folder.absolute()
    for table in _tables(top):
        media = {key: _from_folder(Path(table[key]).absolute(), folder) for key in _media_keys(table)}
        for key in _path_keys(table, Path()):
            path = Path(table[key]).absolute()
            table[key] = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)
        table |= media
    text = tomli_w.dumps({"format": FORMAT, "version": VERSION, **top})
    # tomli-w gives each number of an orbit a line of its own.
    return re.sub(r"\[\n((?: +[-+.e\d]+,\n)+) *\]", lambda found: f"[{' '.join(found[1].split())[:-1]}]", text)


def _from_folder(path: Path, folder: Path) -> str:
    """Spells the way from a folder to a file. A link in the folder's own path would send ".." astray."""
    if path.is_relative_to(folder) and ".." not in path.parts:
        return path.relative_to(folder).as_posix()
    with contextlib.suppress(ValueError):  # No way leads to another drive.
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    return str(path)


def _media_keys(table: Table) -> Iterator[str]:
    """The keys that name a picture or a video, even one that is missing. An address on the network is refused later."""
    for key in ("source", "logo", "file"):
        text = table.get(key)
        if isinstance(text, str) and text and not is_url(text) and (key != "source" or is_video(text)):
            yield key


def _tables(table: Any) -> Iterator[Table]:
    """Every table that can name a file."""
    if isinstance(table, dict):
        yield table
        lists = (table.get(key) for key in ("clip", "tile", "notes"))
        nested = [entry for entries in lists if isinstance(entries, list) for entry in entries]
        for entry in (table.get("ghost"), *nested):
            yield from _tables(entry)


def _path_keys(table: Table, folder: Path) -> Iterator[str]:
    """The keys that name a file, seen from `folder`. A folder called "best" must not hide that agent."""
    for key in ("source", "agent"):
        text = table.get(key)
        if isinstance(text, str) and text and (key == "source" or Path(text).suffix):
            names = text, split_options(text)[0]
            if any(os.path.exists(folder / name) for name in names):  # noqa: PTH110 (it never raises)
                yield key
