import gc
import json
import pickle

import gymnasium
import h5py
import numpy as np
import pytest
from data_sets import collect
from playhead.app.cli import run_command
from playhead.sim.exchange.opening import open_editable, open_file
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.phyre.specs import load_task
from playhead.sim.recordings.resolving import resolve_runs
from playhead.sim.recordings.writer import write_recording

pytestmark = pytest.mark.usefixtures("official_tasks")

# Verdicts from PHYRE itself: solved, not solved, out of range.
TASKS = ["00005:174", "00000:020", "00000:020"]
ACTIONS = [[0.45, 0.78, 1.0], [0.21239, 0.222443, 0.218749], [0.864281, 1.01, 0.96449]]
STATUSES = [1, -1, 0]
OUTCOMES = ["solved", "unsolved", "invalid"]
RECORDS = [{"task_id": t, "action": a, "status": s} for t, a, s in zip(TASKS, ACTIONS, STATUSES, strict=True)]
ROWS = [["task_id", "x", "y", "r", "status"], *([r["task_id"], *r["action"], r["status"]] for r in RECORDS)]


def table(rows=ROWS, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def written(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


ENUMS = {1: "SOLVED", -1: "NOT_SOLVED", 0: "INVALID_INPUT"}
PRINTERS = {
    "scalars": lambda action: list(np.array(action)),
    "array": lambda action: repr(np.array(action)),
    "tuple": tuple,
    "batch": lambda action: f"array([{action}], dtype=float32)",
    "torch": lambda action: f"tensor({action}, device='cuda:0', grad_fn=<SigmoidBackward0>)",
    "tensors": lambda action: f"[{', '.join(f'tensor({value})' for value in action)}]",
    "tensorflow": lambda action: f"tf.Tensor({np.array(action)}, shape=(3,), dtype=float32)",
}
SAME_ATTEMPTS = {
    "clean.csv": table(),
    "german.csv": table(separator=";").replace(".", ","),
    "quoted commas.csv": table([[f'"{str(cell).replace(".", ",")}"' for cell in row] for row in ROWS]),
    "excel.CSV": ("sep=;\r\n" + table(separator=";").replace("\n", "\r\n")).encode("utf-8-sig"),
    "unicode text.txt": table(separator="\t").encode("utf-16"),
    "no mark.csv": table().encode("utf-16-be"),
    "reordered.csv": table([row[::-1] for row in ROWS]).replace("task_id", "Task ID").replace("x,", "X ,"),
    "titled.csv": ("Essais d'été, round 2\n\n" + table().replace("\n", "\n,,,,\n\n")).encode("cp1252"),
    "pandas.csv": table([[index, *row] for index, row in zip(["", 0, 1, 2], ROWS, strict=True)]),
    "joined.csv": table(ROWS[:2]) + table([ROWS[0], *ROWS[2:]]),
    "spare columns.csv": table([[*ROWS[0], "x2", "y2", "r2"], *([*row, "", "", ""] for row in ROWS[1:])]),
    "lists.csv": "task_id,action,status\n" + table([r["task_id"], f'"{r["action"]}"', r["status"]] for r in RECORDS),
    "numpy.csv": "task_id,action,status\n" + table([r["task_id"], np.array(r["action"]), r["status"]] for r in RECORDS),
    **{
        f"printed {name}.csv": "task_id,action,status\n"
        + table([r["task_id"], f'"{show(r["action"])}"', f"np.int64({r['status']})"] for r in RECORDS)
        for name, show in PRINTERS.items()
    },
    **{f"ids {at}.csv": table().replace(":", mark) for at, mark in enumerate("-._")},
    "booleans.jsonl": lines(r | {"status": r["status"] == 1} for r in RECORDS),
    "booleans.csv": table([ROWS[0], *([*row[:4], row[4] == 1] for row in ROWS[1:])]),
    "solved.csv": table([[*ROWS[0][:4], "solved"], *([*row[:4], int(row[4] == 1)] for row in ROWS[1:])]),
    "enums.jsonl": lines(r | {"status": f"<SimulationStatus.{ENUMS[r['status']]}: {r['status']}>"} for r in RECORDS),
    "long cell.csv": table([[*ROWS[0], "log"], *([*row, "a" * 200_000] for row in ROWS[1:])]),
    "no last line end.csv": table().rstrip(),
    "lines.jsonl": lines(RECORDS),
    "windows.jsonl": lines(RECORDS).replace("\n", "\r\n\r\n").replace("task_id", "TaskId").encode("utf-16"),
    "lines.json": lines(RECORDS),
    "list.json": json.dumps(RECORDS, indent=2).encode("utf-8-sig"),
    "wrapped.json": json.dumps({"note": 3, "attempts": RECORDS}),
    "columns.json": json.dumps({"task_id": TASKS, "action": ACTIONS, "status": STATUSES}),
    "pandas.json": json.dumps({key: {at: r[key] for at, r in enumerate(RECORDS)} for key in RECORDS[0]}),
}


def check_attempts(path, inspect):
    found = inspect(path)
    assert [line["scene"] for line in found] == [f"phyre/{task}" for task in TASKS]
    assert [line["outcome"] for line in found] == [line["recorded_outcome"] for line in found] == OUTCOMES
    with open_file(path) as recording:
        assert [run.actions[0].tolist() for run in recording] == ACTIONS


@pytest.mark.parametrize("name", SAME_ATTEMPTS)
def test_files_as_people_save_them_give_the_same_attempts(name, tmp_path, inspect):
    check_attempts(written(tmp_path, name, SAME_ATTEMPTS[name]), inspect)


def test_a_log_that_a_kill_cut_short_keeps_its_whole_lines(tmp_path):
    log, rows = lines(RECORDS), table()
    cuts = [("a.jsonl", log[:end]) for end in range(log.rindex("{") + 1, len(log) - 1)]
    cuts += [("a.csv", rows[:end]) for end in range(rows.rindex("00000") + 1, rows.rindex(",") + 1)]
    for name, content in cuts:
        with open_file(written(tmp_path, name, content)) as recording:
            assert [run.actions[0].tolist() for run in recording] == ACTIONS[:2], content
            assert len(recording.warnings) == 1 and "cut short" in recording.warnings[0]


def test_stacky_actions_as_numpy_prints_them(tmp_path, inspect):
    moves = np.array([[2, 2], [2, 2], [2, 0]])
    printed = [["stacky/original", f'"{shown}"'] for shown in (moves, repr(moves), list(moves))]
    found = inspect(written(tmp_path, "a.csv", table([["scene", "actions"], *printed])))
    assert [line["return"] for line in found] == [15] * 3


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_attempt_has_its_verdict_and_frames_as_soon_as_it_is_loaded(is_saved, tmp_path):
    path = written(tmp_path, "a.csv", table([row[:4] for row in ROWS]))
    if is_saved:
        open_editable(path).save(path := tmp_path / "a.playhead")
    runs = list(open_editable(path))
    assert [(run.outcome, run.total_reward) for run in runs] == list(zip(OUTCOMES, [1, 0, 0], strict=True))
    for run in pickle.loads(pickle.dumps(runs)):
        last_frame = run.last_frame
        assert len(run.frames["poses"]) == last_frame + 1 and (last_frame > 180) == (run.outcome != "invalid")


def test_a_change_to_an_imported_run_lasts_after_it_is_let_go(tmp_path):
    recording = open_file(written(tmp_path, "a.jsonl", lines({"seed": n, "actions": [[0, 0]]} for n in range(20))))
    for run in recording:
        run.name = f"game {run.seed}"
    assert [run.name for run in recording] == [f"game {seed}" for seed in range(20)]
    spool = recording.spool
    del recording
    gc.collect()
    assert not spool.exists()


@pytest.mark.parametrize(("flag", "split"), [(0, "dev"), (1, "test"), (None, "unknown")])
def test_results_say_which_split_they_are_of(flag, split, tmp_path, inspect):
    main = {"agent_type": "memoize", "eval_setup_name": "ball_cross_template", "use_test_split": flag}
    results = {"metrics": {"independent_solved_by": [0, 0.5]}, "parsed_args": {"main_kwargs": main}}
    (curve,) = inspect(written(tmp_path, "results.json", json.dumps(results)))
    assert curve["split"] == split and (f"{split} split" in curve["title"]) == (split != "test")


def test_attempts_in_npz(tmp_path, inspect):
    np.savez(tmp_path / "a.npz", task_id=TASKS, action=ACTIONS, status=STATUSES)
    check_attempts(tmp_path / "a.npz", inspect)
    columns = dict(zip("xyr", np.transpose(ACTIONS), strict=True))
    np.savez_compressed(tmp_path / "b.npz", task_id=np.array(TASKS, "S"), status=STATUSES, **columns)
    check_attempts(tmp_path / "b.npz", inspect)


def test_a_table_of_tasks_by_actions(tmp_path, reference, inspect):
    with np.load(reference / "phyre/default_actions_ball.npz") as whole:
        part = {
            "task_ids": whole["task_ids"][:3],
            "actions": whole["actions"][:3],
            "statuses": whole["statuses"][:3, :3],
        }
    np.savez(tmp_path / "a.npz", **part)
    expected = [{1: "solved", -1: "unsolved", 0: "invalid"}[status] for status in part["statuses"].flat]
    assert [line["outcome"] for line in inspect(tmp_path / "a.npz")] == expected


def test_built_in_puzzles_with_one_and_two_balls(tmp_path, inspect):
    one, two = (list(load_task(name).solution) for name in ("nudge:000", "rendezvous:000"))
    records = [
        {"task_id": "phyre/nudge:000", "action": one},
        {"task_id": "rendezvous:000", "action": [two[:3], two[3:]]},
    ]
    assert [line["outcome"] for line in inspect(written(tmp_path, "a.jsonl", lines(records)))] == ["solved"] * 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("task_id,x,y,r\n00005:174,114,198,32\n", ["line 2", "pixels"]),
        ("task_id,x,y,r\n00005:174,0.4,0.7,32\n00005:174,0.4,0.7,12\n", ["line 2", "pixels"]),
        (table() + "00005:174,114,198,32,1\n", ["line 5", "pixels"]),
        ("task_id,x,y,r\n0:20,0.5,0.5,0.5\n", ["line 2", "spreadsheet"]),
        ("task_id,x,y,r\n07:54:00,0.5,0.5,0.5\n", ["spreadsheet"]),
        ("task_id;x;y;r\n0,013888889;0,5;0,5;0,5\n", ["spreadsheet"]),
        ("task_id,x,y,r\n12:20 AM,0.5,0.5,0.5\n", ["spreadsheet"]),
        ("task_id,x,y,r\n00005:174,0,45,0,78,1\n", ["line 2", "decimal commas"]),
        ("task_id,x,y,r\n00005:174,0.45,,1\n", ["line 2", "y is empty"]),
        ("task_id,x,y,r\n00005:174,45%,0.7,1\n", ["line 2", "45%"]),
        ("task_id,x,y,r\n00005:175000,0.4,0.7,1\n", ["line 2", "00005:175000"]),
        ("task_id,x,y,X,r\n00005:174,0.4,0.7,1,1\n", ["two columns"]),
        ('task_id,x,y,r,agent\n00005:174,0.4,0.7,1,"a\n00005:174,0.4,0.7,1,b\n', ["line 2", "quotes"]),
        ("task_id,x,y,r\n", ["no rows"]),
        ("a,b\n1,2\n", ["task_id"]),
        ('{"task_id": "00100:000", "action": [0.5, 0.5, 0.5]}', ["takes 6"]),
        ('{"task_id": "00005:174", "action": [0.5, 0.5, 0.5], "status": "maybe"}', ["status"]),
        ('{"task_id": "00005:174", "action": [0, 0, 0], "Action": [1, 1, 1]}', ["two different values"]),
        (lines(RECORDS)[:-20] + lines(RECORDS), ["line 3"]),
        (lines(RECORDS[:1])[:-20], ["line 1"]),
        ("task_id,x,y,r\n5.174,0.5,0.5,0.5\n", ["spreadsheet"]),
        ("task_id,x,y,r\n00005:174,log(2),0.5,0.5\n", ["log(2)"]),
        ('task_id,action\n00005:174,"[0.1, ..., 0.3]"\n', ["action[1]"]),
        ('{"actions": [[1, 1]], "scene": "stacky/random"}', ["order of blocks"]),
        ('{"actions": [[1, 1], [1, 1]], "blocks": [3], "scene": "stacky/random"}', ["2 actions for 1 blocks"]),
        ('{"actions": [[1, 1]]}', ["order of blocks"]),
        ('{"actions": [[1, 5]], "seed": 1}', ["actions[0][1]", "0 to 4"]),
        ('{"actions": [[1, 1], [1, 1]], "blocks": [3]}', ["2 actions for 1 blocks"]),
        ('{"actions": [[1, 1]], "blocks": [6]}', ["blocks[0]"]),
        ('{"actions": [[1, 1]], "scene": "/etc/other.json"}', ["stacky/random or stacky/original"]),
        ("", ["empty"]),
    ],
)
def test_nothing_is_silently_misread(content, words, tmp_path, refusal):
    message = refusal("inspect", written(tmp_path, "log.txt", content))
    assert all(word in message for word in ["log.txt", *words]), message


def test_our_verdicts_match_those_of_phyre(tmp_path, reference, inspect):
    records = [json.loads(line) for line in (reference / "phyre/actions.jsonl").read_text().splitlines()[::8]]
    statuses = np.array([record.pop("status") for record in records])
    found = inspect(written(tmp_path, "actions.jsonl", lines(records)))
    ours = np.array([STATUSES[OUTCOMES.index(line["outcome"])] for line in found])
    assert np.array_equal(ours == 0, statuses == 0)
    assert np.mean(ours[statuses != 0] == statuses[statuses != 0]) >= 0.99


@pytest.mark.parametrize("is_saved", [False, True])
def test_attempts_are_judged_later_without_becoming_changes(is_saved, tmp_path, inspect):
    recording = open_editable(written(tmp_path, "a.csv", table()))
    if is_saved:
        recording.save(tmp_path / "a.playhead")
    with recording:
        recording = pickle.loads(pickle.dumps(recording))  # As from a job.
    assert recording.counts().outcomes == {"pending": 3} and not recording.load(0).has_frames
    for progress in resolve_runs(recording.unresolved()):
        recording.apply(progress.partial)
    assert recording.counts().outcomes == dict.fromkeys(OUTCOMES, 1)
    assert recording.summary(0).failure == "" and recording.summary(1).failure
    assert recording.load(0).total_reward == 1 and not recording.unresolved() and not recording.is_dirty
    recording.save(tmp_path / "a.playhead")
    recording.close()
    with open_editable(tmp_path / "a.playhead") as again:
        assert not again.unresolved() and [run.outcome for run in again] == OUTCOMES


def test_changes_to_an_import_are_recovered(tmp_path, monkeypatch):
    recording = open_editable(written(tmp_path, "a.csv", table()))
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / "home"))
    recording.load(1).note = "look here"
    recording.update(recording.load(1))
    recording.autosave()
    recording.close(keep_autosave=True)
    (found,) = recoverable()
    with found.restore() as restored:
        assert [run.note for run in restored] == ["", "look here", ""]


def test_the_authors_stacky_agents(reference, inspect):
    path = reference / "stacky/episodes.jsonl"
    found, records = inspect(path), [json.loads(line) for line in path.read_text().splitlines()]
    assert [line["return"] for line in found] == pytest.approx([record["total"] for record in records])
    assert found[2]["return"] == pytest.approx(68.5377, abs=1e-4)
    assert all(line["outcome"] == "terminated" and "first_mismatch" not in line for line in found)
    with open_file(path) as recording:
        assert recording.load(0).frames["cells"][-1].ravel().tolist() == records[0]["final_cells"]


def test_a_stacky_order_goes_on_past_the_listed_blocks(tmp_path):
    path = written(
        tmp_path, "a.json", '{"scene": "stacky/original", "blocks": [3], "actions": [[0, 0], [2, 2], [1, 1]]}'
    )
    with open_file(path) as recording:
        assert recording.load(0).frames["next_block"].tolist() == [3, 4, 2, 0]


def test_where_a_stacky_replay_stops_matching(tmp_path, inspect):
    wrong_reward = {"scene": "stacky/original", "actions": [[2, 2], [2, 2], [2, 0]], "rewards": [6, 4, 9]}
    too_long = {"blocks": [3] * 5, "actions": [[0, 0]] * 5}
    found = inspect(written(tmp_path, "a.jsonl", lines([wrong_reward, too_long])))
    assert [(line["first_mismatch"], line["steps"]) for line in found] == [(3, 3), (3, 3)]


def test_the_results_of_phyre_open_as_a_curve(reference, inspect):
    (curve,) = inspect(reference / "phyre/results_example.json")
    assert (curve["x"][0], curve["y"][0], curve["y"][-1]) == pytest.approx((1, 1.4, 41.4))
    assert (curve["auccess"], curve["setup"]) == (pytest.approx(13.43885), "ball_within_template")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("env_id", "keywords", "plays", "scene"),
    [
        ("Phyre-B", {}, [(1, {"task": TASKS[0]}, ACTIONS[:1])], "phyre/00005:174"),
        ("Phyre-B", {"tasks": TASKS[:1]}, [(2**63 + 5, None, ACTIONS[:1])], "phyre/00005:174"),
        ("Stacky", {"m": 2.0}, [(seed, None, [[1, 1], [3, 2]]) for seed in (2**64 - 1, None)], "stacky/random,m=2.0"),
        ("PointFadingEasy1", {}, [(4, None, [[1.0, 0.3]] * 20)], "fading/point-easy1"),
    ],
)
def test_data_sets_from_the_real_minari(env_id, keywords, plays, scene, tmp_path, monkeypatch, inspect):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    returns = collect(gymnasium.make(f"playhead/{env_id}-v0", **keywords), "mine/test-v0", plays)
    found = inspect(tmp_path / "mine/test-v0")
    assert [line["return"] for line in found] == pytest.approx(returns)
    assert [(line["scene"], line["seed"]) for line in found] == [(scene, seed) for seed, _, _ in plays]
    assert not any("first_mismatch" in line for line in found)


def test_dsrl_and_omnisafe_arrays_are_reconstructed(tmp_path, reference, inspect):
    with np.load(reference / "fading/point_easy1_300.npz") as one:
        obs, action, reward, cost = (one[key] for key in ("obs", "action", "reward", "cost"))
    twice = [
        np.concatenate([array, array]) for array in (obs[:-1], obs[1:], action, reward, cost, np.arange(300) == 299)
    ]
    with h5py.File(tmp_path / "SafetyPointGoal1Gymnasium-v0-100-2022.hdf5", "w") as file:
        file.update(
            zip(("observations", "next_observations", "actions", "rewards", "costs", "timeouts"), twice, strict=True)
        )
        file["terminals"] = np.zeros(600, bool)
    columns = [array.reshape(600, -1).astype(np.float32) for array in twice]
    names = ("obs", "next_obs", "action", "reward", "cost", "done")
    np.savez(tmp_path / "SafetyPointGoal1-v0_data.npz", **dict(zip(names, columns, strict=True)))
    found = inspect(tmp_path)
    assert [(line["steps"], line["cost"]) for line in found] == [(300, cost.sum())] * 4
    assert all("reconstructed" in line["labels"] for line in found)


def test_a_folder_opens_in_natural_order_and_names_what_it_leaves_out(tmp_path):
    for number in (10, 9):
        written(tmp_path, f"game {number}.json", json.dumps({"seed": number, "actions": [[0, 0]]}))
    written(tmp_path, "half.jsonl", lines([{"seed": 1, "actions": [[0, 0]]}, {"seed": 2, "actions": [[0, 9]]}]))
    written(tmp_path, "config.json", '{"rate": 3}')
    written(tmp_path, "cut.jsonl", '{"seed": 1, "actions": [[0,')
    with open_file(tmp_path / "game 9.json") as game:
        for name in ("sub/a.playhead", "sub/copy.playhead"):
            write_recording(tmp_path / name, game)
    with open_file(tmp_path) as recording:
        assert [run.seed for run in recording] == [9, 10, 9, 9] and len({run.uid for run in recording}) == 4
        left_out = ("config.json", "cut.jsonl", "half.jsonl")
        assert all(name in warning for name, warning in zip(left_out, recording.warnings, strict=True))


def test_import_keeps_the_verdicts_and_never_replaces_silently(tmp_path, refusal, inspect):
    source, output = written(tmp_path, "a.csv", table()), tmp_path / "new folder" / "é.playhead"
    words = ["import", str(source), "-o", str(output)]
    assert run_command(words) == 0
    assert "--force" in refusal(*words)
    assert "is an input" in refusal("import", source, "-o", source)
    assert run_command([*words, "--force"]) == 0
    with open_file(output) as recording:
        assert [run.outcome for run in recording] == OUTCOMES
    assert inspect(output) == inspect(source)
