"""`list`, `run`, `doctor`, the debugger's commands, and what all commands share."""

import importlib.metadata
import json
import signal
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import typer
from playhead.app import cli
from playhead.app.cli import output
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording
from processes import is_running, wait_until

PLAYHEAD = [sys.executable, "-m", "playhead.app"]


@pytest.fixture
def playhead(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert cli.run_command(line.split()) == status, capfd.readouterr().err
        out, run.err = capfd.readouterr()
        return [json.loads(each) for each in out.splitlines()] if "--json" in line else out

    return run


def test_the_table_of_commands_is_true_and_each_is_documented(playhead):
    manual = (Path(__file__).parents[3] / "docs" / "commands.md").read_text(encoding="utf-8")
    overview = playhead("--help")
    for module, names in cli._COMMANDS_BY_MODULE.items():
        assert set(typer.main.get_command(cli.full_app([module])).commands) == set(names)
        for name in names:
            assert name in overview and f"playhead {name}" in manual and "Usage" in playhead(f"{name} --help")
    assert playhead("--version").split() == ["playhead", importlib.metadata.version("playhead")]


def test_anything_else_opens_the_window(playhead, monkeypatch):
    calls = []
    launch = types.SimpleNamespace(open_window=lambda *args, **options: calls.append((*args, *options.values())))
    monkeypatch.setitem(sys.modules, "playhead.app.shell.launch", launch)
    playhead("")
    playhead("--seed 3 stacky/random a.playhead --agent best --follow --workspace film")
    playhead("a.playhead --run 2 --frame 7")
    Path("run").mkdir()
    playhead("run --follow")
    assert calls == [
        ([], None, None, None, None, False, None),
        (["stacky/random", "a.playhead"], 3, "best", None, None, True, "film"),
        (["a.playhead"], None, None, 2, 7, False, None),
        (["run"], None, None, None, None, True, None),
    ]


def test_list_names_scenes_and_agents(playhead):
    lines = playhead("list --json")
    assert {"stacky/random", "fading/ant-hard2", "phyre/nudge:000"} <= {line.get("address") for line in lines}
    assert {("stacky", "best"), ("fading", "random")} <= {(line["simulator"], line.get("agent")) for line in lines}
    text = playhead("list doggo")
    assert "fading/doggo-easy0" in text and "stacky" not in text


def test_run_gives_episode_i_the_seed_n_plus_i_and_records_it(playhead):
    lines = playhead("run stacky/random --agent random --seed 5 --episodes 3 -o deep/é.playhead --json")
    expected = [play("stacky/random", "random", seed).total_reward for seed in (5, 6, 7)]
    assert [(line["run"], line["seed"], line["return"]) for line in lines] == [
        (index, 5 + index, total) for index, total in enumerate(expected)
    ]
    playhead("run stacky/random --agent random -o deep/é.playhead", status=2)
    with open_file("deep/é.playhead") as recording:
        assert [recording.summary(number).to_json() for number in range(len(recording))] == lines
    assert f"{expected[0]:.2f}" in playhead("run stacky/random --agent random --seed 5 -o deep/é.playhead --force")
    with open_file("deep/é.playhead") as recording:
        assert len(recording) == 1


def test_a_policys_prints_stay_off_standard_output(playhead):
    assert len(playhead("run stacky/random --agent policies:chatty --episodes 2 --json")) == 2
    assert "from C" in playhead.err and "from Python" in playhead.err


def test_run_keeps_the_frames_of_a_failing_policy(playhead):
    (line,) = playhead("run stacky/random --agent policies:Raises --episodes 2 -o a.playhead --json", status=1)
    assert (line["steps"], line["outcome"]) == (3, "unfinished")
    assert "in fail" in playhead.err and playhead.err.splitlines()[-1] == f"playhead: {line['error']}"
    (line,) = playhead("branch a.playhead --run 0 --at 1 --agent policies:Misses --json", status=1)
    assert (line["run"], line["steps"]) == (1, 4)
    assert playhead("branch a.playhead --run 0 --at 3 --agent greedy --json")[0]["outcome"] == "terminated"


def test_branch_diff_explain_and_verify(playhead):
    playhead("run stacky/random --agent random --episodes 2 -o a.playhead")
    (same,) = playhead("branch a.playhead --run 1 --at 4 --json")
    assert (same["run"], same["parent"], same["branch_frame"]) == (2, 1, 4)
    assert playhead("diff a.playhead 1 2 --json")[0]["first_difference"] is None
    before = Path("a.playhead").read_bytes()
    playhead("branch a.playhead --run 1 --at 4 --agent policies:chatty -o b.playhead")
    assert Path("a.playhead").read_bytes() == before
    assert playhead("diff b.playhead 1 3 --json")[0]["first_difference"] == 5
    assert "frame 5" in playhead("diff b.playhead 1 3")
    (line,) = playhead("explain b.playhead --run 1 --json")
    assert line["run"] == 1 and all({"kind", "frame", "text"} <= set(each) for each in line["findings"])
    assert line["findings"][0]["text"] in playhead("explain b.playhead --run 1")
    assert "Matching: 4" in playhead("verify b.playhead")


def test_verify_fails_on_the_one_run_among_many_that_differs(playhead):
    runs = [play("stacky/random", "random", seed) for seed in range(20)]
    runs[13].rewards[6] += 0.25
    write_recording("a.playhead", runs)
    first, total = playhead("verify a.playhead", status=1).splitlines()
    assert first.startswith("Run 13: First difference at frame 7: reward differs by 0.25. Recorded with python")
    assert total == "Matching: 19. Differing: 1."
    assert playhead("verify a.playhead --run 13 --json", status=1)[0]["first_difference"] == 7


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lst", "list"),
        ("--sed 3", "--seed"),
        ("run stacky/random --agent", "--agent"),
        ("run stacky/randon --agent random", "stacky/random"),
        ("run stacky/random --agent random --episodes 0", "--episodes"),
        ("run stacky/random --agent random --seed -1", "--seed"),
        ("run stacky/random --agent model.zip -o new.playhead", "no file model.zip"),
        ("run stacky/random --agent random -o notes.txt", "--force"),
        ("run stacky/random --agent random -o notes.txt/a.playhead", "Cannot write"),
        ("run stacky/random --agent random -o .", "folder"),
        ("verify absent.playhead", "absent.playhead"),
        ("explain notes.txt", "notes.txt"),
        ("diff a.playhead 0 1", "no run 1"),
        ("explain a.playhead --run -1", "no run -1"),
        ("branch a.playhead --run 0 --at 999", "no frame 999"),
        ("branch a.playhead --run 0 --at 1 --agent nobody", "Unknown agent"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(playhead, line, message):
    write_recording("a.playhead", [play("stacky/random", "random")])
    Path("notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert playhead(line, status=2) == ""
    assert message in playhead.err and playhead.err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
@pytest.mark.parametrize("ending", ["signal", "closed pipe"])
def test_an_interrupt_and_a_closed_pipe_are_quiet_and_keep_finished_episodes(ending, tmp_path):
    line = "run stacky/random --agent random --episodes 1000000 --json -o a.playhead"
    pipe = subprocess.PIPE
    with subprocess.Popen([*PLAYHEAD, *line.split()], cwd=tmp_path, stdout=pipe, stderr=pipe) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM) if ending == "signal" else process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 130 if ending == "signal" else 141)
    with open_file(tmp_path / "a.playhead") as recording:
        assert recording.load(0).is_finished


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_while_a_c_extension_loads_is_quiet(name):
    script = f"""
import signal, sys, time
from playhead.app import cli
def interrupt(frame, *_):  # ImGui makes its enums as it loads, and aborts if that raises.
    if frame.f_code.co_name == "_create_" and "imgui_bundle" in sys.modules:
        sys.setprofile(None)
        signal.raise_signal(signal.{name})
def load(_):
    sys.setprofile(interrupt)
    import imgui_bundle
    time.sleep(20)
signal.signal(signal.SIGINT, signal.default_int_handler)
cli._app_for = load
cli.main(["list"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


def test_doctor_says_what_is_lacking_and_how_to_get_it(playhead, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    Path("file").touch()
    monkeypatch.setenv("PLAYHEAD_HOME", str(Path("file", "home").absolute()))
    checks = {line["check"]: line for line in playhead("doctor --json")}
    assert checks["numpy"]["detail"] == np.__version__ and checks["Worker processes"]["ok"]
    assert not checks["Data folder"]["ok"] and "PLAYHEAD_HOME" in checks["Data folder"]["detail"]
    assert "tasks install" in checks["Official PHYRE tasks"]["detail"]
    assert checks["Display"]["ok"] == (sys.platform != "linux")


def test_json_is_strict_and_users_text_stays_text(capsys):
    output.print_json({"a": np.float32("nan"), "b": np.array([1.0, np.inf]), "c": (np.int64(2), Path("x"))})
    output.print_table(["Name", "N"], [["[bold]a\x1b[2J\n", 1.5], ["日本", None]])
    assert capsys.readouterr().out.splitlines() == [
        '{"a": null, "b": [1.0, null], "c": [2, "x"]}',
        "Name                 N",
        "[bold]a\\x1b[2J\\n  1.50",
        "日本",
    ]


def test_the_guard_turns_even_c_level_prints_away():
    code = """
import os
from playhead.app.cli.output import guarded_stdout, print_json
with guarded_stdout():
    print("python"); os.write(1, b"c\\n"); print_json({"in": 1})
print_json({"out": 2})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr.split()) == (['{"in": 1}', '{"out": 2}'], ["python", "c"])


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
def test_an_interrupt_leaves_no_policy_behind_that_hangs_in_c(tmp_path):
    hang = "ctypes.PyDLL(None).system(b'touch hung; sleep 60')"  # PyDLL keeps the GIL.
    note_pid = "pathlib.Path('pid').write_text(str(os.getpid()))"
    (tmp_path / "stuck.py").write_text(f"import ctypes, os, pathlib\ndef act(_): {note_pid}; {hang}")
    with subprocess.Popen([*PLAYHEAD, "run", "stacky/random", "--agent", "stuck:act"], cwd=tmp_path) as process:
        wait_until((tmp_path / "hung").exists)
        process.terminate()
        assert process.wait() == 130
    assert not is_running(int((tmp_path / "pid").read_text()))
