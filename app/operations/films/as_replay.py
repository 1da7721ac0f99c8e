"""The replay of the runs that a shot names, for `playhead render -o FILE.html`."""

from collections.abc import Sequence

from msgspec.structs import replace

from ....sim.core.drawing import HOME
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.scene import SceneInfo
from ....sim.exchange.sharing import with_branches
from ....sim.film.cast import cast
from ....sim.film.flags import Use
from ....sim.film.pins import number_in
from ....sim.film.saving import with_origins
from ....sim.film.shot import MARKS, NO_OVERLAYS, Origin, Shot, Tile, keys_for
from ....sim.film.shot_file import table_of
from ....sim.film.tile import TileTimeline
from ....sim.recordings.recording import Recording
from ..replays.writing import FirstView, ReplayRun, check_size
from .sources import Sources


def unused_keys(shot: Shot) -> list[str]:
    """Lists the keys that a shot sets and that only a picture or a video has a use for."""
    tables = map(table_of, (shot, *shot.clips, *shot.tiles))
    return sorted({key for table in tables for key in table if key in MARKS} - keys_for(Use.REPLAY))


def casting_replay(
    shot: Shot, sources: Sources, *, has_branches: bool, timeout_s: float
) -> Work[tuple[list[ReplayRun], FirstView]]:
    """Finds or plays the runs of a shot's replay. The first tile says which frames it holds, and how it opens.

    Args:
        has_branches: Whether a shot of one run of a file brings that run's branches and its parent.
    """
    shot = _with_current_numbers(shot, sources)
    tile, origins = shot.tiles[0], shot.origins
    is_one_run = len({each.origin for each in shot.tiles}) == 1
    if has_branches and is_one_run and _is_stored(tile.origin, sources):
        numbers = _kin(sources.recording_of(tile.origin), tile.origin.run or 0)
        origins = list(dict.fromkeys([*origins, *(replace(tile.origin, run=number) for number in numbers)]))
    check_size([_least_frame_count(origin, tile, sources) for origin in origins])
    stored = yield from sources.loading(origins)
    # An agent plays its whole episode, since the reader may look at any frame.
    whole = replace(shot.clips[0], tiles=tuple(Tile(origin) for origin in origins), filmstrip=0)
    found = yield from cast(replace(shot, clips=(whole,)), stored, timeout_s=timeout_s)
    TileTimeline(tile, shot, found)  # It checks the overlays, the camera and the frames.
    ids = _ids(origins)
    labels = {each.origin: each.label for each in reversed(shot.tiles)}
    runs = []
    for origin in origins:
        _, run = found[origin]
        runs.append(ReplayRun(ids[origin], run, label=labels.get(origin) or "", span=_span(tile, run.last_frame)))
    scene, run = found[tile.origin]
    ghost_id = None if tile.ghost is None else ids[tile.ghost]
    return runs, _first_view(shot, scene.describe(), run, ghost_id)


def _with_current_numbers(shot: Shot, sources: Sources) -> Shot:
    """Names each run that the shot pins by the number that it has now."""
    unpinned = {
        origin: replace(origin, run=number_in(sources.recording_of(origin), origin), run_id="")
        for origin in shot.origins
        if origin.run_id and sources.holds_runs(origin.source)
    }
    return with_origins(shot, unpinned)


def _is_stored(origin: Origin, sources: Sources) -> bool:
    return sources.holds_runs(origin.source) and (origin.run or 0) < len(sources.recording_of(origin))


def _kin(recording: Recording, number: int) -> list[int]:
    """Lists a run's branches, and then its parent."""
    branches = with_branches(recording, [number])[1:]
    parent = recording.summary(number).parent
    return branches if parent is None else [*branches, parent]


def _least_frame_count(origin: Origin, tile: Tile, sources: Sources) -> int:
    """Counts the frames that a run adds to the replay, without loading it. One that is yet to be played counts as 1."""
    if not _is_stored(origin, sources):
        return 1
    first, last = _span(tile, sources.recording_of(origin).summary(origin.run or 0).frames - 1)
    return last - first + 1


def _first_view(shot: Shot, info: SceneInfo, run: Run, ghost_id: str | None) -> FirstView:
    tile, clip = shot.tiles[0], shot.clips[0]
    return FirstView(
        title=clip.title,
        caption=clip.caption,
        frame=None if tile.frame is None else _from_start(tile.frame, run.last_frame),
        other=ghost_id,
        camera=tile.camera,
        orbit=tile.orbit or HOME,
        overlays=_opacities(tile, info) if tile.overlays else None,
        settings=tile.settings,
        colour_blind=shot.colour_blind,
        speed=tile.speed,
        theme="light" if shot.theme == "light" else None,
    )


def _opacities(tile: Tile, info: SceneInfo) -> dict[str, float]:
    """Gives the opacity of each overlay that is on: the scene's usual ones, as the tile changes them."""
    usual = {overlay.name: overlay.opacity for overlay in info.overlays}
    opacities = {} if NO_OVERLAYS in tile.overlays else dict(info.default_view().overlays)
    for name, opacity in tile.overlays.items():
        opacities[name] = usual.get(name, 0) if opacity is None else opacity
    return opacities


def _ids(origins: Sequence[Origin]) -> dict[Origin, str]:
    """Names each run for the replay's links. The runs of one file keep their numbers, and others count from 0."""
    numbers = [each.run or 0 for each in origins]
    is_one_file = len({each.source for each in origins}) == 1 and len(set(numbers)) == len(numbers)
    return dict(zip(origins, map(str, numbers if is_one_file else range(len(origins))), strict=True))


def _span(tile: Tile, last_frame: int) -> tuple[int, int]:
    """Gives the first and last frame of a run in the tile's range. A run that ends before it keeps its last frame."""
    last = last_frame if tile.end is None else min(_from_start(tile.end, last_frame), last_frame)
    return min(_from_start(tile.start, last_frame), last), last


def _from_start(frame: int, last_frame: int) -> int:
    """Turns a frame that counts from the end, as -1 does, into one that counts from the start."""
    return frame if frame >= 0 else max(last_frame + 1 + frame, 0)
