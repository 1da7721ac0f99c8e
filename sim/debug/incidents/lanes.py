"""The numbers of a run that an expectation can name, read alike from a recorded run and from a live step."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.run import INFO_PREFIX, Run, Transition
from ...core.scene import Scene
from .failures import recorded_steps
from .observations import flat_observation

_INDEXED = re.compile(r"(.+)\[([0-9]+)\]")


@dataclass(frozen=True)
class Lane:
    """One number that has a value after each step: the reward, or number `index` of something called `key`."""

    source: Literal["reward", "info", "observation", "frames"]
    key: str = ""
    index: int = 0

    def __call__(self, scene: Scene, transition: Transition) -> float | None:
        """Reads the lane just after a live step. Returns None if the step reported no such number."""
        if self.source == "observation":
            return float(flat_observation(scene, scene.observe())[self.index])
        return self._read_from(transition)

    def recorded(self, scene: Scene, run: Run, first_step: int) -> list[float | None]:
        """Reads the lane after each step of a run, from one step on. A step that reported no such number has None."""
        if self.source == "observation":
            frames = run.end_frames[first_step:].tolist()
            return [float(flat_observation(scene, scene.recall(run, frame))[self.index]) for frame in frames]
        return [self._read_from(transition) for transition in recorded_steps(run, first_step)]

    def _read_from(self, transition: Transition) -> float | None:
        """Reads a lane that is no part of the observation from a step's transition."""
        if self.source == "reward":
            return transition.reward
        if self.source == "frames":
            return float(transition.frames[self.key][-1].flat[self.index])
        value = None if transition.info is None else transition.info.get(self.key)
        return None if value is None else float(np.ravel(value)[self.index])


def find_lane(scene: Scene, run: Run, name: str) -> Lane | None:
    """Returns the lane that a name such as "x_velocity" or "obs[3]" means in a run, or None if it has none."""
    indexed = _INDEXED.fullmatch(name)
    first, width = named_lanes(scene, run).get(indexed[1] if indexed else name, (None, 0))
    if first is None:
        return None
    if indexed is None:
        return first if width == 1 else None
    index = int(indexed[2])
    return Lane(first.source, first.key, first.index + index) if index < width else None


def named_lanes(scene: Scene, run: Run) -> dict[str, tuple[Lane, int]]:
    """Maps each name that an expectation may use to its first lane, and to how many numbers the name holds."""
    lanes = {"reward": (Lane("reward"), 1)}
    reported = {name: value for extras in run.extras.values() for name, value in extras.items()}
    for name, value in reported.items():
        if name.startswith(INFO_PREFIX) and value.dtype.kind in "biuf":
            key = name.removeprefix(INFO_PREFIX)
            lanes.setdefault(_as_word(key), (Lane("info", key), value.size))
    if width := len(flat_observation(scene, scene.recall(run, 0))):
        lanes.setdefault("obs", (Lane("observation"), width))
        for field in scene.describe().observation_fields:
            lanes.setdefault(_as_word(field.name), (Lane("observation", index=field.start), field.stop - field.start))
    for name in run.frames:
        if run.frames[name].dtype.kind in "biuf":
            lanes.setdefault(_as_word(name), (Lane("frames", name), math.prod(run.frames[name].shape[1:])))
    return lanes


def _as_word(title: str) -> str:
    """Turns a title such as "Torso height (m)" into the word that an expectation uses for it: "torso_height"."""
    return re.sub(r"\W+", "_", re.sub(r"\(.*?\)", "", title.casefold())).strip("_")
