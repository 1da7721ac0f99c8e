"""The selected object's state, and its plots over time."""

import numpy as np
from imgui_bundle import imgui

from ....renderers.desktop import key_names
from ....sim.core.abilities import Inspectable, ObjectHistory
from ....sim.core.run import Run
from ....sim.core.scene import Scene
from ...plugin import Panel
from ...plugin.plots import frame_plot
from ...state.keyed import kept_while
from ...state.series import Series
from ...ui import widgets
from ...ui.theme import px, theme


class InspectorPanel(Panel):
    id = "inspect"
    title = "Inspect"

    def ui(self) -> None:
        viewer = self.viewer
        if not isinstance(viewer.scene, Inspectable):
            widgets.faint("This scene has no objects to inspect.")
            return
        self.ctx.button("objects.select", "Select objects")
        history, own, compared = self._histories()
        if history is None:
            widgets.faint(key_names("Turn this on, or hold Ctrl, and click any object to see its state and its plots."))
            return
        imgui.same_line()
        if widgets.button("Clear", "Select nothing"):
            viewer.picked_id = None
        widgets.heading(history.name[:1].upper() + history.name[1:])
        widgets.facts("facts", history.facts)
        for name, series in own.items():
            frame_plot(name, series, compared.get(name), viewer.playback, (-1, px(76)), theme.colors.accent)

    @kept_while(lambda self: (self.viewer.settled_revision, self.viewer.picked_id, self.viewer.comparison))
    def _histories(self) -> tuple[ObjectHistory | None, dict[str, Series], dict[str, Series]]:
        viewer, comparison = self.viewer, self.viewer.comparison
        history = _history(viewer.scene, viewer.run, viewer.picked_id)
        is_alike = comparison is not None and comparison.run.spec == viewer.run.spec
        other = _history(comparison.scene, comparison.run, viewer.picked_id) if comparison and is_alike else None
        return history, _series_of(history), _series_of(other)


def _history(scene: Scene, run: Run, pick_id: int | None) -> ObjectHistory | None:
    return scene.history(run, pick_id) if pick_id is not None and isinstance(scene, Inspectable) else None


def _series_of(history: ObjectHistory | None) -> dict[str, Series]:
    series = history.series if history else {}
    return {name: Series(np.arange(len(values)), values) for name, values in series.items()}
