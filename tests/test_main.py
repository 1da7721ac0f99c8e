"""main.py, in a stand-in project that installs with no download."""

import os
import runpy
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from wheels import write_wheel

ROOT = Path(__file__).parents[1]
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
from wheels import write_wheel
def build_editable(folder, *_):
    program = {"playhead/app/__main__.py": "import sys; print(sys.argv[1:]); sys.exit(7)"}
    return write_wheel(folder, "playhead", "1", program, requires=["library>=1"]).name
"""


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "my clöne"
    clone.mkdir()
    for path in ("main.py", "tests/support/wheels.py"):
        shutil.copy(ROOT / path, clone)
    (clone / "pyproject.toml").write_text(PYPROJECT)
    (clone / "backend.py").write_text(BACKEND)
    for name in ("playhead", "venv", "pip"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    return clone


def start(clone, **variables):
    """The clone's parent is the home folder, the PATH and the package index."""
    folder = str(clone.parent)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "PIP_FIND_LINKS"), folder)
    environment |= {"PATH": folder, "PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1"} | variables
    command = [sys.executable, clone / "main.py", "run", "two words"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")


def test_it_installs_once_and_again_when_the_project_changes(clone, tmp_path):
    write_wheel(tmp_path, "library", "1", {})
    first, second = start(clone), start(clone)
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout) == (7, "['run', 'two words']\n")
    assert "Installing" in first.stderr and second.stderr == ""

    (clone / "pyproject.toml").write_text("not TOML")
    broken = start(clone)
    assert broken.returncode == 2 and "pip says why" in broken.stderr.splitlines()[-1]


def test_a_missing_wheel_is_told_from_a_missing_network(clone, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        offline = start(clone, PIP_NO_INDEX="0", PIP_INDEX_URL=url, PIP_RETRIES="1", no_proxy="127.0.0.1")
    assert offline.returncode == 2 and "Check the network" in offline.stderr.splitlines()[-1]

    nowhere = start(clone)
    assert nowhere.returncode == 2 and "no wheel of library>=1 for" in nowhere.stderr.splitlines()[-1]

    minor = 13 if sys.version_info.minor == 12 else 12
    write_wheel(tmp_path, "library", "1", {}, tag=f"cp3{minor}-none-any")
    elsewhere = start(clone)
    assert elsewhere.returncode == 2 and f"library>=1. Install Python 3.{minor}, then" in elsewhere.stderr
    assert "network" not in nowhere.stderr + elsewhere.stderr


def test_another_python_that_has_the_wheels_is_used(clone, tmp_path):
    for python in runpy.run_path(str(ROOT / "main.py"))["pythons"]():
        ask = [python, "-c", "import ensurepip, sys; print(sys.version_info.minor, sys.executable)"]
        minor, _, path = subprocess.run(ask, capture_output=True, text=True).stdout.strip().partition(" ")
        if minor and int(minor) != sys.version_info.minor:
            break
    else:
        pytest.skip("needs a second version of Python")
    write_wheel(tmp_path, "library", "1", {}, tag=f"cp3{minor}-none-any")
    assert start(clone, PATH=str(Path(path).parent)).returncode == 7
    assert f"version = 3.{minor}." in (clone / ".venv/pyvenv.cfg").read_text(encoding="utf-8")
