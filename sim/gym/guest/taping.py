"""Following the episodes that somebody else plays in an environment, and handing each over as plain arrays.

`Record` and the one-file recorder both use this. `gym/recorded.py` makes a run of what it hands over.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...core.picture_packing import packed_picture
from .capturing import FrameMaker, Reading, read_reset, read_step, rendered_picture
from .describing import describe
from .origins import origin_of, wrappers_of
from .spaces import NESTED_KINDS, describe_space, leaves_of, part_at
from .starts import keeping_streams, start_before_reset

EPISODE_FORMAT = "playhead-episode"
EPISODE_VERSION = 1


class Tape:
    """Follows one environment. Send its resets and steps through `reset` and `step`, which change nothing in them.

    A fault in following an episode is a warning, so that a training goes on.

    Args:
        save: Takes the arrays and the `meta` of each episode as it ends.
        every: Only every n-th episode is followed, starting with the first.

    Attributes:
        step_count: The steps of the present episode, followed or not.

    Raises:
        TypeError: The environment cannot be followed.
    """

    def __init__(self, env: Any, save: Callable[[dict[str, np.ndarray], dict[str, Any]], object], every: int) -> None:
        wrapper_names = [type(wrapper).__name__ for wrapper in wrappers_of(env)]
        for name in ("AutoResetWrapper", "SafeAutoResetWrapper"):
            if name in wrapper_names:
                raise TypeError(f"{name} hides the end of each episode. Record inside that wrapper.")
        if not _holds_only_numbers(describe_space(env.action_space)):
            raise TypeError(f"Actions must be numbers, and not {env.action_space}. Record outside an ActionWrapper.")
        self.step_count = 0
        self._env, self._save, self._every = env, save, every
        self._resets_itself = "Autoreset" in wrapper_names
        self._episode_number = 0
        self._is_under_way = False
        self._subject: _Subject | None = None
        self._episode: _TapedEpisode | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with the next episode, since the present one is the original's to save."""
        return {**vars(self), "_subject": None, "_episode": None}

    def reset(self, call: Callable[[], Any], seed: Any = None, options: Any = None) -> Any:
        """Gives what `call` does, which resets the environment with this seed and these options."""
        self.end_episode()
        is_due = self._episode_number % self._every == 0
        start = self._guarded(start_before_reset, self._env, seed, options) if is_due else None
        result = call()
        self._is_under_way = True
        if start is not None:
            self._guarded(self._begin, start, result)
        return result

    def step(self, call: Callable[[Any], Any], action: Any) -> Any:
        """Gives what `call` does, which steps the environment with this action."""
        if not self._is_under_way:
            return self._step_between_episodes(call, action)
        if self._episode is not None:
            self._guarded(self._episode.add_action, action)  # The environment may write to it.
        result = call(action)
        self.step_count += 1
        if self._episode is not None:
            self._guarded(self._episode.add_result, result)
        if result[-3] or result[-2]:
            self.end_episode()
        return result

    def end_episode(self) -> None:
        """Saves the present episode as far as it has got, if it is followed and has a step."""
        episode, self._episode = self._episode, None
        number, has_stepped = self._episode_number, self.step_count > 0
        self._is_under_way, self.step_count = False, 0
        if has_stepped:
            self._episode_number += 1
        if has_stepped and episode is not None and episode.process_id == os.getpid():
            arrays = self._guarded(episode.arrays)
            if arrays is not None:
                self._save(arrays, {**episode.meta(), "episode": number})

    def _step_between_episodes(self, call: Callable[[Any], Any], action: Any) -> Any:
        """Takes a step that no reset has led up to. With Gymnasium's `Autoreset` inside, that step is the reset."""
        if not self._resets_itself or not self._episode_number:
            warnings.warn("Steps are not being recorded, since no reset came before them. Call reset().", stacklevel=4)
            return call(action)
        results = []

        def reset_by_stepping() -> Any:
            results.append(call(action))
            return results[0][0], results[0][-1]

        self.reset(reset_by_stepping)
        return results[0]

    def _begin(self, start: str, result: Any) -> None:
        reading = read_reset(self._env, result)
        if self._subject is None or self._subject.inner is not getattr(self._env, "unwrapped", self._env):
            self._subject = _Subject(self._env, reading.observation)
        self._episode = _TapedEpisode(self._subject, start, reading)

    def _guarded(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Gives what `work` does. If that raises an error, it warns, drops the episode and gives None."""
        try:
            return work(*arguments)
        except Exception as error:
            self._episode = None
            warnings.warn(f"An episode is not being recorded. {type(error).__name__}: {error}", stacklevel=4)
            return None


def _holds_only_numbers(space: Mapping[str, Any]) -> bool:
    if space["kind"] in NESTED_KINDS:
        return bool(space["parts"]) and all(map(_holds_only_numbers, space["parts"]))
    return space["kind"] != "Other"


class _Subject:
    """What stays the same through an environment's episodes."""

    def __init__(self, env: Any, observation: Any) -> None:
        self.inner = getattr(env, "unwrapped", env)
        self.facts, self.origin = describe(env, observation), origin_of(env)
        self.frame_maker = FrameMaker(env, self.facts["observation_space"])
        leaves = list(leaves_of(self.facts["action_space"]))
        self.action_parts = [(path, leaf["dtype"].startswith("float")) for path, leaf in leaves]
        modes = (getattr(self.inner, "metadata", None) or {}).get("render_modes") or ()
        has_no_model = self.facts["model"] is None
        # Drawing costs far more than a step, so it is done only for an environment that was made to draw.
        self.takes_pictures = has_no_model and getattr(self.inner, "render_mode", None) == "rgb_array"
        self.facts["has_pictures"] = self.takes_pictures or (has_no_model and "rgb_array" in modes)
        self.facts["needs_render_mode"] = self.takes_pictures

    def picture(self) -> dict[str, np.ndarray] | None:
        """The packed picture of the present state. After the first that fails, none is tried."""
        try:
            with keeping_streams(self.inner):
                pixels = rendered_picture(self.inner)
            if pixels is not None:
                return packed_picture(pixels)
            problem = "render gave no picture"
        except Exception as error:
            problem = f"{type(error).__name__}: {' '.join(str(error).split()):.200}"
        self.takes_pictures = False
        self.facts.update(has_pictures=False, picture_problem=problem)
        return None


class _TapedEpisode:
    """One episode so far."""

    def __init__(self, subject: _Subject, start: str, reading: Reading) -> None:
        self.process_id = os.getpid()  # A forked copy must not save it again.
        self._subject, self._start = subject, start
        self._model = subject.frame_maker.begin() or {}
        self._rows: list[dict[str, np.ndarray]] = []
        self._pictures: list[Any] = []
        self._actions: list[np.ndarray] = []
        self._is_float32: list[bool] = []
        self._readings: list[Reading] = []
        self._add_frame(reading)

    def add_action(self, action: Any) -> None:
        """Notes the action of the next step, in place of any whose step raised an error."""
        del self._actions[len(self._readings) :], self._is_float32[len(self._readings) :]
        parts, precisions = [], []
        for path, is_fraction in self._subject.action_parts:
            part = part_at(action, path)
            parts.append(np.array(part, np.float64).ravel())
            if is_fraction:
                precisions.append(getattr(part, "dtype", None) == np.float32)
        self._actions.append(parts[0] if len(parts) == 1 else np.concatenate(parts))
        self._is_float32.append(bool(precisions) and all(precisions))

    def add_result(self, result: Any) -> None:
        reading = read_step(result)
        if len(result) == 6 or "cost" in reading.info:
            self._subject.facts["has_cost"] = True
        self._add_frame(reading)
        self._readings.append(reading)

    def meta(self) -> dict[str, Any]:
        last = self._readings[-1]
        return {
            "format": EPISODE_FORMAT,
            "version": EPISODE_VERSION,
            "facts": self._subject.facts,
            "origin": self._subject.origin,
            "start": self._start,
            "terminated": last.terminated,
            "truncated": last.truncated,
            "info_names": self._info_names(),
        }

    def arrays(self) -> dict[str, np.ndarray]:
        """`frames/` has a row for each frame, and `steps/` one for each step. `model/` is as `Probe` gives it."""
        readings, names = self._readings, self._info_names()
        arrays = {f"frames/{name}": np.array([row[name] for row in self._rows]) for name in self._rows[0]}
        arrays.update({f"model/{name}": values for name, values in self._model.items()})
        steps = {
            "action": self._actions[: len(readings)],
            "is_float32": self._is_float32[: len(readings)],
            "reward": [reading.reward for reading in readings],
            "cost": [reading.cost for reading in readings],
            "info": [[reading.info.get(name, 0.0) for name in names] for reading in readings],
            "has_info": [[name in reading.info for name in names] for reading in readings],
        }
        arrays.update({f"steps/{name}": np.array(values) for name, values in steps.items()})
        if self._subject.takes_pictures:
            arrays["pictures/shape"] = np.array([picture["shape"] for picture in self._pictures])
            arrays["pictures/stop"] = np.cumsum([len(picture["row_changes"]) for picture in self._pictures])
            arrays["pictures/row_changes"] = np.concatenate([picture["row_changes"] for picture in self._pictures])
        return arrays

    def _add_frame(self, reading: Reading) -> None:
        self._rows.append(self._subject.frame_maker.frame(reading))
        if self._subject.takes_pictures:
            self._pictures.append(self._subject.picture())

    def _info_names(self) -> list[str]:
        return list({name: None for reading in self._readings for name in reading.info})
