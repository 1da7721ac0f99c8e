"""Stacky-Block in the window: dropping blocks by mouse, and the design tool."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...ui.command import Command
from ..tool import Kit, Tool, tool_command

if TYPE_CHECKING:
    from ...shell.application import App


def _make_tool(app: "App") -> Tool:
    from .play import StackyTool

    return StackyTool(app)


def _is_open(app: "App") -> bool:
    return app.workspace.has_scene and app.workspace.run.spec.simulator == "stacky"


def _is_editing(app: "App") -> bool:
    return _is_open(app) and app.editor is not None


def _calling(method: str) -> Callable[["App"], Any]:
    """For a method of the design tool, or one that both tools have."""
    return lambda app: getattr(app.active_tool, method)()


def _new_brief(app: "App") -> None:
    from .editor import BriefEditor

    def start() -> None:
        app.open_address("stacky/random")
        app.open_editor(BriefEditor(app, app.workspace.run.spec))

    app.leave_editor(start)


_play_command = functools.partial(tool_command, "stacky")
_command = functools.partial(Command, is_enabled=_is_open, is_listed=_is_open, group="stacky")

KIT = Kit(
    _make_tool,
    commands=(
        _play_command("Take back the block", "take_back", "U", "rotate-left", when="has_blocks"),
        _play_command("Play this order against best", "challenge_best", "", "flag-checkered"),
        _play_command("Design a brief", "design", "E", "compass-drafting"),
        _command("Let best fill it", "Scene", _calling("let_best_fill"), "", "robot"),
        _command("Save the brief…", "File", _calling("save"), "Ctrl+S", "floppy-disk", is_enabled=_is_editing),
        dataclasses.replace(
            _play_command("Export the blocks as OBJ…", "export", "", "cube", when="has_blocks"), menu="File"
        ),
    ),
    new_scene=Command("New brief", "File", _new_brief, icon="plus"),
    gestures={
        "Click a column, or its square in the plan": "Drop the block there",
        "Drag": "Turn the camera",
        "Drag, in the design tool": "Paint the envelope; with Shift, erase it",
    },
)
