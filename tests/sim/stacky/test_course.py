import itertools

import numpy as np
import pytest
from playhead.app.scenes.stacky.standing import earned_stars, winner_text
from playhead.app.state.scores import GameResult, Scores
from playhead.sim import play, registry
from playhead.sim.core.drawing import Orbit, Solids
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.run import HUMAN
from playhead.sim.core.view import View
from playhead.sim.stacky.course import COURSE, set_challenge_of
from playhead.sim.stacky.view.drawing import ghost
from playhead.sim.stacky.world.moves import preview


@pytest.mark.parametrize("challenge", COURSE, ids=lambda challenge: challenge.name)
def test_three_stars_can_be_earned_and_chance_earns_none(challenge):
    best = play(challenge.address, "best", 3)
    assert challenge.stars(best.total_reward) == 3
    assert np.array_equal(best.actions, play(challenge.address, "best", 4).actions)  # One order for every seed.
    assert not any(challenge.stars(play(challenge.address, "random", seed).total_reward) for seed in range(5))


def test_stars_are_the_best_game_s_and_need_the_set_rules(tmp_path):
    scores = Scores(tmp_path / "progress.sqlite")
    scores.add(GameResult("stacky/box", 27, is_assisted=True))
    assert earned_stars(scores, "stacky/box") == 1
    scores.add(GameResult("stacky/box", 22))
    assert [earned_stars(scores, f"stacky/{name}") for name in ("box", "terraces", "random")] == [2, 0, None]
    assert set_challenge_of(registry.resolve("stacky/box")) is COURSE[0]
    assert set_challenge_of(registry.resolve("stacky/box,blocks=[0,0,0]")) is None


def test_a_block_that_would_hang_over_the_edge_says_so():
    rules, run = COURSE[0].setup.rules, play(COURSE[0].address, "best")  # A block of 2 x 2 comes first.
    texts = [ghost(rules, preview(rules, run, 0, column), View())[-1].text for column in ((1, 1), (1, 2))]
    assert texts == ["+4.00", "-8.00, over the edge"]


def test_a_player_s_hint_has_no_numbers_and_the_rival_has_none():
    def added_texts():
        plain, hinted = (scene.draw(run, 1, View(overlays=each, is_played=True)) for each in ({}, {"values": 1.0}))
        return {getattr(item, "text", "") for item in hinted.items} - {
            getattr(item, "text", "") for item in plain.items
        }

    scene = registry.open_scene("stacky/box")
    run = play(scene, "best")
    assert not added_texts()
    run.agent = HUMAN
    assert added_texts() == {"Yellow is best"}


@pytest.mark.parametrize("camera", ["corner", "top", "front"])
def test_the_block_in_hand_stays_beside_the_stack_however_the_camera_is_turned(camera):
    scene = registry.open_scene("stacky/random,blocks=[3,0]")
    run, corners = play(scene, lambda observation: (0, 0)), np.array(list(itertools.product((0, 1), repeat=3)))
    for yaw_deg, pitch_deg in itertools.product(range(0, 360, 15), (-60, 0, 40)):
        orbit = Orbit(yaw_deg=yaw_deg, pitch_deg=pitch_deg)
        drawing = scene.draw(run, 1, View(camera=camera, orbit=orbit, is_played=True))
        *_, block = (item for item in drawing.items if isinstance(item, Solids) and item.role == "scenery")
        projection = Projection(drawing, (500, 600), orbit)  # As narrow as one side of a duel.
        block_x = projection.to_pixel(block.positions_world + (2 * corners - 1) * block.half_sizes_m)[:, 0]
        assert block_x.min() > 0 and block_x.max() < projection.to_pixel(corners * (5, 5, 10))[:, 0].min(), orbit


def test_a_player_is_told_of_holes_and_of_the_winner():
    scene = registry.open_scene("stacky/random,blocks=[3,0]")
    run = play(scene, lambda observation: (0, 0))  # A slab on a post of 4 leaves 3 columns empty under it.
    drawing = scene.draw(run, 2, View(is_played=True))
    assert drawing.caption.endswith("12 holes · 8 of 250 cells filled")
    assert "In hand" in [getattr(item, "text", "") for item in drawing.items]
    assert [winner_text(5, 4), winner_text(4, 6.5), winner_text(3, 3)] == [
        "You win by 1 point!",
        "The computer wins by 2.5 points.",
        "A draw, at 3 each.",
    ]
