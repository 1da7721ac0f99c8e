"""The tensors in a file of `torch.save`, which is a zip of one pickle and the raw storages that it refers to."""

import functools
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core import limits
from ...core.columns import Array
from ...core.errors import InputError
from ...core.system.files import missing_error
from ...core.system.inputs import note_input
from .pickles import WAY_OUT, Made, explaining_damage, read_pickle

_DTYPES = {"Float": "<f4", "Double": "<f8", "Half": "<f2", "Long": "<i8", "Int": "<i4", "Bool": "?"}


def read_whole(path: Path) -> bytes:
    with explaining_damage(path):
        if not path.is_file():
            raise missing_error(path)
        note_input(path)
        _check_size(path, path.stat().st_size)
        return path.read_bytes()


def open_zip(name: object, data: bytes) -> zipfile.ZipFile:
    if data.startswith(b"\x80"):
        read_pickle(name, data)  # If it would run code, this says so.
        raise InputError(f"{name} is a bare pickle, or from a torch older than 1.6. {WAY_OUT}")
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in archive.infolist()):
        raise zipfile.BadZipFile("packed in a way that no training library uses")
    _check_size(name, sum(each.file_size for each in archive.infolist()))
    return archive


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than the size that `open_zip` checked."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def read_tensors(name: object, data: bytes) -> dict[str, Array]:
    """The tensors of a state dict, or of a dict of state dicts, where they are named `outer/inner`."""
    with explaining_damage(name):
        archive = open_zip(name, data)
        pickles = [each for each in archive.namelist() if each.endswith("/data.pkl")]
        saved = read_pickle(name, read_member(archive, pickles[0]))
        storage = functools.cache(functools.partial(read_member, archive))
        storage_folder = pickles[0].removesuffix(".pkl") + "/"
        tensors, size_bytes = {}, 0
        for count, (key, value) in enumerate(_entries(saved)):
            limits.check_count(name, "entries", count, limits.MAX_TENSORS)
            if isinstance(value, Made) and value.kind == "_rebuild_tensor_v2":
                stored, offset, shape, strides = value.arguments[:4]
                dtype = np.dtype(_DTYPES[stored.arguments[1].last.removesuffix("Storage")])
                steps = [int(stride) * dtype.itemsize for stride in strides[:32]]
                # NumPy checks that the view lies within the buffer.
                stored_bytes = storage(storage_folder + stored.arguments[2])
                tensors[key] = np.ndarray(shape, dtype, stored_bytes, int(offset) * dtype.itemsize, steps)
                size_bytes += tensors[key].nbytes  # Views may overlap, so they can be larger than the file.
                _check_size(name, size_bytes)
        return tensors


def _entries(saved: Any) -> Iterator[tuple[str, Any]]:
    for outer, value in saved.items() if isinstance(saved, dict) else ():
        if isinstance(value, dict):
            yield from ((f"{outer!s:.200}/{inner!s:.200}", item) for inner, item in value.items())
        else:
            yield f"{outer!s:.200}", value


def _check_size(name: object, size_bytes: int) -> None:
    if size_bytes > limits.MAX_CHECKPOINT_BYTES:
        raise InputError(f"{name} is over the limit of {limits.MAX_CHECKPOINT_BYTES // limits.MB} MB. {WAY_OUT}")
