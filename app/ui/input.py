"""Feeds pyglet's events to Dear ImGui.

The bundled pyglet backend keeps a wrong clock and lets keys stick when the window loses focus, so this stands in.
"""

import string
from collections.abc import Callable

import pyglet
from imgui_bundle import imgui
from pyglet.window import key, mouse

from .command import Chord

_KEYS = {
    **{getattr(key, letter): getattr(imgui.Key, letter.lower()) for letter in string.ascii_uppercase},
    **{getattr(key, f"_{digit}"): getattr(imgui.Key, f"_{digit}") for digit in range(10)},
    **{getattr(key, f"F{number}"): getattr(imgui.Key, f"f{number}") for number in range(1, 13)},
    **{
        getattr(key, name.upper()): getattr(imgui.Key, name)
        for name in ("tab", "home", "end", "delete", "backspace", "space", "enter", "escape", "minus", "equal")
    },
    **{getattr(key, name.upper()): getattr(imgui.Key, name) for name in ("comma", "period", "slash", "insert")},
    **{getattr(key, name.upper()): getattr(imgui.Key, f"{name}_arrow") for name in ("left", "right", "up", "down")},
    key.PAGEUP: imgui.Key.page_up,
    key.PAGEDOWN: imgui.Key.page_down,
    key.BRACKETLEFT: imgui.Key.left_bracket,
    key.BRACKETRIGHT: imgui.Key.right_bracket,
    key.NUM_ENTER: imgui.Key.enter,
    key.NUM_SUBTRACT: imgui.Key.minus,
    key.NUM_ADD: imgui.Key.equal,
}
_MODIFIERS = {
    imgui.Key.mod_ctrl: (key.MOD_CTRL, key.LCTRL, key.RCTRL),
    imgui.Key.mod_shift: (key.MOD_SHIFT, key.LSHIFT, key.RSHIFT),
    imgui.Key.mod_alt: (key.MOD_ALT, key.LALT, key.RALT),
    imgui.Key.mod_super: (key.MOD_COMMAND, key.LCOMMAND, key.RCOMMAND),
}
_BUTTONS = {mouse.LEFT: 0, mouse.RIGHT: 1, mouse.MIDDLE: 2}
_CURSORS = {
    imgui.MouseCursor_.text_input: "text",
    imgui.MouseCursor_.hand: "hand",
    imgui.MouseCursor_.resize_all: "size",
    imgui.MouseCursor_.resize_ns: "size_up_down",
    imgui.MouseCursor_.resize_ew: "size_left_right",
}


def _imgui_modifiers(modifiers: int) -> int:
    """Shortcuts written with Ctrl take Command too, as on macOS."""
    held = {modifier for modifier, (bit, *_) in _MODIFIERS.items() if modifiers & bit}
    return sum({(imgui.Key.mod_ctrl if each == imgui.Key.mod_super else each).value for each in held})


class Input:
    """A pyglet event handler. `wake` is called at every event, so that an idle window draws again.

    Attributes:
        presses: Keys with the modifiers that each came with. On a slow frame Dear ImGui may know only the later ones.
    """

    def __init__(self, window: pyglet.window.BaseWindow, wake: Callable[[], None]) -> None:
        self._window = window
        self._wake = wake
        self._io = imgui.get_io()
        self._cursor: str | None = None
        self._backlog = 0
        self.presses: list[Chord] = []
        self._held_symbols: set[int] = set()
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: window.set_clipboard_text(text)
        window.push_handlers(self)

    @property
    def is_key_held(self) -> bool:
        return bool(self._held_symbols)

    @property
    def has_backlog(self) -> bool:
        """Dear ImGui spreads quick events over several frames."""
        return self._backlog > 0 or bool(self.presses)

    def begin_frame(self, elapsed_s: float) -> None:
        self._io.display_size = imgui.ImVec2(*self._window.get_framebuffer_size())
        self._backlog = max(self._backlog - 1, 0)
        self._io.delta_time = max(elapsed_s, 1e-4)
        cursor = _CURSORS.get(imgui.MouseCursor_(imgui.get_mouse_cursor()))
        if cursor != self._cursor:
            self._cursor = cursor
            self._window.set_mouse_cursor(self._window.get_system_mouse_cursor(cursor) if cursor else None)

    def on_mouse_motion(self, x: float, y: float, *_: float) -> None:
        width, height = self._window.get_size()
        ratio = self._window.get_framebuffer_size()[0] / max(width, 1)
        self._io.add_mouse_pos_event(x * ratio, (height - 1 - y) * ratio)
        self._wake()

    on_mouse_drag = on_mouse_motion
    on_mouse_enter = on_mouse_motion

    def on_mouse_leave(self, *_: float) -> None:
        if not imgui.is_any_mouse_down():
            self._io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)
        self._wake()

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._button(x, y, button, modifiers, is_down=True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._button(x, y, button, modifiers, is_down=False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        self._io.add_mouse_wheel_event(-scroll_x, scroll_y)
        self._wake()

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._key(symbol, modifiers, is_down=True)
        return True  # Or pyglet would close the window on Escape.

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._key(symbol, modifiers, is_down=False)

    def on_text(self, text: str) -> None:
        self._io.add_input_characters_utf8(text.replace("\r", ""))
        self._wake()

    def on_activate(self) -> None:
        self._io.add_focus_event(True)
        self._wake()

    def on_deactivate(self) -> None:
        self._held_symbols.clear()
        self._io.add_focus_event(False)  # Releases every key and button.
        self._wake()

    def _button(self, x: float, y: float, button: int, modifiers: int, *, is_down: bool) -> None:
        self._modifiers(modifiers)
        if not imgui.is_mouse_pos_valid():  # On X11 a button's y is a pixel off from a motion's.
            self.on_mouse_motion(x, y)
        self._wake()
        self._backlog += 1
        if button in _BUTTONS:
            self._io.add_mouse_button_event(_BUTTONS[button], is_down)

    def _key(self, symbol: int, modifiers: int, *, is_down: bool) -> None:
        # X11 reports the modifiers as they were before this event.
        for bit, *symbols in _MODIFIERS.values():
            if symbol in symbols:
                modifiers = modifiers | bit if is_down else modifiers & ~bit
        self._modifiers(modifiers)
        if symbol in _KEYS:
            self._io.add_key_event(_KEYS[symbol], is_down)
            if is_down and symbol not in self._held_symbols:
                self.presses.append((_imgui_modifiers(modifiers), _KEYS[symbol]))
            (self._held_symbols.add if is_down else self._held_symbols.discard)(symbol)
        self._backlog += 1
        self._wake()

    def _modifiers(self, modifiers: int) -> None:
        for modifier, (bit, *_) in _MODIFIERS.items():
            self._io.add_key_event(modifier, bool(modifiers & bit))
