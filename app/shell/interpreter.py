"""Asking for the Python in which an environment plays."""

from collections.abc import Callable

from imgui_bundle import imgui

from ...sim.core.errors import InputError
from ...sim.policies.interpreters import InterpreterNeededError, remember_interpreter
from ..ui import widgets
from ..ui.dialogs import Dialog, Host, buttons_ui
from ..ui.file_dialog import PathField
from ..ui.theme import theme


class InterpreterDialog(Dialog):
    """Calls `then` once the user has given a Python that has the package, and that is remembered."""

    title = "Which Python has it?"
    width_px = 560.0

    def __init__(self, need: InterpreterNeededError, then: Callable[[], object]) -> None:
        self._need, self._then, self._fault = need, then, ""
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
            try:
                remember_interpreter(self._need.package, self._python.text)
            except InputError as error:
                self._fault = str(error)
            else:
                host.later(self._then)
                self.close()
