"""Drawing where a PHYRE ball solves."""

from dataclasses import dataclass
from pathlib import Path

from ....sim import registry
from ....sim.core.drawing import Item2D
from ....sim.core.errors import InputError
from ....sim.core.progress import Work
from ....sim.core.system.files import replacing
from ....sim.phyre.analysis.map_pictures import map_drawing
from ....sim.phyre.analysis.maps import attempt_marks, mapping
from ....sim.phyre.scene import PhyreScene
from ....sim.phyre.specs import NAME, task_of
from ....sim.phyre.world.actions import Ball, place
from ....sim.phyre.world.judge import solves
from ....sim.phyre.world.search import search
from ....sim.phyre.world.task import Task
from ..calling import Address, InputPath, OutputPath, note, operation, relaying
from ..films.pictures import write_png
from ..opening import open_any
from ..outputs import check_picture_path

_DEFAULT_RADIUS_PX = 16


@dataclass(frozen=True, kw_only=True)
class MapRequest:
    """Which task to map, and for which ball.

    Attributes:
        address: A PHYRE task or puzzle file.
        output: The PNG picture to write.
        radius_px: The ball's radius, from 2 to 32. By default a known solution's, or 16.
        held_px: With two balls: the x, y and radius of the one that stays put. By default, a search finds one.
        resolution: Places per side: 32, 64, 128 or 256.
        attempts: A file of runs, whose attempts on this task are marked.
        force: Whether to replace an output that Playhead did not draw.
    """

    address: Address
    output: OutputPath
    radius_px: int | None = None
    held_px: tuple[float, ...] | None = None
    resolution: int = 64
    attempts: InputPath | None = None
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class DrawnMap:
    """A map that was written.

    Attributes:
        held: With two balls, the one that stayed put.
        solving_count: How many of the places that were tried solve the task.
        text: The finding, in a sentence.
    """

    output: Path
    radius_px: int
    held: Ball | None
    solving_count: int
    text: str


@operation
def draw_map(request: MapRequest) -> Work[DrawnMap]:
    """Tries a ball at each place of a grid, and draws where it solves the task."""
    if request.output.suffix.lower() != ".png":
        raise InputError(f"{request.output}: a map is a PNG picture. Give a name that ends in .png.")
    check_picture_path(request.output, force=request.force)
    scene = registry.build(registry.resolve(request.address))
    if not isinstance(scene, PhyreScene):
        raise InputError(f"{request.address} is not a PHYRE task. Give one such as phyre/00000:000.")
    if warning := scene.describe().warning:
        yield note(warning)
    task, held, radius_px = scene.task, request.held_px, request.radius_px
    with replacing(request.output) as scratch:  # First, so that a place that cannot be written is refused at once.
        marks = (yield from _marking_attempts(task, request.attempts)) if request.attempts else []
        known = _stored_solution(task)
        if task.balls == 2 and held is None:
            if not known:
                yield note("Searching for a place to hold the second ball; --hold X,Y,R sets one.")
                known = place(task, search(task).actions[0]).balls
            held = known[1]
        if radius_px is None:
            radius_px = int(known[0].radius) if known else _DEFAULT_RADIUS_PX
        work = mapping(task, radius_px, held=held, resolution=request.resolution)
        found = yield from relaying(work, lambda coarse_map: None)
        write_png(map_drawing(task, found, marks), scratch)
    return DrawnMap(
        output=request.output,
        radius_px=found.radius,
        held=found.held,
        solving_count=len(found.solving),
        text=found.text,
    )


def _stored_solution(task: Task) -> tuple[Ball, ...]:
    """Gives the balls of the solution that came with a task, or none if it has no valid one."""
    if task.solution is None:
        return ()
    placement = place(task, task.solution)
    return placement.balls if placement.valid else ()


def _marking_attempts(task: Task, path: Path) -> Work[list[Item2D]]:
    """Makes a mark for the first ball of each attempt on the task that a file holds."""
    with (yield from open_any(path)) as recording:
        placements = [
            place(task, run.actions[0])
            for run in recording
            if run.spec.simulator == NAME and len(run.steps) and task_of(run.spec).key == task.key
        ]
    shown = [placement for placement in placements if placement.balls]
    yield note(f"Marking {len(shown)} attempts on {task.id} from {path}")
    verdicts = [each.valid and solves(task, each.balls) for each in shown]
    return attempt_marks([each.balls[0] for each in shown], verdicts)
