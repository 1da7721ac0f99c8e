"""Naming the files of a folder that opening it did not use."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..core.system.desktop import shell_line
from .training.folder import Training
from .training.tables import listed

# A trainer's settings and normalisers, which are read when a checkpoint plays.
_READ_WITH_CHECKPOINTS = re.compile(
    r"config\.(?:json|yaml)|(?:args|config|env_kwargs)\.yml|.*normaliz.*\.pkl|state[0-9]+\.pkl"
)
_BESIDE_A_RECORDING = re.compile(r"\.playhead-(?:journal|queue/[^/]*)$")
_MODEL_SUFFIXES = (".pt", ".pth", ".onnx")
_MOST_OF_A_KIND = 3
_MOST_NAMES = 20


def name_leftovers(folder: Path, paths: Sequence[Path], training: Training) -> list[str]:
    """A line for those that may be policies, and one for the others."""
    paths = [path for path in paths if not _BESIDE_A_RECORDING.search(path.as_posix())]
    if training:
        from ..policies.checkpoints.normalisers import is_normaliser

        paths = [path for path in paths if not _READ_WITH_CHECKPOINTS.fullmatch(path.name.lower())]
        paths = [path for path in paths if not is_normaliser(path)]
    lines = []
    if models := [path for path in paths if path.suffix.lower() in _MODEL_SUFFIXES]:
        example = next((path for path in models if path.suffix.lower() == ".onnx"), models[0])
        command = shell_line(["playhead", "run", training.address or "ADDRESS", "--agent", str(example)])
        lines.append(
            f"Left out of {folder}, as not named like a library's checkpoint: {_names(folder, models)}. "
            f"One that is ONNX, or a renamed checkpoint, plays by itself: {command}"
        )
    if others := [path for path in paths if path.suffix.lower() not in _MODEL_SUFFIXES]:
        lines.append(
            f"Left out of {folder}, as no log, checkpoint or run that Playhead reads: {_names(folder, others)}."
        )
    return lines


def _names(folder: Path, paths: Sequence[Path]) -> str:
    """Many files of one kind in one folder share a name."""
    kinds: dict[Path, list[Path]] = defaultdict(list)
    for path in (each.relative_to(folder) for each in paths):
        kinds[path.with_name(f"*{path.suffix}")].append(path)
    names = []
    for pattern, own in kinds.items():
        if len(own) > _MOST_OF_A_KIND:
            names.append(f"{pattern.as_posix()} ({len(own):,} files)")
        else:
            names += [path.as_posix() for path in own]
    return listed(names, _MOST_NAMES)
