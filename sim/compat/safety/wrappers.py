"""Wrappers whose `step` has six values: observation, reward, cost, terminated, truncated and info."""

import dataclasses
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers.utils import RunningMeanStd

from ...core.address import check_number
from ...core.errors import InputError
from ..lacking import lack


def is_vector(env: Any) -> bool:
    return isinstance(env, gymnasium.vector.VectorEnv) or getattr(env, "is_vector_env", False)


class Forwarding(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Passes attributes on, as wrappers did before Gymnasium 1.0. It also wraps a vector environment, as they could."""

    def __init__(self, env: Any) -> None:
        super().__init__(gymnasium.Env())
        self.env: Any = env

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "env":
            raise AttributeError(lack(f"`{type(self).__name__}.{name}`"))
        return getattr(self.env if hasattr(self.env, name) else self.env.unwrapped, name)

    def step(self, action: Any) -> Any:
        return self.env.step(action)


class SafetyGymnasium2Gymnasium(Forwarding):
    """Five values, with the cost in `info`."""

    def step(self, action: Any) -> Any:
        observation, reward, cost, terminated, truncated, info = self.env.step(action)
        info["cost"] = cost
        return observation, reward, terminated, truncated, info


class Gymnasium2SafetyGymnasium(Forwarding):
    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if "cost" not in info:
            raise InputError('The environment gives no info["cost"]. Add one, to give it a six-value step.')
        return observation, reward, info["cost"], terminated, truncated, info


def with_gymnasium_wrappers(env: Any, *wrappers: Callable[[Any], Any]) -> Gymnasium2SafetyGymnasium:
    """Applies wrappers that know only five values to an environment of six."""
    env = SafetyGymnasium2Gymnasium(env)
    for wrap in wrappers:
        env = wrap(env)
    return Gymnasium2SafetyGymnasium(env)


class SafeTimeLimit(Forwarding):
    def __init__(self, env: Any, max_episode_steps: int) -> None:
        super().__init__(env)
        self._max_episode_steps = check_number("max_episode_steps", max_episode_steps, 1, 2**63, whole=True)
        self._elapsed_steps = 0

    @property
    def spec(self) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.env.spec and dataclasses.replace(self.env.spec, max_episode_steps=self._max_episode_steps)

    def reset(self, **options: Any) -> Any:
        self._elapsed_steps = 0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._elapsed_steps += 1
        if self._elapsed_steps < self._max_episode_steps:
            return result
        return *result[:4], True, result[5]


class SafeAutoResetWrapper(Forwarding):
    """The step that ends an episode gives the next one's first observation, and keeps its own in `info`."""

    def step(self, action: Any) -> Any:
        observation, reward, cost, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            final = {"final_observation": observation, "final_info": info}
            observation, info = self.env.reset()
            info = info | final
        return observation, reward, cost, terminated, truncated, info


class SafeRescaleAction(Forwarding):
    """Takes actions from `min_action` to `max_action`. As in the original, `action_space` does not show that."""

    def __init__(self, env: Any, min_action: Any, max_action: Any) -> None:
        super().__init__(env)
        zeros = np.zeros(env.action_space.shape, env.action_space.dtype)
        self.min_action, self.max_action = zeros + min_action, zeros + max_action
        if not (self.min_action < self.max_action).all():
            raise InputError(f"min_action is {min_action} and max_action is {max_action}. Give the smaller first.")

    def action(self, action: Any) -> np.ndarray:
        low, high = self.env.action_space.low, self.env.action_space.high
        return low + (high - low) * ((action - self.min_action) / (self.max_action - self.min_action))

    def step(self, action: Any) -> Any:
        return self.env.step(self.action(action))


class SafeUnsqueeze(Forwarding):
    """Gives one environment's results a leading axis. The action has none."""

    def __init__(self, env: Any) -> None:
        if getattr(env, "is_vector_env", False):
            raise InputError("SafeUnsqueeze wraps one environment. A vector's results have a leading axis already.")
        super().__init__(env)

    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        return np.expand_dims(observation, 0), _with_leading_axes(info)

    def step(self, action: Any) -> Any:
        *values, info = self.env.step(action)
        return *(np.expand_dims(value, 0) for value in values), _with_leading_axes(info)


def _with_leading_axes(info: dict[str, Any]) -> dict[str, Any]:
    return {key: value[None] if isinstance(value, np.ndarray) else value for key, value in info.items()}


class _Normalizing(Forwarding):
    def __init__(self, env: Any, epsilon: float) -> None:
        super().__init__(env)
        self.epsilon = epsilon
        self.num_envs, self.is_vector_env = getattr(env, "num_envs", 1), is_vector(env)

    def normalize(self, batch: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _normalized(self, value: Any) -> Any:
        return self.normalize(value) if self.is_vector_env else self.normalize(np.array([value]))[0]


class NormalizeObservation(_Normalizing):
    """By the running mean and variance. Gymnasium 0.28 had it, and scripts derive six-value wrappers from it."""

    def __init__(self, env: Any, epsilon: float = 1e-8) -> None:
        super().__init__(env, epsilon)
        space = env.single_observation_space if self.is_vector_env else env.observation_space
        self.obs_rms = RunningMeanStd(shape=space.shape)

    def normalize(self, batch: np.ndarray) -> np.ndarray:
        self.obs_rms.update(batch)
        return (batch - self.obs_rms.mean) / np.sqrt(self.obs_rms.var + self.epsilon)

    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        return self._normalized(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest, info = self.env.step(action)
        return self._normalized(observation), *rest, info


class SafeNormalizeObservation(NormalizeObservation):
    def step(self, action: Any) -> Any:
        observation, *rest, info = super().step(action)
        if "final_observation" in info:
            finals = info["original_final_observation"] = info["final_observation"]
            if self.is_vector_env:
                for index in np.flatnonzero(info["_final_observation"]):
                    finals[index] = self.normalize(finals[index][None])[0]
            else:  # As the original does, this counts each of its values as a sample.
                finals[:] = self.normalize(finals)
        return observation, *rest, info


class _NormalizeReturn(_Normalizing):
    """Divides one of the step's values by the running deviation of its discounted sum."""

    _place: int

    def __init__(self, env: Any, gamma: float = 0.99, epsilon: float = 1e-8) -> None:
        super().__init__(env, epsilon)
        self.gamma, self.returns, self.return_rms = gamma, np.zeros(self.num_envs), RunningMeanStd(shape=())

    def normalize(self, batch: np.ndarray) -> np.ndarray:
        self.return_rms.update(self.returns)
        return batch / np.sqrt(self.return_rms.var + self.epsilon)

    def step(self, action: Any) -> Any:
        result = list(self.env.step(action))
        terminated = result[-3]
        self.returns = self.returns * self.gamma * (1 - np.asarray(terminated)) + result[self._place]
        result[self._place] = self._normalized(result[self._place])
        return tuple(result)


class SafeNormalizeReward(_NormalizeReturn):
    _place = 1


class NormalizeReward(_NormalizeReturn):
    """As Gymnasium 0.28 had it."""

    _place = 1


class SafeNormalizeCost(_NormalizeReturn):
    _place = 2
