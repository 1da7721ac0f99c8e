"""The files in a folder and below it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ...core import limits


def files_under(folder: Path, is_wanted: Callable[[Path], bool], warnings: list[str]) -> list[Path]:
    """In natural order, without hidden ones."""
    found, count = [], 0
    for place, folders, names in os.walk(folder, onerror=lambda error: warnings.append(f"Left out: {error}")):
        count += len(folders) + len(names)
        limits.check_count(folder, "files", count, limits.MAX_FOLDER_FILES)
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for link in (Path(place, name) for name in folders):
            # Following links could go round in circles. One that leads to another part of the folder hides nothing.
            if link.is_symlink() and not link.resolve().is_relative_to(folder.resolve()):
                warnings.append(f"Left out: {link}, which is a link to another folder. Open it by itself.")
        found += filter(is_wanted, (Path(place, name) for name in names if not name.startswith(".")))
    return sorted(found, key=lambda path: [natural_order(part) for part in path.parts])


def natural_order(name: str) -> list[str | int]:
    """So that episode 10 comes after episode 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name))]
