"""`Record`'s work for an environment that is not one of Playhead's own. A simulator follows its episodes."""

import functools
from collections.abc import Callable
from typing import Any

from .. import registry
from ..core.errors import InputError
from ..core.run import Run
from .outer_limits import OuterLimits


class FollowedEnv:
    """Resets and steps an environment, and hands every n-th episode to `take` as a run."""

    def __init__(self, env: Any, take: Callable[[Run], object], every: int) -> None:
        self._env, self._take = env, take
        self._outer = OuterLimits()
        followers = (each.follower(env, self._hand_over, every) for each in registry.simulators().values())
        follower = next(filter(None, followers), None)
        if follower is None:
            raise InputError(f"No simulator can record a {type(env).__name__}. Give a gymnasium.Env.")
        self._follower = follower

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> Any:
        """Resets the environment, and hands over the episode that this cuts off, if any."""
        return self._follower.reset(functools.partial(self._env.reset, seed=seed, options=options), seed, options)

    def step(self, action: Any) -> Any:
        """Steps the environment, and hands the episode over if this ends it, or a `TimeLimit` outside does."""
        if self._follower.step_count == 0:
            self._outer = OuterLimits.around(self._env)
        self._outer.note_step(self._follower.step_count + 1)
        result = self._follower.step(self._env.step, action)
        if self._outer.is_reached:
            self._follower.end_episode()
        return result

    def end_episode(self) -> None:
        """Hands over the episode that is under way, if any."""
        self._follower.end_episode()

    def _hand_over(self, run: Run) -> None:
        self._outer.apply_to(run)
        self._take(run)
