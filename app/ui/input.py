"""Feeds pyglet's events to Dear ImGui.

The bundled pyglet backend keeps a wrong clock and lets keys stick when the window loses focus, so this stands in.
"""

import string
from collections import deque
from collections.abc import Callable, Iterable

import pyglet
from imgui_bundle import imgui
from pyglet.window import key, mouse

from ...sim.core.system import desktop
from .keys import Chord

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

    Events wait in order, and each press or release of a mouse button gets a frame to itself. Dear ImGui would drop a
    press that comes with the move onto an overlapped widget, such as the viewport, and take a quick drag for a click.

    Attributes:
        presses: Keys with the modifiers that each came with. On a slow frame Dear ImGui may know only the later ones.
    """

    def __init__(self, window: pyglet.window.BaseWindow, wake: Callable[[], None]) -> None:
        self._window = window
        self._wake = wake
        self._io = imgui.get_io()
        self._cursor: str | None = None
        self._events: deque[tuple[Callable[..., None], tuple[object, ...]]] = deque()
        self.presses: list[Chord] = []
        self._held_keys: dict[int, imgui.Key] = {}  # By pyglet's symbol.
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: window.set_clipboard_text(text)
        window.push_handlers(self)

    @property
    def is_key_held(self) -> bool:
        return bool(self._held_keys)

    @property
    def has_backlog(self) -> bool:
        return bool(self._events) or self._is_digesting

    @property
    def _is_digesting(self) -> bool:
        """Dear ImGui spreads quick events over several frames, and commands run one a frame."""
        return bool(len(imgui.get_current_context().input_events_queue) or self.presses)

    def begin_frame(self, elapsed_s: float) -> None:
        self._io.display_size = imgui.ImVec2(*self._window.get_framebuffer_size())
        self._io.delta_time = max(elapsed_s, 1e-4)
        if not self._is_digesting:
            self._feed()
        cursor = _CURSORS.get(imgui.MouseCursor_(imgui.get_mouse_cursor()))
        if cursor != self._cursor:
            self._cursor = cursor
            self._window.set_mouse_cursor(self._window.get_system_mouse_cursor(cursor) if cursor else None)

    def on_mouse_motion(self, x: float, y: float, *_: float) -> None:
        self._queue(self._io.add_mouse_pos_event, x, self._window.height - 1 - y)

    on_mouse_drag = on_mouse_motion
    on_mouse_enter = on_mouse_motion

    def on_mouse_leave(self, x: float, y: float) -> None:
        # A window manager's grab sends a leave before each press, from inside the window.
        if not (0 < x < self._window.width - 1 and 0 < y < self._window.height - 1):
            self._queue(self._leave)

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y)
        self._queue(self._button, button, modifiers, True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self.on_mouse_motion(x, y)
        self._queue(self._button, button, modifiers, False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        sign = -1 if desktop.IS_MAC else 1  # There pyglet counts leftwards and downwards.
        self._queue(self._io.add_mouse_wheel_event, -sign * scroll_x, sign * scroll_y)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._queue(self._key, symbol, modifiers, True)
        return True  # Or pyglet would close the window on Escape.

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._queue(self._key, symbol, modifiers, False)

    def on_text(self, text: str) -> None:
        self._queue(self._io.add_input_characters_utf8, text.replace("\r", ""))

    def on_activate(self) -> None:
        self._queue(self._io.add_focus_event, True)

    def on_deactivate(self) -> None:
        self._queue(self._release, self._held_keys)
        self._queue(self._io.add_focus_event, False)  # Releases the buttons and modifiers too.

    def _queue(self, handle: Callable[..., None], *args: object) -> None:
        self._events.append((handle, args))
        self._wake()

    def _feed(self) -> None:
        while self._events and not (self._events[0][0] == self._button and self._is_digesting):
            handle, args = self._events.popleft()
            handle(*args)
            # A text box would miss a quick Ctrl+A if Ctrl came up in the frame in which A went down.
            if handle == self._button or any(modifiers for modifiers, _ in self.presses):
                return

    def _leave(self) -> None:
        if not imgui.is_any_mouse_down():
            self._io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)

    def _button(self, button: int, modifiers: int, is_down: bool) -> None:
        self._modifiers(modifiers)
        if button in _BUTTONS:
            self._io.add_mouse_button_event(_BUTTONS[button], is_down)

    def _key(self, symbol: int, modifiers: int, is_down: bool) -> None:
        # X11 reports the modifiers as they were before this event.
        for bit, *symbols in _MODIFIERS.values():
            if symbol in symbols:
                modifiers = modifiers | bit if is_down else modifiers & ~bit
        self._modifiers(modifiers)
        if is_down and symbol in _KEYS and symbol not in self._held_keys:
            is_delete = desktop.IS_MAC and symbol == key.BACKSPACE and not self._io.want_text_input
            pressed = self._held_keys[symbol] = imgui.Key.delete if is_delete else _KEYS[symbol]
            self._io.add_key_event(pressed, True)
            self.presses.append((_imgui_modifiers(modifiers), pressed))
        # While Command is held, AppKit reports no other key's release.
        if symbol in (key.LCOMMAND, key.RCOMMAND):
            self._release(self._held_keys)
        elif not is_down or modifiers & key.MOD_COMMAND:
            self._release([symbol])

    def _release(self, symbols: Iterable[int]) -> None:
        for symbol in self._held_keys.keys() & symbols:
            self._io.add_key_event(self._held_keys.pop(symbol), False)

    def _modifiers(self, modifiers: int) -> None:
        for modifier, (bit, *_) in _MODIFIERS.items():
            self._io.add_key_event(modifier, bool(modifiers & bit))
