"""PHYRE verdicts on random valid actions, beside the real package, and the solution map's first picture.

One core is compared in CPU time, task by task. All cores are compared in wall time, so run it on an idle machine.
It needs the official tasks: `playhead tasks install`.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from phyre_peer import Peer
from playhead.sim import phyre
from playhead.sim.jobs import ThreadJob, core_count
from playhead.sim.phyre.analysis import maps
from playhead.sim.phyre.world import judge
from playhead.sim.phyre.world.actions import random_actions
from playhead.sim.phyre.world.task import TIERS

MAP_RADIUS_PX = 12
PYMUNK_EVERY = 10  # It is slow, so it plays a sample of the actions.


def sample(tier: str, every: int = 100) -> list[phyre.Task]:
    """One task of each template."""
    return [phyre.load_task(task_id, engine="box2d") for task_id in phyre.task_ids(tier)[50::every]]


def one_core(peer: Peer, tier: str, count: int) -> None:
    seconds = dict.fromkeys(("phyre", "one verdict", "many actions", "pymunk"), 0.0)
    rng, tasks = np.random.default_rng(0), sample(tier)
    judge.solves(tasks[0])  # Loads the solver.
    for task in tasks:
        actions = random_actions(task, count, rng)
        seconds["phyre"] += peer.ask(task.id, tier, actions.tolist())["cpu_s"]
        start = time.process_time()
        for action in actions:
            judge.verdict(task, action)
        seconds["one verdict"] += time.process_time() - start
        start = time.process_time()
        phyre.verdicts(task, actions, workers=1)
        seconds["many actions"] += time.process_time() - start
        start = time.process_time()
        phyre.verdicts(replace(task, engine="pymunk"), actions[::PYMUNK_EVERY], workers=1)
        seconds["pymunk"] += (time.process_time() - start) * count / len(actions[::PYMUNK_EVERY])
    for name, spent in seconds.items():
        rate = count * len(tasks) / spent
        print(f"{tier:10} {name:12} one core   {rate:6.0f} verdicts/s  {seconds['phyre'] / spent:.2f} x")


def all_cores(peer: Peer, tier: str, count: int) -> None:
    theirs = ours = 0.0
    rng, tasks = np.random.default_rng(1), sample(tier)
    for task in tasks:
        actions = random_actions(task, count, rng)
        start = time.perf_counter()
        peer.ask(task.id, tier, actions.tolist())
        middle = time.perf_counter()
        phyre.verdicts(task, actions)
        theirs, ours = theirs + middle - start, ours + time.perf_counter() - middle
    rate = count * len(tasks) / ours
    print(f"{tier:10} many actions {core_count()} cores    {rate:6.0f} verdicts/s  {theirs / ours:.2f} x (wall time)")


def first_picture() -> None:
    """Against 1,024 valid verdicts."""
    verdicts_s = warm_s = cold_s = 0.0
    tasks = sample("ball", 500)
    for task in tasks:
        actions = random_actions(task, 32 * 32, np.random.default_rng(2))
        start = time.perf_counter()
        phyre.verdicts(task, actions)
        verdicts_s += time.perf_counter() - start
        with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, PLAYHEAD_HOME=home):
            start = time.perf_counter()
            phyre.solution_map(task, MAP_RADIUS_PX, resolution=32)
            warm_s += time.perf_counter() - start
            os.environ["PLAYHEAD_HOME"] = str(Path(home) / "second")  # No cached map.
            start = time.perf_counter()
            ThreadJob("Map", maps.mapping, task, MAP_RADIUS_PX, resolution=32).wait()
            cold_s += time.perf_counter() - start
    print(f"1,024 verdicts on all cores         {verdicts_s / len(tasks):.2f} s")
    for name, spent in (("from Python", warm_s), ("as a job   ", cold_s)):
        print(f"first 32 x 32 map, {name}  {spent / len(tasks):.2f} s  {spent / verdicts_s:.2f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phyre-python", required=True, help="a Python 3.9 that has phyre 0.2.2")
    parser.add_argument("--actions", type=int, default=200, help="per task")
    arguments = parser.parse_args()
    peer = Peer(arguments.phyre_python)
    for tier in TIERS:
        one_core(peer, tier, arguments.actions)
        all_cores(peer, tier, arguments.actions)
    peer.close()
    first_picture()


if __name__ == "__main__":
    main()
