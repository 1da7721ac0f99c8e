"""The Diagnose panel: who to diagnose, and the findings as they come."""

import dataclasses
import functools
from pathlib import Path

from imgui_bundle import imgui

from ....sim.core.address import distinct_agent_name, short_scene_name
from ....sim.core.errors import InputError
from ....sim.core.text.plurals import counted
from ....sim.diagnosis.findings import Diagnosis
from ....sim.diagnosis.limits import MAX_EPISODES
from ....sim.jobs import Job
from ...plugin import Command, Context, Panel
from ...plugin.agent_picker import AgentPicker
from ...plugin.parts import has_run
from ...ui import widgets
from ...ui.file_dialog import ask_save
from ...ui.theme import px, theme
from .cards import finding_ui

_ABOUT = "Finds out by experiments what a policy relies on, what it ignores, and what breaks it. It takes minutes."
_EPISODES_TIP = "The most that any one experiment plays. With 0, a few hundred go wherever the answer is still open."
_STOPPED = "Stopped early, so findings may be missing."
_MAX_SEED = 2**31 - 1


class DiagnosePanel(Panel):
    id = "diagnose"
    title = "Diagnose"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._picker = AgentPicker(ctx)
        self._episodes = self._seed = 0
        self._is_choosing = False  # Whether the choice of agent covers the last findings.

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "diagnose.choose",
                "Diagnose the policy…",
                cls.choose,
                is_help=True,
                icon="stethoscope",
                menu="Debug",
                group="why",
                when=lambda panel: has_run(panel.ctx),
            ),
            Command("diagnose.saved", "", cls.show_saved, menu=""),
            Command("diagnose.start", "", cls.start, menu="", when=lambda panel: has_run(panel.ctx)),
        ]

    def choose(self) -> None:
        """Shows the choice of agent, unless a diagnosis is under way."""
        self._is_choosing = not self.bench.jobs.is_running(self.bench.diagnosis)
        if not self._is_choosing:
            self.bench.diagnosis.prefers_saved = False
        self.ctx.reveal(self.id)

    def show_saved(self) -> None:
        """Shows the findings of a recording that has just been opened."""
        self._is_choosing, self.bench.diagnosis.prefers_saved = False, True
        self.bench.diagnosis.watched = None
        self.ctx.reveal(self.id)

    def start(self, agent: str) -> None:
        """Diagnoses an agent in the scene on show."""
        self.ctx.tool.note_assistance()
        self.bench.diagnosis.start(self.viewer.run.spec, agent, episodes=self._episodes or None, seed=self._seed)
        self._is_choosing = False
        self.ctx.reveal(self.id)

    def ui(self) -> None:
        diagnosis = self.bench.diagnosis
        if diagnosis.shows_saved and not self._is_choosing:
            self._saved_ui()
            return
        if (job := diagnosis.job) is None or self._is_choosing:
            self._choice_ui()
            return
        self._status_ui(job)
        if diagnosis.has_saved and _back_button("The saved findings"):
            diagnosis.prefers_saved = True
        imgui.begin_child("findings")
        self._outcome_ui(job)
        if (found := diagnosis.found) is not None:
            self._findings_ui(found, is_whole=job.result is not None)
        imgui.end_child()

    def _saved_ui(self) -> None:
        """The findings that the recording on show holds."""
        diagnosis = self.bench.diagnosis
        saved = diagnosis.saved()
        self.ctx.button("diagnose.choose", "Again…")
        if not isinstance(saved, str):
            self._page_button_ui(saved.diagnosis, is_whole=saved.is_whole)
        if diagnosis.job is not None and _back_button("This window's findings"):
            diagnosis.prefers_saved = False
        if isinstance(saved, str):
            widgets.paragraph(saved, theme.colors.bad)
            return
        imgui.begin_child("saved findings")
        with widgets.font(13.0, bold=True):
            widgets.paragraph(f"{saved.diagnosis.agent} on {short_scene_name(saved.diagnosis.address)}")
        with widgets.font(13.0):
            widgets.faint(f"As saved in {self.viewer.recording.title}.")
            if not saved.is_whole:
                widgets.paragraph(_STOPPED, theme.colors.warning)
        self._findings_ui(saved.diagnosis, is_whole=saved.is_whole)
        imgui.end_child()

    def _choice_ui(self) -> None:
        spec, diagnosis = self.viewer.run.spec, self.bench.diagnosis
        if diagnosis.job is None and not diagnosis.has_saved:
            widgets.faint(_ABOUT)
        elif _back_button("The saved findings" if diagnosis.shows_saved else "The last findings"):
            self._is_choosing = False
        with widgets.font(13.0, bold=True):
            widgets.paragraph(f"On {short_scene_name(spec.address)}")
        offers_own = self._own_agent_ui()
        widgets.section("Another agent" if offers_own else "Agent")
        self._picker.ui(spec, "##Diagnosed agent")
        label = f"{widgets.labelled('stethoscope', 'Diagnose')}###Diagnose the chosen agent"
        if widgets.button(label, is_primary=not offers_own):
            self.ctx.run("diagnose.start", self.bench.agent_for(spec))
        widgets.section("Episodes")
        imgui.push_item_width(px(110))
        self._episodes = min(max(imgui.input_int("For each experiment", self._episodes, 10)[1], 0), MAX_EPISODES)
        widgets.tooltip(_EPISODES_TIP)
        self._seed = min(max(imgui.input_int("First seed", self._seed, 100)[1], 0), _MAX_SEED)
        imgui.pop_item_width()

    def _own_agent_ui(self) -> bool:
        """Offers the policy that played the run on show, unless that is the chosen one. Returns whether it did."""
        asked = self.bench.asked_policy
        own = asked.own()
        if own.policy == asked.chosen or (own.policy is None and not own.awaits_consent):
            return False
        widgets.section("This run's agent")
        if own.policy is None:
            widgets.faint(own.reason)
            text, tip = "Run that code, and diagnose it", "It can do whatever you can on this computer"
        else:
            widgets.paragraph(self.viewer.names.agent(asked.actor))
            text, tip = "Diagnose", own.policy
        if widgets.button(f"{widgets.labelled('stethoscope', text)}###Diagnose this run's agent", tip, is_primary=True):
            self.ctx.run("diagnose.start", own.policy or asked.actor)
        return True

    def _status_ui(self, job: Job) -> None:
        """The line that stays in sight: the progress and Stop, or what can be done afterwards."""
        diagnosis = self.bench.diagnosis
        if not job.is_done:
            if widgets.button(f"{widgets.labelled('stop', 'Stop')}###Stop diagnosing", "Keeps what it has found"):
                job.cancel()
            imgui.same_line()
            corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
            imgui.push_style_color(imgui.Col_.plot_histogram, imgui.get_style_color_vec4(imgui.Col_.header_active))
            imgui.progress_bar(job.fraction or 0.0, (width, 0), "")
            imgui.pop_style_color()
            widgets.tooltip(job.progress.text)
            with widgets.font(13.0):
                text = widgets.shortened(job.progress.text or "Starting…", width - px(16))
                place = (corner.x + px(8), corner.y + px(5))
                imgui.get_window_draw_list().add_text(place, widgets.packed(theme.colors.text), text)
            return
        self.ctx.button("diagnose.choose", "Again…")
        imgui.same_line()
        has_runs = diagnosis.broken_run is not None or bool(diagnosis.found and diagnosis.found.runs)
        label = f"{widgets.labelled('list', 'Runs')}###List the runs"
        if widgets.button(label, "Lists those that show the findings, to watch, save or share", is_enabled=has_runs):
            self.ctx.later(self._list_runs)
        self._page_button_ui(diagnosis.found, is_whole=job.result is not None)

    def _page_button_ui(self, found: Diagnosis | None, *, is_whole: bool) -> None:
        label = f"{widgets.labelled('file-export', 'Page…')}###Save a page"
        widgets.flow(label)
        tip = "Saves the findings, plots and replays for a browser"
        if widgets.button(label, tip, is_enabled=found is not None) and found is not None:
            if not is_whole:
                found = dataclasses.replace(found, notes=(_STOPPED, *found.notes))
            save = functools.partial(self._save_page, found)
            self.ctx.later(ask_save, self.ctx, "Save the diagnosis", "diagnosis.html", save)

    def _save_page(self, found: Diagnosis, path: Path) -> None:
        from ...operations.replays.diagnoses import writing_diagnosis

        if path.suffix.lower() != ".html":
            raise InputError(f"A browser would not open {path.name}. Choose a name that ends in .html.")
        self.bench.jobs.start(
            Job(f"Writing {path.name}", writing_diagnosis, found, path),
            on_result=lambda _: self.ctx.notify(f"Wrote {path.name} to {path.parent}.", "good"),
        )

    def _list_runs(self) -> None:
        self.viewer.compare(None)
        recording = self.bench.diagnosis.list_runs()
        self.ctx.show(recording, 0 if self.bench.diagnosis.broken_run is None else -1)
        self.ctx.reveal("runs")

    def _outcome_ui(self, job: Job) -> None:
        """Who is diagnosed, and why the findings are not all there, if they are not."""
        diagnosis = self.bench.diagnosis
        agent = distinct_agent_name(diagnosis.agent, self.bench.settings.own_agents)
        with widgets.font(13.0, bold=True):
            widgets.paragraph(f"{agent} on {short_scene_name(diagnosis.address)}")
        with widgets.font(13.0):
            if job.error is not None:
                widgets.paragraph(job.error.reason, theme.colors.bad)
            elif job.is_cancelled:
                widgets.paragraph(_STOPPED, theme.colors.warning)

    def _findings_ui(self, found: Diagnosis, *, is_whole: bool) -> None:
        with widgets.font(13.0):
            widgets.faint(found.summary)
        if found.faults or is_whole:
            widgets.section("Faults")
        if is_whole and not found.faults:
            widgets.faint(f"None stands out in {counted(found.episodes, 'episode')}.")
        for finding in found.faults:
            finding_ui(self.ctx, finding)
        if facts := [finding for finding in found.findings if not finding.is_fault]:
            widgets.section("Other facts" if found.faults else "Facts")
        for finding in facts:
            finding_ui(self.ctx, finding)
        if found.notes:
            widgets.section("Notes")
        with widgets.font(13.0):
            for note in found.notes:
                widgets.faint(note)


def _back_button(text: str) -> bool:
    return widgets.button(f"{widgets.labelled('arrow-left', text)}###{text}")
