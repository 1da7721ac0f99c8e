"""Opening any file or folder as a recording. What a file is follows from its content, not from its name."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core import registry
from ..core.errors import InputError, PlayheadError
from ..core.files import read_error
from ..core.learning import Curve
from ..core.progress import Progress, Work
from ..core.run import Run
from ..core.simulator import Simulator
from ..core.sources import ArraySource, RecordSource, Source
from . import limits, npz, schema, text
from .recording import Recording
from .text import NotOursError

Item = Run | Curve

SUFFIXES = (schema.SUFFIX, ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".npz", ".h5", ".hdf5")

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib", ".ckpt")
_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"


def open_file(path: str | os.PathLike[str], *, address: str = "", missing_ok: bool = False) -> Recording:
    """Opens a recording, a trajectory file, a data set, a curve, or a folder of them.

    Args:
        address: The scene, for arrays that name none.
        missing_ok: Open a recording that does not exist yet as an empty one, which `refresh` fills.
    """
    path = Path(path)
    head = b"" if os.path.isdir(path) else _head(path, missing_ok)  # noqa: PTH112 (`Path` raises on long names.)
    if head.startswith(schema.SQLITE_MAGIC) or (missing_ok and not head and not path.is_dir()):
        return Recording.open(path, missing_ok=missing_ok)
    warnings: list[str] = []
    items = list(read_items(path, address, warnings))
    recording = Recording((i for i in items if isinstance(i, Run)), (i for i in items if isinstance(i, Curve)))
    recording.source, recording.address, recording.warnings = path.absolute(), address, warnings
    return recording


def read_items(path: Path, address: str, warnings: list[str]) -> Iterator[Item]:
    """The runs and curves of a file or folder, one at a time. Files that a folder cannot use go to `warnings`."""
    items = _read_folder(path, address, warnings) if os.path.isdir(path) else _read_file(path, address)  # noqa: PTH112
    seen: set[str] = set()
    for count, item in enumerate(items, 1):
        limits.check_count(path, "runs", count, limits.MAX_RUNS)
        if isinstance(item, Run):
            if item.uid in seen:  # A folder can hold a recording and its copy.
                item.uid = _stable_uid(item.uid, count)
            seen.add(item.uid)
        yield item


def _read_folder(folder: Path, address: str, warnings: list[str]) -> Iterator[Item]:
    paths, is_empty, faults = _files_in(folder, warnings), True, []
    for path in paths:
        try:
            items = list(_read_file(path, address))
        except PlayheadError as error:
            warnings.append(f"Left out: {error}")
            faults += [] if isinstance(error, NotOursError) else [error]
            continue
        for item in items:
            if isinstance(item, Run) and len(paths) > 1:
                item.info.setdefault("file", path.relative_to(folder).as_posix())
            is_empty = False
            yield item
    if is_empty and faults:
        raise faults[0]
    if is_empty:
        if any(name.endswith((".arrow", ".parquet")) for _, _, names in os.walk(folder) for name in names):
            raise InputError(f'{folder} is stored as Arrow or Parquet. Collect it with data_format="hdf5".')
        reason = (
            warnings[0].removeprefix("Left out: ") if warnings else f"Put in files ending in {', '.join(SUFFIXES)}."
        )
        raise InputError(f"The folder {folder} holds no runs. {reason}")


def _files_in(folder: Path, warnings: list[str]) -> list[Path]:
    found, count = [], 0
    for place, folders, names in os.walk(folder, onerror=lambda error: warnings.append(f"Left out: {error}")):
        count += len(folders) + len(names)
        limits.check_count(folder, "files", count, limits.MAX_FOLDER_FILES)
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for name in names:
            is_minari_note = name == "namespace_metadata.json" or (
                name == "metadata.json" and "main_data.hdf5" in names
            )
            if name.lower().endswith(SUFFIXES) and not name.startswith(".") and not is_minari_note:
                found.append(Path(place, name))
    return sorted(found, key=lambda path: [_natural_order(part) for part in path.parts])


def _natural_order(name: str) -> list[str | int]:
    """So that episode 10 comes after episode 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name))]


def _read_file(path: Path, address: str) -> Iterator[Item]:
    head = _head(path)
    return (_import_in_worker if head.startswith(_HDF5_MAGIC) else _import_file)(path, head, address)


def _import_in_worker(path: Path, head: bytes, address: str) -> Iterator[Item]:
    """The HDF5 library crashes or hangs on some damaged files, and must not take a window's unsaved work with it."""
    from ..jobs import Job, WorkerError

    job, heard_at = Job(f"Reading {path.name}", _importing, path, head, address), time.monotonic()
    try:
        while not job.is_done:
            if job.poll(0.2):
                yield from job.take_partials()
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > limits.MAX_HDF5_SILENCE_S:
                raise WorkerError(f"Reading it gave no run for {limits.MAX_HDF5_SILENCE_S:g} s, and was stopped.")
        job.wait()
    except WorkerError as error:
        raise InputError(f"{path} is damaged, or too large for this machine. {error} Save or copy it again.") from error
    finally:
        job.cancel_and_wait()


def _importing(path: Path, head: bytes, address: str) -> Work[None]:
    for count, item in enumerate(_import_file(path, head, address)):
        yield Progress(count, partial=item)


def _import_file(path: Path, head: bytes, address: str) -> Iterator[Item]:
    status, count = path.stat(), 0
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"
    for part in _parse(path, head, address):
        if isinstance(part, Run | Curve):
            yield part
            continue
        for run in _simulator_for(part).import_runs(part):
            count += 1
            run.uid = _stable_uid(identity, count)  # So that an autosave finds its runs again.
            yield run
        if not count:
            raise InputError(f"{part.name} holds no runs. Check that it was saved whole.")


def _parse(path: Path, head: bytes, address: str) -> Iterator[Item | Source]:
    suffix = path.suffix.lower()
    if not head:
        raise InputError(f"{path} is empty. Check that it was saved whole.")
    if head.startswith(schema.SQLITE_MAGIC):
        with Recording.open(path) as recording:
            yield from recording
            yield from recording.curves
    elif head.startswith(_HDF5_MAGIC):
        yield from _parse_hdf5(path, address)
    elif suffix in _PICKLE_SUFFIXES or (head[0] == 0x80 and head[1:2] in b"\2\3\4\5"):
        raise npz.pickle_error(path)
    elif head.startswith((b"PK\3\4", b"PK\5\6")):
        with npz.open_archive(path) as archive:
            meta = archive.meta()
            if meta.get("format") == npz.FORMAT:
                yield from npz.read_export(archive, meta)
            else:
                yield ArraySource(str(path), {key: archive[key] for key in archive if key != "meta"}, meta, address)
    elif suffix in (schema.SUFFIX, ".npz", ".h5", ".hdf5") and not text.looks_like_json(head.decode("latin-1")):
        kind = "a Playhead recording" if suffix == schema.SUFFIX else f"an {suffix[1:].upper()} file"
        raise InputError(f"{path} is not {kind}, or its start is damaged. Check that it is the right file.")
    elif suffix == ".onnx":
        raise NotOursError(f"{path} is a policy, not a file of runs. Pass it with --agent.")
    else:
        yield _parse_text(path)


def _parse_hdf5(path: Path, address: str) -> Iterator[Run | Source]:
    from . import hdf5, minari_in

    with hdf5.open_hdf5(path) as file:
        if minari_in.episode_groups(file):
            yield from minari_in.read_episodes(file, path, address)
            return
        file.check_size(list(file.datasets))
        meta = file.attributes()
        if "meta" in file.datasets and (stored := file.read("meta")).size == 1:
            meta["meta"] = stored.item()
        if isinstance(meta.get("meta"), str):
            meta |= text.parse_meta(f"{path}, meta", meta.pop("meta"))
        yield ArraySource(str(path), hdf5.LazyArrays(file, {key: key for key in file.datasets}), meta, address)


def _parse_text(path: Path) -> Curve | RecordSource:
    name = str(path)
    try:
        limits.check_size(name, "its size", path.stat().st_size, limits.MAX_TEXT_BYTES)
        content = text.decode(name, path.read_bytes())
    except OSError as error:
        raise read_error(path, error) from error
    if not content.strip():
        raise InputError(f"{path} is empty. Check that it was saved whole.")
    if path.suffix.lower() not in _JSON_SUFFIXES and not text.looks_like_json(content):
        source = text.csv_records(name, content, lambda header: _find_simulator(header) is not None)
        if not source.records:
            raise NotOursError(f"{name} has no row of column names that Playhead knows. {_import_hints()}.")
        return source
    values = text.parse_json(name, content)
    if len(values) == 1 and isinstance(document := values[0][1], dict):
        if (curve := _read_curve(name, document)) is not None:
            return curve
        if any(each.file_format == document.get("format", "") for each in registry.simulators().values()):
            raise NotOursError(f"{name} is a scene, and holds no runs. Play it with `playhead run {name}`.")
    return text.json_records(name, values)


def _read_curve(name: str, document: dict[str, Any]) -> Curve | None:
    from ..agents import training_files

    if document.get("format") == training_files.CURVE_FORMAT:
        return training_files.curve_from(document, name)
    curves = (each.import_curve(name, document) for each in registry.simulators().values())
    return next((curve for curve in curves if curve is not None), None)


def _find_simulator(source: Source) -> Simulator | None:
    return next((each for each in registry.simulators().values() if each.recognises(source)), None)


def _simulator_for(source: Source) -> Simulator:
    if (found := _find_simulator(source)) is not None:
        return found
    if isinstance(source, RecordSource):
        keys = list(source.records[0].values) if source.records else []
    else:
        keys = list(source.arrays)
        if source.meta.get("env_id") and "action" in keys:
            raise NotOursError(
                f"{source.name} comes from {source.meta['env_id']!r:.60}, which is none of Playhead's scenes. "
                "If it is one under another name, give its address with --scene."
            )
    listed = ", ".join(f"{key!r:.30}" for key in keys[:8]) + (", ..." if len(keys) > 8 else "")
    raise NotOursError(
        f"{source.name} holds no runs that Playhead knows (it has {listed or 'nothing'}). {_import_hints()}."
    )


def _import_hints() -> str:
    return "; ".join(each.import_hint for each in registry.simulators().values() if each.import_hint)


def _stable_uid(identity: str, count: int) -> str:
    return hashlib.sha256(f"{identity} {count}".encode(errors="replace")).hexdigest()[:32]


def _head(path: Path, missing_ok: bool = False) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path} is a pipe or a device. Save it as a file first.")
        with path.open("rb") as file:
            return file.read(64)
    except FileNotFoundError as error:
        if missing_ok:
            return b""
        raise InputError(f"There is no file {path}. Check the path.") from error
    except OSError as error:
        raise read_error(path, error) from error
