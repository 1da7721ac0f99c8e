"""Diagnosing a policy, and saving the runs that show each finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ....sim import registry
from ....sim.core.abilities import TakesPictures
from ....sim.core.errors import InputError
from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.core.system.stamps import is_stamped
from ....sim.diagnosis.engine import diagnosing
from ....sim.diagnosis.findings import Diagnosis
from ....sim.diagnosis.saved import store_diagnosis
from ....sim.diagnosis.subjects import folder_named, subject_of
from ....sim.exchange.training.folder import read_training
from ....sim.learning.training import new_evaluation_path
from ....sim.policies.host import DEFAULT_TIMEOUT_S
from ....sim.recordings.writer import write_recording
from ..agents import keeping_broken_run
from ..calling import Address, AgentName, OutputPath, Role, UserNote, operation, relaying
from ..outputs import check_recording_path, check_report_path, unsaved_findings_error
from ..replays.diagnoses import writing_diagnosis
from ..replays.writing import SUFFIX as PAGE_SUFFIX
from ..trained_scenes import stating_scene

# Whoever gives one of these expects something else than a recording.
_OTHER_SUFFIXES = (".pdf", ".svg", ".png", ".jpg", ".gif", ".mp4", ".webm", ".htm", ".csv", ".json", ".txt", ".md")


@dataclass(frozen=True, kw_only=True)
class DiagnosisRequest:
    """Which policy to diagnose, and where.

    Attributes:
        address: A scene, a template of puzzles, a benchmark's setup, or a training folder.
        agent: Who plays. None stands for a training folder's newest checkpoint.
        scene: For a training folder, the address that it was trained on, which is then remembered.
        episodes: The most that any one experiment plays, or None to share some 350 out among them.
        seed: The first of the episodes' seeds.
        output: The recording of the runs that show the findings, or None for a new one in the data folder. If it ends
            in .html, it is a page with the findings, their plots and replays.
        scheduler: The address of a Dask cluster to simulate on, or None for this machine.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
    """

    address: Annotated[str, Role.ADDRESS, Role.AGENT]
    agent: AgentName | None = None
    scene: Address = ""
    episodes: int | None = None
    seed: int = 0
    output: OutputPath | None = None
    scheduler: str | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S


@dataclass(frozen=True, kw_only=True)
class SavedFinding:
    """One fact about a policy that holds over many episodes.

    Attributes:
        kind, subject: Such as "ignores" and "hazards_lidar".
        text: The finding in plain words.
        effect, interval, measure: Its size, the 95% interval of that, and what it counts.
        is_fault: False for a fact that is also true of sound policies.
        advice: What one might try next, or "".
        runs, frame: The numbers of the saved runs that show it, and the frame of the first from which to watch.
    """

    kind: str
    subject: str
    text: str
    effect: float
    interval: tuple[float, float]
    measure: str
    is_fault: bool
    advice: str
    runs: tuple[int, ...]
    frame: int


@dataclass(frozen=True, kw_only=True)
class DiagnosisResult:
    """What is known about a policy.

    Attributes:
        summary: How it plays when nothing is changed.
        findings: Faults first, and the weightiest of them first.
        notes: What showed no effect, and what could not be tested.
        episodes: How many were played.
        output: The file that holds the runs, or None until it is written.
    """

    address: str
    agent: str
    summary: str
    findings: tuple[SavedFinding, ...]
    notes: tuple[str, ...]
    episodes: int
    output: Path | None


@operation
def diagnose(request: DiagnosisRequest) -> Work[DiagnosisResult]:
    """Finds out by experiments over many episodes what a policy relies on, what it ignores, and what breaks it.

    Each early result is the `DiagnosisResult` so far. If the agent fails in an ordinary episode, that run is saved.
    """
    is_page = request.output is not None and request.output.suffix.lower() == PAGE_SUFFIX
    if request.output is not None and is_page:
        check_report_path(request.output, is_stamped, force=request.force)
    elif request.output is not None:
        if request.output.suffix.lower() in _OTHER_SUFFIXES:
            raise InputError(f"diagnose cannot write {request.output}. Name a recording (.playhead) or a page (.html).")
        check_recording_path(request.output, force=request.force)
    if request.scene:
        if (folder := folder_named(request.address)) is None:
            raise InputError(f"--scene is for a training folder, which {request.address} is not. Leave it out.")
        yield from stating_scene(folder, read_training(Path(folder)), request.scene)
    subject = subject_of(request.address, request.agent, timeout_s=request.timeout_s)
    path = request.output or new_evaluation_path(request.address, "diagnosis")

    def save_broken(run: Run) -> UserNote:
        """Saves the run in which the agent failed."""
        recording = new_evaluation_path(request.address, "diagnosis") if is_page else path
        write_recording(recording, [run], force=request.force)
        return UserNote(f"The run in which the agent failed is in {recording}.")

    work = diagnosing(subject, episodes=request.episodes, seed=request.seed, scheduler=request.scheduler)
    diagnosis = yield from keeping_broken_run(relaying(work, _result_of), save_broken)
    try:
        if is_page:
            yield from writing_diagnosis(diagnosis, path)
        else:
            if request.output is not None and diagnosis.faults:
                yield from _taking_pictures(diagnosis.faults[0].runs)
            _write_runs(diagnosis, path, force=request.force)
    except InputError as error:
        found = (diagnosis.summary, *(finding.text for finding in diagnosis.findings), *diagnosis.notes)
        raise unsaved_findings_error(error, [*found, _keep_in_data_folder(diagnosis, request.address)]) from None
    return _result_of(diagnosis, path)


def _keep_in_data_folder(diagnosis: Diagnosis, address: str) -> str:
    """Saves a diagnosis whose output cannot be written. Returns a sentence on where it is, or "" if it is nowhere."""
    if not diagnosis.runs:
        return ""
    try:
        path = new_evaluation_path(address, "diagnosis")
        _write_runs(diagnosis, path, force=False)
    except InputError:  # It may be on the same full disk.
        return ""
    return f"The runs that show this are kept in {path}."


def _taking_pictures(runs: Sequence[Run]) -> Work[None]:
    """Gives runs their environment's own pictures. Others get theirs when watched, which needs that environment."""
    for run in runs:
        if isinstance(scene := registry.build(run.spec), TakesPictures):
            yield Progress(1, 1, "Taking pictures")
            scene.add_pictures(run)


def _write_runs(diagnosis: Diagnosis, path: Path, *, force: bool) -> None:
    """Saves the runs with the whole diagnosis. Each has the weightiest finding that it shows as its note."""
    for finding in diagnosis.findings:
        for run in finding.runs:
            run.note = run.note or finding.text
    if diagnosis.runs:
        store_diagnosis(diagnosis, diagnosis.runs[0])
    write_recording(path, diagnosis.runs, force=force)


def _result_of(diagnosis: Diagnosis, output: Path | None = None) -> DiagnosisResult:
    """Describes a diagnosis as plain data, with numbers for its runs."""
    numbers = diagnosis.run_numbers
    findings = [
        SavedFinding(
            kind=each.kind,
            subject=each.subject,
            text=each.text,
            effect=each.effect,
            interval=each.interval,
            measure=each.measure,
            is_fault=each.is_fault,
            advice=each.advice,
            runs=tuple(numbers[run] for run in each.runs),
            frame=each.frame,
        )
        for each in diagnosis.findings
    ]
    return DiagnosisResult(
        address=diagnosis.address,
        agent=diagnosis.agent,
        summary=diagnosis.summary,
        findings=tuple(findings),
        notes=diagnosis.notes,
        episodes=diagnosis.episodes,
        output=output,
    )
