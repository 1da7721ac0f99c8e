import contextlib
import os
import shutil

import probes
import pytest
import rigging
from gui import Gui, virtual_display


@pytest.fixture(scope="session")
def display():
    missing = [name for name in ("Xvfb", "openbox", "xdotool") if not shutil.which(name)]
    if missing and not os.environ.get("CI"):
        pytest.skip(f"GUI tests need {' and '.join(missing)}")
    with virtual_display() as name:
        yield name


@pytest.fixture
def home(tmp_path):
    """The data folder of the windows that a test opens."""
    return tmp_path / "home"


@pytest.fixture
def open_window(display, home):
    """Opens `playhead ARGS`, in the test's own folder. The test fails if the window prints a traceback.

    Most tests need Debug, with its tabs for playing in front. With `workspace=None` the window chooses, as it does
    for a user.
    """

    def open_one(*args, workspace="debug", **options):
        flags = ("--workspace", workspace) if workspace else ()
        is_fresh = not (home / "settings.json").exists()
        gui = stack.enter_context(Gui(display, home, *args, *flags, **options))
        if workspace == "debug" and is_fresh:
            gui.ask(rigging.bring_the_controls_forward)
            gui.wait(probes.are_tabs_settled)
            gui.settle()
        return gui

    with contextlib.ExitStack() as stack:
        yield open_one
