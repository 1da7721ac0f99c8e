"""A picture of one frame, or a filmstrip, that is handed back and not saved."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ....sim import registry
from ....sim.core.errors import InputError
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.runner import Runner
from ....sim.debug.moments.reading import checked_frame
from ....sim.film.cast import holds_runs
from ..calling import Address, Role, operation
from ..encoding import Mark
from ..opening import load_run, open_runs
from .rendering import render
from .request import AT_HAND, RenderRequest

_FRAME_SIZE = "800x640"
_PUZZLE_SIZE = "768x768"  # A puzzle fills it, so places in the picture are places in the scene.
_FILMSTRIP_SIZE = "1400x900"


@dataclass(frozen=True, kw_only=True)
class LookRequest:
    """What to look at.

    Attributes:
        file: A file of runs. A scene's address shows that scene before anybody acts.
        run: The run's number, from 0.
        frame: The frame to show, by default the last. For a filmstrip it is the first, by default 0.
        filmstrip: How many stills to set side by side, from 2 on, or None for one frame.
        until: A filmstrip's last frame, by default the run's.
        ghost: The number of another run of the file, to lay over this one.
        camera: One of the scene's cameras, which every answer lists.
        overlays: Overlays to add to the usual ones. Every answer lists them.
        inset: Whether to show what the agent sees, in a corner.
        scene: The scene, for a file that names none.
    """

    file: Annotated[str, Role.INPUT, Role.ADDRESS]
    run: int = 0
    frame: int | None = None
    filmstrip: int | None = None
    until: int | None = None
    ghost: int | None = None
    camera: str = ""
    overlays: tuple[str, ...] = ()
    inset: bool = False
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class LookResult:
    """A picture, with the other ways in which it could be taken.

    Attributes:
        frames: The frame that it shows, or a filmstrip's first and last.
        frames_per_second: A filmstrip's stills are labelled in seconds.
        goal: What the player is to do.
        action_space: What the numbers of an action may be.
    """

    png: Annotated[bytes, Mark.HIDDEN]
    frames: tuple[int, ...]
    frames_per_second: float
    goal: str
    action_space: str
    cameras: Annotated[tuple[str, ...], Mark.OPTIONAL]
    overlays: Annotated[tuple[str, ...], Mark.OPTIONAL]


@operation
def look(request: LookRequest) -> Work[LookResult]:
    """Draws a frame of a run, or a filmstrip of it."""
    if request.filmstrip is None and request.until is not None:
        raise InputError("until is the last frame of a filmstrip. Give filmstrip too, such as 6.")
    runs = yield from _loading_runs(request)
    with registry.borrow_scene(runs[0].spec) as scene:
        info = scene.describe()
    if request.filmstrip is None:
        frames = (checked_frame(runs[0], -1 if request.frame is None else request.frame),)
        options = {"frame": frames[0], "size": _PUZZLE_SIZE if info.is_puzzle else _FRAME_SIZE}
    else:
        last = -1 if request.until is None else request.until
        frames = (checked_frame(runs[0], request.frame or 0), checked_frame(runs[0], last))
        options = {"from": frames[0], "to": frames[1], "filmstrip": request.filmstrip, "size": _FILMSTRIP_SIZE}
    with tempfile.TemporaryDirectory() as folder:
        rendering = RenderRequest(
            sources=(AT_HAND,),
            output=Path(folder, "look.png"),
            cameras=(request.camera,) if request.camera else (),
            options=options | {"overlays": request.overlays, "inset": request.inset},
            at_hand=runs,
            ghost_at_hand=1 if len(runs) > 1 else None,
        )
        yield from render(rendering)
        png = rendering.output.read_bytes()
    return LookResult(
        png=png,
        frames=frames,
        frames_per_second=1 / info.frame_s,
        goal=info.goal,
        action_space=info.describe_actions(),
        cameras=info.cameras,
        overlays=tuple(overlay.name for overlay in info.overlays),
    )


def _loading_runs(request: LookRequest) -> Work[tuple[Run, ...]]:
    """Loads the run to show, and after it any ghost."""
    if not holds_runs(request.file):
        return (Runner.start(registry.build(registry.resolve(request.file))).run,)
    numbers = [request.run] if request.ghost is None else [request.run, request.ghost]
    with (yield from open_runs(request.file, request.scene)) as recording:
        return tuple(load_run(recording, number) for number in numbers)
