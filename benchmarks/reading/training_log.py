"""How long a `progress.csv` of 100,000 rows takes, against a plain pass with `csv.reader` and `float`.

python benchmarks/reading/training_log.py [--rows N]

Times are CPU seconds in one process, with the libraries loaded. The window's is that of its job and its thread.
"""

import argparse
import contextlib
import csv
import io
import pickle
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from playhead.app.cli import run_command
from playhead.sim.core.progress import finish
from playhead.sim.exchange.opening import importing_with_training, start_opening
from playhead.sim.recordings.editable import EditableRecording

NAMES = ("time/total_timesteps", "rollout/ep_rew_mean", "rollout/ep_len_mean", *(f"train/loss_{at}" for at in range(9)))


def write_log(folder: Path, row_count: int) -> Path:
    """Writes a log as Stable-Baselines3 does, with all of each number's digits."""
    folder.mkdir()
    values = np.random.default_rng(0).normal(size=(row_count, len(NAMES) - 1)).cumsum(axis=0)
    with (folder / "progress.csv").open("w", newline="") as file:
        csv.writer(file).writerows([NAMES, *([2048 * at, *row] for at, row in enumerate(values.tolist(), 1))])
    return folder


def plain_pass(folder: Path) -> None:
    with (folder / "progress.csv").open(newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for row in rows:
            list(map(float, row))


def command(*words: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert run_command([*map(str, words)]) == 0


def open_as_the_window_does(folder: Path) -> None:
    with start_opening(EditableRecording, folder) as recording:
        assert recording.spool is not None
        sent = pickle.dumps(finish(importing_with_training(folder, recording.spool, may_be_empty=False)))
        warnings, training = pickle.loads(sent)
        recording.refresh()
        recording.end_import(warnings)
        assert len(training.curves) == len(recording.curves) == len(NAMES) - 1


def cpu_s(work: Callable[[Path], None], folder: Path) -> float:
    start_s = time.process_time()
    work(folder)
    return time.process_time() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    row_count = parser.parse_args().rows
    works: dict[str, Callable[[Path], None]] = {
        "csv.reader and float": plain_pass,
        "inspect": lambda folder: command("inspect", folder),
        "render -o curves.pdf": lambda folder: command("render", folder, "-o", folder.parent / "curves.pdf"),
        "the window": open_as_the_window_does,
    }
    with tempfile.TemporaryDirectory() as scratch:
        small, large = write_log(Path(scratch, "small"), 10), write_log(Path(scratch, "large"), row_count)
        floor_s = min(cpu_s(plain_pass, large) for _ in range(3))
        for name, work in works.items():
            work(small)
            spent_s = floor_s if work is plain_pass else cpu_s(work, large)
            print(f"{name:22} {spent_s:6.2f} s {spent_s / floor_s:5.1f} x")


if __name__ == "__main__":
    main()
