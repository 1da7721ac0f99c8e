"""Where frames lie on the screen."""

from typing import NamedTuple

from imgui_bundle import imgui

from ...sim.core.drawing import Color
from . import widgets
from .theme import px


class Track(NamedTuple):
    """The columns that all lanes share, in screen pixels: names from `names_x`, then frames from `left` to `right`."""

    names_x: float
    left: float
    right: float
    first_frame: float
    last_frame: float

    @property
    def px_per_frame(self) -> float:
        return (self.right - self.left) / (self.last_frame - self.first_frame)

    @property
    def names_width(self) -> float:
        return self.left - self.names_x - px(14)

    def x_of(self, frame: float) -> float:
        return self.left + (frame - self.first_frame) * self.px_per_frame

    def x_within(self, frame: float) -> float:
        return min(max(self.x_of(frame), self.left), self.right)

    def shows(self, frame: float) -> bool:
        return self.first_frame <= frame <= self.last_frame

    def mouse_frame(self) -> float:
        """Held within the frames shown."""
        x = min(max(imgui.get_io().mouse_pos.x, self.left), self.right)
        return self.first_frame + (x - self.left) / self.px_per_frame

    def button(self, name: str, top: float, height: float) -> None:
        """An invisible button over the frames, with a margin that makes the first and last easy to reach."""
        imgui.set_cursor_screen_pos((self.left - px(8), top))
        size = (self.right - self.left + px(16), max(height, 1.0))
        imgui.invisible_button(name, size, imgui.ButtonFlags_.mouse_button_mask_)

    def line(self, frame: float, top: float, bottom: float, color: Color, width_px: float = 1.0) -> None:
        if self.shows(frame):
            x = round(self.x_of(frame) - px(width_px) / 2)
            imgui.get_window_draw_list().add_rect_filled((x, top), (x + px(width_px), bottom), widgets.packed(color))


def write(text: str, x: float, top: float, height: float, color: Color) -> None:
    """One line, centred in a lane's height."""
    y = round(top + (height - imgui.get_font_size()) / 2)
    imgui.get_window_draw_list().add_text((round(x), y), widgets.packed(color), text)
