"""Logs as libraries and restarts leave them. Nothing in them may go missing without a word."""

import csv
import json
import os

import numpy as np
import pytest
from checkpoints import omnisafe_folder, write_events
from hypothesis import given, strategies as st
from playhead.app.cli import run_command
from playhead.sim.exchange.opening import open_file
from playhead.sim.exchange.training import tables
from playhead.sim.exchange.training.folder import read_training
from playhead.sim.exchange.training.logged import logged_return
from playhead.sim.exchange.training.series import LoggedHistory, LoggedSeries
from playhead.sim.policies.provenance.task import recorded_in
from tensorboardX import SummaryWriter


def points(training):
    return {curve.title: list(zip(curve.x, curve.y, strict=True)) for curve in training.curves}


def write_table(path, header, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in [header.split(), *rows]))


def test_rows_with_no_step_are_named_and_the_others_are_read(tmp_path):
    rows = [(1.5, 64, ""), ("", "", 7), (2.5, 128, ""), ("", "", 8)]
    write_table(tmp_path / "progress.csv", "rollout/ep_rew_mean time/total_timesteps mine", rows)
    training = read_training(tmp_path)
    assert points(training) == {"rollout/ep_rew_mean": [(64, 1.5), (128, 2.5)]}
    (warning,) = training.warnings
    assert "2 rows from line 3 on" in warning and "mine" in warning


@pytest.mark.parametrize(
    ("name", "header", "separator"),
    [
        ("progress.txt", "Steps train/reward train/cost", "\t"),
        ("renamed.txt", "Steps train/reward train/cost", "\t"),
        ("progress.txt", "TotalEnvInteracts AverageEpRet AverageEpCost", "\t"),
        ("progress.csv", "TotalSteps Metrics/EpRet Metrics/EpCost", ","),
    ],
)
def test_each_librarys_return_and_cost_are_found_by_step(tmp_path, name, header, separator):
    write_table(tmp_path / name, header, [(500, -1, 30), (900, 4, 10)], separator)
    training, (_, return_name, cost_name) = read_training(tmp_path), header.split()
    assert points(training) == {return_name: [(500, -1), (900, 4)], cost_name: [(500, 30), (900, 10)]}
    assert (training.usual_names, training.warnings) == ([return_name, cost_name], [])
    with open_file(tmp_path / name) as alone:
        assert points(alone) == points(training)


def test_a_table_of_episodes_and_a_printed_table_are_no_logs(tmp_path):
    write_table(tmp_path / "episodes.csv", "seed steps return", [(0, 1000, 3), (1, 700, 5)])
    (tmp_path / "stdout.txt").write_text("| AverageEpRet | 3 |\n| TotalEnvInteracts | 4000 |\n")
    training = read_training(tmp_path)
    assert not training and not training.warnings


def test_an_offline_algorithms_events_are_placed_by_its_steps_across_a_restart(tmp_path):
    for suffix, epochs, value in ((".1", (1, 2, 3), 1.0), (".2", (2,), 5.0)):
        rows = [{"Metrics/EpRet": value, "Train/Epoch": epoch, "TotalSteps": 50 * epoch} for epoch in epochs]
        write_events(tmp_path / "tb", [(tag, row["Train/Epoch"], row[tag]) for row in rows for tag in row], suffix)
    found = points(read_training(tmp_path))
    assert (found["Metrics/EpRet"], found["Metrics/EpRet (abandoned)"]) == ([(50, 1), (100, 5)], [(100, 1), (150, 1)])


@given(st.lists(st.lists(st.integers(0, 30), unique=True, max_size=8), max_size=5))
def test_a_point_stays_unless_a_later_one_is_at_its_step_or_before_and_none_is_lost(starts):
    history, logged = LoggedHistory(), []
    for steps in starts:
        numbers = np.arange(len(steps)) + len(logged)
        history.add(LoggedSeries(np.array(steps, float), numbers))
        logged += steps
    staying = [at for at, step in enumerate(logged) if all(later > step for later in logged[at + 1 :])]
    assert (history.kept.values.tolist() if logged else []) == staying
    abandoned = [number for stretch in history.abandoned for number in stretch.values.tolist()]
    assert sorted(staying + abandoned) == list(range(len(logged)))


def test_a_purge_step_abandons_every_quantity_and_each_restart_has_its_own_name(tmp_path):
    write_events(tmp_path, [(tag, step, 1.0) for step in (1, 2, 3) for tag in ("loss", "score")], ".1")
    with SummaryWriter(str(tmp_path), filename_suffix=".2", purge_step=3) as writer:
        for step, value in ((3, 2.0), (4, 2.0), (2, 3.0)):
            writer.add_scalar("loss", value, step)
    assert points(read_training(tmp_path)) == {
        "loss": [(1, 1), (2, 3)],
        "score": [(1, 1), (2, 1)],
        "loss (abandoned)": [(3, 1)],
        "loss (abandoned 2)": [(2, 1), (3, 2), (4, 2)],
        "score (abandoned)": [(3, 1)],
    }


def test_episodes_that_end_at_one_step_are_no_restart(tmp_path):
    write_events(tmp_path, [("charts/episodic_return", step, value) for step, value in ((8, 1), (8, 2), (16, 3))])
    assert points(read_training(tmp_path)) == {"charts/episodic_return": [(8, 1), (8, 2), (16, 3)]}


def test_a_table_that_goes_back_was_restarted_but_one_that_was_sorted_was_not(tmp_path):
    write_table(tmp_path / "progress.csv", "TotalEnvSteps y", [(1, 1), (2, 1), (3, 1), (2, 7)])
    assert points(read_training(tmp_path)) == {"y": [(1, 1), (2, 7)], "y (abandoned)": [(2, 1), (3, 1)]}
    write_table(tmp_path / "progress.csv", "TotalEnvSteps y", [(3, 9), (2, 8), (1, 7)])
    assert points(read_training(tmp_path)) == {"y": [(1, 7), (2, 8), (3, 9)]}


def test_steps_that_keep_going_back_give_twenty_stretches_and_a_note(tmp_path):
    write_table(tmp_path / "progress.csv", "TotalEnvSteps y", [(row % 2, row) for row in range(100)])
    training = read_training(tmp_path)
    assert len(training.curves) == 21 and "20 of the 49" in training.warnings[0]


def test_logs_that_agree_give_one_curve_and_logs_that_differ_give_one_each(tmp_path):
    write_table(tmp_path / "a.csv", "TotalEnvSteps same other", [(1, 0.1, 1), (2, 0.2, 2)])
    write_table(tmp_path / "b.csv", "TotalEnvSteps other", [(1, 5)])
    write_events(tmp_path, [("same", 1, 0.1)])
    assert points(read_training(tmp_path)) == {
        "same": [(1, 0.1), (2, 0.2)],
        "other (a.csv)": [(1, 1), (2, 2)],
        "other (b.csv)": [(1, 5)],
    }


def test_an_evaluations_episodes_add_no_steps_to_the_trainings(tmp_path):
    write_table(tmp_path / "0.monitor.csv", "r l t", [(1, 10, 1), (2, 10, 3)])
    write_table(tmp_path / "eval.monitor.csv", "r l t", [(9, 10, 2)])
    assert points(read_training(tmp_path))["episode return (0.monitor.csv)"] == [(10, 1), (20, 2)]


def test_a_table_longer_than_a_block_keeps_its_gaps_and_its_line_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 4)
    rows = [(1, ""), (2, 2.5), (3, "True"), (4, ""), (5, -1)]
    write_table(tmp_path / "progress.csv", "TotalEnvSteps y", rows)
    assert points(read_training(tmp_path)) == {"y": [(2, 2.5), (3, 1), (5, -1)]}
    write_table(tmp_path / "progress.csv", "TotalEnvSteps y", [*rows, (6, "oops")])
    assert "line 7: y is 'oops'" in read_training(tmp_path).warnings[0]


def test_whatever_a_folder_holds_is_read_or_named(tmp_path, capsys):
    folder = omnisafe_folder(tmp_path / "training", [1])
    write_table(folder / "more.csv", "TotalEnvSteps phase diverged", [(1, "warm", 0), (2, "cool", "nan")])
    strays = ["notes.txt", "model.pt", "half.zip", "table.csv", "progress.json"]
    for name in [*strays, *(f"{number}.mp4" for number in range(5))]:
        (folder / name).write_text('{"a": 1}\n')
    if os.name != "nt":  # There a link needs a privilege.
        (tmp_path / "far").mkdir()
        (folder / "linked").symlink_to(tmp_path / "far")
        strays.append("linked")
    assert run_command(["inspect", str(folder)]) == 0
    err = capsys.readouterr().err
    for name in [*strays, "*.mp4 (5 files)", "phase", "diverged (first at step 2)"]:
        assert name in err
    assert "config.json" not in err and "epoch-1.pt" not in err


def test_inspect_import_and_python_give_the_same_curves(tmp_path, capsys):
    write_events(tmp_path / "log", [("y", 1, 1), ("y", 2, 2), ("y", 3, 3), ("y", 2, 9)])
    assert run_command(["import", str(tmp_path / "log"), "-o", str(tmp_path / "log.playhead")]) == 0
    printed = []
    for name in ("log", "log.playhead"):
        assert run_command(["inspect", str(tmp_path / name), "--json"]) == 0
        printed.append([(line["y_name"], line["y"]) for line in map(json.loads, capsys.readouterr().out.splitlines())])
    assert printed == [[("y", [1, 9]), ("y (abandoned)", [2, 3])]] * 2


def test_a_checkpoints_logged_return_is_that_of_its_own_training_at_its_step(tmp_path):
    for seed in "abc":
        omnisafe_folder(tmp_path / seed, [2, 10])
    write_table(tmp_path / "b" / "progress.csv", "Metrics/EpRet TotalEnvSteps", [(-3, 2000), (-4, 4000)])
    (tmp_path / "c" / "progress.csv").unlink()
    training = read_training(tmp_path)
    logged = {each.name: logged_return(training, each) for each in training.checkpoints}
    assert {name: (each.value, each.cost) for name, each in logged.items() if each} == {
        "a/torch_save/epoch-2.pt": (1, 4),
        "a/torch_save/epoch-10.pt": (5, 100),
        "b/torch_save/epoch-2.pt": (-4, None),
    }


def test_a_logged_return_is_an_evaluations_at_that_step_or_else_the_mean_of_the_last_episodes(tmp_path):
    write_table(tmp_path / "monitor.csv", "r l t", [(episode, 10, episode) for episode in range(1, 61)])
    np.savez(tmp_path / "evaluations.npz", timesteps=[600], results=[[70, 80]])
    for step in (300, 600):
        (tmp_path / f"Robot-{step}.onnx").touch()
    training = read_training(tmp_path)
    assert [logged_return(training, each).value for each in training.checkpoints] == [np.mean(range(11, 31)), 75]


def test_a_checkpoint_beyond_a_restart_has_the_abandoned_stretchs_return(tmp_path):
    rows = [(1, 0, 100), (2, 0, 200), (3, 30, 300), (7, 70, 200)]
    write_table(tmp_path / "progress.csv", "Metrics/EpRet Metrics/EpCost TotalEnvSteps", rows)
    for step in (200, 300):
        (tmp_path / f"Robot-{step}.onnx").touch()
    training = read_training(tmp_path)
    logged = [logged_return(training, each) for each in training.checkpoints]
    assert [(each.value, each.cost) for each in logged] == [(7, 70), (3, 30)]


def test_a_table_with_only_epochs_gives_curves_by_epoch(tmp_path):
    (tmp_path / "progress.txt").write_text("Epoch\tAverageEpRet\n0\t1\n1\t2\n")
    (curve,) = read_training(tmp_path).curves
    assert (curve.x_name, curve.y_name, curve.x, curve.y) == ("epoch", "AverageEpRet", (0, 1), (1, 2))


def test_events_that_are_no_scalars_are_named(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        writer.add_scalar("rollout/ep_rew_mean", 1, 1)
        writer.add_histogram("weights", np.arange(5.0), 1)
        writer.add_text("settings", "x")
    (warning,) = read_training(tmp_path).warnings
    assert warning.endswith("under weights, settings.")


def test_an_export_named_for_an_epoch_is_at_that_epochs_step(tmp_path):
    (tmp_path / "config.json").write_text('{"algo_cfgs": {"steps_per_epoch": 100}}')
    (tmp_path / "torch_save").mkdir()
    (tmp_path / "torch_save/epoch-2.onnx").touch()
    assert [each.step for each in read_training(tmp_path).checkpoints] == [200]


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_monitor_that_a_spreadsheet_saved_keeps_its_start_and_its_task(tmp_path, separator):
    for name, start_s, reward in (("0.monitor.csv", 50.5, 2), ("1.monitor.csv", 10.5, 1)):
        first_line = "#" + json.dumps({"t_start": start_s, "env_id": "Hopper-v5"})
        with (tmp_path / name).open("w", newline="") as file:
            file.write(f"sep={separator}\r\n")
            csv.writer(file, delimiter=separator).writerows([[*first_line.split(","), ""], "rlt", (reward, 10, 1)])
    assert [(10, 1), (20, 2)] in points(read_training(tmp_path)).values()
    assert recorded_in(tmp_path).env_id == "Hopper-v5"


def test_a_faulty_config_does_not_keep_the_curves_from_a_chart(tmp_path):
    write_table(tmp_path / "run/progress.csv", "rollout/ep_rew_mean time/total_timesteps", [(1.5, 64), (2.5, 128)])
    (tmp_path / "run/config.json").write_text('{"env_id": "Hopper-v5", "env_kwargs": {},}')
    assert run_command(["render", str(tmp_path / "run"), "--chart", "-o", str(tmp_path / "chart.csv")]) == 0
    assert "2.5" in (tmp_path / "chart.csv").read_text()
