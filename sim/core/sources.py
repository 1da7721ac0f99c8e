"""Other people's files after parsing, before any simulator has made sense of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .columns import Arrays


@dataclass(frozen=True)
class Record:
    """One row of a CSV file, or one object of a JSON file. Keys are lower case. `place` is for messages: "line 12"."""

    place: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class RecordSource:
    """From JSON, JSON Lines or CSV. `name` is the file, for messages."""

    name: str
    records: Sequence[Record]


@dataclass(frozen=True, eq=False)
class ArraySource:
    """From an NPZ file, a flat HDF5 file, or one Minari episode.

    A Minari episode's arrays are `obs` (T + 1 rows), `action`, `reward`, `terminated`, `truncated` and `info_<key>`,
    with `cost` (T rows) if its infos have one. Its `meta` holds `env_id`, `env_kwargs`, `seed` and `options`.

    Attributes:
        meta: The file's JSON `meta` entry, if it has one.
        address: The scene that the user named, for files that name none.
    """

    name: str
    arrays: Arrays
    meta: Mapping[str, Any] = field(default_factory=dict)
    address: str = ""


Source = RecordSource | ArraySource
