"""Installs Playhead from a wheel and from a git URL into clean environments, and tries it there.

    python tests/check_install.py [--python PYTHON ...] [--uv-python PYTHON] [--no-gl]

First uv installs the wheel on Python 3.14, with no pip. That one must fetch the official tasks, and score RAND as PHYRE
does. It needs `uv` on the PATH.

It takes what is committed. The trials run in a folder with a `sim.py` and an `app.py` that raise if they are imported.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests" / "support"))

from gui import virtual_display  # noqa: E402

PROGRAMS = "Scripts" if os.name == "nt" else "bin"
ADDRESSES = ("phyre/nudge:000", "stacky/random", "fading/racecar-easy1")
PHYRES_RAND_AUCCESS = 13.44  # From running PHYRE on fold 0 of ball_within_template.


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def window_opens(playhead, folder, environment):
    with virtual_display() as display, contextlib.ExitStack() as stack:
        environment = {**environment, "DISPLAY": display}
        window = subprocess.Popen([playhead, ADDRESSES[2], "--agent", "best"], cwd=folder, env=environment)
        stack.callback(window.wait)
        stack.callback(window.terminate)
        run("xdotool", "search", "--sync", "--onlyvisible", "--name", "Playhead", env=environment, timeout=120)
        time.sleep(5)
        return window.poll() is None


def try_install(python, requirement, scratch, has_gl):
    run(python, "-m", "venv", "--clear", scratch / "env")
    programs = scratch / "env" / PROGRAMS
    run(programs / "python", "-m", "pip", "install", "--quiet", requirement)
    folder, playhead = scratch / "a usér's project", programs / "playhead"
    folder.mkdir(exist_ok=True)
    for name in ("sim", "app"):
        (folder / f"{name}.py").write_text(f"raise SystemExit('The folder\\'s own {name}.py was imported')\n")
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    environment["PLAYHEAD_HOME"] = str(scratch / "home")
    for address in ADDRESSES:
        line = run(playhead, "run", address, "--agent", "best", "--json", cwd=folder, env=environment)
        assert json.loads(line)["return"] > 0, line
    if has_gl:
        video = folder / "vidéo.mp4"
        video.unlink(missing_ok=True)
        run(
            playhead,
            "render",
            ADDRESSES[0],
            "--agent",
            "best",
            "--size",
            "320x180",
            "-o",
            video,
            cwd=folder,
            env=environment,
        )
        assert video.stat().st_size > 1000
        assert window_opens(playhead, folder, environment), "The window closed by itself"


def try_uv(python, wheel, scratch):
    run("uv", "venv", "--quiet", "--python", python, scratch / "uv-env")
    programs = scratch / "uv-env" / PROGRAMS
    run("uv", "pip", "install", "--quiet", "--python", scratch / "uv-env", wheel)
    run(programs / "python", "-c", "import importlib.util; assert not importlib.util.find_spec('pip')")
    options = {"cwd": scratch, "env": os.environ | {"PLAYHEAD_HOME": str(scratch / "uv-home")}}
    run(programs / "playhead", "tasks", "install", **options)
    lines = run(programs / "playhead", "eval", "ball_within_template", "--agent", "rand", "--json", **options)
    score = json.loads(lines.splitlines()[-1])["auccess"]
    assert abs(score - PHYRES_RAND_AUCCESS) < 0.3, score
    print(f"{run(programs / 'python', '--version').strip()}, from a wheel with uv: rand scores {score:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", action="append")
    parser.add_argument("--uv-python", default="3.14", help="a version that uv finds or fetches, or a path")
    parser.add_argument("--no-gl", action="store_true", help="leave out the video and the window")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, url = Path(name), f"git+{ROOT.as_uri()}"
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, url)
        wheel = next(scratch.glob("*.whl"))
        try_uv(options.uv_python, wheel, scratch)
        for python in options.python or [sys.executable]:
            for kind, requirement in (("wheel", wheel), ("git URL", url)):
                try_install(python, requirement, scratch, not options.no_gl)
                print(f"{run(python, '--version').strip()}, from a {kind}: works")


if __name__ == "__main__":
    main()
