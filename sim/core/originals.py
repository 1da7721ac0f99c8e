"""The original of a scene that Playhead has rebuilt: the real package, in which a run can be played again."""

import abc
from collections.abc import Callable
from typing import Any

from .columns import Array
from .progress import Work
from .run import Run
from .scene import Scene

Chooser = Callable[[int, Any], Array]  # From the number of a step and its observation to the action.


class Original(abc.ABC):
    """A scene's counterpart in the real package, which plays in an interpreter of its own.

    Attributes:
        package: What that interpreter must be able to import.
    """

    package: str

    @abc.abstractmethod
    def check(self, run: Run) -> None:
        """Raises `InputError`, with the reason, if the package cannot be given this run's episode."""

    @abc.abstractmethod
    def play(self, scene: Scene, run: Run, python: str, choose: Chooser, max_steps: int | None) -> Work[Run]:
        """Plays an episode there that starts as `run` does. It gives a run of `scene` with the package's states."""

    @abc.abstractmethod
    def describe(self, run: Run, theirs: Run) -> str:
        """Says in sentences what played `theirs`, and what had to be set there to make it `run`'s episode."""

    @abc.abstractmethod
    def parting(self, ours: Run, theirs: Run) -> tuple[int | None, str]:
        """The first frame at which two runs are apart by more than rounding, or None, and a sentence on that."""
