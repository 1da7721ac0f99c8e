"""The selected object's state. Each of its values can become a lane of the timeline."""

from imgui_bundle import imgui

from ....sim.core.abilities import Inspectable, ObjectHistory
from ....sim.core.system.desktop import key_names
from ...plugin import Panel
from ...state.keyed import kept_while
from ...state.timeline.lanes import lane_name
from ...ui import widgets
from ...ui.theme import theme


class InspectorPanel(Panel):
    id = "inspect"
    title = "Inspect"

    def ui(self) -> None:
        viewer = self.viewer
        if not isinstance(viewer.scene, Inspectable):
            widgets.faint("This scene has no objects to inspect.")
            return
        self.ctx.button("objects.select", "Select objects")
        if (history := self._history(viewer.scene, viewer.picked_id)) is None:
            widgets.faint(key_names("Turn this on, or hold Ctrl, and click any object to see and plot its state."))
            return
        imgui.same_line()
        if widgets.button("Clear", "Select nothing"):
            self.ctx.later(setattr, viewer, "picked_id", None)
        widgets.heading(history.name[:1].upper() + history.name[1:])
        widgets.facts("facts", history.facts)
        if history.series:
            widgets.section("Tick to plot in the timeline")
        for quantity in history.series:
            self._quantity_ui(quantity, lane_name(history, quantity))

    def _quantity_ui(self, quantity: str, name: str) -> None:
        lanes = self.bench.lanes
        if imgui.checkbox(quantity, name in lanes.shown)[0]:
            self.ctx.later(lanes.toggle, name)
            self.ctx.reveal("timeline")
        if name in lanes.offered and (value := lanes.offered[name].at(self.viewer.frame)) is not None:
            imgui.same_line()
            text = f"{value:.4g}"
            spare = imgui.get_content_region_avail().x - imgui.calc_text_size(text).x
            imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))
            imgui.text_colored(theme.colors.text, text)

    @kept_while(lambda self: self.viewer.settled_revision)
    def _history(self, scene: Inspectable, pick_id: int | None) -> ObjectHistory | None:
        return None if pick_id is None else scene.history(self.viewer.run, pick_id)
