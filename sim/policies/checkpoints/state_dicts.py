"""The checkpoints that are one file of `torch.save`: OmniSafe's, SafePO's and CleanRL's."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.system.files import read_document
from .network import Network, Normaliser, Perceptron, Weights, fixed_spread, learnt_spread
from .pickles import WAY_OUT, array_of, explaining_damage, read_pickle
from .tensors import read_tensors, read_whole


def read_state_dict(path: Path, normaliser_path: Path | None, *, is_raw: bool) -> Network:
    """`normaliser_path` is the user's choice of file. With `is_raw`, the user wants no normaliser."""
    tensors = read_tensors(path, read_whole(path))
    weights = Weights(path, tensors)
    if "mean.0.weight" in weights:
        return _safepo(path, weights, normaliser_path, is_raw)
    if normaliser_path is not None:
        raise InputError(f"Only SafePO and Stable-Baselines3 keep a normaliser in a file. Leave it out for {path}.")
    if any(key.startswith("pi/") for key in tensors):
        return _omnisafe(path, weights, is_raw)
    if "actor_mean.0.weight" in weights:
        return _cleanrl(path, weights, is_raw)
    listed = ", ".join(f"{key!r:.40}" for key in list(tensors)[:3]) or "no named tensors"
    raise weights.unknown(f"it has {listed}, unlike OmniSafe, SafePO and CleanRL's PPO")


def config_beside(checkpoint: Path) -> dict[str, Any]:
    """OmniSafe's or SafePO's `config.json`, or {} if there is none."""
    paths = [folder / "config.json" for folder in checkpoint.absolute().parents[:2]]
    return next((read_document(path) for path in paths if path.is_file()), {})


def _omnisafe(path: Path, weights: Weights, is_raw: bool) -> Network:
    config = config_beside(path)
    try:
        kind, activation = config["model_cfgs"]["actor_type"], config["model_cfgs"]["actor"]["activation"]
    except (KeyError, TypeError):
        raise InputError(
            f"{path} needs OmniSafe's config.json, which names its actor and activation. "
            f"Put that beside it, or in the folder above. {WAY_OUT}"
        ) from None
    if re.search("Saute|Simmer", algorithm := str(config.get("algo"))):
        raise weights.unknown(f"{algorithm:.40} adds a safety budget to each observation")
    if kind == "gaussian_learning":
        actor = weights.perceptron(activation, "pi/mean")
        network = Network(actor, "rescale", spread=fixed_spread(weights.take("pi/log_std")))
    elif kind == "gaussian_sac":
        *hidden, (weight, bias) = weights.perceptron(activation, "pi/net").layers
        halves = zip(np.split(weight, 2), np.split(bias, 2), strict=True)
        mean, log_std = (Perceptron([*hidden, half], activation) for half in halves)
        network = Network(mean, "rescale", spread=learnt_spread(log_std), squash=np.tanh)
    elif kind == "mlp":
        network = Network(weights.perceptron(activation, "pi/net"), "rescale", squash=np.tanh)
    else:
        raise weights.unknown(f"its actor is {kind!r:.40}")
    normaliser = None
    if "obs_normalizer/_mean" in weights:
        if not is_raw and weights.take("obs_normalizer/_count") > 1:
            parts = (weights.take(f"obs_normalizer/_{name}").astype(np.float32) for name in ("mean", "std", "clip"))
            normaliser = Normaliser(*parts)
    elif config.get("algo_cfgs", {}).get("obs_normalize") and not is_raw:
        raise missing_normaliser(path, "has obs_normalize in its config.json, but holds no obs_normalizer")
    weights.check_all_used("obs_normalizer/", "pi/_log2")
    return dataclasses.replace(network, normaliser=normaliser, trained_on=str(config.get("env_id", "")))


def _safepo(path: Path, weights: Weights, normaliser_path: Path | None, is_raw: bool) -> Network:
    actor, spread = weights.perceptron("tanh", "mean"), fixed_spread(weights.take("log_std"))
    weights.check_all_used()
    network = Network(actor, "both", spread=spread, trained_on=str(config_beside(path).get("task", "")))
    if is_raw:
        return network
    name = f"state{path.stem.removeprefix('model')}.pkl"
    beside = (folder / name for folder in path.absolute().parents[:2])
    if (found := normaliser_path or next(filter(Path.is_file, beside), None)) is None:
        raise missing_normaliser(path, f"needs SafePO's {name}, which is neither beside it nor in the folder above")
    with explaining_damage(found):
        statistics = read_pickle(found, read_whole(found))["Normalizer"].state
        normaliser = Normaliser(array_of(statistics["mean"]), np.sqrt(array_of(statistics["var"]) + 1e-8))
    return dataclasses.replace(network, normaliser=normaliser)


def _cleanrl(path: Path, weights: Weights, is_raw: bool) -> Network:
    actor, critic = weights.perceptron("tanh", "actor_mean"), weights.perceptron("tanh", "critic")
    spread = fixed_spread(weights.take("actor_logstd"))
    weights.check_all_used()
    warning = (
        f"CleanRL trains on normalised observations, but does not save its normaliser. {path.name} is given raw ones, "
        "and may play far worse than in training. To normalise them yourself, use module:Class,python=PATH."
    )
    return Network(actor, "clip", spread=spread, value=lambda x, _: critic(x), warning="" if is_raw else warning)


def missing_normaliser(path: Path, reason: str) -> InputError:
    return InputError(
        f"The observation normaliser is missing: {path} {reason}. Add ,normalizer=FILE if it is elsewhere, or "
        f",normalizer=none to play on raw observations. {WAY_OUT}"
    )
