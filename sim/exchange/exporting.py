"""Exporting a recording's runs: in other people's formats, or as a small recording to share."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import registry
from ..core.columns import Columns
from ..core.errors import InputError, unknown
from ..core.learning import Curve
from ..core.progress import Progress
from ..core.run import Correction, Run
from ..core.runner import fill_frames
from ..core.scene import Scene
from ..core.sharing.cleaner import Cleaner
from ..core.system.files import check_own, write_error
from ..core.system.inputs import check_not_input, guarding_inputs, note_input
from ..core.system.interrupts import deferred_interrupts
from ..recordings.file.summary import RunSummary
from ..recordings.recording import Recording
from ..recordings.selection import Selection
from ..recordings.writer import check_output, write_recording
from .opening import no_runs_error
from .read import npz
from .write import tables as csv_out
from .write.corrections import is_corrections, write_corrections

EXPORT_FORMATS = ("minari", "npz", "csv", "playhead")


@dataclass(frozen=True)
class Export:
    """What is to be exported, in a form that a job can take. Every format gets it with no folders and no secrets.

    Attributes:
        places: Each run's number and its parent's.
        agents: The full names of those who play the runs.
        find_corrections: Takes a run's number and the run. With it, only the steps that it lists are written.
    """

    runs: Selection
    places: Sequence[tuple[int, int | None]]
    curves: Sequence[Curve]
    source: Path | None
    agents: Sequence[str] = ()
    find_corrections: Callable[[int, Run], Sequence[Correction]] | None = None

    @classmethod
    def of(cls, recording: Recording, numbers: Sequence[int] | None = None) -> "Export":
        """The runs in `numbers`, or all runs and curves."""
        chosen = range(len(recording)) if numbers is None else numbers
        curves = recording.curves if numbers is None else []
        if not chosen and not curves:
            raise no_runs_error(recording, recording.title)
        places, agents = [], dict[str, None]()
        for summary in map(recording.summary, chosen):
            places.append((summary.number, summary.parent))
            agents[summary.agent] = None
        return cls(recording.selection(chosen), places, curves, recording.source or recording.path, list(agents))

    def write(
        self,
        to: str,
        path: Path,
        may_replace: Callable[[Path], bool] = lambda path: False,
        report: Callable[[Progress], object] = lambda progress: None,
    ) -> list[Path]:
        """Returns what it wrote. Unless `may_replace` allows it, only an earlier export is replaced."""
        if to not in EXPORT_FORMATS:
            raise unknown("format", to, EXPORT_FORMATS)
        if self.find_corrections is not None and to not in ("minari", "npz"):
            raise InputError(f"Corrections cannot be written as {to}. Choose npz or minari.")
        with guarding_inputs():  # The window's job has no command around it.
            if self.source is not None:
                note_input(self.source)
            if path.is_file():
                check_not_input(path)
            return self._write(to, path, may_replace, report)

    def _write(
        self, to: str, path: Path, may_replace: Callable[[Path], bool], report: Callable[[Progress], object]
    ) -> list[Path]:
        def check(target: Path) -> None:
            if target.is_file():
                check_not_input(target)
                if not may_replace(target):
                    check_own(target, is_own)

        if to != "npz":
            is_own = csv_out.is_export
        else:  # Corrections never replace whole runs unasked.
            is_own = npz.is_export if self.find_corrections is None else is_corrections

        cleaner = Cleaner(self.agents)
        curves = [cleaner.curve(curve) for curve in self.curves]
        if to == "playhead":
            return self._write_recording(path, may_replace(path), cleaner, curves, report)
        check_output(path, force=may_replace(path))
        try:
            with deferred_interrupts() as stop_if_interrupted:
                played = self._played(cleaner, report, stop_if_interrupted)
                path.absolute().parent.mkdir(parents=True, exist_ok=True)
                if to == "csv":
                    return csv_out.write_tables(path, played, curves, check)
                if to == "minari":
                    from .write.minari import data_sets_in, write_data_sets

                    for old in data_sets_in(path):
                        check_not_input(old)
                    if data_sets_in(path) and not may_replace(path):
                        raise InputError(f"{path} already holds a data set. Choose another name, or add --force.")
                    whole = ((run, scene, None) for _, run, scene in played)
                    episodes = whole if self.find_corrections is None else self._corrections(played)
                    return write_data_sets(path, episodes, stop_if_interrupted)
                check(path)
                if self.find_corrections is None:
                    npz.write_export(path, (run for _, run, _ in played), curves)
                else:
                    write_corrections(path, self._corrections(played))
                return [path]
        except OSError as error:
            # On Windows a renaming raises this too, with two names.
            if isinstance(error, FileExistsError) and error.filename2 is None:
                problem = f"{error.filename} is a file, and a folder is needed there."
                raise InputError(f"{problem} Choose another name.") from error
            raise write_error(path, error) from error

    def _write_recording(
        self, path: Path, force: bool, cleaner: Cleaner, curves: Sequence[Curve], report: Callable[[Progress], object]
    ) -> list[Path]:
        def runs() -> Iterator[Run]:
            for done, run in enumerate(self.runs):
                report(Progress(done, len(self.runs)))
                yield cleaner.run(run)

        if not force:
            check_own(path)
        write_recording(path, runs(), curves, force=force)
        return [path]

    def _corrections(self, played: Iterable[tuple[RunSummary, Run, Scene]]) -> Iterator[tuple[Run, Scene, Correction]]:
        """Yields each correction with its cleaned run. The policy is asked about the run as it is, with its folders."""
        assert self.find_corrections is not None
        for (summary, cleaned, scene), run in zip(played, self.runs, strict=True):
            for correction in self.find_corrections(summary.number, run):
                yield cleaned, scene, correction

    def _played(
        self, cleaner: Cleaner, report: Callable[[Progress], object], stop_if_interrupted: Callable[[], None]
    ) -> Iterator[tuple[RunSummary, Run, Scene]]:
        for done, (run, place) in enumerate(zip(self.runs, self.places, strict=True)):
            report(Progress(done, len(self.runs)))
            run = cleaner.run(run)
            with registry.borrow_scene(run.spec) as scene:
                if not run.has_frames:
                    run = dataclasses.replace(run, frames=Columns())  # So that the frames are let go again.
                    fill_frames(scene, run)
                yield RunSummary.of(run, *place), run, scene
            stop_if_interrupted()
