"""The runs and curves of one file. What a file is follows from its content, not from its name."""

import hashlib
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ... import registry
from ...core import limits
from ...core.errors import InputError
from ...core.learning import Curve
from ...core.run import Run, library_versions
from ...core.runner import TIME_LIMIT
from ...core.simulator import Importer
from ...core.sources import ArraySource, RecordSource, Source
from ...core.system.desktop import shell_word
from ...core.system.files import missing_error, read_error
from ...recordings.file import queue, schema
from ...recordings.file.store import Store
from . import npz, text
from .text import NotOursError

HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib", ".ckpt")


def read_file(path: Path, address: str, warnings: list[str]) -> Iterator[Run | Curve]:
    """`address` is the scene for arrays that name none. What has to be left out is told in `warnings`."""
    status, count = path.stat(), 0
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"
    for part in _parse(path, address, warnings):
        if isinstance(part, Run | Curve):
            yield part
            continue
        for run in _importer_for(part).runs(part):
            count += 1
            if run.versions == library_versions():  # The default, and no record of what wrote the file.
                run.versions = {}
            if isinstance(part, ArraySource):
                _note_time_limit(run, part.meta.get("max_episode_steps"))
            run.uid = stable_uid(identity, count)  # So that an autosave finds its runs again.
            yield run
        if not count:
            raise InputError(f"{part.name} holds no runs. Check that it was saved whole.")


def _note_time_limit(run: Run, limit: object) -> None:
    """An episode that ended by itself does not show the limit at which its branches would have been cut."""
    if type(limit) is int and run.outcome != "truncated" and len(run.steps) < limit:
        run.info[TIME_LIMIT] = limit


def _parse(path: Path, address: str, warnings: list[str]) -> Iterator[Run | Curve | Source]:
    suffix, head = path.suffix.lower(), head_of(path)
    if not head:
        raise InputError(f"{path} is empty. Check that it was saved whole.")
    if head.startswith(schema.SQLITE_MAGIC):
        warnings += queue.settle(path)
        with Store(path) as store:
            with store.reading():
                state = store.state()
                ids, curves = store.ids(state), store.curves(state)
            yield from map(store.load, ids)
            yield from curves
    elif head.startswith(HDF5_MAGIC):
        yield from _parse_hdf5(path, address)
    elif suffix in _PICKLE_SUFFIXES or (head[0] == 0x80 and head[1:2] in b"\2\3\4\5"):
        raise npz.pickle_error(path)
    elif head.startswith((b"PK\3\4", b"PK\5\6")):
        yield from npz.read_npz(path, address)
    elif suffix in (schema.SUFFIX, ".npz", ".h5", ".hdf5") and not text.looks_like_json(head.decode("latin-1")):
        kind = "a Playhead recording" if suffix == schema.SUFFIX else f"an {suffix[1:].upper()} file"
        raise InputError(f"{path} is not {kind}, or its start is damaged. Check that it is the right file.")
    elif suffix == ".onnx":
        raise NotOursError(f"{path} is a policy, not a file of runs. Pass it with --agent.")
    else:
        yield _parse_text(path, warnings)


def _parse_hdf5(path: Path, address: str) -> Iterator[Run | Source]:
    from . import hdf5, minari as minari_in

    with hdf5.open_hdf5(path) as file:
        if episodes := minari_in.episode_names(str(path), file):
            yield from minari_in.read_episodes(file, episodes, path, address)
            return
        arrays, meta = hdf5.Hdf5Arrays(str(path), file), hdf5.attributes(str(path), file)
        arrays.check_size()
        if "meta" in arrays and (stored := arrays["meta"]).size == 1:
            meta["meta"] = stored.item()
        if isinstance(meta.get("meta"), str):
            meta |= text.parse_meta(f"{path}, meta", meta.pop("meta"))
        yield ArraySource(str(path), arrays, meta, address)


def _parse_text(path: Path, warnings: list[str]) -> Curve | RecordSource:
    name = str(path)
    try:
        limits.check_size(name, "its size", path.stat().st_size, limits.MAX_TEXT_BYTES)
        content = text.decode(name, path.read_bytes())
    except OSError as error:
        raise read_error(path, error) from error
    if not content.strip():
        raise InputError(f"{path} is empty. Check that it was saved whole.")
    if re.match(r"\s*<[?!A-Za-z]", content):
        raise NotOursError(
            f"{name} is XML or HTML, such as a MuJoCo model or a replay, and holds no runs that Playhead reads. "
            "Give a recording, or a scene from `playhead list`."
        )
    if path.suffix.lower() not in _JSON_SUFFIXES and not text.looks_like_json(content):
        source = text.csv_records(name, content, lambda header: _find_importer(header) is not None, warnings)
        if not source.records:
            raise NotOursError(
                f"{name} has no row of column names that Playhead knows. {_import_hints()}; a training log needs a "
                "column of steps named TotalEnvSteps."
            )
        return source
    values = text.parse_log(name, content, warnings)
    if len(values) == 1 and isinstance(document := values[0][1], dict):
        if (curve := _read_curve(name, document)) is not None:
            return curve
        if str(document.get("format")) in registry.scene_formats():
            raise NotOursError(
                f"{name} is a scene, and holds no runs. Play it with `playhead run {shell_word(name)} --agent random`."
            )
    return text.json_records(name, values)


def _read_curve(name: str, document: dict[str, Any]) -> Curve | None:
    from ...policies import trained as training_files

    if document.get("format") == training_files.CURVE_FORMAT:
        return training_files.curve_from(document, name)
    curves = (each.curve(name, document) for each in _importers())
    return next((curve for curve in curves if curve is not None), None)


def _importers() -> Iterator[Importer]:
    return filter(None, (each.importer() for each in registry.simulators().values()))


def _find_importer(source: Source) -> Importer | None:
    return next((each for each in _importers() if each.recognises(source)), None)


def _importer_for(source: Source) -> Importer:
    if (found := _find_importer(source)) is not None:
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
    return "; ".join(each.hint for each in _importers() if each.hint)


def stable_uid(identity: str, count: int) -> str:
    return hashlib.sha256(f"{identity} {count}".encode(errors="replace")).hexdigest()[:32]


def head_of(path: Path, missing_ok: bool = False) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path} is a pipe or a device. Save it as a file first.")
        with path.open("rb") as file:
            return file.read(64)
    except FileNotFoundError as error:
        if missing_ok:
            return b""
        raise missing_error(path) from error
    except OSError as error:
        raise read_error(path, error) from error
