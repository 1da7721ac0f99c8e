"""Getting the runs that a shot names: from files, or by letting agents play."""

import contextlib
import functools
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from .. import registry
from ..core.address import SceneSpec
from ..core.errors import InputError
from ..core.progress import Progress, Work
from ..core.run import Run
from ..core.runner import Runner, fill_frames
from ..core.scene import Scene
from ..exchange.opening import no_runs_error, open_file
from ..policies.host import DEFAULT_TIMEOUT_S, PolicySpec, open_policy
from ..policies.loading import default_agent
from ..policies.playing import take_turns
from ..recordings.recording import Recording
from .layers.files import is_video
from .layers.footage import VideoScene
from .pins import number_in
from .shot import Origin, Shot, Tile
from .tile import Cast, TileTimeline


def holds_runs(source: str) -> bool:
    """True for a recording, a trajectory file or a folder of them; False for an address, a scene file or a video."""
    if is_video(source):
        return False
    return os.path.exists(source) and not registry.is_scene_file(Path(source))  # noqa: PTH110 (it never raises)


def cast(
    shot: Shot,
    given: Mapping[Origin, Run] | None = None,
    *,
    is_still: bool = False,
    timeout_s: float = DEFAULT_TIMEOUT_S,
) -> Work[Cast]:
    """Gets each run that a shot names, with a scene that draws it.

    All that can be checked is checked before any agent plays. Runs in `given`, such as unsaved ones, are taken as
    they are.
    """
    origins, given = shot.origins, given or {}
    found: dict[Origin, tuple[Scene, Run]] = {}
    scenes: dict[SceneSpec, Scene] = {}
    to_play: list[Origin] = []
    with contextlib.ExitStack() as stack:
        recording_of = functools.cache(lambda source, scene: stack.enter_context(open_file(source, address=scene)))
        for number, origin in enumerate(origins):
            yield Progress(text=f"loading run {number + 1} of {len(origins)}")
            if is_video(origin.source):
                found[origin] = (footage := VideoScene(origin.source)), footage.run
                continue
            if origin in given or holds_runs(origin.source):
                run = given.get(origin) or _load(recording_of(origin.source, origin.scene), origin)
            else:
                with registry.borrow_scene(registry.resolve(origin.source)) as scene:
                    run = Runner.start(scene, origin.seed or 0).run
                if origin.run:
                    raise InputError(f"{origin.source} is a scene, so it has no run {origin.run}. Choose a seed.")
                to_play.append(origin)
            if run.spec not in scenes or not run.has_frames:  # Any scene can draw, and some take long to build.
                with registry.borrow_scene(run.spec) as scenes[run.spec]:
                    fill_frames(scenes[run.spec], run)
            found[origin] = scenes[run.spec], run
    for tile in shot.tiles:
        if tile.origin in to_play:  # All is checked but what depends on how the run goes.
            TileTimeline(replace(tile, ghost=None, start=0, end=None, frame=None, follow=""), shot, found)
    for origin in to_play:
        is_plain = shot.time is None and not any(clip.filmstrip for clip in shot.clips)
        is_portrait = is_still and is_plain and origin.agent is None
        ends = [_last_frame_needed(tile, is_portrait) for tile in shot.tiles if origin in (tile.origin, tile.ghost)]
        stop = None if None in ends else max(end or 0 for end in ends)
        if stop != 0 or origin.agent is not None:
            with registry.borrow_scene(found[origin][1].spec) as scene:
                found[origin] = scene, (yield from _play(scene, origin, stop, timeout_s))
    return found


def _load(recording: Recording, origin: Origin) -> Run:
    number = number_in(recording, origin)
    if not len(recording):
        raise no_runs_error(recording, origin.source)
    if number >= len(recording):
        raise InputError(f"{origin.source} has no run {number}. Choose one from 0 to {len(recording) - 1}.")
    return recording.load(number)


def _last_frame_needed(tile: Tile, is_portrait: bool) -> int | None:
    """None for the whole run. A plain picture of a scene with no agent shows its start."""
    end = tile.end if tile.frame is None else tile.frame
    if end is None:
        return 0 if is_portrait and not tile.exposure and tile.start == 0 else None
    return end if end >= 0 and tile.start >= 0 else None


def _play(scene: Scene, origin: Origin, stop_frame: int | None, timeout_s: float) -> Work[Run]:
    with open_policy(PolicySpec(origin.agent or default_agent(scene.describe().spec), timeout_s), scene) as agent:
        runner = Runner.start(scene, origin.seed or 0, agent.name)
        for _ in take_turns(runner, agent):
            yield Progress(text=f"{agent.name} is at step {len(runner.run.steps)} of {origin.source}")
            if stop_frame is not None and runner.frame > stop_frame:  # One more, for what the agent reported.
                break
    return runner.run
