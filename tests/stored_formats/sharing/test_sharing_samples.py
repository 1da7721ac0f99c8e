"""A recording whose branches do not say who acted, and a shot of version 3 that is pinned to one of its runs."""

import shutil
from pathlib import Path

from playhead.app.cli import run_command
from playhead.sim.core.progress import finish
from playhead.sim.exchange.opening import open_editable
from playhead.sim.film.cast import cast
from playhead.sim.film.shot_file import read_shot

HERE = Path(__file__).parent
RECORDING = HERE / "take-overs-v1.playhead"
# The first steps of: a game; a person's take-over of it; `random` playing on; that run's actions repeated from
# frame 1; `greedy` taking over from the person; and a branch whose parent is not in the file.
FIRST_ACTORS = [
    ["greedy"] * 5,
    ["greedy", "greedy", "human", "human"],
    ["greedy", "greedy", "human", "human", "random"],
    ["greedy", "greedy", "human", "human", "random"],
    ["greedy", "greedy", "human", "greedy", "greedy"],
    ["unknown", "unknown", "greedy", "greedy", "greedy"],
]


def test_actors_are_worked_out_from_parents_and_travel_without_them(tmp_path):
    with open_editable(RECORDING) as recording:
        assert [run.actors[:5] for run in recording] == FIRST_ACTORS
        assert recording.summary(4).to_json()["actors"] == recording.load(4).info["actors"]
        assert not recording.is_dirty
    assert run_command(["export", str(RECORDING), "--run", "4", "--to", "npz", "-o", str(tmp_path / "a.npz")]) == 0
    with open_editable(tmp_path / "a.npz") as exported:
        assert exported.load(0).actors[:5] == FIRST_ACTORS[4]


def test_a_parent_and_its_branch_can_be_deleted_together(tmp_path):
    with open_editable(shutil.copy(RECORDING, tmp_path)) as recording:
        for uid in [recording.summary(number).uid for number in range(3)]:
            recording.remove(uid)
        recording.save()
        assert len(recording) == 3


def test_a_shot_of_version_3_finds_its_run():
    """It was saved when one more run stood before it."""
    ((_, run),) = finish(cast(read_shot(HERE / "shot-v3.toml"))).values()
    assert (run.agent, len(run.steps)) == ("human", 4)
