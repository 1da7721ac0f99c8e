"""The replay of the runs that a shot names, for `playhead render -o FILE.html`."""

import contextlib
import functools
from pathlib import Path

from msgspec.structs import replace

from ....sim.core.drawing import HOME
from ....sim.core.progress import Work
from ....sim.exchange.opening import open_file
from ....sim.exchange.sharing import with_branches
from ....sim.film.cast import cast, holds_runs
from ....sim.film.pins import number_in
from ....sim.film.saving import with_origins
from ....sim.film.shot import NO_OVERLAYS, Origin, Shot, Tile
from ....sim.film.shot_file import table_of
from ....sim.film.tile import TileTimeline
from ....sim.recordings.recording import Recording
from .writing import FirstView, ReplayRun, check_size, writing_replay

# The keys that a replay follows, and those that ask for what it always has.
_FOLLOWED = {"source", "run", "agent", "seed", "scene", "ghost", "label", "from", "to", "frame", "speed", "camera"}
_FOLLOWED |= {"orbit", "overlays", "settings", "title", "caption", "theme", "colour_blind", "clip", "tile"}
_FOLLOWED |= {"strip", "status", "legend", "words", "run_id"}


def unused_keys(shot: Shot) -> list[str]:
    """Those that only a picture or a video has a use for."""
    tables = map(table_of, (shot, *shot.clips, *shot.tiles))
    return sorted({key for table in tables for key in table} - _FOLLOWED)


def related(recording: Recording, number: int) -> list[int]:
    """What the replay of one run holds: the run, its branches, and its parent."""
    parent = recording.summary(number).parent
    return with_branches(recording, [number]) + ([] if parent is None else [parent])


def export_replay(shot: Shot, path: Path, timeout_s: float, *, has_branches: bool, theme: str | None) -> Work[str]:
    """The first tile says how the replay opens. `theme` is None unless it was asked for."""
    with contextlib.ExitStack() as stack:
        recording_of = functools.cache(lambda source, scene: stack.enter_context(open_file(source, address=scene)))
        numbers_now = {
            each: replace(each, run=number_in(recording_of(each.source, each.scene), each), run_id="")
            for each in shot.origins
            if each.run_id and holds_runs(each.source)
        }
        shot = with_origins(shot, numbers_now)
        tile, clip, origins = shot.tiles[0], shot.clips[0], shot.origins
        files = {each: recording_of(each.source, each.scene) for each in origins if holds_runs(each.source)}
        files = {each: recording for each, recording in files.items() if (each.run or 0) < len(recording)}
        if has_branches and tile.origin in files and len({each.origin for each in shot.tiles}) == 1:
            numbers = related(files[tile.origin], tile.origin.run or 0)[1:]
            kin = dict.fromkeys((replace(tile.origin, run=number) for number in numbers), files[tile.origin])
            origins, files = list(dict.fromkeys([*origins, *kin])), files | kin
        spans = [_span(tile, recording.summary(each.run or 0).frames - 1) for each, recording in files.items()]
        check_size([last - first + 1 for first, last in spans] + [1] * (len(origins) - len(files)))
        given = {each: recording.load(each.run or 0) for each, recording in files.items()}
    # An agent plays its whole episode, since the reader may look at any frame.
    whole = replace(shot, clips=(replace(clip, tiles=tuple(Tile(origin) for origin in origins), filmstrip=0),))
    found = yield from cast(whole, given, timeout_s=timeout_s)
    TileTimeline(tile, shot, found)  # It checks the overlays, the camera and the frames.
    scene, run = found[tile.origin]
    ids, labels = _ids(origins), {each.origin: each.label for each in reversed(shot.tiles)}
    runs = [
        ReplayRun(ids[each], found[each][1], labels.get(each) or "", _span(tile, found[each][1].last_frame))
        for each in origins
    ]
    info = scene.describe()
    usual = {each.name: each.opacity for each in info.overlays}
    overlays = {} if NO_OVERLAYS in tile.overlays else dict(info.default_view().overlays)
    overlays |= {name: usual.get(name, 0) if opacity is None else opacity for name, opacity in tile.overlays.items()}
    opening = FirstView(
        title=clip.title,
        caption=clip.caption,
        frame=_counted(tile.frame or 0, run.last_frame),
        other=tile.ghost and ids[tile.ghost],
        camera=tile.camera,
        orbit=tile.orbit or HOME,
        overlays=overlays if tile.overlays else None,
        settings=tile.settings,
        colour_blind=shot.colour_blind,
        speed=tile.speed,
        theme=theme or ("light" if shot.theme == "light" else None),
    )
    return (yield from writing_replay(runs, opening, path))


def _ids(origins: list[Origin]) -> dict[Origin, str]:
    """The runs of one file keep their numbers."""
    numbers = [each.run or 0 for each in origins]
    is_one_file = len({each.source for each in origins}) == 1 and len(set(numbers)) == len(numbers)
    return dict(zip(origins, map(str, numbers if is_one_file else range(len(origins))), strict=True))


def _span(tile: Tile, last_frame: int) -> tuple[int, int]:
    """A run that ends before the range keeps its last frame."""
    last = min(last_frame if tile.end is None else _counted(tile.end, last_frame), last_frame)
    return min(_counted(tile.start, last_frame), last), last


def _counted(frame: int, last_frame: int) -> int:
    return frame if frame >= 0 else max(last_frame + 1 + frame, 0)
