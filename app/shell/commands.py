"""The command table. Menus, shortcuts, the finder, the help and the manual's list of keys all come from it."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterable, Iterator

from ...sim import registry
from ...sim.core.errors import MissingError, unknown
from ...sim.core.run import library_versions
from ..features.debug import commands as debug
from ..features.film import commands as film
from ..features.play import commands as play, memory
from ..features.share import commands as share
from ..features.why import commands as why
from ..plugin import Command, Context, Kit
from ..plugin.command import BoundCommand
from ..plugin.kit import kits, tool_class
from ..plugin.parts import Part
from ..state.history import History
from ..state.settings import SCALES
from ..ui.dialogs import Question
from ..ui.keys import Chord, is_pressed
from .docking import Docking
from .files import Files
from .finder import CommandFinder
from .help import HelpDialog
from .workspaces import PANELS

MENUS = ("File", "Edit", "Scene", "Playback", "Debug", "View", "Help")
GESTURES = {
    "Wheel": "Zoom",
    "Right drag": "Turn the camera; in 2D, pan",
    "Middle drag, or Shift and right drag": "Pan",
    "Ctrl and click": "Select an object",
    "Right click on a run": "Compare, rename, delete or share it",
    "Double click on a run": "Show it at its failure",
    "Drag in the timeline": "Scrub; with Shift, select a range",
    "Wheel in the timeline": "Zoom; with Shift, pan",
    "Right drag in the timeline": "Pan",
    "Drag a run onto the film's clips": "Add it; onto the middle of a clip, side by side",
    "Drag a clip, or its end": "Reorder it, or trim it",
}
_CREDITS = (
    "A playground and visual debugger for PHYRE (Bakhtin et al. 2019), Stacky-Block (Mitchell Foo 2022) and the Fading "
    "tasks of Safety-Gymnasium (Ji et al. 2023)."
)


class CommandTable(Part):
    """Every command that is at hand, by id. Its own are the help's."""

    def __init__(self, ctx: Context, files: Files, docking: Docking) -> None:
        super().__init__(ctx)
        self._docking = docking
        self._shared = files.bound_commands | _bound(_SHARED, ctx) | docking.bound_commands | self.bound_commands

    @classmethod
    def commands(cls) -> list[Command]:
        command = functools.partial(Command, menu="Help")
        return [
            command("help.keys", "Keys and mouse", lambda table: table.ctx.ask(HelpDialog(help_sections())), "F1"),
            command("help.find", "Find a command…", cls._show_finder, "Ctrl+K"),
            command("help.about", "About Playhead", cls._show_about),
        ]

    def __iter__(self) -> Iterator[BoundCommand]:
        return (self._if_permitted(bound) for table in self._tables() for bound in table.values())

    def __getitem__(self, command_id: str) -> BoundCommand:
        if (bound := self.find(command_id)) is None:
            raise unknown("command", command_id, [each.command.id for each in self])
        return bound

    def find(self, command_id: str) -> BoundCommand | None:
        found = (table[command_id] for table in self._tables() if command_id in table)
        return next(map(self._if_permitted, found), None)

    def execute(self, command_id: str, *args: object) -> None:
        if (bound := self.find(command_id)) is not None and bound.applies:
            bound.command.run(bound.owner, *args)
        elif bound is not None and not self._is_permitted(bound.command):
            self.ctx.notify("That has to wait until this game is over.")

    def press(self, press: Chord | None) -> None:
        """None stands for a key that is being held."""
        keyed = [each for each in self if each.command.keys]
        pressed = [each for each in keyed if is_pressed(each.command.keys, press, repeats=each.command.repeats)]
        if applying := [each for each in pressed if each.applies]:
            self._run_by_key(applying[-1])

    def label_of(self, bound: BoundCommand) -> str:
        """The command's title, with what it would cost the player."""
        cost = self._cost_of(bound)
        return f"{bound.command.title}: costs {cost}" if cost else bound.command.title

    def _cost_of(self, bound: BoundCommand) -> str:
        if not bound.command.is_help or not self.viewer.has_scene or not bound.applies or bound.is_on:
            return ""
        return self.ctx.tool.help_cost(bound.command.id)

    def _run_by_key(self, bound: BoundCommand) -> None:
        """A key has no label to show its price, and is easily hit by mistake. So in Play, one that costs asks first."""
        run = functools.partial(self.ctx.run, bound.command.id)
        if self.viewer.is_on_stage and (cost := self._cost_of(bound)):
            text = f"This help costs {cost} here."
            self.ctx.ask(Question(bound.command.title, text, {"Cancel": None, "Use it": run}))
        else:
            run()

    def _is_permitted(self, command: Command) -> bool:
        return not self.viewer.has_scene or self.bench.is_filming or self.ctx.tool.permits(command)

    def _if_permitted(self, bound: BoundCommand) -> BoundCommand:
        """The command, or one like it that never applies."""
        if self._is_permitted(bound.command):
            return bound
        return BoundCommand(dataclasses.replace(bound.command, when=lambda owner: False), bound.owner)

    def _tables(self) -> Iterator[dict[str, BoundCommand]]:
        """The kits come last, since finding them loads every simulator."""
        yield self._shared
        tools = [self.ctx.tool] if self.viewer.has_scene and not self.bench.is_filming else []
        yield from (part.bound_commands for part in (*self._docking.panels.values(), *tools))
        yield _bound((command for kit in kits().values() for command in _commands_of(kit)), self.ctx)

    def _show_finder(self) -> None:
        self.ctx.ask(CommandFinder(self.ctx, self, self.label_of))

    def _show_about(self) -> None:
        versions = ", ".join(f"{name} {version}" for name, version in library_versions().items())
        self.ctx.ask(Question("Playhead", f"{_CREDITS}\n\n{versions}", {"Close": None}))


def menu_groups(commands: Iterable[Command], menu: str) -> list[list[Command]]:
    """Whatever ends the work, such as Quit, stays last."""
    groups: dict[str, list[Command]] = {}
    for command in commands:
        if command.menu == menu:
            groups.setdefault(command.group, []).append(command)
    return [groups[name] for name in sorted(groups, key=lambda name: name == "close")]


def help_sections() -> dict[str, list[tuple[str, str]]]:
    """Keys or gestures, each with its effect, under headings."""
    shared = [*(each for part in (Files, CommandTable, *PANELS.values()) for each in part.commands()), *_SHARED]
    sections = {menu: _help_rows(each for group in menu_groups(shared, menu) for each in group) for menu in MENUS}
    sections["Mouse"] = list(GESTURES.items())
    for name, kit in kits().items():
        with contextlib.suppress(MissingError):  # Opening one of its scenes says why.
            own = [
                each for part in (tool_class(kit.tool), tool_class(kit.editor), *kit.panels) for each in part.commands()
            ]
            sections[registry.simulator(name).title] = [*kit.gestures.items(), *_help_rows([*own, *_commands_of(kit)])]
    return {heading: rows for heading, rows in sections.items() if rows}


def _help_rows(commands: Iterable[Command]) -> list[tuple[str, str]]:
    return [(command.keys, command.title.removesuffix("…")) for command in commands if command.keys]


def _commands_of(kit: Kit) -> list[Command]:
    return [*kit.commands, *filter(None, [kit.new_scene])]


def _bound(commands: Iterable[Command], ctx: Context) -> dict[str, BoundCommand]:
    return {command.id: BoundCommand(command, ctx) for command in commands}


def _history(ctx: Context) -> History:
    return (ctx.editor.history or History()) if ctx.editor else ctx.bench.history


def _undo(ctx: Context) -> None:
    title = _history(ctx).undo()
    if ctx.editor is None:
        ctx.notify(f"Undid {title}.")


def _toggle_theme(ctx: Context) -> None:
    ctx.bench.settings.is_dark ^= True


def _toggle_colours(ctx: Context) -> None:
    ctx.bench.settings.colour_blind ^= True


def _scale(ctx: Context, notches: int) -> None:
    index = min(range(len(SCALES)), key=lambda each: abs(SCALES[each] - ctx.bench.settings.scale))
    ctx.bench.settings.scale = SCALES[min(max(index + notches, 0), len(SCALES) - 1)]


_edit = functools.partial(Command, menu="Edit", group="history")
_look = functools.partial(Command, menu="View", group="look")
_SHARED = (
    _edit("edit.undo", "Undo", _undo, "Ctrl+Z", "rotate-left", when=lambda ctx: _history(ctx).can_undo),
    _edit(
        "edit.redo",
        "Redo",
        lambda ctx: _history(ctx).redo(),
        "Ctrl+Shift+Z",
        "rotate-right",
        when=lambda ctx: _history(ctx).can_redo,
    ),
    *play.COMMANDS,
    *debug.COMMANDS,
    *share.COMMANDS,
    *why.COMMANDS,
    *memory.COMMANDS,
    *film.COMMANDS,
    _look("look.dark", "Dark theme", _toggle_theme, is_on=lambda ctx: ctx.bench.settings.is_dark),
    _look("look.colours", "Colour-blind palette", _toggle_colours, is_on=lambda ctx: ctx.bench.settings.colour_blind),
    _look("look.larger", "Larger interface", lambda ctx: _scale(ctx, 1), "Ctrl+="),
    _look("look.smaller", "Smaller interface", lambda ctx: _scale(ctx, -1), "Ctrl+-"),
)
