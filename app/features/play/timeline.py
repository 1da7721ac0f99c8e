"""The timeline: transport buttons, the scrubber with its markers, and the run's plots."""

import numpy as np
from imgui_bundle import imgui

from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.run import Marker
from ...plugin import Context, Panel
from ...plugin.plots import frame_plot
from ...state.inquiry import AVOIDS, STILL_FAILS
from ...state.keyed import kept_while
from ...state.playback import SPEEDS
from ...state.series import Series, error_series, run_series
from ...ui import widgets
from ...ui.theme import px, theme, tone_color

_GROUPS = (("playback.loop", "playback.in", "playback.out"), ("marker.previous", "run.bookmark", "marker.next"))
_SNAP_PX = 5.0
_DEFAULT_PLOTS = 4


class TimelinePanel(Panel):
    id = "timeline"
    title = "Timeline"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._choices: dict[str, bool] = {}

    def ui(self) -> None:
        self._transport_ui()
        self._scrubber_ui()
        self._futures_ui()
        self._plots_ui()

    def _transport_ui(self) -> None:
        ctx, playback = self.ctx, self.viewer.playback
        for command_id in ("playback.first", "playback.back", "playback.toggle", "playback.forward", "playback.last"):
            if command_id == "playback.toggle":
                label = f"{widgets.icon('pause' if playback.is_playing else 'play')}###Play or pause"
                if widgets.button(label, "Play or pause", keys="Space", is_primary=True, width=px(48)):
                    ctx.run(command_id)
            else:
                ctx.button(command_id)
            imgui.same_line(0, px(3))
        imgui.same_line(0, px(12))
        speed = widgets.combo("Speed", [f"{each:g}×" for each in SPEEDS], SPEEDS.index(playback.speed), px(72))
        widgets.tooltip("Speed", "-  =")
        playback.speed = SPEEDS[speed]
        for group in _GROUPS:
            for index, command_id in enumerate(group):
                imgui.same_line(0, px(3 if index else 12))
                ctx.button(command_id)
        imgui.same_line(0, px(12))
        if widgets.button(f"{widgets.icon('chart-line')}###Plots", "Choose what is plotted"):
            imgui.open_popup("plots")
        if imgui.begin_popup("plots"):
            shown = self._shown_names()
            for name in self._series:
                if widgets.row(f"{widgets.icon('square-check' if name in shown else 'square')}  {name}"):
                    self._choices[name] = name not in shown
            imgui.end_popup()
        imgui.same_line(0, px(14))
        imgui.text_unformatted(f"Frame {playback.frame} of {playback.last_frame}")
        imgui.same_line()
        imgui.text_disabled(f"{playback.position * playback.frame_s:.2f} s")
        if here := next((marker for marker in self.viewer.markers if marker.frame == playback.frame), None):
            imgui.same_line(0, px(14))
            if here.tone == "bad" and here not in self.viewer.run.markers:
                ctx.button("why.ask", "Why?", is_primary=True)
                imgui.same_line()
            imgui.text_colored(_marker_color(here), widgets.shortened(here.text, imgui.get_content_region_avail().x))

    def _scrubber_ui(self) -> None:
        viewer, playback, colors = self.viewer, self.viewer.playback, theme.colors
        corner, width, height = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x, px(32)
        imgui.invisible_button("scrubber", (max(width, 1.0), height))
        left, span = corner.x + px(8), max(width - px(16), 1.0)
        px_per_frame = span / max(playback.last_frame, 1)
        top, bottom, canvas = corner.y + px(17), corner.y + px(25), imgui.get_window_draw_list()

        def bar(first: float, last: float, color: tuple[float, float, float, float], grow: float = 0.0) -> None:
            low, high = (left + first * px_per_frame, top - grow), (left + last * px_per_frame, bottom + grow)
            canvas.add_rect_filled(low, high, widgets.packed(color), px(4))

        if playback.in_frame is not None or playback.out_frame is not None:
            bar(*playback.span, with_alpha(colors.warning, 0.35), px(5))
        bar(0, max(playback.last_frame, 1), colors.hovered)
        bar(0, playback.position, colors.accent)
        last_x = -np.inf
        for marker in viewer.markers:
            x = left + marker.frame * px_per_frame
            if x - last_x >= 2 or marker.kind == "bookmark":
                size, last_x = px(6 if marker.kind in ("bookmark", "branch", "mismatch") else 4), x
                corners = (x - size, top - px(3) - 2 * size), (x + size, top - px(3) - 2 * size), (x, top - px(3))
                canvas.add_triangle_filled(*corners, widgets.packed(_marker_color(marker)))
        head = (left + playback.position * px_per_frame, (top + bottom) / 2)
        canvas.add_circle_filled(head, px(8), widgets.packed(colors.text))
        canvas.add_circle_filled(head, px(5), widgets.packed(colors.accent))
        if not (imgui.is_item_hovered() or imgui.is_item_active()) or not imgui.is_mouse_pos_valid():
            return
        mouse = imgui.get_io().mouse_pos
        frame = (mouse.x - left) / px_per_frame
        near = [marker for marker in viewer.markers if abs(marker.frame - frame) * px_per_frame <= px(_SNAP_PX)]
        if near and mouse.y < top:
            frame = min(near, key=lambda marker: abs(marker.frame - frame)).frame
            imgui.set_tooltip("\n".join(f"Frame {marker.frame}: {marker.text}" for marker in near[:8]))
        if imgui.is_item_active():
            playback.seek(frame)

    def _futures_ui(self) -> None:
        """The share of futures from each frame that still fail, and the point of no return."""
        if (answer := self.bench.inquiry.answer) is None:
            return
        corner, width, height = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x, px(26)
        imgui.invisible_button("futures", (max(width, 1.0), height))
        widgets.tooltip(
            f"The share of futures from each frame that still fail, when {answer.noise}." if answer.noise else ""
        )
        canvas, bottom = imgui.get_window_draw_list(), corner.y + height
        left, px_per_frame = corner.x + px(8), (width - px(16)) / max(self.viewer.playback.last_frame, 1)
        for frame, share in answer.still_failing.items():
            x = left + frame * px_per_frame
            canvas.add_line((x, corner.y), (x, bottom), widgets.packed(AVOIDS), px(3))
            canvas.add_line((x, bottom - share * height), (x, bottom), widgets.packed(STILL_FAILS), px(3))
        if answer.last_avoidable is not None:
            x, color = left + answer.last_avoidable * px_per_frame, widgets.packed(theme.colors.warning)
            canvas.add_line((x, corner.y - px(22)), (x, bottom), color, px(2))
            canvas.add_text((x + px(8), corner.y + px(4)), color, "Point of no return")

    def _plots_ui(self) -> None:
        names, playback = self._shown_names(), self.viewer.playback
        room = imgui.get_content_region_avail()
        if not names or room.y < px(30):
            return
        width = (room.x - px(10) * (len(names) - 1)) / len(names)
        for index, name in enumerate(names):
            if index:
                imgui.same_line(0, px(10))
            color = {"Return": theme.colors.good, "Total cost": theme.colors.bad}.get(name, theme.colors.accent)
            frame_plot(name, self._series[name], self._compared_series.get(name), playback, (width, room.y), color)

    def _shown_names(self) -> list[str]:
        defaults = [name for name, series in self._series.items() if series.is_default][:_DEFAULT_PLOTS]
        return [name for name in self._series if self._choices.get(name, name in defaults)]

    @property
    @kept_while(lambda self: self.viewer.settled_revision)
    def _series(self) -> dict[str, Series]:
        return error_series(self.viewer.predictions[0]) | run_series(self.viewer.run, self.viewer.info)

    @property
    @kept_while(lambda self: (self.viewer.settled_revision, self.viewer.comparison))
    def _compared_series(self) -> dict[str, Series]:
        return run_series(self.viewer.comparison.run, self.viewer.info) if self.viewer.comparison else {}


def _marker_color(marker: Marker) -> tuple[float, float, float, float]:
    special = {"bookmark": theme.colors.warning, "branch": theme.colors.second}
    return special.get(marker.kind) or tone_color(marker.tone)
