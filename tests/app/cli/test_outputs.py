"""What commands replace, that what they write opens again, and that Ctrl+C leaves nothing behind."""

import signal
import sys
import zipfile
from pathlib import Path

import av
import h5py
import numpy as np
import pytest
from PIL import Image
from playhead.app.cli import run_command
from playhead.sim import InputError, open_file, play, write_recording
from playhead.sim.core import limits
from playhead.sim.exchange.read import hdf5
from playhead.sim.exchange.read.files import read_file

MINE = "task_id,x,y,r,q_value\nnudge:000,0.25,0.5,0.125,0.93\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording("games.playhead", [play("stacky/random", "random", seed) for seed in range(12)])
    Path("logs").mkdir()
    Path("logs/a.csv").write_text(MINE)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


PICTURE = "stacky/random --agent random --to 1 --size 64x64"


@pytest.mark.parametrize(
    ("command", "taken"),
    [
        ("export games.playhead --to csv -o out.csv", "out.csv"),
        ("export games.playhead --to csv -o out.csv", "out.blocks.csv"),
        ("export games.playhead --to csv -o out", "out/runs.csv"),
        ("export games.playhead --to npz -o out.npz", "out.npz"),
        ("export-recorder -o out.py", "out.py"),
        ("map phyre/nudge:000 --resolution 32 -o out.png", "out.png"),
        (f"render {PICTURE} -o out", "out/frame_000000.png"),
        *((f"render {PICTURE} -o out.{kind}", f"out.{kind}") for kind in ("png", "mp4", "webm", "gif", "webp")),
    ],
)
def test_only_our_own_earlier_output_is_replaced_without_force(command, taken, refusal):
    Path(taken).parent.mkdir(exist_ok=True)
    Path(taken).write_text(MINE)
    before = everything()
    assert "--force" in refusal(*command.split()) and everything() == before
    assert run_command([*command.split(), "--force"]) == 0 and Path(taken).read_bytes() != MINE.encode()
    assert run_command(command.split()) == 0
    if taken.endswith(("mp4", "webm")):
        with av.open(taken) as video:
            assert {frame.width for frame in video.decode(video=0)} == {64}
    elif taken.endswith(("png", "gif", "webp")):
        with Image.open(taken) as picture:
            picture.seek(picture.n_frames - 1)
            picture.copy().save(taken)  # Now someone has worked on it.
        assert "--force" in refusal(*command.split())


def test_an_export_never_replaces_its_own_input(refusal):
    assert run_command(["export", "logs/a.csv", "--to", "csv", "-o", "logs"]) == 0
    assert run_command(["export", "logs/a.csv", "--to", "npz", "-o", "logs/all.npz"]) == 0
    before = everything()
    for words in ("logs csv logs/a.csv", "logs/steps.csv csv logs", "logs npz logs/all.npz", "logs csv logs"):
        source, kind, target = words.split()
        assert run_command(["export", source, "--to", kind, "-o", target]) == 2
    assert "an input" in refusal("export", "logs/all.npz", "--to", "npz", "-o", "logs/../logs/all.npz")
    assert everything() == before


def test_someone_elses_npz_is_not_taken_for_an_export(refusal):
    np.savez("agent.npz", weights=np.ones(3), meta='{"format": "playhead-runs"}')
    assert "--force" in refusal("export", "games.playhead", "--to", "npz", "-o", "agent.npz")


@pytest.mark.parametrize(("kind", "name"), [("npz", "all.npz"), ("minari", "all-v0")])
def test_an_export_opens_again_however_many_arrays_and_bytes_it_has(kind, name, monkeypatch, tmp_path):
    assert run_command(["export", "games.playhead", "--to", kind, "-o", name]) == 0
    monkeypatch.setattr(limits, "MAX_ARRAYS", 40)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    path = Path(name, "data/main_data.hdf5") if kind == "minari" else Path(name)
    assert [run.seed for run in read_file(path, "", [])] == list(range(12))


def test_an_export_that_another_program_has_packed_again_opens_in_order():
    assert run_command(["export", "games.playhead", "--to", "npz", "-o", "all.npz"]) == 0
    with zipfile.ZipFile("all.npz") as ours, zipfile.ZipFile("again.npz", "w") as again:
        for name in sorted(ours.namelist()):
            again.writestr(name, ours.read(name))
    assert [run.seed for run in open_file("again.npz")] == list(range(12))


def test_a_run_that_could_not_be_read_back_is_not_written():
    run = play("stacky/random", "random")
    run.note = "a" * (limits.MAX_META_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        write_recording("long.playhead", [run])


def test_an_array_larger_than_any_run_is_read_in_blocks():
    with h5py.File("large.hdf5", "w") as file:
        file.create_dataset("observations", (4_105_000, 72), "f4", chunks=True)  # As in DSRL's CarGoal2.
    with hdf5.open_hdf5(Path("large.hdf5")) as file:
        arrays = hdf5.Hdf5Arrays("large.hdf5", file)
        arrays.check_size()
        assert next(arrays.blocks("observations", 2048)).shape == (2048, 72)


@pytest.mark.parametrize("method", ["write", "seek", "truncate"])
def test_ctrl_c_inside_the_hdf5_library_ends_the_export_cleanly(method, monkeypatch, request):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    calls, original = [], getattr(hdf5.ForgivingFile, method)

    def interrupted(*args):
        calls.append(args)
        signal.raise_signal(signal.SIGINT)
        return original(*args)

    monkeypatch.setattr(hdf5.ForgivingFile, method, interrupted)
    before = everything()
    assert run_command(["export", "games.playhead", "--to", "minari", "-o", "games-v0"]) == 130
    assert calls and everything() == before


@pytest.mark.parametrize("name", ["a" * 300 + ".npz", *["what?.npz"] * (sys.platform == "win32")])
def test_an_impossible_name_is_not_blamed_on_the_disk(name, refusal):
    assert "space" not in refusal("export", "games.playhead", "--to", "npz", "-o", name)
