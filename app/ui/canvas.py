"""A drawing shown inside a panel."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from ...renderers.gl.renderer import Renderer, Target
from ...renderers.gl.target import start_drawing
from ...sim.core.drawing import Drawing, Drawing3D, Label, Picture
from ...sim.core.drawing.projection import HOME, REFERENCE_HEIGHT_PX, Projection
from ...sim.core.view import Orbit
from ...sim.film.page import Box
from . import widgets
from .theme import px
from .widgets import Point

_LARGEST_LABEL_FACTOR = 1.6


class Canvas:
    """Renders a drawing again only when it, the size or the camera has changed."""

    def __init__(self, renderer: Renderer, *, underlays: list[Callable[[], object]] | None = None) -> None:
        """A viewport gives `underlays`, the list of what is copied to the window before any panel is drawn over it."""
        self._underlays = underlays
        self._renderer = renderer
        self._target: Target | None = None
        self._shown: object = None

    def paint(
        self,
        drawing: Drawing,
        origin: Point,
        size: Point,
        orbit: Orbit = HOME,
        *,
        samples: int = 4,
        rounding: float = 0.0,
        covered: Sequence[Box] = (),
    ) -> None:
        """Labels keep clear of the `covered` parts of the picture."""
        width, height = max(int(size[0]), 1), max(int(size[1]), 1)
        samples = samples if isinstance(drawing, Drawing3D) else 1
        target = self._target = self._target or Target(width, height)
        if self._shown != (drawing, width, height, orbit, samples, covered):
            target.resize(width, height, samples)
            self._renderer.render(
                drawing if self._underlays is None else _with_even_labels(drawing, height), target, orbit, covered
            )
            start_drawing()
            self._shown = (drawing, width, height, orbit, samples, covered)
        if self._underlays is None:
            widgets.texture(target.texture_id, origin, (origin[0] + width, origin[1] + height), rounding=rounding)
        else:
            window_height = int(imgui.get_io().display_size.y)
            self._underlays.append(lambda: target.copy_to_window(int(origin[0]), window_height - int(origin[1])))

    def delete(self) -> None:
        if self._target is not None:
            self._target.delete()
        self._target = self._shown = None


def _with_even_labels(drawing: Drawing, height_px: int) -> Drawing:
    """In a video, text scales with the picture. In the window it should match the interface's."""
    factor = min(px(0.92) * REFERENCE_HEIGHT_PX / height_px, _LARGEST_LABEL_FACTOR)
    items = (
        replace(item, size_px=item.size_px * factor) if isinstance(item, Label) else item for item in drawing.items
    )
    return replace(drawing, items=tuple(items))


def mouse_from(origin: Point) -> Point:
    mouse = imgui.get_io().mouse_pos
    return mouse.x - origin[0], mouse.y - origin[1]


def value_under(drawing: Drawing, projection: Projection, pixel: Point) -> str:
    """Describes the cell of a picture that lies under a pixel, or gives "" if there is none."""
    for item in reversed(drawing.items):
        if not isinstance(item, Picture) or item.values is None or (point := projection.to_world(pixel)) is None:
            continue
        left, bottom, right, top = item.rect_world
        rows, columns = item.values.shape
        column = int(np.floor((point[0] - left) / (right - left) * columns))
        row = int(np.floor((point[1] - bottom) / (top - bottom) * rows))
        if 0 <= row < rows and 0 <= column < columns:
            value = item.values[row, column]
            is_named = 0 <= value < len(item.value_names)
            return f"x {column}, y {row}: {value:g}" + (f", {item.value_names[int(value)]}" if is_named else "")
    return ""
