"""A map over all cores. Its workers are kept for the next map, and end with this process."""

import collections
import itertools
import os
import queue
import sys
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from .messages import Reply, WorkerError, pack
from .worker import Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_AHEAD_PER_WORKER = 64  # Bounds the results that wait behind a slow item.
_ALWAYS_FEW = 12
_WORTH_WORKERS_S = 2.0  # A worker takes over half a second to load a simulator.

_idle: list[Worker] = []

if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def warm_pool(workers: int | None = None) -> None:
    """Starts the workers now, in the background, for a map that will follow."""
    count = workers or core_count()
    if count > 1:
        _idle.extend([_take_worker() for _ in range(count)])


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, workers: int | None = None, ordered: bool = True
) -> Generator[Result, None, None]:
    """Yields `function(item)` for each item: in the items' order, or else as they finish.

    Items are taken lazily, and each should be worth a few milliseconds or more. With one worker or one item, the work
    is done in this process. An exception in the function is raised here. Closing the generator drops the rest.
    A script that calls this needs no `if __name__ == "__main__"` guard.
    """
    rest = iter(items)
    first = list(itertools.islice(rest, max(core_count() if workers is None else workers, 1)))
    if len(first) <= 1:
        yield from map(function, itertools.chain(first, rest))
        return
    crew = _Crew(pack(function), len(first), enumerate(itertools.chain(first, rest)))
    finished: dict[int, Result] = {}
    yielded = 0
    try:
        while crew.hand_out(before_index=yielded + _MAX_AHEAD_PER_WORKER * len(first)):
            index, result = crew.next_result()
            finished[index if ordered else yielded] = result
            crew.hand_out(before_index=yielded + _MAX_AHEAD_PER_WORKER * len(first))
            while yielded in finished:
                yield finished.pop(yielded)
                yielded += 1
    finally:
        crew.dismiss()


def frugal_map(function: Callable[[Item], Result], items: Iterable[Item], count: int) -> Generator[Result, None, None]:
    """Does what `parallel_map` does, in this process until the pace shows that workers would pay for their start.

    Args:
        count: About how many items there are.
    """
    rest, spent_s = iter(items), 0.0
    for index, item in enumerate(rest):
        start_s = time.perf_counter()
        result = function(item)
        if index:  # The first also loads libraries.
            spent_s += time.perf_counter() - start_s
        yield result
        if count > _ALWAYS_FEW and index and spent_s / index * (count - index - 1) > _WORTH_WORKERS_S:
            yield from parallel_map(function, rest)


def threaded_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, workers: int
) -> Generator[Result, None, None]:
    """`parallel_map` in threads, for a function that releases the interpreter. Nothing has to start or be pickled."""
    if workers == 1:
        yield from map(function, items)
        return
    threads, started = ThreadPoolExecutor(workers), collections.deque[Future[Result]]()
    try:
        for item in items:
            started.append(threads.submit(function, item))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)


def _take_worker() -> Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return Worker("pool")
        if not worker.has_ended:
            return worker


class _Crew:
    """The workers of one map, and the items that each has in hand."""

    def __init__(self, function: bytes, size: int, items: Iterable[tuple[int, Any]]) -> None:
        self._items = iter(items)
        self._upcoming: collections.deque[tuple[int, Any]] = collections.deque()
        self._replies: queue.SimpleQueue[tuple[Worker, Reply]] = queue.SimpleQueue()
        self._index_by_call: dict[Worker, dict[int, int]] = {_take_worker(): {} for _ in range(size)}
        self._unsent_function = dict.fromkeys(self._index_by_call, function)
        for worker in self._index_by_call:
            worker.deliver = lambda reply, worker=worker: self._replies.put((worker, reply))

    def hand_out(self, before_index: int) -> bool:
        """Keeps every worker busy. False once all items are done."""
        size = len(self._index_by_call)
        while True:
            self._upcoming.extend(itertools.islice(self._items, size + 1 - len(self._upcoming)))
            worker, in_hand = min(self._index_by_call.items(), key=lambda pair: len(pair[1]))
            # A second item in hand hides the round trip; near the end it would leave other workers idle.
            most = 2 if len(self._upcoming) > size else 1
            if not self._upcoming or len(in_hand) >= most or self._upcoming[0][0] >= before_index:
                return any(self._index_by_call.values())
            index, item = self._upcoming.popleft()
            in_hand[worker.call(pack(((item,), {})), self._unsent_function.pop(worker, None))] = index

    def next_result(self) -> tuple[int, Any]:
        while True:
            try:
                worker, reply = self._replies.get(timeout=0.5)
            except queue.Empty:
                if any(worker.has_ended for worker in self._index_by_call) and self._replies.empty():
                    raise WorkerError("A worker process could not start. Close some programs.") from None
                continue
            in_hand = self._index_by_call[worker]
            if reply.kind == "ended" or (reply.kind == "failure" and reply.number in in_hand):
                raise reply.value.as_error()
            if reply.kind == "result" and reply.number in in_hand:
                return in_hand.pop(reply.number), reply.value

    def dismiss(self) -> None:
        for worker, in_hand in self._index_by_call.items():
            if in_hand:
                worker.interrupt()
            worker.deliver = lambda reply: None
            _idle.append(worker)
