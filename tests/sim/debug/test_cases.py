import operator
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings, strategies as st
from playhead.app.cli import run_command
from playhead.sim import InputError, check, keep, open_file, play, verify, write_recording

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"
VERSION_1 = Path(__file__).parents[2] / "compat" / "cases" / "case-v1.playhead"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_crossing_becomes_a_test_that_only_a_careful_agent_passes(capsys):
    run = play("fading/point-easy1", SEEKER, 5)
    write_recording("drive.playhead", [run])
    name = "a & b.playhead" if os.name == "nt" else "a & <b>.playhead"
    for at, steps, expect, path in (
        ("150", "80", "cost <= 0", name),
        ("210", "9", "cost=0 steps>8", "later/past.playhead"),
    ):
        words = ["--at", at, "--steps", steps, "--expect", expect, "-o", f"cases/{path}"]
        assert run_command(["keep", "drive.playhead", *words]) == 0
    shutil.copy("drive.playhead", "cases")  # A plain recording among them is no case.
    assert run_command(["check", "cases", "--agent", "best", "--junit", "report.xml"]) == 0
    assert run_command(["check", "cases", "--agent", SEEKER, "--junit", "report.xml", "-o", "failed.playhead"]) == 1
    cases = ElementTree.parse("report.xml").findall(".//testcase")
    assert [(each.get("name"), len(each)) for each in cases] == [(name, 1), ("later/past.playhead", 0)]
    with open_file("failed.playhead") as recording:
        (failed,) = recording
    assert (failed.actions == run.actions[:230]).all() and "cost 15" in failed.note and verify(failed).matches


def test_a_case_of_version_1_is_checked_and_a_failing_agent_is_an_error():
    (good,), (bad,), (broken,) = (
        check(VERSION_1, agent) for agent in ("greedy", lambda board: (0, 0), lambda board: 1 / 0)
    )
    assert (good.passed, bad.passed, broken.passed) == (True, False, False)
    assert broken.is_agent_error and "ZeroDivisionError" in broken.text and not bad.is_agent_error


def test_solved_is_not_found_in_unsolved():
    write_recording("case.playhead", [keep(play("phyre/nudge:000", "random"), 300, "solved")])
    assert [check("case.playhead", agent)[0].passed for agent in ("best", lambda grid: (0.9, 0.9, 0.1))] == [
        True,
        False,
    ]


_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "≥": operator.ge}
_TERMS = st.tuples(st.sampled_from(["return", "Cost", "steps"]), st.sampled_from([*_COMPARISONS]), st.integers(-2, 30))


@settings(max_examples=30)
@given(st.lists(_TERMS, min_size=1, max_size=3), st.sampled_from(["", " "]), st.sampled_from([" ", ", ", " and "]))
def test_an_expectation_means_what_python_makes_of_it(terms, gap, joiner):
    run = play("stacky/original", "random")
    totals = {"return": run.rewards[2:5].sum(), "Cost": 0, "steps": 3}
    case = keep(run, 2, joiner.join(gap.join(map(str, term)) for term in terms), 3)
    write_recording("case.playhead", [case], force=True)
    (result,) = check("case.playhead", "random")
    assert result.passed == all(_COMPARISONS[sign](totals[name], number) for name, sign, number in terms)


@pytest.mark.parametrize("expect", ["", "cots<=0", "cost<=", "cost<=1e-3", "no cost", "solved unsolved"])
def test_a_typo_in_the_expectation_is_refused(expect):
    with pytest.raises(InputError, match="Cannot read the expectation"):
        keep(play("stacky/random", "random"), 2, expect)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("keep game.playhead --at 1 --expect cost<=0 -o game.playhead --force", "holds the run itself"),
        ("keep game.playhead --at 999 --expect cost<=0 -o case.playhead", "no frame 999"),
        ("check game.playhead --agent random", "holds no case"),
        ("check game.playhead --agent random --junit notes.xml", "notes.xml"),
    ],
)
def test_mistakes_are_named_and_nothing_is_replaced(command, message, capsys):
    write_recording("game.playhead", [play("stacky/random", "random")])
    Path("notes.xml").write_text("mine")
    before = Path("game.playhead").read_bytes()
    assert run_command(command.split()) == 2 and message in capsys.readouterr().err
    assert (Path("game.playhead").read_bytes(), Path("notes.xml").read_text()) == (before, "mine")
