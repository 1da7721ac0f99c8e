"""PHYRE in the window: placing balls, hints, the solution map, scores and the editor."""

import functools
from typing import TYPE_CHECKING

from ...ui.command import Command
from ..tool import Kit, Tool, own_tool, tool_command

if TYPE_CHECKING:
    from ...shell.application import App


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


def _editor_command(title: str, method: str, keys: str, icon: str) -> Command:
    def is_open(app: "App") -> bool:
        return app.editor is not None and app.workspace.run.spec.simulator == "phyre"

    def run(app: "App") -> None:
        if is_open(app):
            getattr(app.editor, method)()

    return Command(title, "Edit", run, keys, icon, "puzzle", is_enabled=is_open, is_listed=is_open)


def _new_puzzle(app: "App") -> None:
    from ....sim.phyre.specs import spec_of
    from .editor.changes import starter_task
    from .editor.tool import PuzzleEditor

    def start() -> None:
        app.open_spec(spec_of(starter_task()))
        app.open_editor(PuzzleEditor(app, starter_task()))

    app.leave_editor(start)


def _open_standings(app: "App") -> None:
    from .standings import StandingsDialog

    app.dialogs.open(StandingsDialog(app))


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
        Command("You against the agents", "Scene", _open_standings, icon="trophy", group="scores"),
        _command("Edit the puzzle", "edit", "E", "pen-ruler"),
        _editor_command("Test the puzzle", "test", "Enter", "play"),
        _editor_command("Check the puzzle", "start_check", "", "clipboard-check"),
        _editor_command("Save the puzzle…", "ask_save", "Ctrl+S", "floppy-disk"),
        _editor_command("Duplicate the body", "duplicate", "Ctrl+D", "clone"),
        _editor_command("Delete the body", "delete", "Delete", "trash"),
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
    new_scene=Command("New puzzle", "File", _new_puzzle, "Ctrl+N", "plus"),
)
