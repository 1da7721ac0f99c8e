"""Branching a run, with an agent or with its own actions."""

import warnings
from collections.abc import Sequence
from typing import Any

from .. import registry
from ..core.errors import InputError
from ..core.run import RECONSTRUCTED, REPLAY_DIFFERS, Run
from ..core.runner import Runner, fill_frames
from ..core.scene import Scene
from ..core.system.trust import trusting
from ..policies.host import open_policy
from ..policies.playing import play_on
from .moments.changing import BranchChanges, changed_branch


def branch(
    run: Run,
    frame: int,
    agent: Any = None,
    *,
    action: Any = None,
    steps: int = 1,
    edit: str | Sequence[str] = (),
    until: int | None = None,
    wipe_memory: bool = False,
    scene: Scene | None = None,
    trust: bool = False,
) -> Run:
    """Makes a new run that shares `run`'s past up to `frame`, and plays it to its end.

    Args:
        agent: Who plays on: a name as `--agent` takes it, a callable or a class. Inside a step, such as an attempt,
            it takes over where that step began. With None, the run's own actions and edits are repeated.
            After an `action` or an `edit`, though, the run's own agent plays on if it is built in or a checkpoint.
        action: An action to force for so many `steps`. A None among its numbers leaves that one to the agent.
        edit: One edit in words, such as "remove hazard 2", or several.
        until: The frame at which to stop early.
        wipe_memory: Whether the agent goes on as if the episode began there, with no memory of the past.
        scene: The run's scene, if you have built it. Its live state is changed.
        trust: Whether to run the code that the run's environment needs, if that is not one of Gymnasium's own.
    """
    edits = [edit] if isinstance(edit, str) else edit
    changes = BranchChanges(action=action, steps=steps, edits=edits, until=until, wipes_memory=wipe_memory)
    with trusting(trust):
        if changes:
            changed = changed_branch(scene or registry.build(run.spec), run, frame, changes, agent)
            if changed.repeats_actions:
                warnings.warn(changed.remark, stacklevel=2)
            return changed.run
        return _played_branch(run, frame, agent, scene or registry.build(run.spec))


def _played_branch(run: Run, frame: int, agent: Any, scene: Scene) -> Run:
    """Branches a run at a frame, and has an agent play it to its end. With no agent, the run's actions repeat."""
    if agent is not None:
        with open_policy(agent, scene) as player:
            new = start_branch(run, frame, player.name, scene).run
            return new if new.is_finished else play_on(scene, new, player)
    runner = start_branch(run, frame, run.agent, scene)
    for _ in runner.repeat(run):
        pass
    runner.run.branch_frame = frame
    return runner.run


def check_branchable(run: Run) -> None:
    """Raises `InputError` if a run lacks the very states in which it failed, which experiments start from."""
    if REPLAY_DIFFERS in run.labels:
        raise InputError(
            "This run shows what its file recorded, and our replay of it differs, so it cannot be branched where it "
            "failed. Record states, or make the replay with `playhead branch FILE --run R --at 0 -o replay.playhead` "
            "and ask about that."
        )
    if RECONSTRUCTED in run.labels:
        raise InputError(
            "This run was reconstructed from observations, and has no states to branch from. Record states with "
            "`playhead export-recorder -o recorder.py`, or let the agent play here with `playhead run`."
        )


def start_branch(run: Run, frame: int, agent_name: str, scene: Scene) -> Runner:
    """Starts a branch at the latest frame, up to `frame`, at which an action can be taken."""
    if RECONSTRUCTED not in run.labels:
        fill_frames(scene, run)
    is_inside = 0 <= frame <= run.last_frame
    return Runner.branch(scene, run, run.decision_frame(frame) if is_inside else frame, agent_name)
