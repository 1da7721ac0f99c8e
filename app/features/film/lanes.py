"""One clip on the film's tracks: its bar, its speed, its camera and its notes, each to click and drag."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui
from msgspec.structs import replace

from ....sim.core.address import short_agent_name
from ....sim.core.drawing import Color
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.text.plurals import counted
from ....sim.film import editing
from ....sim.film.clip import ClipTimeline
from ....sim.film.shot import LONGEST_PAUSE_S, Clip, Note
from ....sim.film.timeline import Timeline
from ...plugin import Context
from ...state.film.editor import Pick
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.track import Track, write

NOTE_PX = 21
_GRIP_PX = 7
_LOG_SPEEDS = np.log([0.12, 8.0])  # At the lane's bottom and top.
_ICONS = {"caption": "closed-captioning", "label": "tag", "arrow": "arrow-right-long", "words": "comment"}
_ICONS |= {"title": "heading", "picture": "image"}


@dataclass
class Dragging:
    """What the mouse holds.

    Attributes:
        edit: Takes the seconds dragged so far. It starts from the clip as it was, so a drag can be taken back.
        carried: The number of a clip that is on its way to another place.
    """

    edit: Callable[[float], object] | None = None
    from_x: float = 0.0
    by_s: float = 0.0
    carried: int | None = None


class _Area(NamedTuple):
    left: float
    right: float
    top: float
    height: float

    def thirds(self) -> tuple["_Area", "_Area", "_Area"]:
        """A grip at each end, and the middle."""
        grip = min(px(_GRIP_PX), (self.right - self.left) / 4)
        first, last = self.left + grip, self.right - grip
        return self._replace(right=first), self._replace(left=first, right=last), self._replace(left=last)


class ClipLanes:
    """Times are in seconds since the clip's start. Of two widgets in one place, the first takes the mouse."""

    def __init__(self, ctx: Context, timeline: Timeline, number: int, track: Track, dragging: Dragging) -> None:
        self._ctx, self._editor, self._track, self._dragging = ctx, ctx.bench.shot, track, dragging
        self._timeline, self._number, self._timed = timeline, number, timeline.clips[number]
        self._start_s, end_s = timeline.span_s(number)
        self._length_s = end_s - self._start_s
        self._cut_s = timeline.cut_after(number) / timeline.fps - self._start_s

    @property
    def is_in_sight(self) -> bool:
        return self._x(self._length_s) >= self._track.left and self._x(0) <= self._track.right

    @functools.cached_property
    def note_rows(self) -> list[int]:
        """For each note, the highest row that is free."""
        spans = [self._span_of(note) for note in self._timed.clip.notes]
        rows, ends = [0] * len(spans), []
        for index in sorted(range(len(spans)), key=spans.__getitem__):
            row = rows[index] = next((row for row, end in enumerate(ends) if end <= spans[index][0]), len(ends))
            ends[row : row + 1] = [spans[index][1]]
        return rows

    def ui(self, tops: Sequence[float], heights: Sequence[float]) -> None:
        imgui.push_id(self._number)
        self._bar_ui(_Area(self._x(0), self._x(self._cut_s), tops[0] + px(3), heights[0] - px(7)))
        if self._timed.tiles:
            self._ramps_ui(tops[1] + px(2), heights[1] - px(5))
            self._freezes_ui(tops[1] + px(2), heights[1] - px(5))
            self._camera_ui(tops[2] + heights[2] / 2)
        for index, row in enumerate(self.note_rows):
            if self._timed.tiles or self._timed.clip.notes[index].lies_over:
                self._note_ui(index, tops[3] + px(3 + NOTE_PX * row))
        imgui.pop_id()

    def _x(self, clip_s: float) -> float:
        return self._track.x_of((self._start_s + clip_s) * self._timeline.fps)

    def _mouse_s(self) -> float:
        return self._track.mouse_frame() / self._timeline.fps - self._start_s

    def _grip(self, name: str, area: _Area, edit: Callable[[float], object] | None, *, is_edge: bool = True) -> bool:
        """Returns whether it has just been pressed."""
        imgui.set_cursor_screen_pos((area.left, area.top))
        imgui.invisible_button(name, (max(area.right - area.left, 1.0), area.height))
        if is_edge and (imgui.is_item_hovered() or imgui.is_item_active()):
            imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
        if is_pressed := imgui.is_item_activated():
            self._editor.playback.pause()
            self._dragging.edit, self._dragging.from_x, self._dragging.by_s = edit, imgui.get_io().mouse_pos.x, 0.0
        return is_pressed

    def _is_picked(self, track: str, key: float) -> bool:
        return self._editor.picked == (self._number, track, key)

    def _pick(self, clip_s: float, track: str = "", key: float = 0) -> None:
        self._editor.picked = Pick(self._number, track, key) if track else None
        self._editor.seek(self._number, clip_s)
        self._ctx.reveal("clip")

    def _put(self, clip: Clip, clip_s: float, track: str = "", key: float = 0) -> None:
        self._editor.splice(self._number, 1, clip)
        self._pick(clip_s, track, key)

    def _paint(self, area: _Area, color: Color, lines: Sequence[str], *, is_lit: bool) -> None:
        left, right, top, height = area
        canvas, low, high = imgui.get_window_draw_list(), (left + 1, top), (max(right - 1, left + 3), top + height)
        canvas.add_rect_filled(low, high, widgets.packed(theme.colors.panel), px(4))
        canvas.add_rect_filled(low, high, widgets.packed(with_alpha(color, 0.42 if is_lit else 0.24)), px(4))
        canvas.add_rect(low, high, widgets.packed(with_alpha(color, 1.0 if is_lit else 0.5)), px(4))
        left, line_px = max(left, self._track.left - px(8)) + px(7), min(height / len(lines), px(16))
        for index, line in enumerate(lines if right - left > px(16) else ()):
            y, ink = top + (height - line_px * len(lines)) / 2, theme.colors.faint if index else theme.colors.text
            write(widgets.shortened(line, right - left - px(5)), left, y + index * line_px, line_px, ink)

    def _bar_ui(self, area: _Area) -> None:
        timed, number, (start, middle, end) = self._timed, self._number, area.thirds()
        self._grip(f"start of clip {number}", start, lambda by_s: self._put(editing.trimmed_start(timed, by_s), 0.0))
        self._grip(f"end of clip {number}", end, lambda by_s: self._put(editing.trimmed_end(timed, by_s), math.inf))
        if self._grip(f"clip {number}", middle, None, is_edge=False):
            self._pick(self._mouse_s())
        if imgui.is_item_active() and imgui.is_mouse_dragging(0, px(8)):
            self._dragging.carried = number
        color = theme.colors.accent if timed.tiles else theme.colors.second
        self._paint(area, color, _lines_of(timed), is_lit=self._editor.here()[0] == number)
        if number and (faded := self._x(self._timeline.span_s(number - 1)[1] - self._start_s)) > area.left:
            x, tint = area.left + 1, widgets.packed(with_alpha(theme.colors.text, 0.25))
            corners = (x, area.top), (faded, area.top), (x, area.top + area.height)
            imgui.get_window_draw_list().add_triangle_filled(*corners, tint)

    def _move_mark(self, track: str, frame: int, by_s: float) -> None:
        lead = self._timed.tiles[0]
        marks, frames_per_s = getattr(lead.tile, track), float(lead.pace.speed_at(frame)) / lead.info.frame_s
        new = min(max(round(frame + by_s * frames_per_s), lead.span[0]), lead.span[1])
        if new == frame or new not in marks:
            self._put(editing.with_mark(self._timed, track, frame, new, marks[frame]), 0.0, track, new)
            self._editor.seek(self._number, self._editor.here()[1].tiles[0].pace.time_s(new))

    def _ramps_ui(self, top: float, height: float) -> None:
        lead, canvas = self._timed.tiles[0], imgui.get_window_draw_list()
        ramps = sorted(frame for frame in lead.tile.ramps if lead.span[0] <= frame <= lead.span[1])

        def place(frame: float) -> tuple[float, float]:
            share = float(np.interp(np.log(lead.pace.speed_at(frame)), _LOG_SPEEDS, (0.9, 0.1)))
            return self._x(lead.pace.time_s(frame)), top + height * share

        knots = [*lead.span, *np.linspace(ramps[:-1], ramps[1:], 5).ravel(), *ramps]
        line: list[imgui.ImVec2Like] = [imgui.ImVec2(*place(frame)) for frame in sorted(set(knots))]
        canvas.add_polyline(line, widgets.packed(theme.colors.good), round(px(1.5)), 0)
        for order, frame in enumerate(ramps):
            (x, y), is_picked = place(frame), self._is_picked("ramps", frame)
            area = _Area(x - px(6), x + px(6), y - px(7), px(14))
            if self._grip(f"ramp {order}", area, functools.partial(self._move_mark, "ramps", frame)):
                self._pick(lead.pace.time_s(frame), "ramps", frame)
            widgets.tooltip(f"{float(lead.pace.speed_at(frame)):.3g} x")
            color = theme.colors.text if is_picked else theme.colors.good
            canvas.add_circle_filled((x, y), px(5.5 if is_picked else 4), widgets.packed(color))

    def _freezes_ui(self, top: float, height: float) -> None:
        def stretch(frame: int, from_s: float, to_s: float, by_s: float) -> None:
            seconds = round(min(max(to_s - from_s + by_s, editing.SHORTEST_S), LONGEST_PAUSE_S), 2)
            self._put(editing.with_mark(self._timed, "freezes", frame, frame, seconds), from_s, "freezes", frame)

        for order, (frame, from_s, to_s) in enumerate(self._timed.tiles[0].pace.freezes):
            area = _Area(self._x(from_s), self._x(to_s), top, height)
            self._grip(f"end of freeze {order}", area.thirds()[2], functools.partial(stretch, frame, from_s, to_s))
            if self._grip(f"freeze {order}", area, functools.partial(self._move_mark, "freezes", frame), is_edge=False):
                self._pick(self._mouse_s(), "freezes", frame)
            text = f"{widgets.icon('snowflake')} {to_s - from_s:.1f} s"
            self._paint(area, theme.colors.good, [text], is_lit=self._is_picked("freezes", frame))

    def _camera_ui(self, y: float) -> None:
        index = self._editor.tile_index if self._editor.here()[0] == self._number else 0
        keys, canvas, size = editing.camera_keys(self._timed.tiles[index]), imgui.get_window_draw_list(), px(6)

        def move(at_s: float, by_s: float) -> None:
            new_s = round(min(max(at_s + by_s, 0.0), self._length_s), 2)
            self._put(editing.with_key(self._timed, index, at_s, new_s, keys[at_s]), new_s, "camera_path", new_s)

        if len(keys) > 1:
            left, right = (self._x(min(max(at_s, 0.0), self._length_s)) for at_s in (min(keys), max(keys)))
            canvas.add_line((left, y), (right, y), widgets.packed(with_alpha(theme.colors.warning, 0.5)), px(2))
        for order, at_s in enumerate(sorted(at for at in keys if 0 <= at <= self._length_s + 0.05)):
            x = self._x(at_s)
            area = _Area(x - size, x + size, y - size - px(3), 2 * size + px(6))
            if self._grip(f"keyframe {order}", area, functools.partial(move, at_s)):
                self._pick(at_s, "camera_path", at_s)
            color = theme.colors.text if self._is_picked("camera_path", at_s) else theme.colors.warning
            canvas.add_quad_filled((x - size, y), (x, y - size), (x + size, y), (x, y + size), widgets.packed(color))

    def _span_of(self, note: Note) -> tuple[float, float]:
        """One that a trim has left outside its clip stays at the edge, to be dragged back or deleted."""
        first_s = min(max(note.start, 0.0), max(self._length_s - editing.SHORTEST_S, 0.0))
        last_s = self._length_s if note.end is None else note.end
        return first_s, min(max(last_s, first_s + editing.SHORTEST_S), self._length_s)

    def _note_ui(self, index: int, top: float) -> None:
        note, length_s = self._timed.clip.notes[index], self._length_s
        first_s, last_s = self._span_of(note)

        def move(moves_start: bool, moves_end: bool, by_s: float) -> None:
            slack_s = max(last_s - first_s - editing.SHORTEST_S, 0.0)
            by_s = min(max(by_s, -first_s if moves_start else -slack_s), length_s - last_s if moves_end else slack_s)
            start, end = round(first_s + by_s * moves_start, 2), round(last_s + by_s * moves_end, 2)
            moved = replace(note, start=start, end=None if end >= round(length_s, 2) else end)
            self._put(editing.with_note(self._timed.clip, index, moved), (start + end) / 2, "notes", index)

        left = self._x(first_s)
        area = _Area(left, max(self._x(min(last_s, self._cut_s)), left + px(8)), top, px(NOTE_PX - 2))
        start, middle, end = area.thirds()
        is_pressed = self._grip(f"start of note {index}", start, functools.partial(move, True, False))
        is_pressed |= self._grip(f"end of note {index}", end, functools.partial(move, False, True))
        is_pressed |= self._grip(f"note {index}", middle, functools.partial(move, True, True), is_edge=False)
        if is_pressed:
            self._pick((first_s + last_s) / 2, "notes", index)
        text = f"{widgets.icon(_ICONS[note.kind])} {note.text or Path(note.file).name or note.kind.capitalize()}"
        self._paint(area, theme.colors.second, [text], is_lit=self._is_picked("notes", index))


def _lines_of(timed: ClipTimeline) -> list[str]:
    if not timed.tiles:
        return [timed.clip.title or "Title card"]
    lead = timed.tiles[0]
    names = " | ".join(each.run.name or short_agent_name(each.run.agent) for each in timed.tiles[:4])
    if timed.clip.together:
        names = f"{counted(len(timed.tiles), 'run')} as {'a field' if timed.clip.together == 'field' else 'ghosts'}"
    return [timed.clip.title or lead.info.title, "{}, frames {:,} to {:,}".format(names or "Video", *lead.span)]
