"""The shown run's tree of branches, with its comparison, note and bookmarks."""

from collections.abc import Sequence

from imgui_bundle import imgui

from ....sim.core.run import return_text
from ....sim.recordings.file.summary import RunSummary
from ...plugin import Panel
from ...plugin.titles import run_title
from ...state import annotations
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.theme import px, theme, tone_color
from .run_menu import run_menu_ui

_MAX_DEPTH_SHOWN = 6


class BranchesPanel(Panel):
    id = "branches"
    title = "Branches"

    def ui(self) -> None:
        ctx, viewer = self.ctx, self.viewer
        if viewer.run_number is None:
            widgets.faint("Play, then move the playhead back and act again. Both futures are kept, and appear here.")
            return
        for command_id in ("edit.undo", "edit.redo", "run.rename", "run.delete"):
            ctx.button(command_id)
            imgui.same_line(0, px(4))
        imgui.new_line()
        self._tree_ui()
        self._comparison_ui()
        widgets.section("Note")
        is_changed, note = imgui.input_text_multiline(
            f"##Note {viewer.run.uid}", viewer.run.note, (-1, px(64)), imgui.InputTextFlags_.word_wrap
        )
        if is_changed:
            annotations.set_note(viewer, viewer.run, note)
        self._bookmarks_ui()

    @kept_while(lambda self: (id(self.viewer.recording), self.viewer.recording.revision, self.viewer.run.uid))
    def _tree(self) -> list[tuple[int, RunSummary]]:
        return _in_tree_order(self.viewer.recording.family(self.viewer.run.uid))

    def _tree_ui(self) -> None:
        row_height = px(38) + imgui.get_style().item_spacing.y
        imgui.begin_child("tree", (0, min(len(self._tree()) * row_height, imgui.get_window_height() * 0.42)))
        for index in widgets.visible_rows(len(self._tree()), row_height):
            self._branch_ui(*self._tree()[index])
        imgui.end_child()

    def _branch_ui(self, depth: int, summary: RunSummary) -> None:
        ctx, viewer, colors = self.ctx, self.viewer, theme.colors
        corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x - px(36)
        is_shown = summary.uid == viewer.run.uid
        if imgui.selectable(f"###branch {summary.number}", is_shown, 0, (width, px(38)))[0]:
            ctx.later(ctx.show, viewer.recording, summary.number)
        widgets.tooltip(summary.note)
        run_menu_ui(ctx, summary.number)
        canvas, indent = imgui.get_window_draw_list(), px(14) * min(depth, _MAX_DEPTH_SHOWN)
        x, y = corner.x + indent + px(8), corner.y + px(11)
        if depth:
            elbow = [(x - px(14), y - px(18)), (x - px(14), y), (x, y)]
            canvas.add_polyline(list(elbow), widgets.packed(colors.faint), 1.0, 0)
        canvas.add_circle_filled((x, y), px(4), widgets.packed(tone_color(summary.outcome or "")))
        room = width - indent - px(20)
        title = run_title(viewer, summary, room)
        canvas.add_text((x + px(10), y - px(8)), widgets.packed(colors.text), title)
        details = [] if summary.branch_frame is None else [f"from frame {summary.branch_frame}"]
        details.append(f"return {return_text(summary.total_reward, summary.labels)}")
        if viewer.info.has_cost:
            details.append(f"cost {summary.total_cost:g}")
        with widgets.font(12.5):
            text = widgets.shortened(", ".join(details), room)
            canvas.add_text((x + px(10), y + px(10)), widgets.packed(colors.faint), text)
        if not is_shown:
            imgui.same_line()
            comparison = viewer.comparison
            is_compared = comparison is not None and comparison.run.uid == summary.uid
            label = f"{widgets.icon('code-compare')}###compare {summary.number}"
            if widgets.button(label, "Compare with the run shown", is_primary=is_compared):
                ctx.later(viewer.compare, None if is_compared else viewer.recording.load(summary.number))

    def _comparison_ui(self) -> None:
        ctx, viewer, comparison = self.ctx, self.viewer, self.viewer.comparison
        if comparison is None:
            return
        widgets.section("Compared with")
        widgets.paragraph(viewer.title_of(comparison.run), theme.colors.second)
        mode = widgets.choices("mode", ("Side by side", "Ghost"), "Ghost" if comparison.is_ghost else "Side by side")
        if (mode == "Ghost") != comparison.is_ghost:
            ctx.run("compare.ghost")
        imgui.same_line()
        ctx.button("compare.stop")
        ctx.button("compare.difference", "First difference")

    def _bookmarks_ui(self) -> None:
        ctx, viewer = self.ctx, self.viewer
        widgets.section("Bookmarks")
        for index, marker in enumerate(viewer.run.markers):
            if widgets.button(f"{widgets.icon('xmark')}###remove {index}", "Remove it"):
                ctx.later(annotations.remove_marker, viewer, viewer.run, marker)
            imgui.same_line()
            text = widgets.shortened(f"{marker.frame}  {marker.text}", imgui.get_content_region_avail().x)
            if widgets.row(text, key=index, is_selected=marker.frame == viewer.frame):
                viewer.playback.seek(marker.frame)
        ctx.button("run.bookmark", "Bookmark this frame")


def _in_tree_order(family: Sequence[RunSummary]) -> list[tuple[int, RunSummary]]:
    """Each run after its parent, with its depth."""
    children: dict[int | None, list[RunSummary]] = {}
    for summary in family:
        children.setdefault(summary.parent, []).append(summary)
    ordered, waiting = [], [(0, root) for root in reversed(children.get(None, []))]
    while waiting:
        depth, summary = waiting.pop()
        ordered.append((depth, summary))
        waiting += [(depth + 1, child) for child in reversed(children.get(summary.number, []))]
    return ordered
