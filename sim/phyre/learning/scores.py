"""AUCCESS and success as the rest of Playhead shows them, and what a fair comparison of such scores must say."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.learning import Curve, Score, ScoreGroup
from ...core.learning.puzzles import auccess as auccess
from ...core.text.plurals import counted

_SHOWN_ATTEMPTS = (1, 2, 5, 10, 20, 50, 100)


def score_of(curve: Curve) -> Score | None:
    facts = curve.facts
    if "auccess" in facts:
        key, column, headline, caveat = "auccess", "AUCCESS", f"AUCCESS {facts['auccess']:.2f}", ""
    elif "success" in facts:
        key, column, headline = "success", "success (%)", f"Success within {_allowed(facts)} {facts['success']:.2f}%"
        caveat = " This is not AUCCESS" + (", and invalid attempts count." if facts["counts_invalid"] else ".")
    else:
        return None
    solved = f": {facts['solved']} of {facts['tasks']} tasks solved" if "solved" in facts else ""
    ranked = f", {facts['actions_ranked']:,} actions ranked" if facts.get("actions_ranked") else ""
    rows = [(each["family"], each[key], each["solved"], each["tasks"]) for each in facts.get("groups", ())]
    by_task = {each["family"]: tuple(each.get("by_task", ())) for each in facts.get("groups", ())}
    groups = tuple(
        ScoreGroup(f"{row[0].rpartition('/')[2]}: {row[1]:.1f}", row, family=row[0], scores=by_task[row[0]])
        for row in sorted(rows, key=lambda row: row[1])
    )
    columns = ("template", column, "solved", "tasks")
    milestones = tuple(sorted({*_SHOWN_ATTEMPTS, facts.get("attempts", 1)}))
    text, name = f"{headline}{solved}{ranked}.{caveat}", "AUCCESS" if key == "auccess" else key
    return Score(headline, text, columns, groups, milestones=milestones, key=key, name=name)


def _allowed(facts: Mapping[str, Any]) -> str:
    return counted(facts["attempts"], "attempt")


def comparison_note(curves: Sequence[Curve]) -> str:
    """Why PHYRE's scores among `curves` are not like for like, or "" if they are."""
    scores = [curve.facts for curve in curves if "auccess" in curve.facts or "success" in curve.facts]
    notes = []
    if len({str([facts.get("attempts"), facts.get("counts_invalid")]) for facts in scores}) > 1:
        notes.append("These scores allow or count attempts differently.")
    if len({str(facts.get("actions_ranked")) for facts in scores}) > 1:
        counts = (f"{facts.get('agent')} {facts.get('actions_ranked') or 'does not rank'}" for facts in scores)
        notes.append(f"These scores ranked different numbers of actions ({', '.join(dict.fromkeys(counts))}).")
    if len({str([facts.get(key, "test") for key in ("setup", "fold", "split", "tasks")]) for facts in scores}) > 1:
        notes.append("They were scored on different tasks." if notes else "These scores are from different tasks.")
    if len(scores) > 1:
        notes += dict.fromkeys(f"{facts.get('agent')} {facts['label']}." for facts in scores if facts.get("label"))
    return " ".join(notes)
