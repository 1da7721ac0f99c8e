"""The MuJoCo models near a training. Its logs cannot say whether it had one, so any of them may be its robot."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from .places import head_of

_FOLDER_OF_TRAININGS = re.compile(
    r".*(runs?|logs?|results?|outputs?|experiments?|models?|checkpoints?|train(ing|ed)?s?|monitors?)", re.IGNORECASE
)
_FOLDERS_OF_ASSETS = ("assets", "models", "xml", "xmls", "mjcf", "robots", "envs", "envs/assets")
_MODEL_IN_SCRIPT = re.compile(rb"""["']([^"'\n]{1,300}\.xml)["']""")
_MOST_FILES = 200  # Of one kind in one folder.
_MOST_MODELS = 6


def models_near(folder: Path, env_id: str) -> list[Path]:
    """The MJCF files that scripts near a training name with its id, and then those that lie near it."""
    places = [folder, *folder.parents[:1]]
    if _FOLDER_OF_TRAININGS.fullmatch(folder.parent.name):  # As in project/runs/ppo.
        places += folder.parents[1:2]
    named = [path for place in places for path in _named_by_scripts(place, env_id)]
    lying = [path for place in places for below in ("", *_FOLDERS_OF_ASSETS) for path in _files(place / below, "*.xml")]
    models = dict.fromkeys(path.resolve() for path in (*named, *lying) if b"<mujoco " in _spaced(head_of(path)))
    return list(models)[:_MOST_MODELS]


def _named_by_scripts(folder: Path, env_id: str) -> Iterator[Path]:
    """The XML files in the text of the scripts that mention an id. No script is run."""
    for script in _files(folder, "*.py"):
        if env_id.encode() in (text := head_of(script)):
            yield from (folder / name.decode(errors="replace") for name in _MODEL_IN_SCRIPT.findall(text))


def _files(folder: Path, pattern: str) -> list[Path]:
    with contextlib.suppress(OSError):
        return sorted(itertools.islice(folder.glob(pattern), _MOST_FILES))
    return []


def _spaced(text: bytes) -> bytes:
    """XML with a space after the name of each tag."""
    return re.sub(rb"[\s>]", b" ", text)
