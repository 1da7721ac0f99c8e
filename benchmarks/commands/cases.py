"""The table of cases: each command, the ways to give it, and its floor."""

import json
import os
import runpy
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import floors
import window as in_the_window
from inputs import Inputs
from playhead import sim
from playhead.sim import compat, phyre
from window import Window

# What a process has to load for the work, whoever writes it.
_PARSER = "import typer; app = typer.Typer(); app.command('a')(lambda a=0: a); app([], standalone_mode=False)"
_ARRAYS = f"import numpy, sqlite3; {_PARSER}"
_SCENES = f"import gymnasium; {_ARRAYS}"
_MUJOCO = f"import mujoco; {_SCENES}"
_SOLVER = f"from playhead.sim.phyre.world.engines.solver import loading; loading.program(); {_ARRAYS}"
_GL = f"import av; from playhead.renderers.gl.offscreen import gl_info; gl_info(); {_MUJOCO}"
_FIGURES = f"import matplotlib.figure, matplotlib.backends.backend_pdf; {_ARRAYS}"

_GAIT_STEPS = 400  # Of a generation with two pairs of candidates.
_FILM_PICTURES_PER_FRAME = 30 / 50
_STUDY_MAP_PLACES = 64**2


@dataclass(frozen=True, kw_only=True)
class Case:
    """One piece of work.

    Attributes:
        name: The command, and after a comma what tells it from the command's other cases.
        size: What it works on, at the usual size and at ten times that.
        floor: What the floor is, in words. `floor_s` measures it.
        libraries: Code that loads what the work needs. Where the work starts a process, that is part of the floor.
        shell: The words after `playhead`, in which `{given.NAME}` is an input.
        talk: Runs those words, if the command needs more than to be started.
        python: Gives the call to time, with its inputs made.
        window: Drives the window, and times a part of that.
        grows: Whether it has a size.
    """

    name: str
    size: str = ""
    floor: str = "start"
    floor_s: Callable[[Inputs], float] = lambda given: 0.0
    libraries: str
    shell: str = ""
    talk: Callable[[list[str], Inputs], None] | None = None
    python: Callable[[Inputs], Callable[[], object]] | None = None
    window: Callable[[Window, Inputs], None] | None = None
    grows: bool = True

    @property
    def command(self) -> str:
        return self.name.partition(",")[0]


def _each_run(path: Path, function: Callable[[sim.Run], object]) -> None:
    with sim.open_file(path) as recording:
        for run in recording:
            function(run)


def _on_first_run(path: Path, function: Callable[..., object], *arguments: object) -> None:
    with sim.open_file(path) as recording:
        function(recording.load(0), *arguments)


def _diff(path: Path) -> None:
    with sim.open_file(path) as recording:
        sim.first_difference(*recording)


def _table_of(path: Path) -> None:
    with sim.open_file(path) as recording:
        recording.to_dataframe()


def _import(path: Path) -> None:
    with sim.open_file(path) as recording:
        sim.write_recording("out.playhead", recording)


def _run_script(path: Path) -> None:
    with mock.patch.dict(os.environ):  # Or every later process would have the stand-ins too.
        compat.install()
        runpy.run_path(str(path))


def _call_tools(command: list[str], given: Inputs) -> None:
    """Asks the server about a moment of a run, again and again."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(method: str, **more: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **more}), file=server.stdin, flush=True)

        send("initialize", id=0, params=hello)
        server.stdout.readline()
        send("notifications/initialized")
        for number in range(1, given.calls + 1):
            arguments = {"file": given.few_runs.name, "run": 0, "frame": number}
            send("tools/call", id=number, params={"name": "inspect", "arguments": arguments})
            result = json.loads(server.stdout.readline())["result"]
            assert not result.get("isError"), result


CASES = (
    Case(name="--version", libraries="import typer", shell="--version", grows=False),
    Case(name="--help", libraries=_PARSER, shell="--help", grows=False),
    Case(name="list", libraries=_SCENES, shell="list", grows=False),
    Case(name="export-recorder", libraries=_PARSER, shell="export-recorder -o recorder.py", grows=False),
    Case(name="doctor", libraries=_GL, shell="doctor", grows=False),
    Case(
        name="run",
        size="1,000 / 10,000 steps",
        floor="Gymnasium's loop",
        floor_s=lambda given: floors.loop_s(given, given.steps),
        libraries=_MUJOCO,
        shell="run {given.own} --agent random --seed {given.seed} -o out.playhead",
        python=lambda given: partial(sim.play, given.own, "random", given.seed),
        window=in_the_window.run,
    ),
    Case(
        name="inspect",
        size="200 / 2,000 games",
        floor="printing the rows",
        floor_s=lambda given: floors.listing_s(given.many_games),
        libraries=_ARRAYS,
        shell="inspect {given.many_games}",
        python=lambda given: partial(_table_of, given.many_games),
        window=lambda window, given: window.time_opening(given.many_games),
    ),
    Case(
        name="inspect, a moment",
        size="1,000 / 10,000 steps",
        floor="reading",
        floor_s=lambda given: floors.reading_s(given.long_pair) / 2,
        libraries=_MUJOCO,
        shell="inspect {given.long_pair} --run 0 --at {given.late_frame}",
        python=lambda given: partial(_on_first_run, given.long_pair, sim.inspect, given.late_frame),
    ),
    Case(
        name="inspect, a training log",
        size="10,000 / 100,000 rows",
        floor="csv.reader",
        floor_s=lambda given: floors.log_s(given.training),
        libraries=_ARRAYS,
        shell="inspect {given.training}",
        python=lambda given: partial(_each_run, given.training, id),
        window=lambda window, given: window.time_opening(given.training),
    ),
    Case(
        name="import",
        size="10 / 100 episodes",
        floor="np.load and zlib",
        floor_s=lambda given: floors.npz_s(given.npz),
        libraries=_ARRAYS,
        shell="import {given.npz} -o out.playhead",
        python=lambda given: partial(_import, given.npz),
        window=lambda window, given: window.time_opening(given.npz),
    ),
    Case(
        name="export, NPZ",
        size="10 / 100 episodes",
        floor="reading and zlib",
        floor_s=lambda given: floors.repacking_s(given.many_runs),
        libraries=_ARRAYS,
        shell="export {given.many_runs} --to npz -o out.npz",
        window=lambda window, given: in_the_window.export(window, given.many_runs, "NPZ"),
    ),
    Case(
        name="export, CSV",
        size="2 / 20 episodes",
        floor="csv.writer",
        floor_s=lambda given: floors.tables_s(given.robot_runs[0], given.episodes),
        libraries=_MUJOCO,
        shell="export {given.few_runs} --to csv -o out.csv",
        window=lambda window, given: in_the_window.export(window, given.few_runs, "CSV"),
    ),
    Case(
        name="verify",
        size="1,000 / 10,000 steps",
        floor="Gymnasium's loop",
        floor_s=lambda given: floors.loop_s(given, given.steps),
        libraries=_MUJOCO,
        shell="verify {given.long_pair} --run 0",
        python=lambda given: partial(sim.verify, given.long_run),
        window=in_the_window.verify,
    ),
    Case(
        name="branch",
        size="the last 100 of 1,000 / 10,000 steps",
        floor="that loop and reading",
        floor_s=lambda given: floors.loop_s(given, 100) + floors.reading_s(given.long_pair),
        libraries=_MUJOCO,
        shell="branch {given.long_pair} --at {given.late_frame} --agent {given.policy} -o out.playhead",
        python=lambda given: partial(_on_first_run, given.long_pair, sim.branch, given.late_frame, given.policy),
        window=in_the_window.branch,
    ),
    Case(
        name="diff",
        size="1,000 / 10,000 steps",
        floor="reading",
        floor_s=lambda given: floors.reading_s(given.long_pair),
        libraries=_ARRAYS,
        shell="diff {given.long_pair} 0 1",
        python=lambda given: partial(_diff, given.long_pair),
        window=in_the_window.diff,
    ),
    Case(
        name="explain",
        size="2 / 20 episodes",
        floor="reading",
        floor_s=lambda given: floors.reading_s(given.few_runs),
        libraries=_MUJOCO,
        shell="explain {given.few_runs}",
        python=lambda given: partial(_each_run, given.few_runs, sim.explain),
        window=in_the_window.explain,
    ),
    Case(
        name="confirm",
        size="an episode",
        floor="the original",
        floor_s=floors.original_s,
        libraries=_MUJOCO,
        shell="confirm {given.goal_run} --python {given.safety_python} -o out.playhead",
        window=in_the_window.confirm,
        grows=False,
    ),
    Case(
        name="diagnose",
        size="2 / 20 games an experiment",
        floor="its games",
        floor_s=lambda given: floors.games_s(given, given.diagnosed_games),
        libraries=_SCENES,
        shell="diagnose stacky/random --agent greedy --episodes {given.episodes} --seed {given.seed}",
        python=lambda given: partial(sim.diagnose, "stacky/random", "greedy", episodes=given.episodes, seed=given.seed),
        window=in_the_window.diagnose,
    ),
    Case(
        name="whatif",
        size="one of 3 / 30 attempts",
        floor="its verdicts",
        floor_s=lambda given: floors.verdicts_s(given, given.whatif_tries),
        libraries=_SOLVER,
        shell="whatif {given.missed} -o out.playhead",
        python=lambda given: partial(sim.whatif, given.misses[0]),
        window=in_the_window.whatif,
    ),
    Case(
        name="hunt",
        size="20 / 200 tries",
        floor="the tries",
        floor_s=lambda given: floors.games_s(given, given.tries),
        libraries=_SCENES,
        shell="hunt stacky/random --agent greedy --tries {given.tries} --seed {given.seed} -o out.playhead",
        python=lambda given: partial(sim.hunt, "stacky/random", "greedy", given.tries, given.seed),
        window=in_the_window.hunt,
    ),
    Case(
        name="keep",
        size="1,000 / 10,000 steps",
        floor="reading and zlib",
        floor_s=lambda given: floors.repacking_s(given.long_pair) / 2,
        libraries=_MUJOCO,
        shell="keep {given.long_pair} --at {given.late_frame} --expect return>0 -o out.playhead",
        python=lambda given: partial(_on_first_run, given.long_pair, sim.keep, given.late_frame, "return>0"),
        window=in_the_window.keep,
    ),
    Case(
        name="check",
        size="2 / 20 cases",
        floor="physics",
        floor_s=lambda given: floors.robot_s(given, 500 * given.episodes),
        libraries=_MUJOCO,
        shell="check {given.cases} --agent random",
        python=lambda given: partial(sim.check, given.cases, "random"),
        window=in_the_window.check,
    ),
    Case(
        name="probe",
        size="5 / 50 episodes",
        floor="reading and lstsq",
        floor_s=floors.fitting_s,
        libraries=_MUJOCO,
        shell="probe {given.remembered_runs} -o out.playhead",
        window=in_the_window.probe,
    ),
    Case(
        name="render, a video",
        size="20 / 200 frames",
        floor="GL and x264",
        floor_s=lambda given: floors.video_s(
            given.robot_runs[0], round(_FILM_PICTURES_PER_FRAME * given.filmed_frames)
        ),
        libraries=_GL,
        shell="render {given.few_runs} --run 0 --to {given.filmed_frames} --size 640x360 --look debug -o out.mp4",
        python=lambda given: partial(
            sim.render, given.robot_runs[0], "out.mp4", to=given.filmed_frames, size="640x360", look="debug"
        ),
        window=in_the_window.video,
    ),
    Case(
        name="render, a replay",
        size="3 / 30 attempts",
        floor="physics",
        floor_s=lambda given: floors.rollouts_s(given, given.attempts),
        libraries=_SOLVER,
        shell="render {given.missed} --run all -o out.html",
        python=lambda given: partial(sim.render, given.missed, "out.html", run="all"),
        window=in_the_window.replay,
    ),
    Case(
        name="render, a training log",
        size="10,000 / 100,000 rows",
        floor="csv.reader",
        floor_s=lambda given: floors.log_s(given.training),
        libraries=_FIGURES,
        shell="render {given.training} -o out.pdf",
        python=lambda given: partial(sim.render, given.training, "out.pdf"),
    ),
    Case(
        name="map",
        size="32 / 128 places a side",
        floor="verdicts",
        floor_s=lambda given: floors.verdicts_s(given, given.resolution**2, radius_px=given.radius_px),
        libraries=_SOLVER,
        shell="map {given.puzzle} --radius {given.radius_px} --resolution {given.resolution} -o out.png",
        python=lambda given: partial(phyre.solution_map, given.task, given.radius_px, resolution=given.resolution),
    ),
    Case(
        name="map, live",
        size="256 places a side",
        floor="verdicts",
        floor_s=lambda given: floors.verdicts_s(given, 256**2, radius_px=in_the_window.MAPPED_RADIUS_PX),
        libraries=_SOLVER,
        window=in_the_window.solution_map,
        grows=False,
    ),
    Case(
        name="train",
        size="1 / 10 generations",
        floor="physics",
        floor_s=lambda given: floors.physics_s("playhead/AntFadingEasy0-v0", _GAIT_STEPS * given.scale),
        libraries=_MUJOCO,
        shell="train fading/ant-easy0 --agent gait --set steps={given.scale} --set pairs=2 --seed {given.seed} -o out",
    ),
    Case(
        name="eval",
        size="2 / 20 episodes",
        floor="physics",
        floor_s=lambda given: floors.robot_s(given, 1000 * given.episodes),
        libraries=_MUJOCO,
        shell="eval {given.robot} --agent random --episodes {given.episodes} --seed {given.seed} -o out.playhead",
        window=in_the_window.sweep,
    ),
    Case(
        name="study",
        size="3 / 30 people",
        floor="the map's verdicts",
        floor_s=lambda given: floors.verdicts_s(given, _STUDY_MAP_PLACES, radius_px=given.radius_px),
        libraries=f"{_SOLVER}; {_FIGURES}",
        shell="study {given.study} --report",
    ),
    Case(
        name="exec",
        size="2 / 20 episodes",
        floor="physics",
        floor_s=lambda given: floors.robot_s(given, 1000 * given.episodes),
        libraries=_MUJOCO,
        shell="exec {given.script}",
        python=lambda given: partial(_run_script, given.script),
    ),
    Case(
        name="mcp",
        size="5 / 50 calls",
        floor="reading",
        floor_s=lambda given: floors.reading_s(given.few_runs) * given.calls / given.episodes,
        libraries=f"import mcp.server; {_MUJOCO}",
        shell="mcp {given.few_runs.parent}",
        talk=_call_tools,
    ),
    Case(
        name="tasks",
        size="5,000 tasks",
        floor="lzma and zlib",
        floor_s=lambda given: floors.unpacking_s(given.wheel),
        libraries=_ARRAYS,
        shell="tasks install --from {given.wheel}",
        grows=False,
    ),
)
