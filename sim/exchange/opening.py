"""Opening any file or folder as a recording. Other people's files go into a temporary one, a run at a time."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from .. import registry
from ..core import limits
from ..core.errors import InputError, PlayheadError
from ..core.learning import Curve
from ..core.progress import Progress, Work, finish
from ..core.system.desktop import shell_word
from ..core.system.inputs import note_input
from ..recordings.editable import EditableRecording
from ..recordings.file import schema
from ..recordings.file.store import Packed, Store
from ..recordings.recording import Recording
from .leftovers import name_leftovers
from .read.files import HDF5_MAGIC, head_of, read_file, stable_uid
from .read.text import NotOursError
from .read.walking import files_under
from .training.curves import LOG_FACT
from .training.folder import Training, training_at

SUFFIXES = (schema.SUFFIX, ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".npz", ".h5", ".hdf5")

_COMMIT_EVERY_S = 0.2

AnyRecording = TypeVar("AnyRecording", bound=Recording)


def open_file(path: str | os.PathLike[str], *, address: str = "", missing_ok: bool = False) -> Recording:
    """Opens a recording, a trajectory file, a data set, a curve, or a folder of them.

    Args:
        address: The scene, for arrays that name none.
        missing_ok: Open a recording that does not exist yet as an empty one, which `refresh` fills.
    """
    return _open_whole(Recording, Path(path), address, missing_ok=missing_ok)


def open_editable(path: str | os.PathLike[str], *, address: str = "", missing_ok: bool = False) -> EditableRecording:
    """Opens what `open_file` does, for a caller that will change the runs or save them."""
    return _open_whole(EditableRecording, Path(path), address, missing_ok=missing_ok)


def _open_whole(kind: type[AnyRecording], path: Path, address: str, *, missing_ok: bool) -> AnyRecording:
    """Opens a file as a `kind` of recording, and imports all its runs if it is not one of ours."""
    recording = start_opening(kind, path, address, missing_ok=missing_ok)
    if recording.spool is not None:
        recording.end_import(finish(importing(path, address, recording.spool)))
    return recording


def open_apart(path: Path, address: str = "") -> tuple[Recording, Training]:
    """`open_file`, but a training's curves stay out of the recording, where storing them takes longer than reading."""
    recording = start_opening(Recording, path, address)
    if recording.spool is None:
        return recording, Training()
    training = training_at(path)
    recording.end_import(finish(_importing(path, address, recording.spool, training, ())))
    return recording, training


def start_opening(kind: type[AnyRecording], path: Path, address: str = "", *, missing_ok: bool = False) -> AnyRecording:
    """Opens a recording. For any other file it gives an empty one, whose `spool` is for `importing` to fill."""
    if schema.is_recording(path):  # Looking at it in any other way could drop this process's lock on it.
        return kind.open(path)
    is_folder = os.path.isdir(path)  # noqa: PTH112 (`Path` raises on long names.)
    head = b"" if is_folder else head_of(path, missing_ok)
    if head.startswith(schema.SQLITE_MAGIC) or (missing_ok and not head and not is_folder):
        return kind.open(path, missing_ok=missing_ok)
    return kind.for_import(path, address)


def importing(path: Path, address: str, spool: Path) -> Work[list[str]]:
    """Writes the runs of a file or folder to `spool`, and returns a line on each thing that it left out."""
    training = training_at(path)
    return (yield from _importing(path, address, spool, training, training.curves))


def importing_with_training(path: Path, spool: Path, may_be_empty: bool) -> Work[tuple[list[str], Training]]:
    """Does what `importing` does, and also returns the training, which takes as long to read again.

    A folder that is followed `may_be_empty`, since its training has only just begun.
    """
    training = training_at(path)
    return (yield from _importing(path, "", spool, training, training.curves, may_be_empty)), training


def _importing(
    path: Path, address: str, spool: Path, training: Training, curves: Iterable[Curve], may_be_empty: bool = False
) -> Work[list[str]]:
    warnings, address = list(training.warnings), registry.as_address(address)
    with Store(spool, to_write=True, shown_as=Path(f"the temporary copy of {path.name} in {spool.parent}")) as store:
        sink = _Sink(store, path)
        sink.put_curves(curves)
        if os.path.isdir(path):  # noqa: PTH112
            yield from _import_folder(sink, path, training, address, warnings, may_be_empty)
        elif not training.logs:
            yield from _import_file(sink, path, address, warnings)
        sink.commit()
    return warnings


def no_runs_error(recording: Recording, name: object) -> InputError:
    """The error for a command that needs a run, with what can be done with what the file or folder does hold."""
    training = training_at(recording.source) if recording.source else Training()
    word = shell_word(str(name))
    if reason := training.why_no_scene(name):
        return InputError(f"{name} holds a training, and no runs. {reason.replace(str(name), 'It', 1)}")
    if training.checkpoints:
        newest = Path(str(name), training.checkpoints[-1].path.relative_to(recording.source or ""))
        scene = shell_word(training.address) if training.address else "ADDRESS"
        story = (
            f"playhead render {word} --story" if training.address else f"playhead render {word} --story --scene {scene}"
        )
        return InputError(
            f"{name} holds a training's checkpoints, and no runs. To film the training: `{story} -o story.mp4`. "
            f"To record a run: `playhead run {scene} --agent {shell_word(str(newest))} -o runs.playhead`."
        )
    if training.curves or recording.curves:
        return InputError(
            f"{name} holds curves, and no runs. `playhead {word}` plots them, and `playhead inspect {word}` lists "
            f"them. For a figure: `playhead render {word} -o curves.pdf`."
        )
    return InputError(f"{name} holds no runs yet. Record some with `playhead run ADDRESS --agent A -o FILE.playhead`.")


class _Sink:
    """Commits the first run at once and the rest a few times a second, so that a window can show them."""

    def __init__(self, store: Store, source: Path) -> None:
        self.store, self._source = store, source
        self._waiting: dict[str, Packed] = {}
        self._committed_at = -_COMMIT_EVERY_S
        self.run_count = store.state().run_count

    def take(self, path: Path, address: str, warnings: list[str], file_name: str) -> Iterator[Progress]:
        for item in read_file(path, address, warnings):
            if isinstance(item, Curve):
                self.put_curves([item])
                continue
            self.run_count += 1
            limits.check_count(self._source, "runs", self.run_count, limits.MAX_RUNS)
            if file_name:
                item.info.setdefault("file", file_name)
            if item.uid in self._waiting or self.store.id_of(item.uid):  # A folder can hold a recording and its copy.
                item.uid = stable_uid(item.uid, self.run_count)
            self._waiting[item.uid] = Packed.of(item)
            if time.monotonic() - self._committed_at > _COMMIT_EVERY_S:
                self.commit()
                yield Progress(self.run_count, text=f"{self.run_count:,} runs")

    def put_curves(self, curves: Iterable[Curve]) -> None:
        with self.store.writing(waits_for_disk=False):
            for curve in curves:
                self.store.put_curve(curve, is_temporary=LOG_FACT in curve.facts)

    def commit(self) -> None:
        with self.store.writing(waits_for_disk=False):
            for packed in self._waiting.values():
                self.store.put(packed)
        self._waiting, self._committed_at = {}, time.monotonic()
        self.run_count = self.store.state().run_count

    def drop_from(self, number: int) -> None:
        self.commit()
        with self.store.writing(waits_for_disk=False):
            for run_id in self.store.ids(self.store.state())[number:]:
                self.store.delete(self.store.row(run_id).uid)
        self.run_count = number


def _import_folder(
    sink: _Sink, folder: Path, training: Training, address: str, warnings: list[str], may_be_empty: bool
) -> Iterator[Progress]:
    taken = training.logs | {checkpoint.path for checkpoint in training.checkpoints}
    files = files_under(folder, lambda path: path not in taken, warnings)
    paths, faults = list(filter(_may_hold_runs, files)), []
    unread = [path for path in files if not _may_hold_runs(path) and not _is_companion(path)]
    for path in paths:
        number = sink.run_count
        try:
            file_name = path.relative_to(folder).as_posix() if len(paths) > 1 else ""
            yield from _import_file(sink, path, address, warnings, file_name)
        except PlayheadError as error:
            limits.check_count(folder, "runs", sink.run_count, limits.MAX_RUNS)
            sink.drop_from(number)
            if (training or may_be_empty) and isinstance(error, NotOursError):  # Such as a trainer's settings.
                unread.append(path)
            else:
                warnings.append(f"Left out: {error}")
            faults += [] if faults or isinstance(error, NotOursError) else [error]
    if training or may_be_empty or sink.run_count or sink.store.state().curve_count:
        if paths != [folder / "data" / "main_data.hdf5"]:  # A Minari data set is opened as one file is.
            warnings += name_leftovers(folder, unread, training)
    elif faults:
        raise faults[0]
    else:
        raise InputError(_why_nothing_opens(folder, unread, training, warnings))


def _why_nothing_opens(folder: Path, unread: list[Path], training: Training, warnings: list[str]) -> str:
    if any(path.suffix in (".arrow", ".parquet") for path in unread):
        return f'{folder} is stored as Arrow or Parquet. Collect it with data_format="hdf5".'
    if training.logs and not training.warnings:
        remedy = f"`playhead {shell_word(str(folder))} --follow` shows them as they come."
        return f"The logs in {folder} have no points yet. {remedy}"
    reasons = [line.removeprefix("Left out: ") for line in warnings[:1]] + name_leftovers(folder, unread, training)
    if not warnings:
        reasons.append(
            "Give the folder that has the event files or progress.csv, or files of runs that end in "
            f"{', '.join(SUFFIXES)}."
        )
    return f"The folder {folder} holds no runs, curves or checkpoints. {' '.join(reasons)}"


def _import_file(sink: _Sink, path: Path, address: str, warnings: list[str], file_name: str = "") -> Iterator[Progress]:
    if not head_of(path).startswith(HDF5_MAGIC):
        yield from sink.take(path, address, warnings, file_name)
        return
    # The HDF5 library crashes or hangs on some damaged files, and must not take a window's unsaved work with it.
    from ..jobs import Job, WorkerError

    note_input(path.with_name("metadata.json"))  # The worker reads it, and cannot note it for us.
    sink.commit()
    job, heard_at = Job(path.name, _import_hdf5, sink.store.path, path, address, file_name), time.monotonic()
    try:
        while not job.is_done:
            if job.poll(0.2):
                yield job.progress
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > limits.MAX_HDF5_SILENCE_S:
                raise WorkerError(f"Reading it gave no run for {limits.MAX_HDF5_SILENCE_S:g} s, and was stopped.")
        warnings += job.wait()
    except WorkerError as error:
        raise InputError(f"{path} is damaged, or too large for this machine. {error} Save or copy it again.") from error
    finally:
        job.cancel_and_wait()
    sink.commit()


def _import_hdf5(spool: Path, path: Path, address: str, file_name: str) -> Work[list[str]]:
    warnings: list[str] = []
    with Store(spool, to_write=True) as store:
        sink = _Sink(store, path)
        yield from sink.take(path, address, warnings, file_name)
        sink.commit()
    return warnings


def _may_hold_runs(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES) and not _is_companion(path)


def _is_companion(path: Path) -> bool:
    """Whether a file is read along with the runs beside it: Minari's notes, or the recorder's meshes and textures."""
    is_beside_data = path.name == "metadata.json" and path.with_name("main_data.hdf5").exists()
    return is_beside_data or path.name == "namespace_metadata.json" or path.suffix == ".meshes"
