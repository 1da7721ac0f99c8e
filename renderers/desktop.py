"""What differs between Linux, macOS and Windows, for the window and for offscreen drawing alike."""

import contextlib
import functools
import os
import queue
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..sim.core.errors import MissingError

IS_LINUX, IS_MAC, IS_WINDOWS = (sys.platform == name for name in ("linux", "darwin", "win32"))
GL_REMEDY = (
    "Install Mesa (on Debian or Ubuntu: sudo apt install libgl1 libegl1 libgl1-mesa-dri)."
    if IS_LINUX
    else "Update the graphics driver to one with OpenGL 3.3."
)
FONT_REMEDY = {
    "darwin": "Install one with Font Book, or with: brew install --cask font-noto-sans-cjk",
    "win32": "Add the language's supplemental fonts, under Settings > System > Optional features.",
}.get(sys.platform, "Install Noto Sans CJK (on Debian or Ubuntu: sudo apt install fonts-noto-cjk).")

# How the file names of good sans-serif faces for Chinese, Japanese and Korean start, on any system.
_BEST_FONTS = ("notosanscjk", "sourcehansans", "msyh", "malgun", "yugoth", "hiragino sans", "applesdgothic", "wqy")
_LINUX_DIALOG_PROGRAMS = ("zenity", "kdialog", "matedialog", "qarma")
_MAC_KEYS = {"Ctrl": "Cmd", "Alt": "Option", "Enter": "Return"}
_MAC_KEYS |= {"Home": "Fn+Left", "End": "Fn+Right", "PageUp": "Fn+Up", "PageDown": "Fn+Down"}


def shortcut(keys: str) -> str:
    """A Mac's delete key sends Backspace. It deletes, so what Backspace does elsewhere needs another chord."""
    return keys.replace("Backspace", "Ctrl+R") if IS_MAC else keys


def key_names(text: str) -> str:
    """A chord or a hint of ours, with the keys named as this keyboard has them."""
    return re.sub(r"\w+", lambda word: _MAC_KEYS.get(word[0], word[0]), shortcut(text)) if IS_MAC else text


def shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if IS_WINDOWS else shlex.join(words)


def has_file_dialog() -> bool:
    return not IS_LINUX or any(map(shutil.which, _LINUX_DIALOG_PROGRAMS))


def file_dialog_start(folder: Path, name: str) -> str:
    """Windows' dialog rejects a `/`, and that of macOS would take a whole path as the file's name."""
    return name if IS_MAC and name else f"{str(folder).rstrip(os.sep)}{os.sep}{name}"


@functools.cache
def font_files() -> list[Path]:
    """Every installed font, those best for East Asian text first."""
    home, variable = Path(os.path.expanduser("~")), os.environ.get  # noqa: PTH111 - `Path.home` raises with no home.
    if IS_WINDOWS:
        folders = [Path(variable("WINDIR", "C:/Windows"), "Fonts")]
        folders += [Path(variable("LOCALAPPDATA", home), "Microsoft/Windows/Fonts")]
    elif IS_MAC:
        folders = [Path(root, "Library/Fonts") for root in ("/System", "/", home)]
    else:
        shared = (variable("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
        folders = [Path(root, "fonts") for root in (variable("XDG_DATA_HOME") or home / ".local/share", *shared)]
        folders += [home / ".fonts"]

    def rank(path: Path) -> tuple[object, ...]:
        name = path.stem.lower()
        return [not name.startswith(start) for start in _BEST_FONTS], "regular" not in name, len(name), path

    found = (Path(parent, name) for folder in folders for parent, _, names in os.walk(folder) for name in names)
    fonts = (path for path in found if path.suffix.lower() in (".ttf", ".ttc", ".otf", ".otc"))
    return sorted((path for path in fonts if path.stem != "LastResort"), key=rank)  # That one draws only boxes.


def window_units_per_point(screen: Any) -> float:
    """pyglet measures screens and new windows in points on macOS, and in pixels elsewhere."""
    return 1.0 if IS_MAC else max(screen.get_scale(), 1.0)


def make_hidden_window(make: Callable[[], Any]) -> Any:
    """Calls `make` on a thread that lasts, because Windows destroys a window when its thread ends."""
    if threading.current_thread() is threading.main_thread():
        return make()
    if IS_MAC:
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
    """Afterwards this thread has the context that it had, or none, so that another thread can take the one used."""
    from pyglet import gl

    if IS_WINDOWS:
        from pyglet.gl import wgl

        restore = functools.partial(wgl.wglMakeCurrent, wgl.wglGetCurrentDC(), wgl.wglGetCurrentContext())
    elif IS_MAC:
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
    if IS_WINDOWS:  # Or a new window would ask the context that it no longer has for a pixel format.
        gl.gl_info.remove_active_context()
    try:
        yield
    finally:
        restore()
        gl.current_context = noted


def import_event_loop() -> None:
    """On macOS, importing `pyglet.app` makes Ctrl+C and SIGTERM end the process at once, with no `finally` run."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    import pyglet.app  # noqa: F401

    for number, handler in handlers.items():
        if handler is not None and signal.getsignal(number) != handler:
            signal.signal(number, handler)


def run_event_loop(window: Any) -> None:
    """Until `pyglet.app.exit`. Ctrl+C raises `KeyboardInterrupt`, and SIGTERM `SystemExit`."""
    import pyglet.app

    stops: list[BaseException] = []

    def stop(number: int, _: object) -> None:
        stops.append(KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number))
        pyglet.app.exit()  # The exception is lost if it is raised in a callback from AppKit or Windows.
        raise stops[0]

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    if IS_MAC:
        _quit_by_closing(window)
    window.draw = lambda _: None  # pyglet would show a buffer that nothing has been drawn in.
    # On an M1 the loop polls, and with no interval does so 10,000 times a second.
    pyglet.app.run(1 / 120 if type(pyglet.app.event_loop).__name__ == "CocoaAlternateEventLoop" else None)
    if stops:
        raise stops[0]


def _quit_by_closing(window: Any) -> None:
    """pyglet binds Cmd+Q to `terminate:`, which would skip the question about unsaved work."""
    from pyglet.libs.darwin.cocoapy import runtime

    application: Any = runtime.ObjCClass("NSApplication")
    menu = application.sharedApplication().mainMenu().itemAtIndex_(0).submenu()
    quit_item = menu.itemAtIndex_(menu.numberOfItems() - 1)
    quit_item.setTarget_(window._nswindow)
    quit_item.setAction_(runtime.get_selector("performClose:"))
