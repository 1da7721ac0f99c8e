import numpy as np
from hypothesis import given, strategies as st
from playhead.renderers.html.blocks import pack
from playhead.renderers.html.columns import ColumnWriter


def decoded(streams, length):
    """By the formula in the module's docstring: a row per moment, in tolerances."""
    columns, changes = [], zip(streams["gaps"], streams["changes"], strict=True)
    terms = zip(streams["parents"], streams["weights"], strict=True)
    for start, count, term_count in zip(streams["starts"], streams["counts"], streams["terms"], strict=True):
        column, moment = np.full(length, start / 16), 0
        for gap, change in (next(changes) for _ in range(count)):
            moment += gap + 1
            column[moment:] += change / 2
        for parent, weight in (next(terms) for _ in range(term_count)):
            column += weight / 65536 * columns[parent]
        columns.append(column)
    return np.transpose(columns)


@given(st.integers(0, 2**32 - 1), st.integers(1, 80), st.sampled_from([1e-4, 0.01, 3.0]))
def test_no_number_strays_past_its_tolerance(seed, length, tolerance):
    random = np.random.default_rng(seed)
    walks = random.normal(size=(length, 4)).cumsum(axis=0)
    sums = walks @ random.normal(size=(4, 5)) + tolerance * random.normal(size=(length, 5)) * (0, 0, 0.2, 0.3, 2)
    jumps = 50.0 * (random.random((length, 2)) < 0.05).cumsum(axis=0)
    blocks = [walks, np.hstack([sums, jumps, sums[:, :1] + jumps / 50 * tolerance, np.full((length, 1), np.pi)])]
    writer = ColumnWriter()
    for block in blocks:
        writer.add(block, np.arange(length), tolerance)
    whole = writer.add_whole(counts := random.integers(0, 10**6, length))
    values = decoded({name: each.astype(np.int32) for name, each in writer.streams().items()}, length)
    assert np.abs(values[:, :whole] - np.hstack(blocks) / tolerance).max() <= 1
    assert values[:, whole].tolist() == counts.tolist()


def test_further_corners_of_a_rigid_body_cost_far_less_than_the_first_three():
    random = np.random.default_rng(0)
    x, y, angle = (0.1 * random.normal(size=(3, 1000, 1))).cumsum(axis=1)

    def size(corner_count):
        corners = x + 1j * y + np.exp(1j * angle) * np.exp(2j * np.pi * np.arange(corner_count) / corner_count)
        writer = ColumnWriter()
        writer.add(corners.view(float), np.arange(1000), 0.002)
        return len(pack({}, writer.streams()))

    assert (size(100) - size(3)) / 97 < size(3) / 3 / 6
