"""The strip under a tile: return and cost so far, and a plot that grows as the run plays."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..core.columns import Array
from ..core.drawing import Drawing2D, Item2D
from ..core.drawing.charts import LineChart
from ..core.drawing.projection import REFERENCE_HEIGHT_PX
from ..core.drawing.shapes import with_alpha
from ..core.run import Run
from ..core.scene import SceneInfo
from .page import Box, Page, Text, Theme

_PLOT_POINTS = 400


class Strip:
    """A run's totals. Its scales are fixed for the whole span.

    Attributes:
        span: The first and last frame.
        colors: Of each total, by its name.
        ranges: The lowest and highest value on the plot, for each total.
        duration_s: The time that the plot's width stands for.
    """

    def __init__(self, run: Run, info: SceneInfo, span: tuple[int, int], theme: Theme) -> None:
        self.info, self._theme, self._frame_s = info, theme, info.frame_s
        self.span = span[0], max(span[1], span[0] + 1)
        self._end_frames = run.end_frames
        self._totals = {"Return": (np.cumsum([0.0, *run.rewards]), theme.score)}
        if info.has_cost:
            self._totals["Cost"] = np.cumsum([0.0, *run.costs]), theme.cost
        self.colors = {name: color for name, (_, color) in self._totals.items()}
        self.duration_s = (self.span[1] - self.span[0]) * info.frame_s
        self.ranges: dict[str, tuple[float, float]] = {}
        for name, (totals, _) in self._totals.items():
            reached = np.nan_to_num(self._at(totals, np.linspace(*self.span, _PLOT_POINTS)))
            self.ranges[name] = float(reached.min(initial=0.0)), float(reached.max(initial=0.0))

    def page(self, frame: float, box: Box) -> Page:
        theme, (width, height) = self._theme, box[2:]
        figures = [("Time", f"{frame * self._frame_s:.1f} s", theme.ink)]
        if self.info.frame_noun:
            figures = [(self.info.frame_noun.capitalize(), str(int(frame + 1e-6)), theme.ink)]
        for name, (totals, color) in self._totals.items():
            value = self._at(totals, frame)
            text = f"{value:.0f}" if np.all(totals == np.round(totals)) else f"{value:.2f}"
            figures.append((name, "?" if np.isnan(value) else text, color))  # A file may have no rewards.
        margin, column = 0.22 * height, max(1.35 * height, 44.0)
        figures = figures[1:] if width < (len(figures) + 2) * column else figures
        items: list[Page | Text] = []
        for index, (name, text, color) in enumerate(figures):
            at = margin + index * column, 0.41 * height
            items.append(Text(name, at, 0.19 * height, theme.faint, pivot=(0.0, 1.0)))
            items.append(Text(text, at, 0.35 * height, color, is_bold=True))
        left = round(margin + len(figures) * column)
        if width - left > height:
            scale_px = round(0.7 * height) if width - left > 3 * height else 0
            plot = Box(left, 0, width - left - scale_px, height)
            items.append(Page(plot, self._plot(frame, plot.width, height)))
            if scale_px:
                items += self._scale(width - scale_px - 0.08 * height, height)
        return Page(box, theme.panel, tuple(items))

    def total_at(self, name: str, frames: Array | float) -> Array:
        """One of the totals, as it stands at some frames."""
        return self._at(self._totals[name][0], frames)

    def frames_until(self, frame: float) -> Array:
        """The frames through which a curve is drawn, up to one."""
        whole = np.linspace(*self.span, _PLOT_POINTS)
        return np.append(whole[whole < frame], frame)

    def _at(self, totals: Array, frames: Array | float) -> Array:
        return totals[np.searchsorted(self._end_frames, np.add(frames, 1e-6), side="right")]

    def _scale(self, x: float, height: int) -> list[Text]:
        """Beside the plot: the value at its top, in each curve's colour, and the time at its end."""
        ends = [(f"{high:.3g}", self._totals[name][1]) for name, (_, high) in self.ranges.items()]
        digits = 2 if self.duration_s < 1 else 3  # There is room for four characters before the unit.
        duration = f"{self.duration_s:.{digits}g} s", self._theme.faint
        if self.info.frame_noun:
            duration = str(round(self.duration_s / self._frame_s)), self._theme.faint
        rows = [*zip((0.22, 0.5), ends, strict=False), (0.78, duration)]
        return [Text(text, (x, y * height), 0.19 * height, color, pivot=(0.0, 0.5)) for y, (text, color) in rows]

    def _plot(self, frame: float, width: int, height: int) -> Drawing2D:
        margin, line_px = 0.2 * height, max(0.03 * height, 1.2) * REFERENCE_HEIGHT_PX / height
        shown = self.frames_until(frame)
        times_s = (shown - self.span[0]) * self._frame_s
        area = LineChart(
            left=margin,
            bottom=margin,
            right=width - margin,
            top=height - margin,
            x_range=(0, self.duration_s),
            y_range=(0, 1),
        )
        items: list[Item2D] = [area.level(0, with_alpha(self._theme.faint, 0.35), line_px / 2)]
        for name, (totals, color) in reversed(self._totals.items()):
            low, high = self.ranges[name]
            chart = dataclasses.replace(area, y_range=(low, high + 1e-9))  # A level curve lies at the bottom.
            values = np.nan_to_num(self._at(totals, shown))
            items.append(chart.curve(times_s, values, color, line_px))
            items.append(chart.dot(times_s[-1], values[-1], color, radius=0.055 * height))
        return Drawing2D(tuple(items), (0, 0, width, height), self._theme.panel)


def share_scales(strips: Sequence[Strip]) -> None:
    """Widens each strip's scales to hold all the others' curves, so that they can be compared by eye."""
    for strip in strips:
        strip.duration_s = max(other.duration_s for other in strips)
        for name in strip.ranges:
            lows, highs = zip(*(other.ranges[name] for other in strips if name in other.ranges), strict=True)
            strip.ranges[name] = min(lows), max(highs)
