"""A model in a guest as a policy. Its stacks, its recurrent state and its random stream stay on this side."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.columns import Array
from ...core.errors import InputError
from ...core.extras.memory import MEMORY
from ...core.scene import SceneInfo
from ..checkpoints.network import Normaliser
from ..provenance.overrides import Caveat
from ..remote import Remote
from .layout import WHOLE, ObservationLayout, Parts, is_alike, shown, space_from


@dataclass(frozen=True)
class _Episode:
    """All that the policy carries from step to step. A step replaces it, so it is its own snapshot."""

    seed: int = 0
    step: int = 0
    stacks: Parts = field(default_factory=dict)
    state: Any = None


class LibraryPolicy:
    """Has a guest load a zip. It offers `reset` only if it has a memory, or samples."""

    def __init__(self, path: Path, guest: Remote, info: SceneInfo, *, samples: bool, keeps_memory: bool) -> None:
        facts = guest.call_patiently("open", str(path.absolute()))
        actions = space_from(facts["actions"])
        self.layout = ObservationLayout.between(path, space_from(facts["observations"]), info)
        if not is_alike(actions, info.action_space):
            raise InputError(
                f"{path} gives {shown(actions)}, but {info.spec.address} wants {shown(info.action_space)}. It was "
                "trained on another task. If wrappers changed its actions, use module:Class,python=PATH."
            )
        self.action_bounds = (actions.low, actions.high) if isinstance(actions, spaces.Box) else None
        self.is_recurrent: bool = facts["is_recurrent"]
        self.caveats = []
        if facts["algorithm"] == "MaskablePPO":
            text = f"{path.name} was trained with action masks, and plays without them."
            self.caveats.append(Caveat("without action masks", text))
        self.playhead_warning = ""
        if (size := self.layout.stack_size) > 1:
            self.playhead_warning = f"{path.name} is given its last {size} observations, as VecFrameStack stacks them."
        self._path, self._guest, self._samples, self._keeps_memory = path, guest, samples, keeps_memory
        self._inner_normaliser: Normaliser | None = None
        self._outer_normaliser: Normaliser | None = None
        self._episode = _Episode()
        if self.is_recurrent or samples or self.layout.stack_size > 1:
            self.reset = self._reset

    def play_behind(self, normaliser: Normaliser) -> None:
        """Takes the normaliser, whose size says whether it lay inside the stack or outside."""
        size = self.layout.normalisable_size
        if normaliser.mean.size == size:
            self._inner_normaliser = normaliser
        elif normaliser.mean.size == size * self.layout.stack_size:
            self._outer_normaliser = normaliser
        else:
            raise InputError(
                f"The normaliser of {self._path} is for {normaliser.mean.size} numbers, where an observation has "
                f"{size} to normalise. Add ,normalizer=FILE with its own."
            )

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        episode, layout = self._episode, self.layout
        stacks = layout.pushed(episode.stacks, self._normalised(layout.split(observation), self._inner_normaliser))
        seen = self._normalised(stacks, self._outer_normaliser)
        seeds = None
        if self._samples:
            seeds = episode.seed, int(np.random.default_rng([episode.seed, episode.step]).integers(2**32))
        action, state, extras = self._guest("predict", seen.get(WHOLE, seen), episode.state, seeds)
        self._episode = dataclasses.replace(episode, step=episode.step + 1, stacks=stacks, state=state)
        if self._keeps_memory:
            extras[MEMORY] = np.concatenate(state[0], axis=None)
        return action, extras

    def snapshot(self) -> _Episode:
        return self._episode

    def restore(self, snapshot: _Episode) -> None:
        self._episode = snapshot

    def _reset(self, seed: int) -> None:
        self._episode = _Episode(seed)

    def _normalised(self, parts: Parts, normaliser: Normaliser | None) -> Parts:
        if normaliser is None:
            return parts
        keys = [part.key for part in self.layout.normalisable]
        row = normaliser(np.concatenate([parts[key] for key in keys], axis=None))
        pieces = np.split(row, np.cumsum([parts[key].size for key in keys])[:-1])
        return parts | {key: piece.reshape(parts[key].shape) for key, piece in zip(keys, pieces, strict=True)}
