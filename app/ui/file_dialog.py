"""Choosing a file: the system's dialog where there is one, and a plain one inside the window elsewhere."""

import contextlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from imgui_bundle import imgui, portable_file_dialogs  # pyright: ignore[reportMissingModuleSource]

from ...sim.core.system import desktop
from ...sim.core.system.folders import data_dir
from ...sim.core.system.inputs import check_not_input, guarding_inputs
from ..operations.outputs import check_not_code
from . import widgets
from .dialogs import Dialog, Host, Question, buttons_ui
from .theme import px, theme

_FOLDER = "/"  # In place of a suffix. No file has it.


def ask_open(host: Host, title: str, accept: Callable[[Path], object], *, suffixes: Sequence[str] = ()) -> None:
    host.ask(_dialog_class()(title, accept, host.start_folder, "", suffixes))


def ask_folder(host: Host, title: str, accept: Callable[[Path], object]) -> None:
    host.ask(_dialog_class()(title, accept, host.start_folder, "", [_FOLDER]))


def ask_save(
    host: Host,
    title: str,
    name: str | Path,
    accept: Callable[[Path], object],
    *,
    is_own: Callable[[Path], bool] = lambda path: False,
) -> None:
    """Asks where to write. Replacing a file is confirmed. Python code and the window's own inputs are refused.

    Args:
        name: The suggestion. Its suffix is added to a name typed without one.
        is_own: Whether a file is the document that is being saved, which may be replaced although it is open.
    """

    def guarded(path: Path) -> None:
        if path.is_file() and not is_own(path):
            with guarding_inputs():
                host.note_inputs()
                check_not_input(path)
            check_not_code(path)
        accept(path)

    path = host.start_folder / name
    if path.is_relative_to(data_dir()):
        with contextlib.suppress(OSError):  # Saving will say why.
            path.parent.mkdir(parents=True, exist_ok=True)
    host.ask(_dialog_class()(title, guarded, path.parent, path.name, [path.suffix]))


class PathField:
    """A titled text field in a dialog, with a button that fills it from a file dialog."""

    BUTTON_PX = 100.0

    def __init__(self, title: str, *, hint: str, suffixes: Sequence[str] = ()) -> None:
        self.text = ""
        self._title, self._hint, self._suffixes = title, hint, suffixes

    def ui(self, host: Host, *, is_first: bool = False) -> None:
        imgui.text_unformatted(self._title)
        if is_first and imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-px(self.BUTTON_PX))
        _, self.text = imgui.input_text_with_hint(f"##{self._title}", self._hint, self.text)
        imgui.same_line()
        if widgets.button(f"Choose…###Choose {self._title}", width=-1):
            ask_open(host, f"Choose the {self._title}", self._take, suffixes=self._suffixes)

    def _take(self, path: Path) -> None:
        self.text = str(path)


def _dialog_class() -> "type[_FileDialog]":
    return _SystemDialog if desktop.has_file_dialog() and "PLAYHEAD_PLAIN_DIALOGS" not in os.environ else _PlainDialog


class _FileDialog(Dialog):
    def __init__(
        self, title: str, accept: Callable[[Path], object], folder: Path, name: str, suffixes: Sequence[str]
    ) -> None:
        self.title, self._accept, self._folder, self._name, self._suffixes = title, accept, folder, name, suffixes
        self._is_saving = bool(name)

    def _finish(self, host: Host, path: Path, *, is_confirmed: bool = False) -> None:
        self.close()
        if self._is_saving and not path.suffix and path.name:
            path, is_confirmed = path.with_suffix(self._suffixes[0]), False
        if self._is_saving and not is_confirmed and path.exists():
            answers = {"Replace": lambda: self._accept(path), "Cancel": None}
            host.ask(Question("Replace the file?", f"{path} already exists.", answers))
        else:
            host.later(self._accept, path)


class _SystemDialog(_FileDialog):
    _dialog: Any = None

    def ui(self, host: Host) -> None:
        if self._dialog is None and _FOLDER in self._suffixes:
            self._dialog = portable_file_dialogs.select_folder(self.title, str(self._folder))
        elif self._dialog is None:
            filters = ["Files", " ".join(f"*{suffix}" for suffix in self._suffixes) or "*", "All files", "*"]
            kind = portable_file_dialogs.save_file if self._is_saving else portable_file_dialogs.open_file
            self._dialog = kind(self.title, desktop.file_dialog_start(self._folder, self._name), filters)
        widgets.faint("Choose a file in the system's dialog.")
        host.wake()
        if self._dialog.ready(0):
            result = self._dialog.result()
            self._dialog = None
            self.close()
            for name in [result] if isinstance(result, str) else result:
                if name:
                    self._finish(host, Path(name), is_confirmed=True)

    def close(self) -> None:
        if self._dialog is not None:
            self._dialog.kill()
        super().close()


class _PlainDialog(_FileDialog):
    width_px = 640.0
    _entries: list[tuple[bool, str]] | None = None
    _problem = ""

    def ui(self, host: Host) -> None:
        if widgets.button(f"{widgets.icon('arrow-up')}###Up", "The folder above"):
            self._enter(self._folder.parent)
        imgui.same_line()
        if widgets.button(f"{widgets.icon('house')}###Home", "Your home folder"):
            self._enter(Path.home())
        imgui.same_line()
        widgets.faint(_printable(str(self._folder)))
        is_chosen = self._entries_ui()
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        _, self._name = imgui.input_text_with_hint(
            "##path", "A name, or a whole path", self._name, imgui.InputTextFlags_.auto_select_all
        )
        pressed = buttons_ui(*(["Save"] if self._is_saving else ["Open", "Open this folder"]), "Cancel")
        if pressed == "Cancel":
            self.close()
        elif pressed == "Open this folder":
            self._finish(host, self._folder)
        elif self._name.strip() and (pressed or is_chosen or imgui.is_key_pressed(imgui.Key.enter, False)):
            self._choose(host)

    def _choose(self, host: Host) -> None:
        try:
            path = self._folder / Path(self._name.strip()).expanduser()
            if path.is_dir():
                self._enter(path)
                self._name = ""
            else:
                self._finish(host, path)
        except (OSError, RuntimeError, ValueError) as error:
            self._problem = f"That name cannot be used: {error}"

    def _entries_ui(self) -> bool:
        if self._entries is None:
            self._entries = self._list()
        entries, is_chosen = self._entries, False
        height = min(px(300), imgui.get_io().display_size.y * 0.4)
        imgui.begin_child("entries", (0, height), imgui.ChildFlags_.borders)
        if self._problem:
            widgets.paragraph(self._problem, theme.colors.warning)
        for index in widgets.visible_rows(len(entries)):
            is_file, name = entries[index]
            text = f"{widgets.icon('file' if is_file else 'folder')}  {_printable(name)}"
            if widgets.row(text, is_selected=name == self._name, flags=imgui.SelectableFlags_.allow_double_click):
                if is_file:
                    self._name, is_chosen = _printable(name), imgui.is_mouse_double_clicked(0)
                else:
                    self._enter(self._folder / name)
        imgui.end_child()
        return is_chosen

    def _enter(self, folder: Path) -> None:
        self._folder, self._entries, self._problem = folder, None, ""

    def _list(self) -> list[tuple[bool, str]]:
        try:
            paths = [path for path in self._folder.iterdir() if not path.name.startswith(".")]
            suffixes = self._suffixes
            shown = [path for path in paths if not suffixes or path.suffix.lower() in suffixes or path.is_dir()]
            return sorted(((not path.is_dir(), path.name) for path in shown), key=lambda e: (e[0], e[1].lower()))
        except OSError as error:
            self._problem = f"This folder cannot be read: {error.strerror}."
            return []


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
