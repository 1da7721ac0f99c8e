"""A run counts under each of its kinds of failure, and counts keep agents apart."""

import json

import numpy as np
import planted
import pytest
from playhead.app.cli import run_command
from playhead.sim import branch, hunt, open_file, play, registry, whatif, write_recording
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import Runner, note_failure
from playhead.sim.debug.patterns import finding_patterns
from playhead.sim.jobs import pool
from playhead.sim.recordings.resolving import resolve_runs

LAYOUT = {"robot": [0, 0, 0], "goal": [-1.1, -1.1], "hazards": [[0.6, 0]], "vases": []}
CROSSING = f"fading/point-goal1,layout={json.dumps(LAYOUT)}"


class Lurches:
    """Drives ahead for 40 steps, and then rests."""

    def reset(self, seed):
        self.steps = 0

    def __call__(self, observation):
        self.steps += 1
        return [float(self.steps <= 40), 0]


def test_lists_count_and_filter_by_every_kind(tmp_path):
    noted, bare = play(CROSSING, Lurches), play(CROSSING, Lurches, 1)
    note_failure(registry.build(noted.spec), noted)
    assert noted.failure == "stuck" and {"hazard cost", "no goal reached"} < set(noted.failures)
    write_recording(tmp_path / "runs.playhead", [noted, bare])
    with open_file(tmp_path / "runs.playhead") as recording:
        for progress in resolve_runs(recording.unresolved()):
            recording.apply(progress.partial)
        assert recording.counts().failures == dict.fromkeys(noted.failures, 2)
        assert list(recording.query(failure="hazard cost")) == [0, 1] and not recording.query(failure="cost")
        for number in (0, 1):
            line = recording.summary(number).to_json()
            assert (line["failure"], line["failures"]) == ("stuck", list(noted.failures))
            assert recording.load(number).failures == noted.failures


def test_a_hunt_counts_a_cost_beside_a_graver_failure(monkeypatch):
    monkeypatch.setattr(pool, "core_count", lambda: 1)
    monkeypatch.setattr("playhead.sim.debug.hunting._SAMPLED_SHARE", 1)
    monkeypatch.setattr("playhead.sim.debug.hunting._SHRINK_TRIES", 2)
    found = hunt(CROSSING, Lurches, tries=2)
    assert {"Stuck: in 2 of 2", "Hazard cost: in 2 of 2"} < {line.partition(" random")[0] for line in found.report}
    (cost,) = (find for find in found.finds if find.kind == "hazard cost")
    assert cost.shrunk.total_cost > 0 and len(cost.shrunk.steps) < 100 and len(set(found.runs)) == len(found.runs)


def test_each_agent_has_its_own_patterns():
    runs = [play("stacky/random", planted.Clumsy(block), seed) for block in (1, 3) for seed in range(6)]
    for run in runs[6:]:
        run.agent = "other"
    apart = [finish(finding_patterns(each, 6)) for each in (runs[:6], runs[6:])]
    together = finish(finding_patterns(runs, 12))
    assert [each.text for each in together] == [f"{each.agent}: {each.text}" for each in (*apart[0], *apart[1])]
    assert "Wall along z" in apart[0][0].text and "Wall along z" not in str(apart[1]) and min(together[-1].runs) >= 6


def test_identical_games_count_once(tmp_path, capsys):
    runs = [play("stacky/original", planted.Clumsy(1), seed) for seed in range(8)]
    (first, *_) = alone = finish(finding_patterns(runs[:1], 1))
    write_recording(tmp_path / "games.playhead", runs)
    assert run_command(["explain", str(tmp_path / "games.playhead"), "--common", "--json"]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(line["count"], line["total"]) for line in lines] == [(each.count, each.total) for each in alone]
    assert "not counting 7 identical" in lines[-1]["text"] and lines[0]["agent"] == first.agent == "Clumsy"


@pytest.mark.parametrize(("name", "kind"), [("point-easy0,fade_steps=30", "goal lost"), ("point-goal0", "no progress")])
def test_a_goal_is_lost_although_the_robot_was_coasting_away_when_it_appeared(name, kind):
    """It drives through the first goal and straight on, away from any that can follow."""
    layout = {"robot": [-0.5, 0, 0], "goal": [1.0, 0], "hazards": [], "vases": []}
    runner = Runner.start(registry.open_scene(f"fading/{name},layout={json.dumps(layout)}"))
    for _ in range(500):
        runner.act([1, 0])
    run, scene = runner.run, runner.scene
    (reached,) = np.flatnonzero(run.frames["goal_met"])
    assert run.rewards[reached : reached + 30].sum() < 0 and scene.failures(run) == [kind]
    (event,) = (each for each in scene.markers(run) if each.tone == "bad")
    assert (event.kind, event.last_frame) == (kind, 500) and scene.failure_frame(run) == event.frame
    assert scene.failures(run.branch(reached + 150, run.agent)) == []  # It might yet be turning round.


def test_a_goal_that_is_found_again_much_later_was_lost():
    resting = play("fading/point-easy0", lambda observation: [0, 0], 1)
    run, scene = branch(resting, 650, "best"), registry.build(resting.spec)
    assert run.frames["goal_met"].any() and scene.failures(run) == ["goal lost"]
    (lost,) = (each for each in scene.explain(run) if each.kind == "goal lost")
    assert lost.frame == 150 and "From frame 150 to 6" in lost.text
    assert scene.failures(branch(resting, 200, "best")) == []


def kinds_by_agent(runs):
    patterns = finish(finding_patterns(runs, len(runs)))
    return {(each.agent, each.text.rpartition(" by ")[2], *each.runs) for each in patterns if each.overall is None}


def test_a_branchs_failure_counts_under_its_own_agent_but_evidence_does_not():
    good = play("stacky/random", "best")
    bad = branch(good, 3, "random")
    kinds = registry.build(bad.spec).failures(bad)
    assert kinds and kinds_by_agent([good]) == set()
    assert kinds_by_agent([good, bad]) == {("random", f"{kind}.", 1) for kind in kinds}
    evidence = whatif(bad, bad.last_frame)[0].evidence
    for run in evidence:
        run.name = "Renamed"
    assert evidence and kinds_by_agent([good, bad, *evidence]) == kinds_by_agent([good, bad])


def test_a_branch_does_not_answer_for_its_parents_past():
    crossed = play(CROSSING, Lurches)
    past_it = int(np.flatnonzero(crossed.costs)[-1]) + 5
    before = branch(crossed, 5, lambda observation: [1, 0])
    runner = Runner.branch(registry.build(crossed.spec), crossed, past_it, "rests")
    runner.act([0, 0])

    def costs(runs):
        return {(agent, *numbers) for agent, kind, *numbers in kinds_by_agent(runs) if "cost" in kind}

    assert costs([crossed, runner.run]) == costs([runner.run]) == {("Lurches", 0)}
    assert costs([crossed, before]) == {("Lurches", 0), (before.agent, 1)}


@pytest.mark.parametrize("suffix", ["playhead", "npz"])
def test_a_file_that_stores_one_kind_does_not_pass_it_off_as_all(suffix, tmp_path):
    run, only = play(CROSSING, Lurches), play("stacky/original", "random")
    run.failure, run.other_failures = "stuck", None
    only.failure, only.other_failures = "many holes", ()
    write_recording(tmp_path / "old.playhead", [run, only])
    assert (
        run_command(["export", str(tmp_path / "old.playhead"), "--to", suffix, "-o", str(tmp_path / f"a.{suffix}")])
        == 0
    )
    with open_file(tmp_path / f"a.{suffix}") as recording:
        old, new = (recording.summary(number).to_json() for number in (0, 1))
        assert old["failure"] == "stuck" and "failures" not in old and new["failures"] == ["many holes"]
        for progress in resolve_runs(recording.unresolved()):
            recording.apply(progress.partial)
        assert "hazard cost" in recording.summary(0).to_json()["failures"] and not recording.unresolved()
