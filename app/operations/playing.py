"""Letting an agent play episodes, and recording them."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...sim import registry
from ...sim.core.address import SceneSpec, check_number
from ...sim.core.errors import InputError
from ...sim.core.progress import Progress, Work
from ...sim.core.run import Run
from ...sim.core.runner import MAX_SEED, note_failure, skip_pictures
from ...sim.core.scene import Scene
from ...sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec, open_policy
from ...sim.policies.loading import default_agent
from ...sim.policies.playing import play
from ...sim.recordings.file.summary import RunSummary
from ...sim.recordings.writer import RecordingWriter, write_recording
from .agents import keeping_broken_run
from .calling import Address, AgentName, OutputPath, note, operation, relaying
from .outputs import check_recording_path


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """Which episodes to play.

    Attributes:
        address: The scene, or its file.
        agent: Who plays, or None for the scene's default agent.
        seed: The first episode's. Each later episode has the next.
        episodes: How many to play.
        output: The recording to write them to, or None to keep only their totals.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
    """

    address: Address
    agent: AgentName | None = None
    seed: int = 0
    episodes: int = 1
    output: OutputPath | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """The totals of each episode, in the order played."""

    runs: tuple[RunSummary, ...]


@operation
def run_episodes(request: RunRequest) -> Work[RunResult]:
    """Lets an agent play. Each early result is the `RunSummary` of an episode, which is already in the recording."""
    check_number("The seed", request.seed, 0, MAX_SEED, whole=True)
    check_number("The number of episodes", request.episodes, 1, MAX_SEED + 1, whole=True)
    seeds = range(request.seed, request.seed + request.episodes)
    if seeds[-1] > MAX_SEED:
        raise InputError(f"The last episode would have seed {seeds[-1]}. Keep seeds within {MAX_SEED}.")
    if request.output is not None:
        check_recording_path(request.output, force=request.force)
    scene = registry.build(registry.resolve(request.address))  # Only the caller knows whether to trust the address.
    if request.output is None:
        skip_pictures(scene)
    if warning := scene.describe().warning:
        yield note(warning)
    agent = default_agent(scene.describe().spec) if request.agent is None else request.agent
    summaries: list[RunSummary] = []

    def keep(run: Run) -> RunSummary:
        note_failure(scene, run)
        if request.output is not None and not summaries:
            write_recording(request.output, [run], force=request.force)
        elif request.output is not None:
            RecordingWriter(request.output).append(run)
        summaries.append(RunSummary.of(run, len(summaries)))
        return summaries[-1]

    episodes = _playing_seeds(scene, PolicySpec(agent, request.timeout_s), seeds)
    yield from keeping_broken_run(relaying(episodes, keep), keep)
    return RunResult(runs=tuple(summaries))


def play_each(spec: SceneSpec, seed: int, agents: Mapping[str, str]) -> Work[list[Run]]:
    """Lets several agents play the same seed. If one fails, the run in which it did is an early result.

    Args:
        agents: Each agent as `--agent` takes it, with the name that its progress shows.
    """
    scene, runs = registry.build(spec), list[Run]()

    def keep(run: Run) -> None:
        note_failure(scene, run)
        runs.append(run)

    for agent, name in agents.items():
        so_far = Progress(len(runs), len(agents), name)
        yield so_far
        episode = keeping_broken_run(relaying(_playing_seeds(scene, PolicySpec(agent), [seed]), keep), lambda run: run)
        for progress in episode:
            yield dataclasses.replace(so_far, partial=progress.partial)
    return runs


def _playing_seeds(scene: Scene, policy: PolicySpec, seeds: Sequence[int]) -> Work[None]:
    """Plays an episode for each seed. Each `Run` is an early result."""
    with open_policy(policy, scene) as agent:
        if agent.warning:
            yield note(agent.warning)
        for done, seed in enumerate(seeds, 1):
            yield Progress(done, len(seeds), partial=play(scene, agent, seed))
