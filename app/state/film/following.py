"""The film of what the window shows, and the files that hold the window's runs."""

from collections.abc import Sequence
from typing import Any

from ....sim.core.run import Run
from ....sim.core.view import Orbit
from ....sim.film.cameras import rounded
from ....sim.film.saving import Filming, held
from ....sim.film.shot import Origin, Shot, run_numbers
from ....sim.recordings.editable import EditableRecording
from ..viewer import Viewer


def film_of_window(viewer: Viewer, shot: Shot, numbers: str = "", *, is_sequence: bool = False) -> Filming:
    """`shot` with the window's run, comparison, range and view. `numbers`, such as "0-24", name other runs."""
    playback, recording, other, runs = viewer.playback, viewer.recording, viewer.comparison, {}
    has_begun = viewer.run_number is not None or numbers.strip()
    shot = shot.changed(start=playback.in_frame or 0, end=playback.out_frame if has_begun else 0, **view_keys(viewer))
    if shot.tiles[0].keyframes:
        shot = shot.changed(orbit=None)
    shown = [viewer.run]
    if numbers.strip():
        shown = [recording.load(number) for number in run_numbers(numbers, len(recording), "This recording")]
    elif other and other.is_ghost:
        shot = shot.changed(ghost=held(other.run, runs))
    elif other:
        shown.append(other.run)
    singles = [shot.changed(origin=held(run, runs, recording.index_of(run.uid))) for run in shown]
    if is_sequence:
        return Filming(shot.changed(clips=tuple(each.clips[0] for each in singles)), runs)
    return Filming(shot.changed(tiles=tuple(each.tiles[0] for each in singles)), runs)


def view_keys(viewer: Viewer) -> dict[str, Any]:
    """The window's camera, and the overlays that the user has changed, as fields of a shot."""
    view, info, overlays = viewer.view, viewer.info, {}
    for overlay in info.overlays:
        if (opacity := round(view.opacity(overlay.name), 2)) != info.default_view().opacity(overlay.name):
            overlays[overlay.name] = None if opacity == overlay.opacity else opacity
    looks = {"overlays": overlays, "settings": view.settings, "colour_blind": view.colour_blind}
    looks["theme"] = "dark" if view.is_dark else "light"
    return looks | {"camera": view.camera, "orbit": None if view.orbit == Orbit() else rounded(view.orbit)}


def place_of(run: Run, recordings: Sequence[EditableRecording]) -> Origin | None:
    """Where a command would find a run, if anywhere."""
    for recording in recordings:
        file, number = recording.path or recording.source, recording.index_of(run.uid)
        if file and number is not None and not recording.is_dirty:
            return Origin(str(file), number, scene="" if recording.path else recording.address or "")
    return None
