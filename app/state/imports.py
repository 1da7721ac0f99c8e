"""Other people's files on their way in: a job reads one while the window shows the runs that have arrived."""

import time
from pathlib import Path

from ...sim.exchange.opening import importing_with_training
from ...sim.exchange.training.folder import Training
from ...sim.jobs import Job
from ...sim.recordings.editable import EditableRecording

_PATIENCE_S = 1.0


class Opening:
    """Fills the recording that `start_opening` gave for a path. `job` is None for one of ours, which opens at once."""

    def __init__(self, path: Path, recording: EditableRecording, *, missing_ok: bool = False) -> None:
        self.recording = recording
        self.job: Job | None = None
        if (spool := self.recording.spool) is not None:
            self.job = Job(f"Opening {path.name}", importing_with_training, path, spool, missing_ok)
        self._seen: object = None

    @property
    def has_something(self) -> bool:
        """Whether there is a run to show, or the file has turned out sound without one."""
        job = self.job
        return job is None or len(self.recording) > 0 or (job.is_done and job.result is not None)

    @property
    def training(self) -> Training | None:
        """What the file holds of a training, once it has been read to its end."""
        return None if self.job is None or self.job.result is None else self.job.result[1]

    def wait_for_something(self) -> None:
        """Raises the error of a file that is refused at once, or within a moment of its first run."""
        deadline_s = float("inf")
        while self.job is not None and not self.job.is_done and time.monotonic() < deadline_s:
            self.job.poll(0.05)
            self.take_in()
            if self.has_something:
                deadline_s = min(deadline_s, time.monotonic() + _PATIENCE_S)
        if self.job is not None and self.job.is_done:
            self.job.wait()

    def take_in(self) -> bool:
        """Returns whether there was any news."""
        job, recording = self.job, self.recording
        if job is None or not recording.is_arriving or self._seen == (job.progress.done, job.is_done):
            return False
        self._seen = job.progress.done, job.is_done
        recording.refresh()
        if job.is_done:
            stopped = f"{recording.title} was not read to its end. Only its first {len(recording):,} runs are open."
            recording.end_import([stopped] if job.result is None else job.result[0])
        return True
