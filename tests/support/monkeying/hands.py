"""The monkey's mouse and keyboard. They go through the X server, as xdotool's do, but start no process."""

from collections import Counter

from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input

_MODIFIERS = {"ctrl": "Control_L", "shift": "Shift_L", "alt": "Alt_L"}
_WHEEL_BUTTONS = (4, 5)
_MOST_KEYS_DOWN = 6


class Hands:
    """Counts its events by kind in `sent`, and in `releases` those of mouse buttons."""

    def __init__(self, display, window_id):
        self._display = Display(display)
        self._window = self._display.create_resource_object("window", int(window_id))
        self.sent, self.releases = Counter(), 0
        self.corner = self._place = (0, 0)

    def close(self):
        self._display.close()

    def flush(self):
        self._display.sync()

    def move(self, point, steps=1):
        """Goes in a straight line to a pixel of the window."""
        (from_x, from_y), self._place = self._place, point
        for step in range(1, steps + 1):
            x = self.corner[0] + from_x + (point[0] - from_x) * step // steps
            y = self.corner[1] + from_y + (point[1] - from_y) * step // steps
            fake_input(self._display, X.MotionNotify, x=x, y=y)
        self.sent["moves"] += steps

    def button(self, button, is_down):
        fake_input(self._display, X.ButtonPress if is_down else X.ButtonRelease, button)
        self.sent["button events"] += 1
        self.releases += not is_down and button not in _WHEEL_BUTTONS

    def click(self, button=1):
        self.button(button, True)
        self.button(button, False)

    def key(self, name, is_down):
        self._key(self._display.keysym_to_keycode(XK.string_to_keysym(_MODIFIERS.get(name, name))), is_down)

    def chord(self, keys):
        """`keys` are as xdotool names them, such as "ctrl+shift+z"."""
        for name in keys.split("+"):
            self.key(name, True)
        for name in reversed(keys.split("+")):
            self.key(name, False)

    def type(self, text):
        """Types ASCII as a quick typist does, with the next key down before the last is up."""
        held = []
        for letter in text:
            code, level = next(iter(self._display.keysym_to_keycodes(ord(letter))))
            if code in held or len(held) == _MOST_KEYS_DOWN:
                self._release(held)
            if level:
                self.key("shift", True)
            self._key(code, True)
            held.append(code)
            if level:
                self.key("shift", False)
        self._release(held)

    def resize(self, width, height):
        self._window.configure(width=width, height=height)
        self.sent["resizes"] += 1

    def _release(self, codes):
        while codes:
            self._key(codes.pop(0), False)

    def _key(self, code, is_down):
        fake_input(self._display, X.KeyPress if is_down else X.KeyRelease, code)
        self.sent["key events"] += 1
