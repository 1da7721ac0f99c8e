"""Changes to a recording that can be undone: new and deleted runs, names, notes and bookmarks."""

from typing import Any

from ...sim.core.run import Marker, Run
from ...sim.recordings.editable import EditableRecording, Removed
from .history import Change
from .viewer import Viewer


def note_addition(viewer: Viewer, run: Run, shown_before: Run) -> None:
    """Makes a run that has just joined the recording undoable."""
    recording = viewer.recording
    title = "the branch" if run.parent_uid else "the run"
    remove, put_back = _removal(viewer, recording, run, shown_before.uid)
    viewer.history.note(Change(title, remove, put_back))


def delete_run(viewer: Viewer, run: Run) -> None:
    remove, put_back = _removal(viewer, viewer.recording, run, run.parent_uid)
    viewer.history.do(Change("the deletion", put_back, remove))


def rename(viewer: Viewer, run: Run, name: str) -> None:
    _set(viewer, run, "name", name.strip(), "the name")


def set_note(viewer: Viewer, run: Run, note: str) -> None:
    _set(viewer, run, "note", note, "the note")


def set_marker(viewer: Viewer, run: Run, marker: Marker) -> None:
    """Replaces a marker of the same kind on the same frame."""
    others = [other for other in run.markers if (other.frame, other.kind) != (marker.frame, marker.kind)]
    _set(viewer, run, "markers", sorted([*others, marker], key=lambda each: each.frame), f"the {marker.kind}")


def remove_marker(viewer: Viewer, run: Run, marker: Marker) -> None:
    _set(viewer, run, "markers", [other for other in run.markers if other != marker], "the deletion")


def _set(viewer: Viewer, run: Run, attribute: str, value: Any, title: str) -> None:
    recording, before = viewer.recording, getattr(run, attribute)

    def assign(new_value: Any) -> None:
        setattr(run, attribute, new_value)
        viewer.note_change(run, recording)

    if value != before:
        viewer.history.do(Change(title, lambda: assign(before), lambda: assign(value)))


def _removal(viewer: Viewer, recording: EditableRecording, run: Run, fallback_uid: str | None) -> tuple[Any, Any]:
    """Two functions: one takes the run out and shows another in its place, and one puts it back."""
    removed = Removed(run, len(recording))

    def remove() -> None:
        nonlocal removed
        removed = recording.remove(run.uid)
        if viewer.comparison is not None and viewer.comparison.run is run:
            viewer.compare(None)
        if viewer.has_scene and viewer.run is run:
            number = recording.index_of(fallback_uid) if fallback_uid else None
            if number is not None:
                viewer.show(recording.load(number), recording)
                viewer.fillings.poll(waits=True)  # A run that is gone must not stay on show, to be played on.
            else:
                viewer.start(run.spec, run.seed or 0, recording)
                if viewer.run is run:  # The new run has to wait for its scene.
                    viewer.close_scene()

    def put_back() -> None:
        recording.put_back(removed)
        viewer.show(run, recording)

    return remove, put_back
