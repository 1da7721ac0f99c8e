"""The window's event loop and its units, on each system."""

import signal
from typing import Any

from ...sim.core.system import desktop


def window_units_per_point(screen: Any) -> float:
    """How many of pyglet's units make a point. It measures in points on macOS, and in pixels elsewhere."""
    return 1.0 if desktop.IS_MAC else max(screen.get_scale(), 1.0)


def run_event_loop(window: Any) -> None:
    """Runs pyglet's loop until `pyglet.app.exit`. Ctrl+C raises `KeyboardInterrupt`, and SIGTERM `SystemExit`."""
    import pyglet.app

    stops: list[BaseException] = []

    def stop(number: int, _: object) -> None:
        stops.append(KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number))
        pyglet.app.exit()  # The exception is lost if it is raised in a callback from AppKit or Windows.
        raise stops[0]

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    if desktop.IS_MAC:
        _quit_by_closing(window)
    window.draw = lambda _: None  # pyglet would show a buffer that nothing has been drawn in.
    # On an M1 the loop polls, and with no interval does so 10,000 times a second.
    pyglet.app.run(1 / 120 if type(pyglet.app.event_loop).__name__ == "CocoaAlternateEventLoop" else None)
    if stops:
        raise stops[0]


def _quit_by_closing(window: Any) -> None:
    """Makes Cmd+Q close the window. pyglet binds it to `terminate:`, which would not ask about unsaved work."""
    from pyglet.libs.darwin.cocoapy import runtime

    application: Any = runtime.ObjCClass("NSApplication")
    menu = application.sharedApplication().mainMenu().itemAtIndex_(0).submenu()
    quit_item = menu.itemAtIndex_(menu.numberOfItems() - 1)
    quit_item.setTarget_(window._nswindow)
    quit_item.setAction_(runtime.get_selector("performClose:"))
