"""The open recordings: opening, following, saving and closing them."""

import functools
import time
import weakref
from collections.abc import Callable, Container
from pathlib import Path

from ...sim.core.run import HUMAN, Run
from ...sim.core.system.folders import data_dir
from ...sim.core.system.writes import Write
from ...sim.core.text.plurals import counted
from ...sim.exchange.opening import open_editable
from ...sim.jobs import Job
from ...sim.recordings.changes import copy_to_write
from ...sim.recordings.editable import EditableRecording
from ...sim.recordings.resolving import resolve_runs
from ...sim.recordings.writer import RecordingWriter
from .jobs import JobBoard, Saves

AUTOSAVE_S = 1.0
AUTOSAVE_WHILE_PLAYING_S = 8.0  # Packing a run competes with the frames for the processor.


def games_path() -> Path:
    """The recording of every game that the user has finished."""
    return data_dir() / "games.playhead"


class Documents:
    """`playground` takes whatever is played from the library, so that a user's file never gains a run unasked."""

    def __init__(self, jobs: JobBoard) -> None:
        self._jobs = jobs
        self.playground = EditableRecording()
        self.recordings = [self.playground]
        self.followed: dict[EditableRecording, int] = {}  # With how many of its runs have been shown.
        self.unarchived: list[Run] = []
        self.saves = Saves()
        self.saving: EditableRecording | None = None  # The one that is being written.
        self._archived_uids: set[str] = set()
        self._unsorted: set[EditableRecording] = set()
        self._autosaved_at_s = time.monotonic()
        self._is_autosaving = False
        self._spools: dict[Callable[[], object], weakref.ref[EditableRecording]] = {}  # By what removes each.

    def title_of(self, recording: EditableRecording) -> str:
        return "Playground" if recording is self.playground and recording.path is None else recording.title

    def find(self, path: Path) -> EditableRecording | None:
        paths = {
            (each.path or each.source or Path()).resolve(): each for each in self.recordings if each.path or each.source
        }
        return paths.get(path.resolve())

    def open(self, path: Path) -> EditableRecording:
        recording = self.find(path)
        if recording is None:
            recording = open_editable(path)
            self.add(recording)
        else:
            recording.refresh()
        return recording

    def add(self, recording: EditableRecording, *, follow: bool = False) -> None:
        if follow:
            self.followed[recording] = len(recording)
        self.recordings.append(recording)
        self._unsorted.add(recording)

    def keep_spool(self, recording: EditableRecording) -> None:
        """Takes charge of an import's temporary file, which would else be removed by whichever thread drops it."""
        if (remove := recording.hand_over_spool(self)) is not None:
            self._spools[remove] = weakref.ref(recording)

    def remove_spools(self, *, even_in_use: bool = False) -> None:
        """Starts to remove those whose recordings nobody holds any more. An export may outlast a closed one."""
        for remove, recording in list(self._spools.items()):
            if even_in_use or recording() is None:
                del self._spools[remove]
                self.saves.chore(Write(remove))

    def note_new_runs(self, recording: EditableRecording) -> None:
        self._unsorted.add(recording)

    def save(self, recording: EditableRecording, path: Path | None, then: Callable[[], object]) -> None:
        """Writes in the background. `saves.poll` calls `then`, or raises the error; the work then stays unsaved."""
        if self.saving is not None:
            self.saves.after(lambda: self.save(recording, path, then))
            return
        snapshot, self.saving = recording.begin_save(), recording

        def end(_: object) -> None:
            self.saving = None
            recording.end_save(snapshot, self.saves.chore)

        def done(result: object) -> None:
            end(result)
            then()

        self.saves.write(Write(lambda: snapshot.save(path), done, end))

    def close(self, recording: EditableRecording) -> None:
        self._jobs.cancel(recording)
        self.followed.pop(recording, None)
        self._unsorted.discard(recording)
        self.recordings.remove(recording)
        recording.close(submit=self.saves.chore)
        if recording is self.playground:
            self.playground = EditableRecording()
            self.recordings.insert(0, self.playground)

    def resolve(self, recording: EditableRecording) -> None:
        """Works out missing verdicts and kinds of failure in the background. Call it when a list shows them."""
        if recording in self._unsorted and not recording.is_arriving and not self._jobs.is_running(recording):
            self._unsorted.discard(recording)
            if unresolved := recording.unresolved():
                job = Job(f"Sorting {recording.title}", resolve_runs, unresolved)
                self._jobs.start(job, on_partial=recording.apply, owner=recording)

    def archive(self) -> None:
        """Starts to add the games in `unarchived` to the user's own recording."""
        while self.unarchived:
            run = copy_to_write(self.unarchived.pop(0))
            self.saves.keep(run.uid, Write(functools.partial(_append_game, run), self._archived_uids.add))

    def unsaved_work(self, recording: EditableRecording, game_uids: Container[str]) -> str:
        """Says what closing a recording would lose, or gives "" if that is nothing.

        Finished games are kept anyway, a game left half way is no work, and an agent's plain run can be played again.
        """
        if recording is not self.playground or recording.path is not None:
            text = f"{recording.title} has runs, branches or notes that are not saved."
            return text if recording.is_dirty else ""
        count = 0
        for run in recording:
            is_game = run.uid in self._archived_uids or run.uid in game_uids
            is_plain = is_game or (run.agent != HUMAN and run.parent_uid is None)
            if run.name or run.note or run.markers or not is_plain:
                count += 1
        if not count:
            return ""
        return (
            "Your stars, scores and finished games are safe. "
            f"What is not saved is your work in {counted(count, 'run')}: names, notes, or tries made while debugging."
        )

    def refresh_followed(self) -> list[EditableRecording]:
        """Returns those that have changed."""
        changed = [recording for recording in self.followed if recording.refresh()]
        self._unsorted.update(changed)
        return changed

    def autosave(self, *, is_playing: bool = False, at_once: bool = False) -> None:
        """Starts the autosaves that are due. Unless `at_once`, none queues up behind a slow disk."""
        wait_s = AUTOSAVE_WHILE_PLAYING_S if is_playing else AUTOSAVE_S
        if at_once or (time.monotonic() - self._autosaved_at_s >= wait_s and not self._is_autosaving):
            self._autosaved_at_s = time.monotonic()
            for recording in self.recordings:
                recording.autosave(self._start_autosave)

    def _start_autosave(self, write: Write) -> None:
        def end() -> None:
            self._is_autosaving = False

        self._is_autosaving = True
        self.saves.chore(write)
        self.saves.after(end)


def _append_game(run: Run) -> str:
    """Adds a run to the user's own recording, and returns its uid."""
    RecordingWriter(games_path()).append(run)
    return run.uid
