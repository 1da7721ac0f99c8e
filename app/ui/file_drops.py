"""Two repairs to pyglet 2.1's X11 file drops, each of which would otherwise raise in the event loop."""

from typing import Any


def mend_x11_drops(window: Any) -> None:
    if not hasattr(window, "_event_drag_enter"):
        return
    enter, drop = window._event_drag_enter, window._event_drag_drop

    def on_enter(event: Any) -> None:
        source, flags, *types = event.xclient.data.l
        if flags & 1:  # More than three types, listed in a property: pyglet handles that.
            enter(event)
            return
        wanted = window._xdnd_atoms["text/uri-list"]
        window._xdnd_source, window._xdnd_version = source, flags >> 24
        window._xdnd_format = wanted if wanted in types else None

    def on_drop(event: Any) -> None:
        if window._xdnd_format:  # pyglet fails as it declines anything but files.
            drop(event)

    window._event_drag_enter, window._event_drag_drop = on_enter, on_drop
