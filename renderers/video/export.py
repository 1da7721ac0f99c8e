"""A shot to a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...sim.core.errors import InputError
from ...sim.core.progress import Progress, Work
from ...sim.core.run import Run
from ...sim.film.cast import gather
from ...sim.film.shot import Origin, Shot
from ..gl.offscreen import gl_info
from .film import Film
from .palette import Palette
from .take import Played
from .writers import GIF, PNG, Format, check_output, format_of, writing

_PALETTE_PICTURES = 24


@dataclass(frozen=True)
class Exported:
    path: Path
    size_px: tuple[int, int]
    frame_count: int
    fps: float

    @property
    def summary(self) -> str:
        size = f"{self.size_px[0]}x{self.size_px[1]}"
        length = f"{self.frame_count} frames, {self.frame_count / self.fps:.1f} s"
        return size if self.frame_count == 1 else f"{size}, {length}"


def export(shot: Shot, path: Path, runs: Mapping[Origin, Run] | None = None) -> Work[Exported]:
    """Films a shot. `runs` stand in for those that it names, such as runs that have not been saved."""
    kind = format_of(path)
    check_format_fits(shot, kind)
    check_output(path)
    gl_info()  # Without GL, no agent should play first.
    film = film_for(shot, (yield from gather(shot, runs or {}, is_still=kind is PNG)), kind)
    palette = None
    if kind is GIF:
        yield Progress(text="choosing colours")
        spread = np.linspace(0, film.frame_count - 1, _PALETTE_PICTURES).round().astype(int).tolist()
        palette = Palette(film.picture(index) for index in sorted({*spread, *film.clip_starts}))
    with writing(path, film.size_px, film.fps, shot.quality, palette) as write:
        for index in range(film.frame_count):
            yield Progress(index, film.frame_count, f"frame {index + 1} of {film.frame_count}")
            write(index, film.picture(index))
    return Exported(path, film.size_px, film.frame_count, film.fps)


def film_for(shot: Shot, cast: Mapping[Origin, Played], kind: Format) -> Film:
    film = Film(shot, cast, shot.fps or kind.fps, is_still=kind is PNG)
    film.size_px = kind.size_px(film.size_px)
    return film


def check_format_fits(shot: Shot, kind: Format) -> None:
    if kind is PNG:
        if len(shot.clips) > 1:
            raise InputError("A PNG cannot show clips one after another. Choose a video format, or a grid.")
        return
    tiles = [tile for clip in shot.clips for tile in clip.tiles]
    if any(clip.filmstrip for clip in shot.clips) or any(tile.exposure for tile in tiles):
        raise InputError("A filmstrip or a multiple exposure is one picture. Choose a name that ends in .png.")
    if (shot.fps or 0) > kind.most_fps:
        raise InputError(f"A {kind.name.upper()} plays at most {kind.most_fps:g} frames a second. Choose a lower fps.")
