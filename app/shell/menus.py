"""The menu bar, with the progress of background jobs at its right."""

from pathlib import Path
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ...sim.jobs import Job
from ..ui import widgets
from ..ui.theme import px
from .commands import MENUS

if TYPE_CHECKING:
    from .application import App

_JOB_WIDTH_PX = 290.0


def menu_bar_ui(app: "App") -> None:
    if not imgui.begin_main_menu_bar():
        return
    home = app.command("Library")
    if imgui.menu_item(f"{widgets.icon(home.icon)}###Home", "", False)[0]:
        app.later(home.run, app)
    widgets.tooltip("The library", home.keys)
    for menu in MENUS:
        if imgui.begin_menu(menu):
            _menu_ui(app, menu)
            imgui.end_menu()
    fitting = int(imgui.get_content_region_avail().x // px(_JOB_WIDTH_PX))
    jobs = app.jobs.listed[::-1][:fitting]
    for index, job in enumerate(jobs):
        imgui.set_cursor_pos_x(imgui.get_window_width() - px(_JOB_WIDTH_PX) * (len(jobs) - index))
        _job_ui(job, index)
    imgui.end_main_menu_bar()


def _menu_ui(app: "App", menu: str) -> None:
    commands = [command for command in app.commands if command.menu == menu]
    # Whatever ends the work, such as Quit, stays last.
    groups = sorted(dict.fromkeys(command.group for command in commands), key=lambda group: group == "close")
    shown = [[each for each in commands if each.group == group and each.is_listed(app)] for group in groups]
    for index, group in enumerate(filter(None, shown)):
        if index:
            imgui.separator()
        for command in group:
            command.menu_item_ui(app)
        if menu == "File" and not index:
            _recent_files_ui(app)


def _recent_files_ui(app: "App") -> None:
    if imgui.begin_menu("Recent files", bool(app.settings.recent_files)):
        for name in app.settings.recent_files:
            if widgets.row(name.encode(errors="replace").decode()):
                app.later(app.files.open, Path(name))
        imgui.end_menu()


def _job_ui(job: Job, index: int) -> None:
    seconds, fraction, width = job.seconds_left, job.fraction, px(_JOB_WIDTH_PX - 44)
    left = "" if seconds is None else f", {seconds:.0f} s left" if seconds < 90 else f", {seconds / 60:.0f} min left"
    with widgets.font(13.0):
        text = widgets.shortened(job.title, width - imgui.calc_text_size(left).x - px(16)) + left
        corner = imgui.get_cursor_screen_pos()
        imgui.push_style_color(imgui.Col_.plot_histogram, imgui.get_style_color_vec4(imgui.Col_.header_active))
        imgui.progress_bar(-imgui.get_time() if fraction is None else fraction, (width, 0), "")
        imgui.pop_style_color()
        imgui.get_window_draw_list().add_text(
            (corner.x + px(8), corner.y + px(5)), imgui.get_color_u32(imgui.Col_.text), text
        )
    widgets.tooltip(job.progress.text)
    if widgets.button(f"{widgets.icon('xmark')}###Cancel job {index}", "Cancel"):
        job.cancel()
