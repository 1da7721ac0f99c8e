import contextlib
import json
import logging
import socket
import subprocess
import sys
import time

import pytest
from checkpoints import omnisafe_checkpoint, omnisafe_config
from phyre_tasks import ledge_task
from playhead.sim import diagnose
from playhead.sim.core.errors import InputError, MissingError
from playhead.sim.core.learning import EvalRequest
from playhead.sim.core.progress import finish
from playhead.sim.jobs import cluster
from playhead.sim.learning.evaluation import evaluate
from playhead.sim.phyre.learning.evaluation import evaluate_on
from playhead.sim.phyre.learning.table import outcome_table
from playhead.sim.policies.contract import AgentError

distributed = pytest.importorskip("distributed")


@pytest.fixture
def loopback_cluster(tmp_path):
    """A scheduler's address, and its two workers."""
    file = tmp_path / "scheduler.json"
    with contextlib.ExitStack() as stack:

        def start(program, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--host", "127.0.0.1", *arguments]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(file)]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".") for _ in range(2)]
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_results_are_identical_on_a_cluster_that_loses_a_worker(loopback_cluster, tmp_path, monkeypatch):
    address, workers = loopback_cluster
    tasks = [ledge_task(index) for index in range(40)]

    def results(scheduler, report=None):
        monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / ("cluster" if scheduler else "local")))
        table = finish(outcome_table(tasks, 25, scheduler), report)
        setup = finish(evaluate_on(tasks[:4], EvalRequest("ball_cross_template", "random", scheduler=scheduler)))
        episodes = finish(
            evaluate(EvalRequest("stacky/random", "random", scheduler=scheduler, options={"episodes": 4}))
        )
        diagnosis = diagnose("stacky/original", "greedy", episodes=12, scheduler=scheduler)
        return table.tolist(), setup, episodes, [finding.text for finding in diagnosis.findings], diagnosis.notes

    on_cluster = results(address, lambda progress: progress.done >= 100 and workers[0].kill())
    assert workers[0].wait() != 0
    assert on_cluster == results(None)

    (policy := tmp_path / "mine.py").write_text("import os\ndef act(observation):\n    os._exit(0)\n")
    with pytest.raises(AgentError, match="exit status 0"):
        finish(evaluate(EvalRequest("stacky/random", f"{policy}:act", scheduler=address, options={"episodes": 2})))

    (own_folder := tmp_path / "the user's machine").mkdir()
    (own_folder / "mine.py").write_text("def act(observation):\n    return [2, 2]\n")
    with contextlib.chdir(own_folder):
        for agent in ("mine:act", "mine.py:act"):
            with pytest.raises(InputError, match=r"copy of mine\.py differs"):
                finish(evaluate(EvalRequest("stacky/random", agent, scheduler=address, options={"episodes": 2})))
        with pytest.raises(InputError, match=r"copy of mine\.py differs"):
            diagnose("stacky/random", "mine.py:act", scheduler=address)
        policy.write_bytes(b"def act(observation):\r\n    return [2, 2]\r\n")
        request = EvalRequest("stacky/random", "mine:act", scheduler=address, options={"episodes": 2})
        assert finish(evaluate(request)).facts["episodes"] == 2
        for folder, activation in ((own_folder, "tanh"), (tmp_path, "relu")):
            omnisafe_config(folder / "run", "SafetyPointGoal0-v0", activation=activation)
            omnisafe_checkpoint(folder / "run", 1)
        with pytest.raises(InputError, match=r"copy of the training config of epoch-1\.pt differs"):
            diagnose("fading/point-goal0", "run/torch_save/epoch-1.pt", scheduler=address)

    with monkeypatch.context() as patch, cluster.open_mapper(address) as mapper:
        patch.setattr(cluster, "library_versions", lambda: {"box2d": "0.1"})
        with pytest.raises(InputError, match=r"A worker has box2d .*, not 0\.1"):
            list(mapper(abs, [1]))

    workers[1].kill()
    monkeypatch.setattr(cluster, "NO_WORKER_TIMEOUT_S", 0.1)
    with pytest.raises(InputError, match="has no workers"):
        finish(outcome_table(tasks[:1], 30, address))


def test_an_absent_scheduler_is_named_and_dasks_logger_is_left_as_it_was(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "distributed")
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach .*{address}"), cluster.open_mapper(address):
            pass
    assert logging.getLogger("distributed").level == logging.INFO


def test_without_dask_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingError, match=r"\[cluster\]"), cluster.open_mapper("unused"):
        pass
