"""What every library's checkpoint is turned into: a frozen normaliser, perceptrons, and a rule for actions."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ..perceptron import ACTIVATIONS, Perceptron
from .pickles import WAY_OUT


class Weights:
    """A state dict that knows which tensors have been used. One that is left over means another architecture."""

    def __init__(self, name: object, tensors: Mapping[str, Array]) -> None:
        self._name, self._tensors, self._used = name, tensors, set[str]()

    def __contains__(self, key: str) -> bool:
        return key in self._tensors

    def take(self, key: str) -> Array:
        if key not in self._tensors:
            raise self.unknown(f"it has no {key}")
        self._used.add(key)
        if np.isnan(self._tensors[key]).any():
            raise InputError(f"{self._name}: {key} holds NaN, so its training diverged. Choose an earlier checkpoint.")
        return self._tensors[key].astype(np.float64)

    def perceptron(self, activation: str, sequence: str, head: str = "") -> Perceptron:
        """From a `Sequential` with a linear layer at every even place, and then the linear layer `head`."""
        if activation not in ACTIVATIONS:
            raise self.unknown(f"its activation is {activation!r:.40}")
        names = []
        while f"{sequence}.{2 * len(names)}.weight" in self:
            names.append(f"{sequence}.{2 * len(names)}")
        names = [*names, head] if head else names or [f"{sequence}.0"]
        layers = [(self.take(f"{name}.weight"), self.take(f"{name}.bias")) for name in names]
        for index, (weight, bias) in enumerate(layers):
            follows = not index or weight.shape[1:] == layers[index - 1][1].shape
            if weight.ndim != 2 or bias.shape != weight.shape[:1] or not follows:
                raise self.unknown(f"{names[index]} is no linear layer that fits there")
        return Perceptron(layers, activation)

    def check_all_used(self, *ignored_prefixes: str) -> None:
        for key in self._tensors:
            if key not in self._used and not key.startswith(ignored_prefixes):
                raise self.unknown(f"it has {key!r:.80}")

    def unknown(self, reason: str) -> InputError:
        return InputError(f"{self._name} has an architecture that Playhead does not know: {reason}. {WAY_OUT}")


@dataclass(frozen=True, eq=False)
class Normaliser:
    """Frozen, so that a branch repeats its parent exactly. OmniSafe's own goes on learning while it is evaluated.

    Where its file says what the training did to rewards, it multiplied them by `reward_scale` and then clipped them.
    """

    mean: Array
    std: Array
    clip: Array | float = math.inf
    reward_scale: float | None = None
    reward_clip: float | None = None

    def __call__(self, observation: Array) -> Array:
        observation = observation.astype(self.mean.dtype)  # Its rounding shows when it is divided by a small `std`.
        return np.clip((observation - self.mean) / self.std, -self.clip, self.clip)


@dataclass(frozen=True, eq=False)
class Network:
    """Each callable takes the normalised observation.

    Attributes:
        normaliser: Where the library saves it with the weights, or under a name of its own.
        actor: Gives the mean action, or the logits of every discrete choice.
        spread: The standard deviation of that mean, before any squashing.
        value: Takes the action too, before it is rescaled.
        squash: Brings the mean into -1..1.
        scaling: "rescale" maps -1..1 to the bounds, and "clip" cuts off at them. "both" does one after the other.
        bounds: The lowest and highest action in training, where the file has them. Else they are the scene's.
        choices: For discrete actions, how many values each part has.
        gives_values: Whether the actor gives each choice's Q-value, and no logit.
    """

    actor: Perceptron
    scaling: Literal["rescale", "clip", "both"]
    normaliser: Normaliser | None = None
    spread: Callable[[Array], Array] | None = None
    value: Callable[[Array, Array], Array] | None = None
    squash: Callable[[Array], Array] = lambda mean: mean
    bounds: tuple[Array, Array] | None = None
    choices: tuple[int, ...] = ()
    gives_values: bool = False


def fixed_spread(log_std: Array) -> Callable[[Array], Array]:
    return lambda _: np.exp(log_std).ravel()


def learnt_spread(log_std: Perceptron) -> Callable[[Array], Array]:
    """SAC's, within the limits that both OmniSafe and Stable-Baselines3 set."""
    return lambda x: np.exp(np.clip(log_std(x), -20, 2))
