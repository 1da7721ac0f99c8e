"""A toggle and an opacity for each of the scene's overlays."""

from imgui_bundle import imgui

from ....sim.core.view import Overlay, Setting
from ...plugin import Panel
from ...ui import widgets
from ...ui.theme import px


class OverlaysPanel(Panel):
    id = "overlays"
    title = "Overlays"

    def ui(self) -> None:
        overlays = self.viewer.info.overlays
        if not overlays:
            widgets.faint("This scene has no overlays.")
        for overlay in overlays:
            imgui.push_id(overlay.name)
            self._overlay_ui(overlay)
            imgui.pop_id()

    def _overlay_ui(self, overlay: Overlay) -> None:
        viewer = self.viewer
        opacity = viewer.view.overlays.get(overlay.name)
        is_changed, is_on = imgui.checkbox(overlay.title, opacity is not None)
        widgets.tooltip(overlay.description)
        if is_changed:
            viewer.set_overlay(overlay.name, overlay.opacity if is_on else None)
        if opacity is None:
            return
        imgui.same_line()
        width = min(px(92), imgui.get_content_region_avail().x)
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x - width)
        percent = widgets.slider(f"{overlay.title} opacity", round(100 * opacity), 5, 100, "%d%%", width)
        widgets.tooltip("Opacity")
        if percent != round(100 * opacity):
            viewer.set_overlay(overlay.name, percent / 100)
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
