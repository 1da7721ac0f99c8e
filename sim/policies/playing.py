"""An agent plays a scene: from the start, or on from a branch."""

import contextlib
from collections.abc import Iterator
from typing import Any

from .. import registry
from ..core.errors import InputError
from ..core.run import APPROXIMATE, IMPORTED_STATES, Run, Step
from ..core.runner import MAX_SEED, TIME_LIMIT, Runner, time_limit
from ..core.scene import Scene
from ..core.trials import Advances
from .contract import Agent, AgentError, check_answer
from .host import open_policy


def play(scene: Scene | str, agent: Any, seed: int = 0) -> Run:
    """Plays one episode. The agent plays in this process, unless its name holds `python=`.

    Args:
        scene: A scene or its address.
        agent: A name as `--agent` takes it, a callable or a class.

    Raises:
        AgentError: The policy failed. Its `run` holds the frames up to then.
    """
    scene = registry.open_scene(scene) if isinstance(scene, str) else scene
    with open_policy(agent, scene) as player:
        runner = Runner.start(scene, seed, player.name)
        for _ in take_turns(runner, player):
            pass
    return runner.run


def play_on(scene: Scene, run: Run, agent: Any) -> Run:
    """Lets an agent finish an unfinished run, such as a new branch, in place."""
    check_playable(run)
    with open_policy(agent, scene) as player:
        for _ in take_turns(Runner.resume(scene, run), player):
            pass
    return run


def check_playable(run: Run) -> None:
    if run.is_finished:
        raise InputError("This run has ended. Branch from an earlier frame, or start a new run.")
    if run.start_frame(len(run.steps)) != run.last_frame:
        start = run.decision_frame(run.last_frame)
        raise InputError(f"A step is under way at frame {run.last_frame}. Branch from frame {start}, where it began.")


def take_turns(runner: Runner, agent: Agent) -> Iterator[Step | None]:
    """Resets the agent, rebuilds its memory of the run since that was last wiped, and plays to the end.

    An episode that the agent starts ends at its training's time limit. A branch keeps its parent's.

    It yields after each call to the agent: the new step, if that made one.
    """
    scene, run = runner.scene, runner.run
    for label in agent.labels:
        run.add_label(label)
    if agent.time_limit and run.parent_uid is None and not len(run.steps):
        run.info[TIME_LIMIT] = min(agent.time_limit, time_limit(run) or agent.time_limit)
    try:
        agent.reset(seed_of(run))
        yield None
        if agent.has_memory and len(run.steps):
            for observation in past_observations(scene, run, remembered_steps(run, len(run.steps))):
                agent.act(observation)
                yield None
            scene.restore(run, run.last_frame)
        while not run.is_finished:
            action, extras = agent.act(scene.observe())
            with checked_action(agent, action, len(run.steps)):
                step = runner.step(action, extras)
            yield step
        agent.review(run)
    except AgentError as error:
        error.run = run
        raise


def remembered_steps(run: Run, step: int) -> range:
    """The steps that an agent remembers before one: those since its memory was last wiped."""
    return range(max((at for at in run.memory_wipes if 0 < at <= step), default=0), step)


def check_wipeable(step: int, agent: Agent | None = None) -> None:
    """Raises `InputError` unless there is a memory to wipe before a step."""
    if agent is not None and not agent.has_memory:
        raise InputError(f"The agent {agent.name} has no memory to wipe. A policy that has one needs a reset method.")
    if step == 0:
        raise InputError("Before the first step there is no memory to wipe. Choose a later frame.")


def seed_of(run: Run) -> int:
    """What a policy's `reset` is given."""
    return (run.seed or 0) % (MAX_SEED + 1)


def past_observations(scene: Scene, run: Run, steps: range) -> Iterator[Any]:
    """What was observed before some steps of a run. This moves the scene's live state.

    Our own runs are played again, since frames store observations only to float32.
    """
    if APPROXIMATE in run.labels or IMPORTED_STATES in run.labels:
        yield from (scene.recall(run, run.start_frame(step)) for step in steps)
        return
    restored_at = {run.start_frame(steps.start), *run.checkpoints, *(edit.end_frame for edit in run.edits)}
    take_step = scene.advance if isinstance(scene, Advances) else scene.act
    for step in steps:
        if (frame := run.start_frame(step)) in restored_at:
            scene.restore(run, frame)
        else:
            take_step(run.action_at(step - 1))
        yield scene.observe()


@contextlib.contextmanager
def checked_action(agent: Agent, action: Any, step: int) -> Iterator[None]:
    """Around the taking of an agent's action: if that is refused, the agent has failed."""
    try:
        check_answer(action)
        yield
    except InputError as error:
        raise AgentError(f"The agent {agent.name} returned a bad action at step {step}. {error}") from None
