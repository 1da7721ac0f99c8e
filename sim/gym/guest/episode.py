"""One live environment in one episode, with the snapshots that take it back to its earlier states."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import struct
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...robots.probe import find_physics
from . import physics
from .capturing import FrameMaker, Reading, read_reset, read_step, rendered_picture
from .making import Maker
from .snapshots import Snapshot
from .spaces import describe_space, unpacked_action
from .starts import reset_as, seed_in

_SNAPSHOT_STEPS = 20
_MAX_SNAPSHOT_SHARE = 0.15  # Of the time that stepping takes.
_MAX_SNAPSHOT_BYTES = 256 * 2**20
_MAX_SNAPSHOTS = 500


class Past(NamedTuple):
    """How a run got to one of its frames.

    Attributes:
        seed: The seed of its reset, or for a recorded run its start, as `starts.py` describes that.
        is_float32: For each action, whether it was given in float32.
        checksums: That of each frame, from frame 0.
        edits: The frame, the kind and the values of each.
    """

    seed: int | str
    actions: np.ndarray
    is_float32: np.ndarray
    checksums: np.ndarray
    edits: Sequence[tuple[int, str, Sequence[float]]]

    def action(self, step: int) -> np.ndarray:
        action = self.actions[step, ...]
        return action.astype(np.float32) if self.is_float32[step] else action


class Place(NamedTuple):
    """Where an episode stands. Two places with one `history` have had the same seed, actions, edits and results.

    Attributes:
        history: A hash object, which is copied before it is added to.
        pushes: The body, the force in newtons, and the step count at which it ends, of each push under way.
        is_exact: False once the episode has been made to follow a past that it does not repeat.
    """

    reading: Reading
    history: Any
    step_count: int = 0
    edit_count: int = 0
    pushes: tuple[tuple[int, Sequence[float], int], ...] = ()
    is_exact: bool = True

    @property
    def key(self) -> bytes:
        return self.history.digest()


class Episode:
    """A new environment, reset with a seed. A used one need not repeat a seed's episode, so none is used twice."""

    def __init__(self, maker: Maker, seed: int | str, more_keywords: Mapping[str, Any]) -> None:
        self.seed, self._maker = seed, maker
        self.env = maker.make(seed_in(seed), **more_keywords)
        result = reset_as(self.env, seed) if isinstance(seed, str) else self.env.reset(seed=seed)
        reading = read_reset(self.env, result)
        self.action_space = describe_space(self.env.action_space)
        self.observation_space = describe_space(self.env.observation_space)
        self.capture = FrameMaker(self.env, self.observation_space)
        self.model_arrays = self.capture.begin()
        self.place = Place(reading, _first_history(seed, reading.checksum))
        self.is_untouched = True
        self.takes_snapshots = True
        self._copier = physics.PhysicsCopier()
        self._kept: OrderedDict[bytes, tuple[Place, Snapshot]] = OrderedDict()  # By history, the last used last.
        self._kept_bytes = 0
        self._snapshot_s = self._stepping_s = 0.0  # What the last snapshot took, and what the steps since then did.

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The episode's results stand, whatever its environment does now.
            self.env.close()

    def step(self, action: np.ndarray, *, recorded_checksum: int | None = None) -> Reading:
        """Takes a step. With `recorded_checksum`, the history notes that result, whatever the step gives."""
        place, start_s = self.place, time.perf_counter()
        self.is_untouched = False
        take_step = functools.partial(self.env.step, unpacked_action(self.action_space, action))
        if place.pushes:
            forces = [(body, force_n) for body, force_n, _ in place.pushes]
            reading = read_step(physics.pushing(self._physics()[1], forces, take_step))
        else:
            reading = read_step(take_step())
        checksum = reading.checksum if recorded_checksum is None else recorded_checksum
        history = place.history.copy()
        history.update(action.astype(np.float64).tobytes() + struct.pack("dd", action.dtype == np.float32, checksum))
        step_count = place.step_count + 1
        if self._maker.max_steps is not None and step_count >= self._maker.max_steps:
            reading = reading._replace(truncated=True)
        pushes = tuple(push for push in place.pushes if step_count < push[2])
        self.place = Place(reading, history, step_count, place.edit_count, pushes, place.is_exact)
        self._stepping_s += time.perf_counter() - start_s
        return reading

    def edit(self, kind: str, values: Sequence[float]) -> None:
        """Applies an edit that the host has checked."""
        place, pushes = self.place, self.place.pushes
        self.is_untouched = False
        if kind == physics.PUSH:
            pushes = (*pushes, (int(values[0]), values[1:4], place.step_count + int(values[4])))
        else:
            physics.scale(self._physics()[0], kind, int(values[0]), values[1])
        history = place.history.copy()
        history.update(_edit_bytes(kind, values))
        self.place = place._replace(history=history, edit_count=place.edit_count + 1, pushes=pushes)

    def follow(self, past: Past, states: Any) -> None:
        """Marks the episode as inexact, and puts it as near as it can to where a past stood after as many steps.

        `states` are the past's `qpos` and `qvel`, a row for each frame, or None.
        """
        step_count, self.is_untouched = self.place.step_count, False
        if states is not None:
            physics.set_state(*self._physics(), states[0][step_count], states[1][step_count])
        history = self.place.history if step_count else _first_history(past.seed, int(past.checksums[0]))
        self.place = self.place._replace(history=history, is_exact=False)

    def picture(self) -> np.ndarray | None:
        """The environment's own picture. Whatever else rendering changes, such as a random stream, is put back."""
        before = self._snapshot()
        try:
            return rendered_picture(self.env)
        finally:
            before.restore(keeps_additions=True)  # Those are its canvas and its sprites.

    def keep(self) -> None:
        """Takes a snapshot of the present place, unless there is one or none can be taken."""
        key = self.place.key
        if not self.takes_snapshots or key in self._kept:
            return
        start_s = time.perf_counter()
        snapshot = self._snapshot()
        self._snapshot_s, self._stepping_s = time.perf_counter() - start_s, 0.0
        if not snapshot.is_complete:
            self.drop_snapshots()
            return
        self._kept[key] = self.place, snapshot
        self._kept_bytes += snapshot.size_bytes
        while len(self._kept) > 2 and (self._kept_bytes > _MAX_SNAPSHOT_BYTES or len(self._kept) > _MAX_SNAPSHOTS):
            self._kept_bytes -= self._kept.pop(self._least_useful())[1].size_bytes

    def keep_if_due(self) -> None:
        """Takes a snapshot every few steps, and more seldom where that would slow the episode."""
        is_cheap = self._snapshot_s <= _MAX_SNAPSHOT_SHARE * self._stepping_s
        if self.place.step_count % _SNAPSHOT_STEPS == 0 and is_cheap:
            self.keep()

    def drop_snapshots(self) -> None:
        """From here on, the episode can only go forwards."""
        self.takes_snapshots, self._kept_bytes = False, 0
        self._kept.clear()

    def go_back(self, key: bytes) -> bool:
        """Restores the snapshot whose history has this digest, and says whether there is one."""
        if key not in self._kept:
            return False
        self._kept.move_to_end(key)
        self.place, snapshot = self._kept[key]
        self.is_untouched = False
        snapshot.restore()
        return True

    def go_towards(self, past: Past) -> bool:
        """Goes to the latest place along a past that is the live one or has a snapshot. False if there is none.

        A snapshot at the past's very end is passed over, so that a plain step, which can be checked, leads there.
        """
        if past.seed != self.seed:
            return False
        last_start = max(len(past.actions) - 1, 0)
        kept = (place for place, _ in self._kept.values())
        places = {place.key: place for place in kept if place.step_count <= last_start or not place.is_exact}
        live_key = self.place.key
        places[live_key] = self.place
        keys = [key for key in _keys_along(past, {place.step_count for place in places.values()}) if key in places]
        return bool(keys) and (keys[-1] == live_key or self.go_back(keys[-1]))

    def _least_useful(self) -> bytes:
        """The snapshot that has gone unused longest. That of the reset stays, since it spares making anew."""
        return next(key for key, (place, _) in self._kept.items() if place.step_count or place.edit_count)

    def _snapshot(self) -> Snapshot:
        return Snapshot([self.env], self._maker.modules, self._copier)

    def _physics(self) -> tuple[Any, Any]:
        found = find_physics(self.env)
        if found is None:
            raise TypeError("the environment no longer has a MuJoCo model")
        return found


def _first_history(seed: int | str, checksum: int) -> Any:
    return hashlib.sha1(f"{seed} {checksum}".encode())


def _edit_bytes(kind: str, values: Sequence[float]) -> bytes:
    return kind.encode() + np.array(values, np.float64).tobytes()


def _keys_along(past: Past, step_counts: set[int]) -> list[bytes]:
    """The digests of a past's history, in order: after each of some numbers of steps, and after each edit."""
    count = len(past.actions)
    actions = past.actions.reshape(count, -1) if count else np.zeros((0, 0))
    table = np.column_stack([actions, past.is_float32, past.checksums[1:]]).astype(np.float64, order="C")
    history, done, keys = _first_history(past.seed, int(past.checksums[0])), 0, []
    edits = list(past.edits)
    for stop in sorted({each for each in step_counts if each <= count} | {edit[0] for edit in edits}):
        history.update(table[done:stop].tobytes())
        done = stop
        keys.append(history.digest())
        while edits and edits[0][0] == stop:
            history.update(_edit_bytes(*edits.pop(0)[1:]))
            keys.append(history.digest())
    return keys
