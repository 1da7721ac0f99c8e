"""The window's speed and memory, beside an empty docked window in the same run. It needs Linux and a display:

    xvfb-run -s "-screen 0 1700x1060x24" python benchmarks/window_speed.py [PART ...] [--workspace W ...] [--quick]

Each part runs in a process of its own, with a scratch data folder. `start` and `frames` run once in each workspace.
"""

import argparse
import compileall
import ctypes
import dataclasses
import gc
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

EMPTY = [sys.executable, str(Path(__file__).parent / "scripts" / "empty_window.py")]
FIRST_FRAME = """
import os, sys, time
from playhead.app import cli
from playhead.app.shell import launch
prepare = launch.prepare_window
def report():
    import pyglet
    pyglet.gl.glFinish()
    print(time.time(), [line.split()[1] for line in open("/proc/self/status") if "VmRSS" in line][0], flush=True)
    os._exit(0)
def prepared(*args, **options):
    window = prepare(*args, **options)
    window.app.screen.after_frame.insert(0, report)
    return window
launch.prepare_window = prepared
cli.main()
"""
HEAVIEST = (
    ("phyre/00013:050", "rand"),
    ("stacky/random", "best"),
    ("fading/doggo-hard2", "best"),
    ("gym/Hopper-v5,terminate_when_unhealthy=False", "random"),
)
ROUNDS, FRAMES = (5, 12) if "WINDOW_SPEED_QUICK" in os.environ else (7, 40)


def first_frame(command: list[str]) -> tuple[float, float]:
    """Seconds from the start of a process to its first frame, and its memory then in MB."""
    started = time.time()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    shown, kilobytes, *_ = [*done.stdout.split(), 0]
    return float(shown) - started, float(kilobytes) / 1024


def medians(commands: list[list[str]]) -> list[tuple[float, float]]:
    rounds = [[first_frame(command) for command in commands] for _ in range(ROUNDS)]
    return [
        (statistics.median(s for s, _ in each), statistics.median(mb for _, mb in each))
        for each in zip(*rounds, strict=True)
    ]


def playhead(*args: str) -> list[str]:
    return [sys.executable, "-P", "-c", FIRST_FRAME, *args]


def start(workspace: str) -> None:
    for folder in ("app", "renderers", "sim"):  # An install has bytecode, which a checkout may lack.
        compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=1)
    (empty_s, _), (ours_s, _) = medians([EMPTY, playhead("--workspace", workspace)])
    print(f"First frame in {workspace}: {ours_s:.2f} s, {ours_s / empty_s:.2f} x the empty window's {empty_s:.2f} s")


def recordings() -> list[Path]:
    from playhead.sim.policies.playing import play
    from playhead.sim.recordings.writer import write_recording

    runs = [play("stacky/random", "random", seed) for seed in range(50)]
    for run in runs:
        run.failure = ""
    paths = [Path(os.environ["PLAYHEAD_HOME"]) / f"{count}.playhead" for count in (1000, 10_000)]
    for path in paths:
        write_recording(path, (dataclasses.replace(runs[i % 50], uid=uuid.uuid4().hex) for i in range(int(path.stem))))
    return paths


def many_runs() -> None:
    (few_s, few_mb), (many_s, many_mb) = medians([playhead(str(path)) for path in recordings()])
    print(
        f"10,000 runs: first frame after {many_s:.2f} s with {many_mb:.0f} MB, "
        f"{many_s / few_s:.2f} x and {many_mb / few_mb:.2f} x those of 1,000 runs"
    )


def lists() -> None:
    window = open_window(str(recordings()[1]))
    window.app.docking.panels["library"]._shows_variants = True
    left, top = window.native.get_location()
    subprocess.run(["xdotool", "mousemove", str(left + 130), str(top + 400)], check=True)

    def scroll() -> None:
        window.native.dispatch_event("on_mouse_scroll", 130, 500, 0, -1)
        draw(window)

    for title, count in (
        ("Runs", len(window.app.viewer.recording)),
        ("Library", len(window.app.bench.catalogue.entries())),
    ):
        window.app.reveal(title.lower())
        settle(window)
        still_s, scrolling_s = (
            mean_seconds(lambda: draw(window)),
            statistics.mean(mean_seconds(scroll) for _ in range(ROUNDS)),
        )
        print(f"{title}, {count:,} rows: {1e3 * scrolling_s:.1f} ms a scrolled frame, {scrolling_s / still_s:.2f} x")


def open_window(*targets: str, workspace: str | None = None) -> Any:
    from playhead.app.shell.launch import prepare_window

    window = prepare_window(list(targets), workspace=workspace)
    window.native.set_vsync(False)
    settle(window)
    return window


def draw(window: Any) -> None:
    window.native.dispatch_events()
    window.app.wake()
    window.tick()


def settle(window: Any, seconds: float = 1.5) -> None:
    """Until the thumbnails have come and the spare worker has started."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline or window.app.bench.jobs:
        draw(window)
        time.sleep(0.02)


def mean_seconds(step: Callable[[], object]) -> float:
    started = time.perf_counter()
    for _ in range(FRAMES):
        step()
    return (time.perf_counter() - started) / FRAMES


def frames(workspace: str) -> None:
    from playhead.sim.phyre.tasks import archive
    from playhead.sim.policies.playing import play

    window = open_window(workspace=workspace)
    app, playback, in_python = window.app, window.app.bench.playback, [0.0]

    def timed(function: Callable[..., object]) -> Callable[..., None]:
        def call(*args: object) -> None:
            started = time.thread_time()
            function(*args)
            in_python[0] += time.thread_time() - started

        return call

    app.update, app.ui = timed(app.update), timed(app.ui)

    def seek() -> None:
        playback.seek(random.randrange(playback.last_frame + 1))
        draw(window)

    with subprocess.Popen(EMPTY, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        peer.stdout.readline()
        for address, agent in HEAVIEST:
            address = address if "phyre" not in address or archive.is_installed() else "phyre/dominoes:000"
            run = play(address, agent, 1)
            app.viewer.recording.add(run)
            app.viewer.show(run)
            settle(window)
            # Play stops at the frame where a miss is decided.
            last_frame = app.tool.decided_frame(run) if workspace == "play" else playback.last_frame
            rows = []
            for _ in range(ROUNDS):
                subprocess.run(["xdotool", "search", "--name", "^Empty$", "windowraise"], check=True)
                print(FRAMES, file=peer.stdin, flush=True)
                empty_s, empty_cpu_s = map(float, peer.stdout.readline().split())
                subprocess.run(["xdotool", "search", "--name", "Playhead$", "windowraise"], check=True)
                playback.seek(random.uniform(0.2, 0.6) * last_frame)
                playback.loops = True
                playback.play()
                draw(window)
                in_python[0], started_cpu_s = 0.0, time.process_time()
                played_s = mean_seconds(lambda: draw(window))
                cpu_ratio = (time.process_time() - started_cpu_s) / FRAMES / empty_cpu_s
                rows.append((empty_s, played_s, cpu_ratio, in_python[0] / FRAMES, mean_seconds(seek)))
            empty_s, played_s, cpu_ratio, python_s, seek_s = map(statistics.median, zip(*rows, strict=True))
            print(
                f"{address} in {workspace}, {run.frame_count} frames: a played frame takes {1e3 * played_s:.1f} ms, "
                f"{played_s / empty_s:.2f} x the empty window's {1e3 * empty_s:.1f} ms "
                f"({cpu_ratio:.2f} x in CPU time), with {1e3 * python_s:.1f} ms in Python and the GL calls it makes; "
                f"a random seek takes {seek_s / played_s:.2f} x that"
            )


def long_run() -> None:
    """The timeline of a robot's run, and of the same run repeated a hundred times."""
    import numpy as np
    from playhead.sim.core.columns import Columns
    from playhead.sim.policies.playing import play

    def repeated(columns: Columns) -> Columns:
        count = len(short.steps)  # There is one more frame than steps.
        return Columns(
            {name: np.concatenate([rows[:-count], *[rows[-count:]] * 100]) for name, rows in columns.arrays().items()}
        )

    window, short = open_window(workspace="debug"), play("fading/point-easy1", "random", 1)
    long = dataclasses.replace(short, uid=uuid.uuid4().hex, frames=repeated(short.frames), steps=repeated(short.steps))
    long.steps["end_frame"][:] = np.arange(1, len(long.steps) + 1)
    viewer, timeline = window.app.viewer, window.app.docking.panels["timeline"]
    factors = itertools.cycle([1.2] * 10 + [1 / 1.2] * 10)

    def zoom() -> None:
        timeline.zoom(next(factors))
        draw(window)

    def scrub() -> None:
        viewer.playback.seek(random.randrange(viewer.playback.last_frame))
        draw(window)

    def play_on() -> None:
        viewer.playback.play()
        draw(window)

    rows = []
    for run in (short, long):
        viewer.recording.add(run)
        viewer.show(run)
        settle(window)
        rows.append([statistics.median(mean_seconds(step) for _ in range(3)) for step in (play_on, scrub, zoom)])
    for name, short_s, long_s in zip(("played", "scrubbed", "zoomed"), *rows, strict=True):
        print(f"{len(long.steps):,} frames, {name}: {1e3 * long_s:.1f} ms, {long_s / short_s:.2f} x that of 1,000")


def verdict() -> None:
    window = open_window("phyre/dominoes:000")
    app, counts, seconds = window.app, [], []
    viewport = app.docking.panels["stage"]
    for attempt in range(ROUNDS):
        app.open_scene("phyre/dominoes:000")
        settle(window, 0.3)
        x, y = viewport.projection.to_pixel((20 + 3 * attempt, 230)) + viewport.origin + window.native.get_location()
        subprocess.run(["xdotool", "mousemove", str(int(x)), str(int(y)), "mousedown", "1"], check=True)
        settle(window, 0.3)
        subprocess.run(["xdotool", "mouseup", "1"], check=True)
        started, count = time.perf_counter(), 0
        while not app.viewer.run.is_finished:
            assert count < 100, "The release made no attempt"
            draw(window)
            count += 1
        counts.append(count)
        seconds.append(time.perf_counter() - started)
    print(f"Mouse release to a verdict: at most {max(counts)} frame(s), {1e3 * statistics.median(seconds):.0f} ms")


def idle() -> None:
    import pyglet

    window = open_window("fading/doggo-hard2")
    marks: list[float] = []
    pyglet.clock.schedule_once(lambda _: marks.append(time.process_time()), 2)
    pyglet.clock.schedule_once(lambda _: (marks.append(time.process_time()), pyglet.app.exit()), 12)
    window.run()
    print(f"Paused and untouched: {(marks[1] - marks[0]) / 10:.1%} of a core")


def switches() -> None:
    window = open_window()
    from pyglet import gl

    kinds = (gl.glIsTexture, gl.glIsBuffer, gl.glIsFramebuffer, gl.glIsRenderbuffer, gl.glIsVertexArray, gl.glIsProgram)
    addresses = ["phyre/lever:000", "stacky/random", "fading/doggo-hard2", "phyre/rendezvous:003", "fading/car-easy1"]
    readings = []
    for count in (100, 500):
        for index in range(count):
            window.app.open_scene(addresses[index % len(addresses)], index)
            draw(window)
            draw(window)
        settle(window)
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # glibc holds on to 80 to 200 MB that are free.
        megabytes = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        readings.append((megabytes, sum(bool(is_one(name)) for is_one in kinds for name in range(1, 20_000))))
    (before_mb, before), (after_mb, after) = readings
    print(f"500 switches after 100 to warm up: {before_mb:.0f} to {after_mb:.0f} MB, {before} to {after} GL objects")


PARTS = {part.__name__: part for part in (start, frames, long_run, verdict, idle, many_runs, lists, switches)}
IN_EACH_WORKSPACE = ("start", "frames")
WORKSPACES = ("play", "debug", "film")

if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        PARTS[sys.argv[2]](*sys.argv[3:])
        sys.exit()
    from playhead.sim.core.system.folders import data_dir

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--workspace", nargs="+", choices=WORKSPACES, default=WORKSPACES)
    parser.add_argument("--quick", action="store_true", help="fewer rounds of fewer frames")
    options = parser.parse_args()
    if options.quick:
        os.environ["WINDOW_SPEED_QUICK"] = "1"
    for name in options.parts:
        for words in [[name, each] for each in options.workspace] if name in IN_EACH_WORKSPACE else [[name]]:
            with tempfile.TemporaryDirectory() as home:
                for tasks in data_dir().glob("phyre-tasks.*"):
                    (Path(home) / tasks.name).symlink_to(tasks)
                subprocess.run(
                    [sys.executable, __file__, "--here", *words], env=os.environ | {"PLAYHEAD_HOME": home}, check=True
                )
