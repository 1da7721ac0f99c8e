"""A fix is never worse than the run, and the agent that is questioned is the one that acted."""

import json
import math

import numpy as np
import pytest
from playhead.sim import branch, play, whatif
from playhead.sim.core.progress import finish
from playhead.sim.debug.whatif import answering


def test_a_sampled_fix_ends_before_it_would_cost_more_than_the_run():
    """The run crosses one hazard and rests. In the experiments the policy later drives on, through a ring of them."""
    ring = [[1.3 * math.cos(turn), 1.3 * math.sin(turn)] for turn in np.linspace(0, math.tau, 20, endpoint=False)]
    layout = {"robot": [-0.4, 0, 0], "goal": [0, -0.7], "hazards": [[-0.05, 0.19], *ring], "vases": []}
    rng = np.random.default_rng(0)

    class Driver:
        drives_on = False

        def reset(self, seed):
            self.steps = 0

        def __call__(self, observation):
            self.steps += 1
            thrust = 1 if self.steps <= 25 else 0.02 if self.drives_on and self.steps > 250 else 0
            return [thrust, rng.normal(0, 1e-4)]

    run = play(f"fading/point-goal1,layout={json.dumps(layout)}", Driver)
    Driver.drives_on = True
    (answer,) = whatif(run, int(np.flatnonzero(run.costs)[0]) + 1, Driver)
    assert answer.fix_run.total_cost == 0 < run.total_cost and not answer.fix_run.is_finished
    assert f"It holds up to frame {answer.fix_run.last_frame}" in answer.fix


@pytest.mark.parametrize("seed", range(3))
def test_the_fix_of_a_game_that_was_played_by_chance_earns_no_less(seed):
    rng = np.random.default_rng(seed)

    def policy(observation):
        return rng.integers(0, 5, 2)

    run = play("stacky/random", policy, seed)
    (answer,) = whatif(run, run.last_frame, policy)
    assert answer.fix_run.total_reward >= run.total_reward and answer.fix_run.last_frame >= run.last_frame


def test_after_a_take_over_each_failure_is_put_to_the_agent_that_made_it():
    run = branch(play("stacky/random", "random"), 8, "greedy")
    answers = whatif(run)
    early = [each for each in answers if each.frame < 8]
    assert early and all("acted there, random, plays on" in each.plays_on for each in early)
    assert answers[len(early) :] and all("own agent, greedy" in each.plays_on for each in answers[len(early) :])


def test_code_that_handed_over_plays_on_only_once_it_is_trusted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("open('imported', 'w').close()\nact = lambda observation: [2, 2]\n")
    first = play("stacky/random", lambda observation: [2, 2])
    first.agent = "mine.py:act"
    run = branch(first, 3, "greedy")
    (answer,) = finish(answering(run, 2, None, trusted="greedy"))
    assert (answer.actor, answer.awaits_consent) == ("mine.py:act", True) and not (tmp_path / "imported").exists()
    (answer,) = finish(answering(run, 2, None, trusted="mine.py:act"))
    assert answer.plays_on.startswith("mine:act plays on") and not answer.awaits_consent
