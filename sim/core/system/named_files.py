"""The files that an address or an agent's name stands for, noted as inputs before any of them is opened.

An agent may be loaded late, and in another process, so its name is all that there is to go by.
"""

import ast
import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..address import split_options
from ..errors import InputError
from .confinement import check_module, check_named
from .inputs import note_input, note_inputs

# What training libraries keep near a checkpoint: normalisers, settings, logs and weights.
_COMPANION_SUFFIXES = (".pkl", ".pickle", ".json", ".yml", ".yaml", ".npz", ".npy", ".pt", ".pth", ".data", ".bin")
_SETTINGS_SUFFIXES = (".pkl", ".yml", ".yaml", ".data")  # Of those, what a checkpoint is played with.
_RECORDINGS = (".playhead",)  # An agent reads none, and people keep its scores in its folder.
_LOADED_SUFFIXES = (*_COMPANION_SUFFIXES, ".zip", ".onnx", ".safetensors", ".ckpt", ".joblib", ".h5", ".toml", ".xml")
_LOG_SUFFIXES = (".log", *_RECORDINGS)
_TEXT_SUFFIXES = (".py", ".xml", ".json", ".yml", ".yaml", ".toml", ".txt", ".csv")


def note_address(address: str) -> None:
    """Notes as inputs a scene file, and the files that an address's options name."""
    target, options = _split(address)
    check_named([target, {**options, "python": None}])  # An interpreter may lie anywhere, and needs leave instead.
    for path in _existing([target, options]):
        if path.is_file():
            note_input(path)


def note_agent(name: str) -> None:
    """Notes as inputs an agent's file with its companions, its folder or its module, and what its keywords name."""
    target, options = _split(name)
    options.pop("python", None)
    module = target.rpartition(":")[0]
    check_named([target, module, options])
    check_module(module)
    for path in _existing([target, module, options]):
        if path.is_dir() or path.suffix or str(path) != name:  # A plain word is a built-in agent.
            note_input(path, but=_RECORDINGS)
    for path in _existing(target):
        if path.is_file() and path.suffix:
            note_inputs(functools.partial(_companions_in, path.absolute().parent))
    for path in _module_files(module, [Path.cwd(), *map(Path, sys.path)]):
        note_input(path)


def note_origin(source: str, address: str, agent: str | None) -> None:
    """Notes as inputs what a run comes from: a file of runs and its scene's address, or a scene and its agent."""
    check_named(source)
    for path in _existing(source):
        note_input(path)
    note_address(source)
    note_address(address)
    note_agent(agent or "")


def files_of_policy(name: str) -> Iterator[Path]:
    """The files that decide how an agent acts: its checkpoint with any normaliser and settings, or its code."""
    for path in _existing(_split(name)[0]):
        if path.is_file():
            yield path
            near = sorted(_companions_in(path.absolute().parent, levels_up=1))
            yield from (each for each in near if each.name == "config.json" or each.suffix in _SETTINGS_SUFFIXES)
    yield from files_of_code(name)


def files_of_code(name: str) -> list[Path]:
    """The file of `MODULE:NAME` or `FILE.py:NAME`, and those that it imports from its folder or the current one."""
    module = _split(name)[0].rpartition(":")[0]
    if module.endswith(".py"):
        waiting = list(_existing(module))
    else:
        waiting = _module_files(module, [Path.cwd(), *map(Path, sys.path)])
    roots, found = [Path.cwd(), *(path.parent for path in waiting[:1])], set[Path]()
    while waiting:
        if (path := waiting.pop().resolve()) not in found:
            found.add(path)
            waiting += _imported_files(path, roots)
    return sorted(found)


def files_in_code(name: str) -> list[Path]:
    """The weights and settings that a text in `files_of_code` names, as `PPO.load("runs/best")` does."""
    found = set[Path]()
    for path in files_of_code(name):
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            nodes = ast.walk(ast.parse(path.read_bytes()))
            texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
            names = [text if text.lower().endswith(_LOADED_SUFFIXES) else f"{text}.zip" for text in texts]
            found.update(_existing([*names, *(str(path.parent / each) for each in names)]))
    return sorted({path.resolve() for path in found if path.is_file()})


def digests_by_name(paths: Iterable[Path]) -> dict[str, set[str]]:
    """Hashes files, for comparing two machines' copies. The keys are names with no folder. Logs are left out."""
    digests: dict[str, set[str]] = {}
    for path in paths:
        if path.suffix.lower() not in _LOG_SUFFIXES and ".tfevents." not in path.name:
            with contextlib.suppress(OSError):
                digest = content_digest(path)
                digests.setdefault(path.name, set()).add(digest)
    return digests


def content_digest(path: Path) -> str:
    """A hash of a file. A text's is the same with either kind of line end, since git changes those on Windows."""
    if path.suffix.lower() in _TEXT_SUFFIXES:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in_options(name: str) -> list[Path]:
    """The files that the options of an address or an agent name, with those directly inside a folder that they name."""
    options = _split(name)[1]
    options.pop("python", None)
    return [file for path in _existing(options) for file in (path, *path.glob("*")) if file.is_file()]


def _imported_files(path: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """The files under `roots` that a Python file's import statements name. It is read, and not run."""
    with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield from _module_files(alias.name, roots)
            elif isinstance(node, ast.ImportFrom):
                places = path.parents[node.level - 1 : node.level] if node.level else roots
                for alias in node.names:  # It may be a module, or a name inside one.
                    yield from _module_files(f"{node.module or ''}.{alias.name}".strip(".*"), places)


def _module_files(module: str, roots: Sequence[Path]) -> list[Path]:
    """The files under any of `roots` that importing a module runs: its own, and those of the packages above it."""
    parts = module.split(".")
    if not all(part.isidentifier() for part in parts):
        return []
    stems = [Path(root, *parts[:count]) for root in roots for count in range(1, len(parts) + 1)]
    return [path for stem in stems for path in _existing([f"{stem}.py", str(stem / "__init__.py")])]


def _split(name: str) -> tuple[str, dict[str, Any]]:
    """A name's target and options. One that is a file, or has a mistake, stays whole: whatever uses it reports that."""
    if not os.path.exists(name):  # noqa: PTH110 (it never raises)
        with contextlib.suppress(InputError):
            return split_options(name)
    return name, {}


def _existing(value: Any) -> Iterator[Path]:
    """The files and folders that the texts in a JSON value name."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _existing(each)
    elif isinstance(value, str) and os.path.exists(name := os.path.expanduser(value)):  # noqa: PTH110, PTH111
        yield Path(name)


def _companions_in(folder: Path, levels_up: int = 2) -> Iterator[Path]:
    """The files that a checkpoint in `folder` may depend on: beside it, in a folder beside it, or in one above."""
    places = [(folder, "*"), (folder, "*/*"), *((above, "*") for above in folder.parents[:levels_up])]
    for place, pattern in places:
        with contextlib.suppress(OSError):
            yield from (path for path in place.glob(pattern) if path.suffix.lower() in _COMPANION_SUFFIXES)
