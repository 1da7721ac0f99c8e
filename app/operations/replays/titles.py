"""The names of a replay's runs, which say how each differs from the others in the list."""

from collections.abc import Mapping

from ....sim.core.run import Run, return_text
from ....sim.core.scene import SceneInfo
from ....sim.debug.whatif.claims import RESCUES, stored_answers

_LEAST_DIGITS, _MOST_DIGITS = 2, 8  # After the point, of an attempt's action.


def titles_of(runs: Mapping[str, tuple[Run, SceneInfo]]) -> dict[str, str]:
    """Names each run, by its id. The runs are clean already."""
    titles, plain = {}, {}
    for name, (run, info) in runs.items():
        if title := _evidence_title(run):
            titles[name] = title
        else:
            titles[name], plain[name] = run.name or _stand_in_name(run, info.has_cost), (run, info)
    scenes = {run.spec.address for run, _ in plain.values()}
    seeds = {run.seed for run, info in plain.values() if not info.is_puzzle}
    actions = _action_texts({name: each for name, each in plain.items() if each[1].is_puzzle and len(each[0].steps)})
    for name, (run, info) in plain.items():
        differences = []
        if len(scenes) > 1:
            differences.append(run.spec.address)
        if len(seeds) > 1 and run.seed is not None and not info.is_puzzle:
            differences.append(f"seed {run.seed}")
        if name in actions:
            differences.append(actions[name])
        if differences:
            titles[name] += f" ({', '.join(differences)})"
    return {name: f"Run {name}: {title}" for name, title in titles.items()}


def _evidence_title(run: Run) -> str:
    """Names a branch that backs an answer, or returns "". A last chance has its own frame besides the failure's."""
    answers = stored_answers([run]) if run.parent_uid else []
    if not answers:
        return ""
    title, _, rest = run.name.rpartition(" (")
    if rest not in (f"frame {answers[0].frame})", f"failure at {answers[0].frame})"):
        return run.name  # The user has renamed it.
    if title in RESCUES:
        title += f" at frame {run.branch_frame}"
    return f"{title} (failure at {answers[0].frame})"


def _stand_in_name(run: Run, has_cost: bool) -> str:
    """Names a run that has no name by its agent and its result."""
    player = run.agent if run.branch_frame is None else f"{run.agent} from frame {run.branch_frame}"
    if run.outcome in ("solved", "unsolved", "invalid"):
        return f"{player}, {run.outcome}"
    name = f"{player}, return {return_text(run.total_reward, run.labels, digits=3)}"
    return f"{name}, cost {run.total_cost:.3g}" if has_cost else name


def _action_texts(attempts: Mapping[str, tuple[Run, SceneInfo]]) -> dict[str, str]:
    """Spells out the actions of several attempts, with as many digits as it takes to tell them apart."""
    if len(attempts) < 2:
        return {}

    def spelled(digits: int) -> dict[str, str]:
        texts = {}
        for name, (run, info) in attempts.items():
            values = run.actions[0].ravel().tolist()
            labels = info.action_names if len(info.action_names) == len(values) else [""] * len(values)
            parts = (f"{label} {value:.{digits}f}".strip() for label, value in zip(labels, values, strict=True))
            texts[name] = ", ".join(parts)
        return texts

    distinct = len(set(spelled(_MOST_DIGITS).values()))
    choices = map(spelled, range(_LEAST_DIGITS, _MOST_DIGITS + 1))
    return next(texts for texts in choices if len(set(texts.values())) == distinct)
