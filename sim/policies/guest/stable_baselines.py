"""Stable-Baselines3 itself loads a zip, and predicts. Loading runs code from the file.

The guest keeps no memory of an episode: each call brings the recurrent state, and takes the next one back.
"""

from __future__ import annotations

import base64
import importlib
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .importing import RefusedError, refusal

# By the package that holds a policy's class, or one of its bases. The actor-critics share theirs.
_ALGORITHMS = {
    "sb3_contrib.common.recurrent": "sb3_contrib.RecurrentPPO",
    "sb3_contrib.common.maskable": "sb3_contrib.MaskablePPO",
    "sb3_contrib.ars": "sb3_contrib.ARS",
    "sb3_contrib.crossq": "sb3_contrib.CrossQ",
    "sb3_contrib.qrdqn": "sb3_contrib.QRDQN",
    "sb3_contrib.tqc": "sb3_contrib.TQC",
    "stable_baselines3.dqn": "stable_baselines3.DQN",
    "stable_baselines3.sac": "stable_baselines3.SAC",
    "stable_baselines3.td3": "stable_baselines3.TD3",
}
# What only training needs. Schedules may not unpickle in another Python, and buffers may fill the memory.
_NOT_FOR_PLAYING = {
    "learning_rate": 0.0,
    "lr_schedule": None,
    "clip_range": 0.2,
    "clip_range_vf": None,
    "exploration_schedule": None,
    "buffer_size": 1,
    "n_envs": 1,
    "replay_buffer_class": None,
    "replay_buffer_kwargs": {},
    "action_noise": None,
    "env": None,
}


def load() -> Predictor:
    """Imports the library, and makes the object that a guest serves."""
    try:
        importlib.import_module("stable_baselines3")
    except ImportError as error:
        raise RefusedError(
            f"{sys.executable} cannot import Stable-Baselines3 ({error}). Give python= the Python that trained the "
            f"model, or install it: {sys.executable} -m pip install stable-baselines3 sb3-contrib"
        ) from None
    return Predictor()


class Predictor:
    """Plays one model at a time. The host asks for these methods by name."""

    def __init__(self) -> None:
        self._torch: Any = importlib.import_module("torch")
        self._torch.set_num_threads(1)  # Repeatable, and quickest for one row.
        self._model: Any = None
        self._is_recurrent = self._has_critic = False

    def open(self, path: str) -> dict[str, Any]:
        """Loads a zip in place of the last one, and describes its model."""
        for folder in (Path.cwd(), Path(path).parent):  # A feature extractor's module may lie in either.
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        sys.dont_write_bytecode = True  # Cached bytecode could hide an edit from the next guest.
        importlib.invalidate_caches()
        try:
            model = _algorithm_of(path).load(path, device="cpu", custom_objects=_NOT_FOR_PLAYING)
        except ModuleNotFoundError as error:
            raise _missing_module(path, error.name or "") from None
        except RefusedError:
            raise
        except Exception as error:
            raise refusal(f"Loading {path} with Stable-Baselines3", error) from error
        self._model = model
        self._is_recurrent = hasattr(model.policy, "lstm_actor")
        self._has_critic = model.num_timesteps > 0  # Imitation trains none.
        return {
            "algorithm": type(model).__name__,
            "is_recurrent": self._is_recurrent,
            "observations": _described(model.observation_space),
            "actions": _described(model.action_space),
        }

    def predict(self, observation: Any, state: Any, seeds: tuple[int, int] | None) -> tuple[Any, Any, dict[str, Any]]:
        """Returns the library's action, the next state, and the critic's estimates.

        Args:
            state: The actor's and the critic's, as the last call gave them, or None at the start.
            seeds: The episode's and the step's, to sample with. None asks for the deterministic action.
        """
        own_state, critics_state = state or (None, None)
        if seeds is not None:
            self._seed(*seeds)
        action, next_state = self._model.predict(observation, own_state, deterministic=seeds is None)
        estimates: dict[str, Any] = {}
        if self._has_critic:
            with self._torch.no_grad():
                estimates, critics_state = self._estimates(observation, action, critics_state)
        estimates = {name: np.asarray(value.numpy().squeeze(), np.float32) for name, value in estimates.items()}
        return np.asarray(action), (next_state, critics_state) if self._is_recurrent else None, estimates

    def _seed(self, episode_seed: int, step_seed: int) -> None:
        model = self._model
        if getattr(model, "use_sde", False):  # gSDE draws its noise once for many steps.
            self._torch.manual_seed(episode_seed)
            getattr(model.policy, "actor", model.policy).reset_noise()
        self._torch.default_generator.manual_seed(step_seed)
        np.random.seed(step_seed)  # DQN explores with NumPy's global stream, and with its space's.
        model.action_space.seed(step_seed)

    def _estimates(self, observation: Any, action: Any, critics_state: Any) -> tuple[dict[str, Any], Any]:
        """Returns what the critic says, as tensors, and its next state if it has one."""
        torch, policy = self._torch, self._model.policy
        seen = policy.obs_to_tensor(observation)[0]
        if self._is_recurrent:
            blank = np.zeros(policy.lstm_hidden_state_shape, np.float32)
            both = [tuple(map(torch.tensor, each)) for each in critics_state or [(blank, blank)] * 2]
            states = importlib.import_module("sb3_contrib.common.recurrent.type_aliases").RNNStates(*both)
            _, value, _, states = policy(seen, states, torch.zeros(1), deterministic=True)
            return {"value": value}, [tuple(part.numpy() for part in each) for each in states]
        if hasattr(policy, "predict_values"):
            return {"value": policy.predict_values(seen)}, None
        if hasattr(policy, "q_net") or hasattr(policy, "quantile_net"):
            values = policy.q_net(seen) if hasattr(policy, "q_net") else policy.quantile_net(seen).mean(dim=1)
            return {"q_values": values, "value": values.max()}, None
        if type(self._model).__name__ in ("SAC", "TD3", "CrossQ"):
            scaled = torch.tensor(policy.scale_action(action), dtype=torch.float32).reshape(1, -1)
            return {"value": torch.cat(policy.critic(seen, scaled)).min()}, None
        return {}, None


def _algorithm_of(path: str) -> Any:
    """Finds the class whose `load` reads a zip, which the zip does not name."""
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
    # The library only warns if the keywords fail to unpickle, and would go on with another network.
    policy_class, _ = (_unpickled(data.get(key)) for key in ("policy_class", "policy_kwargs"))
    for base in policy_class.__mro__:
        name = _ALGORITHMS.get(base.__module__.rpartition(".")[0])
        if base.__name__ == "ActorCriticPolicy":
            name = "stable_baselines3.PPO" if "clip_range" in data else "stable_baselines3.A2C"
            if "cg_max_steps" in data:
                name = "sb3_contrib.TRPO"
        if name is not None:
            package, _, algorithm = name.partition(".")
            return getattr(importlib.import_module(package), algorithm)
    raise RefusedError(
        f"{path} holds a {policy_class.__name__}, which no algorithm of Stable-Baselines3 or sb3-contrib trains. "
        "Load it in a class of your own, and give --agent module:Class,python=PATH."
    )


def _unpickled(field: Any) -> Any:
    if isinstance(field, dict) and ":serialized:" in field:
        return importlib.import_module("cloudpickle").loads(base64.b64decode(field[":serialized:"]))
    return field


def _missing_module(path: str, name: str) -> RefusedError:
    remedy = "Start from the folder that holds it, or give python= the Python that trained the model."
    if name.partition(".")[0] == "sb3_contrib":
        remedy = f"Install it: {sys.executable} -m pip install sb3-contrib"
    return RefusedError(f"{path} needs the module {name}, which {sys.executable} does not find. {remedy}")


def _described(space: Any) -> dict[str, Any]:
    """A space as plain data."""
    kind = type(space).__name__
    if hasattr(space, "spaces"):
        return {"kind": "Dict", "parts": {key: _described(part) for key, part in space.spaces.items()}}
    if hasattr(space, "low"):
        return {"kind": "Box", "low": space.low, "high": space.high}
    return {"kind": kind, "counts": np.asarray(space.nvec if kind == "MultiDiscrete" else space.n)}
