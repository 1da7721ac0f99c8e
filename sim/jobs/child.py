"""A worker process from the inside: it runs calls from its standard input, and never outlives its parent."""

import contextlib
import ctypes
import faulthandler
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import time
from types import FrameType, GeneratorType
from typing import Any

from ..core.progress import Progress, finish
from ..core.system import confinement
from ..core.system.interrupts import interrupt_main_thread, postpone_if_loading
from .messages import GRACE_S, Call, Cancel, Failure, ParentSettings, Reply, pack, read_messages, write_message

_PR_SET_PDEATHSIG = 1
_REPORT_EVERY_S = 0.03
_INTERRUPT_EVERY_S = 0.1


class _Cancelled(KeyboardInterrupt):
    pass


class _Server:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb", buffering=0)
        self._replies = os.fdopen(os.dup(1), "wb", buffering=0)
        # Whatever the work reads or prints, from Python or from C, must stay out of the two pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._calls: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._function: Any = None
        self._number = 0
        self._cancelled_up_to = 0
        self._is_interruptible = False
        self._reported = (0.0, "")

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._on_interrupt)
        sys.unraisablehook = self._on_unraisable
        threading.Thread(target=self._listen, daemon=True).start()
        while (call := self._calls.get()) is not None:
            self._number = call.number
            try:
                try:
                    self._is_interruptible = True
                    self._stop_if_cancelled()
                    reply = pack(Reply(call.number, "result", self._run(call)))
                finally:
                    self._is_interruptible = False
            except _Cancelled:
                reply = pack(Reply(call.number, "cancelled"))
            except BaseException as error:
                reply = pack(Reply(call.number, "failure", Failure.of(error)))
            self._send(reply)

    def _run(self, call: Call) -> Any:
        if call.surroundings is not None:
            _adopt(call.surroundings)
        if call.function is not None:
            self._function = pickle.loads(call.function)
        args, kwargs = pickle.loads(call.arguments)
        result = self._function(*args, **kwargs)
        return finish(result, self._report) if isinstance(result, GeneratorType) else result

    def _report(self, progress: Progress) -> None:
        now, (then, text) = time.monotonic(), self._reported
        if progress.partial is None and progress.text == text and now - then < _REPORT_EVERY_S:
            return
        self._reported = (now, progress.text)
        message = pack(Reply(self._number, "progress", progress))
        was_interruptible, self._is_interruptible = self._is_interruptible, False  # Never send half a message.
        self._send(message)
        self._is_interruptible = was_interruptible
        self._stop_if_cancelled()

    def _send(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # The parent has gone, and the listener is ending this process.
            write_message(self._replies, message)

    def _stop_if_cancelled(self) -> None:
        if self._number <= self._cancelled_up_to:
            self._is_interruptible = False  # Cleaning up is not interrupted again.
            raise _Cancelled

    def _on_interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._needs_interrupt() and not postpone_if_loading(number, frame):
            self._is_interruptible = False
            raise _Cancelled

    def _on_unraisable(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finalizer. If that was the cancel, it is sent again."""
        if not isinstance(lost.exc_value, _Cancelled):
            sys.__unraisablehook__(lost)
            return
        timer = threading.Timer(_INTERRUPT_EVERY_S, self._interrupt_until_stopped)
        timer.daemon = True
        timer.start()
        self._is_interruptible = True

    def _listen(self) -> None:
        with contextlib.suppress(OSError):
            for request in map(pickle.loads, read_messages(self._requests)):
                if isinstance(request, Cancel):
                    self._cancel(request.up_to_number)
                else:
                    self._calls.put(request)
        self._calls.put(None)
        self._cancel(sys.maxsize)
        time.sleep(GRACE_S)
        _end()

    def _cancel(self, up_to_number: int) -> None:
        self._cancelled_up_to = up_to_number
        if self._needs_interrupt():
            threading.Thread(target=self._interrupt_until_stopped, daemon=True).start()

    def _needs_interrupt(self) -> bool:
        return self._is_interruptible and self._number <= self._cancelled_up_to

    def _interrupt_until_stopped(self) -> None:
        # One signal is not enough. If it comes just before a wait begins, Python handles it only once the wait is over.
        while self._needs_interrupt():
            interrupt_main_thread()
            time.sleep(_INTERRUPT_EVERY_S)


def _adopt(surroundings: ParentSettings) -> None:
    if surroundings.folder is not None:
        os.chdir(surroundings.folder)
    sys.path[:] = surroundings.import_path
    for name in os.environ.keys() - surroundings.environment.keys():
        del os.environ[name]
    os.environ.update(surroundings.environment)
    importlib.invalidate_caches()


def _end() -> None:
    """Ends this process at once, with whatever its work has started."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def main() -> None:
    role = sys.argv.pop()
    faulthandler.enable()
    for stream in (sys.stdout, sys.stderr):  # As the parent reads them, whatever the platform's code page.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # pyright: ignore[reportAttributeAccessIssue]
    if role == "pool" and sys.platform == "linux":
        # These have nothing to clean up, so the kernel may end them even in the middle of a long C call.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    confinement.enforce()
    _Server().serve()
