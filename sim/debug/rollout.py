"""The one rollout under every search: fork a run at a frame, change something, and play on."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.abilities import Editable
from ..core.columns import Array, Arrays
from ..core.run import EDITED, EXPERIMENT, Edit, Outcome, Run, Transition
from ..core.runner import Runner, action_packer, fill_frames, time_limit, within_limit
from ..core.scene import Scene
from ..core.trials import (
    ActionOverride,
    Advances,
    Choice,
    Noise,
    Proposal,
    Proposals,
    Result,
    Shortcuts,
    TakeOver,
    Trial,
    Tried,
)
from ..policies.contract import Agent
from ..policies.host import PolicySpec, open_policy
from ..policies.playing import checked_action, past_observations, seed_of

_SNAPSHOT_STEPS = 10
_SNAPSHOT_REACH_STEPS = 150  # Searches go back from a failure by about this much.
_NOISE_STEPS = 10  # Noise that changed at every step would average out.


class Found(NamedTuple):
    """The smallest proposal that worked, if any did, and how it went."""

    proposal: Proposal | None
    tries: int
    result: Result | None = None


class Rollouts(contextlib.ExitStack):
    """Plays trials of one run. It changes the scene's live state, and keeps policies open until it is closed."""

    def __init__(self, scene: Scene, run: Run) -> None:
        super().__init__()
        self.scene, self.run = scene, run
        self._agents: dict[str, tuple[Agent, set[int]]] = {}  # With the steps at which each has a snapshot.
        self._observations: list[Any] = []
        self._forks: dict[int, Run] = {}

    def open(self, policy: PolicySpec | Any) -> Agent:
        """Opens anything that `open_policy` takes. Trials name it by the agent's name."""
        agent = self.enter_context(open_policy(policy, self.scene))
        self._agents[agent.name] = agent, set()
        return agent

    def roll_out(self, trials: Sequence[Trial]) -> Sequence[Result]:
        """How each trial goes. No frame is kept."""
        scene = None if any(trial.stop or trial.watch for trial in trials) else self.scene
        results = scene.results(self.run, trials) if isinstance(scene, Shortcuts) else None
        return results or [self._roll_out(trial) for trial in trials]

    def realise(self, trial: Trial, result: Result | None = None) -> Run:
        """A trial as a real branch, played to its horizon. With its `result`, it is the very future that gave that."""
        run, name, agents = self.run, trial.policy or self.run.agent, self._agents_of(trial)
        if trial.spec is None:
            runner = Runner.branch(self.scene, run, trial.frame, name)
        else:
            runner = Runner.start(registry.build(trial.spec), run.seed or 0, name, limit=time_limit(run))
            runner.run.parent_uid, runner.run.branch_frame = run.uid, 0
            runner.run.add_label(EDITED)
        for label in (label for agent in agents.values() for label in agent.labels):
            runner.run.add_label(label)
        self._steer(runner, trial, agents, {} if result is None else result.choices)
        return runner.run

    def replay(self, trial: Trial, result: Result) -> Run:
        """A branch of just the steps that gave a result. It is quicker than `realise`, since no agent is asked."""
        if not result.choices or trial.spec is not None:
            return self.realise(trial, result)
        runner = Runner.branch(self.scene, self.run, trial.frame, trial.policy or self.run.agent)
        self._steer(runner, dataclasses.replace(trial, horizon=result.stopped_at or trial.horizon), {}, result.choices)
        return runner.run

    def choices(self, name: str, steps: range) -> list[Array]:
        """The actions that a policy takes when it is shown what the run's agent saw at some steps."""
        fill_frames(self.scene, self.run)
        agent, pack_action = self._agent_at(name, steps.start), action_packer(self.scene)
        actions = []
        for step, observation in zip(steps, past_observations(self.scene, self.run, steps), strict=True):
            action = agent.act(observation)[0]
            with checked_action(agent, action, step):
                actions.append(pack_action(action))
        return actions

    def smallest(self, proposals: Proposals, works: Callable[[Trial, Result], bool]) -> Found:
        """Tries all that a proposer offers. Of two of one size, the later counts."""
        best, best_result, tried, tries = None, None, None, 0
        while True:
            try:
                proposal = proposals.send(tried)  # pyright: ignore[reportArgumentType]
            except StopIteration as stop:
                return Found(best, tries + int(stop.value or 0), best_result)
            (result,), tries = self.roll_out([proposal.trial]), tries + 1
            tried = Tried(bool(works(proposal.trial, result)), result)
            if tried and (best is None or proposal.size <= best.size):
                best, best_result = proposal, result

    def _roll_out(self, trial: Trial) -> Result:
        agents, scene, run = self._agents_of(trial), self.scene, self.run
        if trial.spec is not None:
            scene = registry.build(trial.spec)
            scene.reset(run.seed or 0)
        else:
            scene.restore(self._forks.get(trial.frame, run), trial.frame)
            # With a checkpoint at the fork, later trials from there need not replay the steps before it.
            if trial.frame not in self._forks and (state := scene.checkpoint()) is not None:
                self._forks[trial.frame] = dataclasses.replace(run, checkpoints={**run.checkpoints, trial.frame: state})
        tally = _Tally(scene, trial, run.step_at(trial.frame), time_limit(run))
        choices = self._steer(tally, trial, agents, {})
        return Result(tally.last_outcome, tally.reward, tally.cost, tally.stopped_at, tally.trace, choices)

    def _steer(
        self, player: "Runner | _Tally", trial: Trial, agents: dict[str, Agent], earlier: Mapping[int, Choice]
    ) -> dict[int, Choice]:
        """Applies a trial's changes, plays on, and gives the agents' choices. `earlier` ones stand in for theirs.

        The run's own later edits, such as a dragged goal, still happen.
        """
        run, changes, choices = self.run, trial.changes, dict(earlier)
        edits = [change for change in changes if isinstance(change, Edit)]
        later = [edit for edit in run.edits if trial.frame < edit.frame == edit.end_frame]
        forced = itertools.chain(*(each.actions for each in changes if isinstance(each, ActionOverride)))
        take_overs = [change for change in changes if isinstance(change, TakeOver)]
        noises = [_disturber(player.scene, change) for change in changes if isinstance(change, Noise)]
        for edit in edits:
            player.edit(edit)
        for step in itertools.count(run.step_at(trial.frame)):
            if player.outcome != "unfinished" or (trial.horizon is not None and player.frame >= trial.horizon):
                break
            while later and later[0].frame <= player.frame:
                player.edit(later.pop(0))
            name = next((each.policy for each in take_overs if step in each.steps), trial.policy)
            # An agent with memory goes on seeing while another acts.
            asked = [each for each in agents.values() if each.has_memory or (each.name == name and step not in choices)]
            answers = {each.name: Choice(*each.act(player.scene.observe())) for each in asked}
            override, extras = next(forced, None), None
            if name:
                action, extras = choices[step] = choices.get(step) or answers[name]
            elif step < len(run.steps) or override is not None:
                action = run.action_at(step) if step < len(run.steps) else np.zeros_like(override)
            else:
                break
            with checked_action(agents[name], action, step) if name in agents else contextlib.nullcontext():
                if override is not None:
                    action = np.where(np.isnan(override), player.exact(action), override)
                for disturb in noises:
                    action = disturb(player.exact(action))
                is_forced = override is not None or bool(noises)
                player.act(action, extras, EXPERIMENT if is_forced else name or self._actors[step])
        return choices

    @functools.cached_property
    def _actors(self) -> list[str]:
        return self.run.actors

    def _agents_of(self, trial: Trial) -> dict[str, Agent]:
        fill_frames(self.scene, self.run)
        names = [trial.policy, *(change.policy for change in trial.changes if isinstance(change, TakeOver))]
        return {name: self._agent_at(name, self.run.step_at(trial.frame)) for name in dict.fromkeys(names) if name}

    def _agent_at(self, name: str, step: int) -> Agent:
        """A policy with its memory of the run up to a step."""
        if name not in self._agents:
            self.open(PolicySpec(name))
        agent, snapshots = self._agents[name]
        if not agent.has_memory:
            return agent
        if len(self._observations) < step:
            self._observations += past_observations(self.scene, self.run, range(len(self._observations), step))
        start = max((at for at in snapshots if at <= step), default=0)
        if start:
            agent.restore(start)
        else:
            agent.reset(seed_of(self.run))
        stops = range(step, max(start, step - _SNAPSHOT_REACH_STEPS), -_SNAPSHOT_STEPS)[::-1] if agent.forks else [step]
        for first, stop in itertools.pairwise([start, *stops]):
            agent.replay(self._observations[first:stop])
            if agent.forks:
                agent.snapshot(stop)
                snapshots.add(stop)
        return agent


def _disturber(scene: Scene, noise: Noise) -> Callable[[Array], Array]:
    space: Any = scene.describe().action_space
    rng = np.random.default_rng(noise.seed)
    if space.dtype.kind != "f":
        sizes = getattr(space, "nvec", getattr(space, "n", 2))
        return lambda action: rng.integers(sizes, size=action.shape) if rng.random() < noise.level else action
    spread = noise.level * (space.high - space.low) / 2
    offsets: Iterator[Array] = (each for _ in itertools.count() for each in [rng.normal(0, spread)] * _NOISE_STEPS)
    return lambda action: np.clip(action + next(offsets), space.low, space.high)


class _Tally:
    """Stands in for a `Runner`, and keeps only the sums."""

    def __init__(self, scene: Scene, trial: Trial, step_count: int, limit: int | None) -> None:
        self._step_count, self._limit = step_count, limit
        self.scene, self._trial, self._pack_action = scene, trial, action_packer(scene)
        self._step = scene.advance if isinstance(scene, Advances) else scene.act
        self.frame, self.reward, self.cost = trial.frame, 0.0, 0.0
        self.last_outcome: Outcome = "unfinished"
        self.stopped_at: int | None = None
        self.trace: list[Any] = []

    @property
    def outcome(self) -> Outcome | None:
        return self.last_outcome if self.stopped_at is None else None

    def exact(self, action: Any) -> Array:
        return self._pack_action(action)

    def act(self, action: Any, extras: Arrays | None = None, actor: str | None = None) -> None:
        self._step_count += 1
        self._add(within_limit(self._step(self.exact(action)), self._step_count, self._limit))

    def edit(self, edit: Edit) -> None:
        assert isinstance(self.scene, Editable)
        transition = self.scene.edit(dataclasses.replace(edit, frame=self.frame))
        if len(next(iter(transition.frames.values()))) > 1:  # The world went on by itself.
            self.frame -= 1
            self._add(transition)

    def _add(self, transition: Transition) -> None:
        self.frame += len(next(iter(transition.frames.values()))) if transition.frames else 1
        self.reward, self.cost = self.reward + transition.reward, self.cost + transition.cost
        self.last_outcome = transition.outcome
        if self._trial.watch is not None:
            self.trace.append(self._trial.watch(transition))
        if self._trial.stop is not None and self._trial.stop(transition):
            self.stopped_at = self.frame
