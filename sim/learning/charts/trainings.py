"""Training curves as a chart. The seeds of a method become a mean with an interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.learning import Curve
from ...core.learning.charts import Chart, ChartLine, ChartPanel, ChartPoint
from ...core.text.plurals import counted
from ..evaluation import t_quantile
from .names import MethodMember, methods_of

MOST_POINTS = 500  # A longer log is averaged in parts, as a column has no room for more.
_PARTS = 100
_EPISODES_IN_PART = 10
_X_LABELS = {"step": "Environment steps", "epoch": "Epochs"}


@dataclass(frozen=True)
class TrainingCurves:
    """One training's curves.

    Attributes:
        curves: By the label of the panel that each belongs in.
        by_episode: The labels of those that have a point for each episode, and so are too noisy to draw as they are.
    """

    member: MethodMember
    curves: Mapping[str, Curve]
    by_episode: frozenset[str] = frozenset()


def chart_of_trainings(trainings: Sequence[TrainingCurves], labels: Sequence[str], notes: list[str]) -> Chart:
    """A panel for each quantity, with a line for each method. `notes` gains what a reader of it must know."""
    counters = (curve.x_name for each in trainings for curve in each.curves.values())
    x_names = list(dict.fromkeys("step" if name == "steps" else name for name in counters))
    if len(x_names) > 1:
        raise InputError(
            f"These logs count by {' and by '.join(x_names)}, which cannot share an axis. Draw them apart."
        )
    methods = methods_of([each.member for each in trainings], labels, notes, by_number=True)
    panels, is_averaged = [], False
    for y_label in dict.fromkeys(label for each in trainings for label in each.curves):
        lines = []
        for method in dict.fromkeys(methods):
            own = [each for each, name in zip(trainings, methods, strict=True) if name == method]
            logged = [each for each in own if y_label in each.curves]
            if len(logged) < len(own):
                notes.append(f"{y_label} is missing from {len(own) - len(logged)} of the {len(own)} logs of {method}.")
            if logged:
                seeds = [_thinned(each.curves[y_label], is_by_episode=y_label in each.by_episode) for each in logged]
                is_averaged |= any(
                    len(x) < len(each.curves[y_label].x) for (x, _), each in zip(seeds, logged, strict=True)
                )
                remark = counted(len(own), "seed") if len(set(methods)) < len(methods) else ""
                lines.append(ChartLine(method, _mean_of(seeds, method, notes), remark))
        panels.append(ChartPanel(y_label, tuple(lines)))
    sentences = []
    if len(set(methods)) < len(methods):
        sentences.append("Lines are means over training seeds, and bands are 95% intervals by Student's t.")
    elif len(methods) > 1 and not labels:
        notes.append("To draw several trainings as seeds of one method, give each a --label, the same for those.")
    if is_averaged:
        sentences.append("Neighbouring points of long logs are averaged.")
    x_label = _X_LABELS.get(x_names[0], x_names[0].capitalize())
    return Chart(x_label, tuple(panels), caption=" ".join(sentences))


def _thinned(curve: Curve, *, is_by_episode: bool) -> tuple[Array, Array]:
    """A curve's x and y, with one point for each x. A long one is averaged in parts with equally many points."""
    order = np.argsort(curve.x, kind="stable")
    x, y = np.array(curve.x)[order], np.array(curve.y)[order]
    if len(x) > (_PARTS if is_by_episode else MOST_POINTS):
        count = min(_PARTS, len(x) // _EPISODES_IN_PART)
        x, y = (np.array([part.mean() for part in np.array_split(axis, count)]) for axis in (x, y))
    distinct, which = np.unique(x, return_inverse=True)
    return distinct, np.bincount(which, y) / np.bincount(which)


def _mean_of(seeds: Sequence[tuple[Array, Array]], method: str, notes: list[str]) -> tuple[ChartPoint, ...]:
    """The mean over seeds, where all of them have values, at the steps of the one that logged least often there."""
    if len(seeds) == 1:
        return tuple(map(ChartPoint, seeds[0][0].tolist(), seeds[0][1].tolist()))
    start, end, longest = max(x[0] for x, _ in seeds), min(x[-1] for x, _ in seeds), max(x[-1] for x, _ in seeds)
    if start > end:
        raise InputError(
            f"The logs of {method} share no stretch of steps, so they have no mean. Leave out the one that ends at "
            f"{end:,.0f}, or give each its own --label."
        )
    if end < 0.9 * longest:
        notes.append(
            f"The mean of {method} ends with its shortest seed, at {end:,.0f}. Another reaches {longest:,.0f}."
        )
    shared = [x[(x >= start) & (x <= end)] for x, _ in seeds]
    steps = min((x for x in shared if len(x) >= 2), key=len, default=np.unique([start, end]))
    values = np.array([np.interp(steps, x, y) for x, y in seeds])
    halves = t_quantile(len(seeds) - 1) * values.std(axis=0, ddof=1) / np.sqrt(len(seeds))
    rows = np.column_stack([steps, values.mean(axis=0), halves]).tolist()
    return tuple(ChartPoint(x, mean, (mean - half, mean + half), len(seeds)) for x, mean, half in rows)
