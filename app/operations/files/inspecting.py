"""Listing what a file or folder holds: runs, what their agents said, curves and checkpoints."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from ....sim import registry
from ....sim.core.errors import InputError, at_place
from ....sim.core.extras.words import texts_in
from ....sim.core.learning import Curve, TrainingCheckpoint
from ....sim.core.progress import Progress, Work
from ....sim.core.run import INPUTS_REPLACED
from ....sim.exchange.opening import open_apart
from ....sim.exchange.training.asking import assumption
from ....sim.exchange.training.folder import Training
from ....sim.learning.scores import score_of
from ....sim.policies.provenance.stated import trained_on
from ....sim.recordings.file.summary import RunSummary
from ....sim.recordings.recording import Recording
from ..calling import Address, InputPath, note, operation
from ..encoding import JsonValue, Key, Mark
from ..opening import load_run, open_runs
from .importing import judging_attempts
from .moments import InspectedMoment, RunEvent, describe_moment, events_of


@dataclass(frozen=True, kw_only=True)
class InspectRequest:
    """What to look into.

    Attributes:
        file: A recording, a trajectory file, a data set, a log or a folder.
        run: The number of the only run to look into, which gives its events too. With a `frame`, it is 0 by default.
        frame: The moment to read: the observation, the action, the extras and each object. -1 is the last.
        scene: The address of a file that names none.
        with_words: Whether to gather the text that agents reported too, for which every run is loaded.
    """

    file: InputPath
    run: int | None = None
    frame: int | None = None
    scene: Address = ""
    with_words: bool = False


@dataclass(frozen=True, kw_only=True)
class ReportedText:
    """A text that an agent reported at a step, under a name of its own choice."""

    name: str
    step: int
    text: Annotated[str, Mark.QUOTED]


@dataclass(frozen=True, kw_only=True)
class RunWords:
    """A run, with all that its agent reported as text, in the order of the steps."""

    run: Annotated[RunSummary, Mark.INLINE]
    words: tuple[ReportedText, ...]


@dataclass(frozen=True, kw_only=True)
class ListedCurve:
    """A training curve or a success curve.

    Attributes:
        number: Its place among the file's curves, from 0.
        facts: Its scores, and how they were made.
        headline: For an evaluation, its score's name and value, as in "AUCCESS 44.12". Else "".
    """

    number: Annotated[int, Key("curve")]
    facts: Annotated[Mapping[str, JsonValue], Mark.INLINE]
    title: str
    x_name: str
    y_name: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    headline: Annotated[str, Mark.HIDDEN]


@dataclass(frozen=True, kw_only=True)
class ListedCheckpoint:
    """A saved policy in a training folder. A field is None where no file gives it.

    Attributes:
        step: How long it had been trained.
        scene: The address that plays its task.
        task: Its task, as the training's files name it.
    """

    path: Annotated[Path, Key("checkpoint")]
    step: int | None
    scene: str | None
    task: str | None


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """What a file or folder holds.

    Attributes:
        moment: The frame that was asked for, if any.
        events: Those of the run that was asked for, in frame order, unless a frame was too.
        words: An entry for each run, if the request asked for them.
        trained_on: For a training: its scene, or its task, or why neither is known. Else "".
        lacking: For a file with nothing in it yet: what it is meant to hold. Else None.
    """

    runs: tuple[RunSummary, ...]
    moment: Annotated[InspectedMoment | None, Mark.OPTIONAL, Mark.INLINE] = None
    events: Annotated[tuple[RunEvent, ...], Mark.OPTIONAL] = ()
    words: Annotated[tuple[RunWords, ...], Mark.OPTIONAL] = ()
    curves: Annotated[tuple[ListedCurve, ...], Mark.OPTIONAL] = ()
    checkpoints: Annotated[tuple[ListedCheckpoint, ...], Mark.OPTIONAL] = ()
    trained_on: Annotated[str, Mark.OPTIONAL] = ""
    lacking: Annotated[Literal["runs", "points"] | None, Mark.OPTIONAL] = None


@operation
def inspect_file(request: InspectRequest) -> Work[Inspection]:
    """Lists the runs of any file that opens, or a training's curves and checkpoints. It also reads one run or frame."""
    if request.run is not None or request.frame is not None:
        return (yield from _inspecting_run(request))
    recording, training = open_apart(request.file, request.scene)
    with recording:
        for warning in recording.warnings:
            yield note(warning)
        yield from judging_attempts(recording)
        recording.check()
        runs = tuple(map(recording.summary, range(len(recording))))
        words = (yield from _gathering_words(recording, range(len(recording)))) if request.with_words else ()
        curves = training.curves if runs else [*training.curves, *recording.curves]
    if training.checkpoints and training.task.is_hosted and not training.address:
        yield note(training.why_no_scene(request.file))
    elif training.checkpoints and (assumed := assumption(training.task)):
        yield note(f"{request.file} {assumed}.")
    lacking = None
    if not runs and not curves and not training:
        lacking = "points" if training.logs else "runs"
    return Inspection(
        runs=runs,
        words=words,
        curves=tuple(_listed_curve(number, curve) for number, curve in enumerate(curves)),
        checkpoints=tuple(_listed_checkpoint(each, training) for each in training.checkpoints),
        trained_on=training.address or training.task.problem or training.task.env_id,
        lacking=lacking,
    )


def _inspecting_run(request: InspectRequest) -> Work[Inspection]:
    """Looks into one run: at a frame, or else for its events."""
    number = request.run or 0
    with (yield from open_runs(request.file, request.scene)) as recording:
        run = load_run(recording, number)
        words = (yield from _gathering_words(recording, [number])) if request.with_words else ()
        summary = RunSummary.of(run, number, recording.summary(number).parent)
        with at_place(request.file, f"run {number}"), registry.borrow_scene(run.spec) as scene:
            if request.frame is None:
                return Inspection(runs=(summary,), events=events_of(scene, run), words=words)
            if INPUTS_REPLACED in run.labels:
                yield note("This is the scene's own observation. In this run, the policy saw some inputs replaced.")
            return Inspection(runs=(summary,), moment=describe_moment(scene, run, number, request.frame), words=words)


def _gathering_words(recording: Recording, numbers: Sequence[int]) -> Work[tuple[RunWords, ...]]:
    found = []
    for number in numbers:
        yield Progress(number, len(recording))
        summary, extras = recording.summary(number), recording.load(number).extras
        words = [
            ReportedText(name=name, step=step, text=text)
            for step in sorted(extras)
            for name, text in texts_in(extras[step]).items()
        ]
        found.append(RunWords(run=summary, words=tuple(words)))
    return tuple(found)


def _listed_curve(number: int, curve: Curve) -> ListedCurve:
    score = score_of(curve)
    return ListedCurve(
        number=number,
        facts=curve.facts,
        title=curve.title,
        x_name=curve.x_name,
        y_name=curve.y_name,
        x=curve.x,
        y=curve.y,
        headline=score.headline if score else "",
    )


def _listed_checkpoint(checkpoint: TrainingCheckpoint, training: Training) -> ListedCheckpoint:
    task = training.task
    if task.problem and not task.env_id:  # A folder of several trainings has no one task, but each checkpoint may.
        with contextlib.suppress(InputError):  # Playing it says what is wrong.
            task = trained_on(checkpoint.path)
    scene = "" if task.doubt else task.address
    return ListedCheckpoint(path=checkpoint.path, step=checkpoint.step, scene=scene or None, task=task.env_id or None)
