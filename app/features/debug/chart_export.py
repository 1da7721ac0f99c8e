"""Saving a panel's plots as a figure for a paper, or their numbers as a table."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ....sim.core.drawing.print_sizes import ONE_COLUMN, TWO_COLUMNS, PrintSize
from ....sim.jobs import Job
from ...operations.charts.request import ChartRequest, DrawnChart, Results
from ...plugin import Context
from ...ui import widgets
from ...ui.file_dialog import ask_save

_KINDS = (
    ("Figure…", "figure.pdf", "Save as a PDF for a paper's column. You can also name an SVG or a PNG", ONE_COLUMN),
    ("Wide…", "figure.pdf", "Save the figure two columns wide", TWO_COLUMNS),
    ("Numbers…", "figure.csv", "Save the figure's numbers as CSV", ONE_COLUMN),
)


def export_buttons_ui(
    ctx: Context, find_results: Callable[[], Sequence[Results]], quantities: Sequence[str] = ()
) -> None:
    """A button for each kind of file. `find_results` is called when one is pressed."""
    for index, (label, name, tip, size) in enumerate(_KINDS):
        if index:
            widgets.flow(label)
        if widgets.button(label, tip):
            ctx.later(_ask_where, ctx, name, tuple(find_results()), tuple(quantities), size)


def _ask_where(
    ctx: Context, name: str, results: tuple[Results, ...], quantities: tuple[str, ...], size: PrintSize
) -> None:
    def report(drawn: DrawnChart) -> None:
        ctx.notify(f"Wrote {drawn.output.name} ({drawn.summary}). {drawn.caption}".strip(), "good")

    def start(path: Path) -> None:
        from ...operations.charts.drawing import draw_chart  # The window starts sooner without it.

        sources = tuple(each.path for each in results)
        # The dialog has asked about replacing the file.
        request = ChartRequest(
            sources=sources, output=path, quantities=quantities, size=size, force=True, at_hand=results
        )
        job = Job(f"Drawing {path.name}", draw_chart, request)
        ctx.bench.jobs.start(job, on_result=report)

    ask_save(ctx, "Save the figure", name, start)
