"""A file with a huge mesh or texture is refused by every way in, within 200 MB of memory.

Each file is larger than that or unpacks to more, so a reader that looked too late would run out, and say so.
"""

import contextlib
import gc
import json
import shutil
import sqlite3
import struct
import zipfile
import zlib

import h5py
import numpy as np
import probes
import pytest
from file_drop import drop_file
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.sim import open_file, write_recording
from playhead.sim.core.assets import Asset
from playhead.sim.core.limits import MB
from processes import little_memory

SPARE_BYTES = 200 * MB
HUGE_BYTES = 260 * MB
ONE_IS_HUGE = "a mesh, texture or picture is 260 MB, over the limit of 256 MB"
HUGE_WHEN_READ = {
    "large.playhead": "a mesh, texture or picture is 261 MB, over the limit of 256 MB",
    "inflates.playhead": ONE_IS_HUGE,
    "many.playhead": "models and pictures is 2,251 MB, over the limit of 2,048 MB",
    "inflates.npz": ONE_IS_HUGE,
    "inflates-v0": ONE_IS_HUGE,
    "recorder/episode.npz": ONE_IS_HUGE,
}
HUGE_WHEN_DRAWN = {
    "mesh.playhead": "10,000,001 triangles, over the limit of 10,000,000",
    "terrain.playhead": "18,000,000 triangles, over the limit of 10,000,000",
    "texture.playhead": "54,000,000 pixels in one texture, over the limit of 33,554,432",
    "bodies.playhead": "9,000,000 bodies, geoms or other parts, over the limit of 100,000",
}
MJ_HEIGHT_FIELD, MJ_MESH = 1, 7


def pendulum(**assets):
    """A stored run of a MuJoCo model, with further assets. The arrays under `model` join or replace its model's."""
    with open_file(STORED_FORMATS / "hosted/hosted-v2.playhead") as recording:
        run = recording.load(0)
    assets["model"] = {**run.assets.at("model").arrays, **assets.get("model", {})}
    run.assets.add(0, {name.replace("_", "/"): Asset(arrays) for name, arrays in assets.items()})
    return run


def chunk_of(size_bytes, body=b""):
    """A chunk, as `chunks.py` lays one out, that claims an array of some size."""
    header = zlib.compress(json.dumps([None, [["values", "|u1", [size_bytes]]]]).encode())
    rest = struct.pack("<I", len(header)) + header + body
    return struct.pack("<I", zlib.crc32(rest)) + rest


def write_with_chunks(path, count, chunk_sql, value):
    """Writes a run with some textures, whose chunks are then replaced. Memory must not hold the true ones."""
    run = pendulum(**{f"texture_{number}": {"values": number} for number in range(count)})
    write_recording(path, [run])
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        model = run.assets.at("model").digest
        database.execute(f"UPDATE assets SET chunk = {chunk_sql} WHERE digest != ?", (value, model))


def write_huge_when_read(folder):
    inflating = chunk_of(HUGE_BYTES, zlib.compress(bytes(HUGE_BYTES), 1))
    write_with_chunks(folder / "large.playhead", 1, "zeroblob(?)", HUGE_BYTES + MB)
    write_with_chunks(folder / "inflates.playhead", 1, "?", inflating)
    write_with_chunks(folder / "many.playhead", 9, "?", chunk_of(250 * MB))

    run = pendulum(texture_0={"values": 0})
    digest = run.assets.at("texture/0").digest
    write_recording(small := folder / "small.playhead", [run])
    for kind, name in (("npz", "inflates.npz"), ("minari", "inflates-v0")):
        assert run_command(["export", str(small), "--to", kind, "-o", str(folder / name)]) == 0
    with h5py.File(folder / "inflates-v0/data/main_data.hdf5", "r+") as file:
        key = f"episode_0/playhead_asset_{digest}"
        del file[key]
        file[key] = np.frombuffer(inflating, np.uint8)
    with (
        zipfile.ZipFile(folder / "inflates.npz", "a", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
        file.open(f"asset_{digest}/more.npy", "w") as stream,
    ):
        np.lib.format.write_array(stream, np.zeros(HUGE_BYTES, np.uint8))

    (folder / "recorder").mkdir()
    with np.load(STORED_FORMATS / "episode-v1/episode.npz") as episode:
        meta = json.loads(episode["meta"].item()) | {"parts": f"{'0' * 32}.meshes"}
        np.savez(folder / "recorder/episode.npz", **{**episode, "meta": json.dumps(meta)})
    with zipfile.ZipFile(folder / "recorder" / meta["parts"], "w") as file:
        file.writestr("model/mesh/0/vert.npy", b"")
        file.filelist[0].file_size = HUGE_BYTES  # The index claims this.


def write_huge_when_drawn(folder):
    def first_geom(geom_type):
        return {"geom_type": [geom_type, 3, 3], "geom_dataid": [0, -1, -1], "hfield_size": np.ones((1, 4))}

    plane = np.zeros((3000, 3000), np.uint8)
    sky = {"tex_type": [2]}
    runs = {
        "mesh": pendulum(model=first_geom(MJ_MESH), mesh_0={"face": np.zeros(30_000_003, np.uint8)}),
        "terrain": pendulum(model=first_geom(MJ_HEIGHT_FIELD), hfield_0={"values": plane}),
        "texture": pendulum(model=sky, texture_0={"values": plane[None, :, :, None]}),
        "bodies": pendulum(model={"body_parentid": plane.ravel()}),
    }
    for name, run in runs.items():
        write_recording(folder / f"{name}.playhead", [run])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("huge")
    write_huge_when_read(folder)
    write_huge_when_drawn(folder)
    write_recording(folder / "sound.playhead", [pendulum()])
    for name in ("sound.png", "sound.html"):  # Libraries and the renderer load before memory is capped.
        assert run_command(["render", str(folder / "sound.playhead"), "-o", str(folder / name)]) == 0
    gc.collect()  # An asset that memory holds is not read from its file.
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize(("name", "cause"), (HUGE_WHEN_READ | HUGE_WHEN_DRAWN).items())
def test_commands_refuse_it(name, cause, folder, tmp_path, monkeypatch, refusal):
    monkeypatch.chdir(tmp_path)
    commands = ["render -o a.png", "render -o a.html"]
    if name in HUGE_WHEN_READ:
        commands += ["inspect --at 0", "import -o a.playhead", "export --to npz -o a.npz"]
    if name.endswith("-v0"):  # Each command would start a process, to read HDF5 in the same way.
        commands = ["import -o a.playhead"]
    for command in commands:
        with little_memory(SPARE_BYTES):
            assert cause in refusal(*command.split(), folder / name), command
        assert not list(tmp_path.iterdir()), command


def test_a_sound_file_opens_under_the_same_cap(folder):
    with little_memory(SPARE_BYTES):
        assert run_command(["render", str(folder / "sound.playhead"), "-o", str(folder / "sound.png")]) == 0


def test_a_lack_of_memory_is_told_in_a_line(folder, monkeypatch, refusal):
    for module in ("core.limits", "recordings.file.assets"):
        monkeypatch.setattr(f"playhead.sim.{module}.MAX_ONE_ASSET_BYTES", HUGE_BYTES)
    with little_memory(SPARE_BYTES // 4):
        assert "not enough memory" in refusal("inspect", folder / "inflates.playhead", "--at", 0)


def test_the_window_refuses_it_and_goes_on(folder, open_window):
    gui = open_window(folder / "sound.playhead")
    for name in ("large.playhead", "many.playhead", "inflates.npz", "terrain.playhead"):
        cause = (HUGE_WHEN_READ | HUGE_WHEN_DRAWN)[name]
        with little_memory(SPARE_BYTES, gui.process.pid):
            drop_file(gui.display, gui.window_id, folder / name)
            gui.wait(probes.messages, until=lambda texts, cause=cause: any(cause in text for text in texts))
