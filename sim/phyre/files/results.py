"""The `results.json` that PHYRE's own agents write, as a success curve."""

from collections.abc import Mapping
from typing import Any

from ...core.errors import InputError, at_place
from ...core.learning import Curve
from ...exchange.read.values import as_list, as_number


def read_results(name: str, document: Mapping[str, Any]) -> Curve | None:
    """None for any other document."""
    if "independent_solved_by" not in _part(document, "metrics"):
        return None
    with at_place(name, "metrics.independent_solved_by"):
        listed = as_list("it", document["metrics"]["independent_solved_by"])
        shares = [as_number(f"entry {attempts}", share) for attempts, share in enumerate(listed)]
        if len(shares) < 2 or not all(0 <= share <= 1 for share in shares):
            raise InputError("it must list the share of tasks solved, in 0..1, for 0, 1, 2... attempts. Correct it.")
    main, options = (_part(_part(document, "parsed_args"), key) for key in ("main_kwargs", "agent_kwargs"))
    agent, score = main.get("agent_type"), document.get("target_metric")
    uses_test = main.get("use_test_split")
    facts = {
        "agent": agent,
        "setup": main.get("eval_setup_name"),
        "fold": main.get("fold_id"),
        "split": {0: "dev", 1: "test"}.get(uses_test if isinstance(uses_test, int) else -1, "unknown"),
        "tasks": document.get("num_eval_tasks"),
        "auccess": None if score is None else 100 * as_number(f"{name}: target_metric", score),
        "actions_ranked": _actions_ranked(str(agent), options),
    }
    facts = {key: value for key, value in facts.items() if isinstance(value, str | int | float)}
    title = f"{facts['agent']} on {facts['setup']}" if {"agent", "setup"} <= facts.keys() else name
    title += f", fold {facts['fold']}" if "fold" in facts else ""
    title += "" if facts["split"] == "test" else f", {facts['split']} split"
    return Curve(
        title, "attempts", "tasks solved (%)", tuple(range(1, len(shares))), tuple(100 * s for s in shares[1:]), facts
    )


def _actions_ranked(agent: str, options: Mapping[str, Any]) -> int | None:
    own_key = {"dqn": "dqn_rank_size", "memoize": "mem_rerank_size", "oracle": "oracle_rank_size"}.get(agent)
    if own_key is None:
        return None
    sizes = (options.get(key) for key in (own_key, "simulation_cache_size"))
    return next((size for size in sizes if type(size) is int and size > 0), None)


def _part(document: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    return value if isinstance(value := document.get(key), dict) else {}
