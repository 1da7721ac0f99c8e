"""The experiments that every simulator can use: held actions, take-overs, shrinking and noise."""

import dataclasses
import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.address import short_agent_name
from ...core.columns import Array
from ...core.experiments import PlaceboTest
from ...core.run import Run
from ...core.text.plurals import counted
from ...core.trials import ActionOverride, Change, Noise, Proposal, Proposing, Result, TakeOver, Trial
from ..controls import Controls

FUTURES = 8
_COMPARED_STEPS = 10  # A held action's size is its distance from the run's actions over this many steps.
_LEAST_SIZE_PER_STEP = 0.25
_TAKE_OVER_SIZE_PER_STEP = 2.0  # As much as moving one control across its whole range.
_SURVIVED_FRAMES = 5
_PLACEBO_LEVEL, _PLACEBO_STEPS = 0.15, 10


class Stretchable(NamedTuple):
    """A kind of fix that starts at `frame`, and can last any number of steps up to `most_steps`.

    Attributes:
        size_per_step: How far it moves the actions, in halves of a control's range.
        make: Gives the change that lasts some steps, and the sentence for it.
    """

    frame: int
    most_steps: int
    size_per_step: float
    make: Callable[[int], tuple[Change, str]]


class Stretched(NamedTuple):
    """A `Stretchable` fix as it was tried for some steps, and how that went."""

    fix: Stretchable
    steps: int
    proposal: Proposal
    result: Result


def held(controls: Controls, action: Array, steps: int) -> ActionOverride:
    """Makes the change that forces one action for some steps."""
    return ActionOverride(np.tile(action, (steps, 1)).reshape(steps, *controls.shape))


def holding(run: Run, controls: Controls, action: Array, *, frame: int, most_steps: int) -> Stretchable:
    """Makes the kind of fix that holds one action from a frame on."""

    def make(steps: int) -> tuple[Change, str]:
        """Returns the change that holds the action for some steps, and the sentence for it."""
        text = f"Hold {controls.describe(action)} for {counted(steps, 'step')} from frame {frame}."
        return held(controls, action, steps), text

    step = run.step_at(frame)
    distance = controls.distance(action, run.actions[step : step + _COMPARED_STEPS])
    return Stretchable(frame, most_steps, size_per_step=max(distance, _LEAST_SIZE_PER_STEP), make=make)


def taking_over(run: Run, helper: str, *, frame: int, most_steps: int, verb: str = "play") -> Stretchable:
    """Makes the kind of fix in which the built-in agent `helper` acts from a frame on."""

    def make(steps: int) -> tuple[Change, str]:
        """Returns the change that hands some steps to the helper, and the sentence for it."""
        first = run.step_at(frame)
        text = f"Let {helper} {verb} for {counted(steps, 'step')} from frame {frame}."
        return TakeOver(helper, range(first, first + steps)), text

    return Stretchable(frame, most_steps, size_per_step=_TAKE_OVER_SIZE_PER_STEP, make=make)


def no_change(trial: Trial, policy: str) -> Proposal:
    """Proposes as a fix a trial in which a policy plays on with nothing changed."""
    return Proposal(trial, 0, f"{short_agent_name(policy)} avoids it by itself, from frame {trial.frame}.")


def shrink_fixes(
    fixes: Iterable[Stretchable], make_trial: Callable[[int, Change], Trial], *, step_budget: float = math.inf
) -> Proposing[tuple[Stretched | None, list[Stretched]]]:
    """Tries each kind of fix, and shortens it by a third for as long as it works.

    A fix's size is its steps times its size per step. Once one has worked, only smaller ones are tried.

    Args:
        make_trial: Gives the trial of a change from a frame.
        step_budget: No further kind is tried once this many steps have been played.

    Returns:
        The smallest try that worked, if any did, and all those that failed.
    """
    best: Stretched | None = None
    failed: list[Stretched] = []
    proposed: set[str] = set()
    for fix in fixes:
        if step_budget <= 0:
            break
        steps = fix.most_steps
        if best is not None:
            steps = min(steps, math.ceil(best.proposal.size / fix.size_per_step) - 1)
        while steps > 0:
            change, text = fix.make(steps)
            if text in proposed:
                break
            proposed.add(text)
            proposal = Proposal(make_trial(fix.frame, change), steps * fix.size_per_step, text)
            tried = yield proposal
            step_budget -= tried.result.steps
            if not tried:
                failed.append(Stretched(fix, steps, proposal, tried.result))
                break
            best, steps = Stretched(fix, steps, proposal, tried.result), steps * 2 // 3
    return best, failed


def rescue_by_holding(
    controls: Controls, actions: Sequence[Array], make_trial: Callable[[Change], Trial], *, frames: range, failure: int
) -> Proposing[bool]:
    """Tries holding each action through some frames, a step each, and returns whether anything avoided a failure.

    An action that gets past the frame `failure`, only to fail later, is tried with a second action from that frame.
    """
    opening, size, survivors = f"From frame {frames.start}, holding", -frames.start, []
    for action in actions:
        trial = make_trial(held(controls, action, len(frames)))
        tried = yield Proposal(trial, size, f"{opening} {controls.describe(action)} avoids it.")
        if tried:
            return True
        if (tried.result.stopped_at or 0) > failure + _SURVIVED_FRAMES:
            survivors.append(action)
    for first, second in itertools.product(survivors, actions):
        rows = np.array([first if frame < failure else second for frame in frames])
        trial = make_trial(ActionOverride(rows.reshape(len(frames), *controls.shape)))
        text = (
            f"{opening} {controls.describe(first)}, then {controls.describe(second)} from frame {failure}, avoids it."
        )
        if (yield Proposal(trial, size, text)):
            return True
    return False


def with_helper(run: Run, trial: Trial, helper: str) -> Trial:
    """Has the built-in agent `helper` play on in a trial that would run out of the run's recorded actions.

    Such a trial would otherwise end early, and only seem to avoid the failure.
    """
    if trial.policy or run.outcome == "truncated" or (trial.horizon or 0) <= run.last_frame:
        return trial
    overrides = (each for each in trial.changes if isinstance(each, ActionOverride))
    if any(trial.frame + len(each.actions) == trial.horizon for each in overrides):
        return trial
    return with_changes(trial, TakeOver(helper, range(len(run.steps), sys.maxsize)))


def with_changes(trial: Trial, *changes: Change) -> Trial:
    """Returns a copy of a trial with further changes."""
    return dataclasses.replace(trial, changes=(*trial.changes, *changes))


def placebos_of(
    unchanged: Sequence[Trial], level: float = _PLACEBO_LEVEL, steps: int = _PLACEBO_STEPS
) -> tuple[Trial, ...]:
    """Makes a placebo of each of some trials, by giving each its own noise on the actions of its first steps."""
    return tuple(with_changes(trial, Noise(level, seed, steps)) for seed, trial in enumerate(unchanged))


def against_placebos(placebos: tuple[Trial, ...], change: Change) -> PlaceboTest:
    """Makes the test that plays each placebo again with a suspect's change."""
    return PlaceboTest(tuple(with_changes(trial, change) for trial in placebos), placebos)


def noisy_futures(trial: Trial, level: float) -> list[Trial]:
    """Lists copies of a trial that each have other noise on their actions. The same frame gives the same noise."""
    noise = functools.partial(Noise, level)
    return [with_changes(trial, noise(seed=trial.frame * FUTURES + index)) for index in range(FUTURES)]
