from dataclasses import replace

import numpy as np
import pytest
from phyre_tasks import ENGINES, KNOCK, MISS, attempt, drop, sealed, shelf
from playhead.sim import phyre, registry
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.columns import Columns
from playhead.sim.core.drawing import Discs, Label, Lines, Picture, Polygons
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.core.view import View
from playhead.sim.phyre.agents.simple import RandomAgent, SearchAgent
from playhead.sim.phyre.scene import PhyreScene
from playhead.sim.phyre.view import preview
from playhead.sim.phyre.world.attempt import OUTSIDE_RULES, add_ball_edit, no_ball_edit

each_engine = pytest.mark.parametrize("engine", ENGINES)


def items(drawing, kind):
    return [item for item in drawing.items if isinstance(item, kind)]


def disc(drawing, pick_id):
    """The centre and radius of the first disc with a pick id, or None."""
    for item in items(drawing, Discs):
        if item.pick_ids is not None and pick_id in item.pick_ids:
            row = list(item.pick_ids).index(pick_id)
            return (*item.centers_world[row], item.radii_world[row])
    return None


def findings(scene, run):
    return {finding.kind: finding for finding in scene.explain(run)}


def assert_same_frames(a, b, stop=None):
    for name in a.frames:
        np.testing.assert_array_equal(a.frames[name][:stop], b.frames[name][:stop])


def test_the_largest_ball_solves_00005_174(official_tasks):
    runner = Runner.start(registry.open_scene("phyre/00005:174"))
    runner.act((0.45, 0.78, 1))
    assert runner.run.outcome == "solved"
    assert disc(runner.scene.draw(runner.run, 0, View()), len(runner.scene.task.bodies)) == (114, 198, 32)


def test_00000_000_plays_with_no_ball_and_is_not_solved(official_tasks):
    runner = Runner.start(registry.open_scene("phyre/00000:000"))
    runner.edit(no_ball_edit())
    run = runner.run
    assert (run.outcome, run.last_frame, runner.scene.failure(run)) == ("unsolved", 1000, "no ball")
    assert run.frames["poses"][-1, 0, 1] < run.frames["poses"][0, 0, 1] - 10


def test_bars_of_00020_000_reach_outside_the_scene_unclamped(official_tasks):
    from playhead.sim.core.drawing.projection import Projection

    runner = Runner.start(registry.open_scene("phyre/00020:000"))
    drawing = runner.scene.draw(runner.run, 0, View())
    bars = items(drawing, Polygons)[0]
    assert bars.vertices_world.max() > 260
    assert phyre.object_features(runner.scene.task)[:, :2].max() > 1
    projection = Projection(drawing, (512, 512), View().orbit)
    crossing = [
        i for i, corners in enumerate(bars.vertices_world) if corners[:, 1].min() < 250 < 256 < corners[:, 1].max()
    ]
    corners = bars.vertices_world[crossing[0]]
    inside = 0.9 * corners[corners[:, 1].argsort()[:2]].mean(axis=0) + 0.1 * corners.mean(axis=0)
    assert projection.pick(projection.to_pixel(inside)) == bars.pick_ids[crossing[0]]


@each_engine
def test_export_has_every_pose_and_the_contact_events(engine):
    scene, run = attempt(shelf(engine), KNOCK)
    poses, contacts = scene.tables(run)["poses"], scene.tables(run)["contacts"]
    assert run.outcome == "solved"
    for name in ("green ball", "red ball"):
        assert poses["frame"][poses["name"] == name].tolist() == list(range(run.frame_count))
    landing = (contacts["name_a"] == "purple bar") & (contacts["name_b"] == "green ball")
    assert contacts["event"][landing].tolist()[:2] == ["begin", "end"]
    assert contacts["event"][landing][-1] == "begin"
    assert contacts["frame"][landing][-1] == run.last_frame - 179
    np.testing.assert_allclose(contacts["y_px"][landing], 5.12, atol=0.6)


@each_engine
def test_a_ball_added_mid_run_keeps_the_past_and_replays_exactly(engine):
    scene, parent = attempt(shelf(engine), MISS)
    branch = Runner.branch(scene, parent, 300)
    predicted = preview.predict_added(scene.task, parent, 300, phyre.Ball(*KNOCK))
    branch.edit(add_ball_edit(*KNOCK))
    run = branch.run
    assert (parent.outcome, run.outcome, run.total_reward) == ("unsolved", "solved", 1)
    assert_same_frames(run, parent, 300)
    np.testing.assert_array_equal(predicted.poses[300:], run.frames["poses"][300:, :3])
    assert disc(scene.draw(run, 299.5, View()), 8) is None
    assert disc(scene.draw(run, 300, View()), 8) == KNOCK
    assert OUTSIDE_RULES in run.labels[0]
    assert OUTSIDE_RULES in scene.draw(run, 0, View()).caption
    assert findings(scene, run)["outside_rules"].frame == 300
    assert preview.path_items(predicted, View())[0].points_world.shape[0] == 3

    second = Runner.branch(scene, run, 320)
    second.edit(add_ball_edit(200, 200, 5))
    replay = Runner.start(PhyreScene(run.spec))
    list(replay.repeat(second.run))
    assert_same_frames(replay.run, second.run)
    np.testing.assert_array_equal(replay.scene.observe(), scene.recall(second.run, second.run.last_frame))


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (add_ball_edit(120, 115, 6), "overlaps the green ball"),
        (add_ball_edit(30, 20, 6), "overlaps the red ball"),
        (add_ball_edit(2, 100, 6), "x is 2"),
        (add_ball_edit(50, 100, np.nan), "radius is nan"),
        (no_ball_edit(), "starts at frame 0"),
        (Edit("spin"), "add_ball"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(edit, words):
    scene, parent = attempt(shelf(), MISS)
    branch = Runner.branch(scene, parent, 500)
    with pytest.raises(InputError, match=words):
        branch.edit(edit)
    np.testing.assert_array_equal(scene.observe(), scene.recall(parent, 500))


def test_a_dragged_ball_is_told_what_is_in_its_way():
    scene, run = attempt(shelf(), MISS)
    assert preview.obstacle(scene.task, run, 500, phyre.Ball(30, 20, 6)) == "The ball overlaps the red ball."
    assert preview.obstacle(scene.task, run, 10, phyre.Ball(30, 20, 6)) == ""


def test_an_invalid_attempt_shows_its_ball_and_why():
    scene, run = attempt(shelf(), (120, 130, 15))
    drawing, found = scene.draw(run, 0, View()), findings(scene, run)
    assert (run.outcome, run.frame_count, scene.failure(run)) == ("invalid", 1, "ball overlaps")
    assert [120, 130] in [item.centers_world[0].tolist() for item in items(drawing, Discs)]
    for text in (items(drawing, Label)[0].text, drawing.caption, found["invalid"].text):
        assert "overlaps the green ball by 3.6 px" in text
    suggested = found["nearest_solution"].better_action
    assert phyre.simulate(scene.task, suggested).solved
    assert np.linalg.norm(np.subtract(phyre.place(scene.task, suggested).balls[0], (120, 130, 15))) < 6


def test_the_ring_fills_with_the_time_of_contact():
    scene, run = attempt(drop("pymunk", 0), MISS)
    arc = items(scene.draw(run, 90, View()), Lines)[-1].points_world[0]
    np.testing.assert_allclose(arc[[0, -1]], [(128, 13.12 + 12), (128, 13.12 - 12)], atol=0.2)
    assert scene.draw(run, 90, View()).caption == "Touching for 1.5 of 3 s."
    assert "self_solving" in findings(scene, run)


def test_overlays_show_the_frames_numbers():
    scene, run = attempt(shelf(), KNOCK)
    run.extras[0] = {
        "ranked_actions": np.array([phyre.to_action([MISS]), run.actions[0]]),
        "ranked_scores": np.arange(2),
    }

    def added_by(name, frame, **options):
        plain = len(scene.draw(run, frame, View(**options)).items)
        drawn = scene.draw(run, frame, View(overlays={name: 1.0}, **options)).items
        return drawn[: len(drawn) - plain] if name == "trails" else drawn[plain:]

    (grid,) = added_by("grid", 61, colour_blind=True)
    np.testing.assert_array_equal(grid.values, phyre.frames(phyre.simulate(scene.task, run.actions[0]))[1])
    assert grid.rgba[2, 2].tolist() == [75, 74, 164, 255]
    np.testing.assert_allclose(added_by("velocities", 30)[0].points_world[0], [(108, 152.4), (108, 145.05)], atol=0.2)
    np.testing.assert_allclose(added_by("trails", 30)[0].points_world[1, [0, -1]], [(108, 160), (108, 152.4)], atol=0.1)
    np.testing.assert_allclose(added_by("contacts", 30)[0].centers_world, [(120, 102.6)], atol=0.1)
    assert [(label.text, label.position_world) for label in added_by("ranked_actions", 0)[2:]] == [
        ("2", MISS[:2]),
        ("1", KNOCK[:2]),
    ]
    run.extras[0] = {"ranked_actions": np.array([1.0, 2.0])}
    assert not added_by("ranked_actions", 0)
    (seen,) = items(scene.draw_observation(run, 0, View()), Picture)
    np.testing.assert_array_equal(seen.values, phyre.observe(scene.task))


@each_engine
def test_a_miss_is_explained_and_its_suggestion_solves_as_a_branch(engine):
    scene, run = attempt(shelf(engine), (90, 160, 10))
    found = findings(scene, run)
    assert scene.failure(run) == "ball missed"
    assert "never touched anything that moves" in found["ball_missed"].text
    assert "closest approach was 97.5 px" in found["closest_approach"].text  # 110.6 - 8 - 5.12
    suggestion = found["nearest_solution"]
    branch = Runner.branch(scene, run, run.decision_frame(suggestion.frame))
    branch.act(suggestion.better_action)
    assert branch.run.outcome == "solved"
    assert np.linalg.norm(np.subtract(phyre.place(scene.task, suggestion.better_action).balls[0], (90, 160, 10))) < 14
    assert {"solved", "first_hit"} < set(findings(scene, branch.run))


@each_engine
def test_a_short_touch_is_timed_and_marked(engine):
    green, ledge = phyre.ball(120, 110.6, 8), phyre.bar(120, 100, 4)
    scene, run = attempt(phyre.Task.build("ledge", [ledge, green], (green, ledge), engine=engine), (108, 130, 10))
    parted = next(scene.explain(run))
    markers = {marker.kind: marker.frame for marker in reversed(scene.markers(run))}
    assert (parted.kind, scene.failure(run)) == ("parted", "parted early")
    assert f"touched for {(parted.frame - 1) // 6 / 10} of 3 s, parted at frame {parted.frame}" in parted.text
    assert (markers["contact made"], markers["contact lost"]) == (1, parted.frame)
    fall_px = 130 - 110.6 - np.sqrt(18**2 - 12**2)
    assert markers["hit"] == pytest.approx(60 * np.sqrt(2 * fall_px / 58.8), abs=2)


def test_a_fruitless_search_does_not_say_unsolvable():
    text = findings(*attempt(sealed(ENGINES[0]), (200, 100, 5)))["no_solution_found"].text
    assert "found at this resolution" in text
    assert "unsolvable" not in text


def test_an_attempt_without_frames_reads_like_one_with_them():
    scene, run = attempt(shelf(), KNOCK)
    bulk = replace(run, frames=Columns())
    assert scene.judge(run.actions[0]) == ("solved", 1.0, run.last_frame)
    assert scene.markers(bulk) == scene.markers(run)
    assert disc(scene.draw(bulk, 100, View()), 6) == disc(scene.draw(run, 100, View()), 6)


def test_an_objects_history():
    scene, run = attempt(shelf(), MISS)
    ball, wall = scene.history(run, 7), scene.history(run, 5)
    assert (ball.name, ball.facts["radius"], ball.facts["mass"]) == ("red ball", "10 px", "2.18 kg")
    assert ball.series["speed (px/s)"][60] == pytest.approx(58.8, abs=1)
    assert ball.series["y (px)"][[0, -1]] == pytest.approx([100, 15.12], abs=0.1)
    assert (wall.facts["motion"], scene.history(run, 8), scene.history(run, -1)) == ("static", None, None)


@pytest.mark.parametrize("tier", ["ball", "two_balls"])
def test_agents(tier):
    task = shelf(tier=tier)
    random, best = RandomAgent(task), SearchAgent(task)
    drawn = [random(None) for _ in range(20)]
    random.reset(0)
    np.testing.assert_array_equal(random(None), drawn[0])
    assert all(phyre.place(task, action).valid for action in drawn)
    action, extras = best(None)
    assert phyre.verdicts(task, [action], stability=True)[0] == 3
    assert extras["ranked_actions"].shape == (len(extras["ranked_scores"]), len(action))


def test_another_engine_is_a_labelled_departure(official_tasks):
    info = registry.open_scene("phyre/00000:000,engine=pymunk").describe()
    assert (info.labels, info.spec.address) == (("pymunk engine",), "phyre/00000:000,engine=pymunk")
    with pytest.raises(InputError, match="box2d, pymunk"):
        registry.resolve("phyre/00000:000,engine=bullet")
    with pytest.raises(InputError, match="nearest are 00000:"):
        registry.resolve("phyre/00000:999")


@pytest.mark.parametrize("setup", ["{}", "[]", "not json", '{"task": 3}'])
def test_a_damaged_setup_is_refused(setup):
    with pytest.raises(InputError, match="stored scene phyre/x"):
        PhyreScene(SceneSpec("phyre", "phyre/x", setup))
