"""Playing and judging the trials about one failure, and turning those that make a point into named branches."""

from dataclasses import dataclass
from typing import NamedTuple

from ... import registry
from ...core.experiments import Incident
from ...core.run import Run
from ...core.trials import Result, Trial
from ..incidents.expectations import Expectation, note_verdict
from ..players import Player
from ..rollout import Rollouts
from .answers import EVIDENCE_FOR, Answer


class Played(NamedTuple):
    """A trial, and the one roll-out of it that a claim rests on."""

    trial: Trial
    result: Result


@dataclass
class Laboratory:
    """All that the experiments on one failure share: where they are played, by whom, and the answer that they fill."""

    rollouts: Rollouts
    incident: Incident
    player: Player
    answer: Answer
    expectation: Expectation | None

    def play(self, trial: Trial) -> Played:
        """Plays a trial once, and counts that among the answer's tries."""
        self.answer.tries += 1
        return Played(trial, self.rollouts.roll_out([trial])[0])

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a roll-out went without the failure. Its branch is examined too, if the incident asks."""
        if not self.incident.is_avoided(trial, result):
            return False
        recurs_in = self.incident.recurs_in
        return recurs_in is None or not recurs_in(trial, self.rollouts.replay(trial, result))

    def is_sampled(self, trial: Trial) -> bool:
        """Returns whether a trial is played by a policy that samples, so that each roll-out of it may differ."""
        return self.player.samples and trial.policy == self.player.policy

    def describe_hand_over(self, trial: Trial, branch: Run) -> str:
        """Says who plays on in a branch that repeats the run's actions and outlasts them. For others it returns ""."""
        run = self.rollouts.run
        if trial.policy is not None or len(branch.steps) <= len(run.steps):
            return ""
        return f"The run's actions end at frame {run.last_frame}, and {branch.actors[-1]} plays on from there."

    def mark_as_evidence(self, branch: Run, title: str, claim: str) -> Run:
        """Gives a branch its name, the claim that it backs and its own kinds of failure, and returns it."""
        branch.name, branch.note = f"{title} (failure at {self.answer.frame})", claim
        branch.info = branch.info | {EVIDENCE_FOR: self.answer.frame}
        scene = self.rollouts.scene if branch.spec == self.rollouts.run.spec else registry.build(branch.spec)
        note_verdict(scene, branch, self.expectation)
        return branch


def join_sentences(*sentences: str) -> str:
    """Joins sentences with spaces, leaving out the empty ones."""
    return " ".join(filter(None, sentences))
