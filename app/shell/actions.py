"""What the longer commands do."""

import functools
from typing import TYPE_CHECKING

from ...sim import debug
from ...sim.core.errors import InputError
from ...sim.core.run import Marker, Run, library_versions
from ...sim.core.view import Orbit
from ...sim.jobs import Job
from ...sim.recordings.recording import Recording
from ..state import annotations
from ..state.history import History
from ..ui.dialogs import Question, TextPrompt

if TYPE_CHECKING:
    from .application import App

REPLAY_NAME = "Our replay"
_CREDITS = (
    "A playground and visual debugger for PHYRE (Bakhtin et al. 2019), Stacky-Block (Mitchell Foo 2022) and the Fading "
    "tasks of Safety-Gymnasium (Ji et al. 2023)."
)


def _history(app: "App") -> History:
    return (app.editor.history or History()) if app.editor else app.workspace.history


def can_undo(app: "App") -> bool:
    return _history(app).can_undo


def can_redo(app: "App") -> bool:
    return _history(app).can_redo


def undo(app: "App") -> None:
    if can_undo(app):
        title = _history(app).undo()
        if app.editor is None:
            app.messages.show(f"Undid {title}.")


def redo(app: "App") -> None:
    if can_redo(app):
        _history(app).redo()


def go_home(app: "App") -> None:
    app.leave_editor(app.workspace.close_scene)
    app.layout.reveal("Library")


def close_recording(app: "App") -> None:
    app.leave_editor(lambda: app.files.close(app.workspace.recording))


def ask_address(app: "App") -> None:
    address = app.workspace.run.spec.address if app.workspace.has_scene else ""
    app.dialogs.open(TextPrompt("Open an address", address, app.open_address, hint="simulator/scene,option=value"))


def start_again(app: "App") -> None:
    app.open_spec(app.workspace.run.spec, app.workspace.run.seed or 0)


def hand_over(app: "App", *, from_start: bool = False) -> None:
    app.tool.note_assistance()
    app.pilot.hand_to(app.agent, from_start=from_start)


def ask_bookmark(app: "App") -> None:
    workspace = app.workspace
    workspace.playback.pause()
    run, frame = workspace.run, workspace.frame
    before = next((marker.text for marker in run.markers if (marker.frame, marker.kind) == (frame, "bookmark")), "")

    def add(text: str) -> None:
        annotations.set_marker(workspace, run, Marker(frame, "bookmark", text.strip() or "Bookmark"))

    app.dialogs.open(TextPrompt(f"Bookmark frame {frame}", before, add, hint="A note"))


def go_to_marker(app: "App", direction: int) -> None:
    playback = app.workspace.playback
    frames = [marker.frame for marker in app.workspace.markers if (marker.frame - playback.frame) * direction > 0]
    if frames:
        playback.seek(frames[0 if direction > 0 else -1])


def go_to_run(app: "App", direction: int) -> None:
    app.files.show(app.workspace.recording, (app.workspace.run_number or 0) + direction)


def change_camera(app: "App", direction: int) -> None:
    workspace = app.workspace
    if cameras := workspace.info.cameras:
        index = cameras.index(workspace.view.camera or cameras[0])
        workspace.change_view(camera=cameras[(index + direction) % len(cameras)], orbit=Orbit())


def compare_with_parent(app: "App") -> None:
    workspace = app.workspace
    number = workspace.recording.index_of(workspace.run.parent_uid or "")
    if number is None:
        raise InputError("This run's parent is no longer in the recording. Right-click another run to compare with it.")
    workspace.compare(workspace.recording.load(number))
    app.layout.reveal("Branches")


def compare_with_replay(app: "App") -> None:
    """Adds our replay of an imported run as a branch of it, and shows the two side by side."""
    workspace, recorded = app.workspace, app.workspace.run

    def show(replay: Run) -> None:
        if workspace.has_scene and workspace.run is recorded:
            replay.name = REPLAY_NAME
            workspace.recording.add(replay)
            annotations.note_addition(workspace, replay, recorded)
            workspace.compare(replay)
            app.layout.reveal("Branches")

    family = workspace.recording.family(recorded.uid)
    if (found := next((each for each in family if each.name == REPLAY_NAME), None)) is not None:
        workspace.compare(workspace.recording.load(found.number))
    else:
        app.jobs.start(Job("Replaying", debug.branch, recorded, 0), on_result=show)


def toggle_ghost(app: "App") -> None:
    if (comparison := app.workspace.comparison) is not None:
        app.workspace.compare(comparison.run, is_ghost=not comparison.is_ghost)


def go_to_difference(app: "App") -> None:
    workspace = app.workspace
    if workspace.comparison is None:
        return
    difference = debug.first_difference(workspace.run, workspace.comparison.run)
    if difference is not None:
        workspace.playback.seek(difference.frame)
    app.messages.show(
        debug.describe_difference(difference) if difference else "The two runs are the same, bit for bit."
    )


def verify(app: "App") -> None:
    run = app.workspace.run
    on_result = functools.partial(_show_verification, app, run, app.workspace.recording)
    app.jobs.start(Job("Verifying", debug.verify, run), on_result=on_result)


def _show_verification(app: "App", run: Run, recording: Recording, verification: debug.Verification) -> None:
    app.messages.show(verification.text, "good" if verification.matches else "bad")
    if verification.marker is not None and recording is app.workspace.recording:
        annotations.set_marker(app.workspace, run, verification.marker)
        if app.workspace.has_scene and app.workspace.run is run:
            app.workspace.playback.seek(verification.marker.frame)


def show_about(app: "App") -> None:
    versions = ", ".join(f"{name} {version}" for name, version in library_versions().items())
    app.dialogs.open(Question("Playhead", f"{_CREDITS}\n\n{versions}", {"Close": None}))
