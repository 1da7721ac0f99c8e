"""The film between the opening of a shot file and the arrival of its runs."""

from types import SimpleNamespace

import pytest
from places import STORED_FORMATS
from playhead.app.features.film.commands import COMMANDS
from playhead.app.state.film.editor import whole_runs
from playhead.app.state.settings import Settings
from playhead.app.state.workbench import Workbench
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.film.shot_file import read_shot, shot_from


@pytest.mark.parametrize("is_redone", [False, True])
def test_a_film_whose_runs_have_yet_to_load_does_not_pass_for_the_one_before(tmp_path, monkeypatch, is_redone):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    bench = Workbench(Settings(), print)
    film = bench.shot
    bench.viewer.start(registry.resolve("stacky/random"), 0, bench.documents.playground)
    film.refresh()
    assert film.filming().runs
    film.open(read_shot(STORED_FORMATS / "sharing" / "shot-v3.toml"))
    if is_redone:
        bench.history.undo()
        film.refresh()
        assert film.filming().runs
        bench.history.redo()
    with pytest.raises(InputError, match="Getting the film's runs"):
        film.filming()


def test_a_run_added_while_the_film_loads_waits_for_it_and_a_failed_load_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    bench, tones = Workbench(Settings(), print), []
    ctx = SimpleNamespace(bench=bench, reveal=print, notify=lambda text, tone="neutral": tones.append(tone))
    (add,) = (command.run for command in COMMANDS if command.id == "film.add")
    film, shot = bench.shot, shot_from({"source": "stacky/original", "agent": "random"})
    bench.viewer.start(registry.resolve("stacky/random"), 0, bench.documents.playground)

    film.open(shot)
    add(ctx)
    film.give_up_loading("Its file is gone.")
    assert not film.is_loading
    with pytest.raises(InputError, match="Its file is gone"):
        add(ctx)

    film.open(shot)
    add(ctx)
    assert film.is_loading and tones == ["neutral"] * 2
    for edit in film.take_runs(finish(whole_runs(film.missing))):
        edit()
    assert [clip.tiles[0].run.spec.address for clip in film.timeline.clips] == ["stacky/original", "stacky/random"]
