"""A job in a thread of this process, for work that releases the interpreter and must start at once."""

import threading
from collections.abc import Callable
from typing import Any

from ..core.progress import Work
from .job import Job
from .messages import Failure, Reply


class ThreadJob(Job):
    """A `Job` whose function is a `Work` generator. Cancelling takes effect at its next report."""

    def _start(self, function: Callable[..., Work[Any]], args: Any, kwargs: Any) -> Callable[[], object]:
        is_cancelled = threading.Event()
        arguments = (function(*args, **kwargs), self._replies.put, is_cancelled)
        threading.Thread(target=_work, args=arguments, name=self.title, daemon=True).start()
        return is_cancelled.set


def _work(work: Work[Any], send: Callable[[Reply], object], is_cancelled: threading.Event) -> None:
    try:
        while not is_cancelled.is_set():
            send(Reply(0, "progress", next(work)))
        work.close()
    except StopIteration as stop:
        send(Reply(0, "result", stop.value))
    except Exception as error:
        send(Reply(0, "failure", Failure.of(error)))
    finally:
        send(Reply(0, "ended", Failure("The work was stopped.")))
