"""Wrappers for code that was written for Safety-Gymnasium."""

from typing import Any, SupportsFloat

import gymnasium


class SixValueStep(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Gives Safety-Gymnasium's step: observation, reward, cost, terminated, truncated, info. Put it outermost."""

    def step(self, action: Any) -> tuple[Any, SupportsFloat, float, bool, bool, dict[str, Any]]:  # pyright: ignore
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, info["cost"], terminated, truncated, info
