import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from fading_runs import play
from hypothesis import given, strategies as st
from places import STORED_FORMATS
from playhead.sim import registry
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.fading.layout_file import layout_at, layouts_dir, parse_layout_file, write_layout
from playhead.sim.fading.simulator import SIMULATOR
from playhead.sim.fading.world import objects

VERSION_1 = STORED_FORMATS / "fading-layout-v1.json"
DOCUMENT = json.loads(VERSION_1.read_text())


def test_version_1_opens_wherever_an_address_or_a_layout_does():
    scene, run = play(f"{VERSION_1},fade_steps=9", 0)
    assert (scene.task.name, scene.task.lidar, scene.task.fade_length) == ("car-hard2", "fading", 9)
    places = [objects.object_xy(run, 0, pick_id) for pick_id in objects.pick_ids(run)]
    np.testing.assert_allclose(places, [[-1.5, 0], [1.5, 0], [0, 0.3], [0, -0.3], [0.8, 0.5]], atol=1e-6)
    assert run.frames["robot_heading"][0] == pytest.approx(0, abs=1e-4)
    other, _ = play(f"fading/point-easy1,layout={VERSION_1}", 0)
    env = gymnasium.make("playhead/PointFadingEasy1-v0", layout=VERSION_1)
    assert other.task.layout == scene.task.layout
    np.testing.assert_array_equal(env.reset(seed=0)[0], other.observe())


def test_any_frame_becomes_a_file_that_is_listed_and_whose_runs_outlive_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    scene, run = play("fading/car-easy1,lidar=fading,hazards=3", 40)
    path = layouts_dir() / "a, b=c.json"
    write_layout(path, scene.task, layout_at(run, 40), 'Å "corner"')
    (layouts_dir() / "broken.json").write_text("{")
    good, broken = (entry for entry in SIMULATOR.catalogue() if entry.collection == "Yours")
    assert good.title == 'Å "corner"' and "line 1" in broken.description
    spec = registry.resolve(good.address)
    path.unlink()
    start = Runner.start(registry.build(spec)).run
    assert "lidar fades with the object" in start.labels
    assert start.frames["robot_heading"][0] == pytest.approx(run.frames["robot_heading"][40], abs=1e-3)
    for pick_id in objects.pick_ids(run):
        assert objects.object_xy(start, 0, pick_id) == pytest.approx(objects.object_xy(run, 40, pick_id), abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Update Playhead"),
        ({"hazards": [[0, 0], [1, "up"]]}, r'hazards\[1\]\[1\] is "up"; give a number within ±100'),
        ({"vases": [1, 2]}, r"vases\[0\] is 1; give \[x, y\]"),
        ({"goal": [250, 0]}, r"goal\[0\] is 250"),
        ({"goal": [0, float("nan")]}, r"goal\[1\] is NaN"),
        ({"vases": [[0, 0]] * 101}, "give a list of up to 100"),
        ({"hazard": []}, 'unknown key "hazard"; did you mean "hazards"'),
        ({"scene": "fading/cart-hard2"}, "Nearest: fading/car-hard2"),
        ({"scene": 3}, '"scene" is 3; give a task, such as'),
        ({"options": {"layout": {}}}, '"options" has a "layout"; remove it'),
        ({"scene": "fading/car-hard2,arena=2", "options": {"arena": 3}}, '"arena" is given twice'),
        ({"options": {"lidar": 3}}, "lidar is 3"),
    ],
)
def test_mistakes_are_reported_with_their_place(tmp_path, change, message):
    path = tmp_path / "mine.json"
    path.write_text(json.dumps(DOCUMENT | change))
    with pytest.raises(InputError, match=rf"mine\.json.*{message}"):
        registry.resolve(str(path))


def test_a_file_with_no_title_goes_by_its_name():
    untitled = {key: value for key, value in DOCUMENT.items() if key != "title"}
    assert parse_layout_file(Path("corner.json"), untitled).title == "corner"


def test_a_stored_spec_cannot_name_a_file():
    setup = {"robot": "point", "difficulty": "easy", "level": 0, "layout": str(VERSION_1)}
    with pytest.raises(InputError, match="give a mapping"):
        registry.build(SceneSpec.of("fading", "fading/point-easy0", setup))


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["arena", "vision", "x"]), inner),
    max_leaves=6,
)


@given(st.sampled_from(list(DOCUMENT)), JSON_VALUES)
def test_any_value_anywhere_plays_or_is_refused_in_one_line(key, value):
    try:
        scene = registry.build(SIMULATOR.scene_files().resolve(VERSION_1, DOCUMENT | {key: value}, {}))
    except InputError as error:
        assert VERSION_1.name in str(error) and "\n" not in str(error)
    else:
        assert np.isfinite(scene.reset(0)["obs"]).all()
