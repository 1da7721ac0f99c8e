"""Filming a shot as a picture or a video, for the window and `render` alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from ....renderers.gl.offscreen import gl_info
from ....renderers.video.export import check_fits, summary_of, timeline_for, write_film
from ....renderers.video.writers import Format, check_output, format_of
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.system.inputs import note_input
from ....sim.core.system.named_files import note_origin
from ....sim.film.cast import cast
from ....sim.film.layers.cursor import NO_CURSOR
from ....sim.film.layers.footage import VideoScene
from ....sim.film.layers.pictures import open_picture
from ....sim.film.shot import Origin, Shot
from ....sim.film.tile import Cast
from ....sim.policies.host import DEFAULT_TIMEOUT_S
from ..calling import OutputPath, note, operation
from ..encoding import Mark
from ..outputs import check_picture_path
from .request import Rendered


@dataclass(frozen=True, kw_only=True)
class FilmRequest:
    """A shot to film.

    Attributes:
        output: Its ending chooses the format. A name with no ending is a folder of PNGs.
        force: Whether to replace an output that Playhead did not draw.
        timeout_s: How long the user's agent may take over one step. 0 is no limit.
        at_hand: Runs that stand in for those that the shot names, such as unsaved ones.
    """

    shot: Shot
    output: OutputPath
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    at_hand: Annotated[Mapping[Origin, Run], Mark.HIDDEN] = field(default_factory=dict)


def check_film(request: FilmRequest) -> None:
    """Refuses, with no long work, an output that may not be replaced, cannot be written or cannot hold the shot."""
    for origin in request.shot.origins:
        note_origin(origin.source, origin.scene, origin.agent)
    for picture in request.shot.pictures:
        open_picture(picture)
        note_input(Path(picture))
    check_picture_path(request.output, force=request.force)
    check_fits(request.shot, format_of(request.output))
    check_output(request.output)


@operation
def export_film(request: FilmRequest) -> Work[Rendered]:
    """Finds or plays the runs of a shot, and writes its picture or video."""
    check_film(request)
    shot, kind = request.shot, format_of(request.output)
    if not kind.is_vector:
        gl_info()  # Without GL, no agent should play first.
    found = yield from cast(shot, request.at_hand, is_still=kind.is_still, timeout_s=request.timeout_s)
    yield from map(note, _left_out(shot, found, kind))
    timeline = timeline_for(_at_the_videos_rate(shot, found, kind), found, kind)
    yield from write_film(timeline, request.output, shot.quality, is_transparent=shot.transparent)
    if shot.size_px and kind.size_px(shot.size_px) != shot.size_px:
        yield note("This format needs even sides, so the picture grew by a pixel.")
    return Rendered(output=request.output, kind="film", summary=summary_of(timeline))


def _at_the_videos_rate(shot: Shot, found: Cast, kind: Format) -> Shot:
    """Gives a film of videos alone their rate, unless it has one. Any other rate would drop or repeat frames."""
    rates = {scene.video.fps if isinstance(scene, VideoScene) else 0.0 for scene, _ in found.values()}
    if shot.fps or kind.pixels != "yuv420p" or not rates or 0.0 in rates:
        return shot
    return replace(shot, fps=max(rates))


def _left_out(shot: Shot, found: Cast, kind: Format) -> list[str]:
    """Says what the user may expect of the film, and will not get."""
    notes = []
    asked = dict.fromkeys(tile.origin for tile in shot.tiles if tile.cursor)
    if count := sum(found[origin][1].cursor is None for origin in asked):
        runs = "This run has" if len(asked) == 1 else f"Of {len(asked)} runs, {count} {'has' if count == 1 else 'have'}"
        notes.append(f"{runs} no cursor to show. {NO_CURSOR}")
    if not kind.is_still and any(
        isinstance(scene, VideoScene) and scene.video.has_sound for scene, _ in found.values()
    ):
        notes.append("A film has no sound, so the video's is left out.")
    return notes
