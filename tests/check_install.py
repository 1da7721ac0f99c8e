"""Installs Playhead from a wheel and from a git URL into clean environments, and tries it there.

    python tests/check_install.py [--python PYTHON ...] [--no-gl]

On each Python, uv installs the wheel, with no pip, and pip installs the git URL. The wheel must hold every file of the
source folders. Each install must score official tasks as the checkout does, and the last must score RAND as PHYRE
does. PLAYHEAD_PHYRE_WHEEL spares the download of the official tasks.

It takes what is committed. The trials run in a folder with a `sim.py` and an `app.py` that raise if they are imported.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from PIL import Image
from uv import find_uv_bin

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests" / "support"))

from gui import virtual_display  # noqa: E402

PROGRAMS = "Scripts" if os.name == "nt" else "bin"
URL = f"git+{ROOT.as_uri()}"
SOURCE_FOLDERS = ("app", "assets", "renderers", "sim")
ADDRESSES = ("phyre/nudge:000", "stacky/random", "fading/racecar-easy1")
OFFICIAL_TASK = "phyre/00005:174"
PHYRES_RAND_AUCCESS = 13.44  # From running PHYRE on fold 0 of ball_within_template.


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE, **options).stdout


class User:
    """Someone with a project folder, a new data folder and no display, who starts Playhead with `command`."""

    def __init__(self, scratch, *command):
        self.command, self.folder = command, Path(tempfile.mkdtemp(prefix="a usér's project ", dir=scratch))
        for name in ("sim", "app"):
            (self.folder / f"{name}.py").write_text(f"raise SystemExit('The folder\\'s own {name}.py was imported')\n")
        self.environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "PYTHONPATH")}
        self.environment["PLAYHEAD_HOME"] = str(self.folder / "home")

    def playhead(self, line, *paths):
        return run(*self.command, *line.split(), *paths, cwd=self.folder, env=self.environment)

    def result(self, line):
        return json.loads(self.playhead(f"{line} --json").splitlines()[-1])

    def score_official_tasks(self):
        wheel = os.environ.get("PLAYHEAD_PHYRE_WHEEL")
        self.playhead("tasks install", *(["--from", Path(wheel).resolve()] if wheel else []))
        assert self.result(f"run {OFFICIAL_TASK} --agent best")["outcome"] == "solved"
        score = self.result("eval ball_cross_template --agent rand --set tasks=4 -o score.playhead")
        assert 0 < score["solved"] < score["tasks"], score
        return score

    def play(self):
        for address in ADDRESSES:
            result = self.result(f"run {address} --agent best")
            assert result["return"] > 0, result
        self.playhead("render stacky/random --agent random -o replay.html")
        assert "<script" in (self.folder / "replay.html").read_text(encoding="utf-8")

    def render(self):
        self.playhead(f"render {OFFICIAL_TASK} --agent best --size 320x180 --speed 8 -o vidéo.mp4")
        assert (self.folder / "vidéo.mp4").stat().st_size > 1000
        self.playhead("render stacky/random --agent random --look studio --size 320x180 -o frame.png")
        assert len(Image.open(self.folder / "frame.png").getcolors(320 * 180)) > 100, "The frame is all but blank"

    def window_opens(self):
        with virtual_display() as display, contextlib.ExitStack() as stack:
            environment = self.environment | {"DISPLAY": display}
            command = [*self.command, ADDRESSES[2], "--agent", "best"]
            window = subprocess.Popen(command, cwd=self.folder, env=environment)
            stack.callback(window.wait)
            stack.callback(window.terminate)
            run("xdotool", "search", "--sync", "--onlyvisible", "--name", "Playhead", env=environment, timeout=120)
            time.sleep(5)
            return window.poll() is None


def build_wheel(scratch):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, URL)
    wheel = next(scratch.glob("*.whl"))
    names = run("git", "ls-tree", "-r", "--name-only", "HEAD", *SOURCE_FOLDERS, cwd=ROOT).splitlines()
    committed = [name for name in names if not name.endswith(".d.ts")]  # Only TypeScript's check reads those.
    with zipfile.ZipFile(wheel) as archive:
        missing = {f"playhead/{name}" for name in committed} - set(archive.namelist())
    assert not missing, f"The wheel lacks {sorted(missing)}. See package-data in pyproject.toml."
    print(f"The wheel holds all {len(committed)} files, in {wheel.stat().st_size / 1e6:.1f} MB", flush=True)
    return wheel


def install_with_uv(python, requirement, folder):
    run(find_uv_bin(), "venv", "--quiet", "--python", python, folder)
    run(find_uv_bin(), "pip", "install", "--quiet", "--python", folder, requirement)
    run(folder / PROGRAMS / "python", "-c", "import importlib.util; assert not importlib.util.find_spec('pip')")


def install_with_pip(python, requirement, folder):
    run(python, "-m", "venv", folder)
    run(folder / PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--no-compile", requirement)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", action="append", help="a program; python3.11 and python3.14 by default")
    parser.add_argument("--no-gl", action="store_true", help="leave out the pictures and the window")
    options = parser.parse_args()
    pythons = options.python or ["python3.11", "python3.14"]
    if missing := [python for python in pythons if not shutil.which(python)]:
        parser.error(f"found no {' and no '.join(missing)}. Name each Python with --python")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wheel, folder = build_wheel(scratch), scratch / "env"
        checkouts_score = User(scratch, sys.executable, "-P", "-m", "playhead.app").score_official_tasks()
        routes = (("a wheel with uv", install_with_uv, wheel), ("a git URL with pip", install_with_pip, URL))
        for python in pythons:
            for route, install, requirement in routes:
                shutil.rmtree(folder, ignore_errors=True)
                install(shutil.which(python), requirement, folder)
                user = User(scratch, folder / PROGRAMS / "playhead")
                score = user.score_official_tasks()
                assert score == checkouts_score, (score, checkouts_score)
                user.play()
                if not options.no_gl:
                    user.render()
                    assert user.window_opens(), "The window closed by itself"
                print(f"{run(python, '--version').strip()}, from {route}: works", flush=True)
        auccess = user.result("eval ball_within_template --agent rand")["auccess"]
        assert abs(auccess - PHYRES_RAND_AUCCESS) < 0.3, auccess
        print(f"There RAND scores {auccess:.2f}, and {PHYRES_RAND_AUCCESS} in PHYRE")


if __name__ == "__main__":
    main()
