"""Playing a run again in the package that its scene was rebuilt from, to see whether its failure is there too."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import registry
from ..core.abilities import LocatesFailure
from ..core.address import short_agent_name
from ..core.columns import Array, Arrays
from ..core.errors import InputError
from ..core.originals import Original
from ..core.progress import Work
from ..core.run import Run
from ..core.runner import action_packer, failures_of, fill_frames, time_limit
from ..core.scene import Scene
from ..policies.contract import Agent
from ..policies.playing import checked_action, seed_of
from .players import actor_at, choose_player
from .rollout import Rollouts

CONFIRMS = "confirms"  # The key in `Run.info` for the uid of the run that this one repeats in the original.


@dataclass(frozen=True)
class Confirmation:
    """A run as the original played it, and how that compares with ours.

    Attributes:
        is_confirmed: Whether the gravest failure of ours happens there too. None if ours has none.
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
        policy = None if player.policy is None else rollouts.opened(player.policy)
        turns = _Turns(scene, run, actor, policy)
        is_open_ended = policy is not None and run.is_finished
        max_steps = time_limit(run) if is_open_ended else len(run.steps)
        theirs = yield from original.play(scene, run, python, turns.choose, max_steps)
    _take_over_facts(theirs, run, turns, player.policy or run.agent)
    ours_kinds, their_kinds = failures_of(scene, run), failures_of(scene, theirs)
    theirs.set_failures(their_kinds)
    parts_at, parting = original.parting(run, theirs)
    sentences = (
        _verdict(ours_kinds, their_kinds),
        _score("Ours", scene, run, ours_kinds),
        _score("The original", scene, theirs, their_kinds),
        parting,
        original.describe(run, theirs),
        turns.describe(samples=player.samples),
    )
    theirs.note = " ".join(sentences)
    is_confirmed = ours_kinds[0] in their_kinds if ours_kinds else None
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
        if step == 0:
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
    """Names the original's run, and gives it its agent's extras and the time limit of ours."""
    theirs.agent, theirs.name = agent_name, f"{run.name}, in the original" if run.name else "In the original"
    theirs.extras = {step: dict(extras) for step, extras in turns.extras.items()}
    theirs.info[CONFIRMS] = run.uid
    if not theirs.is_finished and run.is_finished and len(theirs.steps) == time_limit(run):
        theirs.set_outcome("truncated")


def _verdict(ours: tuple[str, ...], theirs: tuple[str, ...]) -> str:
    """Says whether the gravest of our kinds of failure is among the original's."""
    if not ours:
        return f"Ours does not fail, but the original does: {theirs[0]}." if theirs else "Neither run fails."
    if ours[0] in theirs:
        return f"The failure happens in the original too: {ours[0]}."
    instead = f" It fails in another way: {theirs[0]}." if theirs else ""
    return f"The failure ({ours[0]}) does not happen in this episode of the original.{instead}"


def _score(title: str, scene: Scene, run: Run, kinds: tuple[str, ...]) -> str:
    """A run's totals, and where it fails."""
    text = f"{title}: return {run.total_reward:.2f} and cost {run.total_cost:g} in {len(run.steps):,} steps"
    if kinds and isinstance(scene, LocatesFailure):
        return f"{text}, failing from frame {scene.failure_frame(run)}."
    return f"{text}."
