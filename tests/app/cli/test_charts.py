"""Figures of results: their numbers against hand arithmetic, and their files through another PDF reader."""

import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from playhead.app.cli import run_command
from playhead.sim.jobs import pool
from playhead.sim.learning.charts.names import MethodMember, agent_member, methods_of

T_OF_THREE = 4.302653  # The 97.5% point of Student's t with two degrees of freedom, from tables.


@pytest.fixture
def playhead(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "core_count", lambda: 1)

    def run(line, *words, status=0):
        found = run_command([*line.split(), *words])
        out, err = capsys.readouterr()
        assert found == status, err
        return out + err

    return run


def write_log(folder, steps, returns, header="time/total_timesteps,rollout/ep_rew_mean"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    rows = (f"{step},{value}" for step, value in zip(steps, returns, strict=True))
    Path(folder, "progress.csv").write_text("\n".join([header, *rows, ""]))


def table(path="f.csv"):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def numbers(row):
    return [float(row[key]) for key in ("mean", "low", "high")]


def mean_of_three(values):
    mean, half = statistics.mean(values), T_OF_THREE * statistics.stdev(values) / 3**0.5
    return pytest.approx([mean, mean - half, mean + half], rel=1e-4, abs=1e-4)


def test_seeds_become_a_mean_with_an_interval_where_all_have_values(playhead):
    for seed, (slope, steps) in enumerate([(1, range(0, 101, 20)), (2, range(5, 300, 7)), (6, range(0, 200, 3))]):
        write_log(f"runs/ppo-seed{seed}", steps, [slope * step for step in steps])
    write_log("runs/sac", [10, 20], [1.5, 2.5])
    assert "ends with its shortest seed, at 100" in playhead("render runs -o f.csv")
    rows = table()
    ppo = [row for row in rows if row["series"] == "ppo"]
    assert [int(row["Environment steps"]) for row in ppo] == [20, 40, 60, 80, 100]
    for row in ppo:
        assert numbers(row) == mean_of_three([slope * int(row["Environment steps"]) for slope in (1, 2, 6)])
    assert [(row["mean"], row["low"], row["n"]) for row in rows[5:]] == [("1.5", "", "1"), ("2.5", "", "1")]
    for _ in range(2):  # A table inside the folder is no input.
        playhead("render runs/ppo-seed0 runs/ppo-seed1 runs/ppo-seed2 runs/sac -o runs/sac/f.csv")
    assert table("runs/sac/f.csv") == rows
    assert "one --label for each of these, in order: ppo, sac" in playhead("render runs --label x -o f.csv", status=2)
    assert "an input" in playhead("render runs -o runs/sac/progress.csv --force", status=2)
    assert "ep_rew_mean" in playhead("render runs --curve loss -o f.csv", status=2)


@pytest.mark.parametrize(
    ("folders", "methods"),
    [
        ("ppo_1 ppo_2 sac_1 sac_2", "ppo ppo sac sac"),
        ("a/ppo/0 a/ppo/1 a/sac/seed=42 a/sac/seed=7", "ppo ppo sac sac"),
        ("PPOLag/seed-000-2024-01-02-03-04-05 PPOLag/seed-005-2024-01-03-00-00-00", "PPOLag PPOLag"),
        ("Ant-v4__ppo__1__1700000000 Ant-v4__ppo__2__1700000999", "ppo ppo"),
        ("x_s1_lr3 x_s2_lr3 x_s1_lr4", "x_lr3 x_lr3 x_s1_lr4"),
        ("hidden_64 hidden_128 lr0.1 lr0.2 lr_1e-1 lr_1e-2 Goal1 Goal2", None),
        ("old/ppo new/ppo", None),
    ],
)
def test_only_seeds_are_grouped(folders, methods):
    members = [MethodMember(("/", "home", "ann", *folder.split("/"))) for folder in folders.split()]
    assert methods_of(members, [], [], by_number=True) == (methods or folders).split()


def test_names_of_agents_hold_no_folder_or_interpreter_and_checkpoints_are_no_seeds():
    agents = ["/home/ann/lstm-seed0/model.zip,python=/home/ann/py", "/home/ann/lstm-seed1/model.zip", "/a/at_1.zip"]
    members = [agent_member(each) for each in (*agents, "/a/at_2.zip", "/a/b.py:P,api_key=hunter2222")]
    names = methods_of(members, [], [], by_number=False)
    assert names[:4] == ["lstm", "lstm", "at_1", "at_2"] and "hunter" not in names[4]


def test_recorded_settings_keep_methods_apart_and_labels_join_them(playhead):
    for number, limit in ((1, 10), (2, 25)):
        write_log(f"lag_{number}", [1, 2], [0, number], "TotalEnvSteps,Metrics/EpRet")
        Path(f"lag_{number}/config.json").write_text(json.dumps({"seed": number, "cost_limit": limit}))
    assert "their cost_limit differs" in playhead("render lag_1 lag_2 -o f.csv")
    assert {row["series"] for row in table()} == {"lag_1", "lag_2"}
    playhead("render lag_1 lag_2 --label =ours --label =ours -o f.csv")
    assert [(row["series"], row["mean"], row["n"]) for row in table()] == [
        ("'=ours", "0.0", "2"),
        ("'=ours", "1.5", "2"),
    ]


def test_a_figure_is_vectors_a_column_wide_and_users_text_stays_text(playhead):
    names = ["_hidden", "cost $x$ or $\\broken", "<b>&é"]
    for slope in range(3):
        write_log(f"m{slope}", range(0, 2_000_000, 1000), np.arange(2000) * slope)
    labels = [word for name in names for word in ("--label", name)]
    for name in ("f.pdf", "f.svg", "f.pdf"):
        playhead(f"render m0 m1 m2 -o {name}", *labels)
    page = pypdfium2.PdfDocument("f.pdf")[0]
    assert page.get_width() == pytest.approx(3.25 * 72) and b"/Type3" not in Path("f.pdf").read_bytes()
    assert pypdfium2.raw.FPDF_PAGEOBJ_IMAGE not in {each.type for each in page.get_objects()}
    text, in_svg = page.get_textpage(), "".join(ElementTree.parse("f.svg").getroot().itertext())

    def box_of(words):
        return text.get_charbox(text.search(words).get_next()[0])

    for words in (*names, "Environment steps", "Return", "1.5M"):
        assert words in text.get_text_bounded() and words in in_svg
    assert max(box_of(name)[3] for name in names) < box_of("Environment steps")[1]  # The legend is under the axis.
    assert "no room" in playhead("render m0 m1 -o f.pdf --size 60x60", status=2)
    Path("mine.pdf").write_text("a paper")
    assert "--force" in playhead("render m0 -o mine.pdf", status=2)


def test_a_sweep_is_drawn_and_a_plain_evaluation_still_stands_for_its_first_run(playhead):
    line = "eval stacky/random --agent random --episodes 3 --json"
    printed = playhead(f"{line} --sweep z=4,3 -o s.playhead").splitlines()
    runs = [run for line in printed if line.startswith("{") and "run" in (run := json.loads(line))]
    playhead("render s.playhead -o f.csv")
    assert [(row["series"], row["z"]) for row in table()] == [("random", "3"), ("random", "4")]
    assert numbers(table()[1]) == mean_of_three([run["return"] for run in runs[:3]])
    assert "6.75 x" in playhead("render s.playhead --size two-column -o f.svg")
    assert "Return" in Path("f.svg").read_text()
    playhead("render s.playhead --run 0 -o f.svg")
    assert "Return" not in Path("f.svg").read_text()
    playhead(f"{line} -o plain.playhead")
    said = playhead("render plain.playhead -o f.svg")
    assert "add --chart" in said and "Return" not in Path("f.svg").read_text()
    assert "inches" in playhead("render plain.playhead --chart -o f.svg")
    assert "cannot share" in playhead("render plain.playhead s.playhead -o f.csv", status=2)
    assert "--strip is for pictures of runs" in playhead("render s.playhead --chart --strip -o f.pdf", status=2)


def test_the_success_curves_of_folds_become_one(playhead):
    shares = {0: [0, 0.1, 0.3], 1: [0, 0.2, 0.4], 2: [0, 0.6, 0.9]}
    for fold, own in shares.items():
        main = {"agent_type": "dqn", "eval_setup_name": "ball_cross_template", "fold_id": fold, "use_test_split": 1}
        results = {
            "metrics": {"independent_solved_by": own},
            "parsed_args": {"main_kwargs": main},
            "target_metric": 0.1,
        }
        Path(f"{fold}.json").write_text(json.dumps(results))
    assert "different tasks" not in playhead("render 0.json 1.json 2.json -o f.csv")
    assert [numbers(row) for row in table()] == [
        mean_of_three([100 * own[at] for own in shares.values()]) for at in (1, 2)
    ]
    assert "over folds" in playhead("render 0.json 1.json 2.json -o f.png")


def test_only_drawing_a_chart_imports_matplotlib():
    modules = "playhead.app.operations.films.rendering, playhead.app.operations.studies, playhead.app.cli.scores"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'matplotlib' not in sys.modules"], check=True)
