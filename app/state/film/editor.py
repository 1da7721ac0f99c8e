"""The film, with its playhead, its undo and its autosave. It needs no window."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ....sim.core.drawing.print_sizes import PrintSize
from ....sim.core.errors import InputError, PlayheadError
from ....sim.core.progress import Work, finish
from ....sim.core.run import Run
from ....sim.core.system.writes import Write
from ....sim.film.cast import cast
from ....sim.film.clip import ClipTimeline
from ....sim.film.editing import camera_keys
from ....sim.film.saving import Filming, is_held, save_shot, with_origins
from ....sim.film.shot import DEFAULT_SIZE_PX, Clip, Origin, Shot, Tile
from ....sim.film.shot_file import SUFFIX, shot_from, table_of
from ....sim.film.subtitles import Wrap, unwrapped
from ....sim.film.timeline import Timeline
from ....sim.recordings.changes import copy_to_write
from ....sim.recordings.editable import EditableRecording
from ..history import Change
from ..jobs import Saves
from ..playback import Playback
from ..viewer import Viewer
from .autosaves import films_folder, new_autosave_path, without_autosaved_sources
from .following import film_of_window, place_of

NEW_SHOT = Shot(size=DEFAULT_SIZE_PX, fps=30, look="studio")
_STILL_SUFFIXES = (".png", ".svg", ".pdf")
_GETTING_RUNS = "Getting the film's runs…"


class Pick(NamedTuple):
    """Something on a clip's tracks. `track` is a field's name, and `key` a frame, a time or a note's index."""

    clip: int
    track: str
    key: float


class ShotEditor:
    """Until its first edit, the film follows the window: it takes its runs, range and view from there.

    Attributes:
        suffix: Of the file to write. Empty for a folder of frames.
        runs: Numbers in the open recording, such as "0-24", to film in place of the run that is shown.
        is_sequence: Whether several runs come one after another, instead of side by side.
        timeline: Of the film in motion, or None while there is a `problem`. `refresh` keeps both up to date.
        at_hand: Every run that the film has had, so that undo finds it.
        saved: The shot file that was last opened or saved, and the film as it was then.
        export_stem: The name that this film was last exported under, without its ending, or "".
    """

    def __init__(self, viewer: Viewer, saves: Saves | None = None) -> None:
        self._viewer, self._saves = viewer, Saves() if saves is None else saves
        self.shot, self.suffix, self.runs, self.is_sequence = NEW_SHOT, ".mp4", "", False
        self.playback = Playback()
        self.timeline: Timeline | None = None
        self.problem = ""
        self.at_hand: dict[Origin, Run] = {}
        self.saved: tuple[Path, Shot] | None = None
        self.export_stem = ""
        self.picked: Pick | None = None
        self.field_to_type_in = ""  # After a text is added, keys must go to its field and not cut the film.
        self.wrap: Wrap = unwrapped
        self._tile_index = 0
        self._load_failure = ""
        self._waiting_edits: list[Callable[[], object]] = []
        self._committed, self._autosaved, self._autosave_path = self.state, NEW_SHOT, new_autosave_path()
        self._built_for: object = None
        self._built = NEW_SHOT
        self._scene: object = None

    @property
    def state(self) -> tuple[Shot, str, str, bool]:
        return self.shot, self.suffix, self.runs, self.is_sequence

    @property
    def is_own(self) -> bool:
        """Whether the film has clips of its own, and no longer follows the window."""
        return _has_own_clips(self.shot)

    @property
    def is_moving(self) -> bool:
        return self.suffix not in _STILL_SUFFIXES

    @property
    def stills(self) -> int:
        """In a filmstrip or a multiple exposure, and otherwise 0."""
        return max([*(clip.filmstrip for clip in self.shot.clips), *(tile.exposure for tile in self.shot.tiles)])

    @property
    def counter(self) -> str:
        """The field that counts the stills, if there are any."""
        if any(clip.filmstrip for clip in self.shot.clips):
            return "filmstrip"
        return "exposure" if self.stills else ""

    @property
    def time_s(self) -> float:
        return self.playback.position * self.playback.frame_s

    @property
    def missing(self) -> list[Origin]:
        """Of an opened shot file: the runs that have yet to be loaded or played."""
        return [origin for origin in self.shot.origins if origin not in self.at_hand] if self.is_own else []

    @property
    def is_loading(self) -> bool:
        """Whether its missing runs are on their way. Its `problem` is then only a wait, and no error."""
        return bool(self.missing) and not self._load_failure

    def once_loaded(self, edit: Callable[[], object]) -> None:
        """Makes an edit now, or keeps it for `take_runs` while the film is loading."""
        if self.is_loading:
            self._waiting_edits.append(edit)
        else:
            edit()

    def take_runs(self, runs: dict[Origin, Run]) -> list[Callable[[], object]]:
        """Takes runs that have loaded. Returns the edits that waited for them, for the caller to make in order."""
        self.at_hand |= runs
        self.refresh()
        if self.missing:  # They were those of an earlier film.
            return []
        edits, self._waiting_edits = self._waiting_edits, []
        return edits

    def give_up_loading(self, reason: str) -> None:
        """Makes it the film's problem that its runs will not come."""
        self._load_failure = self.problem = reason

    def here(self) -> tuple[int, ClipTimeline, float]:
        """The number of the clip at the playhead, the clip, and the time within it."""
        if self.timeline is None:
            raise InputError(self.problem)
        number, clip_s = self.timeline.locate(self.time_s)
        return number, self.timeline.clips[number], clip_s

    @property
    def tile_index(self) -> int:
        """Of the tile in hand, in the clip at the playhead."""
        return max(min(self._tile_index, len(self.here()[1].pictured) - 1), 0)

    @tile_index.setter
    def tile_index(self, index: int) -> None:
        self._tile_index = index

    def pick_here(self) -> Pick | None:
        """What is picked, if it is still in the clip at the playhead."""
        number, timed, _ = self.here()
        if (pick := self.picked) is None or pick.clip != number:
            return None
        if pick.track == "notes":
            return pick if pick.key < len(timed.clip.notes) else None
        if not timed.tiles:
            return None
        lead, keys = timed.clip.tiles[0], camera_keys(timed.tiles[self.tile_index])
        tracks = {"camera_path": keys, "ramps": lead.ramps, "freezes": lead.freezes}
        return pick if pick.key in tracks[pick.track] else None

    def seek(self, number: int, clip_s: float = 0.0) -> None:
        """Within a clip, and before the next one fades in."""
        if (timeline := self.timeline) is not None:
            first, after = timeline.clip_starts[number], timeline.cut_after(number)
            self.playback.seek(min(max(first + clip_s * timeline.fps, first), after - 1))

    def change(self, **changes: Any) -> None:
        """Sets fields throughout the film, which may go on following the window."""
        self.shot = self.shot.changed(**changes)

    def splice(self, first: int, count: int, *clips: Clip) -> None:
        """Puts clips in the place of `count` others. An edit that cannot be filmed is refused."""
        shot, runs = self._resolved()
        self.at_hand |= runs
        if not (edited := (*shot.clips[:first], *clips, *shot.clips[first + count :])):
            self.open(replace(shot, clips=NEW_SHOT.clips))
            return
        before, shot = self.shot, replace(shot, clips=edited)
        self.shot = shot.changed(**{self.counter: self.stills}) if self.stills else shot
        self.refresh()
        if problem := self.problem:
            self.shot = before
            self.refresh()
            raise InputError(problem)

    def put(self, clip: Clip) -> None:
        """In the place of the one at the playhead."""
        self.splice(self.here()[0], 1, clip)

    def open(self, shot: Shot, runs: dict[Origin, Run] | None = None, path: Path | None = None) -> None:
        """The film before it keeps its autosave, and undo brings it back."""
        self.autosave()
        self._autosave_path = new_autosave_path()
        self.at_hand = {
            origin: run for origin, run in self.at_hand.items() if is_held(origin) or origin not in shot.origins
        }
        self.at_hand |= runs or {}
        self.shot, self.picked, self.saved = shot, None, path and (path, shot)
        self.export_stem = ""
        self._autosaved = shot if path else self._autosaved
        is_picture = self.stills or shot.transparent or shot.time is not None
        if isinstance(shot.size, PrintSize):
            self.suffix = ".pdf"
        elif is_picture:
            self.suffix = ".png"
        elif not self.is_moving:
            self.suffix = ".mp4"
        self.playback.seek(0)
        self.playback.position = (shot.time or 0.0) / self.playback.frame_s
        self._built_for = None
        self._drop_timeline_if_runs_are_missing()
        self.commit()

    def commit(self) -> None:
        """Makes one step of undo from all changes since the last, such as those of one drag."""
        if self.state != self._committed:
            undo, redo = (functools.partial(self._restore, state) for state in (self._committed, self.state))
            self._committed = self.state
            self._viewer.history.note(Change("the change to the film", undo, redo))

    def refresh(self) -> None:
        viewer, shown = self._viewer, self._viewer.playback
        key: object = len(self.at_hand)
        if not self.is_own and viewer.has_scene:
            self.notice_scene()
            key = viewer.settled_revision, viewer.view, viewer.comparison, shown.in_frame, shown.out_frame
        if self._built_for == (wanted := (self.state, key)):
            return
        self._built_for, earlier = wanted, self.timeline
        try:
            shot, runs = self._resolved()
            if self.missing:
                raise InputError(self._load_failure or _GETTING_RUNS)
            if self.stills or shot.time is not None:
                shot = shot.changed(filmstrip=0, exposure=0, time=None)
            shot_from(table_of(shot))  # The same checks as for a file.
            is_alike = self.is_own and replace(shot, clips=()) == replace(self._built, clips=())
            found = finish(cast(shot, runs))
            self.timeline = Timeline(shot, found, self.wrap, shot.fps or 30, earlier=earlier if is_alike else None)
        except PlayheadError as error:
            self.timeline, self.problem = None, str(error)
            return
        self._built, self.problem = shot, ""
        # At another rate the playhead stays at its time, which is another frame.
        position = round(self.time_s * self.timeline.fps, 6)
        playback = self.playback
        playback.frame_s, playback.last_frame = 1 / self.timeline.fps, self.timeline.frame_count - 1
        playback.position = min(position, float(playback.last_frame))

    def notice_scene(self) -> None:
        """While the film follows the window, camera moves belong to one scene, and run numbers to one recording."""
        if self._scene != (shown := (self._viewer.run.spec, id(self._viewer.recording))):
            self._scene, self.export_stem = shown, ""
            self._restore(
                (
                    self.shot.changed(keyframes={}, follow="", spin=0.0, move="", together=""),
                    self.suffix,
                    "",
                    self.is_sequence,
                )
            )

    def take_playhead(self) -> None:
        """Goes to the window's frame, if the film shows that and is not there already."""
        self.refresh()
        viewer = self._viewer
        if self.timeline is None or not viewer.has_scene or self._frame_of(viewer.run) == viewer.frame:
            return
        for number, clip in enumerate(self.timeline.clips):
            for tile in clip.tiles:
                if tile.run.uid == viewer.run.uid and tile.span[0] <= viewer.frame <= tile.span[1]:
                    self.seek(number, tile.pace.time_s(viewer.frame))
                    return

    def give_playhead(self) -> None:
        if self._viewer.has_scene and (frame := self._frame_of(self._viewer.run)) is not None:
            self._viewer.playback.seek(frame)

    def filming(self) -> Filming:
        """What Export writes. A picture is of the playhead's moment, and a filmstrip of the clip there."""
        number, _, _ = self.here()
        shot, runs = self._resolved()
        if not self.is_moving and self.stills:
            shot = replace(shot, clips=shot.clips[number : number + 1], time=None)
        else:
            shot = replace(shot, time=None if self.is_moving else round(self.time_s, 3))
        return Filming(shot_from(table_of(shot)), {origin: runs[origin] for origin in shot.origins})

    def located(self, shot: Shot, recordings: Sequence[EditableRecording]) -> Shot:
        """With the file of each run that has one."""
        runs = self._resolved().runs
        places = {origin: place_of(runs[origin], recordings) for origin in shot.origins if is_held(origin)}
        return with_origins(shot, {origin: place for origin, place in places.items() if place})

    def save(self, path: Path, recordings: Sequence[EditableRecording], then: Callable[[], object]) -> None:
        """Writes a shot file in the background, and calls `then` if that works.

        A label such as "run 7" is written out, since the run may get another number.
        """

        def labelled(clip: Clip, timed: ClipTimeline) -> Clip:
            pairs = zip(clip.tiles, timed.labels, strict=True)
            tiles = (
                replace(tile, label=text)
                if is_held(tile.origin) and text.endswith(f"run {tile.origin.run or 0}")
                else tile
                for tile, text in pairs
            )
            return replace(clip, tiles=tuple(tiles))

        def done(_: object) -> None:
            if self._autosave_path == film:  # Otherwise another film has been opened meanwhile.
                self.saved = path, shown.shot
            then()

        shown, film = self._resolved(), self._autosave_path
        shot, runs = _to_write(shown)
        clips = tuple(map(labelled, shot.clips, self.timeline.clips)) if self.timeline else shot.clips
        places = {run.uid: place_of(run, recordings) for run in runs.values()}
        filming = Filming(replace(shot, clips=clips), runs)
        self._saves.write(Write(lambda: save_shot(filming, path, lambda run: places[run.uid]), done))

    @property
    def saved_path(self) -> Path | None:
        """The shot file that holds the film as it is now."""
        return self.saved[0] if self.saved and self.saved[1] == self._resolved().shot else None

    def autosave(self) -> None:
        """With copies of its runs, so that it outlives their recordings."""
        if (shot := self._committed[0]) != self._autosaved and _has_own_clips(shot):
            work = functools.partial(save_shot, _to_write(Filming(shot, self.at_hand)), self._autosave_path)
            self._saves.keep(self._autosave_path, Write(work))
            self._autosaved = shot

    def last_autosave(self) -> Path | None:
        others = (path for path in films_folder().glob(f"*{SUFFIX}") if path != self._autosave_path or not self.is_own)
        return max(others, key=lambda path: path.stat().st_mtime_ns, default=None)

    def _resolved(self) -> Filming:
        if self.is_own:
            return Filming(self.shot, self.at_hand)
        if not self._viewer.has_scene:
            raise InputError("Open a scene or a recording to film.")
        return film_of_window(self._viewer, self.shot, self.runs, is_sequence=self.is_sequence)

    def _frame_of(self, run: Run) -> int | None:
        if self.timeline is None:
            return None
        _, clip, clip_s = self.here()
        return next((round(tile.pace.frame_at(clip_s)) for tile in clip.tiles if tile.run.uid == run.uid), None)

    def _restore(self, state: tuple[Shot, str, str, bool]) -> None:
        self.shot, self.suffix, self.runs, self.is_sequence = self._committed = state
        self.picked = None
        self._drop_timeline_if_runs_are_missing()

    def _drop_timeline_if_runs_are_missing(self) -> None:
        """A panel may be drawn before the next `refresh`, and must not take the last film's timeline for this one's."""
        self._load_failure, self._waiting_edits = "", []  # They belonged to the last film.
        if self.missing:
            self.timeline, self.problem, self._built_for = None, _GETTING_RUNS, None


def _to_write(filming: Filming) -> Filming:
    """Copies a film with the runs that it shows, for another thread to write."""
    shot, runs = without_autosaved_sources(filming)
    return Filming(shot, {origin: copy_to_write(runs[origin]) for origin in shot.origins if origin in runs})


def _has_own_clips(shot: Shot) -> bool:
    return all(tile.origin.source for tile in shot.tiles)


def whole_runs(origins: Sequence[Origin]) -> Work[dict[Origin, Run]]:
    """Played to their ends, so that a clip can be lengthened."""
    found = yield from cast(Shot(tuple(Clip((Tile(origin),)) for origin in origins)))
    return {origin: run for origin, (_, run) in found.items()}
