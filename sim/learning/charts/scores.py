"""Scores as a chart: a sweep, success by attempts, a folder's checkpoints by step, or agents side by side."""

import dataclasses
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ...core.errors import InputError, unknown
from ...core.learning import Curve
from ...core.learning.charts import Chart, ChartLine, ChartPanel, ChartPoint
from ...core.learning.sweeps import is_number, sweep_of, value_text
from ...core.privacy.fields import numbered
from ...core.text.plurals import counted
from ..evaluation import mean_and_interval
from ..scores import comparison_note, label_notes
from .names import agent_member, methods_of
from .readings import SUCCESS_LABEL, Across, ScoreReading, read_scores

_MOST_TICKS = 8
_ATTEMPT_TICKS = (1, 2, 5, 10, 20, 50, 100)
_LOG_FROM_RATIO = 10  # Of the largest value to the smallest.


def chart_of_scores(
    curves_by_source: Mapping[str, Sequence[Curve]], labels: Sequence[str], quantities: Sequence[str], notes: list[str]
) -> Chart:
    """A panel for the score and one for any cost, with a line for each method.

    Args:
        labels: The user's names for the agents or methods.
        quantities: The panels to draw, such as "return", or none for all.
        notes: Gains what a reader of the chart must know.
    """
    try:
        across, readings = read_scores(curves_by_source)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, StopIteration) as error:  # A file can hold any facts.
        raise InputError(
            f"The scores in {', '.join(curves_by_source)} are incomplete. Score the agents again."
        ) from error
    readings = drawable(readings, quantities, notes)
    names = line_names(readings, labels, notes)
    notes += _unlike_notes(readings, names)
    if across is Across.AGENTS:
        readings = [dataclasses.replace(each, x=name) for each, name in zip(readings, names, strict=True)]
        names = [""] * len(readings)
    axis, readings = x_axis(across, readings)
    grouped: dict[str, dict[str, list[ScoreReading]]] = defaultdict(lambda: defaultdict(list))
    for reading, name in zip(readings, names, strict=True):
        grouped[reading.y_label][name].append(reading)
    spreads: dict[str, None] = {}
    panels = []
    for y_label, by_name in grouped.items():
        lines = tuple(_line(name, own, spreads) for name, own in by_name.items())
        panels.append(ChartPanel(y_label, lines, is_percentage=y_label == SUCCESS_LABEL))
    caption = f"Means with 95% intervals by Student's t, over {' or '.join(spreads)}." if spreads else ""
    return dataclasses.replace(axis, panels=tuple(panels), caption=caption)


def _unlike_notes(readings: Sequence[ScoreReading], names: Sequence[str]) -> list[str]:
    """Why the lines are not like for like. The folds of one line are meant to differ."""
    by_fold: dict[str, dict[int, Curve]] = defaultdict(dict)
    folds: dict[str, set[str]] = defaultdict(set)
    for reading, name in zip(readings, names, strict=True):
        by_fold[repr(reading.fold)][id(reading.curve)] = reading.curve
        folds[name].add(repr(reading.fold))
    notes = [comparison_note(list(curves.values())) for curves in by_fold.values()]
    if len(set(map(frozenset, folds.values()))) > 1:
        notes.append("These lines are not from the same folds.")
    notes += label_notes((name, reading.curve) for reading, name in zip(readings, names, strict=True))
    return list(filter(None, notes))


def line_names(readings: Sequence[ScoreReading], labels: Sequence[str], notes: list[str]) -> list[str]:
    """The name of each reading's line: its agent's method, and whatever else differs between the readings."""
    agents = list(dict.fromkeys(reading.agent for reading in readings))
    methods = dict(
        zip(agents, methods_of(list(map(agent_member, agents)), labels, notes, by_number=False), strict=True)
    )
    kinds = dict.fromkeys(kind for reading in readings for kind in reading.context)
    told = [kind for kind in kinds if kind == "label" or len({each.context.get(kind) for each in readings}) > 1]
    return [", ".join(filter(None, [methods[each.agent], *map(each.context.get, told)])) for each in readings]


def x_axis(across: Across, readings: Sequence[ScoreReading]) -> tuple[Chart, list[ScoreReading]]:
    """A chart with no panels yet whose x axis suits the readings, and the readings with their places on it as x."""
    axis = _x_axis(across, readings)
    places = {text: at for at, text in enumerate(dict.fromkeys(repr(reading.x) for reading in readings))}
    return axis, [dataclasses.replace(each, x=places[repr(each.x)] if axis.categories else each.x) for each in readings]


def _x_axis(across: Across, readings: Sequence[ScoreReading]) -> Chart:
    values = list({repr(reading.x): reading.x for reading in readings}.values())
    if across is Across.TRAINING:
        return Chart(across.value, ())
    if across is Across.ATTEMPTS:
        return attempts_axis(int(max(values)))
    if across is Across.AGENTS:
        return Chart(across.value, (), categories=tuple(values), is_measured_at_points=True)
    name = next(iter(sweep_of(readings[0].curve))).rpartition(".")[2]
    if not all(map(is_number, values)):
        categories = _categories(name, values)
        return Chart(name, (), categories=categories, is_measured_at_points=True)
    numbers = sorted(set(map(float, values)))
    ticks = tuple(numbers) if len(numbers) <= _MOST_TICKS else ()
    return Chart(name, (), x_scale=_scale_for(numbers), x_ticks=ticks, is_measured_at_points=True)


def attempts_axis(attempt_count: int) -> Chart:
    """A chart with no panels yet, for success curves. Many attempts are on a log scale, as AUCCESS weighs them."""
    if attempt_count <= _LOG_FROM_RATIO:
        return Chart(Across.ATTEMPTS.value, (), x_ticks=tuple(range(1, attempt_count + 1)))
    ticks = tuple(tick for tick in _ATTEMPT_TICKS if tick <= attempt_count)
    return Chart(Across.ATTEMPTS.value, (), x_scale="log", x_ticks=ticks)


def _categories(name: str, values: Sequence[Any]) -> tuple[str, ...]:
    """Values as the axis names them. Two files of one name, or two secrets, are numbered."""
    texts: list[str] = []
    for value in values:
        texts.append(numbered(value_text(name, value), texts))
    return tuple(texts)


def _scale_for(numbers: Sequence[float]) -> Literal["linear", "log", "symlog"]:
    """A log scale if it spreads sorted numbers more evenly than a linear one does."""
    positive = [number for number in numbers if number > 0]
    if numbers[0] < 0 or len(positive) < 3 or positive[-1] < _LOG_FROM_RATIO * positive[0]:
        return "linear"
    linear, log = (np.diff(each).max() / np.diff(each).sum() for each in (positive, np.log(positive)))
    if linear <= log:
        return "linear"
    return "log" if len(positive) == len(numbers) else "symlog"


def drawable(readings: Sequence[ScoreReading], quantities: Sequence[str], notes: list[str]) -> list[ScoreReading]:
    """The readings of the quantities that were asked for. By default that is all, but for a cost that is always 0."""
    by_word = {reading.y_label.lower(): reading.y_label for reading in readings}
    for quantity in quantities:
        if quantity.lower() not in by_word:
            raise unknown("curve", quantity, by_word)
    wanted = {by_word[quantity.lower()] for quantity in quantities}
    if not wanted:
        wanted = {reading.y_label for reading in readings if reading.y_label != "Cost" or reading.y}
    chosen = [reading for reading in readings if reading.y_label in wanted]
    finite = [reading for reading in chosen if math.isfinite(reading.y)]
    if not finite:
        raise InputError("None of these scores is a finite number, so there is nothing to draw. Check the rewards.")
    if len(finite) < len(chosen):
        notes.append(f"Left out: {counted(len(chosen) - len(finite), 'score')} that are NaN or infinite.")
    return finite


def _line(name: str, readings: Sequence[ScoreReading], spreads: dict[str, None]) -> ChartLine:
    """One method's line. `spreads` gains what its intervals are over."""
    by_x: dict[float, list[ScoreReading]] = defaultdict(list)
    for reading in readings:
        by_x[float(reading.x)].append(reading)
    seed_count, fold_count = len({each.agent for each in readings}), len({repr(each.fold) for each in readings})
    points, remark = [], ""
    for x, own in sorted(by_x.items()):
        by_agent: dict[str, dict[str, float]] = defaultdict(dict)
        for reading in own:
            by_agent[reading.agent][repr(reading.fold)] = reading.y
        if len(by_agent) > 1 or (seed_count > 1 and name):
            values = [statistics.fmean(each.values()) for each in by_agent.values()]
            remark = counted(seed_count, "seed")
            spreads["training seeds"] = None
        elif fold_count > 1:
            values, remark = list(by_agent[own[0].agent].values()), counted(fold_count, "fold")
            spreads["folds"] = None
        else:
            points.append(ChartPoint(x, own[0].y, own[0].interval, own[0].count))
            if own[0].interval:
                spreads[counted(own[0].count, "episode")] = None
            continue
        mean, interval = mean_and_interval(values)
        points.append(ChartPoint(x, mean, (interval[0], interval[1]) if interval else None, len(values)))
    return ChartLine(name, tuple(points), remark if name else "")
