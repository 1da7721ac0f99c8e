"""Numbers through time, stored as their changes. viewer/columns.js reads them.

Most numbers of a drawing follow from a few others: a robot's eye from its head's pose, an outline from its ball's
centre. Such a column is stored as a weighted sum of those others, and is corrected only when it strays too far.

    value / tolerance = (start / 8 + changes so far) / 2 + sum of weight / 65536 * (parent's value / its tolerance)
"""

from typing import NamedTuple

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
_MOST_AT_ONCE = 256  # Columns for which sums are sought together.
_GOOD_ERROR = 0.25  # The mean square by which a sum may miss a column's moves, in tolerances.
_NOISE = 2 / (12 * _STEPS**2)  # The same for a parent's own rounding.


class _Group(NamedTuple):
    """Columns that were added together.

    Attributes:
        moving: The indices of those that have `steps`.
        straying: The rows of `steps` that still hold a sum's errors, for `_corrections` to work on.
        terms: For each column and each of its terms, the parent's index and the weight, which is 0 for no term.
    """

    starts: Array
    moving: Array
    steps: Array
    straying: Array = np.empty(0, int)
    terms: tuple[Array, Array] | None = None


class ColumnWriter:
    """Gathers columns, which it numbers from 0, into streams of whole numbers."""

    def __init__(self) -> None:
        self._count = 0
        self._groups: list[_Group] = []
        self._whole_columns: dict[bytes, int] = {}
        self._parents: _Parents | None = None

    def add_whole(self, values: ArrayLike) -> int:
        """Adds a column of whole numbers, which are kept exactly, and returns its index. Equal ones share it."""
        whole = np.asarray(values, np.int64)
        if (key := whole.tobytes()) not in self._whole_columns:
            steps = _STEPS * whole[None]
            self._whole_columns[key] = self._append(_Group(_START_STEPS * steps[:, 0], np.zeros(1, int), steps))
        return self._whole_columns[key]

    def add_alone(self, values: Array, tolerance: float) -> int:
        """Adds the columns of an array of any length, none as a sum, and returns the first one's index."""
        return self._append(_rounded(values, np.arange(len(values)), tolerance)[0])

    def add(self, values: Array, rows: Array, tolerance: float) -> int:
        """Adds the columns of `values[rows]`, and returns the first one's index."""
        group, wanted = _rounded(values, rows, tolerance)
        starts, moving, steps = group.starts, group.moving, group.steps
        waiting = np.flatnonzero((steps[:, 1:] != steps[:, :-1]).sum(axis=1) >= _FEWEST_MOVES)
        if not len(waiting):
            return self._append(group)
        parents = self._parents = self._parents or _Parents(len(rows))
        term_parents, term_weights = np.zeros((2, len(starts), _MOST_TERMS), int)
        straying, at_once = [], 4
        while len(waiting):
            tried, waiting = waiting[:at_once], waiting[at_once:]
            is_found, indices, weights, rests = parents.sums_for(wanted[tried])
            summed, failed = tried[is_found], tried[~is_found]
            if len(summed):
                columns, rests = moving[summed], rests * _STEPS
                term_parents[columns], term_weights[columns] = indices, weights
                lows, highs = rests.min(axis=1), rests.max(axis=1)
                is_steady = highs - lows < 1.9 * _STEPS
                starts[columns] = np.rint(np.where(is_steady, (lows + highs) / 2, rests[:, 0]) * _START_STEPS)
                steps[summed] = (rests - starts[columns, None] / _START_STEPS) * ~is_steady[:, None]
                straying += summed[~is_steady].tolist()
            if len(failed):  # The first becomes a parent, of which the others may be sums.
                first, waiting = failed[0], np.concatenate([failed[1:], waiting])
                stored = (starts[moving[first]] / _START_STEPS + steps[first]) / _STEPS
                parents.add(self._count + int(moving[first]), wanted[first], stored)
            at_once = min(4 * len(summed) + 2, _MOST_AT_ONCE)
        return self._append(_Group(starts, moving, steps, np.array(straying, int), (term_parents, term_weights)))

    def streams(self) -> dict[str, Array]:
        """All the columns so far, as the viewer reads them."""
        strays = [group for group in self._groups if len(group.straying)]
        if strays:  # All in one go, since that takes a turn of a loop for each moment.
            corrected = _corrections(np.concatenate([group.steps[group.straying] for group in strays]))
            for group in strays:
                group.steps[group.straying], corrected = np.split(corrected, [len(group.straying)])
        streams = {
            name: [np.empty(0, int)] for name in ("starts", "counts", "gaps", "changes", "terms", "parents", "weights")
        }
        for group in self._groups:
            for name, values in _streams_of(group).items():
                streams[name].append(values)
        return {name: np.concatenate(chunks).astype(np.int64) for name, chunks in streams.items()}

    def _append(self, group: _Group) -> int:
        """Appends columns, and returns the first one's index."""
        self._groups.append(group)
        self._count += len(group.starts)
        return self._count - len(group.starts)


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
        self._indices[at], self._moves[at], self._stored[at] = index, wanted[1:] - wanted[:-1], stored
        count = min(self._added, _MOST_PARENTS)
        self._products[at, :count] = self._products[:count, at] = self._moves[:count] @ self._moves[at]

    def sums_for(self, wanted: Array) -> tuple[Array, Array, Array, Array]:
        """Whether each row is near a sum of parents; and for those that are, the parents, weights and what is left."""
        moves = wanted[:, 1:] - wanted[:, :-1]
        count, noise = max(min(self._added, _MOST_PARENTS), 1), _NOISE * moves.shape[1]
        overlaps = moves @ self._moves[:count].T
        is_found, chosen, is_term = self._selected(moves, overlaps, noise)
        chosen, is_term = chosen[is_found], is_term[is_found]
        if not len(chosen):
            return is_found, chosen, chosen, wanted[:0]
        # The noise on the diagonal keeps the weights small, since they also multiply the parents' rounding.
        products = self._products[chosen[:, :, None], chosen[:, None]] * (is_term[:, :, None] & is_term[:, None])
        rows = np.arange(len(chosen))[:, None]
        targets = overlaps[is_found][rows, chosen] * is_term
        weights = np.rint(
            np.linalg.solve(products + noise * np.eye(_MOST_TERMS), targets[..., None])[..., 0] * _WEIGHT_STEPS
        )
        mixes = np.zeros((len(chosen), count))
        np.add.at(mixes, (rows, chosen), weights / _WEIGHT_STEPS)
        used = np.flatnonzero(mixes.any(axis=0))
        rests = wanted[is_found] - mixes[:, used] @ self._stored[used]
        is_in_range = np.abs(rests).max(axis=1) <= _LARGEST
        is_found[is_found] = is_in_range
        return is_found, self._indices[chosen[is_in_range]], weights[is_in_range], rests[is_in_range]

    def _selected(self, moves: Array, overlaps: Array, noise: float) -> tuple[Array, Array, Array]:
        """Forward selection for each row of moves: whether it succeeds, the parents chosen, and which count."""
        row_count, count = overlaps.shape
        products, rows, good = self._products[:count, :count], np.arange(row_count), _GOOD_ERROR * moves.shape[1]
        errors, rests = np.einsum("ij,ij->i", moves, moves), overlaps.copy()
        sizes = np.tile(products.diagonal() + noise, (row_count, 1))
        chosen, is_term = np.zeros((row_count, _MOST_TERMS), int), np.zeros((row_count, _MOST_TERMS), bool)
        directions = np.zeros((row_count, _MOST_TERMS, count))
        for term in range(min(_MOST_TERMS, self._added)):
            is_term[:, term] = errors > good
            if not is_term[:, term].any():
                break
            best = chosen[:, term] = (rests * rests / sizes).argmax(axis=1)
            lengths = np.sqrt(sizes[rows, best])[:, None]
            direction = (products[best] - (directions[rows, None, :, best] @ directions)[:, 0]) / lengths
            shares = rests[rows, best, None] / lengths
            errors -= shares[:, 0] ** 2
            rests -= shares * direction
            sizes = np.maximum(sizes - direction * direction, noise)
            directions[:, term] = direction
            rests[rows[:, None], chosen[:, : term + 1]] = 0.0
        return errors <= good, chosen, is_term


def _rounded(values: Array, rows: Array, tolerance: float) -> tuple[_Group, Array]:
    """The columns of `values[rows]`, each by itself, and the exact values in tolerances of those that move."""
    moving = np.flatnonzero((values != values[0]).any(axis=0))
    starts = np.rint(_scaled(values[0], tolerance) * (_STEPS * _START_STEPS))
    wanted = _scaled(values.T[moving], tolerance)
    if len(rows) != len(values) or (rows != np.arange(len(rows))).any():
        wanted = wanted.take(rows, axis=1)
    return _Group(starts, moving, np.rint(wanted * _STEPS - starts[moving, None] / _START_STEPS)), wanted


def _streams_of(group: _Group) -> dict[str, Array]:
    """What a group adds to the streams."""
    counts, term_counts = np.zeros((2, len(group.starts)), int)
    streams = {"starts": group.starts, "counts": counts, "terms": term_counts}
    if len(group.moving):
        changes = group.steps[:, 1:] - group.steps[:, :-1]
        is_listed = changes != 0
        is_listed[is_listed.sum(axis=1) > 0.6 * changes.shape[1]] = True  # Then a 0 costs less than a gap.
        rows, moments = np.nonzero(is_listed)
        counts[group.moving] = np.bincount(rows, minlength=len(group.moving))
        gaps = moments.copy()
        gaps[1:] -= (moments[:-1] + 1) * (rows[1:] == rows[:-1])
        streams |= {"gaps": gaps, "changes": changes[rows, moments]}
    if group.terms is not None:
        parents, weights = group.terms
        is_term = weights != 0
        streams |= {"terms": is_term.sum(axis=1), "parents": parents[is_term], "weights": weights[is_term]}
    return streams


def _scaled(values: Array, tolerance: float) -> Array:
    """The values in tolerances, within what the streams can hold."""
    scaled = np.divide(values, tolerance, dtype=float)
    if not np.abs(values).max(initial=0.0) <= _LARGEST * tolerance:
        return np.nan_to_num(scaled).clip(-_LARGEST, _LARGEST)
    return scaled


def _corrections(rests: Array) -> Array:
    """Whole steps that start at 0 and stay within a tolerance of each row, changing as seldom as they can."""
    by_moment = np.ascontiguousarray(rests.T)
    steps, held = np.rint(by_moment), np.zeros(len(rests))
    steps[0] = held
    for rest, step in zip(by_moment[1:], steps[1:], strict=True):
        np.copyto(step, held, where=np.abs(rest - held) <= _STEPS)
        held = step
    return steps.T
