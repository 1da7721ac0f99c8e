"""The shot that the Export panel edits, with undo. It needs no window."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...sim.core.run import Run
from ...sim.core.view import Orbit
from ...sim.film.shot import DEFAULT_SIZE_PX, Origin, Shot, run_numbers
from ...sim.film.shot_file import shot_from, table_of
from ...sim.recordings.file.schema import SUFFIX
from ...sim.recordings.recording import Recording
from .history import Change
from .viewer import Viewer

NEW_SHOT = Shot(size=DEFAULT_SIZE_PX, fps=30)
_UNSAVED_NAME = f"runs{SUFFIX}"


class Filming(NamedTuple):
    """A checked shot, the runs of it that the window holds, and whether a command would miss some until saved."""

    shot: Shot
    runs: dict[Origin, Run]
    is_unsaved: bool = False


class ShotEditor:
    """A shot from a file names its own runs. Any other takes its runs, range and view from the window.

    Attributes:
        suffix: Of the file to write. Empty for a folder of frames.
        runs: Numbers in the open recording, such as "0-24", to film in place of the run that is shown.
        is_sequence: Whether several runs come one after another, instead of side by side.
    """

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self.shot, self.suffix, self.runs, self.is_sequence = NEW_SHOT, ".mp4", "", False
        self._committed = self.state

    @property
    def state(self) -> tuple[Shot, str, str, bool]:
        return self.shot, self.suffix, self.runs, self.is_sequence

    @property
    def is_from_file(self) -> bool:
        return bool(self.shot.clips[0].tiles[0].origin.source)

    @property
    def is_moving(self) -> bool:
        return self.suffix not in (".png", ".svg", ".pdf")

    @property
    def stills(self) -> int:
        """In a filmstrip or a multiple exposure, and otherwise 0."""
        return self.shot.clips[0].filmstrip or self.shot.clips[0].tiles[0].exposure

    def change(self, **changes: Any) -> None:
        self.shot = self.shot.changed(**changes)

    def open(self, shot: Shot) -> None:
        self.shot = shot
        self.suffix = ".png" if self.stills or shot.transparent else self.suffix if self.is_moving else ".mp4"

    def commit(self) -> None:
        """Makes one step of undo from all changes since the last, such as those of one drag of a slider."""
        if self.state != self._committed:
            undo, redo = (functools.partial(self._restore, state) for state in (self._committed, self.state))
            self._viewer.history.do(Change("the change to the film", undo, redo))

    def leave_scene(self) -> None:
        """Camera moves belong to one scene, and run numbers to one recording."""
        if not self.is_from_file:
            self._restore((self.shot.changed(keyframes={}, follow="", spin=0.0), self.suffix, "", self.is_sequence))

    def filming(self, recordings: Sequence[Recording], *, is_dark: bool = True) -> Filming:
        filming = Filming(self.shot, {}) if self.is_from_file else self._of_window(recordings, is_dark)
        return filming._replace(shot=shot_from(table_of(filming.shot)))  # The same checks as for a file.

    def _restore(self, state: tuple[Shot, str, str, bool]) -> None:
        self.shot, self.suffix, self.runs, self.is_sequence = self._committed = state

    def _of_window(self, recordings: Sequence[Recording], is_dark: bool) -> Filming:
        viewer, runs, unsaved = self._viewer, {}, []

        def origin_of(run: Run) -> Origin:
            origin = Origin(run.spec.address, seed=run.seed or 0)  # Until its first action, no recording holds it.
            for recording in (viewer.recording, *recordings):
                if (number := recording.index_of(run.uid)) is not None:
                    file, address = recording.path or recording.source, "" if recording.path else recording.address
                    origin = Origin(str(file or _UNSAVED_NAME), number, scene=address or "")
                    unsaved.append(recording.is_dirty or not file)
                    break
            runs[origin] = run
            return origin

        shot = self.shot.changed(theme="dark" if is_dark else "light", **self._timing(), **self._view())
        recording, other, shown = viewer.recording, viewer.comparison, [viewer.run]
        if self.runs.strip():
            shown = [recording.load(number) for number in run_numbers(self.runs, len(recording), "This recording")]
        elif other and other.is_ghost:
            shot = shot.changed(ghost=origin_of(other.run))
        elif other:
            shown.append(other.run)
        singles = [shot.changed(origin=origin_of(run)) for run in shown]
        if self.is_sequence and self.is_moving:
            shot = shot.changed(clips=tuple(each.clips[0] for each in singles))
        else:
            shot = shot.changed(tiles=tuple(each.tiles[0] for each in singles))
        return Filming(shot, runs, any(unsaved))

    def _timing(self) -> dict[str, Any]:
        playback = self._viewer.playback
        has_begun = self._viewer.run_number is not None or self.runs.strip()
        span = {"start": playback.in_frame or 0, "end": playback.out_frame if has_begun else 0}
        if self.is_moving:
            return span
        at_rest = {"fps": None, "quality": NEW_SHOT.quality, "speed": 1.0, "hold": 0.0}
        return at_rest | (span if self.stills else {"frame": playback.frame})

    def _view(self) -> dict[str, Any]:
        view, info, overlays = self._viewer.view, self._viewer.info, {}
        for overlay in info.overlays:
            if (opacity := round(view.opacity(overlay.name), 2)) != info.default_view().opacity(overlay.name):
                overlays[overlay.name] = None if opacity == overlay.opacity else opacity
        orbit = None if view.orbit == Orbit() or self.shot.tiles[0].keyframes else rounded(view.orbit)
        looks = {"overlays": overlays, "settings": view.settings, "colour_blind": view.colour_blind}
        return looks | {"camera": view.camera, "orbit": orbit}


def rounded(orbit: Orbit) -> Orbit:
    """With few enough digits to read in a command or a shot file."""
    x, y, z = (round(part, 3) for part in orbit.pan_world)
    return Orbit(round(orbit.yaw_deg, 1), round(orbit.pitch_deg, 1), round(orbit.zoom, 3), (x, y, z))
