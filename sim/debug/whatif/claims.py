"""The lines of the answers that branches store, for whoever has only the file. Some branches may be missing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ...core.run import Run
from .answers import EVIDENCE_FOR, FIX_TITLE
from .saved import FIRST_CAUSE_LINE, FIX_LINE, RESCUE_LINE, StoredPart, stored_part

FIX, CAUSE = "Smallest fix", "Cause"
RESCUES = ("Last chance", "Way out")
_NAME = re.compile(r"(.+) \((?:failure at|frame) ([0-9]+)\)")


class Claim(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of an answer. A cause has a `subject`, with a `pick_id` if that is an object of the scene."""

    title: str
    text: str
    subject: str = ""
    pick_id: int | None = None


class _Share(NamedTuple):
    """What one branch says of its answer.

    Attributes:
        backed: The lines that this branch backs.
        unbacked: The lines that no branch backs, since they say that nothing was found.
    """

    frame: int
    backed: tuple[Claim, ...]
    unbacked: tuple[Claim, ...] = ()
    failure: str = ""
    plays_on: str = ""
    warning: str = ""


class StoredAnswer(NamedTuple):
    """All that some branches say about the failure at `frame`.

    Attributes:
        failure: What happened. It is "" if the branches do not say, as when the search was stopped.
        lines: The last chance, the fix and the causes, each with the branch that backs it.
        remarks: Who played on, and any warning.
    """

    frame: int
    failure: str
    lines: list[tuple[Claim, Run | None]]
    remarks: list[str]


def stored_answers(branches: Sequence[Run]) -> list[StoredAnswer]:
    """Gathers the answers that the branches of one run hold, by the frames of their failures."""
    shares = [(share, branch) for branch in branches if (share := _share_of(branch))]
    groups: dict[tuple[int, str], list[tuple[_Share, Run]]] = {}
    for share, branch in shares:
        told = (other.failure for other, _ in shares if other.frame == share.frame and other.failure)
        groups.setdefault((share.frame, share.failure or next(told, "")), []).append((share, branch))
    return [_joined(frame, failure, groups[frame, failure]) for frame, failure in sorted(groups)]


def _share_of(branch: Run) -> _Share | None:
    """Reads a branch's share of an answer. One that stores none may still have the name and the note of evidence."""
    part = stored_part(branch)
    return _share_by_name(branch) if part is None else _share_in(part)


def _share_in(part: StoredPart) -> _Share:
    """Turns what a branch stores into lines to read."""
    facts = part.facts
    claims = {RESCUE_LINE: Claim(facts.rescue_title, facts.rescue), FIX_LINE: Claim(FIX, facts.fix)}
    unbacked = [claim for line, claim in claims.items() if line not in facts.lines]
    if FIRST_CAUSE_LINE not in facts.lines:
        unbacked.append(Claim(CAUSE, facts.causes_note))
    claims |= {cause.line: Claim(CAUSE, cause.text, cause.subject, cause.pick_id) for cause in part.causes}
    return _Share(
        frame=facts.question.frame,
        backed=tuple(claim for line, claim in claims.items() if line in part.lines),
        unbacked=tuple(claim for claim in unbacked if claim.text),
        failure=facts.text,
        plays_on=facts.plays_on,
        warning=facts.warning,
    )


def _share_by_name(branch: Run) -> _Share | None:
    """Makes a share of a branch's name and note, if they are those of evidence."""
    named = _NAME.fullmatch(branch.name)
    if named is None or not branch.note:
        return None
    title, frame = named[1], int(named[2])
    if title == FIX_TITLE:
        return _Share(frame, (Claim(FIX, branch.note),))
    if title in RESCUES:
        return _Share(frame, (Claim(title, branch.note),))
    if ": " in title or EVIDENCE_FOR in branch.info:
        return _Share(frame, (Claim(CAUSE, branch.note, subject=title.partition(": ")[2]),))
    return None


def _joined(frame: int, failure: str, shares: Sequence[tuple[_Share, Run]]) -> StoredAnswer:
    """Makes one answer of the shares about a failure. It may have been asked about twice, with other players."""
    players = list(dict.fromkeys(share.plays_on for share, _ in shares if share.plays_on))

    def with_player(claim: Claim, share: _Share) -> Claim:
        if len(players) < 2:
            return claim
        return msgspec.structs.replace(claim, text=f"{claim.text} {share.plays_on}".strip())

    lines: list[tuple[Claim, Run | None]] = [
        (with_player(claim, share), branch) for share, branch in shares for claim in share.backed
    ]
    for share, _ in reversed(shares):  # That nothing was found holds only until something is.
        told = {_place(claim) for claim, _ in lines}
        lines += [(with_player(claim, share), None) for claim in share.unbacked if _place(claim) not in told]
    lines.sort(key=lambda line: _place(line[0]))
    warnings = dict.fromkeys(share.warning for share, _ in shares if share.warning)
    return StoredAnswer(frame, failure, lines, [*(players if len(players) == 1 else ()), *warnings])


def _place(claim: Claim) -> int:
    """Returns where a line stands in an answer: the last chance first, then the fix, then the causes."""
    return {FIX: 1, CAUSE: 2}.get(claim.title, 0)
