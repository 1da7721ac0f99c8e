"""A checkpoint as a policy for one scene."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import SceneInfo
from .network import Network


def policy_of(path: Path, network: Network, info: SceneInfo, *, is_deterministic: bool) -> "CheckpointPolicy":
    """It takes observations that are normalised already."""
    if not is_deterministic and network.spread is None and (network.gives_values or not network.choices):
        raise InputError(f"{path} has no spread to sample from. Leave out deterministic=false.")
    return (CheckpointPolicy if is_deterministic else _SamplingPolicy)(network, info)


class CheckpointPolicy:
    """It plays the likeliest action and has no memory, so it needs no `reset`."""

    def __init__(self, network: Network, info: SceneInfo) -> None:
        self._network, self._space = network, info.action_space
        if isinstance(space := info.action_space, spaces.Box):
            self._low, self._high = (bound.ravel() for bound in network.bounds or (space.low, space.high))
        self._observations = info.observation_space
        self._answer(np.zeros(network.actor.input_size))  # Parts that do not fit fail here, and not in a run.

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        if isinstance(self._observations, spaces.Discrete | spaces.MultiDiscrete):
            observation = spaces.flatten(self._observations, observation)  # A number for each choice, as in training.
        return self._answer(np.ravel(observation).astype(np.float32).astype(np.float64))

    def _answer(self, x: Array) -> tuple[Array, dict[str, Array]]:
        network, extras = self._network, {}
        output = network.actor(x)
        if network.gives_values:
            extras["q_values"], extras["value"] = output, output.max()
            action = unscaled = np.array([output.argmax()])
        elif network.choices:
            branches = [_softmax(logits) for logits in np.split(output, np.cumsum(network.choices)[:-1])]
            extras["probabilities"] = functools.reduce(np.multiply.outer, branches)
            action = unscaled = np.array([self._pick(branch) for branch in branches])
        else:
            if network.spread is not None:
                extras["spread"] = network.spread(x).reshape(output.shape)
            action = unscaled = network.squash(self._draw(output, extras.get("spread")))
            if network.scaling != "clip":
                action = self._low + (action + 1) / 2 * (self._high - self._low)
            if network.scaling != "rescale":
                action = np.clip(action, self._low, self._high)
        if network.value is not None:
            extras["value"] = network.value(x, unscaled).reshape(())
        if self._space.dtype == np.float32:  # As the libraries give it. A reward may depend on its precision.
            action = action.astype(np.float32)
        return action.reshape(self._space.shape), {name: each.astype(np.float32) for name, each in extras.items()}

    def _pick(self, probabilities: Array) -> int:
        return int(probabilities.argmax())

    def _draw(self, mean: Array, spread: Any) -> Array:
        return mean


class _SamplingPolicy(CheckpointPolicy):
    def __init__(self, network: Network, info: SceneInfo) -> None:
        self.reset(0)
        super().__init__(network, info)

    def reset(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def snapshot(self) -> Any:
        return self._random.bit_generator.state

    def restore(self, snapshot: Any) -> None:
        self._random.bit_generator.state = snapshot

    def _pick(self, probabilities: Array) -> int:
        return int(self._random.choice(len(probabilities), p=probabilities))

    def _draw(self, mean: Array, spread: Any) -> Array:
        return self._random.normal(mean, spread)


def _softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max())
    return powers / powers.sum()


def check_fit(path: Path, network: Network, info: SceneInfo) -> None:
    observations, actions, actor = info.observation_space, info.action_space, network.actor
    takes, gives = actor.input_size, len(actor.layers[-1][1])
    if isinstance(actions, spaces.Box):
        wanted = _actions_text((), math.prod(actions.shape))
    else:
        counts = actions.n if isinstance(actions, spaces.Discrete) else getattr(actions, "nvec", [0])
        wanted = _actions_text(tuple(np.ravel(counts).tolist()), 0)
    offered = "a dict of" if isinstance(observations, spaces.Dict | spaces.Tuple) else spaces.flatdim(observations)
    if (takes, _actions_text(network.choices, gives)) != (offered, wanted):
        raise InputError(
            f"{path} takes {takes} numbers and gives {_actions_text(network.choices, gives)}, but {info.spec.address} "
            f"offers {offered} numbers and wants {wanted}. It was trained on another task, or with other options. If "
            "wrappers changed its observations or actions, use module:Class,python=PATH."
        )


def _actions_text(choices: tuple[int, ...], size: int) -> str:
    return f"a choice among {' x '.join(map(str, choices[:8]))}" if choices else f"{size}"
