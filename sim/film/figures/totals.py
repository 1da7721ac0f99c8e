"""A run's return and cost so far, as a plot with axes under its panels."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.drawing import Drawing2D, Item2D, Lines
from ...core.drawing.charts import LineChart
from ...core.drawing.projection import REFERENCE_HEIGHT_PX
from ...core.drawing.shapes import with_alpha
from ..page import Box, Page, Text
from ..strip import Strip
from .lettering import SMALL_PT, Type

HEIGHT_PT = 58
_CURVE_PT, _AXIS_PT, _TICK_PT, _DOT_PT = 1.0, 0.5, 2.0, 1.6
_TICKS_APART_PT = 26


def totals_page(strip: Strip, frames: Sequence[float], box: Box, type_: Type) -> Page:
    """Plots the totals up to the last of some frames, with a dot at each. The curves share one scale."""
    theme, (width, height), info = type_.theme, box[2:], strip.info
    lows, highs = zip(*strip.ranges.values(), strict=True)
    low, high = min(lows), max(highs)
    high = high if high > low else low + 1
    y_ticks = round_values(low, high, 3)
    unit = 1.0 if info.frame_noun else info.frame_s
    start, end = strip.span[0] * unit, (strip.span[0] + strip.duration_s / info.frame_s) * unit

    def small(text: str, x: float, y: float, pivot: tuple[float, float]) -> Text:
        return Text(text, (x, y), type_.px(SMALL_PT), theme.ink, pivot)

    def label_px(value: float) -> int:
        return type_.width_px(small(_spelled(value), 0, 0, (0, 0)))

    tick_px, line_px = type_.px(_TICK_PT), small("", 0, 0, (0, 0)).height_px
    left, right = max(map(label_px, y_ticks)) + 1.5 * tick_px, width - label_px(round(end, 2)) / 2
    chart = LineChart(
        left=left,
        bottom=2 * line_px + tick_px,
        right=max(right, left + 1),
        top=height - line_px / 2,
        x_range=(start, end),
        y_range=(low, high),
    )
    apart_px = max(type_.px(_TICKS_APART_PT), 1.5 * label_px(round(end, 2)))
    x_ticks = round_values(start, end, min(max(int((right - left) / apart_px), 1), 8), is_whole=bool(info.frame_noun))
    per_pt = type_.px_per_pt * REFERENCE_HEIGHT_PX / height
    xs, ys = chart.place_x(x_ticks).tolist(), chart.place_y(y_ticks).tolist()
    ticks = [[(x, chart.bottom), (x, chart.bottom - tick_px)] for x in xs]
    ticks += [[(left, y), (left - tick_px, y)] for y in ys]
    items: list[Item2D] = [chart.level(y, with_alpha(theme.faint, 0.18), _AXIS_PT * per_pt) for y in y_ticks]
    items += [chart.axes(theme.ink, _AXIS_PT * per_pt), Lines(np.array(ticks), np.array(theme.ink), _AXIS_PT * per_pt)]
    shown = strip.frames_until(max(frames))
    for name, color in reversed(strip.colors.items()):
        if np.isnan(values := strip.total_at(name, shown)).all():  # A file may have no rewards.
            continue
        is_known = np.isfinite(values)
        items.append(chart.curve(shown[is_known] * unit, values[is_known], color, _CURVE_PT * per_pt))
        dots = ((frame * unit, float(strip.total_at(name, frame))) for frame in frames)
        items += [chart.dot(x, y, color, _DOT_PT * type_.px_per_pt) for x, y in dots if math.isfinite(y)]
    below = height - chart.bottom + tick_px
    axis_name = info.frame_noun.capitalize() or "Time (s)"
    texts = (
        *(small(_spelled(value), x, below, (0.5, 0.0)) for value, x in zip(x_ticks, xs, strict=True)),
        *(small(_spelled(v), left - 1.5 * tick_px, height - y, (1.0, 0.5)) for v, y in zip(y_ticks, ys, strict=True)),
        small(axis_name, (left + right) / 2, height, (0.5, 1.0)),
    )
    return Page(box, Drawing2D(tuple(items), (0, 0, width, height), theme.backdrop, theme.backdrop), texts)


def round_values(low: float, high: float, most_steps: int, *, is_whole: bool = False) -> list[float]:
    """The multiples of 1, 2 or 5 times a power of ten that lie in a range, with at most so many steps across it."""
    power = 10.0 ** math.floor(math.log10((high - low) / most_steps))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) < most_steps + 1)
    step = max(step, 1.0) if is_whole else step
    return [step * count for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)] or [low]


def _spelled(value: float) -> str:
    return f"{value:.6g}".replace("-", "−")
