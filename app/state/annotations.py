"""Changes to a recording that can be undone: new and deleted runs, names, notes and bookmarks."""

from typing import Any

from ...sim.core.run import Marker, Run
from ...sim.recordings.recording import Recording, Removed
from .history import Change
from .viewer import Workspace


def note_addition(workspace: Workspace, run: Run, shown_before: Run) -> None:
    """Makes a run that has just joined the recording undoable."""
    recording = workspace.recording
    title = "the branch" if run.parent_uid else "the run"
    remove, put_back = _removal(workspace, recording, run, shown_before.uid)
    workspace.history.note(Change(title, remove, put_back))


def delete_run(workspace: Workspace, run: Run) -> None:
    remove, put_back = _removal(workspace, workspace.recording, run, run.parent_uid)
    workspace.history.do(Change("the deletion", put_back, remove))


def rename(workspace: Workspace, run: Run, name: str) -> None:
    _set(workspace, run, "name", name.strip(), "the name")


def set_note(workspace: Workspace, run: Run, note: str) -> None:
    _set(workspace, run, "note", note, "the note")


def set_marker(workspace: Workspace, run: Run, marker: Marker) -> None:
    """Replaces a marker of the same kind on the same frame."""
    others = [other for other in run.markers if (other.frame, other.kind) != (marker.frame, marker.kind)]
    _set(workspace, run, "markers", sorted([*others, marker], key=lambda each: each.frame), f"the {marker.kind}")


def remove_marker(workspace: Workspace, run: Run, marker: Marker) -> None:
    _set(workspace, run, "markers", [other for other in run.markers if other != marker], "the deletion")


def _set(workspace: Workspace, run: Run, attribute: str, value: Any, title: str) -> None:
    recording, before = workspace.recording, getattr(run, attribute)

    def assign(new_value: Any) -> None:
        setattr(run, attribute, new_value)
        workspace.note_change(run, recording)

    if value != before:
        workspace.history.do(Change(title, lambda: assign(before), lambda: assign(value)))


def _removal(workspace: Workspace, recording: Recording, run: Run, fallback_uid: str | None) -> tuple[Any, Any]:
    """Two functions: one takes the run out and shows another in its place, and one puts it back."""
    removed = Removed(run, len(recording))

    def remove() -> None:
        nonlocal removed
        removed = recording.remove(run.uid)
        if workspace.comparison is not None and workspace.comparison.run is run:
            workspace.compare(None)
        if workspace.has_scene and workspace.run is run:
            number = recording.index_of(fallback_uid) if fallback_uid else None
            if number is not None:
                workspace.show(recording.load(number), recording)
            else:
                workspace.start(run.spec, run.seed or 0, recording)

    def put_back() -> None:
        recording.put_back(removed)
        workspace.show(run, recording)

    return remove, put_back
