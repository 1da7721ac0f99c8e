"""Making and switching GL contexts, which each system does in its own way."""

import contextlib
import functools
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from ...sim.core.errors import MissingError
from ...sim.core.system import desktop


def make_hidden_window(make: Callable[[], Any]) -> Any:
    """Calls `make` on a thread that lasts, because Windows destroys a window when its thread ends."""
    if threading.current_thread() is threading.main_thread():
        return make()
    if desktop.IS_MAC:
        raise MissingError("On macOS the first picture must be drawn on the main thread. Render once there first.")
    outcomes = queue.SimpleQueue()

    def own() -> None:
        try:
            outcomes.put(make())
        except Exception as error:
            outcomes.put(error)
        else:
            threading.Event().wait()

    threading.Thread(target=own, name="hidden window", daemon=True).start()
    if isinstance(outcome := outcomes.get(), Exception):
        raise outcome
    return outcome


@contextlib.contextmanager
def restoring_gl_context() -> Iterator[None]:
    """Gives this thread back the GL context that it had, or none, so that another thread can take the one used."""
    from pyglet import gl

    if desktop.IS_WINDOWS:
        from pyglet.gl import wgl

        restore = functools.partial(wgl.wglMakeCurrent, wgl.wglGetCurrentDC(), wgl.wglGetCurrentContext())
    elif desktop.IS_MAC:
        from pyglet.libs.darwin.cocoapy import runtime

        contexts: Any = runtime.ObjCClass("NSOpenGLContext")
        restore = other.makeCurrentContext if (other := contexts.currentContext()) else contexts.clearCurrentContext
    else:
        from pyglet.gl import glx

        before = glx.glXGetCurrentDisplay(), glx.glXGetCurrentDrawable(), glx.glXGetCurrentContext()

        def restore() -> None:
            if display := before[0] or glx.glXGetCurrentDisplay():
                glx.glXMakeCurrent(display, *before[1:])

    # pyglet notes one context for all threads, and on Windows does not switch to the one that it has noted.
    noted, gl.current_context = gl.current_context, None
    if desktop.IS_WINDOWS:  # Or a new window would ask the context that it no longer has for a pixel format.
        gl.gl_info.remove_active_context()
    try:
        yield
    finally:
        restore()
        gl.current_context = noted


def import_event_loop() -> None:
    """Imports `pyglet.app`, and keeps our signal handlers.

    On macOS that import makes Ctrl+C and SIGTERM end the process at once, with no `finally` run.
    """
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    import pyglet.app  # noqa: F401

    for number, handler in handlers.items():
        if handler is not None and signal.getsignal(number) != handler:
            signal.signal(number, handler)
