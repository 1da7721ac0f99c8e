"""Named arrays that grow together, one row at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]


class Columns:
    """A table whose columns are arrays with a common first dimension. The first rows fix names, shapes and types."""

    def __init__(self, arrays: Mapping[str, ArrayLike] | None = None) -> None:
        self._buffers: dict[str, Array] = {}
        self._length = 0
        self._capacity = 0
        if arrays:
            self.extend(arrays)

    def __len__(self) -> int:
        return self._length

    def __contains__(self, name: object) -> bool:
        return name in self._buffers

    def __iter__(self) -> Iterator[str]:
        return iter(self._buffers)

    def __getitem__(self, name: str) -> Array:
        """A view of one column. Copy it before you change it or hand it to a user."""
        return self._buffers[name][: self._length]

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, (self.arrays(),)

    @property
    def is_ready(self) -> bool:
        """Whether the rows can be read without computing them."""
        return True

    def arrays(self, start: int = 0, stop: int | None = None) -> dict[str, Array]:
        """Views of a range of rows of every column, by name."""
        return {name: self[name][start:stop] for name in self._buffers}

    def row(self, index: int) -> dict[str, Array]:
        """A copy of one row."""
        return {name: np.array(self[name][index]) for name in self._buffers}

    def append(self, row: Mapping[str, ArrayLike]) -> None:
        """Adds one row, given without the first dimension."""
        if self._length == self._capacity:
            self.extend({name: np.asarray(value)[None] for name, value in row.items()})
            return
        for name, buffer in self._buffers.items():
            buffer[self._length] = row[name]
        self._length += 1

    def extend(self, rows: Mapping[str, ArrayLike]) -> None:
        """Adds many rows to every column."""
        arrays = {name: np.asarray(value) for name, value in rows.items()}
        if not arrays:
            return
        if not self._buffers:
            self._buffers = {name: array[:0] for name, array in arrays.items()}
        stop = self._length + len(next(iter(arrays.values())))
        if stop == self._length:
            return
        if stop > self._capacity:
            self._grow(max(stop, 2 * self._capacity))
        for name, buffer in self._buffers.items():
            buffer[self._length : stop] = arrays[name]
        self._length = stop

    def truncate(self, length: int) -> None:
        """Drops all rows after the first `length`."""
        self._length = min(self._length, length)

    def _grow(self, capacity: int) -> None:
        """Moves the columns into buffers with room for `capacity` rows."""
        for name, buffer in self._buffers.items():
            grown = np.empty((capacity, *buffer.shape[1:]), buffer.dtype)
            grown[: self._length] = buffer[: self._length]
            self._buffers[name] = grown
        self._capacity = capacity


class LateColumns(Columns):
    """Columns that `compute` makes when they are first read."""

    def __init__(self, compute: Callable[[], Columns]) -> None:
        self._compute = compute

    def __getattr__(self, name: str) -> Any:
        """Computes the columns when their buffers are first needed."""
        if name not in ("_buffers", "_length", "_capacity"):
            raise AttributeError(name)
        vars(self).update(vars(self._compute()))
        return vars(self)[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return super().__reduce__() if self.is_ready else (LateColumns, (self._compute,))

    @property
    def is_ready(self) -> bool:
        """Whether the columns have been computed."""
        return "_buffers" in vars(self)
