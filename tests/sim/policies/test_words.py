"""Text extras, from the agent to every format, and other people's extra columns."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import open_file, play, write_recording
from playhead.sim.core.extras.words import Transcript
from playhead.sim.core.progress import finish
from playhead.sim.film.cast import cast
from playhead.sim.film.page import Page, Text
from playhead.sim.film.shot_file import shot_from
from playhead.sim.film.timeline import Timeline

TALKER = f"{Path(__file__).parents[3] / 'examples' / '11_language_agent.py'}:Talker"
TEXTS = ["007", '=SUM(A1), "twice"\nthen <b>%s</b> ##', "- 左へ 🙂", "nan", "1.50"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def playhead(line):
    assert run_command(line.split()) == 0


def runs_of(path):
    with open_file(path) as recording:
        return [recording.load(number) for number in range(len(recording))]


def said(runs, name="reason"):
    return [run.extras[0][name].item() for run in runs]


def speaker(**extras):
    return lambda observation: ([0.1, 0.9, 0.1], extras)


@pytest.mark.parametrize("output", ["out.npz --to npz", "out-v0 --to minari", "out.csv --to csv"])
def test_text_survives_a_recording_and_an_export(output):
    runs = [play("phyre/lever:000", speaker(reason=text, q_value=0.25)) for text in TEXTS]
    write_recording("a.playhead", runs)
    playhead(f"export a.playhead -o {output}")
    again = runs_of(output.split()[0])
    assert said(again) == TEXTS and said(again, "q_value") == [0.25] * len(TEXTS)
    if output.endswith("csv"):
        with Path("out.csv").open(encoding="utf-8", newline="") as file:
            assert [row["text/reason"][:2] for row in csv.DictReader(file)] == ["00", "'=", "'-", "na", "1."]


def test_lists_become_text_and_a_huge_text_says_that_it_is_cut():
    run = play("phyre/lever:000", speaker(plan=["a", "b"], chat=[{"role": "é"}], huge="x" * 1_000_007, none=None))
    extras = {name: str(value) for name, value in run.extras[0].items()}
    assert extras.pop("huge") == "x" * 1_000_000 + " [cut from 1,000,007 characters]"
    assert extras == {"plan": "a\nb", "chat": '[{"role": "é"}]'}


def test_runs_are_found_by_their_words_which_stay_out_of_their_json():
    write_recording(
        "a.playhead", [play("phyre/lever:000", speaker(reason=t)) for t in ("Über Momentum", "lever\ud800")]
    )
    with open_file("a.playhead") as recording:
        assert [list(recording.query(text=text)) for text in ("momentum über", "extras", "lever?")] == [[0], [], [1]]
        assert "momentum" not in json.dumps(recording.summary(0).to_json())


def test_the_latest_words_are_shown_and_become_captions():
    steps = iter(range(999))
    run = play("stacky/random", lambda _: ([(n := next(steps)) % 5, 0], {"plan": f"plan {n}"} if n % 3 == 1 else {}))
    assert [[each.text for each in Transcript(run).at(frame)] for frame in (0, 1, 3, 4)] == [
        [],
        *(["plan 1"], ["plan 1"], ["plan 4"]),
    ]
    write_recording("a.playhead", [run])
    shot = shot_from({"source": "a.playhead", "run": 0, "frame": 3, "words": "plan"})
    timeline = Timeline(shot, finish(cast(shot)), lambda text, *_: [text], 30, is_still=True)
    assert texts_on(timeline.at(0)) == ["plan 1"]
    assert run_command(["render", "a.playhead", "--words", "plam", "-o", "a.png"]) == 2


def texts_on(page):
    own = [item.text for item in page.items if isinstance(item, Text)]
    return own + [text for item in page.items if isinstance(item, Page) for text in texts_on(item)]


@pytest.mark.parametrize(("flag", "outcomes"), [("--count-invalid", "uuuiu"), ("", "uuu")])
def test_eval_limits_attempts_and_says_that_it_is_not_auccess(flag, outcomes, capfd):
    playhead(f"eval phyre/lever:000 --agent {TALKER} --attempts {len(outcomes)} {flag} -o a.playhead --json")
    summary = json.loads(capfd.readouterr().out.splitlines()[-1])
    assert "auccess" not in summary and summary["success_curve"] == [0] * len(outcomes)
    assert (summary["is_auccess"], summary["counts_invalid"]) == (False, bool(flag))
    runs = runs_of("a.playhead")
    assert "".join(run.outcome[0] for run in runs) == outcomes
    if flag:
        assert runs[3].labels == ("unreadable answer",) and "was not allowed" in said(runs)[4]
    playhead("export a.playhead --to csv -o a.csv")
    assert [(run.outcome, run.labels) for run in runs_of("a.csv")] == [(run.outcome, run.labels) for run in runs]


def test_an_invalid_attempt_can_cost_the_task(capfd):
    Path("mine.py").write_text(
        "answers = iter([[0, 0, 1], SOLUTION])\nact = lambda _: next(answers)".replace(
            "SOLUTION", str(play("phyre/lever:000", "best").actions[0].tolist())
        )
    )
    for flags, percent in (("1", 100), ("1 --count-invalid", 0), ("2 --count-invalid", 100)):
        playhead(f"eval phyre/lever:000 --agent mine:act --attempts {flags} -o a.playhead --force")
        report = capfd.readouterr().out
        assert f" {percent}.00%: " in report and "not AUCCESS" in report


def test_deepphy_results_open_with_their_words():
    solution = play("phyre/lever:000", "best").actions[0].tolist()
    answers = [
        ("42", None, "INVALID_ACTION_FORMAT"),
        ("Corner", [0, 0, 1], "INVALID_INPUT"),
        ("Yes", solution, "SOLVED"),
    ]
    keys = ("attempt_number", "vlm_response", "parsed_action", "simulation_status")
    history = [dict(zip(keys, (number, *answer), strict=True)) for number, answer in enumerate(answers, 1)]
    settings = {"model": "org/model-7B", "eval_setup": "ball_within_template", "eval_type": "test", "format": "VLA"}
    tasks = [{"seed": "lever:000", "is_solved": True, "attempt_history": history}]
    Path("summary_results.json").write_text(json.dumps([settings, *tasks]))
    runs = runs_of("summary_results.json")
    assert said(runs, "vlm_response") == ["42", "Corner", "Yes"]
    assert [(run.agent, run.outcome, run.labels, run.info["attempt"]) for run in runs] == [
        ("org/model-7B", "invalid", ("unreadable answer",), 1),
        ("org/model-7B", "invalid", (), 2),
        ("org/model-7B", "solved", (), 3),
    ]


def test_extra_columns_of_a_table_become_extras():
    Path("log.csv").write_text(
        'task_id,x,y,r,Q value,why,code,logits\nlever:000,.1,.9,.1,0.5,12,007,"[1, 2]"\nlever:000,.2,.9,.1,,left,8,\n'
    )
    first, second = ({name: value.tolist() for name, value in run.extras[0].items()} for run in runs_of("log.csv"))
    assert first == {"q_value": 0.5, "why": "12", "code": "007", "logits": [1, 2]}
    assert second == {"why": "left", "code": "8"}


def test_extra_lists_and_arrays_are_shared_out_among_the_steps():
    q_values = [0.5, 0.25, 0.125]
    game = {"seed": 1, "actions": [[0, 0], [2, 2], [4, 4]], "q_value": q_values, "why": ["a", "b", "c"]}
    Path("log.json").write_text(json.dumps(game))
    meta = json.dumps({"env_id": "SafetyPointFadingEasy0-v0", "seed": 1})
    np.savez("log.npz", action=np.zeros((3, 2)), q_value=q_values, why=game["why"], meta=meta, odd=np.array([{}] * 3))
    for (run,) in map(runs_of, ("log.json", "log.npz")):
        assert [{name: value.item() for name, value in extras.items()} for extras in run.extras.values()] == [
            {"q_value": q_value, "why": why} for q_value, why in zip(q_values, "abc", strict=True)
        ]


def test_the_terminal_prints_words_without_their_control_codes(capfd):
    write_recording("a.playhead", [play("phyre/lever:000", speaker(reason="red\x1b[31m\nball"))])
    playhead("inspect a.playhead --words")
    report = capfd.readouterr().out
    assert "\n    ball\n" in report and "\x1b" not in report
    playhead("inspect a.playhead --words --json")
    assert json.loads(capfd.readouterr().out)["words"] == [{"name": "reason", "step": 0, "text": "red\x1b[31m\nball"}]


def test_a_log_of_two_simulators_is_told_to_be_split(capfd):
    lines = [{"task_id": "lever:000", "action": [0.5, 0.9, 0.1]}, {"scene": "stacky/original", "actions": [[0, 0]]}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert run_command(["inspect", "a.jsonl"]) == 2
    assert "Give each simulator's runs a file of their own" in capfd.readouterr().err
