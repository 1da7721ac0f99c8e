"""Loading OpenGL, with the options that the window and offscreen drawing share."""

import os
import sys

from ..sim.core.errors import MissingError

if sys.platform == "linux":
    REMEDY = "Install Mesa (on Debian or Ubuntu: sudo apt install libgl1 libegl1 libgl1-mesa-dri)."
else:
    REMEDY = "Update the graphics driver to one with OpenGL 3.3."


def load_gl() -> None:
    """Imports `pyglet.gl`. Call it before anything else does: pyglet reads its options on that import."""
    if "pyglet.gl" in sys.modules:
        return
    # Mesa warns on standard error of every device that it tries in vain.
    os.environ.setdefault("EGL_LOG_LEVEL", "fatal")
    try:
        import pyglet

        pyglet.options.shadow_window = False
        pyglet.options.debug_gl = False
        import pyglet.gl
    except (ImportError, OSError) as error:
        raise MissingError(f"OpenGL could not be loaded: {str(error).rstrip('.')}. {REMEDY}") from error
