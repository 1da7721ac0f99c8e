"""The lanes of plotted values, of an answer's futures and of branches."""

import functools

import numpy as np
from imgui_bundle import imgui

from ....sim.core.drawing import Color
from ....sim.core.drawing.shapes import with_alpha
from ....sim.debug.series import Series
from ....sim.debug.whatif import Answer
from ....sim.recordings.file.summary import RunSummary
from ...state.inquiry import AVOIDS, STILL_FAILS
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.track import Track, write

FUTURES_PX, BRANCH_PX = 46, 17
Line = list[imgui.ImVec2Like]


def paint_plot(
    track: Track, top: float, height: float, name: str, series: Series, compared: Series | None, frame: int
) -> None:
    """The name, the value at the playhead, and the line over the compared run's. Both share one scale."""
    colors, canvas = theme.colors, imgui.get_window_draw_list()
    color = {"Return": colors.good, "Total cost": colors.bad}.get(name, colors.accent)
    if series.rows is not None:  # It lies over a picture in the accent's colours.
        color = colors.text
    inks = [(compared, colors.second), (series, color)]
    values = [(f"{value:.4g}", ink) for each, ink in inks if each and (value := each.at(frame)) is not None]
    line_height = imgui.get_font_size()
    middle = top + (height - 2 * line_height) / 2
    write(_shortened(name, track.names_width, theme.scale), track.names_x, middle, line_height, colors.faint)
    for index, (text, ink) in enumerate(reversed(values)):
        write(text, track.names_x + index * px(72), middle + line_height, line_height, ink)
    canvas.push_clip_rect((track.left, top), (track.right, top + height), True)
    for lines, (_, ink) in zip(_lines(track, top + px(4), height - px(8), compared, series), inks, strict=True):
        for line in lines:
            if len(line) > 1:
                canvas.add_polyline(line, widgets.packed(ink), round(px(1.4)), 0)
            else:
                canvas.add_circle_filled(line[0], px(2), widgets.packed(ink))
    canvas.pop_clip_rect()


@functools.lru_cache(maxsize=64)
def _shortened(text: str, width: float, scale: float) -> str:
    return widgets.shortened(text, width)


@functools.lru_cache(maxsize=32)
def _lines(track: Track, top: float, height: float, *pair: Series | None) -> list[list[Line]]:
    """For each series, its unbroken stretches in screen pixels, scaled to the values in sight."""
    empty = np.empty(0), np.empty(0)
    points = [each.between(track.first_frame, track.last_frame).thinned if each else empty for each in pair]
    values = np.concatenate([values[~np.isnan(values)] for _, values in points])
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    found = []
    for frames, values in points:
        flat_share = 0.5 if low else 0.0
        shares = (values - low) / (high - low) if high > low else values * 0 + flat_share
        xs = track.left + (frames - track.first_frame) * track.px_per_frame
        pixels, gaps = np.column_stack([xs, top + (1 - shares) * height]), np.flatnonzero(np.isnan(values))
        stretches = (part[~np.isnan(part[:, 1])].tolist() for part in np.split(pixels, gaps))
        found.append([[imgui.ImVec2(x, y) for x, y in stretch] for stretch in stretches if stretch])
    return found


def paint_futures(track: Track, top: float, answer: Answer, frame: int) -> None:
    """A bar for each frame that was tried, red by the share of its futures that still fail."""
    colors, canvas, line_height = theme.colors, imgui.get_window_draw_list(), imgui.get_font_size()
    write("What if: still fails", track.names_x, top + px(4), line_height, colors.faint)
    if answer.still_failing:
        nearest = min(answer.still_failing, key=lambda tried: abs(tried - frame))
        text = f"{answer.still_failing[nearest]:.0%} from frame {nearest:,}"
        write(text, track.names_x, top + px(4) + line_height, line_height, colors.text)
    high, low = top + px(3), top + px(FUTURES_PX) - line_height - px(4)
    half = min(max(0.4 * track.px_per_frame, px(1.5)), px(5))
    for tried, share in answer.still_failing.items():
        if track.shows(tried):
            x, split = track.x_of(tried), low - share * (low - high)
            canvas.add_rect_filled((x - half, high), (x + half, split), widgets.packed(AVOIDS))
            canvas.add_rect_filled((x - half, split), (x + half, low), widgets.packed(STILL_FAILS))
    left, right = track.left, track.right
    if answer.last_avoidable is not None and track.shows(answer.last_avoidable):
        text, x = "Last chance", track.x_of(answer.last_avoidable)
        width = imgui.calc_text_size(text).x + px(6)
        start = x - width if x - width > left else x + px(6)  # The playhead, at the failure, lies to the right.
        write(text, start, low + px(2), line_height, colors.warning)
        before, after = (left, min(start, x) - px(8)), (max(start + width, x) + px(8), right)
        left, right = max(before, after, key=lambda room: room[1] - room[0])
    if answer.noise:
        noise = widgets.shortened(f"In each future, {answer.noise}", right - left)
        write(noise, left, low + px(2), line_height, colors.faint)


def paint_branch(track: Track, top: float, summary: RunSummary, color: Color) -> None:
    """A thin line through the past that it shares with its parent, and a bar from where it forks."""
    canvas, middle = imgui.get_window_draw_list(), round(top + px(BRANCH_PX) / 2)
    fork_frame = 0 if summary.parent is None else summary.branch_frame or 0
    fork, end = track.x_within(fork_frame), track.x_within(max(summary.frames - 1, 0))
    canvas.add_rect_filled((track.left, middle), (fork, middle + 1), widgets.packed(with_alpha(color, 0.5)))
    canvas.add_rect_filled((fork, middle - px(3)), (end, middle + px(4)), widgets.packed(color))
    if summary.parent is not None:
        track.line(fork_frame, top, middle + px(4), color, 2)
