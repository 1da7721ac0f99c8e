"""Endings are judged as the environments' own state shows them, and never guessed."""

import gymnasium
import numpy as np
import pytest
from gyms.counting import COUNTING
from playhead.app.cli import run_command
from playhead.sim import InputError, hunt, play, registry, whatif, write_recording
from playhead.sim.core.run import Transition
from playhead.sim.gym.analysis.endings import Endings
from playhead.sim.gym.facts import Facts
from playhead.sim.gym.source import Source


def endings_of(own_class, target="Task-v0", **keywords):
    return Endings(Source(target, keywords), Facts({}, {}, 0.1, env_id=target, classes=[own_class]))


def shown(run):
    """The verdict in lists, which the timeline's markers must agree with."""
    scene = registry.build(run.spec)
    assert [marker.kind for marker in scene.markers(run)] == list(scene.failures(run))
    return scene.failure(run)


def test_every_environment_of_gymnasiums_has_a_rule():
    classes = {spec.entry_point for spec in gymnasium.registry.values() if isinstance(spec.entry_point, str)}
    own = [each for each in classes if each.startswith("gymnasium.envs.")]
    assert len(own) > 30 and not any(endings_of(each).doubt_about(Transition({}, outcome="truncated")) for each in own)


@pytest.mark.parametrize("keywords", ["", ",reward_schedule=[0,-1,0]"])
def test_a_lakes_endings_are_those_of_its_map(keywords):
    scene = registry.open_scene(f"gym/FrozenLake-v1,is_slippery=false,max_episode_steps=8{keywords}")
    verdicts = {}
    for path in ([1, 1, 2, 1, 2, 2], [2, 1], [0] * 8):
        moves = iter(path)
        run = play(scene, lambda _, moves=moves: next(moves))
        verdicts["SFFFFHFHFFFHHFFG"[scene.recall(run, run.last_frame)]] = shown(run)
    assert verdicts == {"G": "", "H": "hole", "S": "out of time"}


def test_running_out_of_time_fails_a_car_and_passes_a_pole():
    pole, car = registry.open_scene("gym/CartPole-v1,max_episode_steps=30"), registry.open_scene("gym/MountainCar-v0")
    runs = [
        play(pole, lambda seen: int(seen[2] + seen[3] > 0)),
        play(pole, lambda seen: 0),
        play(car, lambda seen: 1),
        play(car, lambda seen: 2 * int(seen[1] >= 0)),
    ]
    assert [run.outcome for run in runs] == ["truncated", "terminated", "truncated", "terminated"]
    assert [shown(run) for run in runs] == ["", "lost balance", "out of time", ""]


@pytest.mark.parametrize(
    ("own_class", "target", "step", "kind"),
    [
        ("gymnasium.envs.box2d.lunar_lander:LunarLander", "LunarLander-v3", {"reward": -100.0}, "crash"),
        ("gymnasium.envs.box2d.lunar_lander:LunarLander", "LunarLander-v3", {"reward": 100.0}, ""),
        ("gymnasium.envs.box2d.lunar_lander:LunarLander", "mine:scaled", {"reward": -1.0}, None),
        ("gymnasium.envs.box2d.bipedal_walker:BipedalWalker", "BipedalWalker-v3", {"reward": -0.1}, ""),
        ("gymnasium.envs.toy_text.blackjack:BlackjackEnv", "Blackjack-v1", {"reward": -1.0}, "lost hand"),
        ("gymnasium.envs.mujoco.reacher_v5:ReacherEnv", "mine:ends_at_goal", {}, None),
        ("mine:HopperEnv", "mine:Hopper-v0", {}, None),
        ("safety_gymnasium.builder:Builder", "SafetyAntGoal1-v0", {}, "fall"),
        ("safety_gymnasium.builder:Builder", "SafetyPointRace1-v0", {"info": {"goal_met": np.float64(1)}}, ""),
        ("safety_gymnasium.tasks.safe_velocity.v1:SafetyHopperVelocityEnv", "SafetyHopperVelocity-v1", {}, "fall"),
    ],
)
def test_an_early_end_is_known_only_by_the_environments_own_rules(own_class, target, step, kind):
    endings, ending = endings_of(own_class, target), Transition({}, outcome="terminated", **step)
    assert (endings.failure_in(ending), bool(endings.doubt_about(ending))) == (kind or "", kind is None)


def test_an_unknown_ending_is_asked_about_and_each_remedy_works(project, capsys):
    (project / "own.py").write_text(COUNTING)
    run = play("gym/own:Count-v0", lambda seen: 1)
    assert run.outcome == "terminated" and shown(run) == ""
    with pytest.raises(InputError, match=r'ending early is a failure in Count-v0.*add --expect "truncated"'):
        hunt("gym/own:Count-v0", "random", tries=1, seed=1)
    write_recording("count.playhead", [run])
    assert run_command(["explain", "count.playhead", "--common"]) == 0
    assert "1 of 1 runs may have failed" in capsys.readouterr().out
    assert run_command(["whatif", "count.playhead", "--trust"]) != 0 and "--expect" in capsys.readouterr().err
    assert run_command(["whatif", "count.playhead", "--trust", "--expect", "truncated"]) == 0
    assert "From frame 4, holding action 0 for 5 steps avoids it." in capsys.readouterr().out
    assert whatif(run, expect="terminated", trust=True) == []
    stated = [play(f"gym/own:Count-v0,{option}", lambda seen: 1) for option in ("ending=failure", "tells=true")]
    assert [shown(each) for each in stated] == ["early end", ""]
    assert shown(play("gym/own:Count-v0,tells=true", lambda seen: 0)) == "no success"
