"""Files that are too large, that point elsewhere or that would run code, and fuzzing of our parsers."""

import contextlib
import io
import itertools
import json
import os
import pickle
import sys
import types
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from damaging.strategies import spliced
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as arrays
from playhead.sim.core import limits
from playhead.sim.core.errors import PlayheadError
from playhead.sim.exchange import opening
from playhead.sim.exchange.opening import open_file
from playhead.sim.exchange.read import npz
from playhead.sim.recordings.file import chunks
from playhead.sim.recordings.file.flatten import flatten, unflatten
from processes import is_running
from sample_runs import sample_run


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_pickles_are_never_loaded(tmp_path, refusal):
    trap = MakesFolder(tmp_path / "ran")
    np.savez(tmp_path / "a.npz", action=np.array([trap]), task_id="nudge:000")
    np.savez(tmp_path / "meta.npz", meta={"env_id": trap})
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(trap, 0))
    (tmp_path / "renamed.json").write_bytes(pickle.dumps(trap))
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as file:
        file.writestr("policy.pth", pickle.dumps(trap))
    for path in list(tmp_path.iterdir()):
        assert "pickled" in refusal("inspect", path)
    assert not (tmp_path / "ran").exists()


def test_the_env_spec_of_a_data_set_is_never_imported(tmp_path, monkeypatch, refusal):
    (tmp_path / "trap.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    monkeypatch.syspath_prepend(tmp_path)
    spec = {"id": "trap:Trap-v0", "entry_point": "trap:Env", "kwargs": {}}
    (tmp_path / "metadata.json").write_text(json.dumps({"env_spec": json.dumps(spec)}))
    with h5py.File(tmp_path / "main_data.hdf5", "w") as file:
        file["episode_0/actions"] = np.zeros((3, 2))
    assert "none of Playhead's scenes" in refusal("inspect", tmp_path / "main_data.hdf5")
    assert not (tmp_path / "ran").exists()


def virtual(file, other):
    layout = h5py.VirtualLayout((3,), float)
    layout[:] = h5py.VirtualSource(other, "x", (3,))
    file.create_virtual_dataset("actions", layout)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda file, other: file.update({"a/actions": h5py.ExternalLink(other, "x")}), "external"),
        (lambda file, other: file.create_dataset("actions", (3,), "u1", external=[(other, 0, 3)]), "external"),
        (virtual, "external"),
        (lambda file, other: file.update({"a/loop": file["/"]}), "linked twice"),
        (lambda file, other: file.create_group("/".join("a" * 100)), "nests deeper"),
        (lambda file, other: file.create_dataset("actions", (10**6, 10**6), "f8", chunks=True), "over the limit"),
    ],
)
def test_hdf5_that_points_elsewhere_or_is_too_large(build, words, tmp_path, refusal):
    with h5py.File(tmp_path / "other.hdf5", "w") as other:
        other["x"] = np.arange(3.0)
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        build(file, str(tmp_path / "other.hdf5"))
    assert words in refusal("inspect", tmp_path / "a.hdf5")


def test_a_crash_in_the_hdf5_library_is_only_a_message(tmp_path, monkeypatch, refusal):
    h5py.File(tmp_path / "a.hdf5", "w").close()
    (tmp_path / "h5py.py").write_text("import os; os._exit(139)")
    monkeypatch.syspath_prepend(tmp_path)  # Only a new process imports it afresh.
    assert "a.hdf5 is damaged" in refusal("inspect", tmp_path / "a.hdf5")


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
def test_a_hang_in_the_hdf5_library_ends_in_a_message(tmp_path, monkeypatch, refusal):
    h5py.File(tmp_path / "a.hdf5", "w").close()
    start = f"import os, time; open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))"
    (tmp_path / "h5py.py").write_text(f"{start}; time.sleep(600)")
    monkeypatch.syspath_prepend(tmp_path)
    # A clock that stands still until the worker hangs, and then leaps.
    leaps = itertools.count(step=100)
    clock = types.SimpleNamespace(monotonic=lambda: next(leaps) if (tmp_path / "pid").exists() else 0)
    monkeypatch.setattr(opening, "time", clock)
    assert "no run for 300 s" in refusal("inspect", tmp_path / "a.hdf5")
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_an_array_header_cannot_claim_memory(tmp_path, refusal):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as file:
        file.writestr("action.npy", header.getvalue())
    assert "wrong size" in refusal("inspect", tmp_path / "a.npz", "--scene", "fading/point-easy1")


def test_each_limit_is_enforced(tmp_path, monkeypatch, refusal):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"task_id,x,y,r\n")
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    (tmp_path / "deep.json").write_text('{"actions": ' + "[" * 100_000)
    (tmp_path / "many.jsonl").write_text('{"seed": 1, "actions": []}\n' * 11)
    (tmp_path / "many.csv").write_text("task_id,x,y,r\n" + "nudge:000,0,0,0\n" * 11)
    (tmp_path / "wide.csv").write_text("task_id,x,y,r" + ",a" * limits.MAX_COLUMNS)
    np.savez_compressed(tmp_path / "bomb.npz", action=np.zeros(2 * limits.MB, np.uint8))
    np.savez(tmp_path / "table.npz", task_ids=["nudge:000"] * 5, actions=np.zeros((4, 3)))
    monkeypatch.setattr(limits, "MAX_RUNS", 10)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MB)
    monkeypatch.setattr(limits, "MAX_FOLDER_FILES", 5)
    for path in [tmp_path, *tmp_path.iterdir()]:
        assert "limit of" in refusal("inspect", path)


def test_a_newer_export_is_refused(tmp_path, refusal):
    np.savez(tmp_path / "a.npz", meta=json.dumps({"format": npz.FORMAT, "version": npz.VERSION_WITH_ASSETS + 1}))
    assert "Update Playhead" in refusal("inspect", tmp_path / "a.npz")


KEYS = [
    "task_id",
    "task_ids",
    "action",
    "actions",
    "status",
    "x",
    "y",
    "r",
    "x2",
    "scene",
    "seed",
    "blocks",
    "rewards",
    "agent",
    "engine",
    "versions",
]
KEYS += ["format", "metrics", "independent_solved_by", "target_metric", "env_id", "options", "env_kwargs"]
WORDS = ["nudge:000", "rendezvous:000", "stacky/original", "stacky/random,grid=3", "[1, 2]", "0,5", "playhead-curve"]
SCALARS = st.none() | st.booleans() | st.integers(-2, 6) | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(
    SCALARS | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)
SOUND = [
    {"task_id": "nudge:000", "action": [0.5, 0.5, 0.1], "status": -1},
    {"task_id": ["nudge:000"], "x": [0.5], "y": [0.5], "r": [0.1]},
    {"scene": "stacky/original", "blocks": [4], "actions": [[2, 2]], "rewards": [6]},
    {"metrics": {"independent_solved_by": [0, 0.5]}, "target_metric": 0.5},
]


@pytest.fixture(scope="module")
def survives(tmp_path_factory):
    """Opens data as a file. It may be refused, but only with one line that names the file."""
    folder = tmp_path_factory.mktemp("fuzz")

    def survives(name, data):
        (folder / name).write_bytes(data)
        try:
            with open_file(folder / name) as recording:
                return [recording.summary(number).to_json() for number in range(len(recording))]
        except PlayheadError as error:
            assert name in str(error) and "\n" not in str(error)

    return survives


def as_npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


@settings(max_examples=300)
@given(st.sampled_from(SOUND), st.dictionaries(st.sampled_from(KEYS), VALUES, min_size=1, max_size=2))
def test_fuzzed_json_values(survives, sound, changes):
    survives("a.json", json.dumps(sound | changes).encode())


@settings(max_examples=300)
@given(
    spliced(b"task_id;x;y;r;status\nnudge:000;0,5;0,5;0,1;-1\n")
    | spliced("\n".join(map(json.dumps, SOUND[:2])).encode())
    | spliced(json.dumps(SOUND[2]).encode("utf-16"))
    | spliced(as_npz(**SOUND[0]))
    | st.binary(max_size=40)
)
def test_fuzzed_bytes(survives, data):
    survives("log", data)


@settings(max_examples=150)
@given(
    st.sampled_from(SOUND[:3]),
    st.sampled_from([*KEYS[:12], "meta", "obs"]),
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
)
def test_fuzzed_arrays(survives, sound, key, array):
    survives("a.npz", as_npz(**(sound | {key: array})))


FACTS, ARRAYS = flatten(sample_run())


@settings(max_examples=200)
@given(st.sampled_from(list(FACTS)), VALUES, spliced(chunks.pack(FACTS, ARRAYS)[4:]))
def test_fuzzed_chunks_with_a_right_checksum(key, value, rest):
    spec = sample_run().spec
    for chunk in (chunks.pack(FACTS | {key: value}, ARRAYS), zlib.crc32(rest).to_bytes(4, "little") + rest):
        with contextlib.suppress(chunks.DamageError):
            assert unflatten(spec, *chunks.unpack(chunk)).frame_count == 6
