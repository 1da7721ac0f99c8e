"""A logged curve as a row of stretches, whose means and noise tell a real change from an ordinary wobble."""

import math

import numpy as np

from ...core.columns import Array
from ...core.learning import Curve
from ..findings import PlotSeries
from .episodes import line_of
from .estimates import SignSize, bootstrap

LEAST_POINTS = 8
_STRETCHES = 40
_DEVIATIONS_PER_MEDIAN = 1.4826  # Of the absolute values of normal noise.
_BLOCKS = 8


class SmoothCurve:
    """A curve cut into stretches with equally many points.

    Attributes:
        steps, means: The middle and the mean of each stretch.
        noise: How far the mean of a stretch strays by chance, as a standard deviation.
    """

    def __init__(self, curve: Curve, sign: float = 1.0) -> None:
        """Takes a curve of at least `LEAST_POINTS` points. With a `sign` of -1 it is turned over."""
        self.name, self.x_name = curve.y_name, curve.x_name
        self.x, self.y = np.array(curve.x), sign * np.array(curve.y)
        self._parts = np.array_split(np.arange(len(self.x)), min(_STRETCHES, len(self.x)))
        self.steps = np.array([self.x[part].mean() for part in self._parts])
        self.means = np.array([self.y[part].mean() for part in self._parts])
        # Trainers log running means, whose neighbours are alike. So the noise is read from stretches further apart too.
        lags = range(1, max(len(self.means) // 12, 1) + 1)
        self.noise = max(_roughness(self.means, lag) for lag in lags)

    @property
    def last_tenth(self) -> slice:
        """The stretches that stand for the end of the training."""
        return slice(-max(len(self.means) // 10, 1), None)

    def around(self, step: float, width: int = 1) -> slice:
        """The `width` stretches that lie nearest to a step."""
        index = int(np.abs(_running_means(self.steps, width) - step).argmin())
        return slice(index, index + width)

    def highest_before(self, stretches: slice) -> slice | None:
        """The highest row of as many stretches that ends before these begin. None if there is no room for one."""
        width = stretches.stop - stretches.start
        if stretches.start < width:
            return None
        index = int(_running_means(self.means[: stretches.start], width).argmax())
        return slice(index, index + width)

    def noise_over(self, width: int) -> float:
        """How far the mean of `width` stretches in a row strays by chance. A slow wobble does not average out."""
        return max(self.noise / math.sqrt(width), _roughness(_running_means(self.means, width), width))

    def level(self, stretches: slice) -> SignSize:
        """The mean over some stretches. Its interval is that of a bootstrap over blocks of neighbouring points."""
        values = self.y[np.concatenate(self._parts[stretches])]
        blocks = np.array_split(values, min(_BLOCKS, len(values)))
        size = bootstrap([(block.sum(), len(block)) for block in blocks], np.divide)
        least_half = 2 * self.noise / math.sqrt(len(self._parts[stretches]))  # A few points have no spread to draw on.
        return SignSize(size.value, min(size.low, size.value - least_half), max(size.high, size.value + least_half))

    def line(self, name: str) -> PlotSeries:
        """The curve for a plot."""
        return line_of(name, self.x, self.y)


def difference(first: SignSize, second: SignSize) -> SignSize:
    """Takes one level from another that was measured on other points."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return SignSize(value, value - below, value + above)


def _running_means(values: Array, width: int) -> Array:
    """The mean of every `width` values in a row."""
    return np.convolve(values, np.full(width, 1 / width), "valid")


def _roughness(means: Array, lag: int) -> float:
    """Estimates noise from how far each value lies off the line between two others, which a trend does not change."""
    bends = means[2 * lag :] - 2 * means[lag:-lag] + means[: -2 * lag]
    return float(_DEVIATIONS_PER_MEDIAN * np.median(np.abs(bends)) / math.sqrt(6))
