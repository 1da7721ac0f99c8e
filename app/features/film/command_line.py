"""The `playhead render` line that films one of the window's shots."""

from collections.abc import Sequence

from ....sim.film.shot import Shot
from ....sim.film.shot_file import table_of

_ONLY_IN_FILES = {"keyframes", "camera_path", "ramps", "freezes", "notes", "fade", "card", "plot", "label", "run_id"}


def command_words(shot: Shot, output: str) -> list[str] | None:
    """The arguments of `playhead`, or None if the shot takes a shot file."""
    keys, origins = table_of(shot), [tile.origin for tile in shot.tiles]
    parts, ghost = [*keys.pop("tile", ()), *keys.pop("clip", ())], keys.get("ghost")
    if any(part.keys() - {"source", "run"} for part in parts) or keys.keys() & _ONLY_IN_FILES:
        return None
    if ghost and (ghost["source"] != keys.get("source") or "run" not in ghost or "run_id" in ghost):
        return None
    if output.lower().endswith((".svg", ".pdf")):  # Where paper is the default.
        keys["look"] = shot.look
    words = ["render"]
    if "source" in keys and origins[0].run is not None:
        words += [keys["source"], "--run", _ranges([origin.run or 0 for origin in origins])]
    else:
        for origin in origins:
            words += [origin.source, *(() if origin.run is None else ("--run", str(origin.run)))]
    for key, value in keys.items():
        if key == "overlays":
            words += [word for name in value for word in ("--overlay", name)]
        elif key == "settings":
            words += [word for name, number in value.items() for word in ("--set", f"{name}={number}")]
        elif key not in ("source", "run"):
            words += [f"--{key.replace('_', '-')}", *(() if value is True else [_text(value)])]
    return [*words, *["--sequence"] * (len(shot.clips) > 1), "-o", output]


def _text(value: str | float | list[float] | dict[str, int]) -> str:
    if isinstance(value, list):  # An orbit.
        return ",".join(map(_text, value))
    if isinstance(value, dict):  # A ghost.
        return str(value["run"])
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def _ranges(numbers: Sequence[int]) -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and number == spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
