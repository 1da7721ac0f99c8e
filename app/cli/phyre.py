"""`playhead map` and `playhead tasks install`."""

from pathlib import Path
from typing import Annotated

import typer

from ...sim.core.errors import InputError
from .output import print_note, print_text, run_work
from .recordings import ForceFlag


def register(app: typer.Typer) -> None:
    app.command("map")(map_command)
    tasks = typer.Typer(help="The official PHYRE tasks.", rich_markup_mode=None)
    tasks.command("install")(install_command)
    app.add_typer(tasks, name="tasks")


def install_command(
    wheel: Annotated[
        Path | None, typer.Option("--from", metavar="WHEEL", help="A wheel of phyre 0.2.2, instead of a download.")
    ] = None,
) -> None:
    """Fetches the 5,000 official tasks with pip or uv, and keeps them in your data folder."""
    from ..operations.phyre.installing import InstallRequest, install_tasks

    installed = run_work("Installing", install_tasks(InstallRequest(wheel=wheel)))
    print_text(f"Installed {installed.task_count:,} official PHYRE tasks in {installed.path}")


def map_command(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="A PHYRE task or puzzle file.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.png", help="The picture to write.")],
    radius: Annotated[
        int | None, typer.Option(metavar="PX", help="The ball's radius, 2 to 32. Default: a known solution's, or 16.")
    ] = None,
    hold: Annotated[
        str | None, typer.Option(metavar="X,Y,R", help="With two balls: the one to hold. Default: found by a search.")
    ] = None,
    resolution: Annotated[int, typer.Option(metavar="N", help="Places per side: 32, 64, 128 or 256.")] = 64,
    attempts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Mark the attempts on this task that a file holds.")
    ] = None,
    force: ForceFlag = False,
) -> None:
    """Draws where a PHYRE ball solves."""
    from ..operations.phyre.maps import MapRequest, draw_map

    request = MapRequest(
        address=address,
        output=output,
        radius_px=radius,
        held_px=_parse_ball(hold),
        resolution=resolution,
        attempts=attempts,
        force=force,
    )
    found = run_work("Mapping", draw_map(request))
    if found.held:
        print_text(f"The second ball is held at ({found.held.x}, {found.held.y}), radius {found.held.radius} px.")
    print_text(found.text)
    print_note(f"Wrote {output}")


def _parse_ball(text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"--hold is {text!r}. Give x, y and radius in pixels, such as 60,200,12.") from None
