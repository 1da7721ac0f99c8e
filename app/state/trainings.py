"""The training folders that are open, and the jobs that read them and play their checkpoints."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...sim import registry
from ...sim.core.address import SceneSpec
from ...sim.core.learning import TrainingCheckpoint
from ...sim.exchange.training.curves import LOG_FACT
from ...sim.exchange.training.folder import Training, follow_training, read_training
from ...sim.jobs import Job
from ...sim.policies.loading import split_agent
from ...sim.policies.provenance.fit import with_trained_options
from ...sim.policies.provenance.stated import trained_on
from ...sim.policies.provenance.task import TrainedOn
from ...sim.recordings.recording import Recording
from .jobs import JobBoard


@dataclass(eq=False)
class OpenTraining:
    """A folder as it was last read, and what the user has chosen in it.

    Attributes:
        plotted: The names of the quantities on show, or None until the user chooses.
        picked: The checkpoint that is watched, or the two that are compared.
        uses_open_scene: Whether checkpoints play the open scene, although the folder names one. None until the user
            chooses: they then do if it is the folder's task.
        overrides: The options that every checkpoint is given, such as `normalizer`.
    """

    folder: Path
    training: Training = field(default_factory=Training)
    plotted: list[str] | None = None
    picked: list[TrainingCheckpoint] = field(default_factory=list)
    uses_open_scene: bool | None = None
    overrides: dict[str, object] = field(default_factory=dict)

    def to_play(self, checkpoints: Sequence[TrainingCheckpoint]) -> list[TrainingCheckpoint]:
        return [each.with_options(self.overrides) for each in checkpoints]

    def task_of(self, checkpoint: TrainingCheckpoint | None) -> TrainedOn:
        """The folder's, or the checkpoint's own in a folder of several."""
        task = self.training.task
        return trained_on(checkpoint.path) if checkpoint and task.problem and not task.env_id else task

    def scene_for(self, task: TrainedOn, shown: SceneSpec | None) -> SceneSpec | None:
        """Where checkpoints play while `shown` is open. The user's options for the same task are kept."""
        if shown is not None and self.uses_open_scene is None and (kept := with_trained_options(task, shown)):
            return kept
        if task.address and not (shown and self.uses_open_scene):
            return registry.resolve(task.address)
        return shown


class Trainings:
    """Each goes with the recording that its folder was opened as."""

    def __init__(self, jobs: JobBoard) -> None:
        self._jobs = jobs
        self._by_recording: dict[Recording, OpenTraining] = {}

    @property
    def found(self) -> list[OpenTraining]:
        """Most folders of runs turn out to hold no training."""
        return [each for each in self._by_recording.values() if each.training]

    @property
    def is_reading(self) -> bool:
        return any(map(self._jobs.is_running, self._by_recording.values()))

    def origin_of(self, agent: str) -> tuple[Training | None, TrainingCheckpoint | None]:
        """The open training that an agent is a checkpoint of, and that checkpoint, or two Nones."""
        file, options = split_agent(agent)
        path = os.path.realpath(os.path.expanduser(file))  # noqa: PTH111 (it never raises)
        for opened in self.found:
            for checkpoint in opened.training.checkpoints:
                if os.path.realpath(checkpoint.path) == path:
                    return opened.training, checkpoint.with_options(options)
        return None, None

    def read(
        self,
        recording: Recording,
        folder: Path,
        *,
        follow: bool,
        then: Callable[[OpenTraining], object],
        at_hand: Training | None = None,
    ) -> None:
        """Calls `then` once a training is found. Reading an open folder again keeps the user's choices.

        Args:
            at_hand: The folder's training, if it has just been read.
        """
        opened, is_announced = self._by_recording.setdefault(recording, OpenTraining(folder)), False

        def take(training: Training) -> None:
            nonlocal is_announced
            opened.training = training
            if training and not is_announced:
                is_announced = True
                then(opened)

        if at_hand is not None and not follow:
            take(at_hand)
            return
        job = Job(f"Reading {folder.name}", follow_training if follow else read_training, folder)
        self._jobs.start(job, on_partial=take, on_result=take, is_listed=False, owner=opened)

    def close(self, recording: Recording) -> None:
        if (opened := self._by_recording.pop(recording, None)) is not None:
            self._jobs.cancel(opened)


def has_training_curves(recording: Recording) -> bool:
    """Whether it is a training folder's, whose curves have a panel of their own."""
    is_folder = recording.source is not None and recording.source.is_dir()
    return is_folder and any(LOG_FACT in curve.facts for curve in recording.curves[:1])
