"""How a ranker misses the solutions of a template, against the puzzles' own verdicts."""

import numpy as np
from diagnosing.baselines import baseline_of, planted, signs_of
from playhead.sim import registry
from playhead.sim.diagnosis.families import PuzzleFamily, template_of, templates_at

PROP = [PuzzleFamily("prop", ("phyre/prop:000",))]


def test_attempts_from_the_top_are_too_high_and_come_with_a_solution():
    baseline = baseline_of("phyre/prop:000", planted.HighRanker(), episodes=0, templates=PROP)
    finding = signs_of(baseline)["template", "prop"]
    assert "too high" in finding.text
    assert "100% lie above the green ball" in finding.text
    attempt, solution = (run.actions[0] for run in finding.pair)
    assert [baseline.scene.judge(each).outcome for each in (attempt, solution)] == ["unsolved", "solved"]
    assert attempt[1] > 0.8 > 0.5 > solution[1]
    assert not signs_of(baseline_of("phyre/prop:000", lambda observation: solution, episodes=0, templates=PROP))


def test_attempts_off_the_scene_are_not_called_misses():
    baseline = baseline_of("phyre/prop:000", lambda observation: np.array([0, 0, 1.0]), episodes=0, templates=PROP)
    assert "no valid attempt" in signs_of(baseline)["template", "prop"].text


def test_a_puzzle_and_its_family_s_name_stand_for_the_same_template():
    (named,) = templates_at("phyre/prop")
    assert named == template_of(registry.resolve("phyre/prop:003"))
    assert named.addresses == tuple(f"phyre/prop:{number:03}" for number in range(10))
    assert not templates_at("stacky/random")
