import json
import os
import shutil
import sys
import venv
from pathlib import Path

import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import branch, play
from playhead.sim.core.address import short_agent_name
from playhead.sim.core.errors import InputError

POLICY = """
import importlib.util, os, sys

class Policy:
    def __init__(self, step=1, word=""):
        self.step, self.word = step, word

    def reset(self, seed):
        self.memory = seed

    def __call__(self, observation):
        self.memory += self.step + int(observation.sum())
        has_playhead = importlib.util.find_spec("playhead") is not None
        extras = {"pid": os.getpid(), "has_playhead": has_playhead, "step": self.step, "letters": len(self.word)}
        return (self.memory % 5, self.memory // 5 % 5), extras
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    Path("mine.py").write_text(POLICY)


@pytest.fixture
def bare_env(tmp_path):
    """It prints as it starts."""
    venv.create(tmp_path / "old env", symlinks=sys.platform != "win32")
    (packages,) = tmp_path.glob("old env/[Ll]ib/**/site-packages")
    (packages / "banner.pth").write_text("import sys; print('Welcome')")
    return tmp_path / "old env"


@pytest.fixture
def numpy_env(bare_env):
    """It has NumPy and no Playhead."""
    (packages,) = bare_env.glob("[Ll]ib/**/site-packages")
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        link = shutil.copytree if sys.platform == "win32" else os.symlink  # There a link needs a privilege.
        link(folder, packages / folder.name)
    return bare_env


def test_a_policy_with_memory_branches_exactly_in_another_python(numpy_env):
    name = f"mine.py:Policy,step=3,word=a, b,python={numpy_env}"
    run = play("stacky/random", name, seed=2)
    assert [run.extras[0][key] for key in ("has_playhead", "step", "letters")] == [False, 3, 4]
    assert run.agent == name
    assert np.array_equal(branch(run, 4, name).actions, run.actions)
    assert np.array_equal(play("stacky/random", "mine.py:Policy,step=3", seed=2).actions, run.actions)


def test_a_name_without_python_plays_in_this_process():
    assert play("stacky/random", "mine.py:Policy,step=3").extras[0]["pid"] == os.getpid()


def test_tables_show_a_short_name_and_json_the_whole_one(numpy_env, capfd):
    name = f"{Path.cwd() / 'mine.py'}:Policy,step=2,python={numpy_env}"
    assert run_command(["run", "stacky/random", "--agent", name, "-o", "a.playhead", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["agent"] == name
    assert run_command(["inspect", "a.playhead"]) == 0
    table = capfd.readouterr().out
    assert " mine:Policy,step=2 " in table and "python=" not in table


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine:Policy,python=nowhere/python", "Cannot start nowhere/python: .* Give python= the path"),
        ("mine:Policy,python=mine.py", "Cannot start mine.py"),
        ("mine:Policy,python=3.10", "needs the path of a Python"),
        ("mine:Policy,python=old env", "cannot import NumPy .* -m pip install numpy"),
        ("best,python=old env", "best names none"),
        ("mine.py:Policy,steps=2", "with steps raised TypeError"),
    ],
)
def test_a_wrong_interpreter_or_keyword_is_named(name, message, bare_env):
    with pytest.raises(InputError, match=message):
        play("stacky/random", name)


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("best", "best"),
        ("policies.ppo:Agent", "policies.ppo:Agent"),
        ("/a/b/mine.py:model.predict,python=/e/bin/python,t=0.50", "mine:model.predict,t=0.50"),
        ("C:\\runs\\torch_save\\epoch-100.pt", "epoch-100.pt"),
        ("/runs/ppo/policy.onnx,deterministic=true", "ppo/policy.onnx,deterministic=true"),
        ("mine:Policy,weights=/runs/a/last.pt", "mine:Policy,weights=last.pt"),
        ("Qwen/Qwen2.5-VL-7B", "Qwen/Qwen2.5-VL-7B"),
    ],
)
def test_short_names(name, short):
    assert short_agent_name(name) == short
