"""Against data recorded from PHYRE 0.2.2.

It has 200 official tasks and 3,876 actions, of which 3,226 are valid, with the poses of 150 runs and the grids of 50.
`world/engines/solver/test_digests.py` keeps digests of 16 made-up scenes, to check a machine that lacks this data.
"""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from phyre_tasks import lines, reference_tasks
from playhead.sim import phyre
from playhead.sim.core.learning.puzzles import success_curve
from playhead.sim.phyre.tasks import folds
from playhead.sim.phyre.world import judge
from playhead.sim.phyre.world.bodies import Polygon


@pytest.fixture
def attempts(reference):
    return lines(reference / "phyre/actions.jsonl")


def test_balls_and_reasons_are_exact(reference, attempts):
    tasks = reference_tasks(reference)
    for row in attempts:
        placement = phyre.place(tasks[row["task_id"]], row["action"])
        assert placement.reason == row["invalid_reason"], row
        assert bool(placement.text) != placement.valid
        if row["balls"]:
            assert [list(ball) for ball in placement.balls] == row["balls"]


@pytest.mark.parametrize(("engine", "stride", "least"), [("box2d", 1, 1), ("pymunk", 3, 0.88)])
def test_verdicts(reference, attempts, engine, stride, least):
    tasks = reference_tasks(reference, engine)
    valid = [row for row in attempts if row["status"]][::stride]
    same = [
        judge.solves(tasks[r["task_id"]], [phyre.Ball(*b) for b in r["balls"]]) == (r["status"] == 1) for r in valid
    ]
    print(f"{engine}: {sum(same)} of {len(same)}")
    assert np.mean(same) >= least


def test_stability_is_exact(reference, attempts):
    tasks, solved = reference_tasks(reference), [row for row in attempts if row["status"] == 1]
    ours = [judge.verdicts(tasks[row["task_id"]], [row["action"]], stability=True)[0] for row in solved]
    theirs = [3 if row["stable"] else 2 for row in solved]
    assert set(theirs) == {2, 3}
    assert ours == theirs


def test_a_ball_that_grazes_a_long_ramp_is_valid_as_in_phyre(official_tasks):
    action = (0.28543248344269057, 0.13194745236669592, 0.4945933056841144)  # With a float64 sine it would overlap.
    assert phyre.place(phyre.load_task("00006:120"), action).valid
    assert judge.verdict(phyre.load_task("00006:120"), action) == -1


@pytest.mark.parametrize(
    ("task_id", "ball_px", "is_valid"), [("00022:549", (54, 152, 30), True), ("00023:428", (226, 18, 2), False)]
)
def test_a_ball_that_grazes_another_is_valid_as_in_phyre(official_tasks, task_id, ball_px, is_valid):
    """Both reach 1.08e-5 px into a ball of the task, and only float32's rounding tells them apart."""
    task, (x, y, radius) = phyre.load_task(task_id), ball_px
    action = ((x + 1e-7) / 255, (y + 1e-7) / 255, (radius - 2 + 1e-7) / 30)
    assert phyre.place(task, action).valid == is_valid
    assert (judge.verdict(task, action) != 0) == is_valid


def test_first_grids_and_features_are_exact(reference):
    grids, features = (np.load(reference / f"phyre/{name}.npz") for name in ("observations", "initial_features"))
    for task_id, task in reference_tasks(reference).items():
        key = task_id.replace(":", "_")
        np.testing.assert_array_equal(phyre.observe(task), grids[key], strict=True)
        np.testing.assert_array_equal(phyre.object_features(task), features[key], strict=True)


def test_trajectories_and_intermediate_grids_are_exact(reference, attempts):
    tasks, actions = reference_tasks(reference), {(r["task_id"], r["index"]): r["action"] for r in attempts}
    paths, grids = (np.load(reference / f"phyre/{name}.npz") for name in ("trajectories", "rollout_frames"))
    for row in lines(reference / "phyre/trajectories.jsonl"):
        rollout = phyre.simulate(tasks[row["task_id"]], actions[row["task_id"], row["index"]])
        ours = phyre.object_features(rollout, 1)[:, np.array(row["body_indices"]) - 4, :3]
        np.testing.assert_array_equal(ours, paths[row["key"]], strict=True, err_msg=row["key"])
        if row["key"] in grids:
            np.testing.assert_array_equal(phyre.frames(rollout), grids[row["key"]], strict=True, err_msg=row["key"])


def test_every_attempt_ends_at_phyres_step(reference, attempts):
    tasks, valid = reference_tasks(reference), [row for row in attempts if row["status"]]
    ours = [judge.ending(tasks[row["task_id"]], [phyre.Ball(*ball) for ball in row["balls"]]).steps for row in valid]
    assert ours == [row["steps"] for row in valid]


def test_a_table_of_many_actions_is_exact(reference, official_tasks):
    table = np.load(reference / "phyre/default_actions_ball.npz")
    for task_id, statuses in list(zip(table["task_ids"], table["statuses"], strict=True))[::5]:
        np.testing.assert_array_equal(judge.verdicts(phyre.load_task(str(task_id)), table["actions"]), statuses)


def test_constructors_give_the_official_shapes(reference):
    def corners(body):
        return sorted(np.round(v, 6).tolist() for s in body.shapes if isinstance(s, Polygon) for v in s.vertices)

    checked = set()
    for task in reference_tasks(reference).values():
        for body in task.bodies[4:]:
            rebuilt = body.resized(body.size)
            assert rebuilt.diameter == pytest.approx(body.diameter)
            if body.kind != "jar" or task.template == "00005":  # Some templates' jars have a base of their own.
                np.testing.assert_allclose(corners(rebuilt), corners(body), atol=1e-5, err_msg=task.id)
                checked.add(body.kind)
    assert checked == {"ball", "bar", "jar", "sticks"}


def test_default_actions(reference):
    expected = np.load(reference / "phyre/default_actions_ball.npz")["actions"]
    np.testing.assert_array_equal(phyre.default_actions("ball")[:200], expected)
    first = phyre.default_actions("two_balls", 1)[0, :4]
    np.testing.assert_array_equal(first, np.float32([0.83244264, 0.21233912, 0.18182497, 0.1834045]))


def test_the_archive_holds_the_reference_tasks(reference, official_tasks):
    assert [len(phyre.task_ids(tier)) for tier in ("ball", "two_balls")] == [2500, 2500]
    colours = {row["task_id"]: [b["color"] for b in row["bodies"]] for row in lines(reference / "phyre/tasks.jsonl")}
    for task_id, expected in reference_tasks(reference).items():
        task = phyre.load_task(task_id, engine="box2d")
        assert task == expected
        assert list(task.colours) == colours[task_id]


def test_all_forty_folds_are_exact(reference, official_tasks):
    expected = json.loads((reference / "phyre/folds.json").read_text())["sha256"]
    assert set(expected) == set(folds.SETUPS)
    for setup, by_fold in expected.items():
        for fold, hashes in enumerate(by_fold):
            parts = phyre.get_fold(setup, fold)._asdict()
            assert {name: hashlib.sha256("\n".join(ids).encode()).hexdigest() for name, ids in parts.items()} == hashes


def test_auccess_of_a_real_results_file(reference):
    results = json.loads((reference / "phyre/results_example.json").read_text())
    curve, count = results["metrics"]["independent_solved_by"], results["num_eval_tasks"]
    solved_at = np.repeat(np.arange(1, 101), np.round(np.diff(curve) * count).astype(int)).tolist()
    solved_at += [None] * (count - len(solved_at))
    assert phyre.auccess(solved_at) == pytest.approx(100 * results["target_metric"])
    np.testing.assert_allclose(success_curve(solved_at), curve)
    assert [phyre.auccess([attempt]) for attempt in (1, 101)] == [pytest.approx(100), 0]


def test_no_official_task_solves_itself(official_tasks):
    assert not [task_id for task_id in phyre.task_ids() if judge.solves(phyre.load_task(task_id))]


def test_an_engine_is_part_of_a_tasks_identity(reference):
    task = next(iter(reference_tasks(reference).values()))
    assert replace(task, title="A copy").key == task.key != replace(task, engine="pymunk").key
