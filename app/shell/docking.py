"""Showing a workspace's panels."""

import functools
from collections.abc import Sequence

from imgui_bundle import imgui

from ..plugin import Command, Context, Panel
from ..plugin.parts import Part
from ..state.settings import WorkspaceLayout
from ..ui import widgets
from ..ui.dialogs import guard_ui
from ..ui.theme import CLEAR, px
from .workspaces import FILM, PANELS, PLAY, WORKSPACES, Workspace

_DOCKSPACE_ID = 0x504C4159
_HOST_NAME = "WindowOverViewport"  # Dear ImGui's name for the window behind the docked panels.
_HOME_PANELS = ("library", "runs", "scores", "training")


class Docking(Part):
    """Until a scene is open, one panel fills the window. After that they dock, and the layout is remembered."""

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.panels: dict[str, Panel] = {panel_id: kind(ctx) for panel_id, kind in PANELS.items()}
        self._enter(PLAY)
        self._to_reveal: list[str] = []
        self._home = "library"

    @classmethod
    def commands(cls) -> list[Command]:
        def toggle(panel: type[Panel]) -> Command:
            run, is_on = (functools.partial(method, panel_id=panel.id) for method in (cls.toggle, cls.is_open))
            return Command(f"panel.{panel.id}", f"{panel.title} panel", run, is_on=is_on, menu="View", group="panels")

        def switch(number: int, workspace: Workspace) -> Command:
            return Command(
                f"workspace.{workspace.id}",
                f"{workspace.title} workspace",
                lambda docking: docking.switch(workspace.id),
                f"Ctrl+{number}",
                is_on=lambda docking: docking.workspace is workspace,
                menu="View",
                group="workspaces",
            )

        switches = [switch(number, workspace) for number, workspace in enumerate(WORKSPACES.values(), 1)]
        reset = Command("layout.reset", "Reset the layout", cls.reset, menu="View", group="layout")
        tabs = {name for each in WORKSPACES.values() for dock in each.docks[1:] for name in dock.panels}
        return [*switches, *(toggle(panel) for panel in PANELS.values() if panel.id in tabs), reset]

    def switch(self, workspace_id: str) -> None:
        """Call between frames. The run and the playhead are the viewer's, so they stay."""
        if workspace_id != self.workspace.id:
            self.remember()
            self._enter(WORKSPACES[workspace_id])
            self.ctx.wake()

    def is_open(self, panel_id: str) -> bool:
        return self.workspace.has(panel_id) and panel_id not in self.layout.closed_panels

    def toggle(self, panel_id: str) -> None:
        if self.is_open(panel_id):
            self.layout.closed_panels.append(panel_id)
        else:
            self.reveal(panel_id)

    def reveal(self, panel_id: str) -> None:
        """Moves to the first workspace that has the panel, if this one lacks it."""
        self._home = panel_id if panel_id in _HOME_PANELS else self._home
        if panel_id != "library" or self._is_docked:  # With no scene, every workspace shows the library.
            self.ctx.later(self._bring_to_front, panel_id)

    def reset(self) -> None:
        self.layout.closed_panels = []
        self._is_default_due = True

    def remember(self) -> None:
        if not self._is_default_due:
            self.layout.docks = imgui.save_ini_settings_to_memory()

    def set_kit_panels(self, kinds: Sequence[type[Panel]]) -> None:
        for panel_id in self.panels.keys() - PANELS.keys():
            self.panels.pop(panel_id).close()
        self.panels |= {kind.id: kind(self.ctx) for kind in kinds if kind.id not in PANELS}

    def close(self) -> None:
        for panel in self.panels.values():
            panel.close()

    def ui(self) -> None:
        if not self._is_docked:
            imgui.dock_space(_DOCKSPACE_ID, (0, 0), imgui.DockNodeFlags_.keep_alive_only)
            self._home_ui()
            return
        if self._is_default_due:
            self._dock_by_default()
        # The window is cleared to the panels' colour, which spares software GL from painting every pixel twice.
        imgui.push_style_color(imgui.Col_.window_bg, CLEAR)
        imgui.dock_space_over_viewport(_DOCKSPACE_ID, None, imgui.DockNodeFlags_.passthru_central_node)
        imgui.pop_style_color()
        for panel in list(self.panels.values()):
            if self.is_open(panel.id) or panel.id == self._center:
                self._panel_ui(panel)
        # Taking the focus would end a drag, or close a menu or a dialog under the user's hand.
        is_in_use = imgui.is_any_item_active() or imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        if self._to_reveal and not is_in_use:
            imgui.set_window_focus(f"###{self._to_reveal.pop(0)}")
            self.ctx.wake()

    @property
    def _is_docked(self) -> bool:
        return self.viewer.has_scene or (self.bench.is_filming and self.bench.shot.is_own)

    def _enter(self, workspace: Workspace) -> None:
        self.bench.is_filming = workspace is FILM
        self.viewer.is_on_stage = workspace is PLAY
        self.bench.shot.playback.pause()
        self.workspace, self._center = workspace, workspace.docks[0].panels[0]
        self.layout = self.bench.settings.layouts.setdefault(workspace.id, WorkspaceLayout())
        self._is_default_due = f"[Window][{self._center}]" not in self.layout.docks
        imgui.internal.clear_ini_settings()
        imgui.load_ini_settings_from_memory(self.layout.docks)

    def _bring_to_front(self, panel_id: str) -> None:
        self.switch(next(each for each in (self.workspace, *WORKSPACES.values()) if each.has(panel_id)).id)
        self.layout.closed_panels = [other for other in self.layout.closed_panels if other != panel_id]
        self._to_reveal = [*(other for other in self._to_reveal if other != panel_id), panel_id]

    def _panel_ui(self, panel: Panel) -> None:
        name, is_center = f"{panel.title}###{panel.id}", panel.id == self._center
        window = imgui.internal.find_window_by_name(name)
        # A kit's panel, or one that is newer than the stored layout, joins the tabs where it would be by default.
        neighbour_id = next((dock.panels[0] for dock in self.workspace.docks if panel.id in dock.panels), "play")
        if window is None and (neighbour := imgui.internal.find_window_by_name(f"###{neighbour_id}")):
            imgui.set_next_window_dock_id(neighbour.dock_id, imgui.Cond_.first_use_ever)
        flags = imgui.WindowFlags_.no_collapse | imgui.WindowFlags_.no_focus_on_appearing
        is_docked = window is None or window.dock_node is not None
        if is_center or (window is not None and is_docked and window.root_window_dock_tree.name.startswith(_HOST_NAME)):
            flags |= imgui.WindowFlags_.no_background
        if is_center:
            flags |= imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
            imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        imgui.set_next_window_size((px(340), px(420)), imgui.Cond_.first_use_ever)
        is_visible, stays_open = imgui.begin(name, None if is_center or is_docked else True, flags)
        if is_center:
            imgui.pop_style_var()
        if is_visible and panel.needs_scene and self.ctx.editor is not None:
            widgets.faint("Not in use while you edit.")
        elif is_visible:
            guard_ui(self.ctx, panel.ui)
        imgui.end()
        if stays_open is False and not is_docked:
            self.toggle(panel.id)

    def _home_ui(self) -> None:
        screen = imgui.get_main_viewport()
        imgui.set_next_window_pos(screen.work_pos)
        imgui.set_next_window_size(screen.work_size)
        flags = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_move | imgui.WindowFlags_.no_saved_settings
        flags |= imgui.WindowFlags_.no_bring_to_front_on_focus | imgui.WindowFlags_.no_docking
        imgui.push_style_var(imgui.StyleVar_.window_padding, (px(28), px(16)))
        imgui.begin("Home", None, flags | imgui.WindowFlags_.no_background)
        imgui.pop_style_var()
        with widgets.font(26.0, bold=True):
            imgui.text_unformatted("Playhead")
        imgui.same_line(0, px(14))
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + px(9))
        if self.workspace.has("stage") and self.bench.scores.has_saved_progress:
            imgui.text_disabled("Your progress is safe: it is saved as you play.")
        else:
            imgui.text_disabled("Choose a scene to play, or drop a recording on this window.")
        recordings = self.bench.documents.recordings
        if self.workspace.home == "library" and (len(recordings) > 1 or len(recordings[0])):
            ids = {PANELS[panel_id].title: panel_id for panel_id in _HOME_PANELS}
            self._home = ids[widgets.choices("home", list(ids), PANELS[self._home].title)]
        else:
            self._home = "library"
        guard_ui(self.ctx, self.panels[self.workspace.home if self._home == "library" else self._home].ui)
        imgui.end()

    def _dock_by_default(self) -> None:
        builder, size = imgui.internal, imgui.get_main_viewport().work_size
        builder.dock_builder_remove_node(_DOCKSPACE_ID)
        nodes = {
            self._center: builder.dock_builder_add_node(_DOCKSPACE_ID, builder.DockNodeFlagsPrivate_.dock_space.value)
        }
        builder.dock_builder_set_node_size(nodes[self._center], size)
        for dock in self.workspace.docks[1:]:
            parent, axis = nodes[dock.beside], int(dock.side in (imgui.Dir.up, imgui.Dir.down))
            share = (
                min(px(dock.size_px), dock.most_share * size[axis]) / builder.dock_builder_get_node(parent).size[axis]
            )
            _, split, rest = builder.dock_builder_split_node_py(parent, dock.side, share)
            nodes = {key: rest if node == parent else node for key, node in nodes.items()} | dict.fromkeys(
                dock.panels, split
            )
        center, private = builder.dock_builder_get_node(nodes[self._center]), builder.DockNodeFlagsPrivate_
        center.set_local_flags(center.local_flags | private.no_tab_bar.value | private.no_docking_over_me.value)
        for panel_id in filter(self.workspace.has, self.panels):
            builder.dock_builder_dock_window(f"###{panel_id}", nodes.get(panel_id) or nodes["play"])
        builder.dock_builder_finish(_DOCKSPACE_ID)
        self._is_default_due = False
        self._to_reveal = [*(dock.panels[0] for dock in self.workspace.docks), *self._to_reveal]
