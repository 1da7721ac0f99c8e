"""Checks hosted environments against plain loops, bit for bit: an episode, a branch, and a branch from its file.

    python benchmarks/gym_parity.py [ID ...] [--steps N] [--safety-python PATH]

Each plain loop runs in a process of its own, in the environment's interpreter, and imports nothing of Playhead.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playhead import sim
from playhead.sim import registry
from playhead.sim.core.runner import Runner
from playhead.sim.gym import link

MUJOCO_TASKS = (
    *("Ant", "HalfCheetah", "Hopper", "Humanoid", "HumanoidStandup", "InvertedDoublePendulum", "InvertedPendulum"),
    *("Pusher", "Reacher", "Swimmer", "Walker2d"),
)
IDS = (
    *(f"{name}-v5" for name in MUJOCO_TASKS),
    *("CartPole-v1", "FrozenLake-v1", "AdroitHandDoor-v1", "dm_control/walker-walk-v0"),
)
SAFETY_IDS = ("SafetyPointButton1-v0", "SafetyCarPush1-v0", "SafetyPointCircle1-v0", "SafetyAntVelocity-v1")
SEED = 3

PLAIN_LOOP = """
import importlib, json, sys
import numpy as np
env_id, seed, episodes = json.load(sys.stdin)
for start, package in (("Adroit", "gymnasium_robotics"), ("dm_control", "shimmy")):
    if env_id.startswith(start):
        importlib.import_module(package)
maker = importlib.import_module("safety_gymnasium" if env_id.startswith("Safety") else "gymnasium")
def shown(value):
    if isinstance(value, dict):
        return {key: shown(part) for key, part in value.items()}
    return np.asarray(value).dtype.name + np.asarray(value).tobytes().hex()
results = []
for actions in episodes:
    env = maker.make(env_id)
    steps = [shown(env.reset(seed=seed)[0])]
    for values, dtype in actions:
        result = env.step(np.array(values, dtype) if isinstance(values, list) else values)
        cost = float(result[2]) if len(result) == 6 else 0.0
        steps.append([shown(result[0]), float(result[1]), cost, bool(result[-3] or result[-2])])
    results.append(steps)
print(json.dumps(results))
"""


def shown(value: object) -> object:
    """An observation with its types and all its bits, as the plain loop gives it."""
    if isinstance(value, dict):
        return {key: shown(part) for key, part in value.items()}
    return np.asarray(value).dtype.name + np.asarray(value).tobytes().hex()


def play_on(runner: Runner, *, seed: int, stop: int) -> tuple[list, list]:
    """Takes random actions up to a frame or an ending. Gives them, and what each led to."""
    space = runner.scene.describe().action_space
    space.seed(seed)
    actions, steps = [], []
    while runner.frame < stop and not runner.run.is_finished:
        action = space.sample()
        transition = runner.act(action)
        actions.append((action.tolist(), action.dtype.name))
        steps.append([shown(runner.scene.observe()), transition.reward, transition.cost, runner.run.is_finished])
    return actions, steps


def check(env_id: str, python: str, step_count: int, folder: Path) -> bool:
    """Prints how one environment fares, and says whether all of it is exact."""
    scene = registry.open_scene(f"gym/{env_id}" + (f",python={python}" if python else ""))
    runner = Runner.start(scene, SEED)
    first = shown(scene.observe())
    actions, steps = play_on(runner, seed=0, stop=step_count)
    fork = len(steps) * 2 // 3
    episodes, labels = [(actions, steps)], set()
    path = folder / "run.playhead"
    path.unlink(missing_ok=True)
    sim.write_recording(path, [runner.run])
    for seed in (1, 2):
        branch = Runner.branch(scene, runner.run, fork)
        method = "snapshot" if scene.forks_by_snapshot else "replay"
        later_actions, later_steps = play_on(branch, seed=seed, stop=step_count)
        episodes.append((actions[:fork] + later_actions, steps[:fork] + later_steps))
        labels.update(branch.run.labels)
        link.close_all()  # The second branch starts from the file, in a new guest.
        with sim.open_file(path) as recording:
            runner = Runner(registry.build(recording.load(0).spec), recording.load(0))
        scene = runner.scene
    request = json.dumps([env_id, SEED, [each for each, _ in episodes]])
    done = subprocess.run([python or sys.executable, "-c", PLAIN_LOOP], input=request, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    plain = json.loads(done.stdout.splitlines()[-1])
    are_exact = [theirs == [first, *ours] for theirs, (_, ours) in zip(plain, episodes, strict=True)]
    words = ["exact" if is_exact else "DIFFERS" for is_exact in are_exact]
    print(f"{env_id:<28}{len(steps):>6}{words[0]:>9}{words[1]:>9}{words[2]:>11}  {method} {' '.join(labels)}")
    return all(are_exact) and not labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--safety-python", default="", help="A Python that has safety-gymnasium.")
    options = parser.parse_args()
    ids = options.ids or [*IDS, *(SAFETY_IDS if options.safety_python else ())]
    print(f"{'Environment':<28}{'Steps':>6}{'Episode':>9}{'Branch':>9}{'From file':>11}  Forks by")
    with tempfile.TemporaryDirectory() as folder:
        pythons = [options.safety_python if env_id.startswith("Safety") else "" for env_id in ids]
        results = [check(*each, options.steps, Path(folder)) for each in zip(ids, pythons, strict=True)]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
