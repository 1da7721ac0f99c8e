"""Probing the memory that runs have kept, and writing what the probe reads into them."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ....sim import registry
from ....sim.core.address import SceneSpec, check_number, short_agent_name
from ....sim.core.errors import InputError
from ....sim.core.extras.memory import MEMORY, kept_memory
from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.core.runner import skip_pictures
from ....sim.core.scene import Scene
from ....sim.debug import probing
from ....sim.policies.contract import Agent
from ....sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec, open_policy
from ....sim.policies.playing import past_observations, play, seed_of
from ..calling import Address, AgentName, InputPath, OutputPath, operation
from ..encoding import Mark
from ..opening import open_runs_to_edit
from .branching import check_branch_path, save_findings

EPISODES = 20
KEEP_REMEDY = (
    "Play a recurrent checkpoint with ,memory=keep after its name, or have your own policy report the extra `memory`."
)
_FIRST_SEED = 2_000_000_000  # Far from those that people choose.
_COMPARED_STEPS = 20


@dataclass(frozen=True, kw_only=True)
class ProbeRequest:
    """Whose memory to read.

    Attributes:
        file: Holds runs that have kept their agent's memory, and takes the readings unless there is an `output`.
        agent: The runs' agent, to play further episodes to fit on. With None, the file's own must do.
        episodes: How many it plays.
        output: Another recording, for the file's runs with the readings.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one step, or 0 for no limit.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    agent: AgentName | None = None
    episodes: int = EPISODES
    output: OutputPath | None = None
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class RunForgetting:
    """A `Forgetting`, with the number of its run."""

    run: int
    frame: int
    hidden_steps: int


@dataclass(frozen=True, kw_only=True)
class ProbeReport:
    """What the probe of one agent in one scene found. `MemoryProbe` describes the fields that it shares.

    Attributes:
        verdict: What the errors mean, in a sentence.
        readings: By each run's uid.
    """

    agent: str
    scene: str
    target: str
    episodes: int
    errors: tuple[probing.ProbeErrors, ...]
    held_out_m: float
    lost_beyond_m: float | None
    verdict: str
    forgettings: tuple[RunForgetting, ...]
    readings: Annotated[Mapping[str, probing.ProbeReading], Mark.HIDDEN]


@operation
def probe(request: ProbeRequest) -> Work[tuple[ProbeReport, ...]]:
    """Probes each agent whose memory a file holds, scene by scene, and saves the readings in its runs."""
    check_number("The number of episodes", request.episodes, 1, 10_000, whole=True)
    policy = None if request.agent is None else PolicySpec(request.agent, request.timeout_s)
    with (yield from open_runs_to_edit(request.file, request.scene)) as recording:
        check_branch_path(recording, request.file, request.output, force=request.force, what="what a probe reads")
        groups: dict[tuple[str, SceneSpec], dict[int, Run]] = {}
        for number in range(len(recording)):
            yield Progress(number, len(recording), "reading the runs")
            if len(kept_memory(run := recording.load(number))[0]):
                groups.setdefault((run.agent, run.spec), {})[number] = run
        if not groups:
            raise InputError(f"No run of {request.file} has kept its agent's memory. {KEEP_REMEDY}")
        reports = []
        for runs in groups.values():
            reports.append((yield from probing_runs(runs, policy, request.episodes)))
        for uid, reading in (each for report in reports for each in report.readings.items()):
            probing.take_reading(run := recording.load(recording.index_of(uid) or 0), reading)
            recording.update(run)
        save_findings(recording, request.output, (report.verdict for report in reports))
    return tuple(reports)


def probing_runs(runs: Mapping[int, Run], policy: PolicySpec | None, episodes: int = EPISODES) -> Work[ProbeReport]:
    """Probes runs of one agent in one scene, given by their numbers. With `policy`, it plays more episodes first."""
    given = list(runs.values())
    scene, further = registry.build(given[0].spec), []
    probing.check_has_target(scene)
    if policy is not None:
        further = yield from _further_episodes(scene, given, policy, episodes)
    found = probing.fit_probe(scene, [*given, *further])
    read = {number: run for number, run in runs.items() if run.uid in found.readings}
    forgettings = [
        RunForgetting(run=number, **dataclasses.asdict(each))
        for number, run in read.items()
        for each in found.readings[run.uid].forgettings
    ]
    return ProbeReport(
        agent=given[0].agent,
        scene=given[0].spec.address,
        target=found.target,
        episodes=found.episodes,
        errors=found.errors,
        held_out_m=found.held_out_m,
        lost_beyond_m=found.lost_beyond_m,
        verdict=_verdict(found),
        forgettings=tuple(forgettings),
        readings={run.uid: found.readings[run.uid] for run in read.values()},
    )


def _further_episodes(scene: Scene, runs: Sequence[Run], policy: PolicySpec, count: int) -> Work[list[Run]]:
    """Lets the runs' agent play seeds that none of them has."""
    skip_pictures(scene)
    taken, played = {run.seed for run in runs}, []
    seeds = [seed for seed in range(_FIRST_SEED, _FIRST_SEED + count + len(taken)) if seed not in taken][:count]
    with open_policy(policy, scene) as agent:
        _check_same_memory(scene, runs[0], agent)
        for seed in seeds:
            yield Progress(len(played), count, "playing episodes to fit on")
            played.append(play(scene, agent, seed))
    return played


def _check_same_memory(scene: Scene, run: Run, agent: Agent) -> None:
    """Refuses an agent whose memory is not the run's. Training writes over its files, so a name proves nothing."""
    steps, rows = kept_memory(run)
    kept = dict(zip(steps[:_COMPARED_STEPS].tolist(), rows, strict=False))
    agent.reset(seed_of(run))
    for step, observation in enumerate(past_observations(scene, run, range(max(kept) + 1))):
        if step in run.memory_wipes:
            agent.reset(seed_of(run))
        memory = agent.act(observation)[1].get(MEMORY)
        if memory is None:
            raise InputError(f"{short_agent_name(agent.name)} reports no memory. Add ,memory=keep to the agent.")
        if step in kept and not (memory.size == kept[step].size and np.allclose(memory.ravel(), kept[step], atol=1e-2)):
            raise InputError(
                f"{short_agent_name(agent.name)} has another memory than the runs of {short_agent_name(run.agent)}, so "
                "a probe of the one cannot read the other. Give the agent that played them, or leave out --agent."
            )


def _verdict(found: probing.MemoryProbe) -> str:
    """Says for how long the probe of the memory does better than those without it."""
    if found.lost_beyond_m is None:
        return (
            f"Even in sight, {found.target} cannot be read well from this memory, so no moment of forgetting is "
            "marked. The memory may hold it in a form that a linear probe misses."
        )
    hidden = [each for each in found.errors if each.least_hidden_steps]
    if not hidden:
        return f"The memory tells where {found.target} is, but that was never hidden, so nothing had to be remembered."
    held = list(itertools.takewhile(lambda errors: errors.memory_helps, hidden))
    if not held:
        return f"Once {found.target} is hidden, these episodes do not show that the memory helps to tell its place."
    span = "the whole time" if held[-1].most_hidden_steps is None else f"up to {held[-1].most_hidden_steps} steps"
    beyond = " Beyond that, these episodes do not show it." if held != hidden else ""
    return f"The memory helps to tell where {found.target} is for {span} after that is hidden.{beyond}"
