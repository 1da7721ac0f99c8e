import contextlib
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from phyre_tasks import ledge_task
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.phyre.learning.store import read_rows, store_path
from playhead.sim.phyre.learning.table import outcome_table
from playhead.sim.phyre.tasks.archive import load_official
from playhead.sim.phyre.world.actions import default_actions
from playhead.sim.phyre.world.judge import verdicts


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))


def build(tasks, count):
    reports = []
    return finish(outcome_table(tasks, count), reports.append), [report.done for report in reports]


def test_the_table_agrees_with_phyre(official_tasks, reference):
    recorded = np.load(reference / "phyre" / "default_actions_ball.npz")
    tasks = [load_official(str(task_id)) for task_id in recorded["task_ids"][::40]]
    table, _ = build(tasks, 200)
    assert (table == recorded["statuses"][::40]).mean() > 0.998
    assert (table == 1).sum() == pytest.approx((recorded["statuses"][::40] == 1).sum(), abs=1)


def test_the_table_grows_without_redoing_work(empty_cache):
    tasks = [ledge_task(index) for index in range(3)]
    assert build(tasks[:2], 20)[1] == [20, 40]
    table, done = build(tasks, 50)
    assert done == [70, 100, 150]
    assert (table == [verdicts(task, default_actions("ball", 50)) for task in tasks]).all()
    smaller, done = build(tasks, 30)
    assert done == []
    assert (smaller == table[:, :30]).all()


def test_the_cache_follows_geometry_and_engine_but_not_names(empty_cache):
    task = ledge_task(0)
    build([task], 5)
    others = [replace(task, id="copy"), replace(task, engine="pymunk"), replace(ledge_task(1), id=task.id)]
    assert [len(row) for row in read_rows(others)] == [5, 0, 0]


def test_a_killed_build_resumes(empty_cache, request):
    script = (
        f"import sys; sys.path.insert(0, {str(request.config.rootpath / 'tests' / 'support')!r})\n"
        "from phyre_tasks import ledge_task\n"
        "from playhead.sim.phyre.learning import table\n"
        "table._WRITE_EVERY_S = 0\n"
        "list(table.outcome_table([ledge_task(index) for index in range(500)], 40))"
    )
    tasks = [ledge_task(index) for index in range(500)]
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while not len(read_rows(tasks[2:3])[0]) and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    kept = next(index for index, row in enumerate(read_rows(tasks)) if not len(row))
    assert kept >= 3
    table, done = build(tasks[: kept + 1], 40)
    assert done == [40 * (kept + 1)]
    assert (table[kept - 1] == verdicts(tasks[kept - 1], default_actions("ball", 40))).all()


def test_a_damaged_or_newer_cache_is_named(empty_cache):
    build([ledge_task(0)], 2)
    with contextlib.closing(sqlite3.connect(store_path())) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer Playhead"):
        build([ledge_task(0)], 2)
    store_path().write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"phyre-outcomes\.sqlite.*delete that file"):
        build([ledge_task(0)], 2)
