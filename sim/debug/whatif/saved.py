"""Making a whole answer again from its branches, so that the same question needs no second search.

Each branch stores the answer's `_Facts`, and which of its lines it backs. An answer comes back only if all its branches
are there, the run is still what was asked about, and the same player would play on.
"""

import dataclasses
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...core.errors import PlayheadError
from ...core.experiments import CaseTerms
from ...core.run import SAVED_ANSWER, Run
from ...policies.loading import split_agent
from ...recordings.changes import play_digest
from ...recordings.recording import Recording
from ..players import actor_at
from .answers import Answer, Cause, is_evidence

RESCUE_LINE, FIX_LINE, FIRST_CAUSE_LINE = range(3)  # The numbers of an answer's lines.


class AskedQuestion(NamedTuple):
    """What was asked about a run, apart from who plays on.

    Attributes:
        frame, kind: Those of the failure.
        acting_frame: Where the action that failed was chosen.
        expect: What the user said should have held, and from where, or "".
    """

    frame: int
    kind: str
    acting_frame: int
    expect: str


class _Player(msgspec.Struct, frozen=True, omit_defaults=True):
    """Who played on. It is known by digests, since an agent's name may hold a folder or a secret.

    Attributes:
        is_named: Whether the user named an agent.
        is_actor: Whether the one who acted at the failure played on.
        name, file: Digests of the agent's name and of its file's contents, or "" if there is none.
    """

    is_named: bool = False
    is_actor: bool = False
    name: str = ""
    file: str = ""


class _Facts(msgspec.Struct, frozen=True):
    """What all the branches of an answer store alike. `run` is a digest of the run that was asked about."""

    question: AskedQuestion
    run: int
    player: _Player
    lines: tuple[int, ...]
    text: str
    plays_on: str
    case: CaseTerms
    tries: int
    last_avoidable: int | None
    rescue: str
    rescue_title: str
    fix: str
    is_graze: bool
    causes_note: str
    warning: str
    awaits_consent: bool


class _Cause(msgspec.Struct, frozen=True):
    """A `Cause` without its run."""

    line: int
    kind: str
    subject: str
    text: str
    strength: float
    pick_id: int | None
    tries: int
    share: float
    placebo_share: float
    is_about_policy: bool


class StoredPart(msgspec.Struct, frozen=True):
    """What one branch stores: a digest of its own `run`, the `lines` that it backs, and the causes among those."""

    facts: _Facts
    run: int
    lines: tuple[int, ...]
    causes: tuple[_Cause, ...]


def save_in_evidence(answer: Answer, run: Run, question: AskedQuestion, *, policy: str | None, is_named: bool) -> None:
    """Writes into the branches of a finished answer what `saved_answer` and `stored_answers` read.

    Args:
        policy: The agent that played on, or None if the run's actions repeated.
        is_named: Whether the user named that agent.
    """
    backers = {RESCUE_LINE: answer.rescue_run, FIX_LINE: answer.fix_run}
    backers |= {line: cause.run for line, cause in enumerate(answer.causes, FIRST_CAUSE_LINE)}
    player = _Player()
    if policy is not None:
        is_actor = not is_named or policy == answer.actor
        player = _Player(is_named, is_actor, _name_digest(policy), _file_digest(policy))
    lines = tuple(line for line, branch in backers.items() if branch is not None)
    facts = _Facts(question, play_digest(run), player, lines, **_shared_fields(answer, _Facts))
    causes = [
        _Cause(line, **_shared_fields(cause, _Cause)) for line, cause in enumerate(answer.causes, FIRST_CAUSE_LINE)
    ]
    for branch in answer.evidence:
        own = tuple(line for line in lines if backers[line] is branch)
        part = StoredPart(facts, play_digest(branch), own, tuple(cause for cause in causes if cause.line in own))
        encoded = msgspec.json.encode(part, enc_hook=lambda number: number.item())  # Some are NumPy's.
        branch.info = branch.info | {SAVED_ANSWER: msgspec.json.decode(encoded)}


def evidence_in(recording: Recording, run: Run) -> list[Run]:
    """Loads the branches of a run that back answers about it, the oldest first."""
    named = (each for each in recording.family(run.uid) if each.parent_uid == run.uid and each.name)
    return [branch for each in named if is_evidence(branch := recording.load(each.number))]


def saved_answer(run: Run, question: AskedQuestion, branches: Sequence[Run], agent: str | None) -> Answer | None:
    """Returns the newest answer to a question that a run's branches hold whole, or None.

    Args:
        agent: Who is to play on. None leaves that to the run, and accepts an answer in which its own agent did.
    """
    actor, digest = actor_at(run, question.acting_frame), play_digest(run)
    groups: dict[_Facts, list[tuple[StoredPart, Run]]] = {}
    for part, branch in _parts_of(branches):
        if (part.facts.question, part.facts.run) == (question, digest):
            groups.setdefault(part.facts, []).append((part, branch))
    for facts, parts in reversed(groups.items()):
        backers = {line: branch for part, branch in parts for line in part.lines}
        if backers.keys() == set(facts.lines) and _is_same_player(facts.player, agent, actor):
            causes = {cause.line: cause for part, _ in parts for cause in part.causes if cause.line in part.lines}
            return Answer(
                frame=question.frame,
                kind=question.kind,
                rescue_run=backers.get(RESCUE_LINE),
                fix_run=backers.get(FIX_LINE),
                causes=[Cause(run=backers[line], **_shared_fields(causes[line], Cause)) for line in sorted(causes)],
                actor=actor,
                **_shared_fields(facts, Answer),
            )
    return None


def stored_part(branch: Run) -> StoredPart | None:
    """Reads what a branch stores of its answer. Returns None if that is missing or unreadable."""
    try:
        return msgspec.convert(branch.info.get(SAVED_ANSWER), StoredPart)
    except msgspec.ValidationError:
        return None


def _parts_of(branches: Sequence[Run]) -> Iterator[tuple[StoredPart, Run]]:
    """Yields what each branch stores, unless that is unreadable or the branch has been changed since."""
    for branch in branches:
        if (part := stored_part(branch)) is not None and part.run == play_digest(branch):
            yield part, branch


def _is_same_player(player: _Player, agent: str | None, actor: str) -> bool:
    """Returns whether an answer's player is the one who would play on now."""
    if agent is None:
        return player.is_actor or not player.is_named
    if player.name != _name_digest(agent) and not (player.is_actor and agent == actor):
        return False
    return not player.file or _file_digest(agent) in ("", player.file)  # Training and editing write over files.


def _shared_fields(source: object, kind: type) -> dict[str, Any]:
    """The values of the fields that a record has in common with a class, by name. Runs are left out."""
    names = kind.__struct_fields__ if issubclass(kind, msgspec.Struct) else [f.name for f in dataclasses.fields(kind)]
    return {name: getattr(source, name) for name in names if name != "run" and hasattr(source, name)}


def _name_digest(agent: str) -> str:
    return hashlib.sha256(agent.encode(errors="replace")).hexdigest()[:16]


def _file_digest(agent: str) -> str:
    """A digest of the file of weights or code that an agent's name gives, or "" if there is none."""
    try:
        target = split_agent(agent)[0]
        for name in (target, target.rpartition(":")[0]):  # Code is named as FILE:OBJECT.
            if (path := Path(name).expanduser()).suffix and path.is_file():
                with path.open("rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except (PlayheadError, OSError, RuntimeError, ValueError):
        pass
    return ""
