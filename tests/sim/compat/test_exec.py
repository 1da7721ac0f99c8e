"""`playhead exec` against `python`, and what `--record` keeps."""

import os
import signal
import subprocess
import sys

import pytest
from playhead.app.cli import run_command
from playhead.sim import open_file, verify

EXEC = [sys.executable, "-P", "-m", "playhead.app", "exec"]
NOTE = "Playhead stands in for"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize("target", [["script.py"], ["-m", "script"]])
def test_a_script_sees_what_it_sees_under_python(target, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import sys; sys.site_ran = True")
    (tmp_path / "script.py").write_text(
        "import sys; print(__name__, sys.argv, sys.path, sys.site_ran, input(), 'numpy' in sys.modules); sys.exit(7)"
    )
    arguments = [*target, "-h", "--record", "x", "--", "-m", "two words"]
    options = {"input": "typed\n", "env": os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYTHONUNBUFFERED": ""}}
    ours, python = run(*EXEC, *arguments, **options), run(sys.executable, *arguments, **options)
    assert (ours.returncode, ours.stdout) == (python.returncode, python.stdout) and ours.returncode == 7
    assert ours.stderr.count("\n") == 1 and "docs/originals.md" in ours.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal for one process")
def test_ctrl_c_reaches_the_script_and_its_episode_is_kept(tmp_path):
    (tmp_path / "script.py").write_text(
        "import safety_gymnasium, time\nenv = safety_gymnasium.make('SafetyPointGoal1-v0')\nenv.reset()\n"
        "env.step([1, 0])\ntry:\n    print(flush=True)\n    time.sleep(99)\nfinally:\n    print('tidied')"
    )
    with subprocess.Popen([*EXEC, "--record", "a.playhead", "script.py"], stdout=subprocess.PIPE, text=True) as script:
        script.stdout.readline()
        script.send_signal(signal.SIGINT)
        assert (script.stdout.read(), script.wait()) == ("tidied\n", -signal.SIGINT)
    (kept,) = open_file("a.playhead")
    assert (kept.outcome, len(kept.actions), kept.agent) == ("unfinished", 1, "script.py") and verify(kept).matches


WORKERS = """
import multiprocessing, sys

def attempt(seed):
    import phyre
    return int(phyre.initialize_simulator(["00000:000"], "ball").simulate_action(0, [seed, 0.5, 0.1]).status)

if __name__ == "__main__":
    import playhead.sim.compat
    playhead.sim.compat.install(record="a.playhead")
    playhead.sim.compat.install()
    import safety_gymnasium
    for method in {"spawn", "fork"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(attempt, [0.0, 0.9]) == [0, -1]
    envs = safety_gymnasium.vector.make("SafetyPointGoal0-v0", 2, max_episode_steps=3)
    envs.reset(seed=10)
    for _ in range(4):
        envs.step(envs.action_space.sample())
"""


def test_it_holds_in_workers_over_a_real_package_and_says_so_once(tmp_path, official_tasks):
    (tmp_path / "phyre.py").write_text("raise SystemExit('the real one')")
    (tmp_path / "script.py").write_text(WORKERS)
    done = run(sys.executable, "script.py")
    said = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]  # On a machine's first use.
    assert done.returncode == 0 and len(said) == 1 and NOTE in said[0], done.stderr
    runs = list(open_file("a.playhead"))
    assert [each.outcome for each in runs[:2]] == ["invalid", "unsolved"]
    episodes = [(each.outcome, len(each.actions), each.seed) for each in runs if "goal0" in each.spec.address]
    assert sorted(episodes) == [("truncated", 3, 10), ("truncated", 3, 11), *[("unfinished", 1, None)] * 2]
    assert all(verify(each).matches for each in runs)


def test_playhead_alone_shadows_nothing_and_install_refuses_to_come_late(tmp_path):
    (tmp_path / "phyre.py").write_text("print('the real one')")
    done = run(sys.executable, "-c", "from playhead.sim.compat import install; import phyre; install()")
    assert done.stdout == "the real one\n" and "The real phyre has been imported already" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "There is no script missing.py"),
        (["--every", "2", "script.py"], "Add --record"),
        (["--record", "script.py", "script.py"], "ends in .playhead"),
        (["--record", "notes.playhead", "script.py"], "notes.playhead"),
    ],
)
def test_bad_input_is_refused_before_the_script_starts(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(os, "execv", None)
    for name in ("script.py", "notes.playhead"):
        (tmp_path / name).write_text("# mine")
    assert run_command(["exec", *arguments]) == 2 and message in capsys.readouterr().err
    assert {path.read_text() for path in tmp_path.iterdir()} == {"# mine"}


VECTORS = """
import gymnasium as gym, numpy as np
ID = "safety_gymnasium:SafetyPointGoal0Gymnasium-v0"

def ends(kind, **options):
    envs = kind([lambda: gym.make(ID, max_episode_steps=2)], **options)
    envs.reset(seed=0)
    steps = [envs.step(np.zeros((1, 2))) for _ in range(6)]
    print([at for at, step in enumerate(steps) if step[3][0]], sum("final_observation" in step[4] for step in steps))
    envs.close()

if __name__ == "__main__":
    ends(gym.vector.AsyncVectorEnv)
    ends(gym.vector.SyncVectorEnv)
    ends(gym.vector.SyncVectorEnv, autoreset_mode="NextStep")
    outer = gym.wrappers.ClipAction(inner := gym.wrappers.NormalizeObservation(gym.make(ID)))
    outer.set_wrapper_attr("update_running_mean", False)
    assert not inner.update_running_mean
"""


def test_a_vector_ends_episodes_the_old_way_however_late_the_import_unless_it_chooses(tmp_path):
    (tmp_path / "script.py").write_text(VECTORS)
    done = run(*EXEC, "--record", "a.playhead", "script.py")
    assert done.stdout.splitlines() == ["[1, 3, 5] 3", "[1, 3, 5] 3", "[1, 4] 0"], done.stderr
    assert done.returncode == 0, done.stderr
    assert [len(each.steps) for each in open_file("a.playhead")] == [2] * 8
