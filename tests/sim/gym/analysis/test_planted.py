"""Faults planted in a model are found, and what breaks a good run does so in a plain Gymnasium loop too."""

import re

import gymnasium
import pytest
from gyms import scooter
from playhead.sim import check, keep, play, registry, verify, whatif, write_recording
from playhead.sim.debug.breaking import find_break
from playhead.sim.debug.workers import SharedPolicy


@pytest.mark.parametrize(
    ("fault", "kind", "subject"),
    [({"gear": 1.0}, "actuator", "the actuator drive"), ({"friction": 0.01}, "friction", "the floor's friction")],
)
def test_a_planted_fault_is_the_first_cause(project, fault, kind, subject):
    run = play(scooter.address(project, **fault), scooter.balance)
    (answer,) = whatif(run, agent=scooter.balance)
    first = answer.causes[0]
    assert (answer.kind, first.kind, first.subject) == ("fall", kind, subject)
    assert (first.tries, first.placebo_share) == (16, 0) and first.share >= 0.75
    for cause in answer.causes:
        assert cause.run.outcome == "unfinished" and f"by frame {cause.run.last_frame}." in cause.text
    assert verify(first.run).matches and len(first.run.edits) == 1
    rescue = answer.rescue_run
    assert rescue.last_frame >= answer.frame + 40 and rescue.branch_frame == answer.last_avoidable < answer.frame
    assert (f"puts it off until frame {rescue.last_frame}." in answer.rescue) == (rescue.outcome == "terminated")
    assert answer.fix_run is None or answer.fix_run.outcome == "truncated"

    write_recording(project / "cases" / "fall.playhead", [keep(run, *answer.case)])
    (result,) = check(project / "cases", scooter.balance, trust=True)
    assert not result.passed and f"It fell at frame {answer.frame}" in result.text


def falls_in_a_plain_loop(path, *, push_n=0.0, strength=1.0):
    env = gymnasium.make("Hopper-v5", xml_file=path, max_episode_steps=150, reset_noise_scale=0.03)
    env.unwrapped.model.actuator_gainprm[0, 0] = strength
    observation, _ = env.reset(seed=0)
    for step in range(150):
        env.unwrapped.data.xfrc_applied[1, 0] = push_n if 50 <= step < 55 else 0
        observation, _, has_fallen, _, _ = env.step(scooter.balance(observation))
        if has_fallen:
            return True
    return False


def test_what_breaks_a_good_run_is_the_mildest_that_does_in_a_plain_loop(project):
    address = scooter.address(project)
    good = play(address, scooter.balance)
    path, policy = re.search("xml_file=(.*?),", address)[1], SharedPolicy(scooter.balance)
    assert registry.build(good.spec).failure(good) == ""

    push = find_break(policy, None, [good], "push")
    breaks_n, way, holds_n = re.search(r"push of (\S+) N .* towards (.)x.* holds at (\S+) N", push.text).groups()
    assert [falls_in_a_plain_loop(path, push_n=float(way + each)) for each in (breaks_n, holds_n)] == [True, False]
    weak = find_break(policy, None, [good], "weaker actuator")
    shares = [int(each) / 100 for each in re.findall(r"(\d+)%", weak.text)]
    assert [falls_in_a_plain_loop(path, strength=share) for share in shares] == [True, False]
    assert all(each.run.failure == "fall" and verify(each.run).matches for each in (push, weak))
