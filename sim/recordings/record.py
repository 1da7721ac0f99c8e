"""Recording a Gymnasium environment's episodes while an agent trains."""

import dataclasses
import os
import uuid
import warnings
from collections.abc import Callable
from typing import Any, Literal, SupportsFloat

import gymnasium

from .. import registry
from ..core.address import check_number
from ..core.env import SceneEnv
from ..core.errors import InputError
from ..core.run import ACTORS, Run, Turn, stored_turns
from ..core.runner import TIME_LIMIT, note_failure
from .batching import EpisodeWriter
from .following import FollowedEnv
from .outer_limits import OuterLimits


class Record(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Appends episodes to a `.playhead` file, each as it ends. Any number of environments can share one path.

    In Playhead's own environments, an episode is what the simulator played between two of its resets, whatever wrappers
    lie in between. In any other, it is what passes through this wrapper. If a wrapper inside ends it, or a `TimeLimit`
    outside does, it is kept as truncated.

    An episode that is cut off by `reset` or `close` is kept as unfinished. If the file cannot be written, training goes
    on with a warning that names a file in the data folder, where episodes are kept until it can be.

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
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"Record wraps a gymnasium.Env, not a {type(env).__name__}. Derive its class from that.")
        if not (when is None or when == "failures" or callable(when)):
            raise InputError(f'when is {when!r:.40}. It must be "failures" or a function of a run.')
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, _disable_deepcopy=True, path=os.fspath(path), every=every, when=when, agent=agent
        )
        gymnasium.Wrapper.__init__(self, env)
        self._every = check_number("every", every, 1, 2**53, whole=True)
        self._is_wanted = is_failure if when == "failures" else when
        self._agent = str(agent)
        self._followed = None
        if not isinstance(env.unwrapped, SceneEnv):
            self._followed = FollowedEnv(env, self._save_followed, self._every)
            self._writer = EpisodeWriter(path)
            return
        self._scene_env = env.unwrapped
        self._writer = EpisodeWriter(path)
        self._ended: list[Run | None] = []  # None stands for an episode that is not kept.
        self._episode = 0
        self._taken_steps = 0  # How many of this episode's steps have gone to `_ended`.
        self._is_whole = False  # Whether those reach the end that the simulator itself gave.
        self._is_calling = False  # Whether a `reset` or `step` of this wrapper is under way.
        self._is_ours = False  # Whether this episode is played through this wrapper, which may share its environment.
        self._saw_reset = False
        self._time_limit = env.spec.max_episode_steps if env.spec else None
        self._step_calls = 0  # In this episode. A wrapper inside may take several steps for each.
        self._outer = OuterLimits()
        self._watch()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._followed is not None:
            return
        if (run := self._scene_env.run) is not None:
            run.uid = uuid.uuid4().hex  # Or the copy's episode would replace the original's in the file.
        self._watch()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Resets the environment, and records the episode that this cuts off, if any."""
        if self._followed is not None:
            return self._followed.reset(seed, options)
        self._watch()
        before = self._scene_env, self._scene_env.step_count
        self._is_calling, self._saw_reset = True, False
        try:
            result = self.env.reset(seed=seed, options=options)
        finally:
            self._is_calling = False
        self._watch()
        if not self._saw_reset and before[1] and before == (self._scene_env, self._scene_env.step_count):
            _warn("A wrapper plays another environment than its `unwrapped`. Put Record inside that wrapper.")
        self._save()
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Steps the environment, and records the episode if this ends it."""
        if self._followed is not None:
            return self._followed.step(action)
        self._is_calling = self._is_ours = True
        self._step_calls += 1
        if self._step_calls == 1:
            self._outer = OuterLimits.around(self.env)
        try:
            result = self.env.step(action)
        finally:
            self._is_calling = False
        self._outer.note_step(self._scene_env.step_count)
        is_out_of_time = result[3] or self._outer.is_reached
        if result[2] or is_out_of_time or self._ended:
            self._settle(is_over=result[2] or is_out_of_time, is_out_of_time=is_out_of_time)
        return result

    def close(self) -> None:
        """Records the episode that is under way, writes all that is waiting, and closes the environment."""
        try:
            if self._followed is None:
                self._unwatch()
                self._save()
            else:
                self._followed.end_episode()
            self._writer.flush()
        finally:
            super().close()

    def _save_followed(self, run: Run) -> None:
        """Hands an episode of an environment that is not Playhead's own to the writer, if `when` wants it."""
        run.agent = self._agent
        if self._is_wanted is None or self._is_wanted(run):
            self._writer.add(run)

    def _watch(self) -> None:
        """Has the innermost environment tell this wrapper of its resets, even after a curriculum has swapped it."""
        env = self.env.unwrapped
        if not isinstance(env, SceneEnv):
            _warn(f"A wrapper has changed to {type(env).__name__}, which is not one of Playhead's environments.")
            return
        if env is not self._scene_env:
            self._unwatch()
            self._scene_env, self._is_ours, self._time_limit = env, env.step_count > 0, None
        if self._before_reset not in env.watchers:
            env.watchers += (self._before_reset,)
            if env.step_count == 0 and env.run is None and self._is_due:
                env.start_run()

    def _unwatch(self) -> None:
        """Ends the episode of the watched environment, and stops hearing of its resets."""
        self._close_episode()
        self._scene_env.watchers = tuple(each for each in self._scene_env.watchers if each != self._before_reset)

    @property
    def _is_due(self) -> bool:
        """Whether `every` lets the present episode be kept."""
        return self._episode % self._every == 0

    def _before_reset(self) -> bool:
        """Ends the episode that a reset is about to replace, and returns whether to keep the next one."""
        self._close_episode()
        self._saw_reset = True
        if not self._is_calling:  # Otherwise `step` has yet to say whether a wrapper ended the episode.
            self._save()
        return self._is_due

    def _close_episode(self) -> None:
        """Takes the present episode if it was played through this wrapper, and clears the counts for the next."""
        if self._is_ours and self._scene_env.step_count > 0:
            self._take()
            self._episode += 1
        self._taken_steps, self._is_whole, self._is_ours = 0, False, self._is_calling
        self._step_calls, self._outer = 0, OuterLimits()

    def _take(self) -> None:
        """Adds the present episode to those that wait to be saved, if it has new steps.

        An episode that goes on after a wrapper has ended it is taken again, and replaces its shorter self.
        """
        env = self._scene_env
        if env.step_count <= self._taken_steps:
            return
        if self._is_whole:
            _warn("The environment was stepped after its episode had ended. Call reset() there.")
            return
        run = env.run if self._is_due else None
        if run is not None:  # Another Record may hold it too.
            run = dataclasses.replace(run, agent=self._agent, info={**run.info, "episode": self._episode})
            if ACTORS in run.info:  # It started from a case, whose past another agent played.
                run.info[ACTORS] = stored_turns(Turn(frame, agent or self._agent) for frame, agent in run.turns)
            if self._time_limit and self._step_calls == env.step_count < self._time_limit:
                # It ended early, but a branch of it may not.
                run.info[TIME_LIMIT] = self._time_limit + len(run.steps) - env.step_count
        elif self._is_due:
            _warn(f"Episode {self._episode} began before Record could see it. Call reset() on Record first.")
        self._taken_steps, self._is_whole = env.step_count, run is not None and run.is_finished
        if run is not None:
            self._outer.apply_to(run, past_steps=len(run.steps) - env.step_count)
        self._ended.append(run)

    def _settle(self, *, is_over: bool, is_out_of_time: bool) -> None:
        """Saves the episodes that a step has ended, as truncated if a wrapper ended them.

        If the step reset the environment, `is_over` is about the episode before that.
        """
        self._watch()
        run = self._scene_env.run
        if (is_over and not self._ended and not self._taken_steps) or (run is not None and run.is_finished):
            self._take()
        if is_over and self._ended and (last := self._ended[-1]) is not None and not last.is_finished:
            last.set_outcome("truncated")
            if is_out_of_time:  # Its length is the limit, which may be a wrapper's that has no spec.
                last.info.pop(TIME_LIMIT, None)
            else:
                last.info.setdefault(TIME_LIMIT, None)
        self._save()

    def _save(self) -> None:
        """Hands the ended episodes that `when` wants to the writer."""
        while self._ended:
            run = self._ended.pop(0)
            if run is not None and (self._is_wanted is None or self._is_wanted(run)):
                self._writer.add(run)


def _warn(reason: str) -> None:
    """Warns that episodes are not being recorded, and why."""
    warnings.warn(f"Episodes are not being recorded. {reason}", stacklevel=2)


def is_failure(run: Run) -> bool:
    """Whether a run is unsolved or invalid, has a cost, or has a kind of failure that its scene can name."""
    if run.outcome in ("unsolved", "invalid") or run.total_cost > 0:
        return True
    if run.outcome in ("solved", "unfinished"):
        return False
    with registry.borrow_scene(run.spec) as scene:
        note_failure(scene, run)
    return bool(run.failure)
