"""Which panels there are, and where they dock."""

from typing import TYPE_CHECKING, TypeVar

from imgui_bundle import imgui

from ..features.debug.branches import BranchesPanel
from ..features.debug.curves import CurvesPanel
from ..features.debug.findings import FindingsPanel
from ..features.debug.inspector import InspectorPanel
from ..features.debug.observation import ObservationPanel
from ..features.debug.runs import RunsPanel
from ..features.film.panel import ExportPanel
from ..features.library.panel import LibraryPanel
from ..features.panel import Panel, Place
from ..features.play.overlays import OverlaysPanel
from ..features.play.panel import PlayPanel
from ..features.play.timeline import TimelinePanel
from ..features.play.viewport import ViewportPanel
from ..ui import widgets
from ..ui.theme import CLEAR, px

if TYPE_CHECKING:
    from .application import App

P = TypeVar("P", bound=Panel)

# The first of each place is in front at the first start.
PANELS: tuple[type[Panel], ...] = (
    LibraryPanel,
    RunsPanel,
    BranchesPanel,
    ExportPanel,
    ViewportPanel,
    PlayPanel,
    FindingsPanel,
    InspectorPanel,
    OverlaysPanel,
    ObservationPanel,
    TimelinePanel,
    CurvesPanel,
)
_DOCKSPACE_ID = 0x504C4159
_HOST_NAME = "WindowOverViewport"  # Dear ImGui's name for the window behind the docked panels.
_HOME_PANELS = (LibraryPanel, RunsPanel, CurvesPanel)


class Layout:
    """Until a scene is open, one panel fills the window. After that they dock, and the layout is remembered."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self.panels = [kind(app) for kind in PANELS]
        self._is_default_due = f"[Window][{ViewportPanel.title}]" not in app.settings.layout
        self._to_reveal: list[str] = []
        self._home: Panel = self.panel(LibraryPanel)

    def panel(self, kind: type[P]) -> P:
        return next(panel for panel in self.panels if isinstance(panel, kind))

    def is_open(self, title: str) -> bool:
        return title not in self._app.settings.closed_panels

    def toggle(self, title: str) -> None:
        if self.is_open(title):
            self._app.settings.closed_panels.append(title)
        else:
            self.reveal(title)

    def reveal(self, title: str) -> None:
        """Opens a panel and brings it to the front of its tabs."""
        settings = self._app.settings
        settings.closed_panels = [other for other in settings.closed_panels if other != title]
        self._to_reveal = [*(other for other in self._to_reveal if other != title), title]
        self._home = next((each for each in map(self.panel, _HOME_PANELS) if each.title == title), self._home)
        self._app.wake()

    def reset(self) -> None:
        self._app.settings.closed_panels = []
        self._is_default_due = True

    def ui(self) -> None:
        if not self._app.workspace.has_scene:
            imgui.dock_space(_DOCKSPACE_ID, (0, 0), imgui.DockNodeFlags_.keep_alive_only)
            self._home_ui()
            return
        if self._is_default_due:
            self._dock_by_default()
        # The window is cleared to the panels' colour, which spares software GL from painting every pixel twice.
        imgui.push_style_color(imgui.Col_.window_bg, CLEAR)
        imgui.dock_space_over_viewport(_DOCKSPACE_ID, None, imgui.DockNodeFlags_.passthru_central_node)
        imgui.pop_style_color()
        for panel in self.panels:
            if self.is_open(panel.title) or panel.place == "center":
                self._panel_ui(panel)
        if self._to_reveal and not imgui.is_any_item_active():
            imgui.set_window_focus(self._to_reveal.pop(0))
            self._app.wake()

    def _panel_ui(self, panel: Panel) -> None:
        is_center, window = panel.place == "center", imgui.internal.find_window_by_name(panel.title)
        flags = imgui.WindowFlags_.no_collapse | imgui.WindowFlags_.no_focus_on_appearing
        is_docked = window is None or window.dock_node is not None
        if is_center or (window is not None and is_docked and window.root_window_dock_tree.name.startswith(_HOST_NAME)):
            flags |= imgui.WindowFlags_.no_background
        if is_center:
            flags |= imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
            imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        imgui.set_next_window_size((px(340), px(420)), imgui.Cond_.first_use_ever)
        is_visible, stays_open = imgui.begin(panel.title, None if is_center or is_docked else True, flags)
        if is_center:
            imgui.pop_style_var()
        if is_visible and panel.needs_scene and self._app.editor is not None:
            widgets.faint("Not in use while you edit.")
        elif is_visible:
            self._app.guard_ui(panel.ui)
        imgui.end()
        if stays_open is False and not is_docked:
            self.toggle(panel.title)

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
        imgui.text_disabled("Choose a scene to play, or drop a recording on this window.")
        recordings = self._app.documents.recordings
        if len(recordings) > 1 or len(recordings[0]):
            titles = {each.title: each for each in map(self.panel, _HOME_PANELS)}
            self._home = titles[widgets.choices("home", list(titles), self._home.title)]
        else:
            self._home = self.panel(LibraryPanel)
        self._app.guard_ui(self._home.ui)
        imgui.end()

    def _dock_by_default(self) -> None:
        builder, size = imgui.internal, imgui.get_main_viewport().work_size
        builder.dock_builder_remove_node(_DOCKSPACE_ID)
        center = builder.dock_builder_add_node(_DOCKSPACE_ID, builder.DockNodeFlagsPrivate_.dock_space.value)
        builder.dock_builder_set_node_size(center, size)
        nodes: dict[Place, int] = {}
        right_px, left_px = min(px(320), size.x * 0.3), min(px(272), size.x * 0.24)
        _, right, center = builder.dock_builder_split_node_py(center, imgui.Dir.right, right_px / size.x)
        _, nodes["lower right"], nodes["right"] = builder.dock_builder_split_node_py(right, imgui.Dir.down, 0.4)
        _, nodes["bottom"], center = builder.dock_builder_split_node_py(
            center, imgui.Dir.down, min(0.26, px(205) / size.y)
        )
        _, nodes["left"], center = builder.dock_builder_split_node_py(
            center, imgui.Dir.left, left_px / (size.x - right_px)
        )
        nodes["center"] = center
        private = builder.DockNodeFlagsPrivate_
        node = builder.dock_builder_get_node(center)
        node.set_local_flags(node.local_flags | private.no_tab_bar.value | private.no_docking_over_me.value)
        for panel in self.panels:
            builder.dock_builder_dock_window(panel.title, nodes[panel.place])
        builder.dock_builder_finish(_DOCKSPACE_ID)
        self._is_default_due = False
        fronts = {panel.place: panel.title for panel in reversed(self.panels)}
        self._to_reveal = [*fronts.values(), *self._to_reveal]
