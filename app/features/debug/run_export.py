"""Exporting runs as Minari, NPZ or CSV, in a job."""

import functools
from collections.abc import Sequence
from pathlib import Path

from imgui_bundle import imgui

from ....sim.core.errors import InputError
from ....sim.jobs import Job
from ....sim.recordings.file.schema import is_recording
from ....sim.recordings.recording import Recording
from ...operations.files.formats import ExportFormat
from ...plugin import Context
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import ask_save

# The exporter's name for each format, the file name suggested, and what it is good for.
_FORMATS = {
    "Minari": (ExportFormat.MINARI, "runs-v0", "A data set for offline learning, in a new folder."),
    "NPZ": (ExportFormat.NPZ, "runs.npz", "Every array of the runs. It opens here again, whole."),
    "CSV": (ExportFormat.CSV, "runs.csv", "Tables of steps, poses and contact events."),
}
_CORRECTIONS = "Steps to learn from, each with what the policy would have done."


class RunExportDialog(Dialog):
    title = "Export runs"
    _format = "Minari"
    _is_all = True
    _wants_corrections = False

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def ui(self, host: Host) -> None:
        ctx, viewer = self._ctx, self._ctx.bench.viewer
        self._format = widgets.choices("format", list(_FORMATS), self._format)
        to, name, purpose = _FORMATS[self._format]
        widgets.faint(_CORRECTIONS if self._wants_corrections else purpose)
        has_one = viewer.run_number is not None
        with widgets.disabled(not has_one):
            _, self._is_all = imgui.checkbox(
                f"All {len(viewer.recording):,} runs, not only the one shown", self._is_all
            )
        with widgets.disabled(to is ExportFormat.CSV):
            _, self._wants_corrections = imgui.checkbox(
                "Only the steps where a person or a fix took over",
                self._wants_corrections and to is not ExportFormat.CSV,
            )
        pressed = buttons_ui("Export…", "Cancel")
        if pressed:
            self.close()
        if pressed == "Export…":
            viewer.settle()
            numbers = [] if self._is_all or viewer.run_number is None else [viewer.run_number]
            start = functools.partial(_start, ctx, viewer.recording, numbers, to, corrections=self._wants_corrections)
            ctx.later(ask_save, ctx, "Export runs", name, start)


def _start(
    ctx: Context, recording: Recording, numbers: Sequence[int], to: ExportFormat, path: Path, *, corrections: bool
) -> None:
    """Starts the job that exports the runs in `numbers`, or with none, all runs and curves."""
    from ...operations.files.exporting import Exported, ExportRequest, choose_corrections, choose_runs, export_runs

    def report(exported: Exported) -> None:
        ctx.notify(f"Exported {', '.join(each.name for each in exported.paths)} to {path.parent}.", "good")

    if ctx.bench.documents.find(path) is not None or is_recording(path):
        raise InputError(f"{path.name} is a recording, or is open in this window. Choose another name.")
    # The dialog has asked about replacing `path`, but not about the tables that go beside it.
    chosen = choose_corrections(recording, numbers) if corrections else choose_runs(recording, numbers)
    request = ExportRequest(file=None, at_hand=chosen, to=to, output=path, is_confirmed=True)
    ctx.bench.jobs.start(
        Job(f"Exporting {path.name}", export_runs, request),
        on_partial=lambda note: ctx.notify(note.text, "warning"),
        on_result=report,
    )
