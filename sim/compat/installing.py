"""Switching the stand-ins on, in this process and in every Python that it starts."""

import os
import sys
from pathlib import Path
from typing import Literal

from ..core.errors import InputError
from . import recording
from .importing import PACKAGES, Finder
from .lacking import DIFFERENCES

_STARTUP_FOLDER = str(Path(__file__).resolve().with_name("startup"))


def install(
    *, record: str | os.PathLike[str] | None = None, every: int = 1, when: Literal["failures"] | None = None
) -> None:
    """From now on, `import phyre` and `import safety_gymnasium` give Playhead's stand-ins. It may be called again.

    Args:
        record: A `.playhead` file to add each episode and attempt to.
        every: Record only every n-th of each process, starting with the first.
        when: Record only "failures".
    """
    for name in PACKAGES:
        if name in sys.modules and not isinstance(getattr(sys.modules[name], "__loader__", None), Finder):
            raise InputError(f"The real {name} has been imported already. Restart Python, and call install() first.")
    prepare_children(record, every, when, Path(sys.argv[0] if sys.argv else "").name.lstrip("-") or "script")
    if not any(isinstance(finder, Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, Finder())


def prepare_children(record: str | os.PathLike[str] | None, every: int, when: str | None, agent: str) -> None:
    """Sets the environment variables that a new Python reads. The first process to do so says that it stands in."""
    if record is not None:
        recording.start(Path(record), every, when, agent)
    elif every != 1 or when is not None:
        raise InputError("`every` and `when` choose what to record. Name a file to record in, too.")
    folders = os.environ.get("PYTHONPATH", "")
    if _STARTUP_FOLDER not in folders.split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (_STARTUP_FOLDER, folders)))
        note = f"Playhead stands in for phyre and safety_gymnasium. The known differences are listed in {DIFFERENCES}."
        print(note, file=sys.stderr, flush=True)
