"""What can be done to a run in a list: the menu under the right mouse button."""

import functools

from imgui_bundle import imgui

from ....sim.core.run import Run
from ...plugin import Context
from ...state import annotations
from ...ui.dialogs import TextPrompt


def run_menu_ui(ctx: Context, number: int) -> None:
    """For the item before."""
    if not imgui.begin_popup_context_item():
        return
    viewer = ctx.bench.viewer
    is_other = viewer.has_scene and number != viewer.run_number
    items = (
        ("Compare side by side", viewer.compare, is_other),
        ("Compare as a ghost", functools.partial(viewer.compare, is_ghost=True), is_other),
        ("Add to the film", functools.partial(ctx.run, "film.add"), True),
        ("Rename…", functools.partial(ask_name, ctx), True),
        ("Delete", functools.partial(annotations.delete_run, viewer), True),
    )
    for title, action, is_enabled in items:
        if imgui.menu_item(title, "", False, is_enabled)[0]:
            ctx.later(action, viewer.recording.load(number))
    if imgui.menu_item("Share…", "", False)[0]:
        ctx.later(ctx.run, "file.share", [number])
    imgui.end_popup()


def ask_name(ctx: Context, run: Run) -> None:
    ctx.ask(TextPrompt("Name the run", run.name, functools.partial(annotations.rename, ctx.bench.viewer, run)))
