"""Charts of results as PDF, SVG or PNG, through matplotlib. It is slow to import, so import this module late."""

import contextlib
import io
import itertools
import logging
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from ..sim.core.drawing.print_sizes import ONE_COLUMN, PrintSize
from ..sim.core.errors import InputError
from ..sim.core.learning.charts import Chart, ChartLine, ChartPanel
from ..sim.film.figures.lettering import panel_letters
from .text import face_with, missing_font

PNG_DPI = 300
_SIDE_BY_SIDE_IN = 2.2  # Panels stand in a row if each then has this width.
_FIRST_PANEL_IN, _NEXT_PANEL_IN = 1.95, 1.15
_LEAST_PANEL_IN = 0.4
_LETTERS_PER_IN = 15  # Of 7 points, and rather wide.
# Okabe and Ito's, which people with any common colour blindness can tell apart. Dashes and markers serve in grey.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)))
_UNITS = ((1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))  # From which tick on, the factor, and its letter.
_MARKERS = "os^DvPX"
_MOST_LINES = len(_COLORS) * len(_DASHES)
_FAINT = {"color": "#222222", "alpha": 0.25, "linewidth": 0.6}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.handlelength": 2.4,
    "legend.borderaxespad": 0.1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.4,
    "text.parse_math": False,  # A name with dollar signs is no formula.
    "pdf.fonttype": 42,  # Publishers refuse the Type 3 fonts that are the default.
    "svg.fonttype": "none",  # Text stays text. A viewer without our font has a narrower one, which fits too.
    "svg.hashsalt": "playhead",  # So that two exports are the same.
}
_NO_DATES = {"pdf": {"Creator": "Playhead", "CreationDate": None}, "svg": {"Creator": "Playhead", "Date": None}}


def chart_file(
    chart: Chart, kind: str, *, size: PrintSize = ONE_COLUMN, is_transparent: bool = False
) -> tuple[bytes, tuple[float, float]]:
    """Draws a chart, and returns the file's content and its width and height in inches.

    Args:
        kind: "pdf", "svg" or "png".
        size: With no height, it is as high as its panels and legend need.
    """
    if len(chart.lines) > _MOST_LINES:
        raise InputError(
            f"The figure would have {len(chart.lines)} lines, and only {_MOST_LINES} can be told apart. Draw fewer, "
            "group seeds with --label, or write their numbers to a .csv file."
        )
    with _own_style(chart):
        figure = _figure(chart, size)
        content = io.BytesIO()
        figure.savefig(content, format=kind, dpi=PNG_DPI, transparent=is_transparent, metadata=_NO_DATES.get(kind))
    return content.getvalue(), (figure.get_figwidth(), figure.get_figheight())


@contextlib.contextmanager
def _own_style(chart: Chart) -> Iterator[None]:
    """Our style and fonts, whatever the user's matplotlibrc says. Their own plots keep theirs."""
    logging.getLogger("fontTools.subset").setLevel(logging.ERROR)  # It tells of each table that it drops.
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # `_check_room` says so plainly.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        matplotlib.rcParams["font.family"] = _font_families(chart)
        yield


def _font_families(chart: Chart) -> list[str]:
    """DejaVu Sans, which comes with matplotlib, and then the faces that have any letters that it lacks."""
    texts = [chart.title, chart.x_label, *chart.categories, *(panel.y_label for panel in chart.panels)]
    text = _printable(" ".join([*texts, *(line.label for line in chart.lines)]))
    if text.isascii():
        return ["DejaVu Sans", "sans-serif"]
    if problem := missing_font(text):
        raise InputError(f"{problem} You can also name the lines with --label.")
    families = ["DejaVu Sans"]
    for face in dict.fromkeys(filter(None, map(face_with, text))):
        if (name := font_manager.get_font(face).family_name) not in families:
            font_manager.fontManager.addfont(face)
            families.append(name)
    return [*families, "sans-serif"]


def _figure(chart: Chart, size: PrintSize) -> Figure:
    """Lays the panels out over each other on one x axis, or side by side if the figure is wide and low enough."""
    count, width_in = len(chart.panels), size.width_in
    is_row = count > 1 and width_in / count >= _SIDE_BY_SIDE_IN and (size.height_in or 0) < width_in / 2
    plots_in = _FIRST_PANEL_IN + (0 if is_row else _NEXT_PANEL_IN * (count - 1))
    figure = Figure((width_in, size.height_in or plots_in), layout="constrained")
    if is_row:
        plots = with_x_axis = list(figure.subplots(1, count, sharex=True, squeeze=False)[0])
    else:
        ratios = [1.4] + [1.0] * (count - 1)
        plots = list(figure.subplots(count, sharex=True, squeeze=False, height_ratios=ratios)[:, 0])
        with_x_axis = plots[-1:]
    styles, plot_width_in = _styles(chart), width_in / len(with_x_axis)
    for plot in with_x_axis:
        _set_x_axis(plot, chart, plot_width_in)
    for plot, panel, letter in zip(plots, chart.panels, panel_letters("", count), strict=True):
        _draw_panel(plot, chart, panel, styles, plot_width_in)
        if is_row:
            plot.set_title(letter, loc="left")
    figure.align_ylabels(plots)
    more_in = _add_legend(figure, chart, styles)
    if chart.title:
        text = _wrapped(chart.title, 0.85 * (width_in - 0.6))
        title = figure.suptitle(text, fontsize=_STYLE["axes.titlesize"]) if is_row else plots[0].set_title(text)
        more_in += title.get_window_extent().height / figure.dpi + 0.1
    if size.height_in is None:
        figure.set_figheight(round(plots_in + more_in, 2))
    figure.draw_without_rendering()
    if _have_overlap(plots[-1].get_xticklabels()):
        more_in = max([_part_x_labels(plot, chart) for plot in with_x_axis])
        if size.height_in is None:
            figure.set_figheight(round(figure.get_figheight() + more_in, 2))
        figure.draw_without_rendering()
    _check_room(figure, plots)
    return figure


def _styles(chart: Chart) -> dict[str, dict[str, Any]]:
    """Each line's look, by its name. No two share both colour and dashes."""
    styles: dict[str, dict[str, Any]] = {line.name: _FAINT for line in chart.lines if line.is_faint}
    is_jagged = not chart.x_ticks and not chart.is_measured_at_points  # Dashes blur a training's curve.
    for at, line in enumerate(line for line in chart.lines if not line.is_faint):
        dashes = at // len(_COLORS) if is_jagged else at % len(_DASHES)
        style = {"color": _COLORS[at % len(_COLORS)], "linestyle": _DASHES[dashes]}
        if chart.is_measured_at_points or len(line.points) == 1:
            style["marker"] = _MARKERS[at % len(_MARKERS)]
        if chart.categories:  # Nothing lies between them.
            style["linestyle"] = "none"
        styles[line.name] = style
    return styles


def _set_x_axis(plot: Axes, chart: Chart, width_in: float) -> None:
    plot.set_xlabel(_wrapped(chart.x_label, 0.85 * (width_in - 0.6)))
    if chart.categories:
        plot.set_xticks(range(len(chart.categories)), [_wrapped(text, 1.5) for text in chart.categories])
        plot.set_xlim(-0.5, len(chart.categories) - 0.5)
        return
    if chart.x_scale == "symlog":
        least = min(point.x for panel in chart.panels for line in panel.lines for point in line.points if point.x > 0)
        plot.set_xscale("symlog", linthresh=least, linscale=0.5)
    else:
        plot.set_xscale(chart.x_scale)
    if chart.x_ticks:
        plot.xaxis.set_major_locator(ticker.FixedLocator(chart.x_ticks))
    elif chart.x_scale == "linear":
        plot.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10]))
    plot.xaxis.set_minor_locator(ticker.NullLocator())
    plot.xaxis.set_major_formatter(_TickText())
    plot.margins(x=0.05 if chart.is_measured_at_points else 0.02)


def _draw_panel(
    plot: Axes, chart: Chart, panel: ChartPanel, styles: dict[str, dict[str, Any]], width_in: float
) -> None:
    names = list(styles)
    for line in panel.lines:
        before = set(plot.get_children())
        _draw_line(plot, line, styles[line.name], has_bars=chart.is_measured_at_points)
        if chart.is_measured_at_points:  # The lines' points stand side by side, so that no bar hides another.
            width_pt = 72 * width_in
            room_pt = 0.5 * width_pt / len(chart.categories) if chart.categories else 0.05 * width_pt
            apart_pt = min(10.0 if chart.categories else 2.4, room_pt / len(names))
            shift_in = (names.index(line.name) - (len(names) - 1) / 2) * apart_pt / 72
            for artist in set(plot.get_children()) - before:
                artist.set_transform(plot.transData + ScaledTranslation(shift_in, 0, plot.figure.dpi_scale_trans))
    plot.set_ylabel(_wrapped(panel.y_label, 1.2))
    plot.yaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
    plot.yaxis.set_major_formatter(_TickText())
    if panel.is_percentage:
        plot.set_ylim(-2, 102)


def _draw_line(plot: Axes, line: ChartLine, style: dict[str, Any], *, has_bars: bool) -> None:
    rows = [(point.x, point.y, *(point.interval or (math.nan, math.nan))) for point in line.points]
    x, y, low, high = np.array(rows, float).T
    if has_bars or len(x) == 1:
        plot.errorbar(
            x,
            y,
            np.abs([y - low, high - y]),
            fmt="none",
            color=style["color"],
            elinewidth=0.7,
            capsize=1.8,
            capthick=0.7,
        )
    elif np.isfinite(low).any():
        plot.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
    plot.plot(x, y, zorder=2 if line.is_faint else 3, **style)


def _add_legend(figure: Figure, chart: Chart, styles: dict[str, dict[str, Any]]) -> float:
    """Puts the legend under the plots, in as many columns as fit. Returns its height in inches."""
    lines = [line for line in chart.lines if line.name]
    if not lines:
        return 0.0
    handles = [Line2D([], [], **styles[line.name]) for line in lines]
    labels = [_wrapped(line.label, figure.get_figwidth() - 0.5) for line in lines]
    for row_count in range(1, len(lines) + 1):
        # Given with their handles, names that start with an underscore are kept.
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=math.ceil(len(lines) / row_count))
        box = legend.get_window_extent()
        if box.width <= 0.98 * figure.bbox.width or row_count == len(lines):
            return box.height / figure.dpi + 0.08
        legend.remove()
    return 0.0


def _have_overlap(labels: Sequence[Any]) -> bool:
    boxes = [label.get_window_extent().padded(1.5) for label in labels]
    return any(box.overlaps(after) for box, after in itertools.pairwise(boxes))


def _part_x_labels(plot: Axes, chart: Chart) -> float:
    """Slants names that run into each other, and leaves such numbers to be chosen. Returns the inches that it takes."""
    if not chart.categories:
        is_linear = chart.x_scale == "linear"
        plot.xaxis.set_major_locator(ticker.MaxNLocator(4) if is_linear else ticker.LogLocator(numticks=6))
        return 0.0
    for label in plot.get_xticklabels():
        label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    return max(label.get_window_extent().height for label in plot.get_xticklabels()) / plot.figure.dpi - 0.1


def _check_room(figure: Figure, plots: Sequence[Axes]) -> None:
    """Refuses a size at which the legend or the labels would be cut off, or leave the plots no room."""
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    is_inside = page.contains(*drawn.min) and page.contains(*drawn.max)
    is_covered = any(legend.get_window_extent().overlaps(plots[-1].bbox) for legend in figure.legends)
    if not is_inside or is_covered or min(min(plot.bbox.size) for plot in plots) < _LEAST_PANEL_IN * figure.dpi:
        raise InputError("The labels and the legend leave the plot no room. Give a larger --size, or shorter --labels.")


class _TickText(ticker.Formatter):
    """Writes each tick's whole value, as in 250k, with no factor or offset in a corner for a reader to miss."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Any) -> list[str]:
        largest = max(map(abs, values), default=0.0)
        factor, suffix = next(((factor, suffix) for least, factor, suffix in _UNITS if largest >= least), (1, ""))
        texts = []
        for value in values:
            if abs(value) <= 1e-12 * largest:
                texts.append("0")
            elif factor / 100 <= abs(value) < 1e12 and suffix and value % (factor / 100) == 0:
                texts.append(f"{value / factor:.10g}{suffix}")
            else:
                texts.append(f"{value:.10g}")
        return [self.fix_minus(text) if text.startswith("-") else text for text in texts]


def _wrapped(text: str, room_in: float) -> str:
    """Lines that fit. A name that is too long for one, such as rollout/ep_len_mean, breaks after a slash."""
    letters = max(round(room_in * _LETTERS_PER_IN), 4)
    words = (word.replace("/", "/ ") if len(word) > letters else word for word in _printable(text).split(" "))
    return "\n".join(textwrap.wrap(" ".join(words), letters))


def _printable(text: str) -> str:
    """Text with a space for each control character, which SVG cannot hold."""
    return "".join(each if each.isprintable() else " " for each in text)
