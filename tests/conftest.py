import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playhead.app.cli import run_command

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keeps the tests, and the processes they start, out of the user's own folders."""
    home = tempfile.mkdtemp(prefix="playhead-tests-")
    os.environ["PLAYHEAD_HOME"] = home
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))


@pytest.fixture(scope="session")
def reference():
    """The folder of data recorded from the originals."""
    folder = os.environ.get("PLAYHEAD_REFERENCE")
    if not folder:
        pytest.skip("PLAYHEAD_REFERENCE does not name the folder of reference data")
    assert Path(folder).is_dir(), f"PLAYHEAD_REFERENCE names {folder}, which is no folder"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def official_tasks():
    """Installs PHYRE's tasks in the tests' home, from PLAYHEAD_PHYRE_WHEEL if that is set."""
    wheel = os.environ.get("PLAYHEAD_PHYRE_WHEEL")
    command = [sys.executable, "-m", "playhead.app", "tasks", "install", *(["--from", wheel] if wheel else [])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode and not wheel and not os.environ.get("CI"):
        pytest.skip(f"The official tasks could not be fetched: {done.stderr.strip()}")
    assert done.returncode == 0, done.stderr


@pytest.fixture
def inspect(capsys):
    """The JSON lines that `playhead inspect` prints for a file."""

    def inspect(path, *options):
        capsys.readouterr()
        status = run_command(["inspect", str(path), "--json", *options])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return [json.loads(line) for line in printed.out.splitlines()]

    return inspect


@pytest.fixture
def refusal(capsys):
    """The one line with which a command refuses its input."""

    def refusal(*words):
        capsys.readouterr()
        status = run_command([str(word) for word in words])
        printed = capsys.readouterr()
        assert (status, printed.out, printed.err.count("\n")) == (2, "", 1), printed
        return printed.err

    return refusal


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """A data folder with no other test's autosaves in it."""
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path / "home"))
