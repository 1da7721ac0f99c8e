"""AUCCESS as the rest of Playhead shows it, and what a fair comparison of such scores must say."""

from collections.abc import Sequence

from ...core.learning import Curve, Group, Score

_SHOWN_ATTEMPTS = (1, 2, 5, 10, 20, 50, 100)


def score_of(curve: Curve) -> Score | None:
    facts = curve.facts
    if "auccess" not in facts:
        return None
    headline = f"AUCCESS {facts['auccess']:.2f}"
    solved = f": {facts['solved']} of {facts['tasks']} tasks solved" if "solved" in facts else ""
    ranked = f", {facts['actions_ranked']:,} actions ranked" if facts.get("actions_ranked") else ""
    rows = [(each["family"], each["auccess"], each["solved"], each["tasks"]) for each in facts.get("groups", ())]
    groups = tuple(
        Group(f"{row[0].rpartition('/')[2]}: {row[1]:.1f}", row, family=row[0])
        for row in sorted(rows, key=lambda row: row[1])
    )
    columns = ("template", "AUCCESS", "solved", "tasks")
    return Score(headline, f"{headline}{solved}{ranked}.", columns, groups, _SHOWN_ATTEMPTS)


def comparison_note(curves: Sequence[Curve]) -> str:
    """Why the AUCCESS scores among `curves` are not like for like, or "" if they are."""
    scores = [curve.facts for curve in curves if "auccess" in curve.facts]
    notes = []
    if len({str(facts.get("actions_ranked")) for facts in scores}) > 1:
        counts = (f"{facts.get('agent')} {facts.get('actions_ranked') or 'none'}" for facts in scores)
        notes.append(f"These scores ranked different numbers of actions ({', '.join(dict.fromkeys(counts))}).")
    if len({str([facts.get(key, "test") for key in ("setup", "fold", "split", "tasks")]) for facts in scores}) > 1:
        notes.append("They were scored on different tasks." if notes else "These scores are from different tasks.")
    if len(scores) > 1:
        notes += dict.fromkeys(f"{facts.get('agent')} {facts['label']}." for facts in scores if facts.get("label"))
    return " ".join(notes)
