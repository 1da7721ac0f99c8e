"""An agent's attempts at one puzzle, and how those that failed differ from the solutions."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import registry
from ...core.abilities import Judges, OffersAttempts
from ...core.columns import Array
from ...core.learning.puzzles import MAX_ATTEMPTS, AttemptAxis, ComparesAttempts
from ...core.run import Run
from ...core.runner import Runner, note_failure
from ...core.scene import Scene
from ...debug.workers import SharedPolicy
from ...policies.contract import Agent
from ...policies.playing import checked_action

UNLUCKY = "in the right region, but unlucky"
ELSEWHERE = "away from the solutions, in no one direction"
_ASKED_ATTEMPTS = 20  # Of an agent that is called for each one, which may be slow or costly.
_MOST_INVALID = 100
_MOST_OF_THEM = 0.8
_FLUKES = 0.05  # The share of the solutions, at either end of an axis, that do not count.
_SAME_WITHIN = 0.1  # Of a near miss.


class TriedPuzzle(NamedTuple):
    """An agent's valid attempts at a puzzle, a row each, up to the first that solved it."""

    address: str
    actions: Array
    is_solved: bool
    invalid_count: int
    first_invalid: Array | None


class MissedPuzzle(NamedTuple):
    """The failed attempts at a puzzle beside its solutions.

    Attributes:
        attempt_axes, solution_axes: The same axes, with the values of each.
        verdicts: Each way in which most attempts are off, such as "too high", with the index of its axis.
        nearest: The solution that lies closest to the first attempt.
    """

    tried: TriedPuzzle
    attempt_axes: tuple[AttemptAxis, ...]
    solution_axes: tuple[AttemptAxis, ...]
    verdicts: dict[str, int]
    nearest: Array


def try_puzzle(policy: SharedPolicy, address: str) -> TriedPuzzle:
    """Lets an agent try a puzzle until it solves it or runs out of attempts. An invalid one uses none up."""
    scene = registry.open_scene(address)
    actions, invalid, is_solved = [], [], False
    with policy.playing(scene) as agent:
        for action, outcome in _attempts(scene, agent):
            if outcome == "invalid":
                invalid.append(action)
            else:
                actions.append(action)
            is_solved = outcome == "solved"
            if is_solved or len(actions) >= MAX_ATTEMPTS or len(invalid) >= _MOST_INVALID:
                break
    return TriedPuzzle(address, np.array(actions), is_solved, len(invalid), invalid[0] if invalid else None)


def _attempts(scene: Scene, agent: Agent) -> Iterator[tuple[Array, str]]:
    """Yields an agent's attempts with their outcomes. A ranking that it gives stands for all of them."""
    agent.reset(0)
    runner = Runner.start(scene)
    observation, outcomes = scene.observe(), dict[bytes, str]()
    ranked_before: set[bytes] = set()
    valid_count = 0
    while valid_count < _ASKED_ATTEMPTS:
        if agent.ranks and isinstance(scene, OffersAttempts):
            ranking = agent.rank(observation, scene.candidates())
            untried = (each for each in ranking if each.tobytes() not in ranked_before and scene.accepts(each))
            choices = list(itertools.islice(untried, 1 if agent.learns else MAX_ATTEMPTS))
            ranked_before.update(each.tobytes() for each in choices)
            is_final = not agent.learns or not choices
        else:
            answer, extras = agent.act(observation)
            with checked_action(agent, answer, step=0):
                choices = [runner.exact(answer)]
            ranking = extras.get("ranked_actions", np.empty(0))
            is_final = not agent.learns and ranking.shape[1:] == choices[0].shape and np.allclose(ranking[0], answer)
            if is_final:
                choices += list(ranking[1:])
        for action in map(runner.exact, choices):
            if agent.learns or not isinstance(scene, Judges):
                run = attempt_run(scene, action, agent.name)
                agent.review(run)
                outcomes[action.tobytes()] = run.outcome or "invalid"
            elif action.tobytes() not in outcomes:
                outcomes[action.tobytes()] = scene.judge(action).outcome
            valid_count += outcomes[action.tobytes()] != "invalid"
            yield action, outcomes[action.tobytes()]
        if is_final:
            return


def attempt_run(scene: Scene, action: Array, agent_name: str) -> Run:
    """Plays one attempt into a run."""
    runner = Runner.start(scene, 0, agent_name)
    runner.act(action)
    note_failure(scene, runner.run)
    return runner.run


def repeat_count(scene: ComparesAttempts, actions: Array) -> int:
    """Counts the attempts that are all but the same as an earlier one."""
    is_same = scene.attempt_gaps(actions, actions) <= _SAME_WITHIN
    return int(np.tril(is_same, k=-1).any(axis=1).sum())


def compare_with_solutions(tried: TriedPuzzle) -> MissedPuzzle | None:
    """Searches for a puzzle's solutions, and says how the attempts differ. It is None if it finds no solution."""
    scene = registry.open_scene(tried.address)
    if not isinstance(scene, ComparesAttempts) or not len(solutions := scene.find_solutions(tried.actions)):
        return None
    attempt_axes, solution_axes = (tuple(scene.attempt_axes(actions)) for actions in (tried.actions, solutions))
    verdicts = {}
    for index, (axis, solving) in enumerate(zip(attempt_axes, solution_axes, strict=True)):
        lowest, highest = np.quantile(solving.values, (_FLUKES, 1 - _FLUKES))
        if np.mean(axis.values > highest + axis.slack) >= _MOST_OF_THEM:
            verdicts[axis.too_much] = index
        elif np.mean(axis.values < lowest - axis.slack) >= _MOST_OF_THEM:
            verdicts[axis.too_little] = index
    gaps = scene.attempt_gaps(tried.actions, solutions)
    if np.mean(gaps.min(axis=1) <= 1) >= 0.5:
        verdicts[UNLUCKY] = 0
    return MissedPuzzle(tried, attempt_axes, solution_axes, verdicts or {ELSEWHERE: 0}, solutions[gaps[0].argmin()])
