"""An agent that knows the future has no error, and one that is wrong from some moment parts there."""

import numpy as np
import pytest
from playhead.sim import explain, play, registry
from playhead.sim.core.extras.predictions import review
from playhead.sim.core.view import View

BALL = [0.1, 0.9, 0.1]


def reviewed(run, frame):
    scene = registry.build(run.spec)
    drawn, plain = (scene.draw(run, frame, view) for view in (View(overlays={"prediction": 1.0}), View()))
    return *review(scene, run), len(drawn.items) > len(plain.items)


def test_phyre_s_path_follows_free_fall_until_it_is_wrong():
    frames = np.arange(0, 60, 10)
    path_px = np.column_stack([np.full(6, 25.0), 229 - 0.5 * 58.8 * (frames / 60) ** 2])
    path_px[4:, 0] += 20
    run = play("phyre/lever:000", lambda _: (BALL, {"predicted_path": path_px / 256, "predicted_frames": frames}))
    (errors,), (marker,), is_drawn = reviewed(run, 45)
    assert errors.errors == pytest.approx([0, 0, 0, 0, 20, 20], abs=0.5) and marker.frame == 40 and is_drawn


def test_phyre_s_grids_are_those_that_feedback_gets():
    scene = registry.open_scene("phyre/lever:000")
    grids = scene.feedback(play(scene, lambda _: BALL))[1][:4].copy()
    grids[2:] = 0
    (errors,), (marker,), is_drawn = reviewed(play(scene, lambda _: (BALL, {"predicted_grids": grids})), 61)
    assert errors.errors.tolist() == [0, 0, 100, 100] and marker.frame == 121 and is_drawn


def test_fading_s_path_is_ahead_and_to_the_left():
    """Driving straight on, the robot stays on the axis along which its velocimeter reads."""
    scene = registry.open_scene("fading/point-easy0")
    velocity = next(each for each in scene.describe().observation_fields if each.name == "velocimeter")
    times_s = np.arange(1, 11)[:, None] * scene.describe().frame_s

    def drive(observation):
        return [1, 0], {"predicted_path": times_s * observation[velocity.start : velocity.start + 2]}

    run = play(scene, drive, seed=1)
    assert reviewed(run, 300)[0][0].errors[100:].max() < 0.01 and reviewed(run, 300)[1:] == ([], True)
    run.extras[500] = {"predicted_path": -run.extras[500]["predicted_path"]}
    assert 500 < reviewed(run, 0)[1][0].frame <= 510


def test_stacky_s_grid_counts_wrong_cells():
    scene, run = registry.open_scene("stacky/random"), play("stacky/random", "best")
    run.extras = {step: {"predicted_grids": scene.recall(run, step + 1)[1:].reshape(10, 5, 5)} for step in range(4)}
    run.extras[2]["predicted_grids"][9, 0, :2] = 0.9
    (errors,), (marker,), is_drawn = reviewed(run, 3)
    assert errors.errors.tolist() == [0, 0, 2, 0] and marker.frame == 3 and is_drawn
    assert sum("by 2 cells" in finding.text for finding in explain(run)) == 1


@pytest.mark.parametrize(
    ("extras", "fault"),
    [
        ({"predicted_path": np.zeros((4, 3))}, "shape (moments, 2)"),
        ({"predicted_path": "left"}, "shape (moments, 2)"),
        ({"predicted_path": [[np.nan, 0]]}, "NaN"),
        ({"predicted_path": {"pink": [[0, 0]]}}, "green"),
        ({"predicted_path": np.zeros((2, 2)), "predicted_frames": [5, 1]}, "rise"),
    ],
)
def test_a_prediction_that_cannot_be_drawn_says_why(extras, fault):
    errors, (marker,), is_drawn = reviewed(play("phyre/lever:000", lambda _: (BALL, extras)), 5)
    assert fault in marker.text and not errors and not is_drawn
