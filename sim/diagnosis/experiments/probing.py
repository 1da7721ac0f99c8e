"""Showing a policy recorded observations, to see how far its actions react to each part of them."""

import contextlib
import copy
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ... import registry
from ...core.address import SceneSpec
from ...core.columns import Array
from ...core.errors import PlayheadError
from ...core.progress import Work
from ...core.run import Run
from ...core.scene import Scene
from ...debug.workers import SharedPolicy
from ...policies.contract import Agent
from .bench import ORDINARY, EpisodeBench
from .conditions import Condition, ConditionedAgent
from .parts import ObservationPart

_EPISODES_WORTH = 3  # All probes together ask the policy as often as so many episodes do.
_LEAST_STEPS, _MOST_STEPS, _MOST_IMAGES = 12, 300, 24
_PASSES_PER_JOB = 5
_RANGE_STEPS = 200

_Shown: TypeAlias = Sequence[tuple[int, Sequence[Any]]]  # The seed of each episode, and observations from it.


class Reactions(NamedTuple):
    """How a policy answers when it is shown recorded observations.

    Attributes:
        sizes: For each condition, the mean change of the actions, as a share of how much they vary in play. What
            the policy's own noise changes is taken off.
        steps: How many observations were shown.
        is_repeatable: Whether the same seed and observations gave the same actions twice.
    """

    sizes: dict[Condition, float]
    steps: int
    is_repeatable: bool


def probing(bench: EpisodeBench, conditions: Sequence[Condition]) -> Work[Reactions]:
    """Shows the policy some recorded observations under each condition, and compares its actions."""
    passes = [ORDINARY, ORDINARY, *conditions]
    has_images = any(part.is_image for condition in conditions for part in condition.blinded)
    mean_steps = np.mean([len(run.steps) for run in bench.runs])
    count = max(math.ceil(_EPISODES_WORTH * mean_steps / len(passes)), _LEAST_STEPS)
    count = min(count, _MOST_IMAGES if has_images else _MOST_STEPS)
    shown = _recalled(bench, count, are_consecutive=bench.traits.has_memory)
    answer = functools.partial(_answer_all, bench.policy, bench.runs[0].spec, shown)
    jobs = [passes[start : start + _PASSES_PER_JOB] for start in range(0, len(passes), _PASSES_PER_JOB)]
    answers: list[Array | None] = []
    with contextlib.closing(bench.mapper(answer, jobs)) as results:
        for result in results:
            answers += result
            yield bench.progress("Showing it recorded observations")
    usual, again, *changed = answers
    if usual is None or again is None:
        return Reactions(dict.fromkeys(conditions, 1.0), steps=0, is_repeatable=True)
    played = np.concatenate([run.actions.reshape(len(run.steps), -1) for run in bench.runs]).astype(float)
    variation = float(np.abs(played - played.mean(axis=0)).mean()) or 1.0
    own_noise = float(np.abs(again - usual).mean())
    sizes = {
        condition: 1.0 if actions is None else abs(float(np.abs(actions - usual).mean()) - own_noise) / variation
        for condition, actions in zip(conditions, changed, strict=True)
    }
    return Reactions(sizes, steps=len(usual), is_repeatable=not own_noise)


def finding_dead_ranges(
    bench: EpisodeBench, parts: Sequence[ObservationPart], *, uses_memory: bool
) -> Work[list[range]]:
    """Finds in each part the longest range of numbers of which none moves an action on recorded observations."""
    if not parts:
        return []
    shown = _recalled(bench, _RANGE_STEPS, are_consecutive=uses_memory)
    if not uses_memory:
        shown = [*_most_unusual(bench, parts), *shown]
    search = functools.partial(_dead_range, bench.policy, bench.runs[0].spec, shown)
    ranges = []
    with contextlib.closing(bench.mapper(search, parts)) as results:
        for result in results:
            ranges.append(result)
            yield bench.progress("Showing it recorded observations")
    return ranges


def _dead_range(policy: SharedPolicy, spec: SceneSpec, shown: _Shown, part: ObservationPart) -> range:
    """Blinds a part's numbers one by one, each until an action changes. It is empty if the policy fails on that."""
    scene = registry.build(spec)
    scene.reset(shown[0][0])
    longest, start = range(0), 0
    with contextlib.suppress(PlayheadError), policy.playing(scene) as agent:
        usual = list(_answers(agent, scene, ORDINARY, shown))
        for place in range(len(part.fill)):
            condition = Condition(blinded=(part.narrowed(range(place, place + 1)),))
            if all(map(np.array_equal, _answers(agent, scene, condition, shown), usual)):
                longest = max(longest, range(start, place + 1), key=len)
            else:
                start = place + 1
        return longest
    return range(0)


def _answers(agent: Agent, scene: Scene, condition: Condition, shown: _Shown) -> Iterator[Array]:
    """Yields an agent's flat action for each recorded observation, under a condition."""
    for seed, observations in shown:
        player = ConditionedAgent(agent, scene, condition, seed)
        for observation in observations:
            yield player.act(copy.deepcopy(observation))[0].ravel()


def _most_unusual(bench: EpisodeBench, parts: Sequence[ObservationPart]) -> _Shown:
    """Returns from each episode the observations in which a number of a part is furthest from its usual value.

    A policy may heed an input only at its extremes, as when a hazard is very near.
    """
    shown, scene = [], registry.build(bench.runs[0].spec)
    for seen, run in zip(bench.seen(), bench.runs, strict=True):
        if run.spec == bench.runs[0].spec:
            steps = {int(at) for part in parts for at in np.abs(part.values_in(seen) - part.fill).argmax(axis=0)}
            shown.append((run.seed or 0, [scene.recall(run, run.start_frame(at)) for at in sorted(steps)]))
    return shown


def _recalled(bench: EpisodeBench, count: int, *, are_consecutive: bool) -> _Shown:
    """Returns about `count` observations from the ordinary episodes."""
    chosen = _chosen_steps(bench.runs, count, are_consecutive=are_consecutive)
    scene = registry.build(bench.runs[0].spec)
    return [(run.seed or 0, [scene.recall(run, run.start_frame(at)) for at in steps]) for run, steps in chosen]


def _chosen_steps(runs: Sequence[Run], count: int, *, are_consecutive: bool) -> list[tuple[Run, range]]:
    """Chooses about `count` steps in the first run's scene: spread over the runs, or from their starts for a memory."""
    runs = [run for run in runs if run.spec == runs[0].spec]
    stride = 1 if are_consecutive else max(sum(len(run.steps) for run in runs) // count, 1)
    chosen, first = [], 0
    for run in runs:
        steps = range(first, len(run.steps), stride)[:count]
        if steps:
            chosen.append((run, steps))
        count -= len(steps)
        first = (first - len(run.steps)) % stride
    return chosen


def _answer_all(
    policy: SharedPolicy, spec: SceneSpec, shown: _Shown, passes: Sequence[Condition]
) -> list[Array | None]:
    """Returns the policy's actions under each condition, a flat row a step, or None where it failed."""
    scene = registry.build(spec)
    scene.reset(shown[0][0])  # A built-in agent may read the live state.
    answers: list[Array | None] = []
    while len(answers) < len(passes):
        try:
            with policy.playing(scene) as agent:
                for condition in passes[len(answers) :]:
                    answers.append(np.array(list(_answers(agent, scene, condition, shown)), float))
        except PlayheadError:  # The experiment itself will meet the same error, and report it.
            answers.append(None)
    return answers
