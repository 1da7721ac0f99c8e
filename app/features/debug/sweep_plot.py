"""A sweep in the Scores panel. A click on a point lists its runs."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from imgui_bundle import imgui, implot

from ....sim.core.drawing import Color
from ....sim.core.errors import InputError
from ....sim.core.learning import Curve
from ....sim.core.learning.sweeps import point_text, sweep_of, uids_of
from ....sim.core.limits import MAX_RUNS
from ....sim.recordings.editable import EditableRecording
from ...plugin import Context
from ...ui import widgets
from ...ui.theme import px, theme

if TYPE_CHECKING:
    from ....sim.learning.charts.sweep_points import SweepPlots, SweepPoint

_REACH_PX = 14
_APART_PX = 7  # Between the points of different lines at one value, so that each can be clicked.
_SCALES = {"linear": implot.Scale_.linear, "log": implot.Scale_.log10, "symlog": implot.Scale_.sym_log}


class SweepPlot:
    """The sweep in one recording.

    Attributes:
        picked: The point whose runs were last asked for, with its line's colour.
    """

    def __init__(self, ctx: Context, recording: EditableRecording, color_of: Callable[[int], Color]) -> None:
        from ....sim.learning.charts.sweep_points import sweep_plots

        self.recording, self._ctx, self._color_of = recording, ctx, color_of
        self.picked: tuple[SweepPoint, Color] | None = None
        self.pixels: dict[str, tuple[float, float]] = {}  # Where each point was last drawn, by its description.
        self._plots: SweepPlots | None = None
        self._problem = ""
        try:
            self._plots = sweep_plots(recording.curves)
        except InputError as error:
            self._problem = str(error)

    def legend_ui(self) -> None:
        if self._plots is None:
            widgets.paragraph(self._problem, theme.colors.warning)
            return
        names = next(iter(self._plots.points.values()))
        widgets.legend([(self._color_of(index), name) for index, name in enumerate(names)])
        if self.picked is None:
            widgets.faint("Click a point to see its runs.")

    def plots_ui(self) -> None:
        """A plot for the score, and one beside it for any cost."""
        if self._plots is None:
            return
        count, gap = len(self._plots.points), imgui.get_style().item_spacing.x
        width = (imgui.get_content_region_avail().x + gap) / count - gap
        flags = implot.Flags_.canvas_only | implot.Flags_.no_frame
        implot.push_style_var(implot.StyleVar_.fit_padding, imgui.ImVec2(0.2, 0.15))  # Room for the outermost dots.
        try:
            for index, y_label in enumerate(self._plots.points):
                if index:
                    imgui.same_line()
                if implot.begin_plot(f"###sweep {index}", (width, -1), flags):
                    try:
                        self._plot_ui(self._plots, y_label)
                    finally:
                        implot.end_plot()
        finally:
            implot.pop_style_var()

    def _plot_ui(self, plots: "SweepPlots", y_label: str) -> None:
        axis, lines = plots.axis, plots.points[y_label]
        implot.setup_axes(axis.x_label, y_label, implot.AxisFlags_.auto_fit, implot.AxisFlags_.auto_fit)
        implot.setup_axis_scale(implot.ImAxis_.x1, _SCALES[axis.x_scale])
        places = sorted({point.place.x for points in lines.values() for point in points})
        implot.setup_axis_limits(implot.ImAxis_.x1, *_limits(places, is_log=axis.x_scale == "log"), implot.Cond_.always)
        if axis.categories:
            labels = [text.replace("##", "# #") for text in axis.categories]
            implot.setup_axis_ticks(implot.ImAxis_.x1, list(map(float, range(len(labels)))), labels, False)
        elif axis.x_ticks:
            implot.setup_axis_ticks(implot.ImAxis_.x1, list(axis.x_ticks), [f"{x:g}" for x in axis.x_ticks], False)
        near: list[tuple[float, str, SweepPoint, Color]] = []
        mouse = imgui.get_mouse_pos()
        for index, (name, points) in enumerate(lines.items()):
            color = self._color_of(index)
            shift_px = px(_APART_PX) * (index - (len(lines) - 1) / 2) / math.ceil(len(lines) / 5)
            pixels = self._draw_line(points, color, shift_px, is_joined=not axis.categories)
            for point, pixel in zip(points, pixels, strict=True):
                text = f"{name} at {point_text(dict([next(iter(sweep_of(point.curves[0]).items()))]))}\n{y_label}"
                self.pixels[text] = pixel
                near.append((math.dist(pixel, (mouse.x, mouse.y)), text, point, color))
        distance, text, point, color = min(near, key=lambda each: each[0])
        if implot.is_plot_hovered() and distance < px(_REACH_PX):
            interval = " (95%: {:.4g} to {:.4g})".format(*point.place.interval) if point.place.interval else ""
            imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
            imgui.set_tooltip(f"{text} {point.place.y:.4g}{interval}\nClick to see its runs.")
            if imgui.is_mouse_clicked(0):
                self.picked = point, color
                self._ctx.later(self._show_runs, point.curves)

    def _draw_line(
        self, points: Sequence["SweepPoint"], color: Color, shift_px: float, *, is_joined: bool
    ) -> list[tuple[float, float]]:
        """Draws a line's points with their intervals, a little to the side, and returns where they are."""
        spots = [implot.plot_to_pixels(point.place.x, point.place.y) for point in points]
        pixels = [(spot.x + shift_px, spot.y) for spot in spots]
        x = np.array([implot.pixels_to_plot(*pixel).x for pixel in pixels])
        y = np.array([point.place.y for point in points])
        half = np.array([point.place.interval[1] - point.place.y if point.place.interval else 0.0 for point in points])
        implot.plot_error_bars("##intervals", x, y, half, implot.Spec(line_color=color))
        if is_joined:
            implot.plot_line("##line", x, y, implot.Spec(line_color=color, line_weight=px(2)))
        is_picked = np.array([self.picked is not None and point.curves == self.picked[0].curves for point in points])
        for among, radius, edge in ((~is_picked, 3.5, color), (is_picked, 6, theme.colors.text)):
            spec = implot.Spec(
                marker=implot.Marker_.circle, marker_size=px(radius), marker_fill_color=color, marker_line_color=edge
            )
            implot.plot_scatter("##points", x[among], y[among], spec)
        return pixels

    def _show_runs(self, curves: Sequence[Curve]) -> None:
        """Lists a point's runs, and shows the one with the lowest return."""
        numbers = [number for curve in curves for number in runs_of(self.recording, curve)]
        if not numbers:
            raise InputError("This point's runs are no longer in the recording. Run the sweep again.")
        self._ctx.show(self.recording, min(numbers, key=lambda number: self.recording.summary(number).total_reward))
        self._ctx.run("runs.filter", self.recording, {}, numbers)


def runs_of(recording: EditableRecording, curve: Curve) -> list[int]:
    """The numbers of the runs that a sweep's score was made of."""
    numbers = map(recording.index_of, uids_of(curve, most=MAX_RUNS))
    return [number for number in numbers if number is not None]


def _limits(places: Sequence[float], *, is_log: bool) -> tuple[float, float]:
    """The ends of an x axis. They are fixed, as the points' small shifts would otherwise move them for ever."""
    low, high = places[0], places[-1]
    if is_log:
        margin = (high / low) ** 0.08
        return low / margin, high * margin
    margin = (high - low) * (0.08 if len(places) > 3 else 0.25) or 1.0
    return low - margin, high + margin
