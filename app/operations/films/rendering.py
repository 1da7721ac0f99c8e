"""`render`: a picture, a video, an HTML replay or a story, from files of runs, scenes or a shot file."""

import dataclasses
from pathlib import Path

from ....renderers.video.writers import format_of
from ....sim.core.address import check_number
from ....sim.core.drawing.print_sizes import print_size
from ....sim.core.errors import InputError
from ....sim.core.progress import Work
from ....sim.core.system.named_files import note_origin
from ....sim.film import shot_file
from ....sim.film.checks import checked_keys, checks_of
from ....sim.film.layers.files import is_video
from ....sim.film.saving import save_shot
from ....sim.film.shot import FLAGS, Clip, Shot, Tile
from ..calling import note, operation
from ..outputs import check_picture_path
from ..replays.writing import SUFFIX as REPLAY_SUFFIX, writing_replay
from .as_chart import choosing_chart
from .as_replay import casting_replay, unused_keys
from .choosing import choosing_tiles, shot_in_file
from .export import FilmRequest, check_film, export_film
from .request import MOST_EPISODES, Rendered, RenderRequest
from .sources import Sources


@operation
def render(request: RenderRequest) -> Work[Rendered]:
    """Makes a picture, a video or an HTML replay of runs, or of an agent that plays a scene. Or it draws results."""
    if not request.sources:
        raise InputError("There is nothing to render. Give a file of runs, an address or a shot file.")
    check_number("episodes", request.episodes, 1, MOST_EPISODES, whole=True)
    if not request.timeout_s >= 0:
        raise InputError(f"timeout is {request.timeout_s:g}. Give a number of seconds, or 0 for no limit.")
    with Sources(request.at_hand) as sources:
        if chart := (yield from choosing_chart(request, sources)):
            from ..charts.drawing import draw_chart  # Pictures of runs start sooner without it.

            drawn = yield from draw_chart(chart)
            if drawn.caption:
                yield note(f"For its caption: {drawn.caption}")
            return Rendered(output=drawn.output, kind="chart", summary=drawn.summary)
        if request.is_story:
            return (yield from _rendering_story(request))
        shot = yield from _choosing_shot(request, sources)
        if _is_replay(request.output):
            return (yield from _rendering_replay(request, shot, sources))
        film = _film_request(request, shot)
        check_film(film)  # Before any run is loaded.
        runs = yield from sources.loading(shot.origins)
    return (yield from export_film(dataclasses.replace(film, at_hand=runs)))


def _choosing_shot(request: RenderRequest, sources: Sources) -> Work[Shot]:
    """Reads the shot file, or lays the chosen runs out as the output's format suits."""
    if _names_shot_file(request):
        return shot_in_file(request)
    keys = request.shot_keys()
    tiles = yield from choosing_tiles(request, sources)
    if all(map(is_video, request.sources)) and (unused := keys.keys() & checks_of(Tile).keys() - shot_file.VIDEO_KEYS):
        flags = ", ".join(sorted(FLAGS[key].spelling(key) for key in unused))
        raise InputError(f"A video is only pictures, so it takes no {flags}. Film the run itself for that.")
    if _is_replay(request.output):
        return shot_file.shot_from(keys | {"clip": tiles})
    if format_of(request.output).is_vector or print_size(keys.get("size", "")):
        keys.setdefault("look", "paper")
    if request.is_sequence:
        return shot_file.shot_from(keys | {"clip": tiles})
    if len(tiles) > 1:
        return shot_file.shot_from(keys | {"tile": tiles})
    return shot_file.shot_from(keys | tiles[0])  # So that an error does not speak of tiles.


def _rendering_replay(request: RenderRequest, shot: Shot, sources: Sources) -> Work[Rendered]:
    if not shot.origins or any(is_video(origin.source) for origin in shot.origins):
        raise InputError("A replay holds only runs, and no video. Write this film to .mp4.")
    for origin in shot.origins:
        note_origin(origin.source, origin.scene, origin.agent)
    check_picture_path(request.output, force=request.force)
    if unused := unused_keys(shot):
        yield note(f"Left out, since only pictures and videos have a use for them: {', '.join(unused)}.")
    runs, view = yield from casting_replay(
        shot, sources, has_branches=request.has_branches, timeout_s=request.timeout_s
    )
    if "theme" in request.shot_keys():  # A shot cannot tell a dark theme that was asked for from its default.
        view = dataclasses.replace(view, theme=shot.theme)
    summary = yield from writing_replay(runs, view, request.output)
    return Rendered(output=request.output, kind="replay", summary=summary)


def _rendering_story(request: RenderRequest) -> Work[Rendered]:
    from .stories import cutting_story  # Its experiments are slow to import.

    if request.shows_several or _names_shot_file(request) or is_video(request.sources[0]):
        raise InputError("A story tells of one run or one training. Give one file, folder or address.")
    if _is_replay(request.output):
        raise InputError("A story is a film. Write it to .mp4, or leave out --story for a replay.")
    is_to_shot_file = _is_shot_file(request.output)
    if not is_to_shot_file:
        format_of(request.output)  # It refuses an unknown ending.
    check_picture_path(request.output, force=request.force)
    with Sources(request.at_hand) as sources:
        story = yield from cutting_story(request, sources)
    if logo := {key: value for key, value in request.shot_keys().items() if key.startswith("logo")}:
        story = story._replace(shot=story.shot.changed(**checked_keys(logo, checks_of(Clip))))  # On its cards too.
    if is_to_shot_file:
        save_shot(story, request.output)
        return Rendered(output=request.output, kind="shot file")
    return (yield from export_film(dataclasses.replace(_film_request(request, story.shot), at_hand=story.runs)))


def _film_request(request: RenderRequest, shot: Shot) -> FilmRequest:
    return FilmRequest(shot=shot, output=request.output, force=request.force, timeout_s=request.timeout_s)


def _is_replay(path: Path) -> bool:
    return path.suffix.lower() == REPLAY_SUFFIX


def _is_shot_file(path: Path) -> bool:
    return path.suffix.lower() == shot_file.SUFFIX


def _names_shot_file(request: RenderRequest) -> bool:
    return any(_is_shot_file(Path(source)) for source in request.sources)
