"""Jobs that take turns in one process, so that what the first has loaded serves the next."""

from collections.abc import Callable
from typing import Any

from .job import Job, fresh_worker
from .messages import pack
from .worker import Worker


class Residence:
    """A process for one `ResidentJob` at a time. It starts with the first, and lasts until `close`."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.latest_call: object = None

    def close(self) -> None:
        """Ends the process. The next job starts another."""
        if self.worker is not None:
            self.worker.stop()
        self.worker = self.latest_call = None


class ResidentJob(Job):
    """A `Job` in a residence. Cancel the job before it first, since that one hears nothing more."""

    def __init__(self, residence: Residence, title: str, function: Callable[..., Any], /, *args: Any) -> None:
        self._residence = residence
        super().__init__(title, function, *args)

    def cancel_and_wait(self) -> None:
        """Cancels the work. There is no end to wait for, since the process stays."""
        self.cancel()

    def _start(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Callable[[], object]:
        residence, call = self._residence, (pack((args, kwargs)), pack(function))
        if residence.worker is None or residence.worker.has_ended:
            residence.worker = fresh_worker()
        worker = residence.worker
        worker.deliver = self._replies.put
        self._number, residence.latest_call = worker.call(*call), call

        def interrupt() -> None:
            """Stops this job's work, but never that of a later job."""
            if residence.latest_call is call:
                worker.interrupt()

        return interrupt
