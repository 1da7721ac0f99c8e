"""Whatever changes an agent's play shows when two machines compare their files, and nothing else does."""

import contextlib
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import onnx.parser
import pytest
import stable_baselines3 as sb3
from playhead.sim import registry
from playhead.sim.policies.copies import PlayFiles
from playhead.sim.policies.host import PolicySpec
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

POINT = "fading/point-goal0"


@pytest.fixture(autouse=True)
def on_the_users_machine(tmp_path, monkeypatch):
    (tmp_path / "user" / "run").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "user")


def stale_after(change, agent, address=POINT):
    """What differs on a worker that has a copy of the user's folder, once `change` has run there."""
    files = PlayFiles(PolicySpec(agent), registry.resolve(address))
    wanted, worker = dict(files.digests()), Path("../worker").resolve()
    shutil.rmtree(worker, ignore_errors=True)
    with contextlib.chdir(shutil.copytree(".", worker)):
        change()
        return [name for name, found in files.digests() if wanted.get(name, found) != found]


def writing(name, text="other"):
    return lambda: Path(name).write_text(text)


def test_a_checkpoints_normaliser_and_config_are_compared_and_its_neighbours_are_not():
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("playhead/PointGoal0-v0")]))
    model = sb3.PPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1, policy_kwargs={"net_arch": [4]})
    model.learn(8).save("run/model.zip")
    env.save("run/model_vecnormalize.pkl")
    model.learn(8, reset_num_timesteps=False).save("run/later.zip")
    Path("run/config.yml").write_text("normalize: true\nenv_wrapper: rl_zoo3.wrappers.FrameSkip\n")

    for agent in ("run/model.zip", "run/model.zip,normalizer=run/model_vecnormalize.pkl"):
        assert stale_after(lambda: env.save("run/model_vecnormalize.pkl"), agent) == ["the normaliser of model.zip"]
    assert stale_after(Path("run/config.yml").unlink, "run/model.zip") == ["the training config of model.zip"]
    assert stale_after(Path("run/later.zip").unlink, "run/model.zip") == []
    assert stale_after(writing("run/notes.json"), "run/model.zip") == []


def test_an_onnx_models_external_data_is_compared():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[1, 28] x) => (float[1, 2] y) { y = MatMul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((28, 2), np.float32), "w"))
    onnx.save(model, "run/policy.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    zeros = np.zeros((28, 2), np.float32)
    assert stale_after(lambda: zeros.tofile("run/weights"), "run/policy.onnx") == ["the external data of policy.onnx"]


def test_the_files_that_code_or_its_options_name_are_compared_but_for_logs():
    Path("run/mine.py").write_text('PPO.load("run/best"), np.load(HERE / "mean.npy"), open("results.csv", "a")')
    names = ("run/best.zip", "run/mean.npy", "prompt.txt", "results.csv", "calls.log")
    for name in names:
        Path(name).write_bytes(b"one\ntwo\n")
    agent = "run/mine.py:Policy,prompt=prompt.txt,log=calls.log"
    stale = [stale_after(writing(name), agent) for name in names]
    assert stale == [["best.zip"], ["mean.npy"], ["prompt.txt"], [], []]
    assert stale_after(lambda: Path("prompt.txt").write_bytes(b"one\r\ntwo\r\n"), agent) == []


@pytest.mark.parametrize("name", ["maze.py", "walls.py", "robot.xml"])
def test_an_environments_code_is_compared(name):
    Path("maze.py").write_text('import walls\ndef make():\n    return walls.Maze("robot.xml")\n')
    Path("walls.py").touch()
    Path("robot.xml").touch()
    assert stale_after(writing(name), "random", "gym/maze:make") == [name]
