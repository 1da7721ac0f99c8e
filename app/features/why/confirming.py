"""Confirming the shown run on the original package."""

import contextlib
import functools

from imgui_bundle import imgui

from ....sim.core.address import short_agent_name
from ....sim.debug.confirming import Confirmation, confirming, original_for
from ....sim.debug.players import actor_at, names_code
from ....sim.jobs import Job
from ....sim.policies.host import PolicySpec
from ...operations.debug.confirming import OriginalNeededError, interpreter_for
from ...plugin import Context
from ...plugin.interpreters import check_interpreter
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import PathField
from ...ui.theme import theme

_IS_GHOST_BY_CHOICE = {"Compare as a ghost": True, "Compare side by side": False}


class ConfirmDialog(Dialog):
    """Plays the shown run again in the original. That goes on if this is closed, and its run joins the recording."""

    title = "Confirm on the original"
    width_px = 600.0

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._run, self._recording = ctx, ctx.bench.viewer.run, ctx.bench.viewer.recording
        self._package = original_for(self._run).package
        self._actor = actor_at(self._run, self._run.last_frame)
        self._python = PathField("Python", hint=f"A Python that has {self._package}, or the folder of its environment")
        with contextlib.suppress(OriginalNeededError):
            self._python.text = interpreter_for(self._package)
        self._job: Job | None = None
        self._found: Confirmation | None = None
        self._fault = ""

    def ui(self, host: Host) -> None:
        if self._found is not None:
            self._result_ui(host, self._found)
        elif self._job is not None and not self._job.is_done:
            imgui.progress_bar(self._job.fraction or 0.0, (-1, 0), "Playing in the original")
            pressed = buttons_ui("Stop", "Close")
            if pressed == "Stop":
                self._job.cancel()
            elif pressed:
                self.close()
        else:
            self._start_ui(host)

    def _start_ui(self, host: Host) -> None:
        widgets.paragraph(
            f"Plays this episode again in the real {self._package}, with {short_agent_name(self._actor)} and from the "
            "same start. The new run is kept beside this one."
        )
        if names_code(self._actor):
            widgets.paragraph(f"This runs the code {self._actor}, which the run names.", theme.colors.warning)
        self._python.ui(host)
        if fault := self._fault or (self._job and self._job.error and self._job.error.reason):
            widgets.paragraph(fault, theme.colors.bad)
        pressed = buttons_ui("Play there", "Close")
        if pressed == "Close":
            self.close()
        elif pressed:
            check_interpreter(self._ctx.bench.saves, self._package, self._python.text, self._start)

    def _start(self, fault: str) -> None:
        self._fault = fault
        if fault or self.is_closed or (self._job is not None and not self._job.is_done):
            return
        agent = PolicySpec(self._actor) if names_code(self._actor) else None
        folder = self._recording.path and self._recording.path.parent
        job = Job("Confirming", confirming, self._run, interpreter_for(self._package), agent, folder)
        self._job = self._ctx.bench.jobs.start(job, on_result=self._take)

    def _take(self, found: Confirmation) -> None:
        """Adds the original's run to the recording, unless the user has closed that."""
        if self._recording in self._ctx.bench.documents.recordings:
            self._recording.add(found.run)
        self._found = found
        self._ctx.notify(found.sentences[0])

    def _result_ui(self, host: Host, found: Confirmation) -> None:
        for sentence in found.sentences:
            widgets.paragraph(sentence)
        if found.warning:
            widgets.paragraph(found.warning, theme.colors.warning)
        if pressed := buttons_ui(*_IS_GHOST_BY_CHOICE, "Close"):
            self.close()
            if pressed in _IS_GHOST_BY_CHOICE:
                compare = self._ctx.bench.viewer.compare
                host.later(functools.partial(compare, found.run, is_ghost=_IS_GHOST_BY_CHOICE[pressed]))
