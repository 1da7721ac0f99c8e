"""The first-start guide. Each step ends when the player has done what it asks."""

from imgui_bundle import imgui

from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.run import HUMAN
from ...state.workbench import Workbench
from ...ui import widgets
from ...ui.theme import px, theme

DONE_FLAG = "guide done"
_STEPS = (
    "Press where a ball should start, drag to size it, and let go. It falls, and knocks things about.",
    "Drag the dot on the timeline below to look at any moment.",
    "Drag the outline of your ball somewhere else. Every attempt is kept, under Branches.",
    "That is all. R retries, H gives a hint, N opens the next puzzle, and F1 lists every key.",
)


class Guide:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.step = 0
        self._first_uid = ""

    def ui(self) -> None:
        bench, viewer = self._bench, self._bench.viewer
        is_own_game = viewer.run.agent == HUMAN and viewer.recording is bench.documents.playground
        if bench.settings.flags.get(DONE_FLAG) or not is_own_game:
            return
        self._advance()
        is_last = self.step == len(_STEPS) - 1
        imgui.push_style_color(imgui.Col_.child_bg, with_alpha(theme.colors.accent, 0.16))
        imgui.push_style_color(imgui.Col_.border, theme.colors.accent)
        imgui.begin_child("guide", (0, 0), imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.borders)
        imgui.pop_style_color(2)
        with widgets.font(bold=True):
            imgui.align_text_to_frame_padding()
            imgui.text_unformatted(f"How to play: {self.step + 1} of {len(_STEPS)}")
        imgui.same_line(imgui.get_window_width() - px(70))
        if widgets.button("Got it" if is_last else "Skip", is_primary=is_last, width=px(60)):
            bench.settings.flags[DONE_FLAG] = True
        widgets.paragraph(_STEPS[self.step])
        imgui.end_child()

    def close(self) -> None:
        """One who has played and moved on needs no more of it."""
        if self.step:
            self._bench.settings.flags[DONE_FLAG] = True

    def _advance(self) -> None:
        run, playback = self._bench.viewer.run, self._bench.viewer.playback
        if self.step == 0 and len(run.steps):
            self.step, self._first_uid = 1, run.uid
        elif self.step == 1 and not playback.is_playing and 0 < playback.frame < playback.last_frame:
            self.step = 2
        elif self.step in (1, 2) and len(run.steps) and run.uid != self._first_uid:
            self.step, self._first_uid = 3 if self.step == 2 else 1, run.uid
