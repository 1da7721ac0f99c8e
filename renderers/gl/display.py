"""Asking the system whether a window could open."""

import os
import sys

from ...sim.core.errors import MissingError


def describe_display() -> str:
    """Names the display and its size, or raises `MissingError` with the remedy if there is none."""
    if sys.platform != "linux":
        return "the desktop"
    remedy = "The window needs one (try ssh -X, or xvfb-run); every other command works without."
    name = os.environ.get("DISPLAY")
    if not name:
        raise MissingError(f"DISPLAY is not set. {remedy}")
    try:
        import pyglet.display

        screen = pyglet.display.get_display().get_default_screen()
    except Exception as error:
        raise MissingError(f"{name} cannot be reached. {remedy}") from error
    return f"{name}, {screen.width} x {screen.height}"
