"""Filming a shot, for the window and `playhead render` alike. It needs no window."""

from collections.abc import Mapping
from pathlib import Path

from ....renderers.gl.offscreen import gl_info
from ....renderers.video.export import check_fits, summary_of, timeline_for, write_film
from ....renderers.video.writers import check_output, format_of
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.film.cast import cast
from ....sim.film.shot import Origin, Shot
from ....sim.policies.host import DEFAULT_TIMEOUT_S


def export(
    shot: Shot, path: Path, runs: Mapping[Origin, Run] | None = None, timeout_s: float = DEFAULT_TIMEOUT_S
) -> Work[str]:
    """Returns the film's size and length, in words. `runs` stand in for those that the shot names."""
    kind = format_of(path)
    check_fits(shot, kind)
    check_output(path)
    if not kind.is_vector:
        gl_info()  # Without GL, no agent should play first.
    timeline = timeline_for(shot, (yield from cast(shot, runs, is_still=kind.is_still, timeout_s=timeout_s)), kind)
    yield from write_film(timeline, path, shot.quality, is_transparent=shot.transparent)
    return summary_of(timeline)
