"""Checking a study's file, and reporting on its results."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...sim.core.drawing import Drawing2D
from ...sim.core.progress import Progress, Work
from ...sim.core.system.files import replacing
from ...sim.studies.design import read_study
from .calling import AgentName, InputPath, note, operation, relaying
from .encoding import Key


@dataclass(frozen=True, kw_only=True)
class StudyRequest:
    """A study, by its file."""

    file: InputPath


@dataclass(frozen=True, kw_only=True)
class CheckedStudy:
    """A study with no mistakes: how many scenes it has of each kind, and the folder for its results."""

    scored_count: int
    practice_count: int
    folder: Path


@dataclass(frozen=True, kw_only=True)
class StudyReportRequest:
    """A study to report on.

    Attributes:
        agents: The user's own agents, to score beside the people and the agents that the study names.
    """

    file: InputPath
    agents: tuple[AgentName, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PlayerScore:
    """How a person, all people together or an agent did on one simulator's scenes.

    Puzzles have the first two scores, and other scenes the mean return and cost. The others are None.
    Each has the ends of its 95% interval: over the participants for people, and else over the scenes. One has none.
    """

    kind: str
    name: str
    simulator: str
    scenes: int
    solved_percent: float | None
    auccess: float | None
    mean_return: Annotated[float | None, Key("return")]
    mean_cost: Annotated[float | None, Key("cost")]
    solved_percent_low: float | None
    solved_percent_high: float | None
    auccess_low: float | None
    auccess_high: float | None
    return_low: float | None
    return_high: float | None
    cost_low: float | None
    cost_high: float | None


@dataclass(frozen=True, kw_only=True)
class StudyReport:
    """A study's scores, and the folder that has its tables, its recording and its pictures."""

    folder: Path
    scores: tuple[PlayerScore, ...]


@operation
def check_study(request: StudyRequest) -> Work[CheckedStudy]:
    """Reads a study's file, and refuses it at its first mistake."""
    yield from ()  # It is too quick to report progress.
    study = read_study(request.file)
    return CheckedStudy(scored_count=len(study.scenes), practice_count=len(study.practice), folder=study.folder)


@operation
def report_study(request: StudyReportRequest) -> Work[StudyReport]:
    """Writes a study's tables, curves and maps. The result also comes as an early one, before the maps are drawn."""
    from ...sim.studies.pictures import picturing, success_chart
    from ...sim.studies.report import reporting
    from .charts.drawing import write_chart
    from .films.pictures import write_png

    study = read_study(request.file)
    report = yield from reporting(study, request.agents)
    names = [field.name for field in dataclasses.fields(PlayerScore)]
    scores = tuple(PlayerScore(**dict(zip(names, row, strict=True))) for row in report.scores)
    result = StudyReport(folder=report.folder, scores=scores)
    yield Progress(partial=result)
    for text in report.notes:
        yield note(text)
    if report.curves:
        for name in ("curves.png", "curves.pdf"):
            write_chart(success_chart(report.curves), report.folder / name)

    def write_picture(named: tuple[str, Drawing2D]) -> None:
        name, drawing = named
        with replacing(report.folder / name) as scratch:
            write_png(drawing, scratch)

    yield from relaying(picturing(study, report), write_picture)
    return result
