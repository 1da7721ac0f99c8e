"""Colours and spacing."""

from dataclasses import dataclass

from imgui_bundle import imgui, implot

from ...sim.core.drawing import Color
from ...sim.core.drawing.shapes import with_alpha
from ...sim.core.view import DARK_BACKDROP, LIGHT_BACKDROP
from .fonts import FONT_PX, Fonts

CLEAR: Color = (0.0, 0.0, 0.0, 0.0)
WHITE: Color = (1.0, 1.0, 1.0, 1.0)


def _rgb(code: int) -> Color:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, 1.0


@dataclass(frozen=True)
class Colors:
    panel: Color
    bar: Color
    raised: Color
    hovered: Color
    line: Color
    text: Color
    faint: Color
    accent: Color
    second: Color  # The other run of a comparison.
    good: Color
    bad: Color
    warning: Color
    backdrop: Color


_DARK = (0x20232A, 0x181A20, 0x2E323C, 0x3B404D, 0x333844, 0xE6E8EC, 0x969DAB, 0x4C8DF6, 0xC792EA)
_LIGHT = (0xF7F8FA, 0xE9EBEF, 0xE0E4EA, 0xD0D6DF, 0xD2D7DF, 0x1C2028, 0x5F6776, 0x2B6FE0, 0x8E44C4)
# Good, bad and warning, by (dark, colour blind). The colour-blind ones are Okabe and Ito's.
_TONES = {
    (True, False): (0x4CC38A, 0xF2726A, 0xF0B44C),
    (False, False): (0x18854F, 0xCC3A31, 0xA86A00),
    (True, True): (0x56B4E9, 0xE69F00, 0xF0E442),
    (False, True): (0x0072B2, 0xD55E00, 0x8A7400),
}


def _colors(is_dark: bool, colour_blind: bool) -> Colors:
    codes = (*(_DARK if is_dark else _LIGHT), *_TONES[is_dark, colour_blind])
    return Colors(*map(_rgb, codes), backdrop=DARK_BACKDROP if is_dark else LIGHT_BACKDROP)


@dataclass
class _Theme:
    """There is one ImGui context, so there is one theme."""

    colors: Colors
    scale: float = 1.0
    fonts: Fonts | None = None  # Once there is a window.


theme = _Theme(_colors(is_dark=True, colour_blind=False))


def px(size: float) -> float:
    """A length at the present interface scale."""
    return size * theme.scale


def tone_color(tone: str) -> Color:
    """The colour of a marker's tone or a run's outcome."""
    colors = theme.colors
    if tone in ("good", "solved"):
        return colors.good
    if tone in ("bad", "unsolved"):
        return colors.bad
    return colors.warning if tone in ("invalid", "warning") else colors.faint


def apply_theme(*, is_dark: bool, colour_blind: bool, scale: float) -> None:
    """Call between frames."""
    theme.colors, theme.scale = _colors(is_dark, colour_blind), scale
    style = imgui.get_style()
    style.font_size_base, style.font_scale_main = FONT_PX, scale
    paddings = {"window_padding": (10, 9), "frame_padding": (8, 5), "item_spacing": (7, 6), "cell_padding": (5, 3)}
    for name, (x, y) in {**paddings, "item_inner_spacing": (6, 4), "separator_text_padding": (0, 4)}.items():
        setattr(style, name, imgui.ImVec2(round(px(x)), round(px(y))))
    sizes = {"window_rounding": 7, "popup_rounding": 6, "frame_rounding": 5, "child_rounding": 6, "grab_rounding": 4}
    sizes |= {"tab_rounding": 5, "scrollbar_size": 11, "grab_min_size": 9, "indent_spacing": 14}
    for name, size in sizes.items():
        setattr(style, name, round(px(size)))
    style.separator_text_border_size = style.tab_bar_border_size = 1
    style.docking_separator_size = style.tab_bar_overline_size = 2
    style.window_menu_button_position = imgui.Dir.none
    style.docking_node_has_close_button = False
    style.tab_close_button_min_width_selected = style.tab_close_button_min_width_unselected = imgui.FLT_MAX
    style.disabled_alpha = 0.4
    _apply_colors(style, theme.colors, is_dark)


def _apply_colors(style: imgui.Style, colors: Colors, is_dark: bool) -> None:
    (imgui.style_colors_dark if is_dark else imgui.style_colors_light)()
    uses = [
        (colors.text, "text input_text_cursor"),
        (colors.faint, "text_disabled scrollbar_grab_active"),
        (colors.panel, "window_bg popup_bg tab_selected tab_dimmed_selected table_header_bg"),
        (colors.bar, "title_bg title_bg_active title_bg_collapsed menu_bar_bg"),
        (colors.raised, "frame_bg button checkbox_selected_bg"),
        (colors.hovered, "frame_bg_hovered frame_bg_active button_hovered tab_hovered scrollbar_grab"),
        (colors.line, "border separator table_border_strong table_border_light"),
        (colors.accent, "check_mark plot_histogram tab_selected_overline text_link"),
        (
            with_alpha(colors.accent, 0.55),
            "slider_grab slider_grab_active button_active header_active separator_hovered separator_active",
        ),
        (with_alpha(colors.accent, 0.22), "header text_selected_bg"),
        (with_alpha(colors.faint, 0.18), "header_hovered"),
        (with_alpha(colors.faint, 0.05), "table_row_bg_alt"),
        ((0.0, 0.0, 0.0, 0.5), "modal_window_dim_bg"),
        (CLEAR, "child_bg scrollbar_bg tab tab_dimmed tab_dimmed_selected_overline docking_empty_bg resize_grip"),
    ]
    for color, names in uses:
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), imgui.ImVec4(*color))
    plots = implot.get_style()
    plots.plot_padding, plots.fit_padding = imgui.ImVec2(px(2), px(4)), imgui.ImVec2(0.0, 0.12)
    plots.plot_min_size, plots.minor_alpha = imgui.ImVec2(px(40), px(30)), 0.0
    plots.legend_padding = imgui.ImVec2(px(6), px(4))
    plot_colors = {"frame_bg": CLEAR, "plot_bg": CLEAR, "plot_border": colors.line, "axis_text": colors.faint}
    plot_colors |= {"axis_grid": with_alpha(colors.faint, 0.14), "legend_bg": with_alpha(colors.panel, 0.85)}
    for name, color in {**plot_colors, "legend_border": CLEAR, "axis_tick": CLEAR}.items():
        plots.set_color_(getattr(implot.Col_, name), imgui.ImVec4(*color))
