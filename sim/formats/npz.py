"""NPZ files: reading anyone's with care, and our own export, which holds runs whole."""

import contextlib
import dataclasses
import math
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.address import SceneSpec
from ..core.columns import Array, Arrays
from ..core.errors import InputError
from ..core.files import check_format, replacing
from ..core.learning import Curve
from ..core.run import Run
from . import limits
from .chunks import DamageError, damage_error, plain_array, to_json
from .flatten import curve_facts, curve_from, flatten, spec_from, unflatten
from .text import NotOursError, parse_json, parse_meta

FORMAT = "playhead-runs"
VERSION = 1

_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError, SyntaxError),
    *(ValueError, TypeError, KeyError, IndexError, OverflowError),
)


class Archive(Mapping[str, Array]):
    """The arrays of an NPZ file, each read when it is asked for."""

    def __init__(self, name: str, file: zipfile.ZipFile) -> None:
        self.name, self._file = name, file
        members = file.infolist()
        limits.check_count(name, "arrays", len(members), limits.MAX_ARRAYS)
        unpacked = sum(member.file_size for member in members)
        limits.check_size(name, "its unpacked size", unpacked, limits.MAX_UNPACKED_BYTES)
        self._members = {each.filename[:-4]: each for each in members if each.filename.endswith(".npy")}
        if not self._members:
            if any(each.filename.endswith((".pth", ".pkl")) for each in members):
                raise pickle_error(name)
            remedy = "Unpack it, or if it is a spreadsheet, save it as CSV."
            raise NotOursError(f"{name} is a zip file with no NumPy arrays. {remedy}")

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __getitem__(self, key: str) -> Array:
        member = self._members[key]
        limits.check_size(self.name, f"the array {key!r:.40}", member.file_size, limits.MAX_RUN_BYTES)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{self.name} is packed in a way that NumPy does not use. Save it with numpy.savez.")
        with _explaining(self.name), self._file.open(member) as stream:
            is_first_version = np.lib.format.read_magic(stream) == (1, 0)
            read_header = (
                np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
            )
            shape, is_fortran, dtype = read_header(stream)
            if dtype.hasobject:
                raise InputError(
                    f"{self.name}: the array {key!r:.40} is pickled, and opening it could run code. Save it as numbers "
                    "or text of one shape, and a dict as json.dumps(...)."
                )
            # Checked before anything is allocated: a header can claim any size.
            if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
                raise DamageError(f"the array {key!r:.40} has the wrong size")
            limits.check_count(self.name, "rows", max(shape, default=0), limits.MAX_RUN_BYTES)
            flat = np.frombuffer(bytearray(stream.read()), dtype)
            if dtype.kind == "U" and flat.view(f"{dtype.byteorder}u4").max(initial=0) > sys.maxunicode:
                raise DamageError(f"the array {key!r:.40} is not text")
            return flat.reshape(shape, order="F" if is_fortran else "C")

    def meta(self) -> dict[str, Any]:
        return parse_meta(f"{self.name}, meta", self.text("meta")) if "meta" in self else {}

    def text(self, key: str) -> str | bytes:
        array = self[key]
        if array.dtype == np.uint8:
            return array.tobytes()
        if array.dtype.kind not in "SU" or array.size != 1:
            raise InputError(f"{self.name}: {key} is not text. Write it with json.dumps.")
        return array.item()


@contextlib.contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with _explaining(str(path)):
        file = zipfile.ZipFile(path)
    with file:
        yield Archive(str(path), file)


def pickle_error(name: object) -> InputError:
    return NotOursError(
        f"{name} holds pickled objects, and opening it could run code. To play a trained policy, wrap it in a few "
        "lines as examples/03_wrap_stable_baselines3.py does, and pass that with --agent."
    )


def read_export(archive: Archive, meta: Mapping[str, Any]) -> Iterator[Run | Curve]:
    check_format(meta, FORMAT, VERSION, archive.name)
    keys_by_run: dict[str, list[str]] = {}
    for key in archive:
        keys_by_run.setdefault(key.partition("/")[0], []).append(key)
    specs: dict[int, SceneSpec] = {}
    with _explaining(archive.name):
        for prefix in (f"run_{number}" for number in range(meta["runs"])):
            facts = parse_meta(f"{archive.name}, {prefix}/meta", archive.text(f"{prefix}/meta"))
            if (scene := facts["scene"]) not in specs:
                specs[scene] = spec_from(parse_json(archive.name, str(archive.text(f"scene_{scene}")))[0][1])
            arrays = {key.partition("/")[2]: archive[key] for key in keys_by_run[prefix]}
            yield unflatten(specs[scene], facts, arrays)
        yield from map(curve_from, meta["curves"])


def write_export(path: Path, runs: Iterable[Run], curves: Iterable[Curve]) -> None:
    scenes: dict[SceneSpec, int] = {}
    count = 0
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as file:
        for count, run in enumerate(runs, 1):
            facts, arrays = flatten(run)
            facts |= {"scene": scenes.setdefault(run.spec, len(scenes)), "address": run.spec.address}
            arrays["meta"] = np.array(to_json(facts))
            _write_arrays(file, {f"run_{count - 1}/{key}": array for key, array in arrays.items()})
        texts = {f"scene_{number}": to_json(dataclasses.astuple(spec)) for spec, number in scenes.items()}
        flat_curves = [curve_facts(curve) for curve in curves]
        texts["meta"] = to_json({"format": FORMAT, "version": VERSION, "runs": count, "curves": flat_curves})
        _write_arrays(file, {key: np.array(text) for key, text in texts.items()})


def _write_arrays(file: zipfile.ZipFile, arrays: Arrays) -> None:
    for key, array in arrays.items():
        with file.open(f"{key}.npy", "w", force_zip64=True) as stream:
            np.lib.format.write_array(stream, plain_array(array), allow_pickle=False)


@contextlib.contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _FAULTS as error:
        raise damage_error(name, error) from error
