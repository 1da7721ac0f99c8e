"""The experiments on one failure, in order: the last chance, the smallest fix, the causes and the futures.

A fix never costs more than the run over the steps judged, and then runs to the end of the episode. Where a policy that
samples does worse than the run after those steps, the fix ends with them. Other branches stop once they have made their
point. A last chance that is only the failed move is left out.
"""

import dataclasses
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.run import Run
from ...core.runner import restore_labels
from ...core.trials import Result, TakeOver, Trial
from ...policies.loading import default_agent
from ..incidents.searches import with_changes
from .answers import FIX_TITLE
from .blame import Blame
from .laboratory import Laboratory, Played, join_sentences

STAGES = ("when it was too late", "the smallest fix", "the causes", "the futures")
_SAMPLED_FIX_TRIES = 3
SAMPLING_RULES = f"It samples its actions, so a fix had to work {_SAMPLED_FIX_TRIES} times in a row."


class FailureInquiry:
    """Runs all the experiments on one failure, and writes what they show into its answer."""

    def __init__(self, lab: Laboratory) -> None:
        """Takes where to play the trials, which also holds the failure and its answer."""
        self._lab, self._rollouts, self._incident, self._answer = lab, lab.rollouts, lab.incident, lab.answer
        self._policy = lab.player.policy
        self._rescue: Trial | None = None
        self._played_out: list[tuple[Result, Run]] = []

    def fill_in(self, with_futures: bool) -> Iterator[int]:
        """Fills in the answer. It yields an index into `STAGES` whenever there is something new to show."""
        yield 0
        self._find_rescue()
        self._warn_if_inexact()
        yield 1
        self._find_fix()
        yield 2
        for _ in Blame(self._lab).find_causes():
            yield 2
        if with_futures:
            for trials in self._incident.futures(self._policy):
                self._answer.noise = self._incident.noise
                yield 3
                self._play_futures(trials)

    def _warn_if_inexact(self) -> None:
        """Adds a warning to the answer if the scene could not restore the run exactly."""
        if labels := restore_labels(self._rollouts.scene):
            doubt = f"These branches are not exact ({'; '.join(labels)}), so a difference may not come from the change."
            self._answer.warning = join_sentences(self._answer.warning, doubt)

    def _find_rescue(self) -> None:
        """Searches for the last frame from which something avoids the failure, and writes that into the answer."""
        found = self._rollouts.smallest(self._incident.rescues(self._policy), self._lab.is_avoided)
        self._answer.tries += found.tries
        if found.proposal is not None and found.result is not None:
            self._note_rescue(Played(found.proposal.trial, found.result), found.proposal.text)
        elif found.tries:
            self._answer.rescue = f"No rescue: none found in {found.tries} tries."
        else:
            self._answer.rescue = "No rescue: there is no frame to try one from."

    def _note_rescue(self, played: Played, text: str, evidence: Run | None = None) -> None:
        """Writes a roll-out into the answer as the last chance. Unless `evidence` is given, its branch is made."""
        answer, incident, self._rescue = self._answer, self._incident, played.trial
        # Of course the failed move could have been another. That is no point of no return, and the fix says it better.
        is_failed_move = played.trial.frame == self._rollouts.run.decision_frame(incident.acting_frame)
        is_last_chance = incident.has_last_chance and not is_failed_move
        answer.rescue_title = "Last chance" if is_last_chance else "Way out"
        if evidence is None:
            if incident.is_fatal and played.trial.policy is not None:
                evidence = self._play_out(*played)
            else:
                evidence = self._rollouts.realise(*played)
            if incident.is_fatal:
                text = incident.with_ending(text, evidence)
            self._lab.mark_as_evidence(evidence, answer.rescue_title, text)
        answer.rescue, answer.rescue_run = text, evidence
        answer.last_avoidable = played.trial.frame if is_last_chance else None
        self._drop_rescue_by_failed_move()

    def _is_later_chance(self, trial: Trial) -> bool:
        """Returns whether a trial starts later than the last chance that has been found so far."""
        return self._incident.has_last_chance and trial.frame > (self._rescue.frame if self._rescue else 0)

    def _find_fix(self) -> None:
        """Searches for the smallest change that avoids the failure, and writes it into the answer."""
        answer, incident = self._answer, self._incident
        found = self._rollouts.smallest(incident.fixes(self._policy, self._rescue), self._is_fixed)
        answer.tries += found.tries
        if found.proposal is None or found.result is None:
            answer.fix = incident.describe_no_fix(self._policy, found.tries, found.latest_stop)
            return
        fix = found.proposal.trial
        played = Played(fix, found.result)
        branch, ending = self._branch_of_fix(played)
        answer.fix = join_sentences(found.proposal.text, self._lab.describe_hand_over(fix, branch), ending)
        if incident.is_fatal:
            answer.fix = incident.with_ending(answer.fix, branch)
        answer.fix_run = self._lab.mark_as_evidence(branch, FIX_TITLE, answer.fix)
        if self._is_later_chance(fix):
            self._note_rescue(played, f"From frame {fix.frame}, the smallest fix still avoids it.", branch)
        self._drop_rescue_by_failed_move()

    def _drop_rescue_by_failed_move(self) -> None:
        """Takes a rescue out of the answer if it is only the failed move itself, and there is a fix to show."""
        answer = self._answer
        if self._incident.has_last_chance and answer.last_avoidable is None and answer.rescue_run and answer.fix_run:
            answer.rescue, answer.rescue_run = "", None

    def _branch_of_fix(self, fix: Played) -> tuple[Run, str]:
        """Makes the branch that shows a fix, with a sentence on how it ends if that needs saying."""
        branch = self._play_out(*fix)
        if self._incident.is_fatal:
            return branch, ""
        worse = self._describe_loss(branch)
        if worse and self._lab.is_sampled(fix.trial):  # The rest is only one draw, which nothing has judged.
            judged = dataclasses.replace(fix.trial, horizon=fix.result.stopped_at or fix.trial.horizon)
            branch = self._rollouts.realise(judged, fix.result)
            end = branch.last_frame
            return branch, f"It holds up to frame {end}, where the branch ends: one try at the rest had {worse}."
        if branch.total_cost > self._rollouts.run.total_cost:
            return branch, f"Later failures give the whole branch {worse}."
        return branch, ""

    def _is_fixed(self, trial: Trial, result: Result) -> bool:
        """Returns whether a roll-out avoids the failure and does no harm. A policy that samples must repeat that."""
        lab = self._lab
        repeats = _SAMPLED_FIX_TRIES - 1 if lab.is_sampled(trial) else 0
        is_reliable = lab.is_avoided(trial, result) and all(lab.is_avoided(*lab.play(trial)) for _ in range(repeats))
        return is_reliable and not self._does_harm(trial, result)

    def _does_harm(self, trial: Trial, result: Result) -> bool:
        """Returns whether a fix costs more than the run over the same steps, or does worse than all the rest of it."""
        if self._incident.is_fatal:
            return False
        run = self._rollouts.run
        first, stop = run.step_at(trial.frame), run.step_at(result.stopped_at or trial.horizon or run.last_frame)
        cost, reward = float(run.costs[first:stop].sum()), float(run.rewards[first:stop].sum())
        if stop < len(run.steps) or result.cost > cost:
            return result.cost > cost
        is_behind = _is_worse(result.cost, result.reward, than_cost=cost, than_reward=reward)
        return is_behind and bool(self._describe_loss(self._play_out(trial, result)))

    def _play_out(self, trial: Trial, result: Result) -> Run:
        """Plays a roll-out on to the episode's end, as a branch. Each is played on once, since a policy may sample."""
        for earlier, branch in self._played_out:
            if earlier is result:
                return branch
        run, limit = self._rollouts.run, self._incident.frame_limit
        whole = dataclasses.replace(trial, horizon=limit)
        branch = self._rollouts.realise(whole, result)
        has_run_out_of_actions = not branch.is_finished and (limit is None or branch.last_frame < limit)
        if has_run_out_of_actions:
            helper = TakeOver(default_agent(run.spec), range(len(run.steps), sys.maxsize))
            branch = self._rollouts.realise(with_changes(whole, helper), result)
        self._played_out.append((result, branch))
        return branch

    def _describe_loss(self, branch: Run) -> str:
        """Says by what a branch is worse than the run, as in "a cost of 9, against this run's 7". Else returns ""."""
        run = self._rollouts.run
        if not _is_worse(
            branch.total_cost, branch.total_reward, than_cost=run.total_cost, than_reward=run.total_reward
        ):
            return ""
        if branch.total_cost > run.total_cost:
            return f"a cost of {branch.total_cost:g}, against this run's {run.total_cost:g}"
        return f"a return of {branch.total_reward:.4g}, against this run's {run.total_reward:.4g}"

    def _play_futures(self, trials: Sequence[Trial]) -> None:
        """Plays noisy trials from one frame, and writes their paths and the share that still fail into the answer."""
        answer, futures = self._answer, list(map(Played, trials, self._rollouts.roll_out(trials)))
        fails = [not self._lab.is_avoided(*each) for each in futures]
        answer.tries += len(trials)
        answer.still_failing[trials[0].frame] = sum(fails) / len(fails)
        for future, has_failed in zip(futures, fails, strict=True):
            trace = future.result.trace
            if trace and isinstance(trace[0], np.ndarray):  # A trial may watch a lane instead of a place.
                answer.futures.append((future.trial.frame, np.concatenate(trace), has_failed))
            if has_failed or not self._is_later_chance(future.trial):
                continue
            if text := self._incident.rescue_by(future.trial):
                self._note_rescue(future, text)


def _is_worse(cost: float, reward: float, *, than_cost: float, than_reward: float) -> bool:
    """Returns whether one result has more cost than another, or as much cost and a lower return."""
    return cost > than_cost or (cost == than_cost and reward < than_reward - 1e-9)
