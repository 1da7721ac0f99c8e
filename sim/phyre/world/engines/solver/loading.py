"""Compiling the solver once, and loading it from the cache after that. Importing this file does not import numba."""

import contextlib
import hashlib
import importlib.metadata
import os
import platform
import sys
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from .....core.progress import Progress, Work, finish, finish_aloud
from .....core.system.folders import cache_dir

if TYPE_CHECKING:
    from .program import Program

TITLE = "Compiling PHYRE's physics"
_HERE = Path(__file__).parent
_OTHER_SOURCES = ("bodies.py", "painting.py", "physics.py", "sine.py")
_WAIT_S = 1.0

_loaded: list["Program"] = []
_loading = threading.Lock()


@cache
def _cache_name() -> str:
    """A name that changes with all that the compiled code depends on. numba itself looks at only one file."""
    sources = [
        *sorted(set(_HERE.glob("*.py")) - {Path(__file__)}),
        *(_HERE.parent.parent / name for name in _OTHER_SOURCES),
    ]
    facts = (_HERE, sys.version, importlib.metadata.version("numba"), os.environ.get("NUMBA_BOUNDSCHECK"))
    digest = hashlib.sha256(repr(facts).encode() + b"".join(path.read_bytes() for path in sources))
    return f"phyre-solver-{digest.hexdigest()[:16]}"


def _cache_folder() -> Path | None:
    """The first writable of: numba's own setting, beside Python's bytecode, and the user's cache folder."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for parent in (Path(chosen) if chosen else _HERE / "__pycache__", cache_dir()):
        folder = parent / _cache_name()
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def _done_mark(folder: Path) -> Path:
    """The file that says that compiling has ended. Machines that share a disk may have different processors."""
    return folder / f"compiled-on-{platform.node()}"


def is_compiled() -> bool:
    """Whether `program` will return within about a second."""
    return bool(_loaded) or ((folder := _cache_folder()) is not None and _done_mark(folder).exists())


def loaded_program() -> "Program | None":
    """The solver, if this process already has it."""
    return _loaded[0] if _loaded else None


def preparing() -> Work[None]:
    """Loads the solver. If the cache lacks it, one process compiles it while any others wait."""
    import filelock

    with _loading, contextlib.ExitStack() as held:
        if _loaded:
            return
        from .program import compiling

        folder = _cache_folder()
        if folder is not None and not _done_mark(folder).exists():
            lock = filelock.FileLock(folder / "lock")
            while not lock.is_locked:
                try:
                    held.enter_context(lock.acquire(timeout=_WAIT_S))
                except filelock.Timeout:
                    yield Progress(text="Another process is compiling it")
        _loaded.append((yield from compiling(folder)))
        if folder is not None:
            _done_mark(folder).touch()


def program() -> "Program":
    """The solver's compiled functions. If they have to be compiled first, it says so on standard error."""
    if not _loaded:
        if is_compiled():
            finish(preparing())
        else:
            finish_aloud(TITLE, preparing())
    return _loaded[0]
