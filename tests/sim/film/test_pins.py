"""A saved shot films the runs that it was saved with, or is refused."""

import json
import os
from pathlib import Path

import pytest
from playhead.app.cli import run_command
from playhead.sim import InputError, open_file, play, write_recording
from playhead.sim.core.progress import finish
from playhead.sim.exchange.opening import open_editable
from playhead.sim.film.cast import cast
from playhead.sim.film.saving import Filming, save_shot
from playhead.sim.film.shot import Clip, Origin, Shot, Tile
from playhead.sim.film.shot_file import read_shot

SHOT = Path("shot.toml")


def games(*seeds):
    return [play("stacky/random", "random", seed) for seed in seeds]


def save(source):
    """Run 1, with run 2 as its ghost."""
    with open_file(source) as recording:
        runs = {Origin(source, number): recording.load(number) for number in (1, 2)}
    save_shot(Filming(Shot((Clip((Tile(*runs),)),)), runs), SHOT)


def filmed_seeds():
    return [run.seed for _, run in finish(cast(read_shot(SHOT))).values()]


def delete_first():
    with open_editable("games.playhead") as recording:
        recording.remove(recording.summary(0).uid)
        recording.save()


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording("games.playhead", games(10, 11, 12, 13))
    save("games.playhead")


def test_a_run_is_followed_when_its_number_changes_and_missed_when_it_is_gone():
    assert run_command(["render", str(SHOT), "-o", "before.html", "--to", "2"]) == 0
    delete_first()
    assert filmed_seeds() == [11, 12]
    assert run_command(["render", str(SHOT), "-o", "after.html", "--to", "2"]) == 0
    # Only the page's first block, which has the runs' numbers, may differ.
    before, after = (Path(name).read_text().split('"text/plain">')[2:] for name in ("before.html", "after.html"))
    assert before == after != []
    delete_first()
    with pytest.raises(InputError, match=r"no longer holds the run that was number 1.*remove `run_id`"):
        filmed_seeds()
    assert run_command(["render", str(SHOT), "-o", "gone.html"]) == 2


def test_a_number_that_someone_types_counts():
    SHOT.write_text(SHOT.read_text().replace("run = 1\n", "run = 3\n"))
    assert filmed_seeds() == [13, 12]


def test_the_same_runs_made_again_will_do_and_others_will_not():
    write_recording("games.playhead", games(10, 11, 12), force=True)
    assert filmed_seeds() == [11, 12]
    write_recording("games.playhead", games(20, 21, 22), force=True)
    with pytest.raises(InputError, match="no longer holds"):
        filmed_seeds()


def test_a_log_may_grow_but_not_lose_an_earlier_line():
    lines = [json.dumps({"seed": seed, "actions": [[2, 2]]}) + "\n" for seed in range(5)]
    (log := Path("log.jsonl")).write_text("".join(lines[:3]))
    save(os.fspath(log))
    log.write_text("".join(lines))
    assert filmed_seeds() == [1, 2]
    log.write_text("".join(lines[1:]))
    with pytest.raises(InputError, match="no longer holds"):
        filmed_seeds()
