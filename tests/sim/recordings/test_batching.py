"""`Record` at speed: what a kill, a power cut and a file that cannot be written leave."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import gymnasium
import pytest
from places import STORED_FORMATS
from playhead.sim import Record, open_file, write_recording
from playhead.sim.core.runner import time_limit
from playhead.sim.recordings import batching
from processes import full_disk, wait_until

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logs" / "training.playhead"


def recording_env(path):
    return Record(gymnasium.make("playhead/Stacky-v0", max_episode_steps=1), path)


def train(env, seeds):
    for seed in seeds:
        env.reset(seed=seed)
        env.step([0, 0])


def seeds_in(path):
    with open_file(path) as recording:
        return [run.seed for run in recording]


def is_alone(path):
    return list(path.parent.iterdir()) == [path]


def stored_count(path):
    """What the file holds by itself, as SQLite says."""
    with batching.schema.background_lock, contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM runs").fetchone()[0]


def run_script(path, code):
    start = f"""
        import os, sys, gymnasium
        from playhead.sim import Record
        from playhead.sim.recordings import batching
        batching.BATCH_S = 600
        env = Record(gymnasium.make("playhead/Stacky-v0", max_episode_steps=1), sys.argv[1])
        def train(seeds):
            for seed in seeds:
                env.reset(seed=seed)
                env.step([0, 0])
        {code}
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(start), path], check=True, timeout=120)


def test_every_transaction_waits_for_the_disk_and_there_are_few(path, monkeypatch):
    statements = []

    def connect(*args, connect=sqlite3.connect, **keywords):
        connection = connect(*args, **keywords)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(batching, "BATCH_S", 600)
    with recording_env(path) as first, recording_env(path) as second:
        monkeypatch.setattr(sqlite3, "connect", connect)
        for seed in range(0, 100, 2):
            train(first, [seed])
            train(second, [seed + 1])
    assert [each for each in statements if "synchronous" in each] == ["PRAGMA synchronous = FULL"] * 2
    assert stored_count(path) == 100 and seeds_in(path) == list(range(100)) and is_alone(path)


def test_the_last_batch_is_written_when_no_episode_follows(path):
    train(recording_env(path), range(5))
    wait_until(lambda: stored_count(path) == 5, 30)


def test_the_last_batch_is_written_at_exit_and_by_a_forked_child(path):
    fork = "import multiprocessing as m; p = m.get_context('fork').Process(target=train, args=[range(3, 6)])"
    run_script(path, "train(range(3))" + (f"; {fork}; p.start(); p.join()" if hasattr(os, "fork") else ""))
    assert is_alone(path) and seeds_in(path) == list(range(6 if hasattr(os, "fork") else 3))


def test_after_a_kill_and_after_a_power_cut(path, tmp_path):
    run_script(path, "train(range(6)); os._exit(0)")
    assert stored_count(path) == 1
    copies = {name: shutil.copytree(path.parent, tmp_path / name) / path.name for name in ("cut", "in", "gone", "new")}
    assert seeds_in(path) == list(range(6)) and is_alone(path)
    assert seeds_in(copies["in"].parent) == list(range(6))

    # A power cut leaves files that were not waited for empty, short, or with zeros in them.
    waiting = sorted(Path(f"{copies['cut']}-queue").iterdir())
    spoilers = (lambda data: b"", lambda data: data[:-9], lambda data: data[:-40] + bytes(40))
    for entry, spoil in zip(waiting[1:4], spoilers, strict=True):
        entry.write_bytes(spoil(entry.read_bytes()))
        os.utime(entry, (0, 0))
    assert seeds_in(copies["cut"]) == [0, 1, 5] and not waiting[0].parent.exists()

    copies["gone"].unlink()
    with recording_env(copies["gone"]) as env:
        train(env, [9])
    write_recording(copies["new"], open_file(copies["gone"]), force=True)
    assert seeds_in(copies["gone"]) == seeds_in(copies["new"]) == [9]


def test_a_queue_of_the_first_version_opens(tmp_path):
    folder = shutil.copytree(STORED_FORMATS / "queue-v1", tmp_path / "copy")
    assert seeds_in(folder / "training.playhead") == [0, 1]


@pytest.mark.parametrize("recovers", [False, True])
def test_episodes_spill_into_the_data_folder(recovers, path, tmp_path):
    env = recording_env(path)
    train(env, [0])
    whole = path.read_bytes()
    path.write_bytes(b"something else" * 99)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        train(env, range(1, 50))
        env.close()
    (text,) = {str(each.message) for each in said}
    spill = Path(re.search("kept in (.*)", text)[1])
    assert spill.parent == tmp_path / "home" / "spilled" and seeds_in(spill) == list(range(1, 50))
    if recovers:
        path.write_bytes(whole)
        train(env, [50])
        env.close()
        assert seeds_in(path) == list(range(51)) and not list(spill.parent.iterdir())


def test_episodes_wait_in_memory_while_no_disk_has_room(path):
    with recording_env(path) as env, pytest.warns(UserWarning, match="wait in memory"), full_disk(100):
        train(env, range(40))
    assert seeds_in(path) == list(range(40))


class StopsAtOnce(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, _, _, info = self.env.step(action)
        return observation, reward, True, False, info


@pytest.mark.parametrize(
    ("limit", "wrap", "wanted"), [(2, None, 2), (500, None, 500), (None, None, None), (None, StopsAtOnce, None)]
)
def test_a_run_knows_the_time_limit_that_it_had(limit, wrap, wanted, path):
    env = gymnasium.make("playhead/Stacky-v0", max_episode_steps=limit)
    with Record(wrap(env) if wrap else env, path) as env:
        env.reset(seed=0)
        while not any(env.step([2, 2])[2:4]):
            pass
    assert time_limit(open_file(path).load(0)) == wanted
