"""Scoring an agent on an address or on one of a simulator's benchmarks."""

import contextlib
import functools
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from .. import registry
from ..core.address import SceneSpec, check_number, check_option_names, short_agent_name
from ..core.errors import InputError, unknown
from ..core.learning import Curve, EvalRequest
from ..core.progress import Progress, Work
from ..core.run import AGENT_CAVEAT, Run
from ..core.runner import MAX_SEED, note_failure, skip_pictures
from ..core.scene import Scene
from ..core.simulator import Benchmarks, Simulator
from ..jobs.cluster import open_mapper
from ..policies.contract import Agent, AgentError
from ..policies.copies import PlayFiles
from ..policies.host import PolicySpec, open_policy
from ..policies.playing import play as play_episode

EPISODES = 20
MAX_EPISODES = 10**6
_BATCHES = 32

# Plays a request's episodes in a scene, one for each seed, and calls its last argument with the agent's warning.
PlayEpisodes = Callable[[SceneSpec, EvalRequest, range, Callable[[str], object]], Generator[Run, None, None]]


def owner_of(target: str) -> tuple[Simulator, SceneSpec | None]:
    """The simulator and the scene's spec for an address. A benchmark's setup names no one scene, so it has no spec."""
    owners = {
        name: each for each in registry.simulators().values() if (part := each.benchmarks()) for name in part.names
    }
    if target in owners:
        return owners[target], None
    if target.replace("-", "_").isidentifier() and not registry.is_file(target) and not registry.is_env_id(target):
        raise unknown("setup", target, owners, hint="You can also give an address; `playhead list` shows them.")
    spec = registry.resolve(target)
    return registry.simulator(spec.simulator), spec


def evaluate(request: EvalRequest, *, play: PlayEpisodes | None = None) -> Work[Curve]:
    """Scores an agent. Each `Progress.partial` is a list of the runs just played, or None.

    The curve's facts hold the scores, and under `groups` a row for each template (`family`) or episode (`seed`).

    Args:
        play: Gives an address's episodes, for a caller that has its own way to play them.
    """
    simulator, spec = owner_of(request.setup)
    if spec is None:
        if "episodes" in request.options:
            raise InputError(f"{request.setup} has a fixed set of tasks. Leave out --episodes.")
        return cast(Benchmarks, simulator.benchmarks()).evaluate(request)
    if request.fold:
        raise InputError(f"{request.setup} is an address, and has no folds. Leave out --fold.")
    if makes_attempts(request.options):
        if (benchmarks := simulator.benchmarks()) is None or "episodes" in request.options:
            raise InputError(
                "--attempts and --count-invalid are for tasks that are tried again and again, as PHYRE's are, in "
                "place of --episodes. Leave them out."
            )
        return benchmarks.evaluate(request)
    check_option_names(request.options, ("episodes", "timeout"))
    return _evaluate_episodes(spec, request, seeds_of(request), play or _play_episodes)


def seeds_of(request: EvalRequest) -> range:
    """The seeds of the episodes that an address is scored on."""
    count = check_number("--episodes", request.options.get("episodes", EPISODES), 1, MAX_EPISODES, whole=True)
    check_number("The last episode's seed", request.seed + count - 1, 0, MAX_SEED, whole=True)
    return range(request.seed, request.seed + count)


def makes_attempts(options: Mapping[str, object]) -> bool:
    """Whether an address is to be scored as a benchmark's task is, and not by episodes."""
    return "attempts" in options or "count_invalid" in options


def _evaluate_episodes(spec: SceneSpec, request: EvalRequest, seeds: range, play: PlayEpisodes) -> Work[Curve]:
    groups, warnings, labels = [], [], {}
    with contextlib.closing(play(spec, request, seeds, warnings.append)) as runs:
        for run in runs:
            labels |= dict.fromkeys(label for label in run.labels if label.startswith(AGENT_CAVEAT))
            groups.append(
                {"seed": run.seed, "return": run.total_reward, "cost": run.total_cost, "outcome": run.outcome}
            )
            yield Progress(len(groups), len(seeds), f"seed {run.seed}: return {run.total_reward:.4g}", [run])
    facts: dict[str, object] = {"setup": spec.address, "agent": request.agent, "episodes": len(seeds), "seed": seeds[0]}
    for name in ("return", "cost"):
        facts[name], facts[f"{name}_interval"] = mean_and_interval([group[name] for group in groups])
    if warning := " ".join(filter(None, warnings)):
        facts["warning"] = warning
    if labels:
        facts["labels"] = list(labels)
    returns = tuple(group["return"] for group in groups)
    title = f"{short_agent_name(request.agent)} on {spec.address}"
    return Curve(title, "seed", "return", tuple(map(float, seeds)), returns, {**facts, "groups": groups})


def _play_episodes(
    spec: SceneSpec, request: EvalRequest, seeds: range, warn: Callable[[str], object]
) -> Generator[Run, None, None]:
    """Episodes are shared out, unless the agent may carry something from one to the next."""
    policy = PolicySpec.with_options(request.agent, request.options)
    scene = registry.build(spec)
    with open_policy(policy, scene) as agent:
        check_unseen(agent)
        warn(agent.warning)
        if agent.learns or (request.scheduler is None and policy.is_users_code):
            yield from played(scene, agent, seeds)
            return
    size = min(math.ceil(len(seeds) / _BATCHES), _BATCHES)
    batches = (seeds[start : start + size] for start in range(0, len(seeds), size))
    with open_mapper(request.scheduler, files=[PlayFiles(policy, spec)]) as mapper:
        for runs, error in mapper(functools.partial(_play_batch, spec, policy), batches):
            yield from runs
            if error is not None:
                raise error


def check_unseen(agent: Agent) -> None:
    """Refuses to score an agent on a scene that it was trained on, where that would be no fair test."""
    if agent.seen:
        raise InputError(f"{agent.seen} Score it on a task that it has not seen.")


def played(scene: Scene, agent: Agent, seeds: Sequence[int]) -> Iterator[Run]:
    """Plays an episode for each seed, and notes how it failed."""
    skip_pictures(scene)
    for seed in seeds:
        run = play_episode(scene, agent, seed)
        note_failure(scene, run)
        yield run


def _play_batch(spec: SceneSpec, policy: PolicySpec, seeds: range) -> tuple[list[Run], AgentError | None]:
    """The runs before a failure come back with it."""
    scene, runs = registry.build(spec), []
    try:
        with open_policy(policy, scene) as agent:
            runs.extend(played(scene, agent, seeds))
    except AgentError as error:
        return runs, error
    return runs, None


def mean_and_interval(values: Sequence[float]) -> tuple[float, list[float] | None]:
    """The mean and its 95% confidence interval by Student's t. One value has no interval."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, None
    half = t_quantile(len(values) - 1) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean, [mean - half, mean + half]


def t_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t.

    With t = sqrt(freedom) tan(angle), the angle's density is proportional to cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 4001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))
