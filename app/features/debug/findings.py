"""Why the run went as it did. The findings are worked out in a job, and appear as they come."""

from collections.abc import Hashable, Sequence

import numpy as np
from imgui_bundle import imgui

from ....sim import debug
from ....sim.core.abilities import Explains, Finding
from ....sim.jobs import Job
from ...plugin import Panel
from ...ui import widgets
from ...ui.theme import px, theme


class FindingsPanel(Panel):
    id = "explain"
    title = "Explain"
    _key: Hashable = None
    _findings: Sequence[Finding] = ()

    def ui(self) -> None:
        ctx, viewer = self.ctx, self.viewer
        if not isinstance(viewer.scene, Explains):
            widgets.faint("This scene offers no findings.")
        elif viewer.run_number is None:
            widgets.faint("Play, or let an agent play. Then this says what went wrong, and where.")
            return
        elif ctx.bench.pilot.is_driving or ctx.bench.pilot.agent_at_work is not None:
            widgets.faint("Findings appear when the run stops.")
        elif not ctx.tool.may_reveal():
            widgets.faint("Findings can give the answer away, so a score made after them counts as assisted.")
            if widgets.button("Show the findings"):
                ctx.later(ctx.tool.note_assistance)
        else:
            self._findings_ui()
        imgui.separator()
        ctx.button("run.verify", "Verify")

    def _findings_ui(self) -> None:
        run = self.viewer.run
        if (key := (run.uid, len(run.frames), len(run.edits))) != self._key:
            found: list[Finding] = []
            self._key, self._findings = key, found
            self.bench.jobs.start(Job("Explaining", debug.explaining, run), on_partial=found.append, owner=self)
        for index, finding in enumerate(self._findings):
            self._finding_ui(index, finding)
        if self.bench.jobs.is_running(self):
            widgets.faint("Looking further…")
        elif not self._findings:
            widgets.faint("Nothing stands out in this run.")

    def _finding_ui(self, index: int, finding: Finding) -> None:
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
        if finding.better_action is not None:
            label = f"{widgets.icon('code-branch')}  Try it###try {index}"
            if widgets.button(label, "Play the better action as a branch"):
                self.ctx.later(lambda: self.bench.pilot.act(np.array(finding.better_action), frame=finding.frame))
        imgui.spacing()
