"""Why the run went as it did. Findings and answers are worked out in jobs, and appear as they come."""

import bisect
import functools
from collections.abc import Hashable, Sequence

import numpy as np
from imgui_bundle import imgui

from ....sim import debug
from ....sim.core.abilities import Explains, Finding
from ....sim.core.experiments import Proposes
from ....sim.core.text.plurals import counted
from ....sim.debug.incidents.expectations import EXPECTED, Expectation
from ....sim.debug.incidents.failures import doubt_about_ending
from ....sim.debug.incidents.scenes import incidents_of
from ....sim.debug.patterns import NO_FAILURES, Pattern, finding_patterns
from ....sim.debug.whatif import Answer
from ....sim.jobs import Job
from ....sim.policies.loading import is_built_in
from ....sim.recordings.recording import Recording
from ...plugin import Command, Panel
from ...plugin.parts import has_run
from ...ui import widgets
from ...ui.theme import px, theme
from .answer import answer_ui
from .expecting import EXPECT_HINT, ending_choice_ui
from .saved import saved_ui


class FindingsPanel(Panel):
    id = "explain"
    title = "Explain"
    _key: Hashable = None
    _findings: Sequence[Finding] = ()
    _patterns: tuple[Recording, int, list[Pattern]] | None = None  # With how many runs the recording had.
    _uses_agent: bool | None = None  # None until the user says.
    _expect = ""  # What the user has said should hold. It is kept for the runs of one scene.
    _expect_address = ""

    @classmethod
    def commands(cls) -> list[Command]:
        why = functools.partial(Command, menu="Debug", group="why", is_help=True)
        return [
            why("why.ask", "Why did it fail here?", cls.ask, "Y", "circle-question", when=cls.can_ask),
            why(
                "why.common",
                "What the failures have in common",
                cls.compare_runs,
                icon="layer-group",
                when=cls.has_runs,
            ),
        ]

    def can_ask(self) -> bool:
        pilot, viewer = self.bench.pilot, self.viewer
        is_still = has_run(self.ctx) and not pilot.is_driving and pilot.agent_at_work is None
        if not is_still or viewer.run_number is None:
            return False
        return isinstance(viewer.scene, Proposes) or EXPECTED in viewer.run.info

    def has_runs(self) -> bool:
        return has_run(self.ctx) and len(self.viewer.recording) > 1

    def ask(self, frame: int | None = None, expect: str | None = None) -> None:
        """About the failure at a frame, or at the playhead."""
        self.ctx.tool.note_assistance()
        self.viewer.compare(None)
        self.viewer.playback.seek(self.viewer.frame if frame is None else frame)
        chosen = self._chosen_agent()
        trusted = chosen if self._uses_agent is None else None
        self.bench.inquiry.ask(self.viewer.frame, chosen if self._agent_plays_on() else None, trusted, expect)
        self.ctx.reveal(self.id)

    def _stated(self) -> str:
        """Returns what the user has said should hold in the scene on show, or ""."""
        return self._expect if self._expect_address == self.viewer.run.spec.address else ""

    def _ask_why_not(self, expect: str) -> None:
        """Asks about the breach of an expectation that lies nearest to the playhead."""
        viewer = self.viewer
        self._expect, self._expect_address = expect, viewer.run.spec.address
        incidents = incidents_of(viewer.scene, viewer.run, Expectation.parse(expect))
        if not incidents:
            self.ctx.notify(f"This run meets the expectation {expect}.", "good")
            return
        self.ask(min(incidents, key=lambda each: abs(each.frame - viewer.frame)).frame, expect)

    def _expect_ui(self) -> None:
        """Lets the user say what a failure is, and asks what an ending means where the scene cannot tell."""
        viewer = self.viewer
        if viewer.info.is_puzzle or not len(viewer.run.steps):
            return
        if doubt_about_ending(viewer.scene, viewer.run) and EXPECTED not in viewer.run.info:
            widgets.section("In this environment, ending early is")
            if chosen := ending_choice_ui(has_cost=viewer.info.has_cost):
                self.ctx.later(self._ask_why_not, chosen)
        widgets.section("What should have held")
        imgui.set_next_item_width(-px(100))
        _, self._expect = imgui.input_text_with_hint("###Expect", EXPECT_HINT, self._stated())
        self._expect_address = viewer.run.spec.address
        imgui.same_line()
        if widgets.button("Why not?", "Find out by experiment why this run breaks that"):
            self.ctx.later(self._ask_why_not, self._expect)

    def compare_runs(self) -> None:
        recording, count = self.viewer.recording, len(self.viewer.recording)

        def take(patterns: list[Pattern]) -> None:
            self._patterns = recording, count, patterns

        self.ctx.tool.note_assistance()
        self.bench.jobs.start(
            Job("Comparing runs", finding_patterns, recording.selection(range(count)), count), on_result=take
        )
        self.ctx.reveal(self.id)

    def _chosen_agent(self) -> str:
        return self.bench.agent_for(self.viewer.run.spec)

    def _agent_plays_on(self) -> bool:
        """Code that a file names is never run by itself, but only once the user has chosen it."""
        return self._has_chosen_only_actor() if self._uses_agent is None else self._uses_agent

    def _has_chosen_only_actor(self) -> bool:
        return {turn.agent for turn in self.viewer.run.turns} == {self._chosen_agent()}

    def _own_code_ui(self, answer: Answer) -> None:
        if not answer.awaits_consent:
            return
        widgets.faint(f"The recorded actions repeat in these experiments. They came from the code {answer.actor}")
        tip = "Runs that code, and asks again. It can then react to each change."
        if widgets.button(f"{widgets.icon('robot')}  Let that code play on###Let that code play on", tip):
            self.ctx.later(self._ask_with_own_code, answer)

    def _ask_with_own_code(self, answer: Answer) -> None:
        self.bench.choose_agent(answer.actor)
        self._uses_agent = None
        inquiry = self.bench.inquiry
        was_searched = not inquiry.is_saved
        self.ask(answer.frame, inquiry.expect)
        if was_searched and inquiry.is_saved:  # The user has passed over the saved answers already.
            inquiry.search()

    def ui(self) -> None:
        ctx, viewer, inquiry = self.ctx, self.viewer, self.bench.inquiry
        is_playing = ctx.bench.pilot.is_driving or ctx.bench.pilot.agent_at_work is not None
        if (inquiry.answer is not None or inquiry.is_working) and not is_playing and ctx.tool.may_reveal():
            answer_ui(ctx, self._own_code_ui)
            return
        # First, since a long list of findings would push them out of sight.
        texts = {"film.story": "Story", "run.verify": "Verify", "why.common": "All runs", "why.hunt": "Hunt…"}
        ctx.buttons(texts | {"why.check": "Check…"})
        if viewer.run_number is not None and not is_playing and ctx.tool.may_reveal():
            saved_ui(ctx)
        if not isinstance(viewer.scene, Explains):
            widgets.faint("This scene offers no findings.")
            if viewer.run_number is not None and not is_playing:
                self._expect_ui()
        elif viewer.run_number is None:
            widgets.faint("Play, or let an agent play. Then this says what went wrong, and where.")
        elif is_playing:
            widgets.faint("Findings appear when the run stops.")
        elif not ctx.tool.may_reveal():
            widgets.faint("Findings can give the answer away, so a score made after them counts as assisted.")
            price = f": costs {cost}" if (cost := ctx.tool.help_cost()) else ""
            if widgets.button(f"Show the findings{price}###Show the findings"):
                ctx.later(ctx.tool.note_assistance)
        else:
            self._patterns_ui()
            self._findings_ui()
            self._expect_ui()
            self._agent_ui()

    def _patterns_ui(self) -> None:
        if self._patterns is None:
            return
        recording, count, patterns = self._patterns
        if recording is not self.viewer.recording or len(recording) < count:  # Its runs have other numbers now.
            self._patterns = None
            return
        widgets.section(f"In all {count:,} runs")
        for index, pattern in enumerate(patterns):
            widgets.paragraph(pattern.text)
            if widgets.button(f"Show {counted(len(pattern.runs), 'run')}###pattern {index}"):
                self.ctx.run("runs.filter", recording, {}, pattern.runs)
                self.ctx.later(self.ctx.show, recording, pattern.runs[0])
        if not patterns:
            widgets.faint(NO_FAILURES)
        widgets.section("In this run")

    def _agent_ui(self) -> None:
        run, agent = self.viewer.run, self._chosen_agent()
        if not self.can_ask() or len(run.steps) < 2 or (self._has_chosen_only_actor() and is_built_in(agent, run.spec)):
            return
        has_changed, is_on = imgui.checkbox("The chosen agent plays on", self._agent_plays_on())
        widgets.tooltip(f"In the experiments of Why?, {agent} acts after each change. Choose it in the Play panel.")
        self._uses_agent = is_on if has_changed else self._uses_agent

    def _findings_ui(self) -> None:
        run = self.viewer.run
        if (key := (run.uid, len(run.frames), len(run.edits))) != self._key:
            found: list[Finding] = []
            self._key, self._findings = key, found
            job = Job("Explaining", debug.explaining, run)
            self.bench.jobs.start(
                job, on_partial=lambda new: bisect.insort(found, new, key=lambda each: -each.severity), owner=self
            )
        can_ask = run.outcome != "solved" and self.can_ask()
        for index, finding in enumerate(self._findings):
            self._finding_ui(index, finding, can_ask=can_ask and finding.severity > 0)
        if self.bench.jobs.is_running(self):
            widgets.faint("Looking further…")
        elif not self._findings:
            widgets.faint("Nothing stands out in this run.")

    def _finding_ui(self, index: int, finding: Finding, *, can_ask: bool) -> None:
        viewer, corner = self.viewer, imgui.get_cursor_screen_pos()
        width = imgui.get_content_region_avail().x
        height = imgui.calc_text_size(finding.text, False, width).y + px(17)
        is_here = finding.frame == viewer.frame
        if imgui.selectable(f"###finding {index}", is_here, 0, (0, height))[0]:
            viewer.playback.seek(finding.frame)
        canvas = imgui.get_window_draw_list()
        with widgets.font(12.5, bold=True):
            heading = f"{finding.kind.replace('_', ' ').upper()}  ·  frame {finding.frame}"
            canvas.add_text(corner, widgets.packed(theme.colors.accent), heading)
        text_corner, color = (corner.x, corner.y + px(16)), widgets.packed(theme.colors.text)
        canvas.add_text(imgui.get_font(), imgui.get_font_size(), text_corner, color, finding.text, width)
        if can_ask and widgets.button(
            f"{widgets.icon('circle-question')}  Why?###why {index}", "Find out by experiment"
        ):
            self.ctx.run("why.ask", finding.frame)
        if finding.better_action is not None:
            if can_ask:
                imgui.same_line()
            label = f"{widgets.icon('code-branch')}  Try it###try {index}"
            if widgets.button(label, "Play the better action as a branch"):
                self.ctx.later(lambda: self.bench.pilot.act(np.array(finding.better_action), frame=finding.frame))
        imgui.spacing()
