"""One real window, driven through the cases. What a person would set up first is not timed."""

import contextlib
import itertools
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import in_window
from clocks import is_any_other_running, others_cpu_s
from inputs import Inputs

_HERE = Path(__file__).parent
MAPPED_RADIUS_PX = 12
_POLL_S, _PATIENCE_S = 0.25, 900


class Window:
    """The window of `tests/support/gui.py`, which makes every draw call but fills no pixels.

    What a frame costs is for `window_speed.py` to say.

    Attributes:
        spent_s: The CPU time of the last `timing`, over the window, its workers and the X server.
    """

    def __init__(self, stack: contextlib.ExitStack, home: Path) -> None:
        sys.path.append(str(_HERE.parents[1] / "tests" / "support"))
        from gui import Gui, virtual_display

        path = os.pathsep.join(filter(None, [str(_HERE), os.environ.get("PYTHONPATH")]))
        display = stack.enter_context(virtual_display())
        self.gui = stack.enter_context(Gui(display, home, "--workspace", "debug", env={"PYTHONPATH": path}))
        for rigging in (in_window.watch_jobs, in_window.draw_rarely, in_window.hide_thumbnails):
            self.gui.ask(rigging)
        self.spent_s = 0.0
        self._outputs = (home.parent / f"written-{number}" for number in itertools.count())

    def do(self, function: Any, *arguments: object) -> None:
        self.gui.ask(function, *arguments)
        self.gui.settle()

    def rest(self) -> None:
        """Waits until the jobs have ended, and the worker that stands by for the next one has started."""
        deadline_s, quiet_polls = time.monotonic() + _PATIENCE_S, 0
        while quiet_polls < 2:
            assert time.monotonic() < deadline_s, "The window never came to rest."
            time.sleep(_POLL_S)
            is_busy = is_any_other_running() or self.gui.ask(in_window.is_at_work)
            quiet_polls = 0 if is_busy else quiet_polls + 1
        faults = self.gui.ask(in_window.faults)
        assert not faults, faults

    @contextlib.contextmanager
    def timing(self, job: str = "") -> Iterator[None]:
        """Times what the block starts, to its end. It must start a job whose title begins with `job`, if any."""
        self.gui.ask(in_window.drop_side_work)
        self.rest()
        self.gui.ask(in_window.take_jobs)
        start_s = others_cpu_s()
        yield
        self.rest()
        self.spent_s = others_cpu_s() - start_s
        titles = self.gui.ask(in_window.take_jobs)
        assert not job or any(title.startswith(job) for title in titles), f"No job {job!r} among {titles}"

    def open(self, path: Path, *, run: int = 0, frame: int = 0) -> None:
        self.do(in_window.open_path, str(path))
        self.gui.wait("viewer.has_scene", patience_s=_PATIENCE_S)
        self.do(in_window.go_to, run, frame)

    def open_scene(self, address: str, agent: str, seed: int) -> None:
        self.do(in_window.open_scene, address, seed)
        self.gui.wait("viewer.has_scene", patience_s=_PATIENCE_S)
        self.gui.ask(in_window.pick_agent, agent)

    def run(self, command_id: str, **fields: object) -> None:
        """Runs a command, and fills in the dialog that it opens."""
        self.gui.ask(in_window.run, command_id)
        if fields:
            self.gui.settle()
            self.gui.ask(in_window.fill_in, None, fields)

    def choose(self, path: Path, job: str) -> None:
        """Gives the file dialog a path, and times what follows."""
        self.gui.wait(in_window.is_asking_for_a_path)
        with self.timing(job):
            self.gui.ask(in_window.choose_path, str(path))

    def save(self, suffix: str, job: str) -> None:
        path = next(self._outputs).with_suffix(suffix)
        self.choose(path, job)
        assert path.exists(), f"The window did not write {path}: {self.gui.messages()}"

    def time_command(self, command_id: str, job: str = "") -> None:
        with self.timing(job):
            self.run(command_id)

    def time_click(self, button: str, job: str) -> None:
        self.gui.move(button)
        with self.timing(job):
            self.gui.xdotool("click", 1)

    def time_agent(self, command_id: str, steps: int) -> None:
        with self.timing():
            self.gui.ask(in_window.let_agent_play, command_id)
        assert self.gui.ask("viewer.run.last_frame") == steps

    def time_opening(self, path: Path) -> None:
        with self.timing():
            self.gui.ask(in_window.open_path, str(path))
        assert self.gui.ask("viewer.recording.title").startswith(path.stem)


def run(window: Window, given: Inputs) -> None:
    window.open_scene(given.own, "random", given.seed)
    window.time_agent("agent.watch", given.steps)


def branch(window: Window, given: Inputs) -> None:
    window.open(given.long_pair, frame=given.late_frame)
    window.gui.ask(in_window.choose_agent, given.policy)
    window.time_agent("agent.hand_over", given.steps)


def verify(window: Window, given: Inputs) -> None:
    window.open(given.long_pair)
    window.time_command("run.verify", "Verifying")


def diff(window: Window, given: Inputs) -> None:
    window.open(given.long_pair, run=1)
    with window.timing():
        window.run("compare.parent")
        window.do(in_window.run, "compare.difference")
    assert window.gui.ask("viewer.frame") >= given.late_frame


def keep(window: Window, given: Inputs) -> None:
    window.open(given.long_pair, frame=given.late_frame)
    with window.timing():
        window.run("why.keep")
        window.gui.click("Save…")
    asking_s = window.spent_s
    window.save(".playhead", "")
    window.spent_s += asking_s


def explain(window: Window, given: Inputs) -> None:
    window.open(given.few_runs)
    window.time_command("why.common", "Comparing")


def export(window: Window, path: Path, kind: str) -> None:
    window.open(path)
    window.run("file.export", _format=kind)
    window.gui.click("Export…")
    window.save(f".{kind.lower()}", "Exporting")


def confirm(window: Window, given: Inputs) -> None:
    window.open(given.goal_run)
    window.run("why.confirm")
    window.gui.click("##Python")
    window.gui.key("ctrl+a")
    window.gui.type(given.safety_python)
    window.time_click("Play there", "Confirming")


def diagnose(window: Window, given: Inputs) -> None:
    window.open_scene("stacky/random", "greedy", given.seed)
    window.do(in_window.run, "diagnose.choose")
    window.gui.ask(in_window.fill_in, "diagnose", {"_episodes": given.episodes, "_seed": given.seed})
    window.time_click("Diagnose the chosen agent", "Diagnosing")


def whatif(window: Window, given: Inputs) -> None:
    window.open(given.missed, frame=given.misses[0].last_frame)
    window.time_command("why.ask", "Asking why")


def hunt(window: Window, given: Inputs) -> None:
    window.open_scene("stacky/random", "greedy", given.seed)
    window.run("why.hunt", _tries=given.tries, _seed=given.seed)
    window.time_click("Hunt", "Hunting")


def check(window: Window, given: Inputs) -> None:
    window.open_scene(given.robot, "random", given.seed)
    window.run("why.check")
    window.gui.click("A case…")
    window.choose(given.cases, "Checking")


def probe(window: Window, given: Inputs) -> None:
    window.open(given.remembered_runs)
    window.time_command("memory.probe", "Probing")


def video(window: Window, given: Inputs) -> None:
    window.open(given.few_runs)
    window.do(in_window.film_up_to, given.filmed_frames)
    window.gui.wait("bench.shot.timeline", patience_s=_PATIENCE_S)
    window.do(in_window.change_film, [640, 360])
    window.run("film.write")
    window.save(".mp4", "Exporting")


def replay(window: Window, given: Inputs) -> None:
    window.open(given.missed)
    window.run("file.share", _text="all", _numbers=list(range(given.attempts)))
    window.gui.click("Save…")
    window.save(".html", "Sharing")


def solution_map(window: Window, given: Inputs) -> None:
    window.open_scene(given.puzzle, "random", given.seed)
    window.gui.ask(in_window.size_ball, MAPPED_RADIUS_PX)
    window.time_command("phyre.map", "Solution map")
    window.run("phyre.map")


def sweep(window: Window, given: Inputs) -> None:
    window.open_scene(given.robot, "random", given.seed)
    window.run("agent.sweep", _values="40", _episodes=given.episodes)
    window.gui.type("fade_steps")  # The first field has the keyboard.
    window.time_click("Start", "Sweeping")
