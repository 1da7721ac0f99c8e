"""Kills, full disks, read-only folders, short files and flipped bytes: each ends in intact data or a clear message."""

import contextlib
import os
import random
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest
import sample_runs
from playhead.sim.core.errors import InputError
from playhead.sim.core.learning import Curve
from playhead.sim.exchange.exporting import Export
from playhead.sim.exchange.opening import open_editable
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import RecordingWriter, write_recording
from processes import full_disk
from sample_runs import contents, sample_run

pytest.importorskip("resource", reason="needs POSIX limits and signals")

PRELUDE = """
import itertools, os, signal, sqlite3, sys
from sample_runs import sample_run
from playhead.sim.exchange.exporting import Export
from playhead.sim.exchange.opening import open_editable
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.recordings.editable import EditableRecording
from playhead.sim.recordings.writer import RecordingWriter, write_recording
path = sys.argv[1]

def die_at_commit():
    '''From now on, the next commit kills this process after its pages have reached the file.'''
    def connect(*args, connect=sqlite3.connect, **keywords):
        connection, statements = connect(*args, **keywords), []
        connection.execute("PRAGMA cache_size = 1")
        def trace(sql):
            statements.append(sql)
            if sql == "COMMIT" and any("INTO bodies" in each for each in statements):
                os.kill(os.getpid(), signal.SIGKILL)
        connection.set_trace_callback(trace)
        return connection
    sqlite3.connect = connect
"""

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "mes données" / "été 1.playhead"
    write_recording(path, [sample_run(seed) for seed in range(3)])
    return path


def start(code, *arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(sample_runs.__file__).parent)}
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), *map(str, arguments)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def seeds(path):
    with open_editable(path) as recording:
        return [run.seed for run in recording]


@pytest.mark.parametrize("saving", ["recording.save()", "recording.save(path + '.other')", "recording.autosave()"])
def test_a_kill_during_a_save_or_an_autosave(saving, path):
    code = f"""
        recording = open_editable(path)
        recording.add(sample_run(7))
        recording.autosave()
        recording.add(sample_run(8, steps=300, width=99))
        die_at_commit()
        {saving}
    """
    with start(code, path) as process:
        assert process.wait() == -9
    assert list(path.parent.parent.rglob("*-journal")), "the kill came too early to test anything"
    assert seeds(path) == [0, 1, 2] and not Path(f"{path}.other").exists()
    (found,) = recoverable()
    with found.restore() as restored:
        assert [run.seed for run in restored] == [0, 1, 2, 7]


def test_a_killed_writers_journal_does_not_reach_the_file_that_replaces_its_own(path):
    with start("die_at_commit(); RecordingWriter(path).append(sample_run(8, steps=300, width=99))", path) as process:
        assert process.wait() == -9
    write_recording(path, [sample_run(seed, steps=50) for seed in range(20, 40)], force=True)
    assert seeds(path) == list(range(20, 40))


def test_trainers_killed_at_any_moment_leave_every_finished_episode(tmp_path):
    code = """
        import gymnasium
        from playhead.sim import Record
        env = Record(gymnasium.make("playhead/Stacky-v0"), path)
        for seed in itertools.count(int(sys.argv[2])):
            env.reset(seed=seed)
            while not env.step(env.action_space.sample())[2]:
                pass
            print(seed, flush=True)
    """
    path, finished = tmp_path / "shared.playhead", []
    with contextlib.ExitStack() as stack:
        trainers = [stack.enter_context(start(code, path, 100_000 * at)) for at in range(3)]
        for trainer in trainers:
            stack.callback(trainer.kill)
        finished += [int(trainer.stdout.readline()) for trainer in trainers]
        window = stack.enter_context(open_editable(path))
        for at, trainer in enumerate(trainers):
            window.refresh()
            window.add(sample_run(10**6 + at))
            window.save()
            time.sleep(0.037 * at)
            trainer.kill()
            finished += [int(line) for line in trainer.stdout] + [10**6 + at]
    found = seeds(path)
    assert set(finished) <= set(found) and len(found) == len(set(found)) <= len(finished) + len(trainers)


def test_a_live_windows_autosave_is_not_offered_until_it_dies(path):
    code = "recording = open_editable(path); recording.add(sample_run(7)); recording.autosave(); print(flush=True)"
    with start(f"{code}; signal.pause()", path) as window:
        try:
            window.stdout.readline()
            assert recoverable() == []
        finally:
            window.kill()
    assert [found.title for found in recoverable()] == [path.name]


def test_a_full_disk_keeps_the_file_and_the_work(path):
    large = sample_run(8, steps=300, width=99)
    with open_editable(path) as recording:
        recording.add(sample_run(7))
        recording.autosave()
        recording.add(large)
        writes = [recording.save, recording.autosave, lambda: recording.save(path.with_name("other.playhead"))]
        for write in [*writes, lambda: RecordingWriter(path).append(large)]:
            with pytest.raises(InputError, match="Free some space"), full_disk(100_000):
                write()
            assert seeds(path) == [0, 1, 2] and recording.is_dirty
        assert list(path.parent.iterdir()) == [path]
        recording.autosave()
        recording.close(keep_autosave=True)
    with recoverable()[0].restore() as restored:
        restored.save()
    assert seeds(path) == [0, 1, 2, 7, 8]


@pytest.mark.parametrize("to", ["minari", "npz", "csv"])
def test_an_export_to_a_full_disk_leaves_nothing_behind(to, tmp_path):
    write_recording(tmp_path / "a.playhead", [play("stacky/random", "random", seed) for seed in range(30)])
    with open_editable(tmp_path / "a.playhead") as recording:
        Export.of(recording, [0]).write(to, tmp_path / "warm")  # Imports write files too.
        with pytest.raises(InputError, match="Free some space"), full_disk(20_000):
            Export.of(recording).write(to, tmp_path / "out" / "data")
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]


def test_a_read_only_folder(monkeypatch):
    code = """
        from playhead.sim.core.errors import InputError
        run = sample_run(7)
        if os.getuid() == 0:
            os.setuid(65534)  # Permissions do not bind root.
        recording = open_editable(path)
        recording.add(run)
        for write in (recording.save, recording.autosave, lambda: recording.save(path + "2")):
            try:
                write()
            except InputError as error:
                print(error)
        print([run.seed for run in recording], recording.is_dirty, recoverable())
    """
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "a.playhead")
        write_recording(path, [sample_run(0)])
        monkeypatch.setenv("PLAYHEAD_HOME", scratch)
        path.chmod(0o444)
        path.parent.chmod(0o555)
        with start(code, path) as process:
            *messages, state = process.stdout.read().splitlines()
    assert len(messages) == 3 and all("another place" in message for message in messages)
    assert state == "[0, 7] True []"


def test_short_files_and_flipped_bytes_are_never_misread(tmp_path):
    runs = [sample_run(seed, steps=40) for seed in range(4)]
    runs.append(runs[1].branch(3, "human"))
    path = tmp_path / "a.playhead"
    write_recording(path, runs, [Curve("c", "x", "y", (1,), (2,))])

    def everything():
        with open_editable(path) as recording:
            summaries = [recording.summary(number) for number in range(len(recording))]
            return [contents(run) for run in recording], summaries, recording.curves

    whole, expected, choose = path.read_bytes(), everything(), random.Random(0)
    in_use = [at for at, byte in enumerate(whole) if byte]
    damaged = [whole[:length] for length in (*range(0, len(whole), 1024), 15, 99, len(whole) - 1)]
    for at in [
        *range(120),
        *choose.sample(in_use, 600),
        *(page + k for page in range(4096, len(whole), 4096) for k in range(10)),
    ]:
        damaged.append(whole[:at] + bytes([whole[at] ^ 1 << choose.randrange(8)]) + whole[at + 1 :])
    refused = 0
    for data in damaged:
        path.write_bytes(data)
        try:
            assert everything() == expected
        except InputError as error:
            assert path.name in str(error) and "\n" not in str(error)
            refused += 1
    assert refused > len(damaged) / 2


def test_one_damaged_run_leaves_the_others_readable(path, refusal):
    data = path.read_bytes()
    path.write_bytes(data.replace(b'{"episode":1', b'{"episode":9'))
    with open_editable(path) as recording:
        assert [recording.load(number).seed for number in (0, 2)] == [0, 2]
        recording.add(sample_run(7))
        with pytest.raises(InputError, match="saved without 1 unreadable"):
            recording.save(path.with_name("rescued.playhead"))
    assert seeds(path.with_name("rescued.playhead")) == [0, 2, 7]
    assert "damaged" in refusal("inspect", path)
    assert "damaged" in refusal("import", path, "-o", path.with_name("copy.playhead"))
