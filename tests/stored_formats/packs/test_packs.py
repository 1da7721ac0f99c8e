"""Packs of puzzles: the stored sample, a round trip, and faulty ones."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from playhead.sim import phyre, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.phyre.tasks.pack_file import Pack, load_pack, save_pack, unpack

SAMPLE = Path(__file__).with_name("pack-v1.json")


def test_the_stored_pack_unpacks_into_puzzles_that_their_solutions_solve(tmp_path):
    tasks = [phyre.load_task(path) for path in finish(unpack(SAMPLE, tmp_path))]
    assert [(task.title, task.balls) for task in tasks] == [("Perch", 1), ("Valley", 2)]
    assert [task.key for task in tasks] == [phyre.load_task(name).key for name in ("nudge:000", "rendezvous:000")]
    assert all(phyre.simulate(task, task.solution).solved for task in tasks)


def test_a_second_drop_adds_nothing_and_keeps_an_edited_puzzle(tmp_path):
    first = finish(unpack(SAMPLE, tmp_path))
    phyre.save_puzzle(replace(phyre.load_task(first[0]), title="Mine now"), first[0])
    assert finish(unpack(SAMPLE, tmp_path)) == first == sorted(tmp_path.rglob("*.json"))
    assert phyre.load_task(first[0]).title == "Mine now"


def test_no_name_in_a_pack_chooses_where_it_is_written(tmp_path):
    task = replace(phyre.load_task("nudge:000"), title="../../é ##")
    save_pack(Pack("../../CON", (task,)), tmp_path / "pack.json")
    (file,) = finish(unpack(tmp_path / "pack.json", tmp_path / "own"))
    assert file.resolve().parent.parent == tmp_path.resolve() / "own" / "packs"
    assert phyre.load_task(file).title == task.title


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pack: pack.update(version=2), "Update Playhead"),
        (lambda pack: pack.update(puzzles=[]), "has 0 puzzles; give 1 to 1,000"),
        (lambda pack: pack.update(puzzles=[{}] * 1001), "has 1,001 puzzles"),
        (lambda pack: pack.update(title="x" * 201), "shorten it to 200"),
        (lambda pack: pack.update(titel="x"), 'did you mean "title"'),
        (lambda pack: pack["puzzles"][1].update(goal=[0, 99]), 'puzzle 2.*"goal"'),
    ],
)
def test_a_faulty_pack_is_refused_whole(change, message, tmp_path):
    document = json.loads(SAMPLE.read_text())
    change(document)
    (path := tmp_path / "pack.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        finish(unpack(path, tmp_path / "own"))
    assert not (tmp_path / "own").exists()


def test_a_pack_is_told_from_a_puzzle_in_any_encoding(tmp_path):
    (path := tmp_path / "pack.json").write_text(SAMPLE.read_text(), encoding="utf-16")
    assert registry.packs_for(path) and load_pack(path) == load_pack(SAMPLE)
    with pytest.raises(InputError, match="is a pack of several scenes"):
        registry.resolve(str(path))
    phyre.save_puzzle(replace(phyre.load_task("nudge:000"), title='"format": "playhead-puzzle-pack"'), path)
    assert registry.packs_for(path) is None
