"""What a player sees and reads: outlines, rings, names, and the end of a miss."""

import numpy as np
import pytest
from playhead.sim import phyre, registry
from playhead.sim.core.runner import Runner
from playhead.sim.core.view import View
from playhead.sim.phyre.analysis.events import goal_gaps
from playhead.sim.phyre.analysis.misses import miss_of
from playhead.sim.phyre.puzzles import block, weld
from playhead.sim.phyre.puzzles.collection import entries
from playhead.sim.phyre.view import look
from playhead.sim.phyre.world.actions import Ball, random_actions, to_action
from playhead.sim.phyre.world.attempt import motion_of
from playhead.sim.phyre.world.raster import PALETTE


def attempt(name, action):
    scene = registry.open_scene(f"phyre/{name}")
    runner = Runner.start(scene)
    runner.act(action)
    return scene, runner.run


@pytest.mark.parametrize("stem", [block(10, 10, 20, 40), block(10, 5, 20, 40)], ids=["abutting", "overlapping"])
def test_an_outline_leaves_out_the_seams(stem):
    segments = look.rim(weld(block(0, 0, 30, 10), stem))
    assert np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1).sum() == pytest.approx(2 * (30 + 40), abs=0.2)


def test_a_ring_spreads_from_where_a_ball_lands_and_not_while_it_falls():
    scene, run = attempt("nudge:000", to_action([Ball(220, 100, 10)]))
    frames, floor_y = motion_of(scene.task, run), scene.task.bodies[scene.task.goal[1]].bounds[3]
    radii = np.concatenate([[0.0], frames["ball_radii"][0]])
    landing = int(np.argmax(frames["velocities"][:, 1, 1] > 0))
    track = look.impact_rings(frames, np.tile(radii, (landing + 4, 1)), np.arange(landing + 4))
    assert track.moments.tolist() == [landing, landing + 1, landing + 2, landing + 3]
    rings = track.batch
    assert rings.points_world[-1, :-1].mean(axis=0) == pytest.approx((220, floor_y), abs=1.5)


def test_the_flat_look_has_phyre_s_colours():
    scene, run = attempt("lever:000", to_action([Ball(40, 200, 10)]))
    drawing = scene.draw(run, 0, View(overlays={"flat": 1.0}))
    drawn = {
        tuple(np.round(255 * colour[:3])) for item in drawing.items[:-1] for colour in item.colors
    }  # Less the dots.
    assert drawn == {tuple(PALETTE[index]) for index in (1, 2, 4, 5, 6)}


def test_goals_name_things_as_a_person_would():
    tasks = [phyre.load_task(entry.address.removeprefix("phyre/")) for entry in entries()]
    assert not any(word in task.description for task in tasks for word in ("polygon", "piece", " bar"))
    goals = {task.template: task.description for task in tasks}
    assert "green crate touch the purple floor" in goals["wedge"]
    assert "green beam touch the blue beam" in goals["tower-bridge"]


@pytest.mark.parametrize("name", ["lever:001", "catapult:002", "dominoes:003", "rendezvous:004"])
def test_a_miss_is_cut_short_only_after_its_nearest_moment(name):
    ends = []
    for action in random_actions(phyre.load_task(name), 8, np.random.default_rng(0)):
        scene, run = attempt(name, action)
        if run.outcome == "unsolved":
            miss, gaps = miss_of(scene.task, run), goal_gaps(scene.task, motion_of(scene.task, run))
            assert gaps[: miss.frame + 1].min() <= gaps.min() + 1
            assert not run.frames["touch_steps"][miss.frame + 1 :].any()
            assert gaps.min() < 1 or f"{gaps.min():.0f} px" in miss.text
            ends.append(miss.frame)
    assert np.median(ends) < 500


def test_a_touch_that_comes_too_late_says_so():
    scene, run = attempt("chimney:004", to_action([Ball(120, 216, 23)]))
    assert run.outcome == "unsolved"
    assert run.frames["touch_steps"][-1] > 0
    assert miss_of(scene.task, run).text.endswith("of 3 seconds, and time ran out.")
