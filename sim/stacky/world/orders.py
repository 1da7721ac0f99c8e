"""Block orders. Any position can be looked up directly, and no library's random generator is involved."""

import functools
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...core.columns import Array

ORDER_NAMES = ("random", "original")
MASK_64 = 2**64 - 1
_GOLDEN, _FACTOR_1, _FACTOR_2 = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_ARRAY_ROUNDS = [
    (np.array(bits, np.uint64), np.array(by, np.uint64)) for bits, by in ((30, _FACTOR_1), (27, _FACTOR_2))
]
_ARRAY_LAST_SHIFT, _ARRAY_GOLDEN = np.array(31, np.uint64), np.array(_GOLDEN, np.uint64)
_FEW_KEYS = 12  # Up to here, Python's integers are quicker than NumPy's calls.

Words = TypeVar("Words", int, Array)


def mix(word: Words) -> Words:
    """SplitMix64's output function, for a Python integer or a uint64 array."""
    if isinstance(word, int):
        word = ((word ^ (word >> 30)) * _FACTOR_1) & MASK_64
        word = ((word ^ (word >> 27)) * _FACTOR_2) & MASK_64
        return word ^ (word >> 31)
    # Arrays wrap by themselves, and are quicker with array constants than with Python's.
    for shift, factor in _ARRAY_ROUNDS:
        word = (word ^ (word >> shift)) * factor
    return word ^ (word >> _ARRAY_LAST_SHIFT)


def key_of(seed: Words) -> Words:
    """The key of a seed's random order. The key of a key is that of the next episode, when it is given no seed."""
    return mix((seed + 1) & MASK_64)


def next_keys(keys: Array) -> Array | list[int]:
    return key_of(keys) if len(keys) > _FEW_KEYS else [key_of(key) for key in keys.tolist()]


@functools.cache
def _unity_words() -> tuple[int, ...]:
    """The original's list: 1,000 draws of Unity's xorshift128 from seed 1."""
    state = [1]
    for _ in range(3):
        state.append((1812433253 * state[-1] + 1) & 0xFFFFFFFF)
    for _ in range(1000):
        shifted = (state[-4] ^ (state[-4] << 11)) & 0xFFFFFFFF
        state.append(state[-1] ^ (state[-1] >> 19) ^ shifted ^ (shifted >> 8))
    return tuple(state[4:])


@dataclass(frozen=True)
class Order:
    """`listed` blocks come first. Later positions hold what the order `name` has there."""

    name: str = "random"
    type_count: int = 6
    listed: tuple[int, ...] = ()

    def block_at(self, key: int, position: int) -> int:
        if position < len(self.listed):
            return self.listed[position]
        if self.name == "original":
            return _unity_words()[position % 1000] % self.type_count
        return mix((key + position * _GOLDEN) & MASK_64) % self.type_count

    def blocks_at(self, keys: Array, positions: Array) -> Array:
        """`block_at` for arrays. `keys` is uint64."""
        if self.name == "original":
            blocks = self._original_blocks[positions % 1000]
        else:
            blocks = (mix(keys + positions.astype(np.uint64) * _ARRAY_GOLDEN) % self.type_count).astype(np.intp)
        if self.listed:
            blocks = np.where(positions < len(self.listed), np.take(self.listed, positions, mode="clip"), blocks)
        return blocks

    @functools.cached_property
    def _original_blocks(self) -> Array:
        return np.array(_unity_words(), np.intp) % self.type_count
