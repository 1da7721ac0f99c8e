"""The one way in which the window writes, and the pruning of its films."""

import os
import threading
import time
from types import SimpleNamespace

import pytest
from playhead.app.shell.files import Files
from playhead.app.state.film import autosaves, directing
from playhead.app.state.film.editor import whole_runs
from playhead.app.state.jobs import Saves
from playhead.app.state.scores import GameResult, Scores
from playhead.app.state.settings import Settings
from playhead.app.state.workbench import Workbench
from playhead.sim import registry, write_recording
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.system.writes import Write
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.film.shot_file import SUFFIX, read_shot
from playhead.sim.policies.playing import play
from playhead.sim.recordings.autosave import autosave_folder

DAY_S = 24 * 3600


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / "home"))
    return Workbench(Settings(), print)


def hold_up(saves):
    """Stands for a slow disk: nothing is written until the event that this returns is set."""
    gate = threading.Event()
    saves.write(Write(lambda: gate.wait(60)))
    return gate


def test_what_could_not_be_kept_is_tried_again_but_never_over_something_newer():
    saves, disk, is_full = Saves(), [], [True]

    def writing(text, *, fails):
        def work():
            if fails and is_full:
                raise InputError("The disk is full.")
            disk.append(text)

        return Write(work)

    saves.keep("film", writing("old film", fails=True))
    saves.keep("film", writing("new film", fails=False))
    saves.keep("game", writing("game", fails=True))
    saves.poll(waits=True)
    assert list(saves.unkept) == ["game"] and len(saves.complaints) == 2
    is_full.clear()
    for _ in range(2):
        saves.retry()
        saves.poll(waits=True)
    assert disk == ["new film", "game"] and not saves.unkept


def test_an_autosave_that_failed_or_was_overtaken_by_a_step_is_made_up_for(bench):
    recording = bench.documents.playground
    autosave_folder().parent.mkdir()
    autosave_folder().touch()
    recording.add(first := play("stacky/random", "random", 0))
    bench.autosave_now()
    bench.saves.poll(waits=True)
    assert "Cannot write" in str(bench.saves.complaints.pop())

    autosave_folder().unlink()
    gate = hold_up(bench.saves)
    bench.viewer.start(registry.resolve("stacky/random"), 0)
    bench.pilot.act((0, 0))
    bench.autosave_now()
    bench.pilot.act((1, 1), frame=1)
    bench.autosave_now()
    recording.close(keep_autosave=True, submit=bench.saves.chore)
    gate.set()
    bench.saves.poll(waits=True)
    (found,) = recoverable()
    assert [run.actions.tolist() for run in found.restore()] == [first.actions.tolist(), [[0, 0], [1, 1]]]


def test_results_that_come_during_a_write_are_stored_once_each(bench):
    gate, results = hold_up(bench.saves), [GameResult("x", score) for score in range(3)]
    for result in results:
        bench.scores.add(result)
        bench.scores.refresh()
    gate.set()
    bench.saves.poll(waits=True)
    (reader := Scores()).refresh()
    bench.scores.refresh()
    assert reader.results("x") == bench.scores.results("x") == results


def test_quitting_asks_about_an_editor_that_was_opened_while_it_waited_for_the_disk(bench):
    questions, window = [], SimpleNamespace(bench=bench, viewer=bench.viewer, is_editing=False)
    window.leave_editor = lambda then: questions.append(then) if window.is_editing else then()
    files, gate = Files(window), hold_up(bench.saves)
    files.quit()
    window.is_editing = True
    gate.set()
    bench.saves.poll(waits=True)
    assert not files.has_quit
    (discard,) = questions
    discard()
    assert files.has_quit


def test_quitting_asks_about_a_recording_that_was_opened_during_its_own_save(bench, tmp_path):
    def open_with_unsaved_run(name):
        write_recording(tmp_path / name, [play("stacky/original", "random")])
        recording = bench.documents.open(tmp_path / name)
        recording.add(play("stacky/original", "random", seed=1))

    questions, window = [], SimpleNamespace(bench=bench, viewer=bench.viewer, notify=print)
    window.leave_editor, window.ask = lambda then: then(), questions.append
    open_with_unsaved_run("first.playhead")
    (files := Files(window)).quit()
    bench.saves.poll(waits=True)
    gate = hold_up(bench.saves)
    questions.pop().answers["Save"]()
    open_with_unsaved_run("second.playhead")
    gate.set()
    bench.saves.poll(waits=True)
    assert not files.has_quit and "second.playhead" in questions.pop().text


def test_quitting_stays_until_scores_that_could_not_be_written_are_stored(bench):
    questions, window = [], SimpleNamespace(bench=bench, viewer=bench.viewer)
    window.leave_editor, window.ask = lambda then: then(), questions.append
    bench.scores.path.mkdir(parents=True)  # No file can take a folder's place.
    bench.scores.add(result := GameResult("x", 1.0, is_solved=True))
    (files := Files(window)).quit()
    bench.saves.poll(waits=True)
    questions.pop().answers["Try again"]()
    bench.saves.poll(waits=True)
    assert not files.has_quit and f"{bench.scores.path}: unable to open" in questions[0].text
    bench.scores.path.rmdir()
    questions.pop().answers["Try again"]()
    bench.saves.poll(waits=True)
    (reader := Scores()).refresh()
    assert files.has_quit and not questions and reader.results("x") == [result]


def test_quitting_hears_of_a_score_that_fails_after_an_earlier_one_was_stored(bench):
    def spoil():
        bench.scores.path.write_text("No longer a database")

    questions, window = [], SimpleNamespace(bench=bench, viewer=bench.viewer)
    window.leave_editor, window.ask = lambda then: then(), questions.append
    bench.scores.add(GameResult("x", 1.0))
    bench.saves.write(Write(spoil))
    bench.scores.add(GameResult("x", 2.0))
    (files := Files(window)).quit()
    bench.saves.poll(waits=True)
    assert not files.has_quit and "Move the file away" in questions[0].text
    questions[0].answers["Quit"]()
    assert files.has_quit


def aged(name, days, text=""):
    path = autosaves.films_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (time.time() - days * DAY_S,) * 2)
    return path


def aged_film(number, days, text=""):
    stem = f"2026-01-01-1200-{number:04x}"
    return {aged(f"{stem}{SUFFIX}", days, text), aged(f"{stem}-runs.playhead", days)}


@pytest.mark.parametrize(
    ("ages_days", "kept_count"), [(range(100, 103), 3), (range(100, 115), 10), (range(15, 40), 15)]
)
def test_the_newest_ten_films_stay_and_all_of_the_last_thirty_days(bench, ages_days, kept_count):
    films = [aged_film(number, days + 0.5) for number, days in enumerate(ages_days)]
    autosaves.prune_autosaves()
    assert set(autosaves.films_folder().iterdir()) == set().union(*films[:kept_count])


def test_pruning_spares_what_the_user_named_or_uses_and_the_runs_that_those_play(bench, tmp_path):
    opened, played_by_newer, played_by_own, unused = (sorted(aged_film(number, 400)) for number in range(4))
    newer = [aged_film(10 + number, 1, f'source = "{played_by_newer[0].name}"') for number in range(10)]
    named = {aged(f"talk{SUFFIX}", 500), aged("talk-runs.playhead", 500), aged("talk.mp4", 500)}
    (own := tmp_path / f"own{SUFFIX}").write_text(f'source = "{played_by_own[0]}"')
    autosaves.prune_autosaves([opened[1], own, tmp_path / f"gone{SUFFIX}"])
    expected = named.union(*newer, opened, [played_by_newer[0], played_by_own[0]])
    assert set(autosaves.films_folder().iterdir()) == expected and not any(path.exists() for path in unused)


def test_a_reopened_film_that_is_saved_outlives_its_autosave(bench, tmp_path):
    editor, run = bench.shot, play("stacky/random", "random", 0)
    bench.viewer.show(run)
    directing.insert_run(editor, run)
    editor.commit()
    editor.autosave()
    bench.saves.poll(waits=True)
    (autosave,) = autosaves.films_folder().glob(f"*{SUFFIX}")
    editor.open(read_shot(autosave))
    editor.at_hand |= finish(whole_runs(editor.missing))
    editor.save(path := tmp_path / f"talk{SUFFIX}", [], lambda: None)
    bench.saves.poll(waits=True)
    for each in autosaves.films_folder().iterdir():
        each.unlink()
    (found,) = finish(whole_runs(read_shot(path).origins)).values()
    assert found.actions.tolist() == run.actions.tolist() and editor.saved_path == path
