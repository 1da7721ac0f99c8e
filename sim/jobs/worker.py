"""A worker process from the outside. Threads do all the waiting, so no method here blocks.

Workers are fresh interpreters, as under multiprocessing's spawn. Unlike those, they never import the user's `__main__`,
and may start workers of their own.
"""

import atexit
import codecs
import collections
import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Literal

from .messages import GRACE_S, Call, Cancel, Failure, ParentSettings, Reply, pack, read_messages, write_message

_JOB_NICENESS = 5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_BOOT = f"import sys; sys.path[:] = sys.argv[1:-1]; del sys.argv[1:-1]; from {__package__}.child import main; main()"

# Python aborts if it exits while a daemon thread is writing to standard error.
_relaying = threading.Lock()
atexit.register(_relaying.acquire, timeout=1.0)


class Worker:
    """Runs calls in order. `deliver` gets each reply, on another thread, and may be replaced between calls."""

    def __init__(self, role: Literal["job", "pool"]) -> None:
        self.deliver: Callable[[Reply], object] = lambda reply: None
        self.has_ended = False
        self._role = role
        self._call_count = 0
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._last_output: collections.deque[str] = collections.deque(maxlen=200)
        self._stopping = threading.Event()
        _start_thread(self._supervise, self._surroundings())

    def call(self, arguments: bytes, function: bytes | None) -> int:
        """Queues a call and returns its number. With no function, that of the call before is used."""
        self._call_count += 1
        surroundings = None if function is None else self._surroundings()
        self._outbox.put(pack(Call(self._call_count, arguments, function, surroundings)))
        return self._call_count

    def interrupt(self) -> None:
        """Cancels every call made so far. The worker stays usable."""
        self._outbox.put(pack(Cancel(self._call_count)))

    def stop(self) -> None:
        """Interrupts the work, lets it clean up for a moment, and ends the process."""
        self._outbox.put(None)
        self._stopping.set()

    def _surroundings(self) -> ParentSettings:
        try:
            folder = str(Path.cwd())
        except OSError:
            folder = None
        defaults = _ONE_THREAD if self._role == "pool" else {}
        return ParentSettings(folder, [str(entry) for entry in sys.path], {**defaults, **os.environ})

    def _supervise(self, surroundings: ParentSettings) -> None:
        try:
            process = self._launch(surroundings)
        except OSError as error:
            self._announce_end(f"A worker process could not start: {error.strerror or error}. Close some programs.")
            return
        _start_thread(self._write, process.stdin)
        readers = [_start_thread(self._read, process.stdout), _start_thread(self._relay_output, process.stderr)]
        _start_thread(self._kill_if_slow_to_stop, process)
        status = process.wait()
        kill_group(process)  # Whatever it started goes too.
        self.stop()
        for reader in readers:
            reader.join(GRACE_S)
        self._announce_end(f"The worker process ended unexpectedly ({describe_status(status)}).")

    def _launch(self, surroundings: ParentSettings) -> "subprocess.Popen[Any]":
        # A group of its own keeps the terminal's Ctrl+C away: the parent decides how its workers end.
        options: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            priority = subprocess.BELOW_NORMAL_PRIORITY_CLASS if self._role == "job" else 0
            options = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW | priority}
        command = [sys.executable, "-P", "-u", "-c", _BOOT, *surroundings.import_path, self._role]
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=surroundings.environment, **options
        )
        if self._role == "job" and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _JOB_NICENESS)
        return process

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (message := self._outbox.get()) is not None:
                write_message(pipe, message)

    def _read(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            for message in read_messages(pipe):
                try:
                    reply = pickle.loads(message)
                except Exception as error:
                    reply = Reply(0, "ended", Failure.of(error))
                    self.has_ended = True
                    self.stop()
                self.deliver(reply)

    def _relay_output(self, pipe: IO[bytes]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        with pipe:
            while data := pipe.read(2**14):
                text = decoder.decode(data)
                self._last_output.extend(text.splitlines(keepends=True))
                with _relaying, contextlib.suppress(OSError, ValueError, AttributeError):
                    sys.stderr.write(text)
                    sys.stderr.flush()

    def _kill_if_slow_to_stop(self, process: "subprocess.Popen[bytes]") -> None:
        self._stopping.wait()
        try:
            process.wait(GRACE_S)
        except subprocess.TimeoutExpired:
            kill_group(process)

    def _announce_end(self, reason: str) -> None:
        # What faulthandler wrote about the thread that crashed.
        _, mark, rest = "".join(self._last_output).rpartition("Current thread")
        stack = rest.partition("\n")[2].partition("\n\n")[0]
        self.has_ended = True
        self.deliver(
            Reply(0, "ended", Failure(reason, f"Crashed at (most recent call first):\n{stack}\n" if mark else ""))
        )


def _start_thread(target: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, name="playhead worker", daemon=True)
    thread.start()
    return thread


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def describe_status(status: int) -> str:
    with contextlib.suppress(ValueError):
        if status < 0:
            return f"signal {signal.Signals(-status).name}"
    return f"exit status {status}"
