"""Numbers through time, stored as their changes. viewer/columns.js reads them.

Most numbers of a drawing follow from a few others: a robot's eye from its head's pose, an outline from its ball's
centre. Such a column is stored as a weighted sum of those others, and is corrected only when it strays too far.

    value / tolerance = (start / 8 + changes so far) / 2 + sum of weight / 65536 * (parent's value / its tolerance)
"""

import numpy as np
from numpy.typing import ArrayLike

from ...sim.core.columns import Array

_LARGEST = 2.0**26  # In tolerances. With the fractions below, it fills 32 bits.
_STEPS = 2  # Of a change, in one tolerance.
_START_STEPS = 8  # Of a start, in one step: what never moves is stored more finely.
_WEIGHT_STEPS = 65536
_FEWEST_MOVES = 24  # A column that moves less often is cheaper alone than as a sum.
_MOST_TERMS = 6
_MOST_PARENTS = 512
_GOOD_ERROR = 0.25  # The mean square by which a sum may miss a column's moves, in tolerances.
_NOISE = 2 / (12 * _STEPS**2)  # The same for a parent's own rounding.


class ColumnWriter:
    """Gathers columns, which it numbers from 0, into streams of whole numbers."""

    def __init__(self) -> None:
        self._count = 0
        self._streams: dict[str, list[Array]] = {
            name: [np.empty(0, int)] for name in ("starts", "counts", "gaps", "changes", "terms", "parents", "weights")
        }
        self._parents: _Parents | None = None

    def add_whole(self, values: ArrayLike) -> int:
        """Adds a column of whole numbers, which are kept exactly, and returns its index."""
        steps = _STEPS * np.asarray(values, np.int64)[None]
        return self._append(_START_STEPS * steps[:, 0], np.zeros(1, int), steps, {})

    def add(self, values: Array, rows: Array, tolerance: float) -> int:
        """Adds the columns of `values[rows]`, and returns the first one's index."""
        moving = np.flatnonzero((values != values[0]).any(axis=0))
        starts = np.rint(_scaled(values[0], tolerance) * _STEPS * _START_STEPS)
        wanted = _scaled(values[:, moving].T[:, rows], tolerance)
        origins = starts[moving, None] / _START_STEPS
        steps = np.rint(wanted * _STEPS - origins)
        parents = self._parents = self._parents or _Parents(len(rows))
        terms: dict[int, tuple[Array, Array]] = {}
        summed = []
        for at in np.flatnonzero(np.count_nonzero(np.diff(steps), axis=1) >= _FEWEST_MOVES).tolist():
            if (found := parents.sum_for(wanted[at])) is None:
                parents.add(self._count + moving[at], wanted[at], (origins[at] + steps[at]) / _STEPS)
            else:
                terms[moving[at]], wanted[at] = found[:2], wanted[at] - found[2]
                summed.append(at)
        if summed:
            rests = wanted[summed] * _STEPS
            is_steady = np.ptp(rests, axis=1) < 1.9 * _STEPS
            middles = np.where(is_steady, (rests.min(axis=1) + rests.max(axis=1)) / 2, rests[:, 0])
            starts[moving[summed]] = np.rint(middles * _START_STEPS)
            steps[summed] = _corrections(rests - starts[moving[summed], None] / _START_STEPS)
        return self._append(starts, moving, steps, terms)

    def streams(self) -> dict[str, Array]:
        """All the columns so far, as the viewer reads them."""
        return {name: np.concatenate(chunks) for name, chunks in self._streams.items()}

    def _append(self, starts: Array, moving: Array, steps: Array, terms: dict[int, tuple[Array, Array]]) -> int:
        """Appends columns to the streams, and returns the first one's index. Only `moving` ones have `steps`."""
        changes = np.diff(steps)
        is_restless = np.count_nonzero(changes, axis=1) > 0.6 * changes.shape[1]  # Then a 0 costs less than a gap.
        rows, moments = np.nonzero((changes != 0) | is_restless[:, None])
        counts, term_counts = np.zeros((2, len(starts)), int)
        counts[moving] = np.bincount(rows, minlength=len(moving))
        gaps = np.where(np.diff(rows, prepend=-1) > 0, moments, np.diff(moments, prepend=0) - 1)
        for column, (parents, weights) in terms.items():
            term_counts[column] = len(parents)
            self._streams["parents"].append(parents)
            self._streams["weights"].append(weights)
        added = {"starts": starts, "counts": counts, "gaps": gaps, "changes": changes[rows, moments]}
        for name, values in (added | {"terms": term_counts}).items():
            self._streams[name].append(values.astype(np.int64))
        self._count += len(starts)
        return self._count - len(starts)


class _Parents:
    """The latest columns that are no sums themselves."""

    def __init__(self, length: int) -> None:
        self._added = 0
        self._indices = np.zeros(_MOST_PARENTS, int)
        self._moves, self._stored = np.zeros((_MOST_PARENTS, length - 1)), np.zeros((_MOST_PARENTS, length))
        self._products = np.zeros((_MOST_PARENTS, _MOST_PARENTS))

    def add(self, index: int, wanted: Array, stored: Array) -> None:
        """Offers a column as a parent, in place of the oldest if there are too many."""
        at, self._added = self._added % _MOST_PARENTS, self._added + 1
        self._indices[at], self._moves[at], self._stored[at] = index, np.diff(wanted), stored
        self._products[at] = self._products[:, at] = self._moves @ self._moves[at]

    def sum_for(self, wanted: Array) -> tuple[Array, Array, Array] | None:
        """Parents, their weights and the sum, by forward selection on the moves from one moment to the next."""
        moves, count = np.diff(wanted), min(self._added, _MOST_PARENTS)
        good, noise = _GOOD_ERROR * len(moves), _NOISE * len(moves)
        # The noise on the diagonal keeps the weights small, since they also multiply the parents' rounding.
        products, overlaps = self._products[:count, :count], self._moves[:count] @ moves
        error, rests, sizes = moves @ moves, overlaps.copy(), products.diagonal() + noise
        chosen, directions = list[int](), np.zeros((_MOST_TERMS, count))
        while error > good:
            if len(chosen) == min(_MOST_TERMS, count):
                return None
            best = int(np.argmax(rests**2 / sizes))
            length = np.sqrt(sizes[best])
            direction = (products[best] - directions[:, best] @ directions) / length
            share = rests[best] / length
            error, rests, sizes = error - share**2, rests - share * direction, np.maximum(sizes - direction**2, noise)
            directions[len(chosen)] = direction
            chosen.append(best)
            rests[chosen] = 0.0
        ridge = products[np.ix_(chosen, chosen)] + noise * np.eye(len(chosen))
        weights = np.rint(np.linalg.solve(ridge, overlaps[chosen]) * _WEIGHT_STEPS)
        total = weights / _WEIGHT_STEPS @ self._stored[chosen]
        is_in_range = np.abs(wanted - total).max() <= _LARGEST
        return (self._indices[chosen], weights.astype(int), total) if is_in_range else None


def _scaled(values: Array, tolerance: float) -> Array:
    """The values in tolerances, within what the streams can hold."""
    return np.nan_to_num(values.astype(float) / tolerance).clip(-_LARGEST, _LARGEST)


def _corrections(rests: Array) -> Array:
    """Whole steps that start at 0 and stay within a tolerance of each row, changing as seldom as they can."""
    steps, held = np.zeros(rests.shape), np.zeros(len(rests))
    if np.abs(rests).max() <= _STEPS:
        return steps
    for moment in range(1, rests.shape[1]):
        rest = rests[:, moment]
        steps[:, moment] = held = np.where(np.abs(rest - held) > _STEPS, np.rint(rest), held)
    return steps
