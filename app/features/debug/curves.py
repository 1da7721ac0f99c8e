"""Success curves and training curves from every open file, and the way from a bad score to its runs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from imgui_bundle import imgui, implot

from ....sim.core.address import short_scene_name
from ....sim.core.drawing import Color
from ....sim.core.errors import InputError
from ....sim.core.learning import Curve, Score, ScoreGroup
from ....sim.learning.scores import comparison_note, losses_in, remarks_on, score_of
from ....sim.recordings.editable import EditableRecording
from ...plugin import Context, Panel
from ...state.trainings import has_training_curves
from ...ui import widgets
from ...ui.theme import px, theme

_WORST_SHOWN = 25


class CurvesPanel(Panel):
    id = "scores"
    title = "Scores"
    needs_scene = False
    _axes = 0

    def ui(self) -> None:
        by_axes: dict[tuple[str, str], list[Curve]] = {}
        for recording in self.bench.documents.recordings:
            for curve in () if has_training_curves(recording) else recording.curves:
                by_axes.setdefault((curve.x_name, curve.y_name), []).append(curve)
        if not by_axes:
            widgets.faint(
                "Open what `playhead eval` or `playhead train` saved, or PHYRE's results.json, to plot it here."
            )
            return
        self._axes = min(self._axes, len(by_axes) - 1)
        imgui.begin_child("about", (imgui.get_content_region_avail().x * 0.5, 0))
        if len(by_axes) > 1:
            self._axes = widgets.combo("Curves", [f"{y} by {x}" for x, y in by_axes], self._axes)
        curves = list(by_axes.values())[self._axes]
        self._about_ui(curves)
        imgui.end_child()
        imgui.same_line()
        _plot_ui(curves)

    def _about_ui(self, curves: Sequence[Curve]) -> None:
        if note := comparison_note(curves):
            widgets.paragraph(note, theme.colors.warning)
        # The panel is low, so the agents that have something to look into come first.
        for index, curve in sorted(enumerate(curves), key=lambda each: not each[1].facts.get("worse")):
            imgui.push_id(index)
            widgets.paragraph(_title_of(curve, curves), color_of(index))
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

    def _worst_ui(self, recording: EditableRecording, curve: Curve, score: Score) -> None:
        """The templates or seeds that scored worst. A click shows their runs."""
        with widgets.font(13.0):
            for index, group in enumerate(score.groups[:_WORST_SHOWN]):
                if index:
                    widgets.flow(group.label)
                elif "worse" in curve.facts:
                    widgets.faint("Lowest on")
                if widgets.button(f"{group.label}###group {index}", "Show these runs"):
                    self.ctx.later(self._show, recording, str(curve.facts.get("agent", "")), group)

    def _show(self, recording: EditableRecording, agent: str, group: ScoreGroup) -> None:
        filters: dict[str, Any] = {"agent": agent} if agent else {}
        if group.family:
            filters["family"] = group.family
            failed = recording.query(outcome="unsolved", **filters)
            filters |= {"outcome": "unsolved"} if failed else {}
            numbers = failed or recording.query(**filters)
        else:
            numbers = [each for each in recording.query(**filters) if recording.summary(each).seed == group.seed]
        if numbers:
            self.ctx.show(recording, numbers[0])
            self.ctx.run("runs.filter", recording, filters)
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


def _title_of(curve: Curve, curves: Sequence[Curve]) -> str:
    """A curve's title, with the short name of its scene."""
    address = str(curve.facts.get("setup", ""))
    others = [str(each.facts.get("setup", "")) for each in curves]
    return curve.title.replace(address, short_scene_name(address, others))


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
