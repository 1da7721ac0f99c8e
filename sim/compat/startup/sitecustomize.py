"""Python imports this as it starts, once `install` has put this folder on PYTHONPATH.

It imports no library, so a script can still set variables such as OMP_NUM_THREADS. Any old Python can run it.
"""

import importlib.util
import sys


class _LazyFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name.partition(".")[0] not in ("phyre", "safety_gymnasium") and name != "gymnasium.wrappers.normalize":
            return None
        return importlib.import_module("playhead.sim.compat.importing").Finder().find_spec(name)


def _start() -> None:
    sys.path.remove(__file__[: -len("/sitecustomize.py")])
    if importlib.util.find_spec("playhead"):  # Another environment's Python keeps its own packages.
        sys.meta_path.insert(0, _LazyFinder())  # pyright: ignore[reportArgumentType]
    this = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):  # The one that this file hides.
        importlib.import_module(__name__)
    else:
        sys.modules[__name__] = this


_start()
