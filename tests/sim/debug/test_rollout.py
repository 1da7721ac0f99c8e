import numpy as np
import pytest
from playhead.sim import branch, first_difference, play, registry, verify
from playhead.sim.core.run import Edit
from playhead.sim.core.runner import Runner
from playhead.sim.core.trials import ActionOverride, Proposal, Trial
from playhead.sim.debug.rollout import Rollouts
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
