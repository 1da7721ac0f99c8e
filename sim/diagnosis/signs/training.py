"""What went wrong in a training, from its logs: its entropy, its peak, its cost, and how its checkpoint plays."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError
from ...core.learning import Curve, TrainingCheckpoint
from ...core.run import Run
from ...core.system.files import read_document
from ...debug.controls import Controls
from ...exchange.training.curves import ABANDONED_FACT
from ...exchange.training.logged import checkpoints_beside, curves_of_checkpoint, logged_return
from ...exchange.training.logs import EVALUATION_RETURNS, TRAINING_RETURNS
from ...learning.logged import logged_facts
from ...learning.training import CURVE_NAME
from ...policies.loading import split_agent
from ...policies.trained import read_curve
from ..baseline import Baseline
from ..findings import FindingPlot, PlotSeries, PolicyFinding
from ..lapses import JudgedEpisode
from .curves import LEAST_POINTS, SmoothCurve, difference
from .episodes import clearest_runs, mostly_bad
from .estimates import SignSize, mean_of, rounded


class _EntropyName(NamedTuple):
    """How a library logs entropy: as itself or as a loss, and for continuous actions as their sum or their mean."""

    sign: float
    is_summed: bool


_ENTROPIES = {
    "train/entropy_loss": _EntropyName(sign=-1.0, is_summed=True),  # Stable-Baselines3.
    "losses/entropy": _EntropyName(sign=1.0, is_summed=True),  # CleanRL.
    "Policy/Entropy": _EntropyName(sign=1.0, is_summed=False),  # ML-Agents.
    "Train/Entropy": _EntropyName(sign=1.0, is_summed=False),  # OmniSafe.
}
_OWN_RETURNS = ("return", "reward", "gait score")  # What `playhead train` logs, where more is better.
_RETURNS = (*TRAINING_RETURNS, *EVALUATION_RETURNS, *_OWN_RETURNS)
_COSTS = tuple(filter(None, (TRAINING_RETURNS | EVALUATION_RETURNS).values()))
_COLLAPSED_SHARE = 0.05  # Of the first entropy, or for continuous actions of their first spread.
_NOISES_PER_FALL = 6.0  # The best of 40 stretches against any other one stays within this by chance.
_LEAST_FALL = 0.15  # Of the whole climb, and of the peak's own size.
_BROAD_STRETCHES = 3
_UNFALLEN_SHARE = 0.8
_USUAL_COST_LIMIT = 25.0  # For an episode, in the literature on safe RL.
_LIMIT_NAMES = ("cost_limit", "cost_lim")  # OmniSafe's and SafePO's, and that of Safety Starter Agents.


def training_signs(baseline: Baseline, episodes: Sequence[JudgedEpisode]) -> list[PolicyFinding]:
    """Reads the logs of the policy's training, if there are any. `episodes` are those that it played here."""
    curves, checkpoint = _logged_curves(baseline), baseline.checkpoint
    returns, costs, entropy = (_first_of(curves, names) for names in (_RETURNS, _COSTS, _ENTROPIES))
    smooth_returns, smooth_costs = (curve and SmoothCurve(curve) for curve in (returns, costs))
    shown = clearest_runs(episodes, [-each.run.total_reward for each in episodes]) if episodes else ()
    kept = checkpoints_beside(baseline.training, checkpoint) if baseline.training and checkpoint else []
    peak = smooth_returns and _lost_peak(smooth_returns, smooth_costs, kept, checkpoint, shown)
    found = [peak, _far_from_log(baseline, episodes)]
    if entropy is not None:
        has_stalled = smooth_returns is not None and not _has_climbed(smooth_returns)
        has_suffered = peak is not None or has_stalled or mostly_bad(episodes)
        controls = Controls(baseline.scene.describe().action_space)
        found.append(_collapsed_entropy(entropy, controls, shown, is_fault=has_suffered))
    if smooth_costs is not None:
        found.append(_unfallen_cost(smooth_costs, _cost_limit(checkpoint), episodes))
    return [finding for finding in found if finding is not None]


def _logged_curves(baseline: Baseline) -> list[Curve]:
    """The curves of the policy's own training: a trainer's, or the one that `playhead train` left beside its file."""
    training, checkpoint = baseline.training, baseline.checkpoint
    if training is not None and training.curves:
        curves = curves_of_checkpoint(training, checkpoint) if checkpoint else training.curves
        return [curve for curve in curves if ABANDONED_FACT not in curve.facts]
    with contextlib.suppress(InputError):  # Most agents are no file, or have no curve.
        path = Path(split_agent(baseline.agent_name)[0]).expanduser()
        if path.suffix.lower() == ".npz":
            return [read_curve(path.with_name(CURVE_NAME))]
    return []


def _first_of(curves: Sequence[Curve], names: Iterable[str]) -> Curve | None:
    """The longest curve under the first of some names that has enough points to judge by."""
    for name in names:
        if named := [curve for curve in curves if curve.y_name == name and len(curve.x) >= LEAST_POINTS]:
            return max(named, key=lambda curve: len(curve.x))
    return None


def _has_climbed(returns: SmoothCurve) -> bool:
    """Whether the return ended clearly above where it began."""
    return difference(returns.level(returns.last_tenth), returns.level(slice(1))).low > 0


def _place(curve: SmoothCurve, step: float) -> str:
    """Names a place on a curve, as in "step 400,000"."""
    return f"{curve.x_name.removesuffix('s')} {step:,.0f}"


def _collapsed_entropy(
    curve: Curve, controls: Controls, runs: tuple[Run, ...], *, is_fault: bool
) -> PolicyFinding | None:
    """The finding on an entropy that fell to almost nothing. A policy that has mastered its task may end so too."""
    sign, is_summed = _ENTROPIES[curve.y_name]
    entropy = SmoothCurve(curve, sign)
    first, last = float(entropy.y[: max(len(entropy.y) // 100, 1)].mean()), entropy.level(entropy.last_tenth)
    if controls.is_discrete:
        limit, remark = _COLLAPSED_SHARE * first, ""
    else:
        # A density's entropy has no floor, and 0 means nothing. It falls by the logarithm of each control's spread.
        count = len(controls) if is_summed else 1
        limit = first + count * math.log(_COLLAPSED_SHARE)
        remark = f" Its actions have {math.exp(min(last.value - first, 0) / count):.1%} of their first spread left."
    if not last.value < limit < first:
        return None
    low = max(last.low, 0.0) if controls.is_discrete else last.low
    step = entropy.steps[np.flatnonzero(entropy.means >= limit).max(initial=-1) + 1 :].min(initial=entropy.x[-1])
    text = (
        f"Its entropy collapsed in training, from {rounded(first)} to {rounded(last.value)} ({rounded(low)} to "
        f"{rounded(last.high)}), so it has hardly explored since {_place(entropy, step)}.{remark}"
    )
    return PolicyFinding(
        kind="training",
        subject="entropy",
        text=text if is_fault else f"{text} No harm was seen to go with that.",
        effect=last.value - first,
        interval=(low - first, last.high - first),
        measure="entropy",
        advice="Raise the entropy bonus, lower the learning rate, or vary the episodes that it trains on.",
        is_fault=is_fault,
        weight=0.8 if is_fault else 0.3,
        runs=runs,
        plot=FindingPlot(entropy.x_name, "entropy", (entropy.line("entropy"),)),
    )


class _Fall(NamedTuple):
    """A peak of the return, how far a later level lies under it, and the least fall that is more than a wobble."""

    peak_step: float
    peak: SignSize
    size: SignSize
    least_size: float


def _fall_before(returns: SmoothCurve, step: float) -> _Fall | None:
    """Looks for a peak that lies clearly above the return at a step: a narrow one, or else a broad one."""
    widths = (1, _BROAD_STRETCHES) if len(returns.means) >= 6 * _BROAD_STRETCHES else (1,)
    for width in widths:
        own = returns.around(step, width)
        if (highest := returns.highest_before(own)) is not None:
            peak = returns.level(highest)
            least_size = max(
                _NOISES_PER_FALL * returns.noise_over(width), _LEAST_FALL * max(np.ptp(returns.means), abs(peak.value))
            )
            size = difference(peak, returns.level(own))
            if size.value > least_size and size.low > 0:
                return _Fall(float(returns.steps[highest].mean()), peak, size, least_size)
    return None


def _lost_peak(
    returns: SmoothCurve,
    costs: SmoothCurve | None,
    kept: Sequence[TrainingCheckpoint],
    played: TrainingCheckpoint | None,
    runs: tuple[Run, ...],
) -> PolicyFinding | None:
    """The finding on a return that was once far higher than at the checkpoint that is played, or else at the end."""
    step = returns.x[-1] if played is None or played.step is None else played.step
    if (found := _fall_before(returns, step)) is None:
        return None
    peak_step, peak, fall, least_fall = found
    if costs is not None:  # A constrained learner gives up return for a lower cost, as it should.
        then, now = costs.level(costs.around(peak_step)), costs.level(costs.around(step))
        if now.value < _UNFALLEN_SHARE * then.value:
            return None
    levels = {each: returns.level(returns.around(each.step)).value for each in kept if each.step is not None}
    best = max(levels, key=levels.__getitem__, default=None)
    first_step = min((each.step or 0 for each in levels), default=0)
    text = f"Its return peaked in training at {rounded(peak.value)} near {_place(returns, peak_step)}"
    advice = "Keep the best checkpoint as well as the last ones, and lower the learning rate over time."
    if best is not None and peak.value - levels[best] <= least_fall / 2:
        advice = f"Try {best.name}, which logged {rounded(levels[best])}."
    elif peak_step < first_step:
        text += f", before the first kept checkpoint at {first_step:,}"
    text += (
        f". Around this policy's step it was {rounded(peak.value - fall.value)}, which is {rounded(fall.value)} less"
    )
    series = [returns.line("return")]
    if levels:
        steps = tuple(float(each.step or 0) for each in levels)
        series.append(PlotSeries("kept checkpoints", steps, tuple(levels.values()), style="marks"))
    return PolicyFinding(
        kind="training",
        subject="peak",
        text=f"{text} {fall.range_as_numbers()}.",
        effect=-fall.value,
        interval=(-fall.high, -fall.low),
        measure="return",
        advice=advice,
        weight=0.75,
        runs=runs,
        plot=FindingPlot(returns.x_name, returns.name, tuple(series)),
    )


def _cost_limit(checkpoint: TrainingCheckpoint | None) -> float | None:
    """The cost that a training was allowed in an episode, if the config beside its checkpoint says."""
    for folder in checkpoint.path.absolute().parents[:2] if checkpoint else ():
        with contextlib.suppress(InputError):
            config: Mapping[str, Any] = read_document(folder / "config.json")
            sections = (config.get("lagrange_cfgs"), config.get("algo_cfgs"), config)
            for section, name in itertools.product(sections, _LIMIT_NAMES):
                if isinstance(section, dict) and isinstance(limit := section.get(name), int | float):
                    return float(limit)
    return None


def _unfallen_cost(costs: SmoothCurve, limit: float | None, episodes: Sequence[JudgedEpisode]) -> PolicyFinding | None:
    """The finding on a cost that ended about as high as it ever was, and above any limit that the training had.

    Where its limit is not known, a cost that a constrained learner is usually allowed is no fault.
    """
    quarter = len(costs.means) // 4
    first, last = costs.level(slice(quarter)), costs.level(slice(-quarter, None))
    highest = max(part.mean() for part in np.array_split(costs.means, 4))
    is_falling_late = costs.level(costs.last_tenth).high < _UNFALLEN_SHARE * highest
    is_allowed = last.low <= (1.0 if limit is None else 1.1 * limit)
    if is_allowed or is_falling_late or last.value < _UNFALLEN_SHARE * highest:
        return None
    text = (
        f"Its cost never fell in training: {rounded(first.value)} an episode in the first quarter, and "
        f"{rounded(last.value)} in the last {last.range_as_numbers()}"
    )
    is_fault = limit is not None or last.low > 1.1 * _USUAL_COST_LIMIT
    if limit is None:
        advice = "Check that the learner is given the cost. Subtract it from the reward, or use a constrained learner."
    else:
        text += f", against a limit of {limit:g}"
        advice = "Raise the weight of the cost, or the learning rate of its multiplier, and train for longer."
    return PolicyFinding(
        kind="training",
        subject="cost",
        text=f"{text}.",
        effect=last.value,
        interval=last.interval,
        measure="cost",
        advice=advice,
        is_fault=is_fault,
        weight=0.7 if is_fault else 0.3,
        runs=clearest_runs(episodes, [each.run.total_cost for each in episodes]) if episodes else (),
        plot=FindingPlot(costs.x_name, costs.name, (costs.line("cost"),)),
    )


def _far_from_log(baseline: Baseline, episodes: Sequence[JudgedEpisode]) -> PolicyFinding | None:
    """The finding on a checkpoint that plays far from the return that was logged for it, as `eval` judges that."""
    training, checkpoint = baseline.training, baseline.checkpoint
    logged = logged_return(training, checkpoint) if training and checkpoint and episodes else None
    if logged is None:
        return None
    returns = [episode.run.total_reward for episode in episodes]
    played = mean_of(returns)
    facts = logged_facts(logged, {"return": played.value, "groups": [{"return": each} for each in returns]})
    if not facts["far_from_logged"] or played.low <= logged.value <= played.high:
        return None
    is_worse = played.value < logged.value
    if is_worse:
        advice = (
            "Training may have had another scene, wrappers or a normaliser that its files do not show. If it logged "
            "sampled actions, compare with ,deterministic=false after the agent."
        )
    else:
        advice = "That is usual if training logged sampled actions, or a mean over older episodes."
    seeds = tuple(float(episode.run.seed or 0) for episode in episodes)
    series = (
        PlotSeries("played here", seeds, tuple(returns)),
        PlotSeries("logged", (min(seeds), max(seeds)), (logged.value, logged.value), style="line"),
    )
    return PolicyFinding(
        kind="training",
        subject="logged return",
        text=(
            f"It plays far {'below' if is_worse else 'above'} its log: a return of {rounded(played.value)} here "
            f"{played.range_as_numbers()}, against {rounded(logged.value)} logged as {logged.name}."
        ),
        effect=played.value - logged.value,
        interval=(played.low - logged.value, played.high - logged.value),
        measure="return",
        advice=advice,
        is_fault=is_worse,
        weight=0.72 if is_worse else 0.15,
        runs=clearest_runs(episodes, np.abs(np.subtract(returns, logged.value))),
        plot=FindingPlot("seed", "return", series),
    )
