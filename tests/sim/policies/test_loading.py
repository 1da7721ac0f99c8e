import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.policies.loading import load_agent
from playhead.sim.policies.playing import play


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A user's folder, whose modules are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def load(name):
    return load_agent(name, registry.open_scene("stacky/random"))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("mine.py", "mine:act"),
        ("mine.py", "mine:Policy"),
        ("mine.py", "mine:instance.predict"),
        ("sim.py", "sim:act"),
        ("random.py", "random:act"),
        ("pack/inner.py", "pack.inner:act"),
        ("my pölicies/v-2.py", "my pölicies/v-2.py:Policy"),
    ],
)
def test_callables_are_found_from_the_current_folder(file, name):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text("""
def act(observation): return [1, 3]
class Policy:
    def __call__(self, observation): return (1, 3)
    def predict(self, observation): return [1, 3], None
instance = Policy()
""")
    run = play("stacky/random", name)
    assert run.agent == name and run.outcome == "terminated" and np.all(run.actions == [1, 3])


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "gredy", "Unknown agent 'gredy'.*greedy.*module:callable"),
        ("", "", "Unknown agent"),
        ("", "absent:act", "no module 'absent'"),
        ("", ".mine:act", "not a module's name"),
        ("", "absent.py:act", "no file absent.py"),
        ("", "absent.onnx", "no file absent.onnx"),
        ("", "mine.py", "mine.py:policy"),
        ("def act(o): pass", "mine:acts", "'acts'.*act"),
        ("act = 3", "mine:act", "cannot be called"),
        ("\nimport absent", "mine:act", r"ModuleNotFoundError.*absent.*\(mine.py, line 2\)"),
        ("def act(:", "mine:act", "SyntaxError.*mine.py, line 1"),
        ("raise SystemExit(2)", "mine:act", "SystemExit"),
        ("class P:\n def __init__(self, size): pass", "mine:P", "no arguments.*size"),
    ],
)
def test_mistakes_are_named_in_one_line(source, name, message):
    Path("mine.py").write_text(source)
    with pytest.raises(InputError, match=message) as raised:
        load(name)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", ["model.zip", "model.pt", "MODEL.PKL", "model.npz", "model.onnx"])
def test_a_pickle_is_never_run(name):
    class Touches:
        def __reduce__(self):
            return Path("ran").touch, ()

    Path(name).write_bytes(pickle.dumps(Touches()))
    with pytest.raises(InputError) as raised:
        load(name)
    assert not Path("ran").exists()
    if not name.endswith(("npz", "onnx")):
        (example,) = (word for word in str(raised.value).split() if word.startswith("examples/"))
        assert (Path(__file__).parents[3] / example).is_file()
