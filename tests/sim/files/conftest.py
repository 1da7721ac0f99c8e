import json

import pytest
from playhead.app.cli import run_command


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
