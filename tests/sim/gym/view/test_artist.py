"""Runs without a MuJoCo model: pictures, and bars."""

import numpy as np
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.assets import picture_asset
from playhead.sim.core.columns import Columns
from playhead.sim.core.drawing import Label, Polygons
from playhead.sim.core.pixels import render_pixels
from playhead.sim.core.run import Run
from playhead.sim.core.view import View
from playhead.sim.gym.view.artist import Artist


def run_of(**columns):
    return Run(SceneSpec("gym", "gym/Test-v0", {}), frames=Columns(columns))


def test_a_frame_shows_the_picture_that_holds_there_pixel_for_pixel():
    run = run_of(obs=np.zeros(4))
    first, second = np.random.default_rng(0).integers(0, 256, (2, 24, 32, 3), np.uint8)
    run.assets.add(0, {"picture": picture_asset(first)})
    run.assets.add(2, {"picture": picture_asset(second)})
    for frame, expected in ((1.9, first), (3, second)):
        shown = render_pixels(Artist(0.1).draw(run, frame, View()), 32, 24)
        assert np.abs(shown.astype(int) - expected).max() <= 1


def test_without_pictures_each_number_is_a_bar_against_its_largest_so_far():
    run = run_of(obs=np.array([[4.0, 1.0, 0.0], [2.0, -3.0, np.nan], [100.0, 0.0, 0.0]]))
    drawing = Artist(0.1).draw(run, 1, View())
    (bars,) = (item for item in drawing.items if isinstance(item, Polygons))
    heights = bars.vertices_world[:, 2, 1]
    assert (heights / -heights[1]).tolist() == [0.5, -1, 0]
    assert [item.text for item in drawing.items if isinstance(item, Label)] == ["2", "-3", "nan"]


def test_the_bars_of_an_observation_with_parts_are_named():
    drawing = Artist(0.1).draw(run_of(**{"obs/agent": np.array([[4, 1]]), "obs/door": np.array([7])}), 0, View())
    labels = sorted((item for item in drawing.items if isinstance(item, Label)), key=lambda each: each.position_world)
    assert [each.text for each in labels] == ["agent[0]", "4", "agent[1]", "1", "door", "7"]
