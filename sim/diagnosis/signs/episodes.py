"""What the signs share: a verdict on many episodes, the runs to show, and lines to plot."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.run import Run
from ..findings import PlotSeries
from ..lapses import JudgedEpisode

SHOWN_RUNS = 3
_MOST_POINTS = 400


def mostly_bad(episodes: Sequence[JudgedEpisode]) -> bool:
    """Whether at least half of some episodes went badly."""
    return 2 * sum(episode.went_badly for episode in episodes) >= len(episodes) > 0


def clearest_runs(episodes: Sequence[JudgedEpisode], scores: ArrayLike) -> tuple[Run, ...]:
    """Picks the few runs with the highest scores, the highest first. Those with none above 0 show nothing."""
    values = np.asarray(scores, float)
    order = np.argsort(-values, kind="stable")[:SHOWN_RUNS].tolist()
    return tuple(episodes[index].run for index in order if values[index] > 0 or index == order[0])


def line_of(name: str, x: ArrayLike, y: ArrayLike) -> PlotSeries:
    """Makes a line for a plot. A long one is cut down to the means of equal parts."""
    points = np.column_stack([x, y]).astype(float)
    if len(points) > _MOST_POINTS:
        points = np.array([part.mean(axis=0) for part in np.array_split(points, _MOST_POINTS)])
    return PlotSeries(name, tuple(points[:, 0].tolist()), tuple(points[:, 1].tolist()), style="line")
