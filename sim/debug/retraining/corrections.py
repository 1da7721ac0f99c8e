"""The steps at which a person or a fix took over from a policy, with what that policy would have done."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ... import registry
from ...core.address import short_agent_name
from ...core.errors import InputError
from ...core.run import EXPERIMENT, HUMAN, UNKNOWN_ACTOR, Correction, Run, Turn, turns_in
from ...core.runner import fill_frames
from ...policies.host import PolicySpec
from ...policies.loading import is_built_in
from ...recordings.file.summary import RunSummary
from ...recordings.recording import Recording
from ..players import choose_player
from ..rollout import Rollouts
from ..whatif.answers import EVIDENCE_FOR, FIX_TITLE

_NO_POLICIES = (HUMAN, EXPERIMENT, UNKNOWN_ACTOR)


class _TakeOver(NamedTuple):
    """Whom a run corrects: the `policy`, under any of its `names`, from `first_frame` on."""

    policy: str
    names: frozenset[str]
    first_frame: int


class CorrectionFinder:
    """Finds the corrections in some runs of a recording. It can be pickled, and needs the recording no more.

    A family's policy is the first agent that played in it. A branch counts from where it forks, so that no step comes
    twice. Of the branches that back an answer only the fixes count, since the others' forced actions are noise.

    Attributes:
        numbers: The runs that have corrections.
    """

    def __init__(self, recording: Recording, numbers: Sequence[int], agent: PolicySpec | None) -> None:
        """Looks at the runs in `numbers`, or with none, at all. `agent` is the policy, if the user names it."""
        self._agent = agent
        self._folder: Path | None = recording.path and recording.path.parent
        self._take_overs: dict[int, _TakeOver] = {}
        self._own_runs: dict[str, Run] = {}  # For each policy, one that it played, to compare a checkpoint with.
        self._found_names: dict[str, str] = {}
        for number in numbers or range(len(recording)):
            line = _line_of(recording, number)
            played = ((each, turn) for each in line for turn in _turns_of(each) if turn.agent not in _NO_POLICIES)
            owner, policy = next(played, (None, None))
            if owner is None or policy is None:
                continue
            if take_over := self._take_over(line[-1], policy, is_inherited=owner.number != number):
                self._take_overs[number] = take_over
                if policy.agent not in self._own_runs:
                    self._own_runs[policy.agent] = recording.load(owner.number)
        self.numbers = list(self._take_overs)
        if not self.numbers:
            where = "the chosen runs" if numbers else recording.title
            raise InputError(
                f"No person and no fix took over from a policy in {where}. "
                "Take over in the window, or make a fix with `playhead whatif` or `playhead branch`."
            )

    def __call__(self, number: int, run: Run) -> list[Correction]:
        """Lists the corrections in one of the runs."""
        take_over = self._take_overs[number]
        first_step = run.step_at(take_over.first_frame)
        is_corrected = [step >= first_step and actor not in take_over.names for step, actor in enumerate(run.actors)]
        corrections = []
        with Rollouts(registry.build(run.spec), run) as rollouts:
            fill_frames(rollouts.scene, run)
            name = rollouts.open(self._agent or PolicySpec(self._find_policy(take_over.policy))).name
            for is_correction, group in itertools.groupby(range(len(run.steps)), key=is_corrected.__getitem__):
                if is_correction:
                    own = list(group)
                    steps = range(own[0], own[-1] + 1)
                    corrections.append(Correction(number, steps, np.array(rollouts.choices(name, steps))))
        return corrections

    def _take_over(self, summary: RunSummary, policy: Turn, *, is_inherited: bool) -> _TakeOver | None:
        """Says whom a run corrects, or returns None if nobody else acts in it. The policy may be an ancestor's."""
        turns = _turns_of(summary)
        if EVIDENCE_FOR in summary.info and not summary.name.startswith(FIX_TITLE):
            return None
        forked = 0 if summary.parent is None else summary.branch_frame or 0
        first_frame = forked if is_inherited else max(forked, policy.frame)
        stops = [*(turn.frame for turn in turns[1:]), summary.frames - 1]
        actors = {turn.agent for turn, stop in zip(turns, stops, strict=True) if stop > first_frame}
        names = {policy.agent, UNKNOWN_ACTOR, *([self._agent.name] if self._agent else [])}
        if summary.agent != HUMAN and (EXPERIMENT in actors or EVIDENCE_FOR in summary.info):
            names.add(summary.agent)  # It plays on after a fix, and may be the policy under another name.
        return _TakeOver(policy.agent, frozenset(names), first_frame) if actors - names else None

    def _find_policy(self, actor: str) -> str:
        """Gives the name that opens an actor, if it is built in, or a checkpoint that still acts as it did."""
        if actor not in self._found_names:
            run = self._own_runs[actor]
            with Rollouts(registry.build(run.spec), run) as rollouts:
                name = (
                    actor if is_built_in(actor, run.spec) else choose_player(rollouts, None, actor, self._folder).policy
                )
            if name is None:
                raise InputError(
                    f"What {short_agent_name(actor)} would have done is not known: it is no built-in agent, nor a "
                    "checkpoint that still takes its run's actions. Name it: playhead export --corrections --agent A."
                )
            self._found_names[actor] = name
        return self._found_names[actor]


def _line_of(recording: Recording, number: int) -> list[RunSummary]:
    """Lists a run's ancestors, the oldest first, and then the run."""
    line = {number: recording.summary(number)}
    while (parent := line[number].parent) is not None and parent not in line:
        number, line[parent] = parent, recording.summary(parent)
    return list(reversed(line.values()))


def _turns_of(summary: RunSummary) -> list[Turn]:
    """Lists who acted in a run from which frame on."""
    return turns_in(summary.info) or [Turn(0, summary.agent)]
