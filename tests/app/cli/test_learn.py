import json
import os
import shutil
from pathlib import Path

import numpy as np
import onnx.parser
import pytest
from playhead.app.cli import run_command
from playhead.sim.exchange.opening import open_file
from playhead.sim.phyre.agents import setups
from playhead.sim.phyre.agents.trained import SHIPPED_DIR


@pytest.fixture
def playhead(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = run_command(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else [json.loads(line) for line in out.splitlines()] if "--json" in line else out

    return run


def test_an_address_gives_return_and_cost_and_a_recording(playhead):
    Path("corner.py").write_text("def policy(observation):\n    print('thinking')\n    return [0, 0]\n")
    *runs, summary = playhead("eval stacky/random --agent corner.py:policy --episodes 3 --seed 4 --json")
    assert [run["seed"] for run in runs] == [4, 5, 6]
    assert summary["return"] == pytest.approx(sum(run["return"] for run in runs) / 3)
    assert summary["return_interval"][0] < summary["return"] < summary["return_interval"][1]
    assert summary["cost"] == 0
    with open_file(Path(summary["recording"])) as recording:
        assert [run.total_reward for run in recording] == list(recording.curves[0].y)


def test_the_runs_before_a_failure_are_saved(playhead):
    Path("tired.py").write_text(
        "class Policy:\n    def reset(self, seed):\n        assert seed < 2, 'tired'\n"
        "    def __call__(self, observation):\n        return [0, 0]\n"
    )
    assert "tired" in playhead("eval stacky/random --agent tired.py:Policy -o score.playhead", 1)
    with open_file(Path("score.playhead")) as recording:
        assert [(run.seed, run.is_finished) for run in recording] == [(0, True), (1, True), (2, False)]
        assert not recording.curves


def test_a_recording_is_not_replaced_silently(playhead):
    command = "eval stacky/random --agent random --episodes 1 -o score.playhead"
    assert "over 1 episode." in playhead(command)
    assert "--force" in playhead(command, 2)
    playhead(f"{command} --force")


def test_eval_replaces_no_other_file_and_no_input(playhead):
    Path("mine.py").write_text(code := "def act(observation):\n    return [0, 0]\n")
    for agent in ("random", "mine.py:act"):
        assert "an input" in playhead(f"eval stacky/random --agent {agent} -o mine.py --force", 2)
    Path("notes.playhead").write_text("notes")
    assert "--force" in playhead("eval stacky/random --agent random -o notes.playhead", 2)
    assert Path("notes.playhead").read_text() == "notes"
    assert Path("mine.py").read_text() == code


def test_episodes_carry_their_kind_of_failure(playhead):
    Path("mine.py").write_text("def act(observation):\n    return [0, 0]\n")
    for agent in ("random", "mine.py:act"):
        line = f"stacky/random --agent {agent} --episodes 2 --json"
        failures = [run["failure"] for run in playhead(f"eval {line}")[:-1]]
        assert failures == [run["failure"] for run in playhead(f"run {line}")] and all(failures)


GAIT = "train fading/ant-easy0 --agent gait --set steps=1 --set pairs=2 -o ."


@pytest.mark.parametrize("name", ["gait.npz", "curve.json", "checkpoint.npz"])
def test_train_replaces_only_its_own_files(playhead, name):
    Path(name).write_text("mine")
    assert "--force" in playhead(GAIT, 2)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(name, "mine")]
    playhead(f"{GAIT} --force")
    playhead(GAIT)
    Path("checkpoint.npz").unlink()
    assert "not from this training" in playhead(f"{GAIT} --seed 1", 2)


def test_train_keeps_a_file_named_as_its_agent_or_given_as_its_start(playhead):
    Path("stacky-best.npz").write_text("mine")
    assert "--force" in playhead("train stacky/random --agent best -o .", 2)
    shutil.copy(SHIPPED_DIR / "dqn/ball_cross_template/dqn-ball_cross_template-0.npz", "agent.npz")
    assert "is an input" in playhead("train ball_cross_template --agent dqn --set start=agent.npz -o .", 2)


BROKEN = """
import os, time
class Exits:
    def reset(self, seed):
        if seed == 2:
            os._exit(0)
    def rank(self, observation, actions):
        return actions[:3]
class ExitsAtOnce:
    def __init__(self):
        os._exit(0)
class Slow:
    def __init__(self):
        time.sleep(0.5)
    def rank(self, observation, actions):
        time.sleep(0.3)
        return actions[:3]
"""
FEW_TASKS = "eval ball_cross_template --set tasks=1"


@pytest.mark.parametrize("command", [FEW_TASKS, "eval stacky/random", "run phyre/nudge:000 --episodes 3"])
def test_an_agent_that_exits_or_hangs_has_failed(playhead, official_tasks, command):
    Path("broken.py").write_text(BROKEN)
    assert "exit status 0" in playhead(f"{command} --agent broken.py:Exits -o exits.playhead", 1)
    with open_file(Path("exits.playhead")) as recording:
        assert len({(run.spec, run.seed) for run in recording if run.is_finished}) == 2
    assert "exit status 0" in playhead(f"{command} --agent broken.py:ExitsAtOnce", 1)
    message = playhead(f"{command} --agent broken.py:Slow --timeout 0.01", 1)
    assert "no answer for 0.01 s" in message and "--timeout" in message


def test_a_slow_ranker_may_be_given_time(playhead, official_tasks):
    Path("broken.py").write_text(BROKEN)
    assert playhead(f"{FEW_TASKS} --agent broken.py:Slow --timeout 0 -o slow.playhead --json")[-1]["tasks"] == 5
    with open_file(Path("slow.playhead")) as recording:
        unsolved = [
            recording.summary(run) for run in range(len(recording)) if recording.summary(run).outcome == "unsolved"
        ]
    assert unsolved and all(summary.failure for summary in unsolved)


def test_a_model_with_a_loop_is_watched(playhead):
    text = """<ir_version: 8, opset_import: ["" : 17]> policy (float[1,251] x) => (int64[2] action) {
        turns = Constant <value = int64 {1000000000000}> ()
        low = ReduceMin <keepdims = 0> (x)
        high = ReduceMax <keepdims = 0> (x)
        is_empty = Equal(low, high)
        start = Constant <value = int64[2] {0, 0}> ()
        action = Loop(turns, is_empty, start) <body = b (int64 i, bool go, int64[2] a) => (bool on, int64[2] c) {
            on = Identity(go)
            c = Identity(a) }> }"""
    onnx.save(onnx.parser.parse_model(text), "loop.onnx")
    assert "no answer" in playhead("eval stacky/random --agent loop.onnx --timeout 0.5", 1)


def test_a_setup_gives_auccess_and_leads_to_a_templates_failures(playhead, official_tasks):
    options = "--set tasks=2 --set details=false"
    lines = playhead(f"eval ball_cross_template --agent mem --agent dqn {options} -o score.playhead --json")
    *templates, summary = lines[6:]
    assert summary["auccess"] == pytest.approx(sum(line["auccess"] for line in templates) / 5)
    assert summary["weights"].endswith("dqn-ball_cross_template-0.npz")
    assert len(summary["success_curve"]) == 100
    worst = min(templates, key=lambda line: line["auccess"])
    with open_file(Path("score.playhead")) as recording:
        assert [curve.facts["agent"] for curve in recording.curves] == ["mem", "dqn"]
        failures = [recording.summary(run).scene for run in recording.query(family=worst["family"], agent="dqn")]
        assert failures.count(worst["unsolved"][0]) == 100


def test_train_then_eval_finds_the_users_weights(playhead, official_tasks):
    score = "eval ball_cross_template --agent ppo --fold 7 --set tasks=1 --set actions=20"
    assert "`playhead train ball_cross_template --agent ppo --fold 7`" in playhead(score, 2)
    options = "--set tasks=1 --set actions=30 --set steps=2"
    (trained,) = playhead(f"train ball_cross_template --agent ppo --fold 7 {options} --json")
    assert Path(trained["agent"]).is_relative_to(os.environ["PLAYHEAD_HOME"])
    assert playhead(f"{score} --json")[-1]["weights"] == trained["agent"]
    with open_file(Path(trained["curve"])) as recording:
        assert recording.curves[0].x == (2,)
    seen = setups.training_tasks("ball_cross_template", 7, {"tasks": 1})[0].id
    assert f"was trained on {seen}" in playhead(f"eval phyre/{seen} --agent {trained['agent']}", 2)
    assert "was trained on" in playhead(f"eval ball_cross_template --agent {trained['agent']} --fold 0", 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval ball_cross --agent rand", "ball_cross_template"),
        ("eval ball_cross_template --agent rnad", "rand"),
        ("eval ball_cross_template --agent rand --fold 10", "0 to 9"),
        ("eval ball_cross_template --agent rand --episodes 3", "Leave out --episodes"),
        ("eval ball_cross_template --agent rand --set engine=pymunk", "need the engine box2d"),
        ("eval ball_cross_template --agent mem --set actions=5000", "1 to 1000"),
        ("eval ball_cross_template --agent dqn --set split=dev", "--set split=dev`"),
        ("eval ball_cross_template --agent rand --set actions", "KEY=VALUE"),
        ("eval stacky/random --agent random --fold 1", "no folds"),
        ("train ball_cross_template --agent rand", "dqn"),
        ("train ball_cross_template --agent dqn --set tasks=1 --minutes -1", "--minutes"),
        ("train phyre/nudge:000 --agent dqn", "ball_cross_template"),
    ],
)
def test_bad_input_names_the_remedy(playhead, official_tasks, line, message):
    assert message in playhead(line, 2)


def test_a_folders_checkpoints_are_paired_with_the_newest(playhead):
    pytest.importorskip("checkpoints").omnisafe_folder("run", [2, 10])
    Path("run/torch_save/epoch-11.pt").write_bytes(b"PK, and still being written")
    *runs, early, late = playhead("eval fading/point-easy0 --agent run --episodes 3 --json")
    changes = np.array([run["return"] for run in runs[:3]]) - [run["return"] for run in runs[3:]]
    half = 4.302653 * changes.std(ddof=1) / 3**0.5  # Student's t for two degrees of freedom.
    assert early["difference_interval"] == pytest.approx(
        [changes.mean() - half, changes.mean() + half], abs=1e-3 * half
    )
    assert ("within noise" in early["verdict"]) == (abs(changes.mean()) < half)
    assert [each["seed"] for each in early["worse"]] == [seed for seed in changes.argsort() if changes[seed] < 0]
    assert (early["step"], late["step"], late["difference_interval"], late["worse"]) == (4000, 20000, [0, 0], [])
    with open_file(Path(late["recording"])) as recording:
        (plot,) = (curve for curve in recording.curves if (curve.x_name, curve.y_name) == ("training step", "return"))
        assert (plot.x, plot.y) == ((4000, 20000), (early["return"], late["return"]))


def test_a_worse_agent_is_told_in_words_with_its_seeds(playhead):
    Path("corner.py").write_text("def policy(observation):\n    return [0, 0]\n")
    text = playhead("eval stacky/random --agent ppo --agent corner.py:policy --episodes 4")
    assert "Against ppo: return -" in text and "lower beyond noise" in text and "Worse on seed" in text
    assert "That list is within noise" not in text
    Path("dice.py").write_text(
        "import random\nrng = random.Random(1)\npolicy = lambda _: divmod(rng.randrange(25), 5)\n"
    )
    text = playhead("eval stacky/random --agent random --agent dice.py:policy --episodes 8")
    assert "Worse on seed" in text and "That list is within noise" in text
    assert "has no folds" in playhead("eval stacky/random --agent random --fold all", status=2)
    assert "or all" in playhead("eval ball_cross_template --agent random --fold some", status=2)


def test_all_folds_give_a_mean_a_spread_and_a_paired_difference(playhead, official_tasks, monkeypatch):
    from playhead.sim.phyre.learning import evaluation

    scored_tasks = evaluation.scored_tasks
    monkeypatch.setattr(evaluation, "scored_tasks", lambda *given: scored_tasks(*given)[:2])
    lines = playhead("eval ball_cross_template --agent random --agent rand --fold all --attempts 3 --json")
    *folds, first, second = (line for line in lines if "summary" in line)
    scores = np.array([line["success"] for line in folds]).reshape(10, 2)
    assert [line["fold"] for line in (*folds[::2], second)] == [*range(10), "all"]
    assert (second["success"], second["success_std"]) == pytest.approx((scores[:, 1].mean(), scores[:, 1].std(ddof=1)))
    assert [line["difference"] for line in folds[1::2]] == pytest.approx(scores[:, 1] - scores[:, 0])
    assert np.mean(second["difference_interval"]) == pytest.approx(second["success"] - first["success"])
    assert first["difference_interval"] == [0, 0]


def test_checkpoints_of_one_name_are_told_apart_by_their_folders(playhead):
    for folder in ("one", "two"):
        pytest.importorskip("checkpoints").omnisafe_folder(folder, [2])
    text = playhead("eval fading/point-easy0 --agent one --agent two/torch_save/epoch-2.pt --agent two --episodes 1")
    assert text.count("Against one/…/epoch-2.pt:") == 2
    assert "\none:\ntraining step" in text and "\ntwo:\ntraining step" in text


def test_tables_leave_out_a_layout_that_json_keeps(playhead):
    layout = '{"robot":[0.123456,0.123456],"goal":[1.123456,1.123456],"hazards":[[0.5,-0.5]]}'
    played = playhead(f"run fading/point-easy1,layout={layout} --agent reactive -o a.playhead")
    for text in (played, playhead("inspect a.playhead"), playhead("explain a.playhead")):
        assert "fading/point-easy1,layout=…" in text and 'robot"' not in text
    assert "1.123456" in playhead("inspect a.playhead --json")[0]["scene"]
