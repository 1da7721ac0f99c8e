"""No writer erases what another process adds to a recording, and a dead writer's scratch files are cleared."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playhead.app.cli import run_command
from playhead.sim import open_file, play, write_recording
from playhead.sim.core.learning import Curve
from playhead.sim.core.run import Marker
from playhead.sim.core.system.files import write_text
from playhead.sim.exchange.opening import open_editable
from playhead.sim.recordings.file.store import writing_to
from playhead.sim.recordings.writer import RecordingWriter
from sample_runs import sample_run

# Its first call stands for another process, which adds a run to the output while the command plays.
MEDDLER = """
from pathlib import Path
from playhead.sim import play
from playhead.sim.recordings.writer import RecordingWriter

def policy(observation):
    try:
        Path("once").mkdir()
    except FileExistsError:
        return [0, 0]
    RecordingWriter("out.playhead").append(play("stacky/random", "greedy", 77))
    return [0, 0]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def seeds(path="out.playhead"):
    with open_file(path) as recording:
        return [run.seed for run in recording]


@pytest.mark.parametrize(
    "command",
    [
        "run stacky/random --episodes 2",
        "eval stacky/random --episodes 2",
        "hunt stacky/random --tries 3",
        "branch in.playhead --at 1",
    ],
)
def test_force_replaces_only_what_was_there_at_the_start(command):
    Path("meddler.py").write_text(MEDDLER)
    write_recording("in.playhead", [play("stacky/random", "random", 5)])
    write_recording("out.playhead", [play("stacky/random", "random", 99)])
    assert run_command([*command.split(), "--agent", "meddler:policy", "-o", "out.playhead", "--force"]) == 0
    assert seeds().count(77) == 1 and 99 not in seeds() and len(seeds()) > 1


def test_a_recording_that_appears_during_the_write_is_joined():
    curve = Curve("theirs", "x", "y", (1.0,), (2.0,), {})

    def runs():
        yield sample_run(1)
        write_recording("out.playhead", [sample_run(7)], [curve])
        yield sample_run(2)

    write_recording("out.playhead", runs())
    assert seeds() == [1, 2, 7] and open_file("out.playhead").curves == [curve]


def test_a_note_or_a_marker_on_an_old_run_is_an_addition_too():
    old = [sample_run(seed) for seed in range(4)]
    write_recording("out.playhead", old)

    def annotate():
        with open_editable("out.playhead") as theirs:
            theirs.load(0).markers.append(Marker(1, "note", "look", "bad"))
            theirs.load(1).note = theirs.load(2).note = "theirs"
            theirs.save()

    def runs():
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(annotate).result()
        old[2].note = "ours"
        yield from old[1:3]

    write_recording("out.playhead", runs(), force=True)
    kept = [(run.seed, run.note, run.markers[-1].text == "look") for run in open_file("out.playhead")]
    assert kept == [(1, "theirs", False), (2, "ours", False), (0, old[0].note, True), (2, "theirs", False)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows replaces no file that is open")
def test_a_writer_that_waited_for_a_replaced_file_writes_to_the_new_one():
    write_recording("out.playhead", [sample_run(1)])
    write_recording("new.playhead", [sample_run(2)])
    waiting = threading.Thread(target=RecordingWriter("out.playhead").append, args=[sample_run(3)])
    with writing_to(Path("out.playhead")):
        waiting.start()
        time.sleep(0.2)
        Path("new.playhead").replace("out.playhead")
    waiting.join()
    assert seeds() == [2, 3]


def test_a_save_follows_its_file_through_a_replacement():
    write_recording("out.playhead", [sample_run(1)])
    with open_editable("out.playhead") as recording:
        recording.add(sample_run(2))
        write_recording("out.playhead", [sample_run(3)], force=True)
        recording.save()
    assert seeds() == [3, 2]


STUCK_WRITER = """
import sys
from pathlib import Path
from playhead.sim.core.system.scratch import scratch_for
from playhead.sim import open_file, play, write_recording

def runs():
    yield play("stacky/random", "random", 4)
    print(flush=True)
    input()

imported = open_file("log.csv")
with scratch_for(Path("frames")) as frames:
    frames.mkdir()
    (frames / "frame_000000.png").touch()
    write_recording(sys.argv[1], runs())
"""


def test_scratch_files_are_cleared_once_their_writer_is_dead(tmp_path, monkeypatch):
    def start(name):
        command, environment = [sys.executable, "-c", STUCK_WRITER, name], os.environ | {"TMPDIR": str(temporary)}
        return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    Path("log.csv").write_text("task_id,x,y,r\nnudge:000,0.25,0.5,0.125\n")
    with start("dead.playhead") as dead, start("live.playhead") as live:
        dead.stdout.readline(), live.stdout.readline()
        dead.kill()
        dead.wait()
        assert list(Path().glob(".dead.*.part.playhead-journal")) and len(list(temporary.glob("*.playhead"))) == 2
        write_text(Path("any.txt"), "")
        open_file("log.csv")
        assert not list(Path().glob(".dead*")) and len(list(Path().glob(".frames.*.part"))) == 1
        assert len(list(temporary.glob("*.playhead"))) == 1
        live.communicate(b"\n")
    assert seeds("live.playhead") == [4] and not list(tmp_path.rglob(".*"))


def test_a_scratch_file_with_no_lock_goes_by_its_age():
    names = [".old.0123abcd.part.mp4", ".new.0123abcd.part.mp4", ".mine.part", "film.0123abcd.part.mp4"]
    for name in names:
        Path(name).touch()
        os.utime(name, None if "new" in name else (0, 0))
    write_text(Path("any.txt"), "")
    assert [name for name in names if Path(name).exists()] == names[1:]
