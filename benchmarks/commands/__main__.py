"""Times every command through the shell, Python and the window, at a usual size and at ten times that.

    python benchmarks/commands [COMMAND ...] [--through shell python window] [--scale 1 10] [--seed N]

Times are CPU seconds over all processes, each beside a floor from the same run: the bare physics, reading or encoding.
In the shell and the window, where the work starts a process, the floor also holds the start of a Python with the
libraries that the work needs. What the window does without a job can therefore come in under its floor.

It needs Linux and the extra `dev`, and for the window Xvfb, Openbox and xdotool.
"""

import argparse
import compileall
import contextlib
import functools
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import floors
import in_window
import mujoco
from cases import CASES, Case
from clocks import adopt_orphans, cpu_s, least_s, others_cpu_s
from inputs import Inputs, UnavailableError
from playhead.sim.core.system.folders import cache_dir, data_dir
from window import Window

PLAYHEAD = [sys.executable, "-P", "-c", "from playhead.app.cli import main; main()"]
INTERFACES = ("shell", "python", "window")


class Timing(NamedTuple):
    case: Case
    scale: int
    interface: str
    spent_s: float
    floor_s: float

    @property
    def ratio(self) -> float:
        return self.spent_s / self.floor_s


def commands_without_a_case() -> set[str]:
    shown = subprocess.run([*PLAYHEAD, "--help"], capture_output=True, text=True, check=True).stdout
    listed = re.findall(r"^  (\S+)", shown.partition("\nCommands:\n")[2], re.MULTILINE)
    assert listed, f"Found no commands in:\n{shown}"
    return set(listed) - {case.command for case in CASES}


@contextlib.contextmanager
def _afresh() -> Iterator[None]:
    """Works in an empty folder, with no answer left in the cache by the try before."""
    shutil.rmtree(cache_dir() / "solution-maps", ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def _fresh_cpu_s(work: Callable[[], object]) -> float:
    with _afresh(), contextlib.redirect_stderr(io.StringIO()):
        return cpu_s(work)


def shell_s(case: Case, given: Inputs) -> float:
    command = [*PLAYHEAD, *(word.format(given=given) for word in case.shell.split())]

    def run() -> None:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[len(PLAYHEAD) :]} failed:\n{done.stdout}{done.stderr}"

    work = functools.partial(case.talk, command, given) if case.talk else run
    return least_s(lambda: _fresh_cpu_s(work))


def python_s(case: Case, given: Inputs) -> float:
    call = case.python(given)
    return least_s(lambda: _fresh_cpu_s(call), least_tries=2 if given.scale == 1 else 1)  # The first loads libraries.


def window_s(case: Case, given: Inputs, window: Window) -> float:
    with _afresh():
        window.do(in_window.start_afresh)
        case.window(window, given)
    return window.spent_s


def time_case(case: Case, given: Inputs, interfaces: list[str], window: Callable[[], Window]) -> Iterator[Timing]:
    interfaces = [name for name in interfaces if getattr(case, name)]
    if not interfaces:
        return
    bare_s = case.floor_s(given)
    for name in interfaces:
        if name == "python":
            yield Timing(case, given.scale, name, python_s(case, given), bare_s)
        else:
            spent_s = shell_s(case, given) if name == "shell" else window_s(case, given, window())
            yield Timing(case, given.scale, name, spent_s, bare_s + floors.start_s(case.libraries))


def print_summary(timings: list[Timing]) -> None:
    """Prints a table in Markdown, with each case's worst ratio at each size, the worst case first."""
    by_case: dict[str, list[Timing]] = {}
    for timing in sorted(timings, key=lambda each: -each.ratio):
        by_case.setdefault(timing.case.name, []).append(timing)
    print("\n| Command | Size | Floor | Usual | Ten times | Worst through |\n|---|---|---|---|---|---|")
    for name, (worst, *others) in by_case.items():
        ratios = [next((f"{t.ratio:.1f} x" for t in (worst, *others) if t.scale == scale), "") for scale in (1, 10)]
        print("|", " | ".join([name, worst.case.size, worst.case.floor, *ratios, worst.interface]), "|")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help='Such as render, or "render, a video".')
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--scale", nargs="+", type=int, choices=(1, 10), default=[1, 10], help="1 is a quick look.")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the scenes, the puzzle and the episodes.")
    parser.add_argument("--safety-python", metavar="PYTHON", help="Has safety-gymnasium, for confirm.")
    parser.add_argument("--phyre-wheel", default=os.environ.get("PLAYHEAD_PHYRE_WHEEL"), help="For tasks.")
    options = parser.parse_args()
    if unknown := set(options.commands) - {name for case in CASES for name in (case.name, case.command)}:
        parser.error(f"no case for {', '.join(unknown)}; choose from {'; '.join(case.name for case in CASES)}")
    return options


def main() -> None:
    options = parse_options()
    for folder in ("app", "renderers", "sim"):  # An install has bytecode, which a checkout may lack.
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)
    if missing := commands_without_a_case():
        sys.exit(f"benchmarks/commands/cases.py has no case for {', '.join(sorted(missing))}. Add one.")
    chosen = [case for case in CASES if not options.commands or {case.name, case.command} & set(options.commands)]
    adopt_orphans()
    mujoco.set_mju_user_warning(lambda text: None)  # It warns about Gymnasium's own models.
    timings: list[Timing] = []
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home = scratch / "home"
        home.mkdir()
        for tasks in data_dir().glob("phyre-tasks.*"):
            shutil.copy(tasks, home)
        os.environ["PLAYHEAD_HOME"] = str(home)
        window = functools.cache(lambda: Window(stack, home))
        extras = {"safety_python": options.safety_python, "wheel": options.phyre_wheel}
        sizes = [Inputs(scratch / f"x{scale}", seed=options.seed, scale=scale, **extras) for scale in options.scale]
        for case in chosen:
            for given in (each for each in sizes if case.grows or each.scale == 1):
                try:
                    for each in time_case(case, given, options.through, window):
                        timings.append(each)
                        times = f"{each.spent_s:7.3f} s against {each.floor_s:7.3f} s {each.ratio:6.1f} x"
                        print(f"{case.name:24} x{each.scale:<3} {each.interface:7} {times}", flush=True)
                except UnavailableError as error:
                    print(f"{case.name:24} not timed: {error}", flush=True)
        total_s = time.process_time() + others_cpu_s()
    print_summary(timings)
    print(f"\nSeed {options.seed}, {total_s / 60:.1f} CPU-minutes in all.")


if __name__ == "__main__":
    main()
