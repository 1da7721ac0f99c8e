"""Playing a run again in the package that its scene was rebuilt from, to see whether its failure is there too."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import registry
from ..core.address import short_agent_name
from ..core.columns import Array, Arrays
from ..core.errors import InputError
from ..core.experiments import Incident, Proposes
from ..core.originals import Original
from ..core.progress import Work
from ..core.run import Run
from ..core.runner import action_packer, failures_of, fill_frames, time_limit
from ..core.scene import Scene
from ..core.text.plurals import counted
from ..policies.contract import Agent
from ..policies.playing import checked_action, seed_of
from .players import actor_at, choose_player, was_hampered
from .rollout import Rollouts

CONFIRMS = "confirms"  # The key in `Run.info` for the uid of the run that this one repeats in the original.
_SAME_MOMENT_FRAMES = 10  # Failures of one kind count as the same if no more than this lies between them.


@dataclass(frozen=True)
class Confirmation:
    """A run as the original played it, and how that compares with ours.

    Attributes:
        is_confirmed: Whether our gravest failure happens there too, at that moment. None if ours has none.
        parts_at: The first frame at which the two are apart, or None.
        sentences: The verdict first, then both scores, where they part, and what played.
    """

    run: Run
    is_confirmed: bool | None
    parts_at: int | None
    sentences: tuple[str, ...]
    warning: str = ""


def original_for(run: Run) -> Original:
    """The original in which a run can be played again. Raises `InputError` if there is none."""
    original = registry.simulators()[run.spec.simulator].original(run.spec)
    if original is None:
        raise InputError(f"Playhead can play no original of {run.spec.address}. Give a run of a Goal or Fading task.")
    if not len(run.steps):
        raise InputError("This run has no steps to confirm. Let an agent play it first.")
    if was_hampered(run):
        raise InputError(
            "An experiment changed what this run's agent saw or did, and the original cannot repeat that. Confirm a "
            "run without such a change."
        )
    original.check(run)
    return original


def confirming(run: Run, python: str, agent: Any = None, folder: Path | None = None) -> Work[Confirmation]:
    """Has a run's policy play its episode again in the original.

    Args:
        python: An interpreter that has the original's package.
        agent: The policy, as `open_policy` takes it. With None it is the run's own, unless that is the user's code.
        folder: Where the run's file lies. A checkpoint with a relative path is looked for there too.
    """
    original, scene = original_for(run), registry.build(run.spec)
    fill_frames(scene, run)
    actor = actor_at(run, run.last_frame)
    with Rollouts(scene, run) as rollouts:
        player = choose_player(rollouts, agent, actor, folder)
        if player.awaits_consent:
            raise InputError(
                f"This run's agent is code, which runs only if you name it. Add --agent {short_agent_name(actor)}."
            )
        policy = None if player.policy is None else rollouts.agent_named(player.policy)
        turns = _Turns(scene, run, actor, policy)
        is_open_ended = policy is not None and run.is_finished
        max_steps = time_limit(run) if is_open_ended else len(run.steps)
        theirs = yield from original.play(scene, run, python, turns.choose, max_steps)
    _take_over_facts(theirs, run, turns, player.policy or run.agent)
    theirs.set_failures(failures_of(scene, theirs))
    is_confirmed, verdict = compare_failures(scene, run, theirs)
    parts_at, parting = original.parting(run, theirs)
    sentences = (
        verdict,
        _score("Ours", run),
        _score("The original", theirs),
        parting,
        original.describe(run, theirs),
        turns.describe(samples=player.samples),
    )
    theirs.note = " ".join(sentences)
    return Confirmation(theirs, is_confirmed, parts_at, sentences, player.warning)


class _Turns:
    """Chooses each action in the original: the policy's own, but the run's where somebody else acted in that."""

    def __init__(self, scene: Scene, run: Run, actor: str, policy: Agent | None) -> None:
        self.extras: dict[int, Arrays] = {}
        self._run, self._policy, self._pack = run, policy, action_packer(scene)
        self._others_steps = {step for step, each in enumerate(run.actors) if each != actor}

    def choose(self, step: int, observation: Any) -> Array:
        """The action for a step."""
        if self._policy is None:
            return self._run.action_at(step)
        if step == 0 or step in self._run.memory_wipes:
            self._policy.reset(seed_of(self._run))
        if step in self._others_steps and not self._policy.has_memory:
            return self._run.action_at(step)
        action, extras = self._policy.act(observation)
        if step in self._others_steps:
            return self._run.action_at(step)
        if extras:
            self.extras[step] = extras
        with checked_action(self._policy, action, step):
            return self._pack(action)

    def describe(self, *, samples: bool) -> str:
        """Says who played."""
        if self._policy is None:
            return "The run's own agent is not at hand, so its actions were repeated blindly. Name one with --agent."
        text = f"{short_agent_name(self._policy.name)} played there, from the original's observations."
        if self._others_steps:
            text += f" In the {len(self._others_steps):,} steps that others took here, their actions were repeated."
        if samples:
            text += " It samples its actions, so the runs may part by chance."
        return text


def _take_over_facts(theirs: Run, run: Run, turns: _Turns, agent_name: str) -> None:
    """Names the original's run, and gives it its agent's extras, and the memory wipes and time limit of ours."""
    theirs.agent, theirs.name = agent_name, f"{run.name}, in the original" if run.name else "In the original"
    theirs.extras = {step: dict(extras) for step, extras in turns.extras.items()}
    theirs.info[CONFIRMS] = run.uid
    for step in run.memory_wipes:
        if step < len(theirs.steps):
            theirs.note_memory_wipe(step)
    if not theirs.is_finished and run.is_finished and len(theirs.steps) == time_limit(run):
        theirs.set_outcome("truncated")


def compare_failures(scene: Scene, ours: Run, theirs: Run) -> tuple[bool | None, str]:
    """Whether our gravest failure happens in the original's run too, or None if we have none, and that in words.

    One of the same kind at another moment does not confirm it. A long episode has many chances to fail.
    """
    our_failures, their_failures = _gravest_first(scene, ours), _gravest_first(scene, theirs)
    if not our_failures:
        if not their_failures:
            return None, "Neither run fails."
        return None, f"Ours does not fail, but the original does: {_named(their_failures[0])}."
    gravest, *others = our_failures
    twin = _twin_of(gravest, their_failures)
    if twin is not None:
        text = f"The failure happens in the original too: {_named(gravest)}"
        text += "." if twin.frame == gravest.frame else f" here, and from frame {twin.frame} there."
    else:
        text = f"The failure ({_named(gravest)}) does not happen in the original."
        alike = [each for each in their_failures if each.kind == gravest.kind]
        if alike:
            text += f" It fails in that way at another moment, from frame {alike[0].frame}."
        elif their_failures:
            text += f" It fails in another way: {_named(their_failures[0])}."
    if others:
        shared_count = sum(_twin_of(each, their_failures) is not None for each in others)
        text += f" Other failures of ours that happen there: {shared_count} of {len(others)}."
    return twin is not None, text


def _gravest_first(scene: Scene, run: Run) -> list[Incident]:
    """A run's failures by the gravity of their kinds, and then in frame order."""
    if not isinstance(scene, Proposes):
        return []
    rank_by_kind = {kind: rank for rank, kind in enumerate(failures_of(scene, run))}
    failures = [each for each in scene.incidents(run) if each.is_listed or each.kind in rank_by_kind]
    return sorted(failures, key=lambda each: rank_by_kind.get(each.kind, len(rank_by_kind)))


def _twin_of(failure: Incident, candidates: Sequence[Incident]) -> Incident | None:
    """The first of some failures that is of the same kind as one, and comes at the same moment."""
    start, stop = failure.span.start - _SAME_MOMENT_FRAMES, failure.span.stop + _SAME_MOMENT_FRAMES
    for each in candidates:
        if each.kind == failure.kind and each.span.start <= stop and each.span.stop >= start:
            return each
    return None


def _named(failure: Incident) -> str:
    return f"{failure.kind} from frame {failure.frame}"


def _score(title: str, run: Run) -> str:
    return f"{title}: return {run.total_reward:.2f} and cost {run.total_cost:g} in {counted(len(run.steps), 'step')}."
