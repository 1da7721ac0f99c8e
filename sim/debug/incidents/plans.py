"""A search for actions that get past a failure, in a space of any number of dimensions.

A plan has a row of controls for each step from some frame on, with NaN wherever the policy is left to act. The search
starts from no change and from held actions. It then keeps the plan that has done best, and tries random changes to it.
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
_LEAST_TRIES, _TRIES_PER_STEP_OF_LEAD, _MOST_TRIES = 10, 8, 200
_STEP_BUDGET = 4000
_STEPS_PER_STEP_GAINED = 200  # A search that puts the failure off further and further earns more time.
_STEPS_PER_FORK = 10  # What going back to the frame costs, in the time of a step.
_TRIES_FOR_HOPE, _HOPEFUL_DELAY_STEPS = 25, 3  # Where nothing even delays a failure, the search gives up early.
_FEW_CONTROLS_SHARE = 0.8  # Of the changes to a plan. A robot mostly falls if all its controls are forced at once.


class PlanSearch:
    """Searches from one frame for a plan that works."""

    def __init__(
        self,
        controls: Controls,
        blank: Array,
        *,
        lead_steps: int,
        reach_steps: int | None,
        propose: Callable[[Array], Proposal],
        score: Callable[[Result], tuple[float, ...]],
        seed: int,
    ) -> None:
        """Sets the search up.

        Args:
            blank: The plan that changes as little as possible.
            lead_steps: How many steps lie between the frame and the failure.
            reach_steps: For about how many steps a failure builds up, or None if only the episode's end shows it.
            propose: Gives the proposal that tries a plan.
            score: Ranks the results of plans that did not work: the higher, the nearer one came.
        """
        self._controls, self._blank, self._lead_steps = controls, blank, lead_steps
        self._reach_steps = reach_steps
        self._propose, self._score = propose, score
        self._rng = np.random.default_rng(seed)

    def find(self, hints: Sequence[Array] = ()) -> Proposing[Array | None]:
        """Proposes plans, the `hints` first, until one works or the budget is spent. Returns that plan, or None."""
        openings = [*map(self._laid_over_blank, hints), self._blank, *self._held_plans()]
        tries = len(openings) + min(_LEAST_TRIES + _TRIES_PER_STEP_OF_LEAD * self._lead_steps, _MOST_TRIES)
        best, best_result, steps_left = self._blank, None, _STEP_BUDGET
        failed: dict[int, set[bytes]] = {}  # The part of each failed plan that was played, by its length.
        for index in range(tries):
            if steps_left <= 0 or (index >= len(openings) + _TRIES_FOR_HOPE and self._is_hopeless(best_result)):
                break
            if index < len(openings):
                plan = openings[index]
            else:
                plan = self._changed(best, best_result.steps if best_result else self._lead_steps)
                if self._reach_steps is None and index % 2:  # Rewards may show no way to a goal, so look afar too.
                    plan = self._random_plan()
            if any(plan[:steps].tobytes() in played for steps, played in failed.items()):
                continue
            tried = yield self._propose(plan)
            if tried:
                if len(without_blank_end(plan)) > tried.result.steps:  # Its text must not count steps never taken.
                    plan = plan[: tried.result.steps]
                    yield self._propose(plan)
                return plan
            failed.setdefault(tried.result.steps, set()).add(plan[: tried.result.steps].tobytes())
            steps_left -= tried.result.steps + _STEPS_PER_FORK
            if best_result is None or self._score(tried.result) >= self._score(best_result):
                if best_result is not None and self._reach_steps is not None:
                    gained = tried.result.steps - max(best_result.steps, self._lead_steps)
                    steps_left += _STEPS_PER_STEP_GAINED * max(gained, 0)
                best, best_result = plan, tried.result
        return None

    def _is_hopeless(self, best: Result | None) -> bool:
        """Returns whether even the best try so far failed about as soon as the run, for a failure that builds up."""
        if self._reach_steps is None or best is None:
            return False
        return best.steps < self._lead_steps + _HOPEFUL_DELAY_STEPS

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

    def _random_plan(self) -> Array:
        """Draws a plan that holds one random action after another, each for about as long."""
        usual_steps = max(len(self._blank) / self._rng.uniform(2, 8), 1)
        plan, start = self._blank.copy(), 0
        while start < len(plan):
            stop = start + math.ceil(usual_steps * self._rng.uniform(0.5, 1.5))
            plan[start:stop] = self._controls.random_action(self._rng)
            start = stop
        return plan

    def _changed(self, plan: Array, lasted_steps: int) -> Array:
        """Returns a copy of a plan that holds a random action over a random stretch, which starts before it failed."""
        rng, controls, changed = self._rng, self._controls, plan.copy()
        lasted_steps = min(max(lasted_steps, 1), len(plan))
        if self._reach_steps is None:
            length = math.ceil(0.7 * lasted_steps * rng.random() ** 2)
            start = int(rng.integers(-length // 2, lasted_steps))
        else:
            reach = min(self._reach_steps, lasted_steps + 4)
            length = math.ceil(0.4 * reach * rng.random())
            start = lasted_steps - math.ceil(1.3 * reach * rng.random())
        stretch, action = slice(max(start, 0), max(start, 0) + length), controls.random_action(rng)
        chosen = np.arange(len(controls))
        if rng.random() < _FEW_CONTROLS_SHARE:
            chosen = rng.permutation(chosen)[: math.ceil(len(controls) / 4)]
        changed[stretch, chosen] = action[chosen]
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
    forced_steps = int((~np.isnan(plan)).any(axis=1).sum())
    if forced_steps < len(plan):
        return f"changing the actions in {forced_steps} of the next {len(plan)} steps"
    return f"changing the actions for the next {len(plan)} steps"
