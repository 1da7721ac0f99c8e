"""A sweep as the window plots it, where every point leads to its runs. So no agents are grouped as seeds."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.learning import Curve
from ...core.learning.charts import Chart, ChartPoint
from ...core.learning.sweeps import sweep_of
from .names import agent_labels
from .readings import ScoreReading, read_scores
from .scores import drawable, line_names, x_axis


@dataclass(frozen=True)
class SweepPoint:
    """One agent's result at one point. `curves` are its scores there, one for each fold."""

    place: ChartPoint
    curves: tuple[Curve, ...]


@dataclass(frozen=True)
class SweepPlots:
    """A sweep's plots: a chart with no panels as their `axis`, and `points` by quantity, by line and in order of x."""

    axis: Chart
    points: dict[str, dict[str, list[SweepPoint]]]


def sweep_plots(curves: Sequence[Curve]) -> SweepPlots:
    """The plots of the sweep among a recording's curves. Raises `InputError` if none can be drawn."""
    across, readings = read_scores({"this recording": [curve for curve in curves if sweep_of(curve)]})
    axis, readings = x_axis(across, drawable(readings, quantities=(), notes=[]))
    labels = list(agent_labels([reading.agent for reading in readings]).values())
    by_place: dict[tuple[float, str, str], list[ScoreReading]] = defaultdict(list)
    points: dict[str, dict[str, list[SweepPoint]]] = {}
    for reading, name in zip(readings, line_names(readings, labels, notes=[]), strict=True):
        by_place[float(reading.x), reading.y_label, name].append(reading)
        points.setdefault(reading.y_label, {}).setdefault(name, [])
    for (x, y_label, name), own in sorted(by_place.items(), key=lambda pair: pair[0][0]):
        place = ChartPoint(x, statistics.fmean(each.y for each in own), own[0].interval)
        points[y_label][name].append(SweepPoint(place, tuple(each.curve for each in own)))
    return SweepPlots(axis, points)
