#!/usr/bin/env python3
"""`python3 main.py [ARGS]` is `playhead [ARGS]` from a fresh clone: it sets up .venv first, when that is needed.

This uses the standard library only, and runs on older Pythons too, so that it can look for a newer one.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "playhead-installed.txt"
PIP = (str(PYTHON), "-I", "-m", "pip", "--disable-pip-version-check")
OLDEST_PYTHON = (3, 11)
KNOWN_PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # Every library has wheels for these.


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


def pythons() -> Iterator[str]:
    """This machine's Pythons that are recent enough, the running one first."""
    names = [*(f"python3.{minor}" for minor in range(19, OLDEST_PYTHON[1] - 1, -1)), "python3", "python"]
    found = [sys.executable, *(shutil.which(name, path=folder) for folder in os.get_exec_path() for name in names)]
    for pattern in (".pyenv/versions/3*/bin/python3", ".local/share/uv/python/*/bin/python3"):
        found += map(str, sorted(Path.home().glob(pattern), reverse=True))
    if shutil.which("py"):  # Windows' installers put only this launcher on the PATH.
        listed = subprocess.run(["py", "-0p"], capture_output=True, text=True, errors="replace").stdout
        found += re.findall(r"[A-Za-z]:\\.*\.exe", listed)
    return filter(is_recent, dict.fromkeys(os.path.realpath(python) for python in found if python))


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """Two first starts at once must not install over each other."""
    with (ROOT / "pyproject.toml").open("rb") as file:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # Some network disks have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


def make_venv(python: str) -> None:
    say(f"Making {VENV} with {python}. This happens once, and takes a minute or two.")
    # Its link to the former Python would be kept otherwise.
    clear = ["--clear"] if (VENV / "pyvenv.cfg").exists() else []
    if not succeeds(python, "-I", "-m", "venv", *clear, VENV):
        fail(f"Cannot make {VENV}. Check that the folder is writable; on Debian or Ubuntu, install python3-venv.")


def install() -> list[str]:
    """Returns the requirements that have no wheel for .venv's Python. Any other failure ends the program."""
    has_pip = succeeds(PYTHON, "-I", "-c", "import pip", is_quiet=True)
    if not has_pip and not succeeds(PYTHON, "-I", "-m", "ensurepip"):
        fail(f"{VENV} has no pip. On Debian or Ubuntu, install python3-venv; then run this again.")
    say("Installing Playhead and its libraries.")
    # Without --only-binary, a missing wheel starts a long build that fails for want of a compiler.
    command = [*PIP, "install", "--only-binary", ":all:", "--editable", str(ROOT)]
    errors = ""
    with subprocess.Popen(command, stdout=sys.stderr, stderr=subprocess.PIPE, text=True, errors="replace") as pip:
        for line in pip.stderr or ():
            errors += line
            sys.stderr.write(line)
    if pip.returncode == 0:
        return []
    if "Retry(total=0" in errors:
        fail("The install failed: pip cannot reach its package index. Check the network, then run this again.")
    # A build tool that is missing is reported too, but indented.
    lacking = re.findall(r"^ERROR: No matching distribution found for ([^\s;]+)", errors, re.MULTILINE)
    return lacking or fail("The install failed; pip says why above. Mend that, then run this again.")


def has_wheels(requirements: list[str], *, python: object = PYTHON, version: str = "") -> bool:
    """Asks pip about another Python on this machine, or about a version that need not be here."""
    choice = ["--python-version", version] if version else []
    with tempfile.TemporaryDirectory() as unused:
        trial = ["install", "--dry-run", "--only-binary", ":all:", "--target", unused, *choice, *requirements]
        return succeeds(*PIP, "--python", python, *trial, is_quiet=True)


def set_up() -> None:
    others = pythons()
    if not is_recent(PYTHON):
        too_old = "Python {}.{} or later is needed, and this is {}.{}. Install one."
        make_venv(next(others, None) or fail(too_old.format(*OLDEST_PYTHON, *sys.version_info)))
    lacking: list[str] = []
    for missing in iter(install, []):
        lacking += missing
        say(f"This Python has no wheel of {', '.join(missing)}. Looking for one that has.")
        make_venv(next((each for each in others if has_wheels(lacking, python=each)), None) or give_up(lacking))
    STAMP.write_text(wanted_stamp())


def give_up(lacking: list[str]) -> NoReturn:
    names, system = " and ".join(lacking), f"{platform.system()} {platform.mac_ver()[0] or platform.release()}"
    working = [version for version in KNOWN_PYTHONS if has_wheels(lacking, version=version)]
    if working:
        fail(f"No Python here has a wheel of {names}. Install Python {' or '.join(working)}, then run this again.")
    fail(
        f"pip's index has no wheel of {names} for {system} on {platform.machine()}, with any of Python "
        f"{', '.join(KNOWN_PYTHONS)}. The README lists the systems that have wheels; if this is one, check pip's index."
    )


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
