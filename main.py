#!/usr/bin/env python3
"""`python3 main.py [ARGS]` is `playhead [ARGS]` from a fresh clone: it sets up .venv first, when that is needed.

This uses the standard library only, and runs on older Pythons too, so that it can look for a newer one.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "playhead-installed.txt"
OLDEST_PYTHON = (3, 11)


def say(text: str) -> None:
    print(f"playhead: {text}", file=sys.stderr, flush=True)


def fail(text: str) -> NoReturn:
    say(text)
    sys.exit(2)


def succeeds(*command: object, is_quiet: bool = False) -> bool:
    """Standard output is left to the command that the user asked for."""
    output = subprocess.DEVNULL if is_quiet else sys.stderr
    try:
        return subprocess.call([str(part) for part in command], stdout=output, stderr=output) == 0
    except OSError:
        return False


def wanted_stamp() -> str:
    """An editable install points at this folder, so a move calls for a new one, as new dependencies do."""
    return hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def is_ready() -> bool:
    return PYTHON.exists() and STAMP.is_file() and STAMP.read_text() == wanted_stamp()


def is_recent(python: object) -> bool:
    return succeeds(python, "-I", "-c", f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})", is_quiet=True)


def find_python() -> str:
    names = [f"python3.{minor}" for minor in range(OLDEST_PYTHON[1], 20)]
    for python in (sys.executable, *filter(None, map(shutil.which, names))):
        if is_recent(python):
            return python
    fail("Python {}.{} or later is needed, and this is {}.{}. Install one.".format(*OLDEST_PYTHON, *sys.version_info))


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """Two first starts at once must not install over each other."""
    with (ROOT / "pyproject.toml").open("rb") as file:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # Some network disks have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


def set_up() -> None:
    if not is_recent(PYTHON):
        python = find_python()
        say(f"Making {VENV}. This happens once, and takes a minute or two.")
        # A link to a Python that has gone, or is too old, would be kept otherwise.
        clear = ["--clear"] if (VENV / "pyvenv.cfg").exists() else []
        if not succeeds(python, "-I", "-m", "venv", *clear, VENV):
            fail(f"Cannot make {VENV}. Check that the folder is writable; on Debian or Ubuntu, install python3-venv.")
    has_pip = succeeds(PYTHON, "-I", "-c", "import pip", is_quiet=True)
    if not has_pip and not succeeds(PYTHON, "-I", "-m", "ensurepip"):
        fail(f"{VENV} has no pip. On Debian or Ubuntu, install python3-venv; then run this again.")
    say("Installing Playhead and its libraries.")
    if not succeeds(PYTHON, "-I", "-m", "pip", "install", "--disable-pip-version-check", "--editable", ROOT):
        fail("The install failed; pip says why above. Check the network and the free space, then run this again.")
    STAMP.write_text(wanted_stamp())


def main() -> None:
    try:
        if not is_ready():
            with one_at_a_time():
                if not is_ready():
                    set_up()
        # -P keeps the current folder, with any sim.py or app.py of the user's, off the import path.
        command = [str(PYTHON), "-P", "-m", "playhead.app", *sys.argv[1:]]
        if os.name == "nt":  # There, exec would return to the shell at once.
            sys.exit(subprocess.call(command))
        os.execv(PYTHON, command)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        fail(f"{error}. Check that {ROOT} is whole and writable, or delete {VENV} and run this again.")


if __name__ == "__main__":
    main()
