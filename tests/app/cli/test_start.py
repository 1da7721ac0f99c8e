"""What keeps the start of a command and of the window short."""

import subprocess
import sys

import pytest
import typer
from playhead.app.cli import run_command
from playhead.app.shell import launch


def printed_by(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


def test_garbage_is_collected_while_a_command_works():
    script = """
import gc
from playhead.app import cli
from playhead.app.cli import play
play.run_quick = lambda *_: (print(gc.isenabled(), gc.get_freeze_count() > 10_000), exit())
cli.main(["list"])
"""
    assert printed_by(script) == ["True", "True"]


def test_the_windows_panels_and_commands_load_without_the_work_that_they_start():
    loaded = set(printed_by("import sys, playhead.app.shell.commands; print(*sys.modules)"))
    assert "playhead.app.features.diagnose.panel" in loaded
    heavy = {"PIL.Image", "matplotlib", "mcp", "mujoco", "numba", "playhead.sim.diagnosis.engine"}
    assert not loaded & {*heavy, "playhead.app.operations.evaluating", "playhead.app.operations.files.exporting"}


@pytest.mark.parametrize(
    "line",
    [
        "",
        "stacky/random runs.playhead",
        "--workspace film stacky/random --seed 07 --agent best --agent --follow",
        "runs.playhead --follow --run 3 --trust --frame 12",
        "--workspace=debug runs.playhead --seed=3 --run=0 --frame -1 --agent=mine:Policy,rate=2",
        "--agent= stacky/random,z=4 --frame=-1",
    ],
)
def test_plain_words_open_the_window_as_the_parser_would(line, monkeypatch):
    calls = []
    monkeypatch.setattr(launch, "open_window", lambda *given, **options: calls.append((given, options)))
    assert run_command([*line.split(), "--"]) == 0
    monkeypatch.setattr(typer.main, "get_command", None)
    assert run_command(line.split()) == 0
    assert calls[0] == calls[1]


@pytest.mark.parametrize("line", ["--follow=no", "--seed=-1", "--seed= 3", "--workspace=", "--agent", "-agent=best"])
def test_other_words_get_the_parsers_error(line, monkeypatch, capsys):
    monkeypatch.setattr(launch, "open_window", None)
    assert run_command(line.split()) == 2
    assert "See `playhead --help`" in capsys.readouterr().err
