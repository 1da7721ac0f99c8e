"""A command: one row of the table that makes the menus, shortcuts, palette, help and the manual's list of keys."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ...renderers.desktop import key_names, shortcut
from . import widgets

if TYPE_CHECKING:
    from ..shell.application import App

Chord = tuple[int, imgui.Key]  # Modifier bits, and a key.

_KEY_NAMES = {"-": "minus", "=": "equal", "[": "left_bracket", "]": "right_bracket", ",": "comma", ".": "period"}
_KEY_NAMES |= {name: f"{name}_arrow" for name in ("left", "right", "up", "down")}
_KEY_NAMES |= {"esc": "escape", "pageup": "page_up", "pagedown": "page_down"}


@dataclass(frozen=True)
class Command:
    """Something that the user can do.

    Attributes:
        menu: The menu that lists it. Commands of one `group` stand together between separators.
        keys: A chord such as "Ctrl+Shift+S". Where two enabled commands share one, a simulator's own wins.
        is_listed: Whether the menu shows it at all. A simulator's own commands show only where they apply.
        is_on: For a toggle, whether it is on.
        repeats: Whether holding the key repeats it.
    """

    title: str
    menu: str
    run: Callable[["App"], object]
    keys: str = ""
    icon: str = ""
    group: str = ""
    is_enabled: Callable[["App"], object] = lambda app: True
    is_listed: Callable[["App"], object] = lambda app: True
    is_on: Callable[["App"], object] | None = None
    repeats: bool = False

    def is_pressed(self, press: Chord | None) -> bool:
        """By a fresh press, or by a key held long enough to repeat."""
        if not self.keys:
            return False
        modifiers, key = _chord(shortcut(self.keys))
        if press is not None or not self.repeats:
            return press == (modifiers, key)
        return (
            imgui.is_key_pressed(key) and not imgui.is_key_pressed(key, False) and imgui.get_io().key_mods == modifiers
        )

    def button_ui(self, app: "App", text: str = "", *, is_primary: bool = False, width: float = 0.0) -> None:
        """A button for this command: its icon, then `text`."""
        label = "  ".join(part for part in (self.icon and widgets.icon(self.icon), text) if part)
        is_lit = is_primary or bool(self.is_on and self.is_on(app))
        is_enabled = bool(self.is_enabled(app))
        if widgets.button(
            f"{label}###{self.title}", self.title, keys=self.keys, is_primary=is_lit, is_enabled=is_enabled, width=width
        ):
            app.later(self.run, app)

    def menu_item_ui(self, app: "App") -> None:
        is_on = bool(self.is_on and self.is_on(app))
        if imgui.menu_item(self.title, key_names(self.keys), is_on, bool(self.is_enabled(app)))[0]:
            app.later(self.run, app)


@functools.cache
def _chord(keys: str) -> Chord:
    *modifiers, name = keys.lower().split("+")
    key = getattr(imgui.Key, f"_{name}" if name.isdigit() else _KEY_NAMES.get(name, name))
    return sum(getattr(imgui.Key, f"mod_{modifier}").value for modifier in modifiers), key
