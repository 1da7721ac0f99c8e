"""Finding the normaliser of a model whose observations are stacks or dicts, by the evidence that flat ones give."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.columns import Array
from ..checkpoints.baselines import SavedModel
from ..checkpoints.network import Normaliser
from ..checkpoints.normalisers import MissingNormaliserError
from ..checkpoints.pickles import array_of
from ..checkpoints.vec_normalize import normaliser_of
from ..provenance.overrides import Caveat, Overrides
from ..provenance.zoo import Zoo
from .layout import WHOLE, ModelPart, ObservationLayout


@dataclass(frozen=True, eq=False, kw_only=True)
class _FlatModel(SavedModel):
    """A zip whose observations read as rows, of the parts that a normaliser could cover.

    Attributes:
        has_whole_stacks: Whether a row holds each part's stack, and not only its newest observation.
    """

    layout: ObservationLayout
    has_whole_stacks: bool

    def neighbour(self, path: Path) -> SavedModel:
        return dataclasses.replace(self, path=path, data=SavedModel.glimpse(path).data)

    def array(self, key: str) -> Array | None:
        if (batches := self._batches(key)) is None:
            return None
        columns = [[self._kept_of(part, each).ravel() for each in batch] for part, batch in batches.items()]
        return np.concatenate(columns, axis=1, dtype=np.float64)

    @property
    def observation_bounds(self) -> tuple[Array, Array]:
        return self._flat_bounds([part.own_bounds() for part in self.layout.normalisable])

    @property
    def scene_space(self) -> spaces.Box:
        low, high = self._flat_bounds([part.scene_bounds() for part in self.layout.normalisable])
        return spaces.Box(low, high, dtype=np.float64)

    @property
    def has_unstacked_original(self) -> bool:
        """Whether its raw observation is a single one, which shows that `VecNormalize` lay inside the stack."""
        batches = self._batches("_last_original_obs") or {}
        return any(batch.shape[1:] != part.own.shape for part, batch in batches.items())

    def _batches(self, key: str) -> dict[ModelPart, Array] | None:
        saved: Any = self.field(key)
        if saved is None:
            return None
        return {part: array_of(saved if part.key == WHOLE else saved[part.key]) for part in self.layout.normalisable}

    def _kept_of(self, part: ModelPart, stack: Array) -> Array:
        return stack.reshape(part.own.shape) if self.has_whole_stacks else part.newest_in(stack)

    def _flat_bounds(self, by_part: list[list[Array]]) -> tuple[Array, Array]:
        lows, highs = [], []
        for part, (low, high) in zip(self.layout.normalisable, by_part, strict=True):
            if self.has_whole_stacks:  # A stack starts as zeros, whatever the bounds.
                low = np.concatenate([np.minimum(low, 0)] * part.count, part.axis)
                high = np.concatenate([np.maximum(high, 0)] * part.count, part.axis)
            lows.append(low.ravel())
            highs.append(high.ravel())
        return np.concatenate(lows, dtype=np.float64), np.concatenate(highs, dtype=np.float64)


def find_normaliser(
    model: SavedModel, layout: ObservationLayout, zoo: Zoo | None, overrides: Overrides
) -> tuple[Normaliser | None, list[Caveat]]:
    """The normaliser that a model was trained behind, inside its stack or outside. Doubt refuses the model."""
    if not layout.normalisable:
        return None, []
    inside, outside = (
        _FlatModel(model.path, model.data, layout=layout, has_whole_stacks=is_whole) for is_whole in (False, True)
    )
    if layout.stack_size == 1 or inside.has_unstacked_original:
        return normaliser_of(inside, inside.scene_space, zoo, overrides)
    try:
        found = normaliser_of(outside, outside.scene_space, zoo, overrides)
    except MissingNormaliserError:
        found = normaliser_of(inside, inside.scene_space, zoo, overrides)
        if found[0] is None:
            raise
    return found if found[0] is not None else normaliser_of(inside, inside.scene_space, zoo, overrides)
