"""The floors: the CPU seconds of a command's bare work, with nothing of Playhead around it.

Where the work is one thing done many times, a sample is timed and multiplied.
"""

import contextlib
import csv
import functools
import io
import lzma
import sqlite3
import struct
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import av
import gymnasium
import mujoco
import numpy as np
from clocks import cpu_s, least_s
from inputs import Inputs
from playhead.renderers.gl.offscreen import render_image
from playhead.sim import Run, phyre, play, registry
from playhead.sim.plugin import View

_ORIGINAL_EPISODE = """
import safety_gymnasium
env = safety_gymnasium.make("SafetyPointGoal1-v0")
env.reset(seed=0)
for _ in range(1000):
    env.step(env.action_space.sample())
"""


def _timed_s(work: Callable[[], object]) -> float:
    return least_s(lambda: cpu_s(work))


@functools.cache
def start_s(code: str) -> float:
    """A Python that runs `code`, which loads the libraries that some work cannot do without, and ends."""
    return _timed_s(lambda: subprocess.run([sys.executable, "-P", "-c", code], check=True, capture_output=True))


def physics_s(env_id: str, steps: int) -> float:
    """The ten calls of `mj_step` in each step of a Fading task, under random controls."""
    with gymnasium.make(env_id) as env:
        model, data = env.unwrapped.model, env.unwrapped.data
        controls = np.random.default_rng(0).uniform(-1, 1, (500, model.nu))

        def step_on() -> None:
            for control in controls:
                data.ctrl[:] = control
                mujoco.mj_step(model, data, 10)

        env.reset(seed=0)
        return _timed_s(step_on) * steps / len(controls)


def loop_s(given: Inputs, steps: int) -> float:
    """Gymnasium's own loop over the user's environment, with random actions."""
    with gymnasium.make(given.own_id) as env:
        env.reset(seed=given.seed)
        return _timed_s(lambda: [env.step(env.action_space.sample()) for _ in range(300)]) * steps / 300


def robot_s(given: Inputs, steps: int) -> float:
    return physics_s(f"playhead/{given.robot_id}", steps)


def games_s(given: Inputs, count: int) -> float:
    """Plain games of Stacky by `greedy`."""
    scene = registry.open_scene("stacky/random")
    return _timed_s(lambda: [play(scene, "greedy", given.seed + index) for index in range(5)]) * count / 5


def verdicts_s(given: Inputs, count: int, *, radius_px: int | None = None) -> float:
    """The solver's verdicts on one core: of valid actions, or with a radius, of places anywhere, valid or not."""
    rng = np.random.default_rng(given.seed)
    if radius_px is None:
        actions = np.array([each for each in rng.random((400, 3)) if phyre.place(given.task, each).valid])
    else:
        balls = (phyre.Ball(x, y, radius_px) for x, y in rng.integers(256, size=(400, 2)).tolist())
        actions = np.array([phyre.to_action([ball]) for ball in balls])
    return _timed_s(lambda: phyre.verdicts(given.task, actions, workers=1)) * count / len(actions)


def _query(path: Path, sql: str) -> list[tuple]:
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def _inflated(path: Path) -> list[bytes]:
    """The arrays of each run in a recording, as bytes. They follow a checksum, a length and a header."""
    chunks = (chunk for (chunk,) in _query(path, "SELECT chunk FROM bodies"))
    return [zlib.decompress(chunk[8 + struct.unpack_from("<I", chunk, 4)[0] :]) for chunk in chunks]


def listing_s(path: Path) -> float:
    """Printing a recording's table of runs."""
    return _timed_s(lambda: print(*_query(path, "SELECT * FROM runs"), sep="\n", file=io.StringIO()))


def reading_s(path: Path) -> float:
    return _timed_s(lambda: _inflated(path))


def repacking_s(path: Path) -> float:
    """Reading a recording, and compressing it again at zlib's quickest."""
    return _timed_s(lambda: [zlib.compress(each, 1) for each in _inflated(path)])


def npz_s(path: Path) -> float:
    """Reading every array of an NPZ file, and compressing it at zlib's quickest."""

    def repack() -> None:
        with np.load(path) as arrays:
            for name in arrays:
                zlib.compress(arrays[name].tobytes(), 1)

    return _timed_s(repack)


def tables_s(run: Run, count: int) -> float:
    """`csv.writer` on the steps and frames of `count` such runs."""
    tables = [rows.reshape(len(rows), -1) for part in (run.steps, run.frames) for rows in part.arrays().values()]
    return count * _timed_s(lambda: [csv.writer(io.StringIO()).writerows(rows.tolist()) for rows in tables])


def log_s(folder: Path) -> float:
    """A pass with `csv.reader` and `float`."""

    def read() -> None:
        with (folder / "progress.csv").open(newline="") as file:
            rows = csv.reader(file)
            next(rows)
            for row in rows:
                list(map(float, row))

    return _timed_s(read)


def rollouts_s(given: Inputs, count: int) -> float:
    """The solver playing attempts to their last frame."""
    actions = [run.actions[0] for run in given.misses]
    return _timed_s(lambda: [phyre.simulate(given.task, action) for action in actions]) * count / len(actions)


def video_s(run: Run, count: int) -> float:
    """GL and x264 on drawings that are at hand, at 640 x 360."""
    scene = registry.build(run.spec)
    drawings = [scene.draw(run, frame, View()) for frame in range(12)]

    def encode() -> None:
        with av.open(io.BytesIO(), "w", format="mp4") as container:
            stream = container.add_stream("libx264", 30, {"preset": "veryfast", "crf": "18"}, width=640, height=360)
            for drawing in drawings:
                picture = render_image(drawing, (640, 360), samples=4)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(stream.encode(None))

    return least_s(lambda: cpu_s(encode), least_tries=2) * count / len(drawings)


def fitting_s(given: Inputs) -> float:
    """Reading the runs, and one least-squares fit over all their steps."""
    states = np.random.default_rng(0).normal(size=(1000 * given.probed_runs, 60))
    return reading_s(given.remembered_runs) + _timed_s(lambda: np.linalg.lstsq(states, states[:, :2]))


def original_s(given: Inputs) -> float:
    """Safety-Gymnasium itself, from its start to the end of an episode."""
    command = [given.safety_python, "-c", _ORIGINAL_EPISODE]
    return cpu_s(lambda: subprocess.run(command, check=True, capture_output=True))


def unpacking_s(wheel: str) -> float:
    """Decompressing the tasks and the published solutions in PHYRE's wheel, and compressing the tasks again."""

    def repack() -> None:
        with zipfile.ZipFile(wheel) as archive:
            zlib.compress(lzma.decompress(archive.read("phyre/data/generated_tasks/tasks.bin.lzma")), 1)
            for template in (*range(25), *range(100, 125)):
                lzma.decompress(archive.read(f"phyre/data/evaluations/{template:05d}.lzma"))

    return _timed_s(repack)
