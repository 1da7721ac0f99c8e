"""A toggle and an opacity for each of the scene's overlays."""

from imgui_bundle import imgui

from ....sim.core.extras.questioning import MapsPolicy
from ....sim.core.view import Overlay, Setting
from ...plugin import Panel, asking
from ...ui import widgets
from ...ui.theme import px


class OverlaysPanel(Panel):
    id = "overlays"
    title = "Overlays"

    def ui(self) -> None:
        overlays = self.viewer.info.overlays
        if isinstance(self.viewer.scene, MapsPolicy):
            self._policy_map_ui()
        elif not overlays:
            widgets.faint("This scene has no overlays.")
        for overlay in overlays:
            imgui.push_id(overlay.name)
            self._overlay_ui(overlay)
            imgui.pop_id()

    def _policy_map_ui(self) -> None:
        """The one overlay that is not drawn from the run alone, so that a film or a replay cannot have it."""
        question, title = self.bench.policy_map, "Policy from elsewhere"
        tip = "The action and the value that the policy would have in other places, with all else as at this frame."
        asking.switch_ui(self.ctx, question, title, tip)
        if not question.is_on:
            return
        self.bench.policy_map_opacity = _opacity_ui(title, self.bench.policy_map_opacity)
        imgui.indent(imgui.get_frame_height() + px(6))
        asking.status_ui(self.ctx, question)
        if question.answer is not None and question.job is None:
            with widgets.font(13.0):
                widgets.faint(question.answer.note)
        imgui.unindent(imgui.get_frame_height() + px(6))

    def _overlay_ui(self, overlay: Overlay) -> None:
        viewer = self.viewer
        opacity = viewer.view.overlays.get(overlay.name)
        is_changed, is_on = imgui.checkbox(overlay.title, opacity is not None)
        widgets.tooltip(overlay.description)
        if is_changed:
            viewer.set_overlay(overlay.name, overlay.opacity if is_on else None)
        if opacity is None:
            return
        if (chosen := _opacity_ui(overlay.title, opacity)) != opacity:
            viewer.set_overlay(overlay.name, chosen)
        for setting in overlay.settings:
            self._setting_ui(setting)

    def _setting_ui(self, setting: Setting) -> None:
        view = self.viewer.view
        value = view.settings.get(setting.name, setting.default)
        shown = setting.low_text if value == setting.low and setting.low_text else "%d"
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + imgui.get_frame_height() + px(6))
        if (
            chosen := widgets.slider(setting.title, value, setting.low, setting.high, f"{setting.title}: {shown}")
        ) != value:
            self.viewer.change_view(settings={**view.settings, setting.name: chosen})


def _opacity_ui(title: str, opacity: float) -> float:
    """A slider at the right of an overlay's line. Returns the opacity that it is set to."""
    imgui.same_line()
    width = min(px(92), imgui.get_content_region_avail().x)
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x - width)
    percent = widgets.slider(f"{title} opacity", round(100 * opacity), 5, 100, "%d%%", width)
    widgets.tooltip("Opacity")
    return opacity if percent == round(100 * opacity) else percent / 100
