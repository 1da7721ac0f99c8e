"""Exporting a recording's runs in other people's formats."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..core import registry
from ..core.columns import Columns
from ..core.errors import InputError, unknown
from ..core.files import write_error
from ..core.progress import Progress
from ..core.run import Run
from ..core.runner import fill_frames
from ..core.scene import Scene
from . import npz
from .recording import Recording
from .summary import RunSummary
from .writer import check_output

EXPORT_FORMATS = ("minari", "npz", "csv")


def export(
    recording: Recording,
    to: str,
    path: Path,
    *,
    numbers: Sequence[int] | None = None,
    force: bool = False,
    report: Callable[[Progress], object] = lambda progress: None,
) -> list[Path]:
    """Exports all runs, or those in `numbers`, and returns what it wrote. Bulk attempts get their frames on the way."""
    if to not in EXPORT_FORMATS:
        raise unknown("format", to, EXPORT_FORMATS)
    check_output(path, force=force)
    if (
        not force
        and path.exists()
        and any(own and own.exists() and path.samefile(own) for own in (recording.source, recording.path))
    ):
        raise InputError(f"{path} is what is being exported. Choose another name.")
    curves = recording.curves if numbers is None else []
    summaries = [recording.summary(number) for number in (range(len(recording)) if numbers is None else numbers)]
    if not summaries and not curves:
        raise InputError(f"{recording.title} holds no runs. Choose another file.")
    played = _played(recording, summaries, report)
    try:
        path.absolute().parent.mkdir(parents=True, exist_ok=True)
        if to == "npz":
            npz.write_export(path, (run for _, run, _ in played), curves)
            return [path]
        if to == "csv":
            from .csv_out import write_tables

            return write_tables(path, played, curves)
        from .minari_out import data_sets_in, write_data_sets

        if not force and data_sets_in(path):
            raise InputError(f"{path} already holds a data set. Choose another name, or add --force to replace it.")
        return write_data_sets(path, ((run, scene) for _, run, scene in played))
    except FileExistsError as error:
        raise InputError(f"{error.filename} is a file, and a folder is needed there. Choose another name.") from error
    except OSError as error:
        raise write_error(path, error) from error


def _played(
    recording: Recording, summaries: list[RunSummary], report: Callable[[Progress], object]
) -> Iterator[tuple[RunSummary, Run, Scene]]:
    build = functools.lru_cache(maxsize=8)(registry.build)
    for done, summary in enumerate(summaries):
        report(Progress(done, len(summaries)))
        run = recording.load(summary.number)
        scene = build(run.spec)
        if not len(run.frames):
            run = dataclasses.replace(run, frames=Columns())  # A copy, so that the frames are let go again.
            fill_frames(scene, run)
        yield RunSummary.of(run, summary.number, summary.parent), run, scene
