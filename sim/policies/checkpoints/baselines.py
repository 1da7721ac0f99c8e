"""Stable-Baselines3's zips: PPO, A2C, SAC and TD3 with `MlpPolicy`, and the `VecNormalize` file beside them."""

import base64
import dataclasses
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from .network import Network, Normaliser, Weights, fixed_spread, learnt_spread
from .pickles import WAY_OUT, Made, array_of, explaining_damage, read_pickle
from .state_dicts import missing_normaliser
from .tensors import open_zip, read_member, read_tensors, read_whole

_STEP_NAME = re.compile(r"(.*)_([0-9]+_steps)")  # As `CheckpointCallback` names its files.


def read_zip(path: Path, normaliser_path: Path | None, *, is_raw: bool) -> Network:
    """`normaliser_path` is the user's choice of file. With `is_raw`, the user wants no normaliser."""
    archive = open_zip(path, read_whole(path))
    if not {"data", "policy.pth"} <= set(archive.namelist()):
        raise InputError(f"{path} is no zip of Stable-Baselines3: it lacks data or policy.pth. {WAY_OUT}")
    data = json.loads(read_member(archive, "data"))

    def field(key: str) -> Any:
        """Only the fields that are asked for are read. Others, such as schedules, hold code."""
        value = data.get(key)
        is_pickled = isinstance(value, dict) and ":serialized:" in value
        return read_pickle(f"{path}, {key},", base64.b64decode(value[":serialized:"])) if is_pickled else value

    kind, options = field("policy_class").last, field("policy_kwargs") or {}
    weights = Weights(path, read_tensors(path, read_member(archive, "policy.pth")))
    is_on_policy = kind == "ActorCriticPolicy"
    activation = options["activation_fn"].last.lower() if "activation_fn" in options else None
    if is_on_policy:
        network = _actor_critic(weights, activation or "tanh", options)
    else:
        network = _off_policy(weights, activation or "relu", options, is_sac=kind == "SACPolicy")
    if (observations := field("observation_space")).kind != "Box":
        raise weights.unknown(f"its observations are {observations.kind}")
    network = _with_actions(network, field("action_space"))
    if is_raw:
        return network
    was_normalised = _was_normalised(field, observations, is_on_policy=is_on_policy)
    if (found := normaliser_path or _find_normaliser(path, was_normalised)) is not None:
        return _with_normaliser(network, path, found, data.get("num_timesteps", 0), data.get("n_envs", 1))
    if was_normalised:
        raise missing_normaliser(path, "was trained under VecNormalize, but no vecnormalize.pkl lies beside it")
    return network


def _actor_critic(weights: Weights, activation: str, options: dict[str, Any]) -> Network:
    actor = weights.perceptron(activation, "mlp_extractor.policy_net", "action_net")
    critic = weights.perceptron(activation, "mlp_extractor.value_net", "value_net")
    log_std = weights.take("log_std") if "log_std" in weights else None
    weights.check_all_used()
    spread = fixed_spread(log_std) if log_std is not None and log_std.ndim == 1 else None  # gSDE's is a matrix.
    network = Network(actor, "clip", spread=spread, value=lambda x, _: critic(x))
    return dataclasses.replace(network, scaling="rescale", squash=np.tanh) if options.get("squash_output") else network


def _off_policy(weights: Weights, activation: str, options: dict[str, Any], *, is_sac: bool) -> Network:
    critics = [weights.perceptron(activation, "critic.qf0")]
    while f"critic.qf{len(critics)}.0.weight" in weights:
        critics.append(weights.perceptron(activation, f"critic.qf{len(critics)}"))
    spread, limit = None, np.inf
    if not is_sac:
        actor = weights.perceptron(activation, "actor.mu")
    elif "actor.mu.0.weight" in weights:  # With gSDE, the mean is clipped before it is squashed.
        actor, limit = weights.perceptron(activation, "actor.latent_pi", "actor.mu.0"), options.get("clip_mean", 2.0)
    else:
        actor = weights.perceptron(activation, "actor.latent_pi", "actor.mu")
        if "actor.log_std.weight" in weights:
            spread = learnt_spread(weights.perceptron(activation, "actor.latent_pi", "actor.log_std"))
    weights.check_all_used("actor_target.", "critic_target.", "actor.log_std")

    def value(x: Array, action: Array) -> Array:
        return np.min([critic(np.concatenate([x, action])) for critic in critics], axis=0)

    return Network(actor, "rescale", spread=spread, value=value, squash=lambda x: np.tanh(np.clip(x, -limit, limit)))


def _with_actions(network: Network, space: Made) -> Network:
    if space.kind == "Box":
        return dataclasses.replace(network, bounds=(array_of(space.state["low"]), array_of(space.state["high"])))
    counts = array_of(space.state["n" if space.kind == "Discrete" else "nvec"])
    return dataclasses.replace(network, choices=tuple(map(int, counts.ravel())))


def _was_normalised(field: Callable[[str], Any], space: Made, *, is_on_policy: bool) -> bool | None:
    """What the last observation of the training shows, or None if it shows nothing."""
    if (last := field("_last_obs")) is None:
        return None
    if is_on_policy:  # They keep the original only under `VecNormalize`. The others always do.
        return field("_last_original_obs") is not None
    last, low, high = array_of(last), array_of(space.state["low"]), array_of(space.state["high"])
    return bool(((last < low - 1e-3) | (last > high + 1e-3)).any()) or None


def _find_normaliser(path: Path, was_normalised: bool | None) -> Path | None:
    """The one saved with this very checkpoint, or else the only one in the nearest folder that has any."""
    folder = path.absolute().parent
    if (named := _STEP_NAME.fullmatch(path.stem)) and (
        own := folder / f"{named[1]}_vecnormalize_{named[2]}.pkl"
    ).exists():
        return own
    if was_normalised is False:
        return None
    places = [folder.glob("*.pkl")]
    if was_normalised:  # RL Zoo keeps it in a folder beside the zip, and checkpoints often have a folder of their own.
        places += [folder.glob("*/vecnormalize.pkl"), folder.parent.glob("*.pkl")]
    for place in places:
        found = sorted(each for each in place if "norm" in each.name.lower() and not _STEP_NAME.fullmatch(each.stem))
        found = [each for each in found if path.stem in each.stem] or found
        if len(found) > 1:
            names = ", ".join(each.name for each in found[:4])
            raise InputError(f"{path} could go with several normalisers ({names}). Add ,normalizer=FILE to choose one.")
        if found:
            return found[0]
    return None


def _with_normaliser(network: Network, checkpoint: Path, path: Path, step: int, environments: int) -> Network:
    with explaining_damage(path):
        state = read_pickle(path, read_whole(path)).state
        if not state["norm_obs"]:
            return network
        statistics = state["obs_rms"].state
        std = np.sqrt(array_of(statistics["var"]) + array_of(state["epsilon"]))
        normaliser = Normaliser(array_of(statistics["mean"]).ravel(), std.ravel(), array_of(state["clip_obs"]))
        seen = round(float(array_of(statistics["count"]))) - environments  # The first reset counts too.
    warning = (
        f"{checkpoint.name} is from step {step:,}, but its normaliser, {path.name}, is from about step {seen:,}. "
        "It may play differently than it did then."
    )
    is_from_then = abs(seen - step) <= 0.01 * step + environments
    return dataclasses.replace(network, normaliser=normaliser, warning="" if is_from_then else warning)
