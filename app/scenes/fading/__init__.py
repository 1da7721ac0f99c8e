"""Fading in the window: driving, moving objects, the memory challenge and the layout editor."""

import functools
from typing import TYPE_CHECKING

from ..tool import Kit, Tool, tool_command

if TYPE_CHECKING:
    from ...shell.application import App

_command = functools.partial(tool_command, "fading")


def _make_tool(app: "App") -> Tool:
    from .tool import RobotTool

    return RobotTool(app)


KIT = Kit(
    _make_tool,
    commands=(
        _command("Memory challenge", "toggle_challenge", "M", "brain", toggles="is_challenge"),
        _command("Edit the layout", "edit_layout", "E", "pen-ruler", when="has_states"),
    ),
    gestures={
        "W, A, S, D": "Drive",
        "Click the floor": "Go there",
        "Drag an object": "Move the goal, a hazard, a vase or the robot",
    },
)
