"""A shot with runs that are in no file yet, and how the two are saved."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ..core.run import Run
from ..core.system.files import make_folder, write_text
from ..recordings.editable import EditableRecording
from ..recordings.file.schema import SUFFIX
from .cast import holds_runs
from .pins import pinned
from .shot import Origin, Shot
from .shot_file import shot_text

_HELD = "unsaved runs"


class Filming(NamedTuple):
    """A shot, and those of its runs that are at hand."""

    shot: Shot
    runs: dict[Origin, Run]


def held(run: Run, runs: dict[Origin, Run], number: int | None = None) -> Origin:
    """Adds a run to `runs`, under an origin that stands in until it is saved. `number` may label it in a grid."""
    runs[origin := Origin(f"{_HELD} {run.uid}", number)] = run
    return origin


def is_held(origin: Origin) -> bool:
    return origin.source.startswith(_HELD)


def with_origins(shot: Shot, new: Mapping[Origin, Origin]) -> Shot:
    def moved(origin: Origin | None) -> Origin | None:
        return origin and new.get(origin, origin)

    clips = (
        replace(
            clip, tiles=tuple(replace(tile, origin=moved(tile.origin), ghost=moved(tile.ghost)) for tile in clip.tiles)
        )
        for clip in shot.clips
    )
    return replace(shot, clips=tuple(clips))


def runs_path(shot_path: Path) -> Path:
    return shot_path.with_name(f"{shot_path.stem}-runs{SUFFIX}")


def save_shot(filming: Filming, path: Path, find: Callable[[Run], Origin | None] = lambda run: None) -> Shot:
    """Returns the shot as written. Held runs that `find` places in no file join a recording beside it.

    That recording only ever grows. Runs may be deleted from any other, so each run of a file is pinned.
    """
    shot, runs = filming
    places = {origin: find(runs[origin]) for origin in shot.origins if is_held(origin)}
    found = {origin: place for origin, place in places.items() if place}
    if homeless := [origin for origin in places if origin not in found]:
        make_folder(path.parent)
        with EditableRecording.open(side := runs_path(path.absolute()), missing_ok=True) as recording:
            for origin in homeless:
                number = recording.index_of((run := runs[origin]).uid)
                if number is None or recording.summary(number).steps != len(run.steps):
                    recording.add(run)
            if recording.is_dirty:
                recording.save()
            found |= {origin: Origin(str(side), recording.index_of(runs[origin].uid)) for origin in homeless}
    files = set(filter(holds_runs, {origin.source for origin in shot.origins}))
    found |= {origin: origin for origin in shot.origins if origin in runs and origin.source in files}
    pins = {origin: pinned(place, runs[origin]) for origin, place in found.items()}
    write_text(path, shot_text(saved := with_origins(shot, pins), path.parent))
    return saved
