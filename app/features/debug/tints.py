"""How much the action depends on each input, as tinted cells and pictures."""

import numpy as np
from imgui_bundle import imgui

from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing2D
from ....sim.core.drawing.compose import with_items
from ....sim.core.drawing.shapes import picture_drawing, with_alpha
from ....sim.core.extras.questioning import TINT, tint_picture
from ....sim.core.view import View
from ....sim.debug.questioning.dependence import Dependence, PartDependence
from ...ui import widgets
from ...ui.theme import px, theme

_CELLS_IN_A_LINE = 16
_NAME_SHARE = 0.42
_PERCENT_PX = 36
_LINE_PX = 15
_METHOD = (
    "The policy is asked again with one input changed, and its memory as it was. A number is moved up and down by its "
    "standard deviation in this run, and a region of an image is blanked. The tint is the most that any control moves."
)


def scale_ui(found: Dependence) -> None:
    """The legend of the tints, and what limits them."""
    with widgets.font(13.0):
        imgui.begin_group()
        imgui.text_disabled("0")
        imgui.same_line()
        corner, canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        imgui.dummy((px(64), imgui.get_font_size()))
        clear, full = widgets.packed(with_alpha(TINT, 0.0)), widgets.packed(TINT)
        canvas.add_rect_filled(corner, imgui.get_item_rect_max(), widgets.packed(theme.colors.line))
        canvas.add_rect_filled_multi_color(corner, imgui.get_item_rect_max(), clear, full, full, clear)
        imgui.same_line()
        widgets.faint(f"{found.full_scale:.0%} {found.measure}")
        imgui.end_group()
        widgets.tooltip(_METHOD)
        if all(np.isnan(part.effects).all() for part in found.parts):
            widgets.faint("No input has varied in this run yet, so there is no step by which to move one.")
        elif not found.largest:
            widgets.faint("No one input changes the action at this frame.")
        if found.note:
            widgets.faint(found.note)


def parts_ui(found: Dependence) -> None:
    """A row of tinted cells for each part that is no image, the weightiest first."""
    vectors = [part for part in found.parts if not part.is_image]
    with widgets.font(13.0):
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (px(6), px(3)))
        for part in sorted(vectors, key=lambda part: -np.nan_to_num(part.effects, nan=-1.0).max()):
            _part_ui(part, found)
        imgui.pop_style_var()
        if any(np.isnan(part.effects).any() for part in vectors):
            widgets.faint("A hollow cell never varied in this run, and is not tested.")


def tinted_image(part: PartDependence, levels: Array, view: View) -> Drawing2D:
    """An observed image under its tints. Of a stack of images, the last is shown."""
    pixels = part.values.reshape(*part.values.shape[:2], -1, part.values.shape[-1] if part.values.ndim > 2 else 1)
    pixels = pixels[:, :, -1]
    if pixels.shape[-1] != 3:
        pixels = pixels[..., -1:].repeat(3, axis=-1)
    if pixels.dtype != np.uint8 or pixels.max() < 16:  # Fractions and class numbers would all look black.
        finite = np.nan_to_num(pixels.astype(float), posinf=0.0, neginf=0.0)
        pixels = 255 * (finite - finite.min()) / (np.ptp(finite) or 1.0)
    drawing = picture_drawing(pixels.astype(np.uint8), surround=view.backdrop, caption=part.name)
    return with_items(drawing, [tint_picture(levels[::-1], drawing.bounds_world)])


def _part_ui(part: PartDependence, found: Dependence) -> None:
    """One part: its name, a cell for each input, and its largest effect."""
    corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    lines = -(-len(part.effects) // _CELLS_IN_A_LINE)
    across = -(-len(part.effects) // lines)
    left, cell_px = corner.x + _NAME_SHARE * width, max((1 - _NAME_SHARE) * width - px(_PERCENT_PX), 1.0) / across
    imgui.dummy((width, lines * px(_LINE_PX)))
    if not imgui.is_item_visible():
        return
    canvas, colors, full_scale = imgui.get_window_draw_list(), theme.colors, found.full_scale
    canvas.add_text(corner, widgets.packed(colors.text), widgets.shortened(part.name, left - corner.x - px(6)))
    if not np.isnan(part.effects).all():
        text = _percent(float(np.nanmax(part.effects)))
        canvas.add_text((corner.x + width - imgui.calc_text_size(text).x, corner.y), widgets.packed(colors.faint), text)
    tip = part.name
    for index, effect in enumerate(part.effects.tolist()):
        low = (left + index % across * cell_px, corner.y + index // across * px(_LINE_PX))
        high = (low[0] + cell_px - px(1), low[1] + px(_LINE_PX - 1))
        if np.isnan(effect):
            canvas.add_rect(low, high, widgets.packed(colors.line), px(2))
        else:
            canvas.add_rect_filled(low, high, widgets.packed(colors.line), px(2))
            canvas.add_rect_filled(low, high, widgets.packed(with_alpha(TINT, effect / full_scale)), px(2))
        if imgui.is_mouse_hovering_rect(low, (high[0] + px(1), high[1] + px(1))):
            tip = _describe(part, index, found.measure)
    widgets.tooltip(tip)


def _describe(part: PartDependence, index: int, measure: str) -> str:
    """Names an input, and says what it reads and how far it moves the action."""
    first, effect = index * part.stretch, float(part.effects[index])
    if part.stretch > 1:
        what = f"{part.name}[{first}:{min(first + part.stretch, len(part.values))}]"
    else:
        name = part.name if len(part.values) == 1 else f"{part.name}[{first}]"
        what = f"{name} = {float(part.values[first]):.4g}"
    if np.isnan(effect):
        return f"{what}\nIt never varied in this run."
    return f"{what}\nMoving it changes the action by {_percent(effect)} {measure}."


def _percent(share: float) -> str:
    """A share as a percentage, which is 0 only if the share is."""
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
