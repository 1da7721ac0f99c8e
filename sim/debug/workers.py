"""A policy in a worker that plays many scenes. Starting a guest takes longer than an episode, so it is kept."""

import contextlib
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..core.scene import Scene
from ..policies.contract import Agent, AgentError
from ..policies.host import PolicySpec, open_policy

_kept = threading.local()  # A cluster's worker has several threads.


@dataclass(frozen=True)
class SharedPolicy:
    """A policy that each worker opens once for one piece of work, and keeps. The next piece imports it afresh.

    `policy` is anything that `open_policy` takes.
    """

    policy: PolicySpec | Any
    work_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @contextlib.contextmanager
    def playing(self, scene: Scene) -> Iterator[Agent]:
        """Yields the policy's agent for a scene. What it remembers from an earlier scene must end at its `reset`."""
        policy = self.policy
        if not isinstance(policy, PolicySpec) or not policy.is_users_code:
            with open_policy(policy, scene) as agent:
                yield agent
            return
        if getattr(_kept, "work_id", None) != self.work_id:
            release()
            _kept.stack = stack = contextlib.ExitStack()
            _kept.agent, _kept.work_id = stack.enter_context(open_policy(policy, scene)), self.work_id
        try:
            yield _kept.agent.bound_to(scene)
        except (AgentError, KeyboardInterrupt):  # Its guest may be gone, or in the middle of a call.
            release()
            raise


def release() -> None:
    """Closes the policy that this thread has kept."""
    _kept.work_id = None
    getattr(_kept, "stack", contextlib.ExitStack()).close()
