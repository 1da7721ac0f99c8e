import subprocess
import sys

import numpy as np
import pytest
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.learning import EvalRequest
from playhead.sim.core.progress import finish
from playhead.sim.phyre.agents import LEARNERS
from playhead.sim.phyre.agents.trained import SHIPPED_DIR, Trained, available
from playhead.sim.phyre.learning.evaluation import evaluate
from playhead.sim.phyre.tasks.folds import SETUPS, get_fold
from playhead.sim.policies.loading import load_agent
from playhead.sim.policies.playing import play
from playhead.sim.policies.trained import read_agent, write_agent


@pytest.mark.parametrize("address", ["phyre/nudge:000", "phyre/rendezvous:000"])
@pytest.mark.parametrize("name", ["rand", *LEARNERS])
def test_every_agent_plays_a_built_in_puzzle_down_its_ranking(name, address):
    run = play(address, name, seed=2)
    actions, scores = run.extras[0]["ranked_actions"], run.extras[0]["ranked_scores"]
    assert run.outcome in ("solved", "unsolved")
    assert actions.shape == (len(scores), run.actions.shape[1])
    assert (np.diff(scores) <= 0).all()
    assert (run.actions[0] == actions[2]).all()


def test_the_shipped_dqn_scores_over_30_on_a_sample_of_unseen_templates(official_tasks):
    curves = [
        finish(evaluate(EvalRequest("ball_cross_template", "dqn", f, options={"tasks": 4, "details": False})))
        for f in range(3)
    ]
    assert np.mean([curve.facts["auccess"] for curve in curves]) > 30


def test_an_online_agent_never_repeats_an_attempt():
    scene = registry.open_scene("phyre/nudge:000")
    agent = load_agent("dqn-o", scene)
    assert len({play(scene, agent, 0).actions.tobytes() for _ in range(4)}) == 4


def test_agents_play_without_torch():
    script = "import sys; sys.modules['torch'] = None\nfrom playhead.sim.policies.playing import play\n"
    script += "print(play('phyre/nudge:000', 'dqn-o').outcome)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.stdout.strip() in ("solved", "unsolved"), done.stderr


def test_shipped_files_cover_every_setup_and_saw_no_test_task(official_tasks):
    for setup in SETUPS:
        assert all(list(available(learner, setup, 0)) for learner in LEARNERS)
    paths = list(SHIPPED_DIR.rglob("*.npz"))
    assert len(paths) == 69
    assert sum(path.stat().st_size for path in paths) < 10_000_000
    for path in paths:
        trained = Trained.read(path)
        assert path.parent == SHIPPED_DIR / trained.learner / trained.setup
        assert path.stem == f"{trained.learner}-{trained.setup}-{trained.fold}"
        assert trained.task_ids
        assert trained.task_ids.isdisjoint(get_fold(trained.setup, trained.fold).test)
        assert read_agent(path).meta["command"].startswith(f"playhead train {trained.setup} --agent {trained.learner}")


def test_a_file_for_the_other_tier_or_with_missing_arrays_is_refused(tmp_path):
    shipped = SHIPPED_DIR / "dqn/ball_cross_template/dqn-ball_cross_template-0.npz"
    with pytest.raises(InputError, match="tier two_balls"):
        play("phyre/rendezvous:000", shipped)
    bundle = read_agent(shipped)
    write_agent(tmp_path / "cut.npz", "phyre", bundle.meta, {**bundle.arrays, "head": bundle.arrays["head"][:3]})
    with pytest.raises(InputError, match=r"cut\.npz is damaged"):
        play("phyre/nudge:000", tmp_path / "cut.npz")
