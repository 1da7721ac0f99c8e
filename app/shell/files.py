"""The window's dealings with files: opening, saving, exporting, recovering and closing."""

import functools
from collections.abc import Callable
from pathlib import Path

from ...sim import registry
from ...sim.core.errors import InputError
from ...sim.core.progress import Progress, Work
from ...sim.core.system.writes import Write
from ...sim.core.text.plurals import counted
from ...sim.exchange.opening import start_opening
from ...sim.exchange.recovery import Recoverable, recoverable
from ...sim.exchange.training.folder import Training
from ...sim.film.layers.files import is_picture, is_video
from ...sim.film.shot_file import SUFFIX as SHOT_SUFFIX
from ...sim.jobs import Job, ThreadJob
from ...sim.recordings.editable import EditableRecording
from ...sim.recordings.file.schema import SUFFIX, is_recording
from ..plugin import Command, Context
from ..plugin.parts import Part
from ..state.documents import games_path
from ..state.film.autosaves import prune_autosaves
from ..state.imports import Opening
from ..state.policy.diagnosis import holds_diagnosis
from ..state.settings import settings_path
from ..state.trainings import has_training_curves
from ..ui.dialogs import Question
from ..ui.file_dialog import ask_open, ask_save


class Files(Part):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.has_quit = False
        self._openings: list[Opening] = []

    @classmethod
    def commands(cls) -> list[Command]:
        opening = functools.partial(Command, menu="File", group="open")
        saving = functools.partial(opening, group="save", when=lambda files: len(files.viewer.recording))
        closing = functools.partial(opening, group="close")
        return [
            opening("file.open", "Open…", cls.ask_open, "Ctrl+O", "folder-open"),
            opening("file.open_path", "", cls.open, menu=""),
            opening("file.games", "Open my games", cls.open_games),
            saving("file.save", "Save", lambda files: files.save(files.viewer.recording), "Ctrl+S", "floppy-disk"),
            saving(
                "file.save_as", "Save as…", lambda files: files.save(files.viewer.recording, asks=True), "Ctrl+Shift+S"
            ),
            closing("file.close", "Close the recording", cls.close_recording, "Ctrl+W", "xmark"),
            closing("file.quit", "Quit", cls.quit, "Ctrl+Q"),
        ]

    def ask_open(self) -> None:
        ask_open(self.ctx, "Open a recording, a trajectory file, a scene, a shot or a video", self.open)

    def open(self, path: Path) -> None:
        if path.suffix.lower() == SHOT_SUFFIX:
            self.ctx.run("film.open_path", path)
        elif is_video(str(path)) or is_picture(str(path)):
            self.ctx.run("film.add_path", path)
        elif (packs := registry.packs_for(path)) is not None:
            self.bench.jobs.start(Job(f"Opening {path.name}", packs.unpack, path), on_result=self._show_unpacked)
        elif registry.is_scene_file(path):
            self.ctx.open_scene(str(path))
            self.bench.settings.remember_file(path)
        elif is_recording(path) or self.bench.documents.find(path) is not None:
            self.present(self.bench.documents.open(path))
        elif not self._is_arriving(path):
            make_spool = functools.partial(start_opening, EditableRecording, path)
            self.bench.saves.write(Write(make_spool, functools.partial(self._import, path)))

    def _is_arriving(self, path: Path) -> bool:
        return any(each.recording.source == path.absolute() for each in self._openings)

    def _import(self, path: Path, recording: EditableRecording) -> None:
        """Starts to read a file into its new recording, unless it was opened twice while the disk was busy."""
        self.bench.documents.keep_spool(recording)
        if not self._is_arriving(path) and self.bench.documents.find(path) is None:
            self.receive(Opening(path, recording))

    def _show_unpacked(self, files: list[Path]) -> None:
        self.bench.catalogue.reload()
        self.ctx.notify(f"Added {counted(len(files), 'scene')} to your own, on the map. This is the first.", "good")
        self.ctx.later(self.ctx.open_scene, str(files[0]))

    def receive(self, opening: Opening, *, follow: bool = False) -> None:
        """Shows a file's first run as soon as there is one."""
        self.bench.documents.keep_spool(opening.recording)
        if opening.job is not None and not opening.job.is_done:
            self.bench.jobs.start(opening.job)
            self._openings.append(opening)
        if opening.has_something:
            self.bench.documents.add(opening.recording, follow=follow)
            self.present(opening.recording, -1 if follow else 0, opening.training)

    def take_in_imports(self) -> None:
        for opening in [each for each in self._openings if each.take_in()]:
            recording = opening.recording
            if not recording.is_arriving:
                self._openings.remove(opening)
            if recording in self.bench.documents.recordings:
                self.bench.documents.note_new_runs(recording)
                self._tell_what_is_missing(recording)
            elif opening.has_something:
                self._add(recording, training=opening.training)

    def _tell_what_is_missing(self, recording: EditableRecording) -> None:
        while recording.warnings:
            self.ctx.notify(recording.warnings.pop(0), "warning")

    def _add(self, recording: EditableRecording, number: int = 0, training: Training | None = None) -> None:
        self.bench.documents.add(recording)
        self.present(recording, number, training)

    def open_games(self) -> None:
        if not games_path().exists():
            raise InputError("You have not finished a game yet. Choose a scene in the library.")
        self.present(self.bench.documents.open(games_path()), -1)

    def present(self, recording: EditableRecording, number: int = 0, training: Training | None = None) -> None:
        """Shows a recording that has just been opened. `training` is its folder's, if that has been read already."""
        self._tell_what_is_missing(recording)
        if (path := recording.path or recording.source) is not None:
            self.bench.settings.remember_file(path)
        self.ctx.reveal("runs")
        if recording.curves:
            self.ctx.reveal("training" if has_training_curves(recording) else "scores")
        if (folder := recording.source) is not None and folder.is_dir():
            show, follow = functools.partial(self.ctx.run, "training.show"), recording in self.bench.documents.followed
            self.bench.trainings.read(recording, folder, follow=follow, then=show, at_hand=training)
        self.ctx.show(recording, number)
        if holds_diagnosis(recording):
            self.ctx.run("diagnose.saved")

    def save(
        self, recording: EditableRecording, then: Callable[[], object] = lambda: None, *, asks: bool = False
    ) -> None:

        def report() -> None:
            if recording.path is not None:
                self.bench.settings.remember_file(recording.path)
            self.ctx.notify(f"Saved {recording.title}.", "good")
            then()

        def save_to(path: Path | None) -> None:
            self.viewer.settle()
            other = self.bench.documents.find(path) if path else None
            if other is not None and other is not recording:
                raise InputError(f"{other.title} is open in this window. Close it first, or choose another name.")
            self.bench.documents.save(recording, path, report)

        def is_own(path: Path) -> bool:
            return recording.path is not None and path.resolve() == recording.path.resolve()

        if recording.path is not None and not asks:
            save_to(None)
        else:
            named = recording.path or recording.source
            name = named.with_suffix(SUFFIX) if named else f"playground{SUFFIX}"
            ask_save(self.ctx, "Save the recording", name, lambda path: save_to(_as_recording(path)), is_own=is_own)

    def close_recording(self) -> None:
        recording = self.viewer.recording

        def close() -> None:
            if recording not in self.bench.documents.recordings:  # Closed twice while a save held it up.
                return
            for opening in [each for each in self._openings if each.recording is recording]:
                self._openings.remove(opening)
                if opening.job is not None:
                    opening.job.cancel()
            self.bench.close_recording(recording)

        self.ctx.leave_editor(lambda: self.confirm_loss(lambda each: each is recording, close))

    def quit(self) -> None:
        """Quits once all is on the disk. A save that fails meanwhile keeps the window open, with its error."""
        saves, scores, failure_count = self.bench.saves, self.bench.scores, self.bench.saves.failure_count

        def end() -> None:
            self.has_quit = True

        def ask_about_runs() -> None:
            # The window works on while it waits for the disk, so an editor may have been opened since.
            self.confirm_loss(lambda _: True, lambda: self.ctx.leave_editor(end))

        def store() -> None:
            saves.retry()
            scores.retry()
            self.bench.shot.autosave()
            self.bench.documents.archive()
            saves.after(check)

        def check() -> None:
            """Scores, films and finished games are kept without asking, so only a failed write needs a question."""
            losses = []
            if scores.write_error is not None:
                losses.append(f"Your latest scores, stars and medals are not stored yet. {scores.write_error}")
            if errors := [error for key, error in saves.unkept.items() if key != settings_path()]:
                losses.append(f"Your latest film, game or puzzle is not stored yet. {errors[0]}")
            if losses:
                answers = {"Try again": store, "Quit": ask_about_runs, "Cancel": None}
                self.ctx.ask(Question("Quit and lose it?", "\n\n".join(losses), answers))
            elif scores.is_writing:  # Results that came during one write go into the next.
                saves.after(check)
            elif saves.failure_count == failure_count:
                ask_about_runs()

        self.ctx.leave_editor(store)

    def confirm_loss(self, is_at_stake: Callable[[EditableRecording], bool], then: Callable[[], object]) -> None:
        """Asks about each open recording at stake that has unsaved work, then goes on unless the user cancels."""
        documents = self.bench.documents
        if documents.saving is not None:
            self.bench.saves.after(lambda: self.confirm_loss(is_at_stake, then))
            return
        self.viewer.settle()
        recordings = filter(is_at_stake, documents.recordings)
        losses = {each: documents.unsaved_work(each, self.bench.pilot.game_uids) for each in recordings}
        unsaved = [each for each, loss in losses.items() if loss]
        if not unsaved:
            then()
            return
        answers = {
            # They are all looked at again after the save, since they may have changed or been opened during it.
            "Save": lambda: self.save(unsaved[0], lambda: self.confirm_loss(is_at_stake, then)),
            "Don't save": lambda: self.confirm_loss(lambda each: is_at_stake(each) and each is not unsaved[0], then),
            "Cancel": None,
        }
        self.ctx.ask(Question("Save your work?", losses[unsaved[0]], answers))

    def offer_recovery(self) -> None:
        """Looks for unsaved work in the background, since that takes the autosaves' locks, and asks about each."""
        self.bench.saves.chore(Write(recoverable, self._ask_to_restore))

    def _ask_to_restore(self, autosaves: list[Recoverable]) -> None:
        for found in reversed(autosaves):
            text = f"A window closed on {found.time:%d %B at %H:%M} with unsaved work in {found.title}."
            discard = functools.partial(self.bench.saves.write, Write(found.discard))
            answers = {"Restore": functools.partial(self._restore, found), "Later": None, "Discard": discard}
            self.ctx.ask(Question("Restore unsaved work?", text, answers))

    def prune_films(self) -> None:
        """Deletes old autosaves of films in the background, but none that the user has open or has opened lately."""
        in_use = [*self.bench.settings.recent_files, *(origin.source for origin in self.bench.shot.shot.origins)]
        if saved := self.bench.shot.saved:
            in_use.append(str(saved[0]))
        self.bench.saves.chore(Write(functools.partial(prune_autosaves, list(map(Path, in_use)))))

    def _restore(self, found: Recoverable) -> None:
        """Has a thread of its own, since reading a large file again must not hold up autosaves.

        The autosave stays on the disk throughout, so it is offered again if this is cancelled or the window ends.
        """

        def add(recording: EditableRecording) -> None:
            self.bench.documents.keep_spool(recording)
            self._add(recording, -1)

        self.bench.jobs.start(ThreadJob(f"Restoring {found.title}", _restoring, found), on_result=add)


def _restoring(found: Recoverable) -> Work[EditableRecording]:
    yield Progress()
    return found.restore()


def _as_recording(path: Path) -> Path:
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"A recording's name ends in {SUFFIX}. For other formats, use File > Export runs.")
    return path
