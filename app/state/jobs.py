"""The window's background work: jobs in processes, and errands and saves in threads."""

import functools
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from ...sim.core.system.writes import Write
from ...sim.jobs import Job
from ..operations.calling import UserNote

Callback = Callable[[Any], object]


class _Watched(NamedTuple):
    job: Job
    on_partial: Callback | None
    on_result: Callback | None
    is_listed: bool
    owner: object


class JobBoard:
    """Polls jobs and calls their callbacks in the window's thread. A cancelled job calls nothing more.

    Attributes:
        notices: What operations have told the user, for the window to take and show.
    """

    def __init__(self, report_failure: Callable[[Job], None]) -> None:
        self._report_failure = report_failure
        self._watched: list[_Watched] = []
        self.notices: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._watched)

    @property
    def listed(self) -> list[Job]:
        """The jobs that are shown with progress and a cancel button."""
        return [each.job for each in self._watched if each.is_listed and not each.job.is_done]

    def start(
        self,
        job: Job,
        *,
        on_partial: Callback | None = None,
        on_result: Callback | None = None,
        is_listed: bool = True,
        owner: object = None,
    ) -> Job:
        """Watches a job until it is done. An `owner` has one job at a time: its last one is cancelled."""
        if owner is not None:
            self.cancel(owner)
        self._watched.append(_Watched(job, on_partial, on_result, is_listed, owner))
        return job

    def poll(self) -> bool:
        """Takes in what the jobs have sent, calls their callbacks, and returns whether there was any news."""
        has_news = False
        for each in list(self._watched):
            job = each.job
            has_news |= job.poll() or job.is_done
            if job.is_done:
                self._watched.remove(each)
            for partial in job.take_partials():
                if job.is_cancelled:
                    break
                if isinstance(partial, UserNote):
                    self.notices.append(partial.text)
                elif each.on_partial is not None:
                    each.on_partial(partial)
            if job.error is not None:
                self._report_failure(job)
            elif job.is_done and not job.is_cancelled and each.on_result is not None:
                each.on_result(job.result)
        return has_news

    def is_running(self, owner: object) -> bool:
        return any(each.owner is owner and not each.job.is_done for each in self._watched)

    def cancel(self, owner: object) -> None:
        for each in self._watched:
            if each.owner is owner:
                each.job.cancel()

    def cancel_all(self) -> None:
        for each in self._watched:
            each.job.cancel()


class Errands:
    """Work that could not wait for a process to start. It runs in order, in a thread, and only on its own copies."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Future[Any], Callable[[Future[Any]], object]]] = []

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def start(self, work: Callable[[], object], then: Callable[[Future[Any]], object]) -> None:
        self._waiting.append((self._thread.submit(work), then))

    def poll(self, *, waits: bool = False) -> None:
        """Calls `then` in the caller's thread for each errand that has ended. `then` takes the result, or the error."""
        while self._waiting and (waits or self._waiting[0][0].done()):
            self._waiting[0][0].exception()  # Waits.
            future, then = self._waiting.pop(0)
            then(future)

    def cancel(self) -> None:
        """Drops the errands that wait. One that has begun runs to its end, unheard."""
        while self._waiting:
            self._waiting.pop()[0].cancel()


class Saves:
    """Does all of the window's writing, in one thread and in the order given.

    Attributes:
        complaints: The errors of chores, for the window to take and show once each.
        failure_count: How many of the writes that the user asked for have failed.
        ended_count: How many writes have ended, well or badly.
    """

    def __init__(self) -> None:
        self._errands = Errands()
        self._latest: dict[Hashable, Write] = {}  # What `keep` was given, until it is on the disk.
        self._unkept: dict[Hashable, Exception] = {}
        self.complaints: list[Exception] = []
        self.failure_count = self.ended_count = 0

    def __bool__(self) -> bool:
        return bool(self._errands)

    @property
    def unkept(self) -> dict[Hashable, Exception]:
        """By key, why something that was given to `keep` is not on the disk."""
        return dict(self._unkept)

    def write(self, write: Write) -> None:
        """Starts a write that the user asked for. `poll` raises its error."""
        self._errands.start(write.work, functools.partial(self._end, write, is_chore=False))

    def chore(self, write: Write) -> None:
        """Starts a write that its owner will try again if it fails. Its error joins the `complaints`."""
        self._errands.start(write.work, functools.partial(self._end, write, is_chore=True))

    def keep(self, key: Hashable, write: Write) -> None:
        """Starts a chore that `retry` repeats until it works, or until another of the same key takes its place."""

        def done(result: object) -> None:
            if self._latest.get(key) is write:
                del self._latest[key]
            write.done(result)

        def failed(error: Exception) -> None:
            if self._latest.get(key) is write:
                self._unkept[key] = error

        self.forget(key)
        self._latest[key] = write
        self.chore(Write(write.work, done, failed))

    def forget(self, key: Hashable) -> None:
        """Gives up trying again what `keep` was given under a key."""
        self._latest.pop(key, None)
        self._unkept.pop(key, None)

    def retry(self) -> None:
        """Starts again what could not be kept."""
        for key in list(self._unkept):
            self.keep(key, self._latest[key])

    def after(self, then: Callable[[], object]) -> None:
        """Has `poll` call `then` once the writes so far have ended."""
        self.write(Write(lambda: None, lambda _: then()))

    def poll(self, *, waits: bool = False) -> None:
        """Tells the owners of the writes that have ended, in the caller's thread."""
        self._errands.poll(waits=waits)

    def _end(self, write: Write, outcome: Future[Any], *, is_chore: bool) -> None:
        self.ended_count += 1
        try:
            result = outcome.result()
        except Exception as error:
            write.failed(error)
            if not is_chore:
                self.failure_count += 1
                raise
            self.complaints.append(error)
        else:
            write.done(result)
