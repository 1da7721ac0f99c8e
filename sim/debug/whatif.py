"""Why a run failed, by experiment: when it was too late, the smallest fix, and the causes."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import registry
from ..core.abilities import Judges
from ..core.address import short_agent_name
from ..core.columns import Array
from ..core.errors import InputError
from ..core.experiments import CaseTerms, Incident, Proposes, Suspect
from ..core.progress import Progress, Work, finish
from ..core.run import Run
from ..core.runner import fill_frames, note_failure
from ..core.scene import Scene
from ..core.trials import Trial
from ..policies.loading import default_agent, is_built_in
from ..policies.playing import play_on
from .branching import check_branchable
from .rollout import Rollouts

MAX_CAUSES = 6
_STAGES = ("when it was too late", "the smallest fix", "the causes", "the futures")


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
    """What was found about one failure. Each run is a real branch of the one that failed.

    Attributes:
        frame: The failure's first.
        plays_on: Who acts after each change, in words.
        case: What to `keep`, for the failure to become a test.
        last_avoidable: The last frame from which something avoided it, or None. `rescue` says what, or that none did.
        fix: The smallest change found, in words, or that none was found. `fix_run` goes on to the episode's end.
        causes: The strongest first.
        tries: All the trials played for this answer.
        still_failing: By frame, the share of futures from there that still fail under `noise`.
        futures: Their paths in the world, each with its first frame and whether it failed.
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

    @property
    def evidence(self) -> list[Run]:
        runs = (self.rescue_run, self.fix_run, *(cause.run for cause in self.causes))
        return list({run.uid: run for run in runs if run is not None}.values())


def whatif(run: Run, frame: int | None = None, agent: Any = None) -> list[Answer]:
    """An answer for each failure of a run, or for the one at `frame`.

    Args:
        agent: Who plays on after each change: a name as `--agent` takes it, a callable or a class. With None, the
            run's own agent does if it is built in, and otherwise its actions repeat.
    """
    return finish(answering(run, frame, agent))


def answering(run: Run, frame: int | None, agent: Any, *, with_futures: bool = False) -> Work[list[Answer]]:
    """`whatif` as work. Each `Progress.partial` is the answer that has just grown."""
    check_branchable(run)
    scene = registry.build(run.spec)
    if not isinstance(scene, Proposes):
        raise InputError(f"{run.spec.address} proposes no experiments. Try changes yourself, with `playhead branch`.")
    fill_frames(scene, run)
    incidents, answers = _chosen(scene.incidents(run), frame), []
    with Rollouts(scene, run) as rollouts:
        policy, plays_on = _player(rollouts, agent)
        for number, incident in enumerate(incidents):
            answers.append(answer := Answer(incident.frame, incident.kind, incident.text, plays_on, incident.case))
            for stage in _Inquiry(rollouts, incident, policy, answer).stages(with_futures):
                done = number + stage / len(_STAGES)
                yield Progress(done, len(incidents), f"frame {incident.frame}: {_STAGES[stage]}", answer)
            yield Progress(number + 1, len(incidents), partial=answer)
    return answers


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


def _player(rollouts: Rollouts, agent: Any) -> tuple[str | None, str]:
    run = rollouts.run
    if isinstance(rollouts.scene, Judges):
        return None, "An attempt is one action, so no agent plays on after a change."
    if agent is not None:
        name = rollouts.open(agent).name
        return name, f"{short_agent_name(name)} plays on after each change."
    if is_built_in(run.agent, run.spec):
        return run.agent, f"The run's own agent, {run.agent}, plays on after each change."
    return None, "The run's actions repeat after each change, since no agent was named."


@dataclass
class _Inquiry:
    rollouts: Rollouts
    incident: Incident
    policy: str | None
    answer: Answer
    fix: Trial | None = None

    def stages(self, with_futures: bool) -> Iterator[int]:
        """Fills in the answer. It yields an index into `_STAGES` whenever there is something new to show."""
        yield 0
        self._find_rescue()
        yield 1
        self._find_fix()
        yield 2
        blamed: set[tuple[str, str]] = set()
        still_fails = functools.cache(lambda control: not self._avoids(control))
        for suspect in self.incident.suspects(self.policy, self.fix):
            is_due = not suspect.only_if or (suspect.only_if, suspect.subject) in blamed
            if is_due and (suspect.unless, suspect.subject) not in blamed and self._blame(suspect, still_fails):
                blamed.add((suspect.kind, suspect.subject))
                yield 2
        self.answer.noise = self.incident.noise if with_futures else ""
        for trials in self.incident.futures(self.policy) if with_futures else ():
            yield 3
            self._play_futures(trials)

    def _find_rescue(self) -> None:
        answer = self.answer
        found, tries = self.rollouts.smallest(self.incident.rescues(), self.incident.is_avoided)
        answer.tries += tries
        answer.rescue = found.text if found else f"No way to avoid it: none found in {tries} tries."
        if found is not None:
            answer.last_avoidable = found.trial.frame
            answer.rescue_run = self._evidence(found.trial, "Last chance", found.text)

    def _find_fix(self) -> None:
        answer, proposals = self.answer, self.incident.fixes(self.policy, self.answer.last_avoidable)
        found, tries = self.rollouts.smallest(proposals, self.incident.is_avoided)
        answer.tries += tries
        answer.fix = found.text if found else f"No fix: none found in {tries} tries."
        if found is None:
            return
        self.fix = found.trial
        run = self.rollouts.realise(dataclasses.replace(found.trial, horizon=None))
        if not run.is_finished:
            helper = default_agent(run.spec)
            answer.fix += f" The run's actions end at frame {run.last_frame}, and {helper} plays on from there."
            play_on(self.rollouts.scene, run, helper)
        answer.fix_run = self._named(run, "Fix", answer.fix)

    def _blame(self, suspect: Suspect, still_fails: Callable[[Trial], bool]) -> bool:
        held: list[Trial] = []
        for index, trial in enumerate(suspect.trials):
            if len(held) + len(suspect.trials) - index < suspect.needs:
                break
            if suspect.holds is not None:
                self.answer.tries += 1
                held += [trial] * suspect.holds(self.rollouts.roll_out([trial])[0])
            # A change shows nothing where the agent that plays on would have avoided the failure anyway.
            elif self._avoids(trial) and still_fails(dataclasses.replace(trial, changes=(), spec=None)):
                held.append(trial)
        causes, count = self.answer.causes, len(suspect.trials)
        strength = round(suspect.weight * len(held) / count, 3)
        if len(held) < suspect.needs or sum(each.strength >= strength for each in causes) >= MAX_CAUSES:
            return len(held) >= suspect.needs
        text = suspect.text + (f" ({len(held)} of {count} tries)." if count > 1 else ".")
        run = self.answer.fix_run if held[0] is self.fix else None
        run = run or self._evidence(held[0], f"{suspect.kind.capitalize()}: {suspect.subject}", text)
        causes.append(Cause(suspect.kind, suspect.subject, text, strength, run, suspect.pick_id))
        causes[:] = sorted(causes, key=lambda cause: -cause.strength)[:MAX_CAUSES]
        return True

    def _play_futures(self, trials: Sequence[Trial]) -> None:
        answer, results = self.answer, self.rollouts.roll_out(trials)
        fails = [not self.incident.is_avoided(*pair) for pair in zip(trials, results, strict=True)]
        answer.tries += len(trials)
        answer.still_failing[trials[0].frame] = sum(fails) / len(fails)
        answer.futures += [
            (trials[0].frame, np.concatenate(result.trace), has_failed)
            for result, has_failed in zip(results, fails, strict=True)
            if result.trace
        ]

    def _avoids(self, trial: Trial) -> bool:
        self.answer.tries += 1
        return self.incident.is_avoided(trial, self.rollouts.roll_out([trial])[0])

    def _evidence(self, trial: Trial, title: str, text: str) -> Run:
        return self._named(self.rollouts.realise(trial), title, text)

    def _named(self, run: Run, title: str, text: str) -> Run:
        run.name, run.note = f"{title} (frame {self.answer.frame})", text
        scene: Scene = self.rollouts.scene if run.spec == self.rollouts.run.spec else registry.build(run.spec)
        note_failure(scene, run)
        return run
