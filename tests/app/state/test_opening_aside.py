"""Imports, autosaves and hosted environments open while the window's thread goes on, and that thread writes nothing."""

import gc
import shutil
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pytest
from places import STORED_FORMATS
from playhead.app.shell.files import Files
from playhead.app.state.annotations import delete_run
from playhead.app.state.settings import Settings
from playhead.app.state.workbench import Workbench
from playhead.sim import play, registry
from playhead.sim.core.system import scratch, trust
from playhead.sim.core.system.remembered import read_remembered
from playhead.sim.core.system.variables import temporary_terms
from playhead.sim.core.system.writes import Write
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.gym import interpreters, link
from playhead.sim.recordings import recording as recording_module
from playhead.sim.recordings.autosave import Autosave
from playhead.sim.recordings.editable import EditableRecording


@pytest.fixture
def bench(own_home):
    bench = Workbench(Settings(), lambda job: pytest.fail(job.error.traceback))
    bench.preparations.resume = lambda function: function()
    return bench


@pytest.fixture
def files(bench):
    window = SimpleNamespace(bench=bench, viewer=bench.viewer, show=bench.show, notify=print, reveal=print, asked=[])
    window.ask = window.asked.append
    return Files(window)


@pytest.fixture
def watch(monkeypatch):
    """Gives a list that gains, at each call of a function, whether that came from the window's thread."""

    def watch(owner, name, when=lambda *_: True):
        calls, function = [], getattr(owner, name)

        def noting(*args):
            if when(*args):
                calls.append(threading.current_thread() is threading.main_thread())
            return function(*args)

        monkeypatch.setattr(owner, name, noting)
        return calls

    return watch


def finish_jobs(bench):
    for job in bench.jobs.listed:
        job.wait()
    bench.jobs.poll()


def test_a_file_opened_twice_on_a_busy_disk_opens_once_and_its_spool_lasts_while_it_is_held(files, tmp_path, watch):
    bench, path = files.bench, Path(shutil.copy(STORED_FORMATS / "runs-v1.npz", tmp_path))
    made, gate = watch(recording_module, "scratch_for"), threading.Event()
    bench.saves.write(Write(gate.wait))
    files.open(path)
    files.open(path)
    gate.set()
    bench.saves.poll(waits=True)
    finish_jobs(bench)
    files.take_in_imports()
    _, recording = bench.documents.recordings
    assert len(recording) and bench.viewer.recording is recording
    spool = recording.spool
    removed = watch(scratch, "_remove", when=lambda path: path == spool)
    bench.close_recording(recording)
    for is_held in (True, False):
        gc.collect()
        bench.documents.remove_spools()
        bench.saves.poll(waits=True)
        assert spool.exists() == is_held
        recording = None
    assert made == [False, False] and removed == [False]


def test_unsaved_work_is_found_and_restored_and_stays_on_the_disk_meanwhile(files, watch):
    bench, lost = files.bench, EditableRecording()
    lost.add(run := play("stacky/random", "random", 0))
    lost.autosave()
    lost.close(keep_autosave=True)
    locks = watch(Autosave, "_take_lock")
    files.offer_recovery()
    bench.saves.poll(waits=True)
    (question,) = files.ctx.asked
    question.answers["Restore"]()
    finish_jobs(bench)
    assert bench.viewer.run.uid == run.uid and bench.viewer.recording.is_dirty and locks == [False, False]
    bench.viewer.recording.close(keep_autosave=True)
    assert [found.run_count for found in recoverable()] == [1]


def test_an_environment_starts_aside_after_its_question_and_its_python_is_remembered_there(bench, watch):
    starts, writes, retries = watch(link.Link, "__init__"), watch(interpreters, "remembering"), []
    spec, shown = registry.resolve(f"gym/gymnasium.envs:CartPole-v1,python={sys.executable}"), []
    bench.preparations.resume = retries.append
    with temporary_terms():
        bench.viewer.start(spec, 3, then=lambda: shown.append(bench.viewer.run))
        finish_jobs(bench)
        with pytest.raises(trust.UntrustedError) as question:
            retries[0]()
        trust.grant(question.value.code)
        retries[0]()
        assert not bench.viewer.has_scene and bench.jobs.listed[0].title.startswith("Opening ")
        finish_jobs(bench)
        retries[1]()
        plain = gymnasium.make("CartPole-v1")
        plain.reset(seed=3)
        bench.pilot.act(1)
        assert shown[0].seed == 3 and bench.viewer.scene.observe().tolist() == plain.step(1)[0].tolist()
    assert starts == writes == [False] and sys.executable in read_remembered().interpreters.values()


def test_a_scene_that_was_chosen_later_stays_and_a_deleted_run_does_not(bench):
    hosted = play("gym/CartPole-v1", "random", 0)
    bench.viewer.start(hosted.spec, 0)
    (opening,) = bench.jobs.listed
    bench.viewer.start(registry.resolve("stacky/random"), 0)
    assert opening.is_cancelled
    opening.cancel_and_wait()
    bench.jobs.poll()
    assert bench.viewer.run.spec.simulator == "stacky"

    bench.show(bench.documents.playground, bench.documents.playground.add(hosted))
    delete_run(bench.viewer, hosted)
    assert not bench.viewer.has_scene
    finish_jobs(bench)
    assert bench.viewer.run.spec == hosted.spec and not len(bench.viewer.run.steps)
