"""The film's tracks: clips, speed, camera and notes on one time axis."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from imgui_bundle import imgui
from msgspec.structs import replace

from ....sim.core.address import short_agent_name
from ....sim.core.columns import Array
from ....sim.core.drawing import Color
from ....sim.core.drawing.shapes import with_alpha
from ....sim.film import editing
from ....sim.film.clip import ClipTimeline
from ....sim.film.shot import LONGEST_PAUSE_S, Clip, Note
from ....sim.film.timeline import Timeline
from ...plugin import Context, Panel
from ...state.film import directing
from ...state.film.editor import Pick
from ...state.timeline.time_axis import TimeAxis
from ...ui import widgets
from ...ui.theme import WHITE, px, theme
from ...ui.track import Track, write

_NAMES_PX, _RULER_PX, _GRIP_PX, _NOTE_PX = 252, 20, 7, 21
_LANES = {
    "Clips": (44, {"film.add": "Run", "film.card": "Title", "film.split": "Split"}),
    "Speed": (30, {"film.ramp": "Ramp", "film.freeze": "Freeze"}),
    "Camera": (26, {"film.keyframe": "Keyframe"}),
    "Notes": (26, {"film.caption": "Caption", "film.label": "Label", "film.arrow": "Arrow", "film.words": "Words"}),
}
_SPARE = 1.12  # Room after the film, to drop a run or to lengthen the last clip.
_SPEED_RANGE = np.log([0.12, 8.0])
_ICONS = {"caption": "closed-captioning", "label": "tag", "arrow": "arrow-right-long", "words": "comment"}

# Makes a drag's edit from the seconds dragged so far. It starts from the film as it was, so a drag can be taken back.
Drag = Callable[[float], object]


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
        self._drag: tuple[Drag, float] | None = None  # With the mouse's x when it began.
        self._dragged_s = 0.0
        self._carried: int | None = None  # The clip that is being moved.

    def ui(self) -> None:
        editor, playback = self.editor, self.editor.playback
        self._transport_ui()
        if (timeline := editor.timeline) is None:
            return
        if not imgui.is_mouse_down(0):  # The scale holds still under a drag.
            self._length, self._fps, self._drag = round(_SPARE * timeline.frame_count) + 1, timeline.fps, None
        self.axis.follow(playback.position, self._length)
        with widgets.font(13.0):
            if imgui.begin_child("tracks"):
                self._lanes_ui(timeline)
            imgui.end_child()
        if self._drag and imgui.is_mouse_pos_valid() and imgui.is_mouse_dragging(0, px(3)):
            by_s = (imgui.get_io().mouse_pos.x - self._drag[1]) / self.track.px_per_frame / self._fps
            if by_s != self._dragged_s:
                self._dragged_s = by_s
                self.ctx.later(self._drag[0], by_s)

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
        rows = _note_rows(timeline)
        heights = [px(height) for height, _ in _LANES.values()]
        heights[-1] = max(heights[-1], px(_NOTE_PX) * (max(rows.values(), default=0) + 1) + px(5))
        *tops, bottom = itertools.accumulate(heights, initial=corner.y + px(_RULER_PX + 3))
        bottom = max(bottom, corner.y + room.y - 1)
        canvas = imgui.get_window_draw_list()
        for (name, (height, buttons)), top in zip(_LANES.items(), tops, strict=True):
            self._name_ui(name, buttons, top, px(height))
            canvas.add_line((track.names_x, top - 1), (track.right, top - 1), widgets.packed(theme.colors.line))
        self._ruler_ui(corner.y)
        imgui.push_clip_rect((track.left - px(8), corner.y), (track.right + px(8), bottom), True)
        # Of two widgets in one place the first takes the mouse, so the small ones come first.
        for number, timed in enumerate(timeline.clips):
            start_s, end_s = timeline.span_s(number)
            if self._x(end_s) >= track.left and self._x(start_s) <= track.right:
                imgui.push_id(number)
                self._clip_ui(timeline, number, tops[0] + px(3), heights[0] - px(7))
                if timed.tiles:
                    self._speed_ui(timed, number, start_s, tops[1] + px(2), heights[1] - px(5))
                    self._camera_ui(timed, number, start_s, end_s, tops[2] + heights[2] / 2)
                    for index in range(len(timed.clip.notes)):
                        self._note_ui(timeline, number, index, tops[3] + px(3 + _NOTE_PX * rows[number, index]))
                imgui.pop_id()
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
            imgui.internal.set_key_owner(
                imgui.Key.mouse_wheel_y, imgui.get_id("zoom")
            )  # Or the lanes would scroll too.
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

    def _grip(
        self,
        name: str,
        left: float,
        right: float,
        top: float,
        height: float,
        drag: Drag | None,
        *,
        is_edge: bool = False,
    ) -> bool:
        """Returns whether it has just been pressed."""
        imgui.set_cursor_screen_pos((left, top))
        imgui.invisible_button(name, (max(right - left, 1.0), height))
        if is_edge and (imgui.is_item_hovered() or imgui.is_item_active()):
            imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
        if is_pressed := imgui.is_item_activated():
            self.editor.playback.pause()
            self._drag, self._dragged_s = drag and (drag, imgui.get_io().mouse_pos.x), 0.0
        return is_pressed

    def _pick(self, pick: Pick, clip_s: float) -> None:
        self.editor.picked = pick
        self.editor.seek(pick.clip, clip_s)
        self.ctx.reveal("clip")

    def _put(self, pick: Pick, clip: Clip, clip_s: float) -> None:
        self.editor.splice(pick.clip, 1, clip)
        self._pick(pick, clip_s)

    def _bar(
        self, left: float, right: float, top: float, height: float, color: Color, lines: list[str], *, is_lit: bool
    ) -> None:
        canvas, low, high = imgui.get_window_draw_list(), (left + 1, top), (max(right - 1, left + 3), top + height)
        canvas.add_rect_filled(low, high, widgets.packed(with_alpha(color, 0.42 if is_lit else 0.24)), px(4))
        canvas.add_rect(low, high, widgets.packed(with_alpha(color, 1.0 if is_lit else 0.5)), px(4))
        left, line_px = max(left, self.track.left - px(8)) + px(7), min(height / len(lines), px(16))
        for index, line in enumerate(lines if right - left > px(16) else ()):
            y = top + (height - line_px * len(lines)) / 2 + index * line_px
            write(
                widgets.shortened(line, right - left - px(5)),
                left,
                y,
                line_px,
                theme.colors.faint if index else theme.colors.text,
            )

    def _clip_ui(self, timeline: Timeline, number: int, top: float, height: float) -> None:
        editor, timed = self.editor, timeline.clips[number]
        left, right = self._x(timeline.span_s(number)[0]), self._x(_cut_s(timeline, number))
        grip = min(px(_GRIP_PX), (right - left) / 4)

        def trim(edit: Callable[[ClipTimeline, float], Clip], shown_s: float) -> Drag:
            return lambda by_s: (editor.splice(number, 1, edit(timed, by_s)), editor.seek(number, shown_s))

        self._grip(
            f"start of clip {number}", left, left + grip, top, height, trim(editing.trimmed_start, 0.0), is_edge=True
        )
        self._grip(
            f"end of clip {number}", right - grip, right, top, height, trim(editing.trimmed_end, math.inf), is_edge=True
        )
        if self._grip(f"clip {number}", left + grip, right - grip, top, height, None):
            editor.picked = None
            editor.playback.seek(self.track.mouse_frame())
            self.ctx.reveal("clip")
        if imgui.is_item_active() and imgui.is_mouse_dragging(0, px(8)):
            self._carried = number
        color = theme.colors.accent if timed.tiles else theme.colors.second
        self._bar(left, right, top, height, color, _clip_lines(timed), is_lit=editor.here()[0] == number)
        if number and (faded := self._x(timeline.span_s(number - 1)[1])) > left:
            corners = (left + 1, top), (faded, top), (left + 1, top + height)
            imgui.get_window_draw_list().add_triangle_filled(
                *corners, widgets.packed(with_alpha(theme.colors.text, 0.25))
            )

    def _drop_ui(self, timeline: Timeline, top: float, height: float, bottom: float) -> None:
        """For a run from the list, or a clip on its way to another place."""
        editor, track, carried = self.editor, self.track, self._carried
        if not imgui.is_mouse_pos_valid():
            return
        number, _ = timeline.locate(track.mouse_frame() / self._fps)
        start_s, end_s = timeline.span_s(number)
        share = (track.mouse_frame() / self._fps - start_s) / (end_s - start_s)
        before, is_beside = (
            number + (share > 0.5),
            carried is None and 0.25 < share < 0.75 and bool(timeline.clips[number].tiles),
        )
        area = imgui.internal.ImRect(track.left - px(8), top, track.right + px(8), bottom)
        is_offered = imgui.internal.begin_drag_drop_target_custom(area, imgui.get_id("drop"))
        if is_offered:
            flags = imgui.DragDropFlags_.accept_no_draw_default_rect
            if payload := imgui.accept_drag_drop_payload_py_id(widgets.RUN_PAYLOAD, flags):
                add = directing.add_beside if is_beside else directing.insert_run
                self.ctx.later(
                    add, editor, self.viewer.recording.load(payload.data_id), number if is_beside else before
                )
            imgui.end_drag_drop_target()
        if carried is not None and not imgui.is_mouse_down(0):
            self._carried = None
            self.ctx.later(directing.move_clip, editor, carried, before)
        if is_offered and is_beside:
            low, high = (self._x(start_s), top), (self._x(end_s), top + height - 1)
            imgui.get_window_draw_list().add_rect_filled(low, high, widgets.packed(theme.colors.accent), px(4))
            write("Side by side", max(low[0], track.left) + px(7), top, height, WHITE)
        elif is_offered or carried is not None:
            track.line(
                [*timeline.clip_starts, timeline.frame_count][before], top, top + height, theme.colors.warning, 4
            )

    def _speed_ui(self, timed: ClipTimeline, number: int, start_s: float, top: float, height: float) -> None:
        tile, canvas, picked = timed.tiles[0], imgui.get_window_draw_list(), self.editor.picked
        pace = tile.pace

        def y_of(frames: Array | float) -> Any:
            return top + height * np.interp(np.log(pace.speed_at(frames)), _SPEED_RANGE, (0.9, 0.1))

        def move(name: str, frame: int) -> Drag:
            others = getattr(tile.tile, name).keys() - {frame}

            def drag(by_s: float) -> None:
                frames_per_s = float(pace.speed_at(frame)) / tile.info.frame_s
                if (new := min(max(round(frame + by_s * frames_per_s), tile.span[0]), tile.span[1])) not in others:
                    self.editor.splice(
                        number, 1, editing.with_mark(timed, name, frame, new, getattr(tile.tile, name)[frame])
                    )
                    self._pick(
                        Pick(number, name, new),
                        self.editor.timeline.clips[number].tiles[0].pace.time_s(new) if self.editor.timeline else 0.0,
                    )

            return drag

        def stretch(frame: int, from_s: float) -> Drag:
            def drag(by_s: float) -> None:
                seconds = round(min(max(tile.tile.freezes[frame] + by_s, editing.SHORTEST_S), LONGEST_PAUSE_S), 2)
                self._put(
                    Pick(number, "freezes", frame), editing.with_mark(timed, "freezes", frame, frame, seconds), from_s
                )

            return drag

        frames = np.unique(
            [
                *np.linspace(*tile.span, 48 if tile.tile.ramps else 2),
                *(at for at in tile.tile.ramps if tile.span[0] < at < tile.span[1]),
            ]
        )
        line = [
            imgui.ImVec2(self._x(start_s + pace.time_s(frame)), y)
            for frame, y in zip(frames, y_of(frames), strict=True)
        ]
        canvas.add_polyline([*line], widgets.packed(theme.colors.good), round(px(1.5)), 0)
        for frame in (at for at in sorted(tile.tile.ramps) if tile.span[0] <= at <= tile.span[1]):
            x, y, pick = self._x(start_s + pace.time_s(frame)), float(y_of(frame)), Pick(number, "ramps", frame)
            if self._grip(f"ramp {frame}", x - px(6), x + px(6), y - px(7), px(14), move("ramps", frame), is_edge=True):
                self._pick(pick, pace.time_s(frame))
            widgets.tooltip(f"{float(pace.speed_at(frame)):.3g} x")
            canvas.add_circle_filled(
                (x, y),
                px(5.5 if pick == picked else 4),
                widgets.packed(theme.colors.text if pick == picked else theme.colors.good),
            )
        for frame, from_s, to_s in pace.freezes:
            left, right, pick = self._x(start_s + from_s), self._x(start_s + to_s), Pick(number, "freezes", frame)
            self._grip(
                f"end of freeze {frame}", right - px(_GRIP_PX), right, top, height, stretch(frame, from_s), is_edge=True
            )
            if self._grip(f"freeze {frame}", left, right - px(_GRIP_PX), top, height, move("freezes", frame)):
                self._pick(pick, self.track.mouse_frame() / self._fps - start_s)
            canvas.add_rect_filled((left + 1, top), (right - 1, top + height), widgets.packed(theme.colors.panel))
            self._bar(
                left,
                right,
                top,
                height,
                theme.colors.good,
                [f"{widgets.icon('snowflake')} {to_s - from_s:.1f} s"],
                is_lit=pick == picked,
            )

    def _camera_ui(self, timed: ClipTimeline, number: int, start_s: float, end_s: float, y: float) -> None:
        index = self.editor.tile_index if self.editor.here()[0] == number else 0
        keys, canvas, size = editing.camera_keys(timed.tiles[index]), imgui.get_window_draw_list(), px(6)

        def move(at_s: float) -> Drag:
            def drag(by_s: float) -> None:
                new_s = round(min(max(at_s + by_s, 0.0), end_s - start_s), 2)
                self._put(
                    Pick(number, "camera_path", new_s), editing.with_key(timed, index, at_s, new_s, keys[at_s]), new_s
                )

            return drag

        if len(keys) > 1:
            left, right = (self._x(min(max(start_s + at_s, start_s), end_s)) for at_s in (min(keys), max(keys)))
            canvas.add_line((left, y), (right, y), widgets.packed(with_alpha(theme.colors.warning, 0.5)), px(2))
        for order, at_s in enumerate(sorted(at for at in keys if 0 <= at <= end_s - start_s + 0.05)):
            x, pick = self._x(start_s + at_s), Pick(number, "camera_path", at_s)
            if self._grip(
                f"keyframe {order}", x - size, x + size, y - size - px(3), 2 * size + px(6), move(at_s), is_edge=True
            ):
                self._pick(pick, at_s)
            color = theme.colors.text if pick == self.editor.picked else theme.colors.warning
            canvas.add_quad_filled((x - size, y), (x, y - size), (x + size, y), (x, y + size), widgets.packed(color))

    def _note_ui(self, timeline: Timeline, number: int, index: int, top: float) -> None:
        timed, (start_s, end_s), cut_s = timeline.clips[number], timeline.span_s(number), _cut_s(timeline, number)
        note, pick, length_s = timed.clip.notes[index], Pick(number, "notes", index), end_s - start_s
        first_s, last_s = _note_span(note, length_s)
        left, right, height = self._x(start_s + first_s), self._x(start_s + last_s), px(_NOTE_PX - 2)
        right = min(right, max(self._x(cut_s), left + px(8)))
        grip = min(px(_GRIP_PX), (right - left) / 4)

        def change(moves_start: bool, moves_end: bool) -> Drag:
            def drag(by_s: float) -> None:
                least_s = -first_s if moves_start else first_s + editing.SHORTEST_S - last_s
                by_s = min(
                    max(by_s, least_s), length_s - last_s if moves_end else last_s - editing.SHORTEST_S - first_s
                )
                start, end = round(first_s + by_s * moves_start, 2), round(last_s + by_s * moves_end, 2)
                moved = replace(note, start=start, end=None if end >= round(length_s, 2) else end)
                self._put(pick, editing.with_note(timed.clip, index, moved), (start + end) / 2)

            return drag

        is_pressed = self._grip(
            f"start of note {index}", left, left + grip, top, height, change(True, False), is_edge=True
        )
        is_pressed |= self._grip(
            f"end of note {index}", right - grip, right, top, height, change(False, True), is_edge=True
        )
        if is_pressed | self._grip(f"note {index}", left + grip, right - grip, top, height, change(True, True)):
            self._pick(pick, (first_s + last_s) / 2)
        text = f"{widgets.icon(_ICONS[note.kind])} {note.text or note.kind.capitalize()}"
        self._bar(left, right, top, height, theme.colors.second, [text], is_lit=pick == self.editor.picked)


def _cut_s(timeline: Timeline, number: int) -> float:
    """When the next clip begins."""
    return [*timeline.clip_starts, timeline.frame_count][number + 1] / timeline.fps


def _clip_lines(timed: ClipTimeline) -> list[str]:
    if not timed.tiles:
        return [timed.clip.title or "Title card"]
    lead = timed.tiles[0]
    names = " | ".join(each.run.name or short_agent_name(each.run.agent) for each in timed.tiles[:4])
    return [timed.clip.title or lead.info.title, "{}, frames {:,} to {:,}".format(names, *lead.span)]


def _note_span(note: Note, length_s: float) -> tuple[float, float]:
    """Within its clip. One that a trim has left outside stays at the edge, to be dragged back or deleted."""
    first_s = min(max(note.start, 0.0), max(length_s - editing.SHORTEST_S, 0.0))
    return first_s, min(max(length_s if note.end is None else note.end, first_s + editing.SHORTEST_S), length_s)


def _note_rows(timeline: Timeline) -> dict[tuple[int, int], int]:
    """By clip and note: the highest row that is free for it."""
    rows = {}
    for number, timed in enumerate(timeline.clips):
        start_s, end_s = timeline.span_s(number)
        spans, ends = [_note_span(note, end_s - start_s) for note in timed.clip.notes], []
        for index in sorted(range(len(spans)), key=spans.__getitem__):
            row = next((row for row, end in enumerate(ends) if end <= spans[index][0]), len(ends))
            ends[row : row + 1], rows[number, index] = [spans[index][1]], row
    return rows
