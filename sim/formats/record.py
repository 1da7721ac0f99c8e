"""Recording a Gymnasium environment's episodes while an agent trains."""

import collections
import functools
import os
import warnings
from collections.abc import Callable
from typing import Any, Literal, SupportsFloat

import gymnasium

from ..core import registry
from ..core.abilities import Explains
from ..core.address import check_number
from ..core.env import SceneEnv
from ..core.errors import InputError
from ..core.run import Run
from .writer import RecordingWriter

_MAX_UNWRITTEN = 32


class Record(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Appends episodes to a `.playhead` file, each as it ends. Any number of environments can share one path.

    An episode that is cut off by `reset` or `close` is kept as unfinished. If the file cannot be written, training goes
    on with a warning, and the latest episodes are written once it can be.

    Args:
        every: Keep only every n-th episode of this environment, starting with the first.
        when: Keep only "failures", or the runs for which this function is true. A run has `outcome`, `total_reward`,
            `total_cost`, `actions`, `rewards` and `costs`.
        agent: The name to list the runs under.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        path: str | os.PathLike[str],
        *,
        every: int = 1,
        when: Literal["failures"] | Callable[[Run], bool] | None = None,
        agent: str = "agent",
    ) -> None:
        if isinstance(env, gymnasium.vector.VectorEnv) or hasattr(env, "num_envs"):
            raise InputError(
                "Record wraps one environment, not a vector of them. Wrap each: "
                'gym.make_vec(id, n, "sync", wrappers=[lambda env: Record(env, path)]).'
            )
        scene_env = getattr(env, "unwrapped", env)
        if not isinstance(scene_env, SceneEnv):
            raise InputError(
                f"Record wraps Playhead's environments, not {type(scene_env).__name__}. "
                "For the original packages, use `playhead export-recorder`."
            )
        if not (when is None or when == "failures" or callable(when)):
            raise InputError(f'when is {when!r:.40}. It must be "failures" or a function of a run.')
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, _disable_deepcopy=True, path=os.fspath(path), every=every, when=when, agent=agent
        )
        gymnasium.Wrapper.__init__(self, env)
        self._scene_env = scene_env
        self._every = check_number("every", every, 1, 2**53, whole=True)
        self._is_wanted = _is_failure if when == "failures" else when
        self._agent = str(agent)
        self._writer = RecordingWriter(path)
        self._unwritten: collections.deque[Run] = collections.deque(maxlen=_MAX_UNWRITTEN)
        self._episode = 0
        self._has_stepped = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._end_episode(truncated=False)
        self._scene_env.keeps_runs = self._episode % self._every == 0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._has_stepped = True
        if result[2] or result[3]:
            self._end_episode(truncated=bool(result[3]))
        return result

    def close(self) -> None:
        try:
            self._end_episode(truncated=False)
            self._write()
        finally:
            super().close()

    def _end_episode(self, truncated: bool) -> None:
        if not self._has_stepped:
            return
        run = self._scene_env.run if self._scene_env.keeps_runs else None
        self._scene_env.keeps_runs, self._scene_env.run = False, None
        episode, self._episode, self._has_stepped = self._episode, self._episode + 1, False
        if run is None or not len(run.steps):
            return
        if truncated and not run.is_finished:  # A wrapper such as TimeLimit ended it.
            run.outcome = "truncated"
        run.agent, run.info["episode"] = self._agent, episode
        if self._is_wanted is None or self._is_wanted(run):
            self._unwritten.append(run)
            self._write()

    def _write(self) -> None:
        if not self._unwritten:
            return
        try:
            self._writer.append(*self._unwritten)
        except InputError as error:
            warnings.warn(f"Episodes are not being recorded. {error}", stacklevel=4)
        else:
            self._unwritten.clear()


_build = functools.lru_cache(maxsize=4)(registry.build)


def _is_failure(run: Run) -> bool:
    """Unsolved or invalid, or with a cost, or with a kind of failure that its scene can name."""
    if run.outcome in ("unsolved", "invalid") or run.total_cost > 0:
        return True
    if run.outcome in ("solved", "unfinished"):
        return False
    scene = _build(run.spec)
    run.failure = scene.failure(run) if isinstance(scene, Explains) else ""
    return bool(run.failure)
