"""What can be done to a run in a list: the menu under the right mouse button."""

import functools
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ....sim.core.run import Run
from ...state import annotations
from ...ui.dialogs import TextPrompt

if TYPE_CHECKING:
    from ...shell.application import App


def run_menu_ui(app: "App", number: int) -> None:
    """For the item before."""
    if not imgui.begin_popup_context_item():
        return
    workspace = app.workspace
    is_other = workspace.has_scene and number != workspace.run_number
    items = (
        ("Compare side by side", workspace.compare, is_other),
        ("Compare as a ghost", functools.partial(workspace.compare, is_ghost=True), is_other),
        ("Rename…", functools.partial(ask_name, app), True),
        ("Delete", functools.partial(annotations.delete_run, workspace), True),
    )
    for title, action, is_enabled in items:
        if imgui.menu_item(title, "", False, is_enabled)[0]:
            app.later(action, workspace.recording.load(number))
    imgui.end_popup()


def ask_name(app: "App", run: Run) -> None:
    app.dialogs.open(TextPrompt("Name the run", run.name, functools.partial(annotations.rename, app.workspace, run)))
