"""The return that a training logged, beside the one that its checkpoint plays: a net under every other check."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

_FAR_SHARE = 0.3  # Of the larger return.
_LEAST_GAP = 1.0  # A Fading goal's reward. Untrained policies differ by less, and by any share.


class LoggedReturn(Protocol):
    """`name` is its curve's, and `spread` the standard deviation of the logged points around it."""

    @property
    def name(self) -> str: ...
    @property
    def value(self) -> float: ...
    @property
    def spread(self) -> float: ...


def logged_facts(logged: LoggedReturn, played: Mapping[str, Any]) -> dict[str, Any]:
    """What joins the facts of an evaluation by episodes. Returns are far apart beyond their own scatter."""
    scatter = max(float(np.std([group["return"] for group in played["groups"]])), logged.spread)
    larger = max(abs(logged.value), abs(played["return"]))
    is_far = abs(logged.value - played["return"]) > max(_FAR_SHARE * larger, scatter, _LEAST_GAP)
    return {"logged_return": logged.value, "logged_as": logged.name, "far_from_logged": is_far}


def logged_remark(facts: Mapping[str, Any]) -> str:
    """Both returns in words, or "" if none was logged."""
    logged, played = facts.get("logged_return"), facts.get("return")
    if not isinstance(logged, int | float) or not isinstance(played, int | float):  # A file can hold any facts.
        return ""
    both = f"It logged a return of {logged:.2f} ({facts.get('logged_as')}), and plays {played:.2f} here"
    return f"{both}: far apart." if facts.get("far_from_logged") else f"{both}."


def far_apart_note(all_facts: list[Mapping[str, Any]]) -> str:
    """What to make of checkpoints that play far from their logs, or "" if none does."""
    compared = [facts for facts in all_facts if "logged_return" in facts]
    if not (far_count := sum(bool(facts.get("far_from_logged")) for facts in compared)):
        return ""
    return (
        f"The logged and the played return are far apart for {far_count} of {len(compared)} checkpoints. The training "
        "may have had options, a model, wrappers or a normaliser that its files do not show. If it logged sampled "
        "actions, "
        "compare with ,deterministic=false after the agent."
    )
