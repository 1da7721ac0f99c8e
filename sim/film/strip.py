"""The strip under a tile: return and cost so far, and a plot that grows as the run plays."""

import numpy as np

from ..core.columns import Array
from ..core.drawing import Discs, Drawing2D, Item2D, Lines
from ..core.drawing.projection import REFERENCE_HEIGHT_PX
from ..core.drawing.shapes import with_alpha
from ..core.run import Run
from ..core.scene import SceneInfo
from .page import Box, Page, Text, Theme

_PLOT_POINTS = 400


class Strip:
    def __init__(self, run: Run, info: SceneInfo, span: tuple[int, int], theme: Theme) -> None:
        self._theme, self._frame_s = theme, info.frame_s
        self._span = span[0], max(span[1], span[0] + 1)
        self._end_frames = run.end_frames
        self._totals = {"Return": (np.cumsum([0.0, *run.rewards]), theme.score)}
        if info.has_cost:
            self._totals["Cost"] = np.cumsum([0.0, *run.costs]), theme.cost

    def page(self, frame: float, box: Box) -> Page:
        theme, (width, height) = self._theme, box[2:]
        figures = [("Time", f"{frame * self._frame_s:.1f} s", theme.ink)]
        for name, (totals, color) in self._totals.items():
            value = self._at(totals, frame)
            figures.append((name, f"{value:.0f}" if np.all(totals == np.round(totals)) else f"{value:.2f}", color))
        margin, column = 0.22 * height, max(1.35 * height, 44.0)
        figures = figures[1:] if width < (len(figures) + 2) * column else figures
        items: list[Page | Text] = []
        for index, (name, text, color) in enumerate(figures):
            at = margin + index * column, 0.41 * height
            items.append(Text(name, at, 0.19 * height, theme.faint, pivot=(0.0, 1.0)))
            items.append(Text(text, at, 0.35 * height, color, is_bold=True))
        left = round(margin + len(figures) * column)
        if width - left > height:
            items.append(Page(Box(left, 0, width - left, height), self._plot(frame, width - left, height)))
        return Page(box, theme.panel, tuple(items))

    def _at(self, totals: Array, frames: Array | float) -> Array:
        return totals[np.searchsorted(self._end_frames, np.add(frames, 1e-6), side="right")]

    def _plot(self, frame: float, width: int, height: int) -> Drawing2D:
        """Each curve has its own scale, which is fixed for the whole span."""
        margin, line_px = 0.2 * height, max(0.03 * height, 1.2) * REFERENCE_HEIGHT_PX / height
        whole = np.linspace(*self._span, _PLOT_POINTS)
        shown = np.append(whole[whole < frame], frame)
        x = np.interp(shown, self._span, (margin, width - margin))
        axis = np.array([[(margin, margin), (width - margin, margin)]])
        items: list[Item2D] = [Lines(axis, np.array(with_alpha(self._theme.faint, 0.35)), line_px / 2)]
        for totals, color in reversed(self._totals.values()):
            reached = np.nan_to_num(self._at(totals, whole))
            low, high = min(reached.min(), 0.0), max(reached.max(), reached.min() + 1e-9, 1e-9)
            y = np.interp(np.nan_to_num(self._at(totals, shown)), (low, high), (margin, height - margin))
            points = np.column_stack([x, y])
            items.append(Lines(points[None], np.array(color), line_px))
            items.append(Discs(points[-1:], np.array([0.055 * height]), np.array([color])))
        return Drawing2D(tuple(items), (0, 0, width, height), self._theme.panel)
