"""The design tool: a brief's grid, envelope, block types and reward."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.address import SceneSpec
from ....sim.core.drawing import Drawing
from ....sim.core.drawing.compose import with_items
from ....sim.core.errors import InputError
from ....sim.core.system.desktop import key_names
from ....sim.core.system.files import file_stem
from ....sim.core.view import View
from ....sim.registry import is_scene_file
from ....sim.stacky import drafts
from ....sim.stacky.briefs import briefs_dir, read_brief, write_brief
from ....sim.stacky.view.drawing import draw_brief
from ....sim.stacky.view.stage import TARGET, block_colors, column_on_ray, ink, outline
from ....sim.stacky.world.rules import Rules
from ....sim.stacky.world.setups import MAX_BLOCK, MAX_BLOCK_TYPES, MAX_GRID, MAX_NAME_LENGTH, NAME, Setup, setup_of
from ...plugin import Command, Context, Pointer
from ...plugin.editor import Editor
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.file_dialog import ask_save
from ...ui.theme import px
from .plan import Column, plan_ui

UNSAVED_ADDRESS = f"{NAME}/unsaved-brief"
_SELECT_ALL = imgui.InputTextFlags_.auto_select_all
_WEIGHTS = {
    "m": ("Fill", -1.0, 2.0, "Paid for every cell filled."),
    "r": ("Height", -2.0, 4.0, "Paid in full on the floor, and less in each layer above. It favours low cells."),
    "overhang": ("Overhang", -2.0, 4.0, "Charged for each cell with nothing under it. Below 0 it favours cantilevers."),
    "envelope_weight": (
        "Envelope",
        0.0,
        4.0,
        "Paid for each cell inside the envelope; one outside costs four times it.",
    ),
}


class BriefEditor(Editor[Setup]):
    def __init__(self, ctx: Context, spec: SceneSpec) -> None:
        opened = setup_of(spec)
        is_plain = not opened.title and not opened.labels
        super().__init__(ctx, drafts.first_brief() if is_plain else replace(opened, title=opened.title or "My brief"))
        self.path = Path(spec.address) if registry.is_file(spec.address) else None
        self._page, self._block = "Site", 0
        self._brush = max(self.draft.rules.layers // 2, 1)
        self._aim: Column | None = None
        self._plan_aim: Column | None = None
        self._surface = drafts.envelope_of(self.draft.rules)
        self._is_painting = False

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command("stacky.fill", "Let best fill it", cls.let_best_fill, icon="robot"),
            Command("stacky.save", "Save the brief…", cls.save, "Ctrl+S", "floppy-disk", menu="File"),
        ]

    @property
    def rules(self) -> Rules:
        return self.draft.rules

    @rules.setter
    def rules(self, rules: Rules) -> None:
        # Blocks are listed by id, so a list would mean something else once the number of types changes.
        blocks = self.draft.blocks if len(rules.block_set) == len(self.rules.block_set) else ()
        self._set(replace(self.draft, rules=rules, blocks=blocks))

    def title(self) -> str:
        return f"Design: {self.draft.title}"

    def hint(self) -> str:
        return (
            f"Drag over the grid to paint the envelope {self._brush} high. Shift erases. Right drag turns the camera."
        )

    def pointer(self, pointer: Pointer | None) -> bool:
        if pointer is None:
            self._aim, self._is_painting = None, False
            return False
        if not self._is_painting:  # A stroke follows the envelope as it was, which does not move under the mouse.
            self._surface = drafts.envelope_of(self.rules)
        self._aim = column_on_ray(self._surface, *pointer.projection.ray(pointer.pixel))
        is_taken = self._is_painting or (pointer.is_pressed and self._aim is not None)
        if is_taken and self._aim is not None:
            self._paint(self._aim)
        self._is_painting = is_taken and pointer.is_down
        return is_taken

    def drawing(self, drawing: Drawing) -> Drawing:
        return self._draw(self.viewer.view, self._plan_aim or self._aim)

    @kept_while(lambda self: (self.rules, self._block, self._brush))
    def _draw(self, view: View, aim: Column | None) -> Drawing:
        brush = [] if aim is None else [outline((*aim, 0), (1, 1, self._brush), ink(view), on_top=True)]
        return with_items(draw_brief(self.rules, self._block, view), brush)

    def panel_ui(self) -> None:
        ctx = self.ctx
        imgui.set_next_item_width(-1)
        _, title = imgui.input_text_with_hint("##Brief name", "The brief's name", self.draft.title, _SELECT_ALL)
        self.draft = replace(self.draft, title=title[:MAX_NAME_LENGTH])
        if widgets.button(f"{widgets.icon('hand-pointer')}  Build by hand", "Drop the blocks yourself"):
            ctx.later(self.build)
        widgets.flow("    Let best fill it")
        ctx.button("stacky.fill", "Let best fill it")
        ctx.buttons({"stacky.save": "Save", "edit.undo": "", "edit.redo": ""})
        imgui.same_line()
        if widgets.button("Close", "Leave the design tool"):
            ctx.later(ctx.leave_editor)
        imgui.separator()
        pages = {"Site": self._site_ui, "Blocks": self._blocks_ui, "Reward": self._reward_ui}
        self._page, self._plan_aim = widgets.choices("page", list(pages), self._page), None
        pages[self._page]()

    def build(self) -> None:
        """Its runs hold the whole brief, so nothing is lost by building one that is not saved."""
        setup = self._finished()
        spec = setup.spec(str(self.path) if self._is_on_disk(setup) else UNSAVED_ADDRESS)
        setup_of(spec)  # Refuses a faulty brief while the editor is still open.
        self.ctx.leave_editor(asks=False)
        self.ctx.open_scene(spec, self.viewer.run.seed or 0)

    def let_best_fill(self) -> None:
        self.build()
        self.ctx.run("stacky.fill")  # The scene's own tool has it now.

    def save(self) -> None:
        suggestion = self.path or briefs_dir() / f"{file_stem(self.draft.title, 'brief')}.json"
        ask_save(self.ctx, "Save the brief", suggestion.absolute(), self._write, is_own=is_scene_file)

    def _write(self, path: Path) -> None:
        def adopt() -> None:
            self.path = path

        self.save_draft(path, functools.partial(write_brief, path, self._finished()), adopt)

    def _is_on_disk(self, setup: Setup) -> bool:
        try:
            return self.path is not None and read_brief(self.path) == setup
        except InputError:
            return False

    def _finished(self) -> Setup:
        """The draft, with a name wherever one was left blank."""
        named = (
            replace(block, name=block.name.strip() or f"Block {at}") for at, block in enumerate(self.rules.block_set)
        )
        rules = replace(self.rules, block_set=tuple(named))
        return replace(self.draft, rules=rules, title=self.draft.title.strip() or "My brief")

    def _set(self, setup: Setup) -> None:
        if setup != self.draft:
            self.draft = setup
            self._block = min(self._block, len(setup.rules.block_set) - 1)
            self._brush = min(self._brush, setup.rules.layers - 1)
            self.ctx.wake()

    def settle_on(self, draft: Setup) -> None:
        self._set(draft)
        super().settle_on(draft)

    def _paint(self, column: Column) -> None:
        if column[0] < self.rules.width and column[1] < self.rules.depth:
            self.rules = drafts.painted(self.rules, column, 0 if imgui.get_io().key_shift else self._brush)

    def _site_ui(self) -> None:
        grid = _size_ui("Grid", self.rules.grid, (1, 1, 2), MAX_GRID)
        if grid != self.rules.grid:
            # From where the drag began, so that passing through a small size cuts nothing off.
            self.rules = drafts.resized(self.settled.rules, grid)
        widgets.section("Envelope")
        room = imgui.get_content_region_avail()
        side = max(min(room.x - px(104), room.y - px(4)), px(110))
        mouse = plan_ui(drafts.envelope_of(self.rules), self.rules.layers, side, TARGET)
        self._plan_aim = mouse.column
        if mouse.column is not None and (mouse.is_down or mouse.is_clicked):
            self._paint(mouse.column)
        imgui.same_line(side + px(18))
        imgui.begin_group()
        self._brush = widgets.slider("Brush", self._brush, 0, self.rules.layers - 1, "Paint %d high")
        widgets.tooltip("The height that a click gives a column's envelope. 0 erases.")
        for shape in drafts.SHAPES:
            if widgets.button(shape, "Start from this shape", width=-1):
                self.rules = drafts.shaped(self.rules, shape)
        if widgets.button("Clear", "With no envelope, the whole grid is to be filled", width=-1):
            self.rules = drafts.with_envelope(self.rules, np.zeros(self.rules.grid[:2], int))
        imgui.end_group()

    def _blocks_ui(self) -> None:
        block = self.rules.block_set[self._block]
        color = block_colors(self.rules)[self._block, :3].tolist()
        is_changed, color = imgui.color_edit3("##Block colour", color, imgui.ColorEditFlags_.no_inputs)
        code = "#" + bytes(round(255 * min(max(part, 0), 1)) for part in color).hex() if is_changed else block.color
        imgui.same_line()
        imgui.set_next_item_width(-1)
        _, name = imgui.input_text_with_hint("##Block name", "This block type's name", block.name, _SELECT_ALL)
        size = _size_ui("Block", block.size, (1, 1, 1), MAX_BLOCK)
        edited = replace(block, name=name[:MAX_NAME_LENGTH], size=size, color=code)
        self.rules = drafts.with_block(self.rules, self._block, edited)
        count = len(self.rules.block_set)
        if widgets.button(f"{widgets.icon('circle-plus')}  Add a type", is_enabled=count < MAX_BLOCK_TYPES):
            self.rules, self._block = drafts.with_block(self.rules, count, drafts.new_block(self.rules)), count
        imgui.same_line()
        if widgets.button(f"{widgets.icon('trash')}  Remove", "Remove the chosen type", is_enabled=count > 1):
            self.rules = drafts.with_block(self.rules, self._block, None)
        colors = block_colors(self.rules, self.viewer.view.colour_blind).tolist()
        for index, (each, color) in enumerate(zip(self.rules.block_set, colors, strict=True)):
            imgui.text_colored(color, widgets.icon("square"))
            imgui.same_line()
            if widgets.row(each.name, is_selected=index == self._block, key=index):
                self._block = index
            imgui.same_line()
            imgui.text_disabled(each.size_text)

    def _reward_ui(self) -> None:
        for field, (title, low, high, meaning) in _WEIGHTS.items():
            imgui.set_next_item_width(-1)
            is_changed, weight = widgets.sliding(
                imgui.slider_float, f"##{title}", getattr(self.rules, field), low, high, f"{title}  %.2f"
            )
            if is_changed:
                self.rules = replace(self.rules, **{field: round(weight, 2)})
            with widgets.font(13.0):
                widgets.faint(meaning)


def _size_ui(
    name: str, size: tuple[int, int, int], lows: tuple[int, int, int], highs: tuple[int, int, int]
) -> tuple[int, int, int]:
    width = (imgui.get_content_region_avail().x - 2 * imgui.get_style().item_spacing.x) / 3
    sides = []
    for axis, side, low, high in zip(("wide", "deep", "high"), size, lows, highs, strict=True):
        if sides:
            imgui.same_line()
        sides.append(widgets.slider(f"{name} {axis}", side, low, high, f"%d {axis}", width))
        widgets.tooltip(key_names("Drag, or Ctrl and click to type a number."))
    return sides[0], sides[1], sides[2]
