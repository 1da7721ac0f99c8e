"""Widgets that several panels share. Those that show a user's text never read it as an ImGui label."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from imgui_bundle import icons_fontawesome_6 as icons, imgui

from ...sim.core.drawing import Color
from ...sim.core.drawing.shapes import with_alpha
from ...sim.core.system.desktop import key_names
from .fonts import FONT_PX
from .theme import CLEAR, WHITE, px, theme

Point = tuple[float, float]
Number = TypeVar("Number", int, float)

GOLD: Color = (0.96, 0.70, 0.13, 1.0)
SILVER: Color = (0.62, 0.70, 0.80, 1.0)
RUN_PAYLOAD = "run"  # What is dragged out of a list of runs: a number in the open recording.
_TOOLTIP_FLAGS = int(imgui.HoveredFlags_.for_tooltip | imgui.HoveredFlags_.allow_when_disabled)


def icon(name: str) -> str:
    """A Font Awesome 6 icon by name, such as "play" or "code-branch"."""
    return getattr(icons, f"ICON_FA_{name.upper().replace('-', '_')}")


def packed(color: Color) -> int:
    return imgui.get_color_u32(color)


@contextlib.contextmanager
def font(size_px: float = FONT_PX, *, bold: bool = False) -> Iterator[None]:
    imgui.push_font(theme.fonts.bold if bold and theme.fonts else None, size_px)
    if theme.fonts:
        theme.fonts.note_use()
    yield
    imgui.pop_font()


@contextlib.contextmanager
def disabled(is_disabled: bool) -> Iterator[None]:
    imgui.begin_disabled(is_disabled)
    yield
    imgui.end_disabled()


def paragraph(text: str, color: Color | None = None) -> None:
    imgui.push_text_wrap_pos(0.0)
    imgui.text_colored(color or theme.colors.text, text)
    imgui.pop_text_wrap_pos()


def faint(text: str) -> None:
    paragraph(text, theme.colors.faint)


def heading(text: str, size_px: float = 18.0) -> None:
    with font(size_px, bold=True):
        paragraph(text)


def section(title: str) -> None:
    imgui.push_style_color(imgui.Col_.text, theme.colors.faint)
    with font(13.0, bold=True):
        imgui.separator_text(title.upper())
    imgui.pop_style_color()


def tooltip(text: str, keys: str = "") -> None:
    """Explains the item before, and names its shortcut."""
    if text and imgui.is_item_hovered(_TOOLTIP_FLAGS) and imgui.begin_tooltip():
        imgui.push_text_wrap_pos(px(380))
        imgui.text_unformatted(text)
        imgui.pop_text_wrap_pos()
        if keys:
            imgui.same_line()
            imgui.text_disabled(key_names(keys))
        imgui.end_tooltip()


def button(
    label: str, tip: str = "", *, keys: str = "", is_primary: bool = False, is_enabled: bool = True, width: float = 0.0
) -> bool:
    """`is_primary` also marks a toggle that is on."""
    if is_primary:
        imgui.push_style_color(imgui.Col_.button, theme.colors.accent)
        imgui.push_style_color(imgui.Col_.button_hovered, with_alpha(theme.colors.accent, 0.85))
        imgui.push_style_color(imgui.Col_.text, WHITE)
    imgui.begin_disabled(not is_enabled)
    is_pressed = imgui.button(label, (width, 0.0))
    imgui.end_disabled()
    if is_primary:
        imgui.pop_style_color(3)
    tooltip(tip, keys)
    return is_pressed


def flow(next_label: str) -> None:
    """Keeps the next button on this line if it fits."""
    style = imgui.get_style()
    width = imgui.calc_text_size(next_label, True).x + 2 * style.frame_padding.x
    right = imgui.get_cursor_screen_pos().x + imgui.get_content_region_avail().x
    if imgui.get_item_rect_max().x + style.item_spacing.x + width <= right:
        imgui.same_line()


def labelled(icon_name: str, text: str) -> str:
    return "  ".join(filter(None, (icon_name and icon(icon_name), text)))


@contextlib.contextmanager
def field(label: str, tip: str = "") -> Iterator[None]:
    """A name, and then the rest of the line for one widget."""
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(label)
    tooltip(tip)
    imgui.same_line(px(66))
    imgui.set_next_item_width(-1)
    yield


def choices(name: str, options: Sequence[str], chosen: str) -> str:
    """A row of buttons of which one is on."""
    imgui.push_id(name)
    picked = chosen
    for index, option in enumerate(options):
        if index:
            flow(option)
        if button(option, is_primary=option == chosen):
            picked = option
    imgui.pop_id()
    return picked


def combo(name: str, options: Sequence[str], chosen: int, width: float = -1.0) -> int:
    imgui.set_next_item_width(width)
    preview = options[chosen] if 0 <= chosen < len(options) else ""
    if imgui.begin_combo(f"##{name}", preview.replace("##", "# #"), imgui.ComboFlags_.height_large):
        for index, option in enumerate(options):
            if row(option, is_selected=index == chosen, key=index):
                chosen = index
        imgui.end_combo()
    return chosen


def slider(name: str, value: int, low: int, high: int, text: str, width: float = -1.0) -> int:
    """`text` shows the value through "%d". A typed number is held within the limits."""
    imgui.set_next_item_width(width)
    return sliding(imgui.slider_int, f"##{name}", value, low, high, text, imgui.SliderFlags_.always_clamp)[1]


def sliding(
    widget: Callable[..., tuple[bool, Number]],
    label: str,
    value: float,
    low: float,
    high: float,
    text: str,
    flags: int = 0,
) -> tuple[bool, Number]:
    """`imgui.slider_int` or `slider_float`, with its handle on a rail under the number, which it would else cover."""
    imgui.push_style_color(imgui.Col_.slider_grab, CLEAR)
    imgui.push_style_color(imgui.Col_.slider_grab_active, CLEAR)
    is_changed, chosen = widget(label, value, low, high, text, flags)
    imgui.pop_style_color(2)
    scale = math.log if flags & imgui.SliderFlags_.logarithmic else float
    share = (scale(min(max(chosen, low), high)) - scale(low)) / (scale(high) - scale(low)) if high > low else 0.0
    corner, canvas = imgui.get_item_rect_max(), imgui.get_window_draw_list()
    left, right, y = imgui.get_item_rect_min().x + px(6), corner.x - px(6), corner.y - px(2)
    x = left + share * (right - left)
    canvas.add_rect_filled((x, y - px(1)), (right, y + px(1)), packed(with_alpha(theme.colors.faint, 0.35)))
    canvas.add_rect_filled((left, y - px(1)), (x, y + px(1)), packed(theme.colors.accent))
    canvas.add_circle_filled((x, y), px(3.5), packed(theme.colors.accent))
    return is_changed, chosen


def row(text: str, *, is_selected: bool = False, key: object = "", flags: int = 0) -> bool:
    """A line of text that can be clicked."""
    start = imgui.get_cursor_screen_pos()
    is_clicked, _ = imgui.selectable(f"###{text}/{key}", is_selected, flags | imgui.SelectableFlags_.allow_overlap)
    imgui.set_cursor_screen_pos(start)
    imgui.text_colored(theme.colors.text, text)
    return is_clicked


def shortened(text: str, width: float) -> str:
    """`text` on one line, cut to fit."""
    text = text.replace("\n", " ")[:300]
    full_width = imgui.calc_text_size(text).x
    if full_width <= max(width, 0):  # A narrow panel has less than no room.
        return text
    length = max(int(len(text) * width / full_width), 1)
    while length > 1 and imgui.calc_text_size(text[:length] + "…").x > width:
        length -= 1
    return text[:length].rstrip() + "…"


def plate(text: str, position: Point, *, pivot: Point = (0.0, 0.0), color: Color = WHITE, wrap: float = -1.0) -> Point:
    """Text on a dark plate, legible over any scene. Returns the plate's size."""
    size, (pad_x, pad_y) = imgui.calc_text_size(text, False, wrap), (px(9), px(5))
    width, height = size.x + 2 * pad_x, size.y + 2 * pad_y
    x, y = round(position[0] - pivot[0] * width), round(position[1] - pivot[1] * height)
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled((x, y), (x + width, y + height), packed((0.07, 0.08, 0.10, 0.82)), px(6))
    canvas.add_text(
        imgui.get_font(), imgui.get_font_size(), (x + pad_x, y + pad_y), packed(color), text, max(wrap, 0.0)
    )
    return width, height


def tags(texts: Sequence[str], color: Color) -> None:
    """Short labels on tinted plates, wrapping like words."""
    with font(13.0):
        for index, text in enumerate(texts):
            if index:
                flow(text)
            text = shortened(text, imgui.get_content_region_avail().x - px(12))
            start, size = imgui.get_cursor_screen_pos(), imgui.calc_text_size(text)
            imgui.dummy((size.x + px(12), size.y + px(6)))
            canvas = imgui.get_window_draw_list()
            canvas.add_rect_filled(start, imgui.get_item_rect_max(), packed(with_alpha(color, 0.16)), px(4))
            canvas.add_text((start.x + px(6), start.y + px(3)), packed(color), text)


def facts(name: str, values: Mapping[str, str]) -> None:
    """Names and values in two columns."""
    if values and imgui.begin_table(name, 2):
        imgui.table_setup_column("name", imgui.TableColumnFlags_.width_fixed)
        imgui.table_setup_column("value", imgui.TableColumnFlags_.width_stretch)
        for key, value in values.items():
            imgui.table_next_column()
            imgui.text_disabled(key)
            imgui.table_next_column()
            paragraph(value)
        imgui.end_table()


def table(name: str, headers: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    """A small table, as wide as its cells. Each row starts with its name."""
    if imgui.begin_table(
        name, 1 + len(headers), imgui.TableFlags_.sizing_fixed_fit | imgui.TableFlags_.no_host_extend_x
    ):
        for text in ("", *headers):
            imgui.table_next_column()
            imgui.text_disabled(f"{text}    ")
        for row_name, cells in rows.items():
            imgui.table_next_column()
            imgui.text_colored(theme.colors.text, f"{row_name}    ")
            for cell in cells:
                imgui.table_next_column()
                with font(bold=True):
                    imgui.text_colored(theme.colors.text, cell)
        imgui.end_table()


def legend(entries: Sequence[tuple[Color, str]]) -> None:
    with font(13.0):
        for index, (color, text) in enumerate(entries):
            if index:
                flow(f"  {text}")
            start, side = imgui.get_cursor_screen_pos(), imgui.get_font_size()
            imgui.dummy((side + px(4) + imgui.calc_text_size(text).x, side))
            canvas, end = imgui.get_window_draw_list(), (start.x + side, start.y + side)
            canvas.add_rect_filled(start, end, packed(color), px(3))
            canvas.add_rect(start, end, packed(theme.colors.faint), px(3))
            canvas.add_text((start.x + side + px(4), start.y), packed(theme.colors.faint), text)


def visible_rows(count: int, height: float = -1.0) -> Iterator[int]:
    """The rows of a long list that are on screen."""
    clipper = imgui.ListClipper()
    clipper.begin(count, height)
    try:
        while clipper.step():
            yield from range(clipper.display_start, clipper.display_end)
    finally:
        clipper.end()


def texture(texture_id: int, low: Point, high: Point, *, rounding: float = 0.0) -> None:
    """Paints a renderer's target."""
    canvas = imgui.get_window_draw_list()
    canvas.add_image_rounded(imgui.ImTextureRef(texture_id), low, high, (0, 0), (1, 1), packed(WHITE), rounding)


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


def medal_color(rank: int) -> Color:
    """For no medal (0), silver (1) and gold (2)."""
    return (with_alpha(theme.colors.faint, 0.3), SILVER, GOLD)[min(max(rank, 0), 2)]


def stars(count: int, position: Point | None = None) -> None:
    """Three, of which `count` are lit. With a `position` they are only painted, and take no room."""
    start, step = imgui.get_cursor_screen_pos(), imgui.get_font_size() * 1.1
    x, y = position or (start.x, start.y)
    for index in range(3):
        color = GOLD if index < count else with_alpha(theme.colors.faint, 0.3)
        imgui.get_window_draw_list().add_text((x + index * step, y), packed(color), icon("star"))
    if position is None:
        imgui.dummy((3 * step, imgui.get_font_size()))
