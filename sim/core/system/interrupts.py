"""Ctrl+C at a moment of our choosing."""

import contextlib
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import ExtensionFileLoader
from types import FrameType

_LOADING_CODES = ExtensionFileLoader.create_module.__code__, ExtensionFileLoader.exec_module.__code__
_RETRY_S = 0.01


def interrupt_main_thread(number: int = signal.SIGINT) -> None:
    """Sends a signal to the main thread. Unlike `_thread.interrupt_main`, a real signal also wakes a sleep."""
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)


def postpone_if_loading(number: int, frame: FrameType | None) -> bool:
    """If a C extension is loading, sends a signal again a moment later and returns True. It is for signal handlers.

    An exception raised there aborts the process (ImGui), or leaves a module that cannot be imported again.
    """
    if frame is None or all(each.f_code not in _LOADING_CODES for each, _ in traceback.walk_stack(frame)):
        return False
    timer = threading.Timer(_RETRY_S, interrupt_main_thread, [number])
    timer.daemon = True
    timer.start()
    return True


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
        """Passes the first signal that was held back, if any, to its own handler."""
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
