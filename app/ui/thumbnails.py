"""Small pictures of scenes and runs. A job makes the drawings, so that no simulator loads in the window for them."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from imgui_bundle import imgui

from ...renderers.gl.renderer import Renderer
from ...sim.core.drawing import Drawing
from ...sim.core.run import Run
from ...sim.core.simulator import SceneEntry
from ...sim.core.view import View
from ...sim.jobs import Job
from . import widgets
from .canvas import Canvas
from .theme import px, theme
from .widgets import Point

MAX_KEPT = 160
_NEW_PER_FRAME = 4

StartDrawing = Callable[[dict[Hashable, SceneEntry | Run], View, Callable[..., object]], Job]


class Thumbnails:
    def __init__(self, renderer: Renderer, start_drawing: StartDrawing, wake: Callable[[], None]) -> None:
        self._renderer, self._start_drawing, self._wake = renderer, start_drawing, wake
        self._drawings: OrderedDict[Hashable, Drawing | None] = OrderedDict()
        self._canvases: dict[Hashable, Canvas] = {}
        self._wanted: dict[Hashable, Callable[[], SceneEntry | Run]] = {}
        self._job: Job | None = None
        self._view = View()
        self._new_count = 0

    def paint(self, key: Hashable, subject: Callable[[], SceneEntry | Run], origin: Point, size: Point) -> None:
        """`subject` gives a scene, shown at its start, or a run, shown at its end. It is called only if needed."""
        drawing = self._drawings.get(key)
        if key in self._drawings:
            self._drawings.move_to_end(key)
        else:
            self._wanted[key] = subject
        if drawing is not None and key not in self._canvases:
            self._wake()
            if self._new_count < _NEW_PER_FRAME:
                self._new_count += 1
                self._canvases[key] = Canvas(self._renderer)
        if drawing is not None and key in self._canvases:
            self._canvases[key].paint(drawing, origin, size, rounding=px(5))
        else:
            end = (origin[0] + size[0], origin[1] + size[1])
            imgui.get_window_draw_list().add_rect_filled(origin, end, widgets.packed(theme.colors.bar), px(5))

    def update(self, view: View) -> None:
        """Call between frames: it frees textures, and asks for what the last frame lacked."""
        plain_view = View(backdrop=view.backdrop, colour_blind=view.colour_blind)
        if plain_view != self._view:
            self.clear()
            self._view = plain_view
        while len(self._drawings) > MAX_KEPT:
            key, _ = self._drawings.popitem(last=False)
            if key in self._canvases:
                self._canvases.pop(key).delete()
        wanted, self._wanted, self._new_count = self._wanted, {}, 0
        subjects = {key: subject for key, subject in wanted.items() if key not in self._drawings}
        if subjects and (self._job is None or (self._job.is_done and self._job.error is None)):
            self._job = self._start_drawing(
                {key: each() for key, each in subjects.items()}, self._view, self._drawings.update
            )

    def clear(self) -> None:
        """Forgets every picture, as when a scene's file has changed."""
        if self._job is not None:
            self._job.cancel()
        for canvas in self._canvases.values():
            canvas.delete()
        self._job, self._canvases = None, {}
        self._drawings.clear()
