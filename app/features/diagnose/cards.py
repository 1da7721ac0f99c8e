"""One finding about a policy. A click plays its runs, and unfolds its advice and its plot."""

import numpy as np
from imgui_bundle import imgui, implot

from ....sim.core.drawing import Color
from ....sim.core.drawing.shapes import with_alpha
from ....sim.diagnosis.findings import FindingPlot, PolicyFinding
from ...plugin import Context
from ...ui import widgets
from ...ui.theme import px, theme

_HEADING_PX = 17
_PLOT_PX = 190


def finding_ui(ctx: Context, finding: PolicyFinding) -> None:
    """A card that keeps its identity while the finding is reworded or moves in the list."""
    watched, colors = ctx.bench.diagnosis.watched, theme.colors
    is_open = watched is not None and (watched.kind, watched.subject) == (finding.kind, finding.subject)
    corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    height = imgui.calc_text_size(finding.text, False, width).y + px(_HEADING_PX + 1)
    name = f"{finding.kind} {finding.subject.replace('#', '')}"
    if imgui.selectable(f"###{name}", is_open, 0, (0, height))[0]:
        ctx.later(ctx.leave_editor, lambda: _watch(ctx, finding))
    canvas = imgui.get_window_draw_list()
    with widgets.font(12.5, bold=True):
        color = widgets.packed(colors.warning if finding.is_fault else colors.accent)
        heading = f"{finding.kind.replace('_', ' ').upper()}  ·  {finding.subject}"
        canvas.add_text(corner, color, widgets.shortened(heading, width - px(18)))
        if finding.runs:
            canvas.add_text((corner.x + width - px(12), corner.y), color, widgets.icon("play"))
    text_corner = (corner.x, corner.y + px(_HEADING_PX))
    canvas.add_text(
        imgui.get_font(), imgui.get_font_size(), text_corner, widgets.packed(colors.text), finding.text, width
    )
    if watched is not None and is_open:
        imgui.push_id(name)
        with widgets.font(13.0):
            _pair_ui(ctx, watched)
            if finding.advice:
                widgets.paragraph(finding.advice, colors.good)
            if finding.plot is not None:
                _plot_ui(finding.plot)
        imgui.pop_id()
    imgui.spacing()


def _watch(ctx: Context, finding: PolicyFinding) -> None:
    # A ghost may be a puzzle's solution. Its scene's tool exists only from the next frame on.
    ctx.bench.diagnosis.watch(finding, then=lambda: ctx.later(lambda: ctx.tool.note_assistance()))


def _pair_ui(ctx: Context, finding: PolicyFinding) -> None:
    """Says which run is the ghost, while a finding's pair is on show."""
    viewer, comparison = ctx.bench.viewer, ctx.bench.viewer.comparison
    if finding.pair is None or comparison is None:
        return
    if (viewer.run.uid, comparison.run.uid) != tuple(run.uid for run in finding.pair):
        return
    other = comparison.run.name or "the run with nothing changed"
    text = f"{'The ghost' if comparison.is_ghost else 'On the right'}: {other[:1].lower()}{other[1:]}."
    if comparison.is_ghost and np.array_equal(viewer.run.actions, comparison.run.actions):
        text += " Both take the same actions, so it lies on this one."
    widgets.paragraph(text, theme.colors.second)
    if widgets.button("Side by side" if comparison.is_ghost else "As a ghost"):
        ctx.run("compare.ghost")


def _plot_ui(plot: FindingPlot) -> None:
    """The numbers behind a finding. It takes no input, so that the wheel still scrolls the list."""
    flags = implot.Flags_.no_frame | implot.Flags_.no_inputs | implot.Flags_.no_legend | implot.Flags_.no_mouse_text
    palette = (theme.colors.accent, theme.colors.warning, theme.colors.good, theme.colors.second, theme.colors.bad)
    colors = [palette[index % len(palette)] for index in range(len(plot.series))]
    implot.push_style_var(implot.StyleVar_.fit_padding, imgui.ImVec2(0.1, 0.1))  # Room for the outermost dots.
    is_shown = implot.begin_plot("###plot", (-1, px(_PLOT_PX)), flags)
    try:
        if is_shown:
            x_name, y_name = (name.replace("##", "# #") for name in (plot.x_name, plot.y_name))
            implot.setup_axes(x_name, y_name, implot.AxisFlags_.auto_fit, implot.AxisFlags_.auto_fit)
            _series_ui(plot, colors)
    finally:
        if is_shown:
            implot.end_plot()
        implot.pop_style_var()
    named = {series.name: color for series, color in zip(plot.series, colors, strict=True) if series.name}
    widgets.legend([(color, name) for name, color in named.items()])


def _series_ui(plot: FindingPlot, colors: list[Color]) -> None:
    if plot.has_diagonal and (numbers := [number for each in plot.series for number in (*each.x, *each.y)]):
        ends = np.array([np.nanmin(numbers), np.nanmax(numbers)], float)
        implot.plot_line("##diagonal", ends, ends, implot.Spec(line_color=with_alpha(theme.colors.faint, 0.6)))
    for index, (series, color) in enumerate(zip(plot.series, colors, strict=True)):
        label, x, y = f"##{index}", np.array(series.x, float), np.array(series.y, float)
        if series.style == "marks":
            implot.plot_inf_lines(label, x, implot.Spec(line_color=with_alpha(color, 0.6)))
        elif series.style == "line":
            implot.plot_line(label, x, y, implot.Spec(line_color=color, line_weight=px(2)))
        else:
            spec = implot.Spec(
                marker=implot.Marker_.circle, marker_size=px(2.5), marker_fill_color=color, marker_line_color=color
            )
            implot.plot_scatter(label, x, y, spec)
