"""The built-in puzzles as they are stored. Playing reads this data and runs no template."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from ...core.simulator import SceneEntry
from ...core.system.files import check_format, read_document
from ..tasks.puzzle_file import from_json
from ..world.task import Task

INDEX_FORMAT = "playhead-puzzle-index"
SET_FORMAT = "playhead-puzzle-set"
VERSION = 1
FOLDER = Path(str(files("playhead.assets"))) / "puzzles"


def read(path: Path, format_name: str) -> dict[str, Any]:
    document = read_document(path, is_own=True)
    check_format(document, format_name, VERSION, path)
    return document


@cache
def _templates() -> Mapping[str, Mapping[str, Any]]:
    return {entry["name"]: entry for entry in read(FOLDER / "index.json", INDEX_FORMAT)["templates"]}


@cache
def _variants(template: str) -> Mapping[str, Mapping[str, Any]]:
    path = FOLDER / _templates()[template]["file"]
    return {entry["puzzle"]["id"]: entry for entry in read(path, SET_FORMAT)["variants"]}


def entries() -> list[SceneEntry]:
    """Every built-in puzzle, in teaching order."""
    return [
        SceneEntry(
            f"phyre/{name}:{number:03d}",
            f"{template['title']} {number + 1}",
            template["description"],
            family=name,
            tags=("one ball" if template["balls"] == 1 else "two balls",),
            solve_rate=solved / tries if tries else None,
        )
        for name, template in _templates().items()
        for number, (solved, tries) in enumerate(template["solved_of_tries"])
    ]


@cache
def load(name: str) -> Task | None:
    """The built-in puzzle with a name such as "lever:003", or None."""
    template = name.partition(":")[0]
    entry = _variants(template).get(name) if template in _templates() else None
    return None if entry is None else from_json(entry["puzzle"], name)
