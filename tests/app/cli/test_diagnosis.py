"""`playhead diagnose`: its page, its JSON and its recording."""

import json
import runpy

import pytest
from places import ROOT
from playhead.app.cli import run_command
from playhead.sim import open_file
from playhead.sim.jobs import pool

LOWEST_COLUMN = f"{ROOT / 'examples' / '01_callable_agent.py'}:lowest_column"


@pytest.fixture(autouse=True)
def one_core_in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "core_count", lambda: 1)
    monkeypatch.chdir(tmp_path)


def test_each_line_of_json_is_a_finding_whose_runs_are_in_the_recording(capsys):
    words = ["diagnose", "stacky/random", "--agent", LOWEST_COLUMN, "--episodes", "12", "--json", "-o", "d.playhead"]
    assert run_command(words) == 0
    printed = capsys.readouterr()
    findings = [json.loads(line) for line in printed.out.splitlines()]
    assert all({"kind", "subject", "text", "effect", "interval", "runs"} <= set(each) for each in findings)
    first = findings[0]
    assert (first["kind"], first["subject"], first["is_fault"]) == ("ignores", "next block", True)
    assert "So far: ignores next block." in printed.err
    with open_file("d.playhead") as recording:
        assert {number for each in findings for number in each["runs"]} == set(range(len(recording)))
        blinded, usual = map(recording.load, first["runs"])
    assert blinded.note == first["text"] and blinded.actions.tolist() == usual.actions.tolist()


def test_a_folder_s_page_fits_a_small_screen_with_its_faults_first(capsys, monkeypatch, tmp_path):
    runpy.run_path(str(ROOT / "benchmarks" / "planted_signs.py"))["collapsed_stacky_run"](tmp_path / "run")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    assert run_command(["diagnose", "run", "--scene", "stacky/original", "--episodes", "12"]) == 0
    printed = capsys.readouterr()
    lines = printed.out.splitlines()
    assert len(lines) <= 22 and max(map(len, lines)) < 80
    page = " ".join(printed.out.split())
    assert "Compactor-4500000.onnx on stacky/original" in page and "1. It is fragile to another order" in page
    assert "entropy" in page and "more, in full with --json" in page
    with open_file(printed.err.split()[-1]) as recording:
        assert recording.load(0).spec.address == "stacky/random"


def test_the_run_in_which_an_agent_fails_is_kept(capsys, tmp_path, refusal):
    (tmp_path / "brittle.py").write_text("def act(seen):\n    return [0, 0] if seen[1:].sum() < 9 else 1 / 0\n")
    assert run_command(["diagnose", "stacky/random", "--agent", "brittle.py:act", "-o", "d.playhead"]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    with open_file("d.playhead") as recording:
        assert recording.load(0).markers[-1].kind == "agent_error"
    assert "`playhead diagnose stacky/random --agent brittle.py:act`" in refusal("diagnose", "d.playhead")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("stacky/random", "--agent random"),
        ("stacky/random --agent random -o found.pdf", "(.html)"),
        (".", "holds no checkpoints"),
        ("stacky/random --agent .", "holds no checkpoints"),
        ("stacky/random --agent gredy", "greedy"),
        ("stacky/randm --agent random", "stacky/random"),
        ("stacky/random --agent random --scene stacky/original", "is for a training folder"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(refusal, words, said):
    assert said in refusal("diagnose", *words.split())
