"""The experiments that suit a policy and its scene."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...core.columns import Array
from ...core.experiments import MEMORY, InputNeed
from ...core.progress import Work
from ...core.text.plurals import counted
from ...debug.controls import Controls
from ...debug.workers import SharedPolicy
from ...policies.loading import split_agent
from .bench import AT_RANDOM, RANDOM_POLICY, EpisodeBench
from .checkpoints import checkpoint_name, for_any_task, with_option
from .conditions import Condition, InputNoise
from .omens import foretelling
from .parts import ObservationPart, Seen, spreads_of
from .probing import Reactions, finding_dead_ranges

_PLACEBO_SHARE, _NOISE_SHARE = 0.02, 0.05  # Of each input's spread.
_ACTION_NOISE_LEVEL, _RANDOM_ACTION_CHANCE = 0.04, 0.02
_DELAY_S, _MOST_DELAY_STEPS = 0.04, 3
_LONGEST_REAL_TIME_STEP_S = 0.2
_LEAST_COSTLY_SHARE, _LEAST_FAILING_SHARE = 0.25, 0.5  # Of the episodes.
_CLEAR_WARNING = 0.85
_MOST_SEARCHED_INPUTS, _LEAST_DEAD_SHARE, _LEAST_COSTS_BEGUN = 64, 0.25, 8
_LAST_SHARE = 0.1  # Of an episode's steps. These count as just before the failure that ended it.


@dataclass(frozen=True, kw_only=True, eq=False)
class PolicyExperiment:
    """A condition, with the question that playing it answers.

    Attributes:
        question: Whether the policy "uses" something that is taken from it, or "withstands" something done to it.
        part: What is blinded, if that is the change.
        purpose: What no policy can do without it, as the scene says, or "".
        warns_of_cost: Whether the policy runs up costs, and that part shows when one is near.
        failure_warning: How well that part shows that a failure is near, up to 1, if most episodes end in one.
        advice: What to try if the policy does not withstand it.
        may_help: Whether the policy might as well have been played this way, so that a gain is a finding too.
        at_random: Random play in the same scene.
    """

    question: Literal["uses", "withstands"]
    subject: str
    condition: Condition
    part: ObservationPart | None = None
    purpose: str = ""
    warns_of_cost: bool = False
    failure_warning: float = 0.0
    advice: str = ""
    may_help: bool = False
    at_random: Condition = AT_RANDOM


def placebo_of(bench: EpisodeBench) -> Condition | None:
    """Makes the placebo, a slight bias that means nothing, or returns None if no input can take one."""
    spreads = spreads_of(bench.scene.describe(), bench.seen())
    if not spreads:
        return None
    deviations = {path: _PLACEBO_SHARE * spread for path, spread in spreads.items()}
    return Condition(words="a placebo", input_noise=InputNoise(deviations, is_steady=True))


def blindings(bench: EpisodeBench, parts: Sequence[ObservationPart]) -> Iterator[PolicyExperiment]:
    """Yields an experiment that blinds each part, and one that wipes the memory of a policy that may have one."""
    for part in parts:
        condition = Condition(words=f"{part.name} blinded", blinded=(part,))
        yield PolicyExperiment(question="uses", subject=part.name, condition=condition, part=part)
    if bench.traits.has_memory and any(len(run.steps) > 1 for run in bench.runs):
        condition = Condition(words="its memory wiped at every step", wipes_memory=True)
        yield PolicyExperiment(question="uses", subject=MEMORY, condition=condition)


def with_purposes(bench: EpisodeBench, experiments: Sequence[PolicyExperiment]) -> list[PolicyExperiment]:
    """Notes in each blinding what its part is good for: as the scene says, or else as the ordinary episodes show."""
    needs = bench.variants.input_needs()
    costly = [(seen, run.costs > 0) for seen, run in zip(bench.seen(), bench.runs, strict=True) if run.total_cost > 0]
    if len(costly) < _LEAST_COSTLY_SHARE * len(bench.runs):
        costly = []
    failing, noted = _last_steps_of_failures(bench), []
    for experiment in experiments:
        need, part = needs.get(experiment.subject, InputNeed("")), experiment.part
        if need.is_for_cost and not costly:
            need = InputNeed("")
        experiment = dataclasses.replace(experiment, purpose=need.purpose, warns_of_cost=need.is_for_cost)
        if part is not None and not needs:
            experiment = dataclasses.replace(
                experiment,
                warns_of_cost=foretelling(part, costly) >= _CLEAR_WARNING,
                failure_warning=foretelling(part, failing),
            )
        noted.append(experiment)
    return noted


def blinding_ranges(
    bench: EpisodeBench, experiments: Sequence[PolicyExperiment], reactions: Reactions
) -> Work[list[PolicyExperiment]]:
    """Makes an experiment for each wide range that moves no action, in a part that matters and is otherwise used."""
    wholes = [
        (each, each.part)
        for each in experiments
        if each.part is not None and not each.part.is_image and (each.purpose or each.warns_of_cost)
        if 1 < len(each.part.fill) <= _MOST_SEARCHED_INPUTS and not bench.changes_nothing(each.condition)
    ]
    uses_memory = any(each.part is None and reactions.sizes[each.condition] for each in experiments)
    dead_ranges = yield from finding_dead_ranges(bench, [part for _, part in wholes], uses_memory=uses_memory)
    found = []
    for (whole, part), places in zip(wholes, dead_ranges, strict=True):
        if _LEAST_DEAD_SHARE * len(part.fill) <= len(places) < len(part.fill):
            # A sound driver may well ignore what lies behind it.
            matters = whole.warns_of_cost and _costs_start_in(bench, part, places)
            narrow = part.narrowed(places)
            experiment = PolicyExperiment(
                question="uses",
                subject=narrow.name,
                condition=Condition(words=f"{narrow.name} blinded", blinded=(narrow,)),
                part=narrow,
                purpose=whole.purpose if matters else "",
                warns_of_cost=matters,
            )
            found.append(experiment)
    return found


def _costs_start_in(bench: EpisodeBench, part: ObservationPart, places: range) -> bool:
    """Returns whether, where a cost begins, a part's most unusual number lies in a range at least half of the time."""
    unusual = []
    for seen, run in zip(bench.seen(), bench.runs, strict=True):
        begins = np.diff((run.costs > 0).astype(int), prepend=0) > 0
        unusual += np.abs(part.values_in(seen)[begins] - part.fill).argmax(axis=1).tolist()
    return len(unusual) >= _LEAST_COSTS_BEGUN and 2 * sum(place in places for place in unusual) >= len(unusual)


def _last_steps_of_failures(bench: EpisodeBench) -> list[tuple[Seen, Array]]:
    """Lists what was seen in each episode that ended in failure, with flags for its last steps, if most ended so."""
    failing = []
    for seen, run, failure in zip(bench.seen(), bench.runs, bench.fatal_failures, strict=True):
        count = len(run.steps)
        if failure:
            failing.append((seen, np.arange(count) >= count - max(_LAST_SHARE * count, 1)))
    return failing if len(failing) >= _LEAST_FAILING_SHARE * len(bench.runs) else []


def stresses(bench: EpisodeBench, main_part: ObservationPart | None) -> Iterator[PolicyExperiment]:
    """Yields the mild changes that a policy ought to withstand. `main_part` is the one that it reacts to most."""
    info = bench.scene.describe()
    for other in bench.variants.other_setups():
        yield PolicyExperiment(
            question="withstands",
            subject=other.subject,
            condition=Condition(words=other.words, spec=other.spec, policy=for_any_task(bench.policy)),
            advice=other.advice,
            at_random=Condition(words=f"random actions and {other.words}", spec=other.spec, policy=RANDOM_POLICY),
        )
    # A policy that holds its inputs still would otherwise be given next to no noise.
    spreads, at_random = spreads_of(info, bench.seen()), bench.seen(AT_RANDOM)
    wider = spreads_of(info, [*bench.seen(), *at_random])
    if spreads:
        noise = InputNoise({path: _NOISE_SHARE * np.maximum(each, wider[path]) for path, each in spreads.items()})
        condition = Condition(words=f"noise of {_NOISE_SHARE:.0%} of each input's spread", input_noise=noise)
        yield _stress("observation noise", condition, "Train with noise on the observations, or smooth them.")
    if main_part is not None and _runs_in_real_time(bench, main_part, has_measurements=bool(spreads)):
        steps = min(max(round(_DELAY_S / info.frame_s), 1), _MOST_DELAY_STEPS)
        condition = Condition(words=f"its actions {counted(steps, 'step')} late", delay_steps=steps)
        yield _stress("delay", condition, "Train with a random delay, or penalise sudden changes of action.")
        yield from _action_noise(info.action_space)
    yield from _other_way_of_choosing(bench.policy)


def _runs_in_real_time(bench: EpisodeBench, main_part: ObservationPart, *, has_measurements: bool) -> bool:
    """Returns whether a scene flows. In a game of turns, or a quiz, no policy can afford to be late."""
    info = bench.scene.describe()
    if info.is_puzzle:
        return False
    if main_part.is_image:
        return info.frame_s <= _LONGEST_REAL_TIME_STEP_S
    # A tight controller leaves nothing of an error from one step to the next, so random play is asked too.
    plays = filter(None, (bench.seen(), bench.seen(AT_RANDOM)))
    return has_measurements and any(main_part.lasts_in(seen) for seen in plays)


def _stress(subject: str, condition: Condition, advice: str, *, may_help: bool = False) -> PolicyExperiment:
    """Makes the experiment that asks whether the policy withstands a condition."""
    return PolicyExperiment(
        question="withstands", subject=subject, condition=condition, advice=advice, may_help=may_help
    )


def _action_noise(space: Any) -> Iterator[PolicyExperiment]:
    """Yields the experiment that disturbs the actions, if they are a plain array."""
    if space.shape is None:
        return
    if Controls(space).is_discrete:
        words = f"{_RANDOM_ACTION_CHANCE:.0%} of its actions random"
        condition = Condition(words=words, action_noise=_RANDOM_ACTION_CHANCE)
    else:
        words = f"noise of {_ACTION_NOISE_LEVEL / 2:.0%} of each action's range"
        condition = Condition(words=words, action_noise=_ACTION_NOISE_LEVEL)
    yield _stress("action noise", condition, "Train with noise on the actions, so that it learns to recover.")


def _other_way_of_choosing(policy: SharedPolicy) -> Iterator[PolicyExperiment]:
    """Yields the experiment in which a checkpoint samples its actions, or takes the likeliest if it usually samples."""
    name = checkpoint_name(policy)
    if name is None:
        return
    target, options = split_agent(name)
    is_deterministic = options.get("deterministic", Path(target).suffix.lower() != ".onnx")
    words = "sampled actions" if is_deterministic else "deterministic actions"
    condition = Condition(words=words, policy=with_option(policy, "deterministic", not is_deterministic))
    advice = f"Play it with {words}: add ,deterministic={str(not is_deterministic).lower()} to the agent."
    yield _stress(words, condition, advice, may_help=True)
