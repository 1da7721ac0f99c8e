"""What the guest serves: episodes of one environment, and the ways back to a frame of a run.

A frame is reached by a snapshot where those have proved exact, and else by playing a new environment up to it. Every
step on the way is checked against the run's own checksums.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import time
from collections.abc import Generator, Mapping
from typing import Any

import numpy as np

from ...policies.guest.importing import RefusedError
from .describing import describe
from .episode import Episode, Past
from .making import SAFETY_PACKAGE, Maker
from .spaces import NESTED_KINDS, leaves_of, size_of

# What a long piece of work answers, each time that it is resumed.
DONE, BUSY, MAKING = "done", "busy", "making"

_TURN_S = 0.2  # Long work answers this often, so that the time limit is one for a step and not for a replay.
_SECOND_PROOF_STEPS = 40


def load(target: str, keywords: Mapping[str, Any], folder: str) -> Hosting:
    """Imports an environment, as the object that a guest serves."""
    if folder:
        os.chdir(folder)
    # pygame draws into memory here, and needs no screen or loudspeaker.
    for name, value in (
        ("SDL_VIDEODRIVER", "dummy"),
        ("SDL_AUDIODRIVER", "dummy"),
        ("PYGAME_HIDE_SUPPORT_PROMPT", "1"),
    ):
        os.environ.setdefault(name, value)
    return Hosting(Maker(target, keywords))


class Hosting:
    """The host asks for these methods by name. It starts those that are generators with `begin`."""

    def __init__(self, maker: Maker) -> None:
        self._maker = maker
        self._live: Episode | None = None
        self._episode_count = 0
        self._more_keywords: dict[str, Any] = {}
        self._spaces: list[Any] = []  # The action space and the observation space of the last episode.
        self._work: Any = None
        self._has_exact_snapshots = True  # Until one is found that is not.
        self._repeats_itself = True  # Likewise.
        atexit.register(self._close)

    @property
    def _episode(self) -> Episode:
        assert self._live is not None
        return self._live

    def describe(self) -> tuple[dict[str, Any], Any]:
        """The facts about the environment and its model's arrays, from its episode with the seed 0."""
        episode = self._new_episode(0)
        facts = describe(episode.env, episode.place.reading.observation)
        _check_action_space(facts["action_space"])
        if facts["model"] is None:
            facts.update(self._try_pictures())
        facts["has_cost"] = any(name.startswith(SAFETY_PACKAGE) for name in facts["classes"]) or self._gives_cost()
        facts["max_steps"] = self._maker.max_steps or facts["max_steps"]
        facts["code_checksum"] = self._maker.code_checksum()
        return facts, episode.model_arrays

    def outline(self) -> dict[str, Any]:
        """What the host compares with the facts that a run stores, and the files that hold the user's code."""
        return {
            "spaces": self._spaces,
            "code_checksum": self._maker.code_checksum(),
            "code_files": self._maker.code_files(),
        }

    def start(self, seed: int) -> tuple[int, Any]:
        """Starts an episode. Gives its number and its first observation."""
        episode = self._new_episode(seed)
        return self._episode_count, episode.place.reading.observation

    def step(self, action: np.ndarray, makes_frame: bool) -> tuple[Any, np.ndarray, str, Any]:
        """Gives the observation; the reward, cost, endings and info as one array; the info's names; and the frame."""
        episode = self._episode
        reading = episode.step(action)
        numbers = np.array(
            [reading.reward, reading.cost, reading.terminated, reading.truncated, *reading.info.values()]
        )
        if not makes_frame:
            return reading.observation, numbers, "\0".join(reading.info), None
        episode.keep_if_due()
        return reading.observation, numbers, "\0".join(reading.info), self.frame()

    def edit(self, kind: str, values: list[float]) -> None:
        self._episode.edit(kind, values)

    def frame(self) -> dict[str, np.ndarray]:
        return self._episode.capture.frame(self._episode.place.reading)

    def model(self) -> dict[str, np.ndarray] | None:
        return self._episode.model_arrays

    def takes_snapshots(self) -> bool:
        """Whether the live episode is forked by snapshots, and not by replay."""
        return self._episode.takes_snapshots

    def picture(self) -> np.ndarray | None:
        return self._episode.picture()

    def picture_if_any(self) -> np.ndarray | None:
        """The picture of an environment that offers pictures, but has never been asked for one."""
        with contextlib.suppress(Exception):
            return self.picture()

    def make_with(self, more_keywords: dict[str, Any]) -> None:
        """Gives these keywords too to every environment from here on."""
        if more_keywords != self._more_keywords:
            self._close()
            self._more_keywords = more_keywords

    def begin(self, method: str, past: tuple[Any, ...], *arguments: Any) -> tuple[str, Any]:
        """Starts long work on a past, and answers as `resume` does."""
        self._work = getattr(self, method)(Past(*past), *arguments)
        return self.resume()

    def resume(self) -> tuple[str, Any]:
        """Works for a moment. Answers DONE with the result, MAKING before it makes an environment, or else BUSY."""
        deadline_s = time.perf_counter() + _TURN_S
        try:
            while next(self._work) != MAKING:
                if time.perf_counter() > deadline_s:
                    return BUSY, None
        except StopIteration as stop:
            return DONE, stop.value
        return MAKING, None

    def prove(self, past: Past, is_recorded: bool) -> Generator[str, None, None]:
        """Finds out, on a whole run, whether the environment's snapshots are exact and whether it repeats itself.

        Unless it `is_recorded`, the past is only some actions to try, and its checksums mean nothing.
        """
        yield MAKING
        episode = self._new_episode(past.seed)
        places = [episode.place]
        plain = yield from self._trace(past, len(past.actions) // 2)
        episode.keep()
        places.append(episode.place)
        plain += (yield from self._trace(past, len(past.actions)))[1:]
        for place, stop in zip(places, (len(past.actions), places[1].step_count + _SECOND_PROOF_STEPS)):
            if episode.go_back(place.key):
                yield from self._check_snapshot(past, plain[place.step_count : stop + 1])
        if is_recorded and plain != past.checksums.tolist():
            yield from self._check_repeating(past, plain)

    def seek(self, past: Past) -> Generator[str, None, Any]:
        """Goes to the end of a past. Gives what `_arrival` does, or None if the environment does not repeat it."""
        has_failed = False
        if self._go_towards(past):
            place = self._episode.place
            if not place.is_exact:
                is_there = (place.step_count, place.edit_count) == (len(past.actions), len(past.edits))
                return self._arrival() if is_there else None
            if (yield from self._repeat(past)):
                return self._arrival()
            has_failed = True
        yield MAKING
        episode = self._new_episode(past.seed)
        if episode.place.reading.checksum != past.checksums[0] or not (yield from self._repeat(past)):
            return None
        if has_failed:  # A new environment gets there, and a restored one did not.
            self._distrust_snapshots()
        return self._arrival()

    def first_difference(self, past: Past) -> Generator[str, None, int | None]:
        """The first frame of a past that a new environment does not repeat, or None if it repeats all."""
        yield MAKING
        episode = self._new_episode(past.seed)
        if episode.place.reading.checksum == past.checksums[0] and (yield from self._repeat(past)):
            return None
        frame = episode.place.step_count
        self._close()
        return frame

    def approach(self, past: Past, states: Any) -> Generator[str, None, Any]:
        """Goes as near as it can to the end of a past that the environment does not repeat. See `Episode.follow`."""
        if not self._go_towards(past) or self._episode.place.is_exact:
            if self._repeats_itself:
                yield MAKING
                self._new_episode(past.seed)
                yield from self._check_repeating(past, (yield from self._trace(past, len(past.actions))))
            yield MAKING
            if self._new_episode(past.seed).place.reading.checksum != past.checksums[0]:
                self._episode.follow(past, states)
        episode = self._episode
        for step in range(episode.place.step_count, len(past.actions)):
            self._apply_edits(past)
            recorded = int(past.checksums[step + 1])
            reading = episode.step(past.action(step), recorded_checksum=recorded)
            if reading.checksum != recorded or not episode.place.is_exact:
                episode.follow(past, states)
            episode.keep_if_due()
            yield BUSY
        self._apply_edits(past)
        episode.keep()
        return self._arrival()

    def _go_towards(self, past: Past) -> bool:
        return self._live is not None and self._live.go_towards(past)

    def _arrival(self) -> tuple[int, Any, bool, bool]:
        """The episode's number, its observation, whether its place is exact, and whether the environment repeats."""
        episode = self._episode
        return self._episode_count, episode.place.reading.observation, episode.place.is_exact, self._repeats_itself

    def _repeat(self, past: Past) -> Generator[str, None, bool]:
        """Plays the rest of a past for as long as every step is as recorded, and says whether all were."""
        episode = self._episode
        for step in range(episode.place.step_count, len(past.actions)):
            self._apply_edits(past)
            if step == len(past.actions) - 1:
                episode.keep()  # A search comes back to one frame again and again.
            if episode.step(past.action(step)).checksum != past.checksums[step + 1]:
                return False
            episode.keep_if_due()
            yield BUSY
        self._apply_edits(past)
        return True

    def _trace(self, past: Past, stop: int) -> Generator[str, None, list[int]]:
        """Plays a past's actions up to a step count or an ending. Gives the checksums, from the present frame on."""
        episode = self._episode
        reading = episode.place.reading
        checksums = [reading.checksum]
        while episode.place.step_count < stop and not (reading.terminated or reading.truncated):
            self._apply_edits(past)
            reading = episode.step(past.action(episode.place.step_count))
            checksums.append(reading.checksum)
            episode.keep_if_due()
            yield BUSY
        return checksums

    def _apply_edits(self, past: Past) -> None:
        """Applies those of a past's edits that are due at the present frame."""
        episode = self._episode
        for frame, kind, values in past.edits[episode.place.edit_count :]:
            if frame == episode.place.step_count:
                episode.edit(kind, values)

    def _check_snapshot(self, past: Past, plain: list[int]) -> Generator[str, None, None]:
        """Plays on from a snapshot that has just been restored, and distrusts all if that is not as it was before."""
        try:
            again = yield from self._trace(past, self._episode.place.step_count + len(plain) - 1)
        except Exception:  # Plain stepping raised nothing, so the snapshot is at fault.
            again = None
        if again != plain:
            self._distrust_snapshots()
            self._close()

    def _check_repeating(self, past: Past, first: list[int]) -> Generator[str, None, None]:
        """Plays a past on one more new environment, and notes if that gives other checksums than the `first` did."""
        yield MAKING
        self._close()
        self._new_episode(past.seed)
        if (yield from self._trace(past, len(past.actions))) != first:
            self._repeats_itself = False

    def _distrust_snapshots(self) -> None:
        self._has_exact_snapshots = False
        self._episode.drop_snapshots()

    def _new_episode(self, seed: int | str) -> Episode:
        """An episode at its start. One that has only been reset will do."""
        if self._live is None or self._live.seed != seed or not self._live.is_untouched:
            self._close()
            self._live = Episode(self._maker, seed, self._more_keywords)
            self._live.takes_snapshots = self._has_exact_snapshots
            self._live.keep()
            self._spaces = [self._live.action_space, self._live.observation_space]
            self._episode_count += 1
        return self._live

    def _try_pictures(self) -> dict[str, Any]:
        """The facts about the environment's own pictures. Some environments draw only if they were made to."""
        metadata = getattr(self._episode.env, "metadata", None) or {}
        if "rgb_array" not in (metadata.get("render_modes") or ()):
            return {}
        problem = self._picture_problem()
        if not problem:
            return {"has_pictures": True}
        self.make_with({"render_mode": "rgb_array"})
        with contextlib.suppress(Exception):  # It plays without that keyword, so it must play.
            self._new_episode(0)
            if not self._picture_problem():
                return {"has_pictures": True, "needs_render_mode": True}
        self.make_with({})
        self._new_episode(0)
        return {"picture_problem": problem}

    def _picture_problem(self) -> str:
        """Why the live environment gives no picture, or the empty text if it gives one."""
        try:
            return "render gave no picture" if self.picture() is None else ""
        except Exception as error:
            return f"{type(error).__name__}: {' '.join(str(error).split()):.200}"

    def _gives_cost(self) -> bool:
        """Whether a step has a cost, as one that is tried shows."""
        env = self._episode.env
        self._episode.is_untouched = False
        try:
            result = env.step(env.action_space.sample())
            return len(result) == 6 or "cost" in result[-1]
        except Exception:  # The episode that meets this error reports it, with the steps that led there.
            return False
        finally:
            self._close()

    def _close(self) -> None:
        if self._live is not None:
            self._live.close()
            self._live = None


def _check_action_space(space: Mapping[str, Any]) -> None:
    """Refuses actions that are not a fixed count of numbers."""
    if space["kind"] == "Other":
        raise RefusedError(
            f"The environment's actions hold a {space['name']}. Playhead plays Box, Discrete, MultiDiscrete and "
            "MultiBinary spaces, and a Dict or a Tuple of those. Wrap it in an ActionWrapper, in a factory."
        )
    for part in space["parts"] if space["kind"] in NESTED_KINDS else ():
        _check_action_space(part)
    if not sum(size_of(leaf) for _, leaf in leaves_of(space)):
        raise RefusedError("The environment's actions hold no numbers. Give it an action space with at least one.")
