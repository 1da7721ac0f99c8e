"""Changes in a scene, such as a goal that fades, after which a policy is lost for long.

A lapse may follow such a change by chance. So the same seeds are played again in a scene that lacks it.
"""

import contextlib
import functools
from collections.abc import Sequence

import numpy as np

from ... import registry
from ...core.experiments import Variant
from ...core.progress import Progress, Work
from ...core.run import Run
from ...debug.breaking import variants_of
from ...debug.workers import SharedPolicy
from ..baseline import Baseline
from ..experiments.checkpoints import for_any_task
from ..experiments.conditions import Condition, play_episodes
from ..findings import FindingPlot, PlotSeries, PolicyFinding
from ..lapses import JudgedEpisode, outcomes_of
from .episodes import line_of
from .estimates import mean_of, rounded

_SUSPECT_SHARE = 0.2  # Of all steps. Fewer lost ones are not worth a control.
_LEAST_EXCESS = 0.05


def trigger_signs(baseline: Baseline, episodes: Sequence[JudgedEpisode], rate: float) -> Work[None]:
    """Tests each change after which the policy is often lost. Each `Progress.partial` is a `PolicyFinding` or None."""
    triggers = dict.fromkeys(lapse.trigger for episode in episodes for lapse in episode.lapses if lapse.trigger)
    for trigger in triggers:
        shares = [each.steps_in([own for own in each.lapses if own.trigger == trigger]).mean() for each in episodes]
        spec = variants_of(baseline.scene).without(trigger)
        if spec is None or np.mean(shares) < _SUSPECT_SHARE:
            continue
        condition = Condition(words=f"no {trigger}", spec=spec, policy=for_any_task(baseline.policy))
        play = functools.partial(_play_again, baseline.policy, condition)
        starts = [Variant(each.run.spec, each.run.seed or 0, max_steps=len(each.run.steps)) for each in episodes]
        scene, controls = registry.build(spec), []
        with contextlib.closing(baseline.mapper(play, starts)) as runs:
            for run in runs:
                run.name = f"Without {trigger}"
                controls.append(outcomes_of(scene, run))
                yield Progress(len(controls), len(episodes), f"Playing without {trigger}")
        yield Progress(partial=_trigger_sign(trigger, episodes, controls, rate / len(triggers)))


def _play_again(policy: SharedPolicy, condition: Condition, start: Variant) -> Run:
    """Plays an episode's seed under a condition, for as many steps as that episode had."""
    (episode,) = play_episodes(policy, condition, [start], most_steps=start.max_steps or 1, in_full=True)
    assert episode.run is not None
    return episode.run


def _trigger_sign(
    trigger: str, episodes: Sequence[JudgedEpisode], controls: Sequence[JudgedEpisode], rate: float
) -> PolicyFinding | None:
    """The finding on a change without which the policy spends far less time in lapses, and earns more."""
    lost, lost_anyway = (np.array([each.steps_in(each.lapses).mean() for each in own]) for own in (episodes, controls))
    earned, earned_without = (np.array([each.run.total_reward for each in own]) for own in (episodes, controls))
    excess = mean_of(lost - lost_anyway)
    if not excess.is_surely_above(_LEAST_EXCESS, rate) or mean_of(earned_without - earned).low <= 0:
        return None
    # The clearest episode has the longest lapse after the change, less the lapses that its control has too.
    lapses = [(at, lapse) for at, each in enumerate(episodes) for lapse in each.lapses if lapse.trigger == trigger]
    at, worst = max(lapses, key=lambda each: (each[1].last_frame - each[1].frame) * (1 - lost_anyway[each[0]]))
    pair = episodes[at].run, controls[at].run
    lines = [
        line_of(name, run.end_frames, np.cumsum(run.rewards))
        for name, run in zip(("as it is", f"without {trigger}"), pair, strict=True)
    ]
    return PolicyFinding(
        kind="fragile_to",
        subject=trigger,
        text=(
            f"{trigger.capitalize()} defeats it: it is lost or stuck for {lost.mean():.0%} of all steps, against "
            f"{lost_anyway.mean():.0%} on the same seeds without that, a gap of {excess.value:.0%} "
            f"{excess.range_as_shares()}. It earns {rounded(earned.mean())} against {rounded(earned_without.mean())}. "
            "In one run: "
            f"{worst.text[0].lower()}{worst.text[1:]}."
        ),
        effect=excess.value,
        interval=excess.interval,
        measure="share of steps",
        advice="Give it a memory that lasts so long, such as a recurrent layer that is trained on long sequences.",
        weight=0.7 + 0.3 * excess.value,
        runs=pair,
        pair=pair,
        frame=worst.frame,
        plot=FindingPlot(
            "frame", "return so far", (*lines, PlotSeries(trigger, (worst.frame,), (0.0,), style="marks"))
        ),
    )
