"""PHYRE in the window: placing balls, hints, the solution map, scores and the editor."""

import functools
from typing import TYPE_CHECKING

from ...ui.command import Command
from ..tool import Kit, Tool, own_tool, tool_command

if TYPE_CHECKING:
    from ...application import App


def _make_tool(app: "App") -> Tool:
    from .tool import BallTool

    return BallTool(app)


_tool = functools.partial(own_tool, simulator="phyre")
_command = functools.partial(tool_command, "phyre")


def _nudge(direction: str, dx: int, dy: int, growth: int = 0) -> Command:
    return Command(
        f"Nudge the ball {direction}" if not growth else f"Make the ball {direction}",
        "Scene",
        lambda app: _tool(app).nudge(dx, dy, growth) if _tool(app) else None,
        {1: "Shift+Up", -1: "Shift+Down"}.get(growth, direction.capitalize()),
        is_enabled=lambda app: _tool(app) and _tool(app).can_nudge,
        is_listed=lambda app: False,
        repeats=True,
    )


KIT = Kit(
    _make_tool,
    commands=(
        _command("Run the attempt", "run_attempt", "Enter", "play", when="can_run"),
        _command("Retry", "retry", "R", "rotate-left"),
        _command("Next puzzle", "open_next", "N", "forward"),
        _command("Hint", "next_hint", "H", "lightbulb"),
        _command("Solution map", "toggle_map", "M", "map", toggles="shows_map"),
        _command("Predict the path", "toggle_prediction", "P", "route", toggles="predicts"),
        _command("Add a ball mid-run", "toggle_adding", "", "circle-plus", toggles="is_adding"),
        _command("Run with no ball", "run_empty", "", "ban"),
        Command("You against the agents", "Scene", lambda app: _open_standings(app), icon="trophy", group="scores"),
        _nudge("left", -1, 0),
        _nudge("right", 1, 0),
        _nudge("up", 0, 1),
        _nudge("down", 0, -1),
        _nudge("larger", 0, 0, 1),
        _nudge("smaller", 0, 0, -1),
    ),
    gestures={
        "Press and drag": "Place a ball and size it; letting go runs the attempt",
        "Drag the ball": "Move it; by its rim, resize it",
    },
)


def _open_standings(app: "App") -> None:
    from .standings import StandingsDialog

    app.dialogs.open(StandingsDialog(app))
