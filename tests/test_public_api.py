"""What has been released keeps working. Lines may be added to public_api.txt, but never changed or removed.

To add the lines of a new name, run this file with Python.
"""

import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import Protocol

import gymnasium
import typer.main
from playhead.app import cli

PINNED = Path(__file__).with_name("public_api.txt")
PAGE = Path(__file__).parents[1] / "docs" / "python.md"


def documented_names():
    names = {}
    for module, listed in re.findall(
        r"^\| `(playhead\.(?:sim|app)[\w.]*)` \| (.*?) \|", PAGE.read_text(encoding="utf-8"), re.M
    ):
        names.setdefault(module, set()).update(re.findall(r"`(\w+)`", listed))
    return names


def parameter_lines(name, function):
    yield name
    is_error = isinstance(function, type) and issubclass(function, Exception)
    is_protocol = Protocol in getattr(function, "__bases__", ())
    for place, parameter in enumerate(
        () if is_error or is_protocol else inspect.signature(function).parameters.values()
    ):
        position = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
        yield f"{name}: {parameter.name} {position}"
        if parameter.default is not parameter.empty:
            yield f"{name}: {parameter.name} is optional"


def command_lines(name, command):
    yield name
    yield from (f"{name} {flag}" for parameter in command.params for flag in parameter.opts if flag.startswith("-"))
    for child_name, child in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {child_name}", child)


def surface():
    lines = {f"id {name}" for name in gymnasium.registry if name.startswith("playhead/")}
    for module, names in documented_names().items():
        for name in names:
            lines.update(parameter_lines(f"{module}.{name}", getattr(importlib.import_module(module), name)))
    for app in (cli.full_app(), cli._app_for([])):
        lines.update(command_lines("playhead", typer.main.get_command(app)))
    return lines


def test_nothing_released_is_gone_and_nothing_public_is_unpinned():
    assert surface() == set(PINNED.read_text().splitlines())


def test_the_manual_lists_what_the_modules_export():
    for module, names in documented_names().items():
        assert set(importlib.import_module(module).__all__) == names, module


def test_importing_loads_no_heavy_library():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, playhead.sim; print(*sys.modules)"], text=True)
    assert not {"pyglet", "av", "onnx", "onnxruntime", "torch", "mujoco"} & set(loaded.split())


if __name__ == "__main__":
    PINNED.write_text("\n".join(sorted(surface() | set(PINNED.read_text().splitlines()))) + "\n")
