"""Asking why a run failed: which failures to look into, and who plays on in the experiments.

The agent that acted at the failure plays on if it is built in, or a checkpoint that still takes the run's actions; a
relative path is also looked for beside the file. Code that a file names never runs unasked, so otherwise the run's
actions repeat, and `best` plays on where they end.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ... import registry
from ...core.errors import InputError
from ...core.experiments import Incident
from ...core.progress import Progress, Work, finish
from ...core.run import SAVED_ANSWER, Run
from ...core.runner import fill_frames
from ...core.scene import Scene
from ...core.system.trust import trusting
from ...policies.host import PolicySpec
from ..branching import check_branchable
from ..cases import offered
from ..incidents.expectations import Expectation, expectation_of
from ..incidents.scenes import incidents_of
from ..players import Player, actor_at, choose_player
from ..rollout import Rollouts
from .answers import Answer
from .inquiry import SAMPLING_RULES, STAGES, FailureInquiry
from .laboratory import Laboratory
from .saved import AskedQuestion, save_in_evidence, saved_answer


def whatif(
    run: Run, frame: int | None = None, agent: Any = None, *, expect: str | None = None, trust: bool = False
) -> list[Answer]:
    """Finds by experiment the last chance, the smallest fix and the causes of a run's failures, or the one at `frame`.

    Args:
        agent: Who plays on after each change: a name as `--agent` takes it, a callable or a class. With None, the
            agent that acted at the failure does if it is built in or a checkpoint, and otherwise the actions repeat.
        expect: What should have held, such as "return>1000". What breaks it counts in place of the scene's failures.
            `frame` may then be any frame: unless the run breaks it just there, it is about the run from there on.
        trust: Whether to run the code that the run's environment needs, if that is not one of Gymnasium's own.
    """
    with trusting(trust):
        return finish(answering(run, frame, agent, expect=expect))


def answering(
    run: Run,
    frame: int | None,
    agent: Any,
    *,
    expect: str | None = None,
    with_futures: bool = False,
    folder: Path | None = None,
    trusted: str | None = None,
) -> Work[list[Answer]]:
    """Does `whatif` as work that reports its progress. Each `Progress.partial` is the answer that has just grown.

    Args:
        with_futures: Whether to play noisy futures too, for the window to draw.
        folder: Holds the run's file.
        trusted: An agent that the user has chosen. Even if it is code, it plays on where it is the one that acted.
    """
    check_branchable(run)
    scene = registry.build(run.spec)
    fill_frames(scene, run)
    asked, answers = _asked(scene, run, frame, expect), []
    incidents, expectation = asked.incidents, asked.expectation
    with Rollouts(scene, run) as rollouts:
        named = None if agent is None else choose_player(rollouts, agent, run.agent)
        players: dict[str, Player] = {}
        for number, incident in enumerate(incidents):
            actor = actor_at(run, incident.acting_frame)
            if named is None and actor not in players:
                players[actor] = choose_player(rollouts, PolicySpec(actor) if actor == trusted else None, actor, folder)
            player = named or players[actor]
            answer = _start_answer(rollouts, incident, player, actor)
            answers.append(answer)
            inquiry = FailureInquiry(Laboratory(rollouts, incident, player, answer, expectation))
            for stage in inquiry.fill_in(with_futures):
                done = number + stage / len(STAGES)
                yield Progress(done, len(incidents), f"frame {incident.frame}: {STAGES[stage]}", answer)
            save_in_evidence(answer, run, asked.about(incident), policy=player.policy, is_named=named is not None)
            yield Progress(number + 1, len(incidents), partial=answer)
    return answers


def answer_in(
    branches: Sequence[Run],
    scene: Scene,
    run: Run,
    frame: int,
    agent: str | None,
    *,
    expect: str | None = None,
    trusted: str | None = None,
) -> Answer | None:
    """Returns the answer that a run's branches hold to the question that `answering` would take up, or None.

    It plays nothing and runs no code. The run must have its frames.
    """
    if not any(SAVED_ANSWER in branch.info for branch in branches):
        return None
    asked = _asked(scene, run, frame, expect)
    if not asked.incidents:
        return None
    question = asked.about(asked.incidents[0])
    if scene.describe().is_puzzle:
        agent = None
    elif agent is None and trusted == actor_at(run, question.acting_frame):
        agent = trusted
    return saved_answer(run, question, branches, agent)


class _Asked(NamedTuple):
    """The failures that a question is about, what its branches are judged by, and what the user expected in words."""

    incidents: list[Incident]
    expectation: Expectation | None
    expect: str

    def about(self, incident: Incident) -> AskedQuestion:
        return AskedQuestion(int(incident.frame), incident.kind, int(incident.acting_frame), self.expect)


def _asked(scene: Scene, run: Run, frame: int | None, expect: str | None) -> _Asked:
    """Works out which failures a question is about."""
    expectation = expectation_of(run) if expect is None else Expectation.parse(expect)
    incidents, text = incidents_of(scene, run, expectation), "" if expectation is None else expectation.text
    if expectation is None or expect is None or frame is None or any(frame in each.span for each in incidents):
        return _Asked(_choose_incidents(incidents, frame), expectation, text)
    # It has no expectation for its branches, since they are judged as wholes, and it is about a part of them.
    return _Asked(_first_breach_from(scene, run, expectation, frame), None, f"{text} from frame {frame}")


def _start_answer(rollouts: Rollouts, incident: Incident, player: Player, actor: str) -> Answer:
    """Makes the answer about a failure as it stands before any experiment."""
    return Answer(
        frame=incident.frame,
        kind=incident.kind,
        text=incident.text,
        plays_on=f"{player.text} {SAMPLING_RULES}" if player.samples else player.text,
        case=offered(rollouts.scene, rollouts.run, incident.case),
        rescue_title="Last chance" if incident.has_last_chance else "Way out",
        warning=player.warning,
        actor=actor,
        awaits_consent=player.awaits_consent,
    )


def _first_breach_from(scene: Scene, run: Run, expectation: Expectation, frame: int) -> list[Incident]:
    """Lists the first way in which a run breaks an expectation about its stretch from a frame on, or nothing."""
    if not 0 <= frame <= run.last_frame:
        raise InputError(f"The run has no frame {frame}. Choose one from 0 to {run.last_frame}.")
    first_step = min(run.step_at(frame), max(len(run.steps) - 1, 0))
    return list(incidents_of(scene, run, expectation, first_step)[:1])


def _choose_incidents(incidents: Sequence[Incident], frame: int | None) -> list[Incident]:
    """Returns all the listed incidents, or the one at a frame. A frame that has none is refused."""
    listed = [each for each in incidents if each.is_listed]
    if frame is None:
        return listed
    if there := [each for each in incidents if frame in each.span]:
        return [min(there, key=lambda each: (not each.is_listed, abs(each.frame - frame)))]
    frames = ", ".join(str(each.frame) for each in listed)
    remedy = f"Choose from: {frames}." if listed else "The run has none."
    raise InputError(
        f"No failure is at frame {frame}. {remedy} To ask about that frame, say what should have held from there on, "
        'as in --expect "return>5".'
    )
