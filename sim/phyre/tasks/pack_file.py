"""Packs: several puzzles in one versioned JSON file, to give to a friend. Each has the form of a puzzle file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError, at_place
from ...core.progress import Progress, Work
from ...core.system.documents import Schema, checked, write_document
from ...core.system.files import MAX_DOCUMENT_BYTES, check_format, file_stem, read_document
from ..world.task import Task
from .puzzle_file import from_json, save_puzzle, to_json

FORMAT = "playhead-puzzle-pack"
VERSION = 1
PACKS_FOLDER = "packs"  # In the folder of puzzles.
MAX_PUZZLES = 1000
MAX_TITLE_LETTERS = 200
MAX_HINT_LETTERS = 2000
_LAYOUT_BYTES = 8 * MAX_PUZZLES  # Room for the line breaks and indents of a written pack.


class _Pack(Schema):
    format: str
    version: int
    puzzles: list[dict]
    title: str = ""


class Pack(NamedTuple):
    title: str
    puzzles: tuple[Task, ...]


def load_pack(path: Path) -> Pack:
    """Reads a whole pack, or raises an error that names the first mistake and its puzzle."""
    return _from_json(read_document(path), path)


def save_pack(pack: Pack, path: Path) -> None:
    """Writes a pack, one puzzle to a line. What could not be opened again is refused."""
    # An id is the name of the author's file, which is of no use to anyone else.
    puzzles = [to_json(replace(task, id=f"puzzle-{number}")) for number, task in enumerate(pack.puzzles, 1)]
    document = {"format": FORMAT, "version": VERSION, "title": pack.title, "puzzles": puzzles}
    _from_json(document, path)
    if len(json.dumps(document)) + _LAYOUT_BYTES > MAX_DOCUMENT_BYTES:
        raise InputError(f"These puzzles take over {MAX_DOCUMENT_BYTES >> 20} MB. Save them as several packs.")
    write_document(path, document, tables=("puzzles",))


def unpack(path: Path, folder: Path) -> Work[list[Path]]:
    """Writes a pack's puzzles as puzzle files under `folder`, and returns those. A faulty pack writes nothing.

    The same pack always gives the same files. Any that exist are kept, since their owner may have edited them.
    """
    pack = load_pack(path)
    contents = repr([(task.key, task.title, task.hint) for task in pack.puzzles])
    digest = hashlib.sha256(contents.encode()).hexdigest()[:8]
    name = file_stem(pack.title, "pack")[:40]
    files = []
    for number, task in enumerate(pack.puzzles, 1):
        yield Progress(number - 1, len(pack.puzzles), "Adding puzzles")
        file = folder / PACKS_FOLDER / f"{name}-{digest}" / f"{number:04d}.json"
        if not file.exists():
            save_puzzle(replace(task, id=f"{name}-{number}", title=task.title or f"{pack.title} {number}"), file)
        files.append(file)
    return files


def _from_json(document: dict, path: Path) -> Pack:
    check_format(document, FORMAT, VERSION, path)
    with at_place(str(path)):
        pack = checked(document, _Pack)
        if not 1 <= len(pack.puzzles) <= MAX_PUZZLES:
            raise InputError(f"the pack has {len(pack.puzzles):,} puzzles; give 1 to {MAX_PUZZLES:,}")
        _check_length("title", pack.title, MAX_TITLE_LETTERS)
    return Pack(pack.title or path.stem, _tasks(pack.puzzles, path))


def _tasks(puzzles: Sequence[dict], path: Path) -> tuple[Task, ...]:
    tasks = []
    for number, puzzle in enumerate(puzzles, 1):
        place = f"{path}, puzzle {number}"
        task = from_json(puzzle, place)
        with at_place(place):
            _check_length("title", task.title, MAX_TITLE_LETTERS)
            _check_length("hint", task.hint, MAX_HINT_LETTERS)
        tasks.append(task)
    return tuple(tasks)


def _check_length(key: str, text: str, most_letters: int) -> None:
    if len(text) > most_letters:
        raise InputError(f'"{key}" has {len(text):,} letters; shorten it to {most_letters:,}')
