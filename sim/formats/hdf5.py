"""HDF5 files: reading them without following anything that points outside, and writing them to a disk that fills."""

import contextlib
import io
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..core.columns import Array
from ..core.errors import InputError
from . import limits
from .chunks import damage_error

_BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}  # Any other would make HDF5 look for a plug-in.
_BYTES_PER_VARIABLE_ITEM = 1024


class Hdf5File:
    """`datasets` and `groups` hold everything in the file by path, already checked."""

    def __init__(self, name: str, file: h5py.File) -> None:
        self.name = name
        self.datasets: dict[str, int] = {}  # Unpacked bytes.
        self.groups: list[str] = []
        self._file = file
        self._walk(file, "", set())

    def check_size(self, paths: list[str]) -> None:
        unpacked = sum(self.datasets[path] for path in paths)
        limits.check_size(self.name, "its unpacked size", unpacked, limits.MAX_UNPACKED_BYTES)

    def attributes(self, group: str = "/") -> dict[str, Any]:
        with explaining(self.name):
            return {key: _plain(value) for key, value in self._file[group].attrs.items()}

    def read(self, path: str) -> Array:
        limits.check_size(self.name, f"the array {path!r:.60}", self.datasets[path], limits.MAX_RUN_BYTES)
        with explaining(self.name):
            dataset: Any = self._file[path]
            if h5py.check_string_dtype(dataset.dtype):
                return np.array(dataset.asstr(errors="replace")[()], dtype=str)
            return np.asarray(dataset[()])

    def _walk(self, group: h5py.Group, prefix: str, seen: set[Any]) -> None:
        if prefix.count("/") > limits.MAX_NESTING:
            raise InputError(f"{self.name} nests deeper than the limit of {limits.MAX_NESTING} levels. Flatten it.")
        if group.id in seen:
            raise InputError(f"{self.name}: the group {prefix!r:.60} is linked twice. Store each group once.")
        seen.add(group.id)
        limits.check_count(self.name, "arrays", len(self.datasets) + len(self.groups) + len(group), limits.MAX_ARRAYS)
        for key in group:
            path = f"{prefix}{key}"
            if not isinstance(group.get(key, getlink=True), h5py.HardLink):
                raise self._points_elsewhere(path, "an external or soft link")
            item = group[key]
            if isinstance(item, h5py.Group):
                self.groups.append(path)
                self._walk(item, f"{path}/", seen)
            elif isinstance(item, h5py.Dataset) and item.shape is not None:
                self.datasets[path] = self._size_bytes(path, item)

    def _size_bytes(self, path: str, dataset: h5py.Dataset) -> int:
        layout = dataset.id.get_create_plist()
        if layout.get_external_count() or dataset.is_virtual:
            raise self._points_elsewhere(path, "stored in an external file")
        if any(layout.get_filter(at)[0] not in _BUILT_IN_FILTERS for at in range(layout.get_nfilters())):
            raise InputError(f"{self.name}: {path!r:.60} needs a compression plug-in. Save it with gzip instead.")
        item_bytes = _BYTES_PER_VARIABLE_ITEM if dataset.dtype.hasobject else dataset.dtype.itemsize
        return max(math.prod(dataset.shape), math.prod(dataset.chunks or ()), *dataset.shape, 0) * item_bytes

    def _points_elsewhere(self, path: str, how: str) -> InputError:
        return InputError(f"{self.name}: {path!r:.60} is {how}, which is never followed. Copy the data into the file.")


class LazyArrays(Mapping[str, Array]):
    """Datasets under other names, each read when it is first asked for."""

    def __init__(self, file: Hdf5File, paths: Mapping[str, str]) -> None:
        self._file, self._paths = file, paths
        self.known: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self._paths.keys() | self.known.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._paths, *self.known]))

    def __contains__(self, key: object) -> bool:
        return key in self._paths or key in self.known

    def __getitem__(self, key: str) -> Array:
        if key not in self.known:
            self.known[key] = self._file.read(self._paths[key])
        return self.known[key]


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


@contextlib.contextmanager
def open_hdf5(path: Path) -> Iterator[Hdf5File]:
    with contextlib.ExitStack() as stack:
        with explaining(str(path)):
            checked = Hdf5File(str(path), stack.enter_context(h5py.File(path, "r", locking="best-effort")))
        yield checked


@contextlib.contextmanager
def explaining(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except BlockingIOError as error:
        raise InputError(f"{name} is being written by another program. Try again when that has ended.") from error
    except (OSError, RuntimeError, ValueError, KeyError, TypeError, OverflowError, MemoryError) as error:
        raise damage_error(name, error) from error


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return value.decode(errors="replace") if isinstance(value, bytes) else value
