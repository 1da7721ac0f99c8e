"""The first-start guide. Each step ends when the player has done what it asks."""

from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ....sim.core.run import HUMAN
from ...ui import widgets
from ...ui.hud import banner
from ...ui.theme import px
from ...ui.widgets import Point

if TYPE_CHECKING:
    from .tool import BallTool

DONE_FLAG = "guide done"
_STEPS = (
    "Press where a ball should start, drag to size it, and let go. It falls, and knocks things about.",
    "Drag the dot on the timeline below to look at any moment.",
    "Drag the outline of your ball somewhere else. Every attempt is kept, under Branches.",
    "That is all. R retries, H gives a hint, N opens the next puzzle, and F1 lists every key.",
)


class Guide:
    def __init__(self, tool: "BallTool") -> None:
        self._tool = tool
        self.step = 0
        self._first_uid = ""

    def ui(self, origin: Point, size: Point) -> None:
        app, workspace = self._tool.app, self._tool.workspace
        is_own_game = workspace.run.agent == HUMAN and workspace.recording is app.documents.playground
        if app.settings.flags.get(DONE_FLAG) or not is_own_game:
            return
        self._advance()
        is_last = self.step == len(_STEPS) - 1
        # Beside the scene where there is room, since the player's ball may belong anywhere in it.
        margin = max((size[0] - size[1]) / 2, px(170))
        with banner("guide", origin, (margin, size[1]), height=0.5):
            imgui.text_disabled(f"Step {self.step + 1} of {len(_STEPS)}")
            imgui.push_text_wrap_pos(margin - px(30))
            imgui.text_unformatted(_STEPS[self.step])
            imgui.pop_text_wrap_pos()
            if widgets.button("Got it" if is_last else "Skip", is_primary=is_last):
                app.settings.flags[DONE_FLAG] = True

    def close(self) -> None:
        """One who has played and moved on needs no more of it."""
        if self.step:
            self._tool.app.settings.flags[DONE_FLAG] = True

    def _advance(self) -> None:
        run, playback = self._tool.workspace.run, self._tool.workspace.playback
        if self.step == 0 and len(run.steps):
            self.step, self._first_uid = 1, run.uid
        elif self.step == 1 and not playback.is_playing and 0 < playback.frame < playback.last_frame:
            self.step = 2
        elif self.step in (1, 2) and len(run.steps) and run.uid != self._first_uid:
            self.step, self._first_uid = 3 if self.step == 2 else 1, run.uid
