"""Cards that float over the viewport."""

import contextlib
from collections.abc import Iterator

from imgui_bundle import imgui

from ...sim.core.drawing.shapes import with_alpha
from .theme import px, theme
from .widgets import Point


@contextlib.contextmanager
def banner(name: str, origin: Point, size: Point, *, height: float = 0.16) -> Iterator[None]:
    """A card as large as its widgets, centred in the viewport at a share of its height."""
    imgui.set_next_window_pos((origin[0] + size[0] / 2, origin[1] + size[1] * height), imgui.Cond_.always, (0.5, 0.5))
    imgui.push_style_color(imgui.Col_.child_bg, with_alpha(theme.colors.panel, 0.95))
    imgui.push_style_var(imgui.StyleVar_.window_padding, (px(16), px(11)))
    flags = imgui.ChildFlags_.auto_resize_x | imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.borders
    imgui.begin_child(name, (0, 0), flags | imgui.ChildFlags_.always_auto_resize, imgui.WindowFlags_.no_scrollbar)
    imgui.pop_style_var()
    imgui.pop_style_color()
    yield
    imgui.end_child()
