"""The grid from above, as a widget: it reaches the columns that the stack hides."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from ....sim.core.columns import Array
from ....sim.core.drawing import Color
from ....sim.stacky.view.stage import TARGET
from ...ui import widgets
from ...ui.canvas import mouse_from
from ...ui.theme import WHITE, px, theme

Column = tuple[int, int]


class PlanMouse(NamedTuple):
    column: Column | None
    is_down: bool
    is_clicked: bool


def plan_ui(
    heights: Array, top: int, side: float, tint: Color, marked: Collection[Column] = (), target: Array | None = None
) -> PlanMouse:
    """Each square shows its column's height, out of `top`, and a bar while that is short of `target`.

    Where there is room, the height reads as "1/3" of the target. x runs to the right, and z upwards.
    """
    width, depth = heights.shape
    cell = max(side // max(width, depth), 2.0)
    corner, canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    is_clicked = imgui.invisible_button("##Plan", (cell * width, cell * depth))
    is_down, mouse = imgui.is_item_active(), mouse_from((corner.x, corner.y))
    column = None
    if imgui.is_item_hovered():
        column = min(int(mouse[0] // cell), width - 1), max(depth - 1 - int(mouse[1] // cell), 0)
    canvas.add_rect_filled(corner, imgui.get_item_rect_max(), widgets.packed(theme.colors.panel), px(2))
    with widgets.font(min(13.0, 0.7 * cell / px(1))):
        shows_target = imgui.calc_text_size(f"{top}/{top}").x <= cell - px(4)
        for (x, z), height in np.ndenumerate(heights):
            left, upper = corner.x + x * cell, corner.y + (depth - 1 - z) * cell
            low, high = (left + 1, upper + 1), (left + cell - 1, upper + cell - 1)
            share = min(0.15 + 0.85 * height / top, 1.0) if height else 0.0
            red, green, blue, _ = (a + (b - a) * share for a, b in zip(theme.colors.raised, tint, strict=True))
            canvas.add_rect_filled(low, high, widgets.packed((red, green, blue, 1.0)), px(2))
            if target is not None and height < target[x, z]:
                canvas.add_rect_filled((low[0], high[1] - px(3)), high, widgets.packed(TARGET))
            if (x, z) in marked or (x, z) == column:
                canvas.add_rect(low, high, widgets.packed(theme.colors.text), px(2), thickness=px(2))
            if cell >= px(12):
                text = f"{height}/{target[x, z]}" if shows_target and target is not None else str(height)
                size = imgui.calc_text_size(text)
                if not height:
                    ink = theme.colors.faint
                elif red + 2 * green + blue > 2.1:
                    ink = (0, 0, 0, 1)
                else:
                    ink = WHITE
                canvas.add_text((left + (cell - size.x) / 2, upper + (cell - size.y) / 2), widgets.packed(ink), text)
    return PlanMouse(column, is_down, is_clicked)
