"""What training writes: trained agents, checkpoints and curves. All are versioned, and none holds a pickle."""

import contextlib
import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import registry
from ..core.columns import Arrays
from ..core.errors import InputError
from ..core.learning import Curve, TrainRequest
from ..core.scene import Scene
from ..core.system.files import check_format, check_replaceable, read_document, replacing, write_error, write_text

AGENT_FORMAT = "playhead-agent"
CHECKPOINT_FORMAT = "playhead-checkpoint"
CURVE_FORMAT = "playhead-curve"
VERSION = 1
MAX_UNPACKED_BYTES = 2**30
_IDENTITY = ("target", "learner", "seed", "fold")


@dataclass(frozen=True, eq=False)
class Bundle:
    """Arrays with a JSON description, stored as one NPZ file."""

    path: Path
    meta: Mapping[str, Any]
    arrays: Arrays


def write_bundle(path: Path, file_format: str, meta: Mapping[str, Any], arrays: Arrays) -> None:
    text = json.dumps({**meta, "format": file_format, "version": VERSION})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(path, error) from error
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, meta=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_bundle(path: Path, file_format: str) -> Bundle:
    with _reading(path, file_format), np.load(path, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB. Check that it is the right file.")
        meta = json.loads(archive["meta"].tobytes())
        check_format(meta, file_format, VERSION, path)
        return Bundle(path, meta, {name: archive[name] for name in archive.files if name != "meta"})


@contextlib.contextmanager
def _reading(path: Path, file_format: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        EOFError,
        MemoryError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} is not a whole {file_format} file. Make it again with `playhead train`.") from error


def write_agent(path: Path, simulator: str, meta: Mapping[str, Any], arrays: Arrays) -> None:
    """Writes a trained agent that `--agent FILE.npz` hands back to its simulator's `Learners.load`."""
    write_bundle(path, AGENT_FORMAT, {**meta, "simulator": simulator}, arrays)


def read_agent(path: Path) -> Bundle:
    return read_bundle(path, AGENT_FORMAT)


def load_trained(path: Path, scene: Scene) -> Any:
    """The agent in a file of `write_agent`, ready to play `scene` under the agent contract."""
    bundle = read_agent(path)
    name = scene.describe().spec.simulator
    learners = registry.simulator(name).training()
    if bundle.meta.get("simulator") != name or learners is None:
        raise InputError(f"{path} was trained for {bundle.meta.get('simulator')!r}. Choose one of its scenes.")
    with _reading(path, AGENT_FORMAT):
        if any(array.dtype.kind == "f" and np.isnan(array).any() for array in bundle.arrays.values()):
            raise InputError(f"The weights in {path} hold NaN: its training diverged. Train it again.")
        return learners.load(bundle.path, scene)


def claim_outputs(request: TrainRequest, checkpoint: Path, others: Iterable[Path], *, force: bool) -> None:
    """Refuses to replace an input, or without `force`, a file that this same training did not write."""
    resumed = _identity_in(checkpoint)
    identity = resumed or [getattr(request, key) for key in _IDENTITY]
    for path in (checkpoint, *others):
        check_replaceable(path)
        if force or not path.exists():
            continue
        if _identity_in(path) != identity:
            raise InputError(
                f"{path} already exists, and is not from this training. Choose another folder with -o, or add --force."
            )
    if force and resumed is None:
        checkpoint.unlink(missing_ok=True)


def _identity_in(path: Path) -> list[Any] | None:
    """Which training wrote a file, or None if none did."""
    if not path.is_file():
        return None
    for read in (read_agent, lambda path: read_bundle(path, CHECKPOINT_FORMAT), read_curve):
        with contextlib.suppress(InputError):
            found = read(path)
            return [(found.facts if isinstance(found, Curve) else found.meta).get(key) for key in _IDENTITY]
    return None


def write_curve(path: Path, curve: Curve) -> None:
    write_text(path, json.dumps({"format": CURVE_FORMAT, "version": VERSION, **asdict(curve)}) + "\n")


def read_curve(path: Path) -> Curve:
    return curve_from(read_document(path, is_own=True), path)


def curve_from(document: Mapping[str, Any], source: object) -> Curve:
    """The curve in a parsed curve file."""
    check_format(document, CURVE_FORMAT, VERSION, source)
    try:
        x, y = (tuple(float(value) for value in document[axis]) for axis in "xy")
        names = (str(document[key]) for key in ("title", "x_name", "y_name"))
        curve = Curve(next(names), next(names), next(names), x, y, dict(document.get("facts", {})))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{source} needs a title, x_name, y_name, and lists x and y. Add what it lacks.") from error
    if len(x) != len(y) or not all(map(math.isfinite, x + y)):
        raise InputError(f"{source}: x and y must be equally long lists of finite numbers. Correct them.")
    return curve
