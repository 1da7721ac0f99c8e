"""The dialog in which the user puts together the address of their own environment."""

from collections.abc import Callable

from imgui_bundle import imgui

from ....sim.core.address import join_options, split_options
from ....sim.core.errors import InputError, PlayheadError
from ....sim.gym.catalogue import gymnasiums_entries
from ....sim.gym.facts import SIMULATOR_NAME
from ....sim.gym.simulator import MODEL_OPTION
from ....sim.registry import resolve
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import PathField
from ...ui.theme import px, theme

_PREFIX = f"{SIMULATOR_NAME}/"


class EnvironmentDialog(Dialog):
    """Starts from `address`, and gives `accept` the address that its fields make."""

    width_px = 600.0

    def __init__(self, title: str, address: str, accept: Callable[[str], object]) -> None:
        name, options = split_options(address if address.startswith(_PREFIX) else "")
        self.title, self._accept, self._fault = title, accept, ""
        self._target = name.removeprefix(_PREFIX)
        self._model = PathField("MuJoCo model", hint="The environment's own", suffixes=[".xml"])
        self._model.text = str(options.pop(MODEL_OPTION, ""))
        self._python = PathField("Python", hint="The one used before, or else Playhead's own")
        self._python.text = str(options.pop("python", ""))
        self._keywords = join_options("", options).removeprefix(",")

    def ui(self, host: Host) -> None:
        self._target_ui()
        self._model.ui(host)
        imgui.text_unformatted("Keywords")
        imgui.set_next_item_width(-1)
        _, self._keywords = imgui.input_text_with_hint("##Keywords", "ctrl_cost_weight=0.01", self._keywords)
        self._python.ui(host)
        if self._fault:
            widgets.paragraph(self._fault, theme.colors.bad)
        pressed = buttons_ui("OK", "Cancel")
        if pressed == "Cancel":
            self.close()
        elif pressed or imgui.is_key_pressed(imgui.Key.enter, False):
            try:
                host.later(self._accept, self._address())
                self.close()
            except PlayheadError as error:
                self._fault = str(error)

    def _target_ui(self) -> None:
        imgui.text_unformatted("Environment")
        if imgui.is_window_appearing() and not self._target:
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-px(PathField.BUTTON_PX))
        _, self._target = imgui.input_text_with_hint("##Environment", "ID, MODULE:ID or MODULE:FACTORY", self._target)
        imgui.same_line()
        if widgets.button("List…###List environments", "Gymnasium's own", width=-1):
            imgui.open_popup("ids")
        if imgui.begin_popup("ids"):
            for entry in gymnasiums_entries():
                if imgui.selectable(entry.title, entry.title == self._target)[0]:
                    self._target = entry.title
            imgui.end_popup()

    def _address(self) -> str:
        """What the fields say, as an address. Raises `InputError` for a slip in them."""
        target, keywords = self._target.strip().removeprefix(_PREFIX), self._keywords.strip(" ,")
        if not target:
            raise InputError("Name an environment, as in Hopper-v5 or my_module:make.")
        if keywords and split_options(f",{keywords}")[0]:
            raise InputError("Give each keyword as KEY=VALUE, with commas between them.")
        paths = {MODEL_OPTION: self._model.text.strip(), "python": self._python.text.strip()}
        named = ",".join(filter(None, (_PREFIX + target, keywords)))
        address = join_options(named, {key: path for key, path in paths.items() if path})
        resolve(address)
        return address
