"""Shortcuts as they are written, such as "Ctrl+Shift+S", and whether one has been pressed."""

import functools

from imgui_bundle import imgui

from ...sim.core.system.desktop import shortcut

Chord = tuple[int, imgui.Key]  # Modifier bits, and a key.

ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_KEY_NAMES = {"-": "minus", "=": "equal", "[": "left_bracket", "]": "right_bracket", ",": "comma", ".": "period"}
_KEY_NAMES |= {name: f"{name}_arrow" for name in ARROWS}
_KEY_NAMES |= {"esc": "escape", "pageup": "page_up", "pagedown": "page_down"}


@functools.cache
def chord(keys: str) -> Chord:
    *modifiers, name = keys.lower().split("+")
    key = getattr(imgui.Key, f"_{name}" if name.isdigit() else _KEY_NAMES.get(name, name))
    return sum(getattr(imgui.Key, f"mod_{modifier}").value for modifier in modifiers), key


def is_pressed(keys: str, press: Chord | None, *, repeats: bool) -> bool:
    """By a fresh press, or by a key held long enough to repeat."""
    modifiers, key = chord(shortcut(keys))
    if press is not None or not repeats:
        return press == (modifiers, key)
    return imgui.is_key_pressed(key) and not imgui.is_key_pressed(key, False) and imgui.get_io().key_mods == modifiers
