import json
from collections import Counter

import numpy as np
import pytest
from places import STORED_FORMATS
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.policies.playing import play
from playhead.sim.stacky.briefs import briefs_dir, read_brief, write_brief
from playhead.sim.stacky.files.obj_file import write_obj
from playhead.sim.stacky.world.moves import fill_share, target_cells


@pytest.fixture
def brief():
    return STORED_FORMATS / "stacky-brief-v1.json"


def test_version_1_opens_whole_and_survives_saving(brief, tmp_path):
    setup = read_brief(brief)
    rules = setup.rules
    assert (setup.title, rules.grid, rules.envelope[2]) == ("Terraces", (4, 3, 8), (4, 0, 4))
    assert (rules.m, rules.r, rules.overhang, rules.envelope_weight) == (0.0, 0.25, 0.5, 1.0)
    assert (rules.block_set[2].name, rules.block_set[2].color) == ("Stair core", "#a783e6")
    write_brief(tmp_path / "copy.json", setup)
    assert read_brief(tmp_path / "copy.json") == setup


def test_a_brief_is_an_address_and_its_runs_need_no_file(brief, tmp_path):
    write_brief(path := tmp_path / "a brief.json", read_brief(brief))
    spec = registry.resolve(f"{path},m=2")
    path.unlink()
    assert (registry.build(spec).rules.m, registry.build(spec).describe().title) == (2, "Terraces")


def test_the_library_lists_the_users_briefs_even_broken_ones(brief, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    write_brief(briefs_dir() / "a.json", read_brief(brief))
    (briefs_dir() / "b.json").write_text("{")
    good, broken = (entry for entry in registry.simulator("stacky").catalogue() if entry.collection == "Yours")
    assert registry.open_scene(good.address).describe().title == good.title == "Terraces"
    assert "line 1" in broken.description


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "Update Playhead"),
        ({"envelope": [[1, 1, 1]]}, "4 rows"),
        ({"envelope": [[1, 1, 1]] * 3 + [[1, 8, 1]]}, r"envelope\[3\]\[1\] is 8"),
        ({"reward": {"fill": "a lot"}}, r'reward\.fill is "a lot"; give a number from -1000 to 1000'),
        ({"reward": {"beauty": 1}}, 'reward: unknown key "beauty"; use fill, height'),
        ({"block_set": [{"size": [1, 1, 1], "color": "red"}]}, r"block_set\[0\]\.color"),
        ({"block_set": [{"size": [1, 1, 1], "name": "a\nb"}]}, r"block_set\[0\]\.name"),
        ({"gird": 1}, 'unknown key "gird"; did you mean "grid"'),
        ({"reward": 3}, '"reward" is 3; give an object, such as'),
    ],
)
def test_a_mistake_is_reported_with_its_place(brief, tmp_path, change, words):
    (path := tmp_path / "bad.json").write_text(json.dumps(json.loads(brief.read_text()) | change))
    with pytest.raises(InputError, match=rf"bad\.json.*{words}"):
        registry.resolve(str(path))


def test_best_fills_the_envelope_and_stops(brief):
    scene = registry.open_scene(str(brief))
    for seed in range(3):
        run = play(scene, "best", seed)
        assert fill_share(scene.rules, run, run.last_frame) == 1.0
        assert run.frames["cells"][-1][~target_cells(scene.rules)].sum() == 0
        assert scene.markers(run)[-1].kind == "envelope finished"


def test_the_obj_holds_closed_outward_boxes_with_their_colours(brief, tmp_path):
    scene = registry.open_scene(str(brief))
    run = play(scene, "greedy", 0)
    library = write_obj(tmp_path / "my tower.obj", run)
    lines = [line.split() for line in (tmp_path / "my tower.obj").read_text().splitlines()]
    vertices = np.array([line[1:] for line in lines if line[0] == "v"], float)
    faces = np.array([line[1:] for line in lines if line[0] == "f"], int) - 1
    volume = sum(np.linalg.det(vertices[faces[:, triangle]]).sum() for triangle in ([0, 1, 2], [0, 2, 3])) / 6
    blocks = run.frames["block"][1:]
    assert volume == pytest.approx(np.prod(scene.rules.sizes, axis=1)[blocks].sum())
    assert vertices[:, 1].max() == run.frames["heights"].max()
    assert lines[0] == ["mtllib", library.name]
    assert Counter(line[1] for line in lines if line[0] == "usemtl")["2_Stair_core"] == np.sum(blocks == 2)
    assert "newmtl 2_Stair_core\nKd 0.6549 0.5137 0.9020" in library.read_text()
    with pytest.raises(InputError, match="no block"):
        write_obj(tmp_path / "empty.obj", Runner.start(scene).run)
