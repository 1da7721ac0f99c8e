"""What the library and the map share: a scene's picture that opens it, and the button that fetches more scenes."""

from imgui_bundle import imgui

from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.simulator import Download, SceneEntry
from ....sim.jobs import Job
from ...plugin import Context
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.widgets import Point


def picture_ui(
    ctx: Context, entry: SceneEntry, size: Point, *, caption_height: float = 0.0, is_lit: bool = False, name: str = ""
) -> None:
    """`caption_height` is left free under the picture, and can be clicked too."""
    corner, colors = imgui.get_cursor_screen_pos(), theme.colors
    if imgui.invisible_button(f"###{name or entry.address}", (size[0], size[1] + caption_height)):
        ctx.later(ctx.open_scene, entry.address)
    is_lit = is_lit or imgui.is_item_hovered()
    rate = f"{entry.solve_rate:.2%} of random tries solve it." if entry.solve_rate else ""
    widgets.tooltip("\n".join(filter(None, (entry.title, entry.description, rate, entry.address))))
    low, high = (corner.x, corner.y), (corner.x + size[0], corner.y + size[1])
    ctx.screen.thumbnails.paint((entry.address, size), lambda: entry, low, size)
    canvas = imgui.get_window_draw_list()
    if is_lit:  # Outside the picture, whose edge may hold a goal.
        low, high = (low[0] - px(2), low[1] - px(2)), (high[0] + px(2), high[1] + px(2))
        canvas.push_clip_rect((low[0] - px(2), canvas.get_clip_rect_min().y), canvas.get_clip_rect_max())
        canvas.add_rect(low, high, widgets.packed(colors.accent), px(7), px(3))
        canvas.pop_clip_rect()
    else:
        canvas.add_rect(low, high, widgets.packed(with_alpha(colors.faint, 0.3)), px(5))


def download_ui(ctx: Context, download: Download) -> None:
    def note_installed(_: object) -> None:
        ctx.bench.catalogue.reload()
        ctx.notify("The new scenes are in the library.", "good")

    label = widgets.labelled("download", f"Get the {download.title[:1].lower()}{download.title[1:]}")
    if widgets.button(label, download.description, is_enabled=not ctx.bench.jobs.is_running(Download)):
        ctx.bench.jobs.start(Job(download.title, download.install), on_result=note_installed, owner=Download)
