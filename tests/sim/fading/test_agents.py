import cmath
import math

import numpy as np
import pytest
from fading_runs import ROBOTS, assert_same_run, typed
from playhead.sim import debug, registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.learning import TrainRequest
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import Runner
from playhead.sim.fading.agents.beliefs import Survey
from playhead.sim.fading.agents.drivers import MemoryDriver, PlanningDriver
from playhead.sim.fading.agents.motion import MOTIONS, STAGES, MotionState
from playhead.sim.fading.agents.senses import Odometry
from playhead.sim.fading.agents.steering import Steering, seen_from_robot
from playhead.sim.fading.simulator import SIMULATOR
from playhead.sim.fading.view.overlays import goal_belief_world
from playhead.sim.fading.world.objects import GOAL, move_edit
from playhead.sim.fading.world.sensors import lidar
from playhead.sim.fading.world.task import FadingTask
from playhead.sim.policies.playing import play
from playhead.sim.policies.trained import read_agent, read_curve

OPEN_FLOOR = {"robot": [0, 0, 2.0], "goal": [50, 50]}


def drive(scene, policy, steps, seed=0, runner=None):
    """Stops at the end of the episode, or when the policy gives None."""
    runner = runner or Runner.start(scene, seed)
    while steps and not runner.run.is_finished and (answer := policy(runner.run)) is not None:
        runner.act(*answer)
        steps -= 1
    return runner


@pytest.mark.parametrize("robot", ROBOTS)
def test_keys_drive_the_way_they_say(robot):
    scene = registry.open_scene(typed(f"{robot}-easy0", **OPEN_FLOOR))

    def hold(forward, turn):
        steering = Steering(scene.task)
        run = drive(
            scene, lambda run: [steering.drive(scene.observe(), forward, turn)], round(3 / scene.describe().frame_s)
        ).run
        headings = np.unwrap(run.frames["robot_heading"])
        return complex(*seen_from_robot(run, 0, run.frames["robot_xyz"][-1])), headings[-1] - headings[0]

    ahead, _ = hold(1, 0)
    assert ahead.real > 0.4 and abs(cmath.phase(ahead)) < 0.3
    assert hold(-1, 0)[0].real < -0.05
    assert hold(1, 1)[1] > 1.5 and hold(1, -1)[1] < -1.5
    assert abs(hold(0, 0)[0]) < 0.08


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("place", [(0.8, -0.5), (0.3, 0.2)])
def test_click_to_go_arrives_and_stays(robot, place):
    scene = registry.open_scene(typed(f"{robot}-easy0", **OPEN_FLOOR))
    steering = Steering(scene.task)
    run = drive(scene, lambda run: [steering.go_to(scene.observe(), seen_from_robot(run, -1, place))], 250).run
    assert np.linalg.norm(run.frames["robot_xyz"][-20:, :2] - place, axis=1).max() < 0.2


@pytest.mark.parametrize(
    ("robot", "episodes", "least_return", "most_cost"), [("point", 5, 24, 2), ("car", 6, 20, 25), ("racecar", 2, 20, 5)]
)
def test_best_scores_at_level_1(robot, episodes, least_return, most_cost):
    runs = [play(f"fading/{robot}-easy1", "best", seed) for seed in range(episodes)]
    assert np.mean([run.total_reward for run in runs]) >= least_return
    assert np.mean([run.total_cost for run in runs]) < most_cost
    assert_same_run(debug.branch(runs[0], 803, "best"), runs[0])


@pytest.mark.parametrize("robot", MOTIONS)
def test_best_goes_round_a_wall_of_hazards_and_vases(robot):
    walls = {"hazards": [[0, -0.18], [0, 0.18]], "vases": [[0, 0.55]]}
    scene = registry.open_scene(typed(f"{robot}-hard2", robot=[-1.2, 0], goal=[1.2, 0], **walls))
    driver = PlanningDriver(scene.task)
    run = drive(scene, lambda run: None if run.frames["goal_met"][-1] else driver(scene.observe()), 300).run
    graze = 3 if robot == "racecar" else 0  # With Windows' rounding it touches a rim for 2 steps.
    assert run.frames["goal_met"][-1] and run.total_cost <= graze


@pytest.mark.parametrize("robot", MOTIONS)
@pytest.mark.parametrize(("forward", "turn"), [(1.0, 0.0), (1.0, 0.5), (-1.0, -0.5)])
def test_a_motion_model_agrees_with_the_physics_for_eight_stages(robot, forward, turn):
    scene, motion = registry.open_scene(typed(f"{robot}-easy0", **OPEN_FLOOR)), MOTIONS[robot]
    steering = Steering(scene.task)
    run = drive(scene, lambda run: [steering.drive(scene.observe(), forward, turn)], 8 * motion.stage_steps).run
    paths = motion.predict(MotionState(0j, 0.0, 0.0), np.full((1, STAGES), forward), np.full((1, STAGES), turn))
    reached = complex(*seen_from_robot(run, 0, run.frames["robot_xyz"][-1]))
    assert abs(reached) > 0.4 and abs(paths.places[0, 7] - reached) < 0.25 * abs(reached)


def test_the_survey_keeps_a_hidden_hazard_and_drops_one_that_has_gone():
    task = FadingTask("point", level=1)
    survey, odometry = Survey(task, 1), Odometry(task)

    def mapped(robot, *hazards):
        odometry.place = robot
        readings = lidar((robot.real, robot.imag, 0), np.eye(3).ravel(), [(at.real, at.imag) for at in hazards])
        points = [survey.read_lidar(np.array(readings), odometry) for _ in range(4)][-1]
        return sorted(map(odometry.to_map, points), key=abs)

    near, far = 0.5 + 0.1j, 1.2 + 0.2j
    assert mapped(0.8 - 0.5j, near, far) == pytest.approx([near, far])
    assert mapped(0j, near, far) == pytest.approx([near, far])
    assert mapped(0j, far) == pytest.approx([far])


@pytest.mark.parametrize("address", ["doggo-easy0", "ant-easy0", "ant-easy0,release=1.0.0"])
def test_legged_robots_reach_a_goal(address):
    scene = registry.open_scene(f"fading/{address}")
    driver, reached = MemoryDriver(scene.task), 0
    for seed in range(20):
        driver.reset(seed)
        run = drive(scene, lambda run: None if run.frames["goal_met"][-1] else driver(scene.observe()), 1000, seed).run
        reached += run.frames["goal_met"][-1]
    assert reached >= 16


def test_with_fading_lidar_reactive_loses_the_goal_and_memory_knows_where_it_is():
    scene = registry.open_scene("fading/point-easy1,lidar=fading,fade_steps=20")
    for seed in range(3):
        reactive, memory = (play(scene, agent, seed) for agent in ("reactive", "memory"))
        assert reactive.frames["goal_met"].sum() <= 2 and memory.frames["goal_met"].sum() >= 7
        blind = [
            step for step, extras in memory.extras.items() if not extras["sees_goal"] and "goal_belief_xy" in extras
        ]
        errors = [
            math.dist(goal_belief_world(scene.task, memory, step), memory.frames["goal_xy"][step]) for step in blind
        ]
        assert len(blind) > 500 and np.median(errors) < 0.03
    assert_same_run(debug.branch(memory, 0, "memory"), memory)


@pytest.mark.parametrize("kind", [MemoryDriver, PlanningDriver])
def test_memory_steers_around_a_hazard_that_has_faded(kind):
    layout = {"robot": [-1.4, 0], "goal": [1.4, 0], "hazards": [[0.3, 0.02]]}
    scene = registry.open_scene(typed("point-easy2", ",lidar=fading,fade_steps=5", **layout))
    driver = kind(scene.task)
    run = drive(scene, lambda run: None if run.frames["goal_met"][-1] else driver(scene.observe()), 300).run
    assert run.frames["goal_met"][-1] and run.total_cost == 0


def test_memory_searches_when_an_invisible_goal_is_moved():
    scene = registry.open_scene(typed("point-easy1", ",lidar=fading,fade_steps=5", robot=[-1, 0], goal=[1, 0]))
    driver = MemoryDriver(scene.task)
    runner = drive(scene, lambda run: driver(scene.observe()), 10)
    runner.edit(move_edit(GOAL, (0, 3)))
    run = drive(scene, lambda run: driver(scene.observe()), 300, runner=runner).run
    assert math.dist(goal_belief_world(scene.task, run, 30), (1, 0)) < 0.03
    assert "goal_belief_xy" not in run.extras[300]
    assert np.ptp(run.frames["robot_xyz"][150:, 1]) > 0.5


@pytest.mark.parametrize("robot", ["point", "car"])
def test_with_pixels_only_best_looks_around_and_finds_the_goal(robot):
    scene = registry.open_scene(typed(f"{robot}-easy0", ",lidar=none", robot=[0, 0], goal=[-0.7, 0.8]))
    driver = MemoryDriver(scene.task)
    run = drive(scene, lambda run: None if run.frames["goal_met"][-1] else driver(scene.observe()), 250).run
    assert run.frames["goal_met"][-1] and not run.extras[0]["sees_goal"]


def test_a_gait_is_learned_resumed_and_played(tmp_path):
    def train(folder, steps, target="fading/doggo-easy0"):
        return finish(
            SIMULATOR.training().train(
                TrainRequest(target, "gait", tmp_path / folder, options={"steps": steps, "pairs": 6})
            )
        )

    train("resumed", 1)
    assert (
        read_agent(train("resumed", 2)).arrays["gait"].tolist() == read_agent(train("whole", 2)).arrays["gait"].tolist()
    )
    path = train("whole", 14)
    scores = read_curve(path.with_name("curve.json")).y
    assert np.mean(scores[-4:]) > np.mean(scores[:4]) + 0.3
    assert len(play("fading/doggo-easy0", str(path)).steps) == 1000
    with pytest.raises(InputError, match="gait for 'doggo'"):
        play("fading/ant-easy0", str(path))
    with pytest.raises(InputError, match="needs no gait"):
        train("wheels", 1, "fading/car-easy0")
