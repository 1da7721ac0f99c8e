"""Messages that appear over the window for a while."""

import time
from dataclasses import dataclass

from imgui_bundle import imgui

from . import widgets
from .dialogs import Host, Question
from .theme import px, tone_color

_LIFETIME_S = {"good": 4.0, "neutral": 4.0, "warning": 12.0, "bad": 20.0}
_ICONS = {"good": "circle-check", "neutral": "circle-info", "warning": "triangle-exclamation", "bad": "circle-xmark"}
_MAX_SHOWN = 3


@dataclass(frozen=True)
class Message:
    text: str
    tone: str
    details: str
    expires_s: float


class Messages:
    def __init__(self) -> None:
        self.shown: list[Message] = []

    def show(self, text: str, tone: str = "neutral", *, details: str = "") -> None:
        """`tone` is good, neutral, warning or bad."""
        text = text.encode(errors="replace").decode()
        others = [message for message in self.shown if message.text != text]
        self.shown = [*others, Message(text, tone, details, time.monotonic() + _LIFETIME_S[tone])][-_MAX_SHOWN:]

    def expire(self) -> bool:
        """Drops old messages, and says whether there were any."""
        count = len(self.shown)
        self.shown = [message for message in self.shown if message.expires_s > time.monotonic()]
        return len(self.shown) < count

    def ui(self, host: Host) -> None:
        screen = imgui.get_io().display_size
        bottom, width = screen.y - px(14), min(px(440), screen.x * 0.9)
        flags = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_move | imgui.WindowFlags_.no_docking
        flags |= imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_saved_settings
        for index, message in enumerate(reversed(self.shown)):
            imgui.set_next_window_pos((screen.x - px(14), bottom), imgui.Cond_.always, (1.0, 1.0))
            imgui.set_next_window_size_constraints((width, 0), (width, screen.y / 3))
            imgui.push_style_color(imgui.Col_.border, tone_color(message.tone))
            imgui.begin(f"##message {index}", None, flags | imgui.WindowFlags_.no_focus_on_appearing)
            imgui.pop_style_color()
            imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
            imgui.text_colored(tone_color(message.tone), widgets.icon(_ICONS[message.tone]))
            imgui.same_line()
            imgui.begin_group()
            widgets.paragraph(message.text)
            if message.details and widgets.button("Details"):
                host.ask(Question("Details", message.text, {"Close": None}, details=message.details))
            imgui.end_group()
            if imgui.is_window_hovered(
                imgui.HoveredFlags_.allow_when_blocked_by_active_item
            ) and imgui.is_mouse_released(0):
                self.shown = [other for other in self.shown if other is not message]
            bottom -= imgui.get_window_height() + px(8)
            imgui.end()
