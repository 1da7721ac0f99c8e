"""Which agent is better, and where: several agents or checkpoints, scored on the same seeds or tasks."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import registry
from ..core.address import distinct_agent_name, short_agent_name
from ..core.errors import InputError
from ..core.learning import Curve, EvalRequest, Score, ScoreGroup, TrainingCheckpoint, no_checkpoints_error
from ..core.learning.luck import chance_of_wins
from ..core.learning.sweeps import SWEPT_RUNS_FACT
from ..core.progress import Progress, Work
from ..core.run import Run
from ..policies.host import open_policy
from ..recordings.file.summary import family_of
from .evaluation import evaluate, mean_and_interval, owner_of
from .logged import LoggedReturn, logged_facts
from .scores import ALL_FOLDS, score_of

_FALSE_LOSS_CHANCE = 0.025  # That luck makes any template look worse. It is one side of a 95% interval.


@dataclass(frozen=True)
class Entrant:
    """An agent to score. `checkpoint` and `folder` are set if it was found in a training folder.

    `logged` is what its training logged at its step, if anything.
    """

    agent: str
    checkpoint: TrainingCheckpoint | None = None
    folder: str = ""
    logged: LoggedReturn | None = None

    @property
    def name(self) -> str:
        return self.checkpoint.name if self.checkpoint else short_agent_name(self.agent)


@dataclass
class _Result:
    """`endings` holds, by scene and seed, how good the last run there was (its return, then how early), and its uid."""

    entrant: Entrant
    fold: int
    curve: Curve | None = None
    endings: dict[tuple[str, int | None], tuple[float, int, str]] = field(default_factory=dict)

    def note(self, run: Run) -> None:
        key = run.spec.address, run.seed
        self.endings[key] = run.total_reward, self.endings.get(key, (0, 0))[1] + 1, run.uid


def playable(
    setup: str,
    folder: str,
    checkpoints: Sequence[TrainingCheckpoint],
    warnings: list[str],
    logged_at: Callable[[TrainingCheckpoint], LoggedReturn | None] = lambda checkpoint: None,
) -> list[Entrant]:
    """A folder's entrants, without those that cannot play, as with no normaliser. If none can, it raises why."""
    entrants = [Entrant(each.agent, each, folder, logged_at(each)) for each in checkpoints]
    if not entrants:
        raise no_checkpoints_error(folder)
    if (spec := owner_of(setup)[1]) is None:
        return entrants
    scene, kept, errors = registry.build(spec), [], []
    for entrant in entrants:
        try:
            with open_policy(entrant.agent, scene):
                kept.append(entrant)
        except InputError as error:
            errors.append(error)
    if not kept:
        raise errors[-1]
    warnings += (f"Left out: {error}" for error in errors)
    return kept


class Contest:
    """Every entrant plays `request`, and is compared with `baseline`, which is one of them. `score` plays one."""

    def __init__(
        self,
        request: EvalRequest,
        entrants: Sequence[Entrant],
        baseline: Entrant,
        *,
        on_all_folds: bool = False,
        score: Callable[[EvalRequest], Work[Curve]] = evaluate,
    ) -> None:
        self._request, self._entrants, self._baseline, self._score = request, entrants, baseline, score
        self._folds = [request.fold]
        if on_all_folds:
            simulator, spec = owner_of(request.setup)
            if spec is not None or (benchmarks := simulator.benchmarks()) is None:
                raise InputError(f"{request.setup} is an address, and has no folds. Leave out --fold.")
            self._folds = list(range(benchmarks.folds))
        self._results = [_Result(entrant, fold) for fold in self._folds for entrant in entrants]
        score(self._request_of(self._results[0])).close()  # Bad options are refused at once.

    def requests(self) -> list[EvalRequest]:
        """What is scored, in order."""
        return [self._request_of(result) for result in self._results]

    def play(self) -> Work[None]:
        """Each `Progress.partial` is a list of the runs just played, or None."""
        for index, result in enumerate(self._results):
            name = self._name_of(result.entrant)
            if len(self._folds) > 1:
                name += f", fold {result.fold}"
            with contextlib.closing(self._score(self._request_of(result))) as work:
                try:
                    while progress := next(work):
                        for run in progress.partial or ():
                            result.note(run)
                        done = index + (progress.done / progress.total if progress.total else 0)
                        yield Progress(done, len(self._results), f"{name}: {progress.text}", progress.partial)
                except StopIteration as stop:
                    result.curve = stop.value

    def curves(self) -> Iterator[Curve]:
        """The scores that are complete: each entrant's on each fold, their means, and a folder's by training step."""
        scores: dict[int, list[Curve]] = {id(entrant): [] for entrant in self._entrants}  # An agent may enter twice.
        baselines = {each.fold: each for each in self._results if each.entrant is self._baseline}
        for result in self._results:
            if result.curve is not None:
                scores[id(result.entrant)].append(self._described(result, result.curve, baselines[result.fold]))
                yield scores[id(result.entrant)][-1]
        if any(len(each) < len(self._folds) for each in scores.values()):
            return
        finals = [scores[id(entrant)][0] for entrant in self._entrants]
        if len(self._folds) > 1:
            finals = [self._over_folds(each, scores[id(each)], scores[id(self._baseline)]) for each in self._entrants]
            yield from finals
        for folder in dict.fromkeys(entrant.folder for entrant in self._entrants if entrant.folder):
            own = [curve for curve, each in zip(finals, self._entrants, strict=True) if each.folder == folder]
            yield from _by_step(folder, [curve for curve in own if curve.facts["step"] is not None])

    def _request_of(self, result: _Result) -> EvalRequest:
        return dataclasses.replace(self._request, agent=result.entrant.agent, fold=result.fold)

    def _name_of(self, entrant: Entrant) -> str:
        """An entrant's name, with the folders that tell it from another of the same name."""
        if entrant.checkpoint and all(each.folder == entrant.folder for each in self._entrants):
            namesakes = {each.agent for each in self._entrants if each.name == entrant.name}
            if len(namesakes) == 1:
                return entrant.name
        return distinct_agent_name(entrant.agent, (each.agent for each in self._entrants))

    def _is_compared(self) -> bool:
        return len(self._entrants) > 1 or self._baseline.checkpoint is not None

    def _described(self, result: _Result, curve: Curve, baseline: _Result) -> Curve:
        facts = dict(curve.facts)
        if (checkpoint := result.entrant.checkpoint) is not None:
            facts |= {"checkpoint": str(checkpoint.path), "step": checkpoint.step}
        if result.entrant.logged is not None and "return" in facts:
            facts |= logged_facts(result.entrant.logged, facts)
        score, other = score_of(curve), baseline.curve and score_of(baseline.curve)
        if self._is_compared() and score and other and (pairs := _paired(score, other)):
            changes = [own - theirs for a, b in pairs for own, theirs in zip(a.scores, b.scores, strict=True)]
            costs = [a.cost - b.cost for a, b in pairs] if any(a.cost or b.cost for a, b in pairs) else []
            facts |= self._difference(result.entrant, score.name, changes, costs)
            facts["worse"] = _worse(pairs, result, baseline)
            facts["worse_within_noise"] = bool(facts["worse"]) and not _is_clearly_worse(facts, pairs)
        agent = result.entrant.agent
        name = distinct_agent_name(agent, (each.agent for each in self._entrants))
        return dataclasses.replace(curve, title=curve.title.replace(short_agent_name(agent), name, 1), facts=facts)

    def _difference(
        self, entrant: Entrant, score_name: str, changes: list[float], costs: list[float]
    ) -> dict[str, Any]:
        facts: dict[str, Any] = {"baseline": self._baseline.agent}
        sentences = []
        for prefix, name, values in (("", score_name, changes), ("cost_", "cost", costs)):
            if values:
                mean, interval = (0.0, [0.0, 0.0]) if entrant is self._baseline else mean_and_interval(values)
                facts |= {f"{prefix}difference": mean, f"{prefix}difference_interval": interval}
                sentences.append(_in_words(name, mean, interval))
        against = f"Against {self._name_of(self._baseline)}: {'; '.join(sentences)}."
        return facts | {"verdict": "The others are compared with this one." if entrant is self._baseline else against}

    def _over_folds(self, entrant: Entrant, curves: list[Curve], baselines: list[Curve]) -> Curve:
        """The mean of the folds' curves, with their scores' mean and sample standard deviation."""
        first, score = curves[0], score_of(curves[0])
        varying = ("tasks", "solved", "groups", "worse", "worse_within_noise", "weights", SWEPT_RUNS_FACT)
        facts = {name: value for name, value in first.facts.items() if name not in varying} | {"fold": ALL_FOLDS}
        if score:
            key = score.key
            own, theirs = (np.array([curve.facts[key] for curve in each]) for each in (curves, baselines))
            facts |= {key: float(own.mean()), f"{key}_std": float(own.std(ddof=1)), "by_fold": own.tolist()}
            if self._is_compared():
                facts |= self._difference(entrant, score.name, changes=(own - theirs).tolist(), costs=[])
        title = f"{self._name_of(entrant)} on {self._request.setup}, mean of {len(curves)} folds"
        mean = np.mean([curve.y for curve in curves], axis=0)
        return Curve(title, first.x_name, first.y_name, first.x, tuple(mean.tolist()), facts)


def _paired(score: Score, other: Score) -> list[tuple[ScoreGroup, ScoreGroup]]:
    """Each seed or template of both. None at all if the simulator gives no scores to pair."""
    theirs = {(group.family, group.seed): group for group in other.groups}
    return [(group, theirs[group.family, group.seed]) for group in score.groups if group.scores]


def _in_words(name: str, mean: float, interval: list[float] | None) -> str:
    if interval is None:
        return f"{name} {mean:+.2f}, but one pair cannot tell a difference from noise"
    low, high = interval
    if low > 0:
        judgement = "higher beyond noise"
    elif high < 0:
        judgement = "lower beyond noise"
    else:
        judgement = "within noise"
    return f"{name} {mean:+.2f} (95%: {low:+.2f} to {high:+.2f}), {judgement}"


def _worse(pairs: list[tuple[ScoreGroup, ScoreGroup]], result: _Result, baseline: _Result) -> list[dict[str, Any]]:
    """The seeds or templates with a lower score or a higher cost than the baseline's, the largest loss first."""
    by_group: dict[object, list[tuple[str, int | None]]] = {}
    for address, seed in result.endings.keys() & baseline.endings.keys():
        for name in (family_of(address), seed):
            by_group.setdefault(name, []).append((address, seed))

    def loss_on(key: tuple[str, int | None]) -> tuple[float, int, str]:
        (own_return, own_tries, _), (their_return, their_tries, _) = result.endings[key], baseline.endings[key]
        return their_return - own_return, own_tries - their_tries, key[0]

    found = []
    for own, theirs in pairs:
        change, cost = float(np.mean(own.scores) - np.mean(theirs.scores)), own.cost - theirs.cost
        if change < 0 or cost > 0:
            where = {"family": own.family} if own.family else {"seed": own.seed, "cost_difference": cost}
            key = max(by_group.get(own.family or own.seed, ()), key=loss_on, default=None)
            runs = [each.endings[key][2] for each in (result, baseline)] if key else []
            found.append({**where, "difference": change, "runs": runs})
    return sorted(found, key=lambda each: each["difference"])


def _is_clearly_worse(facts: dict[str, Any], pairs: list[tuple[ScoreGroup, ScoreGroup]]) -> bool:
    """Returns whether an agent is worse beyond noise: in its whole score or cost, or on any one template.

    One seed alone cannot show that. A template can, by a sign test over its tasks, corrected for their number.
    """
    score, cost = facts.get("difference_interval"), facts.get("cost_difference_interval")
    if (score and score[1] < 0) or (cost and cost[0] > 0):
        return True
    for own, theirs in pairs:
        changes = np.subtract(own.scores, theirs.scores)
        losses, decided = int((changes < 0).sum()), int((changes != 0).sum())
        if chance_of_wins(losses, decided) <= _FALSE_LOSS_CHANCE / len(pairs):
            return True
    return False


def _by_step(folder: str, curves: Sequence[Curve]) -> Iterator[Curve]:
    if curves and (score := score_of(curves[0])):
        steps = tuple(float(curve.facts["step"]) for curve in curves)
        for key in (key for key in (score.key, "cost") if key in curves[0].facts):
            facts = {"folder": folder, "intervals": [curve.facts.get(f"{key}_interval") for curve in curves]}
            if key == "return" and any("logged_return" in curve.facts for curve in curves):
                facts["logged"] = [curve.facts.get("logged_return") for curve in curves]
            yield Curve(f"{key} of {folder}", "training step", key, steps, tuple(c.facts[key] for c in curves), facts)
