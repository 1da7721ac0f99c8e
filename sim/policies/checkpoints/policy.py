"""A checkpoint as a policy for one scene."""

import functools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.address import check_option_names
from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import SceneInfo
from .baselines import read_zip
from .network import Network
from .pickles import WAY_OUT, explaining_damage
from .state_dicts import read_state_dict


def load_checkpoint(path: Path, options: Mapping[str, Any], info: SceneInfo) -> "CheckpointPolicy":
    if "python" in options:
        raise InputError(f"python= runs a class of your own, and {path} is a file. Leave it out. {WAY_OUT}")
    check_option_names(options, ("deterministic", "normalizer"))
    is_deterministic, normaliser = options.get("deterministic", True), str(options.get("normalizer", ""))
    if not isinstance(is_deterministic, bool):
        raise InputError(f"The option deterministic is {is_deterministic!r}. It must be true or false.")
    is_raw = normaliser.lower() == "none"
    normaliser_path = Path(normaliser).expanduser() if normaliser and not is_raw else None
    with explaining_damage(path):
        network = (read_zip if path.suffix.lower() == ".zip" else read_state_dict)(path, normaliser_path, is_raw=is_raw)
        if not is_deterministic and network.spread is None and not network.choices:
            raise InputError(f"{path} has no spread to sample from. Leave out deterministic=false.")
        return (CheckpointPolicy if is_deterministic else _SamplingPolicy)(path, network, info)


class CheckpointPolicy:
    """It plays the likeliest action and has no memory, so it needs no `reset`."""

    def __init__(self, path: Path, network: Network, info: SceneInfo) -> None:
        self._network, self._space = network, info.action_space
        self.playhead_warning = network.warning
        _check_fit(path, network, info)
        if isinstance(space := info.action_space, spaces.Box):
            self._low, self._high = (bound.ravel() for bound in network.bounds or (space.low, space.high))
            if not np.allclose([self._low, self._high], [space.low.ravel(), space.high.ravel()]):
                self.playhead_warning = (
                    f"{network.warning} {path.name} was trained on actions from {self._low} to {self._high}, unlike "
                    "this scene's. They are played as they are: a wrapper such as RescaleAction is not in the file."
                ).strip()
        self(np.zeros(network.actor.input_size))  # Parts that do not fit each other fail here, and not in a run.

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        network, x, extras = self._network, np.ravel(observation), {}
        x = (x if network.normaliser is None else network.normaliser(x)).astype(np.float32).astype(np.float64)
        output = network.actor(x)
        if network.choices:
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
        return action.reshape(self._space.shape), {name: each.astype(np.float32) for name, each in extras.items()}

    def _pick(self, probabilities: Array) -> int:
        return int(probabilities.argmax())

    def _draw(self, mean: Array, spread: Any) -> Array:
        return mean


class _SamplingPolicy(CheckpointPolicy):
    def __init__(self, path: Path, network: Network, info: SceneInfo) -> None:
        self.reset(0)
        super().__init__(path, network, info)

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


def _check_fit(path: Path, network: Network, info: SceneInfo) -> None:
    observations, actions, actor = info.observation_space, info.action_space, network.actor
    takes, gives = actor.input_size, len(actor.layers[-1][1])
    if isinstance(actions, spaces.Box):
        wanted = _actions_text((), math.prod(actions.shape))
    else:
        counts = actions.n if isinstance(actions, spaces.Discrete) else getattr(actions, "nvec", [0])
        wanted = _actions_text(tuple(np.ravel(counts).tolist()), 0)
    offered = math.prod(observations.shape) if isinstance(observations, spaces.Box) else "a dict of"
    if (takes, _actions_text(network.choices, gives)) != (offered, wanted):
        trained_on = f" It was trained on {network.trained_on:.60}." if network.trained_on else ""
        raise InputError(
            f"{path} takes {takes} numbers and gives {_actions_text(network.choices, gives)}, but {info.spec.address} "
            f"offers {offered} numbers and wants {wanted}.{trained_on} Choose the scene that it was trained on. If "
            "wrappers changed its observations or actions, use module:Class,python=PATH."
        )
    if network.normaliser is not None and network.normaliser.mean.shape != (takes,):
        size = network.normaliser.mean.size
        raise InputError(f"{path} takes {takes} numbers, but its normaliser is for {size}. Add ,normalizer=FILE.")


def _actions_text(choices: tuple[int, ...], size: int) -> str:
    return f"a choice among {' x '.join(map(str, choices[:8]))}" if choices else f"{size}"
