import importlib.util
import subprocess
import sys

import numpy as np
import pytest
from playhead.sim import registry
from playhead.sim.core.errors import InputError, MissingError
from playhead.sim.core.learning import TrainRequest
from playhead.sim.core.progress import finish
from playhead.sim.policies.playing import play
from playhead.sim.policies.trained import read_agent, read_curve
from playhead.sim.stacky.simulator import SIMULATOR

TINY = "stacky/random,grid=3x3x6,block_set=[[1,2,1],[2,1,1],[1,1,2]]"


def mean_return(address, agent, episodes):
    scene = registry.open_scene(address)
    return np.mean([play(scene, agent, seed).total_reward for seed in range(episodes)])


def test_the_baselines_score_as_they_do_under_the_originals_rules():
    assert mean_return("stacky/original", "greedy", 1) == pytest.approx(162.7, abs=0.05)
    assert mean_return("stacky/random", "random", 200) == pytest.approx(47.7, abs=3)


@pytest.mark.parametrize(("agent", "floor"), [("best", 169), ("ppo", 155)])
def test_the_shipped_agents_are_strong(agent, floor):
    assert mean_return("stacky/random", agent, 10) >= floor


@pytest.mark.parametrize("agent", ["best", "ppo"])
def test_they_report_probabilities_and_a_value_that_foretells_the_return(agent):
    run = play(registry.open_scene("stacky/random"), agent, 0)
    for step, extras in run.extras.items():
        chances = extras["probabilities"]
        assert chances.shape == (5, 5)
        assert chances.sum() == pytest.approx(1, abs=1e-5)
        assert chances[tuple(run.actions[step])] == chances.max()
        assert extras["value"] == pytest.approx(run.rewards[step:].sum(), abs=20)


@pytest.mark.parametrize("options", ["grid=4x6x8", "block_set=[[3,1,1],[2,2,2],[1,1,2]],grid=4x4x9", "m=-0.2"])
def test_best_beats_greedy_under_other_rules(options):
    address = f"stacky/random,{options}"
    assert mean_return(address, "best", 5) > mean_return(address, "greedy", 5)


def test_playing_needs_no_torch():
    code = "from playhead.sim.policies.playing import play; import sys; play('stacky/random', 'ppo', 0)\n"
    code += "play('stacky/random', 'best', 0); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("learner", ["best", "ppo"])
def test_a_learner_learns_a_tiny_problem_over_two_sittings(learner, tmp_path):
    pytest.importorskip("stable_baselines3")

    def train(steps):
        return finish(SIMULATOR.training().train(TrainRequest(TINY, learner, tmp_path, options={"steps": steps})))

    first_score = mean_return(TINY, str(train(1)), 20)
    first_curve = read_curve(tmp_path / "curve.json")
    path = train(60_000)
    curve = read_curve(tmp_path / "curve.json")
    assert curve.y[: len(first_curve.y)] == first_curve.y
    assert curve.y[-1] > curve.y[0] + 2
    assert mean_return(TINY, str(path), 20) >= max(first_score, mean_return(TINY, "random", 20) + 12)
    assert read_agent(path).meta["steps"] >= 60_000
    with pytest.raises(InputError, match="trained with grid"):
        SIMULATOR.training().load(path, registry.open_scene("stacky/random"))


@pytest.mark.parametrize("learner", ["best", "ppo"])
def test_training_without_the_extra_says_how_to_install_it(learner, tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(MissingError, match=r"\[train\]"):
        finish(SIMULATOR.training().train(TrainRequest("stacky/random", learner, tmp_path)))
