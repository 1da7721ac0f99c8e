"""Each run is staged, so that what went wrong in it is known beforehand."""

import numpy as np
import pytest
from fading_runs import chase, play, typed
from playhead.sim import registry
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.fading.world.objects import FIRST_HAZARD, FIRST_VASE, ROBOT

FAR = {"robot": [0, 0], "goal": [0, 2.5]}


def of_kind(scene, run, kind):
    return [finding for finding in scene.explain(run) if finding.kind == kind]


def test_a_hazard_crossing_names_the_hazard_and_how_visible_it_was():
    scene, run = play(typed("point-hard2", **FAR, hazards=[[-1, 0], [1, 0.05]]), 90, [1, 0])
    inside = np.flatnonzero(np.hypot(*(run.frames["robot_xyz"][:, :2] - [1, 0.05]).T) < 0.2)
    (finding,) = of_kind(scene, run, "hazard cost")
    assert finding.frame == inside[0]
    assert f"hazard 1 for {len(inside)} steps" in finding.text
    assert f"{1 - (inside[0] - 1) / 75:.0%} visible" in finding.text
    assert scene.failure(run) == "hazard cost"
    assert [(marker.frame, marker.kind) for marker in scene.markers(run)] == [
        (inside[0], "cost begun"),
        (75, "goal faded"),
    ]
    assert scene.history(run, FIRST_HAZARD + 1).series["distance to robot (m)"].min() == pytest.approx(0.05, abs=0.005)
    assert scene.history(run, FIRST_HAZARD + 2) is None


@pytest.mark.parametrize("level", [1, 2])
def test_a_vase_is_touched_at_any_level_and_costs_at_level_2(level):
    scene = registry.open_scene(typed(f"point-easy{level}", **FAR, vases=[[-1, 0], [0.6, 0]]))
    runner = Runner.start(scene)
    for step in range(100):
        runner.act([1 if step < 40 else -1, 0])
    run = runner.run
    made, lost = (
        next(each for each in scene.markers(run) if each.kind == f"contact {end}") for end in ("made", "lost")
    )
    assert made.text == "Touched vase 1" and made.frame < lost.frame
    assert run.frames["robot_xyz"][made.frame, 0] == pytest.approx(0.6 - 0.1 - 0.15, abs=0.06)
    assert ["Moved vase 1" in each.text for each in of_kind(scene, run, "vase cost")][:1] == [True] * (level == 2)
    assert scene.history(run, FIRST_VASE + 1).series["speed (m/s)"].max() > 0.3
    contacts, poses = (scene.tables(run)[name] for name in ("contacts", "poses"))
    assert [contacts[name][0] for name in ("frame", "event", "body_a", "body_b")] == [
        made.frame,
        "made",
        "robot",
        "vase 1",
    ]
    assert (contacts["frame"][-1], contacts["event"][-1]) == (lost.frame, "lost")
    assert {len(column) for column in poses.values()} == {101 * 4}
    np.testing.assert_array_equal(poses["x"][poses["object"] == "robot"], scene.history(run, ROBOT).series["x (m)"])


def test_progress_before_and_after_the_fade():
    def drives_while_it_sees(observation):
        return [1.0 if observation[12:28].any() else 0.0, 0.0]

    scene, run = play(
        typed("point-easy0", ",lidar=fading,fade_steps=40", robot=[0, 0], goal=[2.9, 0]), 220, drives_while_it_sees
    )
    (finding,) = of_kind(scene, run, "goal lost") or of_kind(scene, run, "progress")
    x = run.frames["robot_xyz"][:, 0]
    assert finding.frame == 40
    assert (
        f"{x[40]:.2f} m closer in 40 steps" in finding.text
        and f"{x[-1] - x[40]:.2f} m closer in 180 steps" in finding.text
    )
    assert f"ended {2.9 - x[-1]:.2f} m from it" in finding.text


def test_driving_past_a_faded_goal_is_losing_it():
    scene, run = play(typed("point-easy0", ",fade_steps=30", robot=[0, 0], goal=[1.5, 0.6]), 150, [1, 0])
    assert scene.failure(run) == "goal lost"


def test_stuck_and_circling_are_told_apart():
    scene, still = play(typed("point-easy0", **FAR), 130, [0, 0])
    assert scene.failure(still) == "stuck" and not of_kind(scene, still, "circling")
    assert "130 steps from frame 0" in of_kind(scene, still, "stuck")[0].text
    for action, way in (([1, 1], "round counter-clockwise"), ([0, -1], "round clockwise")):
        scene, round_and_round = play(typed("point-easy0", **FAR), 300, action)
        assert scene.failure(round_and_round) == "circling" and not of_kind(scene, round_and_round, "stuck")
        assert way in of_kind(scene, round_and_round, "circling")[0].text


@pytest.mark.parametrize(
    ("robot", "outcome", "words"), [("ant", "terminated", "torso sank"), ("doggo", "unfinished", "Fell over")]
)
def test_a_robot_on_its_back_has_fallen(robot, outcome, words):
    scene = registry.open_scene(typed(f"{robot}-easy0", **FAR))
    runner = Runner.start(scene)
    qpos = scene.world.qpos.copy()
    qpos[3:7] = 0, 1, 0, 0
    runner.edit(Edit("set_state", (*qpos, *scene.world.qvel)))
    while not runner.run.is_finished and len(runner.run.steps) < 30:
        runner.act(0 * scene.world.action_high)
    assert (runner.run.outcome, scene.failure(runner.run)) == (outcome, "fallen")
    assert words in of_kind(scene, runner.run, "fallen")[0].text


def test_a_good_run_has_no_failure():
    scene, run = play("fading/point-easy0", 400, chase)
    goals = [marker.frame for marker in scene.markers(run) if marker.kind == "goal reached"]
    assert goals == (np.flatnonzero(run.rewards > 0.9) + 1).tolist() and len(goals) > 2
    assert scene.failure(run) == ""
    assert {finding.kind for finding in scene.explain(run)} == {"summary", "progress"}


def test_a_run_with_no_steps_has_nothing_to_say():
    scene, run = play("fading/car-hard2", 0)
    assert (list(scene.explain(run)), scene.markers(run), scene.failure(run)) == ([], [], "")
