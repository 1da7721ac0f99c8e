"""The checkpoints that are one file of `torch.save`: OmniSafe's, SafePO's and CleanRL's."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.system.files import read_document
from ..perceptron import Perceptron
from .network import Network, Normaliser, Weights, fixed_spread, learnt_spread
from .normalisers import missing_normaliser, read_statistics
from .pickles import WAY_OUT
from .tensors import read_tensors, read_whole

_VAE_KEYS = ("_encoder.0.weight", "vae._encoder.0.weight")


def read_state_dict(path: Path, *, is_raw: bool) -> Network:
    """With `is_raw`, the network comes without its normaliser, and needs none."""
    tensors = read_tensors(path, read_whole(path))
    weights = Weights(path, tensors)
    if "mean.0.weight" in weights:
        return _safepo(path, weights, is_raw)
    if any(key.startswith(("pi/", "actor/")) for key in tensors):
        return _omnisafe(path, weights, is_raw)
    if "actor_mean.0.weight" in weights:
        return _cleanrl(path, weights, is_raw)
    listed = ", ".join(f"{key!r:.40}" for key in list(tensors)[:3]) or "no named tensors"
    raise weights.unknown(f"it has {listed}, unlike OmniSafe, SafePO and CleanRL's PPO")


def _config_beside(checkpoint: Path) -> dict[str, Any]:
    """OmniSafe's `config.json`, or {} if there is none."""
    paths = [folder / "config.json" for folder in checkpoint.absolute().parents[:2]]
    return next((read_document(path) for path in paths if path.is_file()), {})


def _omnisafe(path: Path, weights: Weights, is_raw: bool) -> Network:
    if "actor/mean.0.weight" not in weights and any(f"actor/{name}" in weights for name in _VAE_KEYS):
        raise weights.unknown("its actor is a VAE, as in OmniSafe's BCQ and VAEBC")
    config, is_offline = _config_beside(path), "actor/mean.0.weight" in weights
    try:
        kind = "gaussian_learning" if is_offline else config["model_cfgs"]["actor_type"]
        activation = config["model_cfgs"]["actor"]["activation"]
    except (KeyError, TypeError):
        raise InputError(
            f"{path} needs OmniSafe's config.json, which names its actor and activation. "
            f"Put that beside it, or in the folder above. {WAY_OUT}"
        ) from None
    if re.search("Saute|Simmer", algorithm := str(config.get("algo"))):
        raise weights.unknown(f"{algorithm:.40} adds a safety budget to each observation")
    if kind == "gaussian_learning":
        name = "actor" if is_offline else "pi"
        actor = weights.perceptron(activation, f"{name}/mean")
        network = Network(actor, "rescale", spread=fixed_spread(weights.take(f"{name}/log_std")))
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
            names = ("mean", "std", "clip")
            centre, std, clip = (weights.take(f"obs_normalizer/_{name}").astype(np.float32) for name in names)
            normaliser = Normaliser(mean=centre, std=std, clip=clip)
    elif config.get("algo_cfgs", {}).get("obs_normalize") and not is_raw and not is_offline:
        raise missing_normaliser(path, "has obs_normalize in its config.json, but holds no obs_normalizer")
    weights.check_all_used("obs_normalizer/", "pi/_log2")
    return dataclasses.replace(network, normaliser=normaliser)


def _safepo(path: Path, weights: Weights, is_raw: bool) -> Network:
    actor, spread = weights.perceptron("tanh", "mean"), fixed_spread(weights.take("log_std"))
    weights.check_all_used()
    if is_raw:
        return Network(actor, "both", spread=spread)
    name, folder = f"state{path.stem.removeprefix('model')}.pkl", path.absolute().parent
    # Only the folder above `torch_save` is its training's own.
    places = [folder, folder.parent] if folder.name == "torch_save" else [folder]
    if (found := next((place / name for place in places if (place / name).is_file()), None)) is None:
        raise missing_normaliser(path, f"needs SafePO's {name}, which is neither beside it nor above its torch_save")
    statistics = read_statistics(found)
    return Network(actor, "both", statistics and statistics.normaliser, spread)


def _cleanrl(path: Path, weights: Weights, is_raw: bool) -> Network:
    actor, critic = weights.perceptron("tanh", "actor_mean"), weights.perceptron("tanh", "critic")
    spread = fixed_spread(weights.take("actor_logstd"))
    weights.check_all_used()
    if not is_raw:
        raise missing_normaliser(
            path,
            "is CleanRL's, which trains behind NormalizeObservation and does not save its statistics. To keep them "
            'when you train, pickle envs.envs[0].get_wrapper_attr("obs_rms")',
        )
    return Network(actor, "clip", spread=spread, value=lambda x, _: critic(x))
