"""A plain window for an environment's `human` render mode. The caller's loop drives it."""

import time
import warnings
from typing import Any

from ...sim.core.drawing import Drawing
from . import contexts
from .library import load_gl

_LONGEST_CATCH_UP_S = 0.1


class GlWindow:
    """If it cannot open, or the user has closed it, `show` does nothing, and the caller goes on at full speed."""

    def __init__(self, title: str, size_px: tuple[int, int]) -> None:
        load_gl()
        self._window: Any = None
        self._due_s = 0.0
        try:
            contexts.import_event_loop()
            import pyglet.window

            config = pyglet.gl.Config(major_version=3, minor_version=3, forward_compatible=True, double_buffer=True)  # pyright: ignore
            with contexts.restoring_gl_context():
                window = pyglet.window.Window(*size_px, title, resizable=True, vsync=False, config=config)  # pyright: ignore
                from .renderer import Renderer, Target

                self._renderer, self._target = Renderer(), Target(*size_px, samples=4)
            self._window = window
        except Exception as error:  # Each platform has errors of its own.
            # No error, since Gymnasium's checker tries every render mode, on machines with no display too.
            warnings.warn(
                f'The render mode "human" could not open a window ({type(error).__name__}). '
                'Use a desktop session with OpenGL 3.3, or the render mode "rgb_array".',
                stacklevel=1,
            )

    def show(self, drawing: Drawing, duration_s: float) -> None:
        """Waits until the picture before has had its time. One that is a whole picture late is left out."""
        if self._window is None:
            return
        late_s = time.monotonic() - self._due_s
        if 0 < duration_s < late_s < _LONGEST_CATCH_UP_S:
            self._due_s += duration_s
            return
        time.sleep(max(-late_s, 0.0))
        self._due_s = (self._due_s if late_s < _LONGEST_CATCH_UP_S else time.monotonic()) + duration_s
        with contexts.restoring_gl_context():
            self._window.switch_to()
            self._window.dispatch_events()
            self._target.resize(*self._window.get_framebuffer_size())
            self._renderer.render(drawing, self._target)
            self._target.copy_to_window(0, self._target.size_px[1])
            self._window.flip()
        if self._window.has_exit:
            self.close()

    def close(self) -> None:
        if self._window is not None:
            with contexts.restoring_gl_context():
                self._window.switch_to()
                self._renderer.delete()
                self._target.delete()
                self._window.close()
            self._window = None
