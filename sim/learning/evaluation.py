"""Scoring an agent on an address or on a simulator's setup, and what a fair comparison of scores must say."""

import contextlib
import functools
import math
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import numpy as np

from .. import registry
from ..core.address import SceneSpec, check_number, check_option_names, split_options
from ..core.errors import InputError, unknown
from ..core.learning import Curve, EvalRequest
from ..core.progress import Progress, Work
from ..core.run import Run
from ..core.runner import MAX_SEED, note_failure
from ..core.simulator import Simulator
from ..jobs.cluster import open_mapper
from ..policies.background import play_protected, timeout_of
from ..policies.contract import AgentError
from ..policies.hosted import hosted_agent
from ..policies.loading import AGENT_FILE_SUFFIXES, is_built_in, load_agent
from ..policies.playing import play

EPISODES = 20
MAX_EPISODES = 10**6
_BATCHES = 32


def owner_of(target: str) -> tuple[Simulator, SceneSpec | None]:
    """The simulator of a setup or an address. The set-up is None for a setup."""
    simulators = registry.simulators().values()
    for simulator in simulators:
        if target in simulator.setups():
            return simulator, None
    if target.replace("-", "_").isidentifier() and not registry.is_file(target):
        setups = [setup for simulator in simulators for setup in simulator.setups()]
        raise unknown("setup", target, setups, hint="You can also give an address; `playhead list` shows them.")
    spec = registry.resolve(target)
    return registry.simulator(spec.simulator), spec


def evaluate(request: EvalRequest) -> Work[Curve]:
    """Scores an agent. Each `Progress.partial` is a list of the runs just played, or None.

    The curve's facts hold the scores, and under `groups` a row for each template (`family`) or episode (`seed`).
    """
    simulator, spec = owner_of(request.setup)
    if spec is None:
        if "episodes" in request.options:
            raise InputError(f"{request.setup} has a fixed set of tasks. Leave out --episodes.")
        return simulator.evaluate(request)
    if request.fold:
        raise InputError(f"{request.setup} is an address, and has no folds. Leave out --fold.")
    check_option_names(request.options, ("episodes", "timeout"))
    count = check_number("--episodes", request.options.get("episodes", EPISODES), 1, MAX_EPISODES, whole=True)
    check_number("The last episode's seed", request.seed + count - 1, 0, MAX_SEED, whole=True)
    return _evaluate_episodes(spec, request, range(request.seed, request.seed + count))


def _evaluate_episodes(spec: SceneSpec, request: EvalRequest, seeds: range) -> Work[Curve]:
    groups, warnings = [], []
    with contextlib.closing(_play_episodes(spec, request, seeds, warnings.append)) as runs:
        for run in runs:
            groups.append(
                {"seed": run.seed, "return": run.total_reward, "cost": run.total_cost, "outcome": run.outcome}
            )
            yield Progress(len(groups), len(seeds), f"seed {run.seed}: return {run.total_reward:.4g}", [run])
    facts: dict[str, object] = {"setup": spec.address, "agent": request.agent, "episodes": len(seeds), "seed": seeds[0]}
    for name in ("return", "cost"):
        facts[name], facts[f"{name}_interval"] = mean_and_interval([group[name] for group in groups])
    if warning := " ".join(filter(None, warnings)):
        facts["warning"] = warning
    returns = tuple(group["return"] for group in groups)
    title = f"{request.agent} on {spec.address}"
    return Curve(title, "seed", "return", tuple(map(float, seeds)), returns, {**facts, "groups": groups})


def _play_episodes(
    spec: SceneSpec, request: EvalRequest, seeds: range, warn: Callable[[str], object]
) -> Generator[Run, None, None]:
    """Episodes are shared out, unless the agent may carry something from one to the next."""
    name, timeout_s = request.agent, timeout_of(request.options)
    is_safe = _is_safe(name, spec)
    is_shared = is_safe or request.scheduler is not None
    if is_shared:
        with (
            contextlib.nullcontext(load_agent(name, registry.build(spec)))
            if is_safe
            else hosted_agent(name, spec, timeout_s) as agent
        ):
            if agent.seen:
                raise InputError(f"{agent.seen} Score it on a task that it has not seen.")
            is_shared = not agent.learns
            warn(agent.warning if is_shared else "")
    if not is_shared:
        yield from _play(spec, name, timeout_s, seeds, warn)
        return
    size = min(math.ceil(len(seeds) / _BATCHES), _BATCHES)
    batches = (seeds[start : start + size] for start in range(0, len(seeds), size))
    with open_mapper(request.scheduler) as mapper:
        for runs, error in mapper(functools.partial(_play_batch, spec, name, None if is_safe else timeout_s), batches):
            yield from runs
            if error is not None:
                raise error


def _is_safe(name: str, spec: SceneSpec) -> bool:
    """Whether an agent can neither hang nor end its process, so that it needs no watching."""
    path = Path(name if registry.is_file(name) else split_options(name)[0]).expanduser()
    if path.suffix.lower() == ".onnx" and registry.is_file(str(path)):
        from ..policies.onnx.graph import may_never_end

        return not may_never_end(path)
    return is_built_in(name, spec) or path.suffix.lower() in AGENT_FILE_SUFFIXES


def _play(
    spec: SceneSpec, name: str, timeout_s: float | None, seeds: range, warn: Callable[[str], object] = lambda text: None
) -> Generator[Run, None, None]:
    """With no timeout, the agent plays in this process."""
    scene = registry.build(spec)
    if timeout_s is None:
        agent = load_agent(name, scene)
        runs = (play(scene, agent, seed) for seed in seeds)
    else:
        runs = play_protected(spec, name, seeds, timeout_s=timeout_s, warn=warn)
    with contextlib.closing(runs):
        for run in runs:
            note_failure(scene, run)
            yield run


def _play_batch(
    spec: SceneSpec, name: str, timeout_s: float | None, seeds: range
) -> tuple[list[Run], AgentError | None]:
    """The runs before a failure come back with it."""
    runs: list[Run] = []
    try:
        runs.extend(_play(spec, name, timeout_s, seeds))
    except AgentError as error:
        return runs, error
    return runs, None


def mean_and_interval(values: Sequence[float]) -> tuple[float, list[float] | None]:
    """The mean and its 95% confidence interval by Student's t. One value has no interval."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, None
    half = _t_quantile(len(values) - 1) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean, [mean - half, mean + half]


def _t_quantile(freedom: int) -> float:
    """With t = sqrt(freedom) tan(angle), the angle's density is proportional to cos(angle) ** (freedom - 1)."""
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 4001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))


def score_text(curve: Curve) -> str:
    """An evaluation's result in a sentence, or "" for any other curve."""
    facts = curve.facts
    try:
        if "auccess" in facts:
            ranked = f", {facts['actions_ranked']:,} actions ranked" if facts.get("actions_ranked") else ""
            solved = f": {facts['solved']} of {facts['tasks']} tasks solved" if "solved" in facts else ""
            return f"AUCCESS {facts['auccess']:.2f}{solved}{ranked}."
        parts = [
            f"{name} {facts[name]:.2f}" + (" (95%: {:.2f} to {:.2f})".format(*bounds) if bounds else "")
            for name, bounds in (("return", facts["return_interval"]), ("cost", facts["cost_interval"]))
        ]
        return f"Mean {' and '.join(parts)} over {facts['episodes']} episode{'s' * (facts['episodes'] != 1)}."
    except (KeyError, TypeError, ValueError, IndexError):
        return ""


def comparison_note(curves: Sequence[Curve]) -> str:
    """Why the AUCCESS scores among `curves` are not like for like, or "" if they are."""
    scores = [curve.facts for curve in curves if "auccess" in curve.facts]
    notes = []
    if len({str(facts.get("actions_ranked")) for facts in scores}) > 1:
        counts = (f"{facts.get('agent')} {facts.get('actions_ranked') or 'none'}" for facts in scores)
        notes.append(f"These scores ranked different numbers of actions ({', '.join(dict.fromkeys(counts))}).")
    if len({str([facts.get(key, "test") for key in ("setup", "fold", "split", "tasks")]) for facts in scores}) > 1:
        notes.append("They were scored on different tasks." if notes else "These scores are from different tasks.")
    if len(scores) > 1:
        notes += dict.fromkeys(f"{facts.get('agent')} {facts['label']}." for facts in scores if facts.get("label"))
    return " ".join(notes)
