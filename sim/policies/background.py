"""An agent plays in a process of its own, so that one which raises, hangs or crashes costs no frame.

Each process imports the policy afresh: to reload a policy, start again.
"""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import registry
from ..core.address import SceneSpec, check_number
from ..core.columns import Array, Arrays
from ..core.errors import InputError, PlayheadError
from ..core.progress import Progress, Work
from ..core.run import Outcome, Run
from ..core.runner import Runner
from ..jobs import Failure, Job
from .contract import Agent, AgentError, policy_stack
from .loading import is_built_in, load_agent
from .playing import check_playable, take_turns

DEFAULT_TIMEOUT_S = 20.0  # For one call to a user's policy. Built-in agents may search for as long as they need.
SLOW_REMEDY = "If it is only slow, raise --timeout (0 for no limit)."
_MIN_LOADING_S = 120.0


def timeout_of(options: Mapping[str, Any]) -> float:
    return check_number("The option timeout", options.get("timeout", DEFAULT_TIMEOUT_S), 0, 1e9)


def loading_limit_s(timeout_s: float) -> float:
    return timeout_s and max(timeout_s, _MIN_LOADING_S)


@dataclass(frozen=True)
class _Loaded:
    warning: str
    is_built_in: bool


@dataclass(frozen=True)
class _Step:
    frames: Arrays
    action: Array
    reward: float
    cost: float
    outcome: Outcome | None
    extras: dict[str, Array] | None
    checkpoint: Arrays | None
    labels: tuple[str, ...]

    def add_to(self, run: Run) -> None:
        if self.extras is not None:
            run.extras[len(run.steps)] = self.extras
        run.frames.extend(self.frames)
        run.add_step(self.action, self.reward, self.cost)
        run.outcome = self.outcome
        if self.checkpoint is not None:
            run.checkpoints[run.last_frame] = self.checkpoint
        for label in self.labels:
            run.add_label(label)


class _WatchedPlay:
    """Gathers the runs that a job plays, and stops it when it has been silent for too long."""

    def __init__(self, agent_name: str, timeout_s: float, work: Callable[..., Work[Any]], *args: Any) -> None:
        self.agent_name = agent_name
        self.error: Failure | None = None
        self.warning = ""
        self.is_loaded = False
        self._runs: list[Run] = []
        self._timeout_s = timeout_s
        self._patience_s = loading_limit_s(timeout_s)
        self._heard_at = time.monotonic()
        self._is_hung = False
        self._job = Job(f"{agent_name} plays", _reporting_failures, work, agent_name, *args)

    @property
    def is_done(self) -> bool:
        return self.error is not None or (self._job.is_done and not self._is_hung)

    def cancel(self) -> None:
        """Stops at once. The frames taken in so far stay."""
        self._is_hung = False
        self._job.cancel()

    def poll(self, wait_s: float = 0.0) -> bool:
        """Takes in the steps played since the last call. True if there were any."""
        if self.is_done:
            return False
        job, has_grown = self._job, False
        if job.poll(wait_s):
            self._heard_at = time.monotonic()
        for news in job.take_partials():
            has_grown |= isinstance(news, _Step)
            self._take(news)
        if job.error is not None:
            self.error = self._crash(job.error)
        elif job.result is not None:
            self.error = job.result
        elif self._is_hung and (job.interrupted_at or job.has_ended):
            reason = f"The agent {self.agent_name} gave no answer for {self._patience_s:g} s and was stopped."
            self.error = Failure(reason, policy_stack(job.interrupted_at))
        elif not job.is_done and 0 < self._patience_s < time.monotonic() - self._heard_at:
            self._is_hung = True
            job.cancel()
        return has_grown

    def _take(self, news: object) -> None:
        if isinstance(news, _Step):
            news.add_to(self._runs[-1])
        elif isinstance(news, Run):
            self._runs.append(news)
        elif isinstance(news, _Loaded):
            self.is_loaded, self.warning = True, news.warning
            self._patience_s = 0.0 if news.is_built_in else self._timeout_s

    def _crash(self, failure: Failure) -> Failure:
        return Failure(f"The agent {self.agent_name} stopped. {failure.reason}", failure.traceback)


class AgentPlay(_WatchedPlay):
    """An agent plays ahead from a run's last frame, and `poll` extends that run in place. Nothing here blocks.

    Cancel it before you change the run yourself. Afterwards, `Runner.resume` brings a scene up to date.

    Attributes:
        error: Why the agent stopped early, with its traceback, or None.
        warning: Something about the policy that the user should see, or "".
        is_loaded: False while the policy is being imported.
    """

    def __init__(self, run: Run, agent_name: str, *, timeout_s: float = DEFAULT_TIMEOUT_S) -> None:
        check_playable(run)
        super().__init__(agent_name, timeout_s, _finish_run, run)
        self.run = run
        self._runs.append(run)

    def wait(self) -> Run:
        """Blocks until the run ends. Raises `AgentError` if the agent fails, or `InputError` if it cannot be loaded."""
        try:
            while not self.is_done:
                self.poll(0.1)
        finally:
            self._job.cancel_and_wait()
        _raise_failure(self, self.run)
        return self.run


def play_protected(
    spec: SceneSpec,
    agent_name: str,
    seeds: Sequence[int],
    *,
    timeout_s: float = DEFAULT_TIMEOUT_S,
    warn: Callable[[str], object] = lambda text: None,
) -> Generator[Run, None, None]:
    """Yields a finished run per seed, all played by one instance of the agent in another process.

    Raises:
        AgentError: The policy failed. Its `run` holds the unfinished run, if there is one.
        InputError: The policy could not be loaded.
    """
    watched = _WatchedPlay(agent_name, timeout_s, _play_seeds, spec, seeds)
    runs = watched._runs
    try:
        while not watched.is_done:
            watched.poll(0.1)
            if watched.warning:
                warn(watched.warning)
                watched.warning = ""
            while runs and runs[0].is_finished:
                yield runs.pop(0)
    finally:
        watched._job.cancel_and_wait()
    _raise_failure(watched, runs[0] if runs else None)


def _raise_failure(watched: _WatchedPlay, run: Run | None) -> None:
    if watched.error is None:
        return
    if not watched.is_loaded and watched.error is watched._job.result:  # It was refused; it neither hung nor crashed.
        raise InputError(watched.error.reason)
    remedy = f" {SLOW_REMEDY}" if watched._is_hung else ""
    error = AgentError(watched.error.reason + remedy, watched.error.traceback)
    error.run = run
    raise error


def _reporting_failures(work: Callable[..., Work[None]], *args: Any) -> Work[Failure | None]:
    try:
        yield from work(*args)
    except PlayheadError as error:
        return Failure(str(error), getattr(error, "traceback", ""))
    return None


def _finish_run(agent_name: str, run: Run) -> Work[None]:
    scene = registry.build(run.spec)
    agent = load_agent(agent_name, scene)
    yield Progress(partial=_Loaded(agent.warning, is_built_in(agent_name, run.spec)))
    yield from _report_steps(Runner.resume(scene, run), agent)


def _play_seeds(agent_name: str, spec: SceneSpec, seeds: Sequence[int]) -> Work[None]:
    scene = registry.build(spec)
    agent = load_agent(agent_name, scene)
    yield Progress(partial=_Loaded(agent.warning, is_built_in(agent_name, spec)))
    for seed in seeds:
        runner = Runner.start(scene, seed, agent.name)
        yield Progress(partial=runner.run)
        yield from _report_steps(runner, agent)


def _report_steps(runner: Runner, agent: Agent) -> Iterator[Progress]:
    """Each step is sent before the policy is called again, since that call may be the end of this process."""
    run = runner.run
    step, frame_count = len(run.steps), len(run.frames)
    for _ in take_turns(runner, agent):
        if len(run.steps) == step:
            yield Progress()
            continue
        yield Progress(
            partial=_Step(
                run.frames.arrays(frame_count),
                run.actions[step],
                float(run.rewards[step]),
                float(run.costs[step]),
                run.outcome,
                run.extras.get(step),
                run.checkpoints.get(run.last_frame),
                run.labels,
            )
        )
        step, frame_count = len(run.steps), len(run.frames)
