"""A figure of results, or the table of its numbers, for `render` and the window alike."""

import csv
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from ....sim.core.drawing.print_sizes import ONE_COLUMN, PrintSize
from ....sim.core.errors import InputError
from ....sim.core.learning.charts import Chart
from ....sim.core.privacy.fields import numbered
from ....sim.core.progress import Progress, Work
from ....sim.core.system.files import replacing
from ....sim.core.system.inputs import note_written
from ....sim.core.system.stamps import stamp
from ....sim.core.text.plurals import counted
from ....sim.exchange.opening import open_apart
from ....sim.exchange.write.tables import as_text
from ....sim.learning.charts.readings import has_scores
from ....sim.learning.charts.scores import chart_of_scores
from ....sim.learning.charts.trainings import chart_of_trainings
from ..calling import note, operation
from ..outputs import check_picture_path, check_report_path
from .request import PICTURE_SUFFIXES, TABLE_SUFFIX, ChartRequest, DrawnChart, Results
from .trainings import chosen_curves, trainings_in


@operation
def draw_chart(request: ChartRequest) -> Work[DrawnChart]:
    """Draws a sweep, success curves or training curves, or writes their numbers."""
    _check_output(request)
    results = list(request.at_hand)
    for path in request.sources[len(results) :]:
        yield Progress(len(results), len(request.sources), f"reading {path.name}")
        recording, training = open_apart(path)
        with recording:
            results.append(Results(path, recording.curves, training))
    notes = [warning for each in results for warning in each.training.warnings]
    chart = dataclasses.replace(_chart_of(results, request, notes), title=request.title)
    for text in dict.fromkeys(notes):
        yield note(text)
    if request.output.suffix.lower() == TABLE_SUFFIX:
        summary = _write_table(chart, request.output)
    else:
        summary = write_chart(chart, request.output, size=request.size, is_transparent=request.is_transparent)
    return DrawnChart(output=request.output, summary=summary, caption=chart.caption)


def write_chart(chart: Chart, path: Path, *, size: PrintSize = ONE_COLUMN, is_transparent: bool = False) -> str:
    """Draws a chart into a file, whole or not at all, and returns its size in words."""
    from ....renderers.charts import chart_file  # matplotlib takes half a second to import.

    kind = path.suffix.lower().removeprefix(".")
    content, (width_in, height_in) = chart_file(chart, kind, size=size, is_transparent=is_transparent)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
        stamp(scratch)
    return f"{width_in:.2f} x {height_in:.2f} inches"


def is_own_table(path: Path) -> bool:
    """Whether a file is the table of an earlier chart."""
    with path.open("rb") as file:
        header = file.readline(2**12)
    return header.startswith(b"series,quantity,") and header.endswith(b",mean,low,high,n\r\n")


def _check_output(request: ChartRequest) -> None:
    output = request.output
    if output.suffix.lower() in PICTURE_SUFFIXES:
        check_picture_path(output, force=request.force)
    elif output.suffix.lower() == TABLE_SUFFIX:
        if output.is_file() and is_own_table(output):
            note_written(output)  # It is no input, even inside a folder that is one.
        check_report_path(output, is_own_table, force=request.force)
    else:
        raise InputError(
            f"A chart cannot be written to {output.name}. Name a .pdf, .svg or .png, or a .csv for its numbers."
        )
    if not output.absolute().parent.is_dir():
        raise InputError(f"There is no folder {output.parent}. Make it, or choose another place.")


def _chart_of(results: Sequence[Results], request: ChartRequest, notes: list[str]) -> Chart:
    """Makes the chart of scores or of trainings. A folder with logs stands for its training, even if it has scores."""
    if len({each.path.resolve() for each in results}) < len(results):
        raise InputError("A file or folder is given twice, and would count twice. Give each once.")
    for each in results:
        if not each.curves and not each.training.curves:
            raise InputError(
                f"{each.path} holds no scores or curves. Give what `playhead eval` saved, or a training's folder "
                "with its progress.csv, monitor.csv or event files."
            )
    scored = [each for each in results if not each.training.curves and has_scores(each.curves)]
    if len(scored) == len(results):
        names = [each.path.stem for each in results]
        if len(set(names)) < len(names):
            names = [f"{each.path.parent.name}/{each.path.name}" for each in results]
        by_source = {
            numbered(name, names[:at]): each.curves for at, (name, each) in enumerate(zip(names, results, strict=True))
        }
        return chart_of_scores(by_source, request.labels, request.quantities, notes)
    if scored:
        raise InputError(
            f"{scored[0].path} holds scores, which cannot share a figure with training curves. Draw them apart."
        )
    trainings = []
    for source, each in enumerate(results):
        others = [curve for curve in each.curves if not has_scores([curve]) and "folder" not in curve.facts]
        trainings += trainings_in(each.path, source, each.training, others)
    return chart_of_trainings(chosen_curves(trainings, request.quantities, notes), request.labels, notes)


def _write_table(chart: Chart, path: Path) -> str:
    """Writes a chart's numbers as CSV, and returns how many rows they take."""
    rows = [[as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in chart.rows()]
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows(rows)
    return counted(len(rows) - 1, "row")
