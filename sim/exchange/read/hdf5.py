"""HDF5 files: reading them without following anything that points outside, and writing them to a disk that fills."""

import functools
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...core import limits
from ...core.columns import Array
from ...core.errors import InputError
from ...core.sources import StoredArrays, blocks_of
from ...core.system.confinement import check_readable
from ...recordings.file.chunks import reporting_damage

_BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}  # Any other would make HDF5 look for a plug-in.
_BYTES_PER_VARIABLE_ITEM = 1024
_MAX_WINDOW_BYTES = 32 * limits.MB
_METADATA_CACHE_BYTES = limits.MB
_FAULTS = (OSError, RuntimeError, ValueError, KeyError, TypeError, OverflowError, MemoryError)

explaining = functools.partial(reporting_damage, faults=_FAULTS)


class Hdf5Arrays(StoredArrays):
    """All the datasets in a group and below it, checked, by their paths from there."""

    def __init__(self, name: str, group: h5py.Group) -> None:
        self.name = name
        self._group = group
        self.members: dict[str, int] = {}  # Their sizes in bytes.
        with explaining(name):
            self._walk(group, "", set())

    def __getitem__(self, key: str) -> Array:
        limits.check_size(self.name, f"the array {key!r:.60}", self.members[key], limits.MAX_RUN_BYTES)
        with explaining(self.name):
            return _read(self._group[key], ())

    def shape(self, key: str) -> tuple[int, ...]:
        dataset: Any = self._group[key]
        return dataset.shape

    def size_bytes(self, key: str) -> int:
        return self.members[key]

    def blocks(self, key: str, rows: int) -> Iterator[Array]:
        dataset: Any = self._group[key]
        block_bytes = rows * self.members[key] // max(len(dataset), rows)
        limits.check_size(self.name, f"a part of {key!r:.60}", block_bytes, limits.MAX_RUN_BYTES)
        # Reading less than a chunk would unpack that chunk again for every block.
        blocks_per_chunk = math.ceil((dataset.chunks or (1,))[0] / rows)
        window = rows * max(min(blocks_per_chunk, _MAX_WINDOW_BYTES // max(block_bytes, 1)), 1)
        for start in range(0, len(dataset), window):
            with explaining(self.name):
                values = _read(dataset, slice(start, start + window))
            yield from blocks_of(values, rows)

    def check_size(self) -> None:
        limits.check_size(self.name, "its unpacked size", sum(self.members.values()), limits.MAX_UNPACKED_BYTES)

    def _walk(self, group: h5py.Group, prefix: str, seen: set[Any]) -> None:
        if prefix.count("/") > limits.MAX_NESTING:
            raise InputError(f"{self.name} nests deeper than the limit of {limits.MAX_NESTING} levels. Flatten it.")
        if group.id in seen:
            raise InputError(f"{self.name}: the group {prefix!r:.60} is linked twice. Store each group once.")
        seen.add(group.id)
        limits.check_count(self.name, "arrays", len(self) + len(seen) + len(group), limits.MAX_ARRAYS)
        for key in map(str, group):
            item = member(self.name, group, key)
            if isinstance(item, h5py.Group):
                self._walk(item, f"{prefix}{key}/", seen)
            elif isinstance(item, h5py.Dataset) and item.shape is not None:
                self.members[prefix + key] = self._size_bytes(prefix + key, item)

    def _size_bytes(self, path: str, dataset: h5py.Dataset) -> int:
        layout = dataset.id.get_create_plist()
        if layout.get_external_count() or dataset.is_virtual:
            raise _points_elsewhere(self.name, path, "stored in an external file")
        if any(layout.get_filter(at)[0] not in _BUILT_IN_FILTERS for at in range(layout.get_nfilters())):
            raise InputError(f"{self.name}: {path!r:.60} needs a compression plug-in. Save it with gzip instead.")
        item_bytes = _BYTES_PER_VARIABLE_ITEM if dataset.dtype.hasobject else dataset.dtype.itemsize
        chunk_bytes = math.prod(dataset.chunks or ()) * dataset.dtype.itemsize
        limits.check_size(self.name, f"a chunk of {path!r:.60}", chunk_bytes, 4 * limits.MAX_RUN_BYTES)
        return max(math.prod(dataset.shape), *dataset.shape, 0) * item_bytes


def member(name: str, group: h5py.Group, key: str) -> Any:
    """`group[key]`, unless that is a link, which could lead to another file."""
    with explaining(name):
        if not isinstance(group.get(key, getlink=True), h5py.HardLink):
            raise _points_elsewhere(name, key, "an external or soft link")
        return group[key]


def attributes(name: str, group: h5py.Group) -> dict[str, Any]:
    with explaining(name):
        return {key: _plain(value) for key, value in group.attrs.items()}


class ForgivingFile(io.FileIO):
    """A new file for HDF5, which crashes the process if a write fails. Here such writes go to memory instead."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self._failure: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def raise_failure(self) -> None:
        if self._failure is not None:
            raise self._failure

    def write(self, data: Any) -> int:
        start, view, done = self.tell(), memoryview(data).cast("B"), 0
        try:
            while self._failure is None and done < len(view):
                done += super().write(view[done:])
        except OSError as error:
            self._failure = error.with_traceback(None)
        if done < len(view):
            self._unwritten.append((start, bytes(view)))
            self.seek(start + len(view))
        return len(view)

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer).cast("B")
        count = super().readinto(view) or 0
        view[count:] = bytes(len(view) - count)
        for at, data in self._unwritten:
            low, high = max(at, start), min(at + len(data), start + len(view))
            if low < high:
                view[low - start : high - start] = data[low - at : high - at]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self._failure = error.with_traceback(None)
            return size or 0


def open_hdf5(path: Path) -> h5py.File:
    check_readable(path)
    with explaining(str(path)):
        file = h5py.File(path, "r", locking="best-effort")
        # Left to grow, this cache takes hundreds of MB over a data set of many small episodes.
        cache = file.id.get_mdc_config()
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = _METADATA_CACHE_BYTES
        file.id.set_mdc_config(cache)
        return file


def _points_elsewhere(name: str, path: str, how: str) -> InputError:
    return InputError(f"{name}: {path!r:.60} is {how}, which is never followed. Copy the data into the file.")


def _read(dataset: Any, rows: Any) -> Array:
    if h5py.check_string_dtype(dataset.dtype):
        return np.array(dataset.asstr(errors="replace")[rows], dtype=str)
    return np.asarray(dataset[rows])


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return value.decode(errors="replace") if isinstance(value, bytes) else value
