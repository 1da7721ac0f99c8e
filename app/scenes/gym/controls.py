"""An action space as controls: one for each number of an action, and the keys that work them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ....sim.core.columns import Array
from ....sim.debug.controls import bounds_of

# What the actions of Gymnasium's own environments mean, by the id without its version.
_CHOICE_NAMES = {
    "Acrobot": ("Left", "Rest", "Right"),
    "Blackjack": ("Stick", "Hit"),
    "CartPole": ("Left", "Right"),
    "CliffWalking": ("Up", "Right", "Down", "Left"),
    "FrozenLake": ("Left", "Down", "Right", "Up"),
    "FrozenLake8x8": ("Left", "Down", "Right", "Up"),
    "LunarLander": ("Rest", "Left", "Up", "Right"),
    "MountainCar": ("Left", "Rest", "Right"),
    "Taxi": ("Down", "Up", "Right", "Left", "Pick up", "Drop off"),
}
_DIRECTION_KEYS = {"Up": "w", "Left": "a", "Down": "s", "Right": "d"}
_DIGIT_KEYS = "123456789"
_LARGEST_BOUND = 1e9  # A larger one stands for none.
_SPAN_WITHOUT_BOUNDS = 2.0


class Control(NamedTuple):
    """One number of an action. If the space leaves it unbounded, `low` and `high` are only the ends of its slider."""

    name: str
    low: float
    high: float
    is_whole: bool

    @property
    def neutral(self) -> float:
        """The value that is nearest to 0."""
        return min(max(0.0, self.low), self.high)


class ControlValue(NamedTuple):
    """A value for one control, which a key or a button gives it."""

    control: int
    value: float


class ActionInputs:
    """The controls for an action space, in the order of an action's numbers as a run stores them.

    Attributes:
        choices: For a Discrete space, a name for each action. Otherwise empty.
        keys: What each key sets while it is held, by the key's letter or digit.
    """

    def __init__(self, space: spaces.Space[Any], *, names: Sequence[str], env_id: str) -> None:
        self._space = space
        ranges = [each for part in _parts_of(space) for each in _ranges_of(part)]
        if len(names) != len(ranges):
            names = ["action"] if len(ranges) == 1 else [f"action {index}" for index in range(len(ranges))]
        self.all = [Control(name, *each) for name, each in zip(names, ranges, strict=True)]
        self.choices: Sequence[str] = ()
        self.keys: dict[str, ControlValue] = {}
        if isinstance(space, spaces.Discrete):
            self._name_choices(int(space.start), int(space.n), env_id)
        elif len(self.all) == 1:
            self.keys = {"a": ControlValue(0, self.all[0].low), "d": ControlValue(0, self.all[0].high)}
        elif self.all:
            first, second = self.all[:2]
            self.keys = {
                "w": ControlValue(0, first.high),
                "s": ControlValue(0, first.low),
                "a": ControlValue(1, second.high),
                "d": ControlValue(1, second.low),
            }

    def neutral_values(self) -> Array:
        """The value of each control that is nearest to 0."""
        return np.array([control.neutral for control in self.all], float)

    def action_of(self, values: Array) -> Any:
        """The action that a policy would give for these values of the controls."""
        return _assembled(self._space, iter(values.tolist()))

    def _name_choices(self, start: int, count: int, env_id: str) -> None:
        """Sets `choices`, and a key for each: a digit, and for a direction its letter too."""
        known = _CHOICE_NAMES.get(env_id.rpartition("-v")[0], ())
        self.choices = known if len(known) == count else [str(start + index) for index in range(min(count, 100))]
        for index, name in enumerate(self.choices):
            if index < len(_DIGIT_KEYS):
                self.keys[_DIGIT_KEYS[index]] = ControlValue(0, start + index)
            if name in _DIRECTION_KEYS:
                self.keys[_DIRECTION_KEYS[name]] = ControlValue(0, start + index)


def _parts_of(space: spaces.Space[Any]) -> Iterator[spaces.Space[Any]]:
    """The spaces inside a Dict or a Tuple, at any depth, or else the space itself."""
    if isinstance(space, spaces.Dict):
        for part in space.values():
            yield from _parts_of(part)
    elif isinstance(space, spaces.Tuple):
        for part in space.spaces:
            yield from _parts_of(part)
    else:
        yield space


def _ranges_of(space: spaces.Space[Any]) -> list[tuple[float, float, bool]]:
    """For each number in a space: its lowest and highest value, and whether it is whole."""
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return []
    lows, highs = bounds_of(space)
    is_whole = np.dtype(space.dtype).kind != "f"
    bounds = zip(lows.tolist(), highs.tolist(), strict=True)
    return [(*_finite_range(low, high), is_whole) for low, high in bounds]


def _finite_range(low: float, high: float) -> tuple[float, float]:
    """The ends of a slider for a range that may lack either bound."""
    has_low, has_high = abs(low) < _LARGEST_BOUND, abs(high) < _LARGEST_BOUND
    if has_low and has_high:
        return low, high
    if has_low:
        return low, low + _SPAN_WITHOUT_BOUNDS
    if has_high:
        return high - _SPAN_WITHOUT_BOUNDS, high
    return -_SPAN_WITHOUT_BOUNDS / 2, _SPAN_WITHOUT_BOUNDS / 2


def _assembled(space: spaces.Space[Any], numbers: Iterator[float]) -> Any:
    """A value of a space, made of the next numbers."""
    if isinstance(space, spaces.Dict):
        return {key: _assembled(part, numbers) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_assembled(part, numbers) for part in space.spaces)
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return ""
    shape = space.shape or ()
    return np.array([next(numbers) for _ in range(math.prod(shape))], space.dtype).reshape(shape)
