"""Reading one moment, and changing it, checked against the environments themselves."""

import json

import gymnasium
import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import AgentError, InputError, branch, inspect, open_file, play, registry, verify, write_recording
from playhead.sim.core.trials import HiddenInputs
from playhead.sim.debug.incidents.causes import hidden_parts
from playhead.sim.debug.incidents.lanes import find_lane
from playhead.sim.phyre import load_task, observe


@pytest.fixture(scope="module")
def robot():
    start = play("fading/point-goal1", Spy(), seed=1)
    return branch(start, 0, Spy(), until=40)


@pytest.fixture(scope="module")
def attempt():
    return play("phyre/nudge:003", lambda observation: [0.9, 0.9, 0.1])


class Spy:
    """Keeps what it is shown."""

    def __init__(self):
        self.seen = []

    def __call__(self, observation):
        self.seen.append(np.array(observation))
        return np.array([0.5, 0.25]), {"said": "onward", "value": 3.0}


def state_of(run, frame, name):
    return next(each.state for each in inspect(run, frame).objects if each.name == name)


def test_a_moment_is_what_the_environment_gave(robot):
    env = gymnasium.make("playhead/PointGoal1-v0")
    env.reset(seed=1)
    for _ in range(7):
        observation, *_ = env.step([0.5, 0.25])
    reward = env.step([0.5, 0.25])[1]
    moment = inspect(robot, 7)
    assert np.concatenate(list(moment.observation.values())) == pytest.approx(observation, abs=1e-5)
    assert moment.observation["hazards_lidar"].shape == (16,)
    assert (moment.action.tolist(), moment.actor, moment.reward) == ([0.5, 0.25], "Spy", pytest.approx(reward))
    assert (moment.extras["said"], moment.extras["value"]) == ("onward", 3.0)
    assert [each.name for each in moment.objects] == ["robot", "goal", *(f"hazard {n}" for n in range(8)), "vase 0"]
    assert (inspect(robot, -1).frame, inspect(robot, -1).action) == (40, None)
    with pytest.raises(InputError, match=r"no frame 41\. Choose one from 0 to 40"):
        inspect(robot, 41)


def test_a_forced_action_lasts_its_steps_and_then_the_agent_plays_on(robot):
    new = branch(robot, 5, Spy(), action=[-1, None], steps=3, until=12)
    assert new.actions[4:9].tolist() == [[0.5, 0.25], *[[-1, 0.25]] * 3, [0.5, 0.25]]
    assert new.actors[4:9] == ["Spy", *["experiment"] * 3, "Spy"]
    assert (new.last_frame, new.name) == (12, "action [-1, null] for 3 steps")


def test_code_that_is_not_named_does_not_play_on(robot):
    with pytest.warns(UserWarning, match="actions repeat"):
        branch(robot, 5, edit="remove vase 0", until=6)
    with pytest.raises(InputError, match="only what a policy sees"):
        branch(robot, 5, edit="hide gyro")


def test_an_agent_that_was_blinded_does_not_play_on_with_its_sight_back():
    blinded = branch(play("stacky/random", "random"), 1, "greedy", edit="set layer 0 to 1", until=6)
    with pytest.warns(UserWarning, match="hampered"):
        again = branch(blinded, 2, until=6)
    assert np.array_equal(again.actions, blinded.actions)
    assert not np.array_equal(branch(blinded, 2, "greedy", until=6).actions, blinded.actions)


def test_objects_are_moved_pushed_removed_and_hidden_by_name(robot):
    edits = ["move the Goal to 1, -0.5", "move hazard_2 by 0.25,0", "remove vase 0", "hide all hazards"]
    new = branch(robot, 5, spy := Spy(), edit=edits, until=8)
    assert (state_of(new, 5, "goal")["x (m)"], state_of(new, 5, "goal")["y (m)"]) == (1, -0.5)
    assert state_of(new, 5, "hazard 2")["x (m)"] == pytest.approx(state_of(robot, 5, "hazard 2")["x (m)"] + 0.25)
    assert not spy.seen[0][28:].any() and inspect(robot, 5).observation["hazards_lidar"].any()
    assert verify(new).matches


@pytest.mark.parametrize(("kind", "name"), [("point", "robot"), ("car", "robot"), ("point", "vase 0")])
def test_a_push_goes_the_way_of_the_world(kind, name):
    def rest(observation):
        return [0, 0]

    start = play(f"fading/{kind}-goal1", rest, seed=2)
    new = branch(start, 3, rest, edit=f"push {name} by 0,-2", until=4)
    x, y = (state_of(new, 4, name)[axis] - state_of(start, 4, name)[axis] for axis in ("x (m)", "y (m)"))
    assert y < -0.01 and abs(x) < 0.3 * abs(y)
    assert verify(new).matches


def test_inputs_are_held_for_the_policy_only(robot):
    new = branch(robot, 5, spy := Spy(), edit=["set goal_lidar[2:4] to 0.5,0.75", "hide gyro"], until=7)
    assert spy.seen[1][14:16].tolist() == [0.5, 0.75]
    assert spy.seen[1][6:9] == pytest.approx(robot.frames["obs"][:, 6:9].mean(axis=0), abs=1e-5)
    assert np.array_equal(new.frames["obs"], robot.frames["obs"][:8])


MIXED = """
import gymnasium, numpy as np
from gymnasium.spaces import Box, Dict, Discrete

class Mixed(gymnasium.Env):
    observation_space = Dict({"gear": Discrete(4), "place": Box(-99, 99, (1,)), "wind": Box(-9, 9, (1,))})
    action_space = Discrete(2)

    def seen(self):
        return {"gear": 1 + (self.steps == 2), "place": np.float32([10 + self.steps]), "wind": np.float32([0.5])}

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.seen(), {}

    def step(self, action):
        self.steps += 1
        return self.seen(), 0.0, False, self.steps == 6, {}

def make():
    return Mixed()
"""


def test_parts_that_follow_a_discrete_one_keep_their_names(tmp_path):
    (tmp_path / "mixed.py").write_text(MIXED)
    seen = []

    def spy(observation):
        seen.append({name: np.ravel(part).item() for name, part in observation.items()})
        return 0

    run = play(f"gym/{tmp_path / 'mixed.py'}:make", spy)
    branch(run, 1, spy, edit=["hide place", "set gear to 3", "set obs[2] to 2"], until=2)
    assert seen[-1] == {"gear": 3, "place": 13, "wind": 2}
    for edit in ("set gear to 4", "set gear to 1.5"):
        with pytest.raises(InputError, match=r"within Discrete\(4\)"):
            branch(run, 1, spy, edit=edit)
    scene = registry.build(run.spec)
    assert find_lane(scene, run, "place").recorded(scene, run, 0) == [11, 12, 13, 14, 15, 16]
    held = {each.subject: each.change for each in hidden_parts(scene, run)}
    assert held == {"gear": HiddenInputs(0, (1,)), "place": HiddenInputs(1, (13,))}


def test_a_puzzle_is_changed_at_its_start_and_its_branches_say_so(attempt):
    new = branch(attempt, 0, edit=["remove dark wall", "move green ball by 10,0"])
    assert (attempt.outcome, new.outcome) == ("unsolved", "solved")  # With nothing under it, the ball falls.
    assert state_of(new, 0, "green ball")["x (px)"] == state_of(attempt, 0, "green ball")["x (px)"] + 10
    again = branch(new, 9, action=[0.1, 0.9, 0.1])
    assert again.branch_frame == 0 and "changed scene: remove dark wall" in again.labels
    with pytest.raises(InputError, match="--at 0"):
        branch(attempt, 9, edit="remove dark wall")


def test_a_body_of_a_puzzle_is_hidden_or_pushed(attempt):
    seen = []
    branch(attempt, 0, lambda grid: seen.append(grid) or [0.9, 0.9, 0.1], edit="hide dark wall")
    whole = observe(load_task("nudge:003"))
    assert (seen[0] != whole).any() and not seen[0][seen[0] != whole].any()
    pushed = branch(attempt, 9, edit="push green ball by 40,0")
    assert state_of(pushed, 12, "green ball")["x (px)"] > state_of(attempt, 12, "green ball")["x (px)"] + 1


def test_a_hosted_body_is_pushed_as_mujoco_would():
    run = play("gym/Hopper-v5", "random")
    new = branch(run, 2, edit="push torso by 80,0,0 for 3", until=8)
    env = gymnasium.make("Hopper-v5")
    env.reset(seed=0)
    for step in range(8):
        env.unwrapped.data.xfrc_applied[1, 0] = 80 * (2 <= step < 5)
        observation, *_ = env.step(new.action_at(step))
    assert np.concatenate(list(inspect(new, 8).observation.values())) == pytest.approx(observation, abs=1e-5)
    with pytest.raises(InputError, match="Choose from: torso, thigh, leg, foot"):
        branch(run, 2, edit="push head by 1,0,0")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"edit": "remove hazard 9"}, "Choose from: hazard 0, hazard 1"),
        ({"edit": "move goal to 1"}, "move NAME to X,Y"),
        ({"edit": "move goal to 1e999,0"}, "too large"),
        ({"edit": ""}, "Write one of"),
        ({"edit": "set gyro[3] to 0"}, r"within gyro\[0:3\]"),
        ({"edit": "set gyro to 1,2"}, "has 3 numbers"),
        ({"edit": "push robot by 1e9,0"}, "A push"),
        ({"action": [1]}, r"2 numbers \(thrust, turn\)"),
        ({"action": [7, None]}, r"within Box\(-1"),
        ({"action": [None, None]}, "2 numbers"),
        ({"steps": 4}, "--action"),
        ({"action": [1, 0], "steps": 0}, "number of steps"),
        ({"until": 2}, "before the branch starts"),
    ],
)
def test_a_bad_change_says_what_would_do(robot, changes, words):
    with pytest.raises(InputError, match=words):
        branch(robot, 5, Spy(), **changes)


def test_an_agent_that_fails_after_a_change_leaves_its_run(robot):
    with pytest.raises(AgentError) as raised:
        branch(robot, 5, lambda observation: 1 / 0, action=[1, 0], steps=2)
    assert raised.value.run.branch_frame == 5


def test_the_commands_read_and_change_a_moment(tmp_path, capsys):
    path = tmp_path / "game.playhead"
    write_recording(path, [play("stacky/random", "greedy")])
    changes = ["--edit", "set next block to 3", "--action", "[4, 1]"]
    assert run_command(["branch", str(path), "--at", "2", *changes]) == 0
    told = capsys.readouterr().err
    assert run_command(["branch", str(path), "--at", "2", "--action", "[4, 5]"]) == 2
    assert run_command(["branch", str(path), "--at", "2", "--action", "left"]) == 2
    capsys.readouterr()
    assert run_command(["inspect", str(path), "--run", "1", "--at", "2", "--json"]) == 0
    moment = json.loads(capsys.readouterr().out)
    assert (moment["observation"]["next block"], moment["action"], moment["actor"]) == ([3], [4, 1], "experiment")
    assert run_command(["inspect", str(path), "--run", "1", "--at", "3"]) == 0
    assert "Step 3, by greedy" in capsys.readouterr().out
    with open_file(path) as recording:
        assert len(recording) == 2 and recording.load(1).is_finished
        parents, own = (run.total_reward - run.rewards[:2].sum() for run in recording)
    assert (
        f"at frame 2. From frame 2 on, it has return {own:.4g} and cost 0, and the parent return {parents:.4g}" in told
    )
