"""Loading OpenGL, with the options that the window and offscreen drawing share."""

import os
import sys

from ...sim.core.errors import MissingError
from ...sim.core.system.desktop import GL_REMEDY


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
        pyglet.options["dpi_scaling"] = "platform"  # The mouse is in pixels, and a window's `scale` is its screen's.
        import pyglet.gl
    except (ImportError, OSError) as error:
        raise MissingError(f"OpenGL could not be loaded: {str(error).rstrip('.')}. {GL_REMEDY}") from error
