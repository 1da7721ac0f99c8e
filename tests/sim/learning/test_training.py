import json
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from playhead.sim.core.errors import InputError, MissingError
from playhead.sim.core.learning import TrainRequest
from playhead.sim.learning.training import TrainingSession, require_training
from playhead.sim.policies.trained import read_agent, read_curve, write_agent


@pytest.fixture
def saved(tmp_path):
    request = TrainRequest("stacky/random", "ppo", tmp_path, options={"steps": 10})
    training = TrainingSession(request, minutes=1e-9)
    training.steps = 5
    training.log(2.5)
    training.save({"weights": np.arange(3)}, {"stage": 2})
    return request


def test_a_run_resumes_with_its_state_curve_and_budget(saved):
    training = TrainingSession(saved, minutes=1e-9)
    assert (training.arrays["weights"].tolist(), training.state, training.fraction) == ([0, 1, 2], {"stage": 2}, 0.5)
    assert training.curve().y == read_curve(saved.folder / "curve.json").y == (2.5,)
    assert TrainingSession(replace(saved, options={"steps": 20}), minutes=1).fraction == 0.25


def test_minutes_count_over_all_sittings(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    request = TrainRequest("stacky/random", "ppo", tmp_path, minutes=2)
    first = TrainingSession(request, minutes=99)
    clock[0] = 90
    assert first.is_save_due
    first.save({})
    clock[0] = 1000
    second = TrainingSession(request, minutes=99)
    assert second.fraction == 0.75
    clock[0] = 1030
    assert second.is_over


def test_another_runs_checkpoint_is_not_taken_over(saved):
    with pytest.raises(InputError, match="seed is 0, not 1"):
        TrainingSession(replace(saved, seed=1), minutes=1)


def test_bad_files_are_refused(tmp_path):
    path = tmp_path / "agent.npz"
    write_agent(path, "stacky", {}, {"weights": np.arange(999)})
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="not a whole playhead-agent file"):
        read_agent(path)
    for version, arrays, message in ((2, {}, "Update Playhead"), (1, {"code": np.array([print])}, "not a whole")):
        meta = json.dumps({"format": "playhead-agent", "version": version}).encode()
        np.savez(path, meta=np.frombuffer(meta, np.uint8), **arrays)
        with pytest.raises(InputError, match=message):
            read_agent(path)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingError, match=r"pip install .*\[train\]"):
        require_training()
