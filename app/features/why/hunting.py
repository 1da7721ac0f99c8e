"""Hunting for failures."""

from imgui_bundle import imgui

from ....sim.core.runner import time_limit
from ....sim.debug import hunting
from ....sim.debug.incidents.failures import ASKS_FOR_EXPECTATION
from ....sim.jobs import Job
from ....sim.policies.host import PolicySpec
from ....sim.recordings.editable import EditableRecording
from ...operations.debug.hunting import Finds, finding
from ...plugin import Context
from ...plugin.agent_picker import AgentPicker
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.theme import px
from .expecting import EXPECT_HINT, ending_choice_ui


class HuntDialog(Dialog):
    """Starts a hunt, which goes on if this is closed. Its finds gather in a new recording, and stay if it stops."""

    title = "Hunt for failures"
    width_px = 560.0

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._spec, self._scene_title = ctx, ctx.bench.viewer.run.spec, ctx.bench.viewer.info.title
        self._picker, self._tries, self._seed = AgentPicker(ctx), hunting.TRIES, 0
        self._picker.prefer_runs_checkpoint()
        self._limit = time_limit(ctx.bench.viewer.run)
        self._expect, self._has_cost = "", ctx.bench.viewer.info.has_cost
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Forgets a hunt. Whatever it found stays open."""
        self._finds, self._found_uids = EditableRecording(), set[str]()
        self._report: list[str] = []
        self._job: Job | None = None
        self._agent = ""  # Who plays in that job.
        self._is_seen = False

    def ui(self, host: Host) -> None:
        widgets.faint(
            f"Searches for the versions of {self._scene_title} on which an agent does worst, "
            "and makes each as small as it can."
        )
        if self._limit is not None:
            widgets.faint(f"Each try ends after {self._limit:,} steps at most, as this run's episode does.")
        job = self._job
        with widgets.disabled(job is not None and job.error is None):
            self._picker.ui(self._spec, "Agent###Hunted agent", px(340))
        if job is not None and job.error and self._ctx.bench.agent != self._agent:
            self._start_afresh()
            job = None
        if job is None:
            imgui.push_item_width(px(170))
            self._tries = min(max(imgui.input_int("Tries", self._tries, 50)[1], 1), hunting.MAX_TRIES)
            self._seed = max(imgui.input_int("Seed", self._seed)[1], 0)
            _, self._expect = imgui.input_text_with_hint("Expect (optional)", EXPECT_HINT, self._expect)
            widgets.tooltip("What should hold in each episode. Leave it empty for the scene's own failures.")
            imgui.pop_item_width()
        elif not job.is_done:
            imgui.progress_bar(job.fraction or 0.0, (-1, 0), job.progress.text)
        for line in [job.error.reason] if job and job.error else self._report:
            widgets.paragraph(line)
        if job is not None and job.error and ASKS_FOR_EXPECTATION in job.error.reason:
            widgets.section("In this environment, ending early is")
            if chosen := ending_choice_ui(has_cost=self._has_cost):
                self._expect, self._job = chosen, None
        pressed = buttons_ui(*self._choices(), "Close")
        if pressed == "Hunt":
            self._agent = self._ctx.bench.agent_for(self._spec)
            policy = PolicySpec(self._agent)
            job = Job(
                "Hunting",
                finding,
                self._spec,
                policy,
                tries=self._tries,
                seed=self._seed,
                limit=self._limit,
                expect=self._expect.strip() or None,
            )
            self._job = self._ctx.bench.jobs.start(job, on_partial=self._take, on_result=self._take)
        elif pressed == "Stop" and job is not None:
            job.cancel()
        elif pressed:
            self.close()
            if pressed != "Close":
                self._is_seen = True
                host.later(self._ctx.show, self._finds)
                self._ctx.reveal("runs")

    def _choices(self) -> list[str]:
        if self._job is None:
            return ["Hunt"]
        choices = []
        if len(self._finds):
            choices.append("Show the runs")
        if not self._job.is_done:
            choices.append("Stop")
        return choices

    def _take(self, found: Finds) -> None:
        """Puts the finds in the recording. Earlier ones make way, unless the user has begun to look at them."""
        finds, bench = self._finds, self._ctx.bench
        if not self._found_uids:
            bench.documents.add(finds)
        elif finds not in bench.documents.recordings:  # The user has closed it.
            return
        self._is_seen |= bench.viewer.recording is finds or finds.path is not None
        if not self._is_seen:
            for uid in (uid for uid in self._found_uids if finds.index_of(uid) is not None):
                finds.remove(uid)
        for run in found.runs:
            if finds.index_of(run.uid) is None:
                finds.add(run)
        self._found_uids |= {run.uid for run in found.runs}
        self._report = list(found.report)
        if found.warning:
            self._report.append(found.warning)
