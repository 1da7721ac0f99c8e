"""A report's pictures: the success curves, and everyone's attempts on each scene's map."""

import dataclasses
from collections.abc import Sequence

from .. import registry
from ..core.abilities import MapsAttempts
from ..core.learning import Curve
from ..core.learning.charts import Chart, ChartLine, ChartPanel, ChartPoint
from ..core.progress import Progress, Work
from ..core.system.files import file_stem
from ..learning.charts.scores import attempts_axis
from ..recordings.recording import Recording
from .design import Study
from .report import Report
from .results import numbers_by_place


def picturing(study: Study, report: Report) -> Work[None]:
    """Draws a report's maps. Each `Progress.partial` is a file's name and its drawing, or None."""
    with Recording.open(report.recording_path) as recording:
        numbers = numbers_by_place(recording)
        for index, item in enumerate(study.scenes):
            yield Progress(index, len(study.scenes), item.name)
            scene = registry.build(item.spec)
            if isinstance(scene, MapsAttempts) and item.place in numbers:
                drawing = scene.map_attempts(map(recording.load, numbers[item.place]))
                name = f"map-{index + 1}-{file_stem(item.name, 'scene')}.png"
                yield Progress(index + 1, len(study.scenes), item.name, (name, drawing))


def success_chart(curves: Sequence[Curve]) -> Chart:
    """Success against attempts. Participants are faint lines; the people together and the agents are named."""
    lines = []
    for curve in sorted(curves, key=lambda each: each.facts["kind"] == "participant"):
        points = tuple(map(ChartPoint, curve.x, curve.y))
        if curve.facts["kind"] == "participant":
            lines.append(ChartLine("each participant", points, is_faint=True))
        else:
            lines.append(ChartLine(curve.title, points, remark=f"AUCCESS {curve.facts['auccess']:.1f}"))
    panel = ChartPanel("Puzzles solved (%)", tuple(lines), is_percentage=True)
    return dataclasses.replace(attempts_axis(len(curves[0].x)), panels=(panel,))
