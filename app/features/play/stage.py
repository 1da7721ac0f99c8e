"""The Play workspace: the scene as large as it can be, between the goal and the attempts so far.

Every control here is a command's, and shows only while that applies.
"""

from dataclasses import replace

from imgui_bundle import imgui

from ....sim.core.drawing import HOME, Drawing, Drawing2D
from ....sim.core.drawing.compose import in_look
from ....sim.core.view import View
from ....sim.film.page import Box
from ...plugin import Command, Context, Tool
from ...state.playback import FAST_SPEED
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.widgets import Point
from .attempts import AttemptsStrip
from .looks import StageLook
from .viewport import ViewportPanel

_LEFT_PX, _RIGHT_PX, _MARGIN_PX, _SCRUBBER_PX = 290.0, 136.0, 8.0, 36.0


class StagePanel(ViewportPanel):
    id = "stage"
    title = "Stage"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._attempts = AttemptsStrip(ctx)
        self._look = StageLook(ctx)
        self._caption = ""
        self._was_over = False

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "look.studio",
                "Studio look in Play",
                lambda stage: stage._look.toggle(),
                when=lambda stage: stage.viewer.is_on_stage and stage._look.is_offered,
                is_on=lambda stage: stage._look.name == "studio",
                menu="View",
                group="look",
            )
        ]

    def ui(self) -> None:
        tool, corner, room = self.ctx.tool, imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        left = min(px(_LEFT_PX if self.ctx.editor is None else _LEFT_PX + 40), 0.38 * room.x)
        has_attempts = self.ctx.editor is None and self.viewer.comparison is None
        right = min(px(_RIGHT_PX), 0.16 * room.x) if has_attempts else px(_MARGIN_PX)
        width, height = room.x - left - right, room.y - px(_MARGIN_PX + _SCRUBBER_PX)
        if min(width, height) < 16:
            return
        self._look.measure(self._studio_drawing, (int(width), int(height)))
        drawing, beside = self._scene_drawings()
        if isinstance(drawing, Drawing2D) and beside is None and self.viewer.view.orbit == HOME:
            x0, y0, x1, y1 = drawing.bounds_world
            width = min(width, height * (x1 - x0) / (y1 - y0))
        x = round(corner.x + min(max((room.x - width) / 2, left), room.x - right - width))
        y, size = round(corner.y + px(_MARGIN_PX)), (int(width), int(height))
        end = self._stop_when_decided(tool)
        imgui.set_cursor_screen_pos((x, y))
        value = self._picture_ui(tool, (x, y), size)
        imgui.get_window_draw_list().add_rect(
            (x - 1, y - 1), (x + size[0] + 1, y + size[1] + 1), widgets.packed(theme.colors.line), 0.0, 2.0
        )
        imgui.set_cursor_screen_pos((x - left, y))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (px(18), px(4)))
        imgui.begin_child("goal", (left, room.y - 2 * px(_MARGIN_PX)), imgui.ChildFlags_.always_use_window_padding)
        imgui.pop_style_var()
        self._goal_ui(tool, value)
        self._words.sayings_ui()
        imgui.end_child()
        if self.ctx.editor is None:
            self._scrubber_ui((x, y + size[1] + px(6)), size[0], end)
        if has_attempts:
            self._attempts.ui((x + size[0] + px(14), y), (right - px(28), size[1]))

    def close(self) -> None:
        super().close()
        self._attempts.close()

    def _view(self) -> View:
        return self.ctx.tool.stage_view(replace(self.viewer.view, look=self._look.name, is_played=True))

    def _studio_drawing(self) -> Drawing:
        view = replace(self._view(), look="studio")
        return in_look(self.viewer.scene.draw(self.viewer.run, self.viewer.frame, view), view.look)

    def _may_select(self) -> bool:
        """Selecting leads to Debug, which a stray click should not."""
        return imgui.get_io().key_ctrl and self.ctx.applies("workspace.debug")

    def _plates_ui(self, drawing: Drawing, origin: Point, size: Point, title: str) -> list[Box]:
        """The caption of a single run stands beside the picture, where it hides nothing."""
        self._caption = "" if title else drawing.caption
        return super()._plates_ui(drawing if title else replace(drawing, caption=""), origin, size, title)

    def _stop_when_decided(self, tool: Tool) -> int:
        """Returns the last frame worth showing. Playing from there starts again."""
        viewer, playback = self.viewer, self.viewer.playback
        end = tool.decided_frame(viewer.run)
        if end == viewer.run.last_frame or viewer.comparison is not None:
            end = playback.last_frame
        elif playback.is_playing and playback.position >= end:
            if self._was_over or playback.loops:
                playback.position = 0.0
            else:
                playback.seek(end)
        self._was_over = playback.position >= end
        return end

    def _goal_ui(self, tool: Tool, value: str) -> None:
        ctx, viewer = self.ctx, self.viewer
        if ctx.editor is not None:
            widgets.heading(tool.title(), 16.0)
            tool.panel_ui()
            widgets.faint(tool.hint())
            widgets.paragraph(self._caption, theme.colors.warning)
            return
        if ctx.applies("scene.library"):
            if widgets.button(f"{widgets.icon('chevron-left')}  Map###Map", "Choose another", keys="Ctrl+L"):
                ctx.run("scene.library")
            imgui.dummy((0, px(6)))
        widgets.heading(tool.heading(), 26.0)
        with widgets.font(18.0):
            widgets.paragraph(tool.title())
        imgui.dummy((0, px(6)))
        tool.stage_ui()
        imgui.dummy((0, px(6)))
        if self._caption:  # Above the advice, which a low window may cut off.
            widgets.heading(self._caption.replace(" · ", "\n"), 16.0)
            imgui.dummy((0, px(6)))
        widgets.faint(value or tool.hint())
        if viewer.info.warning:
            widgets.paragraph(viewer.info.warning, theme.colors.warning)

    def _scrubber_ui(self, origin: Point, width: float, end: int) -> None:
        ctx, playback, colors = self.ctx, self.viewer.playback, theme.colors
        views = {"camera.next": len(self.viewer.info.cameras) > 1, "camera.reset": self.viewer.view.orbit != HOME}
        cameras = [command_id for command_id, is_useful in views.items() if is_useful and ctx.applies(command_id)]
        side = px(34)
        for index, command_id in enumerate(cameras):
            imgui.set_cursor_screen_pos((origin[0] + width - side - index * (side + px(4)), origin[1]))
            ctx.button(command_id, width=side)
        if not end or not ctx.applies("playback.first"):
            return
        imgui.set_cursor_screen_pos(origin)
        label = f"{widgets.icon('pause' if playback.is_playing else 'play')}###Play or pause"
        if widgets.button(label, "Play or pause", keys="Space", width=side):
            ctx.run("playback.toggle")
        if ctx.applies("playback.fast"):
            imgui.same_line(0, px(4))
            ctx.button("playback.fast", f"{playback.speed if playback.speed > 1 else FAST_SPEED:g}×")
        taken = imgui.get_item_rect_max().x - origin[0]
        imgui.same_line(0, px(8))
        left, middle = origin[0] + taken + px(16), origin[1] + imgui.get_frame_height() / 2
        span = max(width - taken - (side + px(4)) * len(cameras) - px(26), 1.0)
        imgui.invisible_button("scrubber", (span + px(16), imgui.get_frame_height()))
        if imgui.is_item_active() and imgui.is_mouse_pos_valid():
            playback.seek(min((imgui.get_io().mouse_pos.x - left) / span, 1.0) * end)
        head, canvas = left + span * min(playback.position / end, 1.0), imgui.get_window_draw_list()
        for stop, color in ((left + span, colors.hovered), (head, colors.accent)):
            canvas.add_rect_filled((left, middle - px(2)), (stop, middle + px(2)), widgets.packed(color), px(2))
        canvas.add_circle_filled((head, middle), px(7), widgets.packed(colors.accent))
