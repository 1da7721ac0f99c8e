"""The puzzle editor: its tool, with a panel and keys."""

import dataclasses
import math

from imgui_bundle import imgui

from .....sim.phyre.world.bodies import Body, Point
from .....sim.phyre.world.task import TIERS
from ....ui import widgets
from ....ui.keys import ARROWS
from ....ui.theme import px, theme
from . import changes
from .tool import HINGE, POLYGON, SELECT, PuzzleTool

_TIER_NAMES = ("One ball", "Two balls")


class PuzzleEditor(PuzzleTool):
    def panel_ui(self) -> None:
        ctx = self.ctx
        self._actions_ui()
        imgui.set_next_item_width(-px(112))
        is_changed, title = imgui.input_text_with_hint("##Title", "Title", self.draft.title)
        if is_changed:
            self.draft = dataclasses.replace(self.draft, title=title)
        imgui.same_line()
        tier = TIERS[widgets.combo("Balls", _TIER_NAMES, TIERS.index(self.draft.tier))]
        if tier != self.draft.tier:
            self.draft = dataclasses.replace(self.draft, tier=tier, solution=None)
        mode = widgets.choices("mode", (SELECT, *changes.KINDS, POLYGON, HINGE), self.mode)
        if mode != self.mode:
            self.mode, self.corners = mode, []
        for command_id in ("edit.undo", "edit.redo"):
            widgets.flow("Undo")
            ctx.button(command_id)
        widgets.flow("Snap to it")
        _, self.snaps = imgui.checkbox("Snap", self.snaps)
        widgets.tooltip(f"To {changes.SNAP_PX:g} pixels and {changes.SNAP_DEG:g} degrees")
        if len(self.corners) >= 3 and widgets.button("Finish the polygon", is_primary=True):
            ctx.later(self.finish_polygon)
        if self.chosen is not None and self.mode == "Select":
            self._body_ui(self.chosen, self.draft.bodies[self.chosen])
        self._report_ui()

    def hud_ui(self, origin: Point, size: Point) -> None:
        if self.ctx.is_typing:
            return
        if imgui.is_key_pressed(imgui.Key.escape, False):
            self.mode, self.corners, self.chosen = "Select", [], None
        if self.chosen is None:
            return
        for name, (dx, dy) in ARROWS.items():
            if imgui.is_key_pressed(getattr(imgui.Key, f"{name}_arrow")):
                body = self.draft.bodies[self.chosen]
                self.change(changes.moved(body, body.x + dx, body.y + dy))

    def _actions_ui(self) -> None:
        ctx = self.ctx
        ctx.button("phyre.test", "Test", is_primary=True)
        widgets.flow("      Check")
        ctx.buttons({"phyre.check": "Check", "phyre.save": "Save…", "phyre.pack": "Pack…"})
        widgets.flow("      Close")
        if widgets.button(f"{widgets.labelled('xmark', 'Close')}###Close the editor", "Close the editor"):
            ctx.later(ctx.leave_editor)

    def _report_ui(self) -> None:
        """Shows what Check found. It comes last, or its lines would move the controls from under the mouse."""
        if self.check_job is None:
            return
        colors = theme.colors
        signs = {True: (colors.good, "check"), False: (colors.bad, "xmark"), None: (colors.faint, "hourglass-half")}
        if self.check_job.is_cancelled:
            widgets.section("Check stopped")
        else:
            widgets.section("Checked" if self.check_job.is_done else "Checking…")
        for is_good, text in self.report.lines if self.report else ():
            color, icon = signs[is_good]
            imgui.text_colored(color, widgets.icon(icon))
            imgui.same_line()
            widgets.paragraph(text)

    def _body_ui(self, index: int, body: Body) -> None:
        ctx, clamped = self.ctx, imgui.SliderFlags_.always_clamp
        widgets.section(f"{self.draft.names[index]} at {body.x:.4g}, {body.y:.4g}")
        imgui.set_next_item_width(imgui.get_content_region_avail().x / 2 - px(3))
        text = f"{'Radius' if body.kind == 'ball' else 'Size'} %.0f px"
        is_changed, size_px = widgets.sliding(
            imgui.slider_float, "##Size", body.size, *changes.size_range_px(body), text, clamped
        )
        if is_changed:
            self.change(changes.resized(body, size_px, is_hinged=self.is_hinged))
        imgui.same_line()
        before = round(math.degrees(changes.turned(body, math.degrees(body.angle)).angle))
        if (degrees := widgets.slider("Turn", before, -180, 179, "Turned %d°")) != before:
            self.change(changes.turned(body, degrees))
        with widgets.disabled(self.is_hinged):
            is_changed, is_dynamic = imgui.checkbox("Moves", body.dynamic)
        widgets.tooltip("Dynamic bodies fall and can be pushed. Static ones stay put.")
        if is_changed:
            ctx.guard(self.change, dataclasses.replace(body, dynamic=is_dynamic))
        roles = (
            ("Green", "Make it the green body of the goal"),
            ("Target", "Make it the body that the green one must touch"),
        )
        for role, (label, tip) in enumerate(roles):
            imgui.same_line()
            if widgets.button(label, tip, is_primary=self.draft.goal[role] == index):
                self.draft = changes.with_goal(self.draft, role, index)
        for command_id in ("phyre.duplicate", "phyre.delete"):
            widgets.flow("xx")
            ctx.button(command_id)
