"""The versions that a run notes of the libraries that made it."""

import functools
import importlib.metadata
import platform
from collections.abc import Mapping

OWN_BOX2D = "own solver 1"  # The engine is ours, so no package has its version. Raise it if a trajectory changes.


@functools.cache
def library_versions() -> Mapping[str, str]:
    """The versions of Python and the libraries here that decide whether a run replays exactly."""
    versions = {"python": platform.python_version(), "machine": platform.machine(), "box2d": OWN_BOX2D}
    for name in ("playhead", "numpy", "mujoco", "pymunk"):
        try:
            versions[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return versions
