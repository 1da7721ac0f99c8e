"""The guest process. Each request is a method of the served object, and each reply starts with its kind."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any

from .blame import describe_error, policy_stack, policy_traceback
from .importing import RefusedError
from .wire import PipeClosedError, greet, receive, send, stay_awake

TICK_S = 0.1


class Stopwatch:
    """Times the call under way by counting ticks, so that time for which the machine slept does not count."""

    def __init__(self) -> None:
        self.call: tuple[float] | None = None  # Its limit in seconds, in a new tuple for each call.
        self._timed: tuple[float] | None = None
        self._waited_s = 0.0

    def is_overdue_after_tick(self) -> bool:
        call = self.call
        self._timed, self._waited_s = call, self._waited_s + TICK_S if call is self._timed else 0.0
        return call is not None and 0 < call[0] <= self._waited_s


class _Guest:
    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # Whatever the policy reads or prints, from Python or from C, must stay out of the two pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        faulthandler.enable(self._replies, all_threads=False)
        self._stopwatch = Stopwatch()
        self.served: Any = None

    def serve(self, host_pid: int) -> None:
        threading.Thread(target=self._watch, args=(host_pid,), daemon=True).start()
        greet(self._replies)
        while True:
            stay_awake(self._requests)
            limit_s, method, *arguments = receive(self._requests)
            self._stopwatch.call = (limit_s,)
            try:
                reply = ["answer", (self._load if method == "load" else getattr(self.served, method))(*arguments)]
            except RefusedError as error:
                reply = ["refused", *error.args]
            except BaseException as error:
                reply = ["raised", describe_error(error), policy_traceback(error)]
            self._stopwatch.call = None
            send(self._replies, reply)

    def _load(self, loader: str, import_path: list[str] | None, *arguments: Any) -> None:
        """Makes the served object, with the `load` of a module that is named from the folder `sim`."""
        sys.path[:] = import_path or sys.path
        self.served = importlib.import_module(f"...{loader}", __package__).load(*arguments)

    def _watch(self, host_pid: int) -> None:
        """Reports where a policy hangs, and sees that it never outlives its host."""
        parent_pid = host_pid if sys.platform == "win32" else os.getppid()
        while not _has_ended(parent_pid):
            if self._stopwatch.is_overdue_after_tick():
                frame = sys._current_frames()[threading.main_thread().ident or 0]
                with contextlib.suppress(OSError):
                    send(self._replies, ["hung", "", policy_stack(traceback.extract_stack(frame))])
                break
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)  # With whatever the policy has started.
        os._exit(1)


def _has_ended(parent_pid: int) -> bool:
    """Waits for a tick, then says whether the host has gone."""
    time.sleep(TICK_S)
    if sys.platform != "win32":
        return os.getppid() != parent_pid
    import _winapi

    try:
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent_pid)
    except OSError:
        return True
    is_over = _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
    _winapi.CloseHandle(handle)
    return is_over


def main(host_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # On Windows, this ends the host's wait when the user presses Ctrl+C.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # pyright: ignore[reportAttributeAccessIssue]
    guest = _Guest()
    with contextlib.suppress(PipeClosedError, BrokenPipeError):
        guest.serve(host_pid)
    del guest.served  # The watching thread would keep the policy, and its open files, to the very end.
