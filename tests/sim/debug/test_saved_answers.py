"""An answer that `whatif` has saved comes back whole, and only for the same question."""

import dataclasses
from pathlib import Path

import pytest
from places import ROOT
from playhead.app.cli import run_command
from playhead.app.operations.debug.answering import add_evidence
from playhead.sim import open_file, play, registry, write_recording
from playhead.sim.core.run import SAVED_ANSWER
from playhead.sim.debug.whatif import answer_in, evidence_in, whatif
from playhead.sim.debug.whatif.claims import stored_answers
from playhead.sim.film.stories import runs as stories
from playhead.sim.recordings.editable import EditableRecording

SEEKER = f"{ROOT / 'examples' / '01_callable_agent.py'}:GoalSeeker"


def plain(answer):
    def named(run):
        return run and (run.name, run.actions.tolist())

    causes = [dataclasses.replace(cause, run=named(cause.run)) for cause in answer.causes]
    return dataclasses.replace(
        answer, rescue_run=named(answer.rescue_run), fix_run=named(answer.fix_run), causes=causes
    )


def saved(path, frame, agent=None, *, change=lambda branches: branches, **options):
    with open_file(path) as recording:
        run = recording.load(0)
        return answer_in(change(evidence_in(recording, run)), registry.build(run.spec), run, frame, agent, **options)


@pytest.fixture
def game(tmp_path, monkeypatch):
    """A file with a lost game, and the answer about its first move."""
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def act(observation):\n    return [2, 2]\n")
    write_recording(path := tmp_path / "game.playhead", [play("stacky/random", lambda _: [2, 2], 3)])
    assert run_command(["whatif", str(path), "--at", "0"]) == 0
    return path


def test_it_equals_the_search_unless_a_branch_is_gone_or_the_run_or_the_question_differs(tmp_path):
    run = play("fading/point-easy1", SEEKER, 6).branch(100, "seeker")
    (fresh,) = whatif(run, 61, SEEKER)
    write_recording(path := tmp_path / "drive.playhead", [run, *fresh.evidence])
    assert len(fresh.evidence) > 1 and fresh.causes and plain(saved(path, 61)) == plain(fresh)
    assert saved(path, 61, change=lambda branches: branches[1:]) is None
    assert saved(path, 61, "best") is None
    assert saved(path, 61, expect="return>1000") is None
    for changed in (run, fresh.fix_run):
        assert answer_in(fresh.evidence, registry.build(run.spec), run, 61, None) is not None
        action, changed.steps["action"][-1] = changed.actions[-1].copy(), 0.123
        assert answer_in(fresh.evidence, registry.build(run.spec), run, 61, None) is None
        changed.steps["action"][-1] = action


def test_branches_that_were_kept_before_their_answer_was_whole_gain_the_rest(game):
    with open_file(game) as file:
        run = file.load(0)
        whole = evidence_in(file, run)
    recording = EditableRecording()
    recording.add(run)
    for branch in whole:
        early = dataclasses.replace(branch, info={key: branch.info[key] for key in branch.info if "answer" not in key})
        assert add_evidence(recording, early) and not add_evidence(recording, branch)
    kept = evidence_in(recording, run)
    assert answer_in(kept, registry.build(run.spec), run, 0, None) is not None
    assert stored_answers(kept)[0].failure == stored_answers(whole)[0].failure != ""


def test_an_agent_whose_file_has_changed_is_another_agent(game):
    path = game
    assert run_command(["whatif", str(path), "--at", "0", "--agent", "mine.py:act"]) == 0
    assert saved(path, 0, "mine.py:act").plays_on.startswith("mine:act plays on")
    Path("mine.py").write_text("def act(observation):\n    return [0, 0]\n")
    assert saved(path, 0, "mine.py:act") is None


def test_inspect_leaves_out_the_stored_record(game, capsys):
    with open_file(game) as recording:
        assert SAVED_ANSWER in recording.load(1).info
    capsys.readouterr()
    assert run_command(["inspect", str(game), "--json"]) == 0
    printed = capsys.readouterr().out
    assert "branch_frame" in printed and SAVED_ANSWER not in printed


def test_a_story_from_a_saved_answer_makes_no_experiment_and_says_the_same(game, monkeypatch):
    path = game
    write_recording(Path("bare.playhead"), [open_file(path).load(0)])

    def story(name):
        assert run_command(["render", f"{name}.playhead", "--story", "--frame", "0", "-o", f"{name}.toml"]) == 0
        lines = Path(f"{name}.toml").read_text().splitlines()
        return [line for line in lines if ".playhead" not in line and "run_id" not in line]

    searched = story("bare")
    monkeypatch.setattr(stories, "answering", None)
    assert story("game") == searched
