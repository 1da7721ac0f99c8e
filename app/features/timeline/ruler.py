"""The lanes that never scroll away: frames and seconds, and the selected range."""

import functools
import math

from imgui_bundle import imgui

from ....sim.core.drawing.shapes import with_alpha
from ...plugin import Context
from ...state.playback import Playback
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.track import Track, write

RULER_PX, RANGE_PX = 22, 20
_TICK_GAP_PX = 96
_RANGE_BUTTONS = {"playback.loop": "Loop", "film.range": "Film", "why.keep": "Keep", "playback.clear": "Clear"}


def paint_ruler(track: Track, top: float, playback: Playback) -> None:
    colors, height = theme.colors, px(RULER_PX)
    place, seconds = f"{playback.frame:,} of {playback.last_frame:,}", f"{playback.position * playback.frame_s:.2f} s"
    write(place, track.names_x, top, height, colors.text)
    if (seconds_width := imgui.calc_text_size(seconds).x) + imgui.calc_text_size(place).x < track.names_width:
        write(seconds, track.names_x + track.names_width - seconds_width, top, height, colors.faint)
    low, high = (track.left - px(8), top), (track.right + px(8), top + height)
    imgui.get_window_draw_list().add_rect_filled(low, high, widgets.packed(colors.raised), px(4))
    for frame, texts in _ticks(track, playback.frame_s, theme.scale):
        track.line(frame, top + px(4), top + height, with_alpha(colors.faint, 0.6))
        for (x, text), color in zip(texts, (colors.text, colors.faint), strict=False):
            write(text, x, top, height, color)


@functools.lru_cache(maxsize=1)
def _ticks(track: Track, frame_s: float, scale: float) -> list[tuple[int, list[tuple[float, str]]]]:
    """Round frames, each with its number and its time where those fit."""
    gap_px = _TICK_GAP_PX + 24 if track.last_frame >= 10_000 else _TICK_GAP_PX
    least = max(scale * gap_px / track.px_per_frame, 1.0)
    power = 10 ** math.floor(math.log10(least))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
    ticks = []
    for frame in range(math.ceil(track.first_frame / step) * step, math.floor(track.last_frame) + 1, step):
        x, texts = track.x_of(frame), []
        for text in (f"{frame:,}", f"{round(frame * frame_s, 2):g} s"):
            texts.append((x + px(7), text))
            x += px(7) + imgui.calc_text_size(text).x
            if x > track.right + px(6):
                texts.pop()
        ticks.append((frame, texts))
    return ticks


def paint_range(track: Track, top: float, playback: Playback) -> None:
    colors, height = theme.colors, px(RANGE_PX)
    if not playback.has_span:
        write("Range", track.names_x, top, height, colors.faint)
        hint = widgets.shortened("Drag here to select frames to loop, film or keep", track.right - track.left - px(6))
        write(hint, track.left + px(6), top, height, with_alpha(colors.faint, 0.75))
        return
    first, last = playback.span
    left, right, text = track.x_within(first), track.x_within(last), f"{first:,} to {last:,}"
    tint = widgets.packed(with_alpha(colors.warning, 0.3))
    imgui.get_window_draw_list().add_rect_filled((left, top + px(2)), (right, top + height - px(2)), tint)
    for frame in (first, last):
        track.line(frame, top + px(2), top + height - px(2), colors.warning, 3)
    width = imgui.calc_text_size(text).x + px(12)
    if width < right - left:
        x = left
    elif right + width < track.right:
        x = right
    else:
        x = left - width
    write(text, x + px(6), top, height, colors.text)


def range_buttons_ui(ctx: Context, track: Track, top: float) -> None:
    imgui.set_cursor_screen_pos((track.names_x, top + px(2)))
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(5), px(2)))
    imgui.push_id("range")
    for command_id, text in _RANGE_BUTTONS.items():
        is_on = command_id == "playback.loop" and ctx.bench.viewer.playback.loops
        if widgets.button(f"{text}###{text} the range", f"{text} the range", is_primary=is_on):
            ctx.run(command_id)
        imgui.same_line(0, px(3))
    imgui.new_line()
    imgui.pop_id()
    imgui.pop_style_var()
