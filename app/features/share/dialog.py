"""Share, in the window: a dialog that chooses runs, and a job that writes them."""

from collections.abc import Sequence
from pathlib import Path

from imgui_bundle import imgui

from ....sim.core.errors import InputError
from ....sim.core.system.files import file_stem
from ....sim.core.text.plurals import counted
from ....sim.film.shot import run_numbers, spell_runs
from ....sim.jobs import Job
from ....sim.recordings.file import schema
from ....sim.recordings.recording import Recording
from ...operations.files.exporting import ExportRequest, choose_runs, export_runs, runs_to_share
from ...operations.files.formats import ExportFormat
from ...operations.replays.writing import SUFFIX, FirstView, ReplayRun, check_size, writing_replay
from ...plugin import Context
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import ask_save
from ...ui.theme import px, theme

_REPLAY, _RECORDING = "Replay for a browser", "Small recording"
_PURPOSES = {
    _REPLAY: "One HTML file that plays without Playhead, and opens as you see the run now.",
    _RECORDING: "The runs with their notes and set-ups, to open in Playhead or attach to a bug report.",
}
_REMEDY = "Choose fewer runs, or leave out the branches."
_NONE_CHOSEN = "Type the numbers of the runs to share."
_NO_RUN = "The scene on show has no run yet. Play it first, or type the numbers of other runs."


class ShareDialog(Dialog):
    title = "Share"

    def __init__(self, ctx: Context, numbers: Sequence[int] | None) -> None:
        viewer = ctx.bench.viewer
        viewer.playback.pause()
        viewer.settle()
        self._ctx, self._recording = ctx, viewer.recording
        if numbers is None:
            numbers = _numbers_on_show(ctx)
        self._format, self._text, self._has_branches = _REPLAY, spell_runs(numbers, ", "), True
        self._numbers, self._summary = list[int](), ""
        self._choose()

    def ui(self, host: Host) -> None:
        before = self._format, self._text, self._has_branches
        self._format = widgets.choices("format", list(_PURPOSES), self._format)
        widgets.faint(f"{_PURPOSES[self._format]} Folders and secret keywords are left out.")
        imgui.set_next_item_width(px(200))
        _, self._text = imgui.input_text_with_hint("Runs###Runs to share", "3, 0-24, 1,4 or all", self._text)
        imgui.same_line(0, px(16))
        _, self._has_branches = imgui.checkbox("With their branches", self._has_branches)
        if before != (self._format, self._text, self._has_branches):
            self._choose()
        widgets.paragraph(self._summary, None if self._numbers else theme.colors.bad)
        pressed = buttons_ui("Save…", "Cancel") if self._numbers else buttons_ui("Cancel")
        if pressed:
            self.close()
        if pressed == "Save…":
            stem = file_stem(f"{Path(self._recording.title).stem} run {self._numbers[0]}", "run")
            name = stem + (SUFFIX if self._format == _REPLAY else schema.SUFFIX)
            host.later(ask_save, self._ctx, "Share", name, self._start)

    def _choose(self) -> None:
        """Works out which runs the typed numbers name, and the line that says so or says what is wrong."""
        recording = self._recording
        if not self._text.strip():
            self._numbers = []
            self._summary = _NO_RUN if self._ctx.bench.viewer.run_number is None else _NONE_CHOSEN
            return
        try:
            numbers = run_numbers(self._text, len(recording), recording.title)
            self._numbers = runs_to_share(recording, numbers, has_branches=self._has_branches)
            counts = [recording.summary(number).frames for number in self._numbers]
            if self._format == _REPLAY:
                check_size(counts, _REMEDY)
            self._summary = f"{counted(len(counts), 'run')}, {sum(counts):,} frames"
        except InputError as error:
            self._numbers, self._summary = [], str(error)

    def _start(self, path: Path) -> None:
        ctx, recording = self._ctx, self._recording
        if ctx.bench.documents.find(path) is not None:
            raise InputError(f"{path.name} is open in this window. Choose another name.")
        if self._format == _RECORDING:
            chosen = choose_runs(recording, self._numbers)
            request = ExportRequest(file=None, at_hand=chosen, to=ExportFormat.PLAYHEAD, output=path, is_confirmed=True)
            job = Job(f"Sharing {path.name}", export_runs, request)
        elif path.suffix.lower() == SUFFIX:
            job = Job(f"Sharing {path.name}", writing_replay, *_as_seen(ctx, recording, self._numbers), path, _REMEDY)
        else:
            raise InputError(f"A browser would not open {path.name}. Choose a name that ends in {SUFFIX}.")

        def report(_: object) -> None:
            ctx.notify(f"Wrote {path.name} ({path.stat().st_size / 1e6:.2f} MB) to {path.parent}.", "good")

        ctx.bench.jobs.start(job, on_result=report)


def _numbers_on_show(ctx: Context) -> list[int]:
    """Lists the run on show, and the one that it is compared with."""
    viewer = ctx.bench.viewer
    if viewer.run_number is None:  # A scene that nobody has played has no run, and no other may stand in for it.
        return []
    compared = None if viewer.comparison is None else viewer.recording.index_of(viewer.comparison.run.uid)
    return [viewer.run_number] if compared is None else [viewer.run_number, compared]


def _as_seen(ctx: Context, recording: Recording, numbers: Sequence[int]) -> tuple[list[ReplayRun], FirstView]:
    """Loads the runs of a replay. If the run on show is among them, the replay opens on it, as the window has it."""
    viewer, colour_blind = ctx.bench.viewer, ctx.bench.settings.colour_blind
    shown = viewer.run_number if viewer.recording is recording else None
    runs = [
        ReplayRun(str(number), recording.load(number)) for number in sorted(numbers, key=lambda each: each != shown)
    ]
    if shown not in numbers:
        return runs, FirstView(colour_blind=colour_blind)
    view, comparison = viewer.view, viewer.comparison
    return runs, FirstView(
        frame=viewer.frame,
        other=next((each.id for each in runs if comparison and each.run.uid == comparison.run.uid), None),
        is_ghost=comparison is None or comparison.is_ghost,
        camera=view.camera,
        orbit=view.orbit,
        overlays=view.overlays,
        settings=view.settings,
        colour_blind=colour_blind,
        speed=viewer.playback.speed,
    )
