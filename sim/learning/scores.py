"""Reading the score out of a curve, whichever simulator made it."""

from collections.abc import Sequence

from .. import registry
from ..core.learning import Curve, Group, Score
from ..core.simulator import Benchmarks


def score_of(curve: Curve) -> Score | None:
    """None for a curve that is no evaluation's, such as a training curve."""
    try:
        return next(filter(None, (each.score(curve) for each in _benchmarks())), None) or _score_of_episodes(curve)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError):  # A file can hold any facts.
        return None


def comparison_note(curves: Sequence[Curve]) -> str:
    """Why the scores among `curves` are not like for like, or "" if they are."""
    return " ".join(filter(None, (each.compare(curves) for each in _benchmarks())))


def _benchmarks() -> list[Benchmarks]:
    return [part for each in registry.simulators().values() if (part := each.benchmarks())]


def _score_of_episodes(curve: Curve) -> Score:
    facts = curve.facts
    parts = [
        f"{name} {facts[name]:.2f}" + (" (95%: {:.2f} to {:.2f})".format(*bounds) if bounds else "")
        for name, bounds in (("return", facts["return_interval"]), ("cost", facts["cost_interval"]))
    ]
    text = f"Mean {' and '.join(parts)} over {facts['episodes']} episode{'s' * (facts['episodes'] != 1)}."
    rows = [(each["seed"], each["return"], each["cost"], each["outcome"]) for each in facts.get("groups", ())]
    groups = (Group(f"seed {row[0]}: {row[1]:.4g}", row, seed=row[0]) for row in sorted(rows, key=lambda row: row[1]))
    return Score(f"return {facts['return']:.2f}", text, ("worst seeds", "return", "cost", "outcome"), tuple(groups))
