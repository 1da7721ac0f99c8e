"""`playhead map` and `playhead tasks install`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...sim.core.errors import InputError
from ..operations.outputs import check_picture_path
from .output import print_note, print_text, run_work
from .pictures import write_png
from .recordings import ForceFlag, open_any

if TYPE_CHECKING:
    from ...sim.core.drawing import Item2D
    from ...sim.phyre.world.actions import Ball
    from ...sim.phyre.world.task import Task

_DEFAULT_RADIUS_PX = 16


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
    from ...sim.phyre.tasks import archive

    count = run_work("Installing", archive.installing(wheel))
    print_text(f"Installed {count:,} official PHYRE tasks in {archive.archive_path()}")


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
    from ...sim.core.system.files import replacing
    from ...sim.phyre.analysis.map_pictures import map_drawing
    from ...sim.phyre.analysis.maps import mapping
    from ...sim.phyre.scene import PhyreScene
    from ...sim.registry import build, resolve

    if output.suffix.lower() != ".png":
        raise InputError(f"{output}: a map is a PNG picture. Give a name that ends in .png.")
    check_picture_path(output, force=force)
    scene = build(resolve(address))
    if not isinstance(scene, PhyreScene):
        raise InputError(f"{address} is not a PHYRE task. Give one such as phyre/00000:000.")
    if scene.describe().warning:
        print_note(scene.describe().warning)
    task, held = scene.task, _parse_ball(hold)
    with replacing(output) as scratch:
        marks = _attempt_marks(task, attempts) if attempts else []
        known = _known_balls(task, may_search=task.balls == 2 and held is None)
        if held is None and task.balls == 2:
            held = known[1]
        if radius is None:
            radius = int(known[0].radius) if known else _DEFAULT_RADIUS_PX
        found = run_work("Mapping", mapping(task, radius, held=held, resolution=resolution))
        write_png(map_drawing(task, found, marks), scratch)
    if found.held:
        print_text(f"The second ball is held at ({found.held.x}, {found.held.y}), radius {found.held.radius} px.")
    print_text(found.text)
    print_note(f"Wrote {output}")


def _parse_ball(text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"--hold is {text!r}. Give x, y and radius in pixels, such as 60,200,12.") from None


def _known_balls(task: "Task", *, may_search: bool) -> "tuple[Ball, ...]":
    """The task's stored solution; failing that, if allowed, the best that a search finds."""
    from ...sim.phyre.world.actions import place
    from ...sim.phyre.world.search import search

    if task.solution is not None and (placement := place(task, task.solution)).valid:
        return placement.balls
    if not may_search:
        return ()
    print_note("Searching for a place to hold the second ball; --hold X,Y,R sets one.")
    return place(task, search(task).actions[0]).balls


def _attempt_marks(task: "Task", path: Path) -> "list[Item2D]":
    from ...sim.phyre.analysis.maps import attempt_marks
    from ...sim.phyre.specs import NAME, task_of
    from ...sim.phyre.world.actions import place
    from ...sim.phyre.world.judge import solves

    with open_any(path) as recording:
        placements = [
            place(task, run.actions[0])
            for run in recording
            if run.spec.simulator == NAME and len(run.steps) and task_of(run.spec).key == task.key
        ]
    shown = [placement for placement in placements if placement.balls]
    print_note(f"Marking {len(shown)} attempts on {task.id} from {path}")
    return attempt_marks([p.balls[0] for p in shown], [p.valid and solves(task, p.balls) for p in shown])
