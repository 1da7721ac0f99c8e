"""The time limits of the wrappers outside `Record`."""

import inspect
import weakref
from typing import Any

from ..core.run import Run
from ..core.runner import TIME_LIMIT


class OuterLimits:
    """Follows one episode's `TimeLimit` wrappers, which tell nothing to the environments inside them.

    Attributes:
        steps: The limit in the simulator's steps, as far as it is known yet.
        is_reached: Whether the last step is known to end the episode. With a frame skip in between, more may follow.
    """

    def __init__(self) -> None:
        self.steps: int | None = None
        self.is_reached = False
        self._wrappers: list[weakref.ref[Any]] = []

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_wrappers": []}

    @classmethod
    def around(cls, env: Any) -> "OuterLimits":
        """Finds the `TimeLimit` wrappers outside an environment. Call it within `step`.

        No link leads from an environment to its wrappers, but they are among its callers.
        """
        limits, frame = cls(), inspect.currentframe()
        while frame := frame and frame.f_back:
            caller = frame.f_locals.get("self") if frame.f_code.co_name == "step" else None
            is_limit = {"_max_episode_steps", "_elapsed_steps"} <= getattr(caller, "__dict__", {}).keys()
            if is_limit and getattr(caller, "unwrapped", None) is env.unwrapped:
                limits._wrappers.append(weakref.ref(caller))
        return limits

    def note_step(self, step_count: int) -> None:
        """Works out the limit, and whether this step reaches it.

        Call it within `step`, before the wrappers count it.
        """
        if not self._wrappers:
            self.steps, self.is_reached = None, False
            return
        known, self.is_reached = [], False
        for wrapper in filter(None, (each() for each in self._wrappers)):
            calls, most = (wrapper._elapsed_steps or 0) + 1, wrapper._max_episode_steps
            self.is_reached |= calls == most == step_count
            if calls == most:
                known.append(step_count)
            elif calls == step_count and most is not None and calls < most:
                known.append(most)
        self.steps = min(known, default=None)

    def apply_to(self, run: Run, past_steps: int = 0) -> None:
        """Truncates a run that has reached the limit, or else stores the limit in its info for its branches.

        `past_steps` are those of a case that the episode started from, which no wrapper has counted.
        """
        if self.steps is None or run.outcome == "truncated":
            return
        limit = past_steps + self.steps
        if not run.is_finished and len(run.steps) >= limit:
            run.set_outcome("truncated")
            run.info.pop(TIME_LIMIT, None)  # Its length is the limit.
        else:  # It ended early, but a branch of it may not.
            run.info[TIME_LIMIT] = min(limit, run.info.get(TIME_LIMIT) or limit)
