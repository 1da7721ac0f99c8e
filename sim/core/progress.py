"""How long work reports on itself: it is a generator that yields `Progress`, and may return a result."""

import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """A report on how far some work has got.

    `total` is 0 while it is unknown. `partial` is an early result, such as a coarse picture or a finding.
    """

    done: float = 0
    total: float = 0
    text: str = ""
    partial: Any = None


Work: TypeAlias = Generator[Progress, None, T]


def finish(work: Work[T], report: Callable[[Progress], object] | None = None) -> T:
    """Runs work to its end in this process, and returns its result."""
    try:
        while True:
            try:
                progress = next(work)
            except StopIteration as stop:
                return stop.value
            if report is not None:
                report(progress)
    finally:
        work.close()


def finish_aloud(title: str, work: Work[T]) -> T:
    """Runs work to its end as `finish` does, and says on standard error what the wait is for.

    It is for slow work that happens once, and that nobody asked for.
    """
    print(f"{title}, which happens once: ", end="", file=sys.stderr, flush=True)
    try:
        return finish(work, lambda progress: print(".", end="", file=sys.stderr, flush=True))
    finally:
        print(file=sys.stderr, flush=True)
