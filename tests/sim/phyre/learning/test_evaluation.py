import sys
import types

import numpy as np
import pytest
from phyre_tasks import ledge_task
from playhead.sim import registry
from playhead.sim.core.learning import EvalRequest
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import fill_frames, note_failure
from playhead.sim.phyre.learning.evaluation import evaluate_on
from playhead.sim.phyre.scene import PhyreScene
from playhead.sim.phyre.specs import load_task, spec_of
from playhead.sim.phyre.tasks.archive import load_official
from playhead.sim.phyre.world.actions import default_actions, to_action
from playhead.sim.phyre.world.judge import verdicts
from playhead.sim.phyre.world.raster import observe
from playhead.sim.policies.contract import AgentError
from playhead.sim.policies.playing import play

TASKS = [ledge_task(index) for index in range(2)]
MISS = to_action([(5, 240, 2)])


@pytest.fixture
def score(monkeypatch):
    def run(agent, tasks=TASKS, **options):
        if not isinstance(agent, str):
            monkeypatch.setitem(sys.modules, "guest", types.SimpleNamespace(agent=agent))
        name, runs = agent if isinstance(agent, str) else "guest:agent", []
        work = evaluate_on(tasks, EvalRequest("ball_within_template", name, options=options))
        return finish(work, lambda progress: runs.extend(progress.partial)), runs

    return run


def ranker(scores):
    return types.SimpleNamespace(rank=lambda grid, actions: scores(actions))


def first_solution(statuses):
    attempts = np.flatnonzero(statuses[statuses != 0][:100] == 1)
    return attempts[0] + 1 if len(attempts) else None


def expected(attempts):
    return 100 * np.mean([1 - np.log(attempt) / np.log(101) if attempt else 0 for attempt in attempts])


def test_rand_scores_as_it_does_in_phyre(official_tasks, reference, score):
    recorded = np.load(reference / "phyre" / "default_actions_ball.npz")
    attempts = [first_solution(row) for row in recorded["statuses"][::8]]
    curve, _ = score("rand", [load_official(str(task_id)) for task_id in recorded["task_ids"][::8]], details=False)
    assert curve.facts["auccess"] == pytest.approx(expected(attempts), abs=0.01)
    assert curve.y[9] == pytest.approx(100 * np.mean([(attempt or 999) <= 10 for attempt in attempts]))
    assert sum(len(group["unsolved"]) for group in curve.facts["groups"]) == attempts.count(None) > 0


def test_recorded_attempts_replay_to_what_they_claim(score):
    _, runs = score("rand", TASKS[:1])
    assert [run.info["attempt"] for run in runs] == list(range(1, len(runs) + 1))
    for run, outcome in ((runs[0], "unsolved"), (runs[-1], "solved")):
        claimed = run.outcome, run.frame_count
        fill_frames(registry.build(run.spec), run)
        assert (outcome, len(run.frames)) == (run.outcome, run.frame_count) == claimed


@pytest.mark.parametrize(
    "rank",
    [
        lambda grid, actions: actions[:, 2],
        lambda grid, actions: np.argsort(-actions[:, 2]),
        lambda grid, actions: actions[np.argsort(-actions[:, 2])],
    ],
)
@pytest.mark.parametrize("methods", [{}, {"feedback": lambda action, status, frames: None}])
def test_a_ranking_is_tried_in_order_and_invalid_actions_are_free(score, rank, methods):
    actions = default_actions("ball", 60)
    attempts = [first_solution(verdicts(task, actions[np.argsort(-actions[:, 2])])) for task in TASKS]
    curve, _ = score(types.SimpleNamespace(rank=rank, **methods), actions=60, stride=0)
    assert curve.facts["auccess"] == pytest.approx(expected(attempts))
    assert curve.facts["auccess"] > 0
    assert curve.facts["actions_ranked"] == 60


def test_a_learning_agent_hears_of_its_own_attempts_and_nothing_else(score):
    actions = default_actions("ball", 200)
    solution = actions[verdicts(TASKS[0], actions) == 1][0]
    heard = []

    class Learner:
        def reset(self, seed):
            self.plan = [np.zeros(3), MISS, solution]

        def __call__(self, grid):
            assert (grid == observe(TASKS[0])).all()
            assert grid.base is None
            grid[:] = 6
            return self.plan.pop(0), {"left": len(self.plan)}

        def feedback(self, action, status, frames):
            heard.append((status, frames))

    curve, runs = score(Learner, TASKS[:1])
    assert [status for status, _ in heard] == [0, -1, 1]
    assert heard[1][1].shape == (17, 256, 256)
    assert (heard[1][1][0] == 1).any()
    assert curve.facts["auccess"] == pytest.approx(expected([2]))
    assert [run.extras[0]["left"] for run in runs] == [1, 0]


def test_a_plain_callable_gets_100_attempts_or_none_if_all_are_invalid(score):
    for action, count in ((MISS, 200), (np.full(3, 2.0), 0)):
        curve, runs = score(lambda grid, action=action: action)
        assert (curve.facts["auccess"], curve.facts["actions_ranked"], len(runs)) == (0, None, count)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (lambda grid: [0.5], r"bad action on ledge:000.*3 numbers"),
        (types.SimpleNamespace(rank=lambda grid, actions: 1 / 0), "ZeroDivisionError"),
        (lambda grid: [0.5, np.nan, 0.1], "NaN"),
        (lambda grid: None, "is None"),
        (ranker(lambda actions: np.full(len(actions), np.nan)), "10000 of 10000"),
        (ranker(lambda actions: np.append(np.nan, actions[1:, 0])), "1 of 10000"),
        (ranker(lambda actions: np.full(len(actions), -np.inf)), "infinity"),
        (ranker(lambda actions: actions * np.nan), "NaN"),
        (ranker(lambda actions: actions[:5, 0]), "Return 10000 scores"),
        (ranker(lambda actions: None), "Return 10000 scores"),
    ],
)
def test_a_failing_agent_is_named(score, agent, message):
    with pytest.raises(AgentError, match=message):
        score(agent)
    with pytest.raises(AgentError, match=message.split(".*")[0].replace("on ledge:000", "at step 0")):
        play(PhyreScene(spec_of(TASKS[0])), agent)


def test_minus_infinity_rules_actions_out(score):
    _, runs = score(ranker(lambda actions: np.where(actions[:, 0] > 0.5, 0, -np.inf)), TASKS[:1], details=False)
    assert runs and all(run.actions[0, 0] > 0.5 for run in runs)


@pytest.mark.parametrize("agent", ["rand", ranker(lambda actions: -actions[:, 2]), lambda grid: (MISS, {"value": 0.5})])
def test_an_attempt_has_the_failure_and_extras_that_a_run_of_it_has(score, agent):
    task = load_task("nudge:000")
    scene, (_, runs) = PhyreScene(spec_of(task)), score(agent, [task])
    for seed, saved in enumerate(runs[: 8 if agent == "rand" else 1]):
        played = play(scene, agent, seed)
        note_failure(scene, played)
        assert (saved.outcome, saved.failure, saved.frame_count) == (played.outcome, played.failure, played.frame_count)
        np.testing.assert_equal(saved.extras, played.extras)
    assert all(bool(run.failure) == (run.outcome == "unsolved") and run.extras for run in runs)


def test_the_score_is_the_same_without_kinds_of_failure(score):
    (full, _), (quick, runs) = score("rand"), score("rand", details=False)
    assert full.y == quick.y and full.y[-1] > 0 and {run.failure for run in runs} == {None}


def test_best_is_labelled_as_searching(score):
    curve, runs = score("best")
    assert curve.facts["auccess"] == pytest.approx(100)
    assert "searches with the simulator" in curve.title
    assert [run.labels for run in runs] == [("searches with the simulator",)] * 2
