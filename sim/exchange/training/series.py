"""The points of one logged quantity, and what a restart does to them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.columns import Array

_SAME_WITHIN = 1e-5  # Event files hold float32, and a spreadsheet may round.


class LoggedSeries(NamedTuple):
    steps: Array
    values: Array

    def part(self, which: slice | Array) -> "LoggedSeries":
        return LoggedSeries(self.steps[which], self.values[which])

    def holds(self, other: "LoggedSeries") -> bool:
        """Whether every point of `other` is among these, which must be in order."""
        if len(other.steps) > len(self.steps):
            return False
        # A step may have several points, as when two environments end an episode together.
        rank = np.arange(len(other.steps)) - np.searchsorted(other.steps, other.steps)
        in_turn = np.searchsorted(self.steps, other.steps) + rank
        last = np.searchsorted(self.steps, other.steps, "right") - 1
        return any(self._matches(at, other) for at in (in_turn, last))

    def _matches(self, at: Array, other: "LoggedSeries") -> bool:
        own = self.part(at.clip(0, len(self.steps) - 1))
        is_close = np.allclose(own.values, other.values, rtol=_SAME_WITHIN, atol=0, equal_nan=True)
        return np.array_equal(own.steps, other.steps) and is_close


class LoggedHistory:
    """One quantity through a training's restarts. As in TensorBoard, going back to a step replaces all from it on.

    Attributes:
        abandoned: What each restart replaced, the earliest first.
    """

    def __init__(self) -> None:
        self.abandoned: list[LoggedSeries] = []
        self._parts: list[LoggedSeries] = []

    @property
    def kept(self) -> LoggedSeries | None:
        return _joined(self._parts) if self._parts else None

    def add(self, series: LoggedSeries) -> None:
        """Takes what one start of the training logged. Its steps may go back too."""
        starts = [0, *(np.flatnonzero(np.diff(series.steps) < 0) + 1).tolist()]
        for start, end in zip(starts, [*starts[1:], len(series.steps)], strict=True):
            if end > start:
                self.go_back_to(series.steps[start])
                self._parts.append(series.part(slice(start, end)))

    def go_back_to(self, step: float) -> None:
        dropped = []
        while self._parts and self._parts[-1].steps[-1] >= step:
            part = self._parts.pop()
            cut = int(np.searchsorted(part.steps, step))
            dropped.append(part.part(slice(cut, None)))
            if cut:
                self._parts.append(part.part(slice(cut)))
        if dropped:
            self.abandoned.append(_joined(dropped[::-1]))


def _joined(parts: Sequence[LoggedSeries]) -> LoggedSeries:
    return LoggedSeries(*map(np.concatenate, zip(*parts, strict=True)))
