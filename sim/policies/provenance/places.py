"""Where a policy's file lies, which decides where its training's other files are looked for."""

import contextlib
import os
import re
from pathlib import Path

_FOLDER_OF_MODELS = re.compile(
    r"((best|saved|trained|final)[-_]?)?(models?|checkpoints?|ckpts?|weights)|best|saves?|saved", re.IGNORECASE
)
_HEAD_BYTES = 2**14


def located(path: Path) -> Path:
    """An absolute path whose `parents` are the folders above it. Links stay, since their names may tell something."""
    if ".." not in path.parts:
        return path.absolute()
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def real_path(path: Path) -> Path:
    """Where the links in a path lead. A link to a cache's blob, which has no ending and tells nothing, stays."""
    real = Path(os.path.realpath(path))
    return real if real.suffix.lower() == path.suffix.lower() else located(path)


def head_of(path: Path) -> bytes:
    """The start of a file, or nothing if it is no file that can be read."""
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():  # Opening a pipe would wait for its writer.
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return b""


def monitor_fact(head: str, name: str) -> str:
    """A value in the line of JSON above a monitor's table, or "" if it has none.

    It is not parsed as JSON, since a spreadsheet cuts that line into cells and doubles its quotes.
    """
    found = re.search(rf'(?m)^"?#\{{.*?"{name}"+: *"*([^",;\t}}\r\n]*)', head)
    return found[1] if found else ""


def holds_only_models(folder: Path) -> bool:
    """Whether its name says that it is a part of a training's folder, so that those beside it are parts too."""
    return bool(_FOLDER_OF_MODELS.fullmatch(folder.name))
