"""Other people's files after parsing, before any simulator has made sense of them."""

import abc
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .columns import Array, Arrays


@dataclass(frozen=True)
class SourceRecord:
    """One row of a CSV file, or one object of a JSON file. Keys are lower case. `place` is for messages: "line 12"."""

    place: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class RecordSource:
    """The rows of a JSON, JSON Lines or CSV file. `name` is the file, for messages. In CSV, numbers are text too."""

    name: str
    records: Sequence[SourceRecord]
    is_all_text: bool = False


class StoredArrays(Mapping[str, Array]):
    """Arrays that stay in their file until they are asked for, whole or a block of rows at a time."""

    members: dict[str, Any]  # By each array's name, whatever the reader keeps of it.

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)

    def __contains__(self, key: object) -> bool:
        return key in self.members

    @abc.abstractmethod
    def shape(self, key: str) -> tuple[int, ...]:
        """The shape of an array, without reading its values."""
        ...

    @abc.abstractmethod
    def size_bytes(self, key: str) -> int:
        """About how much memory an array would take, without reading its values."""
        ...

    @abc.abstractmethod
    def blocks(self, key: str, rows: int) -> Iterator[Array]:
        """Reads an array in pieces of `rows` rows."""
        ...


@dataclass(frozen=True, eq=False)
class ArraySource:
    """The named arrays of an NPZ file, a flat HDF5 file, or one Minari episode.

    A Minari episode's arrays are `obs` (T + 1 rows), `action`, `reward`, `terminated`, `truncated` and `info_<key>`,
    with `cost` (T rows) if its infos have one. Its `meta` holds `env_id`, `env_kwargs`, `wrappers`, `seed` and
    `options`.

    Attributes:
        meta: The file's JSON `meta` entry, if it has one.
        address: The scene that the user named, for files that name none.
    """

    name: str
    arrays: Arrays
    meta: Mapping[str, Any] = field(default_factory=dict)
    address: str = ""

    def shape(self, key: str) -> tuple[int, ...]:
        """The shape of an array, without reading it if it is still in its file."""
        return self.arrays.shape(key) if isinstance(self.arrays, StoredArrays) else self.arrays[key].shape

    def size_bytes(self, key: str) -> int:
        """About how much memory an array takes, without reading it if it is still in its file."""
        return self.arrays.size_bytes(key) if isinstance(self.arrays, StoredArrays) else self.arrays[key].nbytes

    def blocks(self, key: str, rows: int) -> Iterator[Array]:
        """An array in pieces of `rows` rows."""
        if isinstance(self.arrays, StoredArrays):
            return self.arrays.blocks(key, rows)
        return blocks_of(self.arrays[key], rows)


def blocks_of(array: Array, rows: int) -> Iterator[Array]:
    """Views of an array in pieces of `rows` rows."""
    return (array[start : start + rows] for start in range(0, len(array), rows))


Source = RecordSource | ArraySource
