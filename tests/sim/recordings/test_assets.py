"""Assets go wherever their runs go, and a file holds each once."""

import contextlib
import gc
import hashlib
import pickle
import shutil
import sqlite3
import tracemalloc
import types
import zipfile

import gymnasium
import numpy as np
import pytest
from places import STORED_FORMATS
from playhead.sim import open_file, registry
from playhead.sim.core import limits
from playhead.sim.core.abilities import Editable, HasAssets
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.assets import Asset, asset_in_use, content_hash, picture_asset, picture_of
from playhead.sim.core.errors import InputError
from playhead.sim.core.run import Edit, Transition
from playhead.sim.core.runner import Runner
from playhead.sim.core.scene import Scene, SceneInfo
from playhead.sim.core.sharing.cleaner import for_sharing
from playhead.sim.exchange.opening import open_editable
from playhead.sim.exchange.read.npz import is_export, write_export
from playhead.sim.exchange.write.minari import write_data_sets
from playhead.sim.recordings.batching import EpisodeWriter
from playhead.sim.recordings.file import queue
from playhead.sim.recordings.file.chunks import pack
from playhead.sim.recordings.file.store import Packed
from playhead.sim.recordings.writer import RecordingWriter, write_recording
from sample_runs import contents, sample_run

pytestmark = pytest.mark.usefixtures("own_home")

TEXTURE_BYTES = 300_000


class Counter(Scene, HasAssets, Editable):
    """Adds up its actions. Its picture is filled with the sum, its model follows the seed, and its texture is noise."""

    def describe(self):
        space = gymnasium.spaces.Discrete(200)
        return SceneInfo(SceneSpec.of("toy", "toy/counter", {}), "Counter", "Count.", 0.1, space, space)

    def reset(self, seed):
        self.total, self.model = 0, Asset({"seed": seed})
        self.texture = Asset({"pixels": np.random.default_rng(0).integers(0, 256, TEXTURE_BYTES, np.uint8)})
        return {"total": np.array(0)}

    def act(self, action):
        self.total += int(action)
        return Transition({"total": np.array([self.total])})

    def edit(self, edit):
        self.total = int(edit.values[0])
        return Transition({"total": np.array([self.total])})

    def assets(self):
        picture = picture_asset(np.full((4, 6, 3), self.total, np.uint8))
        return {"model": self.model, "texture": self.texture, "picture": picture}

    def restore(self, run, frame):
        self.reset(run.seed)
        self.total = int(run.frames["total"][frame])

    def observe(self):
        return self.total

    def recall(self, run, frame):
        return run.frames["total"][frame]

    def draw(self, run, frame, view):
        raise NotImplementedError


def counted(seed, actions=(1, 0, 2)):
    runner = Runner.start(Counter(), seed)
    for action in actions:
        runner.act(action)
    return runner.run


def pictured(run):
    """The number in each frame's picture."""
    return [int(picture_of(run.assets.at("picture", frame))[0, 0, 0]) for frame in range(run.frame_count)]


def sql(path, statement, *values):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def stored_digests(path):
    return sorted(digest for (digest,) in sql(path, "SELECT digest FROM assets"))


def digests_of(*runs):
    return sorted({asset.digest for run in runs for asset in run.assets.distinct()})


def forget(digest):
    """Makes sure that what is read next comes from the file."""
    gc.collect()
    assert asset_in_use(digest) is None


def test_the_hash_is_sha_256_of_names_types_shapes_and_values():
    arrays = {"b": np.arange(6, dtype="<i2").reshape(2, 3).T, "a": np.array("é")}
    spelt_out = b'["a", "<U1", []]\xe9\0\0\0["b", "<i2", [3, 2]]\0\0\3\0\1\0\4\0\2\0\5\0'
    assert content_hash(arrays) == Asset(arrays).digest == hashlib.sha256(spelt_out).hexdigest()[:32]


def test_an_asset_never_changes_and_memory_holds_it_once():
    values = np.arange(3.0)
    asset = Asset({"values": values})
    values[0] = 9
    assert asset["values"].tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="read-only"):
        asset["values"][0] = 9
    assert Asset({"values": np.arange(3.0)}) is pickle.loads(pickle.dumps(asset)) is asset
    with pytest.raises(InputError, match="numbers or text"):
        Asset({"code": np.array([print])})


def test_a_picture_comes_back_exactly_and_a_forged_one_is_refused():
    pixels = np.random.default_rng(1).integers(0, 256, (9, 7, 3), np.uint8)[::-1]
    asset = picture_asset(pixels)
    assert np.array_equal(picture_of(asset), pixels)
    assert picture_asset(np.full((400, 600, 3), 255, np.uint8)).size_bytes < 2000
    for forged in ({"shape": [10**6, 10**6, 3]}, {"shape": [8, 7, 3]}, {"row_changes": asset["row_changes"][:-9]}):
        with pytest.raises(InputError, match="picture is damaged"):
            picture_of(Asset({**asset.arrays, **forged}))


def test_branches_and_edits_show_their_own_pictures():
    parent = counted(0)
    branch = Runner.branch(Counter(), parent, 1)
    branch.act(5)
    branch.edit(Edit("set", (40,)))
    step = pickle.loads(pickle.dumps(branch.step(1)))
    assert (pictured(parent), pictured(branch.run)) == ([0, 1, 1, 3], [0, 1, 40, 41])
    assert list(step.assets) == ["picture"]  # Only what has changed crosses a pipe.


def test_a_recording_holds_each_asset_once_and_drops_it_with_its_last_run(tmp_path):
    path, runs = tmp_path / "a.playhead", [counted(seed, [seed]) for seed in range(6)]
    write_recording(path, runs)
    assert stored_digests(path) == digests_of(*runs) and path.stat().st_size < 1.3 * TEXTURE_BYTES
    with open_editable(path) as recording:
        removed = [recording.remove(run.uid) for run in runs[1:]]
        recording.save()
        assert stored_digests(path) == digests_of(runs[0])
        recording.put_back(removed[-1])
        recording.save()
        assert stored_digests(path) == digests_of(runs[0], runs[5])
        recording.remove(runs[0].uid), recording.remove(runs[5].uid)
        recording.save()
    assert stored_digests(path) == [] and path.stat().st_size < 0.3 * TEXTURE_BYTES


def save_as(path, runs):
    write_recording(path.with_name("first.playhead"), runs)
    with open_editable(path.with_name("first.playhead")) as recording:
        recording.save(path)


def export_npz(path, runs):
    write_export(path, runs, [])
    assert is_export(path)


def export_minari(path, runs):
    write_data_sets(path, [(run, Counter(), None) for run in runs], lambda: None)


def record_episodes(path, runs):
    writer = EpisodeWriter(path)
    for run in runs:
        writer.add(run)
    writer.flush()


@pytest.mark.parametrize(
    ("write", "name"),
    [(save_as, "a.playhead"), (record_episodes, "a.playhead"), (export_npz, "a.npz"), (export_minari, "a-v0")],
)
def test_every_way_out_keeps_the_assets_once(write, name, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "simulator", lambda _: types.SimpleNamespace(environment=lambda spec: None))
    runs = [counted(seed, [seed, 1]) for seed in range(4)]
    expected, texture = [digests_of(run) for run in runs], runs[0].assets.at("texture").digest
    write(tmp_path / name, runs)
    del runs
    forget(texture)
    with open_file(tmp_path / name) as recording:
        assert [digests_of(run) for run in recording] == expected and pictured(recording.load(3)) == [0, 3, 4]
    files = [each for each in (tmp_path / name, *(tmp_path / name).glob("**/*")) if each.is_file()]
    assert sum(each.stat().st_size for each in files) < 1.5 * TEXTURE_BYTES


def test_a_file_of_version_1_changes_version_only_with_its_first_asset(tmp_path):
    path = shutil.copy(STORED_FORMATS / "recording-v1.playhead", tmp_path / "old.playhead")
    with open_file(path) as reader:
        before = [contents(reader.load(number)) for number in (1, 2, 3)]
        RecordingWriter(path).append(sample_run(0))
        assert sql(path, "PRAGMA user_version") == [(1,)]
        RecordingWriter(path).append(counted(7))
        assert sql(path, "PRAGMA user_version") == [(2,)]
        assert reader.refresh() and pictured(reader.load(5)) == [0, 1, 1, 3]
    with open_file(path) as reader:
        assert [contents(reader.load(number)) for number in (1, 2, 3)] == before


def test_sharing_takes_folders_out_of_an_assets_texts():
    run = counted(0)
    run.assets.add(0, {"model": Asset({"files": ["/home/someone/lab/arm.stl"], "mass": 2.5})})
    shared = for_sharing(run)
    model = shared.assets.at("model")
    assert "someone" not in model["files"][0] and "arm.stl" in model["files"][0] and model["mass"] == 2.5
    assert shared.assets.at("texture") is run.assets.at("texture") and pictured(shared) == pictured(run)


@pytest.mark.parametrize(
    ("statement", "values", "message"),
    [
        ("UPDATE assets SET chunk = ?", [pack(None, {"pixels": np.zeros(3)})], "does not match its hash"),
        ("UPDATE assets SET chunk = substr(chunk, 1, 50)", [], "checksum"),
        ("UPDATE assets SET chunk = 7", [], "type integer"),
        ("DELETE FROM assets", [], "an asset is missing"),
    ],
)
def test_a_damaged_asset_is_reported_and_spreads_to_no_other_run(statement, values, message, tmp_path):
    path, texture = tmp_path / "a.playhead", counted(0).assets.at("texture").digest
    write_recording(path, [counted(0), sample_run(0)])
    sql(path, f"{statement} WHERE digest = '{texture}'", *values)
    forget(texture)
    with open_editable(path) as recording:
        with pytest.raises(InputError, match=f"a.playhead is damaged.*{message}"):
            recording.load(0)
        with pytest.raises(InputError, match="saved without 1 unreadable"):
            recording.save(tmp_path / "rescued.playhead")
    RecordingWriter(path).append(counted(1))
    forget(texture)
    with open_file(path) as recording:
        assert [recording.load(number).assets.at("texture").digest for number in (2, 0)] == [texture, texture]


@pytest.mark.parametrize("name", ["a.playhead", "a.npz"])
def test_assets_over_the_limit_are_refused_before_they_are_allocated(name, tmp_path, monkeypatch):
    run = sample_run(0)
    run.assets.add(0, {"small": Asset({"a": np.zeros(2**20, np.uint8)}), "big": Asset({"a": np.zeros(2**24, bool)})})
    write_export(tmp_path / "a.npz", [run], [])
    write_recording(tmp_path / "a.playhead", [run])
    monkeypatch.setattr(limits, "MAX_ASSET_BYTES", 2**24)
    with pytest.raises(InputError, match="models and pictures is 17 MB, over the limit of 16 MB"):
        Packed.of(run)
    big = run.assets.at("big").digest
    del run
    forget(big)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="over the limit of 16 MB"), open_file(tmp_path / name) as recording:
            recording.load(0)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_an_export_whose_asset_was_changed_is_refused(tmp_path):
    texture = counted(0).assets.at("texture").digest
    write_export(tmp_path / "a.npz", [counted(0)], [])
    with zipfile.ZipFile(tmp_path / "a.npz") as ours, zipfile.ZipFile(tmp_path / "b.npz", "w") as changed:
        for name in ours.namelist():
            data = ours.read(name)
            changed.writestr(name, data[:-4] + b"oops" if texture in name else data)
    forget(texture)
    with pytest.raises(InputError, match="does not match its hash"):
        open_file(tmp_path / "b.npz")


def test_a_queued_run_keeps_its_assets_if_its_writer_is_killed(tmp_path):
    path = RecordingWriter(tmp_path / "a.playhead").path
    queue.enqueue(queue.folder_of(path), Packed.of(counted(0)))
    with open_file(path) as recording:
        assert pictured(recording.load(0)) == [0, 1, 1, 3] and stored_digests(path) == digests_of(counted(0))
