"""The interpreter of an environment whose address gives none: the one in which the user has played it before."""

import contextlib
import importlib.util
import shutil
from pathlib import Path

from msgspec.structs import replace

from ..core.errors import PlayheadError
from ..core.system.remembered import read_remembered, remembering
from ..policies.interpreters import InterpreterNeededError
from .facts import SIMULATOR_NAME
from .guest.making import package_of
from .source import Source, with_absolute_module


def remembered_python(target: str) -> str:
    """The interpreter that last played a target, or else its package if our Python lacks that. "" if there is none.

    Gymnasium's own environments have none: they play in ours unless their address says otherwise.
    """
    if Source(target).is_gymnasiums_own:
        return ""
    interpreters = read_remembered().interpreters
    programs = (interpreters.get(key, "") for key in (_key_of(target), _lacking_package(target)))
    return next((program for program in programs if program and shutil.which(program)), "")


def with_remembered_python(source: Source) -> Source:
    """A source that gives no interpreter, with the remembered one."""
    return source if source.python else replace(source, python=remembered_python(source.target))


def as_it_plays_here(source: Source, *, is_stored: bool) -> Source:
    """A source with an interpreter of this machine. A stored one may name another machine's, or only its file name.

    Raises:
        InterpreterNeededError: Its package is a well-known one that our Python lacks, and no other is known.
    """
    is_here = Path(source.python).is_absolute() and shutil.which(source.python) is not None
    if source.python and (is_here or not is_stored):
        return source
    if python := remembered_python(source.target):
        return replace(source, python=python)
    if package := _lacking_package(source.target):
        raise InterpreterNeededError(f"{SIMULATOR_NAME}/{source.target}", package)
    return source


def is_familiar(source: Source) -> bool:
    """Whether making it runs only what the user has chosen before: a plain id, in its remembered interpreter."""
    return source.is_plain_id and bool(source.python) and source.python == remembered_python(source.target)


def note_interpreter(source: Source) -> None:
    """Remembers the interpreter in which an environment has just been made."""
    with contextlib.suppress(PlayheadError, OSError):  # It plays all the same, and is asked for the next time.
        program = shutil.which(source.python) if source.python else None
        if program is None or Source(source.target).is_gymnasiums_own or program == remembered_python(source.target):
            return
        with remembering() as remembered:
            for key in filter(None, (_key_of(source.target), _lacking_package(source.target))):
                remembered.interpreters[key] = str(Path(program).absolute())


def _key_of(target: str) -> str:
    """What a target's interpreter is remembered under. Two projects may each have a module of one name."""
    return f"{SIMULATOR_NAME}/{with_absolute_module(target)}"


def _lacking_package(target: str) -> str:
    """The well-known package that registers an id, if our Python lacks it. Else ""."""
    package = "" if ":" in target else package_of(target)
    return package if package and importlib.util.find_spec(package) is None else ""
