"""A search for actions that get past a failure, in a space of any number of dimensions.

A plan has a row of controls for each step from some frame on, with NaN wherever the policy is left to act. The search
starts from held actions. It then keeps the plan that has done best, and tries random changes to it.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...core.columns import Array
from ...core.text.plurals import counted
from ...core.trials import Proposal, Proposing, Result
from ..controls import Controls

_HELD_ACTIONS = 9
_LEAST_TRIES, _TRIES_PER_STEP_OF_LEAD, _MOST_TRIES = 10, 2, 80
_STEP_BUDGET = 4000
_ONE_CONTROL_SHARE = 0.3  # Of the changes to a plan. The others set every control.


class PlanSearch:
    """Searches from one frame for a plan that works."""

    def __init__(
        self,
        controls: Controls,
        blank: Array,
        *,
        lead_steps: int,
        propose: Callable[[Array], Proposal],
        score: Callable[[Result], tuple[float, ...]],
        seed: int,
    ) -> None:
        """Sets the search up.

        Args:
            blank: The plan that changes as little as possible.
            lead_steps: How many steps lie between the frame and the failure.
            propose: Gives the proposal that tries a plan.
            score: Ranks the results of plans that did not work: the higher, the nearer one came.
        """
        self._controls, self._blank, self._lead_steps = controls, blank, lead_steps
        self._propose, self._score = propose, score
        self._rng = np.random.default_rng(seed)

    def find(self, hints: Sequence[Array] = ()) -> Proposing[Array | None]:
        """Proposes plans, the `hints` first, until one works or the budget is spent. Returns that plan, or None."""
        openings = list(itertools.chain(map(self._laid_over_blank, hints), self._held_plans()))
        tries = min(_LEAST_TRIES + _TRIES_PER_STEP_OF_LEAD * self._lead_steps, _MOST_TRIES)
        best, best_result, steps_left, seen = self._blank, None, _STEP_BUDGET, set[bytes]()
        for index in range(max(tries, len(openings))):
            if steps_left <= 0:
                break
            if index < len(openings):
                plan = openings[index]
            else:
                plan = self._changed(best, best_result.steps if best_result else self._lead_steps)
            if plan.tobytes() in seen:
                continue
            seen.add(plan.tobytes())
            tried = yield self._propose(plan)
            if tried:
                if len(without_blank_end(plan)) > tried.result.steps:  # Its text must not count steps never taken.
                    plan = plan[: tried.result.steps]
                    yield self._propose(plan)
                return plan
            steps_left -= tried.result.steps
            if best_result is None or self._score(tried.result) >= self._score(best_result):
                best, best_result = plan, tried.result
        return None

    def _held_plans(self) -> Iterator[Array]:
        """Yields plans that hold one coarse action: until the failure, and then throughout."""
        actions = self._controls.coarse_actions(self._rng, _HELD_ACTIONS)
        for steps, action in itertools.product((self._lead_steps, len(self._blank)), actions):
            yield self._laid_over_blank(np.tile(action, (steps, 1)))

    def _laid_over_blank(self, rows: Array) -> Array:
        """Returns the blank plan with some rows in place of its first ones. NaN in them changes nothing."""
        plan, count = self._blank.copy(), min(len(rows), len(self._blank))
        plan[:count] = np.where(np.isnan(rows[:count]), plan[:count], rows[:count])
        return plan

    def _changed(self, plan: Array, lasted_steps: int) -> Array:
        """Returns a copy of a plan that holds a random action over a random stretch, which starts before it failed."""
        rng, changed = self._rng, plan.copy()
        reach = min(max(lasted_steps, 1), len(plan))
        # Most lengths are a fair share of the plan, since a short change seldom turns a failure round.
        length = math.ceil(reach * rng.random() ** 2 * 0.7)
        start = max(int(rng.integers(-length // 2, reach)), 0)
        action = self._controls.random_action(rng).round(2)
        action = action.clip(self._controls.low, self._controls.high)
        if rng.random() < _ONE_CONTROL_SHARE:
            control = int(rng.integers(len(action)))
            changed[start : start + length, control] = action[control]
        else:
            changed[start : start + length] = action
        return changed


def without_blank_end(plan: Array) -> Array:
    """Cuts a plan off after the last step in which it forces anything."""
    forced = np.flatnonzero(~np.isnan(plan).all(axis=1))
    return plan[: int(forced.max(initial=-1)) + 1]


def is_held(plan: Array) -> bool:
    """Returns whether every step of a plan forces the same action."""
    return np.array_equal(plan, np.broadcast_to(plan[0], plan.shape), equal_nan=True)


def describe_plan(controls: Controls, plan: Array) -> str:
    """Puts a plan into words that can be a sentence's subject, such as "holding thrust at 1 for 8 steps"."""
    plan = without_blank_end(plan)
    if not len(plan):
        return "playing on"
    if is_held(plan):
        return f"holding {controls.describe(plan[0])} for {counted(len(plan), 'step')}"
    return f"changing the actions over the next {len(plan)} steps"
