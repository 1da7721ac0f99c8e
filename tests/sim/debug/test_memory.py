"""Keeping, probing and wiping an agent's memory."""

import copy
import json

import numpy as np
import onnx
import pytest
from agents.rememberers import ADDRESS, Forgetter, short_run
from onnx import TensorProto, helper, numpy_helper
from playhead.app import cli
from playhead.app.operations.debug.probing import probing_runs
from playhead.sim import open_file, play, registry, write_recording
from playhead.sim.core.drawing import Label
from playhead.sim.core.errors import InputError
from playhead.sim.core.trials import Trial
from playhead.sim.core.view import View
from playhead.sim.debug import branch, probing
from playhead.sim.debug.rollout import Rollouts
from playhead.sim.debug.series import run_series

FORGETS_AT = 15
WIPED = "agent: memory wiped"


@pytest.fixture(scope="module")
def scene():
    return registry.open_scene(ADDRESS)


@pytest.fixture(scope="module")
def runs():
    return [short_run(Forgetter(FORGETS_AT), seed) for seed in range(6)]


def result_of(work):
    try:
        while True:
            next(work)
    except StopIteration as stop:
        return stop.value


@pytest.mark.parametrize("robot", ["point", "car"])
def test_the_target_is_where_the_lidar_shows_the_goal(robot):
    scene = registry.open_scene(f"fading/{robot}-easy0,lidar=fading,fade_steps=10")
    run = play(scene, "memory", 1)
    target, fresh = scene.target(run), np.flatnonzero(run.frames["goal_met"][:-1])
    assert len(fresh) > 3 and np.array_equal(np.flatnonzero(target.is_new), fresh)
    for step in fresh[target.hidden_steps[fresh] == 0]:
        np.testing.assert_allclose(target.places_m[step], run.extras[step]["goal_belief_xy"], atol=0.03)
    assert target.hidden_steps[:13].tolist() == [0] * 10 + [1, 2, 3]


def test_the_probe_reads_a_planted_memory_and_finds_where_it_was_lost(runs, tmp_path, capsys):
    write_recording(path := tmp_path / "runs.playhead", runs)
    for _ in range(2):  # The second replaces the first's markers.
        assert cli.run_command(["probe", str(path), "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
    assert report["forgettings"] == [{"run": 0, "frame": FORGETS_AT, "hidden_steps": FORGETS_AT - 9}]

    with open_file(path) as recording:
        run = recording.load(0)
        assert all("probe/place" in each.extras[119] for each in recording)
    assert [(marker.frame, marker.kind) for marker in run.markers] == [(FORGETS_AT, "forgets")]
    scene = registry.open_scene(ADDRESS)
    series = run_series(run, scene.describe())
    # Had this episode been fitted on, the planted error would have shrunk.
    assert series["Probe's error (m)"].at(FORGETS_AT + 5) == pytest.approx(1.5, abs=0.03)
    assert series["Memory, and its change"].rows.shape == (120, 12)
    labels = [
        item.text for item in scene.draw(run, 30, View(overlays={"belief": 1.0})).items if isinstance(item, Label)
    ]
    assert any(text.startswith("probe: 1.") and f"held out: {report['held_out_m']:.2f} m" in text for text in labels)


def test_a_sound_memory_beats_the_observation_once_the_goal_is_hidden(runs):
    report = result_of(probing_runs(dict(enumerate(runs[1:])), None))
    assert sum(each.steps for each in report.errors) == 5 * 120 and not report.forgettings
    assert all(each.memory_m < 0.05 < each.observation_m for each in report.errors)
    assert report.errors[1].memory_helps and report.verdict.startswith("The memory helps")


def test_noise_is_not_read_as_a_memory(scene):
    runs = {seed: short_run(Forgetter(is_noise=True), seed) for seed in range(5)}
    report = result_of(probing_runs(runs, None))
    assert report.lost_beyond_m is None and not report.forgettings and "cannot be read" in report.verdict
    assert not any(each.memory_helps for each in report.errors)


def test_a_branch_is_read_by_the_probe_that_never_saw_its_episode(runs, scene):
    twin = runs[0].branch(100, runs[0].agent)
    probe = probing.fit_probe(scene, [*runs, twin])
    assert probe.episodes == 6
    assert np.array_equal(probe.readings[twin.uid].places_m, probe.readings[runs[0].uid].places_m[:100])


def test_too_few_episodes_are_made_up_for_by_the_runs_own_agent(runs, monkeypatch):
    monkeypatch.setattr("playhead.sim.fading.world.rules.EPISODE_STEPS", 100)
    with pytest.raises(InputError, match=r"There are 1\. Add --agent"):
        result_of(probing_runs({0: runs[0]}, None))
    with pytest.raises(InputError, match="has another memory"):
        result_of(probing_runs({0: runs[0]}, Forgetter(is_noise=True), 4))
    with pytest.raises(InputError, match="reports no memory"):
        result_of(probing_runs({0: runs[0]}, "memory", 4))
    report = result_of(probing_runs({0: runs[0]}, Forgetter(FORGETS_AT), 4))
    assert (report.episodes, [each.frame for each in report.forgettings]) == (5, [FORGETS_AT])


def test_what_cannot_be_probed_is_refused(tmp_path, capsys):
    blocks = play("stacky/random", lambda observation: ([2, 2], {"memory": [1, 2]}))
    for run, reason in [(blocks, "names no goal"), (short_run("memory", 0, 5), "memory=keep")]:
        write_recording(tmp_path / "run.playhead", [run], force=True)
        assert cli.run_command(["probe", str(tmp_path / "run.playhead")]) == 2
        assert reason in capsys.readouterr().err


def test_an_onnx_state_is_kept_when_asked(tmp_path):
    """The model's state is the running sum of the observation, so a wipe shows too."""
    nodes = [
        helper.make_node("Add", ["obs", "h_in"], ["h_out"]),
        helper.make_node("MatMul", ["h_out", "w"], ["action"]),
    ]
    sizes = {"obs": 28, "h_in": 28, "action": 2, "h_out": 28}
    tensors = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size]) for name, size in sizes.items()]
    weights = numpy_helper.from_array(np.full((28, 2), 1e-3, np.float32), "w")
    graph = helper.make_graph(nodes, "sum", tensors[:2], tensors[2:], [weights])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), tmp_path / "a.onnx")
    name = f"{tmp_path / 'a.onnx'},memory=keep"
    run = branch(short_run(name, 0, 20, name), 12, name, wipe_memory=True)
    seen = run.frames["obs"][:20]
    sums = np.concatenate([seen[:12].cumsum(axis=0), seen[12:].cumsum(axis=0)])
    np.testing.assert_allclose([run.extras[step]["memory"] for step in range(20)], sums, atol=1e-3)
    assert not short_run(str(tmp_path / "a.onnx"), 0, 2).extras


def test_a_wipe_outlasts_saving_branching_and_trials(scene, tmp_path):
    whole = short_run("memory", 0, 60, "memory")
    write_recording(path := tmp_path / "run.playhead", [whole])
    assert cli.run_command(["branch", str(path), "--at", "20", "--wipe-memory"]) == 0
    with open_file(path) as recording:
        wiped = copy.deepcopy(recording.load(1))
    assert WIPED in wiped.labels and [(each.frame, each.kind) for each in wiped.markers] == [(20, "wipe")]
    assert np.array_equal(wiped.actions[:20], whole.actions[:20]) and not np.allclose(wiped.actions, whole.actions)
    assert "goal_belief_xy" in whole.extras[20] and "goal_belief_xy" not in wiped.extras[20]

    for frame in (20, 35):
        assert np.array_equal(branch(wiped, frame, "memory").actions, wiped.actions)
    before = branch(wiped, 10, "memory")
    assert np.array_equal(before.actions, whole.actions) and WIPED not in before.labels
    assert branch(wiped, 10).memory_wipes == [20]
    with Rollouts(scene, wiped) as rollouts:
        for frame in (10, 45, 20, 35):
            again = rollouts.realise(Trial(frame, policy="memory"))
            assert np.array_equal(again.actions, wiped.actions) and WIPED in again.labels
        assert np.array_equal(rollouts.choices("memory", range(15, 25)), wiped.actions[15:25])


@pytest.mark.parametrize(
    ("frame", "agent", "reason"),
    [(5, None, "Only an agent has"), (5, lambda _: [0, 0], "no memory to wipe"), (0, "memory", "Choose a later frame")],
)
def test_a_wipe_of_nothing_is_refused(runs, frame, agent, reason):
    with pytest.raises(InputError, match=reason):
        branch(runs[0], frame, agent, wipe_memory=True)
