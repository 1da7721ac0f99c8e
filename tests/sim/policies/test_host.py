import ast
import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import psutil
import pytest
from playhead.app.cli import run_command
from playhead.sim import AgentError, play, registry, write_recording
from playhead.sim.policies import guest
from playhead.sim.policies.guest import wire
from playhead.sim.policies.host import PolicySpec, open_policy
from processes import wait_until

GUEST_FILES = sorted(Path(guest.__file__).parent.glob("*.py"))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", GUEST_FILES, ids=lambda path: path.name)
def test_the_guest_needs_only_python_3_8_and_numpy(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"), feature_version=(3, 8))):
        if isinstance(node, ast.Import | ast.ImportFrom) and getattr(node, "level", 0) != 1:
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            assert {name.partition(".")[0] for name in names} <= {"numpy", *sys.stdlib_module_names} - {"pickle"}


def test_values_cross_the_pipe_with_their_types():
    image = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)[:, ::-1]
    sent = [{"image": image, "pair": (np.int64(3), [1.5, None, "\0"])}, np.empty((0, 2)), np.array(np.nan), "é\ud800"]
    with Path("pipe").open("w+b") as pipe:
        wire.send(pipe, sent)
        pipe.seek(0)
        received = wire.receive(pipe)
    assert repr(received) == repr(sent) and received[0]["image"].flags.writeable


def test_a_policy_that_hangs_in_c_is_ended_with_what_it_started():
    Path("mine.py").write_text("""
import pathlib, re, subprocess, sys
def act(observation):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(30)"])
    pathlib.Path("pid").write_text(str(child.pid))
    re.match("(a+)+b", "a" * 99)
""")
    with pytest.raises(AgentError, match=r"no answer for 0\.5 s"):
        play("stacky/random", PolicySpec("mine:act", 0.5))
    if sys.platform != "win32":
        wait_until(lambda: has_ended(int(Path("pid").read_text())))


def test_a_hung_policy_does_not_outlive_a_host_that_is_killed():
    Path("mine.py").write_text("""
import os, pathlib, time
def act(observation):
    pathlib.Path("pid").write_text(str(os.getpid()))
    time.sleep(600)
""")
    host = subprocess.Popen([sys.executable, "-m", "playhead.app", "run", "stacky/random", "--agent", "mine:act"])
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    host.kill()
    host.wait()
    wait_until(lambda: has_ended(int(Path("pid").read_text())))


def test_a_policy_gets_to_close_its_own_files():
    Path("mine.py").write_text("""
log = open("log.txt", "w")
def act(observation):
    log.write("x")
    return 0, 0
""")
    scene = registry.open_scene("stacky/random")
    with open_policy(PolicySpec("mine:act"), scene) as agent:
        run = play(scene, agent)
    assert Path("log.txt").read_text() == "x" * len(run.steps)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "command",
    [
        "run stacky/random",
        "eval stacky/random -o scores.playhead",
        "branch game.playhead --at 0",
        "render stacky/random -o game.png",
    ],
)
def test_every_command_reports_a_hang_alike(command, capfd):
    write_recording("game.playhead", [play("stacky/random", "random")])
    assert run_command([*command.split(), "--agent", "policies:Hangs", "--timeout", "0.3"]) == 1
    report = capfd.readouterr().err
    assert "policies:Hangs gave no answer for 0.3 s and was stopped" in report and "time.sleep(600)" in report


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot poll a pipe.")
@pytest.mark.parametrize(("away_s", "polls_again"), [(0.0001, True), (0.003, False)])
def test_polling_pauses_while_other_work_keeps_the_core(monkeypatch, away_s, polls_again):
    passed_s = []
    monkeypatch.setattr(wire, "_crowded_until_s", 0.0)
    monkeypatch.setattr(wire, "time", types.SimpleNamespace(perf_counter=lambda: sum(passed_s)))
    monkeypatch.setattr(wire, "os", types.SimpleNamespace(sched_yield=lambda: passed_s.append(away_s)))

    def polls(pipe):
        count = len(passed_s)
        wire.stay_awake(pipe)
        return len(passed_s) > count

    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as silent, os.fdopen(writing, "wb"):
        assert polls(silent)
        assert polls(silent) == polls_again
        passed_s.append(1.0)
        assert polls(silent)
