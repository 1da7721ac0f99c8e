"""Stacky-Block in the window: dropping blocks by mouse, and the design tool."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...ui.command import Command
from ..tool import Kit, Tool

if TYPE_CHECKING:
    from ...application import App


def _make_tool(app: "App") -> Tool:
    from .play import StackyTool

    return StackyTool(app)


def _is_open(app: "App") -> bool:
    return app.workspace.has_scene and app.workspace.run.spec.simulator == "stacky"


def _is_playing(app: "App") -> bool:
    return _is_open(app) and app.editor is None


def _is_editing(app: "App") -> bool:
    return _is_open(app) and app.editor is not None


def _has_blocks(app: "App") -> bool:
    return _is_playing(app) and app.workspace.frame > 0


def _calling(method: str) -> Callable[["App"], Any]:
    return lambda app: getattr(app.active_tool, method)()


_command = functools.partial(Command, menu="Scene", is_enabled=_is_playing, is_listed=_is_open, group="stacky")
_file_command = functools.partial(_command, menu="File")

KIT = Kit(
    _make_tool,
    commands=(
        _command(
            "Take back the block", run=_calling("take_back"), keys="U", icon="rotate-left", is_enabled=_has_blocks
        ),
        _command("Play this order against best", run=_calling("challenge_best"), icon="flag-checkered"),
        _command("Design a brief", run=_calling("design"), keys="E", icon="compass-drafting"),
        _command("Let best fill it", run=_calling("let_best_fill"), icon="robot", is_enabled=_is_open),
        _file_command(
            "Save the brief…", run=_calling("save"), keys="Ctrl+S", icon="floppy-disk", is_enabled=_is_editing
        ),
        _file_command("Export the blocks as OBJ…", run=_calling("export"), icon="cube", is_enabled=_has_blocks),
    ),
    gestures={
        "Click a column, or its square in the plan": "Drop the block there",
        "Drag": "Turn the camera",
        "Drag, in the design tool": "Paint the envelope; with Shift, erase it",
    },
)
