"""Whatever is done to a sound file, its reader gives a result, or refuses it with an error of ours."""

import contextlib
import io
import json
import pickle
import tomllib

import numpy as np
import pytest
import tomli_w
import yaml
from damaging.strategies import spliced, with_any_array, with_any_value
from films import numbered, write_video
from hypothesis import given, settings, strategies as st
from PIL import Image
from places import STORED_FORMATS
from playhead.sim import open_file, registry
from playhead.sim.core.assets import Asset
from playhead.sim.core.errors import InputError, PlayheadError
from playhead.sim.core.system.remembered import read_remembered, remembered_path
from playhead.sim.exchange.training.folder import read_training
from playhead.sim.film.layers.pictures import open_picture
from playhead.sim.film.layers.videos import open_video
from playhead.sim.film.shot_file import read_shot, shot_text
from playhead.sim.phyre.tasks.pack_file import load_pack, save_pack
from playhead.sim.policies.checkpoints.normalisers import read_statistics
from playhead.sim.policies.provenance.overrides import Overrides
from playhead.sim.policies.provenance.task import recorded_in
from playhead.sim.policies.provenance.wrappers import wrappers_of
from playhead.sim.policies.provenance.zoo import zoo_of

pytestmark = [pytest.mark.usefixtures("own_home"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]

PACK = json.loads((STORED_FORMATS / "packs/pack-v1.json").read_text(encoding="utf-8"))
REMEMBERED = json.loads((STORED_FORMATS / "remembered-v1.json").read_text(encoding="utf-8"))
with np.load(STORED_FORMATS / "episode-v1/episode.npz") as stored:
    EPISODE = dict(stored)
EPISODE_META = json.loads(EPISODE.pop("meta").item())
SHOT = tomllib.loads("""
format = "playhead-shot"
version = 3
letters = "A"
logo = "art/logo.png"
logo_place = "top-left"
logo_size = 0.1
[[clip]]
source = "stacky/random"
episodes = 4
together = "field"
move = "pull-back"
title_place = [0.5, 0.25]
title_colour = "#ffcc00"
caption_size = 0.05
[[clip]]
source = "clips/take.mp4"
notes = [{ kind = "picture", file = "art/logo.png", place = "centre", size = 0.3 }]
[[clip]]
source = "stacky/original"
cursor = true
run_id = "2:1445c586:2ec09aa0"
notes = [{ kind = "arrow", point = [1, 2], line_to = [3, 4], radius = 2 }]
""")
ZOO_CONFIG = {
    "normalize": {"norm_obs": True},
    "frame_stack": 2,
    "env_wrapper": [
        {"rl_zoo3.wrappers.FrameSkip": {"skip": 3}},
        {"gymnasium.wrappers.RescaleAction": {"min_action": [-1, -1], "max_action": 1}},
    ],
    "env_kwargs": {"arena": 2.5},
}
CONFIG = {"env_id": "Hopper-v5", "seed": 3, "env_kwargs": {"xml_file": "hopper.xml", "healthy_z_range": [0.7, 2]}}
MONITOR = b'#{"t_start": 17.5, "env_id": "Hopper-v5"}\nr,l,t\n7.6,12,0.1\n6.8,10,0.2\n'
PROGRESS = b"time/total_timesteps,rollout/ep_rew_mean,train/loss\n4096,16.5,\n8192,30.9,0.19\n"
STATISTICS = {"mean": np.zeros(3), "var": np.ones(3), "count": np.array(9.0), "clip": np.array(10.0)}


def may_be_refused():
    return contextlib.suppress(PlayheadError)


def as_json(document):
    return with_any_value(document).map(lambda changed: json.dumps(changed).encode())


def encoded_picture(kind):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def new_file(factory, name, data):
    """Writes a file in a new folder, since readers keep what they have read."""
    (path := factory.mktemp("damaged") / name).write_bytes(data)
    return path


@given(as_json(PACK) | spliced(json.dumps(PACK).encode()))
def test_a_pack_that_opens_is_saved_as_it_is(tmp_path, data):
    (tmp_path / "pack.json").write_bytes(data)
    with may_be_refused():
        pack = load_pack(tmp_path / "pack.json")
        save_pack(pack, tmp_path / "again.json")
        assert [task.key for task in load_pack(tmp_path / "again.json").puzzles] == [task.key for task in pack.puzzles]


_TOML_VALUES = st.integers(-2, 6) | st.floats() | st.booleans() | st.text(max_size=3) | st.lists(st.floats(0, 1))


@settings(max_examples=100)
@given(with_any_value(SHOT, _TOML_VALUES).map(tomli_w.dumps).map(str.encode) | spliced(tomli_w.dumps(SHOT).encode()))
def test_a_shot_that_opens_is_saved_as_it_is(tmp_path, data):
    (tmp_path / "shot.toml").write_bytes(data)
    try:
        shot = read_shot(tmp_path / "shot.toml")
    except InputError as error:
        assert "shot.toml" in str(error)
        return
    (tmp_path / "shot.toml").write_text(shot_text(shot, tmp_path), encoding="utf-8")
    assert read_shot(tmp_path / "shot.toml") == shot


@given(as_json(REMEMBERED) | spliced(json.dumps(REMEMBERED).encode()))
def test_remembered_answers(data):
    remembered_path().parent.mkdir(exist_ok=True)
    remembered_path().write_bytes(data)
    with may_be_refused():
        assert all(isinstance(python, str) for python in read_remembered().interpreters.values())


@given(with_any_value(ZOO_CONFIG).map(yaml.dump).map(str.encode) | spliced(yaml.dump(ZOO_CONFIG).encode()))
def test_rl_zoos_config(tmp_path, data):
    (tmp_path / "config.yml").write_bytes(data)
    (tmp_path / "args.yml").write_text("env: playhead/PointGoal1-v0")
    with may_be_refused():
        task = recorded_in(tmp_path)
        assert task.address.startswith("fading/point-goal1") or task.problem
        assert wrappers_of(tmp_path / "model.zip", zoo_of(tmp_path), Overrides()).stack_size >= 1


@given(as_json(CONFIG) | spliced(json.dumps(CONFIG).encode()), spliced(MONITOR), spliced(PROGRESS))
def test_a_training_folder_always_opens(tmp_path, config, monitor, progress):
    for name, data in (("config.json", config), ("monitor.csv", monitor), ("progress.csv", progress)):
        (tmp_path / name).write_bytes(data)
    for curve in read_training(tmp_path).curves:
        assert len(curve.x) == len(curve.y) and np.isfinite([curve.x, curve.y]).all()


@given(with_any_array(STATISTICS), st.booleans())
def test_a_normaliser(tmp_path, arrays, is_pickled):
    path = tmp_path / ("statistics.pkl" if is_pickled else "statistics.npz")
    if is_pickled:
        path.write_bytes(pickle.dumps(arrays))
    else:
        np.savez(path, **arrays)
    with may_be_refused():
        assert np.isfinite(read_statistics(path).normaliser(np.zeros(3))).all()


@settings(max_examples=150)
@given(st.sampled_from(["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"]).map(encoded_picture).flatmap(spliced))
def test_a_picture(tmp_path_factory, data):
    with may_be_refused():
        assert open_picture(str(new_file(tmp_path_factory, "logo.png", data))).image.mode in ("RGB", "RGBA")


@pytest.mark.parametrize("name", ["take.mp4", "take.mkv"])
def test_a_video(tmp_path, tmp_path_factory, name):
    @given(spliced(write_video(tmp_path / name, numbered(4)).read_bytes()))
    def check(data):
        with may_be_refused():
            video = open_video(str(new_file(tmp_path_factory, name, data)))
            assert video.pixels_at((video.frame_count - 1) / video.fps).image.mode in ("RGB", "RGBA")

    check()


@given(
    st.tuples(with_any_array(EPISODE), st.just(EPISODE_META))
    | st.tuples(st.just(EPISODE), with_any_value(EPISODE_META))
)
def test_an_episode_of_the_one_file_recorder(tmp_path, episode):
    arrays, meta = episode
    np.savez(tmp_path / "episode.npz", **arrays, meta=json.dumps(meta))
    with may_be_refused(), open_file(tmp_path / "episode.npz") as recording:
        run = recording.load(0)
        scene = registry.build(run.spec)
        assert scene.draw(run, run.last_frame, scene.describe().default_view()).items


def test_the_model_in_a_recording():
    with open_file(STORED_FORMATS / "hosted/hosted-v2.playhead") as recording:
        run = recording.load(0)
    scene = registry.build(run.spec)

    @settings(max_examples=150)
    @given(with_any_array(dict(run.assets.at("model").arrays)))
    def check(arrays):
        run.assets.add(0, {"model": Asset(arrays)})
        with may_be_refused():
            assert scene.draw(run, 1, scene.describe().default_view()).items

    check()
