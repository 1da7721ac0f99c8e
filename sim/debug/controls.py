"""An action space as a row of named controls, so that experiments can choose, disturb and describe any action."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..core.columns import Array
from ..core.errors import InputError
from ..core.trials import Noise

NOISE_STEPS = 10  # Noise that changed at every step would average out.
_MOST_CHOICES = 32  # Of one discrete control. A control with more is tried at evenly spaced values.
_MOST_NAMED = 3


class Controls:
    """The numbers of an action, each with a name and a range. The space is a Box, Discrete or either Multi kind.

    The actions that its methods take and give are flat rows of floats, in which NaN leaves a control to the policy.

    Attributes:
        shape: That of an action as the scene takes it.
        low, high: Each control's range. One without a bound is tried over a range of 2.
        is_discrete: Whether the controls take only whole numbers.
    """

    def __init__(self, space: Any, names: Sequence[str] = (), *, choice_names: Sequence[str] = ()) -> None:
        """Reads a space. `names` are its controls', and `choice_names` those of a Discrete space's actions."""
        self._bounds = bounds_of(space)
        self.shape: tuple[int, ...] = space.shape
        self.is_discrete = space.dtype.kind != "f"
        low, high = self._bounds
        self.low = np.where(np.isfinite(low), low, np.minimum(high, 1.0) - 2.0)
        self.high = np.where(np.isfinite(high), high, np.maximum(self.low, -1.0) + 2.0)
        self._choice_names = tuple(choice_names)
        self._names = tuple(names)
        if len(self._names) != len(self):
            self._names = tuple(f"action {index}" for index in range(len(self)))

    def __len__(self) -> int:
        """Counts the controls."""
        return len(self.low)

    def at_levels(self, levels: Sequence[Sequence[float]]) -> list[Array]:
        """Lists every action that combines one level for each control. Levels run from -1 to 1 over its range."""
        combinations = itertools.product(*levels)
        return [(self.low + self.high + np.array(each) * (self.high - self.low)) / 2 for each in combinations]

    def neutral(self) -> Array:
        """Returns the action that is nearest to all zeros."""
        return np.clip(0.0, self.low, self.high)

    def coarse_actions(self, rng: np.random.Generator, most: int) -> list[Array]:
        """Lists actions that span the space: all mixes of its controls' notable values, or a sample of `most`."""
        values = [self._notable_values(index) for index in range(len(self))]
        if len(self) == 1 or math.prod(map(len, values)) <= most:
            return [np.array(each) for each in itertools.product(*values)]
        drawn = [np.array([rng.choice(each) for each in values]) for _ in range(most - 1)]
        return [self.neutral(), *drawn]

    def single_changes(self) -> Iterator[Array]:
        """Yields the actions that set one control to a notable value, and leave the others to the policy."""
        for index in range(len(self)):
            for value in self._notable_values(index):
                action = np.full(len(self), np.nan)
                action[index] = value
                yield action

    def random_action(self, rng: np.random.Generator) -> Array:
        """Draws an action at random. A continuous control is at an end of its range half of the time."""
        if self.is_discrete:
            return np.floor(rng.uniform(self.low, self.high + 1))
        margin = (self.high - self.low) / 2
        return np.clip(rng.uniform(self.low - margin, self.high + margin).round(2), self.low, self.high)

    def distance(self, action: Array, played: Array) -> float:
        """Measures how far an action lies from the mean of some rows of played ones, summed over its controls.

        A continuous control counts in halves of its range. A discrete one counts 2 times the share that differ.
        """
        played = played.reshape(len(played), -1)
        if self.is_discrete:
            return float(2 * (action != played).mean(axis=0)[~np.isnan(action)].sum())
        usual = played.clip(self.low, self.high).mean(axis=0)
        widths = np.where(self.high > self.low, self.high - self.low, np.inf)
        return float(np.nansum(2 * np.abs(action - usual) / widths))

    def describe(self, action: Array) -> str:
        """Puts an action into words that can follow "hold", such as "thrust at 1 and turn at -1"."""
        if self.is_discrete and not self.shape:
            choice = int(action[0] - self.low[0])
            name = f" ({self._choice_names[choice]})" if choice < len(self._choice_names) else ""
            return f"action {action[0]:g}{name}"
        settings = [(name, value) for name, value in zip(self._names, action, strict=True) if not np.isnan(value)]
        if len(settings) <= _MOST_NAMED:
            return " and ".join(f"{name} at {value:g}" for name, value in settings)
        if len({value for _, value in settings}) == 1:
            return f"{len(settings)} controls at {settings[0][1]:g}"
        return f"{len(settings)} controls at fixed values"

    def describe_noise(self, level: float) -> str:
        """Says what `Noise` of some level does to the actions."""
        if self.is_discrete:
            return f"each action is random with a chance of {level:.0%}"
        return (
            f"actions get noise with a spread of {level / 2:.0%} of their range, drawn afresh every {NOISE_STEPS} steps"
        )

    def disturber(self, noise: Noise) -> Callable[[Array], Array]:
        """Makes the function that adds noise to each action of a trial in turn. These actions have `shape`."""
        rng = np.random.default_rng(noise.seed)
        low, high = self.low.reshape(self.shape), self.high.reshape(self.shape)
        least, most = (bound.reshape(self.shape) for bound in self._bounds)
        steps, offset = itertools.count(), np.zeros(self.shape)

        def sometimes_replace(action: Array) -> Array:
            """Returns a random action by the noise's chance, and otherwise the one given."""
            if rng.random() >= noise.level:
                return action
            return rng.integers(low.astype(np.int64), high.astype(np.int64) + 1, size=self.shape)

        def add_offset(action: Array) -> Array:
            """Returns the action plus an offset, which is drawn afresh every few calls."""
            nonlocal offset
            if next(steps) % NOISE_STEPS == 0:
                offset = rng.normal(0, noise.level * (high - low) / 2)
            return np.clip(action + offset, least, most)

        return sometimes_replace if self.is_discrete else add_offset

    def _notable_values(self, index: int) -> list[float]:
        """Lists the values at which to try one control: its ends and middle, or each of its discrete choices."""
        low, high = self.low[index], self.high[index]
        if not self.is_discrete:
            return list(dict.fromkeys([low, (low + high) / 2, high]))
        return np.linspace(low, high, int(min(high - low + 1, _MOST_CHOICES))).round().tolist()


def bounds_of(space: Any) -> tuple[Array, Array]:
    """Returns the least and the greatest value of each number in a space, as flat rows."""
    from gymnasium import spaces  # It is slow to import, and `playhead.sim` does without it until a scene is built.

    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.Discrete):
        low, high = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        raise InputError(
            f"Experiments cannot choose actions in {space}. Use a Box, Discrete, MultiDiscrete or MultiBinary space."
        )
    return np.ravel(low).astype(np.float64), np.ravel(high).astype(np.float64)
