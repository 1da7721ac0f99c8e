"""`playhead probe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...sim.core.address import short_agent_name
from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.core.text.plurals import counted
from .output import JsonFlag, print_json, print_text, run_work
from .play import Timeout, TrustFlag
from .recordings import File, ForceFlag, SceneOption

if TYPE_CHECKING:
    from ..operations.debug import probing

_MOST_LISTED = 10


def register(app: typer.Typer) -> None:
    app.command()(probe)


def probe(
    file: File,
    agent: Annotated[
        str | None,
        typer.Option(metavar="A", help="The runs' agent, to play more episodes to fit on. With none, the file's do."),
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="How many episodes --agent plays.")] = 20,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the runs and readings here instead.")
    ] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    scene: SceneOption = "",
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Reads the goal's place from the memory that runs have kept, and marks where it is lost."""
    from ..operations.debug import probing

    request = probing.ProbeRequest(
        file=file, agent=agent, episodes=episodes, output=output, force=force, timeout_s=timeout, scene=scene
    )
    for report in run_work("Probing", probing.probe(request)):
        if as_json:
            print_json(report)
        else:
            _print_report(report)


def _print_report(report: "probing.ProbeReport") -> None:
    print_text(f"{short_agent_name(report.agent)} on {report.scene}")
    print_text(f"Median error in the place of {report.target}, over {report.episodes} episodes, each held out in turn:")
    print_text(f"{'Hidden for':16}  {'Steps':>7}  {'Memory':>7}  {'Observation':>11}  {'Guess':>7}")
    for errors in report.errors:
        seen = "" if errors.observation_m is None else f"{errors.observation_m:.2f} m"
        span = _span(errors.least_hidden_steps, errors.most_hidden_steps)
        print_text(f"{span:16}  {errors.steps:7,}  {errors.memory_m:5.2f} m  {seen:>11}  {errors.guess_m:5.2f} m")
    print_text(report.verdict)
    if report.forgettings:
        print_text(f"The probe loses {report.target}, and stays over {report.lost_beyond_m:.2f} m off:")
    for each in report.forgettings[:_MOST_LISTED]:
        print_text(f"  run {each.run}, frame {each.frame}: hidden for {counted(each.hidden_steps, 'step')}")
    if len(report.forgettings) > _MOST_LISTED:
        print_text(f"  and {len(report.forgettings) - _MOST_LISTED} more, which --json lists and the timeline marks")


def _span(least_steps: int, most_steps: int | None) -> str:
    if most_steps is None:
        return f"over {least_steps - 1} steps"
    return f"{least_steps} to {most_steps} steps" if most_steps else "(in sight)"
