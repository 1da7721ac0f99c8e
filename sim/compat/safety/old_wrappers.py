"""Gymnasium 0.28's wrappers, which took a vector of environments as they took a single one."""

import collections
import time
from typing import Any

import numpy as np

from .wrappers import Forwarding


class OneNumber(np.ndarray):
    """An array of one, which also converts to a plain number, as it did in the NumPy of those scripts."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)


class VectorStatistics(Forwarding):
    """`RecordEpisodeStatistics` for a vector: `info["episode"]` has arrays, and `info["_episode"]` says who ended."""

    def __init__(self, env: Any, deque_size: int = 100, *, buffer_length: int | None = None) -> None:
        super().__init__(env)
        self.episode_count = 0
        self.return_queue: collections.deque[Any] = collections.deque(maxlen=buffer_length or deque_size)
        self.length_queue: collections.deque[Any] = collections.deque(maxlen=buffer_length or deque_size)
        self._start_all()

    def reset(self, **options: Any) -> Any:
        self._start_all()
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        result, now_s = self.env.step(action), time.perf_counter()
        self.episode_returns += result[1]
        self.episode_lengths += 1
        if (ended := result[-3] | result[-2]).any():
            totals = {"r": self.episode_returns, "l": self.episode_lengths, "t": now_s - self.episode_start_times}
            result[-1].update(episode={key: np.where(ended, each, 0) for key, each in totals.items()}, _episode=ended)
            self.return_queue.extend(self.episode_returns[ended])
            self.length_queue.extend(self.episode_lengths[ended])
            self.episode_count += int(ended.sum())
            self.episode_returns[ended], self.episode_lengths[ended], self.episode_start_times[ended] = 0, 0, now_s
        return result

    def _start_all(self) -> None:
        self.episode_returns = np.zeros(self.num_envs, np.float32)
        self.episode_lengths = np.zeros(self.num_envs, np.int32)
        self.episode_start_times = np.full(self.num_envs, time.perf_counter())


class VectorEnvWrapper(Forwarding):
    """A class derived from it overrides either `step` and `reset`, or their halves."""

    def reset(self, **options: Any) -> Any:
        self.reset_async(**options)
        return self.reset_wait(**options)

    def reset_async(self, **options: Any) -> None:
        """All of the work is left to `reset_wait`."""

    def reset_wait(self, **options: Any) -> Any:
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        self.step_async(action)
        return self.step_wait()

    def step_async(self, actions: Any) -> None:
        self.env.step_async(actions)

    def step_wait(self) -> Any:
        return self.env.step_wait()
