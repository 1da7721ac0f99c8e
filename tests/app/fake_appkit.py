"""Runs pyglet's real event loop for an M1 Mac, with a mock for AppKit, and fails if our handling of it is wrong."""

import contextlib
import signal
import sys
from collections import defaultdict
from unittest.mock import MagicMock

import pyglet
import pytest
from playhead.app.ui import event_loop
from playhead.renderers.gl import contexts
from playhead.sim.core.system import desktop

classes, darwin = defaultdict(MagicMock), MagicMock()
for runtime in (darwin.cocoapy, darwin.cocoapy.runtime):
    runtime.ObjCClass, runtime.get_selector = classes.__getitem__, str
sys.modules["pyglet.libs.darwin"], sys.modules["pyglet.libs.darwin.cocoapy"] = darwin, darwin.cocoapy
sys.modules["pyglet.libs.darwin.cocoapy.runtime"], sys.modules["pyglet.window"] = darwin.cocoapy.runtime, MagicMock()
pyglet.compat_platform, pyglet.options.osx_alt_loop, desktop.IS_MAC = "darwin", True, True
application = classes["NSApplication"].sharedApplication()
application.isRunning.return_value = False

signal.signal(signal.SIGINT, signal.default_int_handler)
contexts.import_event_loop()
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def press_ctrl_c():
    with contextlib.suppress(KeyboardInterrupt):  # As ctypes does in a callback.
        signal.raise_signal(signal.SIGINT)


application.run, window = press_ctrl_c, MagicMock()
with pytest.raises(KeyboardInterrupt):
    event_loop.run_event_loop(window)
application.stop_.assert_called_once()
application.terminate_.assert_not_called()

timer = classes["NSTimer"].scheduledTimerWithTimeInterval_target_selector_userInfo_repeats_
assert 0.004 < timer.call_args.args[0] <= 1 / 60
quit_item = application.mainMenu().itemAtIndex_(0).submenu().itemAtIndex_()
quit_item.setAction_.assert_called_once_with("performClose:")
quit_item.setTarget_.assert_called_once_with(window._nswindow)
