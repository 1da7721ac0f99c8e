"""One game in progress. It works on Python lists, which beat NumPy at this size."""

import functools
import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.columns import Array, Arrays
from ...core.errors import InputError
from .boards import deal
from .orders import Order
from .rules import Rules, tables_of

NO_BLOCK = -1


def action_space(rules: Rules) -> spaces.MultiDiscrete:
    return spaces.MultiDiscrete([rules.width, rules.depth])


def observation_space(rules: Rules) -> spaces.Box:
    high = np.ones(1 + rules.column_count * rules.layers, np.float32)
    high[0] = max(len(rules.block_set) - 1, 1)
    return spaces.Box(np.zeros_like(high), high)


def heights_seen(rules: Rules, observations: Array) -> Array:
    """The height of each column, (..., columns), from observations."""
    cells = observations[..., 1:].reshape(*observations.shape[:-1], rules.layers, rules.column_count)
    return ((cells > 0.5) * np.arange(1, rules.layers + 1, dtype=np.int16)[:, None]).max(axis=-2)


@functools.lru_cache(maxsize=16)
def _moves(rules: Rules) -> list[list[tuple[Any, ...]]]:
    """By block type and placement: a reader of its columns' heights, the columns, its cells, its height, its gains."""
    tables, moves = tables_of(rules), []
    for block, (_, _, height) in enumerate(rules.sizes):
        moves.append([])
        for covered, gains in zip(tables.covers[block], tables.gains[block].tolist(), strict=True):
            columns = np.flatnonzero(covered).tolist()
            cells = [1 + rise * rules.column_count + column for rise in range(height) for column in columns]
            moves[-1].append((operator.itemgetter(columns[0], *columns), columns, cells, height, gains))
    return moves


class Game:
    """`block` is the one to drop next. `last_move` is the block type, placement and layer of the one before."""

    def __init__(self, rules: Rules, order: Order) -> None:
        self.rules, self.order = rules, order
        self._moves = _moves(rules)
        self._placements = {action: index for index, action in enumerate(np.ndindex(rules.grid[:2]))}
        self._layers, self._column_count = rules.layers, rules.column_count
        # Spare layers take the parts of the last block that pass the ceiling.
        spare = int(tables_of(rules).block_heights.max())
        self._buffer = np.zeros(1 + rules.column_count * (rules.layers + spare), np.float32)
        self._writer: Any = memoryview(self._buffer)  # pyright: ignore[reportArgumentType]
        self.observation = self._buffer[: 1 + rules.column_count * rules.layers]
        self.reset(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.rules, self.order), (self.key, self.frame())

    def __setstate__(self, state: tuple[int, Arrays]) -> None:
        self.restore(*state)

    def reset(self, key: int) -> None:
        self.key = key
        self.heights = [0] * self._column_count
        self.last_move = (NO_BLOCK, 0, 0)
        self.is_over = False
        self._buffer.fill(0.0)
        self._deal(0)
        # An envelope that no block fits still gets one move, since a game cannot end before it starts.
        self.is_over = False

    def placement_of(self, action: Any) -> int:
        try:
            return self._placements[tuple(action.tolist() if isinstance(action, np.ndarray) else action)]
        except (KeyError, TypeError):
            shown = " ".join(str(action.tolist() if isinstance(action, np.ndarray) else repr(action)).split())
            raise InputError(
                f"The action {shown:.80} names no column. Give two whole numbers: x from 0 to "
                f"{self.rules.width - 1} and z from 0 to {self.rules.depth - 1}."
            ) from None

    def drop(self, action: Any) -> float:
        """Drops the next block, and returns its reward."""
        placement = self.placement_of(action)
        if self.is_over:
            raise InputError("The game is over. Reset it before dropping another block.")
        heights, writer = self.heights, self._writer
        read_heights, columns, cells, height, gains = self._moves[self.block][placement]
        base = max(read_heights(heights))
        reward, top = gains[base], base + height
        if self.rules.overhang:
            reward -= self.rules.overhang * sum(heights[column] < base for column in columns)
        for column in columns:
            heights[column] = top
        start = base * self._column_count
        for cell in cells:
            writer[start + cell] = 1.0
        self.last_move = (self.block, placement, base)
        self.is_over = top >= self._layers
        self._deal(self.position + 1)
        return reward

    def set_block(self, block: int) -> None:
        """Puts another block in the place of the next."""
        self.block = self._writer[0] = block

    def _deal(self, position: int) -> None:
        if self.rules.envelope is None:
            self.block, self.position = self.order.block_at(self.key, position), position
        else:
            heights = np.array(self.heights, np.int16)[:, None]
            dealt = deal(self.rules, self.order, np.array([self.key], np.uint64), np.array([position]), heights)
            self.block, self.position, is_complete = (values.item() for values in dealt)
            self.is_over |= is_complete
        self._writer[0] = self.block

    def frame(self) -> dict[str, Array]:
        """`corner` is the x, z and layer of the low corner of `block`, the one that has just landed."""
        block, placement, base = self.last_move
        x, z = divmod(placement, self.rules.depth)
        offset_x, offset_z = self.rules.block_set[block].offset if block != NO_BLOCK else (0, 0)
        return {
            "block": np.array(block, np.int16),
            "corner": np.array((x + offset_x, z + offset_z, base), np.int16),
            "next_block": np.array(self.block, np.int16),
            "order_position": np.array(self.position, np.int32),
            "heights": np.array(self.heights, np.int16).reshape(self.rules.grid[:2]),
            "cells": self.observation[1:].astype(np.uint8).reshape(self.rules.cells_shape),
            "is_over": np.array(self.is_over),
        }

    def restore(self, key: int, frame: Arrays) -> None:
        block, (x, z, base) = int(frame["block"]), frame["corner"].tolist()
        offset_x, offset_z = self.rules.block_set[block].offset if block != NO_BLOCK else (0, 0)
        self.last_move = (block, (x - offset_x) * self.rules.depth + z - offset_z, base)
        self.key, self.block, self.position = key, int(frame["next_block"]), int(frame["order_position"])
        self.heights = frame["heights"].ravel().tolist()
        self.is_over = bool(frame["is_over"])
        self.observation[0], self.observation[1:] = self.block, frame["cells"].ravel()
