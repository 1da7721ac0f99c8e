"""The diagnosis that the window is making or has made, or that a file holds, and the runs that show its findings."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ....sim import registry
from ....sim.core.address import SceneSpec
from ....sim.core.errors import InputError, PlayheadError
from ....sim.core.progress import Work
from ....sim.core.run import SAVED_DIAGNOSIS, Run
from ....sim.core.system import trust
from ....sim.diagnosis.findings import Diagnosis, PolicyFinding
from ....sim.diagnosis.subjects import DiagnosisSubject
from ....sim.jobs import Job
from ....sim.policies.host import PolicySpec
from ....sim.recordings.editable import EditableRecording
from ...operations.agents import keeping_broken_run
from ..documents import Documents
from ..jobs import JobBoard
from ..keyed import kept_while
from ..trainings import Trainings
from ..viewer import Viewer

if TYPE_CHECKING:
    from ....sim.diagnosis.saved import StoredDiagnosis

_LEAD_IN_S = 0.6


def holds_diagnosis(recording: EditableRecording) -> bool:
    """Whether a recording has the record of a diagnosis, even a damaged one. It loads no run."""
    try:
        return len(recording) > 0 and SAVED_DIAGNOSIS in recording.summary(0).info
    except InputError:  # The list of runs reports a damaged run.
        return False


class OpenDiagnosis:
    """It outlives the scene on show. Runs that the user asks to see gather in a recording of their own.

    Attributes:
        agent, address: Who is diagnosed, and where.
        job: The latest diagnosis's job, which may be done, or None before the first.
        found: All that it has found so far.
        broken_run: The run in which the agent failed, if it did.
        watched: The finding whose runs were shown last, as it stood then.
        prefers_saved: Whether the findings that the recording on show holds come before the window's own.
    """

    def __init__(self, viewer: Viewer, jobs: JobBoard, documents: Documents, trainings: Trainings) -> None:
        self._viewer, self._jobs, self._documents, self._trainings = viewer, jobs, documents, trainings
        self._recording = EditableRecording()
        self.agent = self.address = ""
        self.job: Job | None = None
        self.found: Diagnosis | None = None
        self.broken_run: Run | None = None
        self.watched: PolicyFinding | None = None
        self.prefers_saved = False

    @property
    @kept_while(lambda self: (self._viewer.recording, self._viewer.recording.revision, self._recording))
    def has_saved(self) -> bool:
        """Whether the recording on show holds a diagnosis, other than the window's own latest."""
        return self._viewer.recording is not self._recording and holds_diagnosis(self._viewer.recording)

    @property
    def shows_saved(self) -> bool:
        """Whether the saved findings are the ones to show."""
        return self.has_saved and (self.prefers_saved or self.job is None)

    @kept_while(lambda self: (self._viewer.recording, self._viewer.recording.revision))
    def saved(self) -> "StoredDiagnosis | str":
        """The diagnosis of a recording that `has_saved`, or why it cannot be read."""
        from ....sim.diagnosis.saved import stored_diagnosis

        try:
            return stored_diagnosis(self._viewer.recording)
        except PlayheadError as error:
            return str(error)

    def start(self, spec: SceneSpec, agent: str, *, episodes: int | None, seed: int) -> None:
        """Begins a diagnosis in place of the last. That of a checkpoint covers its training too, if that is open."""
        trust.require(registry.simulator(spec.simulator).code_of(spec))  # Any question comes now, and not from the job.
        training, checkpoint = self._trainings.origin_of(agent)
        subject = DiagnosisSubject(spec=spec, policy=PolicySpec(agent), training=training, checkpoint=checkpoint)
        job = Job("Diagnosing", _diagnosing, subject, episodes=episodes, seed=seed)
        self.agent, self.address, self._recording = agent, spec.address, EditableRecording()
        self.found = self.broken_run = self.watched = None
        self.prefers_saved = False
        self.job = self._jobs.start(job, on_partial=self._take, on_result=self._take, owner=self)

    def watch(self, finding: PolicyFinding, then: Callable[[], object]) -> None:
        """Plays the run that shows a finding best, with the other of its pair as a ghost, and then calls `then`."""
        self.watched, viewer = finding, self._viewer
        runs, recording = finding.pair or finding.runs[:1], viewer.recording
        if not self.shows_saved:
            runs = self._kept(runs, note=finding.text)
            recording = self._recording
        if not runs:
            return

        def play() -> None:
            viewer.compare(runs[1] if finding.pair else None, is_ghost=True)
            viewer.playback.clear_span()
            viewer.playback.seek(finding.frame - _LEAD_IN_S / viewer.info.frame_s)
            viewer.playback.play(rewind=False)
            then()

        viewer.show(runs[0], recording, then=play)

    def list_runs(self) -> EditableRecording:
        """Puts the findings and every run that they name in the recording, and returns that."""
        from ....sim.diagnosis.saved import store_diagnosis

        for finding in self.found.findings if self.found else ():
            self._kept(finding.runs, note=finding.text)
        if self.broken_run is not None:
            self._kept([self.broken_run], note="")
        if self.found is not None and self.found.runs:
            first, is_whole = self._recording.load(0), self.job is not None and self.job.result is not None
            store_diagnosis(self.found, first, is_whole=is_whole)
            self._recording.update(first)
        return self._recording

    def _kept(self, runs: Iterable[Run], *, note: str) -> list[Run]:
        """Adds runs to the recording unless it has them, and returns them as it has them."""
        kept = []
        for run in runs:
            if self._recording not in self._documents.recordings:  # It is new, or the user has closed it.
                self._recording = EditableRecording()
                self._documents.add(self._recording)
            if (number := self._recording.index_of(run.uid)) is None:
                run.note = run.note or note
                number = self._recording.add(run)
                self._documents.note_new_runs(self._recording)
            kept.append(self._recording.load(number))
        return kept

    def _take(self, news: Diagnosis | Run) -> None:
        if isinstance(news, Run):
            self.broken_run = news
        else:
            self.found = news


def _diagnosing(subject: DiagnosisSubject, *, episodes: int | None, seed: int) -> Work[Diagnosis]:
    """Each early result is the diagnosis so far, or the run in which the agent failed."""
    from ....sim.diagnosis.engine import diagnosing

    return keeping_broken_run(diagnosing(subject, episodes=episodes, seed=seed), lambda run: run)
