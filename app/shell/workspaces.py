"""Which panels there are, and how each workspace arranges them until the user does."""

import math
from typing import NamedTuple

from imgui_bundle import imgui

from ..features.debug.branches import BranchesPanel
from ..features.debug.curves import CurvesPanel
from ..features.debug.inspector import InspectorPanel
from ..features.debug.observation import ObservationPanel
from ..features.debug.runs import RunsPanel
from ..features.debug.training import TrainingPanel
from ..features.diagnose.panel import DiagnosePanel
from ..features.film.clip_panel import ClipPanel
from ..features.film.export_panel import ExportPanel
from ..features.film.monitor import MonitorPanel
from ..features.film.tracks import TracksPanel
from ..features.library.course_map import MapPanel
from ..features.library.panel import LibraryPanel
from ..features.play.overlays import OverlaysPanel
from ..features.play.panel import PlayPanel
from ..features.play.stage import StagePanel
from ..features.play.viewport import ViewportPanel
from ..features.timeline.panel import TimelinePanel
from ..features.why.panel import FindingsPanel

_LEFT = (LibraryPanel, RunsPanel, BranchesPanel)
_RIGHT = (PlayPanel, FindingsPanel, DiagnosePanel, InspectorPanel, OverlaysPanel, ObservationPanel)
_BOTTOM = (TimelinePanel, CurvesPanel, TrainingPanel)
_FILM = (MonitorPanel, TracksPanel, ClipPanel, ExportPanel)
PANELS = {panel.id: panel for panel in (MapPanel, StagePanel, *_LEFT, ViewportPanel, *_RIGHT, *_BOTTOM, *_FILM)}


class Dock(NamedTuple):
    """Tabs, the first in front, split off a `side` of the dock that holds the panel `beside`.

    It takes `size_px`, but no more than `most_share` of the window.
    """

    panels: tuple[str, ...]
    side: imgui.Dir = imgui.Dir.none
    most_share: float = 1.0
    size_px: float = math.inf
    beside: str = "scene"


class Workspace(NamedTuple):
    """The first dock is the centre, with one panel and no tabs. The settings keep a layout under `id`."""

    id: str
    title: str
    docks: tuple[Dock, ...]
    home: str = "library"  # The panel that fills the window until a scene is open.

    def has(self, panel_id: str) -> bool:
        """A kit's panels go wherever the Play panel does."""
        return any((panel_id if panel_id in PANELS else "play") in dock.panels for dock in self.docks)


PLAY = Workspace("play", "Play", (Dock(("stage",)),), home="map")
DEBUG = Workspace(
    "debug",
    "Debug",
    (
        Dock(("scene",)),
        Dock(("explain", "play", "diagnose", "inspect"), imgui.Dir.right, 0.27, 320),
        Dock(("observation", "overlays"), imgui.Dir.down, 0.42, beside="explain"),
        Dock(("timeline", "scores", "training"), imgui.Dir.down, 0.38, 264),
        Dock(("runs", "library", "branches"), imgui.Dir.left, 0.27, 300),
    ),
)
FILM = Workspace(
    "film",
    "Film",
    (
        Dock(("monitor",)),
        Dock(("clip", "export"), imgui.Dir.right, 0.27, 310, beside="monitor"),
        Dock(("tracks",), imgui.Dir.down, 0.4, 256, beside="monitor"),
        Dock(("runs", "library"), imgui.Dir.left, 0.22, 250, beside="monitor"),
    ),
)
WORKSPACES = {workspace.id: workspace for workspace in (PLAY, DEBUG, FILM)}
