"""The functions are local, so they reach the workers by value, as those of a notebook do."""

import importlib
import os
import signal
import subprocess
import sys
import time

import pytest
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import Progress
from playhead.sim.jobs import Job, WorkerError, job, keep_warm, parallel_map
from processes import is_running, wait_until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses signals")


def first_partial(running):
    wait_until(lambda: running.poll() and running.progress.text == "started")
    return running.take_partials()[0]


def test_work_reports_progress_and_partials_and_may_start_workers(capfd):
    def work(count, *, power):
        print("noise")
        os.write(1, b"noise from C\n")
        for index, value in enumerate(parallel_map(lambda x: x**power, range(count), workers=2)):
            yield Progress(index + 1, count, "squaring", partial=value)
        return bytes(3_000_000)

    running = Job("Squares", work, 5, power=2)
    assert running.wait() == bytes(3_000_000)
    assert running.take_partials() == [0, 1, 4, 9, 16] and running.take_partials() == []
    assert (running.progress, running.fraction, running.error) == (Progress(5, 5, "squaring"), 1.0, None)
    wait_until(lambda: running.poll(0.1) is not None and running.has_ended)
    printed = capfd.readouterr()
    assert printed.out == "" and "noise from C" in printed.err


def test_an_error_keeps_its_text_its_type_and_its_traceback():
    def refuse():
        raise InputError("The grid is too big. Shrink it.")

    refusing, buggy = Job("", refuse), Job("", lambda: {}["key"])
    with pytest.raises(InputError):
        refusing.wait()
    with pytest.raises(KeyError):
        buggy.wait()
    assert refusing.error.reason == "The grid is too big. Shrink it." and "in refuse" in refusing.error.traceback
    assert buggy.error.reason == "KeyError: 'key'"


@posix_only
def test_a_crash_is_an_error():
    def crash():
        os.kill(os.getpid(), signal.SIGSEGV)

    crashing = Job("", crash)
    with pytest.raises(WorkerError, match="SIGSEGV"):
        crashing.wait()
    assert "in crash" in crashing.error.traceback


@posix_only
def test_cancel_lets_work_clean_up_and_kills_work_that_will_not_stop(tmp_path):
    def tidy():
        try:
            yield Progress(1, 4)
            yield Progress(2, 4, "started", os.getpid())
            time.sleep(600)
        finally:
            (tmp_path / "tidied").touch()

    def stubborn():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        yield Progress(0, 0, "started", subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
        time.sleep(600)

    jobs = [Job("", tidy), Job("", stubborn)]
    pids = list(map(first_partial, jobs))
    assert jobs[0].seconds_left > 0 and jobs[1].seconds_left is None
    for each in jobs:
        each.cancel()
        assert each.is_done and each.is_cancelled and each.error is None
    wait_until(lambda: not any(map(is_running, pids)))
    assert (tmp_path / "tidied").exists()


@posix_only
def test_cancel_waits_for_a_c_extension_to_load(tmp_path, capsys, monkeypatch):
    def load():
        def dawdle(frame, *_):  # ImGui makes its enums as it loads, and aborts if that raises.
            if frame.f_code.co_name == "_create_" and "imgui_bundle" in sys.modules:
                sys.setprofile(None)
                (tmp_path / "loading").touch()
                time.sleep(0.3)

        sys.setprofile(dawdle)
        try:
            importlib.import_module("imgui_bundle")
            time.sleep(600)
        finally:
            (tmp_path / "tidied").touch()

    monkeypatch.setattr(job, "_spares", [])
    loading = Job("", load)
    wait_until(lambda: loading.poll() is not None and (tmp_path / "loading").exists())
    loading.cancel()
    wait_until(lambda: loading.poll(0.1) is not None and loading.has_ended)
    assert (tmp_path / "tidied").exists() and capsys.readouterr().err == ""


@posix_only
def test_no_worker_outlives_a_killed_parent(tmp_path):
    script = """
import os, time, pathlib
from playhead.sim.jobs import Job, parallel_map
def sleep(_):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(600)
def work():
    pathlib.Path(f"{os.getpid()}.pid").touch()
    try:
        list(parallel_map(sleep, range(2), workers=2))
    finally:
        pathlib.Path("tidied").touch()
Job("", work).wait()
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as parent:
        try:
            wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 3)
        finally:
            parent.kill()
    wait_until(lambda: not any(is_running(int(path.stem)) for path in tmp_path.glob("*.pid")))
    assert (tmp_path / "tidied").exists()


@posix_only
def test_a_warm_spare_takes_on_todays_folder_and_environment_at_lower_priority(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_spares", [])
    monkeypatch.setattr(job, "_warm_modules", [])
    keep_warm("wave")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAYHEAD_TEST_WORD", "fresh")
    found = Job("", lambda: (os.getcwd(), os.environ["PLAYHEAD_TEST_WORD"], "wave" in sys.modules, os.nice(0))).wait()  # noqa: PTH109
    job._spares.pop().stop()
    assert found == (str(tmp_path.resolve()), "fresh", True, min(os.nice(0) + 5, 19))


def test_a_workers_prints_arrive_whole_under_any_code_page(monkeypatch, capsys):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # As on Windows.
    monkeypatch.setattr(job, "_spares", [])
    printing = Job("Printing", print, "é → 積")
    printing.wait()
    while not printing.has_ended:
        printing.poll(0.1)
    assert "é → 積" in capsys.readouterr().err
