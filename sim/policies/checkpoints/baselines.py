"""Stable-Baselines3's zips: PPO, A2C, DQN, SAC and TD3 with `MlpPolicy`."""

import base64
import dataclasses
import json
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core import limits
from ...core.columns import Array
from ...core.errors import InputError
from ...core.system.files import missing_error
from .network import Network, Weights, fixed_spread, learnt_spread
from .pickles import WAY_OUT, Made, array_of, read_pickle
from .tensors import open_zip, read_member, read_tensors, read_whole

_FLAT_SPACES = ("Box", "Discrete", "MultiDiscrete", "MultiBinary")


@dataclasses.dataclass(frozen=True, eq=False)
class SavedModel:
    """A zip's `data`, and its `policy.pth` as bytes."""

    path: Path
    data: dict[str, Any]
    weights: bytes = b""

    @classmethod
    def read(cls, path: Path) -> Self:
        archive = open_zip(path, read_whole(path))
        if not {"data", "policy.pth"} <= set(archive.namelist()):
            raise InputError(f"{path} is no zip of Stable-Baselines3: it lacks data or policy.pth. {WAY_OUT}")
        return cls(path, json.loads(read_member(archive, "data")), read_member(archive, "policy.pth"))

    @classmethod
    def glimpse(cls, path: Path) -> Self:
        """Without the weights."""
        if not path.is_file():  # Opening a pipe would wait for its writer.
            raise missing_error(path)
        with zipfile.ZipFile(path) as archive, archive.open("data") as data:
            return cls(path, json.loads(data.read(limits.MAX_META_BYTES)))

    def neighbour(self, path: Path) -> "SavedModel":
        """Another zip, without its weights, whose observations are read as this one's are."""
        return SavedModel.glimpse(path)

    def field(self, key: str) -> Any:
        """Only the fields that are asked for are read. Others, such as schedules, hold code."""
        value: Any = self.data.get(key)
        is_pickled = isinstance(value, dict) and ":serialized:" in value
        return read_pickle(f"{self.path}, {key},", base64.b64decode(value[":serialized:"])) if is_pickled else value

    def array(self, key: str) -> Array | None:
        return None if (value := self.field(key)) is None else array_of(value).astype(np.float64)

    @property
    def is_on_policy(self) -> bool:
        return "gae_lambda" in self.data

    @property
    def step(self) -> int:
        return int(self.data.get("num_timesteps", 0))

    @property
    def observation_bounds(self) -> tuple[Array, Array]:
        state = self.field("observation_space").state
        return array_of(state["low"]).astype(np.float64), array_of(state["high"]).astype(np.float64)

    def critic_facts(self) -> dict[str, Any]:
        """What the zip alone says of its critic, as fields of `TrainingFacts`."""
        facts: dict[str, Any] = {"has_entropy_bonus": "target_entropy" in self.data}
        if isinstance(discount := self.data.get("gamma"), int | float) and 0 <= discount <= 1:
            facts["discount"] = float(discount)
        if self.is_on_policy and self.data.get("_last_obs") and self.data.get("_last_original_obs") is None:
            facts["reward_scale"] = 1.0  # It was trained under no `VecNormalize`.
        return facts

    def continues(self, other: "SavedModel") -> bool:
        """Whether both are of one training: of one call of `learn`, or of calls that counted their steps on."""
        own, theirs = self.data, other.data
        if own.get("start_time") == theirs.get("start_time"):
            return True
        is_later = own.get("start_time", 0) > theirs.get("start_time", 0) and own.get("seed") == theirs.get("seed")
        return is_later and own.get("_num_timesteps_at_start", 0) >= other.step > 0


def network_of(model: SavedModel) -> Network:
    kind, options = model.field("policy_class").last, model.field("policy_kwargs") or {}
    weights = Weights(model.path, read_tensors(model.path, model.weights))
    activation = options["activation_fn"].last.lower() if "activation_fn" in options else None
    if kind == "ActorCriticPolicy":
        network = _actor_critic(weights, activation or "tanh", options)
    elif kind == "DQNPolicy":
        network = Network(weights.perceptron(activation or "relu", "q_net.q_net"), "clip", gives_values=True)
        weights.check_all_used("q_net_target.")
    else:
        network = _off_policy(weights, activation or "relu", options, is_sac=kind == "SACPolicy")
    if (observations := model.field("observation_space")).kind not in _FLAT_SPACES:
        raise weights.unknown(f"its observations are {observations.kind}")
    return _with_actions(network, model.field("action_space"))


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
