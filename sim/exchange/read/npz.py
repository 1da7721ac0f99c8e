"""NPZ files: reading anyone's with care, and our own export, which holds runs whole."""

import contextlib
import dataclasses
import functools
import itertools
import math
import re
import struct
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...core import limits
from ...core.address import SceneSpec
from ...core.assets import Asset
from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...core.learning import Curve
from ...core.run import Run
from ...core.sources import ArraySource, StoredArrays, blocks_of
from ...core.system.files import check_format, replacing
from ...core.text.json_text import parse_values
from ...recordings.file.assets import checked_asset
from ...recordings.file.chunks import DamageError, checked_json, plain_array, reporting_damage, to_json
from ...recordings.file.flatten import curve_facts, curve_from, flatten, spec_from, unflatten
from .text import NotOursError, parse_meta

FORMAT = "playhead-runs"
VERSION = 1
VERSION_WITH_ASSETS = 2  # Only an export that has assets needs it.
CORRECTIONS_FORMAT = "playhead-corrections"
CORRECTIONS_VERSION = 1

_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError, SyntaxError),
    *(ValueError, TypeError, KeyError, IndexError, OverflowError, struct.error),
)
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")  # Magic, flags, method, CRC, both sizes, lengths of name and extra.
_NPY_HEADER_BYTES = 256  # At most, for an array of ours.
_RUN_FOLDER = re.compile(r"run_([0-9]{1,9})/")
_ASSET_FOLDER = re.compile(r"asset_([0-9a-f]{32})/")

_explaining = functools.partial(reporting_damage, faults=_FAULTS)

OpenMember = Callable[[zipfile.ZipInfo], IO[bytes]]


class Archive(StoredArrays):
    """Arrays of an NPZ file."""

    def __init__(self, name: str, members: Iterable[zipfile.ZipInfo], open_member: OpenMember) -> None:
        self.name, self._open_member = name, open_member
        self.members = {each.filename[:-4]: each for each in members if each.filename.endswith(".npy")}

    def __getitem__(self, key: str) -> Array:
        limits.check_size(self.name, f"the array {key!r:.40}", self.members[key].file_size, limits.MAX_RUN_BYTES)
        with self._opened(key) as (stream, shape, is_fortran, dtype):
            limits.check_count(self.name, "rows", max(shape, default=0), limits.MAX_RUN_BYTES)
            return _values(key, stream.read(), dtype).reshape(shape, order="F" if is_fortran else "C")

    def shape(self, key: str) -> tuple[int, ...]:
        with self._opened(key) as (_, shape, _, _):
            return shape

    def size_bytes(self, key: str) -> int:
        return max(self.members[key].file_size - _NPY_HEADER_BYTES, 0)

    def blocks(self, key: str, rows: int) -> Iterator[Array]:
        with self._opened(key) as (stream, shape, is_fortran, dtype):
            block_bytes = min(rows, shape[0]) * math.prod(shape[1:]) * dtype.itemsize
            if is_fortran or not block_bytes:  # Stored by columns, as pandas gives them.
                yield from blocks_of(self[key], rows)
                return
            limits.check_size(self.name, f"a part of {key!r:.40}", block_bytes, limits.MAX_RUN_BYTES)
            while data := stream.read(block_bytes):
                yield _values(key, data, dtype).reshape(-1, *shape[1:])

    def check_size(self) -> None:
        limits.check_count(self.name, "arrays", len(self), limits.MAX_ARRAYS)
        unpacked = sum(member.file_size for member in self.members.values())
        limits.check_size(self.name, "its unpacked size", unpacked, limits.MAX_UNPACKED_BYTES)

    @contextlib.contextmanager
    def _opened(self, key: str) -> Iterator[tuple[IO[bytes], tuple[int, ...], bool, np.dtype[Any]]]:
        """The stream of an array's values, its shape, whether it is stored by columns, and its type."""
        member = self.members[key]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{self.name} is packed in a way that NumPy does not use. Save it with numpy.savez.")
        with _explaining(self.name), self._open_member(member) as stream:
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
            yield stream, shape, is_fortran, dtype

    def meta(self) -> dict[str, Any]:
        return parse_meta(f"{self.name}, meta", self.text("meta")) if "meta" in self else {}

    def text(self, key: str) -> str | bytes:
        array = self[key]
        if array.dtype == np.uint8:
            return array.tobytes()
        if array.dtype.kind not in "SU" or array.size != 1:
            raise InputError(f"{self.name}: {key} is not text. Write it with json.dumps.")
        return array.item()


def read_npz(path: Path, address: str) -> Iterator[Run | Curve | ArraySource]:
    name = str(path)
    with _explaining(name), path.open("rb") as file:
        first, open_member = next(_members_in_order(file), None), functools.partial(_open_in_place, file)
        if first is not None and first.filename.startswith("run_0/"):
            shared = Archive(name, (m for m in _members_in_order(file) if _run_number(m) < 0), open_member)
            if shared.meta().get("format") == FORMAT:
                yield from _read_export(shared, _members_in_order(file), open_member)
                return
    with _explaining(name):
        zipped = zipfile.ZipFile(path)
    with zipped:
        archive = Archive(name, zipped.infolist(), zipped.open)
        if not archive:
            if any(each.endswith((".pth", ".pkl")) for each in zipped.namelist()):
                raise pickle_error(name)
            remedy = "Unpack it, or if it is a spreadsheet, save it as CSV."
            raise NotOursError(f"{name} is a zip file with no NumPy arrays. {remedy}")
        if (meta := archive.meta()).get("format") == FORMAT:  # An export that another program has packed again.
            yield from _read_export(archive, sorted(zipped.infolist(), key=_run_number), zipped.open)
        elif meta.get("format") == CORRECTIONS_FORMAT:
            raise corrections_error(name)
        else:
            archive.check_size()
            archive.members.pop("meta", None)
            yield ArraySource(name, archive, meta, address)


def is_export(path: Path) -> bool:
    """Whether a file is one of our exports, with nothing added."""
    with contextlib.suppress(InputError), _explaining(str(path)), path.open("rb") as file:
        others = (member for member in _members_in_order(file) if _run_number(member) < 0)
        shared = Archive(str(path), others, functools.partial(_open_in_place, file))
        is_all_ours = all(re.fullmatch(r"meta|scene_[0-9]+", key) or _ASSET_FOLDER.match(key) for key in shared)
        return is_all_ours and shared.meta().get("format") == FORMAT
    return False


def corrections_error(name: object) -> InputError:
    """The error for opening an export of corrections."""
    return NotOursError(f"{name} holds corrections to train on, and no whole run. Open the file that they came from.")


def pickle_error(name: object) -> InputError:
    return NotOursError(
        f"{name} holds pickled objects, and opening it could run code. If it is a checkpoint, play it with "
        "`playhead run ADDRESS --agent FILE`. If it holds runs, save their arrays with numpy.savez."
    )


def _read_export(shared: Archive, members: Iterable[zipfile.ZipInfo], open_member: OpenMember) -> Iterator[Run | Curve]:
    name, meta, count = shared.name, shared.meta(), 0
    check_format(meta, FORMAT, VERSION_WITH_ASSETS, name)
    assets = _ExportedAssets(shared)
    spec_of = functools.cache(lambda scene: spec_from(parse_values(name, str(shared.text(f"scene_{scene}")))[0][1]))
    with _explaining(name):
        limits.check_count(name, "runs", meta["runs"], limits.MAX_RUNS)
        for number, own in itertools.groupby((m for m in members if _run_number(m) >= 0), _run_number):
            archive, count = Archive(name, own, open_member), count + 1
            size_bytes = sum(member.file_size for member in archive.members.values())
            limits.check_size(name, f"run {number}", size_bytes, 2 * limits.MAX_RUN_BYTES)
            facts = parse_meta(f"{name}, run_{number}/meta", archive.text(f"run_{number}/meta"))
            arrays = {key.partition("/")[2]: archive[key] for key in archive}
            run = unflatten(spec_of(facts["scene"]), facts, arrays, assets=assets)
            yield run  # Held until the next is read, which finds the assets that they share in memory.
        if count != meta["runs"]:
            raise DamageError(f"it has {count} of its {meta['runs']} runs")
        yield from map(curve_from, meta["curves"])


class _ExportedAssets:
    """An export's assets, each of which is the arrays in a folder `asset_DIGEST/`."""

    def __init__(self, shared: Archive) -> None:
        self.name, self._shared = shared.name, shared
        self._keys_by_digest: dict[str, list[str]] = {}
        for key in shared:
            if match := _ASSET_FOLDER.match(key):
                self._keys_by_digest.setdefault(match[1], []).append(key)

    def size_bytes(self, digest: str) -> int:
        return sum(map(self._shared.size_bytes, self._keys_by_digest.get(digest, [])))

    def load(self, digest: str, limit_bytes: int) -> Asset:
        """Reads an asset. A zip's member never gives more than its stated size, so the limit holds already."""
        keys = self._keys_by_digest.get(digest, [])
        return checked_asset({key.partition("/")[2]: self._shared[key] for key in keys}, digest)


def _members_in_order(file: IO[bytes]) -> Iterator[zipfile.ZipInfo]:
    """Walks from one member's header to the next. `ZipFile` holds its whole index, 20 kB for each of our runs."""
    offset = 0
    while True:
        file.seek(offset)
        header = file.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size, b"\0")
        magic, flags, method, checksum, packed_size, size, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        if magic != b"PK\3\4" or flags & 0b1001:  # The index; or a member that is encrypted, or gives no size here.
            return
        member = zipfile.ZipInfo(file.read(name_size).decode(errors="replace"))
        if 0xFFFFFFFF in (size, packed_size):
            size, packed_size = struct.unpack("<4xQQ", file.read(20))  # Zip64's extra field.
        member.header_offset = offset + _LOCAL_HEADER.size + name_size + extra_size
        member.compress_type, member.CRC, member.compress_size, member.file_size = method, checksum, packed_size, size
        offset = member.header_offset + packed_size
        yield member


def _open_in_place(file: Any, member: zipfile.ZipInfo) -> Any:
    """Opens one of `_members_in_order`, whose `header_offset` is that of its data."""
    file.seek(member.header_offset)
    return zipfile.ZipExtFile(file, "r", member)


def _run_number(member: zipfile.ZipInfo) -> int:
    return int(match[1]) if (match := _RUN_FOLDER.match(member.filename)) else -1


def _values(key: str, data: bytes, dtype: np.dtype[Any]) -> Array:
    flat = np.frombuffer(bytearray(data), dtype)
    if dtype.kind == "U" and flat.view(f"{dtype.byteorder}u4").max(initial=0) > sys.maxunicode:
        raise DamageError(f"the array {key!r:.40} is not text")
    return flat


def write_export(path: Path, runs: Iterable[Run], curves: Iterable[Curve]) -> None:
    scenes: dict[SceneSpec, int] = {}
    written_assets: set[str] = set()
    count = 0
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as file:
        for count, run in enumerate(runs, 1):
            facts, arrays = flatten(run)
            facts |= {"scene": scenes.setdefault(run.spec, len(scenes)), "address": run.spec.address}
            limits.check_size("This run", "its size", sum(a.nbytes for a in arrays.values()), limits.MAX_RUN_BYTES)
            arrays["agents"] = np.array(run.actors, str)  # Who took each step, for those who read the arrays alone.
            arrays["meta"] = np.array(checked_json(facts))
            _write_arrays(file, {f"run_{count - 1}/{key}": array for key, array in arrays.items()})
            for asset in run.assets.distinct():
                if asset.digest not in written_assets:
                    _write_arrays(file, {f"asset_{asset.digest}/{key}": array for key, array in asset.arrays.items()})
                    written_assets.add(asset.digest)
        version = VERSION_WITH_ASSETS if written_assets else VERSION
        texts = {f"scene_{number}": to_json(dataclasses.astuple(spec)) for spec, number in scenes.items()}
        flat_curves = [curve_facts(curve) for curve in curves]
        texts["meta"] = checked_json({"format": FORMAT, "version": version, "runs": count, "curves": flat_curves})
        _write_arrays(file, {key: np.array(text) for key, text in texts.items()})


def _write_arrays(file: zipfile.ZipFile, arrays: Arrays) -> None:
    for key, array in arrays.items():
        with file.open(f"{key}.npy", "w", force_zip64=True) as stream:
            np.lib.format.write_array(stream, plain_array(array), allow_pickle=False)
