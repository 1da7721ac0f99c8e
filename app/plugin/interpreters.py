"""Checking and remembering a Python that the user has named in a dialog."""

from collections.abc import Callable

from ...sim.core.errors import InputError
from ...sim.core.system.writes import Write
from ...sim.policies.interpreters import remember_interpreter
from ..state.jobs import Saves


def check_interpreter(saves: Saves, package: str, given: str, then: Callable[[str], object]) -> None:
    """Remembers in the background that a Python has a package. `then` takes why it does not, or ""."""

    def work() -> str:
        try:
            remember_interpreter(package, given)
        except InputError as error:
            return str(error)
        return ""

    saves.write(Write(work, then))
