"""A scene that must be compiled first waits in a job, and work in a thread reports as a job does."""

import threading

import pytest
from playhead.app.state.jobs import JobBoard
from playhead.app.state.pilot import Pilot
from playhead.app.state.preparations import NotReadyError, Preparations, WarmUp
from playhead.app.state.viewer import Viewer
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import Progress
from playhead.sim.core.simulator import Preparation
from playhead.sim.gym import link
from playhead.sim.jobs import ThreadJob
from playhead.sim.policies.playing import play
from playhead.sim.recordings.editable import EditableRecording


@pytest.mark.parametrize(("then", "shown"), [(None, "stacky"), ("phyre/nudge:000", "phyre")])
def test_a_scene_shows_when_it_is_prepared_unless_another_was_chosen(tmp_path, monkeypatch, then, shown):
    done = tmp_path / "done"

    def work():
        yield Progress()
        done.touch()

    monkeypatch.setattr("playhead.app.state.preparations.keep_ready", lambda work: None)
    monkeypatch.setattr(
        registry.simulator("stacky"), "preparation", lambda _: Preparation("Compiling", done.exists, work)
    )
    jobs = JobBoard(lambda job: pytest.fail(job.error.traceback))
    viewer = Viewer(EditableRecording(), Preparations(jobs))
    viewer.start(registry.resolve("stacky/random"), 0)
    assert not viewer.has_scene and [job.title for job in jobs.listed] == ["Compiling"]
    if then:
        viewer.start(registry.resolve(then), 0)
    jobs.listed[0].wait()
    jobs.poll()
    assert done.exists() and viewer.run.spec.simulator == shown


def test_a_thread_job_gives_partials_and_a_result_or_its_error():
    def count(to):
        for number in range(to):
            yield Progress(partial=number)
        if not to:
            raise InputError("Nothing to count.")
        return "done"

    job = ThreadJob("Counting", count, 3)
    assert (job.wait(), job.take_partials()) == ("done", [0, 1, 2])
    with pytest.raises(InputError, match="Nothing to count"):
        ThreadJob("Counting", count, 0).wait()


def test_a_cancelled_thread_job_cleans_up():
    cleaned = threading.Event()

    def endless():
        try:
            while not cleaned.wait(0.01):
                yield Progress()
        finally:
            cleaned.set()

    job = ThreadJob("Endless", endless)
    job.poll(10)
    job.cancel_and_wait()
    assert cleaned.is_set()


def test_a_hosted_runs_first_fork_is_prepared_in_another_thread(monkeypatch):
    run, threads, start = play("gym/CartPole-v1", "random", 0), [], link.Link.__init__

    def noting(*args):
        threads.append(threading.current_thread())
        start(*args)

    link.close_all()
    monkeypatch.setattr(link.Link, "__init__", noting)
    pilot = Pilot(viewer := Viewer(EditableRecording([run])))
    pilot.warm_up = WarmUp()
    viewer.show(run)
    with pytest.raises(NotReadyError):
        pilot.act(1, frame=3)
    assert len(viewer.recording) == 1
    pilot.warm_up.then = lambda: pilot.act(1, frame=3)
    pilot.warm_up.errands.poll(waits=True)
    assert viewer.run.actions.ravel().tolist() == [*run.actions[:3].ravel(), 1] and not viewer.run.labels
    assert len(threads) == 1 and threads[0] is not threading.main_thread()
