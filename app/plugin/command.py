"""A command: one row of the table that makes the menus, shortcuts, finder, help and the manual's list of keys."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from ..ui.keys import chord


@dataclass(frozen=True)
class Command:
    """Something that the user can do. Its functions are given its owner: a tool, a panel, or else the `Context`.

    Attributes:
        id: What code calls it, such as "playback.toggle". A simulator's own start with its name.
        title: What people call it. One with no title is only run by its id.
        keys: A chord such as "Ctrl+Shift+S". Where two commands that apply share one, the tool's wins.
        icon: The name of a Font Awesome 6 icon.
        when: Whether it applies now.
        is_on: For a toggle, whether it is on.
        menu: The menu that lists it, if any. Commands of one `group` stand together between separators.
        repeats: Whether holding the key repeats it.
        is_fair: Whether it is a move of the game, and no aid. A study's participants have only these.
        is_help: Whether it can give an answer away. Its name then says what the tool's `help_cost` is.
    """

    id: str
    title: str
    run: Callable[..., object]
    keys: str = ""
    icon: str = ""
    _: KW_ONLY
    when: Callable[[Any], object] = lambda owner: True
    is_on: Callable[[Any], object] = lambda owner: False
    menu: str = "Scene"
    group: str = "tool"
    repeats: bool = False
    is_fair: bool = False
    is_help: bool = False

    def __post_init__(self) -> None:
        if self.keys:
            chord(self.keys)  # An unknown key is refused here, and not at every press.


class BoundCommand(NamedTuple):
    command: Command
    owner: object

    @property
    def applies(self) -> bool:
        return bool(self.command.when(self.owner))

    @property
    def is_on(self) -> bool:
        return bool(self.command.is_on(self.owner))
