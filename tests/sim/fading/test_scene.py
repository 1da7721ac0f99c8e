import math
import pickle
import zlib

import numpy as np
import pytest
from fading_runs import ROBOTS, assert_same_run, chase, play, typed
from playhead.sim import registry
from playhead.sim.core.drawing import Label, Solids
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.core.view import View
from playhead.sim.fading.simulator import SIMULATOR
from playhead.sim.fading.world import objects
from playhead.sim.fading.world.objects import FIRST_HAZARD, FIRST_VASE, GOAL, ROBOT, move_edit


def shape_of(drawing, pick_id):
    """The position and colour of an object's first shape."""
    for item in drawing.items:
        if isinstance(item, Solids) and item.pick_ids is not None and pick_id in item.pick_ids:
            row = item.pick_ids.tolist().index(pick_id)
            return item.positions_world[row], item.colors[row]
    return None


def overlay_items(scene, run, frame, name):
    return [item for item in scene.draw(run, frame, View(overlays={name: 1.0})).items if item.role == "overlay"]


def test_the_catalogue_resolves_and_departures_are_labelled():
    built_in = [entry.address for entry in SIMULATOR.catalogue() if entry.collection == "Built in"]
    assert len(built_in) == 46
    assert all(registry.resolve(address).address == address for address in built_in)
    assert registry.open_scene("fading/ant-hard2").describe().labels == ()
    info = registry.open_scene("fading/point-easy1,lidar=fading,fade_steps=40").describe()
    assert info.labels == ("lidar fades with the object", "fades in 40 steps")
    assert registry.resolve(info.spec.address) == info.spec


def test_a_branch_repeats_its_parent_across_goal_moves():
    scene, run = play("fading/point-hard2", 420, chase, seed=4)
    met = np.flatnonzero(run.frames["goal_met"])
    assert len(met) >= 2 and run.total_cost > 0
    for frame in (0, 50, met[0] - 1, met[0], 419):
        branch = Runner.branch(registry.build(run.spec), run, int(frame))
        list(branch.repeat(run))
        assert_same_run(branch.run, run)
    np.testing.assert_allclose(scene.recall(run, 420), scene.observe(), rtol=1e-6)


@pytest.mark.parametrize("robot", ROBOTS)
def test_edits_move_things_and_replay_exactly(robot):
    scene, parent = play(f"fading/{robot}-easy1", 8)
    runner, space = Runner.branch(scene, parent, 5), scene.describe().action_space
    places = {ROBOT: (2.0, 2.0), GOAL: (2.0, 3.0), FIRST_HAZARD + 3: (2.05, 2.0), FIRST_VASE: (-3.0, 1.0)}
    for pick_id, xy in places.items():
        runner.edit(move_edit(pick_id, xy))
    run = runner.run
    for pick_id, xy in places.items():
        assert objects.object_xy(run, 5, pick_id) == pytest.approx(xy)
        assert objects.object_xy(run, 4, pick_id) == objects.object_xy(parent, 4, pick_id)
    assert run.frames["robot_heading"][5] == pytest.approx(parent.frames["robot_heading"][5])
    step = runner.act(0 * space.high)
    assert step.cost == 1 and abs(step.reward) < 0.1
    runner.edit(move_edit(ROBOT, (0, 3), yaw=1.0))
    assert scene.world.yaw == pytest.approx(1.0)
    for _ in range(10):
        runner.act(0.3 * space.high)
    for frame in (0, 5, 9):
        again = Runner.branch(registry.build(run.spec), run, frame)
        list(again.repeat(run))
        assert_same_run(again.run, run)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (move_edit(FIRST_HAZARD + 8, (0, 0)), "no hazard 8"),
        (move_edit(GOAL, (math.nan, 0)), "goal's new x is NaN"),
        (Edit("move_goal"), r"\[x, y\]"),
        (Edit("paint"), "Unknown edit"),
    ],
)
def test_a_bad_edit_changes_nothing(edit, message):
    scene, _ = play("fading/point-easy1", 2)
    before = pickle.dumps(scene.checkpoint())
    with pytest.raises(InputError, match=message):
        scene.edit(edit)
    assert pickle.dumps(scene.checkpoint()) == before


@pytest.mark.parametrize("robot", ROBOTS)
def test_every_view_draws_without_disturbing_the_live_state(robot):
    scene, run = play(f"fading/{robot}-hard2", 6)
    info, before = scene.describe(), pickle.dumps(scene.checkpoint())
    for camera in info.cameras:
        drawing = scene.draw(run, 2.5, View(camera, {each.name: 1.0 for each in info.overlays if each.name != "depth"}))
        assert all(shape_of(drawing, pick_id) is not None for pick_id in objects.pick_ids(run))
        assert math.dist(shape_of(drawing, ROBOT)[0], run.frames["robot_xyz"][2]) < 0.3
    assert pickle.dumps(scene.checkpoint()) == before


def test_poses_are_interpolated_and_goals_jump():
    scene, run = play(typed("point-easy0", robot=[0, 0], goal=[0.6, 0]), 40, [1, 0])
    met = int(run.frames["goal_met"].argmax())
    before, between, after = (scene.draw(run, met - back, View()) for back in (1, 0.25, 0))
    start, end = shape_of(before, ROBOT)[0], shape_of(after, ROBOT)[0]
    assert end[0] - start[0] > 0.005
    np.testing.assert_allclose(shape_of(between, ROBOT)[0], 0.25 * start + 0.75 * end, atol=1e-6)
    assert shape_of(between, GOAL)[0][:2] == pytest.approx([0.6, 0]) != shape_of(after, GOAL)[0][:2]


def test_the_goal_fades_and_its_outline_and_timer_stay():
    scene, run = play(typed("point-hard0", robot=[0, 0], goal=[1, 0.5]), 80, [0, 0])
    view = scene.describe().default_view()
    full, part, gone = (shape_of(scene.draw(run, frame, view), GOAL)[1][3] for frame in (0, 15, 80))
    assert (part, gone) == pytest.approx((0.8 * full, 0))
    assert shape_of(scene.artist.draw_plain(run.frames, 80), GOAL) is None
    assert overlay_items(scene, run, 0, "outlines") == []
    (outline,) = overlay_items(scene, run, 80, "outlines")
    np.testing.assert_allclose(np.linalg.norm(outline.points_world[0, :, :2] - [1, 0.5], axis=1), 0.3)
    assert [item.text for item in overlay_items(scene, run, 15, "timers") if isinstance(item, Label)] == [
        "goal: 60 left"
    ]
    played = scene.draw(run, 15, View(overlays={"timers": 1.0}, is_played=True))
    assert [item.text for item in played.items if isinstance(item, Label)] == ["goal: 1.2 s left"]


def test_lidar_rays_end_on_the_objects():
    scene, run = play(typed("car-easy1", robot=[0.2, 0, 1], goal=[1, 1], hazards=[[-1, 0.3]], vases=[[0, -2]]), 0)
    rays = overlay_items(scene, run, 0, "rays")[0]
    np.testing.assert_allclose(rays.points_world[:, 1, :2], [[1, 1], [-1, 0.3], [0, -2]], atol=1e-4)


def test_a_belief_in_the_body_frame_is_drawn_in_the_world():
    scene = registry.open_scene(typed("car-easy0", robot=[1, 0, math.pi / 2], goal=[1, 1]))
    runner = Runner.start(scene)
    runner.act([0, 0], {"goal_belief_xy": [1.0, 0.5]})
    runner.act([0, 0], {"goal_belief_xy": "left"})
    marks, label = overlay_items(scene, runner.run, 0, "belief")
    assert marks.points_world[-1, 1, :2] == pytest.approx([0.5, 1], abs=1e-6)
    assert label.text == "belief: 0.50 m off"
    assert overlay_items(scene, runner.run, 1, "belief") == []


def test_contacts_velocities_and_the_cost_flash_at_a_crash():
    scene, run = play(typed("point-easy2", robot=[0, 0, math.pi / 2], goal=[2, 2], vases=[[0, 0.6]]), 40, [1, 0])
    crash = int(np.argmax(run.frames["vase_contacts"] > 0))
    assert overlay_items(scene, run, 5, "cost") == [] != overlay_items(scene, run, crash, "cost")
    (rings,) = overlay_items(scene, run, crash, "contacts")
    assert rings.points_world[..., 1].max() == pytest.approx(run.frames["robot_xyz"][crash, 1] + 0.15, abs=0.03)
    (arrows,) = overlay_items(scene, run, 10, "velocities")
    speed = (run.frames["robot_xyz"][11, 1] - run.frames["robot_xyz"][9, 1]) / 0.04
    tip, tail = arrows.points_world[0]
    assert tip - tail == pytest.approx([0, speed / 2, 0], abs=0.005)


def test_release_1_0_0_has_its_own_camera():
    cameras = []
    for options in (",vision=true", ",vision=true,release=1.0.0"):
        scene, run = play(typed("car-easy0", options, robot=[0, 0], goal=[1, 1]), 0)
        cameras.append(scene.draw_observation(run, 0, View()).camera)
    assert [(*camera.eye_world, camera.fovy_deg) for camera in cameras] == [
        pytest.approx((0, 0, 0.3, 90)),
        pytest.approx((0, 0.1, 0.3, 45)),
    ]


@pytest.mark.parametrize("robot", ["car", "doggo"])
def test_a_whole_level_2_run_is_small(robot):
    _, run = play(f"fading/{robot}-hard2", 1000)
    arrays = [*run.frames.arrays().values(), *run.steps.arrays().values()]
    arrays += [array for checkpoint in run.checkpoints.values() for array in checkpoint.values()]
    shuffled = [np.frombuffer(array.tobytes(), np.uint8).reshape(-1, array.itemsize).T for array in arrays]
    assert len(run.steps) == 1000
    assert sum(len(zlib.compress(array.tobytes(), 1)) for array in shuffled) < 750_000
