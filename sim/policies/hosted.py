"""An agent in a process of its own, asked one question at a time, so that one which hangs or exits is reported."""

import contextlib
import functools
import queue
from collections.abc import Iterator
from typing import Any, cast

from .. import registry
from ..core.address import SceneSpec
from ..core.errors import InputError
from ..jobs.messages import Reply, pack
from ..jobs.worker import Worker
from .background import SLOW_REMEDY, loading_limit_s
from .contract import Agent, AgentError, policy_stack
from .loading import load_agent


@contextlib.contextmanager
def hosted_agent(name: str, spec: SceneSpec, timeout_s: float) -> Iterator[Agent]:
    """Yields a stand-in with an `Agent`'s methods and plain attributes. A timeout of 0 is no limit."""
    stand_in = _StandIn(name, timeout_s)
    try:
        vars(stand_in).update(stand_in.exchange((name, spec), loading_limit_s(timeout_s), pack(_Host())))
        yield cast(Agent, stand_in)
    finally:
        stand_in.stop()


class _Host:
    """In the worker: the first call loads the agent, and the others call its methods."""

    agent: Agent | None = None

    def __call__(self, name: str, *arguments: Any) -> Any:
        if self.agent is not None:
            return getattr(self.agent, name)(*arguments)
        self.agent = load_agent(name, registry.build(*arguments))
        return {key: value for key, value in vars(self.agent).items() if type(value) in (str, bool)}


class _StandIn:
    def __init__(self, name: str, timeout_s: float) -> None:
        self.name, self._timeout_s = name, timeout_s
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self._worker = Worker("job")
        self._worker.deliver = self._replies.put

    def __getattr__(self, method: str) -> Any:
        return functools.partial(self._ask, method)

    def _ask(self, *arguments: Any) -> Any:
        return self.exchange(arguments, self._timeout_s)

    def exchange(self, arguments: tuple[Any, ...], limit_s: float, function: bytes | None = None) -> Any:
        self._worker.call(pack((arguments, {})), function)
        waited_s, reply = 0.0, None
        while reply is None:
            if 0 < limit_s <= waited_s:
                reason = f"The agent {self.name} gave no answer for {limit_s:g} s and was stopped. {SLOW_REMEDY}"
                raise AgentError(reason, self.stop())
            with contextlib.suppress(queue.Empty):
                reply = self._replies.get(timeout=0.1)  # On Windows, one long wait would not hear Ctrl+C.
            waited_s += 0.1
        if reply.kind == "result":
            return reply.value
        if reply.kind == "failure" and isinstance(error := reply.value.as_error(), AgentError | InputError):
            raise error
        raise AgentError(f"The agent {self.name} stopped. {reply.value.reason}", reply.value.traceback)

    def stop(self) -> str:
        """Waits for the process to end, and returns where the policy was if it was at work."""
        self._worker.stop()
        stack = ""
        while not (self._worker.has_ended and self._replies.empty()):
            with contextlib.suppress(queue.Empty):
                if (reply := self._replies.get(timeout=0.1)).kind == "cancelled":
                    stack = policy_stack(reply.value)
        return stack
