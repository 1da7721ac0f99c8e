import itertools

import numpy as np
import pytest
from phyre_tasks import ledge_task
from playhead.sim.core.errors import InputError
from playhead.sim.core.learning import EvalRequest, TrainRequest
from playhead.sim.core.progress import finish
from playhead.sim.phyre.agents.network import Batch, forward, new_weights, pack, widened, with_scene_width
from playhead.sim.phyre.agents.proposals import recall, spread_out
from playhead.sim.phyre.agents.rankers import CountRanker, NetworkRanker
from playhead.sim.phyre.agents.sight import Sight
from playhead.sim.phyre.agents.trained import Trained
from playhead.sim.phyre.learning import training
from playhead.sim.phyre.learning.evaluation import evaluate_on
from playhead.sim.phyre.learning.store import store_path
from playhead.sim.phyre.learning.table import outcome_table
from playhead.sim.phyre.learning.training import train_on
from playhead.sim.phyre.world.actions import default_actions, to_action
from playhead.sim.phyre.world.judge import verdicts
from playhead.sim.phyre.world.raster import observe
from playhead.sim.policies.trained import CHECKPOINT_FORMAT, read_agent, read_bundle, read_curve

SETUP = "ball_within_template"
ACTIONS = 250
TRAIN = [ledge_task(index) for index in range(12)]
TEST = [ledge_task(index) for index in range(12, 20)]


def request(learner, folder, **options):
    return TrainRequest(SETUP, learner, folder, options={"actions": ACTIONS, **options})


def score(agent):
    return finish(
        evaluate_on(TEST, EvalRequest(SETUP, str(agent), options={"actions": ACTIONS, "details": False}))
    ).facts["auccess"]


@pytest.mark.parametrize("learner", ["dqn", "bandit", "a2c", "ppo"])
def test_each_learner_learns_a_tiny_problem(learner, tmp_path):
    path = finish(train_on(TRAIN, request(learner, tmp_path, steps=100, width=24)))
    assert score(path) > max(85, score("rand") + 25)
    curve = read_curve(tmp_path / "curve.json")
    assert curve.x == (25, 50, 75, 100)
    assert (curve.y[-1] < curve.y[0]) == (curve.y_name == "loss")


def test_mem_ranks_by_solved_over_valid_plus_one(tmp_path):
    path = finish(train_on(TRAIN[:4], request("mem", tmp_path)))
    table = np.array([verdicts(task, default_actions("ball", ACTIONS)) for task in TRAIN[:4]])
    shares = (table == 1).sum(axis=0) / ((table != 0).sum(axis=0) + 1)
    indices, scores = Trained.read(path).ranker("mem", TEST[0]).rank(TEST[0])
    assert indices.tolist() == sorted(indices, key=lambda index: (-shares[index], index))
    assert scores == pytest.approx(shares[indices])
    assert scores[0] > 0


def test_mem_o_counts_attempts_with_its_weight():
    counts = {"solved": np.array([[3, 0, 1]]), "valid": np.array([[9, 9, 9]])}
    ranker = CountRanker("ball", 3, counts, [], weight=10)
    ranker.learn(TEST[0], np.array([0, 1]), np.array([-1, 1]))
    assert ranker.scores(TEST[1], np.arange(3)) == pytest.approx([3 / 20, 10 / 20, 1 / 10])


def test_dqn_o_learns_from_its_own_attempts_alone():
    sight = Sight(observe(TEST[0]))
    sizes = sight.scene().shape[-1], sight.balls(np.full((1, 3), 0.5))[0].shape[-1]
    untrained = pack(new_weights(*sizes, 32, np.random.default_rng(0)))
    online, offline = (NetworkRanker("ball", ACTIONS, untrained, is_policy=False, updates=n, seed=0) for n in (20, 0))
    for task in TRAIN[:8]:
        indices = online.rank(task)[0][:100]
        online.learn(task, indices, verdicts(task, online.actions[indices]))

    def hits(ranker):
        return sum((verdicts(task, ranker.actions[ranker.rank(task)[0][:5]]) == 1).sum() for task in TEST)

    assert hits(online) >= hits(offline) + 12


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    whole = finish(train_on(TRAIN, request("dqn", tmp_path / "whole", steps=75, width=8)))
    broken = request("dqn", tmp_path / "broken", steps=75, width=8)
    work = train_on(TRAIN, broken)
    next(itertools.dropwhile(lambda progress: progress.partial is None, work))
    work.close()
    reports = []
    resumed = finish(train_on(TRAIN, broken), reports.append)
    assert next(report.partial.x for report in reports if report.partial) == (25, 50)
    for name, array in read_agent(whole).arrays.items():
        assert (read_agent(resumed).arrays[name] == array).all(), name


def test_a_run_can_start_from_trained_weights_and_inherits_their_tasks(tmp_path, official_tasks):
    first = finish(train_on(TRAIN[2:], request("dqn", tmp_path / "first", steps=100, width=24)))
    second = finish(train_on(TRAIN[:2], request("ppo", tmp_path / "second", steps=1, start=str(first))))
    assert score(second) > 85
    assert Trained.read(second).task_ids == {task.id for task in TRAIN}


def test_weights_are_refused_on_their_own_tasks_and_templates(tmp_path):
    path = str(finish(train_on(TRAIN[:2], request("mem", tmp_path))))
    with pytest.raises(InputError, match=r"fold 0\) was trained on ledge:001"):
        finish(evaluate_on(TRAIN[1:3], EvalRequest(SETUP, path)))
    with pytest.raises(InputError, match="templates"):
        finish(evaluate_on(TEST, EvalRequest("ball_cross_template", path)))


def practice(folder, tasks=TRAIN[:6], **options):
    return train_on(tasks, TrainRequest(SETUP, "dqn", folder, options={"practice": 50, "width": 24, **options}))


def test_practice_learns_without_a_table_and_more_rounds_can_be_added(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / "home"))
    whole = finish(practice(tmp_path / "whole", steps=100))
    assert not store_path().exists()
    assert score(whole) > max(85, score("rand") + 25)
    finish(practice(tmp_path / "parts", steps=25))
    resumed = finish(practice(tmp_path / "parts", steps=100))
    for name, array in read_agent(whole).arrays.items():
        assert (read_agent(resumed).arrays[name] == array).all(), name
    kept = read_bundle(tmp_path / "whole" / "checkpoint.npz", CHECKPOINT_FORMAT).arrays
    solutions = kept["actions"][(kept["tasks"] == 3) & (kept["statuses"] == 1)]
    assert len(solutions) >= 4 and (verdicts(TRAIN[3], solutions) == 1).all()


def test_practice_beside_a_table_simulates_every_miss_and_resumes(tmp_path):
    whole = finish(practice(tmp_path / "whole", steps=150, actions=ACTIONS))
    assert score(whole) > max(85, score("rand") + 25)
    finish(practice(tmp_path / "parts", steps=75, actions=ACTIONS))
    resumed = finish(practice(tmp_path / "parts", steps=150, actions=ACTIONS))
    for name, array in read_agent(whole).arrays.items():
        assert (read_agent(resumed).arrays[name] == array).all(), name
    kept = read_bundle(tmp_path / "whole" / "checkpoint.npz", CHECKPOINT_FORMAT).arrays
    own = kept["tasks"] == 3
    assert own.sum() >= 8 and (verdicts(TRAIN[3], kept["actions"][own]) == kept["statuses"][own]).all()


def test_a_wide_checkpoint_with_the_narrow_scene_code_of_1_0_0_resumes(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(training, "new_weights", lambda *arguments: with_scene_width(new_weights(*arguments), 32))
        finish(train_on(TRAIN, request("dqn", tmp_path, steps=25, width=96)))
    path = finish(train_on(TRAIN, request("dqn", tmp_path, steps=100, width=96)))
    assert read_agent(path).arrays["film"].shape == (32, 192)
    assert score(path) > 85


@pytest.mark.parametrize("learner", ["ppo", "mem"])
def test_practice_is_refused_where_it_cannot_apply(learner, tmp_path):
    with pytest.raises(InputError, match="Only dqn can practise"):
        finish(train_on(TRAIN, TrainRequest(SETUP, learner, tmp_path, options={"practice": 50})))


def test_a_widened_network_gives_the_same_scores():
    sight, rng = Sight(observe(TEST[0])), np.random.default_rng(0)
    batch = Batch(sight.scene()[None], *(part[None] for part in sight.balls(default_actions("ball", 20))))
    narrow = new_weights(batch.scenes.shape[-1], batch.balls.shape[-1], 8, rng)
    narrow = {name: values + rng.normal(0, 0.1, values.shape) for name, values in narrow.items()}
    wide = widened(narrow, 20, rng)
    assert wide["head"].shape == (20, 20)
    assert forward(wide, batch).logits == pytest.approx(forward(narrow, batch).logits, abs=1e-4)


def test_the_option_updates_sets_how_much_dqn_o_learns(tmp_path):
    def trained(learner):
        return str(finish(train_on(TRAIN[:2], request(learner, tmp_path / learner, steps=1, width=16, updates=60))))

    def score_with(agent, **options):
        options |= {"actions": ACTIONS, "details": False}
        return finish(evaluate_on(TEST[:4], EvalRequest(SETUP, agent, options=options))).facts["auccess"]

    offline, online = trained("dqn"), trained("dqn-o")
    assert score_with(online) == score_with(offline, updates=60) > score_with(offline) + 10
    assert score_with(online, updates=0) == score_with(offline)
    with pytest.raises(InputError, match="not rand"):
        score_with("rand", updates=1)
    with pytest.raises(InputError, match="not ppo"):
        trained("ppo")


def test_a_practised_network_ranks_its_own_solutions_and_trusts_the_cache_only_for_default_actions(tmp_path):
    path = finish(practice(tmp_path, steps=100))
    trained = Trained.read(path)
    remembered = recall(trained.arrays, trained.templates)["ledge"]
    assert np.any([verdicts(task, remembered) == 1 for task in TRAIN[:6]], axis=0).all()
    finish(outcome_table(TEST, 300))
    reports = []
    curve = finish(
        evaluate_on(TEST, EvalRequest(SETUP, str(path), options={"actions": 1, "details": False})), reports.append
    )
    assert curve.facts["auccess"] > 85  # One default action could never do that.
    for task, report in zip(TEST, reports, strict=True):
        statuses = verdicts(task, [run.actions[0] for run in report.partial])
        assert [run.outcome == "solved" for run in report.partial] == (statuses == 1).tolist()


def test_a_near_twin_of_the_first_choice_waits_behind_a_different_action():
    actions = np.array([to_action([ball]) for ball in [(50, 100, 10), (51, 100, 10), (150, 100, 10)]])
    order, logits = spread_out(actions, np.array([2.0, 1.9, 1.0]), 100)
    assert order.tolist() == [0, 2, 1] and logits[:2].tolist() == [2, 1] and logits[2] < 0
