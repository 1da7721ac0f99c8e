"""Installing the official PHYRE tasks."""

from dataclasses import dataclass
from pathlib import Path

from ....sim.core.progress import Work
from ....sim.phyre.tasks import archive
from ..calling import InputPath, operation


@dataclass(frozen=True, kw_only=True)
class InstallRequest:
    """Where to take the tasks from.

    Attributes:
        wheel: A wheel of phyre 0.2.2. With none, pip or uv downloads it.
    """

    wheel: InputPath | None = None


@dataclass(frozen=True, kw_only=True)
class Installed:
    """How many tasks were installed, and the file in the data folder that holds them."""

    task_count: int
    path: Path


@operation
def install_tasks(request: InstallRequest) -> Work[Installed]:
    """Fetches the official tasks, and keeps them in the user's data folder."""
    task_count = yield from archive.installing(request.wheel)
    return Installed(task_count=task_count, path=archive.archive_path())
