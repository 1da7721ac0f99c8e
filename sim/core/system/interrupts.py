"""Ctrl+C at a moment of our choosing."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[Callable[[], None]]:
    """Holds SIGINT and SIGTERM back until the yielded function is called, or the block ends.

    Raised inside one of h5py's callbacks, a KeyboardInterrupt is swallowed or crashes the process. Raised while a
    scratch folder is being removed, it leaves the folder behind.
    """
    is_main = threading.current_thread() is threading.main_thread()
    found = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
    handlers = {int(number): handler for number, handler in found.items() if callable(handler)}
    waiting: list[int] = []

    def deliver() -> None:
        if waiting:
            number = waiting[0]
            waiting.clear()
            handlers[number](number, None)

    for number in handlers:
        signal.signal(number, lambda number, _: waiting.append(number))
    try:
        yield deliver
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        deliver()
