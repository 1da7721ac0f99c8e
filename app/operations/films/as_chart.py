"""Whether `render` is asked for a figure of results, and not for a picture of a run."""

import os
from pathlib import Path

from ....sim.core.drawing.print_sizes import ONE_COLUMN, SCREEN_PX_PER_IN, PrintSize
from ....sim.core.errors import InputError
from ....sim.core.learning.sweeps import sweep_of
from ....sim.core.progress import Work
from ....sim.film import checks, shot_file
from ....sim.film.layers.files import is_picture
from ....sim.film.shot import FLAGS
from ..calling import note
from ..charts.request import PICTURE_SUFFIXES, TABLE_SUFFIX, ChartRequest, Results
from .request import AT_HAND, RenderRequest
from .sources import Sources

_CHART_KEYS = ("title", "size", "transparent")
_ALWAYS_SO = {"look": "paper", "theme": "light", "legend": True, "colour_blind": True}  # What every chart is.


def choosing_chart(request: RenderRequest, sources: Sources) -> Work[ChartRequest | None]:
    """Gives the request for a chart if one is asked for by name, or if the sources are a sweep or have no runs.

    Any other file of runs stands for its first run, even if it holds scores too.
    """
    suffix, of_runs = request.output.suffix.lower(), _flags_of_runs(request)
    if request.is_chart or request.curves or suffix == TABLE_SUFFIX:
        if of_runs:
            raise InputError(f"{of_runs[0]} is for pictures of runs, and a chart shows results. Leave it out.")
        for source in request.sources:
            if source == AT_HAND or not os.path.exists(source):  # noqa: PTH110 (it never raises)
                raise InputError(
                    f"There is no file or folder {source}. Give what `playhead eval` saved, or a training's folder."
                )
        return _chart_request(request, ())
    if of_runs or suffix not in PICTURE_SUFFIXES:
        return None
    if any(source == AT_HAND or source.lower().endswith(shot_file.SUFFIX) for source in request.sources):
        return None
    if not all(map(sources.holds_runs, request.sources)) or any(map(is_picture, request.sources)):
        return None
    results, wants_chart = [], False
    for source in request.sources:
        recording, training = yield from sources.opening_apart(source)
        results.append(Results(Path(source), recording.curves, training))
        has_curves = bool(recording.curves or training.curves)
        wants_chart |= has_curves and (not len(recording) or any(map(sweep_of, recording.curves)))
    if wants_chart:
        return _chart_request(request, tuple(results))
    if all(each.training.curves or each.curves for each in results):
        yield note("This draws run 0. For a figure of the scores or the training curves, add --chart.")
    return None


def _flags_of_runs(request: RenderRequest) -> list[str]:
    """The flags that were given and that only a picture of runs has a use for."""
    given = {
        "--run": request.runs,
        "--agent": request.agents,
        "--episodes": request.episodes > 1,
        "--camera": request.cameras,
        "--ghost": request.ghost or request.ghost_at_hand is not None,
        "--sequence": request.is_sequence,
        "--story": request.is_story,
    }
    flags = [flag for flag, value in given.items() if value]
    for key, value in request.shot_keys().items():
        if key not in _CHART_KEYS and _ALWAYS_SO.get(key) != value:
            flags.append(FLAGS[key].spelling(key) if key in FLAGS else f"--{key}")
    return flags


def _chart_request(request: RenderRequest, at_hand: tuple[Results, ...]) -> ChartRequest:
    keys = request.shot_keys()
    size = checks.size("--size", keys["size"]) if "size" in keys else ONE_COLUMN
    if isinstance(size, tuple):
        size = PrintSize(size[0] / SCREEN_PX_PER_IN, size[1] / SCREEN_PX_PER_IN)
    return ChartRequest(
        sources=tuple(map(Path, request.sources)),
        output=request.output,
        labels=request.labels,
        quantities=request.curves,
        title=checks.text("--title", keys.get("title", "")),
        size=size,
        is_transparent=checks.switch("--transparent", keys.get("transparent", False)),
        force=request.force,
        at_hand=at_hand,
    )
