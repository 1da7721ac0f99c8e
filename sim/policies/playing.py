"""An agent plays a scene in this process: from the start, or on from a branch."""

from collections.abc import Iterator
from typing import Any

from .. import registry
from ..core.errors import InputError
from ..core.run import APPROXIMATE, IMPORTED_STATES, Run
from ..core.runner import MAX_SEED, Runner
from ..core.scene import Scene
from .contract import Agent, AgentError, check_answer
from .loading import load_agent


def play(scene: Scene | str, agent: Any, seed: int = 0) -> Run:
    """Plays one episode in this process.

    Args:
        scene: A scene or its address.
        agent: A name as `--agent` takes it, a callable or a class.

    Raises:
        AgentError: The policy failed. Its `run` holds the frames up to then.
    """
    scene = registry.open_scene(scene) if isinstance(scene, str) else scene
    player = load_agent(agent, scene)
    runner = Runner.start(scene, seed, player.name)
    for _ in take_turns(runner, player):
        pass
    return runner.run


def play_on(scene: Scene, run: Run, agent: Any) -> Run:
    """Lets an agent finish an unfinished run, such as a new branch, in place."""
    check_playable(run)
    for _ in take_turns(Runner.resume(scene, run), load_agent(agent, scene)):
        pass
    return run


def check_playable(run: Run) -> None:
    if run.is_finished:
        raise InputError("This run has ended. Branch from an earlier frame, or start a new run.")
    if run.start_frame(len(run.steps)) != run.last_frame:
        start = run.decision_frame(run.last_frame)
        raise InputError(f"A step is under way at frame {run.last_frame}. Branch from frame {start}, where it began.")


def take_turns(runner: Runner, agent: Agent) -> Iterator[None]:
    """Resets the agent, rebuilds its memory of the run so far, and plays to the end. Yields after each call to it."""
    scene, run = runner.scene, runner.run
    try:
        agent.reset((run.seed or 0) % (MAX_SEED + 1))
        yield
        if agent.has_memory and len(run.steps):
            for observation in past_observations(scene, run):
                agent.act(observation)
                yield
            scene.restore(run, run.last_frame)
        while not run.is_finished:
            action, extras = agent.act(scene.observe())
            _act(runner, agent, action, extras)
            yield
        agent.review(run)
    except AgentError as error:
        error.run = run
        raise


def past_observations(scene: Scene, run: Run) -> Iterator[Any]:
    """What was observed before each step of a run. This moves the scene's live state.

    Our own runs are played again, since frames store observations only to float32.
    """
    starts = [run.start_frame(step) for step in range(len(run.steps))]
    if APPROXIMATE in run.labels or IMPORTED_STATES in run.labels:
        yield from (scene.recall(run, frame) for frame in starts)
        return
    restored_at = {0, *run.checkpoints, *(edit.end_frame for edit in run.edits)}
    for step, frame in enumerate(starts):
        if frame in restored_at:
            scene.restore(run, frame)
        else:
            scene.act(run.actions[step - 1])
        yield scene.observe()


def _act(runner: Runner, agent: Agent, action: Any, extras: dict[str, Any]) -> None:
    try:
        check_answer(action)
        runner.act(action, extras)
    except InputError as error:
        step = len(runner.run.steps)
        raise AgentError(f"The agent {agent.name} returned a bad action at step {step}. {error}") from None
