"""Reading the score out of a curve, whichever simulator made it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import registry
from ..core.learning import Curve, Score, ScoreGroup
from ..core.learning.sweeps import sweep_of
from ..core.simulator import Benchmarks
from ..core.text.plurals import counted
from .logged import far_apart_note, logged_remark

ALL_FOLDS = "all"


def score_of(curve: Curve) -> Score | None:
    """None for a curve that is no evaluation's, such as a training curve."""
    try:
        return next(filter(None, (each.score(curve) for each in _benchmarks())), None) or _score_of_episodes(curve)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError):  # A file can hold any facts.
        return None


def comparison_note(curves: Sequence[Curve]) -> str:
    """Why the scores among `curves` are not like for like, or "" if they are."""
    curves = [curve for curve in curves if curve.facts.get("fold") == ALL_FOLDS] or curves
    by_point: dict[str, list[Curve]] = {}  # The points of a sweep are meant to differ.
    for curve in curves:
        by_point.setdefault(repr(sweep_of(curve)), []).append(curve)
    notes = [each.compare(own) for own in by_point.values() for each in _benchmarks()]
    notes.append(far_apart_note([curve.facts for curve in curves]))
    return " ".join(dict.fromkeys(filter(None, notes)))


def remarks_on(curve: Curve, score: Score) -> list[str]:
    """The logged return, the spread over folds, the comparison and the agent's labels, where the curve has them."""
    remarks = [str(curve.facts["verdict"])] if "verdict" in curve.facts else []
    if isinstance(spread := curve.facts.get(f"{score.key}_std"), float):
        remarks.insert(0, f"The standard deviation over the folds is {spread:.2f}.")
    if isinstance(labels := curve.facts.get("labels"), list):
        remarks.append(f"Its runs are labelled {'; '.join(map(str, labels))}.")
    if logged := logged_remark(curve.facts):
        remarks.insert(0, logged)
    return remarks


def label_notes(named_curves: Iterable[tuple[str, Curve]]) -> list[str]:
    """For each name with any, a sentence on how its agent played otherwise than it was trained."""
    by_name: dict[str, dict[str, None]] = {}
    for name, curve in named_curves:
        if isinstance(labels := curve.facts.get("labels"), list):
            by_name.setdefault(name, {}).update(dict.fromkeys(map(str, labels)))
    return [f"Runs of {name} are labelled {'; '.join(labels)}." for name, labels in by_name.items()]


def losses_in(curve: Curve) -> list[tuple[str, list[str]]]:
    """Where an agent did worse than the baseline: a label, and the uids of its own run and the baseline's."""
    try:
        return [(_loss_label(each), list(map(str, each["runs"]))) for each in curve.facts.get("worse", ())]
    except (KeyError, TypeError, ValueError):  # A file can hold any facts.
        return []


def noise_note_on_losses(curve: Curve) -> str:
    """Says that the losses of `losses_in` are within noise, if they are. Otherwise it returns ""."""
    if curve.facts.get("worse_within_noise") is not True:
        return ""
    return "That list is within noise: some go down by chance, even for an agent that is no worse."


def _loss_label(loss: Mapping[str, Any]) -> str:
    name = str(loss["family"]).rpartition("/")[2] if "family" in loss else f"seed {loss['seed']}"
    cost = f", cost {loss['cost_difference']:+.4g}" if loss.get("cost_difference") else ""
    return f"{name}: {loss['difference']:+.3g}{cost}"


def _benchmarks() -> list[Benchmarks]:
    return [part for each in registry.simulators().values() if (part := each.benchmarks())]


def _score_of_episodes(curve: Curve) -> Score:
    facts = curve.facts
    parts = [
        f"{name} {facts[name]:.2f}" + (" (95%: {:.2f} to {:.2f})".format(*bounds) if bounds else "")
        for name, bounds in (("return", facts["return_interval"]), ("cost", facts["cost_interval"]))
    ]
    text = f"Mean {' and '.join(parts)} over {counted(facts['episodes'], 'episode')}."
    rows = [(each["seed"], each["return"], each["cost"], each["outcome"]) for each in facts.get("groups", ())]
    rows.sort(key=lambda row: row[1])
    groups = (
        ScoreGroup(f"seed {row[0]}: {row[1]:.4g}", row, seed=row[0], scores=(row[1],), cost=row[2]) for row in rows
    )
    return Score(f"return {facts['return']:.2f}", text, ("worst seeds", "return", "cost", "outcome"), tuple(groups))
