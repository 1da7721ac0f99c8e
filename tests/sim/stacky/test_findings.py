import copy

import numpy as np
import pytest
from playhead.sim import registry
from playhead.sim.core.drawing import Label, Picture, Solids
from playhead.sim.core.runner import Runner
from playhead.sim.core.view import View
from playhead.sim.policies.playing import play
from playhead.sim.stacky.agents.simple import GreedyAgent
from playhead.sim.stacky.analysis.findings import move_values


def played(blocks, actions):
    runner = Runner.start(registry.open_scene(f"stacky/random,blocks={blocks}"))
    for action in actions:
        runner.act(action)
    return runner.scene, runner.run


def play_out(game, action):
    game, agent = copy.deepcopy(game), GreedyAgent(game.rules)
    total = game.drop(action)
    while not game.is_over:
        total += game.drop(agent(game.observation)[0])
    return total


@pytest.fixture
def roofed():
    """A slab on a post covers 12 cells, and two more posts reach the ceiling."""
    return played([3, 0, 3, 3], [(0, 0)] * 4)


@pytest.mark.parametrize(
    "address", ["stacky/random", "stacky/original,grid=3x4x8", "tests/stored_formats/stacky-brief-v1.json"]
)
def test_move_values_equal_games_played_out_one_by_one(address, monkeypatch, request):
    monkeypatch.chdir(request.config.rootpath)
    scene = registry.open_scene(address)
    run = play(scene, "random", 5)
    for frame in (run.last_frame // 2, run.last_frame - 1):
        scene.restore(run, frame)
        values = move_values(scene, scene.rules, run, frame)
        assert values.ravel() == pytest.approx([play_out(scene.game, action) for action in np.ndindex(values.shape)])


def test_the_worst_move_comes_with_one_that_gains_what_it_says(roofed):
    scene, run = roofed
    worst = next(finding for finding in scene.explain(run) if finding.kind == "worst move")
    scene.restore(run, worst.frame)
    gain = play_out(scene.game, worst.better_action) - play_out(scene.game, run.actions[worst.frame])
    assert worst.frame == 3
    assert f"lost {gain:.1f}" in worst.text


def test_no_move_loses_more_than_the_game_fell_short_of_a_full_grid():
    scene = registry.open_scene("stacky/random")
    run = play(scene, "best", 0)
    full_grid_return = 175.6
    losses = [each.severity for each in scene.explain(run) if each.better_action is not None]
    assert max(losses, default=0) <= full_grid_return - run.total_reward


def test_holes_and_the_ceiling_are_marked_counted_and_tabled(roofed):
    scene, run = roofed
    assert [(marker.frame, marker.kind) for marker in scene.markers(run)] == [(2, "hole covered"), (4, "ceiling hit")]
    assert any(f"12 empty cells worth {3 * (1 + 1 / 2 + 1 / 3 + 1 / 4 + 2):.1f}" in f.text for f in scene.explain(run))
    assert scene.failure(run) == "avoidable ceiling"
    tables = scene.tables(run)
    assert tables["blocks"]["layer"].tolist() == [0, 4, 5, 9]
    lost = set(zip(*(tables["lost_cells"][name].tolist() for name in ("x", "z", "layer")), strict=True))
    assert lost == {(x, z, h) for x, z in ((0, 1), (1, 0), (1, 1)) for h in range(4)}
    history = scene.history(run, 2)
    assert (history.name, history.facts["Landed on layer"]) == ("Slab, move 2", "4")
    assert history.series["filled above it (cells)"].tolist() == [0, 0, 0, 4, 5]
    assert scene.history(run, 9) is None


def test_a_good_game_and_an_empty_one_have_no_failure():
    scene = registry.open_scene("stacky/original")
    assert scene.failure(play(scene, "greedy", 0)) == ""
    empty = Runner.start(scene).run
    assert (scene.failure(empty), scene.markers(empty), list(scene.explain(empty))) == ("", [], [])
    assert len(scene.tables(empty)["blocks"]["frame"]) == 0


def test_a_block_falls_between_frames(roofed):
    scene, run = roofed

    def slab_height(frame):
        items = scene.draw(run, frame, View()).items
        return next(i for i in items if isinstance(i, Solids) and i.pick_ids is not None).positions_world[1, 2]

    assert slab_height(1.1) > slab_height(1.6) > slab_height(2) == 4.5


def test_the_overlays_show_the_numbers(roofed):
    scene, run = roofed

    def added(name, **settings):
        items = scene.draw(run, 2, View(overlays={name: 1.0}, settings=settings)).items
        return [item for item in items if item.role == "overlay"]

    assert len(added("cells")[0].positions_world) == 250
    layer = added("cells", layer=4)[0]
    assert (len(layer.positions_world), np.sum(layer.half_sizes_m[:, 2] > 0.1)) == (25, 4)
    assert len(added("holes")[0].positions_world) == 12
    texts = [item.text for item in added("values") if isinstance(item, Label)]
    assert texts[1:26] == [f"{value:.0f}" for value in move_values(scene, scene.rules, run, 2).ravel()]
    run.extras[2] = {"probabilities": np.eye(25)[7].reshape(5, 5)}
    label = added("probabilities")[-1]
    assert (label.text, label.position_world[:2]) == ("100%", (1.5, 2.5))
    run.extras[2] = {"probabilities": np.ones(3)}
    assert added("probabilities") == []


def test_the_observation_picture_holds_the_observation(roofed):
    scene, run = roofed
    pictures = [item for item in scene.draw_observation(run, 4, View()).items if isinstance(item, Picture)]
    assert np.array_equal(np.ravel([picture.values.T for picture in pictures]), scene.observe()[1:])
