"""Which templates of puzzles defeat an agent, and how its attempts miss their solutions."""

import contextlib
import dataclasses
import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ... import registry
from ...core.columns import Array
from ...core.learning.puzzles import ComparesAttempts
from ...core.progress import Progress, Work
from ...core.run import Run
from ...core.text.plurals import counted
from ..baseline import Baseline
from ..families import PuzzleFamily, template_of
from ..findings import FindingPlot, PlotSeries, PolicyFinding
from .attempts import (
    ELSEWHERE,
    UNLUCKY,
    MissedPuzzle,
    TriedPuzzle,
    attempt_run,
    compare_with_solutions,
    repeat_count,
    try_puzzle,
)
from .estimates import proportion, ratio_of

_DEFEATED_SHARE = 0.5  # Of a template's tasks.
_SEARCHED_TASKS = 10
_PLOTTED_PER_TASK = 25
_ADVICE = {
    UNLUCKY: "Give it more candidates near its best ones, or let it refine them.",
    ELSEWHERE: "Train it on more tasks like these.",
}
_BIAS_ADVICE = "Train it on more tasks like these, or spread its attempts so that some go the other way."


def template_signs(baseline: Baseline) -> Work[None]:
    """Tries every task of each template. Each `Progress.partial` is a `PolicyFinding` or None."""
    families = baseline.templates or [template_of(baseline.scene.describe().spec)]
    total, everything = sum(len(family.addresses) for family in families), list[TriedPuzzle]()
    for family in families:
        tried = []
        with contextlib.closing(
            baseline.mapper(functools.partial(try_puzzle, baseline.policy), family.addresses)
        ) as results:
            for each in results:
                tried.append(each)
                yield Progress(len(everything) + len(tried), total, f"Trying the tasks of {family.name}")
        everything += tried
        unsolved = [each for each in tried if not each.is_solved]
        if len(unsolved) < _DEFEATED_SHARE * len(tried):
            continue
        attempted = [each for each in unsolved if len(each.actions)]
        searched = attempted[:: max(len(attempted) // _SEARCHED_TASKS, 1)][:_SEARCHED_TASKS]
        missed = []
        with contextlib.closing(baseline.mapper(compare_with_solutions, searched)) as results:
            for each in results:
                if each is not None:
                    missed.append(each)
                yield Progress(len(everything), total, f"Looking for the solutions of {family.name}")
        yield Progress(len(everything), total, partial=_template_sign(family, tried, missed, baseline.agent_name))
    yield Progress(total, total, partial=_repeats_sign(baseline, everything))


def _template_sign(
    family: PuzzleFamily, tried: Sequence[TriedPuzzle], missed: Sequence[MissedPuzzle], agent_name: str
) -> PolicyFinding:
    """The finding on a template of which the agent solves too few tasks, with the way in which it mostly misses."""
    unsolved = [each for each in tried if not each.is_solved]
    share = proportion(len(unsolved), len(tried))
    most_attempts = max(len(each.actions) for each in unsolved)
    text = f"On {family.name} it fails {len(unsolved)} of {counted(len(tried), 'task')} {share.range_as_shares()}"
    finding = PolicyFinding(
        kind="template",
        subject=family.name,
        text=f"{text}, in up to {counted(most_attempts, 'attempt')} each.",
        effect=share.value,
        interval=share.interval,
        measure="share of tasks unsolved",
        advice=_ADVICE[ELSEWHERE],
        weight=0.6 + 0.3 * share.low,
    )
    refused = [each for each in unsolved if not len(each.actions)]
    if 2 * len(refused) > len(unsolved):
        return dataclasses.replace(
            finding,
            text=f"{text}. On {len(refused)} of them it makes no valid attempt.",
            advice="Check the range and order of its action's numbers, and keep its attempts clear of other bodies.",
            runs=tuple(_run_of(each, each.first_invalid, agent_name) for each in refused[:1] if each.invalid_count),
        )
    if not missed:
        runs = tuple(_run_of(each, each.actions[0], agent_name) for each in unsolved if len(each.actions))
        return dataclasses.replace(finding, runs=runs[:1])
    verdict, alike = _main_verdict(missed)
    index = alike[0].verdicts[verdict]
    attempt = _run_of(alike[0].tried, alike[0].tried.actions[0], agent_name)
    solution = _run_of(alike[0].tried, alike[0].nearest, "search")
    solution.name = f"A solution of {solution.spec.address}"
    others = (_run_of(each.tried, each.tried.actions[0], agent_name) for each in alike[1:2])
    how = f"Its attempts are {verdict} on {len(alike)} of the {len(missed)} whose solutions were mapped"
    if len(tried) == 1:
        how = f"Its attempts are {verdict}"
    return dataclasses.replace(
        finding,
        text=f"{finding.text} {how}{_detail(verdict, alike, index)}.",
        advice=_ADVICE.get(verdict, _BIAS_ADVICE),
        runs=(attempt, solution, *others),
        pair=(attempt, solution),
        plot=_plot_of(missed, index),
    )


def _run_of(tried: TriedPuzzle, action: Array | None, agent_name: str) -> Run:
    """Plays an action on a puzzle, to show."""
    assert action is not None
    return attempt_run(registry.open_scene(tried.address), action, agent_name)


def _main_verdict(missed: Sequence[MissedPuzzle]) -> tuple[str, list[MissedPuzzle]]:
    """The way of missing that most puzzles show, with those puzzles. Of equals, the more telling axis goes first."""
    counts = Counter(verdict for each in missed for verdict in each.verdicts)
    axes = {verdict: index for each in missed for verdict, index in each.verdicts.items()}
    verdict = min(counts, key=lambda each: (-counts[each], each in _ADVICE, axes[each]))
    return verdict, [each for each in missed if verdict in each.verdicts]


def _detail(verdict: str, alike: Sequence[MissedPuzzle], index: int) -> str:
    """Says by how much attempts are off along an axis, and if so, that they lie on the wrong side of its origin."""
    if verdict in _ADVICE:
        return ""
    axis = alike[0].attempt_axes[index]
    attempts = [each.attempt_axes[index].values for each in alike]
    solutions = [each.solution_axes[index].values for each in alike]
    gaps = [abs(np.median(own) - np.median(solving)) for own, solving in zip(attempts, solutions, strict=True)]
    text = f", by about {np.median(gaps):.0f} {axis.unit}"
    sign, sides = (1, (axis.above, axis.below)) if verdict == axis.too_much else (-1, (axis.below, axis.above))
    wrong_side, right_side = np.mean(sign * np.concatenate(attempts) > 0), np.mean(sign * np.concatenate(solutions) < 0)
    if axis.origin and min(wrong_side, right_side) >= 0.8:
        text += f": {wrong_side:.0%} lie {sides[0]} {axis.origin}, and {right_side:.0%} of the solutions {sides[1]} it"
    return text


def _plot_of(missed: Sequence[MissedPuzzle], index: int) -> FindingPlot:
    """Plots attempts and solutions along one axis, in a column for each puzzle."""
    series = []
    for name, all_axes in (
        ("its attempts", [each.attempt_axes for each in missed]),
        ("solutions", [each.solution_axes for each in missed]),
    ):
        x, y = [], []
        for number, axes in enumerate(all_axes, start=1):
            values = axes[index].values
            shown = values[:: len(values) // _PLOTTED_PER_TASK + 1].tolist()
            x += [number] * len(shown)
            y += shown
        series.append(PlotSeries(name, tuple(x), tuple(y)))
    axis = missed[0].attempt_axes[index]
    return FindingPlot("unsolved task", f"{axis.name} ({axis.unit})", tuple(series))


def _repeats_sign(baseline: Baseline, tried: Sequence[TriedPuzzle]) -> PolicyFinding | None:
    """The finding on an agent that spends its attempts on what has already failed."""
    scene = baseline.scene
    unsolved = [each for each in tried if not each.is_solved and len(each.actions) > 1]
    if not isinstance(scene, ComparesAttempts) or len(unsolved) < max(len(tried) / 4, 1):
        return None
    repeats = [repeat_count(scene, each.actions) for each in unsolved]
    share = ratio_of(repeats, [len(each.actions) - 1 for each in unsolved])
    if not share.is_surely_above(0.5, baseline.false_alarm_rate):
        return None
    worst = unsolved[int(np.argmax(repeats))]
    return PolicyFinding(
        kind="constant",
        subject="attempts",
        text=(
            f"Its attempts repeat each other: on {counted(len(unsolved), 'unsolved task')}, {share.value:.0%} of those "
            f"after the first {share.range_as_shares()} are all but the same as one that had failed."
        ),
        effect=share.value,
        interval=share.interval,
        measure="share of attempts",
        advice="Give it a rank or a feedback method, or sample its actions, and keep its best candidates apart.",
        weight=0.5 + 0.2 * share.value,
        runs=tuple(_run_of(worst, action, baseline.agent_name) for action in worst.actions[:2]),
    )
