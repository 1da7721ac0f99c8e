"""The film's tracks: clips, speed, camera and notes on one time axis."""

import itertools
import math

from imgui_bundle import imgui

from ....sim.core.drawing.shapes import with_alpha
from ....sim.film.timeline import Timeline
from ...plugin import Context, Panel
from ...state.film import directing
from ...state.timeline.time_axis import TimeAxis
from ...ui import widgets
from ...ui.theme import WHITE, px, theme
from ...ui.track import Track, write
from .lanes import NOTE_PX, ClipLanes, Dragging

_NAMES_PX, _RULER_PX = 252, 20
_LANES = {
    "Clips": (44, {"film.add": "Run", "film.video": "Video", "film.card": "Card", "film.split": "Split"}),
    "Speed": (30, {"film.ramp": "Ramp", "film.freeze": "Freeze"}),
    "Camera": (26, {"film.keyframe": "Keyframe"}),
    "Notes": (26, {"film.caption": "Caption", "film.label": "Label", "film.arrow": "Arrow", "film.words": "Words"}),
}
_MORE_NOTES = {"film.title": "Title", "film.picture": "Picture"}  # A second row of the last lane's buttons.
_SPARE = 1.12  # Room after the film, to drop a run or to lengthen the last clip.


class TracksPanel(Panel):
    """`track` counts the film's pictures."""

    id = "tracks"
    title = "Tracks"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.editor, self.axis = self.bench.shot, TimeAxis()
        self.track = Track(0, 0, 1, 0, 1)
        self._fps = 30.0
        self._length = 1
        self._dragging = Dragging()

    def ui(self) -> None:
        editor, dragging = self.editor, self._dragging
        self._transport_ui()
        if (timeline := editor.timeline) is None:
            return
        if not imgui.is_mouse_down(0):  # The scale holds still under a drag.
            self._length, self._fps, dragging.edit = round(_SPARE * timeline.frame_count) + 1, timeline.fps, None
        self.axis.follow(editor.playback.position, self._length)
        with widgets.font(13.0):
            if imgui.begin_child("tracks"):
                self._lanes_ui(timeline)
            imgui.end_child()
        if dragging.edit and imgui.is_mouse_pos_valid() and imgui.is_mouse_dragging(0, px(3)):
            by_s = (imgui.get_io().mouse_pos.x - dragging.from_x) / self.track.px_per_frame / self._fps
            if by_s != dragging.by_s:
                dragging.by_s = by_s
                self.ctx.later(dragging.edit, by_s)

    def _transport_ui(self) -> None:
        ctx, editor = self.ctx, self.editor
        playback = editor.playback
        ctx.button("playback.first")
        imgui.same_line(0, px(3))
        label = f"{widgets.icon('pause' if playback.is_playing else 'play')}###Play or pause"
        if widgets.button(label, "Play or pause", keys="Space", is_primary=True, width=px(40)):
            ctx.run("playback.toggle")
        for command_id, gap in (("playback.loop", 3), ("edit.undo", 12), ("edit.redo", 3), ("film.delete", 3)):
            imgui.same_line(0, px(gap))
            ctx.button(command_id)
        imgui.same_line(0, px(14))
        imgui.align_text_to_frame_padding()
        imgui.text_unformatted(f"{editor.time_s:.1f} of {editor.timeline.duration_s:.1f} s" if editor.timeline else "")
        imgui.same_line(max(imgui.get_window_width() - px(104), imgui.get_cursor_pos_x()))
        if widgets.button(f"{widgets.icon('film')}  Export…###Export the film", keys="Ctrl+E", width=px(96)):
            ctx.run("film.export")
            ctx.run("film.write")

    def _lanes_ui(self, timeline: Timeline) -> None:
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        left = corner.x + px(_NAMES_PX)
        track = self.track = Track(corner.x, left, max(corner.x + room.x - px(10), left + px(40)), *self.axis.shown)
        clips = [ClipLanes(self.ctx, timeline, number, track, self._dragging) for number in range(len(timeline.clips))]
        heights = [px(height) for height, _ in _LANES.values()]
        note_rows = max(max(each.note_rows, default=0) for each in clips) + 1
        heights[-1] = px(NOTE_PX) * max(note_rows, 2) + px(5)
        *tops, bottom = itertools.accumulate(heights, initial=corner.y + px(_RULER_PX + 3))
        bottom = max(bottom, corner.y + room.y - 1)
        canvas = imgui.get_window_draw_list()
        for (name, (height, buttons)), top in zip(_LANES.items(), tops, strict=True):
            self._name_ui(name, buttons, top, px(height))
            canvas.add_line((track.names_x, top - 1), (track.right, top - 1), widgets.packed(theme.colors.line))
        self._name_ui("", _MORE_NOTES, tops[-1] + px(NOTE_PX + 3), px(NOTE_PX))
        self._ruler_ui(corner.y)
        imgui.push_clip_rect((track.left - px(8), corner.y), (track.right + px(8), bottom), True)
        for each in clips:
            if each.is_in_sight:
                each.ui(tops, heights)
        track.button("film tracks", corner.y, bottom - corner.y)
        self._scrub()
        self._drop_ui(timeline, tops[0], heights[0], bottom)
        track.line(self.editor.playback.position, corner.y, bottom, theme.colors.accent, 2)
        imgui.pop_clip_rect()

    def _name_ui(self, name: str, buttons: dict[str, str], top: float, height: float) -> None:
        write(name, self.track.names_x, top, height, theme.colors.faint)
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(5), px(2)))
        imgui.set_cursor_screen_pos((self.track.names_x + px(52), top + (height - imgui.get_frame_height()) / 2))
        for command_id, text in buttons.items():
            self.ctx.button(command_id, text)
            imgui.same_line(0, px(3))
        imgui.new_line()
        imgui.pop_style_var()

    def _ruler_ui(self, top: float) -> None:
        track, height = self.track, px(_RULER_PX)
        low, high = (track.left - px(8), top), (track.right + px(8), top + height)
        imgui.get_window_draw_list().add_rect_filled(low, high, widgets.packed(theme.colors.raised), px(4))
        least_s = px(56) / track.px_per_frame / self._fps
        power = 10 ** math.floor(math.log10(least_s))
        step_s = next(power * each for each in (1, 2, 5, 10) if power * each >= least_s)
        for index in range(
            math.ceil(track.first_frame / self._fps / step_s), int(track.last_frame / self._fps / step_s) + 1
        ):
            track.line(index * step_s * self._fps, top + px(4), top + height, with_alpha(theme.colors.faint, 0.6))
            if (x := self._x(index * step_s) + px(5)) < track.right - px(30):
                write(f"{index * step_s:g} s", x, top, height, theme.colors.faint)

    def _scrub(self) -> None:
        io, track = imgui.get_io(), self.track
        if not imgui.is_mouse_pos_valid():
            return
        if imgui.is_window_hovered() and io.mouse_pos.x > track.left:
            # Or the wheel would scroll the lanes too.
            imgui.internal.set_key_owner(imgui.Key.mouse_wheel_y, imgui.get_id("zoom"))
            if notches := io.mouse_wheel_h + io.mouse_wheel * io.key_shift:
                self.axis.pan(-0.1 * notches * (track.last_frame - track.first_frame))
            elif io.mouse_wheel:
                self.axis.zoom(1.3**io.mouse_wheel, track.mouse_frame())
        if imgui.is_item_active() and imgui.is_mouse_down(0):
            self.editor.playback.seek(track.mouse_frame())
        elif imgui.is_item_active():
            self.axis.pan(-io.mouse_delta.x / track.px_per_frame)

    def _x(self, time_s: float) -> float:
        return self.track.x_of(time_s * self._fps)

    def _drop_ui(self, timeline: Timeline, top: float, height: float, bottom: float) -> None:
        """For a run from the list, or a clip on its way to another place."""
        editor, track, carried = self.editor, self.track, self._dragging.carried
        if not imgui.is_mouse_pos_valid():
            return
        number, _ = timeline.locate(track.mouse_frame() / self._fps)
        start_s, end_s = timeline.span_s(number)
        share = (track.mouse_frame() / self._fps - start_s) / (end_s - start_s)
        before = number + (share > 0.5)
        is_beside = carried is None and 0.25 < share < 0.75 and bool(timeline.clips[number].tiles)
        area = imgui.internal.ImRect(track.left - px(8), top, track.right + px(8), bottom)
        is_offered = imgui.internal.begin_drag_drop_target_custom(area, imgui.get_id("drop"))
        if is_offered:
            flags = imgui.DragDropFlags_.accept_no_draw_default_rect
            if payload := imgui.accept_drag_drop_payload_py_id(widgets.RUN_PAYLOAD, flags):
                add, place = (directing.add_beside, number) if is_beside else (directing.insert_run, before)
                self.ctx.later(add, editor, self.viewer.recording.load(payload.data_id), place)
            imgui.end_drag_drop_target()
        if carried is not None and not imgui.is_mouse_down(0):
            self._dragging.carried = None
            self.ctx.later(directing.move_clip, editor, carried, before)
        if is_offered and is_beside:
            low, high = (self._x(start_s), top), (self._x(end_s), top + height - 1)
            imgui.get_window_draw_list().add_rect_filled(low, high, widgets.packed(theme.colors.accent), px(4))
            write("Side by side", max(low[0], track.left) + px(7), top, height, WHITE)
        elif is_offered or carried is not None:
            track.line(timeline.cut_after(before - 1), top, top + height, theme.colors.warning, 4)
