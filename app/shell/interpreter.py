"""Asking for the Python in which an environment plays."""

from collections.abc import Callable

from imgui_bundle import imgui

from ...sim.policies.interpreters import InterpreterNeededError
from ..plugin.interpreters import check_interpreter
from ..state.jobs import Saves
from ..ui import widgets
from ..ui.dialogs import Dialog, Host, buttons_ui
from ..ui.file_dialog import PathField
from ..ui.theme import theme


class InterpreterDialog(Dialog):
    """Calls `then` once the user has given a Python that has the package, and that is remembered."""

    title = "Which Python has it?"
    width_px = 560.0

    def __init__(self, need: InterpreterNeededError, saves: Saves, then: Callable[[], object]) -> None:
        self._need, self._saves, self._then, self._fault = need, saves, then, ""
        self._python = PathField("Python", hint="A Python, or the folder of its environment")

    def ui(self, host: Host) -> None:
        widgets.paragraph(f"{self._need.reason} Choose a Python that has it. You are asked only once.")
        self._python.ui(host, is_first=True)
        if self._fault:
            widgets.paragraph(self._fault, theme.colors.bad)
        pressed = buttons_ui("OK", "Cancel")
        if pressed == "Cancel":
            self.close()
        elif pressed or imgui.is_key_pressed(imgui.Key.enter, False):
            check_interpreter(self._saves, self._need.package, self._python.text, lambda fault: self._take(host, fault))

    def _take(self, host: Host, fault: str) -> None:
        self._fault = fault
        if not fault and not self.is_closed:
            host.later(self._then)
            self.close()
