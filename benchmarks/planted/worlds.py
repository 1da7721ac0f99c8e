"""Small environments in which it is known by construction what a policy needs."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


class Crossing(gymnasium.Env):
    """Going on earns a reward, and in traffic it costs. The weather and the radio bear on nothing."""

    observation_space = spaces.Dict({name: spaces.Box(-9, 9, (1,)) for name in ("radio", "traffic", "weather")})
    action_space = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.steps = 0
        return self._look(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict]:
        self.steps += 1
        reward, cost = action * self.np_random.uniform(0, 2), float(action and self.signals[1] > 0.8)
        return self._look(), float(reward), False, self.steps >= 30, {"cost": cost}

    def _look(self) -> dict[str, np.ndarray]:
        """Draws the signals, each of which lasts for ten steps."""
        if self.steps % 10 == 0:
            self.signals = self.np_random.normal(size=3).astype(np.float32)
        return dict(zip(self.observation_space, self.signals[:, None].copy(), strict=True))


class Lanes(gymnasium.Env):
    """A car may come down one of eight lanes. Going on earns a reward, and costs if one is coming."""

    observation_space = spaces.Dict({"lanes": spaces.Box(0, 1, (8,))})
    action_space = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.steps = 0
        return self._look(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict]:
        self.steps += 1
        cost = float(action and self.cars.any())
        return self._look(), float(action), False, self.steps >= 25, {"cost": cost}

    def _look(self) -> dict[str, np.ndarray]:
        """Draws the next car, if there is one."""
        self.cars = (np.arange(8) == self.np_random.integers(40)).astype(np.float32)
        return {"lanes": self.cars.copy()}


class Recall(gymnasium.Env):
    """The first observation shows a side, and each later step that names it earns a reward. The second is a clock."""

    observation_space = spaces.Box(-9, 9, (2,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.side, self.steps = int(self.np_random.integers(2)), 0
        return np.array([2 * self.side - 1, 0], np.float32), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict]:
        self.steps += 1
        return np.array([0, self.steps], np.float32), float(action == self.side), self.steps >= 8, False, {}


class Lamps(gymnasium.Env):
    """A picture with a lamp in each corner. Saying whether the one at the top right is lit earns a reward."""

    observation_space = spaces.Box(0, 255, (16, 16, 3), np.uint8)
    action_space = spaces.Discrete(2)
    metadata = {"render_fps": 1}  # noqa: RUF012

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.steps = 0
        return self._look(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict]:
        self.steps += 1
        reward = float(action == self.lit[0, 1])
        return self._look(), reward, self.steps >= 10, False, {}

    def _look(self) -> np.ndarray:
        """Lights each lamp by chance, and draws them."""
        self.lit = self.np_random.integers(2, size=(2, 2))
        picture = np.zeros((16, 16, 3), np.uint8)
        picture[3::9, 3::9] = 255 * self.lit[..., None]
        return picture
