"""The timeline's panel: its buttons, and the mouse over its lanes."""

import functools
import math
from collections.abc import Callable

from imgui_bundle import imgui

from ....sim.core.drawing.shapes import with_alpha
from ...plugin import Command, Context, Panel
from ...plugin.parts import has_run
from ...state.keyed import kept_while
from ...state.playback import SPEEDS
from ...state.timeline.time_axis import TimeAxis
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.track import Track
from .events import marker_color
from .ruler import RANGE_PX, RULER_PX, paint_range, paint_ruler, range_buttons_ui
from .search import Search
from .stack import LaneStack

_GROUPS = (
    ("playback.loop", "playback.in", "playback.out"),
    ("marker.previous", "run.bookmark", "marker.next", "timeline.find"),
)
_NAMES_PX, _GRIP_PX, _PAN_BAR_PX = 184, 6, 9
_ZOOM_PER_NOTCH, _PAN_PER_NOTCH = 1.3, 0.1
_GESTURES = "Drag to scrub. The wheel zooms, a right drag pans, and Shift with a drag selects a range."


class TimelinePanel(Panel):
    id = "timeline"
    title = "Timeline"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.axis = TimeAxis()
        self._stack, self._search = LaneStack(ctx), Search(ctx)
        self.is_searching = False
        self._anchor_frame: int | None = None  # The end of the range that stays put, while the other is dragged.

    @classmethod
    def commands(cls) -> list[Command]:
        go = functools.partial(Command, menu="Debug", group="go", when=lambda panel: has_run(panel.ctx))
        zoom = functools.partial(go, menu="Playback", group="zoom")
        return [
            go(
                "timeline.find",
                "Go to the next frame where…",
                cls.toggle_search,
                "Ctrl+F",
                "magnifying-glass",
                is_on=lambda panel: panel.is_searching,
            ),
            go("timeline.find_next", "Go to the next such frame", cls.find_next, "F3", when=cls.has_condition),
            zoom("timeline.zoom_in", "Zoom the timeline in", lambda panel: panel.zoom(2), "Z"),
            zoom("timeline.zoom_out", "Zoom the timeline out", lambda panel: panel.zoom(0.5), "Shift+Z"),
            zoom("timeline.fit", "Show the whole run", lambda panel: panel.axis.show_all(), icon="left-right"),
        ]

    def toggle_search(self) -> None:
        self.is_searching ^= True
        self.ctx.reveal(self.id)

    def has_condition(self) -> bool:
        return has_run(self.ctx) and self._search.is_set

    def find_next(self) -> None:
        self.ctx.notify(f"{self._search.go(1)}.")

    def zoom(self, factor: float) -> None:
        first, last = self.axis.shown
        self.axis.zoom(factor, min(max(self.viewer.playback.position, first), last))

    def close(self) -> None:
        self._stack.close()

    def ui(self) -> None:
        playback = self.viewer.playback
        self.axis.follow(playback.position, playback.last_frame)
        self._frame_the_view()
        self.bench.lanes.keep_contacts_current()
        self._transport_ui()
        if self.is_searching:
            self._search.ui()
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        left = corner.x + px(_NAMES_PX)
        right = max(corner.x + room.x - imgui.get_style().scrollbar_size - px(8), left + px(40))
        track = Track(corner.x, left, right, *self.axis.shown)
        with widgets.font(13.0):
            top = self._ruler_ui(track, corner.y)
            height = max(corner.y + room.y - top, px(_PAN_BAR_PX) + 1)
            self._lanes_ui(track, top, height - px(_PAN_BAR_PX) * self.axis.is_zoomed)
            if self.axis.is_zoomed:
                self._pan_bar_ui(track, top + height - px(_PAN_BAR_PX))

    @kept_while(lambda self: (self.viewer.run.spec, self.viewer.run.seed, self._answered_frames()))
    def _frame_the_view(self) -> None:
        """Shows the frames that an answer is about as it arrives, and the whole of another episode."""
        if (frames := self._answered_frames()) is None:
            self.axis.show_all()
        else:
            margin = max(0.25 * (frames[1] - frames[0]), 4)
            self.axis.show(frames[0] - margin, frames[1] + margin)

    def _answered_frames(self) -> tuple[int, int] | None:
        if (answer := self.bench.inquiry.answer) is None:
            return None
        tried = [*answer.still_failing, *([] if answer.last_avoidable is None else [answer.last_avoidable])]
        return (min(tried), max(*tried, answer.frame)) if tried else None

    def _transport_ui(self) -> None:
        ctx, playback = self.ctx, self.viewer.playback
        for command_id in ("playback.first", "playback.back", "playback.toggle", "playback.forward", "playback.last"):
            if command_id == "playback.toggle":
                label = f"{widgets.icon('pause' if playback.is_playing else 'play')}###Play or pause"
                if widgets.button(label, "Play or pause", keys="Space", is_primary=True, width=px(40)):
                    ctx.run(command_id)
            else:
                ctx.button(command_id)
            imgui.same_line(0, px(3))
        imgui.same_line(0, px(8))
        speed = widgets.combo("Speed", [f"{each:g}×" for each in SPEEDS], SPEEDS.index(playback.speed), px(72))
        widgets.tooltip("Speed", "-  =")
        playback.speed = SPEEDS[speed]
        for group in _GROUPS:
            for index, command_id in enumerate(group):
                imgui.same_line(0, px(3 if index else 8))
                ctx.button(command_id)
        imgui.same_line(0, px(8))
        if widgets.button(f"{widgets.icon('chart-line')}###Plots", "Choose what is plotted"):
            imgui.open_popup("plots")
        if imgui.is_popup_open("plots"):
            self._choices_ui()
        if self.axis.is_zoomed:
            imgui.same_line(0, px(3))
            ctx.button("timeline.fit")
        if (here := self._stack.events.by_frame.get(playback.frame)) is not None:
            imgui.same_line(0, px(14))
            room = imgui.get_content_region_avail().x
            imgui.text_colored(marker_color(here), widgets.shortened(here.text, room) if room > px(60) else "")

    def _choices_ui(self) -> None:
        """It opens above its button, where it leaves the lanes in sight."""
        lanes, corner = self.bench.lanes, imgui.get_item_rect_min()
        imgui.set_next_window_pos((corner.x, corner.y - px(4)), imgui.Cond_.always, (0.0, 1.0))
        imgui.set_next_window_size_constraints((0, 0), (imgui.FLT_MAX, max(corner.y - px(30), px(120))))
        if not imgui.begin_popup("plots"):
            return
        lanes.find_contacts()
        for name in lanes.offered:
            if widgets.row(f"{widgets.icon('square-check' if name in lanes.shown else 'square')}  {name}"):
                self.ctx.later(lanes.toggle, name)
        imgui.text_disabled("Finding contacts…" if lanes.is_finding_contacts else "Select an object for its values.")
        imgui.end_popup()

    def _ruler_ui(self, track: Track, top: float) -> float:
        """The frames and the range. Returns their bottom."""
        playback, middle = self.viewer.playback, top + px(RULER_PX)
        bottom = middle + px(RANGE_PX)
        paint_ruler(track, top, playback)
        track.button("scrubber", top, px(RULER_PX))
        if not imgui.is_item_active():
            widgets.tooltip(_GESTURES)
        self._take_mouse(track, track.mouse_frame)
        paint_range(track, middle, playback)
        if playback.has_span:
            range_buttons_ui(self.ctx, track, middle)
        track.button("range", middle, px(RANGE_PX))
        self._take_mouse(track, track.mouse_frame, selects=True)
        track.line(playback.position, top, bottom, theme.colors.accent, 2)
        if track.shows(playback.position):
            x, size, color = track.x_of(playback.position), px(6), widgets.packed(theme.colors.accent)
            imgui.get_window_draw_list().add_triangle_filled((x - size, top), (x + size, top), (x, top + size), color)
        return bottom

    def _lanes_ui(self, track: Track, top: float, height: float) -> None:
        playback, colors, answer = self.viewer.playback, theme.colors, self.bench.inquiry.answer
        imgui.set_cursor_screen_pos((track.names_x, top))
        if imgui.begin_child("lanes", (0, height)):
            first_y = imgui.get_cursor_screen_pos().y
            last_y = self._stack.ui(track, first_y, height)
            track.button("lanes", first_y, max(last_y - first_y, math.floor(height)))
            self._take_mouse(track, lambda: self._stack.point_at(track, imgui.get_io().mouse_pos.y - first_y))
            for frame in playback.span if playback.has_span else ():
                track.line(frame, top, top + height, with_alpha(colors.warning, 0.5))
            if answer is not None and answer.last_avoidable is not None:
                track.line(answer.last_avoidable, top, top + height, colors.warning, 2)
            track.line(playback.position, top, top + height, colors.accent, 2)
        imgui.end_child()

    def _pan_bar_ui(self, track: Track, top: float) -> None:
        """Where the frames in sight lie in the whole run. Dragging it pans."""
        whole = track._replace(first_frame=0, last_frame=max(self.viewer.playback.last_frame, 1))
        whole.button("pan", top, px(_PAN_BAR_PX))
        if imgui.is_item_active():
            self.axis.pan(whole.mouse_frame() - sum(self.axis.shown) / 2)
        thumb = whole.x_of(track.first_frame) - px(4), whole.x_of(track.last_frame) + px(4)
        for (left, right), color in (((track.left, track.right), theme.colors.raised), (thumb, theme.colors.faint)):
            low, high = (left, top + px(3)), (right, top + px(_PAN_BAR_PX))
            imgui.get_window_draw_list().add_rect_filled(low, high, widgets.packed(color), px(3))

    def _take_mouse(self, track: Track, pointed_frame: Callable[[], float], *, selects: bool = False) -> None:
        """For the item before."""
        if not (imgui.is_item_hovered() or imgui.is_item_active()) or not imgui.is_mouse_pos_valid():
            return
        io, playback, frame = imgui.get_io(), self.viewer.playback, pointed_frame()
        imgui.set_item_key_owner(imgui.Key.mouse_wheel_y)
        if notches := io.mouse_wheel_h + io.mouse_wheel * io.key_shift:
            self.axis.pan(-notches * _PAN_PER_NOTCH * (track.last_frame - track.first_frame))
        elif io.mouse_wheel:
            self.axis.zoom(_ZOOM_PER_NOTCH**io.mouse_wheel, track.mouse_frame())
        if not imgui.is_item_active():
            return
        if not imgui.is_mouse_down(0):
            self.axis.pan(-io.mouse_delta.x / track.px_per_frame)
            return
        # Rounding to a frame just out of sight would turn the page under the mouse.
        frame = min(max(round(frame), math.ceil(track.first_frame)), math.floor(track.last_frame))
        if imgui.is_item_activated():
            self._anchor_frame = self._anchor_for(track, frame) if selects or io.key_shift else None
        if self._anchor_frame is not None and frame != self._anchor_frame:
            playback.in_frame, playback.out_frame = sorted((self._anchor_frame, frame))
        playback.seek(frame)

    def _anchor_for(self, track: Track, frame: int) -> int:
        """A press on one end of the range moves that end. Anywhere else it begins a new range."""
        playback = self.viewer.playback
        for end, other in (playback.span, playback.span[::-1]) if playback.has_span else ():
            if abs(end - frame) * track.px_per_frame <= px(_GRIP_PX):
                return other
        return frame
