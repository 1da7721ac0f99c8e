"""Who took each step stays known, through branches of branches and in every format."""

import csv
import json

import minari
import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.app.operations.replays.commentary import commentary_on
from playhead.sim import branch, open_file, play, registry, write_recording
from playhead.sim.core.run import HUMAN
from playhead.sim.core.runner import Runner
from playhead.sim.core.sharing.cleaner import Cleaner


@pytest.fixture
def handed_back(tmp_path, monkeypatch):
    """greedy takes two steps, a person two, and greedy the rest. runs.playhead has only that last branch."""
    monkeypatch.chdir(tmp_path)
    root = play("stacky/original", "greedy")
    person = Runner.branch(registry.build(root.spec), root, 2, HUMAN)
    person.act([0, 0])
    person.act([3, 3])
    run = branch(person.run, 4, "greedy")
    write_recording("runs.playhead", [run])
    return run, ["greedy"] * 2 + [HUMAN] * 2 + ["greedy"] * (len(run.steps) - 4)


def test_a_branch_keeps_the_actors_of_the_steps_that_it_shares_or_repeats(handed_back):
    run, actors = handed_back
    assert run.actors == actors
    assert branch(run, 1).actors == actors
    assert branch(run, 3, "random").actors[:5] == ["greedy", "greedy", HUMAN, "random", "random"]
    assert set(branch(run, 0, "random").actors) == {"random"}
    assert "actors" not in play("stacky/original", "random").info


def test_an_attempt_that_a_person_branches_on_its_way_is_still_the_agents():
    run = play("phyre/nudge:000", "best")
    assert Runner.branch(registry.build(run.spec), run, 5, HUMAN).run.actors == ["best"]


@pytest.mark.parametrize(("to", "name"), [("playhead", "a.playhead"), ("npz", "a.npz"), ("minari", "a-v0")])
def test_actors_come_back_from_an_export(handed_back, to, name):
    assert run_command(["export", "runs.playhead", "--to", to, "-o", name]) == 0
    with open_file(name) as recording:
        assert recording.load(0).actors == handed_back[1]


def test_other_programs_read_the_actors(handed_back, tmp_path, monkeypatch, capsys):
    run, actors = handed_back
    for to, name in (("csv", "tables"), ("npz", "a.npz"), ("minari", "a-v0")):
        assert run_command(["export", "runs.playhead", "--to", to, "-o", name]) == 0
    with (tmp_path / "tables" / "steps.csv").open(newline="") as file:
        assert [row["agent"] for row in csv.DictReader(file)] == actors
    with np.load("a.npz") as arrays:
        assert arrays["run_0/agents"].tolist() == actors
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data_set = minari.load_dataset("a-v0")
    assert [name.decode() for name in data_set[0].infos["agent"]] == ["", *actors]
    assert data_set.storage.metadata["algorithm_name"] == "greedy, human"
    assert run.to_dataframe()["agent"].tolist() == actors
    capsys.readouterr()
    assert run_command(["inspect", "runs.playhead", "--json"]) == 0
    turns = json.loads(capsys.readouterr().out)["actors"]
    assert [(each["frame"], each["agent"]) for each in turns] == [(0, "greedy"), (2, HUMAN), (4, "greedy")]


def test_a_replay_names_each_take_over(handed_back):
    run, _ = handed_back
    commentary = commentary_on(registry.build(run.spec), run, (0, run.last_frame), Cleaner())
    assert dict(commentary["facts"])["Agent"] == "greedy, then human from frame 2, then greedy from frame 4"
    assert (2, "Taken over by human") in [(each["frame"], each["text"]) for each in commentary["markers"]]


@pytest.mark.parametrize("stored", [5, "human", [1], [{"frame": "x"}], {"frame": 1}, None])
def test_a_files_info_of_another_shape_is_no_list_of_actors(stored):
    run = play("stacky/original", "random")
    run.info["actors"] = stored
    assert set(run.actors) == {"random"}
