"""The diagnosis that the window is making or has made, and the runs that show its findings."""

from collections.abc import Callable, Iterable

from ....sim import registry
from ....sim.core.address import SceneSpec
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.system import trust
from ....sim.diagnosis.findings import Diagnosis, PolicyFinding
from ....sim.diagnosis.subjects import DiagnosisSubject
from ....sim.jobs import Job
from ....sim.policies.host import PolicySpec
from ....sim.recordings.editable import EditableRecording
from ...operations.agents import keeping_broken_run
from ..documents import Documents
from ..jobs import JobBoard
from ..trainings import Trainings
from ..viewer import Viewer

_LEAD_IN_S = 0.6


class OpenDiagnosis:
    """It outlives the scene on show. Runs that the user asks to see gather in a recording of their own.

    Attributes:
        agent, address: Who is diagnosed, and where.
        job: The latest diagnosis's job, which may be done, or None before the first.
        found: All that it has found so far.
        broken_run: The run in which the agent failed, if it did.
        watched: The finding whose runs were shown last, as it stood then.
    """

    def __init__(self, viewer: Viewer, jobs: JobBoard, documents: Documents, trainings: Trainings) -> None:
        self._viewer, self._jobs, self._documents, self._trainings = viewer, jobs, documents, trainings
        self._recording = EditableRecording()
        self.agent = self.address = ""
        self.job: Job | None = None
        self.found: Diagnosis | None = None
        self.broken_run: Run | None = None
        self.watched: PolicyFinding | None = None

    def start(self, spec: SceneSpec, agent: str, *, episodes: int | None, seed: int) -> None:
        """Begins a diagnosis in place of the last. That of a checkpoint covers its training too, if that is open."""
        trust.require(registry.simulator(spec.simulator).code_of(spec))  # Any question comes now, and not from the job.
        training, checkpoint = self._trainings.origin_of(agent)
        subject = DiagnosisSubject(spec=spec, policy=PolicySpec(agent), training=training, checkpoint=checkpoint)
        job = Job("Diagnosing", _diagnosing, subject, episodes=episodes, seed=seed)
        self.agent, self.address, self._recording = agent, spec.address, EditableRecording()
        self.found = self.broken_run = self.watched = None
        self.job = self._jobs.start(job, on_partial=self._take, on_result=self._take, owner=self)

    def watch(self, finding: PolicyFinding, then: Callable[[], object]) -> None:
        """Plays the run that shows a finding best, with the other of its pair as a ghost, and then calls `then`."""
        self.watched, viewer = finding, self._viewer
        if not (runs := self._kept(finding.pair or finding.runs[:1], note=finding.text)):
            return

        def play() -> None:
            viewer.compare(runs[1] if finding.pair else None, is_ghost=True)
            viewer.playback.clear_span()
            viewer.playback.seek(finding.frame - _LEAD_IN_S / viewer.info.frame_s)
            viewer.playback.play(rewind=False)
            then()

        viewer.show(runs[0], self._recording, then=play)

    def list_runs(self) -> EditableRecording:
        """Puts every run that a finding names in the recording, and returns that."""
        for finding in self.found.findings if self.found else ():
            self._kept(finding.runs, note=finding.text)
        if self.broken_run is not None:
            self._kept([self.broken_run], note="")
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
