"""Who plays on after each change of an experiment."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.address import short_agent_name
from ..core.errors import PlayheadError
from ..core.run import EXPERIMENT, INPUTS_REPLACED, UNDER_CONDITION, Run
from ..policies.host import PolicySpec
from ..policies.loading import AGENT_FILE_SUFFIXES, is_built_in, split_agent
from .rollout import Rollouts

_COMPARED_STEPS = 40
_ACTION_TOLERANCE = 1e-3  # Imported observations are float32, and a network rounds differently on another machine.
_LEAST_AGREEMENT = 0.9  # That rounding can also tip a close choice.
_UNHAMPERED = "An experiment hampered this run's agent. It plays on unhampered, which alone may avoid the failure."
_REPEATS = "The run's actions repeat after each change"


class Player(NamedTuple):
    """Who plays on in experiments: a policy as trials name it, or None for the run's actions. `text` says why.

    Attributes:
        samples: Whether it acts differently each time that it is put in the same situation.
        warning: Something about the policy that the user should see, or "".
        awaits_consent: Whether the actions repeat only because the user has not chosen the code that took them.
    """

    policy: str | None
    text: str
    samples: bool = False
    warning: str = ""
    awaits_consent: bool = False


def actor_at(run: Run, frame: int) -> str:
    """Names who was playing at a frame. An action that an experiment forced leaves the turn with the agent before."""
    agents = (turn.agent for turn in reversed(run.turns) if turn.frame <= frame and turn.agent != EXPERIMENT)
    return next(agents, run.agent)


def was_hampered(run: Run) -> bool:
    """Returns whether an experiment changed what a run's agent saw or did, in a way that its branches do not repeat."""
    return any(label == INPUTS_REPLACED or label.startswith(UNDER_CONDITION) for label in run.labels)


def choose_player(rollouts: Rollouts, agent: Any, actor: str, folder: Path | None = None) -> Player:
    """Picks who plays on: the agent named, else the actor if that runs no code of the user's, else the run's actions.

    Args:
        actor: Who acted at the failure. After a take-over, that may not be the run's own agent.
        folder: Where the run's file lies. A checkpoint with a relative path is looked for there too.
    """
    run = rollouts.run
    if rollouts.scene.describe().is_puzzle:
        return Player(None, "An attempt is one action, so no agent plays on after a change.")
    if agent is not None:
        opened = rollouts.open(agent)
        samples = not is_built_in(opened.name, run.spec) and _samples(rollouts, opened.name)
        text = f"{short_agent_name(opened.name)} plays on after each change."
        warning = f"{opened.warning} {_UNHAMPERED}".strip() if was_hampered(run) else opened.warning
        return Player(opened.name, text, samples, warning)
    if was_hampered(run):
        return Player(None, f"{_REPEATS}, since an experiment hampered its agent, which would now play unhampered.")
    if is_built_in(actor, run.spec):
        return Player(actor, _plays_on(run, actor, "agent", actor))
    if names_code(actor):
        text = f"{_REPEATS}, since its agent is code, which runs only if you choose it."
        return Player(None, text, awaits_consent=True)
    if (target := checkpoint_of(actor)) is None:
        return Player(None, f"{_REPEATS}, since no agent was named.")
    player = Player(None, f"{_REPEATS}, since its checkpoint {short_agent_name(target)} was not found.")
    for name in checkpoints_at_hand(actor, target, folder):
        player = _own_checkpoint(rollouts, actor, name)
        if player.policy is not None:
            break
    return player


def checkpoints_at_hand(actor: str, target: str, folder: Path | None) -> list[str]:
    """Names an actor by each file that its path `target` may mean: from the working folder, and then from `folder`."""
    places = [Path()] if folder is None else [Path(), folder]
    paths = (str(place / Path(target).expanduser()) for place in places)
    return [path + actor.removeprefix(target) for path in paths if registry.is_file(path)]


def _plays_on(run: Run, actor: str, noun: str, shown: str) -> str:
    """Says in a sentence that the one who acted plays on. `noun` is "agent" or "checkpoint", and `shown` its name."""
    who = f"The run's own {noun}" if actor == run.agent else f"The {noun} that acted there"
    return f"{who}, {shown}, plays on after each change."


def names_code(actor: str) -> bool:
    """Returns whether an agent's name means code, which a name in a file must never start."""
    try:
        return PolicySpec(actor).runs_code
    except PlayheadError:
        return False


def checkpoint_of(actor: str) -> str | None:
    """Returns the path in an agent's name if that names a file of weights on this machine, and otherwise None."""
    try:
        is_on_a_server = actor.replace("\\", "/").startswith("//")
        target = "" if is_on_a_server else split_agent(actor)[0]
        return target if Path(target).expanduser().suffix.lower() in AGENT_FILE_SUFFIXES else None
    except (PlayheadError, RuntimeError):  # Options that cannot be read, or the home of an unknown user.
        return None


def _own_checkpoint(rollouts: Rollouts, actor: str, name: str) -> Player:
    """Opens the checkpoint that an actor names as the player, if it still takes the run's actions.

    Training writes over its files, so the name alone proves nothing. If it does not, the run's actions repeat.
    """
    run, shown = rollouts.run, short_agent_name(name)
    try:
        opened = rollouts.open(PolicySpec(name))
        steps, actors = _compared_steps(run, actor), run.actors
        agreed = [
            np.allclose(action, run.actions[step], rtol=0, atol=_ACTION_TOLERANCE)
            for step, action in zip(steps, rollouts.choices(name, steps), strict=True)
            if actors[step] == actor
        ]
        samples = not all(agreed) and _samples(rollouts, name)
    except PlayheadError as error:
        return Player(None, f"{_REPEATS}, since its checkpoint {shown} cannot be played.", warning=str(error))
    if not samples and sum(agreed) < _LEAST_AGREEMENT * len(agreed):
        return Player(None, f"{_REPEATS}, since the file {shown} takes other actions than those of this run.")
    return Player(name, _plays_on(run, actor, "checkpoint", shown), samples, opened.warning)


def _samples(rollouts: Rollouts, name: str) -> bool:
    """Returns whether a policy takes other actions when it is shown the same observations a second time."""
    steps = range(min(len(rollouts.run.steps), _COMPARED_STEPS))  # The first, which need no memory rebuilt.
    return not np.array_equal(rollouts.choices(name, steps), rollouts.choices(name, steps))


def _compared_steps(run: Run, actor: str) -> range:
    """Returns the steps at which a checkpoint is compared with the run: a few, up to the last that its actor took."""
    own = [step for step, each in enumerate(run.actors) if each == actor]
    stop = own[-1] + 1 if own else len(run.steps)
    return range(max(stop - _COMPARED_STEPS, 0), stop)
