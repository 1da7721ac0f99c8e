"""Naming a policy of one's own, with its keywords and its interpreter."""

from collections.abc import Callable

from imgui_bundle import imgui

from ...sim.core.address import join_options, split_options
from ...sim.core.errors import InputError
from ...sim.policies.loading import split_agent
from ..ui import widgets
from ..ui.dialogs import Dialog, Host, buttons_ui
from ..ui.theme import theme


class AgentDialog(Dialog):
    """Starts from `name`, and gives `accept` a name as `--agent` takes it."""

    title = "Your agent"
    width_px = 560.0

    def __init__(self, name: str, accept: Callable[[str], object]) -> None:
        self._target, options = split_agent(name)
        self._python = str(options.pop("python", ""))
        self._keywords = join_options("", options).removeprefix(",")
        self._accept, self._fault = accept, ""

    def ui(self, host: Host) -> None:
        self._target = _field_ui("Function, class or file", "my_module:policy", self._target, is_first=True)
        self._keywords = _field_ui("Keywords", "temperature=0.5, weights=best.pt", self._keywords)
        self._python = _field_ui("Python", "Playhead's own", self._python)
        widgets.faint(
            "The path of another Python, or of its environment. It needs only version 3.8 and NumPy. Given one, "
            "Stable-Baselines3 itself loads a zip there, which runs code from the file."
        )
        if self._fault:
            widgets.paragraph(self._fault, theme.colors.bad)
        pressed = buttons_ui("OK", "Cancel")
        if pressed == "OK" or imgui.is_key_pressed(imgui.Key.enter, False):
            try:
                host.later(self._accept, self._name())
                self.close()
            except InputError as error:
                self._fault = str(error)
        elif pressed:
            self.close()

    def _name(self) -> str:
        target, keywords, python = self._target.strip(), self._keywords.strip(" ,"), self._python.strip()
        if not target:
            raise InputError("Name a function or a class, as in my_module:policy.")
        if keywords and split_options(f",{keywords}")[0]:
            raise InputError("Give each keyword as KEY=VALUE, with commas between them.")
        name = ",".join(filter(None, (target, keywords, python and f"python={python}")))
        split_agent(name)  # It refuses a keyword that is given twice.
        return name


def _field_ui(title: str, hint: str, text: str, *, is_first: bool = False) -> str:
    imgui.text_unformatted(title)
    if is_first and imgui.is_window_appearing():
        imgui.set_keyboard_focus_here()
    imgui.set_next_item_width(-1)
    return imgui.input_text_with_hint(f"##{title}", hint, text)[1]
