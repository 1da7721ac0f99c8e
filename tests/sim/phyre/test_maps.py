from dataclasses import replace

import numpy as np
import pytest
from phyre_tasks import ENGINES, MISS, attempt, sealed, shelf
from PIL import Image
from playhead.app.cli import run_command
from playhead.sim import phyre
from playhead.sim.core.errors import InputError
from playhead.sim.core.system.folders import cache_dir
from playhead.sim.phyre.analysis import maps
from playhead.sim.recordings.writer import write_recording

ENGINE = ENGINES[0]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(maps, "cache_dir", lambda: tmp_path / cache_dir().name)


def count_simulations(monkeypatch):
    counts, sweep = [], maps.sweep
    monkeypatch.setattr(maps, "sweep", lambda task, actions: counts.append(len(actions)) or sweep(task, actions))
    return counts


def test_a_map_sharpens_agrees_with_full_simulation_and_is_cached(monkeypatch, tmp_path):
    task, counts = shelf(ENGINE), count_simulations(monkeypatch)
    work = maps.mapping(task, 30, resolution=64)
    coarse = next(progress.partial for progress in work if progress.partial.resolution == 32)
    work.close()
    assert (coarse.filled() != maps.UNTRIED).all()
    fine = phyre.solution_map(task, 30, resolution=64)
    assert counts == [1024, 0, 3072]
    assert 0 < len(coarse.solving) < len(fine.solving)
    assert (np.abs(fine.solving[:, 0] - 120) < 38 + 30).all()
    for x, y in [*fine.solving[::40], *(np.random.default_rng(0).integers(64, size=(15, 2)) * 4)]:
        assert fine.statuses[y, x] == phyre.simulate(task, phyre.to_action([(x, y, 30)])).status

    counts.clear()
    np.testing.assert_array_equal(phyre.solution_map(task, 30, resolution=32).statuses, coarse.statuses)
    assert counts == [0]
    for path in tmp_path.rglob("*.npz"):
        path.write_bytes(b"damaged")
    np.testing.assert_array_equal(phyre.solution_map(task, 30, resolution=32).statuses, coarse.statuses)


def test_the_cache_tells_engines_sizes_and_held_balls_apart():
    task, held = shelf("box2d"), phyre.Ball(*MISS)
    keys = [(task, 5, None, False), (replace(task, engine="pymunk"), 5, None, False), (task, 6, None, False)]
    keys += [(task, 5, held, False), (task, 5, held, True)]
    assert len({maps._cache_path(*key) for key in keys}) == len(keys)


def test_two_balls_with_one_held():
    task = shelf(ENGINE, "two_balls")
    found = phyre.solution_map(task, 32, held=MISS, held_first=True, resolution=32)
    action = found.actions(found.solving[:1])[0]
    assert phyre.place(task, action).balls == (MISS, (*found.solving[0], 32))
    assert phyre.simulate(task, action).solved
    assert found.statuses[104, 48] == 0
    with pytest.raises(InputError, match="takes two balls"):
        phyre.solution_map(task, 10)
    with pytest.raises(InputError, match="held ball overlaps the green ball"):
        phyre.solution_map(task, 10, held=(120, 115, 5))


def test_a_coarse_search_says_none_found_at_this_resolution():
    assert "none found at this resolution (32 x 32" in phyre.solution_map(sealed(ENGINE), 30, resolution=32).text


def test_the_map_command_draws_solutions_and_attempts(tmp_path, capsys):
    task, puzzle, picture = shelf(ENGINE), tmp_path / "shelf.json", tmp_path / "map.png"
    phyre.save_puzzle(task, puzzle)
    write_recording(tmp_path / "tries.playhead", [attempt(task, (200, 200, 9))[1]])
    options = ["--radius", "30", "--resolution", "32", "--attempts", str(tmp_path / "tries.playhead")]
    assert run_command(["map", str(puzzle), "-o", str(picture), *options]) == 0
    found = phyre.solution_map(task, 30, resolution=32)
    assert found.text in capsys.readouterr().out
    pixels, (x, y) = np.array(Image.open(picture)), found.solving[-1]
    red, _, blue = pixels[3 * (256 - y) + 3, 3 * x]
    assert red > 240 > 130 > blue
    assert pixels[3 * 56, 3 * 200].max() < 80
    assert pixels[3 * 156, 3 * 200].min() == 255


@pytest.mark.parametrize(
    ("address", "options", "words"),
    [
        ("stacky/random", [], "not a PHYRE task"),
        (None, ["--radius", "40"], "from 2 to 32"),
        (None, ["--resolution", "50"], "32, 64, 128, 256"),
        (None, ["--hold", "a,b"], "60,200,12"),
        (None, ["--hold", "60,200,12"], "takes one ball"),
    ],
)
def test_the_map_command_refuses_bad_input(tmp_path, capsys, address, options, words):
    phyre.save_puzzle(shelf(), puzzle := tmp_path / "shelf.json")
    assert run_command(["map", address or str(puzzle), "-o", str(tmp_path / "map.png"), *options]) == 2
    assert words in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [puzzle]
