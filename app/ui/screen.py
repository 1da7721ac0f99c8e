"""What panels share to draw with."""

from collections.abc import Callable

from pyglet.gl import gl_info

from ...renderers.gl.renderer import Renderer
from .thumbnails import StartDrawing, Thumbnails

_SETTLING_FRAMES = 4  # Dear ImGui takes a few frames to lay out what an event has changed.
_SOFTWARE_GL = ("llvmpipe", "softpipe", "swrast", "software", "basic render")


class Screen:
    """The window draws only while `frames_due` is above 0.

    Attributes:
        underlays: Called before this frame's panels are drawn.
        after_frame: Called once a frame has been drawn, before it is shown.
    """

    def __init__(self, renderer: Renderer, start_drawing: StartDrawing) -> None:
        self.renderer = renderer
        self.is_software_gl = any(word in gl_info.get_renderer().lower() for word in _SOFTWARE_GL)
        self.thumbnails = Thumbnails(renderer, start_drawing, self.wake)
        self.underlays: list[Callable[[], object]] = []
        self.after_frame: list[Callable[[], object]] = []
        self.frames_due = _SETTLING_FRAMES

    def wake(self) -> None:
        self.frames_due = _SETTLING_FRAMES
