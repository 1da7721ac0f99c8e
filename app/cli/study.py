"""`playhead study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...sim.core.errors import InputError
from .output import print_note, print_table, print_text, run_quick, run_work
from .play import TrustFlag

if TYPE_CHECKING:
    from ..operations.studies import PlayerScore, StudyReport


def register(app: typer.Typer) -> None:
    app.command("study")(study_command)


def study_command(
    path: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Open the window for this person, where they left off.")
    ] = None,
    report: Annotated[bool, typer.Option("--report", help="Write the tables, the curves and the maps.")] = False,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="A", help="With --report: score this agent too. May be repeated.")
    ] = None,
    trust: TrustFlag = False,
) -> None:
    """Runs a study with people, or reports on it. With neither option, it checks the file."""
    from ..operations import studies

    if report and participant is not None:
        raise InputError("--participant and --report are two steps. Give one of them.")
    if agent and not report:
        raise InputError("--agent adds an agent to the report. Add --report, or leave it out.")
    if report:
        request = studies.StudyReportRequest(file=path, agents=tuple(agent or ()))
        written = run_work("Reporting", studies.report_study(request), on_partial=_print_scores)
        print_note(f"Wrote the report in {written.folder}")
    elif participant is not None:
        _open_window(path, participant)
    else:
        study = run_quick(studies.check_study(studies.StudyRequest(file=path)))
        counts = f"{study.scored_count} scored and {study.practice_count} for practice"
        print_text(f"{path} has no mistakes. Its scenes are {counts}, and results go to {study.folder}")


def _open_window(path: Path, participant: str) -> None:
    """Opens the study's window for one person, and says afterwards how far they have come."""
    from ...sim.studies.design import read_study
    from ...sim.studies.sitting import Sitting
    from ..shell.launch import open_study

    with Sitting(read_study(path), participant) as sitting:
        open_study(sitting)
    if sitting.unwritten_count:
        raise InputError(f"{sitting.participant}'s last attempt was not saved. {sitting.problem}")
    print_note(f"{sitting.participant} has done {sitting.standing.done} of {len(sitting.items)}: {sitting.folder}")


def _print_scores(report: "StudyReport") -> None:
    headers = ("Kind", "Name", "Simulator", "Scenes", "Solved (%)", "AUCCESS", "Return", "Cost")
    print_table(headers, map(_score_row, report.scores))
    if any(score.auccess_low is not None or score.return_low is not None for score in report.scores):
        print_note("In brackets: 95% intervals, over the participants for people, and else over the scenes.")


def _score_row(score: "PlayerScore") -> tuple[object, ...]:
    estimates = (
        (score.solved_percent, score.solved_percent_low, score.solved_percent_high),
        (score.auccess, score.auccess_low, score.auccess_high),
        (score.mean_return, score.return_low, score.return_high),
        (score.mean_cost, score.cost_low, score.cost_high),
    )
    return (score.kind, score.name, score.simulator, score.scenes, *(_with_interval(*each) for each in estimates))


def _with_interval(mean: float | None, low: float | None, high: float | None) -> str | None:
    if mean is None:
        return None
    return f"{mean:.2f}" if low is None else f"{mean:.2f} [{low:.1f}, {high:.1f}]"
