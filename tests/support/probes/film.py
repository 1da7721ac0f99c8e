"""The Film workspace."""

from __future__ import annotations

from typing import TYPE_CHECKING

from playhead.sim.core.drawing.projection import Projection
from playhead.sim.film.cameras import center_of
from playhead.sim.film.shot_file import table_of

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from app.features.film.export_panel import ExportPanel
    from app.shell.application import App
    from app.state.film.editor import ShotEditor


def export_problem(export: ExportPanel):
    return export.problem()


def film_picture(app: App):
    """Every third pixel, once the picture has come to rest."""
    picture = app.docking.panels["monitor"].picture
    return None if picture is None else picture[::3, ::3, :3]


def film_table(film: ShotEditor):
    """A table of keys for each clip."""
    return film.timeline and [table_of(each.clip) for each in film.timeline.clips]


def is_film_autosaved(app: App):
    return app.bench.shot._autosaved == app.bench.shot.shot and not app.bench.saves


def film_size(film: ShotEditor):
    return film.shot.size


def film_seconds(film: ShotEditor):
    return film.timeline and film.timeline.duration_s


def film_time(film: ShotEditor):
    return film.time_s


def film_point(app: App, time_s, widget):
    """The pixel at a time of the tracks, as high as a widget."""
    return app.docking.panels["tracks"].track.x_of(time_s * app.bench.shot.timeline.fps), widget[1] / 2 + widget[3] / 2


def film_pixel_of(app: App, pick_id):
    """Where the picture shows an object of its first run."""
    film, place = app.bench.shot, app.docking.panels["monitor"].place
    box, page = film.timeline.scenes_at(film.time_s)[0]
    pixel = Projection(page.ground, box[2:], page.orbit).to_pixel(center_of(page.ground, pick_id)) + box[:2]
    return pixel * place.width / film.timeline.size_px[0] + place[:2]


def export_command(export: ExportPanel):
    return export.command()


def export_seconds_left(export: ExportPanel):
    return export.job and export.job.seconds_left


def has_export_ended(export: ExportPanel):
    return export.job and export.job.poll() is not None and export.job.has_ended
