import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from checkpoints import omnisafe_folder, write_events
from hypothesis import given, strategies as st
from playhead.app.cli import run_command
from playhead.sim import Record
from playhead.sim.core.errors import InputError
from playhead.sim.exchange.opening import open_file
from playhead.sim.exchange.training.events import read_scalars
from playhead.sim.exchange.training.folder import read_training
from stable_baselines3.common import callbacks, logger, monitor
from stable_baselines3.common.env_util import make_vec_env
from tensorboardX import FileWriter
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.proto.tensor_pb2 import TensorProto


def points(curves):
    return {curve.title: list(zip(curve.x, curve.y, strict=True)) for curve in curves}


def steps(training):
    return [(each.name, each.step) for each in training.checkpoints]


def test_inspect_gives_omnisafes_curves_once_by_step_and_its_checkpoints_in_order(tmp_path, capsys):
    omnisafe_folder(tmp_path, [0, 2, 10])
    by_epoch = [("TotalEnvSteps", 0, 2000), ("Metrics/EpRet", 0, 0.5), ("Train/Entropy", 0, 1.5)]
    write_events(tmp_path / "tb", by_epoch)
    assert run_command(["inspect", str(tmp_path), "--json"]) == 0
    out, err = capsys.readouterr()
    lines = [json.loads(line) for line in out.splitlines()]
    assert [(line["y_name"], line["x"][-1], line["y"][-1]) for line in lines[:3]] == [
        ("Metrics/EpRet", 20000, 5),
        ("Metrics/EpCost", 20000, 100),
        ("Train/Entropy", 2000, 1.5),
    ]
    assert [(Path(line["checkpoint"]).name, line["step"]) for line in lines[3:]] == [
        ("epoch-0.pt", 0),
        ("epoch-2.pt", 4000),
        ("epoch-10.pt", 20000),
    ]
    assert (lines[-1]["scene"], err) == ("fading/point-goal0", "")


def test_a_stable_baselines3_folder_agrees_with_its_own_readers_and_keeps_its_recording(tmp_path):
    env = make_vec_env("playhead/Stacky-v0", 2, seed=0, monitor_dir=str(tmp_path))
    scored = monitor.Monitor(Record(gymnasium.make("playhead/Stacky-v0"), tmp_path / "runs.playhead"))
    evaluation = callbacks.EvalCallback(scored, n_eval_episodes=2, eval_freq=32, log_path=str(tmp_path), verbose=0)
    model = sb3.A2C("MlpPolicy", env, n_steps=32, seed=0)
    model.set_logger(logger.configure(str(tmp_path), ["csv"]))
    model.learn(128, [callbacks.CheckpointCallback(32, str(tmp_path / "saved"), "a2c"), evaluation], log_interval=1)
    model.save(tmp_path / "last")
    scored.close()
    training = read_training(tmp_path)
    found = points(training.curves)
    rows = [
        (json.loads(lines[0][1:])["t_start"] + float(t), float(r), int(length))
        for lines in (path.read_text().splitlines() for path in tmp_path.glob("*.monitor.csv"))
        for r, length, t in (line.split(",") for line in lines[2:])
    ]
    _, returns, lengths = zip(*sorted(rows), strict=True)
    assert found["episode return"] == list(zip(np.cumsum(lengths), returns, strict=True))
    assert found["eval/mean_reward"][-1] == (128, pytest.approx(evaluation.last_mean_reward))
    assert [x for x, _ in found["rollout/ep_rew_mean"]] == [64, 128]
    assert steps(training) == [("saved/a2c_64_steps.zip", 64), ("last.zip", 128), ("saved/a2c_128_steps.zip", 128)]
    assert training.address == "stacky/random"
    with open_file(tmp_path) as recording, open_file(tmp_path / "evaluations.npz") as alone:
        assert (len(recording) >= 4, recording.warnings, points(recording.curves)) == (True, [], found)
        assert points(alone.curves)["eval/mean_reward"][-1] == pytest.approx(found["eval/mean_reward"][-1])


def test_safepo_cleanrl_and_a_resumed_ml_agents_run(tmp_path):
    safepo, cleanrl, unity = (tmp_path / name for name in ("safepo", "SafetyCarGoal1-v0__ppo__1__17", "unity"))
    (safepo / "torch_save").mkdir(parents=True)
    (safepo / "config.json").write_text('{"task": "SafetyAntFadingHard2-v0", "steps_per_epoch": 10}')
    for epoch in (499, 99):
        torch.save({}, safepo / "torch_save" / f"model{epoch}.pt")
    training = read_training(safepo)
    assert steps(training) == [("model99.pt", 1000), ("model499.pt", 5000)]
    assert training.address == "fading/ant-hard2,release=1.0.0"

    write_events(cleanrl, [("charts/episodic_return", 1000, 1.0), ("charts/episodic_return", 2000, 2.0)])
    torch.save({}, cleanrl / "ppo.cleanrl_model")
    training = read_training(cleanrl)
    assert (steps(training), training.address) == ([("ppo.cleanrl_model", 2000)], "fading/car-goal1")

    write_events(unity / "Stack", [("Policy/Entropy", step, 1.0) for step in (10, 20, 30)], ".1")
    write_events(unity / "Stack", [("Policy/Entropy", step, 0.5) for step in (30, 40)], ".2")
    for name in ("Stack/Stack-100.onnx", "Stack/Stack-20.onnx", "Stack/Stack-20.pt", "Stack.onnx"):
        (unity / name).touch()
    training = read_training(unity)
    assert points(training.curves) == {
        "Policy/Entropy": [(10, 1), (20, 1), (30, 0.5), (40, 0.5)],
        "Policy/Entropy (abandoned)": [(30, 1)],
    }
    assert (steps(training), training.address) == ([("Stack/Stack-20.onnx", 20), ("Stack/Stack-100.onnx", 100)], "")


def test_tensorflows_scalars_are_read(tmp_path):
    tensors = [TensorProto(dtype=1, tensor_content=np.float32(2.5).tobytes()), TensorProto(dtype=2, double_val=[0.1])]
    writer = FileWriter(str(tmp_path))
    for step, tensor in enumerate([*tensors, TensorProto(dtype=1, float_val=[1, 2])]):
        writer.add_summary(Summary(value=[Summary.Value(tag="loss", tensor=tensor)]), step)
    writer.close()
    assert points(read_training(tmp_path).curves) == {"loss": [(0, 2.5), (1, 0.1)]}


def test_an_event_file_reads_up_to_a_cut_or_to_damage(tmp_path):
    scalars = [("loss", step, step / 2) for step in range(1, 21)]
    path = write_events(tmp_path, scalars)
    data = path.read_bytes()
    record_bytes = data.rindex(b"loss") - data.rindex(b"loss", 0, data.rindex(b"loss"))

    @given(st.integers(1, 10 * record_bytes), st.booleans())
    def check(from_end, is_cut):
        rest = b"" if is_cut else bytes([data[-from_end] ^ 1]) + data[len(data) - from_end + 1 :]
        path.write_bytes(data[:-from_end] + rest)
        warnings = []
        assert list(read_scalars(path, warnings)) == scalars[: -from_end // record_bytes]
        assert len(warnings) == (not is_cut or from_end % record_bytes > 0)

    check()


@pytest.mark.parametrize(
    "text",
    [
        "Wall time,Step,Value\n1.5,10,0.25\n2.5,20,nan\n3.5,30,-4\n",
        "My run\r\n\r\nWall time;Step;Value\r\n1,5;10;0,25\r\n;;\r\n3,5;30;-4\r\n",
        "Wall time,Step,Value\n1.5,10,0.25\n3.5,30,-4\n4.5,4",
    ],
)
def test_tensorboards_download_opens_as_people_save_it(tmp_path, text):
    path = tmp_path / "run-PPO_1-tag-rollout_ep_rew_mean.csv"
    path.write_text(text, "utf-16", newline="")
    with open_file(path) as recording:
        assert points(recording.curves) == {"rollout_ep_rew_mean": [(10, 0.25), (30, -4)]}


def test_a_faulty_log_is_named_and_the_rest_of_the_folder_opens(tmp_path):
    omnisafe_folder(tmp_path, [1])
    (tmp_path / "progress.csv").write_text("loss,note,TotalEnvSteps\n1,fine,10\noops,fine,20\n")
    with pytest.raises(InputError, match="line 3: loss is 'oops'"):
        open_file(tmp_path / "progress.csv")
    training = read_training(tmp_path)
    assert (len(training.checkpoints), len(training.warnings)) == (1, 1)


@pytest.mark.parametrize("text", ["r;l;t\n0,5;1.000;3\n", 'r,l,t\n0.5,"1,000",3\n'])
def test_a_thousands_separator_is_not_guessed(tmp_path, text):
    (tmp_path / "monitor.csv").write_text(text)
    with pytest.raises(InputError, match=r"line 2: 1.000 can be read in two ways"):
        open_file(tmp_path / "monitor.csv")


@given(
    st.lists(st.floats(width=32), min_size=1, max_size=6).filter(lambda values: np.isfinite(values).any()),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_numbers_in_a_progress_log_come_back_but_for_those_not_finite(tmp_path, values, separator, line_end):
    rows = [("TotalEnvSteps", "Metrics/EpRet"), *((str(2 * step), f"{value:.9e}") for step, value in enumerate(values))]
    (tmp_path / "progress.csv").write_bytes("".join(separator.join(row) + line_end for row in rows).encode())
    with open_file(tmp_path / "progress.csv") as recording:
        (curve,) = recording.curves
    steps = np.flatnonzero(np.isfinite(values))
    assert list(curve.x) == list(2 * steps) and np.array_equal(np.float32(curve.y), np.float32(values)[steps])


def test_eval_says_when_a_built_in_agent_hides_a_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("greedy").mkdir()
    assert run_command(["eval", "stacky/random", "--agent", "greedy", "--episodes", "2"]) == 0
    assert "--agent ./greedy" in capfd.readouterr().err
