"""Asking for the Python that has a package which ours lacks, and remembering the answer."""

import shutil
import subprocess
from pathlib import Path

from ..core.errors import InputError, MissingError
from ..core.system.confinement import require_leave
from ..core.system.remembered import remembering
from .remote import interpreter_of

_CHECK_S = 30
_FOUND = "It is there."
_FIND_PACKAGE = f"""import sys
sys.path[:] = filter(None, sys.path)
import importlib.util
print({_FOUND!r} if importlib.util.find_spec(sys.argv[1]) else "")
"""


class InterpreterNeededError(MissingError):
    """The scene at `address` needs a `package` that only another Python can have. A front end may ask for that."""

    def __init__(self, address: str, package: str) -> None:
        super().__init__(address, package)
        self.address, self.package = address, package

    @property
    def reason(self) -> str:
        return f"{self.address} needs the package {self.package}, which Playhead's Python lacks."

    def __str__(self) -> str:
        return (
            f"{self.reason} Add ,python=PATH once, with a Python that has it, and it is remembered: "
            f"`playhead run {self.address},python=PATH`."
        )


def remember_interpreter(package: str, given: str) -> None:
    """Notes that `given`, a Python or its environment's folder, plays the environments of a package.

    Raises:
        InputError: It is no Python, or it lacks the package.
    """
    require_leave(given)
    program = shutil.which(interpreter_of(given.strip())) if given.strip() else None
    if program is None:
        raise InputError(f"{given!r} is no program. Give the path of a Python, or of its environment.")
    program = str(Path(program).absolute())  # Links stay, since a link is what makes a virtual environment.
    command = [program, "-c", _FIND_PACKAGE, package]
    try:
        said = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CHECK_S, check=False)
    except (OSError, subprocess.TimeoutExpired):
        raise InputError(f"{program} does not start as a Python does. Give another.") from None
    if _FOUND.encode() not in said.stdout:
        raise InputError(f"{program} lacks the package {package}. Give a Python that has it.")
    with remembering() as remembered:
        remembered.interpreters[package] = program
