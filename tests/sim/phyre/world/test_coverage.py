"""The painter for many poses at once, against the plain one, which is checked against PHYRE's own pictures."""

import numpy as np
import pytest
from playhead.sim.phyre.world import painting
from playhead.sim.phyre.world.bodies import Circle, bar, convex, jar
from playhead.sim.phyre.world.coverage import covered_pixels

SHAPES = [
    *(Circle(radius_px) for radius_px in (0.3, 0.5, 2, 12.5, 13, 31.7, 150)),
    *bar(0, 0, 200).shapes,
    *jar(0, 0, 40).shapes,
    convex([(-9, -4), (30, 0), (2, 11)]),
    convex([(-150, -150), (150, -150), (150, 150), (-150, 150)]),
    convex([(20 * np.cos(turn), 14 * np.sin(turn)) for turn in np.arange(8) * np.pi / 4]),
]


def awkward_poses(rng, count):
    """Poses in and around the grid. Many lie on a tie between pixels, or have edges that are all but flat."""
    poses = np.column_stack([rng.uniform(-40, 296, (count, 2)), rng.uniform(-9, 9, count)])
    poses[::2, :2] = np.round(2 * poses[::2, :2]) / 2
    poses[::3, 2] = rng.integers(4, size=count)[::3] * np.pi / 2 + rng.choice([0, 2e-6, -2e-5, 1e-3], count)[::3]
    return np.concatenate([poses, [(np.nan, np.nan, np.nan), (np.inf, 9, 0), (9, -1e30, 0), (99, 99, 1e9)]])


@pytest.mark.parametrize("number", range(len(SHAPES)))
def test_a_shape_covers_the_pixels_that_the_plain_painter_gives_it(number):
    figures, poses = painting.Figures.of([[SHAPES[number]]], [1]), awkward_poses(np.random.default_rng(number), 90)
    grids = np.zeros((len(poses), 256, 256), np.uint8)
    painting.paint(grids, figures, poses[:, None], np.array([True]))
    assert grids.any()
    for pose, grid, pixels in zip(poses, grids, covered_pixels(figures, 0, poses), strict=True):
        assert np.array_equal(pixels, np.flatnonzero(grid)), pose
    assert not any(map(len, covered_pixels(figures, 0, poses[-2:])))
