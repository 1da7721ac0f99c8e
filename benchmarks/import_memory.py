"""Peak memory and time of `inspect` and `import`, for a number of episodes and for ten times as many."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import psutil
from playhead.sim import Run, play, write_recording

TASK = "SafetyCarGoal2Gymnasium-v0"


def playhead(*words: object) -> tuple[float, float]:
    """Runs a command, and returns its seconds and the peak MB of it and its workers together."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "playhead.app", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        top = psutil.Process(process.pid)
        while process.poll() is None:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in (top, *top.children(recursive=True))))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - started, peak / 2**20


def table(run: Run, count: int) -> dict[str, np.ndarray]:
    obs, is_last = run.frames["obs"], np.arange(len(run.steps)) == len(run.steps) - 1
    one = (obs[:-1], obs[1:], run.actions, run.rewards, run.costs, is_last)
    names = ("observations", "next_observations", "actions", "rewards", "costs", "timeouts")
    return {name: np.concatenate([values.astype(np.float32)] * count) for name, values in zip(names, one, strict=True)}


def dsrl_hdf5(folder: Path, run: Run, count: int) -> Path:
    with h5py.File(path := folder / f"{TASK}.hdf5", "w") as file:
        for name, values in table(run, count).items():
            file.create_dataset(name, data=values, compression="gzip", compression_opts=1)
    return path


def flat_npz(folder: Path, run: Run, count: int) -> Path:
    np.savez(path := folder / f"{TASK}.npz", **table(run, count))  # pyright: ignore[reportArgumentType]
    return path


def npz_folder(folder: Path, run: Run, count: int) -> Path:
    arrays = {"obs": run.frames["obs"], "action": run.actions, "reward": run.rewards, "cost": run.costs}
    np.savez(folder / "0.npz", meta=json.dumps({"env_id": TASK}), **arrays)
    for number in range(1, count):
        os.link(folder / "0.npz", folder / f"{number}.npz")
    return folder


def stacky_export(kind: str) -> Callable[[Path, Run, int], Path]:
    """Short games, ten to an episode of the others: here it is the number of arrays that could take memory."""

    def write(folder: Path, run: Run, count: int) -> Path:
        write_recording(
            folder / "games.playhead", (play("stacky/random", "random", seed) for seed in range(10 * count))
        )
        playhead("export", folder / "games.playhead", "--to", kind, "-o", folder / "games-v0")
        return folder / "games-v0"

    return write


FILES = {
    "DSRL HDF5": dsrl_hdf5,
    "Flat NPZ": flat_npz,
    "Folder of NPZ": npz_folder,
    "Stacky NPZ export": stacky_export("npz"),
    "Stacky Minari export": stacky_export("minari"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--only", default="", help="a word of a file's name")
    arguments = parser.parse_args()
    run = play("fading/car-easy2,fade_steps=0", "random")
    print("| File | Command | MB | MB at ten times | Memory | Time |\n|---|---|---|---|---|---|")
    for name, write in ((name, write) for name, write in FILES.items() if arguments.only in name):
        found: dict[str, list[tuple[float, float]]] = {"inspect": [], "import": []}
        for count in (arguments.episodes, 10 * arguments.episodes):
            with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as target:
                path = write(Path(source), run, count)
                found["inspect"].append(playhead("inspect", path))
                found["import"].append(playhead("import", path, "-o", Path(target, "out.playhead")))
        for command, ((seconds, memory), (more_seconds, more_memory)) in found.items():
            ratios = f"{more_memory / memory:.2f} x | {more_seconds / seconds:.1f} x ({more_seconds:.0f} s)"
            print(f"| {name} | `{command}` | {memory:.0f} | {more_memory:.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
