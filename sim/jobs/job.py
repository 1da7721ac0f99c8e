"""One piece of work in its own process, with progress, early results and cancel."""

import importlib
import queue
import time
import weakref
from collections.abc import Callable
from typing import Any

from ..core.progress import Progress, Work, finish
from .messages import Failure, Reply, pack
from .worker import Worker

_spares: list[Worker] = []
_warm_modules: list[str] = []
_warm_work: list[Callable[[], Work[Any]]] = []


def keep_warm(*modules: str) -> None:
    """From now on, keeps a started process in reserve, with `modules` imported, so that the next job begins at once."""
    _warm_modules.extend(name for name in modules if name not in _warm_modules)
    if not _spares:
        _spares.append(Worker("job"))
    _spares[0].call(pack(((_warm_modules, _warm_work), {})), pack(_warm_up))


def keep_ready(work: Callable[[], Work[Any]]) -> None:
    """Like `keep_warm`, for work that a process does once, such as loading compiled code."""
    if work not in _warm_work:
        _warm_work.append(work)
        keep_warm()


def _warm_up(modules: list[str], works: list[Callable[[], Work[Any]]]) -> None:
    for name in modules:
        importlib.import_module(name)
    for work in works:
        finish(work())


def fresh_worker() -> Worker:
    if not _spares:
        return Worker("job")
    worker = _spares.pop()
    keep_warm()
    return Worker("job") if worker.has_ended else worker


class Job:
    """Runs `function(*args, **kwargs)` in a new process of lower priority. The function may be a `Work` generator.

    Only the two methods that wait block, and the attributes change only in those, `poll` and `cancel`. A job that is
    dropped is cancelled.

    Attributes:
        progress: The latest report, without its partial result.
        is_done: True once it has a `result`, has an `error`, or `is_cancelled`.
        has_ended: True once its process is gone, so that cancelled work has cleaned up.
    """

    def __init__(self, title: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        self.title = title
        self.progress = Progress()
        self.result: Any = None
        self.error: Failure | None = None
        self.is_done = False
        self.is_cancelled = False
        self.has_ended = False
        self._partials: list[Any] = []
        self._first_report: tuple[float, Progress] | None = None
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self._number = 0
        self._stop_worker = weakref.finalize(self, self._start(function, args, kwargs))

    def _start(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Callable[[], object]:
        """Starts the work, which sends its news to `_replies`. Returns what stops it."""
        call = pack((args, kwargs)), pack(function)
        worker = fresh_worker()
        worker.deliver = self._replies.put
        self._number = worker.call(*call)
        if worker.has_ended and self._replies.empty():
            self._replies.put(Reply(0, "ended", Failure("A worker process could not start. Close some programs.")))
        return worker.stop

    def poll(self, wait_s: float = 0.0) -> bool:
        """Takes in what the process has sent, waiting up to `wait_s` for the first of it. True if there was any."""
        try:
            self._take(self._replies.get(timeout=wait_s) if wait_s > 0 else self._replies.get_nowait())
        except queue.Empty:
            return False
        for _ in range(self._replies.qsize()):
            self._take(self._replies.get_nowait())
        return True

    def take_partials(self) -> list[Any]:
        """The early results that have arrived since the last call, oldest first."""
        partials, self._partials = self._partials, []
        return partials

    @property
    def fraction(self) -> float | None:
        """How much is done, from 0 to 1, or None while that is unknown."""
        return min(self.progress.done / self.progress.total, 1.0) if self.progress.total > 0 else None

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace so far, or None while there is none."""
        if self._first_report is None or self.is_done:
            return None
        since, first = self._first_report
        gained = self.progress.done - first.done
        if gained <= 0:
            return None
        return max(self.progress.total - self.progress.done, 0) * (time.monotonic() - since) / gained

    def cancel(self) -> None:
        """Interrupts the work so that its `finally` blocks run, and kills it if that takes more than a few seconds."""
        if not self.is_done:
            self.is_done = self.is_cancelled = True
            self._stop_worker()

    def cancel_and_wait(self) -> None:
        """For a caller that may exit next: work that hangs in C cannot end itself, and would be left running."""
        self.cancel()
        while self.is_cancelled and not self.has_ended:
            self.poll(0.2)

    def wait(self) -> Any:
        """Blocks until the work is over, and returns its result or raises its error. Ctrl+C cancels it."""
        try:
            while not self.is_done:
                self.poll(0.2)
        finally:
            self.cancel_and_wait()
        if self.error is not None:
            raise self.error.as_error()
        return self.result

    def _take(self, reply: Reply) -> None:
        if reply.kind == "ended":
            self.has_ended = True
        elif reply.number != self._number:
            return
        if self.is_done:
            return
        if reply.kind == "progress":
            self._note(reply.value)
            return
        if reply.kind == "result":
            self.result = reply.value
        elif reply.kind != "cancelled":
            self.error = reply.value
        self.is_done, self.is_cancelled = True, reply.kind == "cancelled"
        self._stop_worker()

    def _note(self, progress: Progress) -> None:
        if progress.partial is not None:
            self._partials.append(progress.partial)
        is_new_stage = progress.total != self.progress.total or progress.done < self.progress.done
        self.progress = Progress(progress.done, progress.total, progress.text)
        if is_new_stage:
            self._first_report = (time.monotonic(), self.progress) if progress.total > 0 else None
