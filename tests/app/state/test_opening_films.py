"""The film between the opening of a shot file and the arrival of its runs."""

import pytest
from places import STORED_FORMATS
from playhead.app.state.settings import Settings
from playhead.app.state.workbench import Workbench
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.film.shot_file import read_shot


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
