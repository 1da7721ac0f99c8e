"""Keeping a situation as a case, and checking an agent on cases."""

from pathlib import Path

from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.errors import InputError
from ....sim.core.experiments import CaseTerms
from ....sim.core.system.writes import Write
from ....sim.debug import cases
from ....sim.debug.branching import check_branchable
from ....sim.debug.incidents.failures import NO_FAILURE, KnowsFailure, doubt_about_ending
from ....sim.jobs import Job
from ....sim.recordings.editable import EditableRecording
from ....sim.recordings.writer import write_recording
from ...operations.debug.cases import CheckedCase, CheckRequest, check, make_case
from ...operations.outputs import check_recording_path
from ...plugin import Context
from ...plugin.agent_picker import AgentPicker
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import ask_folder, ask_open, ask_save
from ...ui.theme import px, theme


class KeepDialog(Dialog):
    """Asks for a case's terms. Until the user types an expectation, its least return follows the frame and steps."""

    title = "Keep the case"

    def __init__(self, ctx: Context, terms: CaseTerms) -> None:
        self._ctx, self._run, self._problem = ctx, ctx.bench.viewer.run, ""
        self._frame, self._expect, self._steps = terms.frame, terms.expect, terms.steps or 0
        self._offer = terms

    def ui(self, host: Host) -> None:
        widgets.faint("Check will let an agent play on from this frame, and see whether the expectation holds.")
        imgui.push_item_width(px(190))
        self._frame = min(max(imgui.input_int("From frame", self._frame)[1], 0), self._run.last_frame)
        self._steps = max(imgui.input_int("Steps (0 for all that are left)", self._steps, 10)[1], 0)
        if not imgui.is_any_item_active():
            self._follow_stretch()
        _, self._expect = imgui.input_text_with_hint("Expect", "cost<=0 return>1", self._expect)
        imgui.pop_item_width()
        if self._problem:
            widgets.paragraph(self._problem, theme.colors.bad)
        pressed = buttons_ui("Save…", "Cancel")
        if pressed == "Cancel":
            self.close()
        elif pressed:
            self._ask_where()

    def _follow_stretch(self) -> None:
        offer, steps = self._offer, self._steps or None
        if self._expect == offer.expect and (self._frame, steps) != (offer.frame, offer.steps):
            terms = CaseTerms(self._frame, cases.without_least_return(offer.expect) or "return>0", steps)
            self._offer = cases.offered(registry.build(self._run.spec), self._run, terms)
            self._expect = self._offer.expect

    def _ask_where(self) -> None:
        ctx = self._ctx
        self._follow_stretch()
        try:
            case, stricter = make_case(self._run, CaseTerms(self._frame, self._expect, self._steps or None))
        except InputError as error:
            self._problem = str(error)
            return

        def report(path: Path) -> None:
            ctx.notify(f"Kept the case in {path.name}.", "good")
            if stricter is not None:
                ctx.notify(f"An agent that stands still may pass it. To ask for progress, expect {stricter}", "warning")

        def write(path: Path) -> Path:
            check_recording_path(path, force=True)  # The dialog has asked.
            write_recording(path, [case], force=True)
            return path

        def save(path: Path) -> None:
            if ctx.bench.documents.find(path) is not None:
                raise InputError(f"{path.name} is open in this window. Choose another name.")
            ctx.bench.saves.write(Write(lambda: write(path), report))

        self.close()
        ctx.later(ask_save, ctx, self.title, "case.playhead", save)


def keep_here(ctx: Context) -> None:
    """Offers to keep a case: from the in point to the out point if there are any, and otherwise from the playhead."""
    viewer = ctx.bench.viewer
    run, playback = viewer.run, viewer.playback
    first = viewer.frame if playback.in_frame is None else playback.in_frame
    steps = None if playback.out_frame is None else run.step_at(playback.out_frame) - run.step_at(first)
    playback.pause()
    check_branchable(run)
    expect = "cost<=0" if viewer.info.has_cost else "return>0"
    if isinstance(viewer.scene, KnowsFailure) and not doubt_about_ending(viewer.scene, run):
        expect = NO_FAILURE
    terms = CaseTerms(first, expect, steps or None)
    ctx.ask(KeepDialog(ctx, cases.offered(registry.build(run.spec), run, terms)))


class CheckDialog(Dialog):
    """Starts a check, which goes on if this is closed. The runs that fail are opened as a recording."""

    title = "Check an agent"
    width_px = 620.0

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._spec, self._picker = ctx, ctx.bench.viewer.run.spec, AgentPicker(ctx)
        self._picker.prefer_runs_checkpoint()
        self._failed = EditableRecording()
        self._results: list[CheckedCase] = []
        self._job: Job | None = None
        self._agent = ""  # Who played in that job.

    def ui(self, host: Host) -> None:
        widgets.faint("The agent plays each case that you have kept.")
        with widgets.disabled(self._job is not None and not self._job.is_done):
            self._picker.ui(self._spec, "Agent###Checked agent", px(340))
        if self._job is not None and self._ctx.bench.agent != self._agent:  # The results are another agent's.
            self._job, self._results, self._failed = None, [], EditableRecording()
        if self._results:
            imgui.begin_child("results", (0, px(220)))
            for result in self._results:
                widgets.paragraph(
                    f"{'Passed' if result.passed else 'Failed'}: {result.name}",
                    theme.colors.good if result.passed else theme.colors.bad,
                )
                widgets.faint(result.text)
                if result.labels:
                    widgets.faint(f"Its run is labelled {'; '.join(result.labels)}.")
            imgui.end_child()
        if self._job is not None:
            widgets.paragraph(self._status(self._job))
        pressed = buttons_ui(*self._choices(), "Close")
        if pressed == "A case…":
            ask_open(host, "Choose a case", self._start, suffixes=[".playhead"])
        elif pressed == "A folder…":
            ask_folder(host, "Choose a folder of cases", self._start)
        elif pressed:
            self.close()
            if pressed != "Close":
                host.later(self._ctx.show, self._failed)

    def _choices(self) -> list[str]:
        if len(self._failed):
            return ["Show the failures"]
        if self._job is not None and not self._job.is_done:
            return []
        return ["A case…", "A folder…"]

    def _status(self, job: Job) -> str:
        if job.error:
            return job.error.reason
        if not job.is_done:
            return "Checking…"
        counts = f"Passed: {len(self._results) - len(self._failed)}. Failed: {len(self._failed)}."
        return f"Stopped before all cases were played. {counts}" if job.is_cancelled else counts

    def _start(self, path: Path) -> None:
        self._results, self._agent = [], self._ctx.bench.agent_for(self._spec)
        job = Job("Checking", check, CheckRequest(path=path, agent=self._agent, saves_failed=False))
        self._job = self._ctx.bench.jobs.start(job, on_partial=self._take)

    def _take(self, result: CheckedCase) -> None:
        self._results.append(result)
        if not result.passed:
            if not len(self._failed):
                self._ctx.bench.documents.add(self._failed)
            self._failed.add(result.run)
