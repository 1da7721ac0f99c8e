"""The host's end of the pipe to a policy in a process of its own. One that hangs, exits or crashes is reported."""

import contextlib
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..jobs.messages import GRACE_S
from ..jobs.worker import describe_status, kill_group
from .contract import AgentError, PolicyImportError
from .guest import wire
from .guest.serving import TICK_S, Stopwatch

_MIN_LOADING_S = 120.0
_GIVE_A_PYTHON = "Give python= the path of a Python, or of its environment."
# The guest's folder becomes a package by itself, since the interpreter may have no Playhead.
_BOOT = """import sys
if sys.version_info < (3, 8):
    print("It is Python %d.%d, and 3.8 or later is needed. Give a newer one." % sys.version_info[:2])
    sys.exit(1)
sys.path[:] = filter(None, sys.path)
guest = sys.modules["_playhead_guest"] = type(sys)("_playhead_guest")
guest.__path__ = [sys.argv.pop()]
try:
    from _playhead_guest.serving import main
except Exception as error:
    print("It cannot import NumPy (%s). Install that: %s -m pip install numpy" % (error, sys.executable))
    sys.exit(1)
main(int(sys.argv.pop()))
"""


class Remote:
    """Starts a guest process. Call it with the name of a method of `guest.calling.Caller`, and close it at the end.

    Args:
        timeout_s: For one call. 0 is no limit.
        python: The guest's interpreter, if it is not ours.
    """

    def __init__(self, name: str, timeout_s: float, python: str | None) -> None:
        self._name, self._timeout_s = name, timeout_s
        self._import_path = None if python else [str(entry) for entry in sys.path]
        self._stopwatch, self._was_stopped = Stopwatch(), False
        command = [python or sys.executable, "-u", "-c", _BOOT, str(os.getpid()), Path(wire.__file__).parent]
        # A group of its own lets us end whatever the policy has started.
        group: dict[str, Any] = {} if sys.platform == "win32" else {"process_group": 0}
        try:
            self._process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **group)
        except OSError as error:
            raise InputError(f"Cannot start {command[0]}: {error.strerror}. {_GIVE_A_PYTHON}") from error
        threading.Thread(target=self._watch, name="playhead policy", daemon=True).start()

    def load(self, module: str, attribute: str, keywords: dict[str, Any]) -> None:
        limit_s = self._timeout_s and max(self._timeout_s, _MIN_LOADING_S)
        self._stopwatch.call = (_MIN_LOADING_S,)
        try:
            wire.await_greeting(self._process.stdout)
        except wire.PipeClosedError as closed:
            # An environment may print words of its own before ours.
            said = re.search("It (is Python|cannot import).*", " ".join(str(closed).split()))
            reason = said[0] if said else f"It does not start as a Python does. {_GIVE_A_PYTHON}"
            raise InputError(f"{self._process.args[0]} cannot run the agent. {reason}") from None
        self._exchange([limit_s, "load", module, attribute, keywords, self._import_path])

    def __call__(self, method: str, *arguments: Any) -> Any:
        return self._exchange([self._timeout_s, method, *arguments])

    def close(self) -> None:
        """A policy that is not in the middle of a call gets a moment to exit, so that its own files are flushed."""
        try:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._process.stdin.close()
                self._process.wait(0 if self._stopwatch.call else GRACE_S)
        finally:
            if self._process.poll() is None:
                kill_group(self._process)
            self._process.wait()
            self._process.stdout.close()

    def _exchange(self, request: list[Any]) -> Any:
        limit_s = request[0]
        self._stopwatch.call = (limit_s and limit_s + GRACE_S,)  # The guest's own report, with its stack, comes first.
        try:
            with contextlib.suppress(OSError):  # If the guest has gone, the reply says why.
                wire.send(self._process.stdin, request)
            wire.stay_awake(self._process.stdout)
            kind, *rest = wire.receive(self._process.stdout)
        except wire.PipeClosedError as closed:
            kind, rest = ("hung", ["", ""]) if self._was_stopped else ("ended", ["", str(closed)])
        self._stopwatch.call = None
        if kind == "answer":
            return rest[0]
        raise self._failure(kind, limit_s, *rest)

    def _failure(self, kind: str, limit_s: float, text: str, traceback: str) -> Exception:
        if kind == "refused":
            return PolicyImportError(text, traceback)
        if kind == "raised":
            return AgentError(f"The agent {self._name} raised {text}", traceback)
        if kind == "hung":
            remedy = "If it is only slow, raise --timeout (0 for no limit)."
            return AgentError(
                f"The agent {self._name} gave no answer for {limit_s:g} s and was stopped. {remedy}", traceback
            )
        _, mark, stack = traceback.partition("Stack (most recent call first):\n")
        stack = mark and f"Crashed at (most recent call first):\n{stack.partition(chr(10) * 2)[0]}\n"
        status = describe_status(self._process.wait())
        return AgentError(f"The agent {self._name} stopped. Its process ended unexpectedly ({status}).", stack)

    def _watch(self) -> None:
        """Ends a guest that hangs in C, where it cannot report. Its children go too, or they would hold the pipe."""
        while self._process.poll() is None and not self._was_stopped:
            time.sleep(TICK_S)
            self._was_stopped = self._stopwatch.is_overdue_after_tick()
        kill_group(self._process)
