"""The trainings in a folder or a log, each with the curves that a chart is to show."""

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from ....sim.core.errors import InputError, unknown
from ....sim.core.learning import Curve
from ....sim.exchange.training.curves import ABANDONED_FACT, LOG_FACT, place_of
from ....sim.exchange.training.folder import Training
from ....sim.exchange.training.logged import BY_EPISODE
from ....sim.exchange.training.logs import EVALUATION_RETURNS, TRAINING_RETURNS
from ....sim.exchange.training.settings import recorded_settings
from ....sim.learning.charts.names import MethodMember
from ....sim.learning.charts.trainings import TrainingCurves
from ....sim.policies.provenance.task import LOG_FOLDERS, recorded_in

_COSTS = TRAINING_RETURNS | EVALUATION_RETURNS  # By the return's name. The first that a training has is drawn.
_PLAIN_FOLDERS = (*LOG_FOLDERS, "eval", "eval_logs", "evaluation", "summaries")  # They name no training.
_PLAIN_FILES = ("progress", "monitor", "evaluations", "curve", "events")

_ByName = Mapping[str, Curve]


@dataclasses.dataclass(frozen=True)
class LoggedTraining:
    """One training: who it is, and all its curves by name."""

    member: MethodMember
    curves: _ByName


def trainings_in(path: Path, source: int, training: Training, others: Sequence[Curve]) -> list[LoggedTraining]:
    """Divides what a file or a folder holds into trainings.

    Args:
        source: Its number among those that the user gave.
        others: Its curves that come from no log, such as that of `playhead train`.
    """
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    is_named = not path.is_dir() and path.name.partition(".")[0].lower() not in _PLAIN_FILES
    own_parts = (*folder.parts, path.stem) if is_named else folder.parts
    while len(own_parts) > 2 and own_parts[-1].lower() in _PLAIN_FOLDERS and not is_named:
        own_parts = own_parts[:-1]
    logged = [*training.curves, *(curve for curve in others if isinstance(curve.facts.get(LOG_FACT), str))]
    found = []
    for place, curves in _by_training(logged).items():
        inside = [each for each in training.checkpoints if each.path.resolve().is_relative_to(folder / place)]
        seed, settings = recorded_settings(folder / place, inside[-1].path if inside else None)
        with contextlib.suppress(InputError):  # Curves need no scene. Playing a checkpoint says what is wrong.
            if scene := recorded_in(folder / place).address:
                settings["scene"] = scene
        found.append(LoggedTraining(MethodMember((*own_parts, *place.parts), source, seed, settings), curves))
    unlogged = [curve for curve in others if LOG_FACT not in curve.facts and curve.x]
    for curve in unlogged:
        parts = own_parts
        if len(unlogged) > 1:
            parts = (*own_parts, f"{curve.title}, seed {curve.facts.get('seed', 0)}")
        settings = {key: curve.facts.get(key) for key in ("learner", "target", "options")}
        found.append(
            LoggedTraining(MethodMember(parts, source, curve.facts.get("seed"), settings), {curve.y_name: curve})
        )
    return found


def chosen_curves(
    trainings: Sequence[LoggedTraining], quantities: Sequence[str], notes: list[str]
) -> list[TrainingCurves]:
    """Each training's curves of the quantities. By default those are the return, and the cost if there is any."""
    names = list(dict.fromkeys(name for each in trainings for name in each.curves))
    shared = [name for name in _COSTS if all(name in each.curves for each in trainings)]
    chosen, returns = [], {}
    for training in trainings:
        own = training.curves
        of_return = next((name for name in (*shared, *_COSTS, "return") if name in own), "")
        by_word = {"return": of_return, "cost": _COSTS.get(of_return, "")}
        if of_return in EVALUATION_RETURNS:
            labels = {"return": "Evaluation return", "cost": "Evaluation cost"}
        else:
            labels = {"return": "Return", "cost": "Cost"}
        wanted = quantities or (list(own) if len(own) == 1 and not of_return else ["return", "cost"])
        picked = {labels.get(word, word): by_word.get(word) or word for word in wanted}
        curves = {label: own[name] for label, name in picked.items() if name in own}
        if not curves:
            notes.append(f"Left out: {training.member.parts[-1]}, which logged no {' or '.join(wanted)}.")
            continue
        if of_return in picked.values():
            returns[of_return] = None
        is_monitor = {label for label in curves if of_return in BY_EPISODE and label in labels.values()}
        by_episode = is_monitor | {label for label, name in picked.items() if name in (*BY_EPISODE, "episode length")}
        chosen.append(TrainingCurves(training.member, curves, frozenset(by_episode)))
    drawn = {label for each in chosen for label in each.curves}
    for word in quantities or ["return"]:
        if not chosen or (quantities and not {word, word.capitalize(), f"Evaluation {word}"} & drawn):
            raise unknown("curve", word, names, hint="Name one with --curve. `playhead inspect` lists them all.")
    if set(returns) - {"return"}:
        notes.append(f"The return is what was logged as {' or '.join(returns)}.")
    return chosen


def _by_training(curves: Sequence[Curve]) -> dict[PurePosixPath, dict[str, Curve]]:
    """The curves of each training by its folder. A folder's own logs join those of the only training inside it."""
    by_place: dict[PurePosixPath, dict[str, Curve]] = defaultdict(dict)
    for curve in curves:
        if ABANDONED_FACT not in curve.facts:
            place = place_of(PurePosixPath(curve.facts[LOG_FACT]))
            is_of_evaluation = any(part.lower().startswith("eval") for part in place.parts[-1:])
            while place.name.lower() in _PLAIN_FOLDERS:
                place = place.parent
            if not (is_of_evaluation and curve.y_name in TRAINING_RETURNS):  # Its steps count no training.
                by_place[place].setdefault(curve.y_name, curve)
    for outer in sorted(by_place, key=lambda place: -len(place.parts)):
        inner = [place for place in by_place if outer in place.parents]
        if len(inner) != 1:
            continue
        is_in_logs = inner[0].relative_to(outer).parts[0].lower() in _PLAIN_FOLDERS  # As in tb/PPO_1.
        if is_in_logs or not by_place[outer].keys() & by_place[inner[0]].keys() & _COSTS.keys():
            by_place[outer] |= by_place.pop(inner[0])
    return by_place
