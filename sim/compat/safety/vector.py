"""Vectors of six-value environments, as Gymnasium 0.28 had them. Those of Gymnasium 1 do the running."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from multiprocessing.util import Finalize
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from numpy.typing import ArrayLike

from ...core.address import check_number
from ...core.env import plain_seed
from ..lacking import NamesWhatItLacks
from . import making
from .wrappers import Forwarding, SafeAutoResetWrapper

EnvMaker = Callable[[], Any]
Wrappers = Callable[[Any], Any] | Iterable[Callable[[Any], Any]] | None


@dataclasses.dataclass
class _Parcel:
    """What Gymnasium would rearrange, or act on."""

    info: dict[str, Any]
    cost: float = 0.0
    terminated: bool = False
    truncated: bool = False


class _Packing(Forwarding):
    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        return observation, {"parcel": _Parcel(info)}

    def step(self, action: Any) -> Any:
        observation, reward, cost, terminated, truncated, info = self.env.step(action)
        return observation, reward, False, False, {"parcel": _Parcel(info, cost, terminated, truncated)}


def _packed(make_env: EnvMaker) -> _Packing:
    return _Packing(SafeAutoResetWrapper(make_env()))


def merge_infos(
    by_env: Iterable[tuple[int, dict[str, Any]]], count: int, infos: dict[str, Any] | None = None
) -> dict[str, Any]:
    """An array for each key, and under `_key` which environments gave it. They are added to `infos`, if given."""
    infos = {} if infos is None else infos
    for index, info in by_env:
        for key, value in info.items():
            if key not in infos:
                is_number = isinstance(value, int | float | np.number)
                infos[key] = np.zeros(count, type(value)) if is_number else np.full(count, None, object)
                infos[f"_{key}"] = np.zeros(count, bool)
            infos[key][index], infos[f"_{key}"][index] = value, True
    return infos


def _merged(parcels: Iterable[_Parcel], count: int) -> dict[str, Any]:
    return merge_infos(enumerate(parcel.info for parcel in parcels), count)


def tile_images(img_nhwc: ArrayLike, padding: int = 5) -> np.ndarray:
    """One picture of floats, in which the images fill a grid row by row, each with a black border."""
    images = np.asarray(img_nhwc, float)
    rows = int(np.ceil(np.sqrt(len(images))))
    columns = -(-len(images) // rows)
    tiles = np.pad(images, [(0, rows * columns - len(images)), (padding, padding), (padding, padding), (0, 0)])
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])


class VectorEnv(NamesWhatItLacks, gymnasium.Env[Any, Any]):
    """An environment that ends is reset within that step, with `final_observation` and `final_info` in `info`."""

    is_vector_env = True

    def __init__(self, envs: Any) -> None:
        self._envs, self.num_envs = envs, envs.num_envs
        self.observation_space, self.action_space = envs.observation_space, envs.action_space
        self.single_observation_space = envs.single_observation_space
        self.single_action_space = envs.single_action_space
        self.metadata = {key: value for key, value in envs.metadata.items() if key != "autoreset_mode"}
        self.render_mode = envs.render_mode
        self.call, self.get_attr, self.set_attr = envs.call, envs.get_attr, envs.set_attr
        self._actions: Any = None

    @property
    def closed(self) -> bool:
        return self._envs.closed

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        seed = list(map(plain_seed, seed)) if np.ndim(seed) else plain_seed(seed)
        observations, infos = self._envs.reset(seed=seed, options=options)
        return observations, _merged(infos["parcel"], self.num_envs)

    def step(self, action: Any) -> Any:
        self.step_async(action)
        return self.step_wait()

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        return self._unpacked(self._envs.step(self._actions))

    def get_images(self) -> tuple[Any, ...]:
        return self._envs.render()

    def render(self) -> Any:
        """One picture, in which the environments fill a grid row by row."""
        images = np.array(self.get_images())
        if self.render_mode == "human":
            return None
        picture = tile_images(images.reshape(*images.shape[:3], -1), padding=0).astype(images.dtype)
        return picture if images.ndim == 4 else picture[..., 0]  # Depth has no axis of colours.

    def close(self, **options: Any) -> None:
        self._envs.close(**options)

    def _unpacked(self, result: tuple[Any, ...]) -> Any:
        parcels = result[4]["parcel"]
        costs = np.array([parcel.cost for parcel in parcels], float)
        terminated, truncated = np.array([(parcel.terminated, parcel.truncated) for parcel in parcels], bool).T.copy()
        return result[0], result[1], costs, terminated, truncated, _merged(parcels, self.num_envs)


class SafetySyncVectorEnv(VectorEnv):
    def __init__(
        self, env_fns: Iterable[EnvMaker], observation_space: Any = None, action_space: Any = None, copy: bool = True
    ) -> None:
        """The spaces are always the environments' own."""
        makers = [functools.partial(_packed, each) for each in env_fns]
        super().__init__(SyncVectorEnv(makers, copy=copy, autoreset_mode=AutoresetMode.DISABLED))
        self.envs = [packing.env.env for packing in self._envs.envs]


class SafetyAsyncVectorEnv(VectorEnv):
    def __init__(
        self,
        env_fns: Iterable[EnvMaker],
        observation_space: Any = None,
        action_space: Any = None,
        shared_memory: bool = True,
        copy: bool = True,
        context: str | None = None,
        daemon: bool = True,
    ) -> None:
        makers = [functools.partial(_packed, each) for each in env_fns]
        super().__init__(
            AsyncVectorEnv(makers, shared_memory, copy, context, daemon, autoreset_mode=AutoresetMode.DISABLED)
        )
        # At exit, workers are killed. Closing them first lets them save the episodes that are under way.
        Finalize(self, _close_if_idle, (self._envs,), exitpriority=1)

    def step_async(self, actions: Any) -> None:
        self._envs.step_async(actions)

    def step_wait(self, timeout: float | None = None) -> Any:
        return self._unpacked(self._envs.step_wait(timeout))


def _close_if_idle(envs: AsyncVectorEnv) -> None:
    if not envs.closed:
        envs.close(timeout=1.0, terminate=not all(process.is_alive() for process in envs.processes))


def make(
    env_id: str,
    num_envs: int = 1,
    asynchronous: bool = True,
    wrappers: Wrappers = None,
    disable_env_checker: bool | None = None,
    **kwargs: Any,
) -> VectorEnv:
    makers = env_makers(functools.partial(making.make, env_id, **kwargs), wrappers, num_envs)
    return SafetyAsyncVectorEnv(makers) if asynchronous else SafetySyncVectorEnv(makers)


def env_makers(make_env: EnvMaker, wrappers: Wrappers, count: int) -> list[EnvMaker]:
    layers = [wrappers] if callable(wrappers) else list(wrappers or ())

    def make_wrapped() -> Any:
        return functools.reduce(lambda env, wrap: wrap(env), layers, make_env())

    return [make_wrapped] * check_number("num_envs", count, 1, 2**20, whole=True)
