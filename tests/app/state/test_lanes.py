"""The timeline's axis and its plotted values, with no window."""

import numpy as np
import pytest
from playhead.app.state.timeline.time_axis import TimeAxis
from playhead.sim import play, registry
from playhead.sim.core.extras.predictions import review
from playhead.sim.core.run import Span
from playhead.sim.debug.series import MAX_POINTS, Series, contact_series, error_series


def test_zooming_keeps_the_frame_under_the_mouse_and_stays_within_the_run():
    axis = TimeAxis()
    axis.follow(0, 1000)
    axis.zoom(4, 200)
    assert axis.shown == (150, 400)
    axis.pan(5000)
    axis.follow(0, 1000)
    assert axis.shown == (750, 1000)
    axis.follow(500, 1000)
    assert axis.shown[0] < 500 < axis.shown[1]
    axis.zoom(0.1, 500)
    axis.follow(500, 2000)
    assert axis.shown == (0, 2000)


def test_any_part_of_a_long_series_is_few_points_with_its_spike():
    values = np.zeros(100_001)
    values[99_990] = 7
    for first in (0, 50_000.5, 99_980):
        frames, kept = Series(np.arange(100_001), values).between(first, 100_000).thinned
        assert len(frames) < 1.5 * MAX_POINTS and frames[0] <= first and frames[kept == 7].tolist() == [99_990]


@pytest.mark.parametrize(
    ("condition", "frames"),
    [("is above", [20, 60]), ("is below", [0, 50]), ("equals", [10]), ("changes", [10, 20, 40, 50, 60])],
)
def test_a_condition_is_found_where_it_comes_true(condition, frames):
    series = Series(10 * np.arange(7), np.array([0, 0.1, 2, 2, np.nan, 0, 3], np.float32))
    assert series.frames_where(condition, float(np.float32(0.1))).tolist() == frames


def test_the_error_of_a_prediction_is_plotted_at_the_frame_it_was_about():
    scene, run = registry.open_scene("stacky/random"), play("stacky/random", "greedy")
    run.extras = {step: {"predicted_grids": scene.recall(run, step + 1)[1:].reshape(10, 5, 5)} for step in range(4)}
    run.extras[2]["predicted_grids"][9, 0, :2] = 1
    ((name, series),) = error_series(review(scene, run)[0]).items()
    assert name == "Error of grids (cells)" and series.is_default
    assert [series.at(frame) for frame in range(5)] == [None, 0, 0, 2, 0]


def test_a_contact_and_its_span_last_as_long_as_the_goal_bodies_touch():
    scene = registry.open_scene("phyre/nudge:000")
    run = play(scene, lambda _: scene.task.solution)
    touching = np.flatnonzero(run.frames["touch_steps"])
    span = [marker for marker in scene.markers(run) if isinstance(marker, Span)][-1]
    assert span.last_frame == touching[-1] and set(range(span.frame, span.last_frame)) <= set(touching)
    name = "Contact: " + " and ".join(sorted(map(scene.task.name, scene.task.goal)))
    series = contact_series(scene.contacts(run), run.last_frame)[name]
    assert (series.at(0), series.at(span.frame + 90)) == (0, 1)
