"""A training curve under a clip, lit up to the clip's checkpoint."""

import numpy as np

from ..core.drawing import Drawing2D
from ..core.drawing.charts import LineChart
from ..core.drawing.projection import REFERENCE_HEIGHT_PX
from ..core.drawing.shapes import with_alpha
from .page import Box, Page, Text, Theme
from .shot import Plot


def plot_page(plot: Plot, reached_x: float | None, box: Box, theme: Theme) -> Page:
    """Draws a training curve in a box. It is lit up to `reached_x`, or else to its end."""
    width, height = box[2:]
    text_px = min(0.11 * height, 0.035 * width)
    left, right, bottom, top = 4.5 * text_px, width - 1.5 * text_px, 1.9 * text_px, height - 2.0 * text_px
    order = np.argsort(plot.x, kind="stable")
    x, y = np.array(plot.x)[order], np.array(plot.y)[order]
    now_x = x[-1] if reached_x is None else reached_x
    x_range, y_range = (min(x[0], now_x), max(x[-1], now_x)), (y.min(), y.max())
    chart = LineChart(left=left, bottom=bottom, right=right, top=top, x_range=x_range, y_range=y_range)
    now_y, is_past = float(np.interp(now_x, x, y)), x < now_x
    line_px = max(0.016 * height, 1.2) * REFERENCE_HEIGHT_PX / height
    items = (
        chart.axes(with_alpha(theme.faint, 0.35), line_px / 2),
        chart.curve(x, y, with_alpha(theme.faint, 0.55), line_px),
        chart.curve([*x[is_past], now_x], [*y[is_past], now_y], theme.score, 1.3 * line_px),
        chart.dot(now_x, now_y, theme.score, radius=0.045 * height),
    )
    below, beside = height - bottom + 0.3 * text_px, left - 0.5 * text_px
    texts = (
        Text(plot.name, (left, 0.35 * text_px), text_px, theme.ink, room_px=right - left, is_bold=True),
        Text(f"{y_range[1]:.3g}", (beside, height - top), text_px, theme.faint, (1.0, 0.5)),
        Text(f"{y_range[0]:.3g}", (beside, height - bottom), text_px, theme.faint, (1.0, 0.5)),
        Text(f"{x_range[0]:,.0f}", (left, below), text_px, theme.faint),
        Text(f"{x_range[1]:,.0f} steps", (right, below), text_px, theme.faint, (1.0, 0.0)),
    )
    return Page(box, Drawing2D(items, (0, 0, width, height), theme.panel), texts)
