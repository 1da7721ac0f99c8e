"""Modal dialogs. One shows at a time, and none blocks the window's loop."""

import abc
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from imgui_bundle import imgui

from . import widgets
from .theme import px


class Host(Protocol):
    """What a dialog needs of the window."""

    @property
    def start_folder(self) -> Path:
        """Where a file dialog starts."""
        ...

    @property
    def is_typing(self) -> bool:
        """Whether keys belong to a text field or a dialog."""
        ...

    def note_inputs(self) -> None:
        """Names the files that the window works from, which no output may replace."""

    def ask(self, dialog: "Dialog") -> None: ...

    def wake(self) -> None:
        """Draws a few more frames, though nothing moves."""

    def later(self, function: Callable[..., object], *args: Any) -> None:
        """Runs a function before the next frame, so that no panel sees the state change under it."""

    def guard(self, function: Callable[..., object], *args: Any) -> bool:
        """Runs a function, and turns an error into a message. Returns whether it succeeded."""
        ...


def guard_ui(host: Host, function: Callable[..., object], *args: Any) -> bool:
    """`guard` for a function that makes widgets: it also closes whatever an error left open."""
    state = imgui.internal.ErrorRecoveryState()
    imgui.internal.error_recovery_store_state(state)
    if not (succeeded := host.guard(function, *args)):
        imgui.internal.error_recovery_try_to_recover_state(state)
        imgui.dummy((0, 0))  # Dear ImGui wants an item after the cursor has been moved.
    return succeeded


class Dialog(abc.ABC):
    """Escape closes a dialog with no answer."""

    title: str
    width_px: float = 460.0
    is_closed: bool = False

    @abc.abstractmethod
    def ui(self, host: Host) -> None: ...

    def close(self) -> None:
        self.is_closed = True


class Dialogs:
    """A stack: a dialog that asks a question of its own waits under it."""

    def __init__(self) -> None:
        self.stack: list[Dialog] = []

    @property
    def top(self) -> Dialog | None:
        return self.stack[-1] if self.stack else None

    def ui(self, host: Host) -> None:
        dialog = self.top
        if dialog is None:
            return
        name = f"###dialog {type(dialog).__name__}"
        if not imgui.is_popup_open(name):
            imgui.open_popup(name)
        screen = imgui.get_io().display_size
        imgui.set_next_window_pos((screen.x / 2, screen.y * 0.1), imgui.Cond_.always, (0.5, 0.0))
        width = min(px(dialog.width_px), screen.x * 0.95)
        imgui.set_next_window_size_constraints((width, 0), (width, screen.y * 0.85))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (px(18), px(16)))
        flags = imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_title_bar | imgui.WindowFlags_.no_move
        is_shown, _ = imgui.begin_popup_modal(name, None, flags | imgui.WindowFlags_.no_saved_settings)
        imgui.pop_style_var()
        if not is_shown:
            return
        widgets.heading(dialog.title)
        imgui.spacing()
        if not guard_ui(host, dialog.ui, host) or imgui.is_key_pressed(imgui.Key.escape, False):
            dialog.close()
        if dialog.is_closed or dialog is not self.top:
            imgui.close_current_popup()
        imgui.end_popup()
        self.stack = [each for each in self.stack if not each.is_closed]


def buttons_ui(*labels: str) -> str | None:
    """A dialog's last row. The first button is the main one."""
    imgui.spacing()
    pressed = None
    for index, label in enumerate(labels):
        if index:
            widgets.flow(label)
        if widgets.button(label, is_primary=index == 0):
            pressed = label
    return pressed


class Question(Dialog):
    """Text, and a button for each answer. `details`, such as a traceback, can be selected and copied."""

    def __init__(
        self, title: str, text: str, answers: Mapping[str, Callable[[], object] | None], *, details: str = ""
    ) -> None:
        self.title, self.text, self.answers, self.details = title, text, answers, details
        self.width_px = 760.0 if details else 460.0

    def ui(self, host: Host) -> None:
        widgets.paragraph(self.text)
        if self.details:
            with widgets.font(13.0):
                imgui.input_text_multiline("##details", self.details, (-1, px(240)), imgui.InputTextFlags_.read_only)
        pressed = buttons_ui(*self.answers)
        if pressed is not None:
            self.close()
            if (answer := self.answers[pressed]) is not None:
                host.later(answer)


class TextPrompt(Dialog):
    def __init__(self, title: str, text: str, accept: Callable[[str], object], *, hint: str = "") -> None:
        self.title, self.text, self.hint, self._accept = title, text, hint, accept

    def ui(self, host: Host) -> None:
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        _, self.text = imgui.input_text_with_hint("##text", self.hint, self.text)
        pressed = buttons_ui("OK", "Cancel")
        if pressed == "OK" or imgui.is_key_pressed(imgui.Key.enter, False):
            host.later(self._accept, self.text)
            self.close()
        elif pressed:
            self.close()
