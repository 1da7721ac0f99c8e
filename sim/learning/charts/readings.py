"""The numbers that a chart of scores is made of, read from a sweep, success curves or a plain evaluation."""

import dataclasses
import enum
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.address import shared_address
from ...core.errors import InputError
from ...core.learning import Curve, Score
from ...core.learning.sweeps import SWEPT_AGENT_FACT, SWEPT_SETUP_FACT, point_text, sweep_of
from ..scores import ALL_FOLDS, score_of

SUCCESS_LABEL = "Tasks solved (%)"
_LABELS = {"return": "Return", "cost": "Cost", "auccess": "AUCCESS", "success": SUCCESS_LABEL}


class Across(enum.Enum):
    """What runs along a chart's x axis, which is labelled so. A sweep's is labelled with its name."""

    SWEEP = "a sweep"
    TRAINING = "Environment steps"
    ATTEMPTS = "Attempts"
    AGENTS = "Agent"


@dataclass(frozen=True)
class ScoreReading:
    """One number of one agent.

    Attributes:
        context: What else sets its line apart from the agent's others, by kind, such as its scene.
        x: A number, or any value of a sweep.
        interval, count: Over its episodes, if it has any.
        curve: The score that it was read from.
    """

    agent: str
    context: Mapping[str, str]
    fold: object
    y_label: str
    x: Any
    y: float
    interval: tuple[float, float] | None
    count: int
    curve: Curve


def has_scores(curves: Sequence[Curve]) -> bool:
    """Whether any of the curves is an evaluation's, and not a training's."""
    return any(_is_success_curve(curve) or score_of(curve) for curve in curves)


def read_scores(curves_by_source: Mapping[str, Sequence[Curve]]) -> tuple[Across, list[ScoreReading]]:
    """The readings of some files' curves, and what they run across. Files of different kinds are refused."""
    kinds = {source: _across(curves) for source, curves in curves_by_source.items()}
    swept = {tuple(sweep_of(curve)) for curves in curves_by_source.values() for curve in curves if sweep_of(curve)}
    if len(set(kinds.values())) > 1 or len({names[0] for names in swept}) > 1:
        raise InputError(f"The scores in {', '.join(kinds)} cannot share an x axis. Draw them apart.")
    across = next(iter(kinds.values()))
    by_source = {source: list(_readings(across, curves)) for source, curves in curves_by_source.items()}
    places = [{_place_of(reading) for reading in own} for own in by_source.values()]
    if sum(map(len, places)) == len(set().union(*places)):
        return across, [reading for own in by_source.values() for reading in own]
    return across, [  # Two files score the same thing, so each gets lines of its own.
        dataclasses.replace(reading, context={**reading.context, "file": source})
        for source, own in by_source.items()
        for reading in own
    ]


def _place_of(reading: ScoreReading) -> str:
    return repr([reading.agent, reading.context, reading.fold, reading.y_label, reading.x])


def _across(curves: Sequence[Curve]) -> Across:
    if any(map(sweep_of, curves)):
        return Across.SWEEP
    if any("folder" in curve.facts and len(curve.x) > 1 for curve in curves):
        return Across.TRAINING
    return Across.ATTEMPTS if any(map(_is_success_curve, curves)) else Across.AGENTS


def _is_success_curve(curve: Curve) -> bool:
    return curve.x_name == "attempts"


def _readings(across: Across, curves: Sequence[Curve]) -> Iterator[ScoreReading]:
    """Yields the readings of some curves. The mean over all folds is left out, as the chart makes it again."""
    for curve in curves:
        if curve.facts.get("fold") == ALL_FOLDS:
            continue
        if across is Across.TRAINING:
            yield from _by_training_step(curve, curves)
        elif across is Across.ATTEMPTS and _is_success_curve(curve):
            count = int(curve.facts.get("tasks", 1))
            for x, y in zip(curve.x, curve.y, strict=True):
                yield _reading(curve, SUCCESS_LABEL, x, y, None, count)
        elif score := score_of(curve):
            yield from _totals(curve, score)


def _totals(curve: Curve, score: Score) -> Iterator[ScoreReading]:
    facts = curve.facts
    for key in (score.key, "cost"):
        if key in facts:
            x, count = next(iter(sweep_of(curve).values()), None), int(facts.get("episodes", facts.get("tasks", 1)))
            yield _reading(curve, _LABELS.get(key, score.name), x, facts[key], facts.get(f"{key}_interval"), count)


def _by_training_step(curve: Curve, curves: Sequence[Curve]) -> Iterator[ScoreReading]:
    """A folder's scores by step. An agent that is no checkpoint has the same score all along."""
    if "folder" in curve.facts:
        scored = next(each for each in curves if "checkpoint" in each.facts)
        count = int(scored.facts.get("episodes", scored.facts.get("tasks", 1)))
        for x, y, interval in zip(curve.x, curve.y, curve.facts["intervals"], strict=True):
            reading = _reading(scored, _LABELS.get(curve.y_name, curve.y_name), x, y, interval, count)
            yield dataclasses.replace(reading, agent=curve.facts["folder"], fold=None, curve=curve)
    elif "checkpoint" not in curve.facts and (score := score_of(curve)):
        steps = [x for each in curves if "folder" in each.facts for x in each.x]
        for reading in _totals(curve, score):
            yield from (dataclasses.replace(reading, x=x) for x in (min(steps), max(steps)))


def _reading(
    curve: Curve, y_label: str, x: Any, y: float, interval: Sequence[float] | None, count: int
) -> ScoreReading:
    facts, point = curve.facts, sweep_of(curve)
    context = {
        "point": point_text(dict(list(point.items())[1:])),
        "scene": shared_address(str(facts.get(SWEPT_SETUP_FACT) or facts.get("setup", ""))),
        "split": f"{facts['split']} split" if "split" in facts else "",
        "label": str(facts.get("label", "")),
    }
    return ScoreReading(
        agent=str(facts.get(SWEPT_AGENT_FACT) or facts.get("agent") or curve.title),
        context=context,
        fold=facts.get("fold"),
        y_label=y_label,
        x=x,
        y=float(y),
        interval=(float(interval[0]), float(interval[1])) if interval else None,
        count=count,
        curve=curve,
    )
