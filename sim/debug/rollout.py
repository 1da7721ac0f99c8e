"""The one rollout under every search: fork a run at a frame, change something, and play on."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..core.abilities import Editable
from ..core.columns import Array, Arrays
from ..core.run import Edit, Outcome, Run, Transition
from ..core.runner import Runner, exact, fill_frames
from ..core.scene import Scene
from ..core.trials import ActionOverride, Proposal, Proposals, Result, Shortcuts, Trial
from ..policies.contract import Agent
from ..policies.host import DEFAULT_TIMEOUT_S, PolicySpec, open_policy
from ..policies.playing import checked_action, past_observations, seed_of

_SNAPSHOT_STEPS = 10


class Found(NamedTuple):
    """The smallest proposal that worked, if any did."""

    proposal: Proposal | None
    tries: int


class Rollouts(contextlib.ExitStack):
    """Plays trials of one run. It changes the scene's live state, and keeps policies open until it is closed."""

    def __init__(self, scene: Scene, run: Run, timeout_s: float = DEFAULT_TIMEOUT_S) -> None:
        super().__init__()
        self.scene, self.run, self._timeout_s = scene, run, timeout_s
        self._agents: dict[str, tuple[Agent, set[int]]] = {}  # With the steps at which each has a snapshot.
        self._observations: list[Any] = []
        self._forks: dict[int, Arrays] = {}

    def roll_out(self, trials: Sequence[Trial]) -> Sequence[Result]:
        """How each trial goes. No frame is kept."""
        if isinstance(self.scene, Shortcuts) and (results := self.scene.results(self.run, trials)) is not None:
            return results
        return [self._roll_out(trial) for trial in trials]

    def realise(self, trial: Trial) -> Run:
        """A trial as a real branch, played to the end of the episode."""
        agent = self._agent_at(trial)
        runner = Runner.branch(self.scene, self.run, trial.frame, trial.policy or self.run.agent)
        self._steer(runner, dataclasses.replace(trial, horizon=None), agent)
        return runner.run

    def smallest(self, proposals: Proposals, works: Callable[[Result], bool]) -> Found:
        """Tries all that a proposer offers."""
        best, verdict, tries = None, None, 0
        while True:
            try:
                proposal = proposals.send(verdict)  # pyright: ignore[reportArgumentType]
            except StopIteration as stop:
                return Found(best, tries + (stop.value or 0))
            verdict, tries = works(self.roll_out([proposal.trial])[0]), tries + 1
            if verdict and (best is None or proposal.size < best.size):
                best = proposal

    def _roll_out(self, trial: Trial) -> Result:
        agent = self._agent_at(trial)
        # With a checkpoint at the fork, later trials from there need not replay the steps before it.
        self.scene.restore(dataclasses.replace(self.run, checkpoints=self._forks | self.run.checkpoints), trial.frame)
        if trial.frame not in self._forks and (state := self.scene.checkpoint()) is not None:
            self._forks[trial.frame] = state
        tally = _Tally(self.scene, trial.frame)
        self._steer(tally, trial, agent)
        return Result(tally.outcome, tally.reward, tally.cost)

    def _steer(self, player: "Runner | _Tally", trial: Trial, agent: Agent | None) -> None:
        """Applies a trial's changes and plays on. The run's own later edits, such as a dragged goal, still happen."""
        run, forced = self.run, list[Array]()
        for change in trial.changes:
            if isinstance(change, ActionOverride):
                forced.extend(change.actions)
            else:
                player.edit(change)
        later = [edit for edit in run.edits if trial.frame < edit.frame == edit.end_frame]
        for taken, step in enumerate(itertools.count(run.step_at(trial.frame))):
            if player.outcome != "unfinished" or (trial.horizon is not None and player.frame >= trial.horizon):
                return
            while later and later[0].frame <= player.frame:
                player.edit(later.pop(0))
            is_forced = taken < len(forced)
            if agent is not None and (agent.has_memory or not is_forced):  # It goes on seeing while it is overridden.
                action, extras = agent.act(self.scene.observe())
                with checked_action(agent, action, step):
                    player.act(forced[taken] if is_forced else action, extras)
            elif is_forced or step < len(run.steps):
                player.act(forced[taken] if is_forced else run.actions[step])
            else:
                return

    def _agent_at(self, trial: Trial) -> Agent | None:
        """The trial's policy, with its memory of the run up to the trial's frame."""
        fill_frames(self.scene, self.run)
        if trial.policy is None:
            return None
        if trial.policy not in self._agents:
            policy = PolicySpec(trial.policy, self._timeout_s)
            self._agents[trial.policy] = self.enter_context(open_policy(policy, self.scene)), set()
        (agent, snapshots), step = self._agents[trial.policy], self.run.step_at(trial.frame)
        if not agent.has_memory:
            return agent
        if len(self._observations) < step:
            self._observations += past_observations(self.scene, self.run, range(len(self._observations), step))
        start = max((at for at in snapshots if at <= step), default=0)
        if start:
            agent.restore(start)
        else:
            agent.reset(seed_of(self.run))
        for at in range(start + 1, step + 1):
            agent.act(self._observations[at - 1])
            if agent.forks and (at == step or at % _SNAPSHOT_STEPS == 0):
                agent.snapshot(at)
                snapshots.add(at)
        return agent


class _Tally:
    """Stands in for a `Runner`, and keeps only the sums."""

    def __init__(self, scene: Scene, frame: int) -> None:
        self._scene, self._space = scene, scene.describe().action_space
        self.frame, self.reward, self.cost = frame, 0.0, 0.0
        self.outcome: Outcome = "unfinished"

    def act(self, action: Any, extras: object = None) -> None:
        self._add(self._scene.act(exact(action, self._space)))

    def edit(self, edit: Edit) -> None:
        assert isinstance(self._scene, Editable)
        self._add(self._scene.edit(dataclasses.replace(edit, frame=self.frame)))
        self.frame -= 1  # An edit's first frame replaces the present one.

    def _add(self, transition: Transition) -> None:
        self.frame += len(next(iter(transition.frames.values())))
        self.reward, self.cost = self.reward + transition.reward, self.cost + transition.cost
        self.outcome = transition.outcome
