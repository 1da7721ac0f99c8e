"""Branching a run, with an agent or with its own actions."""

from typing import Any

from .. import registry
from ..core.run import (
    RECONSTRUCTED,
    Run,
)
from ..core.runner import Runner, fill_frames
from ..core.scene import Scene
from ..policies.host import open_policy
from ..policies.playing import play_on


def branch(run: Run, frame: int, agent: Any = None, *, scene: Scene | None = None) -> Run:
    """A new run that shares `run`'s past up to `frame`, played to its end.

    Args:
        agent: Who plays on: a name as `--agent` takes it, a callable or a class. Inside a step, such as an attempt,
            it takes over where that step began. With None, the run's own actions and edits are repeated.
        scene: The run's scene, if you have built it. Its live state is changed.
    """
    scene = scene or registry.build(run.spec)
    if agent is not None:
        with open_policy(agent, scene) as player:
            new = start_branch(run, frame, player.name, scene).run
            return new if new.is_finished else play_on(scene, new, player)
    runner = start_branch(run, frame, run.agent, scene)
    for _ in runner.repeat(run):
        pass
    runner.run.branch_frame = frame
    return runner.run


def start_branch(run: Run, frame: int, agent_name: str, scene: Scene) -> Runner:
    """A branch at the latest frame, up to `frame`, at which an action can be taken."""
    if RECONSTRUCTED not in run.labels:
        fill_frames(scene, run)
    is_inside = 0 <= frame <= run.last_frame
    return Runner.branch(scene, run, run.decision_frame(frame) if is_inside else frame, agent_name)
