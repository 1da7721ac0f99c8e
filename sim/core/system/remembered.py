"""What the user has said once and need not say again: an environment's interpreter, and a training's scene.

It is kept in the data folder, and not with a training: a folder that somebody has sent must not vouch for itself.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..errors import InputError
from . import confinement
from .files import check_format, make_folder, read_document, write_text
from .folders import data_dir

FORMAT = "playhead-remembered"
VERSION = 1


class StatedScene(msgspec.Struct, frozen=True):
    """The scene that the user has named for a training.

    Attributes:
        address: With absolute paths.
        stamp: A hash of the training's log and the address's files then. Once it differs, the answer is out of date.
        typed_in: The current folder then, if the address's module is looked for there. Else "".
    """

    address: str
    stamp: str
    typed_in: str = ""


class Remembered(msgspec.Struct):
    """`interpreters` are by environment or package, and `scenes` by the path of a training's log or folder."""

    interpreters: dict[str, str] = {}
    scenes: dict[str, StatedScene] = {}


def remembered_path() -> Path:
    return data_dir() / "remembered.json"


def read_remembered() -> Remembered:
    """All that has been remembered. Raises `InputError` for a file that is damaged, or from a later release."""
    path = remembered_path()
    if not path.exists():
        return Remembered()
    try:
        document = read_document(path, is_own=True)
        check_format(document, FORMAT, VERSION, path)
        return msgspec.convert(document, Remembered)
    except (InputError, msgspec.ValidationError) as error:
        reason = str(error).rstrip(".")
        raise InputError(f"{reason}. If you delete {path}, Playhead asks again for what it held.") from None


@contextlib.contextmanager
def remembering() -> Iterator[Remembered]:
    """Gives what has been remembered, and saves it as the block leaves it. Other processes wait their turn."""
    import filelock

    if confinement.current() is not None:
        raise confinement.ForbiddenError(
            "This server remembers nothing for later commands. Give the scene's address in place of the folder, and "
            "the folder as the agent."
        )
    path = remembered_path()
    make_folder(path.parent)
    with filelock.FileLock(path.with_suffix(".lock")):
        remembered = read_remembered()
        yield remembered
        document = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(remembered)}
        write_text(path, json.dumps(document, indent=2) + "\n")
