"""`playhead doctor`: what this machine has and lacks."""

from typing import TYPE_CHECKING

import typer

from .output import JsonFlag, print_json, print_table, run_quick

if TYPE_CHECKING:
    from ..operations.doctor import MachineCheck


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(as_json: JsonFlag = False) -> None:
    """Shows what this machine has and lacks."""
    from ..operations.doctor import DoctorRequest, check_machine

    report = run_quick(check_machine(DoctorRequest()))
    if as_json:
        for check in report.checks:
            print_json(check)
    else:
        print_table(("Check", "State", "Detail"), [(each.name, _state(each), each.detail) for each in report.checks])
    if report.is_broken:
        raise typer.Exit(1)


def _state(check: "MachineCheck") -> str:
    if check.is_present:
        return "ok"
    return "BROKEN" if check.is_required else "missing"
