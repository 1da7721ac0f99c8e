"""The window's dealings with files: opening, saving, exporting, recovering and closing."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...sim import registry
from ...sim.core.errors import InputError
from ...sim.exchange.recovery import Recoverable, recoverable
from ...sim.recordings.file.schema import SUFFIX, is_recording
from ...sim.recordings.recording import Recording
from ..state.documents import games_path
from ..state.imports import Opening
from ..ui.dialogs import Question
from ..ui.file_dialog import ask_open, ask_save

if TYPE_CHECKING:
    from .application import App


class Files:
    def __init__(self, app: "App") -> None:
        self._app = app
        self._openings: list[Opening] = []

    def ask_open(self) -> None:
        ask_open(self._app, "Open a recording, a trajectory file or a scene", self.open)

    def open(self, path: Path) -> None:
        app = self._app
        if registry.is_scene_file(path):
            app.open_address(str(path))
            app.settings.remember_file(path)
        elif is_recording(path) or app.documents.find(path) is not None:
            self.present(app.documents.open(path))
        elif all(each.recording.source != path.absolute() for each in self._openings):
            self.receive(Opening(path))

    def receive(self, opening: Opening, *, follow: bool = False) -> None:
        """Shows a file's first run as soon as there is one."""
        if opening.job is not None and not opening.job.is_done:
            self._app.jobs.start(opening.job)
            self._openings.append(opening)
        if opening.has_something:
            self._app.documents.add(opening.recording, follow=follow)
            self.present(opening.recording, -1 if follow else 0)

    def take_in_imports(self) -> None:
        app = self._app
        for opening in [each for each in self._openings if each.take_in()]:
            recording = opening.recording
            if not recording.is_arriving:
                self._openings.remove(opening)
            if recording in app.documents.recordings:
                app.documents.note_new_runs(recording)
                self._tell_what_is_missing(recording)
            elif opening.has_something:
                self._add(recording)

    def _tell_what_is_missing(self, recording: Recording) -> None:
        while recording.warnings:
            self._app.messages.show(recording.warnings.pop(0), "warning")

    def _add(self, recording: Recording, number: int = 0) -> None:
        self._app.documents.add(recording)
        self.present(recording, number)

    def open_games(self) -> None:
        if not games_path().exists():
            raise InputError("You have not finished a game yet. Choose a scene in the library.")
        self.present(self._app.documents.open(games_path()), -1)

    def present(self, recording: Recording, number: int = 0) -> None:
        """Shows a recording that has just been opened."""
        app = self._app
        self._tell_what_is_missing(recording)
        if (path := recording.path or recording.source) is not None:
            app.settings.remember_file(path)
        app.layout.reveal("Runs")
        if recording.curves:
            app.layout.reveal("Scores")
        self.show(recording, number)

    def show(self, recording: Recording, number: int = 0) -> None:
        """Shows one of a recording's runs; -1 is the last."""
        self._app.leave_editor(functools.partial(self._show, recording, number))

    def _show(self, recording: Recording, number: int) -> None:
        workspace = self._app.workspace
        if len(recording):
            workspace.show(recording.load(number % len(recording)), recording)
        else:
            workspace.close_scene()
            workspace.recording = recording

    def save(self, recording: Recording, then: Callable[[], object] = lambda: None, *, asks: bool = False) -> None:
        app = self._app

        def save_to(path: Path | None) -> None:
            app.workspace.settle()
            other = app.documents.find(path) if path else None
            if other is not None and other is not recording:
                raise InputError(f"{other.title} is open in this window. Close it first, or choose another name.")
            recording.save(path)
            if recording.path is not None:
                app.settings.remember_file(recording.path)
            app.messages.show(f"Saved {recording.title}.", "good")
            then()

        if recording.path is not None and not asks:
            save_to(None)
        else:
            named = recording.path or recording.source
            name = named.with_suffix(SUFFIX) if named else f"playground{SUFFIX}"
            ask_save(app, "Save the recording", name, lambda path: save_to(_as_recording(path)))

    def close(self, recording: Recording) -> None:
        self.confirm_loss([recording], functools.partial(self._close, recording))

    def _close(self, recording: Recording) -> None:
        app, workspace = self._app, self._app.workspace
        app.pilot.stop_agents(recording)
        for opening in [each for each in self._openings if each.recording is recording]:
            self._openings.remove(opening)
            if opening.job is not None:
                opening.job.cancel()
        workspace.close_scene()
        workspace.history.clear()
        app.documents.close(recording)
        workspace.recording = app.documents.playground

    def confirm_loss(self, recordings: list[Recording], then: Callable[[], object]) -> None:
        """Asks about each recording that has unsaved work, then goes on unless the user cancels."""
        documents = self._app.documents
        self._app.workspace.settle()
        unsaved = [each for each in recordings if documents.has_unsaved_work(each)]
        if not unsaved:
            then()
            return
        go_on = functools.partial(self.confirm_loss, unsaved[1:], then)
        answers = {"Save": lambda: self.save(unsaved[0], go_on), "Don't save": go_on, "Cancel": None}
        text = f"{documents.title_of(unsaved[0])} has runs, branches or notes that are not saved."
        self._app.dialogs.open(Question("Save your work?", text, answers))

    def offer_recovery(self) -> None:
        for found in reversed(recoverable()):
            text = f"A window closed on {found.time:%d %B at %H:%M} with unsaved work in {found.title}."
            answers = {"Restore": functools.partial(self._restore, found), "Later": None, "Discard": found.discard}
            self._app.dialogs.open(Question("Restore unsaved work?", text, answers))

    def _restore(self, found: Recoverable) -> None:
        self._add(found.restore(), -1)


def _as_recording(path: Path) -> Path:
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"A recording's name ends in {SUFFIX}. For other formats, use File > Export runs.")
    return path
