"""Finding the user's callable, from `module:name` or `file.py:name`."""

from __future__ import annotations

import difflib
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from .blame import describe_error, policy_traceback


class RefusedError(Exception):
    """The policy cannot be loaded. The text names the cause and the remedy."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason, traceback)


def import_policy(module_name: str, attribute: str, keywords: Mapping[str, Any]) -> Any:
    found = find_callable(import_users_module(module_name), module_name, attribute)
    return instance_of(found, f"{module_name}:{attribute}", keywords)


def find_callable(module: ModuleType, module_name: str, attribute: str) -> Any:
    """What a dotted name stands for in a module. An unknown one is refused, with the nearest that there are."""
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        nearest = ", ".join(difflib.get_close_matches(attribute, own, n=8, cutoff=0.0))
        advice = f"Choose from: {nearest}." if own else "It has none; name another module."
        raise RefusedError(f"Unknown callable in {module_name}: {attribute!r}. {advice}") from None


def instance_of(found: Any, name: str, keywords: Mapping[str, Any]) -> Any:
    """A class is made with the keywords. A function gets them at each call."""
    if not isinstance(found, type):
        if not keywords or not callable(found):
            return found
        _check_keywords(found, name, keywords)
        return functools.partial(found, **keywords)
    try:
        return found(**keywords)
    except (Exception, SystemExit) as error:
        if any(base.__name__ == "PlayheadError" for base in type(error).__mro__):  # Its text is complete.
            raise RefusedError(str(error)) from error
        raise refusal(f"Making {name} with {', '.join(keywords) or 'no arguments'}", error) from error


def _check_keywords(function: Any, name: str, keywords: Mapping[str, Any]) -> None:
    """Refuses a keyword that a function lacks, which would otherwise show only at its first call."""
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # One that is written in C may not say.
        return
    try:
        signature.bind_partial(**keywords)
    except TypeError as error:
        raise RefusedError(f"{name} {error}. It takes {signature}.") from None


def import_users_module(name: str) -> ModuleType:
    """Imports a module from the current folder or the installed packages, or a file by its path."""
    is_path = name.endswith(".py")
    path = Path(name).expanduser().resolve() if is_path else _shadowed_file(name)
    if path and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        raise RefusedError(f"There is no file {name}. Check the path.")
    if not is_path and not all(name.split(".")):
        raise RefusedError(f"{name!r} is not a module's name. Give module:callable, or path/to/file.py:callable.")
    for folder in (Path.cwd(), *([path.parent] if path else [])):
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    # Cached bytecode is matched to its source by the second, so it could hide an edit from the next reload.
    wrote_no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return _import_file(path) if path else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise RefusedError(
                f"There is no module {name!r} in {Path.cwd()} or among the installed packages. "
                "Start from the folder that holds it, or give path/to/file.py:callable."
            ) from None
        raise refusal(f"Importing {name}", error) from error
    finally:
        sys.dont_write_bytecode = wrote_no_bytecode


def _shadowed_file(name: str) -> Path | None:
    """The user's file, if a module of its name, such as `random`, has already been imported from elsewhere."""
    path = Path.cwd() / f"{name}.py"
    is_taken = name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path)
    return path if is_taken and path.is_file() else None


def _import_file(path: Path) -> ModuleType:
    name = f"_playhead_policy_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=str(path)))
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def refusal(what: str, error: BaseException) -> RefusedError:
    """The report of an error that the user's code raised while `what` was being done."""
    return RefusedError(f"{what} raised {describe_error(error)} Correct that and try again.", policy_traceback(error))
