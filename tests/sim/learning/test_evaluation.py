import numpy as np
import pytest
from playhead.sim.core.learning import Curve, EvalRequest
from playhead.sim.core.progress import finish
from playhead.sim.learning.evaluation import evaluate, mean_and_interval
from playhead.sim.learning.scores import comparison_note, score_of
from playhead.sim.policies.playing import play


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (3, 4.303), (10, 2.262), (31, 2.042), (100_001, 1.960)])
def test_intervals_follow_students_table(count, t):
    values = np.random.default_rng(0).normal(size=count)
    mean, (low, high) = mean_and_interval(values)
    assert (high - low) / 2 == pytest.approx(t * values.std(ddof=1) / count**0.5, rel=5e-4)
    assert mean == pytest.approx((low + high) / 2)


def test_one_value_has_no_interval():
    assert mean_and_interval([3.0]) == (3.0, None)


def test_episode_i_uses_seed_n_plus_i():
    curve = finish(evaluate(EvalRequest("stacky/random", "random", seed=7, options={"episodes": 35})))
    returns = [play("stacky/random", "random", seed).total_reward for seed in range(7, 42)]
    assert (curve.x, curve.y) == (tuple(range(7, 42)), tuple(returns))
    assert f"return {np.mean(returns):.2f} (95%" in score_of(curve).text


def score(agent, ranked, **facts):
    return Curve(agent, "", "", (), (), {"auccess": 1, "agent": agent, "actions_ranked": ranked, "fold": 0, **facts})


def test_a_comparison_says_what_differs():
    training = Curve("training", "", "", (), ())
    assert comparison_note([score("mem", 1000), score("dqn", 1000), training]) == "" and score_of(training) is None
    assert "different numbers of actions (mem 1000, dqn 10000)" in comparison_note(
        [score("mem", 1000), score("dqn", 10000)]
    )
    assert "different tasks" in comparison_note([score("mem", 1000), score("dqn", 1000, fold=1)])
    assert comparison_note([score("mem", 1000), score("best", 1000, label="searches")]) == "best searches."
