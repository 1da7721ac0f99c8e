"""Finding a command by typing part of its name."""

from collections.abc import Callable, Iterable

from imgui_bundle import imgui

from ...sim.core.system.desktop import key_names
from ..plugin import Context
from ..plugin.command import BoundCommand
from ..ui import widgets
from ..ui.dialogs import Dialog, Host
from ..ui.theme import px


class CommandFinder(Dialog):
    title = "Find a command"
    width_px = 520.0
    _text = ""
    _chosen = 0

    def __init__(self, ctx: Context, commands: Iterable[BoundCommand], label_of: Callable[[BoundCommand], str]) -> None:
        self._ctx, self._commands, self._label_of = ctx, commands, label_of

    def ui(self, host: Host) -> None:
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        is_changed, self._text = imgui.input_text_with_hint("##command", "Type a few letters", self._text)
        text = self._text.casefold().strip()
        at_hand = {bound.command.id: bound for bound in self._commands if bound.command.title and bound.applies}
        found = [bound.command for bound in at_hand.values()]
        found = [each for each in found if all(word in f"{each.title} {each.menu}".casefold() for word in text.split())]
        found.sort(key=lambda command: not command.title.casefold().startswith(text))
        move = imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow)
        self._chosen = 0 if is_changed else (self._chosen + move) % max(len(found), 1)
        picked = found[self._chosen] if found and imgui.is_key_pressed(imgui.Key.enter, False) else None
        imgui.begin_child("commands", (0, min(px(320), imgui.get_io().display_size.y * 0.5)))
        for index, command in enumerate(found):
            if widgets.row(self._label_of(at_hand[command.id]), is_selected=index == self._chosen):
                picked = command
            if index == self._chosen and (move or is_changed):
                imgui.set_scroll_here_y()
            keys = key_names(command.keys)
            imgui.same_line(imgui.get_window_width() - imgui.calc_text_size(keys).x - px(18))
            imgui.text_disabled(keys)
        if not found:
            widgets.faint("No command that applies here has that in its name.")
        imgui.end_child()
        is_outside = imgui.is_mouse_clicked(0) and not imgui.is_window_hovered(
            imgui.HoveredFlags_.root_and_child_windows | imgui.HoveredFlags_.allow_when_blocked_by_active_item
        )
        if picked is not None:
            self._ctx.run(picked.id)
        if picked is not None or is_outside:
            self.close()
