"""The lane of a run's events: ticks and spans, named where there is room."""

import itertools
import math
from collections.abc import Sequence

from imgui_bundle import imgui

from ....sim.core.drawing import Color
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.run import Marker, Span
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.theme import px, theme, tone_color
from ...ui.track import Track, write

EVENTS_PX = 24
_SNAP_PX, _LEAST_NAME_PX = 5, 44


class EventLane:
    """`rate` is how many of the axis's frames one of this run's takes."""

    def __init__(self, markers: Sequence[Marker], rate: float = 1.0) -> None:
        self._markers, self._rate = markers, rate
        # Of several at one frame, a failure matters most.
        self.by_frame = {each.frame: each for each in sorted(markers, key=lambda each: each.tone == "bad")}

    def paint(self, track: Track, top: float) -> None:
        canvas, height = imgui.get_window_draw_list(), px(EVENTS_PX)
        bars, names = self._layout(track)
        for left, right, color in bars:
            canvas.add_rect_filled((left, top + px(3)), (right, top + height - px(3)), color)
        for x, text in names:
            write(text, x, top, height, theme.colors.text)

    def point_at(self, track: Track, frame: float) -> float:
        """Describes the events under the mouse, and gives the frame of one that begins close by, or else `frame`."""
        reach, own = px(_SNAP_PX) / track.px_per_frame / self._rate, frame / self._rate
        near = [each for each in self._markers if each.frame - reach <= own <= _last_frame(each) + reach]
        if not near:
            return frame
        near.sort(key=lambda each: abs(each.frame - own))
        imgui.set_tooltip("\n".join(map(_described, near[:8])))
        return near[0].frame * self._rate if abs(near[0].frame - own) <= reach else frame

    @kept_while(lambda self: (theme.colors, theme.scale))
    def _layout(self, track: Track) -> tuple[list[tuple[float, float, int]], list[tuple[float, str]]]:
        """Bars of one colour that touch are joined, so there are never more of them than pixels."""
        first, last = track.first_frame / self._rate, track.last_frame / self._rate
        shown = [each for each in self._markers if each.frame <= last and _last_frame(each) >= first]
        lefts = [round(track.x_within(each.frame * self._rate)) for each in shown]
        bars: dict[Color, list[list[float]]] = {}

        def add(left: float, right: float, color: Color) -> None:
            own = bars.setdefault(color, [])
            if own and left <= own[-1][1]:
                own[-1][1] = max(own[-1][1], right)
            else:
                own.append([left, right])

        for marker, left in zip(shown, lefts, strict=True):
            color = marker_color(marker)
            if isinstance(marker, Span):
                add(left, track.x_within((marker.last_frame + 1) * self._rate), with_alpha(color, 0.35))
            if marker.frame >= first:
                add(left - px(1), left + px(2), color)
        ends = {each.last_frame + 1 for each in shown if isinstance(each, Span)}
        # The end of a span can be seen, so its name gives way to the span's.
        named = [
            pair for pair in zip(shown, lefts, strict=True) if pair[0].tone != "neutral" or pair[0].frame not in ends
        ]
        names = []
        for (marker, left), (_, right) in itertools.pairwise([*named, (None, track.right + px(8))]):
            if marker and (room := right - left - px(10)) >= px(_LEAST_NAME_PX):
                fits = imgui.calc_text_size(marker.text).x <= room or marker.kind == "bookmark"
                names.append((left + px(6), widgets.shortened(marker.text if fits else marker.kind, room)))
        # Tints lie under ticks, and where ticks crowd, failures lie on top.
        order = sorted(bars, key=lambda color: math.inf if color == theme.colors.bad else color[3])
        return [(left, right, widgets.packed(color)) for color in order for left, right in bars[color]], names


def marker_color(marker: Marker) -> Color:
    special = {"bookmark": theme.colors.warning, "branch": theme.colors.second}
    return special.get(marker.kind) or tone_color(marker.tone)


def _last_frame(marker: Marker) -> int:
    return marker.last_frame if isinstance(marker, Span) else marker.frame


def _described(marker: Marker) -> str:
    last = _last_frame(marker)
    return f"Frames {marker.frame} to {last}: {marker.text}" if last > marker.frame else f"Frame {last}: {marker.text}"
