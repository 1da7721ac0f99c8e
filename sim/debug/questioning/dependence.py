"""How much a policy's action at one frame depends on each input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.progress import Progress, Work
from .held import PolicyAtFrame
from .inputs import VariedInput, input_parts

_LEAST_FULL_SCALE = 0.05  # So that a frame at which nothing matters much does not light up.
_PAIRS = 48
_STANDARD_ERRORS = 5.0  # With 48 pairs, noise passes this in about one comparison of 100,000.
_MOST_REPLAYED_STEPS = 2_000_000
_ROUNDING = 1e-6
_NOISY = "It acts differently each time that it is asked, so only changes of its mean that stand clear of that count."

Respond = Callable[[Any], Array]


class PartDependence(NamedTuple):
    """How much the action depends on each input of one part of the observation.

    Attributes:
        values: What was observed: a flat row of numbers, or an image with its rows and columns first.
        effects: A row with one for each `stretch` numbers, or for an image a grid. NaN for an input that could not be
            changed: a number that never varied in the run, or a region that is blank already.
    """

    name: str
    values: Array
    effects: Array
    stretch: int

    @property
    def is_image(self) -> bool:
        """Whether its inputs are the regions of an image."""
        return self.effects.ndim == 2


@dataclass(frozen=True, eq=False)
class Dependence:
    """The effect of each input on the action at one frame: the most by which changing it moves any control.

    Attributes:
        measure: What an effect is a share of, in words that can follow "20%".
        note: Anything that limits the result, in a sentence, or "".
    """

    frame: int
    parts: tuple[PartDependence, ...]
    measure: str
    note: str

    @property
    def largest(self) -> float:
        """The largest effect of any input."""
        return max((float(np.nan_to_num(part.effects).max(initial=0.0)) for part in self.parts), default=0.0)

    @property
    def full_scale(self) -> float:
        """The effect that gets the full tint."""
        return max(self.largest, _LEAST_FULL_SCALE)

    def levels(self) -> dict[str, Array]:
        """The tints from 0 to 1, by the name of the part: one for each number of a vector, or an image's grid."""
        levels, full_scale = {}, self.full_scale
        for part in self.parts:
            shares = np.nan_to_num(part.effects) / full_scale
            levels[part.name] = shares if part.is_image else shares.repeat(part.stretch)[: len(part.values)]
        return levels


def measuring_dependence(policy: PolicyAtFrame) -> Work[Dependence]:
    """Changes one input at a time, and asks the policy again with the memory that it had at the frame.

    That also gives a policy that samples the same random numbers. One whose answers still vary is asked many times.
    """
    parts = input_parts(policy.scene, policy.run, policy.observation)
    if not parts:
        raise InputError("This observation holds no numbers, so there is nothing to tint.")
    inputs = [each for part in parts for each in part.inputs]
    respond, measure = _responder(policy)
    effects = yield from _exact_effects(respond, policy.observation, inputs)
    if effects is not None:
        note = policy.doubt()
    elif 4 * _PAIRS * len(inputs) * policy.replayed_steps > _MOST_REPLAYED_STEPS:
        raise InputError(
            "It acts differently each time, and rebuilding its memory for every try would take too long. "
            "Seed it in its reset, or give it snapshot and restore."
        )
    else:
        effects, note = (yield from _mean_effects(respond, policy.observation, inputs)), _NOISY
    by_part = np.split(effects, np.cumsum([len(part.inputs) for part in parts])[:-1])
    found = (
        PartDependence(part.name, part.values, own.reshape(part.shape), part.stretch)
        for part, own in zip(parts, by_part, strict=True)
    )
    return Dependence(policy.frame, tuple(found), measure, note)


def _responder(policy: PolicyAtFrame) -> tuple[Respond, str]:
    """The function that gives the policy's answer to an observation as a row of shares, and what those are of."""
    controls = policy.controls
    space: Any = policy.scene.describe().action_space
    widths = np.where(controls.high > controls.low, controls.high - controls.low, np.inf)

    def ask(observation: Any) -> tuple[Array, Any]:
        """The flat action and the extras, with the memory of the frame."""
        policy.rewind()
        action, extras = policy.choose(observation)
        return np.ravel(action).astype(float), extras

    def within_ranges(observation: Any) -> Array:
        """Each control as a share of its range. One that is past a bound counts as at it."""
        return ask(observation)[0].clip(space.low.ravel(), space.high.ravel()) / widths

    def chances(observation: Any) -> Array:
        """The chance of each choice, as the policy reports it."""
        return np.nan_to_num(ask(observation)[1]["probabilities"].astype(float).ravel())

    def chosen(observation: Any) -> Array:
        """For each control and each of its choices, 1 if the policy takes it, and else 0."""
        taken = zip(controls.low, controls.high, ask(observation)[0], strict=True)
        return np.concatenate([np.arange(low, high + 1) == choice for low, high, choice in taken]).astype(float)

    if not controls.is_discrete:
        return within_ranges, "of a control's range"
    reported = ask(policy.observation)[1].get("probabilities")
    has_chances = reported is not None and reported.dtype.kind == "f"
    return chances if has_chances else chosen, "in a choice's chance"


def _exact_effects(respond: Respond, observation: Any, inputs: Sequence[VariedInput]) -> Work[Array | None]:
    """The effect of each input, from one answer to each trial, or None if the policy does not repeat itself.

    The unchanged observation is shown again after every input, which finds out noise and hidden memory alike.
    """
    usual, effects = respond(observation), np.full(len(inputs), np.nan)
    for index, each in enumerate(inputs):
        yield Progress(index, len(inputs))
        if not each.trials:
            continue
        changes = [np.abs(respond(each.changed(observation, values)) - usual).max() for values in each.trials]
        effects[index] = max(changes) if max(changes) > _ROUNDING else 0.0
        # A rare random action could pass for an effect, so an effect must come a second time.
        if effects[index]:
            again = respond(each.changed(observation, each.trials[int(np.argmax(changes))]))
            if abs(np.abs(again - usual).max() - effects[index]) > _ROUNDING:
                return None
        if np.abs(respond(observation) - usual).max() > _ROUNDING:
            return None
    return effects


def _mean_effects(respond: Respond, observation: Any, inputs: Sequence[VariedInput]) -> Work[Array]:
    """The effect of each input on the policy's mean answer. One that noise could explain counts as 0."""
    rng, effects = np.random.default_rng(0), np.full(len(inputs), np.nan)
    for index, each in enumerate(inputs):
        yield Progress(index, len(inputs))
        changes = [_mean_change(respond, observation, each.changed(observation, values), rng) for values in each.trials]
        effects[index] = max(changes, default=np.nan)
    return effects


def _mean_change(respond: Respond, observation: Any, changed: Any, rng: np.random.Generator) -> float:
    """The largest mean difference between the answers to two observations that stands clear of the noise, or 0."""
    differences = []
    # Each comes first in half of the pairs, at random, so that neither a drift nor a rhythm can pass for an effect.
    for is_changed_first in rng.permutation(_PAIRS) % 2:
        if is_changed_first:
            differences.append(respond(changed) - respond(observation))
        else:
            differences.append(-respond(observation) + respond(changed))
    means = np.abs(np.mean(differences, axis=0))
    errors = np.std(differences, axis=0, ddof=1) / np.sqrt(_PAIRS)
    return float(means[means > _STANDARD_ERRORS * errors + _ROUNDING].max(initial=0.0))
