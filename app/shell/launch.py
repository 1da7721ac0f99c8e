"""Opening the window on what the command line names."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ...renderers.gl.library import load_gl
from ...sim import registry
from ...sim.core.address import SceneSpec
from ...sim.core.errors import InputError
from ...sim.core.progress import finish_aloud
from ...sim.core.system.collector import pause_collecting, resume_collecting
from ...sim.core.system.variables import READY_MARK
from ...sim.jobs import keep_warm

if TYPE_CHECKING:
    from ...sim.studies.sitting import Sitting
    from ..state.imports import Opening
    from .window import Window

_WARM_MODULES = (
    "playhead.sim.policies.background",
    "playhead.sim.debug.branching",
    "playhead.sim.debug.findings",
    "playhead.app.state.previews",
)


def open_window(
    targets: list[str],
    *,
    seed: int | None,
    agent: str | None,
    run: int | None,
    frame: int | None,
    follow: bool,
    workspace: str | None,
) -> None:
    pause_collecting()
    try:
        window = prepare_window(
            targets, seed=seed, agent=agent, run=run, frame=frame, follow=follow, workspace=workspace
        )
    finally:
        resume_collecting()
    window.run()


def open_study(sitting: "Sitting") -> None:
    load_gl()
    _prepare(item.spec for item in sitting.items)  # Before any clock runs.
    from .study import StudyApp
    from .window import Window

    Window(lambda renderer: StudyApp(renderer, sitting)).run()


def _prepare(specs: Iterable[SceneSpec]) -> None:
    """Does what these scenes need once, such as compiling, while the terminal is still in view."""
    for spec in specs:
        preparation = registry.simulator(spec.simulator).preparation(spec)
        if preparation is not None and not preparation.is_done():
            finish_aloud(preparation.title, preparation.work())


def _load_imgui() -> None:
    """Imports imgui-bundle without its optional GLFW binding, which is slow to load. Our windows are pyglet's."""
    if "glfw" in sys.modules:
        return
    sys.modules["glfw"] = None  # pyright: ignore[reportArgumentType] (This makes its import fail.)
    try:
        import imgui_bundle  # noqa: F401
    finally:
        del sys.modules["glfw"]  # MuJoCo may want it later.


def _find_frame(opening: "Opening", number: int, frame: int) -> int:
    """Waits until a file's run has been read, and returns a frame of it counted from 0, or says which there are."""
    from ...sim.debug.moments.reading import checked_frame
    from ..operations.opening import load_run

    while opening.job is not None and not opening.job.is_done and not 0 <= number < len(opening.recording):
        opening.job.poll(0.05)
        opening.take_in()
    return checked_frame(load_run(opening.recording, number), frame)


def prepare_window(
    targets: list[str],
    *,
    seed: int | None = None,
    agent: str | None = None,
    run: int | None = None,
    frame: int | None = None,
    follow: bool = False,
    workspace: str | None = None,
) -> "Window":
    """A bad target is refused before any window appears."""
    from ...sim.exchange.opening import start_opening
    from ...sim.film.layers.files import is_video
    from ...sim.film.layers.videos import open_video
    from ...sim.film.shot_file import SUFFIX, read_shot
    from ...sim.recordings.editable import EditableRecording
    from ..state.imports import Opening

    shots = {target: read_shot(Path(target)) for target in targets if target.lower().endswith(SUFFIX)}
    packs = [target for target in targets if registry.packs_for(Path(target)) is not None]
    videos = [open_video(target).file.path for target in targets if is_video(target)]
    targets = [target for target in targets if target not in shots and target not in packs and not is_video(target)]
    paths = [Path(target) for target in targets if not registry.is_address(target)]
    addresses = list(filter(registry.is_address, targets))
    specs = list(map(registry.resolve, addresses))
    if follow and not paths:
        raise InputError("--follow needs a recording or a training folder. Give the path that is written to.")
    openings = [
        Opening(path, start_opening(EditableRecording, path, missing_ok=follow), missing_ok=follow) for path in paths
    ]
    for opening in openings:
        opening.wait_for_something()
    has_moment = run is not None or frame is not None
    if has_moment:
        if len(openings) != 1 or specs or shots or follow:
            raise InputError("--run and --frame choose a moment in a file of runs. Give one such file, alone.")
        frame = _find_frame(openings[0], run or 0, frame or 0)
    load_gl()
    _prepare(specs)
    _load_imgui()
    from .window import Window

    window = Window()
    app = window.app
    for opening in openings:
        app.guard(functools.partial(app.files.receive, opening, follow=follow))
    if has_moment:
        recording, seek = openings[0].recording, functools.partial(app.viewer.playback.seek, frame or 0)
        app.guard(lambda: app.viewer.show(recording.load(run or 0), recording, then=seek))
    app.guard(lambda: app.viewer.fillings.poll(waits=True))  # Or the library would show for a moment.

    def start_playing() -> None:
        for address in addresses:
            registry.trust_typed(address)
        for spec in specs[:-1]:
            app.open_scene(spec, seed or 0)
        if specs:
            app.viewer.start(specs[-1], seed or 0, app.bench.documents.playground, then=take_agent)
        else:
            take_agent()

    def take_agent() -> None:
        if agent:
            app.bench.choose_agent(agent)
            if specs:
                app.bench.pilot.hand_to(agent, from_start=True)

    app.do_once_answered(start_playing)
    # Only from here on, so that the command itself refuses an environment that cannot be made.
    app.bench.preparations.resume = functools.partial(app.guard, app.do_once_answered)
    if shots or videos:
        suited = "film"
    elif paths or agent:
        suited = "debug"
    else:
        suited = "play"
    app.later(app.docking.switch, workspace or suited)
    for target in packs:
        app.run("file.open_path", Path(target))
    for target, shot in shots.items():
        app.bench.shot.open(shot, path=Path(target))
    for video in videos:
        app.run("film.add_path", video)

    def after_first_frame() -> None:
        app.screen.after_frame.remove(after_first_frame)
        if mark := os.environ.pop(READY_MARK, ""):
            with contextlib.suppress(OSError):  # Whoever waited for it may have given up.
                Path(mark).touch()
        app.later(keep_warm, *_WARM_MODULES)
        app.later(app.files.offer_recovery)
        app.later(app.files.prune_films)

    app.screen.after_frame.append(after_first_frame)
    return window
