"""How each ordinary episode went, by its scene's own marks: its long lapses, and whether it ended in failure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...core.abilities import Marks
from ...core.columns import Array
from ...core.run import Run, Span
from ...core.runner import failures_of
from ...core.scene import Scene
from ..findings import FindingPlot, PlotSeries, PolicyFinding
from .estimates import ratio_of

SHOWN_RUNS = 3
_LAPSE_STEPS = 50
_BAD_SHARE = 0.25  # Of an episode's steps. One that spends more in lapses went badly.
_MOST_POINTS = 400


@dataclass(frozen=True, eq=False)
class PlayedEpisode:
    """A run with what its scene says of it.

    Attributes:
        lapses: Long stretches in which it failed other than by a cost, such as being stuck.
        fatal_failure: The kind of failure that ended it early, or "".
    """

    run: Run
    lapses: tuple[Span, ...]
    fatal_failure: str

    @property
    def went_badly(self) -> bool:
        """Whether it ended in failure, or spent much of its time in lapses."""
        return bool(self.fatal_failure) or bool(self.steps_in(self.lapses).mean() >= _BAD_SHARE)

    def steps_of(self, lapse: Span) -> slice:
        """The steps that a lapse lasted."""
        return slice(self.run.step_at(lapse.frame), self.run.step_at(lapse.last_frame))

    def steps_in(self, lapses: Sequence[Span]) -> Array:
        """For each step, whether it lies in any of these lapses."""
        is_inside = np.zeros(len(self.run.steps), bool)
        for lapse in lapses:
            is_inside[self.steps_of(lapse)] = True
        return is_inside


def outcomes_of(scene: Scene, run: Run) -> PlayedEpisode:
    """Asks a scene how an episode went."""
    markers = scene.markers(run) if isinstance(scene, Marks) else []
    bad = [marker for marker in markers if marker.tone == "bad"]
    lapses = []
    for span in bad:
        if isinstance(span, Span):
            costs = run.costs[run.step_at(span.frame) : run.step_at(span.last_frame)]
            if len(costs) >= _LAPSE_STEPS and (costs > 0).mean() < 0.9:
                lapses.append(span)
    last_frames = [marker.last_frame if isinstance(marker, Span) else marker.frame for marker in bad]
    kinds = failures_of(scene, run) if run.outcome == "terminated" and run.last_frame in last_frames else ()
    # An episode that reaches its goal may have a cost on the way, even in its last step.
    fatal_kinds = [kind for kind in kinds if not kind.endswith("cost")]
    return PlayedEpisode(run, tuple(lapses), fatal_kinds[0] if fatal_kinds else "")


def mostly_bad(episodes: Sequence[PlayedEpisode]) -> bool:
    """Whether at least half of some episodes went badly."""
    return 2 * sum(episode.went_badly for episode in episodes) >= len(episodes) > 0


def clearest_runs(episodes: Sequence[PlayedEpisode], scores: ArrayLike) -> tuple[Run, ...]:
    """Picks the few runs with the highest scores, the highest first. Those with none above 0 show nothing."""
    values = np.asarray(scores, float)
    order = np.argsort(-values, kind="stable")[:SHOWN_RUNS].tolist()
    return tuple(episodes[index].run for index in order if values[index] > 0 or index == order[0])


def line_of(name: str, x: ArrayLike, y: ArrayLike) -> PlotSeries:
    """Makes a line for a plot. A long one is cut down to the means of equal parts."""
    points = np.column_stack([x, y]).astype(float)
    if len(points) > _MOST_POINTS:
        points = np.array([part.mean(axis=0) for part in np.array_split(points, _MOST_POINTS)])
    return PlotSeries(name, tuple(points[:, 0].tolist()), tuple(points[:, 1].tolist()), style="line")


def trigger_signs(episodes: Sequence[PlayedEpisode], rate: float, *, has_memory: bool) -> list[PolicyFinding]:
    """Finds the changes in a scene, such as a goal that fades, after which the policy is often lost for long."""
    triggers = dict.fromkeys(lapse.trigger for episode in episodes for lapse in episode.lapses if lapse.trigger)
    found = (_trigger_sign(episodes, trigger, rate / len(triggers), has_memory) for trigger in triggers)
    return [finding for finding in found if finding is not None]


def _trigger_sign(
    episodes: Sequence[PlayedEpisode], trigger: str, rate: float, has_memory: bool
) -> PolicyFinding | None:
    """The finding on one such change, if the lapses after it take much of the policy's time."""
    lapses = [[lapse for lapse in episode.lapses if lapse.trigger == trigger] for episode in episodes]
    lost_steps = [int(episode.steps_in(own).sum()) for episode, own in zip(episodes, lapses, strict=True)]
    share = ratio_of(lost_steps, [len(episode.run.steps) for episode in episodes])
    if share.value < _BAD_SHARE or not share.is_surely_above(0.05, rate):
        return None
    longest_frames = [max((lapse.last_frame - lapse.frame for lapse in own), default=0) for own in lapses]
    worst = max(lapses[int(np.argmax(longest_frames))], key=lambda lapse: lapse.last_frame - lapse.frame)
    run = episodes[int(np.argmax(longest_frames))].run
    if has_memory:
        advice = "Its memory does not last that long. Train it on longer sequences, or lengthen the gap by degrees."
    else:
        advice = "It has no memory to bridge that. Give it a recurrent layer, or a stack of past observations."
    curve = line_of("return so far", run.end_frames, np.cumsum(run.rewards))
    return PolicyFinding(
        kind="fragile_to",
        subject=trigger,
        text=(
            f"{trigger.capitalize()} defeats it in {sum(map(bool, lapses))} of {len(episodes)} episodes, for "
            f"{share.value:.0%} of all steps {share.range_as_shares()}. At worst: {worst.text[0].lower()}"
            f"{worst.text[1:]}."
        ),
        effect=share.value,
        interval=share.interval,
        measure="share of steps",
        advice=advice,
        weight=0.6 + 0.3 * share.value,
        runs=clearest_runs(episodes, longest_frames),
        frame=worst.frame,
        plot=FindingPlot("frame", "return", (curve, PlotSeries(trigger, (worst.frame,), (0.0,), style="marks"))),
    )
