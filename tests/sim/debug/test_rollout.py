import os
import pickle

import numpy as np
import pytest
from places import EXAMPLES
from playhead.sim import branch, first_difference, play, registry, verify
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.core.trials import ActionOverride, Proposal, Trial
from playhead.sim.debug.rollout import Rollouts
from playhead.sim.jobs import parallel_map
from playhead.sim.policies.playing import play_on
from playhead.sim.stacky.world.playouts import placements


def assert_same(result, run, trial):
    step = run.step_at(trial.frame)
    assert result.outcome == run.outcome
    assert (result.reward, result.cost) == pytest.approx((run.rewards[step:].sum(), run.costs[step:].sum()))


@pytest.mark.parametrize("policy", [None, "policies:Echo", "policies:ForkingEcho"])
def test_a_trial_with_no_change_is_the_run_itself_even_past_an_edit(policy):
    scene = registry.open_scene("fading/point-easy1")
    runner = Runner.branch(scene, play(scene, "policies:Echo", 4), 960)
    runner.edit(Edit("move_goal", (0, 0.5, 0.5)))
    run = play_on(scene, runner.run, "policies:Echo")
    with Rollouts(scene, run) as rollouts:
        for frame in (973, 941, 973, 960):
            trial = Trial(frame, policy=policy)
            assert_same(rollouts.roll_out([trial])[0], run, trial)
            assert first_difference(rollouts.realise(trial), run) is None


def test_a_policy_goes_on_seeing_while_it_is_overridden():
    scene = registry.open_scene("fading/point-easy1")
    run = play(scene, "policies:Echo", 4)
    trial = Trial(900, (ActionOverride(np.ones((7, 2))),), "policies:ForkingEcho")
    with Rollouts(scene, run) as rollouts:
        made, (result,) = rollouts.realise(trial), rollouts.roll_out([trial])
    assert (made.actions[900:907] == 1).all() and verify(made).matches
    assert first_difference(made, branch(made, 907, "policies:Echo")) is None
    assert_same(result, made, trial)


def test_shortcuts_give_what_real_branches_do():
    stacky, phyre = registry.open_scene("stacky/random"), registry.open_scene("phyre/nudge:000")
    actions = [phyre.task.solution, (0.9, 0.9, 0.1), (0, 0, 1)]
    attempts = [Trial(0, (ActionOverride(np.array([action])),)) for action in actions]
    for scene, trials in ((stacky, placements(stacky.rules, 6)), (phyre, attempts)):
        with Rollouts(scene, play(scene, "random", 2)) as rollouts:
            results = scene.results(rollouts.run, trials)
            for trial, result in zip(trials, results, strict=True):
                assert_same(result, rollouts.realise(trial), trial)
    assert [result.outcome for result in results] == ["solved", "unsolved", "invalid"]


def test_a_search_tells_the_proposer_what_worked_and_keeps_the_smallest():
    scene, heard = registry.open_scene("phyre/nudge:000"), []

    def proposals():
        for action, size in ((scene.task.solution, 3), ((0.9, 0.9, 0.1), 1), (scene.task.solution, 2)):
            heard.append((yield Proposal(Trial(0, (ActionOverride(np.array([action])),)), size)))

    found = Rollouts(scene, play(scene, "random")).smallest(proposals(), lambda _, result: result.reward > 0)
    assert (list(map(bool, heard)), found.proposal.size, found.tries) == ([True, False, True], 2, 3)


def roll_out_afresh(run_and_trials):
    run, trials = run_and_trials
    with Rollouts(registry.build(run.spec), run) as rollouts:
        results = rollouts.roll_out(trials)
    return os.getpid(), [(each.stopped_at, each.reward, np.array(each.trace).tolist()) for each in results]


def test_trials_go_to_a_worker_and_stop_by_the_scene_there():
    seeker = f"{EXAMPLES / '01_callable_agent.py'}:GoalSeeker"
    jobs = []
    for run in (play("fading/point-easy1", seeker, 6).branch(250, seeker), play("stacky/random", "random", 1)):
        incidents = registry.build(run.spec).incidents(run)
        incident = next(each for each in incidents if each.kind in ("hazard cost", "ceiling hit"))
        futures = next(iter(incident.futures(None)))
        jobs.append((run, [next(incident.rescues(None)).trial, next(incident.fixes(None, None)).trial, *futures]))
    there = list(parallel_map(roll_out_afresh, pickle.loads(pickle.dumps(jobs)), workers=2))
    for job, (process, results) in zip(jobs, there, strict=True):
        assert process != os.getpid() and results == roll_out_afresh(job)[1]
        assert any(stopped_at for stopped_at, _, _ in results) and any(trace for _, _, trace in results)
