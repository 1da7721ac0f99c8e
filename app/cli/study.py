"""`playhead study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...sim.core.errors import InputError
from ...sim.core.system.files import replacing
from .output import print_note, print_table, print_text, run_work
from .pictures import write_png

if TYPE_CHECKING:
    from ...sim.core.drawing import Drawing2D
    from ...sim.studies.design import Study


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
) -> None:
    """Runs a study with people, or reports on it. With neither option, it checks the file."""
    from ...sim.studies.design import read_study

    if report and participant is not None:
        raise InputError("--participant and --report are two steps. Give one of them.")
    if agent and not report:
        raise InputError("--agent adds an agent to the report. Add --report, or leave it out.")
    study = read_study(path)
    if report:
        _report(study, agent or [])
    elif participant is not None:
        _sit(study, participant)
    else:
        counts = f"{len(study.scenes)} scored and {len(study.practice)} for practice"
        print_text(f"{path} has no mistakes. Its scenes are {counts}, and results go to {study.folder}")


def _sit(study: "Study", participant: str) -> None:
    from ...sim.studies.sitting import Sitting
    from ..shell.launch import open_study

    with Sitting(study, participant) as sitting:
        open_study(sitting)
    if sitting.unwritten_count:
        raise InputError(f"{sitting.participant}'s last attempt was not saved. {sitting.problem}")
    print_note(f"{sitting.participant} has done {sitting.standing.done} of {len(sitting.items)}: {sitting.folder}")


def _report(study: "Study", own_agents: list[str]) -> None:
    from ...sim.studies.pictures import picturing
    from ...sim.studies.report import reporting

    report = run_work("Scoring", reporting(study, own_agents))
    print_table(("Kind", "Name", "Simulator", "Scenes", "Solved (%)", "AUCCESS", "Return", "Cost"), report.scores)
    for note in report.notes:
        print_note(note)

    def write(named: "tuple[str, Drawing2D]") -> None:
        name, drawing = named
        with replacing(report.folder / name) as scratch:
            write_png(drawing, scratch)

    run_work("Mapping", picturing(study, report), write)
    print_note(f"Wrote the report in {report.folder}")
