"""A report's pictures: the success curves, and everyone's attempts on each scene's map."""

import math
from collections.abc import Sequence

import numpy as np

from .. import registry
from ..core.abilities import MapsAttempts
from ..core.drawing import Color, Discs, Drawing2D, Item2D, Label, Polygons
from ..core.drawing.charts import LineChart
from ..core.learning import Curve
from ..core.progress import Progress, Work
from ..core.system.files import file_stem
from ..recordings.recording import Recording
from .design import Study
from .report import Report
from .results import numbers_by_place

_WHITE, _INK, _GRID = (1.0, 1.0, 1.0, 1.0), (0.11, 0.13, 0.16, 1.0), (0.88, 0.89, 0.91, 1.0)
_PARTICIPANT: Color = (0.11, 0.13, 0.16, 0.25)
# Okabe and Ito's, which people with any common colour blindness can tell apart.
_AGENTS: tuple[Color, ...] = (
    (0.0, 0.45, 0.7, 1.0),
    (0.84, 0.37, 0.0, 1.0),
    (0.0, 0.62, 0.45, 1.0),
    (0.8, 0.47, 0.65, 1.0),
    (0.34, 0.71, 0.91, 1.0),
    (0.9, 0.62, 0.0, 1.0),
)
_PLOT_WIDTH, _PLOT_HEIGHT = 200.0, 150.0
_BOUNDS = (-24.0, -28.0, 296.0, 172.0)
_MOST_TICKS = 10
_LINE_WIDTHS_PX = {"participant": 1.5, "people": 6.0, "agent": 2.5}  # The people show under an agent that ties.


def picturing(study: Study, report: Report) -> Work[None]:
    """Draws a report's pictures. Each `Progress.partial` is a file's name and its drawing, or None."""
    if report.curves:
        yield Progress(0, len(study.scenes), partial=("curves.png", curves_drawing(report.curves)))
    with Recording.open(report.recording_path) as recording:
        numbers = numbers_by_place(recording)
        for index, item in enumerate(study.scenes):
            yield Progress(index, len(study.scenes), item.name)
            scene = registry.build(item.spec)
            if isinstance(scene, MapsAttempts) and item.place in numbers:
                drawing = scene.map_attempts(map(recording.load, numbers[item.place]))
                name = f"map-{index + 1}-{file_stem(item.name, 'scene')}.png"
                yield Progress(index + 1, len(study.scenes), item.name, (name, drawing))


def curves_drawing(curves: Sequence[Curve]) -> Drawing2D:
    """Draws success against attempts. Participants are faint lines; the people together and the agents are named."""
    left, bottom, right, top = _BOUNDS
    count = len(curves[0].x)
    chart = LineChart(left=0, bottom=0, right=_PLOT_WIDTH, top=_PLOT_HEIGHT, x_range=(0, count), y_range=(0, 100))
    paper = np.array([[(left, bottom), (right, bottom), (right, top), (left, top)]])
    items: list[Item2D] = [Polygons(paper, np.array([_WHITE]))]
    for percent in range(0, 101, 25):
        items.append(chart.level(percent, _GRID, 1.0))
        items.append(Label((-11.0, float(chart.place_y(percent))), f"{percent}%", _INK))
    for tick in range(0, count + 1, math.ceil(count / _MOST_TICKS)):
        items.append(Label((float(chart.place_x(tick)), -7.0), str(tick), _INK))
    items += [Label((_PLOT_WIDTH / 2, -18.0), "Attempts", _INK), Label((250.0, 162.0), "AUCCESS", _INK, 18.0)]
    items += [Label((_PLOT_WIDTH / 2, 162.0), "Puzzles solved", _INK, 18.0)]
    agents = [curve for curve in curves if curve.facts["kind"] == "agent"]
    named = [(curve, _INK) for curve in curves if curve.facts["kind"] == "people"]
    named += [(curve, _AGENTS[index % len(_AGENTS)]) for index, curve in enumerate(agents)]
    faint = [(curve, _PARTICIPANT) for curve in curves if curve.facts["kind"] == "participant"]
    for curve, color in (*faint, *named):
        items.append(chart.curve(range(count + 1), [0.0, *curve.y], color, _LINE_WIDTHS_PX[curve.facts["kind"]]))
    legend = [(f"{curve.title[:20]}  {curve.facts['auccess']:.1f}", color) for curve, color in named]
    if faint:
        legend.append(("each participant", _PARTICIPANT))
    for row, (text, color) in enumerate(legend):
        y = _PLOT_HEIGHT - row * min(10.0, _PLOT_HEIGHT / len(legend))
        items += [Discs(np.array([(212.0, y)]), np.array([2.0]), np.array([color])), Label((250.0, y), text, _INK)]
    return Drawing2D(tuple(items), _BOUNDS)
