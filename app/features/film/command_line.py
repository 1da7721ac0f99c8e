"""The `playhead render` line that films one of the window's shots."""

from collections.abc import Sequence
from typing import Any

from ....sim.core.drawing.print_sizes import PrintSize
from ....sim.film.flags import Use, all_values
from ....sim.film.shot import FLAGS, MARKS, Origin, Shot, keys_for, spell_runs
from ....sim.film.shot_file import Table, table_of


def command_words(shot: Shot, output: str) -> list[str] | None:
    """Spells the arguments of `playhead` that film a shot. None if the shot takes a shot file."""
    keys = table_of(shot)
    parts = [*keys.pop("tile", ()), *keys.pop("clip", ())]
    if not _has_flags(keys, parts):
        return None
    if output.lower().endswith((".svg", ".pdf")) or isinstance(shot.size, PrintSize):  # Where paper is the default.
        keys["look"] = shot.look
    words = ["render", *_source_words([tile.origin for tile in shot.tiles])]
    for key, value in keys.items():
        if key not in ("source", "run"):
            words += _flag_words(key, value)
    if len(shot.clips) > 1:
        words.append("--sequence")
    return [*words, "-o", output]


def _has_flags(keys: Table, parts: Sequence[Table]) -> bool:
    """Whether flags can say all that is in a shot's shared keys, and in those of its tiles or clips."""
    only_in_files = MARKS.keys() - FLAGS.keys() - keys_for(Use.CHOICE)
    if keys.keys() & only_in_files or any(part.keys() - {"source", "run"} for part in parts):
        return False
    ghost = keys.get("ghost")
    return not ghost or (ghost["source"] == keys.get("source") and "run" in ghost and "run_id" not in ghost)


def _source_words(origins: Sequence[Origin]) -> list[str]:
    if len({origin.source for origin in origins}) == 1 and origins[0].run is not None:
        return [origins[0].source, "--run", spell_runs([origin.run or 0 for origin in origins])]
    words = []
    for origin in origins:
        words.append(origin.source)
        if origin.run is not None:
            words += ["--run", str(origin.run)]
    return words


def _flag_words(key: str, value: Any) -> list[str]:
    if key == "ghost":
        return ["--ghost", str(value["run"])]
    if key not in FLAGS:  # One that chooses runs, such as the seed.
        return [f"--{key}", _text(value)]
    flag = FLAGS[key]
    if flag.kind is bool:
        return [flag.spelling(key)]
    if flag.kind == list[str]:
        return [word for entry in all_values(value) for word in (flag.spelling(key), entry)]
    return [flag.spelling(key), ",".join(map(_text, all_values(value)))]


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else str(value).removesuffix(".0")
