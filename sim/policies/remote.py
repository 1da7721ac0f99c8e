"""The host's end of the pipe to the user's code, in a process of its own. A hang, an exit or a crash is reported."""

import contextlib
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from .. import registry
from ..core.errors import InputError
from ..core.system.confinement import require_leave
from ..jobs.messages import GRACE_S
from ..jobs.worker import describe_status, kill_group
from .contract import AgentError, PolicyImportError
from .guest import wire
from .guest.serving import TICK_S, Stopwatch

_MIN_LOADING_S = 120.0
_GIVE_A_PYTHON = "Give python= the path of a Python, or of its environment."
# The folder `sim` becomes a package by itself, since the interpreter may have no Playhead.
_BOOT = """import sys
if sys.version_info < (3, 8):
    print("It is Python %d.%d, and 3.8 or later is needed. Give a newer one." % sys.version_info[:2])
    sys.exit(1)
sys.path[:] = filter(None, sys.path)
guest = sys.modules["_playhead_guest"] = type(sys)("_playhead_guest")
guest.__path__ = [sys.argv.pop()]
try:
    from _playhead_guest.policies.guest.serving import main
except Exception as error:
    print("It cannot import NumPy (%s). Install that: %s -m pip install numpy" % (error, sys.executable))
    sys.exit(1)
main(int(sys.argv.pop()))
"""


class GuestRole(NamedTuple):
    """What a guest hosts.

    Attributes:
        noun: Its name in messages.
        loader: The module, named from `sim`, whose `load` makes the object that the guest serves.
        error: What is raised when it fails.
    """

    noun: str
    loader: str
    error: type[AgentError]


AGENT = GuestRole("agent", "policies.guest.calling", AgentError)


def interpreter_of(given: object) -> str:
    """The program that `python=` names: a path, a command, or the folder of an environment."""
    if not isinstance(given, str) or not given:
        raise InputError("python= needs the path of a Python or of its environment, as in python=~/envs/old.")
    path = os.path.expanduser(given)  # noqa: PTH111 (`Path` would turn ./python into a command.)
    inside = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)
    return next((str(Path(path, name)) for name in inside if registry.is_file(str(Path(path, name)))), path)


class Remote:
    """Starts a guest process. Call it with the name of a method of the object that it serves, and close it at the end.

    Args:
        timeout_s: For one call. 0 is no limit.
        python: The guest's interpreter, if it is not ours.
        is_our_code: Whether it is to load nothing but Playhead and its libraries. Any other guest needs leave.
    """

    def __init__(
        self, name: str, timeout_s: float, python: str | None, role: GuestRole = AGENT, *, is_our_code: bool = False
    ) -> None:
        if python or not is_our_code:
            require_leave(f"the {role.noun} {name}")
        self.name, self.timeout_s, self._role = name, timeout_s, role
        self._import_path = None if python else [str(entry) for entry in sys.path]
        self._stopwatch, self._was_stopped, self._has_hung = Stopwatch(), False, False
        command = [python or sys.executable, "-u", "-c", _BOOT, str(os.getpid()), Path(__file__).parents[1]]
        # A group of its own lets us end whatever the policy has started.
        group: dict[str, Any] = {} if sys.platform == "win32" else {"process_group": 0}
        try:
            self._process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **group)
        except OSError as error:
            raise InputError(f"Cannot start {command[0]}: {error.strerror}. {_GIVE_A_PYTHON}") from error
        threading.Thread(target=self._watch, name=f"playhead {role.noun}", daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def is_ready(self) -> bool:
        """Whether it can take another call: it runs, and no call was left unanswered."""
        return self.is_running and self._stopwatch.call is None and not self._has_hung

    def load(self, *arguments: Any) -> None:
        """Waits for the guest to start, and has it make the served object from the arguments."""
        self._stopwatch.call = (_MIN_LOADING_S,)
        try:
            wire.await_greeting(self._process.stdout)
        except wire.PipeClosedError as closed:
            # An environment may print words of its own before ours.
            said = re.search("It (is Python|cannot import).*", " ".join(str(closed).split()))
            reason = said[0] if said else f"It does not start as a Python does. {_GIVE_A_PYTHON}"
            raise InputError(f"{self._process.args[0]} cannot run the {self._role.noun}. {reason}") from None
        self.call_patiently("load", self._role.loader, self._import_path, *arguments)

    def __call__(self, method: str, *arguments: Any) -> Any:
        return self._exchange([self.timeout_s, method, *arguments])

    def call_patiently(self, method: str, *arguments: Any) -> Any:
        """Calls a method that imports or builds something, and so gets the longer time limit of loading."""
        limit_s = self.timeout_s and max(self.timeout_s, _MIN_LOADING_S)
        return self._exchange([limit_s, method, *arguments])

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
        self._stopwatch.call, self._has_hung = None, kind == "hung"
        if kind == "answer":
            return rest[0]
        raise self._failure(kind, limit_s, *rest)

    def _failure(self, kind: str, limit_s: float, text: str, traceback: str) -> Exception:
        if kind == "refused":
            return PolicyImportError(text, traceback)
        error, who = self._role.error, f"The {self._role.noun} {self.name}"
        if kind == "raised":
            return error(f"{who} raised {text}", traceback)
        if kind == "hung":
            remedy = "If it is only slow, raise --timeout (0 for no limit)."
            return error(f"{who} gave no answer for {limit_s:g} s and was stopped. {remedy}", traceback)
        _, mark, stack = traceback.partition("Stack (most recent call first):\n")
        stack = mark and f"Crashed at (most recent call first):\n{stack.partition(chr(10) * 2)[0]}\n"
        status = describe_status(self._process.wait())
        return error(f"{who} stopped. Its process ended unexpectedly ({status}).", stack)

    def _watch(self) -> None:
        """Ends a guest that hangs in C, where it cannot report. Its children go too, or they would hold the pipe."""
        while self._process.poll() is None and not self._was_stopped:
            time.sleep(TICK_S)
            self._was_stopped = self._stopwatch.is_overdue_after_tick()
        kill_group(self._process)
