"""What recording costs: `Record` beside the bare environment, opening 10,000 runs beside 1,000, and size on disk.

Run it as `python benchmarks/recording.py`. Times are CPU time unless marked, and peers are interleaved.
"""

import dataclasses
import statistics
import tempfile
import time
import tracemalloc
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from playhead.sim import Record
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording

ROUNDS = 20
EPISODE_STEPS = 1000


def episode_s(env: gymnasium.Env[Any, Any], seed: int) -> tuple[float, float]:
    """CPU and wall seconds for one whole episode, including its reset and its write."""
    actions = np.random.default_rng(seed).uniform(-1, 1, (EPISODE_STEPS, *(env.action_space.shape or ())))
    cpu, wall = time.process_time(), time.perf_counter()
    env.reset(seed=seed)
    for action in actions:
        env.step(action)
    return time.process_time() - cpu, time.perf_counter() - wall


def record_overhead(folder: Path) -> None:
    print("Record on a Fading step, with the writing (totals over interleaved episodes)")
    for name in ("PointFadingEasy0", "PointFadingEasy1", "PointFadingEasy2", "CarFadingEasy2", "DoggoFadingEasy2"):
        bare = gymnasium.make(f"playhead/{name}-v0")
        recorded = Record(gymnasium.make(f"playhead/{name}-v0"), folder / f"{name}.playhead")
        pairs = np.array([(episode_s(bare, seed), episode_s(recorded, seed)) for seed in range(ROUNDS + 1)])[1:]
        cpu, wall = pairs[:, 1].sum(axis=0) / pairs[:, 0].sum(axis=0) - 1
        step_us = np.median(pairs[:, 0, 0]) / EPISODE_STEPS * 1e6
        print(f"  {name:18} bare {step_us:4.0f} us   CPU {cpu:+6.1%}   wall {wall:+6.1%}")


def median_ms(works: dict[int, Callable[[], object]]) -> dict[int, float]:
    times: dict[int, list[float]] = {count: [] for count in works}
    for _ in range(3 * ROUNDS):
        for count, work in works.items():
            start = time.process_time()
            work()
            times[count].append(1e3 * (time.process_time() - start))
    return {count: statistics.median(each) for count, each in times.items()}


def open_as_the_window_does(path: Path) -> None:
    with open_file(path) as recording:
        for number in recording.query()[:40]:
            recording.summary(number)
        recording.counts()
        recording.family(recording.load(0).uid)


def peak_kb(path: Path) -> float:
    tracemalloc.start()
    open_as_the_window_does(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e3


def many_runs(folder: Path) -> None:
    games = [play("stacky/random", "random", seed) for seed in range(50)]
    paths = {count: folder / f"{count}.playhead" for count in (1000, 10_000)}
    for count, path in paths.items():
        write_recording(path, (dataclasses.replace(games[at % 50], uid=uuid.uuid4().hex) for at in range(count)))
    recordings = {count: open_file(path) for count, path in paths.items()}
    rows = {
        "Open, list 40, count, load one (ms)": median_ms(
            {count: lambda path=path: open_as_the_window_does(path) for count, path in paths.items()}
        ),
        "Peak Python memory for that (kB)": {count: peak_kb(path) for count, path in paths.items()},
        "Search and sort, once read (ms)": median_ms(
            {count: lambda r=each: r.query(sort="return", text="random") for count, each in recordings.items()}
        ),
    }
    print(f"{'Runs in a recording':40}{'1,000':>8}{'10,000':>8}{'ratio':>8}")
    for title, figures in rows.items():
        print(f"  {title:38}{figures[1000]:8.2f}{figures[10_000]:8.2f}{figures[10_000] / figures[1000]:8.2f}")
    for recording in recordings.values():
        recording.close()


def sizes(folder: Path) -> None:
    print("A file with one level 2 run (the larger of the agents random and best, seed 0)")
    for robot in ("point", "car", "racecar", "doggo", "ant"):
        found = []
        for agent in ("random", "best"):
            run = play(f"fading/{robot}-easy2", agent, 0)
            write_recording(folder / "one.playhead", [run], force=True)
            found.append(((folder / "one.playhead").stat().st_size, len(run.steps)))
        print(f"  {robot:8} {max(found)[0] / 1e3:4.0f} kB for {max(found)[1]} steps")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (record_overhead, many_runs, sizes):
            measure(Path(scratch))
