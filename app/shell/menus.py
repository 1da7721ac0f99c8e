"""The menu bar, with the progress of background jobs and the switch of workspaces at its right."""

from pathlib import Path

from imgui_bundle import imgui

from ...sim.core.system.desktop import key_names
from ...sim.jobs import Job
from ..plugin import Context
from ..ui import widgets
from ..ui.theme import px
from .commands import MENUS, CommandTable, menu_groups
from .workspaces import WORKSPACES

_JOB_WIDTH_PX = 290.0
_SWITCH_WIDTH_PX = 62.0


def menu_bar_ui(ctx: Context, table: CommandTable) -> None:
    if not imgui.begin_main_menu_bar():
        return
    home = table["scene.library"].command
    if imgui.menu_item(f"{widgets.icon(home.icon)}###Home", "", False)[0]:
        ctx.run(home.id)
    widgets.tooltip("The library", home.keys)
    for menu in MENUS:
        if imgui.begin_menu(menu):
            _menu_ui(ctx, table, menu)
            imgui.end_menu()
    if ctx.bench.documents.saving is not None:
        imgui.text_disabled("Saving…")
    switch_x = imgui.get_window_width() - px(_SWITCH_WIDTH_PX + 2) * len(WORKSPACES) - px(6)
    fitting = max(int((switch_x - imgui.get_cursor_pos_x()) // px(_JOB_WIDTH_PX)), 0)
    jobs = ctx.bench.jobs.listed[::-1][:fitting]
    for index, job in enumerate(jobs):
        imgui.set_cursor_pos_x(switch_x - px(_JOB_WIDTH_PX) * (len(jobs) - index))
        _job_ui(job, index)
    _switch_ui(ctx, table, switch_x)
    imgui.end_main_menu_bar()


def _switch_ui(ctx: Context, table: CommandTable, left: float) -> None:
    for index, workspace in enumerate(WORKSPACES.values()):
        bound = table[f"workspace.{workspace.id}"]
        command, width = bound.command, px(_SWITCH_WIDTH_PX)
        imgui.set_cursor_pos_x(left + index * (width + px(2)))
        label = f"{workspace.title}###{command.title}"
        if widgets.button(label, command.title, keys=command.keys, is_primary=bound.is_on, width=width):
            ctx.run(command.id)


def _menu_ui(ctx: Context, table: CommandTable, menu: str) -> None:
    for index, group in enumerate(menu_groups((bound.command for bound in table), menu)):
        if index:
            imgui.separator()
        is_folded = group[0].group == "panels"  # Or the menu would be taller than a small window.
        if is_folded and not imgui.begin_menu("Panels"):
            continue
        for command in group:
            bound = table[command.id]
            label = f"{table.label_of(bound)}###{command.title}"
            if imgui.menu_item(label, key_names(command.keys), bound.is_on, bound.applies)[0]:
                ctx.run(command.id)
        if is_folded:
            imgui.end_menu()
        if menu == "File" and not index:
            _recent_files_ui(ctx)


def _recent_files_ui(ctx: Context) -> None:
    if imgui.begin_menu("Recent files", bool(ctx.bench.settings.recent_files)):
        for name in ctx.bench.settings.recent_files:
            if widgets.row(name.encode(errors="replace").decode()):
                ctx.run("file.open_path", Path(name))
        imgui.end_menu()


def _job_ui(job: Job, index: int) -> None:
    seconds, fraction, width = job.seconds_left, job.fraction, px(_JOB_WIDTH_PX - 44)
    if seconds is None:
        left = ""
    elif seconds < 90:
        left = f", {seconds:.0f} s left"
    else:
        left = f", {seconds / 60:.0f} min left"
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
