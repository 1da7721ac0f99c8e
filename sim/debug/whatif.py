"""Why a run failed, by experiment: when it was too late, the smallest fix, and the causes."""

import dataclasses
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.columns import Array
from ..core.errors import InputError
from ..core.experiments import CaseTerms, Incident, Proposes, Suspect
from ..core.progress import Progress, Work, finish
from ..core.run import Run
from ..core.runner import fill_frames, note_failure
from ..core.scene import Scene
from ..core.system.trust import trusting
from ..core.trials import Result, TakeOver, Trial
from ..policies.host import PolicySpec
from ..policies.loading import default_agent
from .branching import check_branchable
from .cases import offered
from .players import Player, actor_at, choose_player
from .rollout import Rollouts

MAX_CAUSES = 6
_EVIDENCE_FOR = "evidence_for_frame"  # A key of a branch's info.
_STAGES = ("when it was too late", "the smallest fix", "the causes", "the futures")
# For a policy that samples. Luck alone gives a change a lead of 4 in 8 over no change at most 4% of the time.
_FIX_TRIES, _CAUSE_TRIES, _CAUSE_MISSES, _CAUSE_LEAD = 3, 8, 1, 4
_SAMPLING = (
    f" It samples its actions, so a fix had to work {_FIX_TRIES} times in a row, and a cause in "
    f"{_CAUSE_TRIES - _CAUSE_MISSES} of {_CAUSE_TRIES} tries."
)


@dataclass(frozen=True)
class Cause:
    """Something without which the failure does not happen. `run` shows that.

    Attributes:
        kind: The experiment, such as "remove", "nudge" or "hide".
        subject: What was changed, with its `pick_id` if it is an object of the scene.
        strength: From 0 to 1: the share of its trials that held, weighted by how directly they show a cause.
    """

    kind: str
    subject: str
    text: str
    strength: float
    run: Run
    pick_id: int | None = None


@dataclass
class Answer:
    """What was found about one failure. Each run is a real branch, and the very roll-out that was judged.

    Attributes:
        frame: The failure's first.
        plays_on: Who acts after each change, in words.
        case: What to `keep`, for the failure to become a test.
        last_avoidable: The last frame from which something avoided it. None if nothing did, or if it is never too late.
        rescue: What avoided it, or that nothing did. `rescue_title` is the heading for that.
        fix: The smallest change found, in words, or that none was found. `fix_run` goes on to the episode's end,
            unless a policy that samples then does worse than the run.
        causes: The strongest first.
        tries: All the trials played for this answer.
        still_failing: By frame, the share of futures from there that still fail under `noise`.
        futures: Their paths in the world, each with its first frame and whether it failed.
        warning: Something about the policy that the user should see, or "".
        actor: Who acted at the failure.
        awaits_consent: Whether that is the user's code, and did not play on because they had not chosen it.
    """

    frame: int
    kind: str
    text: str
    plays_on: str
    case: CaseTerms
    tries: int = 0
    last_avoidable: int | None = None
    rescue: str = ""
    rescue_run: Run | None = None
    fix: str = ""
    fix_run: Run | None = None
    causes: list[Cause] = field(default_factory=list)
    noise: str = ""
    still_failing: dict[int, float] = field(default_factory=dict)
    futures: list[tuple[int, Array, bool]] = field(default_factory=list)
    rescue_title: str = "Last chance"
    warning: str = ""
    actor: str = ""
    awaits_consent: bool = False

    @property
    def evidence(self) -> list[Run]:
        runs = (self.rescue_run, self.fix_run, *(cause.run for cause in self.causes))
        return list({run.uid: run for run in runs if run is not None}.values())


def whatif(run: Run, frame: int | None = None, agent: Any = None, *, trust: bool = False) -> list[Answer]:
    """An answer for each failure of a run, or for the one at `frame`.

    Args:
        agent: Who plays on after each change: a name as `--agent` takes it, a callable or a class. With None, the
            agent that acted at the failure does if it is built in or a checkpoint, and otherwise the actions repeat.
        trust: Whether to run the code that the run's environment needs, if that is not one of Gymnasium's own.
    """
    with trusting(trust):
        return finish(answering(run, frame, agent))


def answering(
    run: Run,
    frame: int | None,
    agent: Any,
    *,
    with_futures: bool = False,
    folder: Path | None = None,
    trusted: str | None = None,
) -> Work[list[Answer]]:
    """`whatif` as work. Each `Progress.partial` is the answer that has just grown.

    Args:
        folder: Holds the run's file.
        trusted: An agent that the user has chosen. Even if it is code, it plays on where it is the one that acted.
    """
    check_branchable(run)
    scene = registry.build(run.spec)
    if not isinstance(scene, Proposes):
        raise InputError(f"{run.spec.address} proposes no experiments. Try changes yourself, with `playhead branch`.")
    fill_frames(scene, run)
    incidents, answers = _chosen(scene.incidents(run), frame), []
    with Rollouts(scene, run) as rollouts:
        named = None if agent is None else choose_player(rollouts, agent, run.agent)
        players: dict[str, Player] = {}
        for number, incident in enumerate(incidents):
            actor = actor_at(run, incident.acting_frame)
            if named is None and actor not in players:
                players[actor] = choose_player(rollouts, PolicySpec(actor) if actor == trusted else None, actor, folder)
            player = named or players[actor]
            plays_on = player.text + _SAMPLING if player.samples else player.text
            case = offered(scene, run, incident.case)
            answers.append(answer := Answer(incident.frame, incident.kind, incident.text, plays_on, case))
            answer.warning, answer.actor, answer.awaits_consent = player.warning, actor, player.awaits_consent
            if not incident.has_last_chance:
                answer.rescue_title = "Way out"
            for stage in _Inquiry(rollouts, incident, player, answer).stages(with_futures):
                done = number + stage / len(_STAGES)
                yield Progress(done, len(incidents), f"frame {incident.frame}: {_STAGES[stage]}", answer)
            yield Progress(number + 1, len(incidents), partial=answer)
    return answers


def is_evidence(run: Run) -> bool:
    """Whether a run is a branch that backs an answer. In older files only its name and note show that."""
    has_such_name = bool(run.note and re.fullmatch(r".+ \(frame [0-9]+\)", run.name))
    return run.parent_uid is not None and (_EVIDENCE_FOR in run.info or has_such_name)


def _is_worse(cost: float, reward: float, than_cost: float, than_reward: float) -> bool:
    """A lower return is a fair price for less cost."""
    return cost > than_cost or (cost == than_cost and reward < than_reward - 1e-9)


def _chosen(incidents: Sequence[Incident], frame: int | None) -> list[Incident]:
    listed = [each for each in incidents if each.is_listed]
    if frame is None:
        return listed
    if there := [each for each in incidents if frame in each.span]:
        return [min(there, key=lambda each: (not each.is_listed, abs(each.frame - frame)))]
    frames = ", ".join(str(each.frame) for each in listed)
    raise InputError(
        f"No failure is at frame {frame}. " + (f"Choose from: {frames}." if listed else "The run has none.")
    )


class _Shown(NamedTuple):
    """A trial, and the one roll-out of it that a claim rests on."""

    trial: Trial
    result: Result


@dataclass
class _Inquiry:
    rollouts: Rollouts
    incident: Incident
    player: Player
    answer: Answer
    rescued_from: int | None = None
    fix: Trial | None = None
    controls: dict[Trial, int] = field(default_factory=dict)
    played_out: list[tuple[Result, Run]] = field(default_factory=list)

    def stages(self, with_futures: bool) -> Iterator[int]:
        """Fills in the answer. It yields an index into `_STAGES` whenever there is something new to show."""
        yield 0
        self._find_rescue()
        yield 1
        self._find_fix()
        yield 2
        blamed: set[tuple[str, str]] = set()
        for suspect in self.incident.suspects(self.player.policy, self.fix):
            is_due = not suspect.only_if or (suspect.only_if, suspect.subject) in blamed
            if is_due and (suspect.unless, suspect.subject) not in blamed and self._blame(suspect):
                blamed.add((suspect.kind, suspect.subject))
                yield 2
        for trials in self.incident.futures(self.player.policy) if with_futures else ():
            self.answer.noise = self.incident.noise
            yield 3
            self._play_futures(trials)

    def _find_rescue(self) -> None:
        found, tries, result = self.rollouts.smallest(self.incident.rescues(), self._is_avoided)
        self.answer.tries += tries
        if found is not None and result is not None:
            self._note_rescue(_Shown(found.trial, result), found.text)
        elif tries:
            self.answer.rescue = f"No rescue: none found in {tries} tries."
        else:
            self.answer.rescue = "No rescue: there is no frame to try one from."

    def _note_rescue(self, shown: _Shown, text: str, run: Run | None = None) -> None:
        answer, self.rescued_from = self.answer, shown.trial.frame
        answer.rescue, answer.rescue_run = text, run or self._evidence(shown, answer.rescue_title, text)
        answer.last_avoidable = shown.trial.frame if self.incident.has_last_chance else None

    def _is_later_chance(self, trial: Trial) -> bool:
        """Whatever avoids the failure from after the point of no return shows that the point lies later."""
        return self.incident.has_last_chance and trial.frame > (self.rescued_from or 0)

    def _find_fix(self) -> None:
        answer, proposals = self.answer, self.incident.fixes(self.player.policy, self.rescued_from)
        found, tries, result = self.rollouts.smallest(proposals, self._is_fixed)
        answer.tries += tries
        if found is None or result is None:
            answer.fix = f"No fix: none found in {tries} tries."
            return
        self.fix, run, ending = found.trial, self._play_out(found.trial, result), ""
        worse = self._how_much_worse(run)
        if worse and self._is_sampled(found.trial):  # The rest is only one draw, which nothing has judged.
            judged = dataclasses.replace(found.trial, horizon=result.stopped_at or found.trial.horizon)
            run = self.rollouts.realise(judged, result)
            ending = f" It holds up to frame {run.last_frame}, where the branch ends: one try at the rest had {worse}."
        elif run.total_cost > self.rollouts.run.total_cost:
            ending = f" Later failures give the whole branch {worse}."
        answer.fix = found.text + self._past_the_actions(found.trial, run) + ending
        answer.fix_run = self._named(run, "Fix", answer.fix)
        if self._is_later_chance(found.trial):
            text = f"From frame {found.trial.frame}, the smallest fix still avoids it."
            self._note_rescue(_Shown(found.trial, result), text, run)

    def _is_fixed(self, trial: Trial, result: Result) -> bool:
        """Among many tries of a policy that samples, some work by luck."""
        repeats = _FIX_TRIES - 1 if self._is_sampled(trial) else 0
        is_reliable = self._is_avoided(trial, result) and all(self._avoiding(trial) for _ in range(repeats))
        return is_reliable and not self._does_harm(trial, result)

    def _does_harm(self, trial: Trial, result: Result) -> bool:
        """Whether a fix costs more than the run over the same steps, or does worse than all the rest of the run."""
        run = self.rollouts.run
        first, stop = run.step_at(trial.frame), run.step_at(result.stopped_at or trial.horizon or run.last_frame)
        cost, reward = float(run.costs[first:stop].sum()), float(run.rewards[first:stop].sum())
        if stop < len(run.steps) or result.cost > cost:
            return result.cost > cost
        is_behind = _is_worse(result.cost, result.reward, cost, reward)
        return is_behind and bool(self._how_much_worse(self._play_out(trial, result)))

    def _play_out(self, trial: Trial, result: Result) -> Run:
        """A roll-out, played on to the episode's end. Each is played on only once, since a policy may sample."""
        if (run := next((run for each, run in self.played_out if each is result), None)) is not None:
            return run
        original, whole = self.rollouts.run, dataclasses.replace(trial, horizon=None)
        run = self.rollouts.realise(whole, result)
        if not run.is_finished:
            helper = TakeOver(default_agent(original.spec), range(len(original.steps), sys.maxsize))
            run = self.rollouts.realise(dataclasses.replace(whole, changes=(*whole.changes, helper)), result)
        self.played_out.append((result, run))
        return run

    def _how_much_worse(self, branch: Run) -> str:
        """In words, or "" for a branch that is no worse than the run."""
        run = self.rollouts.run
        if not _is_worse(branch.total_cost, branch.total_reward, run.total_cost, run.total_reward):
            return ""
        if branch.total_cost > run.total_cost:
            return f"a cost of {branch.total_cost:g}, against this run's {run.total_cost:g}"
        return f"a return of {branch.total_reward:.4g}, against this run's {run.total_reward:.4g}"

    def _blame(self, suspect: Suspect) -> bool:
        held: list[_Shown] = []
        for index, trial in enumerate(suspect.trials):
            if len(held) + len(suspect.trials) - index < suspect.needs:
                break
            if (shown := self._holding(suspect, trial)) is not None:
                held.append(shown)
        causes, count = self.answer.causes, len(suspect.trials)
        strength = round(suspect.weight * len(held) / count, 3)
        if len(held) < suspect.needs or sum(each.strength >= strength for each in causes) >= MAX_CAUSES:
            return len(held) >= suspect.needs
        text = suspect.text + (f" ({len(held)} of {count} tries)." if count > 1 else ".")
        run = self.answer.fix_run if held[0].trial is self.fix else None
        if run is None:
            run = self.rollouts.realise(*held[0])
            text += self._past_the_actions(held[0].trial, run)
            self._named(run, f"{suspect.kind.capitalize()}: {suspect.subject}", text)
        causes.append(Cause(suspect.kind, suspect.subject, text, strength, run, suspect.pick_id))
        causes[:] = sorted(causes, key=lambda cause: -cause.strength)[:MAX_CAUSES]
        return True

    def _holding(self, suspect: Suspect, trial: Trial) -> _Shown | None:
        """A roll-out that bears a suspect out. A change shows nothing where the failure would have gone without it."""
        if suspect.holds is not None:
            result = self._roll_out(trial)
            return _Shown(trial, result) if suspect.holds(result) else None
        tries, misses, lead = (_CAUSE_TRIES, _CAUSE_MISSES, _CAUSE_LEAD) if self._is_sampled(trial) else (1, 0, 1)
        avoided: list[_Shown] = []
        for done in range(1, tries + 1):
            if (shown := self._avoiding(trial)) is not None:
                avoided.append(shown)
            elif done - len(avoided) > misses:
                return None
        control = dataclasses.replace(trial, changes=(), spec=None)
        if control not in self.controls:
            self.controls[control] = sum(self._avoiding(control) is not None for _ in range(tries))
        return avoided[0] if len(avoided) - self.controls[control] >= lead else None

    def _play_futures(self, trials: Sequence[Trial]) -> None:
        answer, played = self.answer, list(map(_Shown, trials, self.rollouts.roll_out(trials)))
        fails = [not self._is_avoided(*each) for each in played]
        answer.tries += len(trials)
        answer.still_failing[trials[0].frame] = sum(fails) / len(fails)
        for each, has_failed in zip(played, fails, strict=True):
            if each.result.trace:
                answer.futures.append((each.trial.frame, np.concatenate(each.result.trace), has_failed))
            if not has_failed and self._is_later_chance(each.trial) and (text := self.incident.rescue_by(each.trial)):
                self._note_rescue(each, text)

    def _is_sampled(self, trial: Trial) -> bool:
        return self.player.samples and trial.policy == self.player.policy

    def _roll_out(self, trial: Trial) -> Result:
        self.answer.tries += 1
        return self.rollouts.roll_out([trial])[0]

    def _avoiding(self, trial: Trial) -> _Shown | None:
        result = self._roll_out(trial)
        return _Shown(trial, result) if self._is_avoided(trial, result) else None

    def _is_avoided(self, trial: Trial, result: Result) -> bool:
        if not self.incident.is_avoided(trial, result):
            return False
        recurs_in = self.incident.recurs_in
        return recurs_in is None or not recurs_in(trial, self.rollouts.replay(trial, result))

    def _past_the_actions(self, trial: Trial, branch: Run) -> str:
        """Says who plays, where a branch that repeats the run's actions outlasts them."""
        run = self.rollouts.run
        if trial.policy is not None or len(branch.steps) <= len(run.steps):
            return ""
        return f" The run's actions end at frame {run.last_frame}, and {branch.actors[-1]} plays on from there."

    def _evidence(self, shown: _Shown, title: str, text: str) -> Run:
        return self._named(self.rollouts.realise(*shown), title, text)

    def _named(self, run: Run, title: str, text: str) -> Run:
        run.name, run.note = f"{title} (frame {self.answer.frame})", text
        run.info = run.info | {_EVIDENCE_FOR: self.answer.frame}
        scene: Scene = self.rollouts.scene if run.spec == self.rollouts.run.spec else registry.build(run.spec)
        note_failure(scene, run)
        return run
