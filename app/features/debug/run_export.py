"""Exporting runs as Minari, NPZ or CSV, in a job."""

from collections.abc import Sequence
from pathlib import Path

from imgui_bundle import imgui

from ....sim.core.errors import InputError
from ....sim.exchange.exporting import Export
from ....sim.jobs import Job
from ....sim.recordings.file.schema import is_recording
from ....sim.recordings.recording import Recording
from ...plugin import Context
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import ask_save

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

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def ui(self, host: Host) -> None:
        ctx, viewer = self._ctx, self._ctx.bench.viewer
        self._format = widgets.choices("format", list(_FORMATS), self._format)
        to, name, purpose = _FORMATS[self._format]
        widgets.faint(purpose)
        has_one = viewer.run_number is not None
        with widgets.disabled(not has_one):
            _, self._is_all = imgui.checkbox(
                f"All {len(viewer.recording):,} runs, not only the one shown", self._is_all
            )
        pressed = buttons_ui("Export…", "Cancel")
        if pressed:
            self.close()
        if pressed == "Export…":
            viewer.settle()
            numbers = None if self._is_all or viewer.run_number is None else [viewer.run_number]
            ctx.later(ask_save, ctx, "Export runs", name, lambda path: _start(ctx, viewer.recording, numbers, to, path))


def _start(ctx: Context, recording: Recording, numbers: Sequence[int] | None, to: str, path: Path) -> None:
    def report(paths: Sequence[Path]) -> None:
        ctx.notify(f"Exported {', '.join(each.name for each in paths)} to {path.parent}.", "good")

    if ctx.bench.documents.find(path) is not None or is_recording(path):
        raise InputError(f"{path.name} is a recording, or is open in this window. Choose another name.")
    if recording.is_arriving:
        raise InputError(f"{recording.title} is still being read. Export it when all its runs have arrived.")
    # The dialog has asked about replacing `path`, but not about the tables that go beside it.
    job = Job(f"Exporting {path.name}", Export.of(recording, numbers).write, to, path, lambda target: target == path)
    ctx.bench.jobs.start(job, on_result=report)
