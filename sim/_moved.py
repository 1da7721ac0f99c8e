"""Module paths of 1.0.0 that stored files and scripts name. A Minari `env_spec` can name `formats.record:Record`."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_NEW_PLACES = {
    "agents": "policies.contract policies.playing",
    "agents.onnx_policy": "policies.onnx.policy",
    "agents.playing": "policies.playing",
    "agents.training": "learning.training",
    "core.registry": "registry",
    "formats": "exchange.opening exchange.recovery recordings.writer",
    "formats.record": "recordings.record",
}


class _OldPaths:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_moved = name.removeprefix(f"{__package__}.") in _NEW_PLACES and name.startswith(f"{__package__}.")
        return ModuleSpec(name, self, is_package=True) if is_moved else None  # pyright: ignore[reportArgumentType]

    def create_module(self, spec: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        for place in _NEW_PLACES[module.__name__.removeprefix(f"{__package__}.")].split():
            names = vars(importlib.import_module(f".{place}", __package__))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("_")})


def keep_old_paths() -> None:
    # First, since an upgraded clone keeps the old folders for their __pycache__, and those would import as empty.
    sys.meta_path.insert(0, _OldPaths())  # pyright: ignore[reportArgumentType]
