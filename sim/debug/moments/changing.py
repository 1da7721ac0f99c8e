"""A branch with forced actions or edits, after which an agent plays on."""

import dataclasses
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import registry
from ...core.address import check_number
from ...core.columns import Array
from ...core.errors import InputError
from ...core.run import RECONSTRUCTED, Run
from ...core.runner import action_packer, fill_frames
from ...core.scene import Scene
from ...core.text.plurals import counted
from ...core.trials import ActionOverride, Change, HiddenInputs, MemoryWipe, Rebuild, Trial
from ...policies.playing import check_wipeable
from ..players import Player, actor_at, choose_player
from ..rollout import Rollouts
from .edits import read_edit
from .reading import checked_frame

_MOST_FORCED_STEPS = 10**9
_REBUILT = "changed scene: "  # Starts a label, which the branches of such a run keep.


@dataclass(frozen=True, kw_only=True)
class BranchChanges:
    """What the user changes at a frame.

    Attributes:
        action: The action to force, or None. A None among its numbers leaves that one to the agent.
        steps: For how many steps it is forced.
        edits: Each in words, as `edits.py` reads them.
        until: The frame at which the branch stops, or None for the end of the episode.
        wipes_memory: Whether the agent is reset there.
    """

    action: Any = None
    steps: int = 1
    edits: Sequence[str] = ()
    until: int | None = None
    wipes_memory: bool = False

    def __post_init__(self) -> None:
        check_number("The number of steps", self.steps, 1, _MOST_FORCED_STEPS, whole=True)
        if self.action is None and self.steps != 1:
            raise InputError("--steps says for how long an action is forced. Give --action too.")

    def __bool__(self) -> bool:
        """Returns whether anything is asked for."""
        return self.action is not None or bool(self.edits) or self.until is not None or self.wipes_memory


class ChangedBranch(NamedTuple):
    """A branch, and what the user should know of who played on in it.

    Attributes:
        remark: Who played on, in words, where the user named nobody. It holds any warning about the agent.
        repeats_actions: Whether the parent's actions stood in for an agent, so that nothing reacted to the changes.
    """

    run: Run
    remark: str
    repeats_actions: bool


def changed_branch(
    scene: Scene, run: Run, frame: int, changes: BranchChanges, agent: Any = None, folder: Path | None = None
) -> ChangedBranch:
    """Makes a branch with changes at a frame, and plays it on.

    Args:
        agent: Who plays on, as `open_policy` takes it. With None, the run's own agent does unless it is code.
        folder: Where the run's file lies. Its agent's checkpoint is looked for there too.
    """
    if RECONSTRUCTED not in run.labels:
        fill_frames(scene, run)
    frame = checked_frame(run, frame)
    if changes.action is not None or agent is not None:
        frame = 0 if scene.describe().is_puzzle else run.decision_frame(frame)
    if run.is_finished and 0 < frame == run.last_frame:
        raise InputError(f"The run has ended at frame {frame}, so nothing can follow. Choose an earlier frame.")
    if changes.until is not None and changes.until < frame:
        raise InputError(f"--until is {changes.until}, which is before the branch starts. Give {frame} or more.")
    trial, rebuilds = _trial_of(changes, scene, run, frame)
    with Rollouts(scene if trial.spec is None else registry.build(trial.spec), run) as rollouts:
        player = _choose_player(rollouts, agent, frame, folder)
        if player.policy is None and any(isinstance(change, HiddenInputs) for change in trial.changes):
            raise InputError(f"This edit changes only what a policy sees. {player.text} Name one with --agent.")
        if changes.wipes_memory:
            if player.policy is None:
                raise InputError(f"Only an agent has a memory to wipe. {player.text} Name one with --agent.")
            check_wipeable(run.step_at(frame), rollouts.agent_named(player.policy))
        branch = rollouts.realise(dataclasses.replace(trial, policy=player.policy))
    if changes.action is not None and len(branch.steps) == run.step_at(frame) and changes.until != frame:
        raise InputError("The edit ends the run, so the action is never taken. Make a branch for each in turn.")
    for label in (*(label for label in run.labels if label.startswith(_REBUILT)), *rebuilds):
        branch.add_label(label)
    branch.name = _name_of(changes)
    if scene.describe().is_puzzle:
        return ChangedBranch(branch, player.warning, repeats_actions=False)
    remedy = "To see how a policy reacts, name it with --agent." if player.policy is None else ""
    remark = " ".join(filter(None, (player.text, remedy, player.warning)))
    return ChangedBranch(branch, remark, repeats_actions=player.policy is None)


def _trial_of(changes: BranchChanges, scene: Scene, run: Run, frame: int) -> tuple[Trial, list[str]]:
    """Makes the trial with these changes, still without a policy, and a label for each edit that rebuilds the scene."""
    made, spec, labels = list[Change](), None, []
    for text in changes.edits:
        for change in read_edit(text, scene, run, frame):
            if not isinstance(change, Rebuild):
                made.append(change)
                continue
            if frame > 0:
                raise InputError(f"The edit {text!r} changes the scene itself, so it is made at the start. Use --at 0.")
            spec = change.changed(spec or run.spec)
            labels.append(_REBUILT + text)
    if changes.wipes_memory:
        made.append(MemoryWipe())
    if changes.action is not None:
        action = _forced_action(scene, changes.action)
        made.append(ActionOverride(np.broadcast_to(action, (changes.steps, *action.shape))))
    return Trial(frame, tuple(made), horizon=changes.until, spec=spec), labels


def _choose_player(rollouts: Rollouts, agent: Any, frame: int, folder: Path | None) -> Player:
    """Picks who plays on. An agent that the user names makes a puzzle's attempt too."""
    if agent is None:
        return choose_player(rollouts, None, actor_at(rollouts.run, frame), folder)
    opened = rollouts.open(agent)
    return Player(opened.name, text="", warning=opened.warning)


def _forced_action(scene: Scene, given: Any) -> Array:
    """Checks an action that the user gave. NaN stands where a number is left to the agent."""
    info = scene.describe()
    space: Any = info.action_space
    count = int(np.prod(space.shape))
    names = f" ({', '.join(info.action_names)})" if len(info.action_names) == count else ""
    shown = reprlib.repr(list(given) if isinstance(given, tuple) else given)
    refusal = InputError(f"The action is {shown}. Give a list of {counted(count, 'number')}{names}, within {space}.")
    try:
        action = np.array(given, np.float64).reshape(space.shape)
    except (TypeError, ValueError, OverflowError):
        raise refusal from None
    is_free = np.isnan(action)
    if is_free.all() or np.isinf(action).any():
        raise refusal
    if space.dtype.kind == "f":  # A scene would clip it unseen, and an exported correction would teach it.
        with np.errstate(over="ignore"):
            rounded = action.astype(space.dtype)
        if ((rounded < space.low) | (rounded > space.high)).any():
            raise refusal
    else:
        least = getattr(space, "start", getattr(space, "low", 0))
        if not space.contains(action_packer(scene)(np.where(is_free, least, action)).astype(space.dtype)):
            raise refusal
    return action


def _name_of(changes: BranchChanges) -> str:
    """Names a branch by what was changed in it."""
    parts = [" ".join(text.split()) for text in changes.edits]
    if changes.action is not None:
        numbers = np.array(changes.action, np.float64).ravel().tolist()
        shown = ", ".join("null" if np.isnan(number) else f"{number:g}" for number in numbers)
        parts.append(f"action [{shown}]" + (f" for {changes.steps} steps" if changes.steps > 1 else ""))
    if changes.wipes_memory:
        parts.append("memory wiped")
    return "; ".join(parts)


def describe_effect(parent: Run, branch: Run) -> str:
    """Says when a branch first acts otherwise than its parent, and what each earned from where they part."""
    start = branch.branch_frame or 0
    first = parent.step_at(start)
    shared = range(first, min(len(parent.steps), len(branch.steps)))
    if not shared:
        return ""
    differing = next((step for step in shared if not np.array_equal(parent.actions[step], branch.actions[step])), None)
    if differing is None:
        acts = f"Every action up to frame {branch.start_frame(shared.stop)} is the same as the parent's."
    else:
        acts = f"The actions first differ from the parent's at frame {branch.start_frame(differing)}."
    # A branch that was stopped early is set against as much of its parent.
    steps = slice(first, None if branch.is_finished else len(branch.steps))
    own, parents = (
        f"return {run.rewards[steps].sum():.4g} and cost {run.costs[steps].sum():.4g}" for run in (branch, parent)
    )
    span = f"From frame {start} on" if branch.is_finished else f"From frame {start} to {branch.last_frame}"
    return f"{acts} {span}, it has {own}, and the parent {parents}."
