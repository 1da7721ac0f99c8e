"""A report beside a replay's player: findings with their plots, and links that play the runs which show them.

It is plain markup, so it can be read, copied and printed without the viewer. ElementTree escapes every text.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ...sim.diagnosis.findings import FindingPlot, PlotSeries

_WIDTH_PX, _HEIGHT_PX = 400, 182
_LEFT_PX, _RIGHT_PX, _TOP_PX, _BOTTOM_PX = 44, 388, 20, 146  # The edges of the area in which the data lie.
_MOST_TICKS = 5
_MARGIN = 0.04  # Of an axis's span, at each end.
_TONES = ("accent", "second", "good")


class ReportLink(NamedTuple):
    """A link that plays a run from a frame, perhaps with another as its ghost. Runs are named by their ids."""

    text: str
    run: str
    frame: int = 0
    ghost: str | None = None


class ReportEntry(NamedTuple):
    """One finding of a report."""

    heading: str
    text: str
    advice: str
    is_fault: bool
    plot: FindingPlot | None
    links: Sequence[ReportLink]


def report_markup(summary: str, entries: Sequence[ReportEntry], notes: Sequence[str]) -> str:
    """Writes a report as HTML."""
    report = Element("section", {"id": "report", "aria-label": "Diagnosis"})
    _add(report, "p", summary)
    for entry in entries:
        article = _add(report, "article", style="fault" if entry.is_fault else "fact")
        _add(article, "h3", entry.heading)
        _add(article, "p", entry.text)
        if entry.plot is not None:
            _add_plot(article, entry.plot)
        if entry.advice:
            _add(_add(article, "p"), "b", "Try: ").tail = entry.advice
        for link in entry.links:
            fragment = urlencode({"run": link.run, "ghost": link.ghost or "none", "frame": link.frame, "play": 1})
            _add(article, "a", link.text).attrib |= {"href": f"#{fragment}", "data-run": link.run}
    for note in notes:
        _add(report, "p", note, style="note")
    return tostring(report, encoding="unicode", method="html")


def _add(parent: Element, tag: str, text: str = "", style: str = "", **lengths_px: float) -> Element:
    """Adds an element with a text, the class `style`, and attributes that are numbers."""
    child = SubElement(parent, tag, {name: f"{value:.1f}" for name, value in lengths_px.items()})
    child.text = text
    if style:
        child.set("class", style)
    return child


class _Axis:
    """Maps the values along one side of a plot to pixels."""

    def __init__(self, values: Sequence[float], start_px: float, end_px: float) -> None:
        """Takes in all the values, with a little room to spare."""
        low, high = min(values), max(values)
        room = _MARGIN * (high - low) or max(abs(low), 1.0) / 2
        self.low, self.high = low - room, high + room
        self._ends_px = start_px, end_px
        self._is_whole = all(float(value).is_integer() for value in values)

    def px(self, value: float) -> float:
        """Returns where a value lies."""
        return float(np.interp(value, (self.low, self.high), self._ends_px))

    def ticks(self) -> list[tuple[float, str]]:
        """Lists the places and the labels of a few round values."""
        least_step = max((self.high - self.low) / _MOST_TICKS, 1.0 if self._is_whole else 0.0)
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least_step)
        values = [count * step for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        unit, suffix = 1.0, ""
        if step >= 5e5:
            unit, suffix = 1e6, "M"
        elif step >= 5e3:
            unit, suffix = 1e3, "k"
        return [(self.px(value), f"{value / unit:.7g}{suffix if value else ''}") for value in values]


def _add_plot(parent: Element, plot: FindingPlot) -> None:
    """Adds a plot as SVG, with a legend if it has several series. Points that are not finite are left out."""
    points = [[(x, y) for x, y in zip(each.x, each.y, strict=True) if math.isfinite(x + y)] for each in plot.series]
    if not any(points):
        return
    all_x = [x for own in points for x, _ in own]
    all_y = [y for series, own in zip(plot.series, points, strict=True) if series.style != "marks" for _, y in own]
    if plot.has_diagonal:
        all_x = all_y = [*all_x, *all_y]
    across, up = _Axis(all_x, _LEFT_PX, _RIGHT_PX), _Axis(all_y or [0.0], _BOTTOM_PX, _TOP_PX)
    svg = SubElement(parent, "svg", {"viewBox": f"0 0 {_WIDTH_PX} {_HEIGHT_PX}", "role": "img"})
    svg.set("aria-label", f"{plot.y_name} against {plot.x_name}")
    _add_frame(svg, plot, across, up)
    legend = _add(parent, "p", style="key") if len(plot.series) > 1 or plot.has_diagonal else None
    for index, (series, own) in enumerate(zip(plot.series, points, strict=True)):
        tone = _TONES[index % len(_TONES)]
        _add_series(_add(svg, "g", style=tone), series, [(across.px(x), up.px(y)) for x, y in own])
        if legend is not None:
            _add(legend, "span", series.name, style=tone)
    if legend is not None and plot.has_diagonal:
        _add(svg, "line", style="mark", x1=_LEFT_PX, y1=_BOTTOM_PX, x2=_RIGHT_PX, y2=_TOP_PX)
        _add(legend, "span", "where both are equal")


def _add_frame(svg: Element, plot: FindingPlot, across: _Axis, up: _Axis) -> None:
    """Adds a plot's grid, and the labels and names of its axes."""
    for x_px, label in across.ticks():
        _add(svg, "line", x1=x_px, x2=x_px, y1=_TOP_PX, y2=_BOTTOM_PX)
        _add(svg, "text", label, x=x_px, y=_BOTTOM_PX + 14)
    for y_px, label in up.ticks():
        _add(svg, "line", x1=_LEFT_PX, x2=_RIGHT_PX, y1=y_px, y2=y_px)
        _add(svg, "text", label, style="end", x=_LEFT_PX - 5, y=y_px + 4)
    _add(svg, "text", plot.x_name, x=(_LEFT_PX + _RIGHT_PX) / 2, y=_HEIGHT_PX - 6)
    _add(svg, "text", plot.y_name, style="start", x=0, y=12)


def _add_series(group: Element, series: PlotSeries, points_px: Sequence[tuple[float, float]]) -> None:
    """Adds the shapes of one series."""
    if series.style == "line":
        _add(group, "polyline").set("points", " ".join(f"{x_px:.1f},{y_px:.1f}" for x_px, y_px in points_px))
        return
    for x_px, y_px in points_px:
        if series.style == "dots":
            _add(group, "circle", cx=x_px, cy=y_px, r=2.4)
        else:
            _add(group, "line", style="mark", x1=x_px, x2=x_px, y1=_TOP_PX, y2=_BOTTOM_PX)
