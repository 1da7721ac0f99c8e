"""The one confined worker in which calls take turns. It stays between calls, so that each starts at once."""

import queue
import time
from collections.abc import Awaitable, Callable
from typing import Any

import anyio

from ...sim.core.progress import Progress
from ...sim.core.system.confinement import Confinement
from ...sim.jobs.messages import Reply, pack
from ...sim.jobs.worker import Worker
from .performing import ToolAnswer, perform
from .tools import OfferedTool

_POLL_S = 0.02
_REPORT_AT_MOST_EVERY_S = 0.25
_REPORT_AT_LEAST_EVERY_S = 5.0  # A client may give up on a call that is silent.


class Workshop:
    """Runs tools. The process's environment must name the confinement, since the worker takes it from there."""

    def __init__(self, terms: Confinement) -> None:
        self._terms = terms
        self._turn = anyio.Lock()
        self._worker: Worker | None = None

    async def call(self, tool: OfferedTool, request: Any, report: Callable[[Progress], Awaitable[None]]) -> ToolAnswer:
        """Waits its turn, and runs a tool. If the task is cancelled, the work cleans up and its worker ends."""
        async with self._turn:
            if self._worker is None or self._worker.has_ended:
                self._worker = Worker("job")
            replies = queue.SimpleQueue[Reply]()
            self._worker.deliver = replies.put
            self._worker.call(pack(((tool.operation, request), {})), pack(perform))
            try:
                return await _awaiting_answer(replies, report)
            except BaseException:
                await self.close()
                raise
            finally:
                self._terms.seal_writes()

    async def close(self) -> None:
        """Ends the worker, and waits until it has gone."""
        worker, self._worker = self._worker, None
        if worker is None:
            return
        worker.stop()
        with anyio.CancelScope(shield=True):
            while not worker.has_ended:
                await anyio.sleep(_POLL_S)


async def _awaiting_answer(
    replies: queue.SimpleQueue[Reply], report: Callable[[Progress], Awaitable[None]]
) -> ToolAnswer:
    """Passes a worker's progress on until its answer has come."""
    latest = reported = Progress()
    reported_at_s = time.monotonic()
    while True:
        while not replies.empty():
            reply = replies.get()
            if reply.kind == "result":
                return reply.value
            if reply.kind != "progress":
                return ToolAnswer({"error": getattr(reply.value, "reason", "The work was stopped.")}, is_error=True)
            latest = reply.value
        pause_s = _REPORT_AT_LEAST_EVERY_S if latest == reported else _REPORT_AT_MOST_EVERY_S
        if time.monotonic() - reported_at_s >= pause_s:
            reported, reported_at_s = latest, time.monotonic()
            await report(latest)
        await anyio.sleep(_POLL_S)
