import operator
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.sim import InputError, check, keep, open_file, play, registry, verify, write_recording
from playhead.sim.core.experiments import CaseTerms
from playhead.sim.debug.cases import offered

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"
VERSION_1 = STORED_FORMATS / "cases" / "case-v1.playhead"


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


@pytest.mark.parametrize("expect", ["", "cots<=0", "cost<=", "cost<=1e-3", "no cost", "solved unsolved", "seed>=0"])
def test_a_typo_in_the_expectation_is_refused(expect):
    with pytest.raises(InputError, match="Cannot read the expectation"):
        keep(play("stacky/random", "random"), 2, expect)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("keep game.playhead --at 1 --expect cost<=0 -o game.playhead --force", "is an input"),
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


def test_a_case_of_version_2_ends_at_its_time_limit():
    (result,) = check(VERSION_1.with_name("case-v2.playhead"), "random")
    assert (len(result.run.steps), result.run.outcome, result.passed) == (5, "truncated", True)


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege on Windows")
def test_a_folders_cases_are_found_by_what_they_hold():
    names = [".hidden.playhead", "LOUD.PLAYHEAD", "bare", "linked/far.playhead", "v1.2"]
    Path("cases").mkdir()
    Path("elsewhere").mkdir()
    Path("cases/linked").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../cases")
    Path("cases/README").write_text("No case.")
    Path("cases/._bare.playhead").write_text("What macOS leaves on a shared disk.")
    for name in [*names, ".bare.0123abcd.part"]:
        shutil.copy(VERSION_1, f"cases/{name}")
    assert [result.name for result in check("cases", "greedy")] == names
    for damage in ("version https://git-lfs.github.com/spec/v1", ""):
        Path("cases/pointer.playhead").write_text(damage)
        with pytest.raises(InputError, match=r"pointer\.playhead"):
            check("cases", "greedy")


def faults_in(path):
    """Each test's name, with the tag and the text of its fault."""
    cases = ElementTree.parse(path).findall(".//testcase")
    return {case.get("name"): [(each.tag, each.text) for each in case] for case in cases}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("cases --agent missing:act", "missing"),
        ("no-cases --agent greedy", "no-cases"),
        ("cases --agent greedy -o taken.playhead", "already exists"),
    ],
)
def test_a_check_that_cannot_begin_leaves_no_green_report(words, reason):
    shutil.copytree(VERSION_1.parent, "cases")
    Path("taken.playhead").write_text("mine")
    assert run_command(["check", "cases", "--agent", "greedy", "--junit", "r.xml"]) == 0
    assert not any(faults_in("r.xml").values())
    assert run_command(["check", *words.split(), "--junit", "r.xml"]) != 0
    faults = faults_in("r.xml").values()
    assert faults and all(tag == "error" and reason in text for ((tag, text),) in faults)


def test_a_killed_check_leaves_its_unplayed_cases_as_errors():
    shutil.copytree(VERSION_1.parent, "cases")
    Path("slow.py").write_text("import time\ndef act(board):\n    open('began', 'w')\n    time.sleep(20)")
    words = ["check", "cases", "--agent", "slow:act", "--junit", "r.xml"]
    with subprocess.Popen([sys.executable, "-m", "playhead.app", *words]) as process:
        while process.poll() is None and not Path("began").exists():
            time.sleep(0.05)
        process.kill()
    stopped = [("error", "Not played. The check was stopped.")]
    assert faults_in("r.xml") == {"case-v1.playhead": stopped, "case-v2.playhead": stopped}


def test_a_case_and_its_report_give_reasons_but_no_folder_or_secret(tmp_path):
    Path("mine.py").write_text(
        "class P:\n    def __init__(self, api_key, fails=False): self.key, self.fails = api_key, fails\n"
        "    def __call__(self, board):\n        if self.fails: raise OSError(f'{self.key} in {__file__}')\n"
        "        return [0, 0]"
    )
    agent = f"{tmp_path / 'mine.py'}:P,api_key=hunter2hunter2"
    write_recording("case.playhead", [keep(play("stacky/random", agent), 1, "return>999")])
    texts = [repr(vars(open_file("case.playhead").load(0)))]
    for name, tag, reason in ((agent, "failure", "return>999"), (f"{agent},fails=true", "error", "OSError")):
        assert run_command(["check", "case.playhead", "--agent", name, "--junit", "r.xml"]) == 1
        ((found, text),) = faults_in("r.xml")["case.playhead"]
        assert found == tag and reason in text
        texts.append(Path("r.xml").read_text())
    assert not any(private in text for private in ("hunter2", tmp_path.name) for text in texts)


def test_the_case_offered_for_a_crossing_fails_an_agent_that_stands_still():
    run = play("fading/point-easy1", SEEKER, 6)
    scene = registry.build(run.spec)
    crossing = scene.incidents(run)[0]
    write_recording("case.playhead", [keep(run, *offered(scene, run, crossing.case))])
    results = [check("case.playhead", agent)[0] for agent in (lambda _: np.zeros(2), SEEKER, "best")]
    assert [each.passed for each in results] == [False, False, True] and results[0].run.total_cost == 0


@pytest.mark.parametrize(
    ("address", "agent", "expect"), [("fading/car-goal0", "best", "cost<=0"), ("stacky/random", "greedy", "return>0")]
)
def test_the_case_offered_at_the_playhead_passes_its_own_agent_and_no_idle_one(address, agent, expect):
    run = play(address, agent)
    write_recording("case.playhead", [keep(run, *offered(registry.build(run.spec), run, CaseTerms(5, expect, 40)))])
    assert [check("case.playhead", each)[0].passed for each in (agent, lambda _: np.zeros(2))] == [True, False]
