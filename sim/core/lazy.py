"""Public names that are imported when first used, so that commands and worker processes start sooner."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def lazy_names(package: str, names_by_module: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. Each relative module name maps to its names, separated by spaces."""
    modules = {name: module for module, names in names_by_module.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(modules[name], package), name)

    return find
