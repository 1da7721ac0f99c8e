"""Every key and gesture on one sheet."""

from collections.abc import Mapping, Sequence

from imgui_bundle import imgui

from ...sim.core.system.desktop import key_names
from ..ui import widgets
from ..ui.dialogs import Dialog, Host, buttons_ui
from ..ui.theme import px, theme

_COLUMNS = 3


class HelpDialog(Dialog):
    title = "Keys and mouse"
    width_px = 1180.0

    def __init__(self, sections: Mapping[str, Sequence[tuple[str, str]]]) -> None:
        self._sections = sections

    def ui(self, host: Host) -> None:
        rows_per_column = sum(len(rows) + 2 for rows in self._sections.values()) / _COLUMNS
        imgui.begin_child("sheet", (0, imgui.get_io().display_size.y * 0.85 - px(110)))
        if imgui.begin_table("columns", _COLUMNS, imgui.TableFlags_.sizing_stretch_same):
            row_count, column = 0, -1
            for heading, rows in self._sections.items():
                if column < min(int((row_count + len(rows) / 2) / rows_per_column), _COLUMNS - 1):
                    column += 1
                    imgui.table_next_column()
                row_count += len(rows) + 2
                _section_ui(heading, rows)
            imgui.end_table()
        imgui.end_child()
        if buttons_ui("Close") or (imgui.is_key_pressed(imgui.Key.f1, False) and not imgui.is_window_appearing()):
            self.close()


def _section_ui(heading: str, rows: Sequence[tuple[str, str]]) -> None:
    widgets.section(heading)
    imgui.push_style_var(imgui.StyleVar_.cell_padding, (px(4), px(1)))
    if imgui.begin_table(heading, 2):
        imgui.table_setup_column("keys", imgui.TableColumnFlags_.width_fixed, px(125))
        for keys, effect in rows:
            imgui.table_next_column()
            widgets.paragraph(key_names(keys), theme.colors.accent)
            imgui.table_next_column()
            widgets.paragraph(effect)
        imgui.end_table()
    imgui.pop_style_var()
