"""The command table. Menus, shortcuts, the palette, the help and the manual's list of keys all come from it."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...sim import registry
from ...sim.core.run import REPLAY_DIFFERS
from ...sim.core.view import Orbit
from ..features.debug.run_export import RunExportDialog
from ..features.debug.run_menu import ask_name
from ..features.film.panel import export_commands
from ..scenes.tool import kits
from ..state import annotations
from ..state.settings import SCALES
from ..ui.command import Command
from . import actions
from .help import HelpDialog
from .layout import PANELS
from .palette import Palette

if TYPE_CHECKING:
    from .application import App

MENUS = ("File", "Edit", "Scene", "Playback", "Debug", "View", "Help")
GESTURES = {
    "Wheel": "Zoom",
    "Right drag": "Turn the camera; in 2D, pan",
    "Middle drag, or Shift and right drag": "Pan",
    "Ctrl and click": "Select an object",
    "Right click on a run": "Compare, rename or delete it",
}


def command_table() -> list[Command]:
    """A simulator's own commands come last."""
    own = [command for kit in kits().values() for command in kit.all_commands]
    return [*_file(), *_edit(), *_scene(), *_playback(), *_debug(), *_view(), *_help(), *own]


def has_run(app: "App") -> bool:
    """A scene is open, and no editor covers it."""
    return app.workspace.has_scene and app.editor is None


def _has_kept_run(app: "App") -> bool:
    return has_run(app) and app.workspace.run_number is not None


def _is_comparing(app: "App") -> bool:
    return has_run(app) and app.workspace.comparison is not None


def _file() -> list[Command]:
    command = functools.partial(Command, menu="File")
    of_runs = functools.partial(command, is_enabled=lambda app: len(app.workspace.recording), group="save")
    return [
        command("Open…", run=lambda app: app.files.ask_open(), keys="Ctrl+O", icon="folder-open"),
        command("Open my games", run=lambda app: app.files.open_games()),
        of_runs("Save", run=lambda app: app.files.save(app.workspace.recording), keys="Ctrl+S", icon="floppy-disk"),
        of_runs("Save as…", run=lambda app: app.files.save(app.workspace.recording, asks=True), keys="Ctrl+Shift+S"),
        of_runs("Export runs…", run=lambda app: app.dialogs.open(RunExportDialog())),
        *export_commands(),
        command("Close the recording", run=actions.close_recording, keys="Ctrl+W", icon="xmark", group="close"),
        command("Quit", run=lambda app: app.quit(), keys="Ctrl+Q", group="close"),
    ]


def _edit() -> list[Command]:
    command = functools.partial(Command, menu="Edit")
    of_run = functools.partial(command, is_enabled=_has_kept_run, group="run")
    return [
        command("Undo", run=actions.undo, keys="Ctrl+Z", icon="rotate-left", is_enabled=actions.can_undo),
        command("Redo", run=actions.redo, keys="Ctrl+Shift+Z", icon="rotate-right", is_enabled=actions.can_redo),
        of_run("Rename the run", run=lambda app: ask_name(app, app.workspace.run), keys="F2", icon="pen"),
        of_run("Add a bookmark", run=actions.ask_bookmark, keys="B", icon="bookmark"),
        of_run(
            "Delete the run",
            run=lambda app: annotations.delete_run(app.workspace, app.workspace.run),
            keys="Delete",
            icon="trash",
        ),
    ]


def _scene() -> list[Command]:
    command = functools.partial(Command, menu="Scene", is_enabled=has_run)
    of_agent = functools.partial(command, group="agent")
    return [
        command("Library", run=actions.go_home, keys="Ctrl+L", icon="house", is_enabled=lambda app: True),
        command("Open an address…", run=actions.ask_address, is_enabled=lambda app: True),
        command("Start again", run=actions.start_again, keys="Backspace", icon="arrow-rotate-left"),
        of_agent("Watch the agent", run=lambda app: actions.hand_over(app, from_start=True), keys="G", icon="robot"),
        of_agent(
            "Hand over to the agent",
            run=actions.hand_over,
            keys="Shift+G",
            icon="code-branch",
            is_enabled=lambda app: has_run(app) and app.pilot.can_act,
        ),
        of_agent(
            "Stop the agent",
            run=lambda app: app.pilot.stop_agents(),
            icon="stop",
            is_enabled=lambda app: app.pilot.agents,
        ),
    ]


def _playback() -> list[Command]:
    command = functools.partial(Command, menu="Playback", is_enabled=has_run)

    def stepping(title: str, frames: int, keys: str, icon: str = "") -> Command:
        return command(title, run=lambda app: app.workspace.playback.step(frames), keys=keys, icon=icon, repeats=True)

    def calling(title: str, method: str, *args: object, keys: str = "", icon: str = "", group: str = "") -> Command:
        return command(
            title, run=lambda app: getattr(app.workspace.playback, method)(*args), keys=keys, icon=icon, group=group
        )

    return [
        calling("Play or pause", "toggle", keys="Space", icon="play"),
        stepping("Step back", -1, "Left", "backward-step"),
        stepping("Step forward", 1, "Right", "forward-step"),
        stepping("Ten frames back", -10, "Shift+Left"),
        stepping("Ten frames forward", 10, "Shift+Right"),
        calling("First frame", "seek", 0, keys="Home", icon="backward-fast"),
        calling("Last frame", "seek_end", keys="End", icon="forward-fast"),
        calling("Slower", "change_speed", -1, keys="-", group="speed"),
        calling("Faster", "change_speed", 1, keys="=", group="speed"),
        command(
            "Loop",
            run=lambda app: app.workspace.playback.toggle_loop(),
            is_on=lambda app: app.workspace.playback.loops,
            keys="L",
            icon="repeat",
            group="span",
        ),
        calling("Set the in point", "mark_in", keys="I", icon="right-from-bracket", group="span"),
        calling("Set the out point", "mark_out", keys="O", icon="right-to-bracket", group="span"),
        calling("Clear the in and out points", "clear_span", keys="Shift+I", group="span"),
    ]


def _debug() -> list[Command]:
    command = functools.partial(Command, menu="Debug", is_enabled=has_run)
    of_pair = functools.partial(command, is_enabled=_is_comparing, group="compare")
    return [
        command("Previous marker", run=lambda app: actions.go_to_marker(app, -1), keys=",", icon="angles-left"),
        command("Next marker", run=lambda app: actions.go_to_marker(app, 1), keys=".", icon="angles-right"),
        command("Previous run", run=lambda app: actions.go_to_run(app, -1), keys="PageUp", is_enabled=_has_kept_run),
        command("Next run", run=lambda app: actions.go_to_run(app, 1), keys="PageDown", is_enabled=_has_kept_run),
        command(
            "Compare with the parent",
            run=actions.compare_with_parent,
            keys="C",
            group="compare",
            is_enabled=lambda app: has_run(app) and app.workspace.run.parent_uid,
        ),
        command(
            "Compare with our replay",
            run=actions.compare_with_replay,
            icon="code-compare",
            group="compare",
            is_enabled=lambda app: has_run(app) and REPLAY_DIFFERS in app.workspace.run.labels,
        ),
        of_pair(
            "Show as a ghost",
            run=actions.toggle_ghost,
            keys="Shift+C",
            is_on=lambda app: app.workspace.comparison and app.workspace.comparison.is_ghost,
        ),
        of_pair("Go to the first difference", run=actions.go_to_difference, keys="F", icon="not-equal"),
        of_pair("Stop comparing", run=lambda app: app.workspace.compare(None), icon="xmark"),
        command(
            "Select objects",
            run=lambda app: setattr(app, "is_selecting", not app.is_selecting),
            is_on=lambda app: app.is_selecting,
            keys="V",
            icon="arrow-pointer",
            group="look",
        ),
        command("Explain the run", run=lambda app: app.layout.reveal("Explain"), keys="X", group="look"),
        command("Verify the run", run=actions.verify, icon="clipboard-check", is_enabled=_has_kept_run, group="look"),
    ]


def _view() -> list[Command]:
    command = functools.partial(Command, menu="View")
    of_camera = functools.partial(command, is_enabled=lambda app: app.workspace.has_scene)

    def toggling(title: str, name: str) -> Command:
        def is_on(app: "App") -> bool:
            return getattr(app.settings, name)

        return command(title, run=lambda app: setattr(app.settings, name, not is_on(app)), is_on=is_on, group="look")

    def scaling(notches: int) -> Callable[["App"], None]:
        def run(app: "App") -> None:
            index = min(range(len(SCALES)), key=lambda each: abs(SCALES[each] - app.settings.scale))
            app.settings.scale = SCALES[min(max(index + notches, 0), len(SCALES) - 1)]

        return run

    def of_panel(title: str) -> Command:
        return command(
            f"{title} panel",
            run=lambda app: app.layout.toggle(title),
            is_on=lambda app: app.layout.is_open(title),
            group="panels",
        )

    return [
        of_camera("Previous camera", run=lambda app: actions.change_camera(app, -1), keys="["),
        of_camera("Next camera", run=lambda app: actions.change_camera(app, 1), keys="]"),
        of_camera(
            "Reset the camera", run=lambda app: app.workspace.change_view(orbit=Orbit()), keys="0", icon="expand"
        ),
        toggling("Dark theme", "is_dark"),
        toggling("Colour-blind palette", "colour_blind"),
        command("Larger interface", run=scaling(1), keys="Ctrl+=", group="look"),
        command("Smaller interface", run=scaling(-1), keys="Ctrl+-", group="look"),
        *(of_panel(panel.title) for panel in PANELS if panel.place != "center"),
        command("Reset the layout", run=lambda app: app.layout.reset(), group="layout"),
    ]


def _help() -> list[Command]:
    return [
        Command("Keys and mouse", "Help", lambda app: app.dialogs.open(HelpDialog(help_sections())), keys="F1"),
        Command("Find a command…", "Help", lambda app: app.dialogs.open(Palette()), keys="Ctrl+K"),
        Command("About Playhead", "Help", actions.show_about),
    ]


def help_sections() -> dict[str, list[tuple[str, str]]]:
    """Keys or gestures, each with its effect, under headings."""
    own = {command for kit in kits().values() for command in kit.all_commands}
    shared = [command for command in command_table() if command.keys and command not in own]
    sections = {menu: [_help_row(each) for each in shared if each.menu == menu] for menu in MENUS}
    sections["Mouse"] = list(GESTURES.items())
    for name, kit in kits().items():
        rows = [*kit.gestures.items(), *(_help_row(each) for each in kit.all_commands if each.keys)]
        sections[registry.simulator(name).title] = rows
    return {heading: rows for heading, rows in sections.items() if rows}


def _help_row(command: Command) -> tuple[str, str]:
    return command.keys, command.title.removesuffix("…")
