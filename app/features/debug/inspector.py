"""The selected object's state, and its plots over time."""

from collections.abc import Hashable

import numpy as np
from imgui_bundle import imgui

from ....renderers.desktop import key_names
from ....sim.core.abilities import Inspectable, ObjectHistory
from ....sim.core.run import Run
from ....sim.core.scene import Scene
from ...state.series import Series
from ...ui import plots, widgets
from ...ui.theme import px, theme
from ..panel import Panel


class InspectorPanel(Panel):
    title = "Inspect"
    place = "right"
    _key: Hashable = None
    _history: ObjectHistory | None = None
    _series: tuple[dict[str, Series], dict[str, Series]] = ({}, {})

    def ui(self) -> None:
        workspace = self.workspace
        if not isinstance(workspace.scene, Inspectable):
            widgets.faint("This scene has no objects to inspect.")
            return
        self.app.command("Select objects").button_ui(self.app, "Select objects")
        self._refresh()
        if self._history is None:
            widgets.faint(key_names("Turn this on, or hold Ctrl, and click any object to see its state and its plots."))
            return
        imgui.same_line()
        if widgets.button("Clear", "Select nothing"):
            self.app.later(self.app.select, None)
        widgets.heading(self._history.name[:1].upper() + self._history.name[1:])
        widgets.facts("facts", self._history.facts)
        own, compared = self._series
        for name, series in own.items():
            with plots.frame_plot(name, workspace.playback, (-1, px(76))) as is_visible:
                if is_visible:
                    if name in compared:
                        plots.line("compared", compared[name], theme.colors.second)
                    plots.line(name, series, theme.colors.accent)
                    plots.plot_title(f"{name}  {series.at(workspace.frame) or 0.0:.4g}")

    def _refresh(self) -> None:
        workspace, comparison = self.workspace, self.workspace.comparison
        key = (workspace.settled_revision, workspace.picked_id, comparison)
        if key == self._key:
            return
        self._key, self._history = key, _history(workspace.scene, workspace.run, workspace.picked_id)
        is_alike = comparison is not None and comparison.run.spec == workspace.run.spec
        other = _history(comparison.scene, comparison.run, workspace.picked_id) if comparison and is_alike else None
        self._series = (_series_of(self._history), _series_of(other))


def _history(scene: Scene, run: Run, pick_id: int | None) -> ObjectHistory | None:
    return scene.history(run, pick_id) if pick_id is not None and isinstance(scene, Inspectable) else None


def _series_of(history: ObjectHistory | None) -> dict[str, Series]:
    series = history.series if history else {}
    return {name: Series(np.arange(len(values)), values) for name, values in series.items()}
