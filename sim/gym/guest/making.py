"""Making the environment that an address names, each time as a new program would."""

from __future__ import annotations

import contextlib
import copy
import difflib
import importlib
import inspect
import os
import random
import re
import sys
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...policies.guest.importing import RefusedError, find_callable, import_users_module, refusal
from .origins import WRAPPERS_KEYWORD, wrapped_again
from .physics import PhysicsCopier
from .snapshots import Snapshot

SAFETY_PACKAGE = "safety_gymnasium"
# The packages that register well-known ids, so that an address need not name them.
_PACKAGES_BY_ID = {
    r"Safety[A-Z]": SAFETY_PACKAGE,
    r"Adroit|Fetch|Hand(Reach|Manipulate)|(Point|Ant)Maze|FrankaKitchen": "gymnasium_robotics",
    r"dm_control/": "shimmy",
    r"ALE/": "ale_py",
    r"MiniGrid-|BabyAI-": "minigrid",
    r"playhead/": "playhead.sim",
}
_SEED_COUNT = 2**32
_TIME_LIMIT = "max_episode_steps"


class Maker:
    """Imports what a target names, and makes environments from it.

    Args:
        target: `ID`, `MODULE:ID` or `MODULE:FACTORY`. A module may be the path of a file.

    Attributes:
        modules: The user's own modules, which lie in the current folder or with the target's file.
        max_steps: The time limit that the host must apply, since the factory takes none. Else None.
    """

    def __init__(self, target: str, keywords: Mapping[str, Any]) -> None:
        self._target, self._keywords = target, dict(keywords)
        self._wrappers = self._keywords.pop(WRAPPERS_KEYWORD, ())
        self.max_steps: int | None = None
        self._folders = [Path.cwd()] if ":" in target else []
        _seed_streams(0)
        # After a first draw, only seeding or hundreds more change a stream's key.
        random.random()
        np.random.random()
        keys = _stream_keys()
        self._factory = self._find_factory()
        self._is_seeded_on_import = [key != before for key, before in zip(_stream_keys(), keys)]
        self.modules = self._own_modules()
        self._as_imported = Snapshot((), self.modules, PhysicsCopier())

    def make(self, seed: int, **more_keywords: Any) -> Any:
        """A new environment. The user's modules are as they were when imported, and global streams start at `seed`."""
        self._as_imported.restore()
        _seed_streams(seed, *self._is_seeded_on_import)
        try:
            env = self._factory(**copy.deepcopy(self._keywords), **more_keywords)
            env = wrapped_again(env, self._wrappers)
        except (Exception, SystemExit) as error:
            raise refusal(f"Making {self._target}", error) from error
        lacking = [name for name in ("reset", "step", "action_space", "observation_space") if not hasattr(env, name)]
        if lacking or hasattr(env, "num_envs"):
            fault = f"has no {lacking[0]}" if lacking else "holds several environments"
            raise RefusedError(f"{self._target} gave a {type(env).__name__}, which {fault}. Return one gymnasium.Env.")
        self.modules = self._own_modules()
        return env

    def code_files(self) -> list[str]:
        """The paths of the user's own modules."""
        return sorted(str(module.__file__) for module in self.modules)

    def code_checksum(self) -> int:
        """A number that changes when one of the user's own modules does."""
        checksum = 0
        for path in self.code_files():
            with contextlib.suppress(OSError):
                checksum ^= zlib.crc32(Path(path).read_bytes().replace(b"\r\n", b"\n"))
        return checksum

    def _find_factory(self) -> Callable[..., Any]:
        module_name, _, name = self._target.rpartition(":")
        if not module_name:
            _import_package_of(name)
            return _maker_of_id(name)
        module = import_users_module(module_name)
        if module_name.endswith(".py"):
            self._folders.append(Path(str(module.__file__)).parent)
        is_attribute = all(part.isidentifier() for part in name.split("."))
        if not is_attribute or name in _registry():
            return _maker_of_id(name)
        factory = find_callable(module, module_name, name)
        if not callable(factory):
            raise RefusedError(f"{self._target} cannot be called. Name a function or class that makes an environment.")
        if _TIME_LIMIT in self._keywords and not _takes_keyword(factory, _TIME_LIMIT):
            self.max_steps = self._keywords.pop(_TIME_LIMIT)
            if not isinstance(self.max_steps, int) or self.max_steps < 1:
                raise RefusedError(f"{_TIME_LIMIT} is {self.max_steps!r}. Give a whole number of steps, from 1.")
        return factory

    def _own_modules(self) -> list[ModuleType]:
        folders = tuple(str(folder).rstrip(os.sep) + os.sep for folder in self._folders)
        if not folders:
            return []
        installed = (str(Path(inspect.__file__).parent), str(Path(__file__).parents[2]))
        found = []
        for name, module in list(sys.modules.items()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(path, str) and path.startswith(folders) and not path.startswith(installed):
                is_library = "site-packages" in path or "dist-packages" in path or name.startswith("playhead.")
                if not is_library:
                    found.append(module)
        return found


def _takes_keyword(function: Callable[..., Any], name: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{name: None})
    except (TypeError, ValueError):
        return False
    return True


def _registry() -> Mapping[str, Any]:
    """Gymnasium's ids, if anything has imported it."""
    return getattr(sys.modules.get("gymnasium"), "registry", {})


def package_of(env_id: str) -> str:
    """The package that registers a well-known id, or ""."""
    return next((package for pattern, package in _PACKAGES_BY_ID.items() if re.match(pattern, env_id)), "")


def _import_package_of(env_id: str) -> None:
    """Imports Gymnasium, and the package that registers a well-known id."""
    for package in filter(None, (package_of(env_id), "gymnasium")):
        try:
            importlib.import_module(package)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and f"{package}.".startswith(f"{error.name}."):
                raise RefusedError(
                    f"{env_id} needs the package {package}, which {sys.executable} lacks. Install it, or add "
                    ",python=PATH to the address, with a Python that has it."
                ) from None
            raise refusal(f"Importing {package}", error) from error


def _maker_of_id(env_id: str) -> Callable[..., Any]:
    """The function that makes a registered environment. Safety-Gymnasium's own gives steps of six values."""
    gymnasium = importlib.import_module("gymnasium")
    entry_point = getattr(_registry().get(env_id), "entry_point", None)
    is_safety = env_id.startswith("Safety") or str(entry_point).startswith(SAFETY_PACKAGE)
    if is_safety and SAFETY_PACKAGE in sys.modules and "Gymnasium-v" not in env_id:
        return lambda **keywords: sys.modules[SAFETY_PACKAGE].make(env_id, **keywords)
    if entry_point is None:
        _check_known(env_id)
    elif isinstance(entry_point, str):
        with contextlib.suppress(Exception):  # Making the environment reports it.
            importlib.import_module(entry_point.partition(":")[0])
    return lambda **keywords: gymnasium.make(env_id, **keywords)


def _check_known(env_id: str) -> None:
    """Refuses an id that nothing has registered. One with no version stands for the latest."""
    if not any(known.startswith(f"{env_id}-v") for known in _registry()):
        nearest = ", ".join(difflib.get_close_matches(env_id, list(_registry()), n=4, cutoff=0.0))
        raise RefusedError(
            f"No environment is registered as {env_id}. Nearest: {nearest}. If a module of yours registers it, "
            f"give gym/MODULE:{env_id}."
        )


def _stream_keys() -> list[Any]:
    """What tells whether Python's and NumPy's global streams have been seeded again."""
    return [random.getstate()[1][:-1], np.random.get_state()[1].tobytes()]  # pyright: ignore[reportArgumentType]


def _seed_streams(seed: int, keeps_python: bool = False, keeps_numpy: bool = False) -> None:
    """Seeds the global streams, but for those that the user's module has seeded itself."""
    if not keeps_python:
        random.seed(seed)
    if not keeps_numpy:
        np.random.seed(seed % _SEED_COUNT)
    torch = sys.modules.get("torch")
    if torch is not None:
        torch.manual_seed(seed)
