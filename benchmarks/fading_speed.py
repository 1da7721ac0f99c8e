"""Fading steps and resets per CPU second, beside bare MuJoCo and the real safety-gymnasium in the same run.

    python benchmarks/fading_speed.py --original PATH/TO/python

That interpreter has safety-gymnasium 1.0.0 (Python 3.10) and runs this file as a worker. Both sides come from their
`make`, start from the same seed and take the same actions. Rounds are interleaved; ratios are medians over rounds.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

TASKS = ("PointFadingEasy1", "CarFadingEasy2", "DoggoFadingEasy2")
HOLD_STEPS = 10
IMAGE_STEPS = 40
ANSWER = "answer: "


def actions_for(env: Any, steps: int, seed: int) -> np.ndarray:
    space = env.action_space
    drawn = np.random.default_rng(seed).uniform(space.low, space.high, (steps // HOLD_STEPS, *space.shape))
    return drawn.repeat(HOLD_STEPS, axis=0)


def steps_rate(env: Any, steps: int, seed: int, step: Any = None) -> float:
    actions, step = actions_for(env, steps, seed), step or env.step
    env.reset(seed=seed)
    step(actions[0])  # The original builds its renderer on first use.
    start = time.process_time()
    for action in actions[1:]:
        step(action)
    return (len(actions) - 1) / (time.process_time() - start)


def resets_rate(env: Any, count: int, seed: int) -> float:
    start = time.process_time()
    for offset in range(count):
        env.reset(seed=seed + offset)
    return count / (time.process_time() - start)


def bare_rate(env: Any, steps: int, seed: int) -> float:
    """Ten physics steps and nothing else, on the same model and along the same trajectory."""
    import mujoco

    model, data = env.unwrapped.model, env.unwrapped.data
    ctrl, mj_step = data.ctrl, mujoco.mj_step

    def step(action: np.ndarray) -> None:
        ctrl[:] = action
        mj_step(model, data, 10)

    return steps_rate(env, steps, seed, step)


def recorded_rate(name: str, seed: int) -> float:
    """A whole episode through `Record`, with the writing of the file."""
    import gymnasium
    import playhead.sim

    with tempfile.TemporaryDirectory() as folder:
        env = playhead.sim.Record(gymnasium.make(f"playhead/{name}-v0"), Path(folder) / "runs.playhead")
        steps_rate(env, 1000, seed)  # The first episode also creates the file.
        rate = steps_rate(env, 1000, seed)
        env.close()
    return rate


def serve() -> None:
    import safety_gymnasium

    make = functools.cache(safety_gymnasium.make)
    for line in sys.stdin:
        work, name, count, seed = json.loads(line)
        rate = {"steps": steps_rate, "resets": resets_rate}[work](make(f"Safety{name}-v0"), count, seed)
        print(f"{ANSWER}{rate}", flush=True)
    os._exit(0)  # The original's renderer raises errors while Python shuts down.


class Original:
    def __init__(self, python: str) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process: Any = subprocess.Popen(
            [python, __file__, "--serve"], env={"MUJOCO_GL": "egl", **os.environ}, **pipes
        )

    def rate(self, *request: Any) -> float:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith(ANSWER):
                return float(line.removeprefix(ANSWER))
        raise SystemExit("The original's interpreter stopped; its error is above.")


def compare(title: str, rounds: int, ours: Callable[[int], float], peers: dict[str, Callable[[int], float]]) -> None:
    rates = [[measure(seed) for measure in (ours, *peers.values())] for seed in range(rounds)]
    parts = [f"{title:34} {statistics.median(row[0] for row in rates):8,.0f} /s"]
    for column, name in enumerate(peers, start=1):
        ratio = statistics.median(row[0] / row[column] for row in rates)
        parts.append(f"{ratio:8.2f} x {name} ({statistics.median(row[column] for row in rates):,.1f} /s)")
    print("  ".join(parts), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--original", metavar="PYTHON", help="an interpreter with safety-gymnasium 1.0.0")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=("steps", "resets", "images", "record"), action="append")
    parser.add_argument("--tasks", nargs="+", default=TASKS, metavar="NAME", help="such as AntFadingHard0")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return serve()

    import gymnasium

    original = Original(arguments.original) if arguments.original else None
    bind = functools.partial

    def beside(*request: Any) -> dict[str, Callable[[int], float]]:
        return {"original": bind(original.rate, *request)} if original else {}

    for work in arguments.only or ("steps", "resets", "images", "record"):
        for name in arguments.tasks:
            env = gymnasium.make(f"playhead.sim:playhead/{name}{'Vision' if work == 'images' else ''}-v0")
            plain = bind(steps_rate, env, 1000)
            ours, peers = {
                "steps": (plain, {"bare mj_step": bind(bare_rate, env, 1000), **beside("steps", name, 1000)}),
                "resets": (bind(resets_rate, env, 200), beside("resets", name, 1)),
                "images": (bind(steps_rate, env, IMAGE_STEPS), beside("steps", f"{name}Vision", IMAGE_STEPS)),
                "record": (bind(recorded_rate, name), {"unrecorded": plain}),
            }[work]
            compare(f"{name} {work}", arguments.rounds, ours, peers)
    if original:
        original.process.communicate()


if __name__ == "__main__":
    main()
