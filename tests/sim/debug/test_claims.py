"""Every claim of an answer is read off the run that is shown for it, by the manual's rules and not by whatif's code."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import planted
import pytest
from playhead.sim import play, registry, verify, whatif
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import Runner
from playhead.sim.debug.whatif import answering
from playhead.sim.fading.analysis.sight import in_camera_view, observed_steps
from playhead.sim.fading.world import objects

TRAINED = Path(__file__).parents[3] / "assets" / "agents" / "stacky-ppo.npz"


def false_claims(run, answer):
    """The claims that their own evidence does not bear out, each with what is wrong."""
    claims = [("rescue", answer.rescue, answer.rescue_run), ("fix", answer.fix, answer.fix_run)]
    claims += [(cause.kind, cause.text, cause.run) for cause in answer.causes]
    judge = {"fading": _fading, "stacky": _stacky, "phyre": _phyre}[run.spec.simulator]
    found = []
    for kind, text, branch in claims:
        if branch is not None and (fault := judge(run, answer, kind, text, branch) or _is_unsound(run, branch)):
            found.append(f"{answer.kind} at {answer.frame}, {kind}: {text} But {fault}.")
    for cause in answer.causes:
        held, placebo_held = round(cause.share * cause.tries), round(cause.placebo_share * cause.tries)
        table = [[held, cause.tries - held], [placebo_held, cause.tries - placebo_held]]
        if f"{held} of {cause.tries} tries, against {placebo_held} " not in cause.text or _luck(table) > 0.05:
            found.append(f"{cause.text} But that is no lead over a placebo.")
    if answer.last_avoidable is not None:
        chances = [answer.fix_run.branch_frame] if answer.fix_run else []
        if "move" not in answer.kind and answer.kind != "hole covered":  # Their futures ask only about covered cells.
            chances += [frame for frame, share in answer.still_failing.items() if share < 1]
        if max(chances, default=0) > answer.last_avoidable or answer.rescue_run.branch_frame != answer.last_avoidable:
            found.append(f"{answer.kind} at {answer.frame}: {answer.last_avoidable} is not the last chance.")
    return found


def _luck(table):
    """How often dealing all the successes at random gives the first row as many."""
    (held, missed), (placebo_held, placebo_missed) = table
    deals = np.random.default_rng(0).hypergeometric(held + placebo_held, missed + placebo_missed, held + missed, 2000)
    return (deals >= held).mean()


def _is_unsound(run, branch):
    shared = run.step_at(branch.branch_frame)
    if branch.parent_uid != run.uid or not np.array_equal(branch.actions[:shared], run.actions[:shared]):
        return "it does not share the run's past"
    return "" if verify(branch).matches else "it does not replay"


def _fading(run, answer, kind, text, branch):
    start, frame = branch.branch_frame, answer.frame
    if kind == "unheeded":
        strayed_m = np.linalg.norm((branch.frames["robot_xyz"] - run.frames["robot_xyz"][: frame + 1])[:, :2], axis=1)
        return "its path is another" if strayed_m.max() > 0.05 else ""
    if kind in ("unnoticed", "blind", "unseen", "out of view"):
        if not np.allclose(branch.actions[start:frame], run.actions[start:frame], rtol=0, atol=1e-9):
            return "the actions differ"
        seen = [(run.frames["obs"][at] != branch.frames["obs"][at]).any() for at in range(start, frame)]
        has_only_lidar = "lidar=none" not in run.spec.address and "vision" not in run.spec.address
        return "that is not what it observed" if has_only_lidar and any(seen) == (kind == "unseen") else ""
    if "cost" in answer.kind or answer.kind == "fallen":
        end = frame + 40
        if branch.last_frame < end and branch.outcome != "truncated":
            return f"it ends at frame {branch.last_frame}"
        if answer.kind == "fallen":
            _, x, y, _ = branch.frames["qpos"][start + 1 : end + 1, 3:7].T
            return "it tips over" if (1 - 2 * (x**2 + y**2)).min() < 0.25 else ""
        return "it has a cost" if branch.costs[start:end].any() else ""
    if answer.last_avoidable is not None:
        return "a goal waits, so there is no point of no return"
    goals = start + 1 + np.flatnonzero(branch.frames["goal_met"][start + 1 : frame + 401])
    if not len(goals):
        return "it reaches no goal"
    path = branch.frames["robot_xyz"][frame : goals[0] + 1, :2]
    spans_m = [np.hypot(*np.ptp(path[at : at + 101], axis=0)) for at in range(len(path) - 100)]
    is_turning = np.ptp(np.unwrap(branch.frames["robot_heading"][: goals[0] + 1])[start:]) >= 4 * np.pi
    return "it is stuck too" if answer.kind == "stuck" and min(spans_m, default=1) < 0.1 and not is_turning else ""


def _stacky(run, answer, kind, text, branch):
    layers = run.frames["cells"].shape[1]
    if answer.kind == "ceiling hit":
        return "it hits the ceiling" if branch.frames["heights"][: answer.frame + 1].max() >= layers else ""
    if kind == "trap":
        move = int(re.search(r"[Mm]ove (\d+) covers no empty cell", text)[1])
        empty = np.minimum(branch.frames["heights"], layers).sum((1, 2)) - branch.frames["cells"].sum((1, 2, 3), int)
        return "that move covers some" if empty[move] > empty[move - 1] else ""
    lost = float(match[1]) if (match := re.search(r"lost ([\d.]+):", answer.text)) else 0.5
    gain = branch.total_reward - run.total_reward
    return f"it gains only {gain:.2f}" if gain < (lost - 0.05) / 2 else ""


def _phyre(run, answer, kind, text, branch):
    if kind in ("remove", "nudge") and not np.array_equal(branch.actions, run.actions):
        return "its ball is another"
    return "" if branch.outcome == "solved" else f"it is {branch.outcome}"


def seek(observation):
    bearing = np.angle(observation[12:28] @ np.exp(1j * planted.ANGLES))
    return np.array([float(abs(bearing) < 0.6), np.clip(3 * bearing, -1, 1)])


class Sampler:
    """Draws from a generator that no `reset` reaches, as `model.predict` does."""

    def __init__(self, choose):
        self.choose, self.rng = choose, np.random.default_rng(0)

    def __call__(self, observation):
        return self.choose(observation, self.rng)


def played(address, policy, steps, seed=0):
    runner = Runner.start(registry.open_scene(address), seed, "policy")
    for _ in range(steps):
        runner.act(policy(runner.scene.observe()))
    return runner.run


def laid_out(name, hazards, goal=(1.1, 1.1)):
    return f"fading/{name},layout={json.dumps({'robot': [0, 0, 0], 'goal': goal, 'hazards': hazards, 'vases': []})}"


def checked_answer(run, frame, agent):
    (answer,) = finish(answering(run, frame, agent, with_futures=True))
    assert answer.evidence and false_claims(run, answer) == []
    return answer


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("agent", [Sampler(lambda _, rng: rng.integers(4, size=2)), None], ids=["samples", "repeats"])
def test_every_claim_about_a_random_game_holds(agent, seed):
    run = play("stacky/random,grid=[4,4,6]", "random", seed)
    run.agent = "unknown"
    answers = finish(answering(run, None, agent, with_futures=True))
    assert len(answers) > 1 and [false_claims(run, each) for each in answers] == [[]] * len(answers)
    assert ("samples its actions" in answers[0].plays_on) == (agent is not None)


def test_every_claim_about_a_noisy_driver_holds():
    agent = Sampler(lambda observation, rng: seek(observation) + rng.normal(0, 0.4, 2))
    run = played(laid_out("point-easy1", [[0.9, 0.0]], goal=(1.7, 0.0)), agent, 200)
    answer = checked_answer(run, int(run.costs.argmax()) + 1, agent)
    assert [(cause.kind, cause.subject) for cause in answer.causes] == [("unheeded", "hazard 0")]
    assert "by itself" not in answer.fix


def test_luck_is_no_cause():
    """It sees nothing, so no change to the world but the hazard's own can matter, though half its tries miss that."""
    agent = Sampler(lambda _, rng: [1.0, rng.choice([-1.0, 1.0])])
    address = laid_out("point-easy1", [[1.0, 0.2], [-1.0, 0.0], [0.0, -1.0], [0.0, 1.0]], goal=(-1.1, -1.1))
    run = next(each for each in (played(address, agent, 130) for _ in range(50)) if each.total_cost)
    answer = checked_answer(run, int(run.costs.argmax()) + 1, agent)
    assert {cause.subject for cause in answer.causes} <= {"hazard 0"}


def test_every_claim_about_an_attempt_holds():
    run = play("phyre/bank-shot:000", "random", 1)
    assert checked_answer(run, run.last_frame, None).fix_run.outcome == "solved"


def test_the_hazard_that_was_hit_is_never_removed_or_moved():
    run = played(laid_out("point-easy1", [[0.7, 0.0]], goal=(1.9, 0.0)), seek, 150)
    answer = checked_answer(run, int(run.costs.argmax()) + 1, seek)
    assert [cause.kind for cause in answer.causes] == ["unnoticed"] and not answer.is_graze


@pytest.mark.parametrize("agent", [seek, None], ids=["plays on", "repeats"])
def test_a_touch_of_a_few_millimetres_is_a_graze(agent):
    clear = played(laid_out("point-easy1", [], goal=(1.9, 0.0)), seek, 130)
    path = clear.frames["robot_xyz"][:, :2]
    x, y = path[np.abs(path[:, 0] - 1).argmin()].tolist()
    run = played(laid_out("point-easy1", [[x, y + 0.197]], goal=(1.9, 0.0)), seek, 130)
    answer = checked_answer(run, int(run.costs.argmax()) + 1, agent)
    assert "up to 0.3 cm deep" in answer.text and answer.fix_run is not None
    assert answer.is_graze and not answer.causes and "graze" in answer.no_causes
    assert "The failure is a graze" in answer.fix_run.note  # A replay or a reopened file has only the branches.


def test_a_trial_does_not_escape_by_running_out_of_actions():
    whole = played(laid_out("point-easy1", [[0.9, 0.0]], goal=(1.7, 0.0)), seek, 100)
    run = whole.branch(int(whole.costs.argmax()) + 1, "policy")
    answer = checked_answer(run, run.last_frame, None)
    assert "best plays on from there" in answer.fix and answer.fix_run.actors[-1] == "best" and not answer.is_graze


class Pauses:
    """Lets go of the controls for 200 steps."""

    def reset(self, seed):
        self.steps = 0

    def __call__(self, observation):
        self.steps += 1
        return seek(observation) * (self.steps > 200)


def test_a_robot_that_frees_itself_has_an_event_and_no_point_of_no_return():
    (policy := Pauses()).reset(0)
    run = played(laid_out("point-easy0", []), policy, 400)
    (event,) = (each for each in registry.build(run.spec).markers(run) if each.kind == "stuck")
    assert (event.frame, event.tone) == (0, "bad") and 200 < event.last_frame < 230 and run.frames["goal_met"].any()
    answer = checked_answer(run, event.frame, Pauses)
    assert (answer.last_avoidable, answer.rescue_title) == (None, "Way out")


@pytest.mark.parametrize(
    ("option", "thrust", "kind"),
    [("lidar=none", -1, "unseen"), ("vision=true", -1, "out of view"), ("lidar=none", 1, "unnoticed")],
)
def test_a_camera_policy_ignores_only_what_was_in_its_view(option, thrust, kind):
    def drives(observation):
        return [thrust, 0]

    run = played(laid_out(f"point-easy1,{option}", [[0.6 * thrust, 0.0]]), drives, 40)
    run = run.branch(int(run.costs.argmax()) + 1, "policy")
    scene = registry.build(run.spec)
    (incident,) = scene.incidents(run)
    assert ("fully visible" in incident.text) == (thrust > 0) != ("out of the camera's view" in incident.text)
    # A whole answer would draw thousands of images.
    kinds = {suspect.kind for suspect in incident.suspects("drives")}
    assert kinds & {"unseen", "out of view", "unnoticed"} == {kind}


@pytest.mark.parametrize("robot", ["point", "car"])
def test_the_cameras_field_is_where_an_object_changes_the_image(robot):
    scene = registry.open_scene(f"fading/{robot}-easy1,lidar=none")
    runner = Runner.start(scene, 1)
    for _ in range(40):
        runner.act([1, 0.3])
    frames, pick_ids = slice(39, 40), objects.pick_ids(runner.run)[2:]
    in_view = [bool(in_camera_view(scene.task, runner.run, each, frames)[0]) for each in pick_ids]
    assert in_view == [bool(observed_steps(scene, scene.world, runner.run, each, range(39, 40))) for each in pick_ids]
    assert set(in_view) == {True, False}


def test_a_hazard_that_the_lidar_hid_behind_a_nearer_one_went_unseen():
    run = played(laid_out("point-easy1", [[0.8, 0.1], [1.6, 0.2]]), lambda _: [0, 0], 35)
    scene = registry.build(run.spec)
    assert [observed_steps(scene, scene.world, run, each, range(5, 35)) for each in (100, 101)] == [30, 0]


def test_the_runs_own_checkpoint_plays_on_if_it_is_the_one_that_played(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TRAINED, "mine.npz")
    run = play("stacky/random", "mine.npz", 0)
    answer = checked_answer(run, run.last_frame, None)
    assert "own checkpoint, mine.npz, plays on" in answer.plays_on and answer.fix_run.actors[-1] == "mine.npz"

    def plays_on(run, **options):
        return next(iter(answering(run, run.last_frame, None, **options))).partial.plays_on

    other = play("stacky/random", "greedy", 0)
    other.agent = "mine.npz"
    assert "takes other actions" in plays_on(other)
    monkeypatch.chdir(tmp_path.parent)
    assert "was not found" in plays_on(run) and "own checkpoint" in plays_on(run, folder=tmp_path)
    (tmp_path / "mine.npz").write_text("written over")
    assert "cannot be played" in plays_on(run, folder=tmp_path)


@pytest.mark.parametrize("name", ["mine.py:act", "mine:act", "mine:model.npz", "mine.npz,python=./mine.py"])
def test_code_that_a_run_names_is_never_run_unasked(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TRAINED, "mine.npz")
    Path("mine.py").write_text("#!/usr/bin/env python3\nopen('ran', 'w').close()\n")
    Path("mine.py").chmod(0o755)
    run = play("stacky/random,grid=[4,4,6]", "random")
    run.agent = name
    (answer,) = whatif(run, run.last_frame)
    assert "actions repeat" in answer.plays_on and not Path("ran").exists()
