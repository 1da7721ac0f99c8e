"""A run's title in a narrow place."""

from imgui_bundle import imgui

from ...sim.recordings.file.summary import RunSummary
from ..state.viewer import Viewer
from ..ui import widgets
from ..ui.abbreviating import abbreviated


def run_title(viewer: Viewer, summary: RunSummary, width: float) -> str:
    """A run's name cut to fit, or else its number and as much of its agent as tells that from the others."""
    if summary.name:
        return widgets.shortened(summary.name, width)
    lead, agent = f"Run {summary.number}, ", viewer.names.agent(summary.agent)
    return lead + abbreviated(agent, width - imgui.calc_text_size(lead).x, among=viewer.names.agents)
