"""On a full disk a command says so and changes no file. With room again, the same command works."""

import json
import re
import shutil
from pathlib import Path

import pytest
from agents.rememberers import Forgetter, short_run
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.app.operations.debug import diagnosing
from playhead.sim import open_file, write_recording
from playhead.sim.jobs import pool
from processes import full_disk

DIAGNOSE = "diagnose stacky/random --agent random --episodes 4"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    write_recording(folder / "memory.playhead", [short_run(Forgetter(15), seed, steps=60) for seed in range(6)])
    shutil.copy(STORED_FORMATS / "hosted/hosted-v2.playhead", folder / "gym.playhead")
    for command in ("run stacky/original --agent random --seed 2 -o {}", "branch {} --at 3 --agent greedy"):
        assert run_command([word.format(folder / "game.playhead") for word in command.split()]) == 0
    return folder


@pytest.fixture(autouse=True)
def folder(original, tmp_path, monkeypatch, own_home):
    monkeypatch.setattr(pool, "core_count", lambda: 1)
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "work"))


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        f"{DIAGNOSE} -o out.playhead",
        f"{DIAGNOSE} -o out.html",
        "probe memory.playhead",
        "probe memory.playhead -o out.playhead",
        "export game.playhead --corrections --to npz -o out.npz",
        "export game.playhead --corrections --to minari -o out-v0",
        "export gym.playhead --to npz -o out.npz",
        "render gym.playhead --run 0 -o out.html",
    ],
)
def test_nothing_changes_and_it_works_once_there_is_room(command, capsys):
    before = everything()
    with full_disk(2000):
        assert run_command(command.split()) == 2
    assert "Free some space or choose another place" in capsys.readouterr().err.splitlines()[-1]
    assert everything() == before
    assert run_command(command.split()) == 0 and everything() != before


def test_a_finished_diagnosis_is_told_and_kept_in_the_data_folder(capsys, monkeypatch):
    def write_but_for_the_output(path, runs, *, force):
        with full_disk(2000 if path.name == "out.playhead" else 10**9):
            write_recording(path, runs, force=force)

    monkeypatch.setattr(diagnosing, "write_recording", write_but_for_the_output)
    assert run_command(f"{DIAGNOSE} -o out.playhead".split()) == 2
    told = capsys.readouterr().err
    with open_file(re.findall(r"are kept in (.*?\.playhead)\.", told)[0]) as recording:
        assert len(note := recording.load(0).note) > 20 and note in told


def test_an_answer_that_cannot_be_saved_is_told(capsys):
    with full_disk(2000):
        assert run_command(["whatif", "game.playhead", "--json"]) == 2
    told = capsys.readouterr().err
    assert run_command(["whatif", "game.playhead", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out.splitlines()[0])
    assert answer["text"] in told and answer["fix"] in told and "Free some space" in told
