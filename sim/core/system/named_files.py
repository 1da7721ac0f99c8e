"""The files that an address or an agent's name stands for, noted as inputs before any of them is opened.

An agent may be loaded late, and in another process, so its name is all that there is to go by.
"""

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..address import split_options
from ..errors import InputError
from .inputs import note_input, note_inputs

# What training libraries keep near a checkpoint: normalisers, settings, logs and weights.
_COMPANION_SUFFIXES = (".pkl", ".pickle", ".json", ".yml", ".yaml", ".npz", ".npy", ".pt", ".pth", ".data", ".bin")
_RECORDINGS = (".playhead",)  # An agent reads none, and people keep its scores in its folder.


def note_address(address: str) -> None:
    """Notes as inputs a scene file, and the files that an address's options name."""
    target, options = _split(address)
    for path in _existing([target, options]):
        if path.is_file():
            note_input(path)


def note_agent(name: str) -> None:
    """Notes as inputs an agent's file with its companions, its folder or its module, and what its keywords name."""
    target, options = _split(name)
    options.pop("python", None)
    module = target.rpartition(":")[0]
    for path in _existing([target, module, options]):
        if path.is_dir() or path.suffix or str(path) != name:  # A plain word is a built-in agent.
            note_input(path, but=_RECORDINGS)
    for path in _existing(target):
        if path.is_file() and path.suffix:
            note_inputs(functools.partial(_companions_in, path.absolute().parent))
    if all(part.isidentifier() for part in module.split(".")):
        for root in (Path.cwd(), *sys.path):
            stem = Path(root, *module.split("."))
            for path in _existing([f"{stem}.py", str(stem / "__init__.py")]):
                note_input(path)


def note_origin(source: str, address: str, agent: str | None) -> None:
    """Notes as inputs what a run comes from: a file of runs and its scene's address, or a scene and its agent."""
    for path in _existing(source):
        note_input(path)
    note_address(source)
    note_address(address)
    note_agent(agent or "")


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


def _companions_in(folder: Path) -> Iterator[Path]:
    """The files that a checkpoint in `folder` may depend on: beside it, in a folder beside it, or up to two above."""
    places = [(folder, "*"), (folder, "*/*"), *((above, "*") for above in folder.parents[:2])]
    for place, pattern in places:
        with contextlib.suppress(OSError):
            yield from (path for path in place.glob(pattern) if path.suffix.lower() in _COMPANION_SUFFIXES)
