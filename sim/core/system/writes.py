"""A write to the disk that has been prepared, so that another thread can do it."""

from collections.abc import Callable
from typing import Any, NamedTuple


def ignore(_: object) -> None:
    """Stands for a callback that has nothing to do."""


class Write(NamedTuple):
    """Some writing, and what its owner does once that has ended.

    Attributes:
        work: Serialises and writes. It may run in any thread, so it uses only its own copies of what can change.
        done: Takes what `work` returned, in the owner's thread.
        failed: Takes what `work` raised, in the owner's thread.
    """

    work: Callable[[], Any]
    done: Callable[[Any], object] = ignore
    failed: Callable[[Exception], object] = ignore

    def now(self) -> None:
        """Does it in this thread, and raises its error."""
        try:
            result = self.work()
        except Exception as error:
            self.failed(error)
            raise
        self.done(result)


Submit = Callable[[Write], object]  # Has a write done, now or later, after those that it was given before.
