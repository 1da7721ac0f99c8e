"""The folder of films that were autosaved: naming a new one, and pruning the old."""

import contextlib
import re
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

from ....sim.core.run import Run
from ....sim.core.system.folders import data_dir
from ....sim.film.saving import Filming, held, runs_path, with_origins
from ....sim.film.shot import Origin
from ....sim.film.shot_file import SUFFIX
from ....sim.recordings.file.schema import SUFFIX as RECORDING_SUFFIX

KEPT_COUNT, KEPT_DAYS = 10, 30
_STEM = r"\d{4}-\d\d-\d\d-\d{4}-[0-9a-f]{4}"
_SHOT_NAME = re.compile(_STEM + re.escape(SUFFIX))
_RUNS_NAME = re.compile(f"{_STEM}-runs{re.escape(RECORDING_SUFFIX)}")


def films_folder() -> Path:
    """The folder that holds every window's films."""
    return data_dir() / "films"


def new_autosave_path() -> Path:
    """A name for the autosave of a film that begins now."""
    return films_folder() / f"{time.strftime('%Y-%m-%d-%H%M')}-{uuid.uuid4().hex[:4]}{SUFFIX}"


def without_autosaved_sources(filming: Filming) -> Filming:
    """Makes the runs of a reopened film count as unsaved, so that no shot file needs what will be pruned."""
    shot, runs = filming.shot, dict[Origin, Run](filming.runs)
    autosaved = [origin for origin in shot.origins if origin in runs and _RUNS_NAME.fullmatch(Path(origin.source).name)]
    return Filming(with_origins(shot, {origin: held(runs[origin], runs, origin.run) for origin in autosaved}), runs)


def prune_autosaves(in_use: Iterable[Path] = ()) -> None:
    """Deletes the autosaves that are neither among the newest `KEPT_COUNT` nor from the last `KEPT_DAYS`.

    Files `in_use` stay, as do files that the user has named, and the runs that any of those shot files plays.
    """
    folder, oldest_s = films_folder(), time.time() - KEPT_DAYS * 24 * 3600
    with contextlib.suppress(OSError):  # Another window may be pruning too. The next start tries again.
        spared = {path.resolve() for path in in_use}
        changed_s = {path.resolve(): path.stat().st_mtime for path in folder.iterdir() if not path.is_symlink()}
        shots = sorted((path for path in changed_s if _SHOT_NAME.fullmatch(path.name)), key=changed_s.__getitem__)
        stale = {path for path, at_s in changed_s.items() if at_s < oldest_s and path not in spared}
        doomed = stale.intersection(shots[:-KEPT_COUNT])
        kept = [path for path in (changed_s.keys() | spared) - doomed if path.suffix == SUFFIX and path.is_file()]
        needed = {runs_path(path).name for path in kept}
        for path in kept:
            needed.update(_RUNS_NAME.findall(path.read_text(encoding="utf-8", errors="replace")))
        for path in (*doomed, *(path for path in stale if _RUNS_NAME.fullmatch(path.name) and path.name not in needed)):
            path.unlink()
