"""A scene that says only what a failure is gets answers, which are checked against arithmetic and their evidence."""

import itertools
import math

import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import InputError, check, explain, hunt, keep, play, verify, whatif, write_recording
from playhead.sim.core.progress import finish
from playhead.sim.debug.incidents.causes import hidden_parts
from playhead.sim.debug.whatif import answering
from playhead.sim.debug.whatif.blame import chance_of_lead, tries_to_beat_placebo
from simulators import ledge


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    ledge.install(monkeypatch)


@pytest.mark.parametrize("space", ledge.SPACES)
def test_the_last_chance_is_where_the_slope_begins_in_any_action_space(space):
    run = play(f"ledge/{space}", ledge.idle(space))
    (answer,) = finish(answering(run, None, ledge.idle(space), with_futures=True))
    assert (answer.frame, answer.kind) == (32, "fall") == (explain(run)[0].frame, explain(run)[0].kind)
    assert answer.last_avoidable == 24 and answer.rescue_run.last_frame >= 32 + 40
    has_fallen = answer.rescue_run.outcome == "terminated"
    assert ("puts it off" in answer.rescue) == has_fallen
    assert f" frame {answer.rescue_run.last_frame}." in answer.rescue and verify(answer.rescue_run).matches
    # Each step of braking gains two, so only 35 of them or more last until time is up.
    assert answer.fix_run is None or answer.fix_run.outcome == "truncated"
    assert not answer.causes and set(answer.still_failing.values()) <= {each / 8 for each in range(9)}


def test_a_fix_that_only_puts_the_fall_off_is_none():
    class Doomed(ledge.LedgeScene):
        def act(self, action):
            transition = super().act(action)
            return transition._replace(outcome="terminated") if self.state[1] >= 95 else transition

    with pytest.MonkeyPatch.context() as monkeypatch:
        ledge.install(monkeypatch, Doomed)
        (answer,) = whatif(play("ledge/box", ledge.idle("box")), agent=ledge.idle("box"))
    assert answer.fix_run is None and answer.fix.startswith("No fix") and "fails at frame 95" in answer.fix
    assert "puts it off" in answer.rescue


def misled(observation):
    """Brakes well, except from step 40 to step 70."""
    place, clock = observation
    return [-float(place > 1 and not 40 <= clock < 70)]


def test_the_input_that_misleads_a_policy_beats_the_placebo():
    run = play("ledge/box", misled)
    (answer,) = whatif(run, agent=misled)
    cause = next(each for each in answer.causes if each.subject == "clock")
    assert (cause.kind, cause.subject, cause.tries, cause.share, cause.placebo_share) == ("hide", "clock", 16, 1, 0)
    assert run.outcome == "terminated" and cause.run.outcome == answer.fix_run.outcome == "truncated"
    forced = answer.fix_run.actors.count("experiment")
    assert f"for {forced} step" in answer.fix and f"from frame {answer.fix_run.branch_frame}" in answer.fix


def test_a_failure_that_anything_tips_has_no_cause():
    def unlucky(observation):
        """Falls only if it stands at exactly one place at one time, and brakes so weakly that noise tips that."""
        place, clock = observation
        unlucky.is_doomed = (getattr(unlucky, "is_doomed", False) and clock > 30) or (clock == 30 and place == 1.0)
        return [0.0 if unlucky.is_doomed or place <= 0.9 else -0.501]

    class Fine(ledge.LedgeScene):
        def act(self, action):
            self.state[0] += 1e-6 * float(action[0] not in (0.0, -0.501))
            return super().act(action)

    with pytest.MonkeyPatch.context() as monkeypatch:
        ledge.install(monkeypatch, Fine)
        (answer,) = whatif(play("ledge/box", unlucky), agent=unlucky)
    assert answer.is_graze and not answer.causes and "16 of 16" in answer.no_causes
    assert answer.fix_run.outcome == "truncated"


def test_the_chance_of_a_lead_is_that_of_dealing_the_successes_at_random():
    deals = list(itertools.combinations(range(12), 6))
    assert chance_of_lead(5, 1, 6) == pytest.approx(np.mean([sum(each < 6 for each in deal) >= 5 for deal in deals]))
    assert chance_of_lead(16, 0, 16) == 1 / math.comb(32, 16)
    assert [tries_to_beat_placebo(placebo, 16, rivals=30) for placebo in (0, 7, 12)] == [12, 16, None]


@pytest.mark.parametrize(
    ("expect", "frame", "holds"),
    [
        ("place<2", 16, lambda run: run.frames["state"][:, 0].max() < 2),
        ("state[0]<2", 16, lambda run: run.frames["state"][:, 0].max() < 2),
        ("truncated", 32, lambda run: run.outcome == "truncated"),
        ("return>50", 32, lambda run: run.total_reward > 50),
        ("steps>=60", 32, lambda run: len(run.steps) >= 60),
        ("final clock>55", 32, lambda run: run.frames["state"][-1, 1] > 55),
    ],
)
def test_what_the_user_expects_is_the_failure(expect, frame, holds):
    run = play("ledge/box", ledge.idle("box"))
    (answer,) = whatif(run, agent=ledge.idle("box"), expect=expect)
    assert answer.frame == frame and not holds(run) and holds(answer.rescue_run) != ("puts it off" in answer.rescue)
    if frame == 16:  # Braking in the very step that breaks it is enough, and that is no last chance.
        assert (answer.last_avoidable, answer.rescue_title, answer.rescue_run.branch_frame) == (None, "Way out", 15)
    else:
        assert answer.last_avoidable == 24


def test_any_moment_can_be_asked_about_with_an_expectation_from_there_on(tmp_path, capsys, refusal):
    idle = ledge.idle("box")
    run = play("ledge/box", idle)
    (answer,) = whatif(run, 10, idle, expect="return>30")
    assert answer.text == f"From frame 10 on, the return was {run.rewards[10:].sum():g}. Expected return>30."
    assert answer.fix_run.rewards[10:].sum() > 30 and answer.case.frame == 10
    assert min(branch.branch_frame for branch in answer.evidence) >= 10
    assert [each.frame for each in whatif(run, 3, idle, expect="place<2")] == [16]
    assert whatif(run, 10, idle, expect="clock>5") == []

    write_recording(path := tmp_path / "run.playhead", [run])
    assert run_command(["whatif", str(path), "--at", "10", "--expect", "clock>5"]) == 0
    assert 'meets "clock>5" from frame 10 on' in capsys.readouterr().err
    assert run_command(["whatif", str(path), "--at", "18", "--expect", "place<2"]) == 0
    assert "Frame 18 belongs to a failure that began at frame 16." in capsys.readouterr().err
    assert "no frame 99. Choose one from 0 to 32" in refusal("whatif", path, "--at", 99, "--expect", "clock>5")
    assert "--expect" in refusal("whatif", path, "--at", 10)


def test_an_input_of_whole_numbers_is_held_at_its_commonest_value():
    class Counted(ledge.LedgeScene):
        def recall(self, run, frame):
            return np.array([7 if frame % 4 else 2, 1])

    run = play("ledge/box", ledge.idle("box"))
    (part,) = hidden_parts(Counted(run.spec), run)
    assert (part.subject, part.change.values) == ("place (m)", (7,))


def test_a_lane_that_the_run_lacks_is_refused_with_those_that_it_has():
    with pytest.raises(InputError, match=r"no number called plaec\. Choose from: cost, .*obs\[0 to 1\], place, clock"):
        whatif(play("ledge/box", misled), expect="plaec<2")


def test_a_hunts_finds_remember_what_was_expected():
    found = hunt("ledge/box", misled, tries=1, expect="place<2")
    run = found.runs[0]
    assert found.report[0].startswith("Unmet place<2: in 1 of 1") and run.failures == ("unmet place<2",)
    assert [answer.kind for answer in whatif(run, agent=misled)] == ["unmet place<2"]
    assert "unmet place<2" in [finding.kind for finding in explain(run)]
    assert hunt("ledge/box", misled, tries=1).report[0].startswith("Fall: in 1 of 1")


@pytest.mark.parametrize("expect", [None, "place<3 steps>20", "final place<2"])
def test_a_kept_case_fails_the_policy_that_fell_and_passes_a_sound_one(expect, tmp_path):
    run = play("ledge/box", misled)
    frame, offered, steps = whatif(run, agent=misled)[0].case
    write_recording(tmp_path / "case.playhead", [keep(run, frame, expect or offered, steps)])
    results = [check(tmp_path, policy)[0] for policy in (misled, lambda observation: [-float(observation[0] > 1)])]
    assert [result.passed for result in results] == [False, True]
