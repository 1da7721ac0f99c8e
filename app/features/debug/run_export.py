"""Exporting runs as Minari, NPZ or CSV, in a job."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ....sim.core.errors import InputError
from ....sim.exchange.exporting import Export
from ....sim.jobs import Job
from ....sim.recordings.file.schema import is_recording
from ....sim.recordings.recording import Recording
from ...ui import widgets
from ...ui.dialogs import Dialog, buttons_ui
from ...ui.file_dialog import ask_save

if TYPE_CHECKING:
    from ...shell.application import App

# The exporter's name for each format, the file name suggested, and what it is good for.
_FORMATS = {
    "Minari": ("minari", "runs-v0", "A data set for offline learning, in a new folder."),
    "NPZ": ("npz", "runs.npz", "Every array of the runs. It opens here again, whole."),
    "CSV": ("csv", "runs.csv", "Tables of steps, poses and contact events."),
}


class RunExportDialog(Dialog):
    title = "Export runs"
    _format = "Minari"
    _is_all = True

    def ui(self, app: "App") -> None:
        workspace = app.workspace
        self._format = widgets.choices("format", list(_FORMATS), self._format)
        to, name, purpose = _FORMATS[self._format]
        widgets.faint(purpose)
        has_one = workspace.run_number is not None
        with widgets.disabled(not has_one):
            _, self._is_all = imgui.checkbox(
                f"All {len(workspace.recording):,} runs, not only the one shown", self._is_all
            )
        pressed = buttons_ui("Export…", "Cancel")
        if pressed:
            self.close()
        if pressed == "Export…":
            workspace.settle()
            numbers = None if self._is_all or workspace.run_number is None else [workspace.run_number]
            app.later(
                ask_save, app, "Export runs", name, lambda path: _start(app, workspace.recording, numbers, to, path)
            )


def _start(app: "App", recording: Recording, numbers: Sequence[int] | None, to: str, path: Path) -> None:
    def report(paths: Sequence[Path]) -> None:
        app.messages.show(f"Exported {', '.join(each.name for each in paths)} to {path.parent}.", "good")

    if app.documents.find(path) is not None or is_recording(path):
        raise InputError(f"{path.name} is a recording, or is open in this window. Choose another name.")
    if recording.is_arriving:
        raise InputError(f"{recording.title} is still being read. Export it when all its runs have arrived.")
    # The dialog has asked about replacing `path`, but not about the tables that go beside it.
    job = Job(f"Exporting {path.name}", Export.of(recording, numbers).write, to, path, lambda target: target == path)
    app.jobs.start(job, on_result=report)
