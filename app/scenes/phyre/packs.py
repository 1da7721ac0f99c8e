"""Choosing some of the user's own puzzles, and saving them as one pack."""

import contextlib
import dataclasses
from pathlib import Path

from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.errors import InputError
from ....sim.core.system.files import file_stem
from ....sim.core.system.writes import Write
from ....sim.core.text.plurals import counted
from ....sim.phyre.simulator import puzzles_dir
from ....sim.phyre.tasks.pack_file import Pack, save_pack
from ....sim.phyre.tasks.puzzle_file import load_puzzle
from ....sim.phyre.world.task import Task
from ...plugin import Context
from ...ui import widgets
from ...ui.dialogs import Dialog, Host
from ...ui.file_dialog import ask_save
from ...ui.theme import px

DRAFT_PREFIX, OLDER_DRAFT_PREFIX = "Last draft: ", "Draft: "
_ROWS_SHOWN = 7


class PackDialog(Dialog):
    """Puzzles from other packs, and drafts but the one being edited, start unticked, unless there are no others."""

    title = "Save a pack of puzzles"

    def __init__(self, ctx: Context, edited_key: str = "") -> None:
        self._ctx, self._name, self._edited_key = ctx, "My puzzles", edited_key
        self._puzzles: list[Task] = []
        self._is_ticked: list[bool] = []
        ctx.bench.catalogue.reload()
        for entry in ctx.bench.catalogue.entries("phyre"):
            if entry.collection == "Yours":
                with contextlib.suppress(InputError):  # Its card on the map says what is wrong with it.
                    self._offer(Path(entry.address))
        if not self._puzzles:
            raise InputError("You have no puzzles of your own yet. Make some with File > New puzzle, and save them.")
        if not any(self._is_ticked):
            self._is_ticked = [True] * len(self._puzzles)

    def ui(self, host: Host) -> None:
        widgets.faint("A pack is one file. A friend drops it on their window to play them all.")
        with widgets.field("Name"):
            _, self._name = imgui.input_text("##Name of the pack", self._name)
        row_height = imgui.get_frame_height_with_spacing()
        imgui.begin_child("puzzles", (0, min(len(self._puzzles), _ROWS_SHOWN) * row_height + px(4)))
        for index in widgets.visible_rows(len(self._puzzles), row_height):
            _, self._is_ticked[index] = imgui.checkbox(f"##Pack puzzle {index + 1}", self._is_ticked[index])
            imgui.same_line()
            task = self._puzzles[index]
            imgui.text_unformatted(widgets.shortened(task.title or task.id, imgui.get_content_region_avail().x))
        imgui.end_child()
        count = sum(self._is_ticked)
        if widgets.button(f"Save {counted(count, 'puzzle')}…###Save the pack", is_primary=True, is_enabled=count > 0):
            self.close()
            host.later(self._ask_where)
        imgui.same_line()
        is_all = count == len(self._puzzles)
        if widgets.button("Tick none" if is_all else "Tick all"):
            self._is_ticked = [not is_all] * len(self._puzzles)
        imgui.same_line()
        if widgets.button("Cancel"):
            self.close()

    def _offer(self, path: Path) -> None:
        task = load_puzzle(path)
        is_received = path.is_relative_to(puzzles_dir() / "packs")
        is_draft = task.title.startswith((DRAFT_PREFIX, OLDER_DRAFT_PREFIX))
        self._puzzles.append(task)
        self._is_ticked.append(task.key == self._edited_key or not (is_received or is_draft))

    def _ask_where(self) -> None:
        name = f"{file_stem(self._name, 'puzzles')}-pack.json"
        ask_save(self._ctx, "Save the pack", name, self._save, is_own=lambda path: bool(registry.packs_for(path)))

    def _save(self, path: Path) -> None:
        if path.resolve().is_relative_to(puzzles_dir().resolve()):
            raise InputError("That folder is for single puzzles. Save the pack somewhere else.")
        chosen = tuple(
            dataclasses.replace(task, title=task.title.removeprefix(DRAFT_PREFIX).removeprefix(OLDER_DRAFT_PREFIX))
            for task, is_ticked in zip(self._puzzles, self._is_ticked, strict=True)
            if is_ticked
        )
        pack = Pack(self._name.strip(), chosen)
        text = f"Saved {counted(len(chosen), 'puzzle')} as {path}. Send that file to a friend."
        self._ctx.bench.saves.write(Write(lambda: save_pack(pack, path), lambda _: self._ctx.notify(text, "good")))
