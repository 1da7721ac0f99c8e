import csv
import dataclasses
import json

import minari
import numpy as np
import pytest
from playhead.app.cli import run_command
from playhead.sim import registry
from playhead.sim.core.learning import Curve
from playhead.sim.core.run import Marker
from playhead.sim.core.runner import Runner
from playhead.sim.exchange.opening import open_file
from playhead.sim.phyre.specs import load_task
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording
from sample_runs import contents

CURVE = Curve("=curve", "steps", "return", (1.0, 2.0), (3.0, 4.0), {"seed": 1})


def drive(address, steps):
    runner = Runner.start(registry.open_scene(address), 3)
    for step in range(steps):
        runner.act([1.0, np.sin(step / 9)], {"value": step})
    return runner.run


@pytest.fixture(scope="module")
def runs():
    attempt = Runner.start(registry.open_scene("phyre/nudge:000"))
    attempt.act(load_task("nudge:000").solution)
    game = dataclasses.replace(play("stacky/random", "random", 5), name="=1+1", note="@two\nlines", agent="-é")
    game.markers.append(Marker(1, "bookmark", "here"))
    walk = drive("fading/point-easy2", 60)
    walk.costs[7] = 1
    return [attempt.run, game, walk, walk.branch(20, "human")]


@pytest.fixture
def export(runs, tmp_path):
    write_recording(tmp_path / "all.playhead", runs, [CURVE])

    def export(to, name, *options):
        words = ["export", str(tmp_path / "all.playhead"), "--to", to, "-o", str(tmp_path / name), *options]
        assert run_command(words) == 0
        return tmp_path / name

    return export


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_npz_opens_again_whole_and_in_plain_numpy(runs, export):
    path = export("npz", "all.npz")
    with open_file(path) as again:
        assert [contents(run) for run in again] == [contents(run) for run in runs]
        assert again.curves == [CURVE] and again.summary(3).parent == 2
    with np.load(path, allow_pickle=False) as plain:
        assert np.array_equal(plain["run_2/steps/reward"], runs[2].rewards)
        assert json.loads(str(plain["run_1/meta"]))["address"] == "stacky/random"


def test_the_real_minari_loads_every_simulator(runs, export, tmp_path, monkeypatch):
    path = export("minari", "play")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    sets = [minari.load_dataset(f"play/{name}-v0") for name in ("phyre-0", "stacky-1", "fading-2")]
    episodes = [episode for each in sets for episode in each]
    for episode, run in zip(episodes, runs, strict=True):
        assert np.array_equal(episode.rewards, run.rewards) and np.array_equal(episode.infos["cost"][1:], run.costs)
        assert np.allclose(episode.actions, run.actions) and len(episode.observations) == len(run.steps) + 1
    assert [(episode.terminations[-1], episode.truncations[-1]) for episode in episodes] == [
        (1, 0),
        (1, 0),
        (0, 1),
        (0, 1),
    ]
    for data_set in sets:
        env, (facts,) = data_set.recover_environment(), data_set.storage.get_episode_metadata([0])
        observations = [env.reset(seed=facts["seed"], options=facts.get("options"))[0]]
        observations += [env.step(action)[0] for action in data_set[0].actions]
        assert np.allclose(data_set[0].observations, observations, atol=1e-5)
    with open_file(path) as again:
        assert all(run.info.pop("file").endswith("main_data.hdf5") for run in again)
        assert {run.uid: contents(run) for run in again} == {run.uid: contents(run) for run in runs}


def test_camera_images_reach_minari_without_loss(tmp_path):
    run = drive("fading/point-easy0,vision=true", 1)
    write_recording(tmp_path / "a.playhead", [run])
    assert run_command(["export", str(tmp_path / "a.playhead"), "--to", "minari", "-o", str(tmp_path / "eyes-v3")]) == 0
    data_set = minari.MinariDataset(tmp_path / "eyes-v3/data")
    assert data_set.id == "eyes-v3"
    assert np.array_equal(data_set[0].observations["vision"][1], registry.build(run.spec).recall(run, 1)["vision"])


def test_a_data_set_is_replaced_only_with_force(export, refusal, tmp_path):
    path = export("minari", "mine-v0", "--run", "1")
    (path / "notes.txt").write_text("mine")
    assert "--force" in refusal("export", tmp_path / "all.playhead", "--to", "minari", "-o", path)
    export("minari", "mine-v0", "--run", "2", "--run", "3", "--force")
    assert minari.MinariDataset(path / "data").total_episodes == 2 and (path / "notes.txt").exists()
    assert "exists" in refusal("export", path, "--to", "npz", "-o", tmp_path / "all.playhead")


def test_csv_has_steps_poses_and_contacts(runs, export):
    folder = export("csv", "tables")
    steps = rows(folder / "steps.csv")
    for number, run in enumerate(runs):
        assert [float(row["reward"]) for row in steps if row["run"] == str(number)] == run.rewards.tolist()
    assert [float(steps[0][name]) for name in "xyr"] == runs[0].actions[0].tolist()
    frames = {int(row["frame"]) for row in rows(folder / "poses.csv") if row["run"] == "0"}
    assert frames == set(range(runs[0].frame_count))
    assert any(row["run"] == "0" for row in rows(folder / "contacts.csv"))
    assert all(None not in row.values() for path in folder.iterdir() for row in rows(path))


def test_text_stays_text_in_csv(export):
    path = export("csv", "game.csv")
    game = rows(path.with_name("game.runs.csv"))[1]
    assert (game["name"], game["note"], game["agent"]) == ("'=1+1", "'@two\nlines", "'-é")
    assert rows(path)[1]["name"] == "'=1+1" and rows(path.with_name("game.curves.csv"))[0]["curve"] == "'=curve"
    assert float(rows(path)[int(game["steps"])]["reward"]) < 0


def test_bulk_attempts_are_simulated_for_export_and_their_steps_open_again(tmp_path, inspect):
    (tmp_path / "a.json").write_text(
        json.dumps({"task_id": "nudge:000", "action": list(load_task("nudge:000").solution)})
    )
    assert run_command(["export", str(tmp_path / "a.json"), "--to", "csv", "-o", str(tmp_path / "a.csv")]) == 0
    (line,) = inspect(tmp_path / "a.csv")
    assert line["outcome"] == "solved" and int(rows(tmp_path / "a.poses.csv")[-1]["frame"]) == line["frames"] - 1


def test_inspect_gives_curves_a_line_only_where_there_are_no_runs(tmp_path, inspect):
    write_recording(tmp_path / "both.playhead", [play("stacky/random", "random")], [CURVE])
    write_recording(tmp_path / "curve.playhead", [], [CURVE])
    assert [line["run"] for line in inspect(tmp_path / "both.playhead")] == [0]
    assert [line["title"] for line in inspect(tmp_path / "curve.playhead")] == [CURVE.title]


def test_a_data_set_survives_a_replacement_that_fails(tmp_path, refusal):
    write_recording(one := tmp_path / "one.playhead", [play("stacky/random", "random")])
    write_recording(two := tmp_path / "two.playhead", [play(f"stacky/random,grid={n}x5x9", "random") for n in (4, 5)])
    folder = tmp_path / "games-v0"
    assert run_command(["export", str(one), "--to", "minari", "-o", str(folder)]) == 0
    (folder / "stacky-1-v0").mkdir()
    (folder / "stacky-1-v0" / "notes.txt").write_text("In the way.")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert "Cannot write" in refusal("export", two, "--to", "minari", "-o", folder, "--force")
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before
