"""A recording's runs as a table that can be sorted and filtered."""

import time
from collections.abc import Hashable, Sequence

from imgui_bundle import imgui

from ....sim.recordings.file.summary import PENDING, Counts, RunSummary
from ....sim.recordings.recording import Recording
from ...plugin import Command, Context, Panel
from ...ui import widgets
from ...ui.theme import px, theme, tone_color
from .run_menu import run_menu_ui

# Heading, the recording's name for the column, and width.
_COLUMNS = (
    ("Run", "number", 72),
    ("Outcome", "outcome", 66),
    ("Return", "return", 46),
    ("Cost", "cost", 34),
    ("Scene", "scene", 170),
    ("Finding", "failure", 140),
    ("Agent", "agent", 120),
    ("Seed", "seed", 56),
    ("Steps", "steps", 52),
    ("Name", "name", 140),
)
_REQUERY_S = 0.5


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
        self._recording: Recording | None = None
        self._query_key: Hashable = None
        self._revision, self._queried_at_s = -1, 0.0
        self._numbers: Sequence[int] = ()
        self._counts = Counts({}, {})
        self._scrolled_to: int | None = None

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("runs.filter", "", cls.filter, menu="")]

    def filter(self, recording: Recording, filters: dict[str, str], among: Sequence[int] | None = None) -> None:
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
        imgui.set_next_item_width(-1)
        _, self._text = imgui.input_text_with_hint("##Filter runs", "Filter: template, note, cost>0…", self._text)
        widgets.tooltip(
            "Words of a scene, agent, name, note or finding, or that the agent said, "
            "and comparisons of return, cost, steps or seed"
        )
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
        with widgets.font(13.0):
            for index, (column, name, count) in enumerate(chips):
                label, is_on = f"{name}  {count:,}###{column} {name}", self._filters.get(column) == name
                if index:
                    widgets.flow(label)
                if widgets.button(label, "Show all again" if is_on else "Show only these", is_primary=is_on):
                    others = {key: value for key, value in self._filters.items() if key != column}
                    self._filters = others if is_on else {**others, column: name}
            if self._among is not None:
                label = f"chosen  {len(self._among):,}###chosen"
                widgets.flow(label)
                if widgets.button(label, "Show all again", is_primary=True):
                    self._among = None

    def _table_ui(self, recording: Recording) -> None:
        flags = imgui.TableFlags_.sortable | imgui.TableFlags_.scroll_x | imgui.TableFlags_.scroll_y
        flags |= imgui.TableFlags_.row_bg | imgui.TableFlags_.hideable | imgui.TableFlags_.reorderable
        if not imgui.begin_table("runs", len(_COLUMNS), flags | imgui.TableFlags_.no_saved_settings):
            return
        imgui.table_setup_scroll_freeze(1, 1)
        for heading, _, width in _COLUMNS:
            imgui.table_setup_column(heading, imgui.TableColumnFlags_.width_fixed, px(width))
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

    def _row_ui(self, recording: Recording, summary: RunSummary, height: float, *, is_shown: bool) -> None:
        imgui.table_next_column()
        corner, number = imgui.get_cursor_screen_pos(), summary.number
        if imgui.selectable(f"###run {number}", is_shown, imgui.SelectableFlags_.span_all_columns, (0, height))[0]:
            self.ctx.later(self.ctx.show, recording, number)
        if imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
            imgui.set_tooltip("\n".join(filter(None, (summary.name, summary.scene, summary.agent, summary.failure))))
        run_menu_ui(self.ctx, number)
        # A run that is still growing would ask for a new picture at every step.
        key = (summary.uid, summary.outcome == "unfinished", height)
        self.ctx.screen.thumbnails.paint(key, lambda: recording.load(number), (corner.x, corner.y), (height, height))
        y = corner.y + (height - imgui.get_font_size()) / 2
        imgui.set_cursor_screen_pos((corner.x + height + px(4), y))
        imgui.text_unformatted(str(number))
        outcome, seed = summary.outcome or PENDING, "" if summary.seed is None else str(summary.seed)
        cells = (outcome, f"{summary.total_reward:.4g}", f"{summary.total_cost:.4g}", summary.scene)
        cells += (summary.failure or "", summary.short_agent, seed, str(summary.steps), summary.name)
        for index, text in enumerate(cells):
            if imgui.table_next_column():
                imgui.set_cursor_screen_pos((imgui.get_cursor_screen_pos().x, y))
                imgui.text_colored(theme.colors.text if index else tone_color(outcome), text.replace("\n", " "))

    def _refresh(self, recording: Recording) -> None:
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
