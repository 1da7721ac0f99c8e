import itertools
import os
import signal
import subprocess
import sys
import time
import types
import weakref

import pytest
from playhead.sim.jobs import WorkerError, frugal_map, parallel_map, pool


def test_results_come_in_order_or_as_they_finish(tmp_path):
    assert list(parallel_map(lambda x: x * x, range(500), workers=2)) == [x * x for x in range(500)]

    def first_waits(index):
        while index == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return index

    results = parallel_map(first_waits, range(2), workers=2, ordered=False)
    assert next(results) == 1
    (tmp_path / "go").touch()
    assert list(results) == [0]


@pytest.mark.parametrize(("item_s", "count", "done_here"), [(0.01, 40, 40), (1.0, 40, 2), (1.0, 12, 12)])
def test_workers_start_only_for_many_items_that_are_slow_enough(monkeypatch, item_s, count, done_here):
    clock = itertools.count(0, item_s)
    monkeypatch.setattr(pool, "time", types.SimpleNamespace(perf_counter=lambda: next(clock)))
    monkeypatch.setattr(pool, "core_count", lambda: 2)
    items, pids = zip(*frugal_map(lambda item: (item, os.getpid()), range(count), count), strict=True)
    assert items == tuple(range(count))
    assert pids.count(os.getpid()) == done_here


def test_little_work_stays_in_this_process():
    assert list(parallel_map(lambda _: os.getpid(), [])) == []
    assert list(parallel_map(lambda _: os.getpid(), [1])) == [os.getpid()]
    assert set(parallel_map(lambda _: os.getpid(), range(3), workers=1)) == {os.getpid()}


def test_workers_are_reused_even_after_a_map_is_abandoned():
    pids = set(parallel_map(lambda _: os.getpid(), range(4), workers=2))
    endless = parallel_map(lambda x: time.sleep(600 * x) or "stale", itertools.count(), workers=2)
    assert next(endless) == "stale"
    endless.close()
    assert set(parallel_map(lambda _: os.getpid(), range(4), workers=2)) == pids
    assert len(pids - {os.getpid()}) == 2


@pytest.mark.parametrize("is_in_finalizer", [False, True])
def test_an_abandoned_item_is_stopped_even_if_the_first_signal_is_lost(tmp_path, is_in_finalizer):
    def sleep():
        (tmp_path / "asleep").touch()
        time.sleep(600)

    def lose_a_signal(is_slow):
        if not is_slow:
            return
        if is_in_finalizer:
            weakref.finalize(set(), sleep)
        else:
            handler = signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, handler))
        sleep()

    items = parallel_map(lose_a_signal, [False, True], workers=2)
    next(items)
    while not (tmp_path / "asleep").exists():
        time.sleep(0.01)
    items.close()
    assert list(parallel_map(abs, [-1, -2], workers=2)) == [1, 2]


def test_errors_and_crashes_reach_the_caller_and_the_pool_recovers():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda x: 1 / x, [2, 1, 0, 4], workers=2))
    with pytest.raises(WorkerError, match="exit status 7"):
        list(parallel_map(lambda x: x or os._exit(7), [1, 0, 1], workers=2))
    assert list(parallel_map(abs, [-1, -2, -3], workers=2)) == [1, 2, 3]


def test_a_script_needs_no_main_guard_even_beside_its_own_sim_and_app(tmp_path):
    for name in ("sim", "app"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (tmp_path / "script.py").write_text("""
from playhead.sim.jobs import parallel_map
print("top")
def double(x):
    return 2 * x
print(list(parallel_map(double, range(4), workers=2)))
""")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines(), done.stderr) == (0, ["top", "[0, 2, 4, 6]"], "")
