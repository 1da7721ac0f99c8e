"""Planted causes are found, objects that do not matter are not blamed, and every claim is a real branch."""

import json
import re
from pathlib import Path

import numpy as np
import planted
import pytest
from playhead.app.cli import run_command
from playhead.sim import InputError, explain, first_difference, open_file, phyre, play, verify, whatif, write_recording
from playhead.sim.core.run import RECONSTRUCTED

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"
LAYOUT = {"robot": [-1.1, 0, 0], "goal": [1.1, 0.05], "hazards": [[0, 0.08], [-1, 1.2], [1, -1.2]], "vases": [[0, 1.3]]}


def assert_has_real_evidence(run, answer):
    assert answer.fix_run.is_finished and len(answer.evidence) >= 2
    for branch in answer.evidence:
        assert verify(branch).matches and branch.parent_uid == run.uid
        assert branch.spec != run.spec or first_difference(run, branch).frame >= branch.branch_frame


# The last frames from which one of nine held actions has no cost, as found by trying them all.
@pytest.mark.parametrize(("seed", "frame", "last_avoidable"), [(5, 189, 182), (6, 61, 56)])
def test_the_point_of_no_return_of_a_crossing(seed, frame, last_avoidable):
    run = play("fading/point-easy1", SEEKER, seed).branch(frame + 160, SEEKER)
    (answer,) = whatif(run, frame + 2, SEEKER)
    assert answer.frame == frame and frame > answer.last_avoidable >= last_avoidable
    assert answer.rescue_run.last_frame == frame + 40
    for branch in (answer.rescue_run, answer.fix_run):
        assert not branch.costs[branch.branch_frame : frame + 40].any()
    assert answer.case.expect.startswith("cost<=0 return>") and "unnoticed" in [cause.kind for cause in answer.causes]
    assert_has_real_evidence(run, answer)


def test_a_blind_lidar_sector_is_found_and_far_objects_are_not_blamed():
    run = play(f"fading/point-easy1,layout={json.dumps(LAYOUT)}", planted.Dodger([0]))
    (answer,) = whatif(run, int(run.costs.argmax()) + 1, planted.Dodger([0]))
    (blind,) = (cause for cause in answer.causes if cause.kind == "blind")
    assert "sector 0 " in blind.text and {cause.subject for cause in answer.causes} == {"hazard 0"}
    assert (blind.run.actions == run.actions[: len(blind.run.steps)]).all()
    assert not blind.run.frames["obs"][-1, 28] and run.frames["obs"][blind.run.last_frame, 28]
    assert_has_real_evidence(run, answer)


def test_a_forgotten_goal_is_blamed_on_the_fade_alone():
    run = play("fading/point-easy1,lidar=fading,fade_steps=40", planted.forgetful)
    (answer,) = whatif(run, agent=planted.forgetful)
    (cause,) = answer.causes
    assert cause.kind == "fade" and cause.run.frames["goal_met"].any() and not run.frames["goal_met"].any()
    assert_has_real_evidence(run, answer)


@pytest.mark.parametrize(("block", "name"), [(1, "Wall along z"), (3, "Post")])
def test_a_mishandled_kind_of_block_is_found(block, name):
    run = play("stacky/random", planted.Clumsy(block))
    (answer,) = whatif(run, run.last_frame, planted.Clumsy(block))
    assert [cause.subject for cause in answer.causes if cause.kind == "mishandled"] == [f"the {name}"]
    assert answer.causes[0].kind == "mishandled" and answer.fix_run.last_frame > run.last_frame
    assert_has_real_evidence(run, answer)


def shelf_attempt(tmp_path, more_bodies, engine="box2d", ball=(86, 200, 14)):
    """With nothing in its way, the red ball knocks the green one off its shelf. A beam under the ceiling is idle."""
    green, floor = phyre.ball(100, 114.6, 12), phyre.bar(128, 2.56, 256)
    bodies = [green, floor, phyre.bar(97, 100, 56), phyre.bar(220, 240, 40), *more_bodies]
    path = tmp_path / f"shelf{len(list(tmp_path.iterdir()))}.json"
    phyre.save_puzzle(task := phyre.Task.build("shelf", bodies, (green, floor), engine=engine), path)
    return play(str(path), lambda grid: phyre.to_action([ball])), task


@pytest.mark.parametrize("engine", ["box2d", "pymunk"])
def test_a_loose_body_in_the_way_is_found(engine, tmp_path):
    lid = phyre.bar(90, 175.2, 120, dynamic=True)
    run, task = shelf_attempt(tmp_path, [phyre.bar(35, 170, 12), phyre.bar(145, 170, 12), lid], engine)
    (answer,) = whatif(run)
    assert [(cause.kind, cause.pick_id) for cause in answer.causes] == [("remove", task.bodies.index(lid))]
    assert {branch.outcome for branch in answer.evidence} == {"solved"} and "it fails" in answer.fix
    assert answer.frame in [finding.frame for finding in explain(run)] and answer.last_avoidable < answer.frame
    assert_has_real_evidence(run, answer)


def test_the_wall_that_a_puzzle_is_about_is_not_removed(tmp_path):
    assert shelf_attempt(tmp_path, [])[0].outcome == "solved"
    (answer,) = whatif(shelf_attempt(tmp_path, [phyre.bar(90, 175, 120)])[0], 100, expect="solved")
    assert "it fails" in answer.fix and not answer.causes


def test_a_ball_that_falls_short_is_blamed_before_the_scene(tmp_path):
    (answer,) = whatif(shelf_attempt(tmp_path, [], ball=(76, 190, 12))[0])
    first = answer.causes[0]
    assert (first.kind, first.subject, first.is_about_policy) == ("too far left", "the red ball", True)
    assert first.run.outcome == "solved" and first.run.actions[0, 0] > 76 / 255
    assert [cause.is_about_policy for cause in answer.causes] == sorted(
        cause.is_about_policy for cause in answer.causes
    )[::-1]


def test_a_hard_official_task_gets_a_fix_from_its_published_solutions(official_tasks):
    (answer,) = whatif(play("phyre/00122:156", "random"))
    assert answer.fix_run.outcome == "solved" and answer.tries < 1500


def test_the_command_adds_the_branches_and_says_who_played_on(tmp_path, capsys):
    path = str(tmp_path / "game.playhead")
    run = play("stacky/random", planted.Clumsy(3))
    write_recording(path, [run])
    assert run_command(["whatif", path, "--at", str(run.last_frame), "--json"]) == 0
    (line,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert "actions repeat" in line["plays_on"] and line["tries"] > 2
    assert (line["last_avoidable"], line["rescue"]) == (None, "") and f"of move {line['frame']} " in line["fix"]
    assert line["causes"] and all(cause["share"] > cause["placebo_share"] for cause in line["causes"])
    with open_file(path) as recording:
        fix = recording.load(line["fix_run"])
        assert (fix.note, fix.is_finished, recording.summary(line["fix_run"]).parent) == (line["fix"], True, 0)
        assert all(recording.load(cause["run"]).note == cause["text"] for cause in line["causes"])
        count = len(recording)
    assert run_command(["verify", path]) == 0

    capsys.readouterr()
    assert run_command(["whatif", path, "--at", str(run.last_frame), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == line
    with open_file(path) as recording:
        assert len(recording) == count
    assert run_command(["explain", path, "--common"]) == 0
    assert "1 of 1 runs failed" in capsys.readouterr().out


def test_what_cannot_be_asked_is_explained():
    run = play("stacky/random", "greedy", 1)
    with pytest.raises(InputError, match=r"No failure is at frame 999\. Choose from: \d"):
        whatif(run, 999)
    run.add_label(RECONSTRUCTED)
    with pytest.raises(InputError, match="reconstructed from observations"):
        whatif(run)


def test_the_worst_finding_comes_first_and_totals_last():
    # Long runs differ between platforms, so no one seed is sure to cross two hazards.
    explained = (explain(play("fading/point-easy1", SEEKER, seed)) for seed in range(5, 15))
    findings = next(found for found in explained if sum(each.kind == "hazard cost" for each in found) > 1)
    lengths = [int(each.text.split(" for ")[1].split()[0]) for each in findings if each.kind == "hazard cost"]
    assert findings[0].kind == "hazard cost" and len(lengths) > 1 and lengths == sorted(lengths, reverse=True)
    assert findings[-1].kind == "summary"
    kinds = [finding.kind for finding in explain(play("stacky/random", "random", 1))]
    assert (kinds[0], kinds[-1]) == ("worst move", "fill")


def test_what_the_failures_have_in_common_is_counted(tmp_path, capsys):
    runs = [play("stacky/random", planted.Clumsy(1), seed) for seed in range(8)]
    write_recording(tmp_path / "games.playhead", runs)
    assert run_command(["explain", str(tmp_path / "games.playhead"), "--common", "--json"]) == 0
    first = json.loads(capsys.readouterr().out.splitlines()[0])
    holes = [
        np.diff(np.minimum(run.frames["heights"], 10).sum((1, 2)) - run.frames["cells"].sum((1, 2, 3), int)) > 0
        for run in runs
    ]
    hits = [int((covers & (run.frames["block"][1:] == 1)).sum()) for run, covers in zip(runs, holes, strict=True)]
    assert "Wall along z" in first["text"] and (first["count"], first["total"]) == (sum(hits), sum(map(sum, holes)))
    assert first["runs"] == np.flatnonzero(hits).tolist()


def test_a_puzzle_s_fix_solves_it_and_fails_as_narrowly_as_it_says():
    (answer,) = whatif(play("phyre/nudge:000", "random", 1))
    found = re.search(r"at \((\d+), (\d+)\), with radius (\d+)\. .* (\d+) px further right, it fails", answer.fix)
    x, y, radius, stray = map(int, found.groups())
    attempts = (phyre.to_action([(x + shift, y, radius)]) for shift in (0, stray))
    outcomes = [play("phyre/nudge:000", lambda grid, action=action: action).outcome for action in attempts]
    assert outcomes == ["solved", "unsolved"]
