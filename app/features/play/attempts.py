"""The player's attempts at the open scene, as thumbnails. A click shows one again."""

from dataclasses import dataclass, replace

from imgui_bundle import imgui

from ....sim.core.drawing import Drawing, Label
from ....sim.core.run import HUMAN, Run
from ...plugin import Context
from ...plugin.parts import Part
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.canvas import Canvas
from ...ui.theme import px, theme
from ...ui.widgets import Point

_MOST_LISTED = 100


@dataclass
class _Thumbnail:
    drawing: Drawing
    text: str
    canvas: Canvas


class AttemptsStrip(Part):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._thumbnails: dict[str, _Thumbnail] = {}  # By the run's uid.
        self._look: object = None

    def ui(self, origin: Point, size: Point) -> None:
        """The latest is at the top."""
        viewer, runs = self.viewer, self._runs()
        if (look := (viewer.scene, viewer.view.backdrop, viewer.view.colour_blind)) != self._look:
            self._look = look
            self.ctx.later(_delete, self._thumbnails)  # Not now: a texture may be in this frame.
            self._thumbnails = {}
        if not runs:
            return
        imgui.set_cursor_screen_pos(origin)
        imgui.begin_child("attempts", (size[0] + imgui.get_style().scrollbar_size + px(2), size[1]))
        side = int(size[0])
        for row in widgets.visible_rows(len(runs), side + px(20) + imgui.get_style().item_spacing.y):
            self._attempt_ui(*runs[-1 - row], side)
        imgui.end_child()

    def close(self) -> None:
        _delete(self._thumbnails)

    @kept_while(lambda self: (self.viewer.showings, len(self.viewer.recording), self.viewer.run.is_finished))
    def _runs(self) -> list[tuple[int, Run]]:
        """Each with its number among the attempts."""
        recording, spec = self.viewer.recording, self.viewer.run.spec
        if recording is not self.bench.documents.playground:
            return []
        runs = map(recording.load, recording.query(scene=spec.address))
        own = (run for run in runs if run.agent == HUMAN and run.is_finished and run.spec == spec)
        return list(enumerate(own, 1))[-_MOST_LISTED:]

    def _attempt_ui(self, number: int, run: Run, side: int) -> None:
        viewer, colors, corner = self.viewer, theme.colors, imgui.get_cursor_screen_pos()
        may_replay = self.ctx.applies("playback.first")
        if imgui.invisible_button(f"attempt {number}", (side, side + px(20))) and may_replay:
            self.ctx.later(self._show, run)
        low, high, canvas = (corner.x, corner.y), (corner.x + side, corner.y + side), imgui.get_window_draw_list()
        is_suspense = run is viewer.run and viewer.playback.is_playing  # The picture would give the ending away.
        if run.uid not in self._thumbnails and not is_suspense:
            drawing, text = self.ctx.tool.thumbnail(run)
            drawing = replace(drawing, items=tuple(item for item in drawing.items if not isinstance(item, Label)))
            self._thumbnails[run.uid] = _Thumbnail(drawing, text, Canvas(self.ctx.screen.renderer))
        if (thumbnail := self._thumbnails.get(run.uid)) is not None:
            thumbnail.canvas.paint(thumbnail.drawing, low, (side, side))
        is_lit = run is viewer.run or (may_replay and imgui.is_item_hovered())
        canvas.add_rect(low, high, widgets.packed(colors.accent if is_lit else colors.line), 0.0, px(2))
        with widgets.font(13.0):
            color = colors.good if thumbnail and run.outcome == "solved" else colors.faint
            text = widgets.shortened(f"{number}.  {thumbnail.text if thumbnail else '…'}", side)
            canvas.add_text((low[0], high[1] + px(4)), widgets.packed(color), text)

    def _show(self, run: Run) -> None:
        self.viewer.show(run)
        self.viewer.playback.seek(0)
        self.viewer.playback.play()


def _delete(thumbnails: dict[str, _Thumbnail]) -> None:
    for thumbnail in thumbnails.values():
        thumbnail.canvas.delete()
