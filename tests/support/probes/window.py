"""The window, its widgets, dialogs and messages."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from window_probe import Probe

    from app.features.play.viewport import ViewportPanel
    from app.shell.application import App
    from app.shell.window import Window
    from app.ui.dialogs import Question


def window_id(window: Window):
    return cast("Any", window.native)._window


def root_window_id(window: Window):
    return cast("Any", window.native)._get_root()


def location(window: Window):
    return window.native.get_location()


def size(window: Window):
    return window.native.get_size()


def is_idle(window: Window):
    return (
        not window.app.bench.jobs
        and not window.app.screen.frames_due
        and window._drawn_at_s > window._woken_at_s + 0.75
    )


def frames_drawn(probe: Probe):
    return probe.frames


def is_settled(probe: Probe, frames):
    return probe.is_settled(frames)


def widget_rect(probe: Probe, name):
    return probe.find(name)


def widget_rects(probe: Probe):
    return list(probe.widgets.values())


def widget_with(probe: Probe, part):
    """The first label that has `part` in it."""
    return next((label for label in probe.widgets if part in label), None)


def texts(probe: Probe):
    """The last frame's plain texts, and the shortcuts in its menus."""
    return probe.texts


def tab_rect(probe: Probe, title):
    rect = probe.panel_window(title).dc.dock_tab_item_rect
    return rect.min.x, rect.min.y, rect.max.x, rect.max.y


def panel_width(probe: Probe, title):
    return probe.panel_window(title).size.x


def shown_panels(probe: Probe):
    """The ids of those in front."""
    return sorted(
        name
        for name in probe.window.app.docking.panels
        if (each := probe.panel_window(name)) and each.active and not each.hidden
    )


def are_tabs_settled(app: App):
    return not (app.viewer.has_scene and app.docking._to_reveal)


def panel_ids_closed(app: App):
    return app.docking.layout.closed_panels


def is_typing(probe: Probe):
    return probe.imgui.get_io().want_text_input


def scroll_px(probe: Probe):
    """Of the panel under the mouse."""
    return probe.imgui.get_current_context().hovered_window.scroll.y


def can_draw(probe: Probe, text):
    return all(probe.window._fonts.regular.is_glyph_in_font(ord(each)) for each in text)


def is_layout_saved(probe: Probe):
    return probe.window.app.docking.layout.docks == probe.imgui.save_ini_settings_to_memory()


def gestures(probe: Probe):
    return probe.gestures


def pixel_of(viewport: ViewportPanel, point_world):
    return viewport.projection and viewport.projection.to_pixel(point_world) + viewport.origin


def messages(app: App):
    return [message.text for message in app.messages.shown]


def message_with(app: App, part):
    return next((text for text in messages(app) if part in text), None)


def workspace(app: App):
    return app.docking.workspace.id


def dialog_title(app: App):
    return app.dialogs.top and app.dialogs.top.title


def dialog_details(dialog: Question):
    return dialog.details


def look(app: App):
    return app.bench.settings.is_dark, app.bench.settings.colour_blind, app.bench.settings.scale


def has_jobs(app: App):
    return bool(app.bench.jobs)


def is_quiet(app: App):
    return not (app.bench.jobs or app.messages.shown or app.screen.thumbnails._wanted)


def applying_commands(app: App):
    return sorted(bound.command.id for bound in app.commands if bound.applies)
