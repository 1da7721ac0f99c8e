"""A shot and its runs to a video or a picture file."""

from pathlib import Path

import numpy as np

from ...sim.core.drawing.print_sizes import SCREEN_PX_PER_IN, PrintSize
from ...sim.core.errors import InputError
from ...sim.core.progress import Progress, Work
from ...sim.film.figures.layout import Figure, NoRoomError, is_figure
from ...sim.film.shot import Shot
from ...sim.film.tile import Cast
from ...sim.film.timeline import Timeline
from ..text import line_width_px, missing_font, wrapped
from .blur import blurred_page
from .gif import GifColors
from .paint import paint, paint_transparent
from .writers import GIF, Format, format_of, writing

_PALETTE_PICTURES = 24


def check_fits(shot: Shot, kind: Format) -> None:
    """Refuses a shot that this kind of file cannot hold, or whose text no font can draw."""
    texts = [("label", tile.label or "") for tile in shot.tiles]
    texts += [pair for clip in shot.clips for pair in (("title", clip.title), ("caption", clip.caption))]
    texts += [("note", note.text) for clip in shot.clips for note in clip.notes]
    texts += [("plot's name", clip.plot.name) for clip in shot.clips if clip.plot]
    for name, text in texts:
        if problem := missing_font(text):
            raise InputError(f"The {name} {text[:40]!r} cannot be drawn. {problem}")
    if shot.transparent and kind.encoder:
        raise InputError(f"{kind.name.upper()} is never transparent. Choose .png, .svg, .pdf, or a folder of PNGs.")
    if isinstance(shot.size, PrintSize) and not kind.is_still:
        raise InputError(f"{shot.size} is a size for print. Choose .pdf, .svg or .png, or give a size in pixels.")
    if shot.letters and not (kind.is_still and is_figure(shot, is_vector=kind.is_vector)):
        raise InputError("letters names the panels of a figure for print. Give a --size such as two-column too.")
    has_stills = any(clip.filmstrip for clip in shot.clips) or any(tile.exposure for tile in shot.tiles)
    if shot.time is not None and (has_stills or not kind.is_still):
        raise InputError("time chooses one moment of a film. Choose .png, .svg or .pdf, with no filmstrip or exposure.")
    if kind.is_still:
        if len(shot.clips) > 1 and shot.time is None:
            raise InputError(
                f"One {kind.name.upper()} cannot show clips one after another. Choose a video format, a grid, "
                "or one moment with --time."
            )
    elif has_stills:
        raise InputError("A filmstrip or a multiple exposure is one picture. Choose .png, .svg or .pdf.")
    elif (shot.fps or 0) > kind.most_fps:
        raise InputError(f"A {kind.name.upper()} plays at most {kind.most_fps:g} frames a second. Choose a lower fps.")


def timeline_for(shot: Shot, cast: Cast, kind: Format) -> Timeline:
    if kind.is_still and is_figure(shot, is_vector=kind.is_vector):
        try:
            return Figure(shot, cast, wrapped, line_width_px, shot.fps or kind.fps)
        except NoRoomError:
            if shot.size_px is None or shot.letters:  # Else it is a thumbnail, whose texts give way as a film's do.
                raise
    timeline = Timeline(shot, cast, wrapped, shot.fps or kind.fps, is_still=kind.is_still)
    timeline.size_px = kind.size_px(timeline.size_px)
    return timeline


def summary_of(timeline: Timeline) -> str:
    if timeline.px_per_in != SCREEN_PX_PER_IN:
        return "{:.2f} x {:.2f} inches".format(*(side_px / timeline.px_per_in for side_px in timeline.size_px))
    size = "{}x{}".format(*timeline.size_px)
    return size if timeline.frame_count == 1 else f"{size}, {timeline.frame_count} frames, {timeline.duration_s:.1f} s"


def write_film(timeline: Timeline, path: Path, quality: str, *, is_transparent: bool = False) -> Work[None]:
    count, fps, palette = timeline.frame_count, timeline.fps, None
    if format_of(path).is_vector:
        from ..vector.figure import write_figure

        write_figure(timeline.at(0.0), path, timeline.px_per_in)
        return
    if format_of(path) is GIF:
        yield Progress(text="choosing colours")
        spread = np.linspace(0, count - 1, _PALETTE_PICTURES).round().astype(int).tolist()
        palette = GifColors(paint(timeline.at(index / fps)) for index in sorted({*spread, *timeline.clip_starts}))
    is_blurred = quality == "best" and count > 1
    with writing(path, timeline.size_px, fps, quality, palette, px_per_in=timeline.px_per_in) as write:
        for index in range(count):
            yield Progress(index, count, f"frame {index + 1} of {count}")
            page = blurred_page(timeline, index / fps) if is_blurred else timeline.at(index / fps)
            write(index, paint_transparent(page) if is_transparent else paint(page))
