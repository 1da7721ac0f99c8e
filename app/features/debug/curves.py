"""Success curves and training curves from every open file, and the way from a bad score to its runs."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from imgui_bundle import imgui, implot

from ....sim.core.address import distinct_agent_name, short_agent_name, short_scene_name
from ....sim.core.drawing import Color
from ....sim.core.errors import InputError
from ....sim.core.learning import Curve, Score, ScoreGroup
from ....sim.core.learning.sweeps import sweep_of
from ....sim.learning.scores import comparison_note, losses_in, noise_note_on_losses, remarks_on, score_of
from ....sim.recordings.editable import EditableRecording
from ...operations.charts.request import Results
from ...plugin import Context, Panel
from ...state.trainings import has_training_curves
from ...ui import widgets
from ...ui.theme import px, theme
from .chart_export import export_buttons_ui
from .sweep_plot import SweepPlot, runs_of

_WORST_SHOWN = 25


class CurvesPanel(Panel):
    id = "scores"
    title = "Scores"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.sweeps: dict[EditableRecording, SweepPlot] = {}
        self._chosen = 0

    def ui(self) -> None:
        recordings = [each for each in self.bench.documents.recordings if not has_training_curves(each)]
        self._follow_sweeps(recordings)
        by_axes: dict[tuple[str, str], list[Curve]] = {}
        for curve in (curve for each in recordings for curve in each.curves if not sweep_of(curve)):
            by_axes.setdefault((curve.x_name, curve.y_name), []).append(curve)
        views: list[SweepPlot | list[Curve]] = [*self.sweeps.values(), *by_axes.values()]
        if not views:
            widgets.faint(
                "Open what `playhead eval` or `playhead train` saved, or PHYRE's results.json, to plot it here."
            )
            self.ctx.button("agent.sweep", "Sweep…")
            return
        self._chosen = min(self._chosen, len(views) - 1)
        imgui.begin_child("about", (imgui.get_content_region_avail().x * 0.5, 0))
        if len(views) > 1:
            titles = [*(f"The sweep in {each.title}" for each in self.sweeps), *(f"{y} by {x}" for x, y in by_axes)]
            self._chosen = widgets.combo("Curves", titles, self._chosen)
        view = views[self._chosen]
        if isinstance(view, SweepPlot):
            self._buttons_ui(lambda: [_results_in(view.recording, view.recording.curves)])
            view.legend_ui()
            if view.picked is not None:
                point, color = view.picked
                self._about_ui(point.curves, lambda index: color)
        else:
            self._about_ui(view, color_of)
            self._buttons_ui(lambda: [own for each in recordings if (own := _results_in(each, view)).curves])
        imgui.end_child()
        imgui.same_line()
        if isinstance(view, SweepPlot):
            view.plots_ui()
        else:
            _plot_ui(view)

    def _follow_sweeps(self, recordings: Sequence[EditableRecording]) -> None:
        """Keeps a plot for each open sweep, and turns to one that has just been opened."""
        swept = [each for each in recordings if any(map(sweep_of, each.curves[:1]))]
        for index, recording in enumerate(swept):
            if recording not in self.sweeps:
                self._chosen = index
        self.sweeps = {each: self.sweeps.get(each) or SweepPlot(self.ctx, each, color_of) for each in swept}

    def _buttons_ui(self, find_results: Callable[[], Sequence[Results]]) -> None:
        with widgets.font(13.0):
            self.ctx.button("agent.sweep", "Sweep…")
            widgets.flow("Figure…")
            export_buttons_ui(self.ctx, find_results)

    def _about_ui(self, curves: Sequence[Curve], color_at: Callable[[int], Color]) -> None:
        if note := comparison_note(curves):
            widgets.paragraph(note, theme.colors.warning)
        # The panel is low, so the agents that have something to look into come first.
        for index, curve in sorted(enumerate(curves), key=lambda each: not each[1].facts.get("worse")):
            imgui.push_id(index)
            widgets.paragraph(_title_of(curve, curves), color_at(index))
            if score := score_of(curve):
                for remark in remarks_on(curve, score):
                    widgets.paragraph(remark)
            recording = next(each for each in self.bench.documents.recordings if curve in each.curves)
            if score:
                self._losses_ui(recording, curve)
                widgets.faint(score.text)
            if score and len(recording):
                self._worst_ui(recording, curve, score)
            imgui.pop_id()

    def _losses_ui(self, recording: EditableRecording, curve: Curve) -> None:
        """Where the agent did worse than the baseline. A click shows both runs."""
        with widgets.font(13.0):
            for index, (label, uids) in enumerate(losses_in(curve)[:_WORST_SHOWN]):
                if index:
                    widgets.flow(label)
                else:
                    widgets.faint("Worse on")
                if widgets.button(f"{label}###worse {index}", "Show both runs side by side", is_enabled=len(uids) == 2):
                    self.ctx.later(show_pair, self.ctx, recording, uids, "timeline")
            if losses_in(curve) and (note := noise_note_on_losses(curve)):
                widgets.faint(note)

    def _worst_ui(self, recording: EditableRecording, curve: Curve, score: Score) -> None:
        """The templates or seeds that scored worst. A click shows their runs."""
        with widgets.font(13.0):
            for index, group in enumerate(score.groups[:_WORST_SHOWN]):
                if index:
                    widgets.flow(group.label)
                elif "worse" in curve.facts:
                    widgets.faint("Lowest on")
                if widgets.button(f"{group.label}###group {index}", "Show these runs"):
                    self.ctx.later(self._show, recording, curve, group)

    def _show(self, recording: EditableRecording, curve: Curve, group: ScoreGroup) -> None:
        agent = str(curve.facts.get("agent", ""))
        among = runs_of(recording, curve) if sweep_of(curve) else None
        filters: dict[str, Any] = {"agent": agent} if agent else {}
        if group.family:
            filters["family"] = group.family
            failed = recording.query(outcome="unsolved", **filters)
            filters |= {"outcome": "unsolved"} if failed else {}
            numbers = failed or recording.query(**filters)
        else:
            numbers = [each for each in recording.query(**filters) if recording.summary(each).seed == group.seed]
        if among is not None:
            numbers = sorted({*numbers} & {*among})
        if numbers:
            self.ctx.show(recording, numbers[0])
            self.ctx.run("runs.filter", recording, filters, among)
            self.ctx.reveal("timeline")


def show_pair(ctx: Context, recording: EditableRecording, uids: Sequence[str], panel_id: str) -> None:
    """Shows two runs side by side, at their first difference, and brings a panel to the front."""
    numbers = [number for uid in uids if (number := recording.index_of(uid)) is not None]
    if len(numbers) < 2:
        raise InputError("One of the two runs is no longer in the recording. Score the agents again.")
    viewer, (first, second) = ctx.bench.viewer, map(recording.load, numbers)

    def compare() -> None:
        viewer.compare(second)
        ctx.run("compare.difference")
        ctx.reveal(panel_id)

    ctx.leave_editor(lambda: viewer.show(first, recording, then=compare))


def _results_in(recording: EditableRecording, shown: Sequence[Curve]) -> Results:
    """What a recording adds to a figure of the curves on show. A folder's by training step need all its scores."""
    own = [curve for curve in recording.curves if curve in shown]
    is_by_step = any("folder" in curve.facts for curve in own)
    return Results(recording.path or recording.source or Path(recording.title), recording.curves if is_by_step else own)


def _title_of(curve: Curve, curves: Sequence[Curve]) -> str:
    """A curve's title, with the short name of its scene, and the folders that tell its agent from the others'."""
    title, agent = curve.title, str(curve.facts.get("agent", ""))
    if agent and title.startswith(f"{short_agent_name(agent)} on "):
        name = distinct_agent_name(agent, (str(each.facts.get("agent", "")) for each in curves))
        title = title.replace(short_agent_name(agent), name, 1)
    address = str(curve.facts.get("setup", ""))
    others = [str(each.facts.get("setup", "")) for each in curves]
    return title.replace(address, short_scene_name(address, others))


def color_of(index: int) -> Color:
    colors = theme.colors
    return (colors.accent, colors.warning, colors.good, colors.second, colors.bad, colors.text, colors.faint)[index % 7]


def _plot_ui(curves: Sequence[Curve]) -> None:
    if not implot.begin_plot(
        "###curves", (-1, -1), implot.Flags_.no_frame | implot.Flags_.no_menus | implot.Flags_.no_legend
    ):
        return
    implot.setup_axes(curves[0].x_name, curves[0].y_name, implot.AxisFlags_.auto_fit, implot.AxisFlags_.auto_fit)
    if all((score := score_of(curve)) and score.milestones for curve in curves):
        implot.setup_axis_scale(implot.ImAxis_.x1, implot.Scale_.log10)
        implot.setup_axis_limits_constraints(implot.ImAxis_.y1, 0, math.inf)  # Shares solved, which may all be 0.
    for index, curve in enumerate(curves):
        spec = implot.Spec(line_color=color_of(index), line_weight=px(2))
        implot.plot_line(f"##{index}", np.array(curve.x, float), np.array(curve.y, float), spec)
    implot.end_plot()
