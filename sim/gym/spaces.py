"""A hosted environment's spaces, from their descriptions, and its actions and observations as runs hold them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ..core.columns import Array, Columns
from ..core.errors import InputError
from ..core.runner import exact
from .guest.capturing import observation_column
from .guest.spaces import NESTED_KINDS, assembled, leaves_of, part_at, size_of

Description = Mapping[str, Any]

_MAX_NUMBERS = 50_000_000  # In one part of a space. A 4K picture has half as many.
_MAX_TEXT_CHARACTERS = 10_000


def space_of(description: Description) -> spaces.Space[Any]:
    """The space that a description stands for. What holds no numbers counts as text."""
    kind = description["kind"]
    if kind == "Dict":
        return spaces.Dict(list(zip(description["keys"], map(space_of, description["parts"]), strict=True)))
    if kind == "Tuple":
        return spaces.Tuple([space_of(part) for part in description["parts"]])
    if kind == "Other":
        return spaces.Text(_MAX_TEXT_CHARACTERS, min_length=0)
    shape, dtype = tuple(description["shape"]), np.dtype(description["dtype"])
    if size_of(description) > _MAX_NUMBERS:
        raise ValueError(f"a space has more than {_MAX_NUMBERS:,} numbers")
    if kind == "MultiBinary":
        return spaces.MultiBinary(shape[0] if len(shape) == 1 else shape)
    if kind == "Box":
        low, high = (_spread(description[bound], shape, dtype) for bound in ("low", "high"))
        return spaces.Box(low, high, shape, dtype.type)
    counts, start = (_spread(description[name], shape, dtype) for name in ("counts", "start"))
    if kind == "Discrete":
        return spaces.Discrete(int(counts), start=int(start))
    return spaces.MultiDiscrete(counts, dtype.type, start=start)


def _spread(values: list[Any], shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """The array that a description lists, in full or as the one number that fills it."""
    numbers = np.array([float(each) if isinstance(each, str) else each for each in values], dtype)
    return np.full(shape, numbers[0], dtype) if len(numbers) == 1 else numbers.reshape(shape)


class Actions:
    """An environment's actions. A run holds one that has parts as a single flat array.

    Attributes:
        space: The space of those arrays.
    """

    def __init__(self, description: Description) -> None:
        self._own_space = space_of(description)
        self._leaves = [(path, space_of(leaf)) for path, leaf in leaves_of(description)]
        self._is_nested = description["kind"] in NESTED_KINDS
        self.space = _joined([space for _, space in self._leaves]) if self._is_nested else self._own_space
        is_whole = [np.full(space.shape or (), np.dtype(space.dtype).kind != "f").ravel() for _, space in self._leaves]
        self._is_whole = np.concatenate(is_whole)

    def pack(self, action: Any) -> Array:
        """Checks an action, and gives it as a run holds it. Fractions that were given in float32 stay so."""
        if self._is_nested and not (isinstance(action, np.ndarray | list) and _has_shape(action, self.space.shape)):
            packed, is_float32 = self._joined_parts(action)
        else:
            packed, is_float32 = exact(action, self.space), getattr(action, "dtype", None) == np.float32
        if packed.dtype.kind != "f":
            return packed
        if not all(map(math.isfinite, packed.ravel().tolist())):
            raise InputError(f"The action {packed.tolist()!s:.80} holds NaN or infinity. Give finite numbers.")
        if self._is_nested:  # A search may try any number between two choices.
            packed = np.where(self._is_whole, np.round(packed), packed)
        return packed.astype(np.float32) if is_float32 else packed

    def _joined_parts(self, action: Any) -> tuple[Array, bool]:
        """An action with parts as one array, and whether all of its fractions were given in float32."""
        try:
            parts = [(part_at(action, path), space) for path, space in self._leaves]
        except (LookupError, TypeError):
            raise InputError(f"The action {action!r:.80} lacks a part. Give one in {self._own_space}.") from None
        packed = np.concatenate([exact(part, space).ravel() for part, space in parts]).astype(self.space.dtype)
        fractions = [part for part, space in parts if np.dtype(space.dtype).kind == "f"]
        return packed, all(getattr(part, "dtype", None) == np.float32 for part in fractions)


def _has_shape(action: Any, shape: tuple[int, ...] | None) -> bool:
    try:
        return np.shape(action) == shape
    except ValueError:  # Its parts differ in size.
        return False


def _joined(parts: list[Any]) -> spaces.Space[Any]:
    """One flat space for several: a MultiDiscrete if all are choices, and else a Box."""
    bounds = [_bounds(part) for part in parts]
    low, high = (np.concatenate([np.ravel(each[side]) for each in bounds]) for side in (0, 1))
    if any(isinstance(part, spaces.Box) for part in parts):
        return spaces.Box(low.astype(np.float64), high.astype(np.float64), dtype=np.float64)
    return spaces.MultiDiscrete(high - low + 1, start=low)


def _bounds(space: Any) -> tuple[Any, Any]:
    """The least and the greatest value of each number in a space."""
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, np.int64), np.ones(space.shape, np.int64)
    return space.start, space.start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1


def stored_observation(description: Description, frames: Columns, frame: int) -> Any:
    """The observation at a frame, to the precision stored."""
    parts = []
    for path, leaf in leaves_of(description):
        part = np.array(frames[observation_column(path)][frame], leaf["dtype"])
        parts.append(int(part) if leaf["kind"] == "Discrete" else part)
    return assembled(description, iter(parts))
