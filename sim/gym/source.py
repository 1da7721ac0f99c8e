"""Where an environment comes from: what its address names, and which code making it would run."""

import ast
import contextlib
import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import msgspec

from .. import registry
from ..core.errors import InputError, unknown
from ..core.privacy.fields import is_path_name
from ..core.system.named_files import content_digest
from ..policies.remote import interpreter_of

ENDINGS = ("failure", "success")
_TARGET = re.compile(r"(?:[^\0\n]+:)?[\w./-]+")
_WORDS = re.compile(r"[\w -]*")


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that it takes to make an environment.

    Attributes:
        target: `ID`, `MODULE:ID` or `MODULE:FACTORY`.
        keywords: Those that the environment is made with, as they were typed.
        python: Its interpreter, or "" for ours.
        folder: Where modules and relative paths are looked for, or "" if it has none.
        file_digests: For each keyword that names a file, a hash of what the file held.
        ending: What it means if an episode ends early, as the user stated it: one of `ENDINGS`, or "".
    """

    target: str
    keywords: dict[str, Any] = {}
    python: str = ""
    folder: str = ""
    file_digests: dict[str, str] = {}
    ending: str = ""

    @property
    def name(self) -> str:
        """The id, or the factory's name."""
        return self.target.rpartition(":")[2]

    @property
    def is_factory(self) -> bool:
        """Whether the target names a function or a class, and not an id."""
        return ":" in self.target and self.name.replace(".", "_").isidentifier()

    @property
    def is_plain_id(self) -> bool:
        """Whether it names no module and no file, so that only what its interpreter has installed can run."""
        return ":" not in self.target and not self.folder and _are_plain(self.keywords)

    @property
    def is_gymnasiums_own(self) -> bool:
        """Whether making it runs nothing but Gymnasium, and loads nothing but Gymnasium's own files."""
        entry_point = getattr(gymnasium.registry.get(self.target), "entry_point", None)
        is_own_id = isinstance(entry_point, str) and entry_point.startswith("gymnasium.envs.")
        return is_own_id and self.is_plain_id and not self.python

    @property
    def code(self) -> str:
        """In words, what making the environment runs beyond Gymnasium's own, or "" if nothing."""
        if self.is_gymnasiums_own:
            return ""
        module = self.target.rpartition(":")[0]
        parts = [f"{_quoted(self.name)} of the module {_quoted(module)}" if module else _quoted(self.name)]
        if self.keywords:
            parts.append(f"with the keywords {json.dumps(self.keywords, sort_keys=True)}")
        if self.python:
            parts.append(f"in the interpreter {_quoted(self.python)}")
        if self.working_folder:
            parts.append(f"from the folder {_quoted(self.working_folder)}")
        return ", ".join(parts)

    @property
    def working_folder(self) -> str:
        """`folder`, or the current one where a run has come from another machine. "" if none is needed."""
        if not self.folder and not needs_folder(self.target, self.keywords):
            return ""
        is_here = Path(self.folder).is_absolute() and os.path.isdir(self.folder)  # noqa: PTH112 (it never raises)
        return self.folder if is_here else str(Path.cwd())

    def checked_keywords(self) -> dict[str, Any]:
        """The keywords to make the environment with. Raises `InputError` if a file that they name has changed.

        Gymnasium looks for a relative model among its own, so the path of the user's is made absolute.
        """
        keywords = dict(self.keywords)
        for key, value in self.keywords.items():
            digest = self.file_digests.get(key)
            if digest is None:
                continue
            path = Path(self.working_folder, os.path.expanduser(str(value)))  # noqa: PTH111 (it never raises)
            if not registry.is_file(str(path)):
                raise InputError(f"{path}, which this run was played with, is gone. Put it back.")
            if _digest_of(path) != digest:
                raise InputError(
                    f"{path} has changed since this run was played. Put back what it held then, or open the "
                    "environment's address again and play a new run."
                )
            if is_path_name(key) or path.suffix.lower() == ".xml":
                keywords[key] = str(path)
        return keywords


def source_of(target: str, options: Mapping[str, Any]) -> Source:
    """What `gym/<target>,<options>` names. It runs no code, and so cannot tell whether there is such an environment."""
    if not _TARGET.fullmatch(target):
        raise InputError(
            f"gym/{target} names no environment. Give gym/ID, gym/MODULE:ID or gym/MODULE:FACTORY, and then any "
            "keywords, as in gym/Hopper-v5,xml_file=mine.xml."
        )
    keywords = {key: _typed(value) for key, value in options.items()}
    python = _absolute_program(interpreter_of(keywords.pop("python"))) if "python" in keywords else ""
    ending = keywords.pop("ending", "")
    if ending not in ("", *ENDINGS):
        raise unknown("ending", str(ending), ENDINGS)
    if keywords.get("render_mode") not in (None, "rgb_array"):
        raise InputError("Playhead shows the environment itself. Leave out render_mode.")
    digests = {}
    for key, value in keywords.items():
        if isinstance(value, str) and not _are_plain({key: value}):
            path = os.path.expanduser(value)  # noqa: PTH111 (it never raises)
            if registry.is_file(path):
                digests[key] = _digest_of(Path(path))
    folder = str(Path.cwd()) if needs_folder(target, keywords) else ""
    return Source(target, keywords, python=python, folder=folder, file_digests=digests, ending=ending)


def with_absolute_module(target: str) -> str:
    """A target with its module as an absolute path, if that is a file that can be found from the current folder."""
    module, _, name = target.rpartition(":")
    path = os.path.expanduser(module if module.endswith(".py") else f"{module}.py")  # noqa: PTH111 (it never raises)
    return f"{Path(path).resolve()}:{name}" if module and registry.is_file(path) else target


def _typed(value: Any) -> Any:
    """Reads text that is a Python literal, such as None or (0.7, 2), as its JSON value."""
    if isinstance(value, str) and (value == "None" or value.startswith(("(", "[", "{", "'"))):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value)))
    return value


def needs_folder(target: str, keywords: Mapping[str, Any]) -> bool:
    """Whether a target names a module, or its keywords may name a file."""
    return ":" in target or not _are_plain(keywords)


def _are_plain(value: Any) -> bool:
    """Whether keywords hold only numbers and words, none of which can be a path or a module."""
    if isinstance(value, Mapping):
        return all(not is_path_name(key) and key != "id" and _are_plain(each) for key, each in value.items())
    if isinstance(value, list):
        return all(map(_are_plain, value))
    return not isinstance(value, str) or _WORDS.fullmatch(value) is not None


def _absolute_program(program: str) -> str:
    """A path made absolute, with its links kept, since a link is what makes a virtual environment. A command stays."""
    is_command = "/" not in program and (sys.platform != "win32" or "\\" not in program)
    return program if is_command else str(Path(program).absolute())


def _digest_of(path: Path) -> str:
    """A short hash of a file."""
    try:
        return content_digest(path)[:16]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def _quoted(text: str) -> str:
    """Text from a file, in quotes and with escapes, so that it cannot pass for more of the sentence."""
    return json.dumps(text) if not text.isprintable() or '"' in text else f'"{text}"'
