"""All that a replay says about a run besides its drawings, as a `Run` of renderers/html/viewer/types.d.ts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ....sim.core.abilities import Finding
from ....sim.core.extras.predictions import review
from ....sim.core.extras.words import Transcript
from ....sim.core.run import FAILURES_JOINED_BY, Marker, Run, Span, return_text
from ....sim.core.scene import Scene
from ....sim.core.sharing.cleaner import Cleaner
from ....sim.debug.markers import markers_of
from ....sim.debug.series import Series, error_series, run_series

_DEFAULT_PLOTS = 3
_MOST_TURNS = 6  # To spell out in one line.
_DIGITS, _ACTION_DIGITS = 4, 2  # Of a plot's values. Actions take the most room, and are read as curves.


def commentary_on(
    scene: Scene, run: Run, span: tuple[int, int], cleaner: Cleaner, findings: Iterable[Finding] = ()
) -> dict[str, Any]:
    """Gathers a run's facts, markers, findings, words and plots, for the frames in `span`.

    `run` is clean already, and `cleaner` is for what the scene says about it.
    """
    predictions, partings = review(scene, run)
    series = error_series(predictions) | run_series(run, scene.describe())
    defaults = [name for name, each in series.items() if each.is_default and name != "Reward"]
    # A level line says little, unless it is a total.
    defaults.sort(key=lambda name: ":" in name and len(np.unique(series[name].values)) == 1)
    del defaults[_DEFAULT_PLOTS:]
    return {
        "facts": _facts(scene, run, cleaner),
        "note": run.note,
        "markers": _moments(markers_of(scene, run, partings), span, cleaner),
        "findings": _moments((Marker(each.frame, each.kind, each.text) for each in findings), span, cleaner),
        "words": _words(run, last_frame=span[1]),
        "series": [{"name": name, "isDefault": name in defaults, **_plot(name, series[name], span)} for name in series],
    }


def _words(run: Run, last_frame: int) -> list[dict[str, Any]]:
    """Lists the texts that the agent reported up to a frame, by their names."""
    last_step = min(len(run.steps), run.step_at(last_frame))
    words = []
    for name, sayings in Transcript(run).sayings.items():
        if said := [each for each in sayings if each.step <= last_step]:
            frames = [run.start_frame(each.step) for each in said]
            words.append({"name": name, "frames": frames, "texts": [each.text for each in said]})
    return words


def _facts(scene: Scene, run: Run, cleaner: Cleaner) -> list[tuple[str, str]]:
    info = scene.describe()
    facts = {
        "Scene": run.spec.address,
        "Goal": cleaner.text(info.goal),
        "Agent": _players(run),
        "Seed": "" if run.seed is None else str(run.seed),
        "Outcome": ": ".join(filter(None, (run.outcome, FAILURES_JOINED_BY.join(run.failures)))),
        "Return": return_text(run.total_reward, run.labels),
        "Cost": f"{run.total_cost:.4g}" if info.has_cost else "",
        "Steps": f"{len(run.steps):,}",
        "Labels": ", ".join(run.labels),
        "Error": str(run.info.get("error", "")),
    }
    return [(name, text) for name, text in facts.items() if text]


def _players(run: Run) -> str:
    """Says who took the run's steps, and from which frames."""
    first, *later = run.turns
    actors = dict.fromkeys(turn.agent for turn in run.turns)
    if len(later) > _MOST_TURNS:
        text = f"{' and '.join(actors)}, in turns that the markers show"
    else:
        text = ", then ".join([first.agent, *(f"{turn.agent} from frame {turn.frame:,}" for turn in later)])
    return text if run.agent in actors else f"{run.agent}, with steps taken by {text}"


def _moments(markers: Iterable[Marker], span: tuple[int, int], cleaner: Cleaner) -> list[dict[str, Any]]:
    ends = ((each, each.last_frame if isinstance(each, Span) else each.frame) for each in markers)
    return [
        {"frame": each.frame, "last": last, "text": cleaner.text(each.text), "tone": each.tone}
        for each, last in ends
        if each.frame <= span[1] and last >= span[0]
    ]


def _plot(name: str, series: Series, span: tuple[int, int]) -> dict[str, Any]:
    """Packs a series for the viewer. A frame's last value counts, and is kept only if it is new or the last of all."""
    series = series.between(*span)
    is_last = np.diff(series.frames, append=np.inf) > 0
    digits = _ACTION_DIGITS if name.startswith("Action") else _DIGITS
    values = [_rounded(value, digits) for value in series.values[is_last].astype(float).tolist()]
    kept = [at for at, value in enumerate(values) if at in (0, len(values) - 1) or value != values[at - 1]]
    return {"gaps": np.diff(series.frames[is_last][kept], prepend=0).tolist(), "values": [values[at] for at in kept]}


def _rounded(value: float, digits: int) -> float | None:
    if not np.isfinite(value):
        return None
    return round(value) if abs(value) >= 10**digits or value.is_integer() else float(f"{value:.{digits}g}")
