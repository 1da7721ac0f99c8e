"""A recording's runs as a table that can be sorted and filtered."""

import functools
import itertools
import time
from collections.abc import Hashable, Sequence

from imgui_bundle import imgui

from ....sim.core.abilities import LocatesFailure
from ....sim.core.run import return_text
from ....sim.recordings.editable import EditableRecording
from ....sim.recordings.file.summary import PENDING, Counts, RunSummary
from ...plugin import Command, Context, Panel
from ...state.names import RunNames
from ...state.viewer import Viewer
from ...ui import widgets
from ...ui.abbreviating import abbreviated
from ...ui.theme import px, theme, tone_color
from .run_menu import run_menu_ui

# Heading, the recording's name for the column, and width. As many are shown as fit, and Failure takes what is left.
_COLUMNS = (
    ("Run", "number", 64),
    ("Failure", "failure", 100),
    ("Return", "return", 42),
    ("Cost", "cost", 30),
    ("Outcome", "outcome", 66),
    ("Scene", "scene", 170),
    ("Agent", "agent", 120),
    ("Seed", "seed", 56),
    ("Steps", "steps", 52),
    ("Name", "name", 140),
)
_REQUERY_S = 0.5
_LEAST_LIST_PX = 260  # The headings and six runs.


class RunsPanel(Panel):
    id = "runs"
    title = "Runs"
    needs_scene = False
    _among: frozenset[str] | None = None

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._text = ""
        self._filters: dict[str, str] = {}
        self._sort = ("number", False)
        self._recording: EditableRecording | None = None
        self._query_key: Hashable = None
        self._revision, self._queried_at_s = -1, 0.0
        self._numbers: Sequence[int] = ()
        self._counts = Counts({}, {})
        self._scrolled_to: int | None = None
        self._drawn_at = -2  # Dear ImGui's count of frames.

    @classmethod
    def commands(cls) -> list[Command]:
        step = functools.partial(Command, menu="Debug", group="go", when=cls.can_step)
        return [
            Command("runs.filter", "", cls.filter, menu=""),
            step("runs.up", "Run above, at its failure", lambda panel: panel.step(-1), "Up"),
            step("runs.down", "Run below, at its failure", lambda panel: panel.step(1), "Down"),
        ]

    def can_step(self) -> bool:
        """Only while the table is in sight, since it says which run is next."""
        return imgui.get_frame_count() - self._drawn_at <= 1 and bool(self._numbers) and self.ctx.editor is None

    def step(self, direction: int) -> None:
        """In the table's order, among the runs that pass its filters."""
        shown, numbers = self.viewer.run_number, self._numbers
        index = numbers.index(shown) + direction if shown is not None and shown in numbers else 0
        self._show_failure(numbers[min(max(index, 0), len(numbers) - 1)])

    def _show_failure(self, number: int) -> None:
        viewer, recording = self.viewer, self.viewer.recording
        if number < len(recording):
            viewer.show(recording.load(number), then=lambda: viewer.playback.seek(_failure_frame(viewer)))

    def filter(self, recording: EditableRecording, filters: dict[str, str], among: Sequence[int] | None = None) -> None:
        """Shows the runs with a given `outcome`, `failure`, `family`, `scene` or `agent`, or those `among` some."""
        self._recording, self._text, self._filters = recording, "", filters
        self._among = None if among is None else frozenset(recording.summary(number).uid for number in among)
        self.ctx.reveal(self.id)

    def ui(self) -> None:
        recording = self.viewer.recording
        self._recordings_ui()
        if not len(recording):
            is_followed = recording in self.bench.documents.followed
            widgets.faint(
                "Waiting for the first episode." if is_followed else "What you or an agent play appears here."
            )
            return
        self.bench.documents.resolve(recording)
        self._refresh(recording)
        self._drawn_at = imgui.get_frame_count()
        imgui.set_next_item_width(-px(38))
        _, self._text = imgui.input_text_with_hint("##Filter runs", "Filter: template, note, cost>0…", self._text)
        widgets.tooltip(
            "Words of a scene, agent, name, note or finding, or that the agent said, "
            "and comparisons of return, cost, steps or seed"
        )
        imgui.same_line(0, px(4))
        label = f"{widgets.icon('share-nodes')}###Share the listed runs"
        if widgets.button(label, "Share the listed runs", is_enabled=bool(self._numbers), width=px(34)):
            self.ctx.later(self.ctx.run, "file.share", self._numbers)
        self._chips_ui()
        self._table_ui(recording)

    def _recordings_ui(self) -> None:
        documents, recording = self.bench.documents, self.viewer.recording
        titles = [f"{documents.title_of(each)}  ({len(each):,})" for each in documents.recordings]
        index = documents.recordings.index(recording)
        if (chosen := widgets.combo("Recording", titles, index, -px(76))) != index:
            self.ctx.later(self.ctx.show, documents.recordings[chosen])
        for command_id in ("file.save", "file.close"):
            imgui.same_line(0, px(4))
            self.ctx.button(command_id, width=px(34))

    def _chips_ui(self) -> None:
        chips = [("outcome", name, count) for name, count in self._counts.outcomes.items()]
        chips += [("failure", name, count) for name, count in self._counts.failures.items()]
        listed = {(column, name) for column, name, _ in chips}
        chips += [(*each, len(self._numbers)) for each in self._filters.items() if each not in listed]
        labels = [f"{name}  {count:,}###{column} {name}" for column, name, count in chips]
        with widgets.font(13.0):
            # Where the chips would leave the list too few rows, they fold into one list.
            is_folded = _rows_of_buttons(labels) > max(self._room_for_chips(), 1)
            is_shown = True
            if is_folded:
                imgui.set_next_item_width(-1)
                chosen = ", ".join(self._filters.values()).replace("##", "# #")
                is_shown = imgui.begin_combo(
                    "##Outcomes and failures", chosen or "Outcomes and failures", imgui.ComboFlags_.height_large
                )
            for index, (column, name, _) in enumerate(chips if is_shown else ()):
                is_on = self._filters.get(column) == name
                if index and not is_folded:
                    widgets.flow(labels[index])
                if widgets.button(labels[index], "Show all again" if is_on else "Show only these", is_primary=is_on):
                    others = {key: value for key, value in self._filters.items() if key != column}
                    self._filters = others if is_on else {**others, column: name}
                    if is_folded:
                        imgui.close_current_popup()
            if is_folded and is_shown:
                imgui.end_combo()
            if self._among is not None:
                label = f"chosen  {len(self._among):,}###chosen"
                widgets.flow(label)
                if widgets.button(label, "Show all again", is_primary=True):
                    self._among = None

    def _room_for_chips(self) -> int:
        """Counts the rows of chips that leave the list enough of its own."""
        spare_px = imgui.get_content_region_avail().y - px(_LEAST_LIST_PX)
        return int(spare_px // imgui.get_frame_height_with_spacing())

    def _table_ui(self, recording: EditableRecording) -> None:
        style = imgui.get_style()
        room = imgui.get_content_region_avail().x - style.scrollbar_size + 2 * style.cell_padding.x
        rights = itertools.accumulate(px(width) + 2 * style.cell_padding.x for _, _, width in _COLUMNS)
        count = max(sum(right <= room for right in rights), 2)
        flags = imgui.TableFlags_.sortable | imgui.TableFlags_.scroll_y | imgui.TableFlags_.row_bg
        if not imgui.begin_table("runs", len(_COLUMNS), flags | imgui.TableFlags_.no_saved_settings):
            return
        imgui.table_setup_scroll_freeze(0, 1)
        kinds = imgui.TableColumnFlags_
        for index, (heading, name, width) in enumerate(_COLUMNS):
            sizing = kinds.width_stretch if name == "failure" else kinds.width_fixed
            flags = sizing if index < count else sizing | kinds.disabled
            imgui.table_setup_column(heading, flags, px(width))
        imgui.table_headers_row()
        if (specs := imgui.table_get_sort_specs()) is not None and specs.specs_count:
            spec = specs.get_specs(0)
            self._sort = (_COLUMNS[spec.column_index][1], spec.get_sort_direction() == imgui.SortDirection.descending)
        height, shown = px(34), self.viewer.run_number
        row_height = height + 2 * imgui.get_style().cell_padding.y
        if shown != self._scrolled_to and shown is not None and shown in self._numbers:
            top = self._numbers.index(shown) * row_height
            if not 0 <= top - imgui.get_scroll_y() <= imgui.get_window_height() - 2 * row_height:
                imgui.set_scroll_y(max(top - imgui.get_window_height() / 3, 0.0))
            self._scrolled_to = shown
        for index in widgets.visible_rows(len(self._numbers), row_height):
            imgui.table_next_row(0, row_height)
            if (number := self._numbers[index]) < len(recording):
                self._row_ui(recording, recording.summary(number), height, is_shown=number == shown)
        imgui.end_table()

    def _row_ui(self, recording: EditableRecording, summary: RunSummary, height: float, *, is_shown: bool) -> None:
        imgui.table_next_column()
        corner, number, names = imgui.get_cursor_screen_pos(), summary.number, self.viewer.names
        flags = imgui.SelectableFlags_.span_all_columns | imgui.SelectableFlags_.allow_double_click
        if imgui.selectable(f"###run {number}", is_shown, flags, (0, height))[0]:
            if imgui.is_mouse_double_clicked(0):
                self.ctx.later(self.ctx.leave_editor, lambda: self._show_failure(number))
            else:
                self.ctx.later(self.ctx.show, recording, number)
        earned = return_text(summary.total_reward, summary.labels)
        if imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
            totals = f"Return {earned}, cost {summary.total_cost:.4g}, {summary.steps:,} steps"
            lines = (summary.name, names.scene(summary.scene), summary.agent, summary.failure_text, totals)
            imgui.set_tooltip("\n".join(filter(None, lines)))
        if self.bench.is_filming and imgui.begin_drag_drop_source():
            imgui.set_drag_drop_payload_py_id(widgets.RUN_PAYLOAD, number)
            imgui.text_unformatted(f"Run {number}")
            imgui.end_drag_drop_source()
        run_menu_ui(self.ctx, number)
        # A run that is still growing would ask for a new picture at every step.
        key = (summary.uid, summary.outcome == "unfinished", height)
        self.ctx.screen.thumbnails.paint(key, lambda: recording.load(number), (corner.x, corner.y), (height, height))
        y = corner.y + (height - imgui.get_font_size()) / 2
        imgui.set_cursor_screen_pos((corner.x + height + px(4), y))
        imgui.text_unformatted(str(number))
        outcome, seed = summary.outcome or PENDING, "" if summary.seed is None else str(summary.seed)
        imgui.table_next_column()
        _failure_ui(summary, outcome, corner.y, names)
        cells = (earned, f"{summary.total_cost:.4g}", outcome, names.scene(summary.scene))
        texts = (*cells, names.agent(summary.agent), seed, str(summary.steps), summary.name)
        for (_, column, _), text in zip(_COLUMNS[2:], texts, strict=True):
            if not imgui.table_next_column():
                continue
            if column in ("scene", "agent"):
                among = names.agents if column == "agent" else names.scenes
                text = abbreviated(text, imgui.get_content_region_avail().x, among=among)
            imgui.set_cursor_screen_pos((imgui.get_cursor_screen_pos().x, y))
            imgui.text_colored(theme.colors.text, text.replace("\n", " "))

    def _refresh(self, recording: EditableRecording) -> None:
        if recording is not self._recording:
            self._recording, self._text, self._filters, self._among = recording, "", {}, None
        key = (id(recording), len(recording), self._text, tuple(self._filters.items()), self._sort, self._among)
        is_stale = recording.revision != self._revision
        if key != self._query_key or (is_stale and time.monotonic() - self._queried_at_s > _REQUERY_S):
            self._query_key, self._revision, self._queried_at_s = key, recording.revision, time.monotonic()
            sort, descending = self._sort
            self._numbers = recording.query(sort=sort, descending=descending, text=self._text, **self._filters)
            if self._among is not None:
                kept = set(map(recording.index_of, self._among))
                self._numbers = [number for number in self._numbers if number in kept]
            self._counts = recording.counts()
        elif is_stale:
            self.ctx.wake()


def _failure_ui(summary: RunSummary, outcome: str, top: float, names: RunNames) -> None:
    """The kinds of failure, or else the outcome, over what tells the run from others."""
    x, width = imgui.get_cursor_screen_pos().x, imgui.get_content_region_avail().x
    color = theme.colors.bad if summary.failure else tone_color(outcome)
    imgui.set_cursor_screen_pos((x, top + px(1)))
    imgui.text_colored(color, widgets.shortened(summary.failure_text or outcome, width))
    with widgets.font(12.5):
        if summary.name:
            text = widgets.shortened(summary.name, width)
        else:
            text = abbreviated(names.caption(summary), width, among=names.captions)
        imgui.get_window_draw_list().add_text((x, top + px(19)), widgets.packed(theme.colors.faint), text)


def _failure_frame(viewer: Viewer) -> int:
    """Where the shown run fails: as its scene sees it, or else by its markers."""
    if isinstance(viewer.scene, LocatesFailure):
        return viewer.scene.failure_frame(viewer.run)
    return next((marker.frame for marker in viewer.markers if marker.tone == "bad"), 0)


def _rows_of_buttons(labels: list[str]) -> int:
    """Counts the rows that buttons take, if each stays on the line where it fits."""
    style, room_px = imgui.get_style(), imgui.get_content_region_avail().x
    rows, used_px = 0, room_px
    for label in labels:
        width_px = imgui.calc_text_size(label, True).x + 2 * style.frame_padding.x
        used_px += style.item_spacing.x + width_px
        if used_px > room_px:
            rows, used_px = rows + 1, width_px
    return rows
