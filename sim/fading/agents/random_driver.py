"""The `random` agent."""

from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.scene import Scene


class RandomDriver:
    """Draws each action uniformly from the control range."""

    def __init__(self, scene: Scene) -> None:
        self._space: Any = scene.describe().action_space
        self._generator = np.random.default_rng(0)

    def reset(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(seed or 0)

    def __call__(self, observation: Any) -> Array:
        return self._generator.uniform(self._space.low, self._space.high)
