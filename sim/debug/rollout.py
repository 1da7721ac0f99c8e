"""The one rollout under every search: fork a run at a frame, change something, and play on."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.abilities import Editable
from ..core.columns import Array, Arrays
from ..core.run import EDITED, EXPERIMENT, INPUTS_REPLACED, Edit, Outcome, Run, Transition
from ..core.runner import Runner, action_packer, fill_frames, time_limit, within_limit
from ..core.scene import Scene
from ..core.trials import (
    ActionOverride,
    Advances,
    Choice,
    HiddenInputs,
    MemoryWipe,
    Noise,
    Proposal,
    Proposals,
    Result,
    Shortcuts,
    TakeOver,
    Trial,
    Tried,
)
from ..policies.contract import Agent, AgentError
from ..policies.host import PolicySpec, open_policy
from ..policies.playing import checked_action, past_observations, remembered_steps, seed_of
from .controls import Controls
from .incidents.observations import flat_observation, observation_from

_SNAPSHOT_STEPS = 10
_SNAPSHOT_REACH_STEPS = 150  # Searches go back from a failure by about this much.


class Found(NamedTuple):
    """The outcome of a search: its smallest proposal that worked, if any did, with that one's result.

    `latest_stop` is the latest frame at which the `stop` of any of its trials came true.
    """

    proposal: Proposal | None
    tries: int
    result: Result | None = None
    latest_stop: int | None = None


class Rollouts(contextlib.ExitStack):
    """Plays trials of one run. It changes the scene's live state, and keeps policies open until it is closed."""

    def __init__(self, scene: Scene, run: Run) -> None:
        """Takes the run from which all trials part, and its scene."""
        super().__init__()
        self.scene, self.run = scene, run
        self._agents: dict[str, tuple[Agent, set[int]]] = {}  # With the steps at which each has a snapshot.
        self._observations: list[Any] = []
        self._forks: dict[int, Run] = {}

    def open(self, policy: PolicySpec | Any) -> Agent:
        """Opens a policy for trials to name by its agent's name. It may be anything that `open_policy` takes."""
        agent = self.enter_context(open_policy(policy, self.scene))
        self._agents[agent.name] = agent, set()
        return agent

    def agent_named(self, name: str) -> Agent:
        """Returns the agent that trials name so. It is opened if need be."""
        return self._agents[name][0] if name in self._agents else self.open(PolicySpec(name))

    def roll_out(self, trials: Sequence[Trial]) -> Sequence[Result]:
        """Plays each trial without keeping its frames, and returns how each went."""
        reads_steps = any(trial.stop or trial.watch for trial in trials)
        if not reads_steps and isinstance(self.scene, Shortcuts) and (results := self.scene.results(self.run, trials)):
            return results
        return [self._roll_out_one(trial) for trial in trials]

    def realise(self, trial: Trial, result: Result | None = None) -> Run:
        """Plays a trial to its horizon as a real branch. Given its `result`, that very future is played again."""
        run, name, agents = self.run, trial.policy or self.run.agent, self._agents_of(trial)
        if trial.spec is None:
            runner = Runner.branch(self.scene, run, trial.frame, name)
        else:
            runner = Runner.start(registry.build(trial.spec), run.seed or 0, name, limit=time_limit(run))
            runner.run.parent_uid, runner.run.branch_frame = run.uid, 0
            runner.run.add_label(EDITED)
        for agent in agents.values():
            for label in agent.labels:
                runner.run.add_label(label)
        if any(isinstance(change, HiddenInputs) for change in trial.changes):
            runner.run.add_label(INPUTS_REPLACED)
        try:
            self._play_trial(runner, trial, agents, earlier={} if result is None else result.choices)
        except AgentError as error:
            error.run = runner.run
            raise
        return runner.run

    def replay(self, trial: Trial, result: Result) -> Run:
        """Makes a branch of just the steps that gave a result. No agent is asked, so it is quicker than `realise`."""
        if not result.choices or trial.spec is not None:
            return self.realise(trial, result)
        runner = Runner.branch(self.scene, self.run, trial.frame, trial.policy or self.run.agent)
        as_played = dataclasses.replace(trial, horizon=result.stopped_at or trial.horizon)
        self._play_trial(runner, as_played, agents={}, earlier=result.choices)
        return runner.run

    def choices(self, name: str, steps: range) -> list[Array]:
        """Returns the actions that a policy takes when it is shown what the run's agent saw at some steps."""
        fill_frames(self.scene, self.run)
        agent, pack_action = self._agent_at(name, steps.start), action_packer(self.scene)
        actions = []
        for step, observation in zip(steps, past_observations(self.scene, self.run, steps), strict=True):
            if step in self.run.memory_wipes:
                agent.reset(seed_of(self.run))
            action = agent.act(observation)[0]
            with checked_action(agent, action, step):
                actions.append(pack_action(action))
        return actions

    def smallest(self, proposals: Proposals, works: Callable[[Trial, Result], bool]) -> Found:
        """Plays all that a search proposes, and returns the smallest that works. Of two of one size, the later wins."""
        best, best_result, tried, tries, stops = None, None, None, 0, []
        while True:
            try:
                proposal = proposals.send(tried)  # pyright: ignore[reportArgumentType]
            except StopIteration as end:
                return Found(best, tries + int(end.value or 0), best_result, latest_stop=max(stops, default=None))
            (result,) = self.roll_out([proposal.trial])
            tries += 1
            if result.stopped_at is not None:
                stops.append(result.stopped_at)
            tried = Tried(bool(works(proposal.trial, result)), result)
            if tried and (best is None or proposal.size <= best.size):
                best, best_result = proposal, result

    def _roll_out_one(self, trial: Trial) -> Result:
        """Plays one trial step by step without keeping its frames, and returns how it went."""
        agents, scene, run = self._agents_of(trial), self.scene, self.run
        if trial.spec is not None:
            scene = registry.build(trial.spec)
            scene.reset(run.seed or 0)
        else:
            scene.restore(self._forks.get(trial.frame, run), trial.frame)
            # With a checkpoint at the fork, later trials from there need not replay the steps before it.
            if trial.frame not in self._forks and (state := scene.checkpoint()) is not None:
                self._forks[trial.frame] = dataclasses.replace(run, checkpoints={**run.checkpoints, trial.frame: state})
        tally = _Tally(scene, trial, first_step=run.step_at(trial.frame), limit=time_limit(run))
        return tally.result(self._play_trial(tally, trial, agents, earlier={}))

    def _play_trial(
        self, player: "Runner | _Tally", trial: Trial, agents: dict[str, Agent], earlier: Mapping[int, Choice]
    ) -> dict[int, Choice]:
        """Applies a trial's changes and plays on from the live state. Returns the agents' choices, by step.

        `earlier` choices stand in for the agents' own. The run's later edits, such as a dragged goal, still happen.
        """
        run, choices, first_step = self.run, dict(earlier), self.run.step_at(trial.frame)
        changes, wipes = _Changes(player.scene, trial), run.memory_wipes
        if any(isinstance(change, MemoryWipe) for change in trial.changes):
            wipes.append(first_step)
        later_edits = [edit for edit in run.edits if trial.frame < edit.frame == edit.end_frame]
        for edit in changes.edits:
            player.edit(edit)
        for step in itertools.count(first_step):
            if player.outcome != "unfinished" or (trial.horizon is not None and player.frame >= trial.horizon):
                break
            while later_edits and later_edits[0].frame <= player.frame:
                player.edit(later_edits.pop(0))
            if step in wipes:
                self._wipe_memories(player, agents, step)
            name = changes.actor_at(step)
            # An agent with memory goes on seeing while another acts.
            asked = [each for each in agents.values() if each.has_memory or (each.name == name and step not in choices)]
            answers = {each.name: Choice(*each.act(changes.observe())) for each in asked}
            override, extras = changes.next_override(), None
            if name:
                action, extras = choices[step] = choices.get(step) or answers[name]
            elif step < len(run.steps):
                action = run.action_at(step)
            elif override is not None:
                action = np.nan_to_num(override)
            else:
                break
            disturbers = changes.disturbers_at(step - first_step)
            with checked_action(agents[name], action, step) if name in agents else contextlib.nullcontext():
                if override is not None:
                    action = np.where(np.isnan(override), player.exact(action), override)
                for disturb in disturbers:
                    action = disturb(player.exact(action))
                is_forced = override is not None or bool(disturbers)
                player.act(action, extras, EXPERIMENT if is_forced else name or self._actors[step])
        return choices

    def _wipe_memories(self, player: "Runner | _Tally", agents: dict[str, Agent], step: int) -> None:
        """Resets a trial's agents where the trial asks for that or the run's own was reset."""
        for agent in agents.values():
            agent.reset(seed_of(self.run))
        if isinstance(player, Runner):
            player.run.note_memory_wipe(step)

    @functools.cached_property
    def _actors(self) -> list[str]:
        """Who took each step of the run."""
        return self.run.actors

    def _agents_of(self, trial: Trial) -> dict[str, Agent]:
        """Returns the agents that act in a trial, by name, each ready to play on from its frame."""
        fill_frames(self.scene, self.run)
        names = [trial.policy, *(change.policy for change in trial.changes if isinstance(change, TakeOver))]
        return {name: self._agent_at(name, self.run.step_at(trial.frame)) for name in dict.fromkeys(names) if name}

    def _agent_at(self, name: str, step: int) -> Agent:
        """Returns the agent of that name, with its memory of the run up to a step."""
        agent, snapshots = self.agent_named(name), self._agents[name][1]
        if not agent.has_memory:
            return agent
        if len(self._observations) < step:
            self._observations += past_observations(self.scene, self.run, range(len(self._observations), step))
        start = max((at for at in snapshots if at <= step), default=0)
        last_wipe = remembered_steps(self.run, step).start
        if start > last_wipe:
            agent.restore(start)
        else:
            start = last_wipe
            agent.reset(seed_of(self.run))
        stops = range(step, max(start, step - _SNAPSHOT_REACH_STEPS), -_SNAPSHOT_STEPS)[::-1] if agent.forks else [step]
        for first, stop in itertools.pairwise([start, *stops]):
            agent.replay(self._observations[first:stop])
            if agent.forks:
                agent.snapshot(stop)
                snapshots.add(stop)
        return agent


class _Changes:
    """A trial's changes, sorted by kind, as they apply step by step while it is played once."""

    def __init__(self, scene: Scene, trial: Trial) -> None:
        """Sorts the changes of a trial that is about to be played in a scene."""
        changes = trial.changes
        self.edits = [each for each in changes if isinstance(each, Edit)]
        self._scene, self._policy = scene, trial.policy
        self._overrides = itertools.chain(*(each.actions for each in changes if isinstance(each, ActionOverride)))
        self._take_overs = [each for each in changes if isinstance(each, TakeOver)]
        self._hidden = [each for each in changes if isinstance(each, HiddenInputs)]
        self._noises = [
            (each, Controls(scene.describe().action_space).disturber(each))
            for each in changes
            if isinstance(each, Noise)
        ]

    def actor_at(self, step: int) -> str | None:
        """Names the agent that takes a step of the run, or returns None if the run's action repeats."""
        for take_over in self._take_overs:
            if step in take_over.steps:
                return take_over.policy
        return self._policy

    def next_override(self) -> Array | None:
        """Returns the forced action of the next step, or None if the trial forces no part of it."""
        override = next(self._overrides, None)
        if override is None or all(number != number for number in override.flat):  # Only NaN differs from itself.
            return None
        return override

    def disturbers_at(self, steps_played: int) -> list[Callable[[Array], Array]]:
        """Lists the functions that add noise to the action, once the trial has played so many steps."""
        return [disturb for noise, disturb in self._noises if noise.steps is None or steps_played < noise.steps]

    def observe(self) -> Any:
        """Returns what the policy sees of the live state, with the hidden inputs replaced."""
        observation = self._scene.observe()
        if not self._hidden:
            return observation
        flat = flat_observation(self._scene, observation).copy()
        for hidden in self._hidden:
            flat[hidden.start : hidden.start + len(hidden.values)] = hidden.values
        if isinstance(observation, np.ndarray):  # Its precision may be another than its space's.
            return flat.reshape(observation.shape)
        return observation_from(self._scene.describe().observation_space, flat)


class _Tally:
    """Stands in for a `Runner` while a trial is played, and keeps only the sums."""

    def __init__(self, scene: Scene, trial: Trial, first_step: int, limit: int | None) -> None:
        """Starts at the live state, which is `first_step` steps into an episode of at most `limit`."""
        self.scene, self.frame = scene, trial.frame
        self._trial, self._first_step, self._limit = trial, first_step, limit
        self._pack_action = action_packer(scene)
        self._take_step = scene.advance if isinstance(scene, Advances) and not trial.needs_frames else scene.act
        self._steps, self._reward, self._cost = 0, 0.0, 0.0
        self._last_outcome: Outcome = "unfinished"
        self._stopped_at: int | None = None
        self._trace: list[Any] = []

    @property
    def outcome(self) -> Outcome | None:
        """The outcome of the last step, or None once the trial's `stop` has ended it."""
        return self._last_outcome if self._stopped_at is None else None

    def exact(self, action: Any) -> Array:
        """Checks an action, and returns it as the array that the scene takes."""
        return self._pack_action(action)

    def act(self, action: Any, extras: Arrays | None = None, actor: str | None = None) -> None:
        """Takes one step and adds it to the sums. The extras and the actor, which a run would keep, are dropped."""
        self._steps += 1
        transition = self._take_step(self.exact(action))
        self._add(within_limit(transition, self._first_step + self._steps, self._limit))

    def edit(self, edit: Edit) -> None:
        """Applies an edit to the live state. If the world then moves on by itself, that is added to the sums."""
        assert isinstance(self.scene, Editable)
        transition = self.scene.edit(dataclasses.replace(edit, frame=self.frame))
        if _frame_count(transition) > 1:
            self.frame -= 1  # An edit's first frame replaces the present one.
            self._add(transition)

    def result(self, choices: Mapping[int, Choice]) -> Result:
        """Returns how the trial went, with the choices that its agents made."""
        return Result(
            outcome=self._last_outcome,
            reward=self._reward,
            cost=self._cost,
            stopped_at=self._stopped_at,
            trace=self._trace,
            choices=choices,
            steps=self._steps,
            last_frame=self.frame,
        )

    def _add(self, transition: Transition) -> None:
        """Adds a transition to the sums, and asks the trial's `watch` and `stop` about it."""
        self.frame += _frame_count(transition)
        self._reward += transition.reward
        self._cost += transition.cost
        self._last_outcome = transition.outcome
        if self._trial.watch is not None:
            self._trace.append(self._trial.watch(self.scene, transition))
        if self._trial.stop is not None and self._trial.stop(self.scene, transition):
            self._stopped_at = self.frame


def _frame_count(transition: Transition) -> int:
    """Counts the frames that a transition made. A step of `advance` leaves its one frame out."""
    return len(next(iter(transition.frames.values()))) if transition.frames else 1
