"""What `playhead eval` prints."""

from collections.abc import Sequence

from ...sim.core.learning import Curve, Score
from ...sim.core.learning.sweeps import SWEPT_AGENT_FACT, sweep_of, value_text
from ...sim.core.text.plurals import counted
from ...sim.learning import scores
from ...sim.learning.charts.names import agent_labels
from ..operations.evaluating import Evaluation
from .output import print_json, print_table, print_text

_WORST_SHOWN = 5
_BAR_CELLS = 20


def print_evaluation(evaluation: Evaluation, *, as_json: bool) -> None:
    """Prints each agent's score, and for people also a plot for each training folder."""
    if as_json:
        for agent_score in evaluation.scores:
            for line in (*agent_score.groups, agent_score):
                print_json(line)
        return
    curves = evaluation.curves
    has_all_folds = any(curve.facts.get("fold") == scores.ALL_FOLDS for curve in curves)
    if any(map(sweep_of, curves)):
        _print_sweep([curve for curve in curves if not has_all_folds or curve.facts.get("fold") == scores.ALL_FOLDS])
        curves = ()
    for curve in curves:
        if score := scores.score_of(curve):
            if not has_all_folds and "checkpoint" not in curve.facts:  # Or there would be a table for each.
                _print_tables(curve, score, most_rows=_WORST_SHOWN if evaluation.is_by_episodes else None)
            _print_words(curve, score)
    folders = dict.fromkeys(curve.facts["folder"] for curve in curves if "folder" in curve.facts)
    for folder in folders:
        print_text("")
        if len(folders) > 1:
            print_text(f"{folder}:")
        _print_plot([curve for curve in curves if curve.facts.get("folder") == folder])
    if evaluation.comparison:
        print_text(evaluation.comparison)


def _print_sweep(curves: Sequence[Curve]) -> None:
    """Prints a row for each agent at each point, with its difference from the first agent there."""
    scored = [(curve, score) for curve in curves if (score := scores.score_of(curve))]
    first, score = scored[0]
    columns = {score.key: score.name}
    if any(curve.facts.get("cost") for curve, _ in scored):
        columns["cost"] = "cost"
    names = agent_labels([curve.facts[SWEPT_AGENT_FACT] for curve, _ in scored])
    if len(names) > 1:
        columns["difference"] = f"{score.name} minus the baseline's"
    rows = []
    for curve, _ in scored:
        facts = curve.facts
        row: list[object] = [value_text(name, value) for name, value in sweep_of(curve).items()]
        row.append(names[facts[SWEPT_AGENT_FACT]])
        for key in columns:
            if key == "difference" and facts.get("baseline") == facts["agent"]:
                row += [None, ""]
            else:
                interval = facts.get(f"{key}_interval")
                row += [facts.get(key), "({:.2f} to {:.2f})".format(*interval) if interval else ""]
        rows.append(row)
    print_table([*sweep_of(first), "agent", *(text for name in columns.values() for text in (name, ""))], rows)
    if "episodes" in first.facts:
        print_text(f"Means over the same {counted(first.facts['episodes'], 'seed')}, with 95% intervals.")
    elif "by_fold" in first.facts:
        print_text(f"Means over {len(first.facts['by_fold'])} folds.")
    for sentence in scores.label_notes((names[curve.facts[SWEPT_AGENT_FACT]], curve) for curve, _ in scored):
        print_text(sentence)


def _print_tables(curve: Curve, score: Score, most_rows: int | None) -> None:
    print_table(score.columns, [group.row for group in score.groups[:most_rows]])
    if points := [(int(x), y) for x, y in zip(curve.x, curve.y, strict=True) if x in score.milestones]:
        print_text("")
        print_table((curve.x_name, *(str(x) for x, _ in points)), [(curve.y_name, *(y for _, y in points))])
    print_text("")


def _print_words(curve: Curve, score: Score) -> None:
    print_text(f"{curve.title}. {score.text}")
    for remark in scores.remarks_on(curve, score):
        print_text(f"  {remark}")
    if labels := [label for label, _ in scores.losses_in(curve)]:
        rest = f"; and {len(labels) - _WORST_SHOWN} more" if len(labels) > _WORST_SHOWN else ""
        print_text(f"  Worse on {'; '.join(labels[:_WORST_SHOWN])}{rest}.")
        if note := scores.noise_note_on_losses(curve):
            print_text(f"  {note}")


def _print_plot(curves: Sequence[Curve]) -> None:
    """Prints a row of bars for each training step. Each bar runs from its curve's lowest value to its highest."""
    headers = [curves[0].x_name]
    columns: list[Sequence[object]] = [[int(step) for step in curves[0].x]]
    for curve in curves:
        if "logged" in curve.facts:
            headers.append("logged return")
            columns.append(curve.facts["logged"])
        low, span = min(curve.y), max(curve.y) - min(curve.y) or 1.0
        headers += [curve.y_name, ""]
        columns += [curve.y, ["#" * (1 + round((_BAR_CELLS - 1) * (y - low) / span)) for y in curve.y]]
    print_table(headers, zip(*columns, strict=True))
