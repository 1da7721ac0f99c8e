"""Plots over a run's frames, which carry the playhead and move it."""

import numpy as np
from imgui_bundle import imgui, implot

from ...sim.core.drawing import Color
from ...sim.core.drawing.shapes import with_alpha
from ..state.playback import Playback
from ..state.series import Series
from ..ui import widgets
from ..ui.theme import px, theme


def frame_plot(
    name: str, series: Series, compared: Series | None, playback: Playback, size: widgets.Point, color: Color
) -> None:
    """Plots a series, over the compared run's. Dragging in it scrubs."""
    if not implot.begin_plot(f"###{name}", size, implot.Flags_.canvas_only | implot.Flags_.no_frame):
        return
    try:
        x_flags = implot.AxisFlags_.no_decorations | implot.AxisFlags_.lock
        y_flags = implot.AxisFlags_.auto_fit | implot.AxisFlags_.no_highlight
        implot.setup_axes("", "", x_flags, y_flags | implot.AxisFlags_.no_tick_labels * (size[1] < px(56)))
        implot.setup_axis_limits(implot.ImAxis_.x1, 0, max(playback.last_frame, 1), implot.Cond_.always)
        for label, each, ink in (("##compared", compared, theme.colors.second), ("##own", series, color)):
            if each is not None and len(each.frames):
                implot.plot_line(label, *each.thinned, implot.Spec(line_color=ink, line_weight=px(1.6)))
        value = series.at(playback.frame)
        _title(name if value is None else f"{name}  {value:.4g}")
        spec = implot.Spec(line_color=theme.colors.text, flags=implot.ItemFlags_.no_fit)
        implot.plot_inf_lines("##playhead", np.array([playback.position]), spec)
        if implot.is_plot_hovered() and imgui.is_mouse_down(0):
            playback.seek(implot.get_plot_mouse_pos().x)
    finally:
        implot.end_plot()


def _title(text: str) -> None:
    """Writes in the top left corner of the present plot."""
    corner = implot.get_plot_pos()
    canvas, x, y = implot.get_plot_draw_list(), corner.x + 1, corner.y + 1
    with widgets.font(13.0):
        text = widgets.shortened(text, implot.get_plot_size().x - px(10))
        size, backdrop = imgui.calc_text_size(text), with_alpha(theme.colors.panel, 0.85)
        canvas.add_rect_filled((x, y), (x + size.x + px(10), y + size.y + px(4)), widgets.packed(backdrop))
        canvas.add_text((x + px(5), y + px(2)), widgets.packed(theme.colors.text), text)
